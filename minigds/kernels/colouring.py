"""Greedy colouring, and the order of visits that it gives: one colour's nodes can go at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.partitions import members_of
from minigds.kernels.runtime import Array, Workers, edges, kernel

_WORTH_THREADS = 20_000  # relationships of one colour
_CUTS = np.array([0.25, 0.5, 0.65, 0.8, 0.87, 0.94, 0.97])  # ever smaller: threads end together


@kernel
def greedy_colours(offsets: Array, targets: Array) -> Array:
    """Give each node in turn the lowest colour that no earlier node that it points to has.

    Cost: O(n + m).
    """
    node_count = len(offsets) - 1
    colours = np.zeros(node_count, np.uint32)  # plus 1, while they are chosen
    taken_at = np.zeros(node_count + 2, np.uint32)
    for node in range(node_count):
        for edge in edges(offsets, node):
            taken_at[colours[targets[edge]]] = node + 1
        colour = 1
        while taken_at[colour] == node + 1:
            colour += 1
        colours[node] = colour
    for node in range(node_count):
        colours[node] -= 1
    return colours


class Schedule(NamedTuple):
    order: Array  # the nodes by colour, then position
    ends_colour: Array  # by place in `order`
    # Boundaries in `order`. Several ranges divide one colour; a lone one holds whole colours.
    steps: list[Array]


def colour_schedule(offsets: Array, targets: Array, workers: Workers) -> Schedule:
    colours = workers.run(greedy_colours, offsets, targets)
    order, starts, costs = workers.run(members_of, colours, int(colours.max()) + 1, offsets)
    ends_colour = np.zeros(len(order), bool)
    ends_colour[starts[1:] - 1] = True
    before = np.concatenate(([0], np.diff(offsets)[order].cumsum()))  # relationships, by place
    steps, done = [], 0
    for colour in np.flatnonzero(np.diff(costs) > _WORTH_THREADS):
        start, stop = starts[colour : colour + 2]
        if done < start:
            steps.append(np.array([done, start]))
        low, high = costs[colour : colour + 2]
        cuts = before.searchsorted((low + (high - low) * _CUTS).astype(np.int64))
        steps.append(np.concatenate(([start], cuts, [stop])))
        done = stop
    if done < len(order):
        steps.append(np.array([done, len(order)]))
    return Schedule(order, ends_colour, steps)
