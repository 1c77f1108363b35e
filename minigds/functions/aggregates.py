"""The aggregating functions."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from minigds.engine.library import pure_aggregator as aggregator
from minigds.errors import ArgumentError
from minigds.functions.arithmetic import add, divide
from minigds.functions.operands import operand
from minigds.values.broadcasting import SAFE_INTEGER
from minigds.values.compare import order_key
from minigds.values.grouping import Groups, sort_ranks
from minigds.values.lifting import on_arrays
from minigds.values.temporal import Duration
from minigds.values.temporal.calendar import DAY, quotient
from minigds.values.text import literal
from minigds.values.types import MAX_INTEGER, MIN_INTEGER, Value, is_number, type_mismatch
from minigds.values.vectors import Constant, Primitives, Records, Strings, Vector, vector_of


@aggregator(
    "count",
    "input: Any",
    "Integer",
    shortcut=lambda groups, _: Primitives(groups.sizes()),
    is_commutative=True,
)
def count(values: list[Value]) -> int:
    """The number of values or, with `*`, of rows."""
    return len(values)


@aggregator("collect", "input: Any", "List", shortcut=Groups.collect)
def collect(values: list[Value]) -> list[Value]:
    """The values as a list."""
    return values


def _sums(groups: Groups, vector: Vector) -> Vector | None:
    if isinstance(vector, Records):
        return _duration_sums(groups, vector)
    numbers = operand(vector)
    if numbers is None:
        return None
    if numbers.kind == "f":  # a group with no values sums to the integer 0
        weights = np.broadcast_to(numbers.values, len(vector))
        return (
            Primitives(np.bincount(groups.codes, weights, groups.count))
            if groups.sizes().all()
            else None
        )
    if numbers.magnitude() * len(vector) > MAX_INTEGER:
        return None
    if isinstance(vector, Constant):
        return Primitives(groups.sizes() * numbers.values)
    return Primitives(groups.reduce(np.add, numbers.values, 0))


def _duration_sums(groups: Groups, durations: Records) -> Vector | None:
    if durations.kind is not Duration or not groups.sizes().all():
        return None
    parts = [_sums(groups, part.typed()) for part in durations.parts]
    lengths = operand(durations.sort_keys()[0])
    if lengths is None or lengths.magnitude() * len(durations) > SAFE_INTEGER:
        return None  # a partial sum might be too long, which is an error
    if len(totals := [part for part in parts if part is not None]) < len(parts):
        return None
    months, days, seconds, nanos = totals
    return on_arrays(Duration.of, months, days, nanos, seconds)


@aggregator(
    "sum", "input: Number or Duration", "Any", shortcut=_sums, folds=True, is_commutative=True
)
def total(values: list[Value]) -> Value:
    """The sum of numbers or durations. Integers whose sum passes 64 bits give a float."""
    if all(map(is_number, values)):
        return functools.reduce(_add_or_widen, values, 0)
    durations = [value for value in values if value != 0]  # 0 is the sum of an empty fold
    for number in filter(is_number, durations):
        raise type_mismatch("a sum of durations", "a Duration", number)
    return functools.reduce(add, durations)


def _add_or_widen(left: Value, right: Value) -> Value:
    exact = left + right
    return exact if MIN_INTEGER <= exact <= MAX_INTEGER else float(exact)


def _means(groups: Groups, vector: Vector) -> Vector | None:
    if isinstance(vector, Records) and (sums := _duration_sums(groups, vector)) is not None:
        return vector_of(list(map(_mean, sums.to_list(), groups.sizes().tolist())))
    if not isinstance(vector, Primitives) or vector.kind == "b":
        return None
    sizes = groups.sizes()
    numbers = operand(vector)
    if vector.kind == "i" and numbers is not None and numbers.magnitude() * len(vector) < 2**53:
        totals = groups.reduce(np.add, vector.values, 0)  # as exact as a sum of floats, and quicker
    else:
        totals = np.bincount(groups.codes, vector.values, groups.count)
    return Primitives(totals / np.maximum(sizes, 1), sizes == 0)


@aggregator("avg", "input: Number or Duration", "Any", shortcut=_means, is_commutative=True)
def average(values: list[Value]) -> Value:
    """The mean of numbers or durations."""
    terms = [float(value) if is_number(value) else value for value in values]
    return _mean(total(terms), len(values)) if values else None


def _mean(summed: Value, count: int) -> Value:
    mean = divide(summed, count)
    if isinstance(mean, Duration):  # as in Neo4j, 24 hours of a mean make a day
        days = quotient(mean.clock_nanos, DAY)
        return Duration.of(mean.months, mean.days + days, mean.clock_nanos - days * DAY)
    return mean


def _declare_extreme(name: str, choose: Callable[..., Value], description: str) -> None:
    def on_arrays(groups: Groups, vector: Vector) -> Vector | None:
        if not isinstance(vector, Primitives | Strings | Records):
            return None
        better, worst = (np.minimum, MAX_INTEGER) if choose is min else (np.maximum, MIN_INTEGER)
        best = groups.reduce(better, ranks := sort_ranks(vector), worst)
        if isinstance(vector, Primitives) and vector.kind == "i" and (best != worst).all():
            return Primitives(best)  # integers are their own ranks
        winners = np.flatnonzero(ranks == best[groups.codes])
        rows = np.full(groups.count, len(vector))
        np.minimum.at(rows, groups.codes[winners], winners)
        return vector.take_or_null(np.where(rows < len(vector), rows, -1))

    @aggregator(
        name,
        "input: Any",
        "Any",
        shortcut=on_arrays,
        folds=True,
        description=description,
        is_commutative=True,
    )
    def extreme(values: list[Value]) -> Value:
        return choose(values, key=order_key, default=None)


_declare_extreme("min", min, "The value that ORDER BY puts first.")
_declare_extreme("max", max, "The value that ORDER BY puts last.")


def _deviation(values: list[float], lost_degrees: int) -> float:
    with np.errstate(all="ignore"):
        return float(np.std(values, ddof=lost_degrees, dtype=float)) if len(values) > 1 else 0.0


@aggregator("stDev", "input: Number", "Float", is_commutative=True)
def sample_deviation(values: list[float]) -> float:
    """The standard deviation of a sample."""
    return _deviation(values, 1)


@aggregator("stDevP", "input: Number", "Float", is_commutative=True)
def population_deviation(values: list[float]) -> float:
    """The standard deviation of a whole population."""
    return _deviation(values, 0)


def _ordered(values: list[float], percentile: float | None) -> list[float]:
    if percentile is None:
        raise type_mismatch("a percentile", "a Number", None)
    if not 0 <= percentile <= 1:
        raise ArgumentError(f"A percentile must be from 0.0 to 1.0, but was {literal(percentile)}.")
    return sorted(value for value in values if value == value) + [v for v in values if v != v]


@aggregator("percentileDisc", "input: Number, percentile: Float", "Any")
def discrete_percentile(values: list[float], percentile: float) -> float | None:
    """The least value that at least this share of the values do not exceed."""
    return (
        _ordered(values, percentile)[max(math.ceil(percentile * len(values)) - 1, 0)]
        if values
        else None
    )


@aggregator("percentileCont", "input: Number, percentile: Float", "Any")
def continuous_percentile(values: list[float], percentile: float) -> float | None:
    """A percentile, interpolated between the two nearest values."""
    if not values:
        return None
    ordered = _ordered(values, percentile)
    rank = percentile * (len(values) - 1)
    low, high = math.floor(rank), math.ceil(rank)
    return (
        ordered[low] if low == high else ordered[low] * (high - rank) + ordered[high] * (rank - low)
    )
