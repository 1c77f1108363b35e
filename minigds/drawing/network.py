"""The nodes, relationships and properties to draw: a database's, a projection's or a query's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from minigds.catalog.projection import NodeIds, Projection
from minigds.errors import ArgumentError, did_you_mean, listing
from minigds.store.graph import Graph
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES
from minigds.values.arrays import NO_ROWS, Array, as_array, sorted_unique
from minigds.values.entities import Node, Path, Relationship
from minigds.values.grouping import group_rows
from minigds.values.text import literal, to_text
from minigds.values.types import Value, is_number
from minigds.values.vectors import Lists, Maps, Primitives, Strings, Vector, arrays_of

Reader: TypeAlias = Callable[[Array], Vector]
"""Gives one property of the nodes that have these ids."""

_NAMING_KEYS = ("name", "title", "label", "id", "key")


@dataclass(frozen=True, eq=False)
class Network:
    nodes: NodeIds
    sources: Array  # positions in `nodes`
    targets: Array
    properties: Mapping[str, Reader]

    def __len__(self) -> int:
        return len(self.nodes)

    def require(self, key: str) -> None:
        if key not in self.properties:
            raise ArgumentError(
                f"No node has the property `{key}`.{did_you_mean(key, self.properties)} "
                f"There are: {listing(self.properties)}."
            )

    def values(self, key: str, rows: Array | None = None) -> Vector:
        self.require(key)
        ids = self.nodes.ids if rows is None else self.nodes.ids[rows]
        return arrays_of(self.properties[key](ids))

    def numbers(self, key: str) -> Array:
        """Floats, with NaN where a value is missing or not finite."""
        return as_numbers(self.values(key), key)

    def names(self, key: str | None, rows: Array) -> list[str]:
        """The display names of these nodes: the property's value, or else the node's id."""
        usual = {own.casefold(): own for own in self.properties}
        keys = [key] if key else [usual[own] for own in _NAMING_KEYS if own in usual]
        columns = [self.values(own, rows).to_list() for own in keys]
        fallback = [f"node {node_id}" for node_id in self.nodes.ids[rows].tolist()]
        return [
            next(to_text(value) for value in values if value is not None)
            for values in zip(*columns, fallback, strict=True)
        ]

    def among(self, ids: Array) -> Network:
        """These nodes, and the relationships between them."""
        if (absent := self.nodes.positions(ids) < 0).any():
            raise ArgumentError(
                f"The query gives node {ids[absent][0]}, which is not in the graph being drawn. "
                "If it belongs to a projection, name that with `graph`."
            )
        nodes = NodeIds(ids)
        indexes = nodes.positions(self.nodes.ids).astype(np.int32)
        sources, targets = indexes[self.sources], indexes[self.targets]
        kept = (sources >= 0) & (targets >= 0)
        return Network(nodes, sources[kept], targets[kept], self.properties)


def as_numbers(values: Vector, key: str) -> Array:
    if isinstance(values, Primitives) and values.kind != "b":
        numbers = np.where(values.present(), values.values, np.nan)
    else:
        for value in (plain := values.to_list()):
            if value is not None and not is_number(value):
                raise ArgumentError(
                    f"`{key}` must hold numbers to be drawn this way, but holds "
                    f"{literal(value)[:40]}. Choose another property, or convert it with toFloat()."
                )
        numbers = np.array(plain, float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def of_database(graph: Graph) -> Network:
    nodes = NodeIds(graph.column(NODES).between().ids())
    ids = graph.column(TYPES).between().ids()

    def positions(ends: Vector) -> Array:
        typed = arrays_of(ends)
        return nodes.narrow_positions(typed.raw) if isinstance(typed, Primitives) else NO_ROWS

    sources, targets = (positions(graph.column(key).gather(ids)) for key in (SOURCES, TARGETS))
    return Network(nodes, sources, targets, _stored_properties(graph))


def _stored_properties(graph: Graph) -> dict[str, Reader]:
    def read(key: str, ids: Array) -> Vector:
        return graph.column(("node_property", key)).gather(ids)

    return {key: functools.partial(read, key) for key in graph.names("node_property")}


def of_projection(projection: Projection, graph: Graph) -> Network:
    """A projection's network. Properties that it lacks, such as names, come from the database."""
    sources, targets = [NO_ROWS], [NO_ROWS]
    for relationships in projection.relationships.values():
        starts, ends = relationships.csr.sources(), relationships.csr.targets
        once = starts <= ends if relationships.undirected else np.s_[:]
        sources.append(starts[once])
        targets.append(ends[once])
    properties = _stored_properties(graph) if projection.in_database else {}
    for key, own in projection.node_properties.items():
        properties[key] = _reader(projection.nodes, own.values)
    return Network(projection.nodes, np.concatenate(sources), np.concatenate(targets), properties)


