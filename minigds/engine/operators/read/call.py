"""The operator that calls a procedure for each row."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigds.engine.batch import Batch, Stream, coalesce
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.operators.write.eager import eagerly, row_by_row
from minigds.planner import plan as p
from minigds.values.types import type_mismatch, type_name


@compiles(p.Call)
def _call(step: p.Call, compiler: Compiler) -> Operator:
    procedure, unread = compiler.library.procedure(step.procedure), compiler.unread
    arguments = [compiler.expression(argument) for argument in step.arguments]
    defaults = [parameter.default for parameter in procedure.parameters[len(arguments) :]]
    wanted = {column: use for column, _, use in step.yields}

    def call(batch: Batch, context: Context) -> Iterator[Batch]:
        for row in row_by_row(batch, context):
            values = [argument(row, context).get(0) for argument in arguments]
            for parameter, value in zip(procedure.parameters, values, strict=False):
                if not parameter.takes(type_name(value)):
                    raise type_mismatch(f"`{procedure.name}`", parameter.declared, value)
            for output in procedure.run(context, values + defaults, wanted):
                for piece in output.pieces(16 * context.settings.batch_size):
                    context.job.check()
                    result = row.take(np.broadcast_to(0, piece.size), unread)
                    result.columns.update(
                        {slot: piece.columns[name] for name, slot, _ in step.yields}
                    )
                    yield result
            if step.void:
                yield row

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            results = call(batch, context)
            yield from (
                results if batch.size == 1 else coalesce(results, context.settings.batch_size)
            )

    return run if step.access == "read" else eagerly(call, compiler)
