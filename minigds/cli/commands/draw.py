"""`minigds draw`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from minigds.cli.options import EXISTING_FILE, FILE, Connect, database_options, param_option
from minigds.cli.terminal import escaped_lines
from minigds.drawing.options import KINDS, SCALES, Options

if TYPE_CHECKING:
    from minigds.drawing.picture import Picture

_OPTIONS = [
    click.option("--color", "--colour", metavar="PROPERTY", help="Colour and group nodes by this."),
    click.option("--outline", metavar="PROPERTY", help="Ring nodes by this, such as the truth."),
    click.option("--size", metavar="PROPERTY", help="Give nodes an area by this number."),
    click.option("--label", metavar="PROPERTY", help="Name nodes by this. Default: name or id."),
    click.option("--position", metavar="X,Y", help="Place nodes by these, such as long,lat."),
    click.option("--query", metavar="CYPHER", help="Draw only what this returns."),
    click.option("--graph", metavar="NAME", help="Draw this projection, not the database."),
    click.option(
        "--kind",
        type=click.Choice(KINDS),
        default=Options.kind,
        help="Default: a dendrogram for a hierarchy, and otherwise a network.",
    ),
    click.option(
        "--scale",
        type=click.Choice(SCALES),
        default=Options.scale,
        help="How to read --color. Default: floats are continuous, and all else is categories.",
    ),
    click.option("--title", help="Default: the numbers of nodes and relationships."),
    click.option("--seed", default=Options.seed, help="Another seed gives another layout."),
    click.option(
        "--max-nodes",
        default=Options.max_nodes,
        help=f"Past this many, draw one dot for each community. Default: {Options.max_nodes}.",
    ),
    click.option(
        "-o",
        "--output",
        type=FILE,
        help="A .html, .png or .svg file. Default: the database's name, with .html.",
    ),
]


def picture_options(body: Callable[..., None]) -> Callable[..., None]:
    """The options that `:draw` shares."""
    for option in reversed(_OPTIONS):
        body = option(body)
    return body


def default_output(database: Path | None) -> Path:
    return Path(f"{database.stem if database else 'graph'}.html")


def report(picture: Picture, output: Path) -> str:
    return "\n".join([f"Drew {output}: {picture.title}.", *picture.notes])


@click.command()
@click.argument("file", type=EXISTING_FILE)
@picture_options
@param_option
@database_options("import_dir", "memory_limit", "timeout")
def command(
    file: Path, output: Path | None, parameters: dict[str, str], connect: Connect, **options: Any
) -> None:
    """Draw the graph in FILE, which is only read."""
    from minigds.cli.directives.parameters import set_from_options
    from minigds.cli.printer import Printer
    from minigds.cli.session import Session

    session = Session(connect(file, read_only=True), Printer())
    set_from_options(session, parameters)
    output = output or default_output(file)
    picture = session.database.draw(output, parameters=session.parameters, **options)
    click.echo(escaped_lines(report(picture, output)))
