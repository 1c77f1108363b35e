"""`:draw`."""

from __future__ import annotations

import shlex

import click

from minigds.cli.commands.draw import default_output, picture_options, report
from minigds.cli.directives import directive
from minigds.cli.state import SessionState
from minigds.errors import ArgumentError

_PARSER = click.command(add_help_option=False)(picture_options(lambda **_: None))


@directive(
    "draw", "[OPTIONS]", choices=lambda _: [name for own in _PARSER.params for name in own.opts]
)
def draw_(session: SessionState, argument: str) -> None:
    """Save a picture of the database, a projection or a query's result.

    It takes the options of `minigds draw`:

      :draw --color community --size pagerank --label name -o out.html
      :draw --graph g --query "CALL gds.louvain.stream('g')"
    """
    from minigds.drawing.draw import draw

    words = shlex.shlex(argument, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""  # keeps C:\paths whole
    try:
        options = _PARSER.make_context(":draw", list(words)).params
    except (click.ClickException, ValueError) as error:
        reason = error.format_message() if isinstance(error, click.ClickException) else f"{error}."
        raise ArgumentError(f"{reason} See `:help draw`.") from None
    output = options.pop("output") or default_output(session.database.path)
    if session.transaction is None:
        picture = session.database.draw(output, parameters=session.parameters, **options)
    else:
        picture = draw(session.transaction, output, session.parameters, options)
    session.printer.note(report(picture, output))
