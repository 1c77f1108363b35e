"""Cheapest paths where weights may be negative.

Paper: Bellman, "On a Routing Problem", 1958. Cost: O(nm) at worst, and a few passes as a rule.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime import Array, edges, helper, kernel

_ROUNDING = 2.0**-50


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
def bellman_ford(
    offsets: Array, targets: Array, weights: Array, source: int, stop: Array
) -> tuple[Array, Array, Array, Array]:
    """Costs, parents, the weights from the parents, and a node on each negative cycle found.

    A path must also be cheaper with its sums rounded up, or rounding alone could make a cycle
    such as 0.1, -0.1 negative.
    """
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
            ceiling = ceilings[node] + weights[edge]
            ceiling *= 1 + _ROUNDING if ceiling > 0 else 1 - _ROUNDING
            if ceiling < ceilings[target]:
                costs[target], parents[target], steps[target] = cost, node, weights[edge]
                ceilings[target], changes = ceiling, changes + 1
                if not queued[target]:
                    ring[added % count], queued[target] = target, True
                    added += 1
        if changes > 2 * count or taken == added:
            changes, cycles = 0, _cycles(parents, starts)
    return costs, parents, steps, starts[:cycles]
