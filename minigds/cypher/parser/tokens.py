"""Cutting text into words, and scripts into statements, with no knowledge of the grammar."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from minigds.errors import CypherSyntaxError

_QUOTED_NAME = r"`(?:[^`]|``)*+`"
_WORD = re.compile(
    rf"""
    (?:[\s\ufeff]++|//[^\n\r]*+|/\*.*?\*/)*+
    (?: (?P<name>[^\W\d]\w*+)
      | (?P<number>(?:\d[\d_]*+(?:\.\d[\d_]*+)?|(?<!\.)\.\d[\d_]*+)(?:[eE][-+]?\d++)?\w*+)
      | (?P<string>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
      | (?P<quoted>{_QUOTED_NAME})
      | (?P<parameter>\$(?:\w++|{_QUOTED_NAME}))
      | (?P<unclosed>(?:['"`]|/\*).*)
      | (?P<symbol><>|!=|<=|>=|=~|\+=|\.\.|::|\|\||.)
      | (?P<end>\Z) )
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_ESCAPED = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", "'": "'", '"': '"', "\\": "\\"}


class Word(NamedTuple):
    kind: str  # the name of a group of `_WORD`
    text: str
    start: int

    @property
    def stop(self) -> int:
        return self.start + len(self.text)


def words(text: str, offset: int = 0) -> Iterator[Word]:
    """The words of any text, without spaces and comments. The last is of kind `end`."""
    for match in _WORD.finditer(text, offset):
        kind = match.lastgroup or "end"
        yield Word(kind, match[kind], match.start(kind))
        if kind == "end":
            return


class ScriptStatement(NamedTuple):
    text: str  # from the first word to the last, without the semicolon
    start: int
    terminated: bool  # whether a semicolon ends it


def split_script(script: str, offset: int = 0) -> Iterator[ScriptStatement]:
    """The statements of a script. Semicolons in strings, names and comments end nothing."""
    start = stop = None
    for word in words(script, offset):
        if word.kind == "end" or word.text == ";":
            if start is not None:
                yield ScriptStatement(script[start:stop], start, word.kind != "end")
            start = None
        else:
            start, stop = word.start if start is None else start, word.stop


def unquote_name(text: str) -> str:
    return text[1:-1].replace("``", "`") if text.startswith("`") else text


def unquote_string(text: str, position: int) -> str:
    def unescape(match: re.Match[str]) -> str:
        escape = match[1]
        if len(escape) > 1 and int(escape[1:], 16) <= 0x10FFFF:
            return chr(int(escape[1:], 16))
        if escape[0] == "u":
            raise CypherSyntaxError(
                r"`\u` must be followed by four hexadecimal digits. Write a backslash as `\\`.",
                position + 1 + match.start(),
            )
        return _ESCAPED.get(escape, match[0])

    content = _ESCAPE.sub(unescape, text[1:-1]) if "\\" in text else text[1:-1]
    if content.isascii():
        return content
    try:  # joins a pair of escaped surrogates into one character
        return content.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise CypherSyntaxError("The string holds half of a surrogate pair.", position) from None
