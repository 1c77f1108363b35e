"""The `minigds` command. Its subcommands are the modules of `commands/`."""

from __future__ import annotations

import importlib
import os
import pkgutil
from typing import Any

import click

from minigds import __version__
from minigds.cli import commands
from minigds.cli.failures import reported
from minigds.errors import nearest


class _Commands(click.Group):
    """Finds subcommands by file name, and takes anything else as the arguments of `shell`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (module := _modules().get(cmd_name)) is None:
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{module}").command
        command.name = cmd_name
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        if first in (*_modules(), *ctx.help_option_names, "--version"):
            return super().parse_args(ctx, args)
        if first == "help":
            return super().parse_args(ctx, [*args[1:2], "--help"])
        if first.isalpha() and not os.path.exists(first) and (meant := nearest(first, _modules())):
            ctx.fail(
                f"There is no command `{first}`. Did you mean `{meant}`? "
                f"To create a database of that name, run `minigds shell {first}`."
            )
        return super().parse_args(ctx, ["shell", *args])

    def invoke(self, ctx: click.Context) -> Any:
        with reported():
            return super().invoke(ctx)


def _modules() -> dict[str, str]:
    """A module named after a Python keyword ends in an underscore, as `import_` does."""
    return {m.name.rstrip("_"): m.name for m in pkgutil.iter_modules(commands.__path__)}


@click.group(
    "minigds",
    cls=_Commands,
    subcommand_metavar="[FILE] | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="minigds")
def main() -> None:
    """Run Neo4j Graph Data Science's Cypher on a graph in one SQLite file.

    `minigds [FILE]` opens the shell. New here? Try `minigds demo`.
    """
