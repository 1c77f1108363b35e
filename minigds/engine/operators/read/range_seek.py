"""Index range seeks: the entities whose property may lie in a range, start with a prefix, or be in
a box or circle.
"""

from __future__ import annotations

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from minigds.engine.batch import Stream, coalesce, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ENTITY_VECTORS, PROPERTY_KINDS
from minigds.engine.operators.read.match import each_with_all, joined
from minigds.planner import plan as p
from minigds.store.indexes.sorted_index import Interval, SortedIndex, intervals
from minigds.store.lsm.column import Column
from minigds.store.lsm.run import Run
from minigds.values.arrays import NO_ROWS, Array, sorted_unique
from minigds.values.vectors import Constant, Vector

_INDEXES: WeakKeyDictionary[Run, SortedIndex] = WeakKeyDictionary()


def _candidates(column: Column, within: Sequence[Interval]) -> Array:
    parts = []
    for run in column.layers():
        index = _INDEXES.get(run) or _INDEXES.setdefault(run, SortedIndex(run.values))
        parts.append(run.ids_at(index.find(within)))
    ids = sorted_unique(np.concatenate([NO_ROWS, *parts]))
    return ids[column.contains(ids)]  # an older run may hold what has been deleted since


@compiles(p.RangeSeek)
def _range_seek(step: p.RangeSeek, compiler: Compiler) -> Operator:
    vectors, unread = ENTITY_VECTORS[step.kind], compiler.unread
    key, bounds = (PROPERTY_KINDS[vectors.reference], step.key), compiler.assignments(step.bounds)

    def seek(values: list[tuple[str, Vector]], row: int, context: Context) -> Array:
        within = [own for name, vector in values for own in intervals(name, vector.get(row))]
        ids = _candidates(context.graph.column(key), within)
        return ids if step.label is None else ids[context.graph.label(step.label).contains(ids)]

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            values = [(name, value(batch, context)) for name, value in bounds]
            if batch.size > 1 and all(type(vector) is Constant for _, vector in values):
                for rows, ids in each_with_all(batch.size, seek(values, 0, context), context):
                    yield from joined(batch, rows, unread, {step.entity: vectors(ids)}, context)
                continue
            for row in context.job.watch(range(batch.size)):
                ids = seek(values, row, context)
                new = {step.entity: vectors.of(compact(ids))}
                yield from joined(batch, np.full(len(ids), row), unread, new, context)

    return lambda stream, context: coalesce(run(stream, context), context.settings.batch_size)
