"""A whole graph in columns: what every export starts from, and what reading one gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from minigds.errors import ArgumentError, counted
from minigds.exchange.importer import set_present
from minigds.exchange.report import Report, Section, describe
from minigds.exchange.table import Options, require_name
from minigds.store.graph import Graph
from minigds.store.schema import Rule
from minigds.store.schema_text import create_statement
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES, Kind
from minigds.values.arrays import Array, as_array, stable_order
from minigds.values.grouping import group_rows
from minigds.values.text import identifier
from minigds.values.vectors import Plain, Primitives, Vector, arrays_of


@dataclass
class WholeGraph:
    """Nodes and relationships are rows, in order of creation."""

    node_ids: Array
    labels: dict[str, Array]  # the rows that have each
    node_properties: dict[str, Vector]
    sources: Array  # rows of nodes
    targets: Array
    types: dict[str, Array]
    relationship_properties: dict[str, Vector]
    rules: list[Rule] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, graph: Graph) -> WholeGraph:
        def properties(kind: Kind, ids: Array) -> dict[str, Vector]:
            columns = {name: graph.column((kind, name)) for name in graph.names(kind)}
            return {n: arrays_of(c.gather(ids)) for n, c in columns.items() if not c.is_empty()}

        nodes, typed = graph.column(NODES).between().ids(), graph.column(TYPES).between()
        row_of = np.zeros(graph.state.next_node_id, np.int64)
        row_of[nodes] = np.arange(len(nodes))
        labels = {name: row_of[graph.label(name).between().ids()] for name in graph.names("label")}
        names, relationships = graph.type_names(), typed.ids()
        return cls(
            nodes,
            {name: rows for name, rows in labels.items() if len(rows)},
            properties("node_property", nodes),
            row_of[as_array(graph.ends(SOURCES, relationships))],
            row_of[as_array(graph.ends(TARGETS, relationships))],
            {names[typed.values.get(rows[0])]: rows for rows in _rows_by_value(typed.values)},
            properties("relationship_property", relationships),
            [rule for rule in Rule.all_of(graph) if rule.type != "LOOKUP"],
        )

    def label_lists(self) -> Vector:
        size = len(self.node_ids)
        masks = {name: np.zeros(size, bool) for name in self.labels}
        for name, rows in self.labels.items():
            masks[name][rows] = True
        groups = group_rows([Primitives(mask) for mask in masks.values()], size)
        lists = [
            [name for name, mask in masks.items() if mask[row]] for row in groups.firsts[:size]
        ]
        return Plain(lists).typed().gather(groups.codes)

    def type_names(self) -> Vector:
        codes = np.zeros(len(self.sources), np.int64)
        for code, rows in enumerate(self.types.values()):
            codes[rows] = code
        return Plain(list(self.types)).typed().gather(codes)

    def add_to(
        self, graph: Graph, run: Callable[[str], object], name: str, options: Options
    ) -> Report:
        """`run` runs a statement in the graph's transaction."""
        if not options.append and not graph.column(NODES).is_empty():
            raise ArgumentError(
                f"The database already has nodes, and {name} is a whole graph. Import it into a "
                f"new database, or add it beside them with {options.flag('append')}."
            )
        nodes = as_array(graph.create_nodes(len(self.node_ids)))
        for label, rows in self.labels.items():
            graph.set_label(require_name(label, "label"), nodes[rows])
        for key, values in self.node_properties.items():
            set_present(graph, "node_property", key, nodes, values)
        relationships = as_array(graph.reserve_relationships(len(self.sources)))
        for type_name, rows in self.types.items():
            ends = nodes[self.sources[rows]], nodes[self.targets[rows]]
            graph.create_relationships(relationships[rows], require_name(type_name, "type"), *ends)
        for key, values in self.relationship_properties.items():
            set_present(graph, "relationship_property", key, relationships, values)
        graph.finish_statement()
        present = [replace(rule, name="", id=0) for rule in Rule.all_of(graph)]
        for rule in self.rules:
            if replace(rule, name="", id=0) not in present:
                run(create_statement(rule))
        parts = [
            Section(
                f"{name}: {counted(len(nodes), 'node')}{_names(self.labels)}",
                describe(self.node_properties),
                self.notes,
            ),
            Section(
                f"{name}: {counted(len(relationships), 'relationship')}{_names(self.types)}",
                describe(self.relationship_properties),
            ),
        ]
        return Report(len(nodes), len(relationships), parts)


def _names(names: Iterable[str]) -> str:
    return f" ({text})" if (text := ", ".join(map(identifier, names))) else ""


def _rows_by_value(values: Vector) -> list[Array]:
    if not len(values):
        return []
    groups = group_rows([values], len(values))
    return np.split(stable_order(groups.codes), groups.sizes().cumsum()[:-1])


def rows_by_name(names: Vector) -> dict[str, Array]:
    return {names.get(rows[0]): rows for rows in _rows_by_value(names)}


def rows_by_label(lists: Sequence[Iterable[str]]) -> dict[str, Array]:
    rows: dict[str, list[int]] = {}
    for row, labels in enumerate(lists):
        for label in labels:
            rows.setdefault(label, []).append(row)
    return {label: as_array(own) for label, own in rows.items()}


def property_maps(columns: dict[str, Vector], start: int, stop: int) -> list[dict[str, object]]:
    """The properties of some rows, without the nulls."""
    maps: list[dict[str, object]] = [{} for _ in range(start, stop)]
    for key, vector in columns.items():
        for entries, value in zip(maps, vector.slice(start, stop).to_list(), strict=True):
            if value is not None:
                entries[key] = value
    return maps
