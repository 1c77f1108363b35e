"""A projection: an immutable snapshot of part of the graph, with nodes numbered from 0.

That number is a node's position. It is not the database id, which `node_ids` holds.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from minigds.catalog.csr import Csr
from minigds.errors import ProcedureError
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import sort_relationships
from minigds.store.indexes.index import build_index
from minigds.values.arrays import Array, Mask
from minigds.values.types import Value
from minigds.values.vectors import Primitives, Vector

ALL = "__ALL__"
"""The name of the label or type that stands for everything."""


class NodeIds:
    """The database id of each position, and the way back."""

    def __init__(self, ids: Array) -> None:
        self.ids = ids

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _are_positions(self) -> bool:
        return bool((self.ids == np.arange(len(self.ids))).all())

    @cached_property
    def _table(self) -> Array | None:
        """The position of each id and then a -1, unless the ids are too sparse for that."""
        span = int(self.ids.max()) + 1
        if span > 32 * len(self) + 1024:
            return None
        table = np.full(span + 1, -1, np.int32)
        table[self.ids] = np.arange(len(self))
        return table

    @cached_property
    def _index(self) -> Value:
        return build_index(Primitives(self.ids))

    def positions(self, ids: Array) -> Array:
        """The position of each id, or -1."""
        return self.narrow_positions(ids).astype(np.int64)

    def narrow_positions(self, ids: Array) -> Array:
        """Like `positions`, but in any integer type, and perhaps the very array given."""
        if not len(ids):
            return ids
        low, high = int(ids.min()), int(ids.max())
        if self._are_positions:
            inside = low >= 0 and high < len(self)
            return ids if inside else np.where((ids >= 0) & (ids < len(self)), ids, -1)
        if (table := self._table) is not None:
            inside = low >= 0 and high < len(table)
            return table[ids if inside else np.where((ids >= 0) & (ids < len(table)), ids, -1)]
        positions = np.full(len(ids), -1)
        rows, found = self._index.find(Primitives(ids))
        positions[rows] = found
        return positions


@dataclass(frozen=True, eq=False)
class NodeProperty:
    values: Vector  # Primitives, or Lists of them, by position; null where a value is missing
    labels: frozenset[str]  # the labels whose nodes have this property
    default: Value = None
    from_database: bool = False


@dataclass(frozen=True, eq=False)
class RelationshipProperty:
    values: Array  # float64, beside the targets; NaN where a value is missing
    default: float = float("nan")
    aggregation: str = "NONE"
    from_database: bool = False


@dataclass(frozen=True, eq=False)
class RelationshipSet:
    """The relationships of one type. An undirected type holds each one in both directions."""

    csr: Csr  # without weights
    properties: Mapping[str, RelationshipProperty] = field(default_factory=dict)
    undirected: bool = False
    inverse_indexed: bool = False

    @classmethod
    def of(
        cls,
        node_count: int,
        sources: Array,
        targets: Array,
        properties: Mapping[str, Array],
        workers: Workers,
        undirected: bool = False,
    ) -> RelationshipSet:
        """From positions. If `undirected`, each relationship is given once, and stored twice."""
        columns = [np.asarray(values, np.float64) for values in properties.values()]
        # One property travels with its relationships; several follow by their row numbers.
        several = len(columns) > 1
        carried = np.arange(len(sources), dtype=np.uint32) if several else next(iter(columns), None)
        offsets, sorted_targets, arrived = sort_relationships(
            node_count, sources, targets, carried, workers, undirected
        )
        stored = {
            key: RelationshipProperty(values[arrived] if several else arrived)
            for key, values in zip(properties, columns, strict=True)
        }
        return cls(Csr(offsets, sorted_targets), stored, undirected)

    @classmethod
    def described(
        cls,
        node_count: int,
        sources: Array,
        targets: Array,
        properties: Mapping[str, RelationshipProperty],
        workers: Workers,
        undirected: bool = False,
    ) -> RelationshipSet:
        """Like `of`, for properties that have a default or an aggregation."""
        columns = {key: own.values for key, own in properties.items()}
        if undirected and any(own.aggregation in ("SINGLE", "SUM") for own in properties.values()):
            # Both ends must merge parallel relationships in one order, to get the same value.
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        built = cls.of(node_count, sources, targets, columns, workers, undirected)
        stored = {
            k: replace(own, values=built.properties[k].values) for k, own in properties.items()
        }
        return replace(built, properties=stored)


@dataclass(frozen=True, eq=False)
class Projection:
    name: str
    nodes: NodeIds
    labels: Mapping[str, Mask | None]  # which positions have each; None for all of them
    node_properties: Mapping[str, NodeProperty]
    relationships: Mapping[str, RelationshipSet]
    configuration: Mapping[str, Value]
    in_database: bool = True  # whether its node ids are the database's, so it can be written back
    created_ns: int = field(default_factory=time.time_ns)
    modified_ns: int = field(default_factory=time.time_ns)

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    @property
    def relationship_count(self) -> int:
        return sum(len(relationships.csr.targets) for relationships in self.relationships.values())

    def changed(self, **fields: Value) -> Projection:
        return replace(self, modified_ns=time.time_ns(), **fields)

    def require_new_property(self, key: str) -> None:
        if key in self.node_properties:
            raise ProcedureError(
                f"Node property `{key}` already exists in the in-memory graph. Choose another "
                "name, or drop it with gds.graph.nodeProperties.drop."
            )

    def require_new_type(self, name: str) -> None:
        if name in self.relationships:
            raise ProcedureError(
                f"Relationship type `{name}` already exists in the in-memory graph. Choose "
                "another name, or drop it with gds.graph.relationships.drop."
            )

    def with_node_property(self, key: str, added: NodeProperty) -> Projection:
        self.require_new_property(key)
        return self.changed(node_properties={**self.node_properties, key: added})

    def with_relationships(self, name: str, added: RelationshipSet) -> Projection:
        self.require_new_type(name)
        return self.changed(relationships={**self.relationships, name: added})
