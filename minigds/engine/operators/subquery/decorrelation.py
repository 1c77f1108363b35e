"""Decorrelation: running a subquery for many outer rows at once, whatever its body holds.

A subquery is defined one outer row at a time. Here each row carries the number of its outer row,
and rows stay in that order. Most steps need not know. For those that work on a whole table, which
sort, cut, aggregate or remove duplicates, that number is the leading key.

    MATCH (a) CALL (a) { MATCH (a)-->(b) RETURN b ORDER BY b.age LIMIT 1 }

runs as one Expand, a Sort by (outer row, b.age), and a cut to the first row of each outer row.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, compact, integer_vector, integers
from minigds.engine.compiler import Compiler, Operator
from minigds.engine.context import Context
from minigds.engine.library import Library
from minigds.engine.operators.read.project import row_count
from minigds.engine.operators.write.eager import in_chunks, row_by_row
from minigds.jobs import Job
from minigds.planner import plan as p
from minigds.planner.effects import is_irreversible, is_repeatable
from minigds.values.concat import concat
from minigds.values.types import Value
from minigds.values.vectors import Constant

Stage: TypeAlias = Callable[[Stream, Context, Batch], Stream]
"""An operator that is also given the outer rows."""

Interceptor: TypeAlias = Callable[[int, Operator, Stream, Context], Stream]
"""Runs the operator of the step with this index, or something in its place."""

_KEYED = (p.Aggregate, p.Distinct, p.Sort, p.Skip, p.Limit, p.Restore)
_MOST_STEPS = 100  # each is a few generators, and takes frames of Python's stack

# A search under a LIMIT: how many outer rows run together, and the CPU seconds that they may take.
_FIRST_CHUNK, _LARGEST_CHUNK = 128, 4096
_SECONDS_PER_CHUNK, _SECONDS_PER_ROW = 0.01, 0.0001


def obstacle(steps: p.Steps, library: Library) -> str | None:
    """Why the steps cannot run for many outer rows at once, if they cannot."""
    if len(steps) > _MOST_STEPS:
        return "it is very long"
    if any(step.flow == "table" for step in steps) and is_irreversible(steps, library):
        return "it calls code with side effects"
    for index, step in enumerate(steps):
        if step.flow == "table" and not isinstance(step, _KEYED):
            return f"{type(step).__name__} needs a table of its own"
        if isinstance(step, p.Skip | p.Limit) and not is_repeatable(step, library):
            return "its SKIP or LIMIT may vary"
        if _writes(steps[:index]) and "search" in _flows_cut_short(steps, index):
            return "its LIMIT ends a search that follows a write"
    return None


def _writes(root: p.Steps) -> bool:
    return any(map(p.changes_state, s.find(root, p.Step)))


def _flows_cut_short(steps: p.Steps, index: int) -> set[str]:
    """If this step is a LIMIT: the flows of the steps that would stop when it has its rows."""
    streaming = itertools.takewhile(
        lambda step: not isinstance(step, p.Aggregate | p.Sort) and not _writes((step,)),
        reversed(steps[:index]),
    )
    return {step.flow for step in streaming} if isinstance(steps[index], p.Limit) else set()


class Decorrelated:
    def __init__(self, nested: p.Nested, compiler: Compiler) -> None:
        self._nested, self._row, steps = nested, nested.row, nested.steps
        self._compiler = compiler
        self._stages = [
            self._stage(step, frozenset(following.slots if isinstance(following, p.Drop) else ()))
            for step, following in itertools.zip_longest(steps, steps[1:])
        ]
        self._stopping_limits = {
            index: row_count(step.count, "LIMIT", compiler)
            for index, step in enumerate(steps)
            if isinstance(step, p.Limit)
            and _flows_cut_short(steps, index) - {"map"}
            and not _writes(steps[:index])
        }

    def run(
        self,
        outer: Batch,
        context: Context,
        intercept: Interceptor | None = None,
        stop: int | None = None,
    ) -> Stream:
        """The steps up to `stop`. `outer` has consecutive numbers in the subquery's slot `row`."""
        stop = len(self._stages) if stop is None else stop
        stream: Stream = iter((Batch(outer.size, outer.columns.copy()),))
        limit = max((index for index in self._stopping_limits if index < stop), default=-1)
        if limit >= 0:
            search = functools.partial(self.run, intercept=intercept, stop=limit)
            count = self._stopping_limits[limit](context)
            limited = _LimitedSearch(search, count, self._nested, context).run(outer)
            stream = self._watched(self._nested.steps[limit], lambda *_: limited)(stream, context)
        for index in range(limit + 1, stop):
            bound = functools.partial(_run_stage, self._stages[index], outer)
            stream = (
                intercept(index, bound, stream, context) if intercept else bound(stream, context)
            )
        return stream

    def _watched(self, step: p.Step, run: Operator) -> Operator:
        return self._compiler.watch(step, run) if self._compiler.watch else run

    def _stage(self, step: p.Step, unread: frozenset[str]) -> Stage:
        if not isinstance(step, _KEYED):
            plain = self._compiler.operator(step, unread)
            return lambda stream, context, outer: plain(stream, context)
        keyed = self._keyed(step)
        return lambda stream, context, outer: self._watched(
            step, functools.partial(_run_stage, keyed, outer)
        )(stream, context)

    def _keyed(self, step: p.Step) -> Stage:
        row = s.Variable(self._row)
        match step:
            case p.Restore(slots):
                return functools.partial(self._restore, [slot.name for slot in slots])
            case p.Skip() | p.Limit():
                count = row_count(step.count, type(step).__name__.upper(), self._compiler)
                return lambda stream, context, outer: _Cut(self._row, count(context)).run(
                    stream, leading=isinstance(step, p.Limit)
                )
            case p.Sort(keys):
                by_row: p.Step = p.Sort(((row, False), *keys))
            case p.Distinct(keys) | p.Aggregate(keys):
                by_row = replace(step, keys=(row, *keys))
        # PROFILE measures the whole stage as the step, so both operators are made from copies.
        one, many = (self._compiler.operator(own, frozenset()) for own in (replace(step), by_row))

        def run(stream: Stream, context: Context, outer: Batch) -> Stream:
            """An outer row that may span batches runs alone, so its operator need hold little."""
            for number, own in itertools.groupby(self._split(stream), operator.itemgetter(0)):
                batches = map(operator.itemgetter(1), own)
                for batch in many(batches, context) if number is None else one(batches, context):
                    if number is not None:
                        batch.columns[self._row] = Constant(number, batch.size)
                    yield batch

        def one_for_each(stream: Stream, context: Context, outer: Batch) -> Stream:
            """An aggregation without keys gives a row even where it has no input."""
            of_nothing = {
                slot: v.get(0) for slot, v in next(one(iter(()), context)).columns.items()
            }
            first = outer.columns[self._row].get(0)
            found = run(stream, context, outer)
            yield from padded(found, self._row, range(first, first + outer.size), of_nothing)

        return one_for_each if isinstance(step, p.Aggregate) and not step.keys else run

    def _split(self, stream: Stream) -> Iterator[tuple[int | None, Batch]]:
        """Each batch's first outer row, the whole ones in its middle, and its last."""
        for batch in stream:
            rows = integers(batch.columns[self._row])
            head, tail = int(rows.searchsorted(rows[0], "right")), int(rows.searchsorted(rows[-1]))
            yield int(rows[0]), batch.slice(0, head)
            if head < tail:
                yield None, batch.slice(head, tail)
            if tail:
                yield int(rows[-1]), batch.slice(tail, batch.size)

    def _restore(self, slots: list[str], stream: Stream, context: Context, outer: Batch) -> Stream:
        for batch in stream:
            rows = integers(batch.columns[self._row]) - outer.columns[self._row].get(0)
            batch.columns.update(outer.select(slots).take(rows).columns)
            yield batch


