"""Colouring Cypher, by the same words that the parser reads."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

import click

from minigds.cypher.parser.parsing import grammar
from minigds.cypher.parser.tokens import Word, words

_COLOURS = {"string": "green", "unclosed": "green", "number": "cyan", "parameter": "magenta"}


@functools.cache
def keywords() -> frozenset[str]:
    return frozenset(re.findall(r'"([A-Z]{2,})"', grammar())) | {"TRUE", "FALSE", "NULL"}


def spans(text: str) -> Iterator[tuple[str, str]]:
    """The whole text in pieces, each with the name of an ANSI colour or with none."""
    found = list(words(text))
    before = Word("end", "", 0)
    for word, after in zip(found, [*found[1:], found[-1]], strict=True):
        if gap := text[before.stop : word.start]:
            yield "" if gap.isspace() else "bright_black", gap
        yield _colour(before, word, after), word.text
        before = word


def _colour(before: Word, word: Word, after: Word) -> str:
    if word.kind != "name":
        return _COLOURS.get(word.kind, "")
    if before.text == ":" and before.stop == word.start and after.text not in (".", "("):
        return "yellow"
    is_name = before.text == "." or after.text in (".", ":")
    return "blue" if word.text.upper() in keywords() and not is_name else ""


def coloured(text: str) -> str:
    return "".join(
        click.style(piece, fg=colour) if colour else piece for colour, piece in spans(text)
    )
