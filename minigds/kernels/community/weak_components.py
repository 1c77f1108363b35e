"""Weakly connected components."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper, in_place_kernel, kernel, nodes
from minigds.kernels.runtime.workers import Workers

_SAMPLED_NEIGHBOURS = 2
_SAMPLED_NODES = 1000


def weak_components(
    offsets: Array, targets: Array, workers: Workers, symmetric: bool = False
) -> Array:
    """Label each node with the smallest node of its component, ignoring direction."""
    return component_roots(offsets, targets, workers, symmetric)[0].astype(np.int64)


def component_roots(
    offsets: Array, targets: Array, workers: Workers, symmetric: bool
) -> tuple[Array, int]:
    """Those labels as uint32, and the number of components.

    If every relationship has a reverse, a few of each node's find most of the largest component,
    and the nodes in it need no further look.
    Cost: O(n + m log n) time, O(n) space. Union-find with path halving.
    Paper: Sutton, Ben-Nun and Barak, "Optimizing Parallel Graph Connectivity Computation via
    Subgraph Sampling", 2018.
    """
    parent = np.arange(len(offsets) - 1, dtype=np.uint32)
    pending, skipped = np.ones(len(parent), bool), 0
    if symmetric and len(parent):
        skipped = _SAMPLED_NEIGHBOURS
        if workers.run(_join, offsets, targets, parent, pending, 0, skipped) == 1:
            return parent, 1
        sample = np.sort(parent[:: len(parent) // _SAMPLED_NODES + 1])
        sizes = sample.searchsorted(sample, "right") - sample.searchsorted(sample)
        np.not_equal(parent, sample[sizes.argmax()], out=pending)
    return parent, workers.run(_join, offsets, targets, parent, pending, skipped, len(targets))


@kernel
def joining_order(offsets: Array, targets: Array, symmetric: bool) -> Array:
    """The nodes in the order in which that search first joins them to another, then the rest."""
    count = len(offsets) - 1
    order, listed, end = np.empty(count + 1, np.uint32), np.zeros(count, np.bool_), 0
    for limit in (_SAMPLED_NEIGHBOURS if symmetric else 0, len(targets)):
        for node in range(count):
            for edge in range(offsets[node], min(offsets[node] + limit, offsets[node + 1])):
                if targets[edge] != node:
                    for joined in (np.uint32(node), targets[edge]):
                        order[end] = joined
                        end += not listed[joined]
                        listed[joined] = True
    order[end:count] = np.flatnonzero(~listed)
    return order[:count]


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


@in_place_kernel
def _join(
    offsets: Array, targets: Array, parent: Array, pending: Array, first: int, last: int
) -> int:
    """Join each pending node to its neighbours from number `first` to before number `last`.

    Gives the number of sets.
    """
    for node in nodes(0, len(parent)):
        if not pending[node]:
            continue
        edge = np.uint64(offsets[node] + first)
        end = np.uint64(min(offsets[node] + last, offsets[node + np.uint64(1)]))
        if edge < end:
            root = find_root(parent, np.uint32(node))
            while edge < end:
                root = unite(parent, root, targets[edge])
                edge += np.uint64(1)
    count = 0
    for node in nodes(0, len(parent)):  # parent[u] <= u, so one ascending pass reaches every root
        count += parent[node] == node
        parent[node] = parent[parent[node]]
    return int(count)