def _run_stage(stage: Stage, outer: Batch, stream: Stream, context: Context) -> Stream:
    return stage(stream, context, outer)


def padded(stream: Stream, row: str, every: range, filler: Mapping[str, Value]) -> Stream:
    """A left outer join: the filler's columns, with its values for each outer row that has none."""
    done = every.start
    for found in stream:
        found, rows = found.select((row, *filler)), integers(found.columns[row])
        counts = np.bincount(rows - done + 1)  # from `done - 1`, which has had a row already
        if not counts[1:].all():
            times = np.maximum(counts, np.arange(len(counts)) > 0)
            matched = np.repeat(counts > 0, times)
            indexes = np.where(matched, matched.cumsum() - 1, -1)
            columns = {row: integer_vector(np.repeat(np.arange(len(counts)), times) + done - 1)}
            for slot, value in filler.items():
                own = found.columns[slot]
                columns[slot] = (
                    own.take_or_null(indexes)
                    if value is None
                    else concat([Constant(value, 1), own]).take(indexes + 1)
                )
            found = Batch(len(indexes), columns)
        done = int(rows[-1]) + 1
        yield found
    if size := every.stop - done:
        numbers = integer_vector(compact(np.arange(done, every.stop)))
        yield Batch(size, {row: numbers} | {slot: Constant(v, size) for slot, v in filler.items()})


