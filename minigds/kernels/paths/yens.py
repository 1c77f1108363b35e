"""The k cheapest loopless paths between two nodes.

Paper: Yen, "Finding the K Shortest Loopless Paths in a Network", 1971, with Lawler's rule that a
path is left only at or after the node where it left another.

Which of several equally cheap spur paths GDS finds depends on all that its Dijkstra search meets.
So each spur path is first sought by A* with exact distances to the goal, which meets few nodes, and
by Dijkstra's search only if a second way is as cheap.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.paths.dijkstra import Search, forget, new_search, settle
from minigds.kernels.runtime.jit import Array, edges, helper, hot_helper, kernel
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency

_ROUNDING = 1e-9


class _Candidate(NamedTuple):
    rank: tuple[float, int]  # the cost, and the number of relationships
    route: tuple[int, ...]  # the relationships
    costs: Array
    spur: int  # how many of them it shares with the path that it left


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
) -> list[tuple[Array, Array]]:
    """The nodes and cumulative costs of each. `remaining` is each node's distance to the goal."""
    open_graph, search = graph._replace(weights=graph.weights.copy()), new_search(len(remaining))
    search.goals[goal] = True
    waiting, known = _Candidates(), set()
    branches: dict[tuple[int, int], int] = {}  # a trie of the paths found: (branch, edge) -> branch
    taken: dict[int, list[int]] = {}  # by branch, the relationships by which they go on
    found: list[tuple[Array, Array]] = []

    def add_spur(path: _Candidate, nodes: Array, spur: int, barred: list[int]) -> None:
        open_graph.weights[barred] = np.inf
        reached, rest, costs = workers.run(
            _spur_path, open_graph, remaining, search, nodes[: spur + 1], goal, workers.stop
        )
        open_graph.weights[barred] = graph.weights[barred]
        route = (*path.route[:spur], *rest.tolist())
        if reached and route not in known:
            known.add(route)
            costs = np.concatenate((path.costs[: spur + 1], path.costs[spur] + costs))
            waiting.push(_Candidate((costs.item(-1), len(route)), route, costs, spur))

    add_spur(_Candidate((0.0, 0), (), np.zeros(1), 0), np.array([source]), 0, [])
    while waiting.entries:
        workers.progress(len(found) / count)
        path = waiting.pop()
        nodes = np.append(source, graph.targets[list(path.route)])
        found.append((nodes, path.costs))
        if len(found) == count:
            break
        branch = 0
        for spur, edge in enumerate(path.route):
            if (branch, edge) not in branches:
                branches[branch, edge] = len(branches) + 1
                taken.setdefault(branch, []).append(edge)
            if spur >= path.spur:
                add_spur(path, nodes, spur, taken[branch])
            branch = branches[branch, edge]
    return found


@kernel
def _spur_path(
    graph: Adjacency, remaining: Array, search: Search, root: Array, goal: int, stop: Array
) -> tuple[bool, Array, Array]:
    """Whether the goal can be reached from the root's last node, by which edges, at what costs."""
    for node in root[:-1]:
        search.settled[node] = True
    count, reached = settle(graph, remaining, search, root[-1], 1, stop)
    arrived = search.settled[goal]
    if arrived and _has_tie(graph, remaining, search, count, goal):
        forget(search, reached)
        count, reached = settle(graph, remaining[:0], search, root[-1], 1, stop)
    route, costs = _route_to(graph, search, goal if search.settled[goal] else np.int64(root[-1]))
    forget(search, reached)
    for node in root:
        search.settled[node] = False
    return arrived, route, costs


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
