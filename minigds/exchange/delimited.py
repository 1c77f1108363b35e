"""CSV and TSV files as tables."""

from __future__ import annotations

import codecs
import contextlib
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minigds.exchange.keys import whole_numbers
from minigds.exchange.sniffer import (
    PADDING,
    SAMPLE_BYTES,
    Layout,
    ambiguous_header,
    names_columns,
    sniff_layout,
)
from minigds.exchange.table import Options, Table, require_distinct
from minigds.exchange.type_inference import TypeInference, is_words, plain_numbers
from minigds.io.blocks import blocks, count_lines
from minigds.io.errors import cannot_load
from minigds.io.fields import Fields, split
from minigds.io.quoting import Dialect
from minigds.io.reader import CsvReader
from minigds.io.sources import Source, open_path
from minigds.jobs import Job
from minigds.store.indexes.index import scan_for
from minigds.values.arrays import Array, arrow_array, arrow_strings, narrowed, string_bytes
from minigds.values.concat import concat
from minigds.values.types import is_number
from minigds.values.vectors import Constant, Primitives, Strings, Vector

_SPACE, _DELETE = b" \x7f"
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|\(?\d+ rows?\)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Chunk:
    pieces: list[Vector]  # of each column
    size: int
    too_long: int | None  # the first row with a value beyond the header's columns
    last_length: int


