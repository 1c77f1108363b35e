"""Breadth-first and depth-first search, in GDS's order. Each costs O(n + m)."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel, prefetch


@kernel
def breadth_first(offsets: Array, targets: Array, source: int, max_depth: int, order: Array) -> int:
    """List nodes level by level, and give their number. A negative `max_depth` is no limit."""
    seen = np.zeros(len(offsets) - 1, np.bool_)
    one, full = np.uint64(1), np.uint64(len(seen))
    order[0], seen[source] = source, True
    done, count, depth = np.uint64(0), one, 0
    while done < count < full and depth != max_depth:
        level_end = count
        while done < level_end and count < full:
            if done + np.uint64(16) < count:
                prefetch(offsets, order[done + np.uint64(16)])
                first = offsets[np.uint64(order[done + np.uint64(8)])]
                prefetch(targets, first)
                prefetch(targets, first + 16)
                prefetch(targets, first + 32)
            for edge in edges(offsets, order[done]):
                target = targets[edge]
                if not seen[target]:
                    seen[target], order[count] = True, target
                    count += one
            done += one
        depth += 1
    return int(np.int64(count))


@kernel
def depth_first(offsets: Array, targets: Array, source: int, max_depth: int) -> Array:
    """A node is marked when it is stacked, and the highest neighbour is visited first."""
    seen = np.zeros(len(offsets) - 1, np.bool_)
    order, stack = np.empty(len(seen), np.uint32), np.empty(len(seen) + 1, np.uint32)
    depths = np.empty(len(seen) + 1, np.int32)
    stack[0], depths[0], seen[source] = source, 0, True
    count, size = 0, 1
    while size:
        size -= 1
        node, depth = stack[size], depths[size]
        order[count] = node
        count += 1
        if depth != max_depth and count + size < len(seen):
            for edge in edges(offsets, node):
                target = targets[edge]
                if not seen[target]:
                    seen[target], stack[size], depths[size] = True, target, depth + 1
                    size += 1
    return order[:count]
