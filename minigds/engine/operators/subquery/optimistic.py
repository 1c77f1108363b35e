"""Optimistic concurrency control between the outer rows of a subquery that writes.

    UNWIND $rows AS row CALL (row) { MERGE (a:A {k: row.k}) SET a += row }

is defined row by row, and by its text alone one row's SET may change what the next row's MERGE
finds. In practice rows seldom affect each other. So each step runs for all outer rows at once,
while its reads and writes are recorded. `validation.py` then checks them, and `renumbering.py`
restores the order of new ids. A chunk that fails is rolled back, and tried again in smaller ones.

Two things keep everyday loads clear of conflicts. Updates are deferred until a step needs them,
and then all run in the order of their rows. And MERGEs of the same shape commute.
"""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, join_batches
from minigds.engine.compiler import Compiler, Operator
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.library import Library
from minigds.engine.operators.subquery.decorrelation import Decorrelated
from minigds.engine.operators.subquery.renumbering import (
    Creators,
    is_renumbered,
    may_see_ids,
    renumber,
)
from minigds.engine.operators.subquery.validation import History, Phase, differ
from minigds.engine.operators.write.eager import (
    ConflictError,
    drain,
    optimistically,
    real_conflicts,
    row_by_row,
    subject_keys,
)
from minigds.engine.operators.write.update import SetItem, assign, assignments_of
from minigds.engine.write_log import UNKNOWN_ROW, Access, WriteLog
from minigds.planner import plan as p
from minigds.planner.effects import Effect, Effects, is_irreversible, overlapping
from minigds.values.arrays import NO_ROWS, Array, Mask, as_array, offsets_of, stable_order
from minigds.values.grouping import group_rows
from minigds.values.vectors import Nodes, Primitives, Relationships

RowRunner: TypeAlias = Callable[[Batch, Context], Iterable[Batch]]

_NO_ITEMS = p.Update(())


class _Step:
    """A step, apart from the updates that it ends with."""

    def __init__(self, step: p.Step, compiler: Compiler) -> None:
        self.tree, self.bare = step, step
        updates: tuple[p.Update, ...] = ()
        if isinstance(step, p.Merge):
            self.bare = replace(step, on_create=_NO_ITEMS, on_match=_NO_ITEMS)
            updates = step.on_create, step.on_match
        elif isinstance(step, p.Update):
            self.bare, updates = _NO_ITEMS, (step,)
        self.updates = [[SetItem(item, compiler) for item in own.items] for own in updates]
        self.effects = Effects(self.bare, compiler.library)
        self.deferred = Effects(updates, compiler.library)
        self.shape = _shape(step, compiler.library)
        self.merge = (
            compiler.operator(self.bare, frozenset()) if isinstance(step, p.Merge) else None
        )


def _shape(step: p.Step, library: Library) -> tuple[Hashable, ...] | None:
    """What a MERGE of one node or relationship looks for. Two of one shape make the same things."""
    if not isinstance(step, p.Merge) or len(step.create.elements) > 1 or step.undirected:
        return None
    (element,), reads = step.create.elements, Effects(step.keys, library).reads
    entries = element.properties.entries if isinstance(element.properties, s.MapOf) else ()
    keys = sorted(key for key, _ in entries)
    if len(set(keys)) != len(step.keys) or any(e.part not in ("property", "label") for e in reads):
        return None
    if isinstance(element, p.NewNode):
        return None if element.computed else (frozenset(element.labels), tuple(keys))
    return (element.type, tuple(keys)) if isinstance(element.type, str) else None


class Optimistic:
    def __init__(self, nested: p.Nested, compiler: Compiler, run_row: RowRunner) -> None:
        self.nested, self.compiler, self._run_row = nested, compiler, run_row
        self.pipeline = Decorrelated(nested, compiler)
        self.steps = [_Step(step, compiler) for step in nested.steps]
        self.may_see_ids = may_see_ids(nested)
        self._is_irreversible = is_irreversible(nested, compiler.library)
        parts = [own for step in self.steps for own in (step.effects, step.deferred)]
        self.written = [effect for own in parts for effect in own.writes]
        self._conflicts = [
            effect for a, b in itertools.combinations(parts, 2) for effect in a.conflicts_with(b)
        ]
        self._defers = any(step.merge and any(step.updates) for step in self.steps)

    def run(self, outer: Batch, context: Context, tree: s.Tree) -> Stream:
        """`outer` has each row's number in the slot `row`. PROFILE puts any note beside `tree`."""
        if not self._defers and not real_conflicts(self._conflicts, outer, context):
            return self.pipeline.run(outer, context)
        if self._is_irreversible:
            rows = row_by_row(outer, context, tree, "it calls code with side effects")
            return (part for row in rows for part in self._run_row(row, context))

        def attempt(chunk: Batch) -> list[Batch]:
            own = _Attempt(self, chunk, context)
            results = own.run()
            if context.write_log:
                context.write_log.adopt(own.log, context.write_log.outer_rows(outer))
            return results

        return optimistically(
            outer, context, tree, attempt, lambda row: self._run_row(row, context)
        )


