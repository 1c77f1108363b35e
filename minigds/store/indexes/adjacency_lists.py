"""Adjacency lists in compressed sparse row (CSR) form: the join index of some relationships."""

from __future__ import annotations

from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from minigds.values.arrays import Array, Rows, offsets_of, owners, pick, ranges, stable_order

Direction: TypeAlias = Literal["out", "in", "both"]


class Edges(NamedTuple):
    """Relationships found for some rows, by row and then by id, with the node that each reaches."""

    rows: Rows
    relationships: Rows
    neighbours: Rows

    def keep(self, indexes: Rows) -> Edges:
        """Those at some ascending indexes."""
        if len(indexes) == len(self.rows):
            return self
        return Edges(*(pick(line, indexes) for line in self))


class AdjacencyLists:
    """Node `first + i` has the entries `offsets[i]:offsets[i + 1]`, by relationship id.

    The last list is empty, and stands for every node outside the range. Nothing here ever changes.
    """

    def __init__(self, ids: Array, sources: Array, targets: Array, direction: Direction) -> None:
        """`ids` are ascending. Without a direction, a self-loop is listed once."""
        near, far = (targets, sources) if direction == "in" else (sources, targets)
        loops = sources == targets
        self.has_loops = bool(loops.any())
        # Known only if ids order the nodes, as where replies or citations point to earlier ones.
        self.is_acyclic = bool((sources < targets).all() or (sources > targets).all())
        if direction == "both":
            near, far = (np.column_stack(pair).ravel() for pair in ((near, far), (far, near)))
            ids = ids.repeat(2)
            if self.has_loops:
                repeats = 2 * np.flatnonzero(loops)
                ids, near, far = (np.delete(array, repeats) for array in (ids, near, far))
        self.size = len(ids)
        self.first = int(near.min()) if self.size else 0
        near = near.astype(np.int64) - self.first
        degrees = np.append(np.bincount(near), 0)
        self.node_count = len(degrees) - 1
        self.max_degree = int(degrees.max())
        self.offsets = _narrow(offsets_of(degrees))
        self.relationships, self.neighbours = _narrow(ids), _narrow(far)
        self.neighbour_stop = int(far.max()) + 1 if self.size else 0
        if (near[1:] < near[:-1]).any():
            order = stable_order(near)
            self.relationships = self.relationships.take(order)
            self.neighbours = self.neighbours.take(order)

    def span(self, node: int) -> tuple[int, int]:
        """Where one node's entries start and stop."""
        if not 0 <= (index := node - self.first) < self.node_count:
            return 0, 0
        return self.offsets.item(index), self.offsets.item(index + 1)

    def indexes(self, nodes: Array) -> Array:
        """The number of each node's list."""
        indexes = (nodes - self.first).view(np.uint64)
        return np.minimum(indexes, np.uint64(self.node_count), out=indexes).view(np.int64)

    def degrees(self, nodes: Array) -> Array:
        return self._degrees.take(self.indexes(nodes)).astype(np.int64)

    def entries(self, nodes: Array) -> tuple[Array, Array]:
        """The entries of each node in turn, and how many each has."""
        indexes = self.indexes(nodes)
        degrees = self._degrees.take(indexes)
        return ranges(self.offsets.take(indexes), degrees), degrees

    def expand(self, nodes: Array) -> Edges:
        entries, degrees = self.entries(nodes)
        found = (self.relationships.take(entries), self.neighbours.take(entries))
        return Edges(owners(degrees), *(array.astype(np.int64) for array in found))

    @cached_property
    def _degrees(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def reached(self) -> Array:
        """The nodes that are in some list, ascending."""
        is_reached = np.zeros(self.neighbour_stop, bool)
        is_reached[self.neighbours] = True
        return np.flatnonzero(is_reached)

    @cached_property
    def by_neighbour(self) -> tuple[Array, Array]:
        """The neighbours and the relationships with each list sorted by neighbour, to intersect."""
        order = stable_order(self.neighbours)
        order = order.take(stable_order(owners(self._degrees).take(order)))
        return self.neighbours.take(order), self.relationships.take(order)


def _narrow(ids: Array) -> Array:
    """32 bits where they suffice, which halves the memory that a hop reads."""
    return ids.astype(np.int32 if ids.max(initial=0) < 2**31 else np.int64)
