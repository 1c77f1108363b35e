"""The native projection, which reads labels, types and properties straight from their columns."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from minigds.catalog.aggregation import NEUTRAL, merged
from minigds.catalog.projection import (
    NodeIds,
    NodeProperty,
    Projection,
    RelationshipProperty,
    RelationshipSet,
)
from minigds.catalog.properties import node_values, relationship_values
from minigds.catalog.sizes import relationship_bytes
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.runtime.workers import Workers
from minigds.procedures.gds.catalog.common import COUNT_COLUMNS, ProjectConfig, publish
from minigds.procedures.gds.catalog.projection_config import (
    Label,
    RelationshipKey,
    Type,
    echo,
    read_labels,
    read_types,
)
from minigds.registry.config import Details, option, require_known
from minigds.registry.estimates import ESTIMATE_COLUMNS, Size, estimate_row
from minigds.registry.procedure import Row, catalog_of, procedure, workers_for
from minigds.store.graph import Graph
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES, ColumnKey
from minigds.values.arrays import NO_ROWS, Array, Mask, sorted_unique
from minigds.values.types import Value
from minigds.values.vectors import Primitives, arrays_of


class NativeConfig(ProjectConfig):
    node_properties: Value = option({}, "Properties to project for every label.")
    relationship_properties: Value = option({}, "Properties to project for every type.")


class NativeSource:
    """The part of the database that a node and a relationship projection describe."""

    def __init__(self, graph: Graph, nodes: Value, relationships: Value, config: NativeConfig):
        self.graph = graph
        self.config = config
        self.labels = read_labels(nodes, config.node_properties)
        self.types = read_types(relationships, config.relationship_properties)

    def check(self) -> None:
        graph, labels, types = self.graph, self.labels.values(), self.types.values()
        keys = dict.fromkeys([*graph.names("node_property"), *graph.names("relationship_property")])
        require_known(
            [own.label for own in labels if own.label != "*"],
            graph.names("label"),
            "Invalid node projection, one or more labels not found",
        )
        require_known(
            [own.type for own in types if own.type != "*"],
            graph.type_names(),
            "Invalid relationship projection, one or more relationship types not found",
        )
        require_known(
            [key.property for own in labels for key in own.keys.values()],
            keys,
            "Node properties not found",
        )
        require_known(
            [key.property for own in types for key in own.keys.values() if key.property != "*"],
            keys,
            "Relationship properties not found",
        )

    def nodes(self) -> tuple[NodeIds, dict[str, Mask | None]]:
        members = {name: self._members(own) for name, own in self.labels.items()}
        nodes = NodeIds(sorted_unique(np.concatenate(list(members.values()))))
        masks: dict[str, Mask | None] = dict.fromkeys(members)
        for name, ids in members.items():
            if len(ids) < len(nodes):
                masks[name] = mask = np.zeros(len(nodes), bool)
                mask[nodes.positions(ids)] = True
        return nodes, masks

    def _members(self, label: Label) -> Array:
        column = self.graph.column(NODES) if label.label == "*" else self.graph.label(label.label)
        return column.between().ids()

    def node_property(self, key: str, ids: Array, masks: dict[str, Mask | None]) -> NodeProperty:
        having = {name: own.keys[key] for name, own in self.labels.items() if key in own.keys}
        first = next(iter(having.values()))
        own_masks = [mask for name in having if (mask := masks[name]) is not None]
        inside = np.logical_or.reduce(own_masks) if len(own_masks) == len(having) else None
        column = self.graph.column(("node_property", first.property))
        values = column.gather(ids if inside is None else ids[inside])
        values = node_values(values, key, first.default_value)
        if inside is not None:
            values = values.take_or_null(np.where(inside, inside.cumsum() - 1, -1))
            values = node_values(values, key) if inside.any() else values
        return NodeProperty(values, frozenset(having), first.default_value, from_database=True)

    def rows_of(self, own: Type) -> Mask | None:
        """Which of the database's relationships are of a type; None for all."""
        codes = self.graph.state.type_codes
        if own.type == "*" or len(codes) == 1:
            return None
        rows: Mask = self._structure(TYPES) == codes[own.type]
        return None if rows.all() else rows

    def count(self, own: Type) -> int:
        """The most relationships that a type will store."""
        rows = self.rows_of(own)
        count = self.graph.column(TYPES).count() if rows is None else int(np.count_nonzero(rows))
        return count * own.copies

    def _structure(self, key: ColumnKey) -> Array:
        values = arrays_of(self.graph.column(key).between().values)
        return values.raw if isinstance(values, Primitives) else NO_ROWS

    def relationships(self, own: Type, nodes: NodeIds, workers: Workers) -> RelationshipSet:
        rows = self.rows_of(own)
        ids = [self._structure(key) for key in (SOURCES, TARGETS)]
        ids = ids if rows is None else [end[rows] for end in ids]
        sources, targets = ends = [nodes.narrow_positions(end) for end in ids]
        if min(sources.min(initial=0), targets.min(initial=0)) < 0:
            inside = (sources >= 0) & (targets >= 0)
            if self.config.validate_relationships:
                raise dangling(ids, ends)
            ends = [end[inside] for end in ends]
            if rows is None:
                rows = inside
            else:
                rows[rows.copy()] = inside
        sources, targets = reversed(ends) if own.orientation == "REVERSE" else ends
        properties = {
            name: RelationshipProperty(
                self._values(key, rows, len(sources)),
                default=np.nan if key.default_value is None else key.default_value,
                aggregation=key.aggregation.replace("DEFAULT", "NONE"),
                from_database=True,
            )
            for name, key in own.keys.items()
        }
        built = RelationshipSet.described(
            len(nodes), sources, targets, properties, workers, own.orientation == "UNDIRECTED"
        )
        built = replace(built, inverse_indexed=own.index_inverse)
        return merged(built) if own.merging else built

    def _values(self, key: RelationshipKey, rows: Mask | None, count: int) -> Array:
        if key.property == "*":
            return np.ones(count)
        column = self.graph.column(("relationship_property", key.property))
        if rows is None and column.count() == count:
            values = column.between().values
        else:
            ids = self.graph.column(TYPES).between().ids()
            values = column.gather(ids if rows is None else ids[rows])
        if key.aggregation == "COUNT":
            return values.present().astype(float)
        default = np.nan if key.default_value is None else float(key.default_value)
        if np.isnan(default):
            default = NEUTRAL.get(key.aggregation, np.nan)
        return relationship_values(values, key.property, default)

    def measure(self) -> tuple[int, int, float]:
        """The nodes, the most relationships, and the bytes; from the config's counts if given."""
        nodes, relationships = self.config.node_count, self.config.relationship_count
        if nodes >= 0 or relationships >= 0:
            nodes, relationships = max(nodes, 0), max(relationships, 0)
            return nodes, relationships, self.bytes_needed(nodes, relationships)
        self.check()
        nodes = len(self.nodes()[0])
        return nodes, sum(map(self.count, self.types.values())), self.bytes_needed(nodes)

    def bytes_needed(self, nodes: int, relationships: int | None = None) -> float:
        """With `relationships`, as if the types shared that many equally."""
        keys = {key for own in self.labels.values() for key in own.keys}
        total = nodes * (8.0 + len(self.labels) + 8 * len(keys))
        for own in self.types.values():
            assumed = (relationships or 0) * own.copies / len(self.types)
            count = self.count(own) if relationships is None else assumed
            total += relationship_bytes(nodes, count, len(own.keys))
        return total


