"""Building and reshaping adjacency lists."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime import Array, Workers, edges, kernel


def build_adjacency(
    node_count: int, sources: Array, targets: Array, workers: Workers
) -> tuple[Array, Array, Array]:
    """Offsets, sorted targets, and for each place the relationship that it came from.

    Parallel relationships keep their order. Cost: O(n + m), as two counting sorts.
    """
    sources, targets = sources.astype(np.uint32, copy=False), targets.astype(np.uint32, copy=False)
    in_offsets, in_sources, places = workers.run(_group_by_key, node_count, targets, sources)
    offsets, sorted_targets, order = transpose(in_offsets, in_sources, workers)
    return offsets, sorted_targets, places[order]


def transpose(offsets: Array, targets: Array, workers: Workers) -> tuple[Array, Array, Array]:
    """The reversed graph, with sorted targets, and for each place the one that it came from."""
    return workers.run(_transpose, offsets, targets)


@kernel
def _group_by_key(node_count: int, keys: Array, values: Array) -> tuple[Array, Array, Array]:
    offsets = np.zeros(node_count + 2, np.int64)
    for key in keys:
        offsets[np.int64(key) + 2] += 1
    offsets = np.cumsum(offsets)
    cursor = offsets[1:]
    grouped, origins = np.empty(len(keys), np.uint32), np.empty(len(keys), np.uint32)
    for origin in range(len(keys)):
        place = cursor[keys[origin]]
        cursor[keys[origin]] = place + 1
        grouped[place], origins[place] = values[origin], origin
    return offsets[:-1], grouped, origins


@kernel
def _transpose(offsets: Array, targets: Array) -> tuple[Array, Array, Array]:
    node_count = len(offsets) - 1
    reversed_offsets = np.zeros(node_count + 2, np.int64)
    for target in targets:
        reversed_offsets[np.int64(target) + 2] += 1
    reversed_offsets = np.cumsum(reversed_offsets)
    cursor = reversed_offsets[1:]
    sources, origins = np.empty(len(targets), np.uint32), np.empty(len(targets), np.uint32)
    for node in range(node_count):
        for edge in edges(offsets, node):
            place = cursor[targets[edge]]
            cursor[targets[edge]] = place + 1
            sources[place], origins[place] = node, edge
    return reversed_offsets[:-1], sources, origins
