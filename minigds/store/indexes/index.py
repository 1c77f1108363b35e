"""Indexes from a value to the positions that hold it in one immutable vector.

Equality is Cypher's: 1 finds 1.0, and null and NaN find nothing. Positions come in ascending order.
"""

from __future__ import annotations

import struct
from collections.abc import Hashable
from functools import cached_property
from typing import Protocol

import numpy as np

from minigds.store.indexes.dictionary import Dictionary
from minigds.values.arrays import (
    Array,
    arrow_strings,
    numpy_values,
    offsets_of,
    owners,
    ranges,
    stable_order,
)
from minigds.values.compare import equals, group_key
from minigds.values.concat import concat
from minigds.values.grouping import sort_ranks
from minigds.values.types import MAX_INTEGER, MIN_INTEGER, Value
from minigds.values.vectors import (
    FEW_ROWS,
    Constant,
    Primitives,
    Records,
    Strings,
    Vector,
    arrays_of,
)

_MIXER = 0x1E3779B97F4A7C15  # odd, with well-mixed bits


class Index(Protocol):
    most: int  # no value has more positions than this

    def find_one(self, value: Value) -> list[int]: ...

    def bound_one(self, value: Value) -> int:
        """At least the number of positions that `find_one` gives, without listing them."""

    def find(self, probes: Vector) -> tuple[Array, Array]:
        """Each (row of `probes`, position) pair with equal values, by row."""

    def bounds(self, probes: Vector) -> Array: ...


def build_index(values: Vector) -> Index:
    if isinstance(typed := arrays_of(values), Records):
        return RecordIndex(typed)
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
    """Positions sorted by bucket, with the start of each bucket. Each value has its own.

    Integers in a narrow range number their buckets themselves; on a column of node ids, that is
    the adjacency list. Other values get their numbers from a dictionary.
    """

    def __init__(self, values: Primitives | Strings) -> None:
        self._values = values
        self._type = _element_type(values)
        self._dictionary = None
        self._low = self._count = 0
        if isinstance(values, Primitives) and values.kind != "f":
            self._low = int(values.raw.min())
            self._count = int(values.raw.max()) - self._low + 1
        if 0 < self._count < min(16 * len(values) + 1024, 2**31 - 2):
            buckets = self._buckets(values)
        else:
            self._dictionary, buckets = Dictionary.of(values)
            self._count = self._dictionary.count
        self._exact = self._dictionary is None or self._dictionary.exact
        sizes = np.bincount(buckets, minlength=self._count + 1)
        sizes[self._count] = 0
        self.most = int(sizes.max())
        self._starts = offsets_of(sizes).astype(np.int32)
        self._positions = stable_order(buckets).astype(np.int32)

    def _buckets(self, probes: Primitives | Strings) -> Array:
        """The bucket of each. Bucket `_count` is for those that match nothing."""
        if _element_type(probes) is not self._type:
            return np.full(len(probes), self._count)
        if self._dictionary is not None:
            return self._dictionary.codes_of(probes)
        assert isinstance(probes, Primitives)
        offsets = (probes.values.astype(np.int64, copy=False) - self._low).view(np.uint64)
        buckets = np.minimum(offsets, np.uint64(self._count), out=offsets).view(np.int64)
        if probes.missing is not None:
            buckets[probes.missing] = self._count
        return buckets

    def _buckets_together(self, probes: Vector) -> Array | None:
        """None if the probes must go one by one."""
        if not isinstance(probes, Primitives | Strings):
            return None
        mixes_numbers = {_element_type(probes), self._type} == {int, float}
        return None if mixes_numbers else self._buckets(probes)

    def _span(self, value: Value) -> tuple[int, int]:
        if (value := _as_type(self._type, value)) is None:
            return 0, 0
        bucket = value - self._low if self._dictionary is None else self._dictionary.code_of(value)
        if not 0 <= bucket < self._count:
            return 0, 0
        return self._starts.item(bucket), self._starts.item(bucket + 1)

    def find_one(self, value: Value) -> list[int]:
        start, stop = self._span(value)
        positions: list[int] = self._positions[start:stop].tolist()
        if self._exact:
            return positions
        return [position for position in positions if self._values.get(position) == value]

    def bound_one(self, value: Value) -> int:
        start, stop = self._span(value)
        return stop - start

    @cached_property
    def _only_positions(self) -> Array:
        """Where no value repeats, as in a key: the position in each bucket, or -1."""
        firsts = self._positions.take(self._starts[:-1], mode="clip")
        return np.where(np.diff(self._starts) > 0, firsts, -1)

    def find(self, probes: Vector) -> tuple[Array, Array]:
        probes = arrays_of(probes)
        if (buckets := self._buckets_together(probes)) is None:
            return _find_each(self, probes)
        if self.most <= 1:
            positions = self._only_positions.take(buckets)
            rows = np.flatnonzero(positions >= 0)
            positions = positions if len(rows) == len(positions) else positions[rows]
        else:
            starts = self._starts.take(buckets)
            sizes = self._starts[1:].take(buckets) - starts
            rows, positions = owners(sizes), self._positions.take(ranges(starts, sizes))
        if not self._exact and len(rows):
            same = _same_strings(probes.gather(rows), self._values.gather(positions))
            rows, positions = rows[same], positions[same]
        return rows, positions.astype(np.int64)

    def bounds(self, probes: Vector) -> Array:
        if (buckets := self._buckets_together(arrays_of(probes))) is None:
            return _bound_each(self, probes)
        return self._starts[1:].take(buckets) - self._starts.take(buckets)


