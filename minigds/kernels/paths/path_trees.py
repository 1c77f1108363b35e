"""Reading paths out of a forest, in which each step names the one before it, or -1."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, kernel


@kernel
def path_lengths(parents: Array, ends: Array) -> Array:
    """The number of steps from a root to each end, both included. Each step is walked twice."""
    known = np.zeros(len(parents), np.uint32)
    lengths = np.empty(len(ends), np.int64)
    for row in range(len(ends)):
        step, length = np.int64(ends[row]), 0
        while step >= 0 and known[step] == 0:
            step, length = np.int64(parents[step]), length + 1
        if step >= 0:
            length += int(known[step])
        lengths[row] = length
        step = np.int64(ends[row])
        while step >= 0 and known[step] == 0:
            known[step] = length
            step, length = np.int64(parents[step]), length - 1
    return lengths


@kernel
def trace_paths(parents: Array, ends: Array, offsets: Array) -> Array:
    """The steps of each path from its root, in the ranges that the offsets mark."""
    steps = np.empty(offsets[-1], np.int64)
    for row in range(len(ends)):
        step = np.int64(ends[row])
        for index in range(offsets[row + 1] - 1, offsets[row] - 1, -1):
            steps[index] = step
            step = np.int64(parents[step])
    return steps
