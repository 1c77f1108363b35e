"""Parsing and writing whole columns of ISO 8601 text.

Strings that differ only in their digits have one *shape*. The pattern is matched once for each
shape, and gives the positions from which every row's numbers are read.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from minigds.errors import Error
from minigds.values.arrays import Array, arrow_strings, string_bytes, validity_buffer
from minigds.values.arrow import to_arrow
from minigds.values.broadcasting import NeedsScalarsError, divided
from minigds.values.lifting import as_vector, by_distinct, by_partition
from minigds.values.temporal import Date, Instant, parsing
from minigds.values.temporal.calendar import SECOND
from minigds.values.types import Value
from minigds.values.vectors import Constant, Primitives, Records, Strings, Vector, arrays_of

_WITHOUT_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)
_MOST_DIGITS = 11


def parse_instants(kind: type[Instant], texts: Strings) -> Vector | None:
    def in_one_zone(texts: Strings) -> Vector:
        match = parsing.match_instant(kind, texts.get(0))
        return as_vector(parsing.instant_in(kind, match, _reader(texts)), len(texts))

    def of_one_shape(texts: Strings) -> Vector:
        import pyarrow.compute as pc

        match = parsing.match_instant(kind, texts.get(0))
        starts = [match.start(name) for name in ("offset", "region") if match.groupdict().get(name)]
        zones = [Strings(pc.utf8_slice_codeunits(texts.array, start)) for start in starts[:1]]
        return by_partition(in_one_zone, zones, texts)

    return _parsed(functools.partial(parsing.parse_instant, kind), of_one_shape, texts)


def parse_durations(texts: Strings) -> Vector | None:
    def of_one_shape(texts: Strings) -> Vector:
        return as_vector(parsing.parse_duration(texts.get(0), _reader(texts)), len(texts))

    return _parsed(parsing.parse_duration, of_one_shape, texts)


def _parsed(
    definition: Callable[[str], Value], of_one_shape: Callable[[Strings], Vector], texts: Strings
) -> Vector | None:
    def compute(texts: Strings) -> Vector:
        return Constant(None, len(texts)) if texts.get(0) is None else of_one_shape(texts)

    offsets, data = string_bytes(texts.array)
    masked = data[offsets[0] : offsets[-1]].tobytes().translate(_WITHOUT_DIGITS)
    buffers = [validity_buffer(texts.nulls()), *map(pa.py_buffer, (offsets - offsets[0], masked))]
    shapes = Strings(pa.Array.from_buffers(pa.large_string(), len(texts), buffers))
    with contextlib.suppress(NeedsScalarsError, OverflowError, Error):
        return by_partition(compute, [shapes], texts)
    return by_distinct(definition, texts)


def _reader(texts: Strings) -> parsing.Digits:
    """Reads the digits at the same positions of every string. They all have one length."""
    offsets, data = string_bytes(texts.array)
    characters = data[offsets[0] : offsets[-1]].reshape(len(texts), -1)

    def read(start: int, stop: int) -> Array:
        if stop - start > _MOST_DIGITS:
            raise NeedsScalarsError
        numbers = np.zeros(len(texts), np.int64)
        for column in characters.T[start:stop]:
            numbers *= 10
            numbers += column - ord("0")
        return numbers

    return read


def instant_texts(records: Records) -> Vector | None:
    """`to_text` of each, joined from its date, clock, fraction and zone, which each repeat."""
    import pyarrow.compute as pc

    kind, (days, nanos, offset, zone) = records.kind, records.parts
    nanos = arrays_of(nanos)
    if not issubclass(kind, Instant) or not kind.has_time or not isinstance(nanos, Primitives):
        return None
    seconds, fraction = divided(nanos.values, SECOND)
    clock = _digits((seconds // 3600, 2, "T"), (seconds // 60 % 60, 2, ":"), (seconds % 60, 2, ":"))
    decimals = pc.utf8_rtrim(pc.utf8_rtrim(_digits((fraction, 9, ".")), "0"), ".")
    dates = by_distinct(lambda day: str(Date(day)) if kind.has_date else "", days)
    zones = by_distinct(lambda *own: kind(0, 0, *own).zone_text(), offset, zone, takes_null=True)
    if dates is None or zones is None:
        return None
    clock = clock if kind.has_date else pc.utf8_ltrim(clock, "T")
    parts = (to_arrow(dates), clock, decimals, to_arrow(zones), arrow_strings([""])[0])
    texts = Strings(pc.binary_join_element_wise(*parts))
    return texts if records.missing is None else texts.masked(records.missing)


def _digits(*fields: tuple[Array, int, str]) -> pa.Array:
    """Strings of zero-padded numbers. A field is the numbers, their width and a prefix."""
    columns = []
    for numbers, width, prefix in fields:
        columns.append(np.full(len(numbers), ord(prefix), np.uint8))
        for power in reversed(range(width)):
            digit, numbers = divided(numbers, 10**power)
            columns.append(digit.astype(np.uint8) + ord("0"))
    characters = np.column_stack(columns)
    buffers = map(pa.py_buffer, (np.arange(len(characters) + 1) * len(columns), characters))
    return pa.Array.from_buffers(pa.large_string(), len(characters), [None, *buffers])
