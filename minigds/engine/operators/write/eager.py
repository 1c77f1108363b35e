"""How every writing operator runs: eagerly, and in batches where no two rows conflict.

A writing clause reads all its input before it writes (Neo4j's Eager operator), and is defined row
by row. `planner/effects.py` says which reads and writes may conflict; here the rows at hand decide.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, coalesce
from minigds.engine.compiler import Compiler, Operator
from minigds.engine.context import Context
from minigds.engine.entities import (
    holds_entities,
)
from minigds.engine.memory import Buffer
from minigds.planner.effects import Effect

_BATCHES_WRITTEN_TOGETHER = 16


def drain(stream: Stream, context: Context) -> Stream:
    """Read a stream to its end now. The batches are given up one by one, which frees them."""
    buffer = Buffer(context, "The input of a clause that writes")
    for batch in stream:
        buffer.add(batch)
    batches = buffer.release()[::-1]
    return (batches.pop() for _ in range(len(batches)))


def eagerly(write: Callable[[Batch, Context], Iterable[Batch]], compiler: Compiler) -> Operator:
    unread = compiler.unread

    def run(stream: Stream, context: Context) -> Stream:
        size = context.settings.batch_size
        together = _BATCHES_WRITTEN_TOGETHER * size
        results: list[Batch] = []
        for batch in coalesce(drain(stream, context), together, together):
            context.job.check()
            for result in coalesce(write(batch, context), size, size):
                for slot in unread:
                    result.columns.pop(slot, None)
                results += result.pieces(size)
        return iter(results)

    return run


def runs_together(batch: Batch, context: Context, conflicts: Callable[[], list[Effect]]) -> bool:
    return batch.size == 1 or (context.settings.optimise and not real_conflicts(conflicts(), batch))


def row_by_row(batch: Batch, context: Context) -> Iterator[Batch]:
    for row in batch.single_rows():
        context.job.check()
        yield row


def real_conflicts(conflicts: Iterable[Effect], batch: Batch) -> list[Effect]:
    """The conflicts that remain once it is known which subjects are maps, and not entities."""
    return [effect for effect in conflicts if not _is_plain_data(effect.subject, batch)]


def _is_plain_data(subject: s.Expression | None, batch: Batch) -> bool:
    """Whether reading its properties touches only a plain map or list, and not the graph."""
    while True:
        match subject:
            case s.Property(inner) | s.Operation("[]", (inner, _)):
                subject = inner
            case s.Variable(slot) if slot in batch.columns:
                return not holds_entities(batch.columns[slot])
            case _:
                return isinstance(subject, s.Constant)
