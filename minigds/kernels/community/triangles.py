"""Triangles of a symmetric graph. Parallel relationships and self-loops add none.

Each relationship is kept only towards its end of higher degree, so that a triangle is found once,
and no node has more than sqrt(2m) to look through. Cost: O(m^1.5) time, O(n + m) space.
Paper: Schank and Wagner, "Finding, Counting and Listing All Triangles in Large Graphs", 2005.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterator

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, in_place_kernel, kernel, nodes, prefetch
from minigds.kernels.runtime.workers import PerThread, Workers, balanced_ranges

_BATCH = 1 << 16


def upward_graph(
    offsets: Array, targets: Array, excluded: Array, workers: Workers
) -> tuple[Array, Array]:
    # Two bytes a node stay in the cache. Few nodes can have a degree that does not fit.
    ranks, ends = np.empty(len(excluded), np.uint16), np.empty(len(offsets), np.int64)
    workers.run(_rank, offsets, excluded, ranks)
    ranges = balanced_ranges(offsets, 8)
    pieces = workers.map(_keep_upward, ranges, offsets, targets, ranks, ends[1:])
    ends[0] = 0
    for start, stop in itertools.pairwise(ranges):
        ends[start + 1 : stop + 1] += ends[start]
    workers.expect(sum(pairs for _, pairs in pieces))
    return ends, np.concatenate([np.empty(0, np.uint32), *(kept for kept, _ in pieces)])


def count_triangles(offsets: Array, targets: Array, excluded: Array, workers: Workers) -> Array:
    """For each node, the triangles that it is in and that have no excluded member."""
    upward, node_count = upward_graph(offsets, targets, excluded, workers), len(excluded)
    counts = PerThread(lambda: np.zeros(node_count, np.int64))
    marks = PerThread(lambda: np.zeros(node_count, np.uint32))
    ranges = balanced_ranges(upward[0], 16 + len(targets) // 100_000)
    workers.map(_count, ranges, *upward, counts, marks, reports=True)
    total: Array = functools.reduce(operator.iadd, counts.made.values() or [counts.of(0)])
    return total


def list_triangles(
    offsets: Array, targets: Array, excluded: Array, workers: Workers
) -> Iterator[Array]:
    """Batches of triangles with no excluded member, as rows of three ascending nodes."""
    upward, marks = upward_graph(offsets, targets, excluded, workers), np.zeros(len(excluded), bool)
    found = np.empty((_BATCH + int(np.diff(upward[0]).max(initial=0)), 3), np.uint32)
    node = edge = 0
    while node < len(marks):
        workers.progress(node / len(marks))
        count, node, edge = workers.run(_list, *upward, node, edge, marks, found, workers.stop)
        if count:
            yield np.sort(found[:count], axis=1)


def clustering_coefficients(
    offsets: Array, targets: Array, counts: Array, workers: Workers
) -> Array:
    """Each node's triangles over its pairs of different targets, or 0 if it lacks either."""
    scores = np.empty(len(counts))
    workers.map(_divide, balanced_ranges(offsets, 4), offsets, targets, counts, scores)
    return scores


@in_place_kernel
def _divide(
    start: int, stop: int, offsets: Array, targets: Array, counts: Array, scores: Array
) -> None:
    for node in nodes(start, stop):
        degree, previous = 0, np.int64(-1)
        if counts[node] > 0:
            for edge in edges(offsets, node):
                degree += int(targets[edge] != previous)
                previous = np.int64(targets[edge])
        scores[node] = counts[node] / (degree * (degree - 1) / 2) if degree > 1 else 0.0


@in_place_kernel
def _rank(offsets: Array, excluded: Array, ranks: Array) -> None:
    for node in range(len(ranks)):
        degree = offsets[node + 1] - offsets[node]
        ranks[node] = 0 if excluded[node] else min(degree, 0xFFFF)


@kernel
def _keep_upward(
    start: int, stop: int, offsets: Array, targets: Array, ranks: Array, ends: Array
) -> tuple[Array, float]:
    """The kept targets, of which `ends` gets each node's end, and the sum of squared degrees."""
    kept = np.empty(offsets[stop] - offsets[start] + 1, np.uint32)
    count, pairs = np.uint64(0), 0
    for node in nodes(start, stop):
        if ranks[node]:
            first, previous, own = count, np.int64(-1), np.int64(ranks[node]) << 32 | np.int64(node)
            for edge in edges(offsets, node):
                target = np.int64(targets[edge])
                kept[count] = target
                rises = np.int64(ranks[targets[edge]]) << 32 | target > own
                count += np.uint64(rises & (target != previous))
                previous = target
            pairs += int(np.int64(count - first) ** 2)
        ends[node] = count
    return kept[: np.int64(count)].copy(), float(pairs)


@in_place_kernel
def _count(
    start: int, stop: int, offsets: Array, targets: Array, counts: Array, marks: Array
) -> None:
    """A neighbour's mark is 1 plus the triangles that it has closed, which saves a branch."""
    for node in nodes(start, stop):
        if len(edges(offsets, node)) < 2:
            continue
        for edge in edges(offsets, node):
            marks[targets[edge]] = 1
        found = 0
        for edge in edges(offsets, node):
            if np.int64(edge) + 16 < len(targets):
                prefetch(offsets, targets[edge + np.uint64(16)])
                prefetch(targets, offsets[targets[edge + np.uint64(8)]])
            closed = 0
            for onward in edges(offsets, targets[edge]):
                mark = marks[targets[onward]]
                marks[targets[onward]] = mark + (mark != 0)
                closed += mark != 0
            marks[targets[edge]] += closed
            found += closed
        if found:
            counts[node] += found
            for edge in edges(offsets, node):
                counts[targets[edge]] += np.int64(marks[targets[edge]]) - 1
        for edge in edges(offsets, node):
            marks[targets[edge]] = 0


@kernel
def _list(
    offsets: Array, targets: Array, start: int, resume: int, marks: Array, found: Array, stop: Array
) -> tuple[int, int, int]:
    """Find a batch. Gives its size, and the node and relationship to go on from."""
    count = 0
    for node in range(start, len(marks)):
        for edge in edges(offsets, node):
            marks[targets[edge]] = True
        for edge in range(max(offsets[node], resume), offsets[node + 1]):
            if count >= _BATCH or stop[0]:
                return count, node, edge
            for onward in edges(offsets, targets[edge]):
                if marks[targets[onward]]:
                    found[count, 0], found[count, 1] = node, targets[edge]
                    found[count, 2] = targets[onward]
                    count += 1
        for edge in edges(offsets, node):
            marks[targets[edge]] = False
    return count, len(marks), 0
