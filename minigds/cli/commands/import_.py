"""`minigds import`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from minigds.cli.options import FILE, Connect, database_options
from minigds.cli.terminal import escaped_lines

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".graphml", ".gml", ".gz")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_NEXT_STEPS = """\
Next: open the shell with `minigds FILE`, or find communities and draw them:
  echo "CALL gds.graph.project('g', '*', {ALL: {type: '*', orientation: 'UNDIRECTED'}});
    CALL gds.louvain.write('g', {writeProperty: 'community'}) YIELD communityCount" | minigds FILE
  minigds draw FILE --color community"""


def _by_name(_: click.Context, __: object, texts: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [text.split("=", 1) if "=" in text else ["", text] for text in texts]
    if len(dict(pairs)) < len(pairs):
        raise click.BadParameter("give it once, or once for each table, as in Person=id.")
    return dict(pairs) or None


def _separator(_: click.Context, __: object, text: str | None) -> str | None:
    text = _SEPARATOR_NAMES.get(text or "", text)
    if text is not None and (len(text) != 1 or text in '"\r\n'):
        raise click.BadParameter("give one character other than a quote, or `tab` or `space`.")
    return text


def _per_table(name: str, metavar: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, multiple=True, callback=_by_name, metavar=metavar, help=text)


def _named(text: str, default: str) -> tuple[str, str]:
    """A file may have `=` in its own name, as a partition of a Parquet table does."""
    name, _, file = text.partition("=")
    return (name, file) if file and not os.path.exists(text) else (default, text)


@click.command()
@click.argument("file", type=FILE)
@click.argument("data", nargs=-1)
@click.option("--nodes", multiple=True, metavar="[LABEL=]TABLE", help="Default label: Node.")
@click.option("--relationships", multiple=True, metavar="[TYPE=]TABLE", help="Default type: LINK.")
@_per_table("--key", "[LABEL=]COLUMN", "What identifies a node. Default: `id`, or column 1.")
@_per_table("--key-property", "[LABEL=]PROPERTY", "Where the nodes have that key. @id: their id.")
@_per_table(
    "--source", "[TYPE=]COLUMN", "Where relationships start, if the header does not show it."
)
@_per_table("--target", "[TYPE=]COLUMN", "Where they end.")
@_per_table("--source-label", "[TYPE=]LABEL[.KEY]", "The nodes that the source column names.")
@_per_table("--target-label", "[TYPE=]LABEL[.KEY]", "The nodes that the target column names.")
@click.option("--create-missing", is_flag=True, help="Create a node for each unknown key.")
@click.option("--update", is_flag=True, help="Update what the database has, and add the rest.")
@click.option("--append", is_flag=True, help="Add relationships or a graph even if already there.")
@click.option("--separator", callback=_separator, metavar="CHAR", help="Default: found out.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark of numbers.")
@click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
@click.option("--skip", type=click.IntRange(0, 100), metavar="LINES", help="Lines above the table.")
@click.option("--text", multiple=True, metavar="COLUMN", help="Take a column as it is written.")
@database_options("memory_limit", "timeout")
def command(
    file: Path,
    data: tuple[str, ...],
    nodes: tuple[str, ...],
    relationships: tuple[str, ...],
    connect: Connect,
    **settings: Any,
) -> None:
    """Load tables or a whole graph into the database FILE, as one transaction.

    A TABLE is a CSV, TSV, Parquet or JSON Lines file, or shop.db:people for a table in a SQLite
    file. DATA is an edge list, a GraphML or GML file, or a SQLite or Parquet export.

    \b
      minigds import games.db games.csv
      minigds import social.db --nodes Person=people.csv --relationships KNOWS=knows.csv
    """
    from minigds.cli.limits import limited
    from minigds.cli.watching import watched
    from minigds.exchange.files import read_table
    from minigds.exchange.importer import Importer
    from minigds.exchange.table import DEFAULT_LABEL, DEFAULT_TYPE, Options
    from minigds.exchange.tabular import read_whole

    if not (data or nodes or relationships) or file.suffix.lower() in _DATA_SUFFIXES:
        raise click.UsageError(
            "Name the database first and then the data, as in: minigds import graph.db edges.csv"
        )
    options = Options(**settings, on_command_line=True)
    limits = connect(None).shared.settings  # FILE is not created until the data has been read
    with watched() as job, limited("The import", limits) as lift_limits:
        whole = next(filter(None, map(read_whole, data)), None)
        others = [value for name, value in settings.items() if name != "append"]
        if whole and (len(data + nodes + relationships) > 1 or any(others)):
            raise click.UsageError("A whole graph is imported by itself, with at most --append.")

        def read(texts: tuple[str, ...], default: str, least_columns: int) -> list[Any]:
            pairs = (_named(text, default) for text in texts)
            return [(n, read_table(path, n, least_columns, options, job)) for n, path in pairs]

        node_tables = read(nodes, DEFAULT_LABEL, 1)
        link_tables = [] if whole else read(data + relationships, DEFAULT_TYPE, 2)
        with connect(file) as db, db.transaction() as transaction:
            if whole:
                report = whole.add_to(transaction.graph, transaction.run, data[0], options)
            else:
                report = Importer(transaction.graph, options, job).add(node_tables, link_tables)
            lift_limits()
            job.report("Saving", None)
    click.echo(escaped_lines(f"{report}\n{_NEXT_STEPS.replace('FILE', shlex.quote(str(file)))}"))
