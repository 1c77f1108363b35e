"""MERGE: for each row in turn, match the pattern or else create it.

A batch looks each distinct key up once, and creates the missing in order of first appearance.
ON CREATE and ON MATCH follow, as in a subquery of this one clause: see `subquery/optimistic.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, integers, join_batches
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.memory import Buffer
from minigds.engine.operators.subquery.apply import Body
from minigds.engine.operators.subquery.optimistic import OptimisticStep
from minigds.engine.operators.write.create import Creation
from minigds.engine.operators.write.eager import (
    ConflictError,
    eagerly,
    optimistically,
    real_conflicts,
    row_by_row,
)
from minigds.engine.operators.write.update import SetItem, assign_row
from minigds.engine.truth import rows_that_are
from minigds.planner import plan as p
from minigds.planner.effects import Effect, Effects
from minigds.values.arrays import NO_ROWS, Array, as_array, offsets_of, owners, ranges, stable_order
from minigds.values.concat import concat
from minigds.values.grouping import group_rows
from minigds.values.vectors import Nodes, Primitives, Vector


class _Merge:
    def __init__(self, step: p.Merge, compiler: Compiler) -> None:
        self._step = step
        self._compiler = compiler
        self._keys = compiler.assignments(step.keys)
        self._paths = compiler.assignments(step.paths)
        self._match = Body(step.match, compiler)
        self._creation = Creation(step.create, compiler, merging=True)
        self._on_create = [SetItem(item, compiler) for item in step.on_create.items]
        self._on_match = [SetItem(item, compiler) for item in step.on_match.items]

    @cached_property
    def _with_actions(self) -> OptimisticStep:
        return OptimisticStep(self._step, (self._step,), self._compiler, self._merge_row)

    @cached_property
    def _candidates(self) -> Body | None:
        return self._step.candidates and Body(self._step.candidates, self._compiler)

    @cached_property
    def _conflicts(self) -> list[Effect]:
        """How one row's keys may depend on what another row creates."""
        step, library = self._step, self._compiler.library
        own = set(self._match.outputs)
        if own & s.variables(tuple(element.properties for element in step.create.elements)):
            return [Effect("nodes")]
        return Effects(step.keys, library).reads_written_by(Effects(step.create, library))

    def write(self, batch: Batch, context: Context) -> Iterator[Batch]:
        first, *others = self._step.create.elements
        if batch.size == 1:
            return self._merge_row(batch, context)
        if not context.settings.optimise or real_conflicts(self._conflicts, batch, context):
            rows = row_by_row(batch, context, self._step.match, "its keys read what it creates")
            return (part for row in rows for part in self._merge_row(row, context))
        if self._on_create or self._on_match:
            return self._with_actions.run(batch, context)
        if not others and not (isinstance(first, p.NewNode) and first.computed):
            return iter([self._merge_together(batch, context, validate=False)])
        return optimistically(
            batch,
            context,
            self._step.match,
            lambda chunk: [self._merge_together(chunk, context, validate=True)],
            lambda row: self._merge_row(row, context),
        )

    def _merge_row(self, row: Batch, context: Context) -> Iterator[Batch]:
        for slot, key in self._keys:
            row.columns[slot] = key(row, context)
        matches = join_batches(list(self._match.run(row, context)))
        if matches.size:
            row = row.take([0] * matches.size) if matches.size > 1 else row
            row.columns |= matches.select(self._match.outputs).columns
        else:
            self._creation.create(row, context)
        self._add_paths(row, context)
        if items := self._on_match if matches.size else self._on_create:
            for match in row.single_rows() if row.size > 1 else (row,):
                assign_row(items, match, context)
        yield row

    def _merge_together(self, batch: Batch, context: Context, validate: bool) -> Batch:
        """With `validate`, rows of different keys may match what one of them creates."""
        for slot, key in self._keys:
            batch.columns[slot] = key(batch, context)
        groups = group_rows(self._identity(batch), batch.size)
        slots = s.variables((self._step.match, self._step.create))
        firsts = batch.select(slots | context.log_slots()).take(groups.firsts)
        owner, found = self._find(firsts, context)
        counts = np.bincount(owner, minlength=groups.count)
        if len(missing := np.flatnonzero(counts == 0)):
            created = firsts.take(missing)
            self._creation.create(created, context)
            found.append(created.select(self._match.outputs))
            owner, counts[missing] = np.concatenate((owner, missing)), 1
            if validate and len(self._find(firsts, context)[0]) != len(owner):
                raise ConflictError("rows match parts of what others create")
        indexes = groups.codes
        if len(owner) > groups.count:  # some key matches several
            indexes = ranges(offsets_of(counts)[groups.codes], counts[groups.codes])
            batch = batch.take(owners(counts[groups.codes]))
        batch.columns |= join_batches(found).take(stable_order(owner)[indexes]).columns
        self._add_paths(batch, context)
        return batch

    def _find(self, keys: Batch, context: Context) -> tuple[Array, list[Batch]]:
        """The matches, and the row of `keys` that each belongs to."""
        if candidates := self._candidates:
            anchors = group_rows(list(keys.select(candidates.imports).columns.values()), keys.size)
            if 2 * anchors.count <= keys.size:
                return self._hash_join(candidates, keys, anchors.firsts, anchors.codes, context)
        found = list(self._match.run(keys, context))
        owner = np.concatenate([NO_ROWS, *(integers(m.columns[self._match.row]) for m in found)])
        return owner, [matches.select(self._match.outputs) for matches in found]

    def _hash_join(
        self, body: Body, keys: Batch, firsts: Array, anchors: Array, context: Context
    ) -> tuple[Array, list[Batch]]:
        """Match the pattern once from each of the few known nodes, and join that on the keys."""
        buffer = Buffer(context, "MERGE")
        for batch in body.run(keys.take(firsts), context):
            buffer.add(batch.select((body.row, *body.outputs)))
        if not (found := join_batches(buffer.release())).size:
            return NO_ROWS, []
        pairs: list[tuple[Vector, Vector]] = [(Primitives(anchors), found.columns[body.row])]
        pairs += [(keys.columns[key], found.columns[value]) for key, value in self._step.join_keys]
        codes = group_rows(list(map(concat, pairs)), keys.size + found.size).codes[keys.size :]
        rows = np.flatnonzero(codes < keys.size)  # the keys are distinct, so a code is a row
        equal = context.library.operator("=")  # unlike grouping, it matches no null or NaN
        for wanted, held in pairs[1:]:
            if len(rows):
                operands = [wanted.take(codes[rows]), held.take(rows)]
                rows = rows[rows_that_are(equal.apply(context, operands, len(rows)), True)]
        return codes[rows], [found.select(self._match.outputs).take(rows)]

    def _identity(self, batch: Batch) -> list[Vector]:
        """The vectors in which two rows agree if they merge the same thing."""
        first, *others = self._step.create.elements
        if self._step.undirected and not others and isinstance(first, p.NewRelationship):
            ends = [
                as_array(ids_of(batch.columns[end.name], Nodes, "MERGE"))
                for end in (first.source, first.target)
            ]
            keys = [batch.columns[slot] for slot, _ in self._keys]
            return [*keys, Primitives(np.minimum(*ends)), Primitives(np.maximum(*ends))]
        return list(batch.select(sorted(s.variables(self._step.create))).columns.values())

    def _add_paths(self, batch: Batch, context: Context) -> None:
        for slot, path in self._paths:
            batch.columns[slot] = path(batch, context)


@compiles(p.Merge)
def _merge(step: p.Merge, compiler: Compiler) -> Operator:
    return eagerly(_Merge(step, compiler).write, compiler)