class _Cut:
    """SKIP or LIMIT for each outer row."""

    def __init__(self, slot: str, count: int) -> None:
        self._slot, self._count = slot, count
        self.last_row, self._seen = -1, 0

    @property
    def is_full(self) -> bool:
        """Whether the last outer row met has had its leading rows."""
        return self.last_row < 0 or self._seen >= self._count

    def run(self, stream: Stream, leading: bool) -> Stream:
        return (kept for batch in stream for kept in self.keep(batch, leading))

    def keep(self, batch: Batch, leading: bool) -> Stream:
        rows = integers(batch.columns[self._slot])
        ranks = np.arange(batch.size) - rows.searchsorted(rows)
        ranks[: rows.searchsorted(self.last_row, "right")] += self._seen
        self.last_row, self._seen = int(rows[-1]), int(ranks[-1]) + 1
        kept = np.flatnonzero((ranks < self._count) == leading)
        return (batch if len(kept) == batch.size else batch.take(kept)).pieces(batch.size)


class _Overrun(BaseException):
    """Unwinds a search, through any code that handles errors."""


class _TimedJob:
    """A job whose checks also end a search that has overrun, as soon as its cut can resume."""

    def __init__(self, job: Job, cut: _Cut, seconds: float) -> None:
        self._job, self._cut = job, cut
        self.ends = time.process_time() + seconds

    def check(self) -> None:
        self._job.check()
        if self._cut.is_full and time.process_time() > self.ends:
            raise _Overrun(self)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._job, name)


class _LimitedSearch:
    """Steps followed by a LIMIT, which alone would stop each outer row's search early.

    Together they cannot, and one row's matches may be without number. So a chunk of outer rows
    gets the time that its rows would take apart, and then starts anew after the last full row.
    """

    def __init__(
        self,
        search: Callable[[Batch, Context], Stream],
        limit: int,
        nested: p.Nested,
        context: Context,
    ) -> None:
        self._search, self._limit, self._nested, self._context = search, limit, nested, context
        self._seconds_per_row = _SECONDS_PER_ROW

    def run(self, outer: Batch) -> Stream:
        if self._limit:
            yield from in_chunks(outer, self._together, self._apart, _FIRST_CHUNK, _LARGEST_CHUNK)

    def _together(self, chunk: Batch) -> Generator[Batch, None, int]:
        cut, first = _Cut(self._nested.row, self._limit), chunk.columns[self._nested.row].get(0)
        seconds = _SECONDS_PER_CHUNK + self._seconds_per_row * chunk.size
        job = _TimedJob(self._context.job, cut, seconds if chunk.size > 1 else math.inf)
        try:
            for batch in self._search(chunk, replace(self._context, job=cast(Job, job))):
                paused = time.process_time()
                yield from cut.keep(batch, leading=True)
                job.ends += time.process_time() - paused
                if cut.is_full and cut.last_row == first + chunk.size - 1:
                    break
                job.check()
        except _Overrun as overrun:
            if overrun.args[0] is not job:
                raise
            return max(cut.last_row + 1 - int(first), 0)
        return chunk.size

    def _apart(self, chunk: Batch) -> Stream:
        started, why = time.process_time(), "each row's search stops early at its LIMIT"
        rows = row_by_row(chunk, self._context, self._nested, why)
        yield from (batch for row in rows for batch in self._together(row))
        self._seconds_per_row = max((time.process_time() - started) / chunk.size, _SECONDS_PER_ROW)
