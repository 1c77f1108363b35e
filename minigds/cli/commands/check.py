"""`minigds check`."""

from __future__ import annotations

from pathlib import Path

import click

from minigds.cli.options import EXISTING_FILE


@click.command()
@click.argument("file", type=EXISTING_FILE)
def command(file: Path) -> None:
    """Verify every page, checksum, relationship and constraint of FILE. It changes nothing."""
    from minigds.database import connect

    with connect(file, read_only=True) as database:
        nodes, relationships = database.check()
    click.echo(f"{file} is sound: {nodes:,} nodes and {relationships:,} relationships.")
