"""Finding the quoted fields in CSV text, by Neo4j's rules.

A quote opens a field only as its first character. Inside, a doubled quote is one quote, and so
is a backslash and a quote; two backslashes are one. After the closing quote the field must end.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from minigds.values.arrays import NO_ROWS, Array, Mask, as_array

LINE_FEED, RETURN = b"\n\r"


@dataclass(frozen=True, slots=True)
class Dialect:
    """Each is one character. The quote and the escape are ASCII, or empty for none."""

    separator: str = ","
    quote: str = '"'
    escape: str = "\\"


@dataclass(frozen=True, slots=True)
class Quoting:
    """Byte positions in some text, up to its first quoted field that does not end properly."""

    bounds: Array  # the opening and the closing quote of each quoted field, in turn
    escapes: Array  # the first of each two characters that stand for one
    unclosed: int | None = None  # the opening quote of that field
    trailing: int | None = None  # where text follows its closing quote, if that is its fault


def find_quoting(text: bytes, dialect: Dialect) -> Quoting:
    """`text` starts at the start of a row, and ends with a line break."""
    if not dialect.quote or dialect.quote.encode() not in text:
        return Quoting(NO_ROWS, NO_ROWS)
    return quoting_by_pairs(text, dialect) or quoting_by_rule(text, dialect)


def quoting_by_rule(text: bytes, dialect: Dialect) -> Quoting:
    separator, quote, escape = map(re.escape, (dialect.separator, dialect.quote, dialect.escape))
    pair = f"{quote}{quote}" + (f"|{escape}[{quote}{escape}]" if escape else "")
    opening = rf"{quote}(?:(?<![^\r\n]{quote})|(?<={separator}{quote}))"
    inside = f"(?:[^{quote}{escape}]++|({pair})|[^{quote}])*"
    fields = re.compile(rf"{opening}(?>{inside})({quote})?({separator}|[\r\n])?".encode())
    pairs = re.compile(pair.encode())
    bounds: list[int] = []
    escapes: list[int] = []
    for field in fields.finditer(text):
        opened, closed = field.start(), field.start(2)
        if field[3] is None:
            trailing = closed + 1 if closed >= 0 else None
            return Quoting(as_array(bounds), as_array(escapes), opened, trailing)
        bounds += (opened, closed)
        if field[1]:
            escapes += [found.start() for found in pairs.finditer(text, opened + 1, closed)]
    return Quoting(as_array(bounds), as_array(escapes))


def quoting_by_pairs(text: bytes, dialect: Dialect) -> Quoting | None:
    """The fast path, for text in which quotes open and close in turn. None for other text."""
    if not dialect.separator.isascii() or dialect.separator == dialect.escape:
        return None
    data, quote = np.frombuffer(text, np.uint8), ord(dialect.quote)
    is_quote, backslashes = data == quote, _escaping_backslashes(text, dialect)
    is_quote[backslashes + 1] = False
    quotes = np.flatnonzero(is_quote)
    inside = quotes.searchsorted(backslashes) % 2 == 1
    if (data[backslashes[~inside] + 1] == quote).any():
        return None
    before, after = data[quotes[::2] - 1], data[quotes[1::2] + 1]  # data[-1] is a line break
    opens, closes = before != quote, after != quote
    if (opens != _ends_field(before, dialect)).any():
        return None
    if (closes != _ends_field(after, dialect)).any():
        return None
    bounds, escapes = quotes, NO_ROWS
    if not closes.all():
        outer = np.empty(len(quotes), bool)
        outer[::2], outer[1::2] = opens, closes
        bounds, escapes = quotes[outer], quotes[1::2][~closes]
    if inside.any():
        escapes = np.sort(np.concatenate((escapes, backslashes[inside])))
    if len(bounds) % 2:
        return Quoting(bounds[:-1], escapes[escapes < bounds[-1]], int(bounds[-1]))
    return Quoting(bounds, escapes)


def _escaping_backslashes(text: bytes, dialect: Dialect) -> Array:
    """The positions of backslashes that, inside quotes, escape the next character."""
    if not dialect.escape or dialect.escape.encode() not in text:
        return NO_ROWS
    data, escape = np.frombuffer(text, np.uint8), ord(dialect.escape)
    positions = np.flatnonzero(data == escape)
    run_starts = np.maximum.accumulate(np.where(data[positions - 1] == escape, 0, positions))
    positions = positions[(positions - run_starts) % 2 == 0]
    return np.extract(np.isin(data[positions + 1], (escape, ord(dialect.quote))), positions)


def _ends_field(data: Array, dialect: Dialect) -> Mask:
    ends: Mask = (data == ord(dialect.separator)) | (data == LINE_FEED) | (data == RETURN)
    return ends
