"""Cheapest paths where weights may be negative.

Paper: Bellman, "On a Routing Problem", 1958. Cost: O(nm) at worst, and a few passes as a rule.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.paths.dijkstra import dijkstra
from minigds.kernels.runtime.jit import Array, edges, helper, kernel
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency

_ROUNDING = 2.0**-50
_SHORT_QUEUE = 1000
_CYCLE_STEPS = 1 << 27


class Relaxed(NamedTuple):
    costs: Array
    parents: Array
    steps: Array  # the weights from the parents
    cycles: Array  # a node on each negative cycle found


def bellman_ford(graph: Adjacency, source: int, workers: Workers) -> Relaxed:
    """Where there is a choice of paths or cycles, GDS's.

    GDS's order can take far more steps than Dijkstra's search or a FIFO queue, so it is followed
    only where those find a tie or a cycle. It notices a cycle only once a path has n relationships.
    If that takes too long, or leaves it with no cycle to show, the cycles that were found first
    stand.
    """
    count, size = len(graph.offsets) - 1, len(graph.targets)
    workers.expect(min(count, 30) * size)
    if graph.weights.min(initial=0) < 0:
        found = Relaxed(*workers.run(_first_in_first_out, graph, source, workers.stop))
    else:
        search = dijkstra(graph, source, workers)
        found = Relaxed(search.costs, search.parents, np.empty(0), search.order[:0])
    if not len(found.cycles):
        if not workers.run(_has_ties, graph, found.costs, found.parents):
            return found
        return Relaxed(*workers.run(_in_gds_order, graph, source, 1 << 62, workers.stop))
    workers.expect(count * size)
    chosen = Relaxed(*workers.run(_in_gds_order, graph, source, _CYCLE_STEPS, workers.stop))
    return chosen if len(chosen.cycles) else found


@helper
def _rounded_up(cost: float) -> float:
    return cost * (1 + _ROUNDING if cost > 0 else 1 - _ROUNDING)


@helper
def _on_cycles(parents: Array) -> tuple[Array, Array]:
    """A node of each cycle of parents, and marks on all their nodes. Such a cycle is negative."""
    walks, marks = np.full(len(parents), -1, np.int32), np.zeros(len(parents), np.bool_)
    starts, count = np.empty(len(parents), np.uint32), 0
    for first in range(len(parents)):
        node = np.int64(first)
        while node >= 0 and walks[node] < 0:
            walks[node] = first
            node = np.int64(parents[node])
        if node >= 0 and walks[node] == first:
            starts[count], count = node, count + 1
            while not marks[node]:
                marks[node], node = True, np.int64(parents[node])
    return starts[:count], marks


@kernel
def _first_in_first_out(
    graph: Adjacency, source: int, stop: Array
) -> tuple[Array, Array, Array, Array]:
    """Costs, parents, the weights from the parents, and a node on each negative cycle found.

    A path must also be cheaper with its sums rounded up, or rounding alone could make a cycle
    such as 0.1, -0.1 negative.
    """
    offsets, targets, weights = graph
    count = len(offsets) - 1
    costs, parents, steps = np.full(count, np.inf), np.full(count, -1, np.int32), np.zeros(count)
    ring, queued = np.empty(count, np.uint32), np.zeros(count, np.bool_)
    starts, ceilings = np.empty(0, np.uint32), np.full(count, np.inf)
    costs[source], ceilings[source], ring[0] = 0.0, 0.0, source
    taken, added, changes = 0, 1, 0
    while taken < added and not len(starts) and not stop[0]:
        node = ring[taken % count]
        taken, queued[node] = taken + 1, False
        for edge in edges(offsets, node):
            target, cost = targets[edge], costs[node] + weights[edge]
            if not cost < costs[target]:
                continue
            ceiling = _rounded_up(ceilings[node] + weights[edge])
            if ceiling < ceilings[target]:
                costs[target], parents[target], steps[target] = cost, node, weights[edge]
                ceilings[target], changes = ceiling, changes + 1
                if not queued[target]:
                    ring[added % count], queued[target] = target, True
                    added += 1
        if changes > 2 * count or taken == added:
            changes, starts = 0, _on_cycles(parents)[0]
    return costs, parents, steps, starts


@kernel
def _has_ties(graph: Adjacency, costs: Array, parents: Array) -> bool:
    offsets, targets, weights = graph
    for node in range(len(costs)):
        if costs[node] < np.inf:
            for edge in edges(offsets, node):
                target = targets[edge]
                if costs[node] + weights[edge] <= costs[target] and parents[target] != node:
                    return True
    return False


@kernel
def _in_gds_order(
    graph: Adjacency, source: int, allowed_steps: int, stop: Array
) -> tuple[Array, Array, Array, Array]:
    """Passes over a queue; but while the next pass's queue is short, it is taken from its end."""
    offsets, targets, weights = graph
    count, signed = len(offsets) - 1, weights.min() < 0
    costs, parents, steps = np.full(count, np.inf), np.full(count, -1, np.int32), np.zeros(count)
    current, following = np.empty(count, np.uint32), np.empty(count, np.uint32)
    queued, ceilings = np.zeros(count, np.bool_), np.full(count, np.inf)
    hops, is_suspect = np.zeros(count, np.int32), np.zeros(count, np.bool_)
    suspects, suspect_count = np.empty(count, np.uint32), 0
    costs[source], ceilings[source], following[0] = 0.0, 0.0, source
    taken, length, size = 0, 0, 1
    while taken < length or size:
        if stop[0] or allowed_steps < 0:
            return costs, parents, steps, suspects[:0]
        if taken < length:
            node, taken = current[taken], taken + 1
        elif size < _SHORT_QUEUE:
            node, size = following[size - 1], size - 1
        else:
            current, following, taken, length, size = following, current, 0, size, 0
            continue
        queued[node] = False
        if hops[node] >= count:
            if not is_suspect[node]:
                suspects[suspect_count], is_suspect[node] = node, True
                suspect_count += 1
            continue
        allowed_steps -= 4 + offsets[np.int64(node) + 1] - offsets[node]
        for edge in edges(offsets, node):
            target, cost = targets[edge], costs[node] + weights[edge]
            if not cost < costs[target]:
                continue
            if signed:
                ceiling = _rounded_up(ceilings[node] + weights[edge])
                if not ceiling < ceilings[target]:
                    continue
                ceilings[target], steps[target] = ceiling, weights[edge]
                hops[target] = hops[node] + 1
            costs[target], parents[target] = cost, node
            if not queued[target]:
                following[size], queued[target], size = target, True, size + 1
    unlisted, cycle_count = _on_cycles(parents)[1], 0
    for suspect in suspects[:suspect_count]:
        if unlisted[suspect]:
            suspects[cycle_count], cycle_count = suspect, cycle_count + 1
            member = np.int64(suspect)
            while unlisted[member]:
                unlisted[member], member = False, np.int64(parents[member])
    return costs, parents, steps, suspects[:cycle_count]
