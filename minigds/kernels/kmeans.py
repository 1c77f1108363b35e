"""k-means by Lloyd's rounds, its starting centroids, and silhouettes.

Cost: O(nkd) a round for n points of d numbers; silhouettes take O(n^2 d).
Papers: Lloyd, "Least Squares Quantization in PCM", 1982; Arthur and Vassilvitskii, "k-means++:
The Advantages of Careful Seeding", 2007; Rousseeuw, "Silhouettes", 1987.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.distances import distances_along, squared_distance
from minigds.kernels.randomness import random_below, random_fraction, sample_of
from minigds.kernels.runtime import Array, PerThread, Workers, in_place_kernel

BLOCK = 1 << 19  # products of points and centroids that are held at once
_RUN = 512  # distances that stay in the nearest cache


def uniform_centroids(points: Array, count: int, key: np.uint64) -> Array:
    return points[sample_of(np.arange(len(points)), count, key)].astype(np.float64)


def spread_centroids(points: Array, count: int, key: np.uint64, workers: Workers) -> Array:
    """Each is drawn in proportion to the squared distance from those before it."""
    centroids, nearest = np.empty((count, points.shape[1])), np.full(len(points), np.inf)
    zeros = np.zeros(len(points), np.int64)
    with np.errstate(over="ignore"):
        centroids[0] = points[random_below(key, 0, len(points))]
        for number in range(1, count):
            latest = squares_to(points, centroids[number - 1 : number], zeros, workers)
            sums = np.minimum(nearest, latest, out=nearest).cumsum()
            drawn = sums.searchsorted(random_fraction(key, number) * sums[-1], "right")
            centroids[number] = points[min(int(drawn), len(points) - 1)]
    return centroids


def squares_to(points: Array, centroids: Array, labels: Array, workers: Workers) -> Array:
    """The squared distance of each point from the centroid that its label names."""
    squares = np.empty(len(points))
    workers.map(_squares_to, len(points), points, centroids, labels, squares)
    return squares


def lloyd(
    points: Array, centroids: Array, max_rounds: int, settled: float, workers: Workers
) -> tuple[Array, Array]:
    """Labels and their means, once no more than `settled` points move in a round.

    A matrix product rules out most centroids. Those within its rounding error of the best are
    measured exactly, so the labels do not depend on the BLAS or its threads.
    """
    labels, rows = np.full(len(points), -1), max(BLOCK // len(centroids), 1)
    precision = np.finfo(points.dtype)
    error = 4 * (points.shape[1] + 4) * float(precision.eps)
    with np.errstate(all="ignore"):
        slack = error * (np.einsum("ij,ij->i", points, points).astype(float) + precision.tiny)
    for _ in range(max_rounds):
        sums, sizes = np.zeros_like(centroids), np.zeros(len(centroids), np.int64)
        halves, moved = np.square(centroids).sum(axis=1) / 2, 0
        for start in range(0, len(points), rows):
            block = slice(start, start + rows)
            with np.errstate(all="ignore"):
                products = points[block] @ centroids.T.astype(points.dtype)
            margins = slack[block] + 2 * error * halves.max()
            if not margins.max() < error * float(precision.max) / 4:  # a product may overflow
                products[:], margins[:] = 0, np.inf
            moved += workers.run(
                _assign,
                points[block],
                centroids,
                products,
                halves,
                margins,
                labels[block],
                sums,
                sizes,
            )
        centroids = np.divide(sums, sizes[:, None], out=centroids.copy(), where=sizes[:, None] > 0)
        if moved <= settled:
            break
    return labels, centroids


def silhouettes(points: Array, labels: Array, workers: Workers) -> Array:
    """0 for a point that is alone in its cluster, and for all if there is one cluster."""
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    bounds, scores = np.append(0, sizes[sizes > 0].cumsum()), np.zeros(len(points))
    if len(bounds) > 2:
        workers.expect(len(points) * points.size)
        columns = np.ascontiguousarray(points[order].T, np.float64)
        ranges = np.append(np.arange(0, len(points), 1 + (1 << 25) // points.size), len(points))
        scratch = PerThread(lambda: np.empty(_RUN))
        workers.map(_silhouettes, ranges, columns, bounds, order, scores, scratch, reports=True)
    return scores


@in_place_kernel
def _squares_to(
    start: int, stop: int, points: Array, centroids: Array, labels: Array, squares: Array
) -> None:
    for point in range(start, stop):
        squares[point] = squared_distance(points, point, centroids, labels[point])


@in_place_kernel
def _assign(
    points: Array,
    centroids: Array,
    products: Array,
    halves: Array,
    margins: Array,
    labels: Array,
    sums: Array,
    sizes: Array,
) -> int:
    moved = 0
    for point in range(len(points)):
        least, second, best = np.inf, np.inf, 0
        for centroid in range(len(centroids)):
            score = halves[centroid] - products[point, centroid]
            best = centroid if score < least else best
            second = min(second, max(score, least))
            least = min(least, score)
        bar, nearest = least + margins[point], np.inf
        if second <= bar:
            for centroid in range(len(centroids)):
                if halves[centroid] - products[point, centroid] <= bar:
                    square = squared_distance(points, point, centroids, centroid)
                    if square < nearest:
                        nearest, best = square, centroid
        moved += int(labels[point] != best)
        labels[point] = best
        sizes[best] += 1
        for axis in range(points.shape[1]):
            sums[best, axis] += points[point, axis]
    return moved


@in_place_kernel
def _silhouettes(
    start: int, stop: int, columns: Array, bounds: Array, order: Array, scores: Array, run: Array
) -> None:
    for point in range(start, stop):
        inside, outside, alone = 0.0, np.inf, False
        for cluster in range(len(bounds) - 1):
            low, high, total = bounds[cluster], bounds[cluster + 1], 0.0
            for first in range(low, high, _RUN):
                count = min(_RUN, high - first)
                distances_along(columns, point, first, count, run)
                for place in range(count):
                    run[place] = np.sqrt(run[place])
                for place in range(count):
                    total += run[place]
            if low <= point < high:
                inside, alone = total / max(high - low - 1, 1), high - low == 1
            else:
                outside = min(outside, total / (high - low))
        if not alone and inside != outside:
            scores[order[point]] = (outside - inside) / max(inside, outside)