class TextTable(Table):
    """A CSV file, as numbers or text. An integer's text can be rebuilt, but a float's cannot, so
    the file is read again in the rare case that their text is needed.
    """

    def __init__(self, path: Path, layout: Layout, options: Options, job: Job) -> None:
        super().__init__(str(path), {}, 0, self._line, notes=layout.notes, has_header=layout.header)
        self._path, self._layout, self._options, self._job = path, layout, options, job
        self._dialect = Dialect(layout.separator, escape="")
        self._float_indexes: dict[str, int] = {}
        self._kept: Array | None = None  # the rows that are not blank, if some are

    def keys(self, column: str) -> Vector:
        exact = self._exact(column)
        if isinstance(exact, Strings) and not self._is_text(column):
            return whole_numbers(exact)
        return exact

    def _exact(self, column: str) -> Vector:
        if column in self._float_indexes:
            texts = self._read_again(self._float_indexes[column])
            return texts if self._kept is None else texts.gather(self._kept)
        return _as_text(self.columns[column]) if self._is_text(column) else self.columns[column]

    def values(self, column: str) -> Vector:
        separator, decimal = self._layout.separator, self._options.decimal
        # Where semicolons separate the fields, a dot may well group thousands.
        dot_is_decimal = decimal == "." if decimal else separator != ";"
        if column in self._float_indexes and dot_is_decimal and not self._is_text(column):
            return self.columns[column]
        exact = self._exact(column)
        if not isinstance(exact, Strings) or self._is_text(column) or is_words(exact):
            return exact
        return TypeInference(self, column, exact, separator, self._options).values()

    @contextlib.contextmanager
    def _opened(self) -> Iterator[CsvReader]:
        with open_path(self._path) as source:
            rest = _table_text(source, self._layout)
            yield CsvReader(rest, self._dialect, self._layout.header, self._job)

    def _read_again(self, index: int) -> Strings:
        with self._opened() as reader:
            return _as_text(concat([*reader.read(lambda r: _trimmed(_as_text(r.column(index))))]))

    def _is_text(self, column: str) -> bool:
        return self.is_among(column, self._options.text)

    def read(self) -> None:
        with self._opened() as reader:
            names = [_header_name(name) for name in reader.header] or [""] * self._layout.width
            chunks = list(reader.read(lambda rows: _chunk(rows, len(names))))
        for chunk in chunks:
            if chunk.too_long is not None:
                raise self.fault(
                    self.size + chunk.too_long,
                    f"has more fields than the {len(names)} of line {self._layout.skipped + 1}. "
                    f"Put quotes round a value that holds {self._layout.separator!r}. If lines "
                    f"stand above the header, pass {self._options.flag('skip', 'LINES')}.",
                )
            self.size += chunk.size
        require_distinct(self.name, filter(None, names))
        for index, name in enumerate(names):
            self._add(name, index, [chunk.pieces[index] for chunk in chunks])
        self._drop_blank_rows()
        if self.size:
            if self._layout.header and not names[0]:
                self._drop_row_numbers()
            self._check_header(names)
            self._check_size_line()
            self._check_last_row(chunks[-1].last_length)

    def _add(self, name: str, index: int, parts: list[Vector]) -> None:
        if not name and not any(part.present().any() for part in parts):
            return
        if not name:
            name = f"column{index + 1}"
            require_distinct(self.name, [*self.columns, name])
        has_text = any(isinstance(part, Strings) for part in parts)
        if any(isinstance(part, Primitives) and part.kind == "f" for part in parts):
            if has_text or not all(map(_fits_floats, parts)):
                self.columns[name] = self._read_again(index)
            else:
                self.columns[name] = concat(list(map(_as_floats, parts))).typed()
                self._float_indexes[name] = index
        elif has_text:
            self.columns[name] = _as_text(concat([_as_text(part) for part in parts]))
        else:
            self.columns[name] = concat(parts).typed()

    def _drop_blank_rows(self) -> None:
        masks = [column.nulls() for column in self.columns.values()]
        if masks and all(mask is not None for mask in masks):
            self._kept = kept = np.flatnonzero(~np.logical_and.reduce(np.array(masks)))
            self.columns = {name: v.gather(kept) for name, v in self.columns.items()}
            self.size = len(kept)

    def _drop_row_numbers(self) -> None:
        """Drop the unnamed first column of row numbers that pandas and R write."""
        numbers = self.columns.get("column1")
        if isinstance(numbers, Primitives) and len(self.columns) > 1:
            named = key.values() if isinstance(key := self._options.key, Mapping) else [key]
            if "column1" not in named and len(np.unique(numbers.raw)) == self.size:
                del self.columns["column1"]
                self.notes.append("The first column has no name and numbers the rows: left out.")

    def _check_header(self, names: list[str]) -> None:
        if not self._layout.header or self._options.header:
            return
        leading = list(self.columns)[:2]
        found = {(n, c): scan_for(self.columns[c], n) or [] for n in leading for c in leading}
        for row in found[leading[0], leading[0]][:100]:
            if all(v.get(row) == name for name, v in self.columns.items()):
                raise self.fault(
                    row,
                    f"repeats line {self._layout.skipped + 1}. If that is the header, remove the "
                    f"repeat; if the file has none, pass {self._options.flag('no_header')}.",
                )
        cells = [*names, *(v for c in self.columns.values() for v in c.slice(0, 100).to_list())]
        are_letters = all(isinstance(v, str) and len(v) == 1 and v.isalpha() for v in cells)
        is_named = any(self.is_among(name, self._options.named_columns()) for name in leading)
        if (any(found.values()) or are_letters) and not (is_named or names_columns(names)):
            raise cannot_load(self.name, ambiguous_header(self._layout, names, self._options))

    def _check_size_line(self) -> None:
        """Many formats for graphs start with the counts of the nodes and of the edges."""
        layout, options = self._layout, self._options
        if layout.header or options.header is False or options.skip or self.size < 2:
            return
        columns = list(self.columns.values())
        counts = [count for column in columns if (count := column.get(0)) is not None]
        ends = [column.raw[1:].max() for column in columns[:2] if isinstance(column, Primitives)]
        if len(ends) < 2 or len(counts) < 2 or not all(map(is_number, counts)):
            return
        is_wider = not columns[len(counts) - 1].present()[1:].any()
        is_square = len(counts) == 3 and counts[0] == counts[1]  # rows, columns and entries
        is_plausible = is_wider or is_square or layout.separator in " \t"
        if is_plausible and counts[-1] == self.size - 1 and max(counts[:-1]) >= max(ends):
            raise self.fault(
                0,
                "looks like the counts of the nodes and the edges. If it is, pass "
                f"{options.flag('skip', str(layout.skipped + 1))}; if it is an edge, "
                f"{options.flag('no_header')}.",
            )

    def _check_last_row(self, length: int) -> None:
        first, *others = (column.get(self.size - 1) for column in self.columns.values())
        is_lone = (
            length == 1 and not str(first).isalnum() and all(value is None for value in others)
        )
        if others and (is_lone or _TOTAL.fullmatch(str(first))):
            raise self.fault(
                self.size - 1,
                f"({first}) looks like a total or a remark under the table. Remove it or, if it is "
                "data, move it up.",
            )

    def _line(self, row: int) -> str:
        """Reads the file again, as only a message needs a line's number."""
        row = (row if self._kept is None else int(self._kept[row])) + self._layout.header
        lines = 1
        with open_path(self._path) as source:
            for text, quoting in blocks(_table_text(source, self._layout), self._dialect):
                rows = split(text, quoting, self._dialect)
                if row < len(rows):
                    before = rows.text[: rows.starts[rows.offsets[row]]]
                    return f"line {lines + count_lines(before)}"
                row, lines = row - len(rows), lines + count_lines(text)
        return "the last line"


