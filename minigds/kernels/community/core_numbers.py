"""k-core decomposition."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel, prefetch

_AHEAD = 8  # entries of the queue


@kernel
def core_numbers(offsets: Array, targets: Array) -> Array:
    """For each node of a symmetric graph, the largest k whose k-core holds it.

    Cost: O(n + m), as a node is scanned at no more levels than it has relationships.
    Paper: Dasari, Ranjan and Zubair, "ParK: An Efficient Algorithm for k-core Decomposition", 2014.
    """
    node_count = len(offsets) - 1
    degrees, remaining = np.empty(node_count, np.uint32), np.empty(node_count, np.uint32)
    for node in range(node_count):
        degrees[node], remaining[node] = offsets[node + 1] - offsets[node], node
    cores, queue = np.empty(node_count, np.int64), np.empty(node_count + 1, np.uint32)
    head, tail, left, level = 0, 0, node_count, 0
    while tail < node_count:
        first, kept = tail, 0
        for index in range(left):
            candidate = remaining[index]
            degree = np.int64(degrees[candidate])
            queue[tail] = remaining[kept] = candidate
            tail += int(degree == level)
            kept += int(degree > level)
        left = kept
        # Once every node is queued, the rest of the peeling can change nothing.
        while head < tail < node_count:
            if head + 2 * _AHEAD < tail:
                prefetch(offsets, queue[head + 2 * _AHEAD])
                soon = offsets[queue[head + _AHEAD]]
                prefetch(targets, soon)
                prefetch(targets, soon + 16)
            for edge in edges(offsets, queue[head]):
                # No branch: a peeled node's degree goes on falling, so never meets a level again.
                target = targets[edge]
                degree = np.int64(degrees[target]) - 1
                degrees[target] = degree
                queue[np.uint64(tail)] = target
                tail += int(degree == level)
            head += 1
        for index in range(first, tail):
            cores[queue[index]] = level
        level += 1
    return cores