def _reader(nodes: NodeIds, values: Vector) -> Reader:
    return lambda ids: values.take_or_null(nodes.positions(ids))


def of_rows(whole: Network, columns: Mapping[str, Vector]) -> Network:
    """The part of a network that a query returned.

    Other columns are properties of the row's node: its `nodeId`, or else its first node.
    """
    node_ids: set[int] = set()
    relationships: dict[tuple[int, int, int], None] = {}
    subject = node_id_column(columns, "nodeId") if "nodeId" in columns else None
    others: dict[str, Vector] = {}
    for name, column in columns.items():
        values = column.to_list() if _may_hold_entities(column) else []
        entities = list(_entities(values))
        for entity in entities:
            if isinstance(entity, Node):
                node_ids.add(entity.id)
            else:
                relationships[entity.id, entity.start_node.id, entity.end_node.id] = None
        if not entities:
            typed = arrays_of(column)
            others |= typed.fields if isinstance(typed, Maps) else {name: typed}
        elif subject is None and all(isinstance(value, Node | None) for value in values):
            subject = as_array([-1 if value is None else value.id for value in values])
    listed = NO_ROWS if subject is None else subject[subject >= 0]
    ids = sorted_unique(np.concatenate((listed, as_array(list(node_ids)))))
    if not len(ids):
        raise ArgumentError(
            "The query gave nothing to draw. Return nodes, relationships, paths or a `nodeId`."
        )
    network = whole.among(ids)
    if relationships:
        _, starts, ends = np.array(list(relationships)).T
        indexes = network.nodes.positions
        network = replace(network, sources=indexes(starts), targets=indexes(ends))
    if subject is None:
        return network
    added = {key: functools.partial(_read_column, key, subject, own) for key, own in others.items()}
    return replace(network, properties={**network.properties, **added})


def node_id_column(columns: Mapping[str, Vector], name: str) -> Array:
    """A column of node ids as an array, with -1 for null."""
    ids = arrays_of(columns[name])
    if not ids.present().any():
        return np.full(len(ids), -1)
    if not isinstance(ids, Primitives) or ids.kind != "i":
        raise ArgumentError(f"The column `{name}` must hold node ids. Give it another name.")
    return np.where(ids.present(), ids.values, -1)


def _read_column(key: str, owners: Array, values: Vector, ids: Array) -> Vector:
    rows = np.flatnonzero(owners >= 0)
    firsts = rows[group_rows([Primitives(owners[rows]), values.gather(rows)], len(rows)).firsts]
    distinct, indexes = np.unique(owners[firsts], return_index=True)
    if len(distinct) < len(firsts):
        raise ArgumentError(
            f"The query gives one node several values of `{key}`. Return one, or collect() them."
        )
    return _reader(NodeIds(distinct), values.gather(firsts[indexes]))(ids)


def _may_hold_entities(column: Vector) -> bool:
    if isinstance(column, Lists):
        return _may_hold_entities(column.items)
    return not isinstance(column, Primitives | Strings)


def _entities(values: Iterable[Value]) -> Iterator[Node | Relationship]:
    for value in values:
        match value:
            case Node():
                yield value
            case Relationship():
                yield value
                yield from value.nodes
            case Path():
                yield from value.nodes
                yield from value.relationships
            case list():
                yield from _entities(value)
            case dict():
                yield from _entities(value.values())
