"""KNN's definition of how similar two nodes are, and ranking candidates by it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper, kernel, prefetch
from minigds.kernels.runtime.workers import Workers, fixed_ranges
from minigds.kernels.structures.top_k import VACANT, new_top_k, offer, sort_best_first

COSINE, EUCLIDEAN, JACCARD, OVERLAP = range(4)
_STEPS_PER_RANGE = 1 << 24


class Features(NamedTuple):
    """Property `p` is some columns of `numbers` or, for Jaccard and overlap, a sorted list."""

    metrics: Array
    numbers: Array  # a row for each node
    columns: Array  # p has those from columns[p] to columns[p + 1]
    items: Array
    item_offsets: Array  # p of node u is from item_offsets[p, u] to item_offsets[p, u + 1]


def steps_per_pair(features: Features) -> int:
    return int(4 + features.numbers.shape[1] + 2 * len(features.items) // len(features.numbers))


@hot_helper
def closeness(squared_distance: Any) -> Any:
    return 1 / (1 + np.sqrt(squared_distance))


@hot_helper
def _dense_similarity(metric: Any, numbers: Array, first: Any, last: Any, a: Any, b: Any) -> Any:
    if metric == EUCLIDEAN:
        squares = 0.0
        for column in range(np.uint64(first), np.uint64(last)):
            difference = np.float64(numbers[a, column]) - np.float64(numbers[b, column])
            squares += difference * difference
        return closeness(squares)
    rounded = numbers.dtype.type  # as in GDS, the cosine of 32-bit embeddings has 32 bits
    product = own = other = rounded(0)
    for column in range(np.uint64(first), np.uint64(last)):
        x, y = numbers[a, column], numbers[b, column]
        product, own, other = product + x * y, own + x * x, other + y * y
    return np.float64(rounded(1) + rounded(product / np.sqrt(np.float64(own * other)))) / 2


@hot_helper
def _list_similarity(metric: Any, items: Array, offsets: Array, row: Any, a: Any, b: Any) -> Any:
    left, right = offsets[row, a], offsets[row, b]
    left_end, right_end = offsets[row, a + 1], offsets[row, b + 1]
    own, other, shared = left_end - left, right_end - right, 0
    while left < left_end and right < right_end:
        x, y = items[np.uint64(left)], items[np.uint64(right)]
        shared, left, right = shared + (x == y), left + (x <= y), right + (y <= x)
    return np.float64(shared) / (own + other - shared if metric == JACCARD else min(own, other))


@hot_helper
def similarity(features: Features, a: Any, b: Any) -> Any:
    """The mean over the properties, where a score that is not finite counts as 0."""
    metrics, numbers, columns, items, item_offsets = features
    total = 0.0
    for row in range(len(metrics)):
        if metrics[row] < JACCARD:
            score = _dense_similarity(metrics[row], numbers, columns[row], columns[row + 1], a, b)
        else:
            score = _list_similarity(metrics[row], items, item_offsets, row, a, b)
        total += min(max(score, 0.0), 1.0) if np.isfinite(score) else 0.0
    return total / len(metrics)


def rank(
    features: Features,
    sources: Array,
    targets: Array,
    count: int,
    workers: Workers,
    candidates: Array | None = None,
) -> tuple[Array, Array]:
    """The scores and nodes of each source's best targets, best first.

    With `candidates`, a row of distinct targets for each source, only those are scored, and the
    first targets fill up a row that has too few.
    """
    steps = steps_per_pair(features) * (len(targets) if candidates is None else candidates.shape[1])
    workers.expect(steps * len(sources))
    step = max(min(_STEPS_PER_RANGE // max(steps, 1), len(sources) // 16), 1)
    bounds = fixed_ranges(len(sources), step)
    given = np.empty((len(sources), 0), np.int32) if candidates is None else candidates
    scores, nodes = new_top_k(len(sources), count)
    arguments = features, sources, targets, given, scores, nodes
    workers.map(_rank, bounds, *arguments, reports=candidates is None)
    return scores, nodes


@kernel
def _rank(
    start: int,
    stop: int,
    features: Features,
    sources: Array,
    targets: Array,
    candidates: Array,
    scores: Array,
    nodes: Array,
) -> None:
    size, given, width = scores.shape[1], candidates.shape[1], features.numbers.shape[1]
    flat = features.numbers.reshape(-1)
    for row in range(start, stop):
        source, scored = sources[row], 0
        for index in range(given if row + 1 < stop else 0):
            for column in range(0, width, 16):
                prefetch(flat, np.int64(max(candidates[row + 1, index], 0)) * width + column)
        for index in range(given + len(targets)):
            if index < given:
                other = np.int64(candidates[row, index])
            elif given and scored >= size:
                break
            else:
                other = targets[index - given]
                for earlier in range(given):
                    if candidates[row, earlier] == other:
                        other = source
            if other != VACANT and other != source:
                offer(scores, nodes, row, size, similarity(features, source, other), other)
                scored += 1
        sort_best_first(scores, nodes, row, size)
