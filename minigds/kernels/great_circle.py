"""Estimates for A*: great-circle distances, scaled so that none is more than a path's cost."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigds.kernels.runtime import Array, edges, helper, kernel

_EARTH_RADIUS = 6371 * 0.539957  # in nautical miles


@helper
def _chord(points: Array, a: Any, b: Any) -> float:
    x, y, z = points[a, 0] - points[b, 0], points[a, 1] - points[b, 1], points[a, 2] - points[b, 2]
    return math.sqrt(x * x + y * y + z * z)


@helper
def _arc(chord: float) -> float:
    return 2 * _EARTH_RADIUS * math.asin(min(chord / 2, 1.0))


@kernel
def estimates_to(
    offsets: Array, targets: Array, weights: Array, latitudes: Array, longitudes: Array, goal: int
) -> Array:
    points = np.empty((len(latitudes), 3))
    for node in range(len(points)):
        north, east = math.radians(latitudes[node]), math.radians(longitudes[node])
        points[node, 0] = math.cos(north) * math.cos(east)
        points[node, 1] = math.cos(north) * math.sin(east)
        points[node, 2] = math.sin(north)
    ratio = 1.0
    for node in range(len(points)):
        for edge in edges(offsets, node):
            length = _arc(_chord(points, node, targets[edge]))
            if weights[edge] < ratio * length:
                ratio = weights[edge] / length
    estimates = np.empty(len(points))
    for node in range(len(points)):
        estimates[node] = ratio * _arc(_chord(points, node, goal))
    return estimates
