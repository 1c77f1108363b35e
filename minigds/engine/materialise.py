"""Late materialisation: ids become full nodes, relationships and paths only in the result."""

from __future__ import annotations

import functools
import gc
from collections.abc import Iterable
from itertools import repeat

from minigds.engine.batch import compact
from minigds.engine.entities import stored_labels, stored_properties
from minigds.store.graph import Graph
from minigds.store.state import SOURCES, TARGETS, TYPES
from minigds.values.arrays import as_list
from minigds.values.entities import Node, Origin, Path, Relationship
from minigds.values.types import (
    NodeRef,
    PathRef,
    RelationshipRef,
    Value,
    VirtualNode,
    VirtualRelationship,
)
from minigds.values.vectors import (
    Entities,
    Lists,
    Maps,
    Plain,
    Primitives,
    Records,
    Strings,
    Vector,
)

SCALARS = {type(None), bool, int, float, str}
_MANY_ROWS = 4096


@functools.lru_cache(maxsize=1024)
def _label_set(labels: tuple[str, ...]) -> frozenset[str]:
    """One object for all nodes with the same labels."""
    return frozenset(labels)


def materialise(graph: Graph, vector: Vector, origin: Origin) -> Vector:
    """The vector with full entities, and with no list or map that the store shares."""
    if isinstance(vector, Primitives | Strings | Records):
        return vector
    if isinstance(vector, Lists):
        return Lists(vector.offsets, materialise(graph, vector.items, origin), vector.missing)
    if isinstance(vector, Maps):
        fields = {key: materialise(graph, field, origin) for key, field in vector.fields.items()}
        return Maps(fields, vector.size, vector.missing)
    if len(vector) < _MANY_ROWS or not gc.isenabled():
        return _with_entities(graph, vector, origin)
    try:
        gc.disable()  # the new objects form no cycles, yet would each be scanned several times
        return _with_entities(graph, vector, origin)
    finally:
        gc.enable()


def _with_entities(graph: Graph, vector: Vector, origin: Origin) -> Vector:
    loader = _Loader()
    if isinstance(vector, Entities):
        return Plain(loader.load_all(graph, vector, origin))
    values = vector.to_list()
    if SCALARS.issuperset(map(type, values)):
        return vector
    loader.note(values)
    loader.load(graph, origin)
    return Plain([loader.resolve(value) for value in values])


class _Loader:
    def __init__(self) -> None:
        self._node_ids: set[int] = set()
        self._relationship_ids: set[int] = set()
        self._nodes: dict[int, Node] = {}
        self._relationships: dict[int, Relationship] = {}

    def note(self, values: Iterable[Value]) -> None:
        for value in values:
            kind = type(value)
            if kind is NodeRef:
                self._node_ids.add(value.id)
            elif kind is RelationshipRef:
                self._relationship_ids.add(value.id)
            elif kind is list or kind is dict:
                self.note(value if kind is list else value.values())
            elif kind is PathRef:
                self.note(value.nodes + value.relationships)
            elif kind is VirtualRelationship:
                self.note((value.start, value.end))

    def load_all(self, graph: Graph, entities: Entities, origin: Origin) -> list[Value]:
        ids, are_nodes = entities.ids.tolist(), entities.reference is NodeRef
        (self._node_ids if are_nodes else self._relationship_ids).update(set(ids) - {-1})
        self.load(graph, origin)
        return list(map((self._nodes if are_nodes else self._relationships).get, ids))

    def load(self, graph: Graph, origin: Origin) -> None:
        ids = compact(sorted(self._relationship_ids))
        sources, targets = (
            as_list(graph.ends(key, ids)) if len(ids) else [] for key in (SOURCES, TARGETS)
        )
        node_ids = compact(sorted(self._node_ids.union(sources, targets)))
        labels = map(_label_set, map(tuple, stored_labels(graph, node_ids)))
        properties = stored_properties(graph, NodeRef, node_ids)
        nodes = map(Node, as_list(node_ids), labels, properties, repeat(origin))
        self._nodes = {node.id: node for node in nodes}
        if len(ids):
            names = graph.type_names()
            relationships = map(
                Relationship,
                as_list(ids),
                [
                    "" if code is None else names[code]
                    for code in graph.structure(TYPES, ids).to_list()
                ],
                map(self._nodes.__getitem__, sources),
                map(self._nodes.__getitem__, targets),
                stored_properties(graph, RelationshipRef, ids),
                repeat(origin),
            )
            self._relationships = {relationship.id: relationship for relationship in relationships}

    def resolve(self, value: Value) -> Value:
        kind, resolve = type(value), self.resolve
        if kind is NodeRef:
            return self._nodes[value.id]
        if kind is RelationshipRef:
            return self._relationships[value.id]
        if kind is list:
            return list(map(resolve, value))
        if kind is dict:
            return {key: resolve(item) for key, item in value.items()}
        if kind is PathRef:
            return Path(tuple(map(resolve, value.nodes)), tuple(map(resolve, value.relationships)))
        if kind is VirtualNode:
            return Node(value.id, frozenset(value.labels), value.properties)
        if kind is VirtualRelationship:
            start, end = resolve(value.start), resolve(value.end)
            return Relationship(value.id, value.type, start, end, value.properties)
        return value
