"""Estimates for A*: great-circle distances in nautical miles, by the haversine formula."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, hot_helper, kernel
from minigds.kernels.structures.adjacency import Adjacency

_EARTH_RADIUS = 6371  # in kilometres
_MILES_PER_KILOMETRE = 0.539957


@hot_helper
def _distance(latitudes: Array, longitudes: Array, a: Any, b: Any) -> float:
    north = math.sin(math.radians(latitudes[b] - latitudes[a]) / 2)
    east = math.sin(math.radians(longitudes[b] - longitudes[a]) / 2)
    narrowing = math.cos(math.radians(latitudes[a])) * math.cos(math.radians(latitudes[b]))
    haversine = min(max(north * north + east * east * narrowing, 0.0), 1.0)
    angle = 2 * math.atan2(math.sqrt(haversine), math.sqrt(1 - haversine))
    return _EARTH_RADIUS * angle * _MILES_PER_KILOMETRE


@kernel
def distances_to(latitudes: Array, longitudes: Array, goal: int) -> Array:
    distances = np.empty(len(latitudes))
    for node in range(len(distances)):
        distances[node] = _distance(latitudes, longitudes, node, goal)
    return distances


@kernel
def safe_scale(graph: Adjacency, distances: Array) -> float:
    """The largest factor, up to 1, by which no relationship gains more distance than it weighs.

    A* finds a cheapest path if its estimates are scaled so.
    """
    offsets, targets, weights = graph
    scale = 1.0
    for node in range(len(distances)):
        for edge in edges(offsets, node):
            gain = distances[node] - distances[targets[edge]]
            if weights[edge] < scale * gain:
                scale = weights[edge] / gain
    return scale
