"""Joining vectors end to end, keeping them in arrays where their types agree."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from minigds.values.arrays import Array, Mask, Rows, offsets_of
from minigds.values.paths import Paths
from minigds.values.vectors import (
    FEW_ROWS,
    Constant,
    Entities,
    Lists,
    Maps,
    Plain,
    Primitives,
    Records,
    Strings,
    Vector,
    arrays_of,
)


def concat(vectors: Sequence[Vector]) -> Vector:
    parts = [vector for vector in vectors if len(vector)]
    if len(parts) <= 1:
        return parts[0] if parts else Plain([])
    size = sum(map(len, parts))
    first = parts[0]
    if isinstance(first, Constant) and all(_same_constant(first, part) for part in parts):
        return Constant(first.value, size)
    if size < FEW_ROWS or not any(len(part) >= FEW_ROWS for part in parts):
        joined = _concat_values(parts)
        return joined if size < FEW_ROWS else joined.typed()
    typed = [arrays_of(part) for part in parts]
    # An all-null part has no type, so it takes the vector class of another part.
    model = next((part for part in typed if not isinstance(part, Plain)), None)
    if model is not None:
        typed = [_nulls_like(model, part) for part in typed]
    return _concat_arrays(typed, size) or _concat_values(parts)


def scatter(size: int, pieces: Sequence[tuple[Rows, Vector]]) -> Vector:
    """A vector with each piece's values at its rows, and null elsewhere. A later piece wins."""
    if size < FEW_ROWS:
        values: list[Any] = [None] * size
        for rows, vector in pieces:
            for row, value in zip(rows, vector.to_list(), strict=True):
                values[row] = value
        return Plain(values)
    sources: Array = np.full(size, -1)
    start = 0
    for rows, vector in pieces:
        sources[rows] = np.arange(start, start + len(vector))
        start += len(vector)
    return concat([vector for _, vector in pieces]).take_or_null(sources)


def _same_constant(first: Constant, other: Vector) -> bool:
    return isinstance(other, Constant) and _identical(first.value, other.value)


def _identical(a: Any, b: Any) -> bool:
    """Stricter than `==`, which takes 1 for 1.0 and 0.0 for -0.0."""
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) is dict:
        return list(a) == list(b) and all(map(_identical, a.values(), b.values()))
    if type(a) is list:
        return len(a) == len(b) and all(map(_identical, a, b))
    return type(a) in (int, str) and a == b


def _nulls_like(model: Vector, part: Vector) -> Vector:
    if isinstance(part, Plain) and all(value is None for value in part.values):
        return model.gather(np.zeros(len(part), np.int64)).masked(np.ones(len(part), bool))
    return part


def _concat_values(parts: Sequence[Vector]) -> Vector:
    return Plain(list(itertools.chain.from_iterable(part.to_list() for part in parts)))


def _concat_nulls(parts: Sequence[Vector]) -> Mask | None:
    if all(part.nulls() is None for part in parts):
        return None
    return ~np.concatenate([part.present() for part in parts])


def _concat_arrays(parts: Sequence[Any], size: int) -> Vector | None:
    first = parts[0]
    if any(type(part) is not type(first) for part in parts):
        return None
    if isinstance(first, Primitives) and all(part.kind == first.kind for part in parts):
        return Primitives(np.concatenate([part.raw for part in parts]), _concat_nulls(parts))
    if isinstance(first, Strings):
        return Strings(pa.concat_arrays([part.array for part in parts]))
    if isinstance(first, Entities):
        return type(first)(np.concatenate([part.ids for part in parts]))
    if isinstance(first, Lists):
        offsets = offsets_of(np.concatenate([part.lengths() for part in parts]))
        return Lists(offsets, concat([part.items for part in parts]), _concat_nulls(parts))
    if isinstance(first, Records) and all(part.kind is first.kind for part in parts):
        columns = zip(*(part.parts for part in parts), strict=True)
        return Records(first.kind, list(map(concat, columns)), _concat_nulls(parts))
    if isinstance(first, Paths):
        return Paths(concat([p.nodes for p in parts]), concat([p.relationships for p in parts]))
    if isinstance(first, Maps) and all(list(part.fields) == list(first.fields) for part in parts):
        fields = {key: concat([part.fields[key] for part in parts]) for key in first.fields}
        return Maps(fields, size, _concat_nulls(parts))
    return None
