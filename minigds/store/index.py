"""Indexes from a value to the positions that hold it in one immutable vector.

Equality is Cypher's: 1 finds 1.0, and null and NaN find nothing. Positions come in ascending order.
"""

from __future__ import annotations

import struct
from collections.abc import Hashable
from typing import Protocol

import numpy as np

from minigds.values.arrays import (
    NO_ROWS,
    Array,
    arrow_strings,
    numpy_values,
    offsets_of,
    owners,
    ranges,
    stable_order,
    string_bytes,
)
from minigds.values.compare import equals, group_key
from minigds.values.types import MAX_INTEGER, MIN_INTEGER, Value
from minigds.values.vectors import Primitives, Strings, Vector, arrays_of

_SCATTER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio
_WORD = 2**64 - 1
_HASHED_BYTES = 512  # longer strings that differ only in the middle share a bucket
_WORD_MASKS = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


class Index(Protocol):
    most: int  # no value has more positions than this

    def find_one(self, value: Value) -> list[int]: ...

    def bound_one(self, value: Value) -> int:
        """At least the number of positions that `find_one` gives, without listing them."""

    def find(self, probes: Vector) -> tuple[Array, Array]:
        """Each (row of `probes`, position) pair with equal values, by row."""

    def bounds(self, probes: Vector) -> Array: ...


def build_index(values: Vector) -> Index:
    typed = arrays_of(values)
    return BucketIndex(typed) if isinstance(typed, Primitives | Strings) else DictIndex(values)


def scan_for(values: Vector, value: Value) -> list[int] | None:
    """What an index would find, by one pass over an array; None if there is no such array."""
    if not isinstance(values, Primitives | Strings):
        return None
    if (value := _as_type(_element_type(values), value)) is None:
        return []
    if isinstance(values, Primitives):
        # A Python float would be rounded to the width of a narrow array.
        matches = values.raw == (np.float64(value) if type(value) is float else value)
    else:
        import pyarrow.compute as pc

        matches = numpy_values(pc.equal(values.array, arrow_strings([value])[0]))
    if (nulls := values.nulls()) is not None:
        matches = matches & ~nulls
    return np.flatnonzero(matches).tolist()


class DictIndex:
    """For values of any type."""

    def __init__(self, values: Vector) -> None:
        self._positions: dict[Hashable, list[int]] = {}
        for position, value in enumerate(values.to_list()):
            if equals(value, value):
                self._positions.setdefault(group_key(value), []).append(position)
        self.most = max(map(len, self._positions.values()), default=0)

    def find_one(self, value: Value) -> list[int]:
        return self._positions.get(group_key(value), [])

    def bound_one(self, value: Value) -> int:
        return len(self.find_one(value))

    def find(self, probes: Vector) -> tuple[Array, Array]:
        return _find_each(self, probes)

    def bounds(self, probes: Vector) -> Array:
        return _bound_each(self, probes)


class BucketIndex:
    """Positions sorted by bucket, with the start of each bucket.

    Integers in a narrow range have a bucket each; on a column of node ids, that is the adjacency
    list. Other values are hashed, and checked when found.
    """

    def __init__(self, values: Primitives | Strings) -> None:
        self._values = values
        self._type = _element_type(values)
        self._low: int | None = None
        self._count = 1 << len(values).bit_length()
        self._shift = 64 - len(values).bit_length()
        if isinstance(values, Primitives) and values.kind != "f":
            low, high = int(values.raw.min()), int(values.raw.max())
            if high - low < 16 * len(values) + 1024 and high - low < 2**31 - 2:
                self._low, self._count = low, high - low + 1
        words = None if self._low is not None else _words(values)
        buckets = self._buckets(values, words)
        sizes = np.bincount(buckets, minlength=self._count + 1)
        sizes[self._count] = 0
        self.most = int(sizes.max())
        self._starts = offsets_of(sizes).astype(np.int32)
        self._positions = stable_order(buckets).astype(np.int32)
        # In bucket order, so that rejecting a neighbour in the bucket costs no further cache miss.
        self._words = None if words is None else words[self._positions]

    def _buckets(self, values: Primitives | Strings, words: Array | None) -> Array:
        """The bucket of each value. Bucket `_count` is for those that can match nothing."""
        if words is not None:
            buckets = ((words * np.uint64(_SCATTER)) >> np.uint64(self._shift)).view(np.int64)
        else:
            assert isinstance(values, Primitives) and self._low is not None
            offsets = (values.values.astype(np.int64, copy=False) - self._low).view(np.uint64)
            buckets = np.minimum(offsets, np.uint64(self._count), out=offsets).view(np.int64)
        if (nulls := values.nulls()) is not None:
            buckets[nulls] = self._count
        return buckets

    def _span(self, value: Value) -> tuple[int, int]:
        if (value := _as_type(self._type, value)) is None:
            return 0, 0
        if self._low is not None:
            bucket = value - self._low
            if not 0 <= bucket < self._count:
                return 0, 0
        else:
            if type(value) is float:
                (value,) = struct.unpack("Q", struct.pack("d", value + 0.0))
            word = _hash_string(value) if type(value) is str else value
            bucket = (word * _SCATTER & _WORD) >> self._shift
        return self._starts.item(bucket), self._starts.item(bucket + 1)

    def find_one(self, value: Value) -> list[int]:
        start, stop = self._span(value)
        positions: list[int] = self._positions[start:stop].tolist()
        if self._low is not None:
            return positions
        return [position for position in positions if self._values.get(position) == value]

    def bound_one(self, value: Value) -> int:
        start, stop = self._span(value)
        return stop - start

    def _spans(self, probes: Vector) -> tuple[Array, Array, Array | None] | None:
        """Each probe's bucket start, bucket size and word; None if they must go one by one."""
        if not isinstance(probes, Primitives | Strings):
            return None
        kinds, words = {_element_type(probes), self._type}, None
        if kinds == {int, float}:
            return None
        if len(kinds) > 1:
            buckets = np.full(len(probes), self._count)
        else:
            words = None if self._words is None else _words(probes)
            buckets = self._buckets(probes, words)
        starts = self._starts[buckets]
        return starts, self._starts[1:][buckets] - starts, words

    def find(self, probes: Vector) -> tuple[Array, Array]:
        probes = arrays_of(probes)
        if (spans := self._spans(probes)) is None:
            return _find_each(self, probes)
        starts, sizes, words = spans
        if not sizes.any():
            return NO_ROWS, NO_ROWS
        if sizes.max() == 1:
            rows = np.flatnonzero(sizes)
            slots = starts if len(rows) == len(starts) else starts[rows]
        else:
            rows, slots = owners(sizes), ranges(starts, sizes)
        if self._words is not None and words is not None:
            alike = np.flatnonzero(self._words[slots] == words[rows])
            rows, slots = rows[alike], slots[alike]
        positions = self._positions[slots].astype(np.int64)
        if self._type not in (str, float):  # an integer is its own word
            return rows, positions
        each_once = len(rows) == len(probes) and (np.diff(rows) == 1).all()
        same = _same(probes if each_once else probes.gather(rows), self._values.gather(positions))
        return (rows, positions) if same.all() else (rows[same], positions[same])

    def bounds(self, probes: Vector) -> Array:
        spans = self._spans(arrays_of(probes))
        return _bound_each(self, probes) if spans is None else spans[1]


