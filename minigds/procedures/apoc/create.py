"""`apoc.create.*` and `apoc.merge.*`: writes whose labels, types and keys come from the data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from minigds.engine.batch import Batch, compact
from minigds.engine.context import Context
from minigds.engine.entities import PROPERTY_KINDS, require_alive
from minigds.engine.operators.write.update import set_labels, set_properties, set_property
from minigds.errors import ProcedureError
from minigds.procedures.apoc.cypher import execute
from minigds.procedures.apoc.declaring import procedure
from minigds.procedures.apoc.options import names_in
from minigds.registry.procedure import Row
from minigds.values.arrays import Rows
from minigds.values.entities import node_element_id, relationship_element_id
from minigds.values.text import identifier
from minigds.values.types import NodeRef, RelationshipRef, Value, type_name
from minigds.values.vectors import Constant, Entities, Nodes, Relationships, vector_of

_LABELS = "labels: List of String"
_KEYS = "keys: List of String"


def _names(what: str, names: Value) -> list[str]:
    """Labels, types or keys."""
    if names is None or not all(names):
        raise ProcedureError(
            f"`{what}` is or holds null, or an empty name. Leave such rows out with WHERE."
        )
    return names_in(what, names)


def _ids(context: Context, kind: type[Entities], given: Value) -> Rows:
    """APOC takes an entity, its id or its element id, or a list of those."""
    ids = []
    for value in given if isinstance(given, list) else [given]:
        if isinstance(value, str) and (digits := value.rpartition(":")[2][:18]).isdecimal():
            element_id = node_element_id if kind is Nodes else relationship_element_id
            value = int(digits) if element_id(int(digits)) == value else value
        if type(value) is kind.reference:
            ids.append(value.id)
        elif type(value) is int and 0 <= value < 2**63:
            ids.append(value)
        elif value is not None:
            raise ProcedureError(
                f"Expected {kind.__name__.lower()} or their ids, not this {type_name(value)}."
            )
    require_alive(context.graph, kind.reference, rows := compact(ids))
    return rows


def _end(context: Context, node: NodeRef | None) -> Rows:
    if node is None:
        raise ProcedureError("An end of the relationship is null. Leave such rows out with WHERE.")
    return _ids(context, Nodes, node)


@procedure("apoc.create.node", f"{_LABELS}, props: Map", "node: Node", access="write")
def create_node(context: Context, labels: Value, properties: Value) -> Iterator[Batch]:
    """Create a node."""
    return create_nodes(context, labels, [properties])


@procedure("apoc.create.nodes", f"{_LABELS}, props: List of Map", "node: Node", access="write")
def create_nodes(context: Context, labels: Value, maps: Value) -> Iterator[Batch]:
    """Create a node for each map of properties."""
    ids = context.graph.create_nodes(len(maps or ()))
    context.counters.nodes_created += len(ids)
    set_labels(_names("labels", labels or []), False, ids, context)
    filled = vector_of([{} if entries is None else entries for entries in maps or ()])
    set_properties("node_property", ids, filled, False, context)
    yield Batch(len(ids), {"node": Nodes.of(ids)})


@procedure(
    "apoc.create.relationship",
    "from: Node, relType: String, props: Map, to: Node",
    "rel: Relationship",
    access="write",
)
def create_relationship(
    context: Context, source: Value, kind: Value, properties: Value, target: Value
) -> Iterator[Row]:
    """Create a relationship."""
    ends = _end(context, source), _end(context, target)
    ids = context.graph.reserve_relationships(1)
    context.graph.create_relationships(ids, _names("relType", [kind])[0], *ends)
    context.counters.relationships_created += 1
    set_properties("relationship_property", ids, Constant(properties or {}, 1), False, context)
    yield {"rel": RelationshipRef(ids[0])}


def _declare_labelling(verb: str, description: str) -> None:
    @procedure(
        f"apoc.create.{verb}Labels",
        f"nodes: Any, {_LABELS}",
        "node: Node",
        access="write",
        description=description,
    )
    def relabel(context: Context, nodes: Value, labels: Value) -> Iterator[Batch]:
        ids, names = _ids(context, Nodes, nodes), _names("labels", labels or [])
        if verb == "set" and labels is not None:
            others = [name for name in context.graph.names("label") if name not in names]
            set_labels(others, True, ids, context)
        set_labels(names, verb == "remove", ids, context)
        yield Batch(len(ids), {"node": Nodes.of(ids)})


_declare_labelling("add", "Add labels to nodes.")
_declare_labelling("remove", "Remove labels from nodes.")
_declare_labelling("set", "Give nodes these labels, and no others.")


def _declare_setters(kind: type[Entities], infix: str, column: str) -> None:
    noun = kind.__name__.lower()

    def declare(verb: str, suffix: str, parameters: str) -> Value:
        return procedure(
            f"apoc.create.{verb}{infix}{suffix}",
            f"{column}s: Any, {parameters}",
            f"{column}: {kind.__name__[:-1]}",
            access="write",
            description=f"{verb.title()} {suffix.lower()} on {noun}, by name.",
        )

    def set_many(context: Context, given: Value, keys: Value, values: Value) -> Iterator[Batch]:
        ids = _ids(context, kind, given)
        if not len(ids):
            return
        if len(_names("keys", keys)) != len(values or ()):
            raise ProcedureError("`keys` and `values` differ in length. Give a value for each key.")
        for key, value in zip(keys, values or (), strict=True):
            set_property(
                PROPERTY_KINDS[kind.reference], key, ids, Constant(value, len(ids)), context
            )
        yield Batch(len(ids), {column: kind.of(ids)})

    def set_one(context: Context, given: Value, key: Value, value: Value) -> Iterator[Batch]:
        return set_many(context, given, [key], [value])

    def remove(context: Context, given: Value, keys: Value) -> Iterator[Batch]:
        return set_many(context, given, keys, [None] * len(keys or ()))

    declare("set", "Properties", f"{_KEYS}, values: List")(set_many)
    declare("set", "Property", "key: String, value: Any")(set_one)
    declare("remove", "Properties", _KEYS)(remove)


_declare_setters(Nodes, "", "node")
_declare_setters(Relationships, "Rel", "rel")


def _merge(context: Context, pattern: str, identity: Value, given: Mapping[str, Value]) -> Batch:
    """MERGE a pattern whose element `it` has these properties in the place of `{}`."""
    keys = ", ".join(f"{key}: $identity.{key}" for key in map(identifier, identity or {}))
    before, _, after = pattern.rpartition("{}")
    query = (
        f"{before}{{{keys}}}{after} ON CREATE SET it += $created ON MATCH SET it += $matched "
        "RETURN it AS node, it AS rel"
    )
    return execute(context, query, {"identity": identity, **given})


@procedure(
    "apoc.merge.node",
    f"{_LABELS}, identProps: Map, onCreateProps: Map = {{}}, onMatchProps: Map = {{}}",
    "node: Node",
    access="write",
)
def merge_node(
    context: Context, labels: Value, identity: Value, created: Value, matched: Value
) -> Iterator[Batch]:
    """MERGE a node on its labels and `identProps`."""
    if not identity:
        raise ProcedureError("You need to supply at least one identifying property for a merge.")
    names = "".join(f":{identifier(name)}" for name in _names("labels", labels or []))
    changes = {"created": created or {}, "matched": matched or {}}
    yield _merge(context, f"MERGE (it{names} {{}})", identity, changes)


@procedure(
    "apoc.merge.relationship",
    "startNode: Node, relType: String, identProps: Map, onCreateProps: Map, endNode: Node, "
    "onMatchProps: Map = {}",
    "rel: Relationship",
    access="write",
)
def merge_relationship(
    context: Context,
    source: Value,
    kind: Value,
    identity: Value,
    created: Value,
    target: Value,
    matched: Value,
) -> Iterator[Batch]:
    """MERGE a relationship on its ends, its type and `identProps`."""
    name = identifier(_names("relType", [kind])[0])
    given = {"source": source, "target": target, "created": created or {}, "matched": matched or {}}
    pattern = f"WITH $source AS a, $target AS b MERGE (a)-[it:{name} {{}}]->(b)"
    yield _merge(context, pattern, identity, given)
