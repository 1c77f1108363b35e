"""The lightest tree that spans a node's component.

Paper: Prim, "Shortest Connection Networks and Some Generalizations", 1957.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.paths.boruvka import only_spanning_tree
from minigds.kernels.paths.dijkstra import Lists, prefetch_edges
from minigds.kernels.runtime.workers import Array, Workers, edges, in_place_kernel, prefetch
from minigds.kernels.structures.indexed_heap import Heap, new_heap, remove_least, sift_up


def spanning_tree(lists: Lists, root: int, heaviest: bool, workers: Workers) -> tuple[Array, Array]:
    """Each node's parent, or -1 outside the tree, and the weight to it. Cost: O(m log n)."""
    offsets, targets, weights = lists
    sign = -1.0 if heaviest else 1.0
    sample = sign * weights[:: len(weights) // 256 + 1]
    # Without ties every method finds the same tree. With them, GDS's is the one that Prim's grows.
    if len(np.unique(sample)) > 0.9 * len(sample) and (
        tree := only_spanning_tree(offsets, targets, weights, root, sign, workers)
    ):
        return tree
    count = len(offsets) - 1
    parents, best = np.full(count, -1, np.int32), np.zeros(count)
    to_beat = np.full(count, np.nan)  # any weight beats NaN, even Infinity
    workers.run(_grow, lists, int(root), sign, new_heap(count), parents, to_beat, best)
    return parents, sign * best + 0.0


@in_place_kernel
def _grow(
    lists: Lists, root: int, sign: float, heap: Heap, parents: Array, to_beat: Array, best: Array
) -> None:
    offsets, targets, weights = lists
    parents[root], size = root, 1
    sift_up(heap, 0, 0.0, np.uint32(root))
    while size:
        node = heap.nodes[0]
        best[node], to_beat[node] = heap.keys[0], -np.inf
        size = remove_least(heap, size)
        prefetch_edges(lists, heap.nodes[0])
        if size > 2:
            prefetch(offsets, heap.nodes[1])
            prefetch(offsets, heap.nodes[2])
        for edge in edges(offsets, node):
            target, weight = targets[edge], sign * weights[edge]
            if not weight >= to_beat[target]:
                is_new = np.isnan(to_beat[target])
                place = size if is_new else np.int64(heap.places[target])
                size += int(is_new)
                to_beat[target], parents[target] = weight, node
                sift_up(heap, place, weight, target)
