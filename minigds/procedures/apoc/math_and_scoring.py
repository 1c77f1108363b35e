"""`apoc.math.*`, `apoc.scoring.*` and `apoc.bitwise.op`."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable

import numpy as np

from minigds.engine.context import Context
from minigds.engine.library import LIBRARY
from minigds.errors import ProcedureError, listing
from minigds.procedures.apoc.declaring import namespace
from minigds.values.types import Value

_math, _scoring = namespace("math", "Float"), namespace("scoring", "Float")


def _sigmoid(x: Value) -> Value:
    return 1 / (1 + np.exp(-x))


def _declare_curve(name: str, description: str, curve: Callable[[Value], Value]) -> None:
    @_math(name, "value: Float", description=description)
    def at(value: float) -> float | None:
        with np.errstate(all="ignore"):
            is_pole = value == 0 and name in ("coth", "csch")
            return None if is_pole else float(curve(np.float64(value)))


_declare_curve("sinh", "The hyperbolic sine.", np.sinh)
_declare_curve("cosh", "The hyperbolic cosine.", np.cosh)
_declare_curve("tanh", "The hyperbolic tangent.", np.tanh)
_declare_curve("coth", "The hyperbolic cotangent, or null at 0.", lambda x: 1 / np.tanh(x))
_declare_curve("sech", "The hyperbolic secant.", lambda x: 1 / np.cosh(x))
_declare_curve("csch", "The hyperbolic cosecant, or null at 0.", lambda x: 1 / np.sinh(x))
_declare_curve("sigmoid", "The logistic function, 1 / (1 + exp(-x)).", _sigmoid)
_declare_curve(
    "sigmoidPrime", "The slope of the sigmoid.", lambda x: _sigmoid(x) * (1 - _sigmoid(x))
)


def _declare_constant(name: str, value: float) -> None:
    kind = "Integer" if isinstance(value, int) else "Float"
    _math(name, "", kind, description=f"The constant {value}.")(lambda: value)


for _name, _bits in {"Byte": 7, "Int": 31, "Long": 63}.items():
    _declare_constant(f"min{_name}", -(1 << _bits))
    _declare_constant(f"max{_name}", (1 << _bits) - 1)
_declare_constant("minDouble", math.ulp(0))
_declare_constant("maxDouble", sys.float_info.max)


@_math("round", 'value: Float, precision: Integer = 0, mode: String = "HALF_UP"', uses_context=True)
def math_round(context: Context, value: float, precision: int = 0, mode: str = "HALF_UP") -> Value:
    """`round`, with a precision of 0 and the mode HALF_UP unless they are given."""
    return LIBRARY.function("round").definition(float(value), precision, mode)


@_scoring("existence", "score: Integer, exists: Boolean")
def existence(score: int, exists: bool) -> float:
    """The score if `exists`, and otherwise 0.0."""
    return float(score * exists)


@_scoring(
    "pareto",
    "minimumThreshold: Integer, eightyPercentValue: Integer, maximumValue: Integer, score: Integer",
)
def pareto(threshold: int, eighty: int, most: int, score: int) -> float:
    """A curve that reaches 80% of `maximumValue` at `eightyPercentValue`; 0 below the threshold."""
    with np.errstate(all="ignore"):
        return 0.0 if score < threshold else float(most * (1 - np.exp(-np.log(5) / eighty * score)))


_OPERATORS: dict[tuple[str, str], Callable[[int, int], int]] = {
    ("&", "and"): int.__and__,
    ("|", "or"): int.__or__,
    ("^", "xor"): int.__xor__,
    ("~", "not"): lambda a, b: ~a,
    ("<<", "left shift"): lambda a, b: a << b % 64,
    (">>", "right shift"): lambda a, b: a >> b % 64,
    (">>>", "unsigned right shift"): lambda a, b: a % 2**64 >> b % 64,
}


@namespace("bitwise", "Integer")("op", "a: Integer, operator: String, b: Integer")
def bitwise(a: int, symbol: str, b: int) -> int | None:
    """One of `&`, `|`, `^`, `~`, `<<`, `>>` and `>>>`, on integers of 64 bits."""
    if not symbol:
        return None
    for names, operate in _OPERATORS.items():
        if symbol.lower() in names:
            return (operate(a, b) + 2**63) % 2**64 - 2**63
    symbols = listing(names[0] for names in _OPERATORS)
    raise ProcedureError(f"Invalid bitwise operator: '{symbol}'. Use one of {symbols}.")
