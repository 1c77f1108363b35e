"""`apoc.coll.*`. A set is a list in order of first appearance."""

from __future__ import annotations

import itertools
import math
import random
import statistics
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import TypeAlias

from minigds.cypher.signatures import PURE, READS_GRAPH, VOLATILE
from minigds.engine.context import Context
from minigds.engine.entities import property_value
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import namespace
from minigds.procedures.apoc.java_text import java_key, java_text
from minigds.procedures.apoc.options import ApocConfig, names_in, one_of
from minigds.registry.config import option
from minigds.registry.procedure import Row, procedure
from minigds.values.compare import compare, distinct, group_key, order_key
from minigds.values.types import Value, checked_integer, is_number, type_mismatch, type_name

Items: TypeAlias = list[Value] | None
_TWO = "list1: List, list2: List"
_strict = namespace("coll", "List")
_coll = namespace("coll", "List", takes_null=True)  # most take a null list for an empty one
_RANDOM = random.Random()


def _among(items: Items, others: Items, wanted: bool) -> list[Value]:
    keys = set(map(group_key, others or ()))
    return [item for item in items or () if (group_key(item) in keys) == wanted]


@_strict("toSet", "coll: List")
def to_set(items: list[Value]) -> list[Value]:
    """Each item once."""
    return distinct(items)


@_coll("intersection", _TWO)
def intersection(first: Items, second: Items) -> list[Value]:
    """The items that are in both lists, each once."""
    return distinct(_among(first, second, True))


@_coll("union", _TWO)
def union(first: Items, second: Items) -> list[Value]:
    """The items that are in either list, each once."""
    return distinct(union_all(first, second))


@_coll("unionAll", _TWO)
def union_all(first: Items, second: Items) -> list[Value]:
    """One list after the other."""
    return [*(first or ()), *(second or ())]


@_coll("subtract", _TWO)
def subtract(first: Items, second: Items) -> Items:
    """The items that are only in the first list, each once."""
    return first and distinct(_among(first, second, False))


@_coll("removeAll", _TWO)
def remove_all(first: Items, second: Items) -> Items:
    """The first list without the items of the second."""
    return first and _among(first, second, False)


@_coll("disjunction", _TWO)
def disjunction(first: Items, second: Items) -> list[Value]:
    """The items that are in just one of the lists, each once."""
    return distinct(_among(first, second, False) + _among(second, first, False))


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
    """The index of the first item that is the value, or -1. A null is never found."""
    wanted, searched = group_key(value), () if value is None else items or ()
    return next((index for index, item in enumerate(searched) if group_key(item) == wanted), -1)


@_coll("occurrences", "coll: List, item: Any", "Integer")
def occurrences(items: Items, value: Value) -> int:
    """How often the list holds the value."""
    return 0 if value is None else len(_among(items, [value], True))


@_coll("frequencies", "coll: List", "List of Map")
def frequencies(items: Items) -> list[Value]:
    """`{item, count}` for each distinct item."""
    counts = Counter(map(group_key, items or ()))
    return [{"item": item, "count": counts[group_key(item)]} for item in distinct(items or ())]


@_coll("duplicates", "coll: List")
def duplicates(items: Items) -> list[Value]:
    """The items that occur more than once, each once."""
    return [entry["item"] for entry in frequencies(items) if entry["count"] > 1]


def _numbers(items: list[Value]) -> list[Value]:
    for item in itertools.filterfalse(is_number, items):
        raise type_mismatch("a sum or average", "a List of Number", item)
    return items


@_strict("sum", "coll: List of Number", "Float")
def total(numbers: list[Value]) -> float | None:
    """The sum, as a float. An empty list gives null."""
    return float(sum(_numbers(numbers))) if numbers else None


@_strict("avg", "coll: List of Number", "Float")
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


@procedure("apoc.coll.partition", "coll: List, batchSize: Integer", "value: List", effects=PURE)
def partition_rows(context: Context, items: Items, size: int | None) -> Iterator[Row]:
    """The list cut into lists of this size, but for the last, as one row each."""
    return ({"value": part} for part in partition(items, size))


