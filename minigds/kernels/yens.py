"""The k cheapest loopless paths between two nodes.

Paper: Yen, "Finding the K Shortest Loopless Paths in a Network", 1971. Exact distances to the goal
guide each search and bound each detour, which is searched for only once its bound is the least.
"""

from __future__ import annotations

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from minigds.kernels.dijkstra import NO_NODES, Dijkstra
from minigds.kernels.runtime import Array, Workers, edges, kernel


class _Detour(NamedTuple):
    """The paths that share a route's first `fork` relationships, and then take no `barred` one."""

    cost: float
    hops: int  # of equal costs, GDS gives the path of fewer hops first
    serial: int
    is_bound: bool  # if not, the route is the cheapest of these paths
    route: Array
    fork: int
    barred: tuple[int, ...]


def cheapest_paths(
    offsets: Array,
    targets: Array,
    weights: Array,
    remaining: Array,
    source: int,
    goal: int,
    count: int,
    workers: Workers,
) -> list[tuple[Array, Array]]:
    """The nodes and cumulative costs of each. `remaining` is each node's distance to the goal."""
    open_weights, dead_ends = weights.copy(), np.flatnonzero(remaining == np.inf)
    dijkstra, serials = Dijkstra(offsets, targets, open_weights, workers), itertools.count()

    def walk(route: Array) -> tuple[Array, Array]:
        return np.append(source, targets[route]), np.append(0.0, weights[route]).cumsum()

    found: list[tuple[Array, Array]] = []
    waiting = [_Detour(0.0, 0, next(serials), True, NO_NODES, 0, ())]
    while waiting and len(found) < count:
        workers.progress(len(found) / count)
        _, _, serial, is_bound, route, fork, barred = heapq.heappop(waiting)
        nodes, costs = walk(route)
        if is_bound:
            open_weights[list(barred)] = np.inf
            closed = np.concatenate((nodes[:fork], dead_ends))
            search = dijkstra.search(nodes[fork], np.array([goal]), remaining, closed)
            if len(search.order) and search.order[-1] == goal:
                rest = workers.run(_route_to, offsets, targets, open_weights, search.parents, goal)
                route = np.concatenate((route[:fork], rest[::-1]))
                cost = walk(route)[1][-1]
                detour = _Detour(cost, len(route), serial, False, route, fork, barred)
                heapq.heappush(waiting, detour)
            open_weights[list(barred)] = weights[list(barred)]
            continue
        found.append((nodes, costs))
        bounds = costs[:-1] + workers.run(
            _bounds, offsets, targets, weights, remaining, nodes, route
        )
        for place in (fork + np.flatnonzero(bounds[fork:] < np.inf)).tolist():
            avoided = (*(barred if place == fork else ()), int(route[place]))
            detour = _Detour(
                bounds.item(place), place + 1, next(serials), True, route, place, avoided
            )
            heapq.heappush(waiting, detour)
    return sorted(found, key=lambda path: path[1][-1])  # a bound may be rounded up past a cost


@kernel
def _route_to(offsets: Array, targets: Array, weights: Array, parents: Array, goal: int) -> Array:
    """The relationships from the goal back to the root; of parallel ones, the first cheapest."""
    route, length, node = np.empty(len(parents), np.int64), 0, np.int64(goal)
    while parents[node] >= 0:
        least = np.inf
        for edge in edges(offsets, parents[node]):
            if targets[edge] == node and weights[edge] < least:
                route[length], least = edge, weights[edge]
        node, length = np.int64(parents[node]), length + 1
    return route[:length]


@kernel
def _bounds(
    offsets: Array, targets: Array, weights: Array, remaining: Array, nodes: Array, route: Array
) -> Array:
    """For each node of a path, the least that reaching the goal another way could cost."""
    bounds, passed = np.full(len(route), np.inf), np.zeros(len(remaining), np.bool_)
    for place in range(len(route)):
        passed[nodes[place]] = True
        for edge in edges(offsets, nodes[place]):
            if np.int64(edge) != route[place] and not passed[targets[edge]]:
                bounds[place] = min(bounds[place], weights[edge] + remaining[targets[edge]])
    return bounds
