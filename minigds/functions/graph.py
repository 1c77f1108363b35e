"""Functions of nodes, relationships and paths."""

from __future__ import annotations

from collections.abc import Callable

from minigds.cypher.signatures import PURE, READS_ARGUMENTS
from minigds.engine.batch import compact
from minigds.engine.context import Context
from minigds.engine.entities import (
    PROPERTY_KINDS,
    properties_of,
    require_readable,
    stored_labels,
    stored_names,
)
from minigds.engine.library import LIBRARY
from minigds.engine.library import pure_function as function
from minigds.store.graph import Graph
from minigds.store.state import SOURCES, TARGETS, TYPES, ColumnKey, Kind
from minigds.values.entities import node_element_id, relationship_element_id
from minigds.values.paths import Paths
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value, VirtualRelationship
from minigds.values.vectors import (
    Constant,
    Entities,
    Lists,
    Maps,
    Nodes,
    Plain,
    Primitives,
    Relationships,
    Vector,
    vector_of,
)

_READS = {"uses_context": True, "on_vectors": True, "effects": READS_ARGUMENTS}


def _ids(entities: Vector) -> Vector | None:
    return Primitives(entities.ids, entities.nulls()) if isinstance(entities, Entities) else None


@function("id", "input: Entity", "Integer", shortcut=_ids)
def entity_id(entity: NodeRef | RelationshipRef) -> int:
    """The id of a node or relationship."""
    return entity.id


@function("elementId", "input: Entity", "String")
def element_id(entity: NodeRef | RelationshipRef) -> str:
    """The id of a node or relationship, as text that tells the two apart."""
    return (node_element_id if isinstance(entity, NodeRef) else relationship_element_id)(entity.id)


def _names(graph: Graph, kind: Kind, entities: Entities) -> Vector:
    require_readable(graph, entities.reference, entities.ids)
    lists, nulls = stored_names(graph, kind, entities.ids), entities.nulls()
    return lists if nulls is None else lists.masked(nulls)


@function("labels", "input: Node", "List of String", **_READS)
def labels(context: Context, nodes: Vector) -> Vector:
    """The labels of a node."""
    if isinstance(nodes, Nodes) and len(nodes) >= context.settings.shortcut_rows:
        return _names(context.graph, "label", nodes)
    values = nodes.to_list()
    LIBRARY.function("labels").check_types([values])
    ids = compact([node.id for node in values if type(node) is NodeRef])
    require_readable(context.graph, NodeRef, ids)
    stored = iter(stored_labels(context.graph, ids))
    return vector_of(
        [n and (next(stored) if type(n) is NodeRef else list(n.labels)) for n in values]
    )


@function("properties", "input: Entity or Map", "Map", **_READS)
def properties(context: Context, subjects: Vector) -> Vector:
    """The properties of a node or relationship, as a map."""
    return properties_of(context.graph, subjects, "`properties`")


@function("keys", "input: Entity or Map", "List of String", **_READS)
def keys(context: Context, subjects: Vector) -> Vector:
    """The keys of a map, node or relationship."""
    if isinstance(subjects, Entities) and len(subjects) >= context.settings.shortcut_rows:
        return _names(context.graph, PROPERTY_KINDS[subjects.reference], subjects)
    if isinstance(subjects, Maps) and subjects.missing is None:
        return Constant(list(subjects.fields), len(subjects))
    maps = properties_of(context.graph, subjects, "`keys`").to_list()
    return vector_of([None if entries is None else list(entries) for entries in maps])


def _types(context: Context, relationships: Vector) -> Vector | None:
    if not isinstance(relationships, Relationships):
        return None
    codes = context.graph.structure(TYPES, relationships.ids).typed()
    names = Plain(list(context.graph.type_names())).typed()
    if isinstance(codes, Constant):
        return Constant(None if codes.value is None else names.get(codes.value), len(codes))
    if isinstance(codes, Primitives):
        if codes.missing is None and len(codes) and codes.raw.min() == codes.raw.max():
            return Constant(names.get(codes.get(0)), len(codes))
        return names.gather(codes.values).masked(~codes.present())
    return vector_of([None if code is None else names.get(code) for code in codes.to_list()])


@function("type", "input: Relationship", "String", uses_context=True, effects=PURE, shortcut=_types)
def relationship_type(context: Context, relationship: RelationshipRef) -> str | None:
    """The type of a relationship."""
    if isinstance(relationship, VirtualRelationship):
        return relationship.type
    code = context.graph.structure(TYPES, [relationship.id]).get(0)
    return None if code is None else context.graph.type_names()[code]


def _declare_end(name: str, key: ColumnKey, description: str) -> None:
    def on_arrays(context: Context, relationships: Vector) -> Vector | None:
        is_stored = isinstance(relationships, Relationships)
        return Nodes.of(context.graph.ends(key, relationships.ids)) if is_stored else None  # type: ignore[attr-defined]

    @function(
        name,
        "input: Relationship",
        "Node",
        uses_context=True,
        effects=PURE,
        shortcut=on_arrays,
        description=description,
    )
    def end(context: Context, relationship: RelationshipRef) -> Value:
        if isinstance(relationship, VirtualRelationship):
            return relationship.start if key == SOURCES else relationship.end
        return Nodes.of(context.graph.ends(key, [relationship.id])).get(0)


_declare_end("startNode", SOURCES, "The node that a relationship leaves.")
_declare_end("endNode", TARGETS, "The node that a relationship points to.")


def _part(name: str) -> Callable[[Vector], Vector | None]:
    return lambda paths: getattr(paths, name) if isinstance(paths, Paths) else None


def _lengths(paths: Vector) -> Vector | None:
    if isinstance(paths, Paths) and isinstance(steps := paths.relationships, Lists):
        return Primitives(steps.lengths(), steps.missing)
    return None


@function("nodes", "input: Path", "List of Node", shortcut=_part("nodes"))
def path_nodes(path: PathRef) -> list[NodeRef]:
    """The nodes of a path."""
    return list(path.nodes)


@function("relationships", "input: Path", "List of Relationship", shortcut=_part("relationships"))
def path_relationships(path: PathRef) -> list[RelationshipRef]:
    """The relationships of a path."""
    return list(path.relationships)


@function("length", "input: Path", "Integer", shortcut=_lengths)
def path_length(path: PathRef) -> int:
    """The number of relationships in a path."""
    return len(path.relationships)
