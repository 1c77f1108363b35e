"""Looping over lists, as a table of one row for each item: UNWIND, comprehensions and `reduce`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, compact
from minigds.engine.compiler import Compiler, Evaluator, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.library import pure_operator
from minigds.engine.truth import rows_that_are
from minigds.planner import plan as p
from minigds.values.arrays import Array, Mask, as_array, chunks_by_weight, offsets_of, owners, pick
from minigds.values.concat import concat, scatter
from minigds.values.sizes import bytes_of
from minigds.values.types import type_mismatch
from minigds.values.vectors import Constant, Lists, Plain, Primitives, Vector, vector_of

_FIRST_ROWS = 64


def as_lists(vector: Vector, what: str | None) -> Lists:
    """Lists whose nulls are empty. A scalar is an error in `what`, or else a list of one item."""
    if isinstance(vector, Lists) and vector.missing is None:
        return vector
    lists = []
    for value in vector.to_list():
        if what is not None and value is not None and not isinstance(value, list):
            raise type_mismatch(what, "a List", value)
        lists.append(value if isinstance(value, list) else [] if value is None else [value])
    items = vector_of(lists[0] if len(lists) == 1 else [item for own in lists for item in own])
    return Lists(offsets_of(list(map(len, lists))), items, vector.nulls())


@pure_operator("as list", "value: Any", "List", on_vectors=True)
def _scalars_in_lists(vector: Vector) -> Vector:
    if isinstance(vector, Lists):
        return vector
    values = [vector.value] if isinstance(vector, Constant) else vector.to_list()
    lists = [v if v is None or isinstance(v, list) else [v] for v in values]
    return Constant(lists[0], len(vector)) if isinstance(vector, Constant) else Plain(lists)


def list_chunks(
    source: Evaluator, batch: Batch, context: Context, what: str | None, most: int
) -> Iterator[tuple[int, Lists]]:
    """Evaluate lists, and give them about `most` items at a time, each time with the first row.

    The lengths seen so far decide how many rows to evaluate next, which bounds the memory.
    """
    if batch.size == 1:
        yield 0, as_lists(source(batch, context), what)
        return
    first, count = 0, _FIRST_ROWS
    while first < batch.size:
        vector = source(
            batch if count >= batch.size and not first else batch.slice(first, first + count),
            context,
        )
        if isinstance(vector, Lists):
            lengths = vector.lengths()
        else:
            lengths = as_array([len(v) if isinstance(v, list) else 1 for v in vector.to_list()])
        for start, stop in chunks_by_weight(lengths, most):
            yield first + start, as_lists(vector.slice(start, stop), what)
        first, count = first + count, min(16 * count, count * most // int(lengths.sum() + 1) + 1)


@compiles(p.Unwind)
def _unwind(step: p.Unwind, compiler: Compiler) -> Operator:
    source, unread = compiler.expression(step.source), compiler.unread

    def run(stream: Stream, context: Context) -> Stream:
        most = context.settings.batch_size
        for batch in stream:
            for first_row, lists in list_chunks(source, batch, context, None, most):
                for start in range(0, len(lists.items), most):
                    context.job.check()
                    items = lists.items.slice(start, start + most)
                    counts = np.diff(lists.offsets.clip(start, start + len(items)))
                    result = batch.take(owners(counts) + first_row, unread)
                    result.columns[step.item] = items
                    yield result

    return run


class _Loop:
    """Evaluates a source, and gives its items as batches with the outer slots that a body reads."""

    def __init__(
        self,
        variable: str,
        source: s.Expression,
        body: tuple[s.Expression | None, ...],
        compiler: Compiler,
    ) -> None:
        self._variable = variable
        self._source = compiler.expression(source)
        self._slots = s.variables(body)

    def items(self, batch: Batch, context: Context) -> Iterator[tuple[Lists, Array, Batch]]:
        """For each chunk of rows: its lists, the list that each item is in, and the items."""
        outer, most = batch.select(self._slots), context.settings.batch_size
        for first_row, lists in list_chunks(self._source, batch, context, "IN", most):
            context.job.check()
            rows = owners(lists.lengths())
            items = outer.take(rows + first_row)
            items.columns[self._variable] = lists.items
            yield lists, rows, items


@compiles(s.Comprehension)
def _comprehension(loop: s.Comprehension, compiler: Compiler) -> Evaluator:
    each = _Loop(loop.variable, loop.source, (loop.where, loop.result), compiler)
    where = loop.where and compiler.expression(loop.where)
    result = compiler.expression(loop.result or s.Variable(loop.variable))

    def evaluate(batch: Batch, context: Context) -> Vector:
        parts, held = [], 0
        for lists, rows, items in each.items(batch, context):
            if where and items.size:
                kept = rows_that_are(where(items, context), True)
                rows, items = rows[kept], items.take(kept)
            values = result(items, context) if items.size else Plain([])
            offsets = offsets_of(np.bincount(rows, minlength=len(lists)))
            parts.append(Lists(offsets, values, lists.missing))
            held += bytes_of(values)
            context.reserve(2 * held, "The list comprehension")
        return concat(parts)

    return evaluate


@compiles(s.Quantifier)
def _quantifier(loop: s.Quantifier, compiler: Compiler) -> Evaluator:
    each = _Loop(loop.variable, loop.source, (loop.where,), compiler)
    where = compiler.expression(loop.where)

    def evaluate(batch: Batch, context: Context) -> Vector:
        parts = []
        for lists, rows, items in each.items(batch, context):
            tests = where(items, context) if items.size else Plain([])
            true, false = (
                np.bincount(rows[rows_that_are(tests, wanted)], minlength=len(lists))
                for wanted in (True, False)
            )
            answer, settled = _quantify(loop.kind, true, false)
            unknown = ~settled & (true + false < lists.lengths())
            parts.append(Primitives(answer, unknown | ~lists.present()))
        return concat(parts)

    return evaluate


def _quantify(kind: str, true: Array, false: Array) -> tuple[Mask, Mask]:
    """The answer if no test were null, and where no null could change it."""
    if kind == "all":
        return false == 0, false > 0
    if kind == "single":
        return true == 1, true > 1
    return (true > 0) == (kind == "any"), true > 0


@compiles(s.Reduce)
def _reduce(loop: s.Reduce, compiler: Compiler) -> Evaluator:
    initial, source, step = map(compiler.expression, (loop.initial, loop.source, loop.step))
    slots = s.variables(loop.step)

    def fold(lists: Lists, active: Batch, context: Context) -> Vector:
        """Take the first items of all lists together, then the second, until each list ends."""
        lengths, pieces = lists.lengths(), []
        rows, done = np.arange(len(lists)), 0
        for length in np.unique(lengths).tolist():
            starts = compact(lists.offsets[rows])
            for index in range(done, length):
                context.job.check()
                nth = [i + index for i in starts] if isinstance(starts, list) else starts + index
                active.columns[loop.variable] = lists.items.take(nth)
                active.columns[loop.accumulator] = totals = step(active, context)
                context.reserve(3 * bytes_of(totals), "reduce()")  # it may double at each step
            ended, going = (
                np.flatnonzero(lengths[rows] == length),
                np.flatnonzero(lengths[rows] > length),
            )
            pieces.append((pick(rows, ended), active.columns[loop.accumulator].take(ended)))
            rows, active, done = rows[going], active.take(going), length
        totals = scatter(len(lists), pieces)
        return totals if lists.missing is None else totals.masked(lists.missing)

    def evaluate(batch: Batch, context: Context) -> Vector:
        outer = batch.select(slots)
        outer.columns[loop.accumulator] = initial(batch, context)
        parts = list_chunks(source, batch, context, "IN", 16 * context.settings.batch_size)
        return concat(
            [fold(lists, outer.slice(row, row + len(lists)), context) for row, lists in parts]
        )

    return evaluate
