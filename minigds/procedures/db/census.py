"""Nodes grouped by their labels, and relationships by their type and the labels at their ends.

The procedures that describe a graph's schema all read these groups, which come from whole columns.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minigds.engine.batch import integers
from minigds.engine.context import Context
from minigds.engine.entities import name_codes, stored_columns
from minigds.store.graph import Graph
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES, Kind
from minigds.values.arrays import Array, as_array, stable_order
from minigds.values.grouping import group_rows
from minigds.values.types import Value, type_name
from minigds.values.vectors import Constant, Lists, Primitives, Records, Strings, Vector

_JAVA_NAMES = {"Integer": "Long", "Float": "Double"}
_UNIFORM = (Constant, Primitives, Records, Strings)


class Relationships(NamedTuple):
    """Those of one type, in order of id."""

    type: str
    ids: Array
    sources: Array
    targets: Array


class Pattern(NamedTuple):
    """How many relationships of a type lead from one set of labels to another."""

    type: str
    source: list[str]
    target: list[str]
    size: int


def partition(codes: Array) -> Iterator[tuple[int, Array | slice]]:
    """Each distinct code, in ascending order, with its rows."""
    if not len(codes):
        return
    starts = np.flatnonzero(codes[1:] != codes[:-1]) + 1
    order = None
    if (codes[starts] < codes[starts - 1]).any():  # a bulk load leaves them in order
        codes = codes[order := stable_order(codes)]
        starts = np.flatnonzero(codes[1:] != codes[:-1]) + 1
    for start, stop in zip([0, *starts.tolist()], [*starts.tolist(), len(codes)], strict=True):
        yield codes.item(start), np.s_[start:stop] if order is None else order[start:stop]


def tally(integers: Array, bound: int) -> tuple[Array, Array]:
    """The distinct integers, which are below `bound`, and how often each occurs."""
    if bound > 8 * len(integers):
        return np.unique(integers, return_counts=True)
    counts = np.bincount(integers)
    return (distinct := np.flatnonzero(counts)), counts[distinct]


class Census:
    """Of the whole graph, or of the nodes and relationships with these ascending ids."""

    def __init__(
        self, context: Context, nodes: Array | None = None, relationships: Array | None = None
    ) -> None:
        self.context, self.graph = context, context.graph
        self._relationships = relationships
        everyone = self.graph.column(NODES).between().ids()
        names, lists = name_codes(self.graph, "label", everyone)
        groups = group_rows([lists], len(everyone))
        self.label_sets = [[names[n] for n in own] for own in lists.gather(groups.firsts).to_list()]
        self.set_of = np.zeros(self.graph.state.next_node_id, np.int32)  # by node id
        self.set_of[everyone] = groups.codes
        self.nodes = everyone if nodes is None else nodes

    @cached_property
    def node_groups(self) -> list[tuple[list[str], Array]]:
        """Each set of labels with its nodes, in order of first appearance."""
        groups = partition(self.set_of[self.nodes])
        return [(self.label_sets[code], self.nodes[rows]) for code, rows in groups]

    @cached_property
    def label_counts(self) -> Counter[str]:
        """In order of first use."""
        counts = Counter(dict.fromkeys(self.graph.names("label"), 0))
        for labels, ids in self.node_groups:
            counts.update(dict.fromkeys(labels, len(ids)))
        return +counts

    def by_type(self, everything: bool = False) -> Iterator[Relationships]:
        graph, names = self.graph, self.graph.type_names()
        if (ids := self._relationships) is None or everything:
            runs = [graph.column(key).between() for key in (TYPES, SOURCES, TARGETS)]
            ids, columns = runs[0].ids(), [run.values for run in runs]
        else:
            columns = [graph.column(key).gather(ids) for key in (TYPES, SOURCES, TARGETS)]
        codes, sources, targets = (c.raw if type(c) is Primitives else integers(c) for c in columns)
        for code, rows in self.context.job.watch(partition(codes)):
            yield Relationships(
                names[code], ids[rows], as_array(sources[rows]), as_array(targets[rows])
            )

    def pair_codes(self, edges: Relationships) -> Array:
        """A number for the two sets of labels that each relationship joins."""
        if (count := len(self.label_sets)) == 1:
            return np.zeros(len(edges.ids), np.int64)
        codes: Array = self.set_of.take(edges.sources) * np.int64(count)
        codes += self.set_of.take(edges.targets)
        return codes

    def ends_of(self, pair_code: int) -> tuple[list[str], list[str]]:
        source, target = divmod(pair_code, len(self.label_sets))
        return self.label_sets[source], self.label_sets[target]

    def patterns(self, edges: Relationships) -> Iterator[Pattern]:
        codes, counts = tally(self.pair_codes(edges), len(self.label_sets) ** 2)
        for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
            yield Pattern(edges.type, *self.ends_of(code), count)

    def end_counts(self, edges: Relationships) -> tuple[Counter[str], Counter[str]]:
        """How many of the relationships start at each label, and how many end at each."""
        starts, ends = Counter[str](), Counter[str]()
        for pattern in self.patterns(edges):
            starts.update(dict.fromkeys(pattern.source, pattern.size))
            ends.update(dict.fromkeys(pattern.target, pattern.size))
        return starts, ends


def _java_name(value: Value) -> str:
    if isinstance(value, list):
        return f"{_java_name(value[0] if value else '')}Array"
    return _JAVA_NAMES.get(name := type_name(value), name)


def _type_names(values: Vector) -> list[str]:
    if isinstance(values, Lists) and len(values.items) and isinstance(values.items, _UNIFORM):
        values = Constant(values.items.slice(0, 1).to_list(), 1)
    if isinstance(values, _UNIFORM):
        values = values.slice(0, 1)
    return list(dict.fromkeys(map(_java_name, values.to_list())))


def property_types(graph: Graph, kind: Kind, ids: Array) -> list[tuple[Value, Value, int]]:
    """Each key that some of the ids have, Java's names for its types, and how many have it.

    With no keys there is one entry, of nulls.
    """
    columns = stored_columns(graph, kind, ids)
    found = [(key, _type_names(values), len(rows)) for key, rows, values in columns]
    return [*found] or [(None, None, 0)]
