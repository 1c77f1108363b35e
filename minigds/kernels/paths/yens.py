"""The k cheapest loopless paths between two nodes.

Paper: Yen, "Finding the K Shortest Loopless Paths in a Network", 1971, with Lawler's rule that a
path is left only at or after the node where it left another.

Each spur path is first sought by A* with exact distances to the goal, which meets few nodes. Where
several are equally cheap, GDS takes the one that Dijkstra's search finds. That search is slow, so
it is run only for the candidates whose choice can show in the result.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.paths.dijkstra import NO_ESTIMATES, Search, forget, new_search, settle
from minigds.kernels.runtime.jit import Array, edges, helper, hot_helper, kernel
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency

_ROUNDING = 1e-9
_MOST_RANKED = 1000  # paths still wanted; for more, ranking all candidates each time is too slow


class _Candidate(NamedTuple):
    rank: tuple[float, int]  # the cost, and the number of relationships
    route: tuple[int, ...]  # the relationships
    costs: Array
    spur: int  # how many of them it shares with the path that it left
    barred: list[int]  # the relationships by which it may not go on from there
    tied: bool  # whether Dijkstra's search may go on by another way


class _Candidates:
    """A binary heap with the rules of `indexed_heap`; `heapq` orders equal entries otherwise."""

    def __init__(self) -> None:
        self.entries: list[_Candidate] = []

    def push(self, candidate: _Candidate) -> None:
        entries, index = self.entries, len(self.entries)
        entries.append(candidate)
        while index and candidate.rank < entries[parent := (index - 1) // 2].rank:
            entries[index], index = entries[parent], parent
        entries[index] = candidate

    def pop(self) -> _Candidate:
        entries, index = self.entries, 0
        least, last = entries[0], entries[-1]
        while (child := 2 * index + 1) < len(entries) - 1:
            child += entries[child + 1].rank < entries[child].rank
            if not entries[child].rank < last.rank:
                break
            entries[index], index = entries[child], child
        entries[index] = last
        entries.pop()
        return least


def cheapest_paths(
    graph: Adjacency, remaining: Array, source: int, goal: int, count: int, workers: Workers
) -> list[tuple[Array, Array, list[int]]]:
    """The nodes, cumulative costs and edges of each.

    `remaining` is each node's distance to the goal, or a consistent lower bound.
    """
    open_graph, search = graph._replace(weights=graph.weights.copy()), new_search(len(remaining))
    search.goals[goal] = True
    waiting, found = _Candidates(), list[tuple[Array, Array, list[int]]]()
    branches: dict[tuple[int, int], int] = {}  # a trie of the paths found: (branch, edge) -> branch
    taken: dict[int, list[int]] = {}  # by branch, the relationships by which they go on
    # With equal weights, tied paths have one rank, so the choice can wait until one is popped.
    uniform = len(graph.weights) and 0 < graph.weights.min() == graph.weights.max()

    def nodes_of(route: tuple[int, ...]) -> Array:
        return np.append(source, graph.targets[list(route)])

    def leave(path: _Candidate, root: Array, barred: list[int], guide: Array) -> _Candidate | None:
        open_graph.weights[barred] = np.inf
        reached, tied, rest, costs = workers.run(
            _spur_path, open_graph, guide, search, root, goal, workers.stop
        )
        open_graph.weights[barred], spur = graph.weights[barred], len(root) - 1
        route = (*path.route[:spur], *rest.tolist())
        costs = np.concatenate((path.costs[: spur + 1], path.costs[spur] + costs))
        rank = costs.item(-1), len(route)
        return _Candidate(rank, route, costs, spur, barred, tied) if reached else None

    def untied(path: _Candidate) -> _Candidate:
        if not path.tied:
            return path
        return leave(path, nodes_of(path.route[: path.spur]), path.barred, NO_ESTIMATES) or path

    def spur_paths(path: _Candidate, nodes: Array) -> Iterator[_Candidate | None]:
        branch = 0
        for spur, edge in enumerate(path.route):
            if (branch, edge) not in branches:
                branches[branch, edge] = len(branches) + 1
                taken.setdefault(branch, []).append(edge)
            if spur >= path.spur:
                yield leave(path, nodes[: spur + 1], taken[branch].copy(), remaining)
            branch = branches[branch, edge]

    start = _Candidate((0.0, 0), (), np.zeros(1), 0, [], False)
    new = list(filter(None, [leave(start, nodes_of(()), [], remaining)]))
    while new or waiting.entries:
        workers.progress(len(found) / count)
        # A candidate that costs more than this is never popped, and its exact rank changes no
        # cheaper one's position in the heap.
        limit, wanted = np.inf, count - len(found)
        if wanted <= _MOST_RANKED and any(path.tied for path in new):
            limit = heapq.nsmallest(wanted, (c.rank[0] for c in (*waiting.entries, *new)))[-1]
        for path in new:
            can_wait = uniform or path.rank[0] > limit * (1 + _ROUNDING)
            waiting.push(path if can_wait else untied(path))
        path = untied(waiting.pop())
        found.append((nodes_of(path.route), path.costs, list(path.route)))
        if len(found) == count:
            break
        new = list(filter(None, spur_paths(path, found[-1][0])))
    return found


@kernel
def _spur_path(
    graph: Adjacency, estimates: Array, search: Search, root: Array, goal: int, stop: Array
) -> tuple[bool, bool, Array, Array]:
    """From the root's last node: if the goal is reached, if A* met a tie, the edges and costs."""
    for node in root[:-1]:
        search.settled[node] = True
    count, reached = settle(graph, estimates, search, root[-1], 1, stop)
    arrived = search.settled[goal]
    tied = arrived and len(estimates) > 0 and _has_tie(graph, estimates, search, count, goal)
    route, costs = _route_to(graph, search, goal if arrived else np.int64(root[-1]))
    forget(search, reached)
    for node in root:
        search.settled[node] = False
    return arrived, tied, route, costs


@hot_helper
def _has_tie(graph: Adjacency, remaining: Array, search: Search, count: int, goal: int) -> bool:
    """Whether, rounding aside, another path may be as cheap as the one that A* found."""
    offsets, targets, weights = graph
    costs, margin = search.costs, _ROUNDING * search.costs[goal]
    for index in range(count - 1):
        node = search.order[index]
        for edge in edges(offsets, node):
            target, cost = targets[edge], costs[node] + weights[edge]
            if cost + remaining[target] <= costs[goal] + margin and costs[target] < np.inf:
                second_way = search.parents[target] != node and cost <= costs[target] + margin
                if second_way or not search.settled[target]:
                    return True
    return False


@helper
def _route_to(graph: Adjacency, search: Search, end: Any) -> tuple[Array, Array]:
    """Of parallel relationships the search takes the first that gives the least cost."""
    offsets, targets, weights = graph
    costs, parents = search.costs, search.parents
    length, node = 0, np.int64(end)
    while parents[node] >= 0:
        node, length = np.int64(parents[node]), length + 1
    route, reached, node = np.empty(length, np.int64), np.empty(length), np.int64(end)
    for index in range(length - 1, -1, -1):
        parent = np.int64(parents[node])
        for edge in edges(offsets, parent):
            if targets[edge] == node and costs[parent] + weights[edge] == costs[node]:
                route[index], reached[index] = edge, costs[node]
                break
        node = parent
    return route, reached
