"""Hash aggregation, and the partial aggregation that merges rows between joins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, coalesce, integers, join_batches
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.library import Aggregator
from minigds.engine.memory import Buffer
from minigds.engine.operators.read.degrees import require_countable
from minigds.planner import plan as p
from minigds.values.arrays import Array, owners
from minigds.values.grouping import Groups, count_distinct, group_rows
from minigds.values.temporal import Duration
from minigds.values.types import MAX_INTEGER, MIN_INTEGER, Value
from minigds.values.vectors import Constant, Entities, Plain, Primitives, Vector, arrays_of

_BATCHES_BEFORE_FOLDING = 16
_LEAST_ROWS_TO_FOLD = 1 << 14
_LEAST_ROWS_TO_COMBINE = 512
_MOST_KEPT = 0.85  # of a large batch's rows, for merging the next to be worth trying


def _weights_of(batch: Batch, slots: Sequence[s.Variable]) -> Array | None:
    """How many rows each row stands for; None if just itself."""
    weights = None
    for slot in slots:
        factor = integers(batch.columns[slot.name])
        if weights is not None:
            require_countable(weights * factor.astype(float))
        weights = factor if weights is None else weights * factor
    return weights


def _numbers(vector: Vector) -> Primitives | None:
    typed = arrays_of(vector)
    return typed if isinstance(typed, Primitives) and typed.kind != "b" else None


def _times(vector: Vector, weights: Array, context: Context) -> Vector:
    """What each row adds to a sum."""
    if (numbers := _numbers(vector)) is not None:
        with np.errstate(over="ignore"):
            if numbers.kind == "f" or np.abs(numbers.values * weights.astype(float)).max() < 2**62:
                return Primitives(numbers.values * weights, numbers.missing)

    def repeated(value: Value, times: int) -> Value:
        if isinstance(value, Duration):
            return context.library.operator("*").definition(value, times)
        if type(value) not in (int, float):
            return value  # for the sum to refuse
        total = value * times
        return total if MIN_INTEGER <= total <= MAX_INTEGER else float(total)

    return Plain(list(map(repeated, vector.to_list(), weights.tolist())))


class _Column:
    """One aggregation. Its inputs are buffered as the columns `inputs`, the first being `slot`."""

    def __init__(self, aggregation: p.Aggregation, compiler: Compiler) -> None:
        self._arguments = [compiler.expression(argument) for argument in aggregation.arguments]
        self._distinct, self._name = aggregation.distinct, aggregation.function
        # A count is a sum of ones, and sums fold.
        self.counts = self._name == "count" and not self._distinct
        name = "sum" if self.counts else self._name
        self._function = cast(Aggregator, compiler.library.function(name))
        self.folds = self._function.folds and not self._distinct
        self.slot = aggregation.slot
        self.inputs = [self.slot, *(f"{self.slot}.{i}" for i in range(1, len(self._arguments)))]
        self._weight = f"{self.slot}.weight"

    def evaluate(self, batch: Batch, weights: Array | None, context: Context) -> dict[str, Vector]:
        vectors = [argument(batch, context) for argument in self._arguments]
        if self.counts:
            if (nulls := vectors[0].nulls()) is not None:
                weights = (~nulls).view(np.int8) if weights is None else weights * ~nulls
            return {self.slot: Constant(1, batch.size) if weights is None else Primitives(weights)}
        if weights is not None and not self._distinct:
            if self._name == "sum":
                return {self.slot: _times(vectors[0], weights, context)}
            if self._name == "avg":
                return {self.slot: vectors[0], self._weight: Primitives(weights)}
        return dict(zip(self.inputs, vectors, strict=True))

    def summarise(self, batch: Batch, groups: Groups, context: Context) -> Vector:
        vectors = [batch.columns.get(name, Plain([])) for name in self.inputs]
        if self._weight in batch.columns:
            return self._mean(vectors[0], integers(batch.columns[self._weight]), groups, context)
        if self._distinct and batch.size:
            if self._name == "count":
                return Primitives(count_distinct(groups, vectors[0]))
            rows = group_rows([Primitives(groups.codes), vectors[0]], batch.size).firsts
            groups, vectors = groups.keep(rows), [vector.gather(rows) for vector in vectors]
        return self._function.summarise(context, groups, vectors)

    def _mean(self, vector: Vector, weights: Array, groups: Groups, context: Context) -> Vector:
        if (numbers := _numbers(vector)) is None:
            context.reserve(24 * weights.sum(dtype=float), "The aggregation")
            rows = owners(weights)
            return self._function.summarise(context, groups.keep(rows), [vector.gather(rows)])
        shares = weights * numbers.present().astype(float)
        with np.errstate(all="ignore"):
            terms = np.where(shares > 0, numbers.values * shares, 0)
            sizes, totals = (np.bincount(groups.codes, x, groups.count) for x in (shares, terms))
            return Primitives(totals / sizes, sizes == 0)


@compiles(p.Aggregate)
def _aggregate(step: p.Aggregate, compiler: Compiler) -> Operator:
    keys, late_keys = [key.name for key in step.keys], compiler.assignments(step.late_keys)
    early_keys = [key for key in keys if key not in dict(late_keys)]
    early_keys += sorted(s.variables(step.late_keys) - {*early_keys})
    columns = [_Column(aggregation, compiler) for aggregation in step.aggregations]
    folds = all(column.folds for column in columns)
    is_one_count = not keys and all(column.counts for column in columns)

    def summarise(batches: list[Batch], context: Context, is_last: bool = False) -> Batch:
        batch = join_batches(batches)
        batches.clear()  # or the rows would be held twice
        groups = group_rows([batch.columns[key] for key in early_keys], batch.size)
        result = batch.select(early_keys) if keys else Batch(1, {})
        if keys and groups.count < batch.size:
            result = result.take(groups.firsts)
        if is_last and late_keys:
            result.columns |= {key: evaluate(result, context) for key, evaluate in late_keys}
            result = result.select(keys)
            coarser = group_rows(list(result.columns.values()), result.size)
            if coarser.count < result.size:
                if groups.are_runs:
                    codes = coarser.codes.repeat(groups.sizes())
                else:
                    codes = coarser.codes.take(groups.codes)
                groups = Groups(codes, groups.firsts[coarser.firsts])
                result = result.take(coarser.firsts)
        for column in columns:
            result.columns[column.slot] = column.summarise(batch, groups, context)
        return result

    def run(stream: Stream, context: Context) -> Stream:
        buffer, folded, shrinks = Buffer(context, "The aggregation"), 0, folds
        for batch in stream:
            inputs, weights = batch.select(early_keys), _weights_of(batch, step.weights)
            for column in columns:
                inputs.columns |= column.evaluate(batch, weights, context)
            if is_one_count or (shrinks and batch.size >= _LEAST_ROWS_TO_FOLD):
                inputs = summarise([inputs], context)  # while it is in the processor's cache
                shrinks = 4 * inputs.size < batch.size
            buffer.add(inputs)
            if (
                folds
                and buffer.size > 4 * folded + _BATCHES_BEFORE_FOLDING * context.settings.batch_size
            ):
                buffer.add(summarise(buffer.release(), context))
                folded = buffer.size
        if buffer.size or not keys:
            result = summarise(buffer.release(), context, is_last=True)
            yield from result.pieces(context.settings.batch_size)

    return run


@compiles(p.Combine)
def _combine(step: p.Combine, compiler: Compiler) -> Operator:
    factors = {weight.name for weight in step.weights}

    def run(stream: Stream, context: Context) -> Stream:
        most, pays = _BATCHES_BEFORE_FOLDING * context.settings.batch_size, True
        least = _LEAST_ROWS_TO_COMBINE if context.settings.shortcut_rows > 1 else 1
        for batch in coalesce(stream, most):
            weights = _weights_of(batch, step.weights)
            totals = Constant(1, batch.size) if weights is None else Primitives(weights)
            batch = batch.select(batch.columns.keys() - factors)
            keys = [vector.typed() for vector in batch.columns.values()]
            if pays and batch.size >= least and all(map(_groups_exactly, keys)):
                groups = group_rows(keys, batch.size)
                pays = batch.size < most // 16 or groups.count < _MOST_KEPT * batch.size
                if groups.count < batch.size:
                    batch, totals = batch.take(groups.firsts), _totals(groups, weights)
            if step.total is not None:
                batch.columns[step.total] = totals
            yield from batch.pieces(most // 4)

    return run


def _groups_exactly(vector: Vector) -> bool:
    """Whether only identical values share a group, as 1 and 1.0 are not."""
    is_integer = isinstance(vector, Primitives) and vector.kind == "i"
    return is_integer or isinstance(vector, Entities | Constant)


def _totals(groups: Groups, weights: Array | None) -> Primitives:
    if weights is None:
        return Primitives(groups.sizes())
    require_countable(weights)
    return Primitives(groups.reduce(np.add, weights, 0))
