"""Lists of the best scores, in which ties fall as they do in GDS.

A full list takes only a score that beats its last. A newcomer goes in front of the first equal
score that a binary search meets, so the order of the offers matters.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper, kernel
from minigds.kernels.runtime.workers import Workers


@hot_helper
def _insertion_point(filled: Any, better: Any, at_least_as_good: Any) -> Any:
    """Where a binary search ends, if equal scores hold the indexes between these two counts."""
    low, high = 0, filled - 1
    while better < at_least_as_good:
        middle = (low + high) >> 1
        if middle < better:
            low = middle + 1
        elif middle >= at_least_as_good:
            high = middle - 1
        else:
            return middle
    return better


@hot_helper
def insert(scores: Array, nodes: Array, filled: Any, score: Any, node: Any, stable: bool) -> Any:
    """Add to a list that has room, or whose last score is lower. Gives its new length.

    If `stable`, the newcomer goes behind all equal scores instead.
    """
    end = min(filled, len(scores) - 1)
    index = end
    while index > 0 and scores[index - 1] < score:
        scores[index], nodes[index] = scores[index - 1], nodes[index - 1]
        index -= 1
    better = index
    while not stable and better > 0 and scores[better - 1] == score:
        better -= 1
    scores[index] = score
    for later in range(index, _insertion_point(filled, better, index), -1):
        nodes[later], index = nodes[later - 1], later - 1
    nodes[index] = node
    return end + 1


def contenders(scores: Array, size: int) -> Array:
    """A mask of the offers that decide a list of this size, whatever is offered after them."""
    if len(scores) <= size:
        return np.ones(len(scores), bool)
    threshold = np.partition(scores, -size)[-size]
    kept: Array = scores > threshold
    kept[np.flatnonzero(scores == threshold)[:size]] = True
    kept[:size] = True  # they fill the list, and its length steers the search
    return kept


def top_indexes(scores: Array, size: int, workers: Workers) -> Array:
    """The indexes that `insert` would leave in a list, in O(n log n) time however long it is."""
    workers.expect(50 * len(scores))
    ranks = np.unique(-scores, return_inverse=True)[1]
    return workers.run(_arrange, ranks, min(size, len(scores)))


@hot_helper
def _count_below(tree: Array, end: Any) -> Any:
    total = 0
    while end > 0:
        total += tree[end]
        end &= end - 1
    return total


@hot_helper
def _count_in(tree: Array, index: Any) -> None:
    index += 1
    while index < len(tree):
        tree[index] += 1
        index += index & -index


@kernel
def _arrange(ranks: Array, size: int) -> Array:
    """Find where each offer goes in at its time, and then, last first, where it ends up.

    Both passes count in a Fenwick tree: of the ranks taken in, and then of the indexes given out.
    """
    tree, indexes = np.zeros(len(ranks) + 1, np.int64), np.full(len(ranks), -1)
    for offer in range(len(ranks)):
        at_least_as_good = _count_below(tree, ranks[offer] + 1)
        if at_least_as_good < size:
            better = _count_below(tree, ranks[offer])
            indexes[offer] = _insertion_point(min(offer, size), better, at_least_as_good)
            _count_in(tree, ranks[offer])
    best, tree, longest = np.empty(size, np.int64), np.zeros(size + 1, np.int64), 1
    while 2 * longest <= size:
        longest *= 2
    for offer in range(len(ranks) - 1, -1, -1):
        index, skipped, step = 0, indexes[offer], longest if indexes[offer] >= 0 else 0
        while step:
            if index + step <= size and step - tree[index + step] <= skipped:
                index += step
                skipped -= step - tree[index]
            step >>= 1
        if indexes[offer] >= 0 and index < size:
            best[index] = offer
            _count_in(tree, index)
    return best
