"""Cheapest paths where weights may be negative.

Paper: Bellman, "On a Routing Problem", 1958. Cost: O(nm) at worst, and a few passes as a rule.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.dijkstra import Lists
from minigds.kernels.runtime import Array, edges, helper, kernel

_ROUNDING = 2.0**-50
_SHORT_QUEUE = 1000


@helper
def _rounded_up(cost: float) -> float:
    return cost * (1 + _ROUNDING if cost > 0 else 1 - _ROUNDING)


@helper
def _cycles(parents: Array, starts: Array) -> int:
    """Put a node of each cycle of parents in `starts`. Such a cycle is always negative."""
    walks, count = np.full(len(parents), -1, np.int32), 0
    for first in range(len(parents)):
        node = np.int64(first)
        while node >= 0 and walks[node] < 0:
            walks[node] = first
            node = np.int64(parents[node])
        if node >= 0 and walks[node] == first:
            starts[count] = node
            count += 1
    return count


@kernel
def bellman_ford(lists: Lists, source: int, stop: Array) -> tuple[Array, Array, Array, Array]:
    """Costs, parents, the weights from the parents, and a node on each negative cycle found.

    A path must also be cheaper with its sums rounded up, or rounding alone could make a cycle
    such as 0.1, -0.1 negative.
    """
    offsets, targets, weights = lists
    count = len(offsets) - 1
    costs, parents, steps = np.full(count, np.inf), np.full(count, -1, np.int32), np.zeros(count)
    ring, queued = np.empty(count, np.uint32), np.zeros(count, np.bool_)
    starts, ceilings = np.empty(count, np.uint32), np.full(count, np.inf)
    costs[source], ceilings[source], ring[0] = 0.0, 0.0, source
    taken, added, changes, cycles = 0, 1, 0, 0
    while taken < added and not cycles and not stop[0]:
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
            changes, cycles = 0, _cycles(parents, starts)
    return costs, parents, steps, starts[:cycles]


@helper
def _has_ties(lists: Lists, costs: Array, parents: Array) -> bool:
    offsets, targets, weights = lists
    for node in range(len(costs)):
        if costs[node] < np.inf:
            for edge in edges(offsets, node):
                target = targets[edge]
                if costs[node] + weights[edge] <= costs[target] and parents[target] != node:
                    return True
    return False


@kernel
def break_ties(lists: Lists, source: int, costs: Array, parents: Array, stop: Array) -> None:
    """Where paths are equally cheap, change to those that GDS finds. No cycle may be negative.

    GDS works in passes over a queue, but while the next pass's queue is short, it takes that
    from the end. This can take far more steps, so it is repeated only where the order matters.
    """
    if not _has_ties(lists, costs, parents):
        return
    offsets, targets, weights = lists
    count, signed = len(costs), weights.min() < 0
    current, following = np.empty(count, np.uint32), np.empty(count, np.uint32)
    queued, ceilings = np.zeros(count, np.bool_), np.full(count, np.inf)
    costs[:] = np.inf
    costs[source], ceilings[source], following[0] = 0.0, 0.0, source
    taken, length, size = 0, 0, 1
    while (taken < length or size) and not stop[0]:
        if taken < length:
            node, taken = current[taken], taken + 1
        elif size < _SHORT_QUEUE:
            node, size = following[size - 1], size - 1
        else:
            current, following, taken, length, size = following, current, 0, size, 0
            continue
        queued[node] = False
        for edge in edges(offsets, node):
            target, cost = targets[edge], costs[node] + weights[edge]
            if cost < costs[target]:
                ceiling = _rounded_up(ceilings[node] + weights[edge])
                if not signed or ceiling < ceilings[target]:
                    costs[target], parents[target], ceilings[target] = cost, node, ceiling
                    if not queued[target]:
                        following[size], queued[target], size = target, True, size + 1
