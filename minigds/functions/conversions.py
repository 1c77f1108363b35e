"""Converting between types, and choosing among values."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pyarrow as pa

from minigds.engine.library import LIBRARY
from minigds.engine.library import pure_function as function
from minigds.errors import CypherArithmeticError, CypherTypeError, Error
from minigds.functions.iso_text import instant_texts
from minigds.functions.operands import primitives
from minigds.values.arrays import arrow_array, numpy_values, string_bytes
from minigds.values.compare import equals
from minigds.values.concat import scatter
from minigds.values.lifting import by_distinct
from minigds.values.text import to_text
from minigds.values.types import MAX_INTEGER, MIN_INTEGER, Value, type_name
from minigds.values.vectors import Primitives, Records, Strings, Vector

_DIGITS = r"\d+(?:_\d+)*"
_NUMBER = re.compile(
    rf"([-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?\d{{1,9}})?)([fFdD]?)"
)
_OTHER_BASE = re.compile("-?0(x[0-9a-fA-F]+|o[0-7]+)")
_HEXADECIMAL_FLOAT = re.compile(r"[-+]?0[xX][0-9a-fA-F]{1,16}(\.[0-9a-fA-F]*)?[pP][-+]?[0-9]{1,2}")
_NOT_FINITE = re.compile(r"[-+]?(NaN|Infinity)")
_TEMPORAL = "Date or Time or LocalTime or DateTime or LocalDateTime or Duration"


def _cast(strings: Strings, kind: pa.DataType) -> pa.Array | None:
    try:
        return strings.array.cast(kind)
    except pa.ArrowInvalid:
        return None


def _integers(vector: Vector) -> Vector | None:
    if isinstance(vector, Primitives) and vector.kind != "f":
        return Primitives(vector.values.astype(np.int64, copy=False), vector.missing)
    if isinstance(vector, Primitives) and (np.abs(vector.values) < 2.0**63).all():
        return Primitives(vector.values.astype(np.int64), vector.missing)
    if isinstance(vector, Strings):
        offsets, data = string_bytes(vector.array)
        if data[offsets[0] : offsets[-1]].max(initial=0) <= ord("9"):  # Arrow would accept hex
            return None if (array := _cast(vector, pa.int64())) is None else primitives(array)
    return None


@function("toInteger", "input: Number or String or Boolean", "Integer", shortcut=_integers)
def to_integer(value: Value) -> int | None:
    """An integer, cut toward zero. Text that is no number gives null."""
    if type(value) is str:
        return _integer_in(value.strip())
    if value != value:
        return None
    if not MIN_INTEGER <= value <= MAX_INTEGER:
        raise CypherArithmeticError(f"{value} is too large for an integer. Use toFloat().")
    return int(value)


def _integer_in(text: str) -> int | None:
    if _OTHER_BASE.fullmatch(text):
        return number if MIN_INTEGER <= (number := int(text, 0)) <= MAX_INTEGER else None
    match = _NUMBER.fullmatch(text)
    if match is None or (match[2] and set(match[1]).isdisjoint(".eE")):
        return None
    if not MIN_INTEGER - 1 < (exact := Decimal(match[1])) < MAX_INTEGER + 1:
        raise CypherTypeError(f"The integer, {text[:40]}, is too large. Use toFloat().")
    return int(exact)


def _floats(vector: Vector) -> Vector | None:
    if isinstance(vector, Primitives) and vector.kind != "b":
        return Primitives(vector.values.astype(np.float64, copy=False), vector.missing)
    array = _cast(vector, pa.float64()) if isinstance(vector, Strings) else None
    # Arrow also reads `nan` and `inf`, which Cypher spells otherwise.
    return (
        primitives(array) if array is not None and np.isfinite(numpy_values(array)).all() else None
    )


@function("toFloat", "input: Number or String", "Float", shortcut=_floats)
def to_float(value: Value) -> float | None:
    """A float. Text that is no number gives null."""
    if type(value) is not str:
        return float(value)
    text = value.strip()
    if match := _NUMBER.fullmatch(text):
        return float(match[1]) if text.isascii() else None
    if _OTHER_BASE.fullmatch(text):
        return None if (whole := _integer_in(text)) is None else float(whole)
    if _HEXADECIMAL_FLOAT.fullmatch(text):
        return float.fromhex(text)
    return float(text) if _NOT_FINITE.fullmatch(text) else None


@function("toBoolean", "input: Boolean or String or Integer", "Boolean")
def to_boolean(value: Value) -> bool | None:
    """A boolean. Text other than true or false gives null."""
    return (
        {"true": True, "false": False}.get(value.strip().lower())
        if type(value) is str
        else bool(value)
    )


def as_strings(vector: Vector) -> Vector | None:
    if isinstance(vector, Primitives) and vector.kind == "i":
        return Strings(arrow_array(vector.raw, vector.missing).cast(pa.large_string()))
    if isinstance(vector, Records):
        return instant_texts(vector) or by_distinct(to_text, vector)
    return vector if isinstance(vector, Strings) else None


function(
    "toString",
    f"input: Number or String or Boolean or Point or {_TEMPORAL}",
    "String",
    shortcut=as_strings,
    description="A number, boolean, temporal value or point as text.",
)(to_text)


def _declare_lenient(kind: str, convert: Callable[[Value], Value]) -> None:
    (parameter,) = LIBRARY.function(f"to{kind}").parameters

    @function(
        f"to{kind}OrNull", "input: Any", kind, description=f"`to{kind}`, or null where that fails."
    )
    def or_null(value: Value) -> Value:
        try:
            return (
                convert(value) if value is not None and parameter.takes(type_name(value)) else None
            )
        except Error:
            return None

    @function(
        f"to{kind}List",
        "input: List",
        f"List of {kind}",
        description=f"`to{kind}OrNull` of each item.",
    )
    def each(values: list[Value]) -> list[Value]:
        return [or_null(value) for value in values]


_declare_lenient("Integer", to_integer)
_declare_lenient("Float", to_float)
_declare_lenient("Boolean", to_boolean)
_declare_lenient("String", to_text)


def _first_present(*vectors: Vector) -> Vector:
    if vectors[0].nulls() is None:
        return vectors[0]
    pieces = [(rows := np.flatnonzero(v.present()), v.gather(rows)) for v in reversed(vectors)]
    return scatter(len(vectors[0]), pieces)


@function("coalesce", "input: Any", "Any", variadic=True, takes_null=True, shortcut=_first_present)
def coalesce(*values: Value) -> Value:
    """The first argument that is not null."""
    return next((value for value in values if value is not None), None)


@function("nullIf", "v1: Any, v2: Any", "Any", takes_null=True)
def null_if(value: Value, unwanted: Value) -> Value:
    """Null if the two are equal, and otherwise the first."""
    return None if equals(value, unwanted) else value
