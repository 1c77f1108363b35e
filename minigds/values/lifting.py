"""Shortcuts made from a function's own definition, by calling it with arrays in place of numbers.

This serves the definitions that are written with `broadcasting.py`. The rows are partitioned
by whatever is not a number (text, time zones, coordinate systems, nulls), and the definition runs
once for each partition. Where arrays will not do, it runs once for each distinct row.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from minigds.errors import Error
from minigds.values.arrays import Array, offsets_of, stable_order
from minigds.values.broadcasting import SAFE_INTEGER, NeedsScalarsError, is_array, magnitude
from minigds.values.concat import concat
from minigds.values.grouping import group_rows
from minigds.values.temporal import Duration
from minigds.values.types import Structured, Value
from minigds.values.vectors import (
    Constant,
    Maps,
    Primitives,
    Records,
    Strings,
    Vector,
    rows_of,
    vector_of,
)

Definition = Callable[..., Value]
_SAFE_DURATION_PART = 2**38  # so many months still fit in 64 bits as seconds
_ROWS_PER_PARTITION = 32  # with fewer, NumPy's fixed cost per call outweighs its speed


def on_arrays(definition: Definition, *vectors: Vector, takes_null: bool = False) -> Vector | None:
    def compute(*parts: Vector) -> Vector:
        first, size = [part.get(0) for part in parts], len(parts[0])
        if None in first and not takes_null:
            return Constant(None, size)
        definition(*first)  # checks the types, which all rows of a partition share
        with np.errstate(all="ignore"):
            return as_vector(definition(*map(_as_value, parts)), size)

    if not vectors:
        return None
    # An error may be that of any row. The scalar definition then raises it for the first.
    with contextlib.suppress(NeedsScalarsError, OverflowError, Error):
        keys = [key for vector in vectors for key in _keys(vector, with_numbers=False)]
        return by_partition(compute, keys, *vectors)
    return by_distinct(definition, *vectors, takes_null=takes_null)


def by_distinct(
    definition: Definition, *vectors: Vector, takes_null: bool = False
) -> Vector | None:
    """A shortcut by dictionary encoding: call a slow function once for each distinct row."""
    try:
        keys = [key for vector in vectors for key in _keys(vector, with_numbers=True)]
    except NeedsScalarsError:
        return None
    groups = group_rows(keys, len(vectors[0]))
    rows = rows_of([vector.gather(groups.firsts) for vector in vectors], groups.count)
    try:
        results = [None if None in row and not takes_null else definition(*row) for row in rows]
    except Error:
        return None
    return vector_of(results).typed().gather(groups.codes)


def by_partition(
    compute: Callable[..., Vector], keys: Sequence[Vector], *vectors: Vector
) -> Vector:
    """Compute the rows that share their keys together, and put the results back in row order."""
    size = len(vectors[0])
    groups = group_rows(keys, size)
    if groups.count == 1:
        return compute(*vectors)
    if groups.count > 8 + size // _ROWS_PER_PARTITION or not size:
        raise NeedsScalarsError
    order = stable_order(groups.codes)
    partitions = np.split(order, offsets_of(groups.sizes())[1:-1])
    results = concat([compute(*(v.gather(rows) for v in vectors)) for rows in partitions])
    inverse: Array = np.empty(size, np.int64)
    inverse[order] = np.arange(size)
    return results.gather(inverse)


def _keys(vector: Vector, with_numbers: bool) -> Iterator[Vector]:
    """Vectors to group by, so that the rows of a group differ at most in their numbers."""
    vector = vector.typed()
    if isinstance(vector, Constant):
        return
    if (nulls := vector.nulls()) is not None:
        yield Primitives(nulls)
    if isinstance(vector, Maps):
        for field in vector.fields.values():
            yield from _keys(field, with_numbers)
    elif isinstance(vector, Records):
        for index, part in enumerate(vector.parts):
            yield from _keys(part, with_numbers or index == vector.kind.tag_part)
    elif isinstance(vector, Primitives):
        if with_numbers:  # floats by their bits, as 0.0 and -0.0 can give different results
            yield Primitives(vector.values.view(np.int64)) if vector.kind == "f" else vector
    elif isinstance(vector, Strings):
        yield vector
    elif nulls is None or not nulls.all():
        raise NeedsScalarsError


def _as_value(vector: Vector) -> Value:
    """One partition as a single value, with an array for each number that varies."""
    vector = vector.typed()
    value = vector.get(0)
    if value is not None and isinstance(vector, Primitives):
        value = vector.values
    elif value is not None and isinstance(vector, Maps):
        value = {key: _as_value(field) for key, field in vector.fields.items()}
    elif value is not None and isinstance(vector, Records):
        tag, parts = vector.kind.tag_part, enumerate(vector.parts)
        value = vector.kind.from_parts(*(p.get(0) if i == tag else _as_value(p) for i, p in parts))
    _require_headroom(value, SAFE_INTEGER)
    return value


def _require_headroom(value: Value, limit: int) -> None:
    if type(value) is dict:
        for item in value.values():
            _require_headroom(item, limit)
    elif type(value) is Duration:
        for part in value.parts():
            _require_headroom(part, _SAFE_DURATION_PART)
    elif (value.dtype.kind == "i" if is_array(value) else type(value) is int) and (
        magnitude(value) > limit
    ):
        raise NeedsScalarsError


def as_vector(value: Value, size: int) -> Vector:
    """A value that may hold arrays, as the vector of the values that it stands for."""
    if isinstance(value, Structured):
        return Records(type(value), [as_vector(part, size) for part in value.parts()])
    return Primitives(value) if is_array(value) else Constant(value, size)
