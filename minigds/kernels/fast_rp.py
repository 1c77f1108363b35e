"""Fast random projection.

Paper: Chen, Sultan, Tian, Chen and Skiena, "Fast and Accurate Network Embeddings via Very Sparse
Random Projection", 2019.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from minigds.kernels.randomness import random_bits
from minigds.kernels.rows import add_row, dot_rows, padded
from minigds.kernels.runtime import Array, Workers, balanced_ranges, edges, kernel, prefetch

_AHEAD = 6  # relationships
_STEPS_PER_RANGE = 1 << 23
_SIXTH = np.uint16(2**16 // 6)


def sparse_signs(ids: Array, width: int, key: np.uint64, workers: Workers) -> Array:
    """A row for each id, of 1 and -1 with probability 1/6 each, and otherwise 0."""
    signs = np.empty((len(ids), width), np.int8)
    workers.expect(signs.size)
    workers.map(_draw_signs, len(ids), ids.astype(np.int64), key, signs)
    return signs


def propagate(
    offsets: Array,
    targets: Array,
    weights: Array | None,
    vectors: Array,
    step_weights: Sequence[float],
    self_weight: float,
    workers: Workers,
) -> Array:
    """Average the vectors over out-neighbours once for each step, and add up their directions.

    Cost: O((n + m) x dimension) for each step, and at most three matrices.
    """
    steps = np.trim_zeros(np.array(step_weights, float), "b")
    workers.expect((len(targets) + len(vectors)) * vectors.shape[1] * max(len(steps), 1))
    width = vectors.shape[1]
    if padded(width) > width:
        vectors = np.pad(vectors, ((0, 0), (0, padded(width) - width)))
    embedding = np.zeros(vectors.shape, np.float32)
    nothing: Array = np.empty((0, vectors.shape[1]), np.float32)
    unweighted = np.empty(0, np.float32)
    if self_weight:  # a step on the graph in which each node's one neighbour is itself
        own = np.arange(len(vectors) + 1), np.arange(len(vectors), dtype=np.uint32), unweighted
        workers.map(_step, len(vectors), *own, vectors, nothing, float(self_weight), embedding)
    graph = offsets, targets, unweighted if weights is None else _near_one(weights)
    ranges, spare = balanced_ranges(offsets, 4 + len(targets) * width // _STEPS_PER_RANGE), None
    for number, weight in enumerate(steps.tolist(), 1):
        following = nothing
        if number < len(steps):
            following = np.empty(vectors.shape, np.float32) if spare is None else spare
        workers.map(_step, ranges, *graph, vectors, following, weight, embedding)
        spare, vectors = vectors if number > 1 else None, following
        workers.progress(number / len(steps))
    return np.ascontiguousarray(embedding[:, :width])


def _near_one(weights: Array) -> Array:
    """Only directions count, so a common factor is free, and keeps float32 from overflowing."""
    largest = max(weights.max(initial=0), -weights.min(initial=0))
    return np.asarray(weights / (largest or 1), np.float32)


@kernel
def _draw_signs(start: int, stop: int, ids: Array, key: np.uint64, signs: Array) -> None:
    words = np.empty(signs.shape[1] // 4 + 1, np.uint64)
    draws = words.view(np.uint16)
    for row in range(start, stop):
        own_key = random_bits(key, ids[row])
        for place in range(len(words)):
            words[place] = random_bits(own_key, place)
        for column in range(signs.shape[1]):
            draw = draws[column]
            signs[row, column] = np.int8(draw < _SIXTH) - np.int8(draw > np.uint16(~_SIXTH))


@kernel
def _step(
    start: int,
    stop: int,
    offsets: Array,
    targets: Array,
    weights: Array,
    vectors: Array,
    following: Array,
    step_weight: float,
    embedding: Array,
) -> None:
    width, flat, size = vectors.shape[1], vectors.reshape(-1), vectors.itemsize
    total, last = np.empty((1, width), np.float32), len(targets) - 1
    lines = min(width * size // 64 + 1, 16)
    for node in range(start, stop):
        for column in range(width):
            total[0, column] = 0
        for edge in edges(offsets, node):
            ahead: Any = min(np.int64(edge) + _AHEAD, last)
            coming = np.int64(targets[ahead]) * width
            for line in range(lines):
                prefetch(flat, coming + line * (64 // size))
            weight = weights[edge] if len(weights) else np.float32(1)
            add_row(total, 0, vectors, targets[edge], weight)
        if len(following):
            share = np.float32(1 / max(offsets[node + 1] - offsets[node], 1))
            for column in range(width):
                following[node, column] = total[0, column] * share
        if not step_weight:
            continue
        squares = np.float64(dot_rows(total, 0, total, 0))
        if not 1e-30 < squares < 1e30:  # too near the ends of float32
            squares = np.float64(0)
            for column in range(width):
                squares += np.float64(total[0, column]) * np.float64(total[0, column])
        if squares != 0:
            scale = step_weight / np.sqrt(squares)
            for column in range(width):
                embedding[node, column] += np.float32(np.float64(total[0, column]) * scale)
