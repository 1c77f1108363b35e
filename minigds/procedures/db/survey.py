"""The shape that the data has: which labels are joined, and which properties they hold."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from minigds.engine.batch import integers
from minigds.engine.context import Context
from minigds.procedures.db.names import labels_in_use
from minigds.registry.procedure import Row, procedure
from minigds.store import schema_text
from minigds.store.graph import Graph
from minigds.store.schema import Rule
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES, Kind
from minigds.values.arrays import Array, as_array, offsets_of, ranges, sorted_unique, stable_order
from minigds.values.grouping import Groups, group_rows
from minigds.values.types import Value, VirtualNode, VirtualRelationship, type_name
from minigds.values.vectors import Constant, Lists, Primitives, Strings, Vector

_JAVA_NAMES = {"Integer": "Long", "Float": "Double"}
_RELATIONSHIP_BYTES = 1000  # with the object that the result makes of it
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


def _memberships(context: Context, kind: Kind) -> tuple[list[str], Array, Array]:
    """The names of a kind of column, and each id that one holds with the number of that name."""
    names = context.graph.names(kind)
    held = [context.graph.column((kind, name)).between().ids() for name in context.job.watch(names)]
    ids = np.concatenate([np.empty(0, np.int64), *held])
    return list(names), ids, np.arange(len(held)).repeat(list(map(len, held)))


class _Holders:
    """Which labels, or which properties, some ids have, in time that follows the ids alone."""

    def __init__(self, context: Context, kind: Kind) -> None:
        self.names, ids, numbers = _memberships(context, kind)
        order = stable_order(ids)
        self._ids, self._numbers = ids[order], numbers[order]

    def of_each(self, ids: Array) -> Lists:
        starts = self._ids.searchsorted(ids)
        counts = self._ids.searchsorted(ids, "right") - starts
        return Lists(offsets_of(counts), Primitives(self._numbers[ranges(starts, counts)]))

    def of_any(self, ids: Array) -> list[str]:
        numbers = integers(self.of_each(sorted_unique(ids)).items)
        return [self.names[number] for number in sorted_unique(numbers).tolist()]


def _by_labels(context: Context) -> Iterator[tuple[list[str], Array]]:
    ids, labels = context.graph.column(NODES).between().ids(), _Holders(context, "label")
    lists = labels.of_each(ids)
    starts, lengths = lists.offsets[:-1], lists.lengths()
    nth_labels = [
        lists.items.take_or_null(np.where(place < lengths, starts + place, -1))
        for place in context.job.watch(range(lengths.max(initial=0)))
    ]
    for members in _members(ids, group_rows(nth_labels, len(ids))):
        yield sorted(labels.of_any(members[:1])), members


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

    labels = _Holders(context, "label")
    relationships: list[VirtualRelationship] = []
    for name, ids in context.job.watch(_by_type(graph)):
        starts, ends = (labels.of_any(as_array(graph.ends(key, ids))) for key in (SOURCES, TARGETS))
        count = len(relationships) + len(starts) * len(ends)
        context.reserve(_RELATIONSHIP_BYTES * count, "The picture of the schema")
        relationships += [
            VirtualRelationship(next(virtual_ids), name, nodes[start], nodes[end], {"name": name})
            for start in context.job.watch(starts)
            for end in ends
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


def _properties(graph: Graph, kind: Kind, keys: _Holders, ids: Array) -> list[Row]:
    rows: list[Row] = []
    for name in keys.of_any(ids):
        column = graph.column((kind, name))
        holders = ids[column.contains(ids)]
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
    keys = _Holders(context, "node_property")
    for labels, ids in _by_labels(context):
        node_type = "".join(f":{schema_text.quoted(label)}" for label in labels)
        for row in _properties(context.graph, "node_property", keys, ids):
            yield {"nodeType": node_type, "nodeLabels": labels, **row}


@procedure("db.schema.relTypeProperties", "", f"relType: String, {_PROPERTY_COLUMNS}")
def relationship_properties(context: Context) -> Iterator[Row]:
    """For each relationship type, its properties, their types, and whether all have them."""
    keys = _Holders(context, "relationship_property")
    for name, ids in _by_type(context.graph):
        for row in _properties(context.graph, "relationship_property", keys, ids):
            yield {"relType": f":{schema_text.quoted(name)}", **row}
