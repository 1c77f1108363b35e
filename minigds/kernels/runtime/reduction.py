"""A parallel reduction of floats whose result does not depend on the number of threads."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, Kernel
from minigds.kernels.runtime.workers import COMPILE_ABOVE, Workers

STEPS_PER_TURN = 1 << 24
"""After this many steps a kernel returns, so that progress is reported and Ctrl-C is heard."""

_LANES = 16


class Lanes(NamedTuple):
    """The lanes that are running. Lane i takes the tasks `cursors[i]`, `cursors[i] + stride`..."""

    cursors: Array
    stride: int
    sums: Array  # a row for each


def sum_over_lanes(
    workers: Workers,
    kernel: Kernel[..., None],
    task_count: int,
    task_steps: int,
    width: int,
    *arguments: Any,
) -> Array:
    """The sum of what all tasks add to a vector of this width.

    Tasks go round-robin to a fixed number of lanes, each with a partial sum. A call `kernel(lane,
    _, lanes, *arguments)` runs that lane's next tasks for about `STEPS_PER_TURN` steps, adds their
    results to its sum, and advances its cursor.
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
            workers.map(kernel, len(cursors), Lanes(cursors, lanes, sums), *arguments)
        for row in sums:
            total += row
    return total