@_strict("zip", _TWO)
def zipped(first: list[Value], second: list[Value]) -> list[Value]:
    """Each item of the first paired with that of the second, or null; none if that is empty."""
    return list(map(list, itertools.zip_longest(first, second[: len(first)]))) if second else []


@_strict("pairs", "list: List")
def pairs(items: list[Value]) -> list[Value]:
    """Each item paired with the next, and the last with null."""
    return zipped(items, items[1:])


@_strict("pairsMin", "list: List")
def pairs_min(items: list[Value]) -> list[Value]:
    """Each item but the last, paired with the next."""
    return pairs(items)[:-1]


@_coll("pairWithOffset", "coll: List, offset: Integer")
def pair_with_offset(items: Items, offset: int | None) -> Items:
    """Each item paired with the one this far on, or with null."""
    if items is None or offset is None:
        return None
    return [
        [item, items[index] if 0 <= index < len(items) else None]
        for index, item in enumerate(items, offset)
    ]


@procedure("apoc.coll.pairWithOffset", "coll: List, offset: Integer", "value: List", effects=PURE)
def offset_rows(context: Context, items: Items, offset: int | None) -> Iterator[Row]:
    """Each item paired with the one this far on, or with null, as one row each."""
    return ({"value": pair} for pair in pair_with_offset(items, offset) or ())


@procedure("apoc.coll.zipToRows", _TWO, "value: List", effects=PURE)
def zip_rows(context: Context, first: Items, second: Items) -> Iterator[Row]:
    """Each item of the first list paired with that of the second, or null, as one row each."""
    return ({"value": pair} for pair in zipped(first or [], second or [None]))


@procedure("apoc.coll.split", "coll: List, value: Any", "value: List", effects=PURE)
def split(context: Context, items: Items, value: Value) -> Iterator[Row]:
    """The runs of items between those that are the value, as one row each."""
    runs = itertools.groupby(items or (), lambda item: java_key(item) == java_key(value))
    return ({"value": list(run)} for is_separator, run in runs if not is_separator)


_ELEMENT_TYPES = {"": "Any", "s": "String", "i": "Integer", "f": "Float", "b": "Boolean"}
_ELEMENT_TYPES |= {"l": "List", "m": "Map", "n": "Node", "r": "Relationship", "p": "Path"}


@procedure(
    "apoc.coll.elements",
    "coll: List, limit: Integer = -1, offset: Integer = 0",
    "".join(f"_{n}{end}: {kind}, " for end, kind in _ELEMENT_TYPES.items() for n in range(1, 11))
    + "elements: Integer",
    effects=PURE,
)
def elements(context: Context, items: Items, limit: int, offset: int) -> Iterator[Row]:
    """Up to ten items as columns: `_1` is the first, and `_1s` the first if it is a string."""
    items = (items or [])[max(offset or 0, 0) :][
        : 10 if limit is None or limit < 0 else min(limit, 10)
    ]
    row: dict[str, Value] = {"elements": len(items)}
    for n, item in enumerate(items, 1):
        kinds = ("Any", type_name(item))
        row |= {f"_{n}{end}": item for end, kind in _ELEMENT_TYPES.items() if kind in kinds}
        if is_number(item) and math.isfinite(item):
            row |= {f"_{n}i": checked_integer(int(item)), f"_{n}f": float(item)}
    return iter([row])


@_coll("containsSorted", "coll: List, value: Any", "Boolean")
def contains_sorted(items: Items, value: Value) -> bool:
    """As `apoc.coll.contains`. The list need not be sorted."""
    return contains(items, value)


@_coll("containsAllSorted", "coll1: List, coll2: List", "Boolean")
def contains_all_sorted(items: Items, values: Items) -> bool:
    """As `apoc.coll.containsAll`. The lists need not be sorted."""
    return items == values == [] or contains_all(items, values)


@_coll("containsDuplicates", "coll: List", "Boolean")
def contains_duplicates(items: Items) -> bool:
    """Whether any item occurs more than once."""
    return len(distinct(items or ())) < len(items or ())


@_coll("different", "coll: List", "Boolean")
def different(items: Items) -> bool:
    """Whether each item occurs once."""
    return items is not None and not contains_duplicates(items)


