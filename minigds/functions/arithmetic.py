"""The arithmetic operators."""

from __future__ import annotations

import math
import operator as python
from collections.abc import Callable
from typing import Any

import numpy as np

from minigds.engine.library import pure_operator as operator
from minigds.errors import CypherArithmeticError, CypherTypeError
from minigds.functions.conversions import as_strings
from minigds.functions.growth import concatenated
from minigds.functions.operands import operand, spread, text_operand
from minigds.values.arrays import arrow_strings, either
from minigds.values.lifting import on_arrays
from minigds.values.temporal import Duration, Instant
from minigds.values.text import to_text
from minigds.values.types import (
    MAX_INTEGER,
    Structured,
    Value,
    checked_integer,
    is_number,
    type_name,
)
from minigds.values.vectors import Constant, Records, Strings, Vector

_TWO = "left: Any, right: Any"


_PYTHON = {np.add: python.add, np.subtract: python.sub, np.multiply: python.mul}
_PYTHON |= {np.divide: python.truediv}


def _on_temporal(ufunc: Any, *sides: Vector) -> Vector | None:
    def is_structured(side: Vector) -> bool:
        return isinstance(side, Records) or (
            isinstance(side, Constant) and isinstance(side.value, Structured)
        )

    if ufunc not in _PYTHON or not all(is_structured(s) or operand(s) is not None for s in sides):
        return None
    try:
        return on_arrays(_PYTHON[ufunc], *sides)
    except TypeError:  # the definition says which operands do not fit
        return None


def _on_arrays(
    floats: Callable[[Any, Any], Any],
    integers: Callable[[Any, Any], Any] | None = None,
    bound: Callable[[int, int], int] = python.add,
) -> Callable[[Vector, Vector], Vector | None]:
    """A shortcut for numbers. `bound` estimates an integer result, to rule out overflow.

    `integers` is integer division, if it differs from `floats`; a zero divisor then falls back.
    """

    def shortcut(left: Vector, right: Vector) -> Vector | None:
        a, b = operand(left), operand(right)
        if a is None or b is None:
            return _on_temporal(floats, left, right)
        compute = floats
        if integers and b.kind == "i" and not np.all(b.values):
            return None
        if a.kind == b.kind == "i":
            if bound(a.magnitude(), b.magnitude()) > MAX_INTEGER:
                return None
            compute = integers or floats
        with np.errstate(all="ignore"):
            return spread(compute(a.values, b.values), len(left), either(a.missing, b.missing))

    return shortcut


def _structured(
    symbol: str, compute: Callable[[Any, Any], Any], left: Value, right: Value
) -> Value:
    """Arithmetic on temporal values, or the error for operands that have none."""
    if all(isinstance(v, Structured) or is_number(v) for v in (left, right)):
        try:
            return compute(left, right)
        except TypeError:
            pass
    advice = "Convert a side with toInteger(), toFloat() or toString()."
    if isinstance(left, Instant) or isinstance(right, Instant):
        advice = "Add or subtract a duration(), or use duration.between()."
    raise CypherTypeError(
        f"Type mismatch: cannot compute {type_name(left)} {symbol} {type_name(right)}. {advice}"
    )


def _exact(symbol: str, compute: Callable[[Any, Any], Any], left: Value, right: Value) -> Value:
    if not (is_number(left) and is_number(right)):
        return _structured(symbol, compute, left, right)
    result = compute(left, right)
    return checked_integer(result) if type(result) is int else result


_add_numbers = _on_arrays(np.add)


def _add_arrays(left: Vector, right: Vector) -> Vector | None:
    if text_operand(left) is None and text_operand(right) is None:
        return _add_numbers(left, right)
    left, right = (as_strings(side) or side for side in (left, right))
    a, b = text_operand(left), text_operand(right)
    if a is None or b is None or not (isinstance(left, Strings) or isinstance(right, Strings)):
        return None
    import pyarrow.compute as pc

    return Strings(pc.binary_join_element_wise(a, b, arrow_strings([""])[0]))


@operator("+", _TWO, "Any", shortcut=_add_arrays, result_bytes=concatenated)
def add(left: Value, right: Value) -> Value:
    if type(left) is list or type(right) is list:
        return (left if type(left) is list else [left]) + (
            right if type(right) is list else [right]
        )
    if (type(left) is str or type(right) is str) and all(
        isinstance(side, str | int | float | Structured) for side in (left, right)
    ):
        return to_text(left) + to_text(right)
    return _exact("+", python.add, left, right)


@operator("||", "left: String or List, right: String or List", "Any", result_bytes=concatenated)
def concatenate(left: Value, right: Value) -> Value:
    return left + right if type(left) is type(right) else _structured("||", python.or_, left, right)


@operator("-", _TWO, "Any", shortcut=_on_arrays(np.subtract))
def subtract(left: Value, right: Value) -> Value:
    return _exact("-", python.sub, left, right)


@operator("*", _TWO, "Any", shortcut=_on_arrays(np.multiply, bound=python.mul))
def multiply(left: Value, right: Value) -> Value:
    return _exact("*", python.mul, left, right)


def _truncated_quotients(left: Any, right: Any) -> Any:
    return (left - np.fmod(left, right)) // right


def _require_divisor(right: int) -> None:
    if right == 0:
        raise CypherArithmeticError(
            "/ by zero: a number was divided by the integer 0. Guard it with CASE."
        )


@operator("/", _TWO, "Any", shortcut=_on_arrays(np.divide, _truncated_quotients, max))
def divide(left: Value, right: Value) -> Value:
    if type(right) is int and is_number(left):
        _require_divisor(right)
    if type(left) is int and type(right) is int:
        quotient = abs(left) // abs(right)
        return checked_integer(quotient if (left < 0) == (right < 0) else -quotient)
    if is_number(left) and is_number(right) and right == 0:
        return left * math.copysign(math.inf, right)
    return _exact("/", python.truediv, left, right)


@operator("%", "left: Number, right: Number", "Any", shortcut=_on_arrays(np.fmod, np.fmod, max))
def remainder(left: float, right: float) -> float:
    if type(left) is int and type(right) is int:
        _require_divisor(right)
        return abs(left) % abs(right) * (-1 if left < 0 else 1)
    return math.nan if right == 0 or math.isinf(left) else math.fmod(left, right)


@operator("^", "base: Number, exponent: Number", "Float")
def power(base: float, exponent: float) -> float:
    if abs(base) == 1 and not math.isfinite(exponent):  # Java differs from C here
        return math.nan
    try:
        return math.pow(base, exponent)
    except (ValueError, OverflowError):  # NumPy gives the infinity or NaN that IEEE 754 asks for
        with np.errstate(all="ignore"):
            return float(np.power(float(base), float(exponent)))


def _negate_array(vector: Vector) -> Vector | None:
    a = operand(vector)
    if isinstance(vector, Records) and vector.kind is Duration:
        return on_arrays(python.neg, vector)
    if a is None or (a.kind == "i" and a.magnitude() > MAX_INTEGER):
        return None
    return spread(0 - a.values, len(vector), a.missing)


@operator("unary -", "operand: Number or Duration", "Any", shortcut=_negate_array)
def negate(value: Value) -> Value:
    return subtract(0, value) if is_number(value) else multiply(value, -1)


@operator("unary +", "operand: Number or Duration", "Any")
def unary_plus(value: Value) -> Value:
    return value
