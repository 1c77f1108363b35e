"""Weakly connected components."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime import Array, Workers, edges, helper, kernel


def weak_components(offsets: Array, targets: Array, workers: Workers) -> Array:
    """Label each node with the smallest node of its component, ignoring direction.

    Cost: O(n + m log n) time, O(n) space. Union-find with path halving.
    Paper: Tarjan and van Leeuwen, "Worst-Case Analysis of Set Union Algorithms", 1984.
    """
    return workers.run(_union_all, offsets, targets).astype(np.int64)


@helper
def find_root(parent: Array, node: np.uint32) -> np.uint32:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _union_all(offsets: Array, targets: Array) -> Array:
    parent = np.arange(len(offsets) - 1).astype(np.uint32)
    for node in range(len(parent)):
        for edge in edges(offsets, node):
            a, b = find_root(parent, np.uint32(node)), find_root(parent, targets[edge])
            parent[max(a, b)] = min(a, b)
    for node in range(len(parent)):  # parent[u] <= u, so one ascending pass reaches every root
        parent[node] = parent[parent[node]]
    return parent
