"""A binary min-heap of nodes with decrease-key, which gives up equal keys in GDS's order.

Only keys are compared. An entry rises while it is strictly less than its parent. On removal the
last entry takes the root's place and sinks while its lesser child, the left one if they tie, is
strictly less. Which of several equally good paths or trees is found depends on these rules.

The caller keeps the size, and reads the least entry as `keys[0]` and `nodes[0]`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper, prefetch

_ONE, _TWO = np.uint64(1), np.uint64(2)


class Heap(NamedTuple):
    keys: Array
    nodes: Array
    indexes: Array  # by node, while it is in the heap


def new_heap(node_count: int) -> Heap:
    room = node_count + 1
    return Heap(np.empty(room), np.empty(room, np.uint32), np.empty(room, np.uint32))


@hot_helper
def sift_up(heap: Heap, start: Any, key: Any, node: Any) -> None:
    """Add a node, if `start` is the size, or lower its key, if `start` is its index."""
    keys, nodes, indexes = heap
    index = np.uint64(start)
    while index:
        parent = (index - _ONE) >> _ONE
        if not key < keys[parent]:
            break
        keys[index], nodes[index], indexes[nodes[parent]] = keys[parent], nodes[parent], index
        index = parent
    keys[index], nodes[index], indexes[node] = key, node, index


@hot_helper
def remove_least(heap: Heap, size: int) -> int:
    """Gives the new size.

    The hole sinks to a leaf with no branch to mispredict. The last entry then rises past all that
    are not less, which is where sinking from the root would have left it.
    """
    keys, nodes, indexes = heap
    last = np.uint64(size - 1)
    key, node = keys[last], nodes[last]
    index, child = np.uint64(0), _ONE
    while child < last and keys[index] < key:  # among equal keys there is no need to sink
        prefetch(keys, min(np.uint64(8) * child + np.uint64(7), last))
        child += np.uint64(keys[child + _ONE] < keys[child])
        keys[index], nodes[index], indexes[nodes[child]] = keys[child], nodes[child], index
        index, child = child, _TWO * child + _ONE
    while index:
        parent = (index - _ONE) >> _ONE
        if keys[parent] < key:
            break
        keys[index], nodes[index], indexes[nodes[parent]] = keys[parent], nodes[parent], index
        index = parent
    keys[index], nodes[index], indexes[node] = key, node, index
    return size - 1
