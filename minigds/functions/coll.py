"""Cypher 25's `coll.*`. Unlike in `apoc.coll.*`, null gives null and a bad index is an error."""

from __future__ import annotations

from minigds.engine.library import pure_function as function
from minigds.errors import ArgumentError
from minigds.values.compare import distinct, equals, order_key
from minigds.values.types import Value


def _within(name: str, value: int, highest: int) -> int:
    if not 0 <= value <= highest:
        raise ArgumentError(f"The argument {value} of `coll.{name}()` is out of range.")
    return value


@function("coll.distinct", "list: List", "List")
def distinct_items(items: list[Value]) -> list[Value]:
    """Each item once, in order of first appearance."""
    return distinct(items)


@function("coll.flatten", "list: List, depth: Integer = 1", "List")
def flatten(items: list[Value], depth: int = 1) -> list[Value]:
    """The list with the items of each inner list in its place, down to a depth."""
    for _ in range(_within("flatten", depth, max(depth, 0))):
        if list not in map(type, items):
            break
        items = [inner for item in items for inner in (item if type(item) is list else [item])]
    return items


@function("coll.indexOf", "list: List, value: Any", "Integer")
def index_of(items: list[Value], value: Value) -> int:
    """The index of the first item that equals the value, or -1."""
    return next((index for index, item in enumerate(items) if equals(item, value)), -1)


@function("coll.insert", "list: List, index: Integer, value: Any", "List", takes_null=True)
def insert(items: list[Value] | None, index: int | None, value: Value) -> list[Value] | None:
    """The list with the value put in at an index."""
    if items is None or index is None:
        return None
    return [*items[: _within("insert", index, len(items))], value, *items[index:]]


@function("coll.remove", "list: List, index: Integer", "List")
def remove(items: list[Value], index: int) -> list[Value]:
    """The list without the item at an index."""
    return items[: _within("remove", index, len(items) - 1)] + items[index + 1 :]


@function("coll.sort", "list: List", "List")
def sort(items: list[Value]) -> list[Value]:
    """The items in the order of ORDER BY."""
    return sorted(items, key=order_key)


@function("coll.min", "list: List", "Any")
def least(items: list[Value]) -> Value:
    """The first item in the order of ORDER BY."""
    return min(items, key=order_key, default=None)


@function("coll.max", "list: List", "Any")
def greatest(items: list[Value]) -> Value:
    """The last item in the order of ORDER BY, in which null comes last."""
    return max(items, key=order_key, default=None)
