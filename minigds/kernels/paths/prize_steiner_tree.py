"""Prize-collecting Steiner tree: grow a forest by the primal-dual (moat) method, then prune it.

Papers: Goemans and Williamson, "A General Approximation Technique for Constrained Forest
Problems", 1995; Hegde, Indyk and Schmidt, "A Fast, Adaptive Variant of the Goemans-Williamson
Scheme for the Prize-Collecting Steiner Tree Problem", 2014; for the pruning, Johnson, Minkoff and
Phillips, "The Prize Collecting Steiner Tree Problem: Theory and Practice", 2000.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper, kernel, widened
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.heap import heap_pop, heap_push
from minigds.kernels.structures.pairing_heap import lower, meld, new_heaps, without_top

_TIGHT = 2.0**-40


def prize_tree(ends: Array, weights: Array, prizes: Array, workers: Workers) -> tuple[Array, Array]:
    """Each node's parent, or -1 outside the tree, and the weight to it. The root is its own.

    Edge `e` joins `ends[2 * e]` and `ends[2 * e + 1]`. Cost: O(m log m).
    """
    shares = np.repeat(weights / 2, 2)
    chosen = workers.run(_grow, ends, weights, prizes, shares, *new_heaps(len(ends)), workers.stop)
    return workers.run(_prune, ends, weights, prizes, chosen)


@hot_helper
def _cluster(leaders: Array, shifts: Array, start: Any) -> tuple[int, float]:
    """A node's cluster, and what to add to that cluster's clock to get the node's moats."""
    node = widened(start)
    shift = shifts[node]
    while leaders[node] != node:
        node = widened(leaders[node])
        shift += shifts[node]
    return node, shift


@hot_helper
def _next_event(keys: Array, top: int, spent: float) -> float:
    return spent if top < 0 else min(spent, keys[top])


@kernel
def _grow(
    ends: Array,
    weights: Array,
    prizes: Array,
    shares: Array,
    keys: Array,
    links: Array,
    stop: Array,
) -> Array:
    """The edges of the forest. Each end of an edge waits until its moats cover its share.

    A cluster's clock is the time while it grows, and stands at `spent` once its prizes are.
    """
    count = len(prizes)
    leaders, sizes, tops = np.arange(count), np.ones(count, np.int64), np.full(count, -1, np.int64)
    shifts, spent, due = np.zeros(count), prizes.copy(), np.zeros(count)
    growing, chosen = np.ones(count, np.bool_), np.empty(count, np.int64)
    times, clusters = np.empty(2 * count + 4), np.empty(2 * count + 4, np.int64)
    for half in range(len(ends)):
        keys[half] = shares[half]
        tops[ends[half]] = meld(keys, links, tops[ends[half]], half)
    size, active, joins = len(times), count, 0
    while active > 1 and not stop[0]:
        if size + 2 > len(times):  # fill the queue, or rid it of stale entries
            size = 0
            for node in range(count):
                if growing[node]:
                    due[node] = _next_event(keys, tops[node], spent[node])
                    size = heap_push(times, clusters, size, due[node], node)
        now, own = times[0], clusters[0]
        size = heap_pop(times, clusters, size)
        if not growing[own] or now != due[own]:
            continue
        half = tops[own]
        if half < 0 or keys[half] > spent[own]:
            growing[own] = False
            active -= 1
            continue
        tops[own] = without_top(keys, links, half)
        other, shift = _cluster(leaders, shifts, ends[half ^ 1])
        if other != own:
            clock = now if growing[other] else spent[other]
            gap = shares[half ^ 1] - (shift + clock)
            if gap > _TIGHT * (weights[half >> 1] + now):
                theirs = gap / 2 if growing[other] else 0.0
                shares[half] += gap - theirs
                shares[half ^ 1] -= gap - theirs
                keys[half] = now + (gap - theirs)
                tops[own] = meld(keys, links, tops[own], half)
                tops[other] = lower(keys, links, tops[other], half ^ 1, clock + gap, clock + theirs)
                if growing[other] and clock + theirs < due[other]:
                    due[other] = _next_event(keys, tops[other], spent[other])
                    size = heap_push(times, clusters, size, due[other], other)
            else:
                chosen[joins] = half >> 1
                joins += 1
                active -= 1 if growing[other] else 0
                shifts[other] -= now - clock
                if tops[other] >= 0:
                    keys[tops[other]] += now - clock
                until = spent[own] + (spent[other] - clock)
                top = meld(keys, links, tops[own], tops[other])
                if sizes[own] < sizes[other]:
                    own, other = other, own
                leaders[other], growing[other], growing[own] = own, False, True
                spent[own], tops[own] = until, top
                shifts[other] -= shifts[own]
                sizes[own] += sizes[other]
        due[own] = _next_event(keys, tops[own], spent[own])
        size = heap_push(times, clusters, size, due[own], own)
    return chosen[:joins]


@kernel
def _prune(ends: Array, weights: Array, prizes: Array, chosen: Array) -> tuple[Array, Array]:
    """The best subtree of the forest, found by folding each leaf into its neighbour."""
    count = len(prizes)
    degrees, remaining = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for edge in chosen:
        for half in range(2 * edge, 2 * edge + 2):
            degrees[ends[half]] += 1
            remaining[ends[half]] ^= half  # a leaf is left with its one edge
    gains, order = prizes.copy(), np.empty(count, np.int64)
    leaves, queued, taken, folded = np.empty(count, np.int64), 0, 0, 0
    for node in range(count):
        if degrees[node] == 1:
            leaves[queued], queued = node, queued + 1
    while taken < queued:  # first in, first out, which leaves the root where GDS has it
        node, taken = leaves[taken], taken + 1
        if degrees[node] == 1:
            half = remaining[node]
            above = widened(ends[half ^ 1])
            gains[above] += max(gains[node] - weights[half >> 1], 0.0)
            degrees[node], order[folded], folded = 0, node, folded + 1
            degrees[above] -= 1
            remaining[above] ^= half ^ 1
            if degrees[above] == 1:
                leaves[queued], queued = above, queued + 1
    parents, own = np.full(count, -1, np.int32), np.zeros(count)
    root = gains.argmax()
    parents[root] = root
    for index in range(folded - 1, -1, -1):
        node = order[index]
        half = remaining[node]
        if parents[ends[half ^ 1]] >= 0 and gains[node] > weights[half >> 1]:
            parents[node], own[node] = ends[half ^ 1], weights[half >> 1]
    return parents, own
