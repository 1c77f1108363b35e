"""Rows as text. Each format gives whole lines, a batch of rows at a time."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from minigds.cli.cells import csv_cell, csv_cells, json_cell, json_cells, table_cells
from minigds.cli.terminal import escaped
from minigds.engine.batch import Batch
from minigds.values.types import is_number
from minigds.values.vectors import Vector

_ROWS_AT_ONCE = 8192
_SAMPLED_ROWS = 1000
_WIDEST_PADDING = 400  # caps a column, or one huge cell would pad every row


def _columns(rows: Batch, cells: Callable[[Vector], list[str]]) -> Iterator[list[list[str]]]:
    for piece in rows.pieces(_ROWS_AT_ONCE):
        yield [cells(vector) for vector in piece.columns.values()]


def _lines(
    columns: Iterable[Iterable[str]], between: str, before: str = "", after: str = ""
) -> str:
    rows = map(between.join, zip(*columns, strict=True))
    return before + f"{after}\n{before}".join(rows) + after + "\n"


def _screen_widths(cells: list[str]) -> list[int]:
    if all(map(str.isascii, cells)):
        return list(map(len, cells))
    from rich.cells import cell_len

    return [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]


def _widest(cells: list[str]) -> int:
    return min(max(_screen_widths(cells), default=0), _WIDEST_PADDING)


def _padded(cells: list[str], width: int, to_right: bool = False) -> Iterator[str]:
    lengths: Iterable[int] = itertools.repeat(width)
    if not all(map(str.isascii, cells)):
        lengths = [width + len(c) - w for c, w in zip(cells, _screen_widths(cells), strict=True)]
    return map(str.rjust if to_right else str.ljust, cells, lengths)


def table(rows: Batch, screen_width: int | None = None) -> Iterator[str]:
    """A grid or, if that is wider than the screen, the vertical form.

    A sample sets the widths, so that a long result starts at once. A wider cell widens its column.
    """
    names = list(map(escaped, rows.columns))
    sample = rows
    if rows.size > _ROWS_AT_ONCE:
        sample = rows.take(np.linspace(0, rows.size - 1, _SAMPLED_ROWS).astype(np.int64))
    vectors = list(sample.columns.values())
    sampled = [table_cells(vector) if sample.size else [] for vector in vectors]
    widths = [_widest([name, *cells]) for name, cells in zip(names, sampled, strict=True)]
    if screen_width and rows.size and sum(widths) + 3 * len(widths) + 1 > screen_width:
        yield from vertical(rows)
        return
    numeric = [all(v is None or is_number(v) for v in vector.to_list()) for vector in vectors]

    def rule(left: str, middle: str, right: str) -> str:
        return left + middle.join("─" * (width + 2) for width in widths) + right + "\n"

    def lines(columns: list[list[str]]) -> str:
        return _lines(map(_padded, columns, widths, numeric), " │ ", "│ ", " │")

    yield rule("┌", "┬", "┐") + lines([[name] for name in names])
    if rows.size:
        yield rule("├", "┼", "┤")
        for columns in [sampled] if sample is rows else _columns(rows, table_cells):
            widths = list(map(max, widths, map(_widest, columns)))
            yield lines(columns)
    yield rule("└", "┴", "┘")


def vertical(rows: Batch) -> Iterator[str]:
    """A line for each value."""
    names = list(map(escaped, rows.columns))
    fields = [f"{name.replace('%', '%%')} │ %s\n" for name in _padded(names, _widest(names))]
    template = "── row %d ──\n" + "".join(fields)
    numbers = itertools.count(1)
    for columns in _columns(rows, table_cells):
        numbered = zip(itertools.islice(numbers, len(columns[0])), *columns, strict=True)
        yield "".join(map(template.__mod__, numbered))


def csv(rows: Batch, for_terminal: bool = False) -> Iterator[str]:
    header = [[csv_cell(name)] for name in rows.columns]
    for columns in itertools.chain([header], _columns(rows, csv_cells)):
        yield _lines((map(escaped, c) for c in columns) if for_terminal else columns, ",")


def json(rows: Batch) -> Iterator[str]:
    """An array with an object for each row. Its last line has no line break."""
    fields = [f"{json_cell(name).replace('%', '%%')}: %s" for name in rows.columns]
    template = "{" + ", ".join(fields) + "}"
    yield "["
    for index, columns in enumerate(_columns(rows, json_cells)):
        objects = map(template.__mod__, zip(*columns, strict=True))
        yield ",\n " * bool(index) + ",\n ".join(objects)
    yield "]"
