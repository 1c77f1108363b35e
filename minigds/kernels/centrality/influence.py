"""Influence maximisation under independent cascades, by lazy greedy choice.

A simulation fixes which relationships pass influence on, and 64 of them are the bits of a word.
Each has a hub: a node that reaches the hub reaches all that it does, which is counted once, so a
cascade through most of the graph is not walked again from every node.
Cost: O(n(n + m)) for each word at worst, and near O(n + m) where cascades are tiny or meet a hub.
Papers: Leskovec and others, "Cost-effective Outbreak Detection in Networks", 2007; Ohsaka and
others, "Fast and Accurate Influence Maximization on Large Networks with Pruned Monte-Carlo
Simulations", 2014.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, hot_helper, in_place_kernel
from minigds.kernels.runtime.workers import PerThread, Workers, fixed_ranges
from minigds.kernels.structures.adjacency import sort_relationships, sources_of
from minigds.kernels.structures.bits import bit_count, lowest_bit
from minigds.kernels.structures.heap import heap_pop, heap_push
from minigds.kernels.structures.randomness import random_bits

_NONE, _ALL = np.uint64(0), np.uint64(2**64 - 1)
_HUB_TRIALS = 16


class Cascades(NamedTuple):
    """All but the first two have a row for each word of simulations."""

    offsets: Array
    targets: Array
    live: Array  # by relationship
    covered: Array  # by node: where the seeds reach it
    above: Array  # by node: where it reaches the hub
    below: Array  # by node: where the hub reaches it
    remaining: Array  # by simulation: the nodes below the hub that are not covered


class Search(NamedTuple):
    """A thread's scratch arrays. `seen` and `pending` are zero between searches."""

    seen: Array
    pending: Array
    queue: Array
    reached: Array

    @classmethod
    def of(cls, count: int) -> Search:
        return cls(*np.zeros((2, count), np.uint64), *np.empty((2, count), np.uint32))


