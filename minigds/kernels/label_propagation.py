"""Label propagation.

Paper: Raghavan, Albert and Kumara, "Near Linear Time Algorithm to Detect Community Structures in
Large-Scale Networks", 2007. Cost: O(n + m) for each pass.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.colouring import Schedule, finish_task, next_task, open_next_colour
from minigds.kernels.partitions import Network, look_ahead
from minigds.kernels.runtime import Array, Workers, edges, in_place_kernel
from minigds.kernels.tallies import Tally, add_up, list_others, prefetch_listed, tallies

BY_POSITION_UP_TO = 10_000
"""Nodes. GDS visits that many in one batch, by position; beyond it, its order is not fixed."""


def propagate_labels(
    network: Network,
    symmetric: bool,
    first_labels: Array,
    node_weights: Array | None,
    max_passes: int,
    workers: Workers,
) -> tuple[Array, int, bool]:
    """From labels below the number of nodes: the last labels, the passes, and if they settled."""
    labels, count = first_labels.astype(np.uint32), network.node_count
    if node_weights is not None:
        votes = node_weights[network.targets]
        network = network._replace(
            weights=votes * network.weights if len(network.weights) else votes
        )
    if symmetric and count > BY_POSITION_UP_TO:
        schedule = Schedule.by_colour(network.offsets, network.targets, workers)
    else:
        schedule = Schedule.by_position(count)
    # A neighbour's change that adds to the winning label cannot change the vote.
    skips = symmetric and not network.weights.min(initial=0) < 0
    arguments = network, skips, labels, np.ones(count, bool), tallies(network)
    for done in range(max_passes):
        workers.progress(done / max_passes)
        if not schedule.run(_vote, workers, *arguments).any():
            return labels, done + 1, True
    return labels, max_passes, False


@in_place_kernel
def _vote(
    _start: int,
    _stop: int,
    schedule: Schedule,
    changes: Array,
    network: Network,
    skips: bool,
    labels: Array,
    stale: Array,
    tally: Tally,
) -> None:
    """One pass. A node is `stale` if its vote may differ from its last one."""
    offsets, targets, _ = network
    listed, _, sums = tally
    order, bounds = schedule.order, schedule.bounds
    while True:
        task = next_task(schedule)
        if task < 0:
            return
        changed = False
        for place in range(bounds[task], bounds[task + 1]):
            node = order[place]
            if not stale[node]:
                continue
            look_ahead(network, order, place)
            stale[node] = not skips
            first, best = np.uint64(0), labels[node]
            end, most = list_others(network, labels, node, tally, first)
            if np.int64(end) == offsets[node + 1] - offsets[node]:
                most = -np.inf  # no neighbour votes for its own label
            prefetch_listed(tally, end, sums)
            end = add_up(tally, first, end)
            for item in range(end):
                label = listed[item]
                wins = (sums[label] > most) | ((sums[label] == most) & (label < best))
                best, most = label if wins else best, sums[label] if wins else most
            for item in range(end):
                sums[listed[item]] = 0
            if best != labels[node]:
                labels[node], changed = best, True
                for edge in edges(offsets, node):
                    if not stale[targets[edge]] and labels[targets[edge]] != best:
                        stale[targets[edge]] = True
        changes[task] = changed
        if finish_task(schedule, task):
            open_next_colour(schedule, task)
