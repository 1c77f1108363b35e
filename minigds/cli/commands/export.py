"""`minigds export`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from minigds.cli.options import EXISTING_FILE, Connect, database_options

if TYPE_CHECKING:
    from minigds.exchange.whole import WholeGraph

_ENDINGS = {
    "sqlite": "-export.sqlite",
    "parquet": "-parquet",
    "csv": "-csv",
    "graphml": ".graphml",
    "cypher": ".cypher",
}


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--to",
    "format_name",
    type=click.Choice(list(_ENDINGS), case_sensitive=False),
    required=True,
    help="The format. Parquet and CSV make a folder of two files.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The file or folder to write. Default: named after FILE, in the working directory.",
)
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
@database_options("memory_limit", "timeout")
def command(
    file: Path, format_name: str, output: Path | None, force: bool, connect: Connect
) -> None:
    """Write the graph in FILE for other tools.

    SQLite, Parquet and Cypher keep every label, type, value, index and constraint.
    """
    from minigds.cli.limits import limited
    from minigds.errors import counted
    from minigds.exchange import cypher_dump, networks, tabular
    from minigds.exchange.destination import staged
    from minigds.exchange.whole import WholeGraph

    writers = {
        "sqlite": tabular.write_sqlite,
        "parquet": tabular.write_parquet,
        "csv": _write_csv,
        "graphml": networks.write_graphml,
        "cypher": cypher_dump.write_cypher,
    }
    output = output or Path(file.stem + _ENDINGS[format_name])
    db = connect(file, read_only=True)
    with (
        staged(output, format_name in ("parquet", "csv"), force, file) as draft,
        limited("The export", db.shared.settings),
    ):
        with db, db.transaction(read_only=True) as transaction:
            whole = WholeGraph.of(transaction.graph)
        writers[format_name](whole, draft)
    nodes, links = counted(len(whole.node_ids), "node"), counted(len(whole.sources), "relationship")
    click.echo(f"Wrote {nodes} and {links} to {shlex.quote(str(output))}")


def _write_csv(whole: WholeGraph, folder: Path) -> None:
    from minigds.cli.formats import csv
    from minigds.engine.batch import Batch
    from minigds.exchange.columns import distinct_names
    from minigds.values.vectors import Plain, Primitives, Vector

    ids = whole.node_ids
    labels = Plain([":".join(own) or None for own in whole.label_lists().to_list()])
    nodes: dict[str, Vector] = {"id": Primitives(ids), "labels": labels}
    links: dict[str, Vector] = {
        "src": Primitives(ids[whole.sources]),
        "dst": Primitives(ids[whole.targets]),
        "type": whole.type_names(),
    }
    for name, columns, properties, size in (
        ("nodes", nodes, whole.node_properties, len(ids)),
        ("relationships", links, whole.relationship_properties, len(whole.sources)),
    ):
        columns.update(zip(distinct_names(properties, columns), properties.values(), strict=True))
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(csv(Batch(size, columns)))
