"""Arithmetic that takes Python numbers and NumPy arrays alike.

Temporal values and points are defined with it, so one definition serves a single value and a whole
column: a `Date` whose `days` is an array stands for many dates. See `lifting.py`.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from minigds.values.arrays import arrow_array, numpy_values

Numbers: TypeAlias = Any
"""A number, or an array with one for each row."""

SAFE_INTEGER = 2**60
"""A sum of a few integers below this cannot overflow an array's 64 bits."""


class NeedsScalarsError(Exception):
    """Arrays cannot give the exact answer here, so the rows must be computed one by one."""


def is_array(value: object) -> bool:
    return type(value) is np.ndarray


def scalar(value: Numbers) -> Numbers:
    if is_array(value):
        raise NeedsScalarsError
    return value


def some(condition: Numbers) -> bool:
    return bool(condition.any() if type(condition) is np.ndarray else condition)


def least(a: Numbers, b: Numbers) -> Numbers:
    return np.minimum(a, b) if is_array(a) or is_array(b) else min(a, b)


def magnitude(integers: Numbers) -> int:
    """The greatest absolute value."""
    if is_array(integers):
        return max(int(integers.max(initial=0)), -int(integers.min(initial=0)))
    return abs(int(integers))


def times(a: Numbers, b: Numbers) -> Numbers:
    """A product that never wraps around."""
    if (is_array(a) or is_array(b)) and magnitude(a) * magnitude(b) > 4 * SAFE_INTEGER // 3:
        raise NeedsScalarsError
    return a * b


def divided(dividend: Numbers, divisor: Numbers) -> tuple[Numbers, Numbers]:
    """`divmod`. NumPy vectorises a division by a constant, but not the remainder."""
    whole = dividend // divisor
    return whole, dividend - whole * divisor


def real(name: str, *operands: Numbers) -> Numbers:
    """A function of `math`. Arrow calls the same C library, whereas NumPy's last bit may differ."""
    if not any(map(is_array, operands)):
        return getattr(math, name)(*operands)
    import pyarrow.compute as pc

    arrays = [arrow_array(operand) for operand in np.broadcast_arrays(*operands)]
    return numpy_values(pc.call_function(name, arrays))
