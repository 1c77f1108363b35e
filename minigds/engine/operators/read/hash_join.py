"""The operator that finds nodes by a computed key, as in `toLower(a.name) = toLower(b.name)`."""

from __future__ import annotations

from minigds.engine.batch import Batch, Stream, join_batches
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.memory import Buffer
from minigds.engine.operators.read.index_seek import find
from minigds.engine.operators.read.match import joined
from minigds.engine.operators.subquery.apply import Body
from minigds.planner import plan as p
from minigds.store.lsm.column import Column
from minigds.values.vectors import Nodes


@compiles(p.HashJoin)
def _join(step: p.HashJoin, compiler: Compiler) -> Operator:
    candidates, value = Body(step.candidates, compiler), compiler.expression(step.value)
    (node, key), unread = candidates.outputs, compiler.unread

    def keys_by_id(context: Context) -> Column:
        buffer, column = Buffer(context, "The join"), Column()
        for batch in candidates.run(Batch(1, {}), context):
            buffer.add(batch.select(candidates.outputs))
        if (found := join_batches(buffer.release())).size:
            column.put(ids_of(found.columns[node], Nodes, "a pattern"), found.columns[key])
        return column

    def run(stream: Stream, context: Context) -> Stream:
        column = None
        for batch in stream:
            column = column or keys_by_id(context)
            for found in find(context, [[(column, value(batch, context))]]):
                yield from joined(batch, found.rows, unread, {node: Nodes.of(found.ids)}, context)

    return run
