"""The distances between all pairs of nodes, a bounded batch at a time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigds.kernels.dijkstra import Lists, Search, forget, new_search, settle
from minigds.kernels.runtime import Array, Workers, in_place_kernel, kernel
from minigds.kernels.traversal import spread

_ROWS = 1 << 18


def all_distances(
    offsets: Array, targets: Array, weights: Array | None, workers: Workers
) -> Iterator[tuple[Array, Array, Array]]:
    """Sources, targets and distances, nearest first. Only with weights is a node its own target."""
    nodes = len(offsets) - 1
    workers.expect(nodes * (nodes + len(targets)))
    search = new_search(nodes)
    source, room = 0, min(_ROWS, nodes * nodes) + nodes
    while source < nodes:
        workers.progress(source / nodes)
        rows = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room)
        if weights is None:
            source, size = workers.run(_by_hops, offsets, targets, source, rows)
        else:
            lists = Lists(offsets, targets, weights)
            source, size = workers.run(_by_weight, lists, source, rows, search, workers.stop)
        yield rows[0][:size], rows[1][:size], rows[2][:size]


@kernel
def _by_hops(
    offsets: Array, targets: Array, source: int, rows: tuple[Array, Array, Array]
) -> tuple[int, int]:
    starts, ends, distances = rows
    nodes, size = len(offsets) - 1, 0
    seen = np.zeros(nodes, np.bool_)
    order, level_ends = np.empty(nodes, np.uint32), np.empty(nodes + 1, np.uint32)
    while source < nodes and size + nodes <= len(starts):
        depth, count = 0, spread(offsets, targets, source, -1, seen, order, level_ends)
        for place in range(1, count):
            depth += int(place == level_ends[depth])
            starts[size], ends[size], distances[size] = source, order[place], depth
            seen[order[place]] = False
            size += 1
        seen[source] = False
        source += 1
    return source, size


@in_place_kernel
def _by_weight(
    lists: Lists, source: int, rows: tuple[Array, Array, Array], search: Search, stop: Array
) -> tuple[int, int]:
    starts, ends, distances = rows
    nodes, size = len(search.costs), 0
    while source < nodes and size + nodes <= len(starts):
        count, _ = settle(lists, lists.weights[:0], search, source, 0, stop)
        for node in search.order[:count]:
            starts[size], ends[size], distances[size] = source, node, search.costs[node]
            size += 1
        forget(search, count)
        source += 1
    return source, size