def live_relationships(
    count: int, simulations: int, probability: float, key: np.uint64, workers: Workers
) -> Array:
    """Bit s of `[w, r]` says if relationship r passes influence on in simulation 64w + s."""
    live = np.full((-(-simulations // 64), count), _ALL)
    if probability < 1:
        workers.map(_draw, live.size, live.reshape(-1), probability, key)
    live[-1] &= _ALL >> np.uint64(-simulations % 64)
    return live


def most_influential(
    offsets: Array, targets: Array, live: Array, simulations: int, wanted: int, workers: Workers
) -> tuple[Array, Array]:
    """The seeds in the order chosen, and the mean number of nodes that each adds."""
    count = len(offsets) - 1
    covered, above, below = np.zeros((3, len(live), count), np.uint64)
    covered[-1] = ~(_ALL >> np.uint64(-simulations % 64))  # simulations that do not exist
    remaining = np.zeros((len(live), 64), np.int64)
    cascades = Cascades(offsets, targets, live, covered, above, below, remaining)
    _choose_hubs(cascades, workers)
    gains, searches = np.empty(count, np.int64), PerThread(lambda: Search.of(count))
    ranges = fixed_ranges(count, 1024)
    workers.map(_first_gains, ranges, cascades, searches, gains, workers.stop, reports=True)
    nodes, seeds = np.argsort(-gains, kind="stable"), np.empty(min(wanted, count), np.int64)
    workers.run(_choose, cascades, searches.of(0), -gains[nodes], nodes, gains, seeds, workers.stop)
    return seeds, gains[seeds] / simulations


def _choose_hubs(cascades: Cascades, workers: Workers) -> None:
    """For each simulation, of the nodes of highest degree, the one that saves the most steps."""
    offsets, targets, live, covered, above, below, remaining = cascades
    count, indexes = len(offsets) - 1, np.arange(len(targets), dtype=float)
    *back, order = sort_relationships(count, targets, sources_of(offsets), indexes, workers)
    backward = Cascades(back[0], back[1], live.take(order.astype(np.int64), 1), *cascades[3:])
    trials = np.argsort(-np.diff(offsets) * np.diff(back[0]), kind="stable")[:_HUB_TRIALS]
    search, bits = Search.of(count), np.uint64(1) << np.arange(64, dtype=np.uint64)
    for word in range(len(live)):
        saved, open_lanes = np.zeros(64, np.int64), ~covered[word, 0]
        for hub in trials.tolist():
            masks, sizes = np.zeros((2, count), np.uint64), np.zeros((2, 64), np.int64)
            for way, mask, size in zip((cascades, backward), masks, sizes, strict=True):
                workers.run(_reach, way, search, word, hub, open_lanes, mask, size)
            better = sizes[0] * sizes[1] > saved
            lanes = bits[better].sum()
            below[word] = below[word] & ~lanes | masks[0] & lanes
            above[word] = above[word] & ~lanes | masks[1] & lanes
            saved[better], remaining[word, better] = (sizes[0] * sizes[1])[better], sizes[0, better]
            open_lanes &= ~bits[saved > count * count // 100].sum()
            if not open_lanes:
                break


@in_place_kernel
def _draw(start: int, stop: int, live: Array, probability: float, key: Any) -> None:
    """Compare 64 random fractions with the probability at once, a binary digit at a time."""
    for index in range(start, stop):
        own, lower, tied, rest, digit = random_bits(key, index), _NONE, _ALL, probability, 0
        while tied and rest > 0:
            bits, rest, digit = random_bits(own, digit), 2 * rest, digit + 1
            if rest >= 1:
                lower, rest = lower | tied & ~bits, rest - 1
            tied &= bits
        live[index] = lower


@hot_helper
def _spread(
    cascades: Cascades, search: Search, word: int, source: Any, lanes: Any, pruned: Any
) -> int:
    """Fill `seen` and `reached`, and give how many nodes that is.

    It enters no covered node, nor one below the hub in the `pruned` simulations.
    """
    offsets, targets, live, covered, _, below, _ = cascades
    seen, pending, queue, reached = search
    lanes &= ~(covered[word, source] | below[word, source] & pruned)
    if not lanes:
        return 0
    seen[source] = pending[source] = lanes
    queue[0] = reached[0] = source
    head, tail, found, count = 0, 1, 1, len(queue)
    while head < tail:
        node = queue[head % count]
        active, pending[node], head = pending[node], _NONE, head + 1
        for edge in edges(offsets, node):
            passed = active & live[word, edge]
            if passed:
                target = targets[edge]
                passed &= ~(seen[target] | covered[word, target] | below[word, target] & pruned)
                if passed:
                    if not seen[target]:
                        reached[found], found = target, found + 1
                    if not pending[target]:
                        queue[tail % count], tail = target, tail + 1
                    seen[target] |= passed
                    pending[target] |= passed
    return found


@hot_helper
def _add_to_lanes(counts: Array, lanes: Any, amount: int) -> None:
    while lanes:
        counts[lowest_bit(lanes)] += amount
        lanes &= lanes - np.uint64(1)


@hot_helper
def _gain(cascades: Cascades, search: Search, node: Any) -> Any:
    """The nodes that this one would add, summed over the simulations."""
    gain = 0
    for word in range(len(cascades.live)):
        pruned = cascades.above[word, node]
        for index in range(_spread(cascades, search, word, node, _ALL, pruned)):
            gain += bit_count(search.seen[search.reached[index]])
            search.seen[search.reached[index]] = _NONE
        pruned &= ~cascades.covered[word, node]
        while pruned:
            gain += cascades.remaining[word, lowest_bit(pruned)]
            pruned &= pruned - np.uint64(1)
    return gain


@in_place_kernel
def _reach(
    cascades: Cascades, search: Search, word: int, hub: int, lanes: Any, masks: Array, sizes: Array
) -> None:
    for index in range(_spread(cascades, search, word, hub, lanes, _NONE)):
        node = search.reached[index]
        masks[node], search.seen[node] = search.seen[node], _NONE
        _add_to_lanes(sizes, masks[node], 1)


@in_place_kernel
def _first_gains(
    start: int, end: int, cascades: Cascades, search: Search, gains: Array, stop: Array
) -> None:
    for node in range(start, end):
        if not stop[0]:
            gains[node] = _gain(cascades, search, node)


@in_place_kernel
def _choose(
    cascades: Cascades,
    search: Search,
    keys: Array,
    nodes: Array,
    gains: Array,
    seeds: Array,
    stop: Array,
) -> None:
    """Gains only fall, so the top of the heap is the best once its own gain proves unchanged."""
    size, chosen = len(nodes), 0
    while chosen < len(seeds) and not stop[0]:
        node, promised = nodes[0], -keys[0]
        size = heap_pop(keys, nodes, size)
        gains[node] = _gain(cascades, search, node)
        if gains[node] < promised:
            size = heap_push(keys, nodes, size, -gains[node], node)
            continue
        seeds[chosen], chosen = node, chosen + 1
        for word in range(len(cascades.live)):
            for index in range(_spread(cascades, search, word, node, _ALL, _NONE)):
                target = search.reached[index]
                lanes, search.seen[target] = search.seen[target], _NONE
                cascades.covered[word, target] |= lanes
                _add_to_lanes(cascades.remaining[word], lanes & cascades.below[word, target], -1)
