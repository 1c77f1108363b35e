"""Keeping some of a graph's nodes and relationships."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.workers import Array, Workers, balanced_ranges, edges, kernel


def induce(
    offsets: Array, targets: Array, values: Array, nodes: Array, wanted: Array, workers: Workers
) -> tuple[Array, Array, Array]:
    """The offsets, targets and values among the marked nodes, which are numbered from 0 again.

    `wanted` marks the relationships that may stay. It and `values` may be empty: all, and none.
    """
    numbers = np.where(nodes, nodes.cumsum() - 1, -1).astype(np.int32)
    bounds, starts = balanced_ranges(offsets), np.zeros(len(offsets), np.int64)
    workers.map(_count_kept, bounds, offsets, targets, numbers, wanted, starts[1:])
    np.cumsum(starts, out=starts)
    kept_targets = np.empty(starts[-1], np.uint32)
    kept_values = np.empty(starts[-1] if len(values) else 0)
    kept = starts, kept_targets, kept_values
    workers.map(_copy_kept, bounds, offsets, targets, values, numbers, wanted, *kept)
    return np.append(starts[:-1][nodes], starts[-1]), kept_targets, kept_values


@kernel
def _count_kept(
    start: int,
    stop: int,
    offsets: Array,
    targets: Array,
    numbers: Array,
    wanted: Array,
    counts: Array,
) -> None:
    for node in range(start, stop):
        if numbers[node] >= 0:
            count = 0
            for edge in edges(offsets, node):
                count += (numbers[targets[edge]] >= 0) & (len(wanted) == 0 or wanted[edge])
            counts[node] = count


@kernel
def _copy_kept(
    start: int,
    stop: int,
    offsets: Array,
    targets: Array,
    values: Array,
    numbers: Array,
    wanted: Array,
    starts: Array,
    kept_targets: Array,
    kept_values: Array,
) -> None:
    for node in range(start, stop):
        place, end = starts[node], starts[node + 1]
        for edge in edges(offsets, node):
            if place == end:
                break
            # Written whether it stays or not, which saves a branch that cannot be predicted.
            number = numbers[targets[edge]]
            kept_targets[np.uint64(place)] = max(number, 0)
            if len(values):
                kept_values[np.uint64(place)] = values[edge]
            place += (number >= 0) & (len(wanted) == 0 or wanted[edge])
