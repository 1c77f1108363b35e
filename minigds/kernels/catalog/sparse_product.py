"""The Boolean product of two sparse matrices: where one more hop leads from each set of nodes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel
from minigds.kernels.runtime.workers import PerThread, Workers
from minigds.kernels.structures.adjacency import Adjacency

_STEPS_PER_RANGE = 1 << 19
_RANGES_PER_BATCH = 8


def masked_product(
    reached: Adjacency, step: Adjacency, seen: Adjacency, workers: Workers
) -> Iterator[tuple[Array, Array]]:
    """`reached` times `step`, less what is in `seen`, in pieces of row lengths and their nodes.

    Cost: O(the walks of two steps + the size of `seen`).
    """
    count, walks = (
        step.node_count,
        np.append(0, np.diff(step.offsets).take(reached.targets).cumsum()),
    )
    workers.expect(walks[-1])
    room = np.append(0, np.minimum(np.diff(walks[reached.offsets]), count).cumsum())
    bounds = np.union1d(np.flatnonzero(np.diff(room // _STEPS_PER_RANGE)), [0, count])
    marks = PerThread(lambda: np.full(count, -1, np.int32))
    for first in range(0, len(bounds) - 1, _RANGES_PER_BATCH):
        workers.progress(bounds[first] / count)
        batch = bounds[first : first + _RANGES_PER_BATCH + 1]
        for lengths, nodes in workers.map(
            _multiply_rows, batch, (reached, step, seen), room, marks
        ):
            yield lengths, nodes.copy()  # which frees the room that it did not need


@kernel
def _multiply_rows(
    start: int, stop: int, graphs: tuple[Adjacency, ...], room: Array, marks: Array
) -> tuple[Array, Array]:
    (offsets, nodes, _), (step_offsets, step_targets, _), (seen_offsets, seen_nodes, _) = graphs
    lengths = np.empty(stop - start, np.int64)
    found, size = np.empty(room[stop] - room[start] + 1, np.uint32), np.uint64(0)
    for row in range(start, stop):
        before = size
        for index in edges(seen_offsets, row):
            marks[seen_nodes[index]] = row
        for first in edges(offsets, row):
            for second in edges(step_offsets, nodes[first]):
                node = step_targets[second]
                found[size] = node
                size += np.uint64(marks[node] != row)
                marks[node] = row
        lengths[row - start] = size - before
    return lengths, found[:size]
