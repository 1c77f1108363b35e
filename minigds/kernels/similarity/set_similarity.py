"""The most similar sets of each set, found through the items that they share."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.workers import (
    Array,
    PerThread,
    Workers,
    edges,
    helper,
    hot_helper,
    kernel,
    widened,
)
from minigds.kernels.similarity.best_lists import insert
from minigds.kernels.structures.adjacency import transpose
from minigds.kernels.structures.bits import bit, lowest_bit

METRICS = ("JACCARD", "OVERLAP", "COSINE")
PAIRS_PER_WAVE = 1 << 21
_JACCARD, _OVERLAP, _COSINE = range(3)
_STEPS_PER_RANGE = 1 << 19
_NO_ITEM = 1 << 32
_ROUNDING = 1e-9  # more than the order of a sum can change a score
_LONGEST_MERGE = 1024  # items, or 16 times the source's, so that hubs cost no more than others


class Sets(NamedTuple):
    """Set `u` is `items[offsets[u]:offsets[u + 1]]`. If weighted, its items ascend."""

    offsets: Array
    items: Array
    weights: Array  # empty if there are none


class _Peers(NamedTuple):
    """Each target has an early turn, its position, and a late one. `of_turn` names the target.

    A source meets those below its pivot in their early turn, and the others in their late one.
    `turns[starts[u]:stops[u]]` are those of the targets in the group of `u`, ascending.
    """

    groups: Array
    starts: Array
    stops: Array
    turns: Array
    of_turn: Array
    late_turns: Array
    pivots: Array


def similar_sets(
    sets: Sets,
    sources: Array,
    is_target: Array,
    metric: str,
    count: int,
    cutoff: float,
    workers: Workers,
    worst: bool = False,
    groups: Array | None = None,
    symmetric: bool = False,
    order: tuple[Array, Array] | None = None,
    stable: bool = False,
) -> Iterator[tuple[Array, Array, Array]]:
    """Each source's `count` best targets in its group, as waves of sources, targets and scores.

    Cost: O(sum over items of the sources times the targets that hold it), and O(n + m) space
    beside the result. Pairs that share nothing are never compared: if the cutoff lets their
    zeros in, the lowest positions fill up the list. Targets are offered to a list of `best_lists`
    by ascending position; or, given an `order` of all nodes and a pivot for each, only those below
    the source's pivot are, and the rest follow in that order. With `symmetric`, `u` holds `v` just
    when `v` holds `u`. With `stable`, the earlier target wins every tie.
    """
    sizes = np.diff(sets.offsets)
    own_inverse = symmetric and not len(sets.weights) and not sizes[~is_target].any()
    holders = sets if own_inverse else _holders(sets, is_target, workers)
    steps = _sums(np.diff(holders.offsets).take(sets.items), sets.offsets)[sources]
    totals: Array = sizes.astype(np.float64)
    if len(sets.weights):
        powers = sets.weights**2 if metric == "COSINE" else sets.weights
        totals = np.bincount(np.repeat(np.arange(len(sizes)), sizes), powers, len(sizes))
    if metric == "COSINE":
        totals = np.sqrt(totals)
    count = min(count, int(is_target.sum()))
    room = np.minimum(steps, count) if cutoff > 0 else np.full(len(sources), count)
    peers = _peers(groups, is_target, order)
    costs = np.cumsum(steps + 8 * room)
    workers.expect(costs[-1] if len(costs) else 0)
    scratch = PerThread(
        lambda: (
            np.zeros(len(sizes), np.uint32),
            np.zeros(len(sizes) if len(sets.weights) else 0),
            np.empty(len(sizes) + 1, np.uint32),
            np.zeros(len(sizes) // 32 + 1, np.uint64),
            np.zeros(len(sizes) // 2048 + 1, np.uint64),
        )
    )
    rule = METRICS.index(metric), cutoff, -1.0 if worst else 1.0, stable
    arguments = sources, room, sets, holders, totals, peers, rule, scratch
    ranges = _cuts(costs, _STEPS_PER_RANGE)
    for start, stop in itertools.pairwise(_cuts(np.cumsum(room), PAIRS_PER_WAVE)):
        bounds = np.unique(ranges.clip(start, stop))
        counts, targets, scores = map(
            np.concatenate, zip(*workers.map(_rank, bounds, *arguments), strict=True)
        )
        workers.progress(stop / len(sources))
        yield np.repeat(sources[start:stop].astype(np.int32), counts), targets, scores


def _sums(values: Array, offsets: Array) -> Array:
    sums, filled = np.zeros(len(offsets) - 1, np.int64), np.diff(offsets) > 0
    sums[filled] = np.add.reduceat(values, offsets[:-1][filled])
    return sums


def _cuts(running_totals: Array, step: int) -> Array:
    inner = np.flatnonzero(np.diff(running_totals // step)) + 1
    return np.unique(np.concatenate(([0], inner, [len(running_totals)])))


def _holders(sets: Sets, is_target: Array, workers: Workers) -> Sets:
    """For each item, the targets that hold it."""
    sizes = np.diff(sets.offsets)
    kept = np.repeat(is_target, sizes)
    offsets = np.concatenate(([0], np.cumsum(sizes * is_target)))
    further_items = max(int(sets.items.max(initial=0)) + 1 - len(sizes), 0)
    offsets = np.pad(offsets, (0, further_items), "edge")  # as `transpose` takes a square matrix
    offsets, nodes, order = transpose(offsets, sets.items[kept], workers)
    return Sets(offsets, nodes, sets.weights[kept][order] if len(sets.weights) else sets.weights)


def _peers(groups: Array | None, is_target: Array, order: tuple[Array, Array] | None) -> _Peers:
    count = len(is_target)
    late, pivots = order or (np.empty(0, np.int64), np.full(count, count))
    of_turn = np.concatenate((np.arange(count), late)).astype(np.uint32)
    turns = np.flatnonzero(is_target[of_turn])
    turns = turns[(turns >= count) | (turns < pivots.max(initial=0))]
    schedule = of_turn, count + np.argsort(late), pivots
    if groups is None:
        zeros = np.zeros(count, np.int64)
        return _Peers(zeros, zeros, zeros + len(turns), turns, *schedule)
    turns = turns[np.argsort(groups[of_turn[turns]], kind="stable")]
    starts, stops = (groups[of_turn[turns]].searchsorted(groups, s) for s in ("left", "right"))
    return _Peers(groups, starts, stops, turns, *schedule)


@helper
def _score(metric: int, shared: Any, total: Any, other_total: Any) -> Any:
    if metric == _JACCARD:
        divisor = total + other_total - shared
    elif metric == _OVERLAP:
        divisor = min(total, other_total)
    else:
        divisor = total * other_total
    return shared / divisor if divisor > 0 else 0.0


@hot_helper
def _merged_jaccard(sets: Sets, node: Any, other: Any) -> float:
    """Weighted Jaccard summed item by item, which rounds, and so ties, as in GDS."""
    offsets, items, weights = sets
    own, theirs, least, most = offsets[node], offsets[other], 0.0, 0.0
    while own < offsets[node + 1] or theirs < offsets[other + 1]:
        item = np.int64(items[own]) if own < offsets[node + 1] else _NO_ITEM
        other_item = np.int64(items[theirs]) if theirs < offsets[other + 1] else _NO_ITEM
        weight = weights[own] if item <= other_item else 0.0
        other_weight = weights[theirs] if other_item <= item else 0.0
        least, most = least + min(weight, other_weight), most + max(weight, other_weight)
        own, theirs = own + (item <= other_item), theirs + (other_item <= item)
    return least / most if most > 0 else 0.0


@hot_helper
def _sort_distinct(nodes: Array, count: Any, words: Array, used_words: Array) -> None:
    """Sort the first nodes through a bitmap of two levels, which is left clear again."""
    first, last = len(used_words), 0
    for index in range(count):
        node = widened(nodes[index])
        words[np.uint64(node >> 6)] |= bit(node & 63)
        used_words[np.uint64(node >> 12)] |= bit(node >> 6 & 63)
        first, last = min(first, node >> 12), max(last, node >> 12)
    written, one = np.uint64(0), np.uint64(1)
    for group in range(first, last + 1):
        used, used_words[group] = used_words[group], 0
        while used:
            place = np.uint64(group * 64 + lowest_bit(used))
            word, words[place] = words[place], 0
            while word:
                nodes[written] = np.int64(place) * 64 + lowest_bit(word)
                word, written = word & (word - one), written + one
            used &= used - one


@kernel
def _rank(
    start: int,
    stop: int,
    sources: Array,
    room: Array,
    sets: Sets,
    holders: Sets,
    totals: Array,
    peers: _Peers,
    rule: tuple[int, float, float, bool],
    scratch: tuple[Array, Array, Array, Array, Array],
) -> tuple[Array, Array, Array]:
    metric, cutoff, sign, stable = rule
    shared, sums, touched, words, used_words = scratch
    offsets, items, weights = sets
    holder_offsets, holder_nodes, holder_weights = holders
    groups, first_peers, last_peers, turns, of_turn, late_turns, pivots = peers
    weighted, capacity, written = len(weights) > 0, 0, 0
    merges = weighted and metric == _JACCARD
    for place in range(start, stop):
        capacity += room[place]
    counts = np.zeros(stop - start, np.int64)
    targets, scores = np.empty(capacity, np.int32), np.empty(capacity, np.float64)
    for place in range(start, stop):
        node, size, met = sources[place], room[place], np.uint64(0)
        if size == 0:
            continue
        for edge in edges(offsets, node):
            for holding in edges(holder_offsets, items[edge]):
                other = holder_nodes[holding]
                touched[met] = other
                met += np.uint64(shared[other] == 0)
                shared[other] += np.uint32(1)
            if weighted:
                for holding in edges(holder_offsets, items[edge]):
                    own, theirs = weights[edge], holder_weights[holding]
                    part = own * theirs if metric == _COSINE else min(own, theirs)
                    sums[holder_nodes[holding]] += part
        pivot = pivots[node]
        for index in range(np.int64(met) if len(late_turns) else 0):
            if touched[index] >= pivot:
                touched[index] = late_turns[touched[index]]
        peer, zeros = first_peers[node], size if cutoff <= 0 else 0
        while zeros > 0 and peer < last_peers[node]:
            other = of_turn[turns[peer]]
            is_due = (other < pivot) == (turns[peer] == other)
            if is_due and shared[other] == 0 and other != node:
                touched[met] = turns[peer]
                met, zeros = met + np.uint64(1), zeros - 1
            peer += 1
        _sort_distinct(touched, met, words, used_words)
        best_scores, best_nodes = scores[written : written + size], targets[written:]
        total, bar, filled = totals[node], -np.inf, 0
        longest = max(_LONGEST_MERGE, 16 * (offsets[node + 1] - offsets[node]))
        for index in range(met):
            other = of_turn[touched[index]] if len(late_turns) else touched[index]
            common, shared[other] = np.float64(shared[other]), 0
            if weighted:
                common, sums[other] = sums[other], 0.0
            score = _score(metric, common, total, totals[other])
            if merges and sign * score > bar - _ROUNDING and score > cutoff - _ROUNDING:
                is_short = offsets[np.int64(other) + 1] - offsets[other] <= longest
                score = _merged_jaccard(sets, node, np.int64(other)) if is_short else score
            wanted = sign * score > bar and score >= cutoff
            if wanted and other != node and groups[other] == groups[node]:
                filled = insert(best_scores, best_nodes, filled, sign * score, other, stable)
                bar = best_scores[size - 1] if filled == size else bar
        counts[place - start], written = filled, written + filled
    return counts, targets[:written], sign * scores[:written]
