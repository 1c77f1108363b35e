"""HashGNN: message passing on sets of features, with min-hashing in place of learnt weights.

Paper: Wu, Li, Luo and Nejdl, "Hashing-Accelerated Graph Neural Networks for Link Prediction", 2021.
The draws are those that give GDS's embeddings.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel, prefetch
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.randomness import (
    lcg_below,
    lcg_bits,
    lcg_seed,
    new_generator,
    random_fraction,
    splitmix_below32,
    splitmix_seed,
)

HASHES_AT_ONCE = 64
_AHEAD = 8  # relationships
_LARGEST_INT = 2**31 - 1
_LEAST_MODULUS = 50_000
_WITNESSES = 2, 3, 5, 7  # enough to tell every prime below 3.2e9


@kernel
def random_features(ids: Array, width: int, count: int, seed: int) -> Array:
    """For each id, `count` features, which may repeat."""
    bits, state = np.zeros((len(ids), width), np.bool_), new_generator()
    for row in range(len(ids)):
        lcg_seed(state, seed ^ ids[row])
        for _ in range(count):
            if width & (width - 1):
                bits[row, lcg_below(state, width)] = True
            else:
                bits[row, lcg_bits(state, 32) & (width - 1)] = True
    return bits


def normal_matrix(height: int, width: int, key: np.uint64) -> Array:
    """Standard normal numbers, by the Box-Muller transform of twice as many draws."""
    draws = random_fraction(key, np.arange(2 * height * width)).reshape(height, width, 2)
    return np.asarray(np.sqrt(-2 * np.log(draws[..., 0])) * np.cos(2 * np.pi * draws[..., 1]))


def sparse_signs(height: int, width: int, key: np.uint64, skipped: int) -> Array:
    """1 and -1 with probability 1/6 each, and otherwise 0, from the draws after those skipped."""
    draws = random_fraction(key, skipped + np.arange(height * width)).reshape(height, width)
    return np.select([draws < 1 / 6, draws < 1 / 3], [1, -1]).astype(np.float32)


def _is_prime(number: int) -> bool:
    """By the Miller-Rabin test."""
    if any(number % witness == 0 for witness in _WITNESSES):
        return number in _WITNESSES
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    powers = (pow(witness, (number - 1) >> twos, number) for witness in _WITNESSES)
    return all(
        power == 1 or any(pow(power, 1 << k, number) == number - 1 for k in range(twos))
        for power in powers
    )


def _prime_from(number: int) -> int:
    return next(filter(_is_prime, itertools.count(max(number, 2))))


def _hashes(seed: int, width: int, graph_count: int, odds: float) -> list[Array]:
    """The hashes of each feature in one draw: as an offer, as a node's own, and in each graph.

    All are (a x + b) modulo a prime. Own features get a prime `odds` times that of offers.
    """
    state = new_generator()
    splitmix_seed(state, (seed + 2**63) % 2**64 - 2**63)

    def between(low: int, high: int) -> int:
        with np.errstate(over="ignore"):
            return low + int(splitmix_below32(state, high - low))

    def table(prime: int) -> Array:
        return (np.arange(width) * between(1, prime) + between(1, prime)) % prime

    odds = min(max(odds, 1e-4), 1e4)
    prime = _prime_from(between(_LEAST_MODULUS, int(_LARGEST_INT / (max(odds, 1) * 1.001) + 0.5)))
    tables = [table(prime), table(_prime_from(int(prime * odds + 0.5)))]
    return tables + [table(_prime_from(between(1, _LARGEST_INT))) for _ in range(graph_count)]


def hash_round(
    bits: Array,
    graphs: Sequence[tuple[Array, Array]],
    density: int,
    influence: float,
    seed: int,
    workers: Workers,
) -> Array:
    """Each node draws `density` features from its own and its neighbours'.

    In one draw, each neighbour offers its feature of least hash, under a hash for each of the
    graphs. The node takes the least of the offers and its own features, under two more hashes.
    The draws take the seeds from `seed` on.
    Cost: O(density x (m + the features that are set)).
    """
    node_count, width = bits.shape
    indexes = np.flatnonzero(bits)
    own = (
        indexes.searchsorted(np.arange(node_count + 1) * width),
        (indexes % width).astype(np.uint32),
    )
    degree = sum(len(targets) for _, targets in graphs) / node_count
    workers.expect(density * (len(indexes) * (1 + len(graphs)) + (degree + 1) * node_count))
    # So that, for a typical node, an offer wins `influence` times as often as an own feature.
    offered = width * (1 - (1 - 1 / width) ** degree)
    odds = influence * len(indexes) / node_count / offered if offered else 1.0
    chosen, none = np.zeros((node_count, width + 1), bool), 2 * width
    for first in range(0, density, HASHES_AT_ONCE):
        draws = range(first, min(first + HASHES_AT_ONCE, density))
        hashes = np.array([_hashes(seed + draw, width, len(graphs), odds) for draw in draws])
        order = np.argsort(np.hstack((hashes[:, 1], hashes[:, 0])), kind="stable")
        ranks = np.argsort(order).astype(np.int32)
        as_they_are = np.empty((0, 0), np.int32)
        best = np.full((node_count, len(draws)), none, np.int32)
        workers.map(_lower, node_count, *own, ranks[:, :width].T.copy(), as_they_are, none, best)
        for number, graph in enumerate(graphs, 2):
            picks = np.argsort(hashes[:, number], kind="stable")
            table = np.argsort(picks).astype(np.int32).T.copy()
            offer_ranks = np.take_along_axis(ranks[:, width:], picks, 1)
            offers = np.full_like(best, none)
            workers.map(_lower, node_count, *own, table, offer_ranks, none, offers)
            workers.map(_lower, node_count, *graph, offers, as_they_are, none, best)
        features = np.column_stack((order % width, np.full(len(draws), width)))
        workers.map(_mark, node_count, best, features, chosen)
    return chosen[:, :width]


@kernel
def _lower(
    start: int,
    stop: int,
    offsets: Array,
    items: Array,
    table: Array,
    renamed: Array,
    none: int,
    best: Array,
) -> None:
    """Lower each row of `best` to the least of the table's rows for its items, renamed."""
    width, flat = best.shape[1], table.reshape(-1)
    least = np.empty(width, np.int32)
    for node in range(start, stop):
        least[:] = none
        for edge in edges(offsets, node):
            ahead: Any = min(np.int64(edge) + _AHEAD, len(items) - 1)
            coming = np.int64(items[ahead]) * width
            for column in range(0, width, 16):
                prefetch(flat, coming + column)
            item = items[edge]
            for column in range(width):
                least[column] = min(least[column], table[item, column])
        for column in range(width if len(renamed) and least[0] < none else 0):
            least[column] = renamed[column, np.uint32(least[column])]
        for column in range(width):
            best[node, column] = min(best[node, column], least[column])


@kernel
def _mark(start: int, stop: int, ranks: Array, features: Array, chosen: Array) -> None:
    for node in range(start, stop):
        for column in range(ranks.shape[1]):
            chosen[node, features[column, ranks[node, column]]] = True
