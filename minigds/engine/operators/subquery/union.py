"""UNION: for each incoming row, the rows of each branch in turn."""

from __future__ import annotations

import numpy as np

from minigds.engine.batch import Batch, Stream, integers, join_batches
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.operators.read.match import joined
from minigds.engine.operators.subquery.apply import Body
from minigds.engine.operators.write.eager import eagerly, row_by_row
from minigds.planner import plan as p
from minigds.values.arrays import stable_order


@compiles(p.Union)
def _union(step: p.Union, compiler: Compiler) -> Operator:
    branches, unread = [Body(branch, compiler) for branch in step.branches], compiler.unread
    outputs, row_slot = branches[0].outputs, branches[0].row

    def in_turn(batch: Batch, context: Context) -> Stream:
        for row in row_by_row(batch, context, step, "its branches write, and return rows"):
            for found in (found for branch in branches for found in branch.run(row, context)):
                first = np.zeros(found.size, np.int64)
                yield from joined(row, first, unread, found.select(outputs).columns, context)

    def merged(batch: Batch, context: Context) -> Stream:
        """Run each branch for all rows, and merge their streams by row and then by branch."""
        streams = [branch.run(batch, context) for branch in branches]
        heads = {index: Batch(0, {}) for index in range(len(branches))}
        while True:
            for index in [index for index, head in heads.items() if not head.size]:
                if (found := next(streams[index], None)) is None:
                    del heads[index]
                else:
                    heads[index] = found.select(outputs)
                    heads[index].columns[row_slot] = found.columns[branches[index].row]
            if not heads:
                return
            rows = {index: integers(head.columns[row_slot]) for index, head in heads.items()}
            last_row, last_branch = min((own[-1], index) for index, own in rows.items())
            ready: list[Batch] = []
            for index, head in heads.items():
                cut = int(rows[index].searchsorted(last_row + (index <= last_branch)))
                ready += head.slice(0, cut).pieces(head.size)
                heads[index] = head.slice(cut, head.size)
            found = join_batches(ready)
            found = found.take(stable_order(integers(found.columns[row_slot])))
            numbers = integers(found.columns.pop(row_slot))
            yield from joined(batch, numbers, unread, found.columns, context)

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            together = batch.size > 1 and context.settings.optimise
            yield from (merged if together else in_turn)(batch, context)

    return eagerly(in_turn, compiler) if any(branch.writes for branch in branches) else run
