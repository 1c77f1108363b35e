"""Asking for the type of a value."""

from __future__ import annotations

from minigds.engine.library import pure_function as function
from minigds.engine.library import pure_operator as operator
from minigds.values.cypher_type import parse_type, type_of
from minigds.values.types import Value


@operator("IS ::", "operand: Any, type: String", "Boolean", takes_null=True)
def is_of_type(value: Value, declared: str) -> bool:
    return parse_type(declared).holds(value)


@function("valueType", "input: Any", "String", takes_null=True)
def value_type(value: Value) -> str:
    """The narrowest type that holds the value, as Cypher spells it."""
    return str(type_of(value))
