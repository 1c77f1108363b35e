"""Summing floats over many searches on threads, in an order that the threads do not change."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime.workers import COMPILE_ABOVE, Array, Kernel, Workers

STEPS_PER_TURN = 1 << 24
"""After this many steps a kernel returns, so that progress is reported and Ctrl-C is heard."""

_LANES = 16


def sum_over_lanes(
    workers: Workers,
    kernel: Kernel[..., None],
    task_count: int,
    task_steps: int,
    width: int,
    *arguments: Any,
) -> Array:
    """The sum of what all tasks add to a vector of this width.

    Tasks are dealt to a fixed number of lanes, each with a sum of its own. The kernel is called
    as `kernel(row, _, cursors, stride, sums, *arguments)`: it adds the tasks `cursors[row]`,
    `cursors[row] + stride`... to `sums[row]` for one turn, and moves the cursor on.
    """
    steps = task_count * task_steps
    workers.expect(steps)
    brief = steps <= STEPS_PER_TURN  # then more lanes, or reports, cost more than they give
    lanes = min(task_count, 2 if brief else _LANES) if steps > COMPILE_ABOVE else 1
    total = np.zeros(width)
    for first in range(0, lanes, workers.threads):
        cursors = np.arange(first, min(first + workers.threads, lanes))
        sums = np.zeros((len(cursors), width))
        while cursors.min() < task_count:
            if not brief:
                workers.progress(float(first + np.minimum(cursors / task_count, 1).sum()) / lanes)
            workers.map(kernel, len(cursors), cursors, lanes, sums, *arguments)
        for row in sums:
            total += row
    return total
