"""Virtual nodes, relationships and paths: values for a result, which are never stored."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from minigds.cypher.signatures import VOLATILE, DeclaredEffects
from minigds.engine.context import Context
from minigds.engine.entities import properties_of, stored_labels
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import function, procedure
from minigds.procedures.apoc.options import strings_in
from minigds.registry.procedure import Row
from minigds.store.state import SOURCES, TARGETS, TYPES
from minigds.values.types import (
    NodeRef,
    PathRef,
    RelationshipRef,
    Value,
    VirtualNode,
    VirtualRelationship,
)
from minigds.values.vectors import Plain

_NEW: dict[str, Any] = {"uses_context": True, "takes_null": True, "effects": VOLATILE}
_COPYING = DeclaredEffects(writes=False)
_NODE = "labels: List of String, props: Map"
_RELATIONSHIP = "from: Node, relType: String, props: Map, to: Node"


def _given(what: str, value: Value) -> Value:
    if value is None:
        raise ProcedureError(f"`{what}` is null. Leave such rows out with WHERE.")
    return value


def _new_id(context: Context) -> int:
    return next(context.virtual_ids) - 1


def _without_nulls(properties: Value) -> dict[str, Value]:
    if not isinstance(properties, dict):
        raise ProcedureError("The properties must be a map. Give {} for none.")
    return {key: value for key, value in properties.items() if value is not None}


@function("apoc.create.vNode", f"{_NODE} = {{}}", "Node", **_NEW)
def virtual_node(context: Context, labels: Value, *properties: Value) -> VirtualNode:
    """A virtual node."""
    own = tuple(dict.fromkeys(n for n in strings_in("`labels`", labels or []) if n is not None))
    return VirtualNode(_new_id(context), own, _without_nulls(properties[0]) if properties else {})


@function("apoc.create.vRelationship", _RELATIONSHIP, "Relationship", **_NEW)
def virtual_relationship(
    context: Context, start: Value, kind: str, properties: Value, end: Value
) -> VirtualRelationship:
    """A virtual relationship, between stored or virtual nodes."""
    ends, name = (_given("from", start), _given("to", end)), _given("relType", kind)
    return VirtualRelationship(_new_id(context), name, *ends, _without_nulls(properties))


@procedure(
    "apoc.create.vNodes",
    "labels: List of String, props: List of Map",
    "node: Node",
    effects=VOLATILE,
)
def virtual_nodes(context: Context, labels: Value, maps: Value) -> Iterator[Row]:
    """A virtual node for each map of properties."""
    return ({"node": virtual_node(context, labels, own)} for own in _given("props", maps))


@procedure("apoc.create.vNode", _NODE, "node: Node", effects=VOLATILE)
def yield_node(context: Context, labels: Value, properties: Value) -> Iterator[Row]:
    """A virtual node."""
    return virtual_nodes(context, labels, [properties])


@procedure("apoc.create.vRelationship", _RELATIONSHIP, "rel: Relationship", effects=VOLATILE)
def yield_relationship(context: Context, *arguments: Value) -> Iterator[Row]:
    """A virtual relationship, between stored or virtual nodes."""
    yield {"rel": virtual_relationship(context, *arguments)}


@procedure(
    "apoc.create.virtualPath",
    "labelsN: List of String, n: Map, arelType: String, props: Map, "
    "labelsM: List of String, m: Map",
    "from: Node, rel: Relationship, to: Node",
    effects=VOLATILE,
)
def virtual_path(context: Context, *given: Value) -> Iterator[Row]:
    """Two virtual nodes, and a virtual relationship between them."""
    start, end = virtual_node(context, *given[:2]), virtual_node(context, *given[4:])
    link = virtual_relationship(context, start, given[2], given[3], end)
    yield {"from": start, "rel": link, "to": end}


def _properties(context: Context, entity: Value) -> dict[str, Value]:
    return dict(properties_of(context.graph, Plain([entity]), "a virtual copy").get(0))


def _copy(context: Context, node: NodeRef) -> VirtualNode:
    """Its id stands for the original's, so that two copies are one node."""
    if isinstance(node, VirtualNode):
        return VirtualNode(node.id, node.labels, dict(node.properties))
    (labels,) = stored_labels(context.graph, [node.id])
    return VirtualNode(-1 - node.id, tuple(labels), _properties(context, node))


@function(
    "apoc.create.virtual.fromNode",
    "node: Node, propertyNames: List of String",
    "Node",
    **_NEW | {"effects": _COPYING},
)
def from_node(context: Context, node: Value, keys: Value) -> VirtualNode:
    """A virtual copy of a node, with only these properties."""
    kept = strings_in("`propertyNames`", _given("propertyNames", keys))
    copy = _copy(context, _given("node", node))
    copy.properties = {key: value for key, value in copy.properties.items() if key in kept}
    return copy


@procedure("apoc.create.clonePathsToVirtual", "paths: List of Path", "path: Path", effects=_COPYING)
def clone_paths(context: Context, paths: Value) -> Iterator[Row]:
    """A virtual copy of each path."""
    graph, copies = context.graph, dict[RelationshipRef, RelationshipRef]()
    for path in _given("paths", paths):
        if not isinstance(path, PathRef):
            raise ProcedureError("Only a path can be copied. Leave nulls out with WHERE.")
        nodes = {node.id: _copy(context, node) for node in path.nodes}
        for own in path.relationships:
            if own not in copies and not isinstance(own, VirtualRelationship):
                code, start, end = (graph.ends(k, [own.id])[0] for k in (TYPES, SOURCES, TARGETS))
                parts = (
                    nodes[start],
                    graph.type_names()[code],
                    _properties(context, own),
                    nodes[end],
                )
                copies[own] = virtual_relationship(context, *parts)
        links = tuple(copies.get(own, own) for own in path.relationships)
        yield {"path": PathRef(tuple(nodes[node.id] for node in path.nodes), links)}


@procedure("apoc.create.clonePathToVirtual", "path: Path", "path: Path", effects=_COPYING)
def clone_path(context: Context, path: Value) -> Iterator[Row]:
    """A virtual copy of a path."""
    return clone_paths(context, [path])