class RecordIndex:
    """For temporal values and points: buckets by a hash of their numbers, and then a recheck."""

    def __init__(self, values: Records) -> None:
        self._values = values
        self._buckets = BucketIndex(_hashes(values))
        self.most = self._buckets.most

    def find_one(self, value: Value) -> list[int]:
        found = self._buckets.find_one(self._hash(value))
        if len(found) >= FEW_ROWS:
            return self.find(Constant(value, 1))[1].tolist()  # type: ignore[no-any-return]
        return [position for position in found if self._values.get(position) == value]

    def bound_one(self, value: Value) -> int:
        return self._buckets.bound_one(self._hash(value))

    def _hash(self, value: Value) -> int | None:
        if type(value) is not self._values.kind:
            return None
        mixed = 0
        for key in value.order_key():
            if type(key) is not str:
                (bits,) = struct.unpack(
                    "q", struct.pack("d" if type(key) is float else "q", key + 0)
                )
                mixed = (mixed * _MIXER + bits + 2**63) % 2**64 - 2**63
        return mixed

    def find(self, probes: Vector) -> tuple[Array, Array]:
        probes = arrays_of(probes)
        if not isinstance(probes, Records) or probes.kind is not self._values.kind:
            return _find_each(self, probes)
        rows, positions = self._buckets.find(_hashes(probes))
        both = concat([probes.gather(rows), self._values.gather(positions)])
        same = np.equal(*sort_ranks(both).reshape(2, -1))
        return rows[same], positions[same]

    def bounds(self, probes: Vector) -> Array:
        probes = arrays_of(probes)
        if not isinstance(probes, Records):
            return _bound_each(self, probes)
        return self._buckets.bounds(_hashes(probes))


def _hashes(records: Records) -> Primitives:
    mixed = np.zeros(len(records), np.int64)
    for key in map(arrays_of, records.sort_keys()):
        if isinstance(key, Primitives):
            mixed = mixed * _MIXER + (key.values + 0).view(np.int64)  # + 0 turns -0.0 into 0.0
    return Primitives(mixed, records.missing)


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


def _same_strings(left: Value, right: Value) -> Array:
    import pyarrow.compute as pc

    return numpy_values(pc.equal(left.array, right.array))


def _find_each(index: Index, probes: Vector) -> tuple[Array, Array]:
    found = [index.find_one(value) for value in probes.to_list()]
    positions = np.array([position for positions in found for position in positions], np.int64)
    return owners(np.array(list(map(len, found)), np.int64)), positions


def _bound_each(index: Index, probes: Vector) -> Array:
    return np.array([index.bound_one(value) for value in probes.to_list()], np.int64)
