"""The product of the stored graph and an automaton: vertex `state * node_count + node`.

For one hop without conditions it is the store's own adjacency lists. Otherwise a vertex gets its
arcs when a kernel asks, so that a small search of a large graph tests few relationships.
"""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np

from minigds.engine.batch import Batch, compact
from minigds.engine.context import Context
from minigds.engine.operators.paths.automaton import Automaton, Steps, Transition
from minigds.errors import Error, LimitError
from minigds.kernels.paths.resumable import Arcs
from minigds.store.adjacency import Adjacency
from minigds.store.indexes.adjacency_lists import AdjacencyLists
from minigds.values.arrays import NO_ROWS, Array, as_array, offsets_of, sorted_unique

_LOAD_COST = 1000  # the fixed cost of loading arcs, in relationships tested
_FIRST_READ_AHEAD = 256
_VERTEX_BYTES = 13
_ALL_LOADED = np.empty(0, bool)
_STORED: WeakKeyDictionary[AdjacencyLists, Arcs] = WeakKeyDictionary()


class ProductGraph:
    """Its arcs, or with `reverse` the same arcs turned round. The tests may read `row`."""

    def __init__(
        self, automaton: Automaton, row: Batch, context: Context, reverse: bool = False
    ) -> None:
        state = context.graph.state
        self.automaton, self.row, self.context = automaton, row, context
        self.node_count = max(state.next_node_id, 1)
        self.vertex_count = self.node_count * len(automaton.stages)
        self.size = state.next_relationship_id * len(automaton.transitions)  # about, in arcs
        context.reserve(self.vertex_count * _VERTEX_BYTES, "The path search")
        if max(self.vertex_count, state.next_relationship_id) >= 2**31:
            raise LimitError("The pattern is too long for this graph. Lower its quantifiers.")
        self._reverse = reverse
        self._ahead: list[Array] = []  # the vertices that are likely to be asked for next
        self._reads_ahead = True
        self._loads = self._loaded_count = self._arc_count = 0
        first, *others = automaton.transitions
        self._stored = None if others or first.tests else self._adjacency(first)
        if self._stored is not None and self._stored.lists is not None:
            self.arcs = _stored_arcs(self._stored.lists, self.node_count)
        else:
            spans = (np.empty(self.vertex_count, np.int32) for _ in range(2))
            lists = (np.empty(0, np.int32) for _ in range(2))
            self.arcs = Arcs(*spans, *lists, np.zeros(self.vertex_count, bool))  # type: ignore[call-arg]

    def _adjacency(self, transition: Transition) -> Adjacency | None:
        if (hop := transition.hop) is None:
            return None
        hop = hop.reversed() if self._reverse else hop
        return self.context.graph.adjacency(hop.types, hop.direction)

    def expect(self, vertices: Array) -> None:
        if len(self.arcs.loaded):
            self._ahead.append(vertices)

    def load(self, vertex: int, others: Array | None = None) -> None:
        """Give arcs to a vertex and to others: by default, those that earlier arcs lead to.

        After many loads it is cheaper to load them all.
        """
        self._loads += 1
        if self._stored is not None and (lists := self._stored.whole_if_repaid(_LOAD_COST)):
            self.arcs = _stored_arcs(lists, self.node_count)
            return
        if self._reads_ahead:
            if self._stored is None and self._loads * _LOAD_COST > self.size + self.vertex_count:
                wanted = np.arange(self.vertex_count)
            elif others is not None:
                wanted = sorted_unique(np.append(as_array(others), vertex))
            else:
                ahead = np.concatenate([[vertex], *self._ahead])
                ahead = ahead[~self.arcs.loaded[ahead]]
                count = _FIRST_READ_AHEAD + 4 * self._loaded_count
                wanted, self._ahead = sorted_unique(ahead[:count]), [ahead[count:]]
            try:
                self._load(wanted[~self.arcs.loaded[wanted]])
                return
            except Error:  # a condition may fail on a relationship that the search never meets
                self._reads_ahead = False
        self._load(as_array([vertex]))

    def _load(self, vertices: Array) -> None:
        """`vertices` are ascending."""
        bounds = vertices.searchsorted(np.arange(len(self.automaton.stages) + 1) * self.node_count)
        parts = []
        for transition in self.automaton.transitions:
            tail, head = transition[1::-1] if self._reverse else transition[:2]
            if bounds[tail] < bounds[tail + 1]:
                self.context.job.check()
                nodes = vertices[bounds[tail] : bounds[tail + 1]] - tail * self.node_count
                rows, ids, neighbours = self._follow(transition, nodes)
                parts.append((rows + bounds[tail], ids, neighbours + head * self.node_count))
        rows, ids, heads = map(np.concatenate, zip(*parts or [(NO_ROWS,) * 3], strict=True))
        if (rows[1:] < rows[:-1]).any() or ((rows[1:] == rows[:-1]) & (ids[1:] < ids[:-1])).any():
            order = np.argsort(rows * (ids.max() + 2) + ids, kind="stable")
            ids, heads = ids[order], heads[order]
        start, stop = self._arc_count, self._arc_count + len(ids)
        if stop > len(self.arcs.heads):
            self.context.reserve(16 * stop, "The path search")
            longer = [enlarged(own[:start], 2 * stop) for own in self.arcs[2:4]]
            self.arcs = self.arcs._replace(relationships=longer[0], heads=longer[1])
        arcs, offsets = self.arcs, offsets_of(np.bincount(rows, minlength=len(vertices))) + start
        arcs.relationships[start:stop], arcs.heads[start:stop] = ids, heads
        arcs.starts[vertices], arcs.stops[vertices] = offsets[:-1], offsets[1:]
        arcs.loaded[vertices] = True
        self._arc_count, self._loaded_count = stop, self._loaded_count + len(vertices)
        self._ahead += [heads] if self._ahead else []

    def _follow(self, transition: Transition, nodes: Array) -> tuple[Array, Array, Array]:
        """The index in `nodes`, the relationship and the neighbour of each step that passes."""
        if (adjacency := self._adjacency(transition)) is None:
            rows, ids, neighbours = np.arange(len(nodes)), np.full(len(nodes), -1), nodes
        else:
            rows, ids, neighbours = map(as_array, adjacency.expand(compact(nodes)))
        for test in transition.tests:
            if len(rows):
                near, far = (
                    (neighbours, nodes[rows]) if self._reverse else (nodes[rows], neighbours)
                )
                kept = as_array(test(Steps(near, ids, far), self.row, self.context))
                if len(kept) < len(rows):
                    rows, ids, neighbours = rows[kept], ids[kept], neighbours[kept]
        return rows, ids, neighbours


def enlarged(array: Array, size: int) -> Array:
    larger = np.empty(size, array.dtype)
    larger[: len(array)] = array
    return larger


def _stored_arcs(lists: AdjacencyLists, node_count: int) -> Arcs:
    """The lists, with offsets for every node, and for some that are yet to be created."""
    arcs = _STORED.get(lists)
    if arcs is None or len(arcs.starts) < node_count:
        spare = max(node_count + node_count // 8 - lists.first - lists.node_count, 0)
        offsets = np.pad(lists.offsets, (lists.first, spare), "edge")
        arcs = Arcs(offsets[:-1], offsets[1:], lists.relationships, lists.neighbours, _ALL_LOADED)
        _STORED[lists] = arcs
    return arcs
