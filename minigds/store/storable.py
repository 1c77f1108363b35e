"""Which values a property can hold."""

from __future__ import annotations

from minigds.errors import CypherTypeError
from minigds.values.types import Structured, Value, type_name
from minigds.values.vectors import Constant, Lists, Plain, Primitives, Records, Strings, Vector

_SCALARS = (bool, int, float, str, Structured)


def storable(key: str, values: Vector) -> Vector:
    """The values as property `key` will hold them. A list of integers and floats becomes floats."""
    if isinstance(values, Primitives | Strings | Records):
        return values
    if isinstance(values, Constant):
        return Constant(_storable(key, values.value), len(values))
    if isinstance(values, Lists):
        items = values.items
        if isinstance(items, Primitives | Strings | Records) and items.nulls() is None:
            return values
    return Plain([_storable(key, value) for value in values.to_list()])


def _storable(key: str, value: Value) -> Value:
    if value is None or isinstance(value, (*_SCALARS, bytes)):
        return value
    problem = f"a {type_name(value)}"
    if isinstance(value, list):
        kinds = set(map(type, value))
        if kinds == {int, float}:
            return [float(item) for item in value]
        if len(kinds) <= 1 and all(issubclass(kind, _SCALARS) for kind in kinds):
            return list(value)
        problem = f"a List of {' and '.join(sorted(set(map(type_name, value))))}"
    raise CypherTypeError(
        f"Property `{key}` cannot hold {problem}. Property values can only be of primitive types, "
        "or lists of one such type without nulls."
    )
