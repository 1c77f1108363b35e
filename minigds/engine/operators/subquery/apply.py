"""Steps that run for each row of an outer table: subqueries and OPTIONAL MATCH."""

from __future__ import annotations

import collections
import dataclasses
import functools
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
from minigds.engine.operators.subquery.decorrelation import Decorrelated, obstacle, padded
from minigds.engine.operators.subquery.optimistic import Optimistic
from minigds.engine.operators.write.eager import drain, eagerly, row_by_row
from minigds.errors import Error, StorageError, TerminatedError
from minigds.planner import plan as p
from minigds.planner.effects import is_repeatable, is_undeclared
from minigds.values.arrays import offsets_of
from minigds.values.grouping import sort_rows
from minigds.values.vectors import Constant, Lists, Plain, Primitives, Vector


class Body:
    """Nested steps, compiled. All outer rows go through them together unless there is a reason."""

    def __init__(self, nested: p.Nested, compiler: Compiler) -> None:
        self._nested, self._compiler = nested, compiler
        self._pipeline = Pipeline(nested.steps, compiler)
        self._mixes_rows = any(step.flow == "table" for step in nested.steps)
        self.imports = s.variables(nested)
        self.writes = any(map(p.changes_state, s.find(nested, p.Step)))
        self.outputs = [output.name for output in nested.outputs]
        self.row = nested.row

    @cached_property
    def _obstacle(self) -> str | None:
        return obstacle(self._nested.steps, self._compiler.library)

    @cached_property
    def _may_write(self) -> bool:
        return self.writes or is_undeclared(self._nested, self._compiler.library)

    @cached_property
    def _decorrelated(self) -> Decorrelated:
        return Decorrelated(self._nested, self._compiler)

    @cached_property
    def _optimistic(self) -> Optimistic:
        return Optimistic(self._nested, self._compiler, self._run_row)

    @cached_property
    def _inputs(self) -> set[str] | None:
        """The slots that decide the result. None if it may differ from run to run."""
        steps = tuple(step for step in self._nested.steps if not isinstance(step, p.Restore))
        inputs = s.variables((steps, self._nested.outputs))
        return inputs if is_repeatable(self._nested, self._compiler.library) else None

    def is_uncorrelated(self, outer: Batch, context: Context) -> bool:
        """Whether one run can stand for those of many outer rows."""
        if outer.size == 1 or not context.settings.optimise:
            return False
        return self._inputs is not None and self._inputs.isdisjoint(outer.columns)

    def run(self, outer: Batch, context: Context) -> Stream:
        """The outputs, in order of the outer rows, with each one's number in slot `row`."""
        imports = outer.select(self.imports | context.log_slots() if self.writes else self.imports)
        imports.columns[self.row] = integer_vector(all_rows(outer.size))
        if outer.size == 1:
            return self._run_row(imports, context)
        if not context.settings.optimise:
            return self._run_row_by_row(imports, context, "`optimise` is off")
        if not self._mixes_rows and not self._may_write:
            return self._pipeline.run(imports, context)
        if self._obstacle:
            return self._run_row_by_row(imports, context, self._obstacle)
        if self._may_write:
            return self._optimistic.run(imports, context, self._nested)
        if self.is_uncorrelated(outer, context) and self._is_bounded:
            return self._repeated(imports, context)
        return self._decorrelated.run(imports, context)

    @cached_property
    def _is_bounded(self) -> bool:
        """Whether its result is small enough to hold."""
        last = [step for step in self._nested.steps if step.flow != "map"]
        return any(isinstance(step, p.Aggregate | p.Limit) for step in last[-2:]) and (
            last[-1].flow == "table"
        )

    def _run_row(self, row: Batch, context: Context) -> Stream:
        stream = self._pipeline.run(row, context)
        if not self._mixes_rows:
            return stream
        return (_with_row(batch, self.row, row.columns[self.row].get(0)) for batch in stream)

    def _run_row_by_row(self, imports: Batch, context: Context, why: str) -> Stream:
        rows = row_by_row(imports, context, self._nested, why)
        slots = (self.row, *self.outputs)
        results = (found.select(slots) for row in rows for found in self._run_row(row, context))
        return coalesce(results, context.settings.batch_size)

    def _repeated(self, imports: Batch, context: Context) -> Stream:
        results = drain(self._run_row(imports.slice(0, 1), context), context)
        once = join_batches([found.select(self.outputs) for found in results])
        most, total = context.settings.batch_size, imports.size * once.size
        for start in range(0, total, most):
            rows, indexes = np.divmod(np.arange(start, min(start + most, total)), once.size)
            yield Batch(len(rows), once.take(indexes).columns | {self.row: Primitives(rows)})


def _with_row(batch: Batch, slot: str, number: int) -> Batch:
    batch.columns[slot] = Constant(number, batch.size)
    return batch


@compiles(p.NestedValue)
def _nested_value(expression: p.NestedValue, compiler: Compiler) -> Evaluator:
    nested, kind = expression.body, expression.kind
    body = Body(nested, compiler)
    # EXISTS needs one match for each row, so a search may stop there.
    stops = kind == "EXISTS" and any(step.flow in ("search", "table") for step in nested.steps)
    first_matches = functools.cache(
        lambda: Body(
            dataclasses.replace(nested, steps=(*nested.steps, p.Limit(s.constant(1)))), compiler
        )
    )

    def evaluate(batch: Batch, context: Context) -> Vector:
        if body.is_uncorrelated(batch, context):
            return Constant(evaluate(batch.slice(0, 1), context).get(0), batch.size)
        if kind == "EXISTS" and batch.size == 1:
            return Plain([any(body.run(batch, context))])
        counts, kept = np.zeros(batch.size, np.int64), Buffer(context, "COLLECT")
        for result in (first_matches() if stops else body).run(batch, context):
            rows = integers(result.columns[body.row])
            counts[rows[0] : rows[-1] + 1] += np.bincount(rows - rows[0])
            if kind == "COLLECT":
                kept.add(result.select(body.outputs))
        if kind != "COLLECT":
            return Primitives(counts > 0 if kind == "EXISTS" else counts)
        items = join_batches(kept.release()).columns.get(body.outputs[0], Plain([]))
        return Lists(offsets_of(counts), items)

    return evaluate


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
        body, stream = self.body, self.body.run(batch, context)
        if self._rows == "keep":
            collections.deque(stream, maxlen=0)
            yield batch
            return
        if self._rows == "optional" and batch.size == 1:
            if (first := next(stream, None)) is None:
                yield self.unmatched(batch)
                return
            stream = itertools.chain((first,), stream)
        elif self._rows == "optional":
            stream = padded(stream, body.row, range(batch.size), dict.fromkeys(body.outputs))
        for found in stream:
            rows, outputs = integers(found.columns[body.row]), found.select(body.outputs).columns
            yield from joined(batch, rows, self._unread, outputs, context)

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
