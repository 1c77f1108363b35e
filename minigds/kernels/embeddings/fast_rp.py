"""Fast random projection.

Paper: Chen, Sultan, Tian, Chen and Skiena, "Fast and Accurate Network Embeddings via Very Sparse
Random Projection", 2019.

The draws, and the order and width of each operation, are those that give GDS's last digit.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, helper, hot_helper, kernel, prefetch
from minigds.kernels.runtime.simd import add_row, padded
from minigds.kernels.runtime.workers import Workers, balanced_ranges
from minigds.kernels.structures.adjacency import Adjacency
from minigds.kernels.structures.randomness import new_generator, ran_bits, ran_seed, ran_step

_AHEAD = 6  # relationships
_STEPS_PER_RANGE = 1 << 23
_STEPS_PER_DRAW = 20
_SIMD_GENERATORS = 64  # so that their steps compile to vector instructions
_INTERLEAVED_NORMS = 8  # each is one chain of additions, and the processor overlaps several
_SIXTH, _THIRD = math.ceil(2**53 * (1 / 6)), math.ceil(2**53 * (1 / 3))


def node_signs(ids: Array, width: int, seed: int, workers: Workers) -> Array:
    """A row for each id, of 1 and -1 with probability 1/6 each, and otherwise 0."""
    signs = np.empty((len(ids), width), np.int8)
    workers.expect(_STEPS_PER_DRAW * signs.size)
    workers.map(_draw_signs, len(ids), ids.astype(np.int64), seed, signs)
    return signs


def project_features(features: Array, width: int, seed: int, size: Any, workers: Workers) -> Array:
    """The float32 features times a random matrix, of signs times `size`."""
    signs = node_signs(np.zeros(1), width * features.shape[1], seed, workers)
    matrix = np.zeros((features.shape[1], padded(width)), np.float32)
    matrix[:, :width] = signs.reshape(width, -1).T * size
    projected = np.zeros((len(features), padded(width)), np.float32)
    workers.expect(features.size * width)
    workers.map(_multiply, len(features), features, matrix, projected)
    return projected[:, :width]


def propagate(
    graph: Adjacency,
    vectors: Array,
    size: Any,
    step_weights: Sequence[float],
    self_weight: float,
    workers: Workers,
) -> Array:
    """Average the vectors over out-neighbours once for each step, and add up their directions.

    The first vectors are float32, or int8 signs that stand for `size`. Overflow gives NaN.
    Cost: O((n + m) x dimension) for each step, and at most three matrices.
    """
    offsets, targets, _ = graph
    steps = np.trim_zeros(np.array(step_weights, float), "b")
    workers.expect((len(targets) + len(vectors)) * vectors.shape[1] * max(len(steps), 1))
    width = vectors.shape[1]
    if padded(width) > width:
        vectors = np.pad(vectors, ((0, 0), (0, padded(width) - width)))
    embedding = np.zeros(vectors.shape, np.float32)
    nothing: Array = np.empty((0, vectors.shape[1]), np.float32)
    if self_weight:  # a step on the graph in which each node's one neighbour is itself
        own = Adjacency(np.arange(len(vectors) + 1), np.arange(len(vectors), dtype=np.uint32))
        arguments = vectors, size, nothing, float(self_weight), True, embedding
        workers.map(_step, len(vectors), own, *arguments)
    ranges, spare = balanced_ranges(offsets, 4 + len(targets) * width // _STEPS_PER_RANGE), None
    for number, weight in enumerate(steps.tolist(), 1):
        following = nothing
        if number < len(steps):
            following = np.empty(vectors.shape, np.float32) if spare is None else spare
        workers.map(_step, ranges, graph, vectors, size, following, weight, False, embedding)
        spare, vectors, size = vectors if number > 1 else None, following, np.float32(1)
        workers.progress(number / len(steps))
    return np.ascontiguousarray(embedding[:, :width])


@kernel
def _draw_signs(start: int, stop: int, ids: Array, seed: int, signs: Array) -> None:
    state = new_generator()
    ran_seed(state, seed)
    key = np.int64(ran_bits(state))
    words = np.empty(3 * _SIMD_GENERATORS, np.uint64)
    drawn = np.empty(_SIMD_GENERATORS, np.int8)
    second, third = _SIMD_GENERATORS, 2 * _SIMD_GENERATORS
    for block in range(start, stop, _SIMD_GENERATORS):
        count = min(_SIMD_GENERATORS, stop - block)
        for lane in range(count):
            ran_seed(state, key ^ ids[block + lane])
            words[lane], words[second + lane], words[third + lane] = state[0], state[1], state[2]
        for column in range(signs.shape[1]):
            for lane in range(count):
                u, v, w, high = ran_step(words[lane], words[second + lane], words[third + lane])
                words[lane], words[second + lane], words[third + lane], low = ran_step(u, v, w)
                draw = np.int64(high >> np.uint64(38) << np.uint64(27) | low >> np.uint64(37))
                drawn[lane] = 2 * np.int64(draw < _SIXTH) - np.int64(draw < _THIRD)
            for lane in range(count):
                signs[block + lane, column] = drawn[lane]


@kernel
def _multiply(start: int, stop: int, features: Array, matrix: Array, product: Array) -> None:
    for node in range(start, stop):
        for feature in range(features.shape[1]):
            add_row(product, node, matrix, feature, features[node, feature])


@hot_helper
def _add_weighted(sums: Array, row: Any, vectors: Array, node: Any, weight: Any) -> None:
    for column in range(sums.shape[1]):
        term = np.float64(vectors[node, column]) * weight
        sums[row, column] = np.float64(sums[row, column]) + term


@helper
def _add_directions(
    means: Array, count: int, weight: float, own: bool, embedding: Array, first: int
) -> None:
    """Add the first rows of `means`, at length `weight`, to the embedding's rows from `first`.

    GDS rounds the factor in another way for a node's `own` vector.
    """
    squares = np.zeros(_INTERLEAVED_NORMS, np.float32)
    for column in range(means.shape[1]):
        for row in range(_INTERLEAVED_NORMS):
            squares[row] += means[row, column] * means[row, column]
    for row in range(count):
        norm = np.sqrt(squares[row])
        norm = norm if norm else np.float32(1)
        scale = np.float32(weight) / norm if own else np.float32(weight) * (np.float32(1) / norm)
        add_row(embedding, first + row, means, row, scale if norm < np.inf else np.float32(np.nan))


@kernel
def _step(
    start: int,
    stop: int,
    graph: Adjacency,
    vectors: Array,
    size: Any,
    following: Array,
    step_weight: float,
    own: bool,
    embedding: Array,
) -> None:
    offsets, targets, weights = graph
    width, flat, item_bytes = vectors.shape[1], vectors.reshape(-1), vectors.itemsize
    means, last = np.zeros((_INTERLEAVED_NORMS, width), np.float32), len(targets) - 1
    lines = min(width * item_bytes // 64 + 1, 16)
    for node in range(start, stop):
        row = (node - start) % _INTERLEAVED_NORMS
        for column in range(width):
            means[row, column] = 0
        for edge in edges(offsets, node):
            ahead: Any = min(np.int64(edge) + _AHEAD, last)
            coming = np.int64(targets[ahead]) * width
            for line in range(lines):
                prefetch(flat, coming + line * (64 // item_bytes))
            if len(weights):
                _add_weighted(means, row, vectors, targets[edge], weights[edge] * np.float64(size))
            else:
                add_row(means, row, vectors, targets[edge], size)
        share = np.float32(1) / np.float32(max(offsets[node + 1] - offsets[node], 1))
        for column in range(width):
            means[row, column] *= share
        for column in range(width if len(following) else 0):
            following[node, column] = means[row, column]
        if step_weight and (row == _INTERLEAVED_NORMS - 1 or node == stop - 1):
            _add_directions(means, row + 1, step_weight, own, embedding, node - row)
