"""`minigds backup`."""

from __future__ import annotations

from pathlib import Path

import click

from minigds.cli.options import EXISTING_FILE, FILE


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.argument("copy", type=FILE)
def command(file: Path, copy: Path) -> None:
    """Copy FILE as of its last commit to the new file COPY, even while it is in use."""
    from minigds.database import connect

    with connect(file, read_only=True) as database:
        nodes, relationships = database.backup(copy)
    click.echo(f"Copied {nodes:,} nodes and {relationships:,} relationships to {copy}.")
