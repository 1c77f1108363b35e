"""Building, indexing and measuring lists."""

from __future__ import annotations

import numpy as np

from minigds.cypher.signatures import PURE, READS_ARGUMENTS
from minigds.engine.context import Context
from minigds.engine.entities import property_of, property_value
from minigds.engine.library import LIBRARY
from minigds.engine.library import pure_function as function
from minigds.engine.library import pure_operator as operator
from minigds.errors import ArgumentError
from minigds.functions.operands import primitives
from minigds.values.arrays import offsets_of, ranges
from minigds.values.concat import concat
from minigds.values.types import Value, type_mismatch
from minigds.values.vectors import Constant, Lists, Primitives, Strings, Vector, rows_of


def _interleaved(*items: Vector) -> Vector | None:
    if not items or all(isinstance(item, Constant) for item in items):
        return None
    size, width = len(items[0]), len(items)
    order = np.arange(size * width).reshape(width, size).T.ravel()
    return Lists(np.arange(size + 1) * width, concat(items).gather(order))


@operator("[,]", "", "List", takes_null=True, variadic=True, shortcut=_interleaved)
def list_of(*items: Value) -> list[Value]:
    return list(items)


def _item_of_each(context: Context, subjects: Vector, index: Vector) -> Vector | None:
    if isinstance(index, Constant) and type(index.value) is str and not isinstance(subjects, Lists):
        return property_of(context.graph, subjects, index.value)
    if isinstance(index, Constant) and type(index.value) is int:
        return _items_at(subjects, index.value)
    return None


def _items_at(lists: Vector, index: int) -> Vector | None:
    if not isinstance(lists, Lists):
        return None
    lengths = lists.lengths()
    indexes = lengths + index if index < 0 else np.minimum(lengths, index)
    inside = (indexes >= 0) & (indexes < lengths) & lists.present()
    return lists.items.take_or_null(np.where(inside, lists.offsets[:-1] + indexes, -1))


@operator(
    "[]",
    "subject: Any, index: Any",
    "Any",
    uses_context=True,
    effects=READS_ARGUMENTS,
    shortcut=_item_of_each,
)
def item_at(context: Context, subject: Value, index: Value) -> Value:
    if isinstance(subject, list | bytes):
        if type(index) is not int:
            raise type_mismatch("a list index", "an Integer", index)
        return subject[index] if -len(subject) <= index < len(subject) else None
    if isinstance(subject, str | int | float):
        raise type_mismatch("`[]`", "a List, Map, Node or Relationship", subject)
    if type(index) is not str:
        raise type_mismatch("a map key", "a String", index)
    return property_value(context.graph, subject, index)


def _sublists(lists: Vector, *bounds: Vector) -> Vector | None:
    numbers = [bound.value for bound in bounds if isinstance(bound, Constant)]
    if not isinstance(lists, Lists) or list(map(type, numbers)) != [int, int]:
        return None
    lengths = lists.lengths()
    starts, stops = (np.clip(lengths + n if n < 0 else n, 0, lengths) for n in numbers)
    counts = np.maximum(stops - starts, 0)
    items = lists.items.gather(ranges(lists.offsets[:-1] + starts, counts))
    return Lists(offsets_of(counts), items, lists.missing)


@operator("[..]", "list: List, start: Integer, end: Integer", "List", shortcut=_sublists)
def sublist(items: list[Value], start: int, end: int) -> list[Value]:
    return items[start:end]


def lengths_of(vector: Vector) -> Vector | None:
    if isinstance(vector, Strings):
        import pyarrow.compute as pc

        return primitives(pc.utf8_length(vector.array))
    return Primitives(vector.lengths(), vector.missing) if isinstance(vector, Lists) else None


@function("size", "input: List or String or ByteArray", "Integer", shortcut=lengths_of)
def size(value: Value) -> int:
    """The number of items in a list, or of characters in a string."""
    return len(value)


@function("isEmpty", "input: List or String or Map", "Boolean")
def is_empty(value: Value) -> bool:
    """Whether a list, string or map is empty."""
    return not value


@function("head", "list: List", "Any", shortcut=lambda lists: _items_at(lists, 0))
def head(items: list[Value]) -> Value:
    """The first item of a list."""
    return items[0] if items else None


@function("last", "list: List", "Any", shortcut=lambda lists: _items_at(lists, -1))
def last(items: list[Value]) -> Value:
    """The last item of a list."""
    return items[-1] if items else None


def _tails(lists: Vector) -> Vector | None:
    return _sublists(lists, Constant(1, 1), Constant(2**62, 1))


@function("tail", "list: List", "List", shortcut=_tails)
def tail(items: list[Value]) -> list[Value]:
    """All but the first item of a list."""
    return items[1:]


def _reversed(vector: Vector) -> Vector | None:
    if isinstance(vector, Strings):
        import pyarrow.compute as pc

        return Strings(pc.utf8_reverse(vector.array))
    if not isinstance(vector, Lists):
        return None
    ends = (vector.offsets[:-1] + vector.offsets[1:] - 1).repeat(vector.lengths())
    return Lists(vector.offsets, vector.items.gather(ends - np.arange(len(ends))), vector.missing)


@function("reverse", "input: List or String", "Any", shortcut=_reversed)
def reverse(value: Value) -> Value:
    """A list or string backwards."""
    return value[::-1]


@function(
    "range",
    "start: Integer, end: Integer, step: Integer = 1",
    "List",
    uses_context=True,
    effects=PURE,
    on_vectors=True,
)
def integer_range(context: Context, *bounds: Vector) -> Vector:
    """The integers from `start` to `end`, both included."""
    LIBRARY.function("range").check_types([bound.to_list() for bound in bounds])
    rows = [(*row, 1)[:3] for row in rows_of(bounds, len(bounds[0]))]
    if any(None in row for row in rows):
        raise type_mismatch("`range`", "Integer", None)
    if any(step == 0 for _, _, step in rows):
        raise ArgumentError("The step of range() cannot be 0.")
    counts = [max((end - start) // step + 1, 0) for start, end, step in rows]
    context.reserve(32 * sum(counts), "range()")
    starts, _, steps = np.array(rows, np.int64).T
    lengths = np.array(counts, np.int64)
    items = ranges(np.zeros(len(rows), np.int64), lengths)
    items *= steps[0] if len(rows) == 1 else steps.repeat(lengths)
    items += starts[0] if len(rows) == 1 else starts.repeat(lengths)
    return Lists(offsets_of(lengths), Primitives(items))
