"""Adding up a node's weight into each community around it.

The labels are first copied out, in a loop of its own so that its cache misses overlap. That alone
often shows that the node cannot move.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, helper, prefetch
from minigds.kernels.runtime.workers import PerThread
from minigds.kernels.structures.adjacency import Adjacency, weight_at


class Tally(NamedTuple):
    listed: Array  # labels
    weights: Array  # beside those labels
    sums: Array  # by label; 0 between nodes


def tallies(network: Adjacency, spare: int = 0) -> PerThread:
    """With room to list the relationships of any one node, and `spare` more."""
    room, count = int(np.diff(network.offsets).max(initial=0)) + spare + 1, network.node_count
    return PerThread(lambda: Tally(np.empty(room, np.uint32), np.empty(room), np.zeros(count)))


@helper
def list_others(network: Adjacency, labels: Array, node: Any, tally: Tally, end: Any) -> Any:
    """List, from index `end` on, the relationships that leave a node's community.

    Gives the new end, and the weight of those that stay.
    """
    offsets, targets, weights = network
    own, inside, first = labels[node], 0.0, end
    for edge in edges(offsets, node):
        label, weight = labels[targets[edge]], weight_at(weights, edge)
        tally.listed[end], tally.weights[end] = label, weight
        end += np.uint64(label != own)  # branch-free: always write, then count or not
        if len(weights):
            inside += weight if label == own else 0.0
    if not len(weights):
        inside = float(offsets[node + 1] - offsets[node] - np.int64(end - first))
    return end, inside


@helper
def prefetch_listed(tally: Tally, end: Any, by_label: Array) -> None:
    for index in range(end):
        prefetch(tally.sums, tally.listed[index])
        prefetch(by_label, tally.listed[index])


@helper
def add_up(tally: Tally, first: Any, end: Any) -> Any:
    """Sum these entries by label, keep one for each, and give their end.

    The caller sets the sums back to 0. A label may be kept again after a weight of 0.
    """
    listed, weights, sums = tally
    kept = first
    for index in range(first, end):
        label = listed[index]
        before = sums[label]
        listed[kept], sums[label] = label, before + weights[index]
        kept += np.uint64(before == 0)
    return kept
