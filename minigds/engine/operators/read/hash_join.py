"""The hash join: on shared nodes, on values as in `toLower(a.name) = b.key`, or on nothing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minigds.engine.batch import Batch, Stream, join_batches
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.memory import Buffer
from minigds.engine.operators.read.index_seek import Found, find
from minigds.engine.operators.read.match import joined
from minigds.engine.operators.subquery.apply import Body
from minigds.planner import plan as p
from minigds.store.graph import Graph
from minigds.store.lsm.column import Column


class _Table(NamedTuple):
    """The build side. A key is a column by row number, whose index is the hash table."""

    version: tuple[Graph, int]
    rows: Batch
    keys: list[Column]


@compiles(p.HashJoin)
def _hash_join(step: p.HashJoin, compiler: Compiler) -> Operator:
    build, unread = Body(step.build, compiler), compiler.unread
    probes = [compiler.expression(probe) for probe in step.probes]

    def table_of(context: Context) -> _Table:
        """Built once in a statement, even in a subquery, unless the graph changes."""
        version = context.graph, context.graph.write_count
        table: _Table | None = context.memory.get(id(step))
        if table is None or table.version != version:
            buffer, keys = Buffer(context, "The join"), [Column() for _ in probes]
            for batch in build.run(Batch(1, {}), context):
                buffer.add(batch.select(build.outputs))
            rows = join_batches(buffer.release())
            for slot, key in zip(build.outputs, keys, strict=False) if rows.size else ():
                key.put(np.arange(rows.size), rows.columns.pop(slot))
            table = context.memory[id(step)] = _Table(version, rows, keys)
        return table

    def matches(batch: Batch, table: _Table, context: Context) -> Iterator[Found]:
        if probes:
            values = (probe(batch, context) for probe in probes)
            yield from find(context, [list(zip(table.keys, values, strict=True))])
            return
        pairs, most = batch.size * table.rows.size, context.settings.batch_size
        for start in range(0, pairs, most):
            yield Found(*np.divmod(np.arange(start, min(start + most, pairs)), table.rows.size))

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            table = table_of(context)
            for found in matches(batch, table, context) if table.rows.size else ():
                if len(found.rows):
                    new = table.rows.take(found.ids, unread).columns
                    yield from joined(batch, found.rows, unread, new, context)

    return run
