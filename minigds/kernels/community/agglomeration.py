"""Agglomerative clustering of a distance matrix."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, helper, kernel
from minigds.kernels.runtime.workers import Workers

LINKAGES = ("SINGLE", "COMPLETE", "AVERAGE", "CENTROID")
_SINGLE, _COMPLETE, _AVERAGE, _CENTROID = range(4)
_MERGES_PER_CALL = 256


class _Clusters(NamedTuple):
    """By node. Only the entry of a cluster's lowest node describes the cluster."""

    sizes: Array
    centres: Array  # the medoid, for CENTROID
    following: Array  # the next member, in a linked list
    spreads: Array  # a node's total distance to the other members
    bounds: Array  # with `nearest`: at most the row's least (distance, column); checked before use
    nearest: Array


def agglomerate(
    matrix: Array, linkage: str, most: int, workers: Workers
) -> tuple[Array, Array, Array, Array]:
    """Up to `most` merges of the two closest clusters: their names, distance and joint size.

    A cluster is named by its lowest node. Of equally close pairs the lowest goes first, and an
    infinite distance is never bridged. The matrix is symmetric. Above its diagonal it is
    overwritten with the distances between clusters (for AVERAGE their sums, which keeps ties
    exact); below, it keeps those between nodes. Cost: O(n^2) in practice, O(n^3) at worst.
    Paper: Muellner, "Modern hierarchical, agglomerative clustering algorithms", 2011 (generic).
    """
    count = len(matrix)
    workers.expect(count * count)
    sizes, centres, following = np.ones(count, np.int64), np.arange(count), np.full(count, -1)
    bounds, nearest, spreads = np.full(count, -1.0), np.zeros(count, np.int64), np.zeros(count)
    clusters = _Clusters(sizes, centres, following, spreads, bounds, nearest)
    merges, distances = np.empty((3, most), np.int64), np.empty(most)
    done, rule = 0, LINKAGES.index(linkage)
    while done < most:
        goal = min(done + _MERGES_PER_CALL, most)
        done = workers.run(_merge, done, goal, matrix, rule, clusters, merges, distances)
        workers.progress(0.5 + done / most / 2)
        if done < goal:
            break
    return merges[0, :done], merges[1, :done], distances[:done], merges[2, :done]


@helper
def _between(matrix: Array, rule: int, sizes: Array, low: int, high: int) -> float:
    pairs = sizes[low] * sizes[high] if rule == _AVERAGE else 1
    return float(matrix[low, high] / pairs)


@helper
def _find_nearest(matrix: Array, rule: int, clusters: _Clusters, row: int) -> None:
    sizes, _, _, _, bounds, nearest = clusters
    least, index = np.inf, row
    for column in range(row + 1, len(sizes)):
        distance = _between(matrix, rule, sizes, row, column)
        if distance < least and sizes[column] > 0:
            least, index = distance, column
    bounds[row], nearest[row] = least, index


@helper
def _join_members(matrix: Array, following: Array, spreads: Array, left: int, right: int) -> int:
    """Chain two clusters' members. Gives the one with the least total distance to the others."""
    a = last = left
    while a >= 0:
        b = right
        while b >= 0:
            distance = matrix[max(a, b), min(a, b)]
            spreads[a] += distance
            spreads[b] += distance
            b = following[b]
        last, a = a, following[a]
    following[last] = right
    a = centre = left
    while a >= 0:
        if spreads[a] < spreads[centre] or (spreads[a] == spreads[centre] and a < centre):
            centre = a
        a = following[a]
    return centre


@kernel
def _merge(
    done: int,
    goal: int,
    matrix: Array,
    rule: int,
    clusters: _Clusters,
    merges: Array,
    distances: Array,
) -> int:
    sizes, centres, following, spreads, bounds, nearest = clusters
    if done == 0:
        for row in range(len(sizes)):
            _find_nearest(matrix, rule, clusters, row)
    while done < goal:
        left = 0
        for row in range(len(sizes)):
            if bounds[row] < bounds[left]:
                left = row
        right = nearest[left]
        if bounds[left] == np.inf:
            break
        if not sizes[right] or _between(matrix, rule, sizes, left, right) != bounds[left]:
            _find_nearest(matrix, rule, clusters, left)
            continue
        sizes[left] += sizes[right]
        merges[0, done], merges[1, done], merges[2, done] = left, right, sizes[left]
        distances[done] = bounds[left]
        sizes[right], bounds[right] = 0, np.inf
        if rule == _CENTROID:
            centres[left] = _join_members(matrix, following, spreads, left, right)
        for other in range(len(sizes)):
            if other == left or not sizes[other]:
                continue
            low, high = min(other, left), max(other, left)
            if rule == _CENTROID:
                a, b = centres[other], centres[left]
                matrix[low, high] = matrix[max(a, b), min(a, b)]
            else:
                own, added = matrix[low, high], matrix[min(other, right), max(other, right)]
                if rule == _AVERAGE:
                    matrix[low, high] = own + added
                else:
                    matrix[low, high] = min(own, added) if rule == _SINGLE else max(own, added)
            if other < left:
                distance = _between(matrix, rule, sizes, other, left)
                if distance < bounds[other] or (
                    distance == bounds[other] and left < nearest[other]
                ):
                    bounds[other], nearest[other] = distance, left
        _find_nearest(matrix, rule, clusters, left)
        done += 1
    return done
