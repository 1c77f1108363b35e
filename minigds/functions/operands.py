"""Vectors as operands of NumPy and Arrow, for shortcuts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minigds.values.arrays import Mask, arrow_strings, numpy_nulls, numpy_values
from minigds.values.grouping import group_rows
from minigds.values.types import Value
from minigds.values.vectors import Constant, Primitives, Strings, Vector, vector_of

EXACT_IN_FLOAT = 2**53
_KINDS = {int: "i", float: "f", bool: "b"}


class Operand(NamedTuple):
    values: Any  # an array, or a NumPy scalar for a constant
    kind: str  # as `Primitives.kind`
    missing: Mask | None

    def magnitude(self) -> int:
        """The greatest absolute value of integers."""
        return max(int(np.max(self.values, initial=0)), -int(np.min(self.values, initial=0)))


def operand(vector: Vector, kinds: str = "if") -> Operand | None:
    """The vector's numbers or booleans, if it is of one of these kinds."""
    if isinstance(vector, Primitives) and vector.kind in kinds:
        return Operand(vector.values, vector.kind, vector.missing)
    if isinstance(vector, Constant) and (kind := _KINDS.get(type(vector.value), "?")) in kinds:
        return Operand(np.asarray(vector.value)[()], kind, None)
    return None


def spread(values: Any, size: int, missing: Mask | None) -> Vector:
    """A shortcut's result as a vector. A scalar, from all-constant operands, is broadcast."""
    return Primitives(np.broadcast_to(values, size) if np.ndim(values) == 0 else values, missing)


def text_operand(vector: Vector) -> Any:
    """An Arrow array of strings, or a scalar for a constant; None for anything else."""
    if isinstance(vector, Constant) and type(vector.value) is str:
        return arrow_strings([vector.value])[0]
    return vector.array if isinstance(vector, Strings) else None


def primitives(array: Any) -> Vector:
    return Primitives(numpy_values(array), numpy_nulls(array))


def by_distinct_text(definition: Callable[[str], Value], texts: Vector) -> Vector | None:
    """A shortcut by dictionary encoding: call a slow function once for each distinct string."""
    if not isinstance(texts, Strings):
        return None
    groups = group_rows([texts], len(texts))
    distinct = texts.gather(groups.firsts).to_list()
    return vector_of([None if t is None else definition(t) for t in distinct]).gather(groups.codes)
