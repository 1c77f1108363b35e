"""`apoc.create.*`: writes whose labels, types and keys come from the data."""

from __future__ import annotations

import numpy as np

from minigds.engine.batch import compact
from minigds.engine.context import Context
from minigds.engine.entities import PROPERTY_KINDS
from minigds.engine.operators.write.changes import (
    ALL_OTHERS,
    apply_changes,
    label_changes,
    part_of,
    removal,
)
from minigds.engine.operators.write.create import set_new_properties
from minigds.engine.operators.write.update import property_changes
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import Outputs
from minigds.procedures.apoc.writing import (
    each_value,
    entities,
    flattened,
    label_lists,
    names,
    new_nodes,
    new_relationships,
    one_each,
    or_empty,
    single_names,
    writer,
)
from minigds.values.arrays import Array, pick
from minigds.values.vectors import Constant, Entities, Nodes, Relationships, Vector

_LABELS = "labels: List of String"
_KEYS = "keys: List of String"


def _create_nodes(context: Context, calls: Array, labels: Vector, maps: Vector) -> Outputs:
    ids = new_nodes(context, label_lists(labels).take(calls), calls)
    set_new_properties("node_property", ids, or_empty(maps), context)
    return calls, {"node": Nodes.of(ids)}


@writer("apoc.create.node", f"{_LABELS}, props: Map", "node: Node")
def create_node(context: Context, labels: Vector, maps: Vector) -> Outputs:
    """Create a node."""
    return _create_nodes(context, np.arange(len(maps)), labels, maps)


@writer("apoc.create.nodes", f"{_LABELS}, props: List of Map", "node: Node")
def create_nodes(context: Context, labels: Vector, lists: Vector) -> Outputs:
    """Create a node for each map of properties."""
    calls, maps = flattened(lists)
    return _create_nodes(context, calls, labels, maps)


@writer(
    "apoc.create.relationship",
    "from: Node, relType: String, props: Map, to: Node",
    "rel: Relationship",
)
def create_relationship(
    context: Context, sources: Vector, types: Vector, maps: Vector, targets: Vector
) -> Outputs:
    """Create a relationship."""
    start, end = (one_each(context, Nodes, own, "An end") for own in (sources, targets))
    calls = np.arange(len(maps))
    ids = new_relationships(context, single_names("relType", types), start, end, calls)
    set_new_properties("relationship_property", ids, or_empty(maps), context)
    return calls, {"rel": Relationships.of(ids)}


def _declare_labelling(verb: str, description: str) -> None:
    name = f"apoc.create.{verb}Labels"

    @writer(name, f"nodes: Any, {_LABELS}", "node: Node", description=description)
    def relabel(context: Context, nodes: Vector, labels: Vector) -> Outputs:
        calls, ids = entities(context, Nodes, nodes)
        changes = list(label_changes(ids, label_lists(labels).take(calls), verb == "remove", calls))
        if verb == "set":
            given = compact(np.flatnonzero(labels.present()[calls]))
            changes.append(removal(("label", ALL_OTHERS), part_of(ids, given), calls[given]))
        apply_changes(changes, context)
        return calls, {"node": Nodes.of(ids)}


_declare_labelling("add", "Add labels to nodes.")
_declare_labelling("remove", "Remove labels from nodes.")
_declare_labelling("set", "Give nodes these labels, and no others.")


def _declare_setters(kind: type[Entities], infix: str, column: str) -> None:
    stored = PROPERTY_KINDS[kind.reference]

    def set_one(context: Context, given: Vector, keys: Vector, values: Vector) -> Outputs:
        calls, ids = entities(context, kind, given)
        if len(ids):
            keys = single_names("key", keys.take(calls))
            apply_changes(property_changes(stored, ids, keys, values.take(calls), calls), context)
        return calls, {column: kind.of(ids)}

    def set_many(
        context: Context, given: Vector, keys: Vector, values: Vector | None = None
    ) -> Outputs:
        calls, ids = entities(context, kind, given)
        if len(ids):
            rows, each_key = flattened(each_value(keys.take(calls), lambda own: names("keys", own)))
            own, new = (
                flattened(values.take(calls)) if values else (rows, Constant(None, len(rows)))
            )
            if not np.array_equal(rows, own):
                raise ProcedureError("`keys` and `values` differ in length. Give one value a key.")
            changes = property_changes(stored, compact(pick(ids, rows)), each_key, new, calls[rows])
            apply_changes(changes, context)
        return calls, {column: kind.of(ids)}

    for verb, suffix, parameters, body in (
        ("set", "Properties", f"{_KEYS}, values: List", set_many),
        ("set", "Property", "key: String, value: Any", set_one),
        ("remove", "Properties", _KEYS, set_many),
    ):
        writer(
            f"apoc.create.{verb}{infix}{suffix}",
            f"{column}s: Any, {parameters}",
            f"{column}: {kind.__name__[:-1]}",
            description=f"{verb.title()} {suffix.lower()} on {kind.__name__.lower()}, by name.",
        )(body)


_declare_setters(Nodes, "", "node")
_declare_setters(Relationships, "Rel", "rel")
