"""`minigds restore`."""

from __future__ import annotations

from pathlib import Path

import click

from minigds.cli.options import EXISTING_FILE, FILE


@click.command()
@click.argument("copy", type=EXISTING_FILE)
@click.argument("file", type=FILE)
def command(copy: Path, file: Path) -> None:
    """Check the backup COPY, and put its contents at FILE. What was there is kept beside it."""
    from minigds.database import restore

    nodes, relationships, replaced = restore(copy, file)
    click.echo(f"Restored {nodes:,} nodes and {relationships:,} relationships to {file}.")
    if replaced is not None:
        click.echo(f"The file that was there is now {replaced}.")
