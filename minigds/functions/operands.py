"""Vectors as operands of NumPy and Arrow, for shortcuts."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.values.arrays import Mask, arrow_strings, numpy_nulls, numpy_values
from minigds.values.broadcasting import magnitude
from minigds.values.vectors import Constant, Primitives, Strings, Vector

EXACT_IN_FLOAT = 2**53
_KINDS = {int: "i", float: "f", bool: "b"}


class Operand(NamedTuple):
    values: Any  # an array, or a NumPy scalar for a constant
    kind: str  # as `Primitives.kind`
    missing: Mask | None

    def magnitude(self) -> int:
        """The greatest absolute value of integers."""
        return magnitude(self.values)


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
