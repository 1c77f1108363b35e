"""`minigds demo`."""

from __future__ import annotations

import contextlib
import shlex
import tempfile
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from minigds.cli.options import EXISTING_FILE, FILE, Connect, database_options
from minigds.cli.terminal import escaped_lines
from minigds.errors import ArgumentError

if TYPE_CHECKING:
    from minigds.database import Database

_BLOG_FILE = '"flight_network_spicejet.csv"'
_COLUMNS = ["origin", "destination", "distance", "lat", "long"]
_WIDTH = 100


@click.command()
@click.option("--db", type=FILE, help="Keep the database in this new file.")
@click.option(
    "--csv",
    type=EXISTING_FILE,
    help="Your own flights, under the header origin,destination,distance,lat,long.",
)
@database_options("memory_limit", "timeout")
def command(db: Path | None, csv: Path | None, connect: Connect) -> None:
    """Find the communities in an airline network, with a GDS tutorial's queries."""
    blog = resources.files("minigds.blog")
    with _new_file(db) as path, resources.as_file(blog / "made_up_flights.csv") as made_up:
        flights = (csv or made_up).resolve()
        with connect(path, import_dir=flights.parent) as database:
            url = _url(flights.name)
            if csv:
                _check_columns(database, url, csv)
            data = csv or "a small airline network that is made up, cities and all"
            _say(
                'The queries of "Graph Analytics: Detecting communities in the graph using Neo4j",'
                f"\nrun on {data}."
            )
            script = (blog / "replay.cypher").read_text("utf-8")
            _replay(database, script.replace(_BLOG_FILE, f'"{url}"'))
    name = shlex.quote(str(db or "demo.db"))
    keep = f"  minigds demo --db {name}" + (f" --csv {shlex.quote(str(csv))}" if csv else "")
    _say(
        f"\nThe graph is in {name}, and `minigds {name}` opens it. To see its communities:"
        if db
        else f"\nThat database was temporary. To keep one, and see its communities:\n{keep}"
    )
    _say(f"  minigds draw {name} --color community --label name -o demo.html")


def _say(text: str) -> None:
    click.echo(escaped_lines(text))


@contextlib.contextmanager
def _new_file(path: Path | None) -> Iterator[Path]:
    """Yield the path of a new or empty database file, which is removed if the demo fails."""
    if path is None:
        with tempfile.TemporaryDirectory(prefix="minigds-") as folder:
            yield Path(folder, "demo.db")
        return
    path = path.expanduser().absolute()
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        if not path.is_file() or path.stat().st_size:
            raise ArgumentError(
                f"{path} already exists, and the demo does not write into existing data. "
                "Name a new file with --db, or delete that one."
            ) from None
    try:
        yield path
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _url(name: str) -> str:
    return name if quote(name) == name else f"file:///{quote(name)}"


def _check_columns(database: Database, url: str, csv: Path) -> None:
    """The tutorial takes columns by position, so it would misread any others."""
    rows = database.run("LOAD CSV FROM $url AS row RETURN row LIMIT 2", url=url).value()
    header = [(name or "").strip().lower() for name in rows[0]] if len(rows) == 2 else []
    if header[: len(_COLUMNS)] != _COLUMNS:
        raise ArgumentError(
            f"{csv} must start with the header `{','.join(_COLUMNS)}`, and then have a flight on "
            "each line, with commas between the values. For other data, use `minigds import`."
        )


def _replay(database: Database, script: str) -> None:
    from minigds.cli.highlighting import coloured
    from minigds.cli.printer import Printer
    from minigds.cli.script import entries
    from minigds.cli.session import Session

    session = Session(database, Printer(width=_WIDTH))
    shown = 0
    for entry in entries(script):
        stop = entry.start + len(entry.text) + len(";")
        click.echo("\n" + coloured(script[shown:stop].strip()))
        session.run(entry.text)
        shown = stop