class OptimisticStep:
    """A step whose parts may conflict, run as a subquery of them with each row as an outer row."""

    def __init__(
        self, step: p.Step, parts: p.Steps, compiler: Compiler, run_row: RowRunner
    ) -> None:
        self._step, self._row = step, f"row of {id(step)}"
        unwatched = Compiler(compiler.library)  # the step is being measured already
        self._optimistic = Optimistic(p.Nested(parts, self._row), unwatched, run_row)

    def run(self, batch: Batch, context: Context) -> Stream:
        batch.columns[self._row] = Primitives(np.arange(batch.size))
        for result in self._optimistic.run(batch, context, self._step):
            del result.columns[self._row]
            yield result


@dataclass
class _Output:
    """The rows of a step whose updates are deferred."""

    index: int
    step: _Step
    batch: Batch
    rows: Array
    creates: Mask  # which rows of a MERGE count as creating
    is_assigned: bool = False


class _Attempt:
    def __init__(self, body: Optimistic, outer: Batch, context: Context) -> None:
        self._body, self._outer = body, outer
        self.log = WriteLog(body.nested.row)
        self._context = replace(context, write_log=self.log)
        self._history, self._phases = History(), itertools.count()
        self._pending: list[_Output] = []
        self._merges: dict[Hashable, list[_Output]] = defaultdict(list)
        state = context.graph.state
        self._creators = {
            "node ids": Creators(state.next_node_id),
            "relationship ids": Creators(state.next_relationship_id),
        }
        self._first_ids: dict[Hashable, int] = {}
        reads = [e for step in body.steps for e in step.effects.reads + step.deferred.reads]
        self._at_risk = set(real_conflicts(overlapping(reads, body.written), outer, context))

    def run(self) -> list[Batch]:
        body, context = self._body, self._context
        results = list(drain(body.pipeline.run(self._outer, context, self._run_step), context))
        self._assign_pending()
        self._history.validate(context.graph)
        nodes, relationships = (creators.in_order() for creators in self._creators.values())
        if is_renumbered(nodes) or is_renumbered(relationships):
            if any(write.effect.part == "deleted" for write in self.log.writes):
                raise ConflictError("it deletes, and creates in several clauses")
            if body.may_see_ids:
                raise ConflictError("it computes with the ids of what it creates")
            if self._history.sees_new_entities():
                raise ConflictError("it searches among what it creates")
            renumber(context.graph, nodes, relationships, results, self.log)
        return results

    def _run_step(self, index: int, run: Operator, stream: Stream, context: Context) -> Stream:
        step = self._body.steps[index]
        reads = [effect for effect in step.effects.reads if effect in self._at_risk]
        if self._pending and (reads or step.effects.writes):
            batches = list(drain(stream, context))
            if self._needs_pending(step, reads, batches):
                self._assign_pending()
            stream = iter(batches)
        phase, logged = Phase(next(self._phases), step.shape), len(self.log.writes)
        # What a search for nodes has read is known from its output, and all else from the input.
        finds = [effect for effect in reads if effect.part == "nodes" and effect.subject]
        # A MERGE's keys may read what its own updates set for an earlier row of one outer row.
        unknown = ("property", "label") if any(step.updates) else ()
        stream = self._recorded(stream, phase, [e for e in reads if e not in finds], unknown)
        if step.updates:
            run = functools.partial(self._defer, index)
            run = watch(step.tree, run) if (watch := self._body.compiler.watch) else run
        stream = run(stream, context)
        self._record_writes(phase, index, logged)
        return self._recorded(stream, phase, finds, ())

    def _recorded(
        self, stream: Stream, phase: Phase, reads: Sequence[Effect], unknown: Sequence[str]
    ) -> Stream:
        def record(batch: Batch) -> Batch:
            rows = self.log.outer_rows(batch)
            for effect in real_conflicts(reads, batch, self._context):
                own = np.full(batch.size, UNKNOWN_ROW) if effect.part in unknown else rows
                self._history.read(phase, Access(effect, subject_keys(effect.subject, batch), own))
            return batch

        for effect in reads:  # a search that gives no row has still searched
            if effect.part == "nodes":
                self._history.read(phase, Access(effect, NO_ROWS, NO_ROWS))
        return map(record, stream) if reads else stream

    def _record_writes(self, phase: Phase, index: int, logged: int) -> None:
        writes = self.log.writes[logged:]
        for part, creators in self._creators.items():
            rows = [write.rows for write in writes if write.effect.part == part]
            creators.add(np.concatenate([NO_ROWS, *rows]), index)
        is_shared = phase.shape and sum(s.shape == phase.shape for s in self._body.steps) > 1
        for write in writes:
            if is_shared:  # another MERGE of this shape may claim it for an earlier row
                write = write._replace(rows=np.full(len(write.rows), UNKNOWN_ROW))
            self._history.wrote(phase, write)

    def _needs_pending(self, step: _Step, reads: list[Effect], batches: list[Batch]) -> bool:
        """Whether the step may meet the deferred updates within one outer row.

        A search needs none: validation refuses any change to what it could have found.
        """
        deferred = [output.step.deferred for output in self._pending]
        written = [effect for own in deferred for effect in own.writes]
        read = [effect for own in deferred for effect in own.reads if effect in self._at_risk]
        return bool(overlapping(step.effects.writes, written + read)) or any(
            subject_keys(effect.subject, batch) is not None
            for batch in batches
            for effect in overlapping(reads, written)
        )

    def _defer(self, index: int, stream: Stream, context: Context) -> Stream:
        step, state = self._body.steps[index], context.graph.state
        first_ids = state.next_node_id, state.next_relationship_id
        batch = join_batches(
            list(step.merge(stream, context) if step.merge else drain(stream, context))
        )
        if batch.size:
            rows, creates = self.log.outer_rows(batch), np.ones(batch.size, bool)
            output = _Output(index, step, batch.select(batch.columns), rows, creates)
            if isinstance(step.tree, p.Merge):
                self._find_creators(output, step.tree, *first_ids)
            self._pending += [output] * any(step.updates)
        return batch.pieces(context.settings.batch_size)

    def _find_creators(self, output: _Output, merge: p.Merge, node: int, relationship: int) -> None:
        """The row that creates something is the first to meet it, in any MERGE of this shape."""
        key = output.step.shape or output.index
        of_nodes = isinstance(merge.create.elements[-1], p.NewNode)
        first_id = self._first_ids.setdefault(key, node if of_nodes else relationship)
        outputs = self._merges[key]
        outputs.append(output)
        met = np.concatenate([_merged_ids(own, of_nodes) for own in outputs])
        order = stable_order(np.concatenate([own.rows for own in outputs]))
        new = order[met[order].max(axis=1) >= first_id]
        firsts = new[group_rows([Primitives(met[new].max(axis=1))], len(new)).firsts]
        creates = np.zeros(len(met), bool)
        creates[firsts] = True
        bounds = offsets_of([own.batch.size for own in outputs])
        for own, start, stop in zip(outputs, bounds, bounds[1:], strict=False):
            if own.is_assigned and (own.creates != creates[start:stop]).any():
                raise ConflictError("it reads what one of two like MERGEs sets")
            own.creates = creates[start:stop]
            if len(outputs) > 1:
                places = np.flatnonzero(own.creates)
                creators = self._creators["node ids" if of_nodes else "relationship ids"]
                creators.claim(met[start:stop][places, 0], own.rows[places], own.index, places)
        if len(outputs) > 1:
            self._check_claimed_keys(output, met[-output.batch.size :, 0], of_nodes)

    def _check_claimed_keys(self, output: _Output, ids: Array, of_nodes: bool) -> None:
        """1 and 1.0 merge one node, which must hold the one that the rows give first."""
        (element,), rows = output.step.tree.create.elements, np.flatnonzero(output.creates)  # type: ignore[attr-defined]
        for key, value in element.properties.entries if element.properties and len(rows) else ():
            column = ("node_property" if of_nodes else "relationship_property", key)
            stored = self._context.graph.column(column).gather(ids[rows])  # type: ignore[arg-type]
            if differ(stored, output.batch.columns[value.name].take(rows)).any():
                raise ConflictError("two like MERGEs give one key as an integer and as a float")

    def _assign_pending(self) -> None:
        outputs, self._pending = self._pending, []
        if not outputs:
            return
        phase, logged = Phase(next(self._phases)), len(self.log.writes)
        width = max(len(items) for output in outputs for items in output.step.updates)
        rows = np.concatenate([output.rows for output in outputs])
        order, turns = stable_order(rows), np.empty(len(rows), np.int64)
        turns[order] = np.arange(len(rows)) * width
        bounds, assignments = offsets_of([output.batch.size for output in outputs]), []
        for output, start, stop in zip(outputs, bounds, bounds[1:], strict=False):
            output.is_assigned = True
            for items, chosen in zip(
                output.step.updates, (output.creates, ~output.creates), strict=False
            ):
                if items and len(own := np.flatnonzero(chosen)):
                    batch = output.batch.select({self.log.slot}.union(*(i.slots for i in items)))
                    batch = batch if len(own) == batch.size else batch.take(own)
                    assignments += assignments_of(items, batch, turns[start:stop][own])
                    reads = [e for i in items for e in i.effects.reads if e in self._at_risk]
                    # ON CREATE may read what its MERGE creates for a later row of one outer row.
                    unknown = ("relationships",) if output.step.merge else ()
                    next(self._recorded(iter([batch]), phase, reads, unknown))
        if assignments:
            assign(assignments, rows[order].repeat(width), outputs[0].step.tree, self._context)
        self._record_writes(phase, len(self._body.steps), logged)


def _merged_ids(output: _Output, of_nodes: bool) -> Array:
    """For each row of a MERGE: the ids of its node, or else of all its relationships."""
    kind, vectors = (p.NewNode, Nodes) if of_nodes else (p.NewRelationship, Relationships)
    elements = output.step.tree.create.elements  # type: ignore[attr-defined]
    slots = [element.slot for element in elements if isinstance(element, kind)]
    return np.column_stack([as_array(ids_of(output.batch.columns[s], vectors, "")) for s in slots])
