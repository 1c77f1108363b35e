"""Reading scripts, and cutting them into Cypher statements and `:` commands."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from minigds.cypher.parser.tokens import split_script, words
from minigds.errors import ArgumentError

_COMMAND = re.compile(r":(\w*)[ \t]*")
_PLAIN_ARGUMENT = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|(?!(?<=\s)//)[^;\n])*+""")
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Entry(NamedTuple):
    command: str | None  # without its colon; None for a statement
    text: str  # the statement, or the command's argument
    start: int  # of `text`
    complete: bool  # whether it could end here, when typed


def read_script(path: Path | None) -> str:
    """The text of a file or, with no path, of standard input."""
    try:
        data = sys.stdin.buffer.read() if path is None else path.read_bytes()
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ArgumentError(
            f"Line {line} of {path or 'the input'} is not UTF-8 text. Save the script as UTF-8."
        ) from None


def entries(script: str) -> Iterator[Entry]:
    """A statement ends at its semicolon, and a command at a semicolon or the end of its line."""
    offset = 0
    while (first := next(w for w in words(script, offset) if w.text != ";")).kind != "end":
        if command := _COMMAND.match(script, first.start):
            entry = _command(script, command[1].lower(), command.end())
        else:
            entry = Entry(None, *next(split_script(script, first.start)))
        yield entry
        offset = entry.start + len(entry.text)


def _command(script: str, name: str, start: int) -> Entry:
    if name == "auto":
        return Entry(name, *next(split_script(script, start), ("", start, False)))
    if name in ("param", "params"):
        return _expression(script, name, start)
    argument = _PLAIN_ARGUMENT.match(script, start)
    return Entry(name, argument[0].rstrip() if argument else "", start, True)


def _expression(script: str, name: str, start: int) -> Entry:
    """Cypher that runs on past the end of a line while a bracket or a string is open."""
    depth, stop = 0, start
    for word in words(script, start):
        line_ended = depth <= 0 and "\n" in script[stop : word.start]
        if word.kind == "end" or word.text == ";" or line_ended:
            break
        depth += 1 if word.kind == "unclosed" else _BRACKETS.get(word.text, 0)
        stop = word.stop
    return Entry(name, script[start:stop], start, depth <= 0 or word.text == ";")
