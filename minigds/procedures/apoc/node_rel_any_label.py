"""`apoc.node.*`, `apoc.rel.*`, `apoc.any.*`, `apoc.label.*`, and functions of `apoc.nodes.*`."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from minigds.cypher.signatures import READS_ARGUMENTS, READS_GRAPH
from minigds.cypher.syntax import Labels
from minigds.engine.context import Context
from minigds.engine.entities import (
    EXISTENCE,
    has_labels,
    properties_of,
    property_of,
    property_value,
)
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import function
from minigds.store.graph import Graph
from minigds.store.indexes.adjacency_lists import Direction
from minigds.store.state import TYPES
from minigds.values.arrays import Array, Rows, as_array, chunks_by_weight
from minigds.values.entities import node_element_id, relationship_element_id
from minigds.values.types import NodeRef, RelationshipRef, Value, type_name
from minigds.values.vectors import Constant, Entities, Nodes, Plain, Primitives, Vector

_DENSE_DEGREE = 50  # from which Neo4j groups a node's relationships by type
_EDGES_AT_ONCE = 1 << 20
_NODE_AND_TYPES = 'node: Node, relTypes: String = ""'
_ARROWS: dict[Direction, str] = {"in": "<{}", "out": "{}>", "both": "{}"}

Step = tuple[tuple[str, ...], Direction]
"""One relationship type, or none for any, and a direction."""

_reading = functools.partial(function, uses_context=True, takes_null=True, effects=READS_GRAPH)
_of_entity = functools.partial(_reading, effects=READS_ARGUMENTS)


@functools.lru_cache(maxsize=256)
def steps_of(pattern: str | None) -> list[Step]:
    """From a filter such as `KNOWS>|<LIKES|OWNS`."""
    parts = (pattern or "").rstrip("|").split("|")
    names = [part.translate(dict.fromkeys(map(ord, "<>:`"))).strip() for part in parts]
    return [
        ((name,) if name else (), "in" if "<" in part else "out" if ">" in part else "both")
        for name, part in zip(names, parts, strict=True)
    ]


def entities_in(graph: Graph, reference: type, source: Value) -> Iterator[Value]:
    """From an entity, an id or an element id, or a list of them."""
    element_id = node_element_id if reference is NodeRef else relationship_element_id
    name = reference.__name__.removesuffix("Ref").lower()
    for item in source if type(source) is list else [] if source is None else [source]:
        if type(item) is str and (digits := item.rpartition(":")[2]).isdecimal():
            item = int(digits) if element_id(int(digits)) == item else item
        if type(item) is float and math.isfinite(item):  # as from JSON or pandas
            item = int(item)
        if type(item) is int:
            if graph.column(EXISTENCE[reference]).get(item) is None:
                raise ProcedureError(f"There is no {name} with the id {item}.")
            item = reference(item)
        if not isinstance(item, reference):
            raise ProcedureError(f"Expected a {name} or its id, but got this {type_name(item)}.")
        yield item


# Degrees


def _degrees(graph: Graph, nodes: Rows, steps: list[Step]) -> Array:
    nodes, totals = as_array(nodes), np.zeros(len(nodes), np.int64)
    for adjacency in (graph.adjacency(*step) for step in steps):
        bounds = adjacency.degrees(nodes)
        if adjacency.lists is not None:
            totals += bounds
            continue
        for start, stop in chunks_by_weight(bounds, _EDGES_AT_ONCE):
            rows = as_array(adjacency.expand(nodes[start:stop]).rows)
            totals[start:stop] += np.bincount(rows, minlength=stop - start)
    return totals


def _degree(graph: Graph, node: NodeRef, steps: list[Step]) -> int:
    return sum(len(graph.adjacency(*step).expand([node.id]).rows) for step in steps)


def _declare_count(name: str, returns: str, direction: Direction | None, description: str) -> None:
    def steps(types: str | None) -> list[Step]:
        return steps_of(types) if direction is None else [((types,) if types else (), direction)]

    def result(degrees: Any) -> Any:
        return degrees if returns == "Integer" else degrees > 0

    def on_arrays(context: Context, nodes: Vector, *types: Vector) -> Vector | None:
        pattern = types[0].get(0) if types else ""
        if not isinstance(nodes, Nodes) or not all(isinstance(t, Constant) for t in types):
            return None
        if type(pattern) is not str:
            return None
        return Primitives(result(_degrees(context.graph, nodes.ids, steps(pattern))), nodes.nulls())

    @_reading(name, _NODE_AND_TYPES, returns, shortcut=on_arrays, description=description)
    def count(context: Context, node: NodeRef | None, types: str | None = "") -> Value:
        return node and result(_degree(context.graph, node, steps(types)))


_FILTER = "that pass a filter such as `KNOWS>|<LIKES`"
_declare_count("apoc.node.degree", "Integer", None, f"The number of relationships {_FILTER}.")
_declare_count(
    "apoc.node.degree.in",
    "Integer",
    "in",
    "The number of incoming relationships of one type, or of any.",
)
_declare_count(
    "apoc.node.degree.out",
    "Integer",
    "out",
    "The number of outgoing relationships of one type, or of any.",
)
_declare_count(
    "apoc.node.relationship.exists", "Boolean", None, f"Whether a node has relationships {_FILTER}."
)


@_reading("apoc.nodes.isDense", "node: Node", "Boolean")
def is_dense(context: Context, node: NodeRef | None) -> bool | None:
    """Whether a node has 50 relationships or more."""
    return None if node is None else _degree(context.graph, node, steps_of("")) >= _DENSE_DEGREE


@_reading("apoc.nodes.connected", 'startNode: Node, endNode: Node, types: String = ""', "Boolean")
def connected(
    context: Context, start: NodeRef | None, end: NodeRef | None, types: Value = ""
) -> bool:
    """Whether a relationship that passes the filter joins two nodes, or they are the same."""
    if start is None or end is None:
        return False
    adjacencies = (context.graph.adjacency(*step) for step in steps_of(types))
    return start == end or any(
        end.id in adjacency.expand([start.id]).neighbours for adjacency in adjacencies
    )


@_reading("apoc.node.relationship.types", _NODE_AND_TYPES, "List of Any")
def relationship_types(context: Context, node: NodeRef | None, types: Value = "") -> Value:
    """The types of a node's relationships or, with a filter, those of its types that it has."""
    graph = context.graph
    if node is None:
        return None
    if types:
        return [s[0][0] for s in steps_of(types) if s[0] and _degree(graph, node, [s])]
    ids, names = graph.adjacency((), "both").expand([node.id]).relationships, graph.type_names()
    return [names[code] for code in sorted(set(graph.column(TYPES).gather(ids).to_list()))]


