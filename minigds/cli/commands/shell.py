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

    Piped input is run without a prompt, up to the first error. FILE is created if need be, but not
    for piped input that only reads.
    """
    from minigds.cli.creating import require_file_or_write
    from minigds.cli.directives.parameters import set_from_options
    from minigds.cli.printer import Printer
    from minigds.cli.script import read_script
    from minigds.cli.session import Session

    if file is not None and file.suffix.lower() in (".cypher", ".cql", ".cyp"):
        raise click.UsageError(f"{file} is named like a script. Run it with `minigds run {file}`.")
    piped = None if sys.stdin.isatty() else read_script(None)
    if piped is not None:
        require_file_or_write(file, piped, None)
    session = Session(connect(file), Printer(format_name))
    set_from_options(session, parameters)
    if piped is None:
        from minigds.cli.shell import Shell

        Shell(session).run()
    else:
        session.run_whole(piped)
