"""`apoc.agg.*`. Like Cypher's own aggregates, these pass over nulls."""

from __future__ import annotations

import functools
import math
from fractions import Fraction

import numpy as np

from minigds.cypher.signatures import PURE, READS_GRAPH
from minigds.engine.context import Context
from minigds.engine.library import aggregator
from minigds.errors import ProcedureError
from minigds.procedures.apoc.subgraphs import subgraph_in
from minigds.registry.procedure import Row
from minigds.values.compare import order_key
from minigds.values.grouping import Groups
from minigds.values.text import to_text
from minigds.values.types import (
    Value,
    checked_integer,
    is_number,
    type_mismatch,
)
from minigds.values.vectors import Plain, Vector

_SHARES = (0.5, 0.75, 0.9, 0.95, 0.99)
_PERCENTILES = "value: Number, percentiles: List of Float = [0.5,0.75,0.9,0.95,0.99]"


@aggregator("apoc.agg.first", "value: Any", "Any", effects=PURE, folds=True)
def first(values: list[Value]) -> Value:
    """The first value."""
    return nth(values, 0)


@aggregator("apoc.agg.last", "value: Any", "Any", effects=PURE, folds=True)
def last(values: list[Value]) -> Value:
    """The last value."""
    return nth(values, -1)


@aggregator("apoc.agg.nth", "value: Any, offset: Integer", "Any", effects=PURE)
def nth(values: list[Value], index: int | None) -> Value:
    """The value at an index from 0, or the last for -1."""
    return values[index] if values and index is not None and -1 <= index < len(values) else None


@aggregator(
    "apoc.agg.slice", "value: Any, from: Integer = 0, to: Integer = -1", "List", effects=PURE
)
def sliced(values: list[Value], start: int | None = 0, count: int | None = -1) -> list[Value]:
    """`to` values from the index `from` on, or all of them for -1."""
    start = start or 0
    return values[max(start, 0) : None if count in (-1, None) else max(start + count, 0)]


@aggregator("apoc.agg.median", "value: Any", "Any", effects=PURE)
def median(values: list[Value]) -> float | None:
    """The median of the numbers, as a float. Other values are passed over."""
    ordered = sorted(map(float, filter(is_number, values)), key=order_key)
    middle, is_odd = divmod(len(ordered), 2)
    if not ordered:
        return None
    return ordered[middle] if is_odd else (ordered[middle - 1] + ordered[middle]) / 2


@aggregator("apoc.agg.product", "value: Number", "Number", effects=PURE)
def product(values: list[Value]) -> float:
    """The product: an integer if the floats change nothing. As in APOC, 1.0 stays a float."""
    rough = math.prod(map(float, values)) if values else 0.0
    if math.prod(value for value in values if type(value) is float) != 1:
        return rough
    integers = (value for value in values if type(value) is int)
    exact: int = functools.reduce(lambda a, b: checked_integer(a * b), integers, 1)
    return rough if exact == 1 else exact


def _percentiles(values: list[Value], shares: Value) -> dict[str, Value]:
    """For each share, the least value that at least that share of the values do not exceed."""
    for share in shares or ():
        if share is not None and not is_number(share):
            raise type_mismatch("`percentiles`", "a List of Float", share)
    if not all(is_number(share) and 0 <= share <= 1 for share in shares or ()):
        raise ProcedureError("Each percentile must be a number from 0 to 1.")
    ordered = np.sort(values)
    shares = list(map(float, shares or ()))
    ranks = (math.ceil(Fraction(repr(share)) * len(values)) for share in shares)  # 7% of 100 is 7
    found = [ordered.item(max(rank, 1) - 1) if values else None for rank in ranks]
    return dict(zip(map(to_text, shares), found, strict=True))


@aggregator("apoc.agg.percentiles", _PERCENTILES, "List", effects=PURE)
def percentiles(values: list[Value], shares: Value = _SHARES) -> list[Value]:
    """For each share, the least value that at least that share of the values do not exceed."""
    if not values:
        return [None] * 6  # APOC has seen no shares yet, and has six of its own
    found = _percentiles(values, shares)
    return [found[to_text(float(share))] for share in shares or ()]


@aggregator("apoc.agg.statistics", _PERCENTILES, "Map", effects=PURE)
def statistics(values: list[Value], shares: Value = _SHARES) -> Row:
    """The count (`total`), extremes, mean, population deviation and percentiles."""
    if not values:
        return {"total": 0, "min": None, "minNonZero": None, "max": None, "mean": 0.0, "stdev": 0.0}
    ordered = np.sort(values)
    with np.errstate(all="ignore"):
        mean, deviation = float(ordered.mean()), float(ordered.std())
    return {
        "total": len(values),
        "min": min(values),
        "minNonZero": next(map(float, ordered[ordered != 0]), None),
        "max": max(values),
        "mean": mean,
        "stdev": deviation,
        **_percentiles(values, shares),
    }


@aggregator("apoc.agg.graph", "path: Any", "Map", effects=READS_GRAPH, on_vectors=True)
def graph(context: Context, groups: Groups, values: Vector) -> Vector:
    """The distinct `relationships` anywhere in the values, and the `nodes`, their ends included."""
    lists = groups.collect(values).to_list()
    return Plain([subgraph_in(context, group, with_ends=True) for group in lists])


def _declare_extreme_items(pick: Value, adjective: str) -> None:
    @aggregator(
        f"apoc.agg.{pick.__name__}Items",
        "item: Any, value: Any, groupLimit: Integer = -1",
        "Any",
        effects=PURE,
        on_vectors=True,
        description=f"The {adjective} `value`, and the `items` that have it, up to `groupLimit`.",
    )
    def extreme_items(context: Context, groups: Groups, *arguments: Vector) -> Vector:
        results = []
        grouped = zip(*(groups.collect(argument).to_list() for argument in arguments), strict=True)
        for items, values, *limits in context.job.watch(grouped):
            pairs = [pair for pair in zip(items, values, strict=True) if None not in pair]
            best = pick((value for _, value in pairs), key=order_key, default=None)
            chosen = [item for item, value in pairs if order_key(value) == order_key(best)]
            limit = limits[0][0] if limits and chosen else -1
            if type(limit) is not int:
                raise type_mismatch("`groupLimit`", "Integer", limit)
            results.append(
                {"value": best, "items": chosen if limit < 0 else chosen[: max(limit, 1)]}
            )
        return Plain(results)


_declare_extreme_items(max, "greatest")
_declare_extreme_items(min, "least")
