"""Label propagation.

Paper: Raghavan, Albert and Kumara, "Near Linear Time Algorithm to Detect Community Structures in
Large-Scale Networks", 2007. Cost: O(n + m) for each pass.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.community.neighbour_weights import (
    Tally,
    add_up,
    list_others,
    prefetch_listed,
    tallies,
)
from minigds.kernels.runtime.jit import Array, edges, in_place_kernel
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency


def propagate_labels(
    network: Adjacency,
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
    # A neighbour's change that adds to the winning label cannot change the vote.
    skips = symmetric and not network.weights.min(initial=0) < 0
    arguments = network, skips, labels, np.ones(count, bool), tallies(network).of(0)
    for done in range(max_passes):
        workers.progress(done / max_passes)
        if not workers.run(_vote, *arguments):
            return labels, done + 1, True
    return labels, max_passes, False


@in_place_kernel
def _vote(network: Adjacency, skips: bool, labels: Array, stale: Array, tally: Tally) -> bool:
    """One pass, in node order, over the `stale` nodes. Gives whether any label changed."""
    offsets, targets, _ = network
    listed, _, sums = tally
    changed = False
    for node in range(len(labels)):
        if not stale[node]:
            continue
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
                if skips and not stale[targets[edge]] and labels[targets[edge]] != best:
                    stale[targets[edge]] = True
    return changed
