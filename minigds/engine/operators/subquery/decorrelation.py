"""Decorrelation: running a subquery that sorts, cuts or aggregates for many outer rows at once.

Such a subquery is defined one outer row at a time. Here the outer row's number is the leading key
of each of those steps, which gives the same rows without the cost of a run for each.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, integers, join_batches
from minigds.engine.compiler import Compiler, Operator
from minigds.engine.context import Context
from minigds.engine.library import Library
from minigds.engine.memory import Buffer
from minigds.engine.operators.read.project import row_count
from minigds.planner import plan as p
from minigds.planner.effects import is_repeatable
from minigds.values.arrays import Rows
from minigds.values.concat import scatter
from minigds.values.vectors import Constant, Vector

_Stage = Callable[[Stream, Context, Batch], Stream]  # the last is the outer rows

_READS_ALL = (p.Aggregate, p.Sort)
_KEYED_BY_ROW = (*_READS_ALL, p.Distinct, p.Skip, p.Limit, p.Restore)  # as `_stage` does
_MOST_STEPS = 30


def can_decorrelate(nested: p.Nested, library: Library) -> bool:
    """Only if one outer row's matches are few enough to hold, and no LIMIT would end them early.

    Up to two hops give about as many rows as the graph has relationships. More may give far more.
    """
    steps = [tree for tree in s.walk(nested) if isinstance(tree, p.Step)]
    is_complete = False
    for step in nested.steps:
        if isinstance(step, p.Skip | p.Limit) and not is_complete:
            return False
        if isinstance(step, _READS_ALL) or step.flow in ("lookup", "search"):
            is_complete = isinstance(step, _READS_ALL)
    flows = [step.flow for step in steps if not isinstance(step, (*_KEYED_BY_ROW, p.Apply))]
    return (
        len(steps) <= _MOST_STEPS
        and set(flows) <= {"map", "lookup"}
        and flows.count("lookup") <= 2
        and is_repeatable(nested, library)
    )


class Decorrelated:
    def __init__(self, nested: p.Nested, compiler: Compiler) -> None:
        self._row = nested.row
        self._compiler = compiler
        self._stages = [self._stage(step) for step in nested.steps]

    def run(self, outer: Batch, context: Context) -> Stream:
        """`outer` has each row's number in the subquery's slot for it."""
        stream: Stream = iter((Batch(outer.size, outer.columns.copy()),))
        for stage in self._stages:
            stream = stage(stream, context, outer)
        return stream

    def _stage(self, step: p.Step) -> _Stage:
        row = s.Variable(self._row)
        match step:
            case p.Restore(slots):
                return functools.partial(self._restore, [slot.name for slot in slots])
            case p.Skip() | p.Limit():
                count = row_count(step.count, type(step).__name__.upper(), self._compiler)
                is_limit = isinstance(step, p.Limit)
                return self._by_whole_rows(functools.partial(self._cut, count, is_limit))
            case p.Sort(keys):
                return self._by_whole_rows(self._operator(p.Sort(((row, False), *keys))))
            case p.Distinct(keys) | p.Aggregate(keys):
                keyed = self._by_whole_rows(self._operator(replace(step, keys=(row, *keys))))
                if keys or isinstance(step, p.Distinct):
                    return keyed
                return functools.partial(self._one_for_each, keyed, self._operator(step))
            case _:
                plain = self._operator(step)
                return lambda stream, context, outer: plain(stream, context)

    def _operator(self, step: p.Step) -> Operator:
        return self._compiler.operator(step, frozenset())

    def _by_whole_rows(self, operator: Operator) -> _Stage:
        """Run an operator on chunks that split no outer row, which bounds the memory."""

        def run(stream: Stream, context: Context, outer: Batch) -> Stream:
            held = Buffer(context, "The subquery")
            for batch in stream:
                rows = integers(batch.columns[self._row])
                if held.size >= context.settings.batch_size and rows[0] != rows[-1]:
                    complete = int(rows.searchsorted(rows[-1]))
                    held.add(batch.slice(0, complete))
                    yield from operator(iter(held.release()), context)
                    batch = batch.slice(complete, batch.size)
                held.add(batch)
            yield from operator(iter(held.release()), context)

        return run

    def _cut(
        self, count: Callable[[Context], int], is_limit: bool, stream: Stream, context: Context
    ) -> Stream:
        number, batch = count(context), join_batches(list(stream))
        if batch.size:
            rows = integers(batch.columns[self._row])
            is_leading = np.arange(batch.size) - rows.searchsorted(rows) < number
            if len(kept := np.flatnonzero(is_leading == is_limit)):
                yield batch.take(kept)

    def _one_for_each(
        self, keyed: _Stage, unkeyed: Operator, stream: Stream, context: Context, outer: Batch
    ) -> Stream:
        """An aggregation without keys gives a row even where it has no input."""
        found = join_batches(list(keyed(stream, context, outer)))
        if found.size < outer.size:
            every, (of_nothing,) = np.arange(outer.size), unkeyed(iter(()), context)
            columns = {self._row: outer.columns[self._row]}
            for slot, vector in of_nothing.columns.items():
                pieces: list[tuple[Rows, Vector]] = [(every, Constant(vector.get(0), outer.size))]
                if found.size:
                    pieces.append((integers(found.columns[self._row]), found.columns[slot]))
                columns[slot] = scatter(outer.size, pieces)
            found = Batch(outer.size, columns)
        yield found

    def _restore(self, slots: list[str], stream: Stream, context: Context, outer: Batch) -> Stream:
        for batch in stream:
            rows = integers(batch.columns[self._row])
            batch.columns.update(outer.select(slots).take(rows).columns)
            yield batch
