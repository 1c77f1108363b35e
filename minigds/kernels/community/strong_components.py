"""Strongly connected components."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, hot_helper, kernel, prefetch

_FINISHED = 0xFFFFFFFF  # later than every entry time, so it lowers nothing


@hot_helper
def _prefetch_unvisited(offsets: Array, targets: Array, entered: Array, node: Any) -> None:
    """Prefetch the adjacency lists of the neighbours that the search has not entered."""
    for edge in edges(offsets, node):
        target = targets[edge]
        prefetch(targets, offsets[np.uint32(target * (entered[target] == 0))])


@kernel
def strong_components(offsets: Array, targets: Array) -> Array:
    """Label each node with the member of its component that depth-first search entered first.

    Searches start by position, and take a node's relationships from last to first, as in GDS.
    Cost: O(n + m) time, O(n) space.
    Paper: Tarjan, "Depth-First Search and Linear Graph Algorithms", 1972.
    """
    node_count = len(offsets) - 1
    labels = np.empty(node_count, np.int64)
    entered = np.zeros(node_count, np.uint32)  # the index in `waiting` plus 1; 0 before the visit
    waiting = np.empty(node_count, np.uint32)
    # The search's own stack: each node, its next relationship, and the earliest entry it reaches.
    path, resume = np.empty(node_count, np.uint32), np.empty(node_count, np.int64)
    lowest = np.empty(node_count, np.uint32)
    for source in range(node_count):
        if entered[source]:
            continue
        node, edge = np.int64(source), offsets[source + 1] - 1
        depth, waiting_count, low = 0, 1, np.int64(1)
        waiting[0], entered[source] = source, 1
        _prefetch_unvisited(offsets, targets, entered, node)
        while True:
            first = offsets[node]
            while edge >= first and entered[targets[edge]]:
                low = min(low, np.int64(entered[targets[edge]]))
                edge -= 1
            if edge >= first:
                path[depth], resume[depth], lowest[depth] = node, edge - 1, low
                depth += 1
                node = np.int64(targets[edge])
                waiting[waiting_count] = node
                waiting_count += 1
                entered[node] = waiting_count
                edge, low = offsets[node + 1] - 1, np.int64(waiting_count)
                _prefetch_unvisited(offsets, targets, entered, node)
                continue
            if low == entered[node]:
                while waiting_count >= low:
                    waiting_count -= 1
                    labels[waiting[waiting_count]] = node
                    entered[waiting[waiting_count]] = _FINISHED
            if not depth:
                break
            depth -= 1
            if depth >= 4:
                prefetch(targets, resume[depth - 4])
                prefetch(offsets, path[depth - 4])
            node, edge = np.int64(path[depth]), resume[depth]
            low = min(low, np.int64(lowest[depth]))
    return labels
