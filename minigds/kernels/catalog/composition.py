"""The nodes that one more step leads to, from each of many sets of nodes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigds.kernels.runtime.workers import Array, PerThread, Workers, edges, kernel

_STEPS_PER_RANGE = 1 << 19
_RANGES_PER_WAVE = 8


def step_on(
    reached: tuple[Array, Array],
    step: tuple[Array, Array],
    seen: tuple[Array, Array],
    workers: Workers,
) -> Iterator[tuple[Array, Array]]:
    """The product of two adjacency lists in pieces, each as its rows' lengths and their nodes.

    What a row has `seen` is left out of it. Cost: O(the walks of two steps, and what is seen).
    """
    count, walks = len(step[0]) - 1, np.append(0, np.diff(step[0]).take(reached[1]).cumsum())
    workers.expect(walks[-1])
    room = np.append(0, np.minimum(np.diff(walks[reached[0]]), count).cumsum())
    bounds = np.union1d(np.flatnonzero(np.diff(room // _STEPS_PER_RANGE)), [0, count])
    marks = PerThread(lambda: np.full(count, -1, np.int32))
    for first in range(0, len(bounds) - 1, _RANGES_PER_WAVE):
        workers.progress(bounds[first] / count)
        wave = bounds[first : first + _RANGES_PER_WAVE + 1]
        for lengths, nodes in workers.map(_step_on, wave, *reached, *step, *seen, room, marks):
            yield lengths, nodes.copy()  # which frees the room that it did not need


@kernel
def _step_on(
    start: int,
    stop: int,
    offsets: Array,
    nodes: Array,
    step_offsets: Array,
    step_targets: Array,
    seen_offsets: Array,
    seen_nodes: Array,
    room: Array,
    marks: Array,
) -> tuple[Array, Array]:
    lengths = np.empty(stop - start, np.int64)
    found, size = np.empty(room[stop] - room[start] + 1, np.uint32), np.uint64(0)
    for row in range(start, stop):
        before = size
        for place in edges(seen_offsets, row):
            marks[seen_nodes[place]] = row
        for first in edges(offsets, row):
            for second in edges(step_offsets, nodes[first]):
                node = step_targets[second]
                found[size] = node
                size += np.uint64(marks[node] != row)
                marks[node] = row
        lengths[row - start] = size - before
    return lengths, found[:size]
