"""Cheapest paths from one node, for weights that are not negative.

Paper: Dijkstra, "A Note on Two Problems in Connexion with Graphs", 1959. With estimates it is A*:
Hart, Nilsson and Raphael, "A Formal Basis for the Heuristic Determination of Minimum Cost Paths".
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.bucket_queue import (
    Queue,
    advance,
    bucket_scale,
    clear,
    new_queue,
    pop,
    push,
)
from minigds.kernels.runtime import Array, Workers, edges, helper, in_place_kernel

NO_ESTIMATES: Array = np.empty(0)
NO_NODES: Array = np.empty(0, np.int64)


class Search(NamedTuple):
    """The arrays of a search, by node. They serve another once `forget` has run."""

    costs: Array
    parents: Array  # -1 for the source; unset where the cost is infinite
    settled: Array  # set beforehand, it bars a node
    goals: Array
    order: Array  # the nodes as they were settled


def new_search(node_count: int) -> Search:
    marks = np.zeros(node_count, np.bool_), np.zeros(node_count, np.bool_)
    parents, order = np.empty(node_count, np.int32), np.empty(node_count + 1, np.uint32)
    return Search(np.full(node_count, np.inf), parents, *marks, order)


@helper
def settle(
    offsets: Array,
    targets: Array,
    weights: Array,
    estimates: Array,
    search: Search,
    queue: Queue,
    scale: float,
    source: Any,
    goal_count: int,
    stop: Array,
) -> int:
    """Settle nodes until that many goals are among them (0: all), and give their number."""
    costs, parents, settled, goals, order = search
    guided, lists = len(estimates) > 0, (offsets, targets, weights)
    clear(queue)
    costs[source], parents[source] = 0.0, -1
    count, popped = 0, np.int64(source)
    while popped >= 0 and not stop[0]:
        node = np.uint32(popped)
        if not settled[node]:
            settled[node], order[count] = True, node
            count += 1
            if goal_count > 0 and goals[node]:
                goal_count -= 1
                if goal_count == 0:
                    break
            reached = costs[node]
            advance(queue, scale, reached + estimates[node] if guided else reached)
            for edge in edges(offsets, node):
                target, cost = targets[edge], reached + weights[edge]
                if cost < costs[target] and not settled[target]:
                    costs[target], parents[target] = cost, node
                    push(queue, scale, cost + estimates[target] if guided else cost, target, lists)
        popped = pop(queue, scale, settled, lists, costs)
    return count


@helper
def forget(search: Search, count: int) -> None:
    """Undo a search that settled all that it reached."""
    for place in range(count):
        node = search.order[place]
        search.costs[node], search.settled[node] = np.inf, False


@in_place_kernel
def _search(
    offsets: Array,
    targets: Array,
    weights: Array,
    estimates: Array,
    search: Search,
    queue: Queue,
    scale: float,
    source: int,
    goal_count: int,
    stop: Array,
) -> int:
    return settle(
        offsets, targets, weights, estimates, search, queue, scale, source, goal_count, stop
    )


class Dijkstra:
    """Searches of one graph. Cost of each: O(m log m) at worst, and near O(m) as a rule."""

    def __init__(self, offsets: Array, targets: Array, weights: Array, workers: Workers) -> None:
        self._graph = offsets, targets, weights
        self._workers = workers
        self._queue = new_queue(len(targets) + 1)
        self._scale = bucket_scale(weights)

    def search(
        self,
        source: int,
        goals: Array = NO_NODES,
        estimates: Array = NO_ESTIMATES,
        barred: Array = NO_NODES,
    ) -> Search:
        """Search until all the goals, which are distinct, are settled. `order` is cut to size."""
        search = new_search(len(self._graph[0]) - 1)
        search.goals[goals], search.settled[barred] = True, True
        state = search, self._queue, self._scale
        count = self._workers.run(
            _search, *self._graph, estimates, *state, int(source), len(goals), self._workers.stop
        )
        return search._replace(order=search.order[:count])
