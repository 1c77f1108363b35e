"""Hash aggregation: the operator that groups rows and aggregates each group."""

from __future__ import annotations

from typing import cast

import numpy as np

from minigds.engine.batch import Batch, Stream, join_batches
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.library import Aggregator
from minigds.engine.memory import Buffer
from minigds.planner import plan as p
from minigds.values.grouping import Groups, group_rows
from minigds.values.vectors import Constant, Plain, Primitives, Vector

_BATCHES_BEFORE_FOLDING = 16


class _Column:
    """One aggregation. Its inputs are buffered as the columns `inputs`, the first being `slot`."""

    def __init__(self, aggregation: p.Aggregation, compiler: Compiler) -> None:
        self._arguments = [compiler.expression(argument) for argument in aggregation.arguments]
        self._distinct = aggregation.distinct
        # A count is a sum of ones, and sums fold.
        self._counts = aggregation.function == "count" and not aggregation.distinct
        name = "sum" if self._counts else aggregation.function
        self._function = cast(Aggregator, compiler.library.function(name))
        self.folds = self._function.folds and not aggregation.distinct
        self.slot = aggregation.slot
        self.inputs = [self.slot, *(f"{self.slot}.{i}" for i in range(1, len(self._arguments)))]

    def evaluate(self, batch: Batch, context: Context) -> dict[str, Vector]:
        vectors = [argument(batch, context) for argument in self._arguments]
        if self._counts:
            nulls = vectors[0].nulls()
            vectors = [
                Constant(1, batch.size) if nulls is None else Primitives((~nulls).view(np.int8))
            ]
        return dict(zip(self.inputs, vectors, strict=True))

    def summarise(self, batch: Batch, groups: Groups, context: Context) -> Vector:
        vectors = [batch.columns.get(name, Plain([])) for name in self.inputs]
        if self._distinct and batch.size:
            rows = group_rows([Primitives(groups.codes), vectors[0]], batch.size).firsts
            groups, vectors = groups.keep(rows), [vector.gather(rows) for vector in vectors]
        return self._function.summarise(context, groups, vectors)


@compiles(p.Aggregate)
def _aggregate(step: p.Aggregate, compiler: Compiler) -> Operator:
    keys = [key.name for key in step.keys]
    columns = [_Column(aggregation, compiler) for aggregation in step.aggregations]
    folds = all(column.folds for column in columns)
    only_counts = all(a.function == "count" and not a.distinct for a in step.aggregations)

    def summarise(batches: list[Batch], context: Context) -> Batch:
        batch = join_batches(batches)
        batches.clear()  # or the rows would be held twice
        groups = group_rows([batch.columns[key] for key in keys], batch.size)
        result = batch.select(keys).take(groups.firsts) if keys else Batch(1, {})
        for column in columns:
            result.columns[column.slot] = column.summarise(batch, groups, context)
        return result

    def run(stream: Stream, context: Context) -> Stream:
        buffer, folded = Buffer(context, "The aggregation"), 0
        for batch in stream:
            inputs = batch.select(keys)
            for column in columns:
                inputs.columns |= column.evaluate(batch, context)
            buffer.add(summarise([inputs], context) if only_counts and not keys else inputs)
            if (
                folds
                and buffer.size > 4 * folded + _BATCHES_BEFORE_FOLDING * context.settings.batch_size
            ):
                buffer.add(summarise(buffer.release(), context))
                folded = buffer.size
        if buffer.size or not keys:
            yield from summarise(buffer.release(), context).pieces(context.settings.batch_size)

    return run
