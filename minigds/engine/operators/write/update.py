"""SET and REMOVE, which are defined one row at a time, and within it one item at a time.

Items that read nothing that is written all run at once. Where an item reads its own subject, as in
`SET n.k = n.k + 1`, they run in waves: a wave holds at most one such read of each entity.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import PROPERTY_KINDS, require_alive, split_entities
from minigds.engine.operators.write.changes import (
    ALL_OTHERS,
    Change,
    apply_changes,
    by_names,
    label_changes,
    map_changes,
    part_of,
    removal,
)
from minigds.engine.operators.write.eager import eagerly, real_conflicts, subject_keys
from minigds.engine.write_log import entity_keys
from minigds.errors import SchemaError
from minigds.planner import plan as p
from minigds.planner.effects import Effect, Effects, overlapping
from minigds.store.state import Kind
from minigds.values.arrays import Array, Rows, offsets_of, stable_order
from minigds.values.grouping import group_rows
from minigds.values.types import NodeRef, type_mismatch
from minigds.values.vectors import FEW_ROWS, Constant, Primitives, Vector

_SMALLEST_WAVE = 4


class SetItem:
    """One item of a SET or REMOVE, compiled."""

    def __init__(self, item: s.SetItem, compiler: Compiler) -> None:
        self.tree = item
        self.slots = s.variables(item)
        self._library = compiler.library
        self._subject = compiler.expression(item.subject)
        operands = (part for part in s.parts(item)[1:] if isinstance(part, s.Expression))
        self._operands = list(map(compiler.expression, operands))

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.tree, self._library)

    def subjects(self, batch: Batch, context: Context) -> Array:
        keys = np.full(batch.size, -1)
        for reference, rows, ids in split_entities(self._subject(batch, context), "SET or REMOVE"):
            keys[rows] = entity_keys(ids, reference is NodeRef)
        return keys

    def changes(self, batch: Batch, turns: Rows, context: Context) -> Iterator[Change]:
        item = self.tree
        for reference, rows, ids in split_entities(self._subject(batch, context), "SET or REMOVE"):
            if not len(ids):
                continue
            require_alive(context.graph, reference, ids)
            part = batch if len(rows) == batch.size else batch.take(rows)
            operands = [operand(part, context) for operand in self._operands]
            kind, own = PROPERTY_KINDS[reference], part_of(turns, rows)
            if isinstance(item, s.SetProperty):
                yield from property_changes(kind, ids, operands[0], operands[1], own)
            elif isinstance(item, s.SetProperties):
                yield from [removal((kind, ALL_OTHERS), ids, own)] * item.replace
                yield from map_changes(kind, ids, operands[0], own, context)
            elif reference is NodeRef:
                labels = operands[0] if operands else item.labels
                yield from label_changes(ids, labels, item.remove, own)
            else:
                raise type_mismatch("a label", "a Node", reference(0))


def property_changes(
    kind: Kind, ids: Rows, keys: Vector, values: Vector, turns: Rows
) -> list[Change]:
    for key in [keys.value] if isinstance(keys, Constant) else keys.to_list():
        if not isinstance(key, str):
            raise type_mismatch("a property key", "a String", key)
        if not key:
            raise SchemaError("TokenNameError", "A property key cannot be empty.")
    if isinstance(keys, Constant):
        return [Change((kind, keys.value), ids, values, turns)]
    return [
        Change((kind, key), part_of(ids, rows), values.take(rows), part_of(turns, rows))
        for (key,), rows in by_names(keys, len(ids))
    ]


def assign_row(items: Sequence[SetItem], row: Batch, context: Context) -> None:
    outer_rows = context.write_log.outer_rows(row) if context.write_log else None
    for item in items:
        apply_changes(item.changes(row, [0], context), context, outer_rows)


class Assignment(NamedTuple):
    """An item to run for some rows. Turns ascend, and no two assignments share one."""

    item: SetItem
    batch: Batch
    turns: Array


def assignments_of(items: Sequence[SetItem], batch: Batch, turns: Array) -> list[Assignment]:
    """The items for each row, starting at its turn."""
    return [Assignment(item, batch.select(item.slots), turns + i) for i, item in enumerate(items)]


def assign(
    assignments: Sequence[Assignment], outer_rows: Array | None, step: s.Tree, context: Context
) -> None:
    """Run assignments in the order of their turns, or with the same result."""
    waves = _waves(assignments, context) if context.settings.optimise else None
    if waves is None:
        _assign_in_turn(assignments, outer_rows, context)
        context.note_row_by_row(step, "rows read what others set", assignments[0].batch.size)
        return
    if not waves:
        changes = [
            c for a in assignments for c in a.item.changes(a.batch, compact(a.turns), context)
        ]
        apply_changes(changes, context, outer_rows)
        return
    sizes = np.bincount(np.concatenate(waves))
    count = int(np.append(sizes < _SMALLEST_WAVE, True).argmax())
    by_wave = []
    for (item, batch, turns), own in zip(assignments, waves, strict=True):
        own = np.minimum(own, count)
        order, bounds = stable_order(own), offsets_of(np.bincount(own, minlength=count + 1))
        by_wave.append(_slices(Assignment(item, batch.take(order), turns[order]), bounds))
    for wave in context.job.watch(itertools.islice(zip(*by_wave, strict=True), count)):
        changes = [c for a in wave for c in a.item.changes(a.batch, compact(a.turns), context)]
        apply_changes(changes, context, outer_rows)
    _assign_in_turn(list(map(next, by_wave)), outer_rows, context)
    if (left := int(sizes[count:].sum())) >= FEW_ROWS:
        context.note_row_by_row(step, "each row reads what the last one set", left)


def _slices(assignment: Assignment, bounds: Array) -> Iterator[Assignment]:
    item, batch, turns = assignment
    for start, stop in itertools.pairwise(bounds.tolist()):
        yield Assignment(item, batch.slice(start, stop), turns[start:stop])


def _assign_in_turn(
    assignments: Sequence[Assignment], outer_rows: Array | None, context: Context
) -> None:
    rows = [assignment.batch.single_rows() for assignment in assignments]
    turns = sorted((t, i) for i, own in enumerate(assignments) for t in own.turns.tolist())
    for turn, index in context.job.watch(turns):
        changes = assignments[index].item.changes(next(rows[index]), [turn], context)
        apply_changes(changes, context, outer_rows)


def _waves(assignments: Sequence[Assignment], context: Context) -> list[Array] | None:
    """The wave of each row of each assignment; none if one will do, and None if no waves will."""
    written = [effect for own in assignments for effect in own.item.effects.writes]
    reads = [
        real_conflicts(overlapping(a.item.effects.reads, written), a.batch, context)
        for a in assignments
    ]
    if not any(reads):
        return []
    others: list[tuple[Effect, Array]] = []
    for (item, batch, _), effects in zip(assignments, reads, strict=True):
        for read in effects:
            if read.part not in ("property", "label"):
                return None
            if read.subject != item.tree.subject:
                if (keys := subject_keys(read.subject, batch)) is None:
                    return None
                others.append((read, keys[keys >= 0]))
    subjects = [item.subjects(batch, context) for item, batch, _ in assignments]
    for (read, keys), (own, changed) in itertools.product(
        others, zip(assignments, subjects, strict=True)
    ):
        if overlapping([read], own.item.effects.writes) and np.isin(keys, changed).any():
            return None
    lengths, in_turn = list(map(len, subjects)), np.concatenate([a.turns for a in assignments])
    in_turn = np.argsort(in_turn, kind="stable")
    keys = np.concatenate(subjects)[in_turn]
    groups = group_rows([Primitives(keys)], len(keys))
    if groups.count == len(keys):
        return []
    # A row's wave is the number of reads of its entity so far, leaving out the first row's.
    reading = np.repeat(list(map(bool, reads)), lengths)[in_turn] & (keys >= 0)
    by_entity, sizes = stable_order(groups.codes), groups.sizes()
    totals, waves = reading[by_entity].cumsum(), np.empty(len(keys), np.int64)
    waves[in_turn[by_entity]] = totals - totals[offsets_of(sizes)[:-1]].repeat(sizes)
    return np.split(waves, offsets_of(lengths)[1:-1]) if waves.any() else []


@compiles(p.Update)
def _update(step: p.Update, compiler: Compiler) -> Operator:
    items = [SetItem(item, compiler) for item in step.items]

    def write(batch: Batch, context: Context) -> list[Batch]:
        if batch.size == 1:
            assign_row(items, batch, context)
        else:
            log, turns = context.write_log, np.arange(batch.size) * len(items)
            outer_rows = log.outer_rows(batch).repeat(len(items)) if log else None
            assign(assignments_of(items, batch, turns), outer_rows, step, context)
        return [batch]

    return eagerly(write, compiler)
