"""Weakly connected components."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime import Array, Workers, hot_helper, kernel

_SAMPLED_NEIGHBOURS = 2
_SAMPLED_NODES = 1000


def weak_components(
    offsets: Array, targets: Array, workers: Workers, symmetric: bool = False
) -> Array:
    """Label each node with the smallest node of its component, ignoring direction.

    If every relationship has a reverse, a few of each node's find most of the largest component,
    and the nodes in it need no further look.
    Cost: O(n + m log n) time, O(n) space. Union-find with path halving.
    Paper: Sutton, Ben-Nun and Barak, "Optimizing Parallel Graph Connectivity Computation via
    Subgraph Sampling", 2018.
    """
    parent = np.arange(len(offsets) - 1, dtype=np.uint32)
    pending = np.ones(len(parent), bool)
    if symmetric and len(parent):
        workers.run(_join, offsets, targets, parent, pending, 0, _SAMPLED_NEIGHBOURS)
        sample = parent[:: len(parent) // _SAMPLED_NODES + 1]
        roots, counts = np.unique(sample, return_counts=True)
        pending = parent != roots[counts.argmax()]
    skipped = _SAMPLED_NEIGHBOURS if symmetric else 0
    workers.run(_join, offsets, targets, parent, pending, skipped, len(targets))
    return parent.astype(np.int64)


@hot_helper
def find_root(parent: Array, node: np.uint32) -> np.uint32:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@hot_helper
def unite(parent: Array, root: np.uint32, node: np.uint32) -> np.uint32:
    """Join a node's set to that of a root, and give the root of both, which is the smaller."""
    if parent[node] == root:
        return root
    other = find_root(parent, node)
    parent[max(root, other)] = min(root, other)
    return min(root, other)


@kernel
def _join(
    offsets: Array, targets: Array, parent: Array, pending: Array, first: int, last: int
) -> None:
    """Join each pending node to its neighbours from number `first` to before number `last`."""
    for node in range(len(parent)):
        if pending[node]:
            root = find_root(parent, np.uint32(node))
            for edge in range(offsets[node] + first, min(offsets[node] + last, offsets[node + 1])):
                root = unite(parent, root, targets[edge])
    for node in range(len(parent)):  # parent[u] <= u, so one ascending pass reaches every root
        parent[node] = parent[parent[node]]
