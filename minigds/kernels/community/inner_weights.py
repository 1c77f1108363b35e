"""How much of each node's weight stays inside its communities."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.workers import (
    Array,
    PerThread,
    Workers,
    balanced_ranges,
    edges,
    kernel,
)


def inner_weights(
    offsets: Array,
    targets: Array,
    weights: Array | None,
    slots: Array,
    communities: Array,
    workers: Workers,
) -> tuple[Array, Array, float]:
    """For each membership the weight that stays and the weight that leaves; and all that stays.

    Node u is in `communities[slots[u]:slots[u + 1]]`. Cost: O(n + m * communities of a node).
    """
    inner, leaving = np.zeros((2, len(communities)))
    graph, ranges = (offsets, targets, weights), balanced_ranges(offsets, 16)
    communities = communities.astype(np.uint32)
    if (np.diff(slots) == 1).all():
        workers.map(_weigh_partition, ranges, *graph, communities, inner, leaving)
        return inner, leaving, float(inner.sum())
    marks = PerThread(lambda: np.full(int(communities.max(initial=0)) + 1, -1))
    covered = workers.map(_weigh_cover, ranges, *graph, slots, communities, marks, inner, leaving)
    return inner, leaving, float(sum(covered))


@kernel
def _weigh_partition(
    start: int,
    stop: int,
    offsets: Array,
    targets: Array,
    weights: Array | None,
    communities: Array,
    inner: Array,
    leaving: Array,
) -> None:
    for node in range(start, stop):
        own, stays, leaves = communities[node], 0.0, 0.0
        for edge in edges(offsets, node):
            weight = 1.0 if weights is None else weights[edge]
            inside = communities[targets[edge]] == own
            stays += weight if inside else 0.0
            leaves += 0.0 if inside else weight
        inner[node], leaving[node] = stays, leaves


@kernel
def _weigh_cover(
    start: int,
    stop: int,
    offsets: Array,
    targets: Array,
    weights: Array | None,
    slots: Array,
    communities: Array,
    marks: Array,
    inner: Array,
    leaving: Array,
) -> float:
    covered = 0.0
    for node in range(start, stop):
        for edge in edges(offsets, node):
            weight, shared = 1.0 if weights is None else weights[edge], False
            for place in edges(slots, targets[edge]):
                marks[communities[place]] = edge
            for place in edges(slots, node):
                if marks[communities[place]] == np.int64(edge):
                    inner[place] += weight
                    shared = True
                else:
                    leaving[place] += weight
            covered += weight if shared else 0.0
    return covered
