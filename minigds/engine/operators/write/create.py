"""CREATE, which MERGE also uses for the patterns that it does not find."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from minigds.cypher.syntax import Expression
from minigds.engine.batch import Batch, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of, require_alive
from minigds.engine.operators.write.changes import by_names, entries_of, part_of
from minigds.engine.operators.write.eager import eagerly, real_conflicts, row_by_row
from minigds.engine.write_log import Access, WriteLog, entity_keys
from minigds.errors import ArgumentError, SemanticError
from minigds.planner import plan as p
from minigds.planner.effects import Effect, Effects
from minigds.store.state import Kind
from minigds.values.arrays import Array, Rows
from minigds.values.types import NodeRef
from minigds.values.vectors import Constant, Nodes, Plain, Relationships, Vector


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
    def _conflicts(self) -> list[Effect]:
        effects = Effects(self._step, self._library)
        return effects.reads_written_by(effects)

    def write(self, batch: Batch, context: Context) -> Iterator[Batch]:
        parts: Iterator[Batch] = iter([batch])
        if batch.size > 1 and (
            not context.settings.optimise or real_conflicts(self._conflicts, batch, context)
        ):
            parts = row_by_row(batch, context, self._step, "rows read what others create")
        for part in parts:
            self.create(part, context)
            yield part

    def create(self, batch: Batch, context: Context) -> None:
        graph, size = context.graph, batch.size
        rel_count = len(self._step.elements) - self._node_count
        node_ids = _ids_by_element(graph.create_nodes(size * self._node_count), self._node_count)
        relationship_ids = _ids_by_element(graph.reserve_relationships(size * rel_count), rel_count)
        outer_rows = context.write_log.outer_rows(batch) if context.write_log else None
        parts = zip(self._step.elements, self._properties, self._names, strict=True)
        for element, properties, computed in parts:
            maps = properties(batch, context) if properties else None
            names = computed(batch, context) if computed else None
            kind: Kind
            if isinstance(element, p.NewNode):
                kind, ids = "node_property", next(node_ids)
                label_new_nodes(ids, names or element.labels, outer_rows, context)
                batch.columns[element.slot] = Nodes.of(ids)
            else:
                kind, ids = "relationship_property", next(relationship_ids)
                source, target = (
                    _end(batch, e.name, context) for e in (element.source, element.target)
                )
                connect(ids, names or [str(element.type)], source, target, outer_rows, context)
                batch.columns[element.slot] = Relationships.of(ids)
            if maps is not None:
                set_new_properties(kind, ids, maps, context, self._merging)


# In these, `outer_rows` is for the write log, if there is one.


def label_new_nodes(
    ids: Rows, labels: Sequence[str] | Vector, outer_rows: Array | None, context: Context
) -> None:
    log = context.write_log
    for names, rows in by_names(labels, len(ids)):
        for name in names:
            context.graph.put(("label", name), part_of(ids, rows), Constant(True, len(rows)))
        context.counters.labels_added += len(rows) * len(names)
        if log and outer_rows is not None:
            effects = Effect("node ids"), *(Effect("nodes", name) for name in names or ("",))
            log.writes += (Access(effect, None, outer_rows[rows]) for effect in effects)
    context.counters.nodes_created += len(ids)


def connect(
    ids: Rows,
    types: Sequence[str] | Vector,
    sources: Rows,
    targets: Rows,
    outer_rows: Array | None,
    context: Context,
) -> None:
    """Create relationships with reserved ids."""
    for (name,), rows in by_names(types, len(ids)):
        ends = part_of(sources, rows), part_of(targets, rows)
        context.graph.create_relationships(part_of(ids, rows), name, *ends)
        if (log := context.write_log) and outer_rows is not None:
            log.writes.append(Access(Effect("relationship ids"), None, outer_rows[rows]))
            log_relationships(name, *ends, outer_rows[rows], log)
    context.counters.relationships_created += len(ids)


def log_relationships(name: str, sources: Rows, targets: Rows, rows: Array, log: WriteLog) -> None:
    """A relationship that comes or goes changes the adjacency lists of its two ends."""
    for direction, ends in (("out", sources), ("in", targets)):
        effect = Effect("relationships", name, direction=direction)
        log.writes.append(Access(effect, entity_keys(ends, True), rows))


def set_new_properties(
    kind: Kind, ids: Rows, maps: Vector, context: Context, merging: bool = False
) -> None:
    for key, rows, values in entries_of(maps, context, "CREATE"):
        if merging and (problem := _unmatchable(values)):
            raise SemanticError(
                f"Cannot MERGE with a {problem} value for property `{key}`. Leave such rows out "
                "with WHERE, or give a default with coalesce()."
            )
        own = part_of(ids, rows)
        if (nulls := values.nulls()) is not None:
            rows = compact(np.flatnonzero(~nulls))
            own, values = part_of(own, rows), values.take(rows)
        context.graph.set_property(kind, key, own, values)
        context.counters.properties_set += len(own)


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
