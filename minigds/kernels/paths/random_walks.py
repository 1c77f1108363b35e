"""Second-order random walks.

Papers: Grover and Leskovec, "node2vec: Scalable Feature Learning for Networks", 2016; Yang and
others, "KnightKing: A Fast Distributed Graph Random Walk Engine", 2019, for rejection sampling.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.catalog.sampling import links_to, picked_edge, running_weights
from minigds.kernels.runtime.jit import Array, hot_helper, in_place_kernel, kernel, prefetch
from minigds.kernels.runtime.workers import PerThread, Workers
from minigds.kernels.structures.adjacency import Adjacency
from minigds.kernels.structures.randomness import splitmix_fraction, splitmix_seed

ENDED = -1
_TRIES = 100  # rejected steps, after which any is taken
_INTERLEAVED = 64  # walks that advance in turn, so that their cache misses overlap


class Walker:
    """Draws node2vec's walks.

    A step's weight is divided by `back` if it returns to the previous node, and by `away` if the
    previous node has no relationship to its target.
    """

    def __init__(self, graph: Adjacency, back: float, away: float, workers: Workers) -> None:
        offsets, targets, weights = graph
        with np.errstate(all="ignore"):  # with a factor of 0 every step is rejected, as in GDS
            odds = 1 / np.array([back, 1.0, away])
            self._odds = odds / odds.max()
        self._workers = workers
        totals = workers.run(running_weights, offsets, weights) if len(weights) else weights
        self._graph = Adjacency(offsets, targets, totals)

    def generators(self, starts: Array, seed: int) -> Array:
        """One for all the walks from each start."""
        states = np.empty((len(starts), 2), np.uint64)
        self._workers.run(_seed, starts.astype(np.int64), seed, states)
        return states

    def walks(self, starts: Array, generators: Array, count: int, length: int) -> Array:
        """The next `count` walks from each start: a row each, with ENDED after a dead end."""
        walks = np.empty((len(starts), count, length), np.int32)
        walks[:, :, 0] = starts[:, None]
        taken = PerThread(lambda: np.empty(_INTERLEAVED, np.int64))
        self._workers.map(_walk, len(starts), self._graph, self._odds, generators, taken, walks)
        return walks.reshape(-1, length)


@kernel
def _seed(starts: Array, seed: int, states: Array) -> None:
    for row in range(len(starts)):
        splitmix_seed(states[row], starts[row] + seed)


@hot_helper
def _odds_of(offsets: Array, targets: Array, odds: Array, before: Any, candidate: Any) -> Any:
    if candidate == before:
        return odds[0]
    if odds[1] == odds[2]:
        return odds[1]
    return odds[1] if links_to(offsets, targets, before, candidate) else odds[2]


@in_place_kernel
def _walk(
    start: int,
    stop: int,
    graph: Adjacency,
    odds: Array,
    generators: Array,
    taken: Array,
    walks: Array,
) -> None:
    offsets, targets, totals = graph
    least_odds = min(odds[0], odds[1], odds[2]) if odds[1] > 0 else 0.0
    for block in range(start, stop, _INTERLEAVED):
        for number in range(walks.shape[1]):
            for step in range(1, walks.shape[2]):
                for row in range(block, min(block + _INTERLEAVED, stop)):
                    node, state = np.int64(walks[row, number, step - 1]), generators[row]
                    low = offsets[0 if node == ENDED else node]
                    degree = offsets[node + 1] - low
                    if degree <= 0:
                        taken[row - block] = ENDED
                        continue
                    edge = picked_edge(totals, low, degree, splitmix_fraction(state))
                    tries = _TRIES if step > 1 and degree > 1 else 0
                    if tries and least_odds == 1:
                        tries = 0
                        splitmix_fraction(state)  # drawn as in GDS, though any value accepts
                    for _ in range(tries):
                        draw, before = splitmix_fraction(state), walks[row, number, step - 2]
                        if draw < least_odds or draw < _odds_of(
                            offsets, targets, odds, before, targets[edge]
                        ):
                            break
                        edge = picked_edge(totals, low, degree, splitmix_fraction(state))
                    prefetch(targets, edge)
                    taken[row - block] = edge
                for row in range(block, min(block + _INTERLEAVED, stop)):
                    edge = taken[row - block]
                    node = np.int64(targets[edge]) if edge != ENDED else np.int64(ENDED)
                    walks[row, number, step] = node
                    prefetch(offsets, node)
