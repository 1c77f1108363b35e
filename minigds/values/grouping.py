"""Grouping and sorting the rows of vectors, as `compare` defines them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from minigds.values.arrays import (
    Array,
    Rows,
    arrow_array,
    numpy_values,
    offsets_of,
    owners,
    sorted_unique,
    stable_order,
)
from minigds.values.compare import group_key, order_key
from minigds.values.vectors import (
    FEW_ROWS,
    Constant,
    Entities,
    Lists,
    Primitives,
    Records,
    Strings,
    Vector,
)

_SHORT_LIST = 16  # lists up to this length, such as labels, are grouped item by item
_LONG_RUN = 8
_LEADING_ROWS = 4096


@dataclass(frozen=True, slots=True)
class Groups:
    """Rows put in groups, which are numbered in order of first appearance."""

    codes: Array  # the group of each row
    firsts: Array  # the first row of each group
    are_runs: bool = False  # each group is all the rows from its first to the next group's

    @property
    def count(self) -> int:
        return len(self.firsts)

    def sizes(self) -> Array:
        if self.count == 1:
            return np.array([len(self.codes)])
        if self.are_runs:
            return np.diff(self.firsts, append=len(self.codes))
        return np.bincount(self.codes, minlength=self.count)

    def reduce(self, operation: np.ufunc, integers: Array, initial: int) -> Array:
        """Each group's integers, combined by an operation whose order does not matter."""
        if self.count == 1:
            return np.array([operation.reduce(integers, dtype=np.int64, initial=initial)])
        integers = integers.astype(np.int64, copy=False)
        if self.are_runs and len(integers) > _LONG_RUN * self.count:
            return operation.reduceat(integers, self.firsts)
        results = np.full(self.count, initial, np.int64)
        operation.at(results, self.codes, integers)
        return results

    def keep(self, rows: Array) -> Groups:
        """The same groups, some perhaps empty, over only these rows."""
        return Groups(self.codes[rows], self.firsts)

    def collect(self, vector: Vector) -> Lists:
        """The values of each group, in row order."""
        items = vector if self.count == 1 else vector.take(stable_order(self.codes))
        return Lists(offsets_of(self.sizes()), items)

    def occurrences(self) -> Array:
        """For each row, how many earlier rows are in its group."""
        order = stable_order(self.codes)
        earlier = np.empty(len(order), np.int64)
        earlier[order] = np.arange(len(order)) - offsets_of(self.sizes())[self.codes[order]]
        return earlier


def group_rows(vectors: Sequence[Vector], size: int) -> Groups:
    """Group the rows that are equivalent in every vector. With no vectors, there is one group."""
    codes: Array = np.broadcast_to(np.int64(0), size)
    span = 1
    for vector in vectors:
        more, more_span = _codes(vector)
        if span == 1:
            codes, span = more, more_span
        elif more_span > 1:
            codes, span = _integer_codes(codes * more_span + more)
    if span <= 1:
        return Groups(codes, np.zeros(1 if size or not vectors else 0, np.int64))
    if _ascends(codes[:FEW_ROWS]) and _ascends(codes):  # as from a scan, and the hops after it
        firsts = np.flatnonzero(np.concatenate(([True], codes[1:] != codes[:-1])))
        numbers = firsts if len(firsts) == size else owners(np.diff(firsts, append=size))
        return Groups(numbers, firsts, are_runs=True)
    first_rows = np.full(span, size)
    leading = min(size, _LEADING_ROWS)
    np.minimum.at(first_rows, codes[:leading], np.arange(leading))
    if leading < size:
        is_new = first_rows == size
        if 4 * np.count_nonzero(is_new) > span:
            np.minimum.at(first_rows, codes, np.arange(size))
        elif is_new.any():  # with few groups, most have appeared by now
            rows = np.flatnonzero(is_new.take(codes))
            np.minimum.at(first_rows, codes[rows], rows)
    firsts = np.sort(first_rows[first_rows < size])
    numbering = first_rows  # reused: its contents are no longer needed
    numbering[codes[firsts]] = np.arange(len(firsts))
    return Groups(numbering.take(codes), firsts)


def _ascends(codes: Array) -> bool:
    return len(codes) > 0 and bool((codes[1:] >= codes[:-1]).all())


def count_distinct(groups: Groups, vector: Vector) -> Array:
    """How many values that differ, and are not null, each group has."""
    codes, span = _codes(vector)
    pairs = groups.codes * span + codes if groups.count > 1 else codes
    if (nulls := vector.nulls()) is not None:
        pairs = pairs[~nulls]
    if groups.count * span < 16 * len(pairs):
        is_present = np.zeros((groups.count, span), bool)
        is_present.reshape(-1)[pairs] = True
        return np.count_nonzero(is_present, axis=1)  # type: ignore[no-any-return]
    narrow = np.int32 if groups.count * span < 2**31 else np.int64  # it sorts twice as fast
    starts = (np.arange(groups.count + 1) * span).astype(narrow)
    return np.diff(sorted_unique(pairs.astype(narrow, copy=False)).searchsorted(starts))


