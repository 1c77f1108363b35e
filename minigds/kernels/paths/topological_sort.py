"""Topological order and longest paths.

Paper: Kahn, "Topological Sorting of Large Networks", 1962. Cost: O(n + m).
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel, prefetch
from minigds.kernels.structures.adjacency import Adjacency, weight_at


@kernel
def topological_order(offsets: Array, targets: Array) -> tuple[Array, Array]:
    """The nodes that are neither on a cycle nor reached from one, in two topological orders.

    The first is as they become free of predecessors. The second is as they are then followed,
    the latest first, which is how GDS works through all that one starting node leads to.
    """
    waiting = np.zeros(len(offsets) - 1, np.int32)
    freed, followed = np.empty(len(offsets), np.uint32), np.empty(len(offsets), np.uint32)
    for target in targets:
        waiting[target] += 1
    done, count = 0, 0
    for start in range(len(waiting)):
        freed[count] = start
        count += int(waiting[start] == 0)
    stack, size = np.empty(len(offsets), np.uint32), count
    stack[:count] = freed[:count][::-1]
    while size:
        size -= 1
        node = followed[done] = stack[size]
        done += 1
        for edge in edges(offsets, node):
            target = targets[edge]
            waiting[target] -= 1
            if waiting[target] == 0:
                prefetch(targets, offsets[target])
                freed[count] = stack[size] = target
                count, size = count + 1, size + 1
    return freed[:count], followed[:count]


@kernel
def longest_paths(graph: Adjacency, order: Array) -> tuple[Array, Array, Array]:
    """By node, the cost, last parent and start of the longest path from a node with no parent."""
    offsets, targets, weights = graph
    count = len(offsets) - 1
    costs, parents, starts = np.zeros(count), np.full(count, -1, np.int32), np.arange(count)
    for index, node in enumerate(order):
        if index + 16 < len(order):
            prefetch(offsets, order[index + 16])
            prefetch(targets, offsets[order[index + 8]])
            prefetch(weights, offsets[order[index + 8]])
        for edge in edges(offsets, node):
            target, cost = targets[edge], costs[node] + weight_at(weights, edge)
            if cost > costs[target] or parents[target] < 0:
                costs[target], parents[target], starts[target] = cost, node, starts[node]
    return costs, parents, starts
