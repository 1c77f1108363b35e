"""Steps that run for each row of an outer table: subqueries, OPTIONAL MATCH and UNION."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import (
    Batch,
    Stream,
    all_rows,
    coalesce,
    integer_vector,
    integers,
    join_batches,
)
from minigds.engine.compiler import Compiler, Evaluator, Operator, Pipeline, compiles
from minigds.engine.context import Context
from minigds.engine.memory import Buffer
from minigds.engine.operators.read.match import joined
from minigds.engine.operators.read.project import row_count
from minigds.engine.operators.subquery.decorrelation import Decorrelated, can_decorrelate
from minigds.engine.operators.subquery.renumbering import Renumbered
from minigds.engine.operators.write.eager import drain, eagerly, row_by_row, runs_together
from minigds.errors import Error, StorageError, TerminatedError
from minigds.planner import plan as p
from minigds.planner.effects import Effect, Effects
from minigds.values.arrays import offsets_of
from minigds.values.grouping import sort_rows
from minigds.values.vectors import Constant, Lists, Plain, Primitives, Vector


class Body:
    """Nested steps, compiled. All outer rows go through them together where that is safe."""

    def __init__(self, nested: p.Nested, compiler: Compiler) -> None:
        self._nested = nested
        self._library = compiler.library
        self._pipeline = Pipeline(nested.steps, compiler)
        self._profiled = compiler.watch is not None  # its figures are those of the plan's own steps
        self._imports = s.variables(nested)
        self._mixes_rows = any(step.flow == "table" for step in nested.steps)
        self.writes = any(map(p.changes_state, s.walk(nested)))
        self.outputs = [output.name for output in nested.outputs]
        self.row = nested.row

    @cached_property
    def _conflicts(self) -> list[Effect]:
        if not Effects(self._nested, self._library).writes:
            return []
        effects = [
            Effects(step, self._library)
            for step in self._nested.steps
            if not isinstance(step, p.Drop)
        ]
        return [
            effect for a, b in itertools.combinations(effects, 2) for effect in a.conflicts_with(b)
        ]

    @cached_property
    def _renumbered(self) -> Renumbered:
        return Renumbered(self._nested, Compiler(self._library))

    @cached_property
    def _decorrelated(self) -> Decorrelated | None:
        if self._profiled or not can_decorrelate(self._nested, self._library):
            return None
        return Decorrelated(self._nested, Compiler(self._library))

    def run(self, outer: Batch, context: Context) -> Stream:
        """The outputs, in order of the outer rows, with each one's number in slot `row`."""
        imports = outer.select(self._imports)
        imports.columns[self.row] = integer_vector(all_rows(outer.size))
        if self._mixes_rows:
            if outer.size > 1 and context.settings.optimise and self._decorrelated:
                return self._decorrelated.run(imports, context)
        else:
            if runs_together(imports, context, lambda: self._conflicts):
                return self._pipeline.run(imports, context)
            if self.writes and runs_together(imports, context, lambda: self._renumbered.conflicts):
                self._renumbered.run(imports, context)
                return iter(())
        return coalesce(self._run_row_by_row(imports, context), context.settings.batch_size)

    def _run_row_by_row(self, imports: Batch, context: Context) -> Stream:
        for number, row in enumerate(row_by_row(imports, context)):
            for batch in self._pipeline.run(row, context):
                result = batch.select(self.outputs)
                result.columns[self.row] = Constant(number, batch.size)
                yield result


@compiles(p.NestedValue)
def _nested_value(expression: p.NestedValue, compiler: Compiler) -> Evaluator:
    body = Body(expression.body, compiler)
    # A scan or a variable length may match without bound, so each row stops at its first match.
    unbounded = any(
        isinstance(step, p.VariableExpand | p.NodeScan) for step in expression.body.steps
    )

    def exists(batch: Batch, context: Context) -> Vector:
        if batch.size == 1 or unbounded:
            return Plain([any(body.run(row, context)) for row in row_by_row(batch, context)])
        return Primitives(tally(batch, context, None) > 0)

    def tally(batch: Batch, context: Context, kept: Buffer | None) -> np.ndarray:
        counts = np.zeros(batch.size, np.int64)
        for result in body.run(batch, context):
            rows = integers(result.columns[body.row])
            counts[rows[0] : rows[-1] + 1] += np.bincount(rows - rows[0])
            if kept is not None:
                kept.add(result.select(body.outputs))
        return counts

    def collect(batch: Batch, context: Context) -> Vector:
        kept = Buffer(context, "COLLECT")
        offsets = offsets_of(tally(batch, context, kept))
        return Lists(offsets, join_batches(kept.release()).columns.get(body.outputs[0], Plain([])))

    if expression.kind == "COUNT":
        return lambda batch, context: Primitives(tally(batch, context, None))
    return exists if expression.kind == "EXISTS" else collect


