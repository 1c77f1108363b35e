"""The mathematical functions."""

from __future__ import annotations

import decimal
import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from minigds.cypher.signatures import VOLATILE
from minigds.engine.library import pure_function as function
from minigds.errors import ArgumentError, listing
from minigds.values.arrays import Array
from minigds.values.types import MIN_INTEGER, checked_integer
from minigds.values.vectors import Constant, Primitives, Vector

_ROUNDINGS = ("UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN")
_RANDOM = random.Random()


def _on_numbers(compute: Callable[[Array], Array | None]) -> Callable[[Vector], Vector | None]:
    def shortcut(numbers: Vector) -> Vector | None:
        if not isinstance(numbers, Primitives) or numbers.kind == "b":
            return None
        with np.errstate(all="ignore"):
            results = compute(numbers.values)
        return None if results is None else Primitives(results, numbers.missing)

    return shortcut


def _declare_exact(name: str, compute: np.ufunc, description: str) -> None:
    """Declare a function whose result IEEE 754 fixes to the last bit."""
    shortcut = _on_numbers(lambda values: compute(values.astype(np.float64, copy=False)))

    @function(name, "input: Number", "Float", shortcut=shortcut, description=description)
    def exact(value: float) -> float:
        return math.nan if compute is np.sqrt and value < 0 else float(compute(float(value)))


_declare_exact("ceil", np.ceil, "The least whole number that is not below the input.")
_declare_exact("floor", np.floor, "The greatest whole number that is not above the input.")
_declare_exact("sqrt", np.sqrt, "The square root; NaN for a negative number.")


def _declare_real(
    name: str, compute: Callable[[float], float], at_limits: Callable[[float], Any], text: str
) -> None:
    """`at_limits` gives the infinity or NaN where `compute` raises.

    The last bit of NumPy's results depends on the processor, so arrays go through `math` too.
    """

    def real(value: float) -> float:
        try:
            return compute(value)
        except (ValueError, ArithmeticError):
            with np.errstate(all="ignore"):
                return float(at_limits(float(value)))

    def each(values: Array) -> Array:
        try:
            return np.fromiter(map(compute, values.tolist()), np.float64, len(values))
        except (ValueError, ArithmeticError):
            return np.fromiter(map(real, values.tolist()), np.float64, len(values))

    function(name, "input: Number", "Float", shortcut=_on_numbers(each), description=text)(real)


for _name, _text in {
    "exp": "e to the power of the input.",
    "log": "The natural logarithm.",
    "log10": "The logarithm to base 10.",
    "sin": "The sine of an angle in radians.",
    "cos": "The cosine of an angle in radians.",
    "tan": "The tangent of an angle in radians.",
    "asin": "The arcsine, in radians.",
    "acos": "The arccosine, in radians.",
    "atan": "The arctangent, in radians.",
    "sinh": "The hyperbolic sine.",
    "cosh": "The hyperbolic cosine.",
    "tanh": "The hyperbolic tangent.",
    "degrees": "An angle in radians as degrees.",
    "radians": "An angle in degrees as radians.",
}.items():
    _declare_real(_name, getattr(math, _name), getattr(np, _name), _text)
_declare_real("cot", lambda x: 1 / math.tan(x), lambda x: 1 / np.tan(x), "The cotangent.")
_declare_real("haversin", lambda x: (1 - math.cos(x)) / 2, np.cos, "Half the versine.")


@function("atan2", "y: Number, x: Number", "Float")
def angle(y: float, x: float) -> float:
    """The angle of the point (x, y), in radians."""
    return math.atan2(y, x)


@function("e", "", "Float")
def euler() -> float:
    """The base of the natural logarithm."""
    return math.e


@function("pi", "", "Float")
def pi() -> float:
    """The ratio of a circle's circumference to its diameter."""
    return math.pi


@function("rand", "", "Float", effects=VOLATILE)
def random_share() -> float:
    """A random number from 0 up to 1, new on every call."""
    return _RANDOM.random()


@function(
    "abs",
    "input: Number",
    "Any",
    shortcut=_on_numbers(lambda v: None if (v == MIN_INTEGER).any() else np.abs(v)),
)
def absolute(value: float) -> float:
    """The absolute value."""
    return checked_integer(abs(value)) if type(value) is int else abs(value)


@function(
    "sign",
    "input: Number",
    "Integer",
    shortcut=_on_numbers(lambda v: (v > 0).astype(np.int64) - (v < 0)),
)
def sign(value: float) -> int:
    """-1, 0 or 1, as the number is negative, neither or positive."""
    return (value > 0) - (value < 0)


@function("isNaN", "input: Number", "Boolean", shortcut=_on_numbers(np.isnan))
def is_nan(value: float) -> bool:
    """Whether the number is NaN."""
    return value != value


def _round_array(numbers: Vector, *options: Vector) -> Vector | None:
    digits = options[0].get(0) if options else 0
    constant = len(options) < 2 and all(isinstance(option, Constant) for option in options)
    if not constant or type(digits) is not int or not 0 <= digits <= 15:
        return None

    def compute(values: Array) -> Array:
        scaled = values * 10.0**digits
        nearest = np.rint(scaled)
        results: Array = nearest / 10.0**digits + 0.0
        # Near a tie, the decimal digits decide, and scaling may have lost them.
        clear = np.abs(scaled - nearest) < 0.5 - np.abs(scaled) * 2.0**-48
        results[~clear] = [rounded(value, digits) for value in values[~clear].tolist()]
        return results

    return _on_numbers(compute)(numbers)


@function(
    "round",
    'value: Number, precision: Number = 0, mode: String = "HALF_UP"',
    "Float",
    shortcut=_round_array,
)
def rounded(value: float, precision: float = 0, mode: str | None = None) -> float:
    """The number rounded to `precision` decimal places, as it is written in decimal.

    Without a mode, ties go away from zero; but at 0 places they go up, so -1.5 gives -1.0.
    """
    if mode is not None and mode not in _ROUNDINGS:
        raise ArgumentError(f"Unknown rounding mode. Valid values are: {listing(_ROUNDINGS)}.")
    if not precision >= 0:
        raise ArgumentError("Precision argument to 'round()' cannot be negative.")
    if type(value) is int or not math.isfinite(value):
        return float(value)
    if precision < 1 and mode is None:
        below = math.floor(value)
        return float(below + (value - below >= 0.5))
    written, places = decimal.Decimal(repr(value)), int(min(precision, 400))
    if places < -int(written.as_tuple().exponent):
        context = decimal.Context(rounding=f"ROUND_{mode or 'HALF_UP'}")
        written = written.quantize(decimal.Decimal(f"1e-{places}"), context=context)
    return float(written) + 0.0


@function("coth", "input: Float", "Float")
def hyperbolic_cotangent(value: float) -> float:
    """The hyperbolic cotangent, or NaN at 0."""
    return 1 / math.tanh(value) if value else math.nan