@_reading("apoc.node.relationships.exist", _NODE_AND_TYPES, "Map")
def relationships_exist(context: Context, node: NodeRef | None, types: Value = "") -> Value:
    """For each part of the filter, whether the node has such a relationship."""
    if node is None or not types:
        return None
    return {
        _ARROWS[step[1]].format("".join(step[0])): _degree(context.graph, node, [step]) > 0
        for step in steps_of(types)
    }


def _declare_for_each(name: str, key: str, of_one: Any) -> None:
    @_reading(
        f"apoc.nodes.{name}",
        'nodes: Any, types: String = ""',
        "List of Any",
        description=f"For each node or id, a map of `node` and `{key}`: see `apoc.node.{name}`.",
    )
    def for_each(context: Context, nodes: Value, types: Value = "") -> Value:
        found = entities_in(context.graph, NodeRef, nodes)
        answers = ((node, of_one(context, node, types)) for node in found)
        return (
            None
            if nodes is None
            else [{"node": n, key: answer} for n, answer in answers if answer is not None]
        )


_declare_for_each("relationship.types", "types", relationship_types)
_declare_for_each("relationships.exist", "exists", relationships_exist)

# Cypher's own functions, which here take virtual entities too


def _declare_alias(name: str, parameter: str, returns: str, builtin: str) -> None:
    @_of_entity(name, parameter, returns, on_vectors=True, description=f"The same as `{builtin}`.")
    def alias(context: Context, entities: Vector) -> Vector:
        if not isinstance(entities, Entities):
            context.library.function(name).check_types([entities.to_list()])
        elif len(rows := np.flatnonzero(entities.present())):
            context.library.function(name).check_types([[entities.get(rows.item(0))]])
        return context.library.function(builtin).apply(context, [entities], len(entities))


_declare_alias("apoc.node.id", "node: Node", "Integer", "id")
_declare_alias("apoc.node.labels", "node: Node", "List of Any", "labels")
_declare_alias("apoc.rel.id", "rel: Relationship", "Integer", "id")
_declare_alias("apoc.rel.type", "rel: Relationship", "String", "type")
_declare_alias("apoc.rel.startNode", "rel: Relationship", "Node", "startNode")
_declare_alias("apoc.rel.endNode", "rel: Relationship", "Node", "endNode")


def _has_properties(subject: Value) -> bool:
    return isinstance(subject, dict | NodeRef | RelationshipRef)


@_of_entity("apoc.any.properties", "object: Any, keys: List of String = null", "Map")
def any_properties(context: Context, subject: Value, keys: Value = None) -> Value:
    """The properties of a node, relationship or map, or those among `keys`; otherwise null."""
    if not _has_properties(subject):
        return None
    entries = properties_of(context.graph, Plain([subject]), "`object`").get(0)
    return {key: value for key, value in entries.items() if keys is None or key in keys}


def _one_property(context: Context, subjects: Vector, key: Vector) -> Vector | None:
    if isinstance(subjects, Entities) and isinstance(key, Constant) and type(key.value) is str:
        return property_of(context.graph, subjects, key.value)
    return None


@_of_entity("apoc.any.property", "object: Any, key: String", "Any", shortcut=_one_property)
def any_property(context: Context, subject: Value, key: str | None) -> Value:
    """A property of a node, relationship or map; otherwise null."""
    if key is None or not _has_properties(subject):
        return None
    return property_value(context.graph, subject, key)


@_reading("apoc.any.isDeleted", "object: Any", "Boolean")
def is_deleted(context: Context, entity: Value) -> bool:
    """Whether a node or relationship is no longer in the database, or is null."""
    if entity is not None and not isinstance(entity, NodeRef | RelationshipRef):
        raise ProcedureError(f"Expected a node or relationship, but got this {type_name(entity)}.")
    key = EXISTENCE.get(type(entity))
    return entity is None or key is None or context.graph.column(key).get(entity.id) is None


@_of_entity("apoc.label.exists", "node: Any, label: String", "Boolean")
def label_exists(context: Context, entity: Value, name: str | None) -> bool:
    """Whether a node has a label, or a relationship is of a type."""
    if not isinstance(entity, NodeRef | RelationshipRef):
        return False
    if name is None:
        raise ProcedureError("`label` is null. Give a name.")
    return bool(has_labels(context.graph, Plain([entity]), Labels("name", name=name)).get(0))
