"""`minigds [FILE]`."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from minigds.cli.options import FILE, Connect, database_options, format_option, param_option


@click.command()
@click.argument("file", type=FILE, required=False)
@format_option
@param_option
@database_options()
def command(
    file: Path | None, format_name: str, parameters: dict[str, str], connect: Connect
) -> None:
    """Open the shell on the database in FILE, or on one in memory.

    FILE is created if need be. Piped input is run without a prompt, up to the first error.
    """
    from minigds.cli.directives.parameters import set_from_options
    from minigds.cli.printer import Printer
    from minigds.cli.script import read_script
    from minigds.cli.session import Session

    if file is not None and file.suffix.lower() in (".cypher", ".cql", ".cyp"):
        raise click.UsageError(f"{file} is named like a script. Run it with `minigds run {file}`.")
    session = Session(connect(file), Printer(format_name))
    set_from_options(session, parameters)
    if sys.stdin.isatty():
        from minigds.cli.shell import Shell

        Shell(session).run()
    else:
        session.run_whole(read_script(None))
