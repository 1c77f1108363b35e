"""CSV sniffing: the separator, the lines above the table, and whether it has a header."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import Counter
from dataclasses import dataclass, field

from minigds.exchange.column_names import are_ends, is_common, pairing
from minigds.exchange.table import Options, normalised
from minigds.io.errors import cannot_load

SAMPLE_BYTES = 1 << 16
PADDING = r"(?<![^ \r\n]) +| +(?![^\r\n])"  # all spaces but one between each two fields
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 10
_SEPARATORS = "\t;|,"  # of two that fit equally well, the earlier is less likely to be text
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?|\d{4}-\d\d-\d\d.*")
_FIGURES = re.compile(rf"{_NUMBER.pattern}|\d[\d/:. -]+")  # dates and times too


@dataclass
class Layout:
    separator: str
    skipped: int  # lines
    width: int  # of the first row
    is_padded: bool  # columns are lined up with runs of spaces
    header: bool = True
    notes: list[str] = field(default_factory=list)


def sniff_layout(name: str, sample: str, least_columns: int, options: Options) -> Layout:
    lines = io.StringIO(sample, newline="").readlines()
    start, separator = options.skip or 0, options.separator
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        start, separator = max(start, 1), separator or hint[1]
    while start < len(lines) and (
        not lines[start].strip() or (options.skip is None and re.match(r"[#%][\s#%]", lines[start]))
    ):
        start += 1
    if options.skip is None and sample[:20].lstrip("%").lower().startswith("matrixmarket"):
        size_line = next((n for n, line in enumerate(lines, 1) if line.strip()[:1].isdigit()), 1)
        raise cannot_load(
            name,
            f"it is a Matrix Market file, and line {size_line} holds its size. To read each entry "
            f"as a relationship from its row to its column, pass "
            f"{options.flag('skip', str(size_line))}. If rows and columns are different things, "
            f"add {options.flag('source_label', 'Row')} and {options.flag('target_label', 'Col')}.",
        )
    if sample.startswith("% bip ") and not (options.source_label and options.target_label):
        raise cannot_load(
            name,
            "line 1 says that its columns number different things. Name them with "
            f"{options.flag('source_label', 'LABEL')} and {options.flag('target_label', 'LABEL')}.",
        )
    separator = separator or _separator(lines[start:], least_columns)
    if is_padded := separator == " " and _is_padded(lines[start:]):
        lines = [re.sub(PADDING, "", line) for line in lines]
    rows = _rows(lines[start:], separator)
    if not rows:
        raise cannot_load(name, "it has no rows. Check that it is the right file.")
    if options.skip is None and options.header is not False:
        rows = rows[_title_rows([cells for _, cells in rows]) :]
    layout = Layout(separator, start + rows[0][0], len(rows[0][1]), is_padded)
    if any(line.strip(f" \r\n{separator}") for line in lines[: layout.skipped]):
        layout.notes.append(f"The table starts on line {layout.skipped + 1}.")
    if options.header is not None:
        layout.header = options.header
        return layout
    first, rest = rows[0][1], [cells for _, cells in rows[1:]]
    numbered = first == [str(index) for index in range(len(first))] and separator == ","
    if all(map(_NUMBER.fullmatch, first)):
        if numbered and not all(_NUMBER.fullmatch(cell) for row in rest for cell in row[:2]):
            return layout  # pandas numbers the columns that have no names
        if numbered and len(first) > 2:
            raise cannot_load(name, ambiguous_header(layout, first, options))
        layout.header = False
        layout.notes.append(f"Line {layout.skipped + 1} holds only numbers, so it is no header.")
    elif _is_numbered_edge(first, rest, options):
        layout.header = False
        layout.notes.append(f"Line {layout.skipped + 1} starts with numbers, so it is no header.")
    elif not are_ends(first):
        if options.skip is None and (later := _later_header(first, rest)) is not None:
            line = start + rows[later + 1][0]
            raise cannot_load(
                name,
                f"line {line + 1} looks like the header. If it is, pass "
                f"{options.flag('skip', str(line))}; if not, {options.flag('header')}.",
            )
        if not _is_header(first, rest, options):
            raise cannot_load(name, ambiguous_header(layout, first, options))
    return layout


def _is_padded(lines: list[str]) -> bool:
    """Whether runs of spaces line the columns up, and so stand for no empty fields."""
    sample = [line for line in lines[:-1][:_SAMPLE_ROWS] or lines if line.strip()]
    has_runs = any(line.startswith(" ") or "  " in line for line in sample)
    return has_runs and '"' not in "".join(lines) and len({len(s.split()) for s in sample}) == 1


def _is_numbered_edge(first: list[str], rest: list[list[str]], options: Options) -> bool:
    """Whether a row such as `1,2,knows` is like those below it. pandas names columns 0 and 1."""
    are_numbered = all(cell.isdecimal() for cells in (first, *rest) for cell in cells[:2])
    is_named = names_columns(first) or _heads_numbers(first, rest) or first[:2] == ["0", "1"]
    return are_numbered and not is_named and not set(options.named_columns()) & set(first[2:])


def _later_header(first: list[str], rest: list[list[str]]) -> int | None:
    """The index in `rest` of a row that looks more like the header than `first` does."""
    is_claimed = sum(map(is_common, first)) > 1 or _are_paired(first)
    for index, cells in enumerate(rest[:_MOST_TITLE_ROWS]):
        below = rest[index + 1 :]
        if are_ends(cells):
            return index
        if not is_claimed and below and not any(map(_NUMBER.fullmatch, cells)):
            is_named = sum(map(is_common, cells)) > 1 or _are_paired(cells)
            is_unlike = _heads_numbers(cells, below) or not _recurs(cells, below)
            if is_named and is_unlike and all(len(cell) > 1 for cell in cells[:2]):
                return index
    return None


def _is_header(first: list[str], rest: list[list[str]], options: Options) -> bool:
    """Whether the file or an option shows `first` to be the header. A guess could drop data."""
    named = {normalised(name) for name in options.named_columns() if not name.isdecimal()}
    if named & set(map(normalised, first)):
        return True
    if not all(first[1:2]) and any(any(cells[1:2]) for cells in rest):  # a title
        return False
    if _is_coded_like(first, rest):
        return False
    if any(map(_NUMBER.fullmatch, first)):
        return is_common(first[0]) and not any(map(_NUMBER.fullmatch, first[1:2]))
    is_cased_apart = all(cell[:1].islower() for cell in first if cell) and not any(
        cell[:1].islower() for cells in rest for cell in cells[:2]
    )
    return (
        names_columns(first) or _are_paired(first) or _heads_numbers(first, rest) or is_cased_apart
    )


def _are_paired(cells: list[str]) -> bool:
    return any(pairing(a, b) for a, b in itertools.pairwise(cells))


def _recurs(cells: list[str], below: list[list[str]]) -> bool:
    return _is_coded_like(cells, below) or any(set(cells[:2]) & set(row[:2]) for row in below)


def _heads_numbers(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a word stands above a column of mostly numbers."""
    for index, cell in enumerate(cells):
        column = [row[index] for row in below if index < len(row) and row[index]]
        is_word = cell and not re.fullmatch(r"(?i)n/?a|null|none|nan|[\W\d]+", cell)
        if is_word and 2 * sum(1 for own in column if _FIGURES.fullmatch(own)) > len(column):
            return True
    return False


def _is_coded_like(first: list[str], rest: list[list[str]]) -> bool:
    """Whether each cell is a code or an address of the same form as all those below it."""
    forms = {tuple(map(_form, cells)) for cells in (first, *rest)}
    return bool(rest) and len(forms) == 1 and all(re.search(r"[\d@]", cell) for cell in first)


def _form(cell: str) -> str:
    return "@" if "@" in cell else re.sub(r"\d+", "0", cell)


def names_columns(cells: list[str]) -> bool:
    return are_ends(cells) or any(map(is_common, cells))


def ambiguous_header(layout: Layout, cells: list[str], options: Options) -> str:
    return (
        f"line {layout.skipped + 1} ({layout.separator.join(cells)[:80]}) may be data, or "
        f"the names of columns. If it is data, pass {options.flag('no_header')}; if it is the "
        f"header, {options.flag('header')}; if the table starts further down, "
        f"{options.flag('skip', 'LINES')}."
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
            is_list = not are_ends(cells) and any(is_common(row[0]) for row in rows[:count])
            return count if is_header and not is_list else 0
    return 0
