"""How much of each node's weight stays inside its communities."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel
from minigds.kernels.runtime.workers import PerThread, Workers, balanced_ranges
from minigds.kernels.structures.adjacency import Adjacency, weight_at


def inner_weights(
    graph: Adjacency, slots: Array, communities: Array, workers: Workers
) -> tuple[Array, Array, float]:
    """For each membership the weight that stays and the weight that leaves; and all that stays.

    Node u is in `communities[slots[u]:slots[u + 1]]`. Cost: O(n + m * communities of a node).
    """
    inner, leaving = sums = np.zeros((2, len(communities)))
    ranges, communities = balanced_ranges(graph.offsets, 16), communities.astype(np.uint32)
    if (np.diff(slots) == 1).all():
        workers.map(_weigh_partition, ranges, graph, communities, sums)
        return inner, leaving, float(inner.sum())
    marks = PerThread(lambda: np.full(int(communities.max(initial=0)) + 1, -1))
    covered = workers.map(_weigh_cover, ranges, graph, slots, communities, marks, sums)
    return inner, leaving, float(sum(covered))


@kernel
def _weigh_partition(
    start: int, stop: int, graph: Adjacency, communities: Array, sums: Array
) -> None:
    offsets, targets, weights = graph
    inner, leaving = sums[0], sums[1]
    for node in range(start, stop):
        own, stays, leaves = communities[node], 0.0, 0.0
        for edge in edges(offsets, node):
            weight = weight_at(weights, edge)
            inside = communities[targets[edge]] == own
            stays += weight if inside else 0.0
            leaves += 0.0 if inside else weight
        inner[node], leaving[node] = stays, leaves


@kernel
def _weigh_cover(
    start: int,
    stop: int,
    graph: Adjacency,
    slots: Array,
    communities: Array,
    marks: Array,
    sums: Array,
) -> float:
    offsets, targets, weights = graph
    inner, leaving = sums[0], sums[1]
    covered = 0.0
    for node in range(start, stop):
        for edge in edges(offsets, node):
            weight, shared = weight_at(weights, edge), False
            for index in edges(slots, targets[edge]):
                marks[communities[index]] = edge
            for index in edges(slots, node):
                if marks[communities[index]] == np.int64(edge):
                    inner[index] += weight
                    shared = True
                else:
                    leaving[index] += weight
            covered += weight if shared else 0.0
    return covered
