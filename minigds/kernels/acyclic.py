"""Topological order and longest paths.

Paper: Kahn, "Topological Sorting of Large Networks", 1962. Cost: O(n + m).
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime import Array, edges, kernel, prefetch


@kernel
def topological_order(offsets: Array, targets: Array) -> Array:
    """The nodes that are neither on a cycle nor reached from one."""
    waiting, order = np.zeros(len(offsets) - 1, np.int32), np.empty(len(offsets), np.uint32)
    for target in targets:
        waiting[target] += 1
    done, count = 0, 0
    for node in range(len(waiting)):
        order[count] = node
        count += int(waiting[node] == 0)
    while done < count:
        if done + 16 < count:
            prefetch(offsets, order[done + 16])
            prefetch(targets, offsets[order[done + 8]])
        for edge in edges(offsets, order[done]):
            target = order[count] = targets[edge]
            waiting[target] -= 1
            count += int(waiting[target] == 0)
        done += 1
    return order[:count]


@kernel
def longest_paths(
    offsets: Array, targets: Array, weights: Array, order: Array
) -> tuple[Array, Array, Array]:
    """By node, the cost, last parent and start of the longest path from a node with no parent."""
    count = len(offsets) - 1
    costs, parents, starts = np.zeros(count), np.full(count, -1, np.int32), np.arange(count)
    for node in order:
        for edge in edges(offsets, node):
            target, cost = targets[edge], costs[node] + (weights[edge] if len(weights) else 1.0)
            if cost > costs[target] or parents[target] < 0:
                costs[target], parents[target], starts[target] = cost, node, starts[node]
    return costs, parents, starts
