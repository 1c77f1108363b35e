"""Bridges and articulation points of an undirected graph, from one depth-first forest.

Paper: Hopcroft and Tarjan, "Efficient Algorithms for Graph Manipulation", 1973. Cost: O(n + m).
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, kernel
from minigds.kernels.runtime.workers import Workers


def bridges(offsets: Array, targets: Array, workers: Workers) -> tuple[Array, Array, Array]:
    """Both ends of each bridge, and the number of nodes on each one's side.

    As in GDS, they come in the order that the search leaves them, and point the way that it went.
    """
    parents, entered, low, sizes, totals, left = workers.run(_forest, offsets, targets)
    children = left[((parents >= 0) & (low == entered))[left]]
    sides = np.column_stack((totals[children] - sizes[children], sizes[children]))
    return parents[children], children, sides


def pieces(offsets: Array, targets: Array, workers: Workers) -> tuple[Array, Array, Array]:
    """The pieces that each node's component falls into without it: number, least and most nodes."""
    parents, entered, low, sizes, totals, _ = workers.run(_forest, offsets, targets)
    children = np.flatnonzero((parents >= 0) & (low >= entered[parents]))
    owners, cut = parents[children], sizes[children]
    rest = totals - 1 - np.bincount(owners, cut, len(parents)).astype(np.int32)
    least, most = np.where(rest > 0, rest, totals), rest.copy()
    np.minimum.at(least, owners, cut)
    np.maximum.at(most, owners, cut)
    return np.bincount(owners, minlength=len(parents)) + (rest > 0), least, most


@kernel
def _forest(offsets: Array, targets: Array) -> tuple[Array, Array, Array, Array, Array, Array]:
    """By node: parent, entry time, earliest entry seen from below, subtree and component size.

    Last come the nodes in the order that they were left. The last neighbour is entered first.
    """
    count = len(offsets) - 1
    parents, entered = np.empty(count, np.int32), np.zeros(count, np.int32)
    low, sizes = np.empty(count, np.int32), np.empty(count, np.int32)
    totals, cursors = np.empty(count, np.int32), np.empty(count, np.int64)
    left, met_parent = np.empty(count, np.int32), np.zeros(count, np.bool_)
    clock, finished = 0, 0
    for root in range(count):
        node, parent = np.int64(-1 if entered[root] else root), np.int64(-1)
        while node >= 0:
            if not entered[node]:
                clock += 1
                parents[node], entered[node], low[node] = parent, clock, clock
                cursors[node], totals[node] = offsets[node + 1] - 1, root
            parent, lowest = np.int64(parents[node]), low[node]
            edge, first = cursors[node], offsets[node]
            while edge >= first and entered[targets[edge]]:
                if targets[edge] != parent or met_parent[node]:
                    lowest = min(lowest, entered[targets[edge]])
                else:
                    met_parent[node] = True  # only a second relationship to it closes a cycle
                edge -= 1
            low[node], cursors[node] = lowest, edge - 1
            if edge >= first:
                node, parent = np.int64(targets[edge]), node
            else:
                sizes[node], left[finished] = clock + 1 - entered[node], node
                finished += 1
                if parent >= 0:
                    low[parent] = min(low[parent], lowest)
                node = parent
    for member in range(count):
        totals[member] = sizes[totals[member]]
    return parents, entered, low, sizes, totals, left
