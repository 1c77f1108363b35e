"""CREATE and DELETE."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from minigds.cypher.syntax import Expression
from minigds.engine.batch import Batch, all_rows, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import (
    ids_of,
    properties_of,
    require_alive,
    rows_by_names,
    split_entities,
)
from minigds.engine.operators.write.eager import (
    eagerly,
    row_by_row,
    runs_together,
)
from minigds.errors import ArgumentError, SemanticError
from minigds.planner import plan as p
from minigds.planner.effects import Effect, Effects
from minigds.store.state import Kind
from minigds.values.arrays import Rows, pick
from minigds.values.paths import Paths
from minigds.values.types import NodeRef, PathRef, type_mismatch
from minigds.values.vectors import Constant, Maps, Nodes, Plain, Relationships, Vector, vector_of


def entries_of(maps: Vector, context: Context, what: str) -> Iterator[tuple[str, Rows, Vector]]:
    """For each key in some maps or entities: the rows that have it, and its values there."""
    if isinstance(maps, Constant) and isinstance(maps.value, dict):
        maps = Maps({key: Constant(v, maps.size) for key, v in maps.value.items()}, maps.size)
    if isinstance(maps, Maps) and maps.missing is None:
        rows = all_rows(maps.size)
        yield from ((key, rows, values) for key, values in maps.fields.items())
        return
    dicts = properties_of(context.graph, maps, what).to_list()
    rows_by_key: dict[str, list[int]] = {}
    for row, entries in enumerate(dicts):
        if entries is None:
            raise type_mismatch(what, "a Map", None)
        for key in entries:
            rows_by_key.setdefault(key, []).append(row)
    for key, own in rows_by_key.items():
        yield key, compact(own), vector_of([dicts[row][key] for row in own])


def by_labels(
    known: Sequence[str], computed: Vector | None, ids: Rows
) -> list[tuple[Sequence[str], Rows]]:
    """The ids that get each list of labels."""
    if computed is None:
        return [(known, ids)]
    return [(labels, compact(pick(ids, rows))) for labels, rows in rows_by_names(computed)]


class Creation:
    """Makes the nodes and relationships of a pattern, numbering them row by row."""

    def __init__(self, step: p.Create, compiler: Compiler, merging: bool = False) -> None:
        self._step = step
        self._library = compiler.library
        self._merging = merging
        self._properties = [
            e.properties and compiler.expression(e.properties) for e in step.elements
        ]
        names = (e.computed if isinstance(e, p.NewNode) else e.type for e in step.elements)
        self._names = [compiler.expression(n) if isinstance(n, Expression) else None for n in names]
        self._node_count = sum(isinstance(element, p.NewNode) for element in step.elements)

    @cached_property
    def conflicts(self) -> list[Effect]:
        effects = Effects(self._step, self._library)
        return effects.reads_written_by(effects)

    def write(self, batch: Batch, context: Context) -> Iterator[Batch]:
        together = runs_together(batch, context, lambda: self.conflicts)
        for part in [batch] if together else row_by_row(batch, context):
            self.create(part, context)
            yield part

    def create(self, batch: Batch, context: Context) -> None:
        graph, counters, size = context.graph, context.counters, batch.size
        rel_count = len(self._step.elements) - self._node_count
        node_ids = _ids_by_element(graph.create_nodes(size * self._node_count), self._node_count)
        relationship_ids = _ids_by_element(graph.reserve_relationships(size * rel_count), rel_count)
        parts = zip(self._step.elements, self._properties, self._names, strict=True)
        for element, properties, computed in parts:
            maps = properties(batch, context) if properties else None
            names = computed(batch, context) if computed else None
            kind: Kind
            if isinstance(element, p.NewNode):
                kind, ids = "node_property", next(node_ids)
                for labels, own in by_labels(element.labels, names, ids):
                    for label in labels:
                        graph.put(("label", label), own, Constant(True, len(own)))
                    counters.labels_added += len(own) * len(labels)
                batch.columns[element.slot] = Nodes.of(ids)
            else:
                kind, ids = "relationship_property", next(relationship_ids)
                ends = [_end(batch, end.name, context) for end in (element.source, element.target)]
                if isinstance(element.type, str):
                    graph.create_relationships(ids, element.type, *ends)
                for (name,), rows in rows_by_names(names) if names is not None else ():
                    own, *own_ends = (compact(pick(whole, rows)) for whole in (ids, *ends))
                    graph.create_relationships(own, name, *own_ends)
                batch.columns[element.slot] = Relationships.of(ids)
            for key, rows, values in (
                entries_of(maps, context, "CREATE") if maps is not None else ()
            ):
                self._set(kind, key, ids if len(rows) == size else pick(ids, rows), values, context)
        counters.nodes_created += size * self._node_count
        counters.relationships_created += size * rel_count

    def _set(self, kind: Kind, key: str, ids: Rows, values: Vector, context: Context) -> None:
        if self._merging and (problem := _unmatchable(values)):
            raise SemanticError(
                f"Cannot MERGE with a {problem} value for property `{key}`. Leave such rows out "
                "with WHERE, or give a default with coalesce()."
            )
        if (nulls := values.nulls()) is not None:
            rows = compact(np.flatnonzero(~nulls))
            ids, values = pick(ids, rows), values.take(rows)
        context.graph.set_property(kind, key, ids, values)
        context.counters.properties_set += len(ids)


def _unmatchable(values: Vector) -> str | None:
    if values.nulls() is not None:
        return "null"
    may_be_float = isinstance(values, Plain | Constant) or getattr(values, "kind", "") == "f"
    return "NaN" if may_be_float and any(value != value for value in values.to_list()) else None


def _ids_by_element(ids: Rows, element_count: int) -> Iterator[Rows]:
    """Split consecutive ids among a pattern's elements, so that each row's ids are adjacent."""
    return (compact(ids[index::element_count]) for index in range(element_count))


def _end(batch: Batch, slot: str, context: Context) -> Rows:
    ids = ids_of(batch.columns[slot], Nodes, "a new relationship")
    if (min(ids) if isinstance(ids, list) else ids.min()) < 0:
        raise ArgumentError(
            f"Failed to create relationship: node `{slot.partition('#')[0]}` is missing (null). "
            "Leave such rows out with WHERE."
        )
    require_alive(context.graph, NodeRef, ids)
    return ids


@compiles(p.Create)
def _create(step: p.Create, compiler: Compiler) -> Operator:
    return eagerly(Creation(step, compiler).write, compiler)


@compiles(p.Delete)
def _delete(step: p.Delete, compiler: Compiler) -> Operator:
    subjects = [compiler.expression(subject) for subject in step.subjects]

    def write(batch: Batch, context: Context) -> list[Batch]:
        graph, counters = context.graph, context.counters
        for vector in [subject(batch, context) for subject in subjects]:
            for reference, _, ids in split_entities(_without_paths(vector), "DELETE"):
                if reference is NodeRef:
                    if step.detach:
                        attached = compact(graph.relationships_of(ids))
                        counters.relationships_deleted += graph.delete_relationships(attached)
                    counters.nodes_deleted += graph.delete_nodes(ids)
                else:
                    counters.relationships_deleted += graph.delete_relationships(ids)
        return [batch]

    return eagerly(write, compiler)


def _without_paths(vector: Vector) -> Vector:
    if not isinstance(vector, Plain | Constant | Paths):
        return vector
    parts = (
        v.relationships + v.nodes if isinstance(v, PathRef) else (v,) for v in vector.to_list()
    )
    return Plain([entity for part in parts for entity in part])
