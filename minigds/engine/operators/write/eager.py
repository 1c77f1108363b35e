"""How every writing operator runs: eagerly, and in batches where no two rows conflict.

A writing clause reads all its input before it writes (Neo4j's Eager operator), and is defined row
by row. `planner/effects.py` says which reads and writes may conflict; here the rows at hand decide.
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Generator, Iterable, Iterator

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, coalesce
from minigds.engine.compiler import Compiler, Operator
from minigds.engine.context import Context
from minigds.engine.entities import holds_entities
from minigds.engine.memory import Buffer
from minigds.engine.write_log import entity_keys
from minigds.errors import Error, StorageError, TerminatedError
from minigds.planner import plan as p
from minigds.planner.effects import Effect
from minigds.values.arrays import Array
from minigds.values.vectors import Nodes, Plain, Relationships, Vector, arrays_of

_BATCHES_WRITTEN_TOGETHER = 16
_SMALLEST_CHUNK = 16
_FEWEST_TOGETHER = 8  # fewer rows take less time than the logging and validation of an attempt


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


def row_by_row(batch: Batch, context: Context, step: s.Tree, why: str) -> Iterator[Batch]:
    """The last resort. PROFILE shows the reason beside the step."""
    if batch.size == 1:
        return iter((batch,))
    context.note_row_by_row(step, why, batch.size)
    return context.job.watch(batch.single_rows())


def in_chunks(
    batch: Batch,
    together: Callable[[Batch], Generator[Batch, None, int]],
    apart: Callable[[Batch], Iterable[Batch]],
    size: int,
    largest: int,
) -> Stream:
    """Run rows in chunks that may fail, with exponential back-off.

    `together` returns how many of a chunk's leading rows it has done. Chunks grow while it does
    them all, and shrink otherwise. If the smallest fail too, ever more rows go to `apart`, which
    cannot fail. So the work that is wasted stays a small part of the whole.
    """
    start, patience = 0, _SMALLEST_CHUNK
    while start < batch.size:
        chunk = batch.slice(start, start + size)
        done = yield from together(chunk)
        start += done
        if done == chunk.size:
            size, patience = min(2 * size, largest), max(patience // 2, _SMALLEST_CHUNK)
        elif chunk.size > _SMALLEST_CHUNK:
            size = max(chunk.size // 4, _SMALLEST_CHUNK)
        elif start < batch.size:
            yield from apart(batch.slice(start, start + patience))
            start, patience = start + patience, 2 * patience


class ConflictError(Exception):
    """Rows that ran together have affected each other. The message says how."""


def optimistically(
    batch: Batch,
    context: Context,
    step: s.Tree,
    attempt: Callable[[Batch], list[Batch]],
    run_row: Callable[[Batch], Iterable[Batch]],
) -> Stream:
    """Write chunks of rows together, and roll back each attempt that raises.

    An error may come of running out of turn. If it is real, its row raises it again when alone.
    """
    if batch.size < _FEWEST_TOGETHER:
        return (part for row in batch.single_rows() for part in run_row(row))
    why = ""

    def together(chunk: Batch) -> Generator[Batch, None, int]:
        nonlocal why
        counters, log = copy.copy(context.counters), context.write_log
        logged, roll_back = len(log.writes) if log else 0, context.graph.savepoint()
        try:
            results = attempt(chunk)
        except (TerminatedError, StorageError):
            raise
        except (ConflictError, Error) as error:
            why = str(error) if isinstance(error, ConflictError) else "a row fails"
            roll_back()
            context.counters.restore(counters)
            if log:
                del log.writes[logged:]
            return 0
        yield from results
        return chunk.size

    def apart(chunk: Batch) -> Stream:
        return (part for row in row_by_row(chunk, context, step, why) for part in run_row(row))

    return in_chunks(batch, together, apart, batch.size, batch.size)


def real_conflicts(conflicts: Iterable[Effect], batch: Batch, context: Context) -> list[Effect]:
    """The conflicts that remain once it is known which subjects are maps, and not entities."""

    @functools.cache
    def is_plain_data(tree: object) -> bool:
        match tree:
            case s.Variable(slot):
                return slot in batch.columns and not holds_entities(batch.columns[slot])
            case s.Parameter(name):
                value = context.parameters[name]
                return not holds_entities(value if isinstance(value, Vector) else Plain([value]))
            case s.Property(s.Variable() as owner) if not is_plain_data(owner):
                return subject_keys(owner, batch) is not None  # a stored value is never an entity
            case s.Comprehension(source=source, result=None):
                return is_plain_data(source)
            case s.Constant():
                return True
            case s.Tree() | tuple():
                parts = tree if isinstance(tree, tuple) else s.parts(tree)
                return not isinstance(tree, p.Nested) and all(map(is_plain_data, parts))
        return True

    return [e for e in conflicts if e.subject is None or not is_plain_data(e.subject)]


def subject_keys(subject: s.Expression | None, batch: Batch) -> Array | None:
    """The entity that a subject stands for in each row, if a column holds just that."""
    if not isinstance(subject, s.Variable) or subject.name not in batch.columns:
        return None
    vector = arrays_of(batch.columns[subject.name])
    for kind in (Nodes, Relationships):
        if isinstance(vector, kind):
            return entity_keys(vector.ids, kind is Nodes)
    return None
