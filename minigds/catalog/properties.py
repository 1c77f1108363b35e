"""From Cypher's values to the numbers that a projection holds."""

from __future__ import annotations

import numpy as np

from minigds.errors import ProcedureError
from minigds.values.arrays import Array, Mask
from minigds.values.text import literal
from minigds.values.types import Value, is_number, type_name
from minigds.values.vectors import Lists, Plain, Primitives, Vector, arrays_of


def node_values(values: Vector, key: str, default: Value = None) -> Vector:
    """Numbers or lists of numbers, all of the first one's type, with the default for null."""
    values, present = arrays_of(values), values.present()
    first = values.get(int(present.argmax())) if present.any() else default
    if first is None and len(values):
        raise ProcedureError(
            f"Cannot infer type of property `{key}`: no projected node has a value for it. "
            "Leave it out, or give it a default value."
        )
    rows = len(values)
    if not isinstance(first, list):
        numbers = _numbers(values, f"node property `{key}`", None if first is None else type(first))
        # Integers have no NaN, so for them that default leaves a value missing.
        if default is None or present.all() or (type(first) is int and default != default):
            return numbers
        filler = _numbers(Plain([default]), f"`defaultValue` of `{key}`", type(first)).values
        return Primitives(np.where(present, numbers.values, filler))
    if not isinstance(values, Lists):
        values = _lists(values.to_list(), key)
    if values.missing is not None and values.lengths()[values.missing].any():
        values = _lists(values.to_list(), key)  # drops the items that lie under a null
    leading = values.items.get(0) if len(values.items) else next(iter(first), 0.0)
    items = _list_items(values.items, f"node property `{key}`", type(leading))
    if default is None or present.all():
        return Lists(values.offsets, items, None if present.all() else ~present)
    filling = _list_items(_lists([default], key).items, f"`defaultValue` of `{key}`", type(leading))
    extended = Lists(
        np.append(values.offsets, len(items) + len(filling)),
        Primitives(np.concatenate((items.raw, filling.raw))),
    )
    return arrays_of(extended.gather(np.where(present, np.arange(rows), rows)))


def relationship_values(values: Vector, key: str, default: float = np.nan) -> Array:
    """Floats, with the default for null."""
    numbers = _numbers(values, f"relationship property `{key}`", float)
    if numbers.missing is None:
        return numbers.values
    return np.where(numbers.missing, default, numbers.values)


def value_type(values: Vector) -> str:
    """A node property's type, as the catalog names it."""
    if isinstance(values, Lists):
        return f"List of {value_type(values.items)}"
    return "Integer" if isinstance(values, Primitives) and values.kind == "i" else "Float"


def _lists(values: list[Value], key: str) -> Lists:
    for value in values:
        if value is not None and not isinstance(value, list):
            raise ProcedureError(
                f"Unsupported conversion: the node property `{key}` holds lists, "
                f"but also {_shown(value)}. Give every node the same type."
            )
    lists = Plain([*([] if value is None else list(value) for value in values), []]).typed()
    assert isinstance(lists, Lists)
    return Lists(lists.offsets[:-1], lists.items, Plain(values).nulls())


def _list_items(items: Vector, what: str, kind: type) -> Primitives:
    numbers = _numbers(items, what, kind)
    if numbers.missing is not None:
        raise ProcedureError(f"Unsupported conversion: a list in the {what} holds a null.")
    return numbers


def _numbers(values: Vector, what: str, kind: type | None) -> Primitives:
    """As integers if `kind` is int, which must lose nothing, and otherwise as floats."""
    values = arrays_of(values)
    missing: Mask | None = values.nulls()
    if missing is not None and not missing.any():
        missing = None
    if isinstance(values, Primitives) and values.kind != "b":
        if kind is not int:  # embeddings stay in 32 bits
            raw = values.raw if values.kind == "f" else values.raw.astype(np.float64)
            return Primitives(np.ascontiguousarray(raw), missing)
        if values.kind == "i":
            return Primitives(np.ascontiguousarray(values.values), missing)
    plain = values.to_list()
    for value in plain:
        if value is not None and not is_number(value):
            raise ProcedureError(
                f"Unsupported conversion: the {what} holds {_shown(value)}, where a projection "
                "needs a number. Leave it out, or convert it in a Cypher projection."
            )
        if kind is int and type(value) is float and not (value.is_integer() and abs(value) < 2**63):
            raise ProcedureError(
                f"Cannot safely convert {literal(value)} in the {what} to an Integer, which is "
                "the type of its first value. Store all of them with toFloat()."
            )
    filled = [0 if value is None else value for value in plain]
    return Primitives(np.array(filled, np.int64 if kind is int else np.float64), missing)


def _shown(value: Value) -> str:
    text = f" {literal(value)[:40]}" if isinstance(value, str | int | float | list) else ""
    return f"the {type_name(value)}{text}"
