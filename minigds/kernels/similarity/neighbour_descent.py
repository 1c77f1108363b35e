"""NN-descent: approximate nearest neighbours, found among the neighbours' neighbours.

In a round each node reads the lists of the last round and changes only its own, so threads cannot
affect the result.

Paper: Dong, Charikar and Li, "Efficient K-Nearest Neighbor Graph Construction for Generic
Similarity Measures", 2011.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigds.kernels.runtime.jit import Array, kernel
from minigds.kernels.runtime.workers import PerThread, Workers, fixed_ranges
from minigds.kernels.similarity.feature_similarity import Features, similarity
from minigds.kernels.structures.randomness import random_below, random_bits
from minigds.kernels.structures.top_k import VACANT, new_top_k, offer

_NODES_PER_RANGE = 1024


def list_size(count: int) -> int:
    return count + 6


def descend(
    features: Features,
    sources: Array,
    targets: Array,
    count: int,
    random_joins: int,
    key: np.uint64,
    workers: Workers,
) -> Iterator[tuple[Array, int, int]]:
    """After each round: every node's candidates, how many are new, and the pairs compared."""
    node_count, size = len(features.numbers), list_size(count)
    active = np.union1d(sources, targets)
    bounds = fixed_ranges(len(active), _NODES_PER_RANGE)
    scores, nodes = new_top_k(node_count, size)
    links = np.full((node_count, 2 * size), VACANT, np.int32)
    fresh = np.zeros(links.shape, np.bool_)
    seen = PerThread(lambda: np.full(node_count, -1, np.int64))
    for number in range(2**31):
        draws = random_joins if number else 2 * size
        lists = scores, nodes, links, fresh
        arguments = features, active, targets, lists, draws, key, number, seen
        pairs = sum(workers.map(_improve, bounds, *arguments))
        yield nodes, workers.run(_link, nodes, targets, key, number, links, fresh), pairs


@kernel
def _improve(
    start: int,
    stop: int,
    features: Features,
    active: Array,
    targets: Array,
    lists: tuple[Array, Array, Array, Array],
    draws: int,
    key: np.uint64,
    number: int,
    seen: Array,
) -> int:
    scores, nodes, links, fresh = lists
    size, width, pairs = nodes.shape[1], links.shape[1], 0
    pending = np.empty(width * (width + 1) + draws + 1, np.int64)
    for node in active[start:stop]:
        stamp = number * len(seen) + node
        seen[node], count = stamp, 0
        for index in range(size):
            if nodes[node, index] != VACANT:
                seen[nodes[node, index]] = stamp
        for index in range(width):
            near = np.int64(links[node, index])
            for further in range(-1, width if near != VACANT else -1):
                other = near if further < 0 else np.int64(links[near, further])
                if other != VACANT and (fresh[node, index] or fresh[near, further]):
                    pending[count] = other
                    count += seen[other] != stamp
                    seen[other] = stamp
        for draw in range(draws):
            other = targets[random_below(random_bits(key, stamp), draw, len(targets))]
            pending[count] = other
            count += seen[other] != stamp
            seen[other] = stamp
        for other in pending[:count]:
            offer(scores, nodes, node, size, similarity(features, node, other), other)
        pairs += count
    return pairs


@kernel
def _link(
    nodes: Array, targets: Array, key: np.uint64, number: int, links: Array, fresh: Array
) -> int:
    """Give each node its list and a fair sample of the targets that list it; mark what is new."""
    size, changes = nodes.shape[1], 0
    for node in range(len(nodes)):
        for index in range(size):
            known = False
            for earlier in range(size):
                known |= links[node, earlier] == nodes[node, index]
            fresh[node, index] = not known
            changes += not known
        for index in range(size):
            links[node, index], links[node, size + index] = nodes[node, index], VACANT
    listings = np.zeros(len(nodes), np.int64)
    for node in targets:
        own_key = random_bits(key, number * len(nodes) + node)
        for index in range(size):
            other = nodes[node, index]
            if other != VACANT:
                slot = listings[other]
                listings[other] += 1
                slot = slot if slot < size else random_below(own_key, index, slot + 1)
                if slot < size:
                    links[other, size + slot], fresh[other, size + slot] = node, fresh[node, index]
    return changes
