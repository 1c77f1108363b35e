"""Counting the cliques of every size without listing them.

From each node, a search with pivots ends in leaves of held nodes and optional ones: the held ones
with any choice of the optional ones are a clique, and each clique arises once.
Cost: O(n a^2 3^(a/3)) at worst, where no node has more than a neighbours of higher degree.
Paper: Jain and Seshadhri, "The Power of Pivoting for Exact Clique Counting", 2020.
"""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from minigds.kernels.community.core_numbers import core_numbers
from minigds.kernels.community.triangles import upward_graph
from minigds.kernels.runtime.jit import Array, edges, hot_helper, kernel
from minigds.kernels.runtime.workers import PerThread, Workers, balanced_ranges
from minigds.kernels.structures.bits import bit, bit_count, lowest_bit

LARGEST = 66  # a clique of more nodes alone holds more smaller ones than an int64 can count
_SMALLEST = 3
_FULL = 2**63 - 1


def count_cliques(
    offsets: Array, targets: Array, workers: Workers
) -> tuple[Array, Array, list[int]]:
    """The cliques of 3, 4... nodes in a symmetric graph: by node, as offsets and counts, and all.

    Raises OverflowError if a count does not fit an int64.
    """
    node_count = len(offsets) - 1
    workers.expect(float(np.square(np.diff(offsets), dtype=float).sum()))
    upward = upward_graph(offsets, targets, np.zeros(node_count, bool), workers)
    workers.expect(20 * float(np.square(np.diff(upward[0])).sum()))
    largest = np.minimum(workers.run(core_numbers, offsets, targets) + 1, LARGEST)
    slots = np.append(0, np.maximum(largest - _SMALLEST + 1, 0).cumsum())
    sums = PerThread(
        lambda: (
            slots,
            np.zeros(slots[-1], np.int64),
            np.zeros(LARGEST + 1, np.int64),
            _binomials(),
        )
    )
    indexes = PerThread(lambda: np.full(node_count, -1, np.int32))
    ranges = balanced_ranges(upward[0], 64 + len(targets) // 20_000)
    workers.map(_count, ranges, *upward, sums, indexes, workers.stop, reports=True)
    _, counts, totals, _ = zip(*sums.made.values(), strict=True)
    overall = [sum(map(int, column)) for column in zip(*totals, strict=True)]
    if max(overall) >= _FULL:  # no node's count is larger than the total
        raise OverflowError
    summed = functools.reduce(np.add, counts)
    found = np.flatnonzero(summed)
    return found.searchsorted(slots), summed[found], [total for total in overall if total]


@functools.cache
def _binomials() -> Array:
    return np.array([[math.comb(n, k) for k in range(LARGEST + 1)] for n in range(LARGEST + 1)])


@hot_helper
def _pivot(adjacent: Array, candidates: Array, level: int, words: int) -> Any:
    """The candidate with the most neighbours among them, or -1 if there are none."""
    best, most, others = -1, -1, -1
    for word in range(words):
        others += bit_count(candidates[level, word])
    for word in range(words):
        left = candidates[level, word]
        while left:
            member, degree = 64 * word + lowest_bit(left), 0
            left &= left - np.uint64(1)
            for other in range(words):
                degree += bit_count(adjacent[member, other] & candidates[level, other])
            if degree == others:
                return member
            if degree > most:
                best, most = member, degree
    return best


@hot_helper
def _tally(path: Array, optional: Array, size: int, sums: tuple[Array, ...]) -> None:
    slots, counts, totals, binomials = sums
    free = 0
    for index in range(size):
        free += optional[index]
    held = size - free
    for members in range(max(held, _SMALLEST), size + 1):
        ways = binomials[free, members - held]
        totals[members] = min(totals[members], _FULL - ways) + ways
    for index in range(size):
        first, own = slots[path[index]] - _SMALLEST, optional[index]
        for members in range(max(held + own, _SMALLEST), size + 1):
            counts[first + members] += binomials[free - own, members - held - own]


@kernel
def _count(
    start: int,
    end: int,
    offsets: Array,
    targets: Array,
    sums: tuple[Array, ...],
    indexes: Array,
    stop: Array,
) -> None:
    """Sets of a node's upward neighbours are bits. Level i has chosen `path[:i + 1]`."""
    widest, totals = 0, sums[2]
    for node in range(start, end):
        widest = max(widest, offsets[node + 1] - offsets[node])
    adjacent = np.empty((widest, widest // 64 + 1), np.uint64)
    candidates = np.empty((LARGEST + 1, widest // 64 + 1), np.uint64)
    pivots, path = np.empty(LARGEST + 1, np.int64), np.empty(LARGEST + 1, np.int64)
    optional = np.zeros(LARGEST + 1, np.int64)
    for node in range(start, end):
        first, degree = offsets[node], offsets[node + 1] - offsets[node]
        if degree < _SMALLEST - 1:
            continue
        words = (degree + 63) // 64
        for word in range(words):
            candidates[0, word] = 0
        for member in range(degree):
            indexes[targets[first + member]] = member
            for word in range(words):
                adjacent[member, word] = 0
        for member in range(degree):
            for edge in edges(offsets, targets[first + member]):
                other = np.int64(indexes[targets[edge]])
                if other >= 0:
                    adjacent[member, other >> 6] |= bit(other & 63)
                    adjacent[other, member >> 6] |= bit(member & 63)
                    candidates[0, other >> 6] |= bit(other & 63)
                    candidates[0, member >> 6] |= bit(member & 63)
        for member in range(degree):
            indexes[targets[first + member]] = -1

        path[0], pivots[0] = node, _pivot(adjacent, candidates, 0, words)
        level = 0 if pivots[0] >= 0 else -1
        while level >= 0:
            if stop[0] or totals[0]:
                return
            member = -1
            for word in range(words):
                branches = candidates[level, word] & ~adjacent[pivots[level], word]
                if branches:
                    member = 64 * word + lowest_bit(branches)
                    break
            if member < 0:
                level -= 1
                continue
            if level + 2 > LARGEST:
                totals[0] = _FULL
                return
            candidates[level, member >> 6] ^= bit(member & 63)
            for word in range(words):
                candidates[level + 1, word] = candidates[level, word] & adjacent[member, word]
            path[level + 1], optional[level + 1] = targets[first + member], member == pivots[level]
            pivots[level + 1] = _pivot(adjacent, candidates, level + 1, words)
            if pivots[level + 1] >= 0:
                level += 1
            else:
                _tally(path, optional, level + 2, sums)
