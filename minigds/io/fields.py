"""Splitting CSV text into rows and fields, as positions. Only the fields that are read are copied.

Arrow's own CSV reader is of no use here: it refuses short rows, and passes over broken quotes.
"""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from minigds.io.quoting import LINE_FEED, RETURN, Dialect, Quoting
from minigds.values.arrays import Array, Mask, arrow_array, either
from minigds.values.vectors import FEW_ROWS, Constant, Lists, Maps, Strings, Vector, vector_of

_FEW_FIELDS = 4096  # up to here, slicing in Python costs less than importing Arrow's `take`


@dataclass(frozen=True)
class Fields:
    """Some rows. Field `i` is `text[starts[i]:stops[i]]`; row `r` starts at field `offsets[r]`."""

    text: bytes
    starts: Array
    stops: Array
    empty: Mask | None  # the fields with nothing in them, not even quotes
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def slice(self, start: int, stop: int) -> Fields:
        return replace(self, offsets=self.offsets[min(start, len(self)) : stop + 1])

    def pieces(self, size: int) -> Iterator[Fields]:
        return (self.slice(start, start + size) for start in range(0, len(self), size))

    def keeping_empty(self) -> Fields:
        """The same rows, in which an empty field is an empty string, not null."""
        return replace(self, empty=None)

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def _widths(self) -> tuple[int, int]:
        return int(self.lengths.min()), int(self.lengths.max())

    def column(self, index: int) -> Vector:
        """Field `index` of each row: null where it is empty, or the row is too short."""
        least, most = self._widths
        if index >= most:
            return Constant(None, len(self))
        if least == most:
            return self._texts(np.s_[self.offsets[0] + index : self.offsets[-1] : most])
        fields = self.offsets[:-1] + np.minimum(index, self.lengths - 1)
        return self._texts(fields, self.lengths <= index if index >= least else None)

    def maps(self, indexes: Mapping[str, int]) -> Maps:
        return Maps({key: self.column(index) for key, index in indexes.items()}, len(self))

    def lists(self) -> Lists:
        first, last = self.offsets[0], self.offsets[-1]
        return Lists(self.offsets - first, self._texts(np.s_[first:last]))

    def _texts(self, fields: Array | builtins.slice, absent: Mask | None = None) -> Vector:
        starts, stops = self.starts[fields], self.stops[fields]
        missing = either(absent, None if self.empty is None else self.empty[fields])
        if len(self.starts) <= _FEW_FIELDS or len(starts) < FEW_ROWS:
            spans = zip(starts.tolist(), stops.tolist(), strict=True)
            texts = vector_of([self.text[start:stop].decode() for start, stop in spans])
            return texts.masked(missing) if missing is not None and missing.any() else texts
        # The fields and the gaps between them, in turn, are an Arrow array over the text as it is.
        bounds = np.empty(2 * len(starts), np.int64)
        bounds[::2], bounds[1::2] = starts, stops
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self.text)]
        with_gaps = pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers)
        missing = missing if missing is not None and missing.any() else None
        return Strings(with_gaps.take(arrow_array(np.arange(0, len(bounds), 2), missing)))


def split(text: bytes, quoting: Quoting, dialect: Dialect) -> Fields:
    """Split text that holds whole rows, each with its line break. Blank lines give no row."""
    data, separator = np.frombuffer(text, np.uint8), dialect.separator.encode()
    marks = data == separator[0]
    for index, byte in enumerate(separator[1:], 1):
        marks[:-index] &= data[index:] == byte
    marks |= data == LINE_FEED
    if RETURN in text:
        marks |= data == RETURN
    if len(quoting.bounds):
        runs = np.diff(quoting.bounds, prepend=0, append=len(data))
        marks &= np.repeat(np.arange(len(runs)) & 1 == 0, runs)
    stops = np.flatnonzero(marks)
    ends_row = data[stops] != separator[0]
    starts = np.zeros_like(stops)
    np.add(stops[:-1], 1 if len(separator) == 1 else _widths(ends_row, separator), out=starts[1:])
    empty = starts == stops
    blank = empty & ends_row  # the gap between CR and LF is one too
    blank[1:] &= ends_row[:-1]
    if blank.any():
        kept = np.flatnonzero(~blank)
        starts, stops, empty, ends_row = starts[kept], stops[kept], empty[kept], ends_row[kept]
    if len(quoting.bounds):
        quoted = data[starts] == ord(dialect.quote)
        starts += quoted
        stops -= quoted
    if len(quoting.escapes):
        text = np.delete(data, quoting.escapes).tobytes()
        holders = np.searchsorted(stops, quoting.escapes, "right")
        removed = np.bincount(holders, minlength=len(stops)).cumsum()
        stops -= removed
        starts[1:] -= removed[:-1]
    offsets = np.concatenate(([0], np.flatnonzero(ends_row) + 1))
    return Fields(text, starts, stops, empty if empty.any() else None, offsets)


def _widths(ends_row: Mask, separator: bytes) -> Array:
    return np.where(ends_row[:-1], 1, len(separator))
