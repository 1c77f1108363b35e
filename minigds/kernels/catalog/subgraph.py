"""Keeping some of a graph's nodes and relationships."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel
from minigds.kernels.runtime.workers import Workers, balanced_ranges
from minigds.kernels.structures.adjacency import Adjacency


def induce(graph: Adjacency, nodes: Array, wanted: Array, workers: Workers) -> Adjacency:
    """The subgraph induced by the marked nodes, which are numbered from 0 again.

    `wanted` marks the relationships that may stay; if it is empty, all may.
    """
    numbers = np.where(nodes, nodes.cumsum() - 1, -1).astype(np.int32)
    bounds, starts = balanced_ranges(graph.offsets), np.zeros(len(graph.offsets), np.int64)
    workers.map(_count_kept, bounds, graph, numbers, wanted, starts[1:])
    size = np.cumsum(starts, out=starts)[-1]
    kept = Adjacency(starts, np.empty(size, np.uint32), np.empty(size if len(graph.weights) else 0))
    workers.map(_copy_kept, bounds, graph, numbers, wanted, kept)
    return kept._replace(offsets=np.append(starts[:-1][nodes], size))


@kernel
def _count_kept(
    start: int, stop: int, graph: Adjacency, numbers: Array, wanted: Array, counts: Array
) -> None:
    offsets, targets, _ = graph
    for node in range(start, stop):
        if numbers[node] >= 0:
            count = 0
            for edge in edges(offsets, node):
                count += (numbers[targets[edge]] >= 0) & (len(wanted) == 0 or wanted[edge])
            counts[node] = count


@kernel
def _copy_kept(
    start: int, stop: int, graph: Adjacency, numbers: Array, wanted: Array, kept: Adjacency
) -> None:
    offsets, targets, values = graph
    starts, kept_targets, kept_values = kept
    for node in range(start, stop):
        index, end = starts[node], starts[node + 1]
        for edge in edges(offsets, node):
            if index == end:
                break
            # Written whether it stays or not, which saves a branch that cannot be predicted.
            number = numbers[targets[edge]]
            kept_targets[np.uint64(index)] = max(number, 0)
            if len(values):
                kept_values[np.uint64(index)] = values[edge]
            index += (number >= 0) & (len(wanted) == 0 or wanted[edge])
