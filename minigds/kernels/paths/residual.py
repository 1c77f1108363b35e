"""The residual network, which every flow method changes in place.

Its source is the last node but one, and its sink the last.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, hot_helper, in_place_kernel
from minigds.kernels.runtime.workers import Workers

_ROUNDING = 2.0**-48


class Residual(NamedTuple):
    """Each arc and its reverse as adjacency lists. The room on the reverse is the arc's flow."""

    offsets: Array
    heads: Array
    mates: Array  # the index of the opposite arc
    room: Array  # the residual capacity
    reverses: Array  # for each arc as it was given, the index of its reverse
    middles: Array  # where a node's reverse arcs end, and its own begin


def residual_network(
    node_count: int, tails: Array, heads: Array, capacities: Array, workers: Workers
) -> Residual:
    size = 2 * len(tails)
    network = Residual(
        np.zeros(node_count + 1, np.uint32),
        np.empty(size, np.uint32),
        np.empty(size, np.uint32),
        np.zeros(size),
        np.empty(len(tails), np.uint32),
        np.empty(node_count, np.uint32),
    )
    workers.run(_lay_out, tails, heads, capacities, network)
    return network


@in_place_kernel
def _lay_out(tails: Array, heads: Array, capacities: Array, network: Residual) -> None:
    """A node's reverse arcs come first, so flow is taken back before any is sent against it."""
    offsets, ends, mates, room, reverses, middles = network
    for node in range(len(middles)):
        middles[node] = 0
    for arc in range(len(tails)):
        middles[tails[arc]] += 1
        offsets[heads[arc]] += 1
    total = np.uint32(0)
    for node in range(len(middles)):
        offsets[node] += total
        total = np.uint32(offsets[node] + middles[node])
        middles[node] = total
    offsets[len(middles)] = total
    for arc in range(len(tails) - 1, -1, -1):
        tail, head = tails[arc], heads[arc]
        forward, backward = np.uint32(middles[tail] - 1), np.uint32(offsets[head] - 1)
        middles[tail], offsets[head], reverses[arc] = forward, backward, backward
        ends[forward], mates[forward], room[forward] = head, backward, capacities[arc]
        ends[backward], mates[backward] = tail, forward


@hot_helper
def reduced(room: float, amount: float) -> float:
    """`room - amount`, or 0 if only a rounding error would remain."""
    left = room - amount
    return left if left > _ROUNDING * amount else 0.0


@hot_helper
def measure_hops(network: Residual, labels: Array, current: Array, queue: Array) -> int:
    """Label nodes with their hops to the sink, and give the number of arcs read.

    The search ends at the source's level, which is a lower bound for all that it has not reached.
    Each node's `current` arc becomes its first.
    """
    offsets, heads, mates, room, _, _ = network
    count = len(labels)
    for node in range(count):
        labels[node], current[node] = count, offsets[node]
    labels[count - 1], queue[0] = 0, count - 1
    first, last, work = 0, 1, 0
    while first < last and labels[count - 2] == count:
        near = queue[first]
        first += 1
        for arc in edges(offsets, near):
            work += 1
            if labels[heads[arc]] == count and room[mates[arc]] > 0:
                labels[heads[arc]], queue[last] = labels[near] + 1, heads[arc]
                last += 1
    for node in range(count):
        labels[node] = min(labels[node], labels[count - 2])
    return work
