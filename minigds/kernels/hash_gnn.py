"""HashGNN: message passing on sets of features, with min-hashing in place of learnt weights.

Paper: Wu, Li, Luo and Nejdl, "Hashing-Accelerated Graph Neural Networks for Link Prediction", 2021.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from minigds.kernels.randomness import random_below, random_bits, random_fraction
from minigds.kernels.runtime import Array, Workers, edges, kernel, prefetch

HASHES_AT_ONCE = 64
_AHEAD = 8  # relationships


def random_features(ids: Array, width: int, count: int, key: np.uint64) -> Array:
    """For each id, `count` distinct features, by Floyd's sampling."""
    bits, rows, keys = np.zeros((len(ids), width), bool), np.arange(len(ids)), random_bits(key, ids)
    for last in range(width - count, width):
        drawn = random_below(keys, np.array([last]), last + 1)
        bits[rows, np.where(bits[rows, drawn], last, drawn)] = True
    return bits


def normal_matrix(height: int, width: int, key: np.uint64) -> Array:
    """Standard normal numbers, by the Box-Muller transform."""
    first, second = random_fraction(key, np.arange(2 * height * width)).reshape(2, height, width)
    return np.asarray(np.sqrt(-2 * np.log1p(-first)) * np.cos(2 * np.pi * second))


def hash_round(
    bits: Array,
    graphs: Sequence[tuple[Array, Array]],
    density: int,
    influence: float,
    key: np.uint64,
    workers: Workers,
) -> Array:
    """Each node draws `density` features from its own and its neighbours'.

    In one draw, each neighbour offers its feature of least hash, under a hash for each of the
    graphs. The node takes the least of the offers and its own features, under two more hashes.
    Cost: O(density x (m + the features that are set)).
    """
    node_count, width = bits.shape
    places = np.flatnonzero(bits)
    own = places.searchsorted(np.arange(node_count + 1) * width), (places % width).astype(np.uint32)
    degree = sum(len(targets) for _, targets in graphs) / node_count
    workers.expect(density * (len(places) * (1 + len(graphs)) + (degree + 1) * node_count))
    # So that, for a typical node, an offer wins `influence` times as often as an own feature.
    offered = width * (1 - (1 - 1 / width) ** degree)
    odds = influence * len(places) / node_count / offered if offered else 0.0
    chosen, none = np.zeros((node_count, width + 1), bool), 2 * width
    for first in range(0, density, HASHES_AT_ONCE):
        keys = random_bits(key, np.arange(first, min(first + HASHES_AT_ONCE, density)))[:, None]
        hashes = -np.log1p(-random_fraction(keys, np.arange(none)))
        hashes[:, width:] /= max(odds, 1e-300) if odds else 1
        order = np.argsort(hashes, kind="stable")  # of own features, and then offered ones
        ranks = np.argsort(order).astype(np.int32)
        as_they_are = np.empty((0, 0), np.int32)
        best = np.full((node_count, len(keys)), none, np.int32)
        workers.map(_lower, node_count, *own, ranks[:, :width].T.copy(), as_they_are, none, best)
        for number, graph in enumerate(graphs if odds else (), 2):
            picks = np.argsort(random_bits(keys, number * width + np.arange(width)))
            table = np.argsort(picks).astype(np.int32).T.copy()
            offer_ranks = np.take_along_axis(ranks[:, width:], picks, 1)
            offers = np.full_like(best, none)
            workers.map(_lower, node_count, *own, table, offer_ranks, none, offers)
            workers.map(_lower, node_count, *graph, offers, as_they_are, none, best)
        features = np.column_stack((order % width, np.full(len(keys), width)))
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
