"""Second-order random walks.

Papers: Grover and Leskovec, "node2vec: Scalable Feature Learning for Networks", 2016; Yang and
others, "KnightKing: A Fast Distributed Graph Random Walk Engine", 2019, for rejection sampling.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.randomness import random_below, random_bits, random_fraction
from minigds.kernels.runtime import Array, Workers, helper, kernel
from minigds.kernels.sampling import first_above, links_to, running_weights

ENDED = -1
_TRIES = 24  # rejected steps, after which all the neighbours are weighed
_ABREAST = 64  # walks that advance in turn, so that their cache misses overlap
_LEAST_FACTOR = 1e-100


class Walker:
    """A step weighs 1 / `back` times as much if it returns to the node before, and 1 / `away`
    times if that node has no relationship to where it leads."""

    def __init__(
        self,
        offsets: Array,
        targets: Array,
        weights: Array | None,
        back: float,
        away: float,
        key: np.uint64,
        workers: Workers,
    ) -> None:
        factors = np.clip([back, 1.0, away], _LEAST_FACTOR, 1 / _LEAST_FACTOR)
        self._odds = factors.min() / factors
        self._key, self._workers = key, workers
        totals = np.empty(0) if weights is None else workers.run(running_weights, offsets, weights)
        self._graph = offsets, targets, totals
        self.can_start = np.diff(offsets) > 0
        if len(totals):
            self.can_start &= totals[offsets[1:] - 1] > 0

    def walks(self, starts: Array, first: int, length: int) -> Array:
        """A row for each start, with ENDED after a dead end. They are numbered from `first`."""
        walks = np.empty((len(starts), length), np.int32)
        walks[:, 0] = starts
        offsets, targets, totals = self._graph
        if len(totals) or self._odds.min() < 1:
            self._workers.map(_walk, len(starts), *self._graph, self._odds, self._key, first, walks)
        else:
            self._workers.map(_walk_evenly, len(starts), offsets, targets, self._key, first, walks)
        return walks


@kernel
def _walk_evenly(
    start: int, stop: int, offsets: Array, targets: Array, key: np.uint64, first: int, walks: Array
) -> None:
    """The usual case, in which no step is weighed or rejected."""
    length = walks.shape[1]
    for block in range(start, stop, _ABREAST):
        for step in range(1, length):
            for row in range(block, min(block + _ABREAST, stop)):
                node = np.int64(walks[row, step - 1])
                low = offsets[0 if node == ENDED else node]
                degree = offsets[node + 1] - low
                edge = low + random_below(key, (first + row) * length + step, degree)
                walks[row, step] = np.int32(targets[edge]) if degree > 0 else ENDED


@helper
def _odds_of(offsets: Array, targets: Array, odds: Array, before: Any, candidate: Any) -> Any:
    if candidate == before:
        return odds[0]
    if odds[1] == odds[2]:
        return odds[1]
    return odds[1] if links_to(offsets, targets, before, candidate) else odds[2]


@kernel
def _walk(
    start: int,
    stop: int,
    offsets: Array,
    targets: Array,
    totals: Array,
    odds: Array,
    key: np.uint64,
    first: int,
    walks: Array,
) -> None:
    weighted, length = len(totals) > 0, walks.shape[1]
    surely = min(odds[0], odds[1], odds[2])
    for block in range(start, stop, _ABREAST):
        for step in range(1, length):
            for row in range(block, min(block + _ABREAST, stop)):
                node, walks[row, step] = np.int64(walks[row, step - 1]), ENDED
                low = offsets[0 if node == ENDED else node]
                degree = offsets[node + 1] - low
                if degree <= 0 or (weighted and not totals[low + degree - 1] > 0):
                    continue
                own_key, draw = random_bits(key, first + row), step * 2 * (_TRIES + 1)
                before = walks[row, max(step - 2, 0)]
                for attempt in range(_TRIES):
                    fraction = random_fraction(own_key, draw + 2 * attempt)
                    edge = low + np.int64(fraction * degree)
                    if weighted:
                        edge = first_above(totals, low, degree, fraction * totals[low + degree - 1])
                    bar = 0.0
                    if step > 1 and surely < 1:
                        bar = random_fraction(own_key, draw + 2 * attempt + 1)
                    if bar < surely or bar < _odds_of(
                        offsets, targets, odds, before, targets[edge]
                    ):
                        walks[row, step] = targets[edge]
                        break
                else:
                    total, last_key = 0.0, random_bits(own_key, draw + 2 * _TRIES)
                    for edge in range(low, low + degree):
                        share = _odds_of(offsets, targets, odds, before, targets[edge])
                        if weighted:
                            share *= totals[edge] - (totals[edge - 1] if edge > low else 0.0)
                        total += share
                        if random_fraction(last_key, edge) * total < share:
                            walks[row, step] = targets[edge]
