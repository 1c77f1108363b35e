"""`:param`, in the forms of cypher-shell and Neo4j Browser."""

from __future__ import annotations

import re
from collections.abc import Mapping

from minigds.cli.directives import directive
from minigds.cli.state import SessionState
from minigds.cypher.parser.tokens import unquote_name, unquote_string, words
from minigds.errors import ArgumentError, Error
from minigds.values.text import identifier, literal
from minigds.values.types import Value

_ASSIGNMENT = re.compile(
    r"""(\w++|`(?:[^`]|``)++`|"[^"]++"|'[^']++')(?:\s*=>|\s*:|\s++(?!=))\s*(.+)""", re.DOTALL
)
_LITERAL = re.compile(
    r"""-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|true|false|null|\[.*]|\{.*}|".*"|'.*'""",
    re.DOTALL,
)


@directive(
    "param", "[NAME => VALUE | MAP | clear]", aliases=["params"], choices=lambda _: ["clear"]
)
def param(session: SessionState, text: str) -> None:
    """Set parameters, list them, or clear them.

    A value is any Cypher expression, and may use other parameters:
      :param city => 'Goa'
      :param {limit: 5 * 2, config: {concurrency: 1}}
      :param city: 'Goa'
    """
    if text.lower() in ("", "list"):
        lines = [f"{identifier(k)} => {literal(v)}" for k, v in session.parameters.items()]
        session.printer.text("\n".join(lines) or "No parameters are set.")
    elif text.lower() == "clear":
        session.parameters.clear()
    elif assignment := _ASSIGNMENT.fullmatch(text):
        name, expression = assignment.groups()
        name = unquote_string(name, 0) if name[0] in "'\"" else unquote_name(name)
        session.parameters[name] = evaluate(session, expression)
    elif text[0] in "{(" and isinstance(values := evaluate(session, text), dict):
        session.parameters.update(values)
    else:
        raise ArgumentError("Write it as `:param name => value` or `:param {name: value}`.")


def set_from_options(session: SessionState, options: Mapping[str, str]) -> None:
    """Take the values of `--param`. A system's shell removes quotes, so text needs none."""
    for name, text in options.items():
        try:
            is_cypher = _LITERAL.fullmatch(text)
            session.parameters[name] = evaluate(session, text) if is_cypher else text
        except Error as error:
            error.add_note(f"""In --param {name}. To pass it as text, write '{name}="..."'.""")
            raise


def evaluate(session: SessionState, expression: str) -> Value:
    """The value of a Cypher expression, in which keys may be quoted as they are in JSON."""
    found = list(words(expression))
    pieces, copied = [], 0
    for before, word, after in zip(found, found[1:], found[2:], strict=False):
        if word.kind == "string" and before.text in ("{", ",") and after.text == ":":
            key = identifier(unquote_string(word.text, word.start))
            pieces += [expression[copied : word.start], key]
            copied = word.stop
    return session.query(f"RETURN ({''.join(pieces)}{expression[copied:]})").value()[0]