def read_delimited(path: Path, least_columns: int, options: Options, job: Job) -> Table:
    with open_path(path) as source:
        sample = source.read(SAMPLE_BYTES).decode("utf-8-sig", "replace")
    if "\0" in sample:
        line = sample.count("\n", 0, sample.index("\0")) + 1
        raise source.fault(
            f"line {line} has a zero byte, as UTF-16 and binary files do. Save it as CSV UTF-8."
        )
    layout = sniff_layout(str(path), sample, least_columns, options)
    table = TextTable(path, layout, options, job)
    table.read()
    return table


def _table_text(source: Source, layout: Layout) -> Source:
    """Lines above the table are emptied, not removed, so that the rest keep their numbers."""
    if layout.is_padded:
        text = source.read(-1).removeprefix(codecs.BOM_UTF8)
        source = replace(source, read=io.BytesIO(re.sub(PADDING.encode(), b"", text)).read)
    if not (lines := layout.skipped):
        return source
    head = source.read(SAMPLE_BYTES).removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    read_head: Callable[[int], bytes] = io.BytesIO(b"\n" * lines + b"".join(head[lines:])).read

    def read(size: int) -> bytes:
        data = read_head(size)
        return data + source.read(size - len(data))

    return replace(source, read=read)


def _header_name(text: str) -> str:
    name = " ".join(text.split())
    return name[1:-1] if re.fullmatch('".*"', name) else name


def _chunk(rows: Fields, width: int) -> _Chunk:
    too_long = None
    for row in np.flatnonzero(rows.lengths > width).tolist():
        start, stop = rows.starts[rows.offsets[row] + width], rows.stops[rows.offsets[row + 1] - 1]
        spans = range(rows.offsets[row] + width, rows.offsets[row + 1]) if start < stop else ()
        if any(rows.text[rows.starts[i] : rows.stops[i]].strip() for i in spans):
            too_long = row
            break
    pieces = [_piece(rows.column(index)) for index in range(width)]
    return _Chunk(pieces, len(rows), too_long, int(rows.lengths[-1]))


def _piece(cells: Vector) -> Vector:
    texts = _as_text(cells)
    numbers = plain_numbers(texts)
    if numbers is None:
        texts = _trimmed(texts)
        if texts.array.null_count == len(texts):
            return Constant(None, len(texts))
        numbers = plain_numbers(texts)
    return texts if numbers is None else Primitives(narrowed(numbers.raw), numbers.missing)


def _trimmed(texts: Strings) -> Strings:
    """Without the spaces round each value, and with null for an empty one."""
    offsets, data = string_bytes(texts.array)
    if len(data):
        ends = np.append(data.take(offsets[:-1], mode="clip"), data[offsets[1:] - 1])
        if ends.min() <= _SPACE or ends.max() > _DELETE:
            # After a space, as in `a, "b"`, the reader takes quotes for text.
            unquoted = pc.replace_substring_regex(texts.array, r'^ +"([^"]*)" *$', r"\1")
            texts = Strings(pc.utf8_trim_whitespace(unquoted))
    empty = np.diff(string_bytes(texts.array)[0]) == 0
    return _as_text(texts.masked(empty)) if empty.any() else texts


def _as_text(cells: Vector) -> Strings:
    if isinstance(cells, Strings):
        return cells
    if isinstance(cells, Primitives):
        return Strings(arrow_array(cells.raw, cells.missing).cast(pa.large_string()))
    return Strings(arrow_strings([None if v is None else str(v) for v in cells.to_list()]))


def _fits_floats(numbers: Vector) -> bool:
    if isinstance(numbers, Primitives) and numbers.kind == "i":
        return max(int(numbers.raw.max()), -int(numbers.raw.min())) < 10**15
    return True


def _as_floats(numbers: Vector) -> Vector:
    if isinstance(numbers, Primitives):
        return Primitives(numbers.raw.astype(np.float64, copy=False), numbers.missing)
    return numbers
