"""Breadth-first and depth-first search, in GDS's order. Each costs O(n + m)."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime import Array, edges, helper, kernel, prefetch


@helper
def spread(
    offsets: Array,
    targets: Array,
    source: Any,
    max_depth: int,
    seen: Array,
    order: Array,
    parents: Array,
) -> int:
    """List nodes level by level, and give their number. `parents` is by place in that order."""
    order[0], parents[0], seen[source] = source, 0, True
    done, count, level_end, depth = 0, 1, 1, 0
    while done < count < len(seen) and depth != max_depth:
        if done + 16 < count:
            prefetch(offsets, order[done + 16])
            first = offsets[order[done + 8]]
            prefetch(targets, first)
            prefetch(targets, first + 16)
        for edge in edges(offsets, order[done]):
            target = targets[edge]
            if not seen[target]:
                seen[target] = True
                order[np.uint64(count)], parents[np.uint64(count)] = target, done
                count += 1
        done += 1
        if done == level_end:
            level_end, depth = count, depth + 1
    return count


@kernel
def breadth_first(
    offsets: Array, targets: Array, source: int, max_depth: int, order: Array, parents: Array
) -> int:
    """Fills `order` and `parents` as `spread` does. A negative depth is no limit."""
    seen = np.zeros(len(offsets) - 1, np.bool_)
    return spread(offsets, targets, source, max_depth, seen, order, parents)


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
