"""Skip-gram with negative sampling, trained on walks.

The updates run in one fixed order, on one thread, so the result repeats. The nodes of one window
share their negative samples, which then stay in the cache.

Papers: Mikolov and others, "Distributed Representations of Words and Phrases and their
Compositionality", 2013; Ji and others, "Parallelizing Word2Vec in Shared and Distributed
Memory", 2016.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.paths.random_walks import ENDED
from minigds.kernels.runtime.jit import Array, kernel, prefetch
from minigds.kernels.runtime.simd import LANES, add_row, dot_rows, padded
from minigds.kernels.structures.randomness import random_below, random_bits, random_fraction

_REACH, _SLOTS_PER_UNIT = 8, 64  # the table of the logistic function
_SCORES = np.arange(-_REACH * _SLOTS_PER_UNIT + 0.5, _REACH * _SLOTS_PER_UNIT) / _SLOTS_PER_UNIT
_LOGISTIC = (1 / (1 + np.exp(-_SCORES))).astype(np.float32)
_LOSSES = np.log1p(np.exp(_SCORES))  # of a negative sample; a positive one's are these reversed
_NOISE_PER_NODE = 16


class Model(NamedTuple):
    vectors: Array  # a row for each node, padded with zeros to whole lanes
    contexts: Array  # likewise; they start equal, as in GDS
    keep: Array  # for each node, the chance that a visit to it is trained on
    noise: Array  # nodes, each as often as it should be a negative sample


def new_model(
    visits: Array, width: int, spread: float, sampling: float, exponent: float, key: np.uint64
) -> Model:
    """Each number of an embedding starts within `spread` of zero."""
    vectors = np.zeros((len(visits), padded(width)), np.float32)
    step = max(2**16 // width, 1)
    for start in range(0, len(visits), step):
        rows = vectors[start : start + step, :width]
        draws = random_fraction(key, start * width + np.arange(rows.size)).reshape(rows.shape)
        rows[:] = (2 * draws - 1) * spread
    rarity = sampling * visits.sum() / np.maximum(visits, 1)
    totals = np.cumsum(visits**exponent)
    slots = _NOISE_PER_NODE * len(visits)
    noise = totals.searchsorted((np.arange(slots) + 0.5) * (totals[-1] / slots)).astype(np.int32)
    return Model(vectors, vectors.copy(), np.sqrt(rarity) + rarity, noise)


@kernel
def train(
    model: Model,
    walks: Array,
    window: int,
    negatives: int,
    rates: Array,
    key: np.uint64,
    stop: Array,
) -> float:
    """Each walk has its own learning rate. Gives the loss.

    Cost: O(steps x window x negatives x dimension).
    """
    vectors, contexts, keep, noise = model
    width, length, flat = vectors.shape[1], walks.shape[1], contexts.reshape(-1)
    samples, gains = np.empty(negatives + 1, np.int64), np.empty(negatives + 1, np.float32)
    before, loss, last = np.empty((1, width), np.float32), 0.0, len(_LOGISTIC) - 1
    kept = np.empty(length, np.int64)  # the steps of a walk that subsampling leaves
    for row in range(len(walks)):
        size, rate = 0, rates[row]
        for step in range(length):
            node, own_key = walks[row, step], random_bits(key, row * length + step)
            if node != ENDED and random_fraction(own_key, 0) < keep[node]:
                kept[size] = step
                size += 1
        for place in range(size):
            if stop[0]:
                return loss
            centre, own_key = walks[row, kept[place]], random_bits(key, row * length + kept[place])
            samples[0], count = centre, 1
            for draw in range(negatives):
                samples[count] = noise[random_below(own_key, draw + 1, len(noise))]
                count += samples[count] != centre
            for index in range(count):
                for column in range(0, width, LANES):
                    prefetch(flat, samples[index] * width + column)
            for near in range(max(place - window // 2, 0), min(place + (window + 1) // 2, size)):
                node = walks[row, kept[near]]
                if near == place:
                    continue
                for index in range(count):
                    score = np.float64(dot_rows(vectors, node, contexts, samples[index]))
                    position = (score + _REACH) * _SLOTS_PER_UNIT
                    slot = np.uint64(np.int64(min(position, last)) if position > 0 else 0)
                    slot = np.uint64(last) - slot if index == 0 else slot
                    gains[index] = np.float64(_LOGISTIC[slot]) * (rate if index == 0 else -rate)
                    loss += _LOSSES[slot]
                before[:] = 0
                add_row(before, 0, vectors, node, np.float32(1))
                for index in range(count):
                    add_row(vectors, node, contexts, samples[index], gains[index])
                    add_row(contexts, samples[index], before, 0, gains[index])
    return loss
