"""Cutting a file into blocks of whole rows, and refusing one that is not well-formed CSV."""

from __future__ import annotations

import codecs
from collections.abc import Iterator

import numpy as np

from minigds.errors import ExternalResourceError
from minigds.io.quoting import LINE_FEED, RETURN, Dialect, Quoting, find_quoting
from minigds.io.sources import Source

BLOCK_BYTES = 1 << 20
LONGEST_ROW = 4 << 20
USUAL_SEPARATORS = ",;\t|"


def blocks(source: Source, dialect: Dialect) -> Iterator[tuple[bytes, Quoting]]:
    """Valid UTF-8 that ends at the end of a row, and the quoted fields in it."""
    text, lines = source.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8), 0

    def fault(position: int, problem: str) -> ExternalResourceError:
        return source.fault(f"line {lines + count_lines(text[:position]) + 1} {problem}")

    while True:
        wanted = max(BLOCK_BYTES, len(text))  # doubling keeps the search for a row's end linear
        more = source.read(wanted)
        last = len(more) < wanted
        text += more + b"\n" if last else more
        block = text[: _line_start(text, len(text))]
        if (position := _first_misencoded(block, lines == 0)) is not None:
            raise fault(position, f"is not UTF-8 text (byte 0x{text[position]:02X}). {_RESAVE}")
        quoting = find_quoting(block, dialect)
        if (unclosed := quoting.unclosed) is not None:
            if last or quoting.trailing is not None or len(text) > LONGEST_ROW:
                raise fault(unclosed, _broken_quote(block, unclosed, quoting.trailing, dialect))
            block, quoting = _whole_rows(block, unclosed, quoting)
        if block:
            yield block, quoting
        elif len(text) > LONGEST_ROW:
            raise fault(0, f"is over the limit of {LONGEST_ROW >> 20} MiB a row. Is the file CSV?")
        if last:
            return
        text, lines = text[len(block) :], lines + count_lines(block)


_RESAVE = "Save the file with the encoding UTF-8 (in a spreadsheet, as 'CSV UTF-8')."


def _first_misencoded(block: bytes, starts_file: bool) -> int | None:
    try:
        if not block.isascii():
            block.decode()
    except UnicodeDecodeError as error:
        return error.start
    return block.index(0) if starts_file and 0 in block[:2] else None  # ASCII, saved as UTF-16


def _line_start(text: bytes, position: int) -> int:
    """A CR that ends the text does not count yet, as an LF may follow it."""
    start = text.rfind(b"\n", 0, position) + 1
    return max(start, text.rfind(b"\r", start, min(position, len(text) - 1)) + 1)


def count_lines(text: bytes) -> int:
    data = np.frombuffer(text, np.uint8)
    breaks = data == LINE_FEED
    count = np.count_nonzero(breaks)
    if RETURN in text:
        returns = data == RETURN
        count += np.count_nonzero(returns) - np.count_nonzero(returns[:-1] & breaks[1:])
    return int(count)


def _whole_rows(block: bytes, unclosed: int, quoting: Quoting) -> tuple[bytes, Quoting]:
    """Leave out the last row, whose quoted field goes on in the next block."""
    cut = _line_start(block, unclosed)
    while (count := int(quoting.bounds.searchsorted(cut))) % 2:
        cut = _line_start(block, int(quoting.bounds[count - 1]))
    return block[:cut], Quoting(quoting.bounds[:count], quoting.escapes[quoting.escapes < cut])


def _broken_quote(block: bytes, opened: int, trailing: int | None, dialect: Dialect) -> str:
    field = block[opened:trailing]
    excerpt = block[opened : opened + 60].splitlines()[0].decode(errors="ignore")
    advice = "Close the quote, and double each quote inside the field."
    if dialect.escape and (dialect.escape + dialect.quote).encode() in field:
        advice = f"`{dialect.escape}` before a quote escapes it: double it to keep it. {advice}"
    if trailing is None:
        return f"opens a quote that is never closed: {excerpt}\n{advice}"
    if lines := count_lines(field):
        return (
            f"opens a quote that is not closed before another, {lines} line(s) further down: "
            f"{excerpt}\n{advice}"
        )
    if (following := chr(block[trailing])) in USUAL_SEPARATORS:
        advice = f"If {following!r} separates the fields, {separator_advice(following)}"
    elif following == " ":
        advice = "Remove the space, or move it inside the quotes."
    return f"has text after a closing quote: {excerpt}\n{advice}"


def separator_advice(separator: str) -> str:
    return (
        f"say so with FIELDTERMINATOR {separator!r} (in apoc.load.csv, with "
        f"{{sep: {separator!r}}})."
    )