def dangling(ids: Sequence[Array], positions: Sequence[Array]) -> ProcedureError:
    """For the first relationship whose source or target has no position."""
    row = int(((positions[0] < 0) | (positions[1] < 0)).argmax())
    side = int(positions[0][row] >= 0)
    return ProcedureError(
        f"Failed to load a relationship because its {('source', 'target')[side]}-node with id "
        f"{ids[side][row]} is not part of the node query or projection. To ignore such "
        "relationships, set `validateRelationships` to false."
    )


@procedure(
    "gds.graph.project",
    "graphName: String, nodeProjection: Any, relationshipProjection: Any, configuration: Map = {}",
    f"nodeProjection: Map, relationshipProjection: Map, graphName: String, {COUNT_COLUMNS}, "
    "projectMillis: Integer",
    access="catalog",
    details=Details(NativeConfig),
)
def project(
    context: Context, name: str, labels: Value, types: Value, entries: Row | None
) -> Iterator[Row]:
    """Copy the nodes of some labels, and the relationships of some types, into a named graph.

    Each projection is a name, `'*'`, a list, or a map from a new name to details.
    """
    started = time.perf_counter()
    catalog_of(context).require_free(name)
    config = NativeConfig.parse(entries)
    source = NativeSource(context.graph, labels, types, config)
    source.check()
    nodes, masks = source.nodes()
    if not config.sudo:
        context.reserve(source.bytes_needed(len(nodes)), "gds.graph.project")
    workers = workers_for(context, "gds.graph.project", config.job_id, config.read_concurrency, 0)
    keys = dict.fromkeys(key for own in source.labels.values() for key in own.keys)
    echoed = {"nodeProjection": echo(source.labels), "relationshipProjection": echo(source.types)}
    projection = Projection(
        name,
        nodes,
        masks,
        {key: source.node_property(key, nodes.ids, masks) for key in keys},
        # Of two types with like hashes, GDS visits the one that was named last first.
        {k: source.relationships(own, nodes, workers) for k, own in reversed(source.types.items())},
        config.echo() | echoed | {"nodeProperties": {}, "relationshipProperties": {}},  # merged in
    )
    yield publish(context, projection, started) | echoed


@procedure(
    "gds.graph.project.estimate",
    "nodeProjection: Any, relationshipProjection: Any, configuration: Map = {}",
    ESTIMATE_COLUMNS,
    details=Details(NativeConfig),
)
def estimate(context: Context, labels: Value, types: Value, entries: Row | None) -> Iterator[Row]:
    """The memory that `gds.graph.project` needs, for this database or for the counts given."""
    source = NativeSource(context.graph, labels, types, NativeConfig.parse(entries))
    nodes, relationships, needed = source.measure()
    yield estimate_row(context, Size(nodes, relationships), {"graph": needed})
