"""Light subtrees of a given size, in a tree that is given as adjacency lists both ways.

Each kernel gives a mask of the nodes. Cost: O(n log n).
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.heap import heap_pop, heap_push
from minigds.kernels.runtime import Array, edges, kernel


@kernel
def grown_subtree(offsets: Array, targets: Array, weights: Array, start: int, wanted: int) -> Array:
    """Add the lightest neighbour until there are enough nodes."""
    count = len(offsets) - 1
    kept, keys, items = np.zeros(count, np.bool_), np.empty(count), np.empty(count, np.int64)
    size = heap_push(keys, items, 0, 0.0, start)
    for _ in range(wanted):
        node = items[0]
        size = heap_pop(keys, items, size)
        kept[node] = True
        for edge in edges(offsets, node):
            if not kept[targets[edge]]:
                size = heap_push(keys, items, size, weights[edge], np.int64(targets[edge]))
    return kept


@kernel
def trimmed_subtree(offsets: Array, targets: Array, weights: Array, surplus: int) -> Array:
    """Cut off the heaviest leaf that many times, which leaves two nodes at least."""
    count = len(offsets) - 1
    kept, keys, items = np.zeros(count, np.bool_), np.empty(count), np.empty(count, np.int64)
    degrees, size = np.empty(count, np.int64), 0
    for node in range(count):
        degrees[node] = offsets[node + 1] - offsets[node]
        kept[node] = degrees[node] > 0
        if degrees[node] == 1:
            size = heap_push(keys, items, size, -weights[offsets[node]], node)
    for _ in range(surplus):
        leaf = items[0]
        size = heap_pop(keys, items, size)
        kept[leaf] = False
        for edge in edges(offsets, leaf):
            above = np.int64(targets[edge])
            degrees[above] -= 1
            if kept[above] and degrees[above] == 1:
                for last in edges(offsets, above):
                    if kept[targets[last]]:
                        size = heap_push(keys, items, size, -weights[last], above)
    return kept
