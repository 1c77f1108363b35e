"""`minigds run`."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from minigds.cli.options import FILE, Connect, database_options, format_option, param_option


@click.command()
@click.argument(
    "script",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    required=False,
)
@click.option(
    "--db", type=FILE, help="The database, created if the script writes. Default: one in memory."
)
@format_option
@param_option
@click.option("--last", is_flag=True, help="Print only the last result that has columns.")
@database_options()
def command(
    script: Path | None,
    db: Path | None,
    format_name: str,
    parameters: dict[str, str],
    last: bool,
    connect: Connect,
) -> None:
    """Run the Cypher in SCRIPT, or on standard input.

    Each statement commits by itself. The first error ends the run, with status 1.
    """
    from minigds.cli.creating import require_file_or_write
    from minigds.cli.directives.parameters import set_from_options
    from minigds.cli.printer import Printer
    from minigds.cli.script import read_script
    from minigds.cli.session import Session

    if script is None and sys.stdin.isatty():
        raise click.UsageError("Name a script, or pipe one in. `minigds` alone opens the shell.")
    path = None if script == Path("-") else script
    text = read_script(path)
    require_file_or_write(db, text, path)
    session = Session(connect(db), Printer(format_name), only_last=last)
    set_from_options(session, parameters)
    session.run_whole(text, path)