def _words(values: Primitives | Strings) -> Array:
    """64 bits that equal values share."""
    if isinstance(values, Strings):
        return _hash_strings(values)
    return (values.values + 0).view(np.uint64)  # adding 0 turns -0.0 into 0.0


def _element_type(values: Primitives | Strings) -> type:
    return str if isinstance(values, Strings) else {"i": int, "f": float, "b": bool}[values.kind]


def _as_type(wanted: type, value: Value) -> Value:
    """The value of the wanted type that equals `value`, or None if there is none."""
    if type(value) is wanted:
        return value
    if wanted is int and type(value) is float and value.is_integer():
        return int(value) if MIN_INTEGER <= value <= MAX_INTEGER else None
    if wanted is float and type(value) is int and float(value) == value:
        return float(value)
    return None


def _same(left: Value, right: Value) -> Array:
    if isinstance(left, Primitives):
        return left.values == right.values  # type: ignore[no-any-return]
    import pyarrow.compute as pc

    return numpy_values(pc.equal(left.array, right.array))


def _find_each(index: Index, probes: Vector) -> tuple[Array, Array]:
    found = [index.find_one(value) for value in probes.to_list()]
    positions = np.array([position for positions in found for position in positions], np.int64)
    return owners(np.array(list(map(len, found)), np.int64)), positions


def _bound_each(index: Index, probes: Vector) -> Array:
    return np.array([index.bound_one(value) for value in probes.to_list()], np.int64)


def _hash_string(text: str) -> int:
    """Mix the length and the 8-byte words of a string; past `_HASHED_BYTES`, only the last."""
    data = text.encode()
    word = len(data)
    for start in range(0, min(len(data), _HASHED_BYTES + 1), 8):
        piece = data[start : start + 8] if start < _HASHED_BYTES else data[-8:]
        word = (word ^ int.from_bytes(piece, "little")) * _SCATTER & _WORD
        word ^= word >> 32
    return word


def _hash_strings(strings: Strings) -> Array:
    """`_hash_string` of each string, a word at a time."""
    offsets, data = string_bytes(strings.array)
    padded = np.concatenate((data[offsets[0] : offsets[-1]], np.zeros(8, np.uint8)))
    word_at: Array = np.ndarray(len(padded) - 7, "<u8", padded.data, strides=(1,))
    starts, lengths = offsets[:-1] - offsets[0], np.diff(offsets)
    words = lengths.astype(np.uint64)
    for start in range(0, min(int(lengths.max(initial=0)), _HASHED_BYTES + 1), 8):
        rows = np.s_[:] if lengths.min() > start else np.flatnonzero(lengths > start)
        skipped = start if start < _HASHED_BYTES else lengths[rows] - 8
        piece = (
            word_at[starts[rows] + skipped] & _WORD_MASKS[np.minimum(lengths[rows] - skipped, 8)]
        )
        mixed = (words[rows] ^ piece) * np.uint64(_SCATTER)
        words[rows] = mixed ^ (mixed >> np.uint64(32))
    return words
