"""The distances between all pairs of nodes, a bounded batch at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minigds.kernels.paths.dijkstra import Search, forget, new_search, settle
from minigds.kernels.runtime.jit import Array, edges, kernel
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency, EdgeList, new_edge_list
from minigds.kernels.structures.bits import bit, lowest_bit

_ROWS = 1 << 18
_LANES = 64


class _Searches(NamedTuple):
    """Breadth-first searches from 64 sources at once. A node has a bit for each."""

    seen: Array
    arrived: Array  # at this depth
    arriving: Array  # at the next


def all_distances(graph: Adjacency, weighted: bool, workers: Workers) -> Iterator[EdgeList]:
    """The rows in GDS's order. Only with weights is a node its own target.

    With weights they go by source and target. Without, each 64 sources' rows go by distance,
    target and source.
    """
    nodes = graph.node_count
    workers.expect(nodes * (nodes + len(graph.targets)))
    if weighted:
        search, source = new_search(nodes), 0
        while source < nodes:
            workers.progress(source / nodes)
            rows = new_edge_list(min(_ROWS, nodes * nodes) + nodes)
            source, size = workers.run(_by_weight, graph, source, rows, search, workers.stop)
            yield rows[0][:size], rows[1][:size], rows[2][:size]
        return
    searches = _Searches(*np.zeros((3, nodes), np.uint64))
    frontier, state = np.empty(0, np.uint32), (-_LANES, 0, 0)
    while state[0] < nodes:
        workers.progress(max(state[0], 0) / nodes)
        rows = new_edge_list(min(_ROWS, nodes * nodes) + _LANES)
        frontier, state, size = workers.run(_by_hops, graph, searches, frontier, state, rows)
        yield rows[0][:size], rows[1][:size], rows[2][:size]


@kernel
def _by_hops(
    graph: Adjacency,
    searches: _Searches,
    frontier: Array,
    state: tuple[int, int, int],
    rows: EdgeList,
) -> tuple[Array, tuple[int, int, int], int]:
    """Go on until the rows are full. `state` is the first source, depth and index in `frontier`."""
    offsets, targets, _ = graph
    starts, ends, distances = rows
    seen, arrived, arriving = searches
    first, depth, index = state
    nodes, size, met = len(seen), 0, np.empty(len(seen) + 1, np.uint32)
    while first < nodes and size + _LANES <= len(starts):
        if index < len(frontier):
            node, index = frontier[index], index + 1
            lanes = arrived[node]
            while lanes:
                starts[size], ends[size], distances[size] = first + lowest_bit(lanes), node, depth
                lanes, size = lanes & (lanes - np.uint64(1)), size + 1
        elif len(frontier):
            count = 0
            for node in frontier:
                for edge in edges(offsets, node):
                    target = met[count] = targets[edge]
                    lanes = arrived[node] & ~seen[target]
                    count += int((lanes != 0) & (arriving[target] == 0))
                    arriving[target] |= lanes
            many = count > nodes // 32
            frontier = np.flatnonzero(arriving).astype(np.uint32) if many else np.sort(met[:count])
            for node in frontier:
                seen[node] |= arriving[node]
                arrived[node], arriving[node] = arriving[node], 0
            depth, index = depth + 1, 0
        else:
            first, depth, seen[:] = first + _LANES, 0, 0
            frontier = np.arange(first, min(first + _LANES, nodes)).astype(np.uint32)
            index = len(frontier)
            for lane in range(index):
                seen[first + lane] = arrived[first + lane] = bit(lane)
    return frontier, (first, depth, index), size


@kernel
def _by_weight(
    graph: Adjacency, source: int, rows: EdgeList, search: Search, stop: Array
) -> tuple[int, int]:
    starts, ends, distances = rows
    nodes, size = len(search.costs), 0
    while source < nodes and size + nodes <= len(starts):
        count, _ = settle(graph, graph.weights[:0], search, source, 0, stop)
        reached = search.order[:count]
        many = count > nodes // 32
        for node in np.flatnonzero(search.settled).astype(np.uint32) if many else np.sort(reached):
            starts[size], ends[size], distances[size] = source, node, search.costs[node]
            size += 1
        forget(search, count)
        source += 1
    return source, size
