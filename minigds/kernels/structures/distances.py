"""Squared Euclidean distances for kernels, in float64 and summed in a fixed order."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper


@hot_helper
def squared_distance(points: Array, row: Any, others: Array, other_row: Any) -> Any:
    """`others` is of float64. Two sums, as each addition must wait for the one before."""
    even = odd = 0.0
    width = points.shape[1]
    for pair in range(width // 2):
        first = points[row, 2 * pair] - others[other_row, 2 * pair]
        second = points[row, 2 * pair + 1] - others[other_row, 2 * pair + 1]
        even += first * first
        odd += second * second
    if width % 2:
        last = points[row, width - 1] - others[other_row, width - 1]
        even += last * last
    return even + odd


@hot_helper
def distances_along(columns: Array, point: Any, first: Any, count: Any, squares: Array) -> None:
    """From a point to `count` in a run. A point is a column, so the loop compiles to vectors."""
    for index in range(count):
        squares[index] = 0.0
    for axis in range(len(columns)):
        own = columns[axis, point]
        for index in range(count):
            difference = columns[axis, np.uint64(first + index)] - own
            squares[index] += difference * difference
