"""The minimum or maximum spanning tree of a node's component.

Paper: Prim, "Shortest Connection Networks and Some Generalizations", 1957.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.paths.boruvka import unique_spanning_tree
from minigds.kernels.paths.dijkstra import prefetch_edges
from minigds.kernels.runtime.jit import Array, edges, in_place_kernel, prefetch
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency
from minigds.kernels.structures.indexed_heap import Heap, new_heap, remove_least, sift_up


def spanning_tree(
    graph: Adjacency, root: int, heaviest: bool, workers: Workers
) -> tuple[Array, Array]:
    """Each node's parent, or -1 outside the tree, and the weight to it. Cost: O(m log n)."""
    sign, weights, count = -1.0 if heaviest else 1.0, graph.weights, graph.node_count
    sample = sign * weights[:: len(weights) // 256 + 1]
    # Without ties every method finds the same tree. With them, GDS's is the one that Prim's grows.
    if len(np.unique(sample)) > 0.9 * len(sample) and (
        tree := unique_spanning_tree(graph, root, sign, workers)
    ):
        return tree
    parents, best = np.full(count, -1, np.int32), np.zeros(count)
    to_beat = np.full(count, np.nan)  # any weight beats NaN, even Infinity
    workers.run(_grow, graph, int(root), sign, new_heap(count), parents, to_beat, best)
    return parents, sign * best + 0.0


@in_place_kernel
def _grow(
    graph: Adjacency,
    root: int,
    sign: float,
    heap: Heap,
    parents: Array,
    to_beat: Array,
    best: Array,
) -> None:
    offsets, targets, weights = graph
    parents[root], size = root, 1
    sift_up(heap, 0, 0.0, np.uint32(root))
    while size:
        node = heap.nodes[0]
        best[node], to_beat[node] = heap.keys[0], -np.inf
        size = remove_least(heap, size)
        prefetch_edges(graph, heap.nodes[0])
        if size > 2:
            prefetch(offsets, heap.nodes[1])
            prefetch(offsets, heap.nodes[2])
        for edge in edges(offsets, node):
            target, weight = targets[edge], sign * weights[edge]
            if not weight >= to_beat[target]:
                is_new = np.isnan(to_beat[target])
                index = size if is_new else np.int64(heap.indexes[target])
                size += int(is_new)
                to_beat[target], parents[target] = weight, node
                sift_up(heap, index, weight, target)
