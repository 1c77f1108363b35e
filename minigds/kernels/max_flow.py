"""The greatest flow between two nodes, by shortest augmenting paths with distance labels.

Paper: Ahuja and Orlin, "Distance-Directed Augmenting Path Algorithms for Maximum Flow and
Parametric Maximum Flow Problems", 1991. Unlike push-relabel it never holds more than it can
deliver, so a huge or infinite capacity does not round the small ones away.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.runtime import Array, Workers, edges, hot_helper, kernel, widened

_ROUNDING = 2.0**-48


class Residual(NamedTuple):
    """Each arc and its reverse as adjacency lists. The room on the reverse is the arc's flow."""

    offsets: Array
    heads: Array
    mates: Array  # the place of the opposite arc
    room: Array
    reverses: Array  # for each arc as it was given, the place of its reverse


@hot_helper
def reduced(room: float, amount: float) -> float:
    """`room - amount`, or 0 if only a rounding error would remain."""
    left = room - amount
    return left if left > _ROUNDING * amount else 0.0


def max_flow(
    node_count: int, tails: Array, heads: Array, capacities: Array, workers: Workers
) -> Residual | None:
    """Fill a network from its last node but one to its last. None if there is no limit.

    Cost: O(n^2 m) at worst, and a few searches of the graph as a rule.
    """
    size = 2 * len(tails)
    network = Residual(
        np.zeros(node_count + 1, np.int64),
        np.empty(size, np.uint32),
        np.empty(size, np.uint32),
        np.zeros(size),
        np.empty(len(tails), np.uint32),
    )
    workers.run(_lay_out, tails, heads, capacities, network)
    return network if workers.run(_augment, network, workers.stop) else None


@kernel
def _lay_out(tails: Array, heads: Array, capacities: Array, network: Residual) -> None:
    """A node's reverse arcs come first, so flow is taken back before any is sent against it."""
    offsets, ends, mates, room, reverses = network
    for arc in range(len(tails)):
        offsets[tails[arc]] += 1
        offsets[heads[arc]] += 1
    for node in range(1, len(offsets)):
        offsets[node] += offsets[node - 1]
    for arc in range(len(tails) - 1, -1, -1):
        offsets[tails[arc]] -= 1
        place = offsets[tails[arc]]
        ends[place], room[place], reverses[arc] = heads[arc], capacities[arc], place
    for arc in range(len(tails) - 1, -1, -1):
        offsets[heads[arc]] -= 1
        place, forward = offsets[heads[arc]], reverses[arc]
        ends[place], mates[place], mates[forward], reverses[arc] = tails[arc], forward, place, place


@hot_helper
def _measure(network: Residual, labels: Array, current: Array, queue: Array) -> int:
    """Label nodes with their hops to the sink, and give the number of arcs read.

    The search ends at the source's level, which is a lower bound for all that it has not reached.
    """
    offsets, heads, mates, room, _ = network
    count = len(labels)
    for node in range(count):
        labels[node], current[node] = count, offsets[node]
    labels[count - 1], queue[0] = 0, count - 1
    first, last, work = 0, 1, 0
    while first < last and labels[count - 2] == count:
        near = queue[first]
        first += 1
        work += offsets[near + 1] - offsets[near]
        for arc in edges(offsets, near):
            if labels[heads[arc]] == count and room[mates[arc]] > 0:
                labels[heads[arc]], queue[last] = labels[near] + 1, heads[arc]
                last += 1
    for node in range(count):
        labels[node] = min(labels[node], labels[count - 2])
    return work


@kernel
def _augment(network: Residual, stop: Array) -> bool:
    offsets, heads, mates, room, _ = network
    count = len(offsets) - 1
    source, sink = count - 2, count - 1
    labels, current = np.empty(count, np.int32), np.empty(count, np.int64)
    queue, path = np.empty(count, np.uint32), np.empty(count, np.uint32)
    node, length, patience = source, 0, -1
    while not stop[0]:
        if patience < 0:
            patience = count + _measure(network, labels, current, queue)
            node, length = source, 0
        if labels[source] >= count:
            break
        if node == sink:
            amount = np.inf
            for step in range(length):
                amount = min(amount, room[path[step]])
            if amount == np.inf:
                return False
            for step in range(length - 1, -1, -1):
                used = path[step]
                room[used] = reduced(room[used], amount)
                room[mates[used]] += amount
                if room[used] == 0:
                    length = step
        else:
            arc, end, wanted = current[node], offsets[node + 1], labels[node] - 1
            while arc < end and not (room[arc] > 0 and labels[heads[arc]] == wanted):
                arc += 1
            if arc < end:
                current[node], path[length] = arc, arc
                length += 1
            else:
                lowest = count - 1
                for arc in range(offsets[node], end):
                    if room[arc] > 0 and labels[heads[arc]] < lowest:
                        lowest, current[node] = widened(labels[heads[arc]]), arc
                labels[node] = lowest + 1
                patience -= 4 * (4 + end - offsets[node])
                length = max(length - 1, 0)
        node = widened(heads[path[length - 1]]) if length else source
    return True
