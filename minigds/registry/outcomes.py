"""The kinds of result that an algorithm gives, and how each is streamed, mutated and written."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from minigds.catalog.projection import NodeProperty, Projection, RelationshipSet
from minigds.catalog.view import GraphView
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.registry.procedure import Row, Wanted, catalog_of
from minigds.store.state import NODES
from minigds.values.arrays import Array, Mask
from minigds.values.vectors import Lists, Primitives, Vector

Lazy: TypeAlias = Array | Vector | Callable[[], Array | Vector]
"""A column: a vector, a NumPy array (a matrix for lists), or a function that makes one."""


def as_vector(column: Lazy) -> Vector:
    values = column() if callable(column) else column
    if isinstance(values, Vector):
        return values
    return Primitives(values) if values.ndim == 1 else Lists.of_matrix(values)


def batch_of(size: int, columns: Mapping[str, Lazy], wanted: Wanted) -> Batch:
    return Batch(size, {name: as_vector(columns[name]) for name in wanted})


@dataclass(kw_only=True)
class Outcome:
    """`summary` holds the algorithm's own columns of stats, mutate and write mode.

    `mutate` and `write` give the number of properties or relationships that they stored.
    """

    summary: Row = field(default_factory=dict)

    def stream(self, context: Context, graph: GraphView, wanted: Wanted) -> Iterable[Batch]:
        raise NotImplementedError

    def mutate(self, context: Context, graph: GraphView, config: Any) -> int:
        raise NotImplementedError

    def write(self, context: Context, graph: GraphView, config: Any) -> int:
        raise NotImplementedError


@dataclass
class Table(Outcome):
    """Rows that are only streamed, in batches that may be computed as they are read."""

    batches: Iterable[tuple[int, Mapping[str, Lazy]]]

    def stream(self, context: Context, graph: GraphView, wanted: Wanted) -> Iterable[Batch]:
        return (batch_of(size, columns, wanted) for size, columns in self.batches)


@dataclass
class NodeValues(Outcome):
    """A value for each node. The stream has `nodeId` and the columns."""

    columns: Mapping[str, Lazy]
    stored: Lazy | None = None  # what mutate and write store, if not the first column
    shown: Mask | None = None  # the only nodes to stream or write
    only_changes: bool = False  # write skips the integers that the database holds already

    def properties(self, key: str) -> Mapping[str, Vector]:
        """What to store under `mutateProperty` or `writeProperty`."""
        return {
            key: as_vector(
                next(iter(self.columns.values())) if self.stored is None else self.stored
            )
        }

    def stream(self, context: Context, graph: GraphView, wanted: Wanted) -> Iterable[Batch]:
        batch = batch_of(graph.node_count, {"nodeId": graph.node_ids, **self.columns}, wanted)
        return [batch if self.shown is None else batch.take(np.flatnonzero(self.shown))]

    def mutate(self, context: Context, graph: GraphView, config: Any) -> int:
        properties = self.properties(config.mutate_property)
        for key, values in properties.items():
            added = NodeProperty(graph.spread(values), frozenset(graph.labels))
            change = functools.partial(Projection.with_node_property, key=key, added=added)
            catalog_of(context).update(graph.projection, change)
        return graph.node_count * len(properties)

    def write(self, context: Context, graph: GraphView, config: Any) -> int:
        written = 0
        for key, values in self.properties(config.write_property).items():
            if self.only_changes and isinstance(values, Primitives):
                values = values.masked(_held_already(context, graph.node_ids, key, values.values))
            values = values if self.shown is None else values.masked(~self.shown)
            written += write_node_property(context, graph.node_ids, key, values)
        return written


@dataclass
class NewRelationships(Outcome):
    """Pairs of positions, perhaps with a value, which mutate and write store as relationships."""

    sources: Array
    targets: Array
    values: Array | None
    names: tuple[str, ...]  # of the stream's columns for the source, the target and the value

    def stream(self, context: Context, graph: GraphView, wanted: Wanted) -> Iterable[Batch]:
        ends = (lambda: graph.node_ids[self.sources], lambda: graph.node_ids[self.targets])
        columns: dict[str, Any] = dict(zip(self.names, (*ends, self.values), strict=False))
        return [batch_of(len(self.sources), columns, wanted)]

    def mutate(self, context: Context, graph: GraphView, config: Any) -> int:
        properties = {} if self.values is None else {config.mutate_property: self.values}
        add_relationships(
            context, graph, config.mutate_relationship_type, self.sources, self.targets, properties
        )
        return len(self.sources)

    def write(self, context: Context, graph: GraphView, config: Any) -> int:
        properties = {} if self.values is None else {config.write_property: as_vector(self.values)}
        ends = graph.node_ids[self.sources], graph.node_ids[self.targets]
        return write_relationships(context, config.write_relationship_type, *ends, properties)


def add_relationships(
    context: Context,
    graph: GraphView,
    name: str,
    sources: Array,
    targets: Array,
    properties: Mapping[str, Array],
) -> None:
    """Add a directed type to the projection, between positions of the view."""
    ends = graph.to_projection(sources), graph.to_projection(targets)
    graph.workers.expect(len(sources))
    added = RelationshipSet.of(graph.projection.node_count, *ends, properties, graph.workers)
    catalog_of(context).update(graph.projection, lambda p: p.with_relationships(name, added))


def require_database_nodes(projection: Projection) -> None:
    if not projection.in_database:
        raise ProcedureError(
            f"Graph `{projection.name}` was not projected from database nodes, so it cannot be "
            "written back. Use the stream or mutate mode."
        )


def _held_already(context: Context, node_ids: Array, key: str, integers: Array) -> Mask:
    """Ask the database, which may have changed since it was projected."""
    held = context.graph.column(("node_property", key)).gather(node_ids).typed()
    if not isinstance(held, Primitives) or held.kind != "i":
        return np.zeros(len(node_ids), bool)
    same: Mask = held.present() & (held.values == integers)
    return same


def write_node_property(context: Context, node_ids: Array, key: str, values: Vector) -> int:
    """Write to the nodes that still exist. A missing value is not written."""
    kept = context.graph.column(NODES).contains(node_ids) & values.present()
    if not kept.all():
        node_ids, values = node_ids[kept], values.gather(np.flatnonzero(kept))
    context.graph.set_property("node_property", key, node_ids, values)
    return len(node_ids)


def write_relationships(
    context: Context,
    name: str,
    source_ids: Array,
    target_ids: Array,
    properties: Mapping[str, Vector],
) -> int:
    """Create relationships between the nodes that still exist."""
    graph = context.graph
    rows = np.flatnonzero(
        graph.column(NODES).contains(source_ids) & graph.column(NODES).contains(target_ids)
    )
    ids = graph.reserve_relationships(len(rows))
    graph.create_relationships(ids, name, source_ids[rows], target_ids[rows])
    for key, values in properties.items():
        graph.set_property(
            "relationship_property",
            key,
            ids,
            values if len(rows) == len(values) else values.gather(rows),
        )
    return len(rows)
