"""The betweenness of relationships.

A search lists the relationships that lie on shortest paths, so that counting the paths and
sharing them out read only those. Cost: O(nm) by hops, O(nm log n) by weights.
Paper: Brandes, "On Variants of Shortest-Path Betweenness Centrality", 2008.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.heap import heap_pop, heap_push
from minigds.kernels.runtime import Array, Workers, edges, helper, kernel

_UNSEEN = 0xFFFFFFFF
_STEPS_PER_CALL = 10_000_000
_ROUNDING = 1 + 1e-12  # lengths this close are equal, so that 0.1 + 0.2 ties with 0.3


def edge_betweenness(
    offsets: Array, targets: Array, weights: Array | None, workers: Workers, reports: bool = False
) -> Array:
    """For each stored relationship, its share of the shortest paths of all ordered pairs.

    It raises OverflowError if two nodes have more shortest paths than a float can count.
    """
    count = len(offsets) - 1
    steps = count * len(targets)
    workers.expect(steps)
    # Each lane sums its own sources. The graph alone sets how many, so threads change no sum.
    lanes = 1 if steps < 200_000 else 2 if steps < _STEPS_PER_CALL else 4
    scores, each = np.zeros((lanes, len(targets))), np.arange(lanes + 1)
    wave = lanes * max(_STEPS_PER_CALL // (count + len(targets)), 1)
    for first in range(0, count, wave):
        if reports:
            workers.progress(first / count)
        last = min(first + wave, count)
        workers.map(_add_sources, each, first, last, offsets, targets, weights, scores)
    total: Array = scores.sum(axis=0)
    if np.isnan(total).any():
        raise OverflowError
    return total


@helper
def _search_by_hops(
    offsets: Array, targets: Array, ranks: Array, order: Array, tails: Array, used: Array
) -> tuple[Any, Any]:
    """From `order[0]`; a node's rank is its depth. Gives how many nodes and relationships."""
    one = np.uint64(1)
    head, found, listed = np.uint64(0), one, np.uint64(0)
    while head < found:
        node = order[head]
        if found == len(ranks) and ranks[node] == ranks[order[found - one]]:
            break  # the last level leads nowhere
        below = np.uint32(ranks[node] + 1)
        for edge in edges(offsets, node):  # without branches, which would be unpredictable
            target = targets[edge]
            depth = ranks[target]
            ranks[target] = min(depth, below)
            order[found], tails[listed], used[listed] = target, node, edge
            found += np.uint64(depth > below)
            listed += np.uint64(depth >= below)
        head += one
    return found, listed


@helper
def _search_by_weights(
    offsets: Array,
    targets: Array,
    weights: Array,
    lengths: Array,
    keys: Array,
    ranks: Array,
    order: Array,
    tails: Array,
    used: Array,
) -> tuple[int, int]:
    """Likewise; a node's rank is its place in the order."""
    # The heap borrows `used`, which is filled only once it is empty.
    size, found, listed = heap_push(keys, used, 0, 0.0, order[0]), 0, 0
    lengths[order[0]] = 0.0
    while size:
        length, node = keys[0], used[0]
        size = heap_pop(keys, used, size)
        if length == lengths[node]:
            order[found], ranks[node] = node, found
            found += 1
            for edge in edges(offsets, node):
                if length + weights[edge] < lengths[targets[edge]]:
                    lengths[targets[edge]] = length + weights[edge]
                    size = heap_push(keys, used, size, length + weights[edge], targets[edge])
    for tail in order[:found]:
        for edge in edges(offsets, tail):
            target = targets[edge]
            tight = lengths[tail] + weights[edge] <= lengths[target] * _ROUNDING
            if tight and ranks[tail] < ranks[target] < _UNSEEN:
                tails[listed], used[listed] = tail, edge
                listed += 1
    for tail in order[:found]:
        lengths[tail] = np.inf
    return found, listed


@kernel
def _add_sources(
    lane: int,
    next_lane: int,
    first: int,
    last: int,
    offsets: Array,
    targets: Array,
    weights: Array | None,
    all_scores: Array,
) -> None:
    count, scores = len(offsets) - 1, all_scores[lane]
    ranks, order = np.full(count, _UNSEEN, np.uint32), np.empty(count + 1, np.uint32)
    tails, used = np.empty(len(targets) + 1, np.uint32), np.empty(len(targets) + 1, np.uint32)
    paths, shares, lengths = np.zeros(count), np.empty(count), np.full(count, np.inf)
    keys = np.empty(0 if weights is None else len(used))
    for source in range(first + lane, last, len(all_scores)):
        order[0], ranks[source], paths[source] = source, 0, 1.0
        if weights is None:
            found, listed = _search_by_hops(offsets, targets, ranks, order, tails, used)
        else:
            found, listed = _search_by_weights(
                offsets, targets, weights, lengths, keys, ranks, order, tails, used
            )
        for place in range(np.uint64(listed)):
            paths[targets[used[place]]] += paths[tails[place]]
        for node in order[:found]:
            shares[node] = 1.0 / paths[node] if paths[node] < np.inf else np.nan
        for back in range(np.int64(listed)):
            step = np.uint64(np.int64(listed) - 1 - back)
            share = shares[targets[used[step]]]
            scores[used[step]] += paths[tails[step]] * share
            shares[tails[step]] += share
        for node in order[:found]:
            ranks[node], paths[node] = _UNSEEN, 0.0
