"""JSON as APOC reads it: also with single quotes, bare keys, comments, NaN and any escape."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from minigds.values.python import from_python
from minigds.values.types import Value

_SPACE = re.compile(r"\s*")
_LENIENT = re.compile(
    r"""(?P<quote>["'])(?P<text>(?:(?!(?P=quote))[^\\]|\\.)*+)(?P=quote)
      | (?P<comment>/\*.*?(?:\*/|\Z)|//[^\n]*)
      | (?P<word>[\w$@#*+-]++)(?P<colon>\s*:)?""",
    re.VERBOSE | re.DOTALL,
)
_INFINITIES = {"+INF": "Infinity", "+Infinity": "Infinity", "-INF": "-Infinity"}


def _escaped(found: re.Match[str]) -> str:
    return found[0] if found[1] and found[1] in "bfnrtu" else json.dumps(found[0][-1])[1:-1]


def _strict(token: re.Match[str]) -> str:
    if token["quote"]:
        return '"' + re.sub(r'(?s)\\(.)|"', _escaped, token["text"]) + '"'
    if token["comment"]:
        return re.sub(".", " ", token[0])  # keeps the line numbers of later errors
    return (
        f'"{token["word"]}"{token["colon"]}'
        if token["colon"]
        else _INFINITIES.get(token[0], token[0])
    )


def documents(text: str) -> Iterator[Value]:
    """The values in a text, one after another. Raises ValueError where there is none."""
    decoder, position, is_rewritten = json.JSONDecoder(), 0, False
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, space.end())
        except ValueError:
            if is_rewritten:
                raise
            text, is_rewritten = text[:position] + _LENIENT.sub(_strict, text[position:]), True
        else:
            if type(document) in (int, float) and text[position : position + 1].strip():
                raise ValueError(f"A number runs into other text at character {position}")
            yield from_python(document)
