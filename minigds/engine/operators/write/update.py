"""SET and REMOVE."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import PROPERTY_KINDS, require_alive, split_entities
from minigds.engine.operators.write.create import by_labels, entries_of
from minigds.engine.operators.write.eager import (
    eagerly,
    real_conflicts,
    row_by_row,
)
from minigds.errors import SchemaError
from minigds.planner import plan as p
from minigds.planner.effects import Effect, Effects
from minigds.store.state import Kind
from minigds.values.arrays import (
    Rows,
    as_array,
    as_list,
    offsets_of,
    pick,
    sorted_unique,
    stable_order,
)
from minigds.values.grouping import group_rows
from minigds.values.types import NodeRef, type_mismatch
from minigds.values.vectors import Constant, Vector

Setter: TypeAlias = Callable[[Batch, Context], None]


class Assignment:
    """The items of one SET or REMOVE."""

    def __init__(self, items: Sequence[s.SetItem], compiler: Compiler) -> None:
        self._items = tuple(items)
        self._compiler = compiler
        self._setters = [_setter(item, compiler) for item in items]
        self._slots = s.variables(self._items)

    @cached_property
    def _effects(self) -> list[Effects]:
        return [Effects(item, self._compiler.library) for item in self._items]

    @cached_property
    def _between_items(self) -> list[Effect]:
        pairs = itertools.combinations(self._effects, 2)
        return [effect for a, b in pairs for effect in a.conflicts_with(b)]

    def apply(self, batch: Batch, context: Context) -> None:
        indexes = range(len(self._items))
        if batch.size == 1:
            for setter in self._setters:
                setter(batch, context)
        elif not context.settings.optimise:
            self._apply_in(row_by_row(batch.select(self._slots), context), indexes, context)
        elif between := real_conflicts(self._between_items, batch):
            self._apply_in(self._parts(batch, indexes, between, context), indexes, context)
        else:
            for index in indexes:
                self._apply_in(self._parts(batch, [index], [], context), [index], context)

    def _apply_in(self, parts: Iterator[Batch], indexes: Sequence[int], context: Context) -> None:
        for part in parts:
            for index in indexes:
                self._setters[index](part, context)

    def _parts(
        self, batch: Batch, indexes: Sequence[int], conflicts: list[Effect], context: Context
    ) -> Iterator[Batch]:
        """Cut the rows into parts, to run in turn, such that no row affects another of its part."""
        for index in indexes:
            effects = self._effects[index]
            conflicts = conflicts + real_conflicts(effects.reads_written_by(effects), batch)
            if not isinstance(item := self._items[index], s.SetLabels) and not _has_fixed_key(item):
                conflicts = conflicts + effects.writes
        batch = batch.select(self._slots)
        subjects = {e.subject for e in conflicts} | {
            self._items[index].subject for index in indexes
        }
        if not conflicts:
            return iter([batch])
        if len(subjects) == 1 and isinstance(subject := subjects.pop(), s.Variable):
            return _waves(batch, batch.columns[subject.name], context)
        return row_by_row(batch, context)


def _has_fixed_key(item: s.SetItem) -> bool:
    match item:
        case s.SetProperty(key=s.Constant()) | s.SetProperties(value=s.MapOf(), replace=False):
            return True
    return False


def _waves(batch: Batch, subjects: Vector, context: Context) -> Iterator[Batch]:
    """Batches in which no entity repeats: each entity's first row, then its second, and so on."""
    groups = group_rows([subjects], batch.size)
    if groups.count == batch.size:
        yield batch
        return
    wave_of_row = groups.occurrences()
    sizes = np.bincount(wave_of_row)
    batch = batch.take(stable_order(wave_of_row))
    bounds = offsets_of(sizes[sizes > 1]).tolist()
    for start, stop in itertools.pairwise(bounds):
        context.job.check()
        yield batch.slice(start, stop)
    yield from row_by_row(batch.slice(bounds[-1], batch.size), context)


