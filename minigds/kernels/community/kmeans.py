"""k-means by Lloyd's rounds, its starting centroids, and silhouettes.

Cost: O(nkd) a round for n points of d numbers; silhouettes take O(n^2 d).
Papers: Lloyd, "Least Squares Quantization in PCM", 1982; Arthur and Vassilvitskii, "k-means++:
The Advantages of Careful Seeding", 2007; Rousseeuw, "Silhouettes", 1987.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigds.kernels.runtime.jit import Array, in_place_kernel, kernel
from minigds.kernels.runtime.workers import PerThread, Workers, fixed_ranges
from minigds.kernels.structures.distances import distances_along, squared_distance
from minigds.kernels.structures.randomness import (
    new_generator,
    splitmix_below64,
    splitmix_fraction,
    splitmix_seed,
)

BLOCK = 1 << 19  # the most numbers in a block of points, or of their products with centroids
_LANES = 8
NARROW = 8  # up to this width, measuring every distance is quicker than a matrix product
_TILE = 512  # distances that stay in the nearest cache


def first_centroids(
    points: Array, count: int, spread: bool, seed: int, workers: Workers
) -> Iterator[Array]:
    """The points to start each run from, as GDS draws them."""
    generator = new_generator()
    splitmix_seed(generator, seed)
    while True:
        if spread:
            yield _spread_centroids(points, count, generator, workers)
        else:
            drawn = workers.run(_draw_distinct, generator, count, len(points))
            yield points[_hash_set_order(drawn)].astype(np.float64)


def _hash_set_order(numbers: Array) -> Array:
    """The order in which a `java.util.HashSet` lists these: by bucket, then as they were added."""
    buckets = 16
    while len(numbers) > 0.75 * buckets:
        buckets *= 2
    return numbers[np.argsort((numbers ^ (numbers >> 16)) % buckets, kind="stable")]


def _spread_centroids(points: Array, count: int, generator: Array, workers: Workers) -> Array:
    """Each is drawn in proportion to the squared distance from those before it."""
    centroids, nearest = np.empty((count, points.shape[1])), np.full(len(points), np.inf)
    zeros = np.zeros(len(points), np.int64)
    centroids[0] = points[workers.run(_draw_distinct, generator, 1, len(points))[0]]
    for number in range(1, count):
        latest = squares_to(points, centroids[number - 1 : number], zeros, workers)
        sums = np.minimum(nearest, latest, out=nearest).cumsum()
        drawn = sums.searchsorted(workers.run(_draw_fraction, generator) * sums[-1], "right")
        centroids[number] = points[min(int(drawn), len(points) - 1)]
    return centroids


@kernel
def _draw_distinct(generator: Array, count: int, limit: int) -> Array:
    drawn, taken, found = np.empty(count, np.int64), np.zeros(limit, np.bool_), 0
    while found < count:
        number = drawn[found] = splitmix_below64(generator, limit)
        found += not taken[number]
        taken[number] = True
    return drawn


@kernel
def _draw_fraction(generator: Array) -> float:
    return splitmix_fraction(generator)


def squares_to(points: Array, centroids: Array, labels: Array, workers: Workers) -> Array:
    """The squared distance of each point from the centroid that its label names."""
    squares = np.empty(len(points))
    workers.map(_squares_to, len(points), points, centroids, labels, squares)
    return squares


def lloyd(
    points: Array, centroids: Array, max_rounds: int, settled: float, workers: Workers
) -> tuple[Array, Array]:
    """Labels and their means, once no more than `settled` points move in a round.

    Between the first round and the last, the sums of wide points change only by those that move.
    """
    labels, clusters = np.full(len(points), -1), len(centroids)
    wide = _WideAssigner(points, clusters) if points.shape[1] > NARROW else None
    totals = np.empty(0)
    for number in range(1, max_rounds + 1):
        before = labels.copy()
        if wide is None:
            totals = _totals(points, labels, centroids, workers, assigns=True)
        else:
            wide.assign(centroids, labels, workers)
        moved = np.flatnonzero(labels != before)
        last = len(moved) <= settled or number == max_rounds
        if wide and wide.no_outliers and not last and 6 * len(moved) < len(points):
            movers = points.take(moved, 0)
            totals += _totals(movers, labels[moved], centroids, workers)
            totals -= _totals(movers, before[moved], centroids, workers)
        elif wide:
            totals = _totals(points, labels, centroids, workers)
        sums, sizes = totals[:, :-1], totals[:, -1:]
        centroids = np.divide(sums, sizes, out=centroids.copy(), where=sizes > 0)
        if last:
            break
    return labels, centroids


def _totals(
    points: Array, labels: Array, centroids: Array, workers: Workers, assigns: bool = False
) -> Array:
    """Each cluster's sum, then its size. The partial sums do not depend on the threads."""
    count, (clusters, width) = len(points), centroids.shape
    lanes = max(min(_LANES, count // max(4 * clusters, 4 * _TILE)), 1)
    bounds, sums = np.arange(lanes + 1) * count // lanes, np.zeros((lanes, clusters, width + 1))
    workers.map(_add_to_sums, lanes, bounds, points, centroids, assigns, labels, sums, workers.stop)
    totals: Array = sums.sum(axis=0)
    return totals


class _WideAssigner:
    """Finds the nearest centroids of wide points, ruling out most by a matrix product.

    Those within its rounding error of the best are measured exactly, so the labels do not depend
    on the BLAS or its threads. A point is skipped while the centroids have moved too little to
    change its label (Hamerly, "Making k-means Even Faster", 2010).
    """

    def __init__(self, points: Array, clusters: int) -> None:
        self.points, self.rows = points, max(BLOCK // max(clusters, points.shape[1]), 1)
        precision = np.finfo(points.dtype)
        self.error = 4 * (points.shape[1] + 4) * float(precision.eps)
        self.safe = float(precision.max) / 8  # a larger square may overflow in the product
        with np.errstate(all="ignore"):
            self.squares = np.einsum("ij,ij->i", points, points).astype(float) + precision.tiny
        # Taking a huge outlier out of a sum again would leave its rounding error behind.
        self.no_outliers = self.squares.max() < 1e6 * np.median(
            self.squares[:: len(points) // 99 + 1]
        )
        self.gaps = np.full(len(points), -1.0)  # at most: second nearest less nearest
        self.previous: Array | None = None

    def assign(self, centroids: Array, labels: Array, workers: Workers) -> None:
        if self.previous is not None:
            moves = np.linalg.norm(centroids - self.previous, axis=1) * (1 + self.error)
            self.gaps -= (moves + moves.max())[labels]
        self.previous, halves = centroids, np.square(centroids).sum(axis=1) / 2
        unsure = np.flatnonzero(self.gaps <= 0)
        with np.errstate(all="ignore"):
            columns = np.ascontiguousarray(centroids.T, self.points.dtype)
            for start in range(0, len(unsure), self.rows):
                rows = unsure[start : start + self.rows]
                whole = rows[-1] - rows[0] < len(rows)
                block = self.points[rows[0] : rows[-1] + 1] if whole else self.points.take(rows, 0)
                products, squares = block @ columns, self.squares[rows]
                margins = self.error * (squares + 2 * halves.max())
                if not margins.max() < self.error * self.safe:
                    products[:], margins[:] = 0, np.inf
                scores = (products, halves, squares, margins)
                workers.map(_pick_nearest, 1, rows, block, centroids, scores, labels, self.gaps)


def silhouettes(points: Array, labels: Array, workers: Workers) -> Array:
    """0 for a point that is alone in its cluster, and else 1 if there is no other cluster."""
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    bounds, scores = np.append(0, sizes[sizes > 0].cumsum()), np.zeros(len(points))
    if len(bounds) == 2:
        scores[:] = len(points) > 1
    else:
        workers.expect(len(points) * points.size)
        columns = np.ascontiguousarray(points[order].T, np.float64)
        ranges = fixed_ranges(len(points), 1 + (1 << 25) // points.size)
        scratch = PerThread(lambda: np.empty(_TILE))
        workers.map(_silhouettes, ranges, columns, bounds, order, scores, scratch, reports=True)
    return scores


@in_place_kernel
def _squares_to(
    start: int, stop: int, points: Array, centroids: Array, labels: Array, squares: Array
) -> None:
    for point in range(start, stop):
        squares[point] = squared_distance(points, point, centroids, labels[point])


@in_place_kernel
def _pick_nearest(
    _start: int,
    _stop: int,
    rows: Array,
    points: Array,
    centroids: Array,
    scores: tuple[Array, ...],
    labels: Array,
    gaps: Array,
) -> None:
    """A centroid c scores |c|^2 / 2 - x.c for a point x, which ranks them as distance does."""
    products, halves, squares, margins = scores
    for point in range(len(points)):
        least, second, best = np.inf, np.inf, 0
        for centroid in range(len(centroids)):
            score = halves[centroid] - products[point, centroid]
            best = centroid if score < least else best
            second = min(second, max(score, least))
            least = min(least, score)
        margin, nearest, gap = margins[point], np.inf, -1.0
        if second <= least + margin:
            for centroid in range(len(centroids)):
                if halves[centroid] - products[point, centroid] <= least + margin:
                    square = squared_distance(points, point, centroids, centroid)
                    if square < nearest:
                        nearest, best = square, centroid
        else:
            gap = np.sqrt(max(squares[point] + 2 * second - margin, 0.0))
            gap -= np.sqrt(max(squares[point] + 2 * least + margin, 0.0))
        labels[rows[point]], gaps[rows[point]] = best, gap


@kernel
def _add_to_sums(
    first_lane: int,
    end_lane: int,
    bounds: Array,
    points: Array,
    centroids: Array,
    assigns: bool,
    labels: Array,
    sums: Array,
    stop: Array,
) -> None:
    """Add the points to their clusters' sums. If it `assigns`, it finds their labels first."""
    width = points.shape[1]
    columns = np.empty((width if assigns else 0, _TILE + 1))  # a run of points, then a centroid
    squares, least, best = np.empty(_TILE), np.empty(_TILE), np.zeros(_TILE, np.int64)
    for lane in range(first_lane, end_lane):
        for first in range(bounds[lane], bounds[lane + 1], _TILE):
            if stop[0]:
                return
            count = min(_TILE, bounds[lane + 1] - first)
            if assigns:
                for index in range(count):
                    least[index] = np.inf
                    for axis in range(width):
                        columns[axis, index] = points[np.uint64(first + index), axis]
                for centroid in range(len(centroids)):
                    for axis in range(width):
                        columns[axis, _TILE] = centroids[centroid, axis]
                    distances_along(columns, _TILE, 0, count, squares)
                    for index in range(count):
                        square, so_far, label = squares[index], least[index], best[index]
                        best[index] = centroid if square < so_far else label
                        least[index] = square if square < so_far else so_far
                for index in range(count):
                    labels[np.uint64(first + index)] = best[index]
            for point in range(np.uint64(first), np.uint64(first + count)):
                cluster = np.uint64(labels[point])
                sums[lane, cluster, width] += 1
                for axis in range(width):
                    sums[lane, cluster, axis] += points[point, axis]


@in_place_kernel
def _silhouettes(
    start: int, stop: int, columns: Array, bounds: Array, order: Array, scores: Array, run: Array
) -> None:
    for point in range(start, stop):
        inside, outside, alone = 0.0, np.inf, False
        for cluster in range(len(bounds) - 1):
            low, high, total = bounds[cluster], bounds[cluster + 1], 0.0
            for first in range(low, high, _TILE):
                count = min(_TILE, high - first)
                distances_along(columns, point, first, count, run)
                for index in range(count):
                    run[index] = np.sqrt(run[index])
                for index in range(count):
                    total += run[index]
            if low <= point < high:
                inside, alone = total / max(high - low - 1, 1), high - low == 1
            else:
                outside = min(outside, total / (high - low))
        if not alone and inside != outside:
            scores[order[point]] = (outside - inside) / max(inside, outside)
