"""`minigds [FILE]`."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from minigds.cli.options import FILE, Connect, database_options


@click.command()
@click.argument("file", type=FILE, required=False)
@database_options()
def command(file: Path | None, connect: Connect) -> None:
    """Run piped Cypher on the database in FILE, or on one in memory."""
    for result in connect(file).run_script(sys.stdin.read()):
        click.echo(result.values())
