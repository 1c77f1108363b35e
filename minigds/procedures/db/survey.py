"""The shape that the data has: which labels are joined, and which properties they hold."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from minigds.engine.context import Context
from minigds.procedures.db.census import Census, property_types
from minigds.procedures.db.names import labels_in_use
from minigds.registry.procedure import Row, procedure
from minigds.store import schema_text
from minigds.store.graph import Graph
from minigds.store.schema import Rule
from minigds.store.state import Kind
from minigds.values.arrays import Array
from minigds.values.types import VirtualNode, VirtualRelationship

RELATIONSHIP_BYTES = 1000  # with the object that the result makes of it
_PROPERTY_COLUMNS = "propertyName: String, propertyTypes: List of String, mandatory: Boolean"


@procedure(
    "db.schema.visualization", "", "nodes: List of Node, relationships: List of Relationship"
)
def visualization(context: Context) -> Iterator[Row]:
    """A node for each label, and relationships for each type.

    As in Neo4j, a type joins every label that it starts at to every label that it ends at.
    """
    graph, virtual_ids = context.graph, itertools.count(-1, -1)
    nodes, all_rules = {}, list(Rule.all_of(graph))
    for name in context.job.watch(labels_in_use(graph)):
        rules = [rule for rule in all_rules if rule.on_nodes and rule.label == name]
        properties = {
            "name": name,
            "indexes": [",".join(rule.properties) for rule in rules if not rule.is_constraint],
            "constraints": [schema_text.summary(rule) for rule in rules if rule.is_constraint],
        }
        nodes[name] = VirtualNode(next(virtual_ids), (name,), properties)

    census = Census(context)
    relationships: list[VirtualRelationship] = []
    for edges in census.by_type():
        name, (starts, ends) = edges.type, census.end_counts(edges)
        count = len(relationships) + len(starts) * len(ends)
        context.reserve(RELATIONSHIP_BYTES * count, "The picture of the schema")
        relationships += [
            VirtualRelationship(next(virtual_ids), name, nodes[start], nodes[end], {"name": name})
            for start in context.job.watch(starts)
            for end in ends
        ]
    yield {"nodes": list(nodes.values()), "relationships": relationships}


def _properties(graph: Graph, kind: Kind, ids: Array) -> Iterator[Row]:
    for key, types, count in property_types(graph, kind, ids):
        yield {"propertyName": key, "propertyTypes": types, "mandatory": count == len(ids)}


@procedure(
    "db.schema.nodeTypeProperties",
    "",
    f"nodeType: String, nodeLabels: List of String, {_PROPERTY_COLUMNS}",
)
def node_properties(context: Context) -> Iterator[Row]:
    """For each combination of labels, its properties, their types, and whether all have them."""
    for names, ids in context.job.watch(Census(context).node_groups):
        labels = sorted(names)
        node_type = "".join(f":{schema_text.quoted(label)}" for label in labels)
        for row in _properties(context.graph, "node_property", ids):
            yield {"nodeType": node_type, "nodeLabels": labels, **row}


@procedure("db.schema.relTypeProperties", "", f"relType: String, {_PROPERTY_COLUMNS}")
def relationship_properties(context: Context) -> Iterator[Row]:
    """For each relationship type, its properties, their types, and whether all have them."""
    for name, ids, _, _ in Census(context).by_type():
        for row in _properties(context.graph, "relationship_property", ids):
            yield {"relType": f":{schema_text.quoted(name)}", **row}