def _setter(item: s.SetItem, compiler: Compiler) -> Setter:
    subject = compiler.expression(item.subject)
    operands = [compiler.expression(part) for part in s.parts(item)[1:] if isinstance(part, s.Tree)]  # type: ignore[arg-type]

    def run(batch: Batch, context: Context) -> None:
        for reference, rows, ids in split_entities(subject(batch, context), "SET or REMOVE"):
            if not len(ids):
                continue
            require_alive(context.graph, reference, ids)
            part = batch if len(rows) == batch.size else batch.take(rows)
            vectors = [operand(part, context) for operand in operands]
            if isinstance(item, s.SetLabels):
                if reference is not NodeRef:
                    raise type_mismatch("a label", "a Node", reference(0))
                for labels, own in by_labels(item.labels, vectors[0] if vectors else None, ids):
                    set_labels(labels, item.remove, own, context)
            elif isinstance(item, s.SetProperties):
                set_properties(PROPERTY_KINDS[reference], ids, vectors[0], item.replace, context)
            else:
                _set_by_keys(PROPERTY_KINDS[reference], ids, vectors[0], vectors[1], context)

    return run


def set_labels(labels: Sequence[str], remove: bool, ids: Rows, context: Context) -> None:
    for label in labels:
        if remove:
            context.counters.labels_removed += len(context.graph.clear(("label", label), ids))
        else:
            context.counters.labels_added += context.graph.set_label(label, ids)


def _set_by_keys(kind: Kind, ids: Rows, keys: Vector, values: Vector, context: Context) -> None:
    names = [keys.value] if isinstance(keys, Constant) else keys.to_list()
    for row, name in enumerate(names):
        if not isinstance(name, str):
            raise type_mismatch("a property key", "a String", name)
        if not name:
            raise SchemaError("TokenNameError", "A property key cannot be empty.")
        if len(names) == 1:
            set_property(kind, name, ids, values, context)
        else:
            set_property(kind, name, pick(ids, [row]), values.take([row]), context)


def set_property(kind: Kind, key: str, ids: Rows, values: Vector, context: Context) -> None:
    """Null removes the property, and counts only if there was one."""
    graph, nulls = context.graph, values.nulls()
    if nulls is None:
        graph.set_property(kind, key, ids, values)
        context.counters.properties_set += len(ids)
    elif nulls.all():
        context.counters.properties_set += len(graph.clear((kind, key), ids))
    elif len(sorted_unique(as_array(ids))) == len(ids):
        for rows in (compact(np.flatnonzero(~nulls)), compact(np.flatnonzero(nulls))):
            set_property(kind, key, compact(pick(ids, rows)), values.take(rows), context)
    else:
        for row, entity_id in enumerate(as_list(ids)):
            set_property(kind, key, [entity_id], values.take([row]), context)


def set_properties(kind: Kind, ids: Rows, maps: Vector, replace: bool, context: Context) -> None:
    """`SET n = map` or `SET n += map`, for distinct entities or with the same keys."""
    entries = {key: (rows, values) for key, rows, values in entries_of(maps, context, "SET")}
    for key in context.graph.names(kind) if replace else ():
        kept = entries[key][0] if key in entries else []
        if len(kept) < len(ids):
            others = compact(np.delete(as_array(ids), as_array(kept)))
            set_property(kind, key, others, Constant(None, len(others)), context)
    for key, (rows, values) in entries.items():
        counted = context.counters.properties_set
        set_property(kind, key, pick(ids, rows), values, context)
        context.counters.properties_set = counted + len(rows)  # here Neo4j counts every null


@compiles(p.Update)
def _update(step: p.Update, compiler: Compiler) -> Operator:
    assignment = Assignment(step.items, compiler)

    def write(batch: Batch, context: Context) -> list[Batch]:
        assignment.apply(batch, context)
        return [batch]

    return eagerly(write, compiler)
