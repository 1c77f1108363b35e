"""Shortest paths from one node, for weights that are not negative.

Paper: Dijkstra, "A Note on Two Problems in Connexion with Graphs", 1959. With estimates it is A*:
Hart, Nilsson and Raphael, "A Formal Basis for the Heuristic Determination of Minimum Cost Paths".
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, hot_helper, in_place_kernel, prefetch
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency
from minigds.kernels.structures.indexed_heap import Heap, new_heap, remove_least, sift_up

NO_ESTIMATES: Array = np.empty(0)
NO_NODES: Array = np.empty(0, np.int64)


class Search(NamedTuple):
    """The arrays of a search, by node. They serve another once `forget` has run."""

    costs: Array
    parents: Array  # -1 for the source; unset where the cost is infinite
    settled: Array  # a node that is marked before the search is never entered
    goals: Array
    order: Array  # the nodes as they were settled, and then those that were still waiting
    heap: Heap


def new_search(node_count: int) -> Search:
    marks = np.zeros(node_count, np.bool_), np.zeros(node_count, np.bool_)
    parents, order = np.empty(node_count, np.int32), np.empty(node_count + 1, np.uint32)
    return Search(np.full(node_count, np.inf), parents, *marks, order, new_heap(node_count))


@hot_helper
def prefetch_edges(graph: Adjacency, node: Any) -> None:
    offsets, targets, weights = graph
    first = offsets[node]
    prefetch(targets, first)
    prefetch(targets, first + 16)
    prefetch(weights, first)
    prefetch(weights, first + 8)
    prefetch(weights, first + 16)


@hot_helper
def settle(
    graph: Adjacency, estimates: Array, search: Search, source: Any, goal_count: int, stop: Array
) -> tuple[int, int]:
    """Settle nodes until that many goals are among them (0: all).

    Gives the number of nodes settled, and the number reached.
    """
    offsets, targets, weights = graph
    costs, parents, settled, goals, order, heap = search
    costs[source], parents[source] = 0.0, -1
    sift_up(heap, 0, 0.0, np.uint32(source))
    count, size, guided = 0, 1, len(estimates) > 0
    while size and not stop[0]:
        node = heap.nodes[0]
        size = remove_least(heap, size)
        prefetch_edges(graph, heap.nodes[0])
        if size > 2:
            prefetch(offsets, heap.nodes[1])
            prefetch(offsets, heap.nodes[2])
        settled[node], order[count] = True, node
        count += 1
        if goal_count > 0 and goals[node]:
            goal_count -= 1
            if goal_count == 0:
                break
        reached = costs[node]
        for edge in edges(offsets, node):
            target, cost = targets[edge], reached + weights[edge]
            if cost < costs[target] and not settled[target]:
                is_new = costs[target] == np.inf
                index = size if is_new else np.int64(heap.indexes[target])
                size += int(is_new)
                costs[target], parents[target] = cost, node
                sift_up(heap, index, cost + estimates[target] if guided else cost, target)
    for waiting in range(size):
        order[count + waiting] = heap.nodes[waiting]
    return count, count + size


@hot_helper
def forget(search: Search, reached: int) -> None:
    """Undo a search, at a cost in proportion to the nodes that it reached."""
    for index in range(reached):
        node = search.order[index]
        search.costs[node], search.settled[node] = np.inf, False


@in_place_kernel
def _search(
    graph: Adjacency, estimates: Array, search: Search, source: int, goal_count: int, stop: Array
) -> int:
    return settle(graph, estimates, search, source, goal_count, stop)[0]


def dijkstra(
    graph: Adjacency,
    source: int,
    workers: Workers,
    goals: Array = NO_NODES,
    estimates: Array = NO_ESTIMATES,
) -> Search:
    """Search until all the goals, which are distinct, are settled. Cost: O(m log n).

    `order` is cut to the settled nodes.
    """
    search = new_search(len(graph.offsets) - 1)
    search.goals[goals] = True
    count = workers.run(_search, graph, estimates, search, int(source), len(goals), workers.stop)
    return search._replace(order=search.order[:count])