@compiles(p.InOrder)
def _in_order(step: p.InOrder, compiler: Compiler) -> Operator:
    body, unread = Body(step.body, compiler), compiler.unread
    keys = body.outputs[: step.key_count]

    def emit(batch: Batch, buffer: Buffer, context: Context) -> Iterator[Batch]:
        found = join_batches(buffer.release())
        if found.size > 1:
            found = found.take(
                sort_rows([(found.columns[slot], False) for slot in (body.row, *keys)])
            )
        rows = integers(found.columns[body.row])
        return joined(batch, rows, unread, found.select(body.outputs).columns, context)

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            buffer, last_row = Buffer(context, "MATCH"), -1
            for found in body.run(batch, context):
                rows = integers(found.columns[body.row])
                found = found.select((body.row, *body.outputs))
                complete = int(rows.searchsorted(rows[-1]))
                if rows[-1] != last_row and (buffer.size or complete):
                    for done in found.slice(0, complete).pieces(found.size):
                        buffer.add(done)
                    yield from emit(batch, buffer, context)
                buffer.add(found.slice(complete, found.size))
                last_row = rows[-1]
            if buffer.size:
                yield from emit(batch, buffer, context)

    return run


class _Apply:
    def __init__(self, step: p.Apply, compiler: Compiler) -> None:
        self._rows = step.rows
        self._unread = compiler.unread
        self.body = Body(step.body, compiler)

    def join(self, batch: Batch, context: Context) -> Iterator[Batch]:
        body, done = self.body, 0
        for found in body.run(batch, context):
            if self._rows == "keep":
                continue
            rows, outputs = integers(found.columns[body.row]), found.select(body.outputs).columns
            if self._rows == "optional":
                # Left outer join: pad the unmatched rows. Row `done - 1` has matched already.
                counts = np.bincount(rows - done + 1)
                if not counts[1:].all():
                    times = np.maximum(counts, np.arange(len(counts)) > 0)
                    matched = np.repeat(counts > 0, times)
                    indexes = np.where(matched, matched.cumsum() - 1, -1)
                    outputs = {
                        slot: vector.take_or_null(indexes) for slot, vector in outputs.items()
                    }
                    rows = np.repeat(np.arange(len(counts)), times) + done - 1
                done = int(rows[-1]) + 1
            yield from joined(batch, rows, self._unread, outputs, context)
        if self._rows != "join" and done < batch.size:
            yield self.unmatched(batch.slice(done, batch.size) if done else batch)

    def unmatched(self, batch: Batch) -> Batch:
        batch.columns.update(dict.fromkeys(self.body.outputs, Constant(None, batch.size)))
        return batch


@compiles(p.Apply)
def _apply(step: p.Apply, compiler: Compiler) -> Operator:
    apply = _Apply(step, compiler)
    if step.batching is not None:
        return _in_transactions(apply, step.batching, compiler)
    if apply.body.writes:
        return eagerly(apply.join, compiler)
    return lambda stream, context: (part for batch in stream for part in apply.join(batch, context))


def _in_transactions(apply: _Apply, batching: p.Batching, compiler: Compiler) -> Operator:
    batch_rows = row_count(batching.size, "OF ... ROWS", compiler, least=1)

    def with_status(batch: Batch, number: int | None, error: Error | None) -> Batch:
        if batching.status is not None:
            status = {
                "started": number is not None,
                "committed": number is not None and error is None,
                "transactionId": None if number is None else f"neo4j-transaction-{number}",
                "errorMessage": error and error.message,
            }
            batch.columns[batching.status] = Constant(status, batch.size)
        return batch

    def run(stream: Stream, context: Context) -> Stream:
        size, results, committed, broken = batch_rows(context), [], 0, False
        for number, batch in enumerate(_rebatched(drain(stream, context), size), 1):
            if broken:
                results.append(with_status(apply.unmatched(batch), None, None))
                continue
            counters = dataclasses.replace(context.counters)
            try:
                parts = list(apply.join(batch, context))
                context.host.commit_batch()
            except Error as error:
                if batching.on_error == "FAIL" or isinstance(error, TerminatedError | StorageError):
                    error.reason += f" (Transactions committed: {committed})"
                    raise
                context.host.undo_batch()
                context.job.skipped_batches.append(error.reason)
                context.counters, broken = counters, batching.on_error == "BREAK"
                results.append(with_status(apply.unmatched(batch), number, error))
            else:
                committed += 1
                results += [with_status(part, number, None) for part in parts]
        return iter(results)

    return run


def _rebatched(stream: Stream, size: int) -> Stream:
    """The same rows in batches of this size, but for the last."""
    held: list[Batch] = []
    count = 0
    for batch in stream:
        start = 0
        while count + batch.size - start >= size:
            stop = start + size - count
            yield join_batches([*held, batch.slice(start, stop)])
            held, count, start = [], 0, stop
        if start < batch.size:
            held.append(batch.slice(start, batch.size))
            count += batch.size - start
    if held:
        yield join_batches(held)


@compiles(p.Union)
def _union(step: p.Union, compiler: Compiler) -> Operator:
    branches = [Body(branch, compiler) for branch in step.branches]

    def run(stream: Stream, context: Context) -> Stream:
        for row in stream:  # a UNION starts its pipeline, which gets one row at a time
            for branch in branches:
                yield from (found.select(branch.outputs) for found in branch.run(row, context))

    if any(branch.writes for branch in branches):
        return lambda stream, context: drain(run(stream, context), context)
    return run
