"""`apoc.coll.*` and `apoc.map.*`. A set is a list in order of first appearance."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, TypeVar

from minigds.cypher.signatures import PURE, READS_ARGUMENTS
from minigds.engine.context import Context
from minigds.engine.entities import properties_of
from minigds.errors import ProcedureError
from minigds.procedures.apoc import declaring
from minigds.procedures.apoc.options import names_in, strings_in
from minigds.registry.procedure import Row, procedure
from minigds.values.compare import compare, group_key, order_key
from minigds.values.text import to_text
from minigds.values.types import Value, is_number, type_mismatch
from minigds.values.vectors import Plain

function = functools.partial(declaring.function, effects=PURE)

Items: TypeAlias = list[Value] | None
F = TypeVar("F", bound=Callable[..., Any])
_TWO = "list1: List, list2: List"


def _coll(name: str, parameters: str, returns: str = "List", **options: Any) -> Callable[[F], F]:
    """Most of these take a null list as an empty one."""
    return function(f"apoc.coll.{name}", parameters, returns, takes_null=True, **options)


def _distinct(items: Iterable[Value]) -> list[Value]:
    firsts: dict[object, Value] = {}
    for item in items:
        firsts.setdefault(group_key(item), item)
    return list(firsts.values())


def _among(items: Items, others: Items, wanted: bool) -> list[Value]:
    keys = set(map(group_key, others or ()))
    return [item for item in items or () if (group_key(item) in keys) == wanted]


@function("apoc.coll.toSet", "coll: List", "List")
def to_set(items: list[Value]) -> list[Value]:
    """Each item once."""
    return _distinct(items)


@_coll("intersection", _TWO)
def intersection(first: Items, second: Items) -> list[Value]:
    """The items that are in both lists, each once."""
    return _distinct(_among(first, second, True))


@_coll("union", _TWO)
def union(first: Items, second: Items) -> list[Value]:
    """The items that are in either list, each once."""
    return _distinct(union_all(first, second))


@_coll("unionAll", _TWO)
def union_all(first: Items, second: Items) -> list[Value]:
    """One list after the other."""
    return [*(first or ()), *(second or ())]


@_coll("subtract", _TWO)
def subtract(first: Items, second: Items) -> Items:
    """The items that are only in the first list, each once."""
    return first and _distinct(_among(first, second, False))


@_coll("removeAll", _TWO)
def remove_all(first: Items, second: Items) -> Items:
    """The first list without the items of the second."""
    return first and _among(first, second, False)


@_coll("disjunction", _TWO)
def disjunction(first: Items, second: Items) -> list[Value]:
    """The items that are in just one of the lists, each once."""
    return _distinct(_among(first, second, False) + _among(second, first, False))


@_coll("contains", "coll: List, value: Any", "Boolean")
def contains(items: Items, value: Value) -> bool:
    """Whether the list holds the value."""
    return index_of(items, value) >= 0


@_coll("containsAll", "coll1: List, coll2: List", "Boolean")
def contains_all(items: Items, values: Items) -> bool:
    """Whether the first list holds every item of the second. An empty first list gives false."""
    return (
        bool(items)
        and values is not None
        and None not in values
        and not _among(values, items, False)
    )


@_coll("indexOf", "coll: List, value: Any", "Integer")
def index_of(items: Items, value: Value) -> int:
    """The place of the first item that is the value, or -1. A null is never found."""
    wanted, searched = group_key(value), () if value is None else items or ()
    return next((place for place, item in enumerate(searched) if group_key(item) == wanted), -1)


@_coll("occurrences", "coll: List, item: Any", "Integer")
def occurrences(items: Items, value: Value) -> int:
    """How often the list holds the value."""
    return 0 if value is None else len(_among(items, [value], True))


@_coll("frequencies", "coll: List", "List of Map")
def frequencies(items: Items) -> list[Value]:
    """`{item, count}` for each distinct item."""
    counts = Counter(map(group_key, items or ()))
    return [{"item": item, "count": counts[group_key(item)]} for item in _distinct(items or ())]


@_coll("duplicates", "coll: List")
def duplicates(items: Items) -> list[Value]:
    """The items that occur more than once, each once."""
    return [entry["item"] for entry in frequencies(items) if entry["count"] > 1]


@function("apoc.coll.sum", "coll: List of Number", "Float")
def total(numbers: list[Value]) -> float | None:
    """The sum, as a float. An empty list gives null."""
    for number in itertools.filterfalse(is_number, numbers):
        raise type_mismatch("a sum or average", "a Number", number)
    return float(sum(numbers)) if numbers else None


@function("apoc.coll.avg", "coll: List of Number", "Float")
def average(numbers: list[Value]) -> float | None:
    """The mean. An empty list gives null."""
    return (summed := total(numbers)) and summed / len(numbers)


def _extreme(items: Items, sign: int) -> Value:
    best = None
    for item in items or ():
        if best is None or sign * (compare(item, best) or 0) > 0:
            best = item
    return best


@_coll("min", "values: List", "Any")
def least(items: Items) -> Value:
    """The least of the items that `<` can compare with the first, nulls aside."""
    return _extreme(items, -1)


@_coll("max", "values: List", "Any")
def greatest(items: Items) -> Value:
    """The greatest of the items that `>` can compare with the first, nulls aside."""
    return _extreme(items, 1)


@_coll("sort", "coll: List")
def sort(items: Items) -> list[Value]:
    """The items in the order of ORDER BY."""
    return sorted(items or (), key=order_key)


@_coll("flatten", "coll: List, recursive: Boolean = false")
def flatten(items: Items, recursive: bool = False) -> list[Value]:
    """The list with the items of each inner list in its place: one level deep, or all the way."""
    flat = []
    for item in items or ():
        flat += [item] if type(item) is not list else flatten(item, True) if recursive else item
    return flat


@_coll("partition", "coll: List, batchSize: Integer")
def partition(items: Items, size: int | None) -> list[Value]:
    """The list cut into lists of this size, but for the last."""
    if not items:
        return []
    if size is None or size < 1:
        raise ProcedureError("`batchSize` must be at least 1.")
    return [items[start : start + size] for start in range(0, len(items), size)]


@procedure("apoc.coll.partition", "coll: List, batchSize: Integer", "value: List")
def partition_rows(context: Context, items: Items, size: int | None) -> Iterator[Row]:
    """The list cut into lists of this size, but for the last, as one row each."""
    return ({"value": part} for part in partition(items, size))


@function("apoc.coll.zip", _TWO, "List")
def zipped(first: list[Value], second: list[Value]) -> list[Value]:
    """Each item of the first paired with that of the second, or null; none if that is empty."""
    return list(map(list, itertools.zip_longest(first, second[: len(first)]))) if second else []


@function("apoc.coll.pairs", "list: List", "List")
def pairs(items: list[Value]) -> list[Value]:
    """Each item paired with the next, and the last with null."""
    return zipped(items, items[1:])


@function("apoc.coll.pairsMin", "list: List", "List")
def pairs_min(items: list[Value]) -> list[Value]:
    """Each item but the last, paired with the next."""
    return pairs(items)[:-1]


def _map(name: str, parameters: str) -> Callable[[F], F]:
    """These take a node or relationship for its properties."""
    options = {"takes_null": True, "uses_context": True, "effects": READS_ARGUMENTS}
    return function(f"apoc.map.{name}", parameters, "Map", **options)


def _entries(context: Context, value: Value) -> dict[str, Value]:
    if type(value) is not dict:
        value = properties_of(context.graph, Plain([value]), "a map function").get(0)
    return value or {}


def _typed_key(value: Value) -> object:
    """`apoc.map.clean` tells 1 from 1.0."""
    return (float, repr(value)) if type(value) is float else group_key(value)


@_map("clean", "map: Map or Entity, keys: List of String, values: List")
def clean(context: Context, given: Value, keys: Items, values: Items) -> Row:
    """The map without these keys, and without nulls and these values, or their text."""
    unwanted = {None, *map(_typed_key, values or ())}
    return {
        key: value
        for key, value in remove_keys(context, given, keys).items()
        if _typed_key(value) not in unwanted
        and not (type(value) in (int, float, bool) and to_text(value) in unwanted)
    }


@_map("removeKeys", "map: Map or Entity, keys: List of String")
def remove_keys(context: Context, given: Value, keys: Items) -> Row:
    """The map without these keys."""
    unwanted = set(strings_in("`keys`", keys or []))
    return {key: value for key, value in _entries(context, given).items() if key not in unwanted}


@_map("removeKey", "map: Map or Entity, key: String")
def remove_key(context: Context, given: Value, key: str | None) -> Row:
    """The map without this key."""
    return remove_keys(context, given, [key])


@_map("merge", "map1: Map or Entity, map2: Map or Entity")
def merge(context: Context, first: Value, second: Value) -> Row:
    """The entries of both maps. Where both have a key, the second counts."""
    return _entries(context, first) | _entries(context, second)


@_map("setKey", "map: Map or Entity, key: String, value: Any")
def set_key(context: Context, given: Value, key: str | None, value: Value) -> Row:
    """The map with this entry."""
    return _entries(context, given) | ({} if key is None else {key: value})


@function("apoc.map.fromLists", "keys: List of String, values: List", "Map", takes_null=True)
def from_lists(keys: Items, values: Items) -> dict[str, Value]:
    """A map of each key to the value at its place."""
    strings_in("`keys`", keys or [])
    if keys is None or values is None or len(keys) != len(values):
        raise ProcedureError(
            "`keys` and `values` must be lists of one length. Give a value for each key."
        )
    return dict(zip(names_in("keys", keys), values, strict=True))


@function("apoc.map.fromPairs", "pairs: List of List", "Map")
def from_pairs(entries: list[Value]) -> dict[str, Value]:
    """A map of `[key, value]` pairs. A key alone gets null."""
    for pair in entries:
        if type(pair) is not list:
            raise type_mismatch("`apoc.map.fromPairs`", "a List of List", pair)
    return {to_text(pair[0]): (*pair, None)[1] for pair in entries if pair}
