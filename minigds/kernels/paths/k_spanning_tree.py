"""A light subtree of a given size, in a tree that is given by each node's parent."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency
from minigds.kernels.structures.indexed_heap import Heap, new_heap, remove_least, sift_up


def light_subtree(
    graph: Adjacency, parents: Array, weights: Array, root: int, size: int, workers: Workers
) -> Array:
    """Marks its nodes. Cost: O(m + n log n).

    It grows from the root by the lightest edge. Once it is full, a node joins only in place of the
    heaviest leaf, and only if it is lighter.
    """
    heaps = new_heap(len(parents)), new_heap(2 * len(parents))
    return workers.run(_grow, graph, parents, weights, root, size, heaps)


@kernel
def _grow(
    graph: Adjacency,
    parents: Array,
    weights: Array,
    root: int,
    wanted: int,
    heaps: tuple[Heap, Heap],
) -> Array:
    """`leaves` is a max-heap, by negated weights. Entries that are no longer leaves are skipped."""
    frontier, leaves = heaps
    count = len(parents)
    kept, met = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    is_leaf, degrees = np.zeros(count, np.bool_), np.zeros(count, np.int64)
    neighbours = np.zeros(count, np.int64)  # xored together, so a leaf is left with its only one
    sift_up(frontier, 0, 0.0, np.uint32(root))
    met[root], waiting, listed, size = True, 1, 0, 0
    while waiting:
        node, weight = np.int64(frontier.nodes[0]), frontier.keys[0]
        parent, waiting = np.int64(parents[node]), remove_least(frontier, waiting)
        if node != root and not kept[parent]:
            continue
        if size == wanted:
            while not is_leaf[leaves.nodes[0]]:
                listed = remove_least(leaves, listed)
            leaf = np.int64(leaves.nodes[0])
            if leaf == parent or not weight < -leaves.keys[0]:
                continue
            listed, size, rest = remove_least(leaves, listed), size - 1, neighbours[leaf]
            kept[leaf] = is_leaf[leaf] = False
            degrees[rest] -= 1
            neighbours[rest] ^= leaf
            if degrees[rest] == 1:
                lower = rest if parents[rest] == neighbours[rest] else neighbours[rest]
                sift_up(leaves, listed, -weights[lower], np.uint32(rest))
                is_leaf[rest], listed = True, listed + 1
        if node != root:
            degrees[node], neighbours[node], is_leaf[parent] = 1, parent, False
            degrees[parent] += 1
            neighbours[parent] ^= node
        sift_up(leaves, listed, -weight, np.uint32(node))
        kept[node], is_leaf[node], listed, size = True, True, listed + 1, size + 1
        for edge in edges(graph.offsets, node):
            child = graph.targets[edge]
            if parents[child] == node and not met[child]:
                sift_up(frontier, waiting, weights[child], child)
                met[child], waiting = True, waiting + 1
    return kept
