"""CALL of a procedure: for each row, or for a batch of rows if it has a batch form."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, coalesce
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.operators.subquery.optimistic import OptimisticStep
from minigds.engine.operators.write.eager import eagerly, row_by_row
from minigds.engine.write_log import WriteLog
from minigds.planner import plan as p
from minigds.values.arrays import Array
from minigds.values.types import Value, type_mismatch, type_name
from minigds.values.vectors import Constant, Plain, Vector


class _Call:
    def __init__(self, step: p.Call, compiler: Compiler) -> None:
        self._step, self._compiler = step, compiler
        self._unread = compiler.unread if step.access == "read" else ()  # else `eagerly` drops them
        self._procedure = procedure = compiler.library.procedure(step.procedure)
        self._arguments = [compiler.expression(argument) for argument in step.arguments]
        self._defaults = [own.default for own in procedure.parameters[len(step.arguments) :]]
        self._wanted = {column: use for column, _, use in step.yields}
        self._computes = not all(isinstance(a, s.Variable | s.Constant) for a in step.arguments)

    @cached_property
    def _optimistic(self) -> OptimisticStep:
        """The arguments of one call may read what an earlier call writes."""
        step = self._step
        slots = [f"argument {index} of {id(step)}" for index in range(len(step.arguments))]
        parts = (
            p.Project(tuple(zip(slots, step.arguments, strict=True))),
            replace(step, arguments=tuple(map(s.Variable, slots))),
            p.Drop(tuple(slots)),
        )
        return OptimisticStep(step, parts, self._compiler, self._call_each)

    def call(self, batch: Batch, context: Context) -> Stream:
        run_batch = self._procedure.run_batch
        if run_batch is None or batch.size == 1 or not context.settings.optimise:
            return self._call_each(batch, context)
        if self._step.access != "read" and self._computes:
            return self._optimistic.run(batch, context)
        vectors = [argument(batch, context) for argument in self._arguments]
        self._check(map(_one_of_each_type, vectors))
        vectors += (Constant(default, batch.size) for default in self._defaults)
        own = _with_own_log(context)
        outputs = run_batch(own, batch.size, vectors, self._wanted)
        if outputs is None:
            return self._call_each(batch, context)
        return self._joined(batch, outputs, context, own)

    def _call_each(self, batch: Batch, context: Context) -> Stream:
        why = "the procedure takes one call at a time"
        for row in row_by_row(batch, context, self._step, why):
            values = [argument(row, context).get(0) for argument in self._arguments]
            self._check([value] for value in values)
            own = _with_own_log(context)
            outputs = self._procedure.run(own, values + self._defaults, self._wanted)
            numbered = ((np.broadcast_to(0, output.size), output) for output in outputs)
            yield from self._joined(row, numbered, context, own)

    def _check(self, arguments: Iterable[Iterable[Value]]) -> None:
        for parameter, values in zip(self._procedure.parameters, arguments, strict=False):
            for value in values:
                if not parameter.takes(type_name(value)):
                    raise type_mismatch(f"`{self._procedure.name}`", parameter.declared, value)

    def _joined(
        self, batch: Batch, outputs: Iterable[tuple[Array, Batch]], context: Context, own: Context
    ) -> Stream:
        most = 16 * context.settings.batch_size
        for calls, output in outputs:
            for start, piece in zip(range(0, output.size, most), output.pieces(most), strict=True):
                context.job.check()
                if not self._step.void:
                    result = batch.take(calls[start : start + most], self._unread)
                    result.columns |= {slot: piece.columns[c] for c, slot, _ in self._step.yields}
                    yield result
        if context.write_log and own.write_log:
            context.write_log.adopt(own.write_log, context.write_log.outer_rows(batch))
        if self._step.void:
            yield batch


def _with_own_log(context: Context) -> Context:
    """A procedure logs its writes by the number of the call."""
    return replace(context, write_log=WriteLog(" no slot")) if context.write_log else context


def _one_of_each_type(vector: Vector) -> Iterable[Value]:
    if isinstance(vector, Plain):
        return dict(zip(map(type, vector.values), vector.values, strict=True)).values()
    return [vector.get(int(vector.present().argmax()))]


@compiles(p.Call)
def _call(step: p.Call, compiler: Compiler) -> Operator:
    call = _Call(step, compiler).call

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            results = call(batch, context)
            yield from (
                results if batch.size == 1 else coalesce(results, context.settings.batch_size)
            )

    return run if step.access == "read" else eagerly(call, compiler)
