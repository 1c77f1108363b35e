"""Adding up a node's weight into each community around it.

The labels are first copied out, in a loop of its own so that its cache misses overlap. That alone
often shows that the node cannot move.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.community.partitions import Network, weight_at
from minigds.kernels.runtime.workers import Array, PerThread, edges, helper, prefetch


class Tally(NamedTuple):
    listed: Array  # labels
    weights: Array  # beside those labels
    sums: Array  # by label; 0 between nodes


def tallies(network: Network, spare: int = 0) -> PerThread:
    """With room to list the relationships of any one node, and `spare` more."""
    room, count = network.longest() + spare + 1, network.node_count
    return PerThread(lambda: Tally(np.empty(room, np.uint32), np.empty(room), np.zeros(count)))


@helper
def list_others(network: Network, labels: Array, node: Any, tally: Tally, end: Any) -> Any:
    """List, from place `end` on, the relationships that leave a node's community.

    Gives the new end, and the weight of those that stay.
    """
    offsets, targets, weights = network
    own, inside, first = labels[node], 0.0, end
    for edge in edges(offsets, node):
        label, weight = labels[targets[edge]], weight_at(weights, edge)
        tally.listed[end], tally.weights[end] = label, weight
        end += np.uint64(label != own)  # always stored and sometimes kept: no branch to mispredict
        if len(weights):
            inside += weight if label == own else 0.0
    if not len(weights):
        inside = float(offsets[node + 1] - offsets[node] - np.int64(end - first))
    return end, inside


@helper
def prefetch_listed(tally: Tally, end: Any, by_label: Array) -> None:
    for place in range(end):
        prefetch(tally.sums, tally.listed[place])
        prefetch(by_label, tally.listed[place])


@helper
def add_up(tally: Tally, first: Any, end: Any) -> Any:
    """Sum these places by label, keep one for each, and give their end.

    The caller sets the sums back to 0. A label may be kept again after a weight of 0.
    """
    listed, weights, sums = tally
    kept = first
    for place in range(first, end):
        label = listed[place]
        before = sums[label]
        listed[kept], sums[label] = label, before + weights[place]
        kept += np.uint64(before == 0)
    return kept
