"""The shape that the data has: which labels are joined, and which properties they hold."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from minigds.engine.context import Context
from minigds.procedures.registry import Row, procedure
from minigds.procedures.schema import wording
from minigds.procedures.schema.names import labels_in_use
from minigds.store.graph import Graph
from minigds.store.schema import Rule
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES, Kind
from minigds.values.arrays import Array, as_array, offsets_of, stable_order
from minigds.values.grouping import Groups, group_rows
from minigds.values.types import Value, VirtualNode, VirtualRelationship, type_name
from minigds.values.vectors import Constant, Lists, Primitives, Strings, Vector

_JAVA_NAMES = {"Integer": "Long", "Float": "Double"}
_PROPERTY_COLUMNS = "propertyName: String, propertyTypes: List of String, mandatory: Boolean"


def _members(ids: Array, groups: Groups) -> list[Array]:
    if not len(ids):
        return []
    return np.split(ids[stable_order(groups.codes)], offsets_of(groups.sizes())[1:-1])


def _by_type(graph: Graph) -> Iterator[tuple[str, Array]]:
    run, names = graph.column(TYPES).between(), graph.type_names()
    groups = group_rows([run.values], run.size)
    for first, ids in zip(groups.firsts.tolist(), _members(run.ids(), groups), strict=True):
        yield names[run.values.get(first)], ids


def _by_labels(graph: Graph) -> Iterator[tuple[list[str], Array]]:
    ids, names = graph.column(NODES).between().ids(), sorted(labels_in_use(graph))
    masks = [Primitives(graph.label(name).contains(ids)) for name in names]
    for members in _members(ids, group_rows(masks, len(ids))):
        yield [name for name in names if graph.label(name).get(int(members[0]))], members


@procedure(
    "db.schema.visualization", "", "nodes: List of Node, relationships: List of Relationship"
)
def visualization(context: Context) -> Iterator[Row]:
    """A node for each label, and relationships for each type.

    As in Neo4j, a type joins every label that it starts at to every label that it ends at.
    """
    graph, virtual_ids = context.graph, itertools.count(-1, -1)
    nodes = {}
    for name in labels_in_use(graph):
        rules = [rule for rule in Rule.all_of(graph) if rule.on_nodes and rule.label == name]
        properties = {
            "name": name,
            "indexes": [",".join(rule.properties) for rule in rules if not rule.is_constraint],
            "constraints": [wording.summary(rule) for rule in rules if rule.is_constraint],
        }
        nodes[name] = VirtualNode(next(virtual_ids), (name,), properties)

    def labelled(ids: Array) -> list[VirtualNode]:
        return [node for name, node in nodes.items() if graph.label(name).contains(ids).any()]

    relationships = [
        VirtualRelationship(next(virtual_ids), name, start, end, {"name": name})
        for name, ids in _by_type(graph)
        for start, end in itertools.product(
            *(labelled(as_array(graph.ends(key, ids))) for key in (SOURCES, TARGETS))
        )
    ]
    yield {"nodes": list(nodes.values()), "relationships": relationships}


def _java_name(value: Value) -> str:
    if isinstance(value, list):
        return f"{_java_name(value[0] if value else '')}Array"
    return _JAVA_NAMES.get(name := type_name(value), name)


def _type_names(values: Vector) -> list[str]:
    if isinstance(values, Lists) and isinstance(values.items, Primitives | Strings):
        values = Constant(values.items.slice(0, 1).to_list(), 1)
    if isinstance(values, Primitives | Strings | Constant):
        values = values.slice(0, 1)
    return list(dict.fromkeys(map(_java_name, values.to_list())))


def _properties(graph: Graph, kind: Kind, ids: Array) -> list[Row]:
    rows: list[Row] = []
    for name in graph.names(kind):
        column = graph.column((kind, name))
        if len(holders := ids[column.contains(ids)]):
            types, mandatory = _type_names(column.gather(holders)), len(holders) == len(ids)
            rows.append({"propertyName": name, "propertyTypes": types, "mandatory": mandatory})
    return rows or [{"propertyName": None, "propertyTypes": None, "mandatory": False}]


@procedure(
    "db.schema.nodeTypeProperties",
    "",
    f"nodeType: String, nodeLabels: List of String, {_PROPERTY_COLUMNS}",
)
def node_properties(context: Context) -> Iterator[Row]:
    """For each combination of labels, its properties, their types, and whether all have them."""
    for labels, ids in _by_labels(context.graph):
        node_type = "".join(f":{wording.quoted(label)}" for label in labels)
        for row in _properties(context.graph, "node_property", ids):
            yield {"nodeType": node_type, "nodeLabels": labels, **row}


@procedure("db.schema.relTypeProperties", "", f"relType: String, {_PROPERTY_COLUMNS}")
def relationship_properties(context: Context) -> Iterator[Row]:
    """For each relationship type, its properties, their types, and whether all have them."""
    for name, ids in _by_type(context.graph):
        for row in _properties(context.graph, "relationship_property", ids):
            yield {"relType": f":{wording.quoted(name)}", **row}