@_coll("duplicatesWithCount", "coll: List")
def duplicates_with_count(items: Items) -> list[Value]:
    """`{item, count}` for each item that occurs more than once."""
    return [entry for entry in frequencies(items) if entry["count"] > 1]


@_coll("frequenciesAsMap", "coll: List", "Map")
def frequencies_as_map(items: Items) -> dict[str, Value]:
    """How often each item occurs, by its text."""
    return {java_text(entry["item"]): entry["count"] for entry in frequencies(items)}


@_coll("isEqualCollection", "coll: List, values: List", "Boolean")
def is_equal_collection(first: Items, second: Items) -> bool:
    """Whether the lists hold the same items, each as often, in any order."""
    if first is None or second is None:
        return first is second
    return Counter(map(group_key, first)) == Counter(map(group_key, second))


@_strict("dropDuplicateNeighbors", "list: List")
def drop_duplicate_neighbours(items: list[Value]) -> list[Value]:
    """The list without each item that equals the one before. Nulls at the start go too."""
    previous = [None, *map(group_key, items)]
    return [item for item, key in zip(items, previous, strict=False) if group_key(item) != key]


@_coll("combinations", "coll: List, minSelect: Integer, maxSelect: Integer = -1", uses_context=True)
def combinations(context: Context, items: Items, fewest: int, most: int = -1) -> list[Value]:
    """Every choice of `minSelect` to `maxSelect` items, ordered by size and then by last item."""
    items, most = items or [], fewest if most in (-1, None) else most
    if not fewest or not 1 <= fewest <= most <= len(items):
        return []
    chosen: list[Value] = []
    for size in range(fewest, most + 1):
        count = len(chosen) + min(math.comb(len(items), size), 2**63)
        context.reserve(count * (56 + 8 * size), "The result of `apoc.coll.combinations`")
        backwards = context.job.watch(itertools.combinations(items[::-1], size))
        chosen += [list(choice[::-1]) for choice in backwards][::-1]
    return chosen


@_coll("fill", "item: String, count: Integer", uses_context=True)
def fill(context: Context, item: Value, count: int | None) -> Items:
    """A list that holds the item this many times."""
    if count is None:
        return None
    if count < 0:
        raise ProcedureError("`count` must not be negative.")
    context.reserve(8 * count, "The result of `apoc.coll.fill`")
    return [item] * count


@_coll("insertAll", "coll: List, index: Integer, values: List")
def insert_all(items: Items, index: int | None, values: Items) -> Items:
    """The list with the values put in at an index. One outside the list changes nothing."""
    if items is None or index is None or not 0 <= index <= len(items):
        return items
    return [*items[:index], *(values or ()), *items[index:]]


@_coll("insert", "coll: List, index: Integer, value: Any")
def insert(items: Items, index: int | None, value: Value) -> Items:
    """The list with the value put in at an index. A null, or an index outside, changes nothing."""
    return insert_all(items, index, [] if value is None else [value])


@_coll("remove", "coll: List, index: Integer, length: Integer = 1")
def remove(items: Items, index: int | None, length: int | None = 1) -> Items:
    """The list without this many items from an index on."""
    if items is None or index is None or length is None or min(index, length) < 0:
        return items
    return items[:index] + items[index + length :]


@_coll("set", "coll: List, index: Integer, value: Any")
def set_item(items: Items, index: int | None, value: Value) -> Items:
    """The list with the value at an index. A null, or an index outside, changes nothing."""
    if items is None or index is None or value is None or not 0 <= index < len(items):
        return items
    return insert(remove(items, index), index, value)


@_coll(
    "randomItems",
    "coll: List, itemCount: Integer, allowRepick: Boolean = false",
    effects=VOLATILE,
    uses_context=True,
)
def random_items(context: Context, items: Items, count: int | None, again: bool = False) -> Items:
    """This many items, chosen at random. Without `allowRepick`, at most all of them."""
    if not items or count is None or count < 1:
        return []
    if not again:
        return _RANDOM.sample(items, min(count, len(items)))
    context.reserve(8 * count, "The result of `apoc.coll.randomItems`")
    return _RANDOM.choices(items, k=count)


