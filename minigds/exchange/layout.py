"""Where the table in a text file starts, what separates its fields, and whether it has a header."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import Counter
from dataclasses import dataclass, field

from minigds.engine.loading.sources import cannot_load
from minigds.exchange.table import Options, folded

SAMPLE_BYTES = 1 << 16
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 10
_SEPARATORS = "\t;|,"  # of two that fit equally well, the earlier is less likely to be text
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?|\d{4}-\d\d-\d\d.*")
_COLUMN_NAME = re.compile(r"(source|target|src|dst|from|to|start|end|node|name|key|id)(id|\d)?")


@dataclass
class Layout:
    separator: str
    skipped: int  # lines
    width: int  # of the first row
    header: bool = True
    notes: list[str] = field(default_factory=list)


def find_layout(name: str, sample: str, least_columns: int, options: Options) -> Layout:
    lines = io.StringIO(sample, newline="").readlines()
    start, separator = options.skip or 0, options.separator
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        start, separator = max(start, 1), separator or hint[1]
    while start < len(lines) and (
        not lines[start].strip() or (options.skip is None and re.match(r"[#%][\s#%]", lines[start]))
    ):
        start += 1
    separator = separator or _separator(lines[start:], least_columns)
    rows = _rows(lines[start:], separator)
    if not rows:
        raise cannot_load(name, "it has no rows. Check that it is the right file.")
    if options.skip is None and options.header is not False:
        rows = rows[_title_rows([cells for _, cells in rows]) :]
    layout = Layout(separator, start + rows[0][0], len(rows[0][1]))
    if any(line.strip(f" \r\n{separator}") for line in lines[: layout.skipped]):
        layout.notes.append(f"The table starts on line {layout.skipped + 1}.")
    if options.header is not None:
        layout.header = options.header
        return layout
    first, rest = rows[0][1], [cells for _, cells in rows[1:]]
    numbered = first == [str(place) for place in range(len(first))] and separator == ","
    if all(map(_NUMBER.fullmatch, first)) and not numbered:  # pandas numbers unnamed columns
        layout.header = False
        layout.notes.append(f"Line {layout.skipped + 1} holds only numbers, so it is no header.")
    elif not names_columns(first):
        if rest and sum(map(bool, map(_COLUMN_NAME.fullmatch, map(folded, rest[0])))) > 1:
            line = start + rows[1][0]
            raise cannot_load(
                name,
                f"line {line + 1} looks like the header. If it is, pass "
                f"{options.flag('skip', str(line))}; if not, {options.flag('header')}.",
            )
        if any(map(_NUMBER.fullmatch, first)) or _is_coded_like(first, rest):
            raise cannot_load(name, header_doubt(layout, first, options))
    return layout


def _is_coded_like(first: list[str], rest: list[list[str]]) -> bool:
    """Whether each cell is a code or an address of the same form as all those below it."""
    forms = {tuple(map(_form, cells)) for cells in (first, *rest)}
    return bool(rest) and len(forms) == 1 and all(re.search(r"[\d@]", cell) for cell in first)


def _form(cell: str) -> str:
    return "@" if "@" in cell else re.sub(r"\d+", "0", cell)


def names_columns(cells: list[str]) -> bool:
    return any(_COLUMN_NAME.fullmatch(folded(cell)) for cell in cells)


def header_doubt(layout: Layout, cells: list[str], options: Options) -> str:
    return (
        f"line {layout.skipped + 1} ({layout.separator.join(cells)[:80]}) looks like data, not "
        f"like the names of columns. If it is data, pass {options.flag('no_header')}; if it is "
        f"the header, {options.flag('header')}."
    )


def _rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """The first rows that hold something, each with the number of lines before it."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    rows, before = [], 0
    for row in itertools.islice(reader, _SAMPLE_ROWS):
        if any(cells := [cell.strip() for cell in row]):
            rows.append((before, cells))
        before = reader.line_num
    return rows


def _separator(lines: list[str], least_columns: int) -> str:
    def fit(separator: str) -> float:
        widths = [len(cells) for _, cells in _rows(lines, separator)]
        if max(widths, default=1) == 1 or (widths[0] == 1 and 2 * widths.count(1) > len(widths)):
            return 0
        width, count = Counter(w for w in widths if w > 1).most_common(1)[0]
        return count / len(widths) + (widths[0] >= width)

    best = max(_SEPARATORS, key=fit)
    return best if fit(best) else " " if least_columns > 1 and fit(" ") else ","


def _title_rows(rows: list[list[str]]) -> int:
    """How many rows of one cell stand above what is surely a header."""
    for count, cells in enumerate(rows[:_MOST_TITLE_ROWS]):
        if sum(map(bool, cells)) > 1:
            is_header = not any(map(_NUMBER.fullmatch, cells)) and len(rows) > count + 1
            return count if is_header and not any(map(names_columns, rows[:count])) else 0
    return 0
