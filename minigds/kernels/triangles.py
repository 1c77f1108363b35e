"""Triangles of a symmetric graph. Parallel relationships and self-loops add none.

Each relationship is kept only towards its end of higher degree, so that a triangle is found once,
and no node has more than sqrt(2m) to look through. Cost: O(m^1.5) time, O(n + m) space.
Paper: Schank and Wagner, "Finding, Counting and Listing All Triangles in Large Graphs", 2005.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigds.kernels.partitions import joined
from minigds.kernels.runtime import (
    Array,
    PerThread,
    Workers,
    balanced_ranges,
    edges,
    kernel,
    prefetch,
)

_BATCH = 1 << 16


def upward_graph(
    offsets: Array, targets: Array, excluded: Array, workers: Workers
) -> tuple[Array, Array]:
    # Two bytes a node stay in the cache. Few nodes can have a degree that does not fit.
    ranks = np.where(excluded, 0, np.minimum(np.diff(offsets), 0xFFFF)).astype(np.uint16)
    degrees = np.zeros(len(ranks), np.int64)
    pieces = workers.map(
        _keep_upward, balanced_ranges(offsets, 16), offsets, targets, ranks, degrees
    )
    workers.expect(float(np.square(degrees).sum()))
    return joined(degrees, pieces)


def count_triangles(offsets: Array, targets: Array, excluded: Array, workers: Workers) -> Array:
    """For each node, the triangles that it is in and that have no excluded member."""
    upward, node_count = upward_graph(offsets, targets, excluded, workers), len(excluded)
    counts = PerThread(lambda: np.zeros(node_count, np.int64))
    marks = PerThread(lambda: np.zeros(node_count, np.uint32))
    ranges = balanced_ranges(upward[0], 64 + len(targets) // 200_000)
    workers.map(_count, ranges, *upward, counts, marks, reports=True)
    return sum(counts.made.values(), np.zeros(node_count, np.int64))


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


def distinct_degrees(offsets: Array, targets: Array) -> Array:
    """The number of different targets of each node."""
    repeats = np.flatnonzero(targets[1:] == targets[:-1]) + 1
    owners = offsets.searchsorted(repeats, "right") - 1
    owners = owners[offsets[owners] != repeats]
    return np.diff(offsets) - np.bincount(owners, minlength=len(offsets) - 1)


@kernel
def _keep_upward(
    start: int, stop: int, offsets: Array, targets: Array, ranks: Array, degrees: Array
) -> Array:
    kept, count = np.empty(offsets[stop] - offsets[start] + 1, np.uint32), 0
    for node in range(start, stop):
        if ranks[node]:
            first, previous, own = count, np.int64(-1), np.int64(ranks[node]) << 32 | node
            for edge in edges(offsets, node):
                target = np.int64(targets[edge])
                kept[count] = target
                count += (np.int64(ranks[targets[edge]]) << 32 | target > own) & (
                    target != previous
                )
                previous = target
            degrees[node] = count - first
    return kept[:count].copy()


@kernel
def _count(
    start: int, stop: int, offsets: Array, targets: Array, counts: Array, marks: Array
) -> None:
    """A neighbour's mark is 1 plus the triangles that it has closed, which saves a branch."""
    for node in range(start, stop):
        for edge in edges(offsets, node):
            marks[targets[edge]] = 1
        for edge in range(offsets[node], offsets[node + 1]):
            if edge + 16 < len(targets):
                prefetch(offsets, targets[edge + 16])
                prefetch(targets, offsets[targets[edge + 8]])
            closed = 0
            for onward in edges(offsets, targets[edge]):
                mark = marks[targets[onward]]
                marks[targets[onward]] = mark + (mark != 0)
                closed += mark != 0
            marks[targets[edge]] += closed
            counts[node] += closed
        for edge in edges(offsets, node):
            counts[targets[edge]] += np.int64(marks[targets[edge]]) - 1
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
