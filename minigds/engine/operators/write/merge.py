"""MERGE: for each row in turn, match the pattern or else create it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, integers, join_batches
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.operators.subquery.apply import Body
from minigds.engine.operators.write.create import Creation
from minigds.engine.operators.write.eager import (
    eagerly,
    row_by_row,
    runs_together,
)
from minigds.engine.operators.write.update import Assignment
from minigds.planner import plan as p
from minigds.planner.effects import Effect, Effects
from minigds.values.arrays import as_array, offsets_of, owners, ranges, stable_order
from minigds.values.concat import concat
from minigds.values.grouping import group_rows
from minigds.values.vectors import Nodes, Primitives, Vector


class _Merge:
    def __init__(self, step: p.Merge, compiler: Compiler) -> None:
        self._step = step
        self._library = compiler.library
        self._keys = compiler.assignments(step.keys)
        self._paths = compiler.assignments(step.paths)
        self._match = Body(step.match, compiler)
        self._creation = Creation(step.create, compiler, merging=True)
        self._on_create = Assignment(step.on_create.items, compiler)
        self._on_match = Assignment(step.on_match.items, compiler)

    @cached_property
    def _conflicts(self) -> list[Effect]:
        """How two rows may conflict besides having equal keys, as when one sets the other's key."""
        step = self._step
        element, *more = step.create.elements
        if more or element.slot in s.variables(element):  # one row's parts may match another's
            return [Effect("nodes")]
        keys, match, creation, on_create, on_match = (
            Effects(part, self._library)
            for part in (step.keys, step.match, step.create, step.on_create, step.on_match)
        )
        conflicts = keys.reads_written_by(creation)
        for action in (on_create, on_match):
            conflicts += keys.reads_written_by(action) + match.reads_written_by(action)
            conflicts += action.reads_written_by(creation)
        # On the merged entity itself, ON CREATE comes before every ON MATCH in either order.
        between, own = on_create.conflicts_with(on_match), s.Variable(element.slot)
        if all(effect.subject == own for effect in on_create.writes + on_match.writes):
            between = [effect for effect in between if effect.subject != own]
        return conflicts + between

    def write(self, batch: Batch, context: Context) -> Iterator[Batch]:
        together = batch.size > 1 and runs_together(batch, context, lambda: self._conflicts)
        if together and not self._labels_may_nest(batch, context):
            yield self._merge_together(batch, context)
        else:
            for row in [batch] if batch.size == 1 else row_by_row(batch, context):
                yield self._merge_row(row, context)

    def _labels_may_nest(self, batch: Batch, context: Context) -> bool:
        """Whether one row's computed labels may include all of another's, which it then matches."""
        element = self._step.create.elements[0]
        if not isinstance(element, p.NewNode) or element.computed is None:
            return False
        (slot,) = s.variables(element.computed)
        lists = set(map(tuple, dict(self._keys)[slot](batch, context).to_list()))
        return len(set(map(len, lists))) > 1 or len(set(map(frozenset, lists))) < len(lists)

    def _merge_row(self, row: Batch, context: Context) -> Batch:
        for slot, key in self._keys:
            row.columns[slot] = key(row, context)
        matches = join_batches(list(self._match.run(row, context)))
        if matches.size:
            row = row.take([0] * matches.size) if matches.size > 1 else row
            row.columns |= matches.select(self._match.outputs).columns
        else:
            self._creation.create(row, context)
        self._add_paths(row, context)
        (self._on_match if matches.size else self._on_create).apply(row, context)
        return row

    def _merge_together(self, batch: Batch, context: Context) -> Batch:
        """Look each distinct key up once, and create the missing in order of first appearance."""
        slot = self._step.create.elements[0].slot
        for key_slot, key in self._keys:
            batch.columns[key_slot] = key(batch, context)
        groups = group_rows(self._identity(batch), batch.size)
        firsts = batch.select(s.variables((self._step.match, self._step.create))).take(
            groups.firsts
        )
        matches = list(self._match.run(firsts, context))
        entities: list[Vector] = [found.columns[slot] for found in matches]
        owner = np.concatenate(
            [as_array([]), *(integers(m.columns[self._match.row]) for m in matches)]
        )
        counts = np.bincount(owner, minlength=groups.count)
        missing = np.flatnonzero(counts == 0)
        if len(missing):
            created = firsts.take(missing)
            self._creation.create(created, context)
            entities.append(created.columns[slot])
            owner, counts[missing] = np.concatenate((owner, missing)), 1
        creates = np.zeros(batch.size, bool)
        creates[groups.firsts[missing]] = True
        indexes = groups.codes
        if len(owner) > groups.count:  # some key matches several
            indexes = ranges(offsets_of(counts)[groups.codes], counts[groups.codes])
            rows = owners(counts[groups.codes])
            batch, creates = batch.take(rows), creates[rows]
        batch.columns[slot] = concat(entities).take(stable_order(owner)[indexes])
        self._add_paths(batch, context)
        for items, action, chosen in (
            (self._step.on_create.items, self._on_create, creates),
            (self._step.on_match.items, self._on_match, ~creates),
        ):
            if items and chosen.any():
                action.apply(batch.select(s.variables(items)).take(np.flatnonzero(chosen)), context)
        return batch

    def _identity(self, batch: Batch) -> list[Vector]:
        """The vectors in which two rows agree if they merge the same thing."""
        element = self._step.create.elements[0]
        identity = [batch.columns[slot] for slot, _ in self._keys]
        if isinstance(element, p.NewRelationship):
            ends = [
                as_array(ids_of(batch.columns[e.name], Nodes, "MERGE"))
                for e in (element.source, element.target)
            ]
            if self._step.undirected:
                ends = [np.minimum(*ends), np.maximum(*ends)]
            identity += map(Primitives, ends)
        return identity

    def _add_paths(self, batch: Batch, context: Context) -> None:
        for slot, path in self._paths:
            batch.columns[slot] = path(batch, context)


@compiles(p.Merge)
def _merge(step: p.Merge, compiler: Compiler) -> Operator:
    return eagerly(_Merge(step, compiler).write, compiler)
