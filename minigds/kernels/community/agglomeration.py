"""Agglomerative clustering of a distance matrix."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.workers import Array, Workers, helper, kernel

LINKAGES = ("SINGLE", "COMPLETE", "AVERAGE", "CENTROID")
_SINGLE, _COMPLETE, _AVERAGE, _CENTROID = range(4)
_MERGES_PER_CALL = 256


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
    # A row's (bound, nearest) is at most its least (distance, column), and is checked before use.
    bounds, nearest, spreads = np.full(count, -1.0), np.zeros(count, np.int64), np.zeros(count)
    state = sizes, centres, following, spreads, bounds, nearest
    merges, distances = np.empty((3, most), np.int64), np.empty(most)
    done, rule = 0, LINKAGES.index(linkage)
    while done < most:
        goal = min(done + _MERGES_PER_CALL, most)
        done = workers.run(_merge, done, goal, matrix, rule, *state, merges, distances)
        workers.progress(0.5 + done / most / 2)
        if done < goal:
            break
    return merges[0, :done], merges[1, :done], distances[:done], merges[2, :done]


@helper
def _between(matrix: Array, rule: int, sizes: Array, low: int, high: int) -> float:
    pairs = sizes[low] * sizes[high] if rule == _AVERAGE else 1
    return float(matrix[low, high] / pairs)


@helper
def _find_nearest(
    matrix: Array, rule: int, sizes: Array, bounds: Array, nearest: Array, row: int
) -> None:
    least, place = np.inf, row
    for column in range(row + 1, len(sizes)):
        distance = _between(matrix, rule, sizes, row, column)
        if distance < least and sizes[column] > 0:
            least, place = distance, column
    bounds[row], nearest[row] = least, place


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
    sizes: Array,
    centres: Array,
    following: Array,
    spreads: Array,
    bounds: Array,
    nearest: Array,
    merges: Array,
    distances: Array,
) -> int:
    if done == 0:
        for row in range(len(sizes)):
            _find_nearest(matrix, rule, sizes, bounds, nearest, row)
    while done < goal:
        left = 0
        for row in range(len(sizes)):
            if bounds[row] < bounds[left]:
                left = row
        right = nearest[left]
        if bounds[left] == np.inf:
            break
        if not sizes[right] or _between(matrix, rule, sizes, left, right) != bounds[left]:
            _find_nearest(matrix, rule, sizes, bounds, nearest, left)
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
        _find_nearest(matrix, rule, sizes, bounds, nearest, left)
        done += 1
    return done
