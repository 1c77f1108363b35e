"""Filter, projection, SKIP and LIMIT, sorting with top-k, and DISTINCT."""

from __future__ import annotations

from collections.abc import Callable

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, join_batches
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.memory import Buffer
from minigds.engine.truth import rows_that_are
from minigds.errors import ArgumentError
from minigds.planner import plan as p
from minigds.values.grouping import group_rows, sort_rows
from minigds.values.text import literal
from minigds.values.vectors import Maps


@compiles(p.Filter)
def _filter(step: p.Filter, compiler: Compiler) -> Operator:
    condition, unread = compiler.expression(step.condition), compiler.unread

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            rows = rows_that_are(condition(batch, context), True)
            if len(rows):
                yield batch if len(rows) == batch.size else batch.take(rows, unread)

    return run


@compiles(p.Project)
def _project(step: p.Project, compiler: Compiler) -> Operator:
    assignments = compiler.assignments(step.assignments)

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            for slot, evaluate in assignments:
                batch.columns[slot] = evaluate(batch, context)
            yield batch

    return run


@compiles(p.Drop)
def _drop(step: p.Drop, compiler: Compiler) -> Operator:
    def drop(batch: Batch) -> Batch:
        for slot in step.slots:
            batch.columns.pop(slot, None)
        for slot, keys in step.narrowed:
            if isinstance(maps := batch.columns.get(slot), Maps):
                fields = {key: field for key, field in maps.fields.items() if key in keys}
                batch.columns[slot] = Maps(fields, maps.size, maps.missing)
        return batch

    return lambda stream, context: map(drop, stream)


def row_count(
    count: s.Expression, what: str, compiler: Compiler, least: int = 0
) -> Callable[[Context], int]:
    evaluate = compiler.expression(count)

    def value(context: Context) -> int:
        number = evaluate(Batch(1, {}), context).get(0)
        if type(number) is not int or number < least:
            raise ArgumentError(
                f"{what} must be an integer of at least {least}, not {literal(number)}."
            )
        return number

    return value


@compiles(p.Skip)
def _skip(step: p.Skip, compiler: Compiler) -> Operator:
    count = row_count(step.count, "SKIP", compiler)

    def run(stream: Stream, context: Context) -> Stream:
        left = count(context)
        for batch in stream:
            if left < batch.size:
                yield batch.slice(left, batch.size) if left else batch
            left = max(left - batch.size, 0)

    return run


@compiles(p.Limit)
def _limit(step: p.Limit, compiler: Compiler) -> Operator:
    count = row_count(step.count, "LIMIT", compiler)

    def run(stream: Stream, context: Context) -> Stream:
        left = count(context)
        while left > 0 and (batch := next(stream, None)):
            yield batch if batch.size <= left else batch.slice(0, left)
            left -= batch.size

    return run


@compiles(p.Sort)
def _sort(step: p.Sort, compiler: Compiler) -> Operator:
    counts = [row_count(count, "SKIP or LIMIT", compiler) for count in step.counts]

    def in_order(batches: list[Batch], limit: int | None) -> Batch:
        batch = join_batches(batches)
        return batch.take(
            sort_rows([(batch.columns[k.name], down) for k, down in step.keys], limit)
        )

    def run(stream: Stream, context: Context) -> Stream:
        limit = sum(count(context) for count in counts) if counts else None
        buffer = Buffer(context, "ORDER BY")
        for batch in stream:
            buffer.add(batch)
            if limit and buffer.size > 2 * limit + context.settings.batch_size:
                buffer.add(in_order(buffer.release(), limit))
        if buffer.size:
            yield from in_order(buffer.release(), limit).pieces(context.settings.batch_size)

    return run


@compiles(p.Distinct)
def _distinct(step: p.Distinct, compiler: Compiler) -> Operator:
    slots = [key.name for key in step.keys]

    def run(stream: Stream, context: Context) -> Stream:
        # Waiting until the new rows are as many as those seen keeps the total work linear.
        seen, waiting = Buffer(context, "DISTINCT"), Buffer(context, "DISTINCT")
        while (batch := next(stream, None)) or waiting.size:
            if batch:
                waiting.add(batch)
            if not batch or waiting.size >= seen.size:
                new = join_batches(waiting.release())
                keys = join_batches([*seen.batches, new.select(slots)])
                firsts = group_rows(list(keys.columns.values()), keys.size).firsts
                if len(firsts) > seen.size:
                    new = new.take(firsts[seen.size :] - seen.size)
                    seen.add(new.select(slots))
                    yield from new.pieces(context.settings.batch_size)

    return run
