"""The options that every subcommand with a database shares."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

if TYPE_CHECKING:
    from minigds.database import Database

Connect: TypeAlias = Callable[..., "Database"]

FORMATS = ("table", "vertical", "csv", "json")
FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_SIZE = re.compile(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])i?)?b?", re.IGNORECASE)


def byte_size(text: str) -> int:
    """Units count in 1024s, as in Neo4j's settings."""
    if match := _SIZE.fullmatch(text.strip()):
        size = int(float(match[1]) * 1024 ** " kmgt".index((match[2] or " ").lower()))
        if size > 0:
            return size
    raise ValueError(f"{text!r} is not a size. Write one such as 500MB or 2GB.")


def _parameters(context: click.Context, _: object, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if pair.find("=") < 1:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE, such as city=Goa or limit=5.")
    return dict(pair.split("=", 1) for pair in pairs)


format_option = click.option(
    "--format",
    "format_name",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="table",
    help="How rows are printed. Default: table.",
)
param_option = click.option(
    "--param",
    "parameters",
    multiple=True,
    callback=_parameters,
    metavar="NAME=VALUE",
    help="Set $NAME to a number, true, false, null, a list or a map; anything else is text.",
)

_OPTIONS = {
    "import_dir": click.option(
        "--import-dir",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        help="The folder in which queries may read files. Default: the working directory.",
    ),
    "export_dir": click.option(
        "--export-dir",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        help="The folder in which queries may write files. Without it they write none.",
    ),
    "memory_limit": click.option(
        "--memory-limit",
        type=byte_size,
        metavar="SIZE",
        help="The most that a statement may hold, such as 2GB. Default: 3/4 of the machine's.",
    ),
    "timeout": click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        metavar="SECONDS",
        help="Stop a statement that runs for longer.",
    ),
    "plugins": click.option(
        "--plugin",
        "plugins",
        type=EXISTING_FILE,
        multiple=True,
        metavar="FILE.py",
        help="A Python file that declares functions, procedures and algorithms on `db`.",
    ),
    "read_only": click.option("--read-only", is_flag=True, help="Refuse every write."),
}


def database_options(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the shared options: all of them, or those named as `connect` names them.

    In their place it receives `connect`: `minigds.connect` with their values filled in. What that
    opens is closed when the command ends.
    """

    def decorate(body: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(body)
        def with_connect(**arguments: Any) -> None:
            chosen = {name: arguments.pop(name) for name in names or _OPTIONS}
            plugins = chosen.pop("plugins", ())

            def connect(path: Path | None, **overrides: Any) -> Database:
                from minigds import database

                opened = database.connect(path, **chosen | overrides)
                click.get_current_context().with_resource(opened)
                for plugin in plugins:
                    opened.load_plugin(plugin)
                return opened

            body(connect=connect, **arguments)

        decorated: Callable[..., None] = with_connect
        for name in reversed(names or tuple(_OPTIONS)):
            decorated = _OPTIONS[name](decorated)
        return decorated

    return decorate
