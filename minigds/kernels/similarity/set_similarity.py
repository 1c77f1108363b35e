"""The most similar sets of each set, through an inverted index. A set is a node's targets."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, helper, hot_helper, kernel, widened
from minigds.kernels.runtime.workers import PerThread, Workers
from minigds.kernels.similarity.gds_top_k import insert
from minigds.kernels.structures.adjacency import Adjacency, sources_of, transpose
from minigds.kernels.structures.bits import bit, lowest_bit

METRICS = ("JACCARD", "OVERLAP", "COSINE")
PAIRS_PER_BATCH = 1 << 21
_JACCARD, _OVERLAP, _COSINE = range(3)
_STEPS_PER_RANGE = 1 << 19
_NO_ITEM = 1 << 32
_ROUNDING = 1e-9  # more than the order of a sum can change a score
_LONGEST_MERGE = 1024  # items, or 16 times the source's, so that hubs cost no more than others


class _VisitOrder(NamedTuple):
    """Sort keys that put a source's targets in the order in which GDS offers them.

    A target below the source's pivot has its position as key, and any other has
    `late_keys[target]`, which is above all positions. `keys[starts[u]:stops[u]]` are the keys of
    both kinds of the targets in the group of `u`, ascending.
    """

    groups: Array
    starts: Array
    stops: Array
    keys: Array
    node_of_key: Array
    late_keys: Array
    pivots: Array


def similar_sets(
    sets: Adjacency,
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
    """Each source's `count` best targets in its group, as batches of sources, targets and scores.

    Weighted sets must be sorted. Pairs that share nothing are never compared: if the cutoff admits
    their zeros, the lowest positions fill up the list. `symmetric` says that `u` holds `v` just
    when `v` holds `u`.

    Ties depend on the order in which targets are offered (see `gds_top_k`), which is by position.
    Given an `order` of all nodes and a pivot for each, only those below the source's pivot go by
    position, and the rest follow in that order. With `stable`, the earlier target wins every tie.

    Cost: O(sum over items of the sources times the targets that hold it), and O(n + m) space beside
    the result.
    """
    sizes = np.diff(sets.offsets)
    own_inverse = symmetric and not len(sets.weights) and not sizes[~is_target].any()
    inverted = sets if own_inverse else _inverted_index(sets, is_target, workers)
    steps = _sums(np.diff(inverted.offsets).take(sets.targets), sets.offsets)[sources]
    totals: Array = sizes.astype(np.float64)
    if len(sets.weights):
        powers = sets.weights**2 if metric == "COSINE" else sets.weights
        totals = np.bincount(sources_of(sets.offsets), powers, len(sizes))
    if metric == "COSINE":
        totals = np.sqrt(totals)
    count = min(count, int(is_target.sum()))
    room = np.minimum(steps, count) if cutoff > 0 else np.full(len(sources), count)
    visit_order = _visit_order(groups, is_target, order)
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
    arguments = (sources, room, sets, inverted, totals), visit_order, rule, scratch
    ranges = _cuts(costs, _STEPS_PER_RANGE)
    for start, stop in itertools.pairwise(_cuts(np.cumsum(room), PAIRS_PER_BATCH)):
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


def _inverted_index(sets: Adjacency, is_target: Array, workers: Workers) -> Adjacency:
    """For each item, the targets that hold it."""
    sizes = np.diff(sets.offsets)
    kept = np.repeat(is_target, sizes)
    offsets = np.concatenate(([0], np.cumsum(sizes * is_target)))
    further_items = max(int(sets.targets.max(initial=0)) + 1 - len(sizes), 0)
    offsets = np.pad(offsets, (0, further_items), "edge")  # as `transpose` takes a square matrix
    offsets, nodes, order = transpose(offsets, sets.targets[kept], workers)
    return Adjacency(
        offsets, nodes, sets.weights[kept][order] if len(sets.weights) else sets.weights
    )


def _visit_order(
    groups: Array | None, is_target: Array, order: tuple[Array, Array] | None
) -> _VisitOrder:
    count = len(is_target)
    late, pivots = order or (np.empty(0, np.int64), np.full(count, count))
    node_of_key = np.concatenate((np.arange(count), late)).astype(np.uint32)
    keys = np.flatnonzero(is_target[node_of_key])
    keys = keys[(keys >= count) | (keys < pivots.max(initial=0))]
    schedule = node_of_key, count + np.argsort(late), pivots
    if groups is None:
        zeros = np.zeros(count, np.int64)
        return _VisitOrder(zeros, zeros, zeros + len(keys), keys, *schedule)
    keys = keys[np.argsort(groups[node_of_key[keys]], kind="stable")]
    starts, stops = (groups[node_of_key[keys]].searchsorted(groups, s) for s in ("left", "right"))
    return _VisitOrder(groups, starts, stops, keys, *schedule)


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
def _merged_jaccard(sets: Adjacency, node: Any, other: Any) -> float:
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
            at = np.uint64(group * 64 + lowest_bit(used))
            word, words[at] = words[at], 0
            while word:
                nodes[written] = np.int64(at) * 64 + lowest_bit(word)
                word, written = word & (word - one), written + one
            used &= used - one


@kernel
def _rank(
    start: int,
    stop: int,
    job: tuple[Array, Array, Adjacency, Adjacency, Array],
    visit_order: _VisitOrder,
    rule: tuple[int, float, float, bool],
    scratch: tuple[Array, Array, Array, Array, Array],
) -> tuple[Array, Array, Array]:
    sources, room, sets, inverted, totals = job
    metric, cutoff, sign, stable = rule
    shared, sums, touched, words, used_words = scratch
    offsets, items, weights = sets
    holder_offsets, holder_nodes, holder_weights = inverted
    groups, starts, stops, keys, node_of_key, late_keys, pivots = visit_order
    weighted, capacity, written = len(weights) > 0, 0, 0
    merges = weighted and metric == _JACCARD
    for at in range(start, stop):
        capacity += room[at]
    counts = np.zeros(stop - start, np.int64)
    targets, scores = np.empty(capacity, np.int32), np.empty(capacity, np.float64)
    for at in range(start, stop):
        node, size, met = sources[at], room[at], np.uint64(0)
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
        for index in range(np.int64(met) if len(late_keys) else 0):
            if touched[index] >= pivot:
                touched[index] = late_keys[touched[index]]
        cursor, zeros = starts[node], size if cutoff <= 0 else 0
        while zeros > 0 and cursor < stops[node]:
            other = node_of_key[keys[cursor]]
            is_due = (other < pivot) == (keys[cursor] == other)
            if is_due and shared[other] == 0 and other != node:
                touched[met] = keys[cursor]
                met, zeros = met + np.uint64(1), zeros - 1
            cursor += 1
        _sort_distinct(touched, met, words, used_words)
        best_scores, best_nodes = scores[written : written + size], targets[written:]
        total, threshold, filled = totals[node], -np.inf, 0
        longest = max(_LONGEST_MERGE, 16 * (offsets[node + 1] - offsets[node]))
        for index in range(met):
            other = node_of_key[touched[index]] if len(late_keys) else touched[index]
            common, shared[other] = np.float64(shared[other]), 0
            if weighted:
                common, sums[other] = sums[other], 0.0
            score = _score(metric, common, total, totals[other])
            if merges and sign * score > threshold - _ROUNDING and score > cutoff - _ROUNDING:
                is_short = offsets[np.int64(other) + 1] - offsets[other] <= longest
                score = _merged_jaccard(sets, node, np.int64(other)) if is_short else score
            wanted = sign * score > threshold and score >= cutoff
            if wanted and other != node and groups[other] == groups[node]:
                filled = insert(best_scores, best_nodes, filled, sign * score, other, stable)
                threshold = best_scores[size - 1] if filled == size else threshold
        counts[at - start], written = filled, written + filled
    return counts, targets[:written], sign * scores[:written]