def _codes(vector: Vector) -> tuple[Array, int]:
    """Small non-negative integers that equivalent rows share, and a bound on them."""
    if isinstance(vector, Constant) or not len(vector):
        return np.zeros(len(vector), np.int64), 1
    if isinstance(vector, Entities):
        return _integer_codes(vector.ids)
    if isinstance(vector, Records):
        return _integer_codes(sort_ranks(vector))
    if isinstance(vector, Lists) and (lengths := vector.lengths()).max() <= _SHORT_LIST:
        lengths, starts = np.where(vector.present(), lengths, -1), vector.offsets[:-1]
        items = np.append(_codes(vector.items.typed())[0], -1)
        nth = [items[np.where(n < lengths, starts + n, -1)] for n in range(lengths.max())]
        return _integer_codes(_lexicographic_ranks(list(map(Primitives, (lengths, *nth)))))
    if isinstance(vector, Strings):
        encoded = vector.array.dictionary_encode(null_encoding="encode")
        return numpy_values(encoded.indices).astype(np.int64), len(encoded.dictionary)
    if isinstance(vector, Primitives):
        values = vector.values
        if vector.kind == "f":  # one bit pattern for all zeros, and one for all NaNs
            values = np.where(np.isnan(values), np.nan, values + 0.0).view(np.int64)
        codes, span = _integer_codes(values.astype(np.int64, copy=False))
        if vector.missing is None:
            return codes, span
        return np.where(vector.missing, span, codes), span + 1
    seen: dict[Hashable, int] = {}
    keys = map(group_key, vector.to_list())
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.int64), len(seen)


def _integer_codes(values: Array) -> tuple[Array, int]:
    low, high = int(values.min()), int(values.max())
    if high - low < 16 * len(values) + 1024:
        return values - low if low else values, high - low + 1
    encoded = arrow_array(values).dictionary_encode()
    return numpy_values(encoded.indices).astype(np.int64), len(encoded.dictionary)


def sort_ranks(vector: Vector) -> Array:
    """Integers that order the rows as ORDER BY does, equal for rows that tie."""
    ranks: Array
    if isinstance(vector, Entities):
        ranks = vector.ids
    elif isinstance(vector, Records):
        ranks = _lexicographic_ranks(vector.sort_keys())
    elif isinstance(vector, Strings):
        import pyarrow.compute as pc

        return numpy_values(pc.rank(vector.array, tiebreaker="dense")).view(np.int64)
    elif isinstance(vector, Primitives) and vector.kind == "f":
        values = vector.values
        bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.int64)
        ranks = np.where(bits < 0, bits ^ np.int64(2**63 - 1), bits)
    elif isinstance(vector, Primitives):
        ranks = vector.values.astype(np.int64, copy=False)
    else:
        keys = list(map(order_key, vector.to_list()))
        order = sorted(range(len(keys)), key=keys.__getitem__)
        steps = [i > 0 and keys[row] != keys[order[i - 1]] for i, row in enumerate(order)]
        ranks = np.empty(len(keys), np.int64)
        ranks[order] = np.cumsum(steps)
        return ranks
    if (nulls := vector.nulls()) is None:
        return ranks
    if ranks.max() == 2**63 - 1:  # no room above for null
        ranks = np.unique(ranks, return_inverse=True)[1]
    return np.where(nulls, ranks.max() + 1, ranks)


def _lexicographic_ranks(keys: Sequence[Vector]) -> Array:
    """Pack the keys into one integer. One whose range is too wide is first ranked densely."""
    ranks, span = np.zeros(len(keys[0]), np.int64), 1
    for more in [sort_ranks(key) for key in keys if len(key) and not isinstance(key, Constant)]:
        low, high = int(more.min()), int(more.max())
        if span * (high - low + 1) >= 2**63 and span > len(ranks):
            ranks, span = np.unique(ranks, return_inverse=True)[1], len(ranks)
        if span * (high - low + 1) >= 2**63:
            more, low, high = np.unique(more, return_inverse=True)[1], 0, len(more)
        ranks, span = ranks * (high - low + 1) + (more - low), span * (high - low + 1)
    return ranks


def _leading_strings(strings: Strings, descending: bool, count: int) -> Array:
    """The rows of the first `count` strings, and of those that tie with them."""
    import pyarrow.compute as pc

    select = pc.top_k_unstable if descending else pc.bottom_k_unstable
    extremes = pc.min_max(strings.array.take(select(strings.array, count)))
    test, last = (pc.greater_equal, "min") if descending else (pc.less_equal, "max")
    return np.flatnonzero(numpy_values(test(strings.array, extremes[last])))


def sort_rows(keys: Sequence[tuple[Vector, bool]], limit: int | None = None) -> Rows:
    """The rows, or the first `limit` of them, in the stable order of (vector, descending) keys."""
    size = len(keys[0][0])
    if size < FEW_ROWS:
        order = list(range(size))
        for vector, descending in reversed(keys):
            order.sort(key=list(map(order_key, vector.to_list())).__getitem__, reverse=descending)
        return order[:limit]

    def ranks(vector: Vector, descending: bool) -> Array:
        return ~sort_ranks(vector) if descending else sort_ranks(vector)

    first, descending = keys[0]
    if limit and 16 * limit < size and isinstance(first, Strings) and first.nulls() is None:
        rows = _leading_strings(first, descending, limit)  # ranking them all would sort them
        if len(rows) < size // 2:
            return rows[sort_rows([(vector.take(rows), down) for vector, down in keys], limit)]
    leading = ranks(first, descending)
    if limit and limit < size // 2:
        rows = np.flatnonzero(leading <= np.partition(leading, limit - 1)[limit - 1])
        others = [ranks(vector.take(rows), descending) for vector, descending in keys[1:]]
        return rows[np.lexsort([*reversed(others), leading[rows]])[:limit]]
    return np.lexsort([*(ranks(*key) for key in reversed(keys[1:])), leading])[:limit]