@_coll("randomItem", "coll: List", "Any", effects=VOLATILE)
def random_item(items: Items) -> Value:
    """An item, chosen at random."""
    return _RANDOM.choice(items) if items else None


@_coll("shuffle", "coll: List", effects=VOLATILE)
def shuffle(items: Items) -> list[Value]:
    """The items in a random order."""
    return _RANDOM.sample(items or [], len(items or ()))


@_strict("runningTotal", "list: List of Number")
def running_total(numbers: list[Value]) -> Items:
    """The sum up to each item. Whole sums are integers."""
    return list(map(_whole_if_exact, itertools.accumulate(_numbers(numbers)))) or None


def _whole_if_exact(number: float) -> float:
    if type(number) is int:
        return checked_integer(number)
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


@_strict("sumLongs", "coll: List of Number", "Integer")
def sum_longs(numbers: list[Value]) -> int | None:
    """The sum of the items, each rounded towards zero."""
    if not all(map(math.isfinite, _numbers(numbers))):
        raise ProcedureError("NaN and the infinities are no integers. Use apoc.coll.sum.")
    return checked_integer(sum(map(int, numbers)))


@_strict("stdev", "list: List of Number, isBiasCorrected: Boolean = true", "Number")
def deviation(numbers: list[Value], of_sample: bool = True) -> float | None:
    """The standard deviation of a sample, or of a population. A whole one is an integer."""
    if not all(map(math.isfinite, _numbers(numbers))):
        return math.nan if len(numbers) > 1 else 0
    if len(numbers) < 2:
        return 0 if numbers else None
    return _whole_if_exact((statistics.stdev if of_sample else statistics.pstdev)(numbers))


_sorting = namespace("coll", "List", takes_null=True, uses_context=True, effects=READS_GRAPH)


@_sorting(
    "sortMulti",
    "coll: List of Map, orderFields: List of String = [], limit: Integer = -1, skip: Integer = 0",
)
def sort_multi(
    context: Context, items: Items, keys: Items = None, limit: int = -1, skip: int = 0
) -> list[Value]:
    """Maps in descending order of some keys. `^key` is ascending. Null is the least value."""
    ordered = list(items or ())
    for field in reversed(names_in("orderFields", keys or [])):
        values = [property_value(context.graph, item, field.removeprefix("^")) for item in ordered]
        ranks = [(value is not None, order_key(value)) for value in values]
        order = sorted(range(len(ranks)), key=ranks.__getitem__, reverse=field[:1] != "^")
        ordered = [ordered[index] for index in order]
    ordered = ordered[max(skip or 0, 0) :]
    return ordered if limit is None or limit < 0 else ordered[:limit]


@_sorting("sortNodes", "coll: List of Node, prop: String")
@_sorting("sortMaps", "list: List of Map, prop: String")
def sort_by(context: Context, items: Items, key: str | None) -> list[Value]:
    """The items in descending order of a key. `^key` is ascending. Null is the least value."""
    return sort_multi(context, items, [key] if items else [])


class _SortTextConfig(ApocConfig):
    locale: str = option("en", "A language that orders the Latin alphabet as English does.")


def _collation_key(text: str) -> tuple[object, ...]:
    """Letters decide first, then accents, spaces and hyphens, then case."""
    spread = unicodedata.normalize("NFD", text)
    letters = [c for c in spread.casefold() if not (unicodedata.combining(c) or c in "- \t\n")]
    accents = [0 if c.isalnum() else ord(c) for c in spread.casefold()]
    return [(c.isalnum(), c) for c in letters], accents, list(map(str.isupper, spread))


@_coll("sortText", "coll: List of String, conf: Map = {}")
def sort_text(texts: Items, config: Value = None) -> list[Value]:
    """The strings in a dictionary's order: `a`, `A`, `ä`, `b`."""
    language = _SortTextConfig.parse(config).locale[:2]
    one_of("locale", language, ("en", "de", "it", "nl", "pt", "id"))
    return sorted(names_in("coll", texts or []), key=_collation_key)
