"""Nearest vectors by matrix products: brute force, or an inverted file (IVF) of k-means cells.

How many cells a search must visit is measured on a sample of the sources, whose true neighbours
are found first. So the recall holds for any data, and hard data ends in the exact search.

Paper: Jégou, Douze and Schmid, "Product Quantization for Nearest Neighbor Search", 2011, for the
inverted file. Nothing is quantised here.
"""

from __future__ import annotations

import functools
import importlib
from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, kernel
from minigds.kernels.runtime.workers import Workers, fixed_ranges
from minigds.kernels.similarity.kd_tree import TREE_WIDTH, KdTree
from minigds.kernels.structures.randomness import random_bits, sample_of
from minigds.kernels.structures.top_k import VACANT, new_top_k, offer, sort_best_first

RECALL = 0.975  # on the sample, which leaves a margin over the promised 0.95
SAMPLE = 512
# With no more nodes, sources or targets than these, cells do not repay their cost.
EXACT_NODES, EXACT_SOURCES, _EXACT_TARGETS = 5000, 2000, 1000
_SPARE = 4  # candidates beyond those wanted: for the source itself, and for rounding
_ERROR_ULPS = (
    512  # roundings of a product; squared distances that are less may come in the wrong order
)
_TRAINING_ROUNDS = 3
_TRAINING_PER_CELL = 24
_QUERY_TILE, _POINT_TILE, _LANES = 256, 512, 32
_RANGES_PER_BATCH = 16
_PAIRS_PER_RANGE = 1 << 28
# Times a lone bit, this constant has a different number in its top five bits for each index.
_DE_BRUIJN = np.uint32(0x077CB531)
_BIT_INDEXES = np.argsort(_DE_BRUIJN << np.arange(32, dtype=np.uint32) >> 27)


class _Cells(NamedTuple):
    """Cell `c` is the rows from `offsets[c]` to `offsets[c + 1]`."""

    points: Array
    labels: Array
    offsets: Array

    @classmethod
    def single(cls, points: Array, labels: Array | None = None) -> _Cells:
        labels = np.arange(len(points)) if labels is None else labels
        return cls(points, labels.astype(np.int32), np.array([0, len(points)]))


class VectorSearch:
    """Rows become points (x, -|x|²/2) and queries (q, 1): the largest product is the nearest."""

    def __init__(self, numbers: Array, unit: bool, key: np.uint64, workers: Workers) -> None:
        self._numbers, self._unit, self._key, self._workers = numbers, unit, key, workers
        self._dtype = np.float32 if unit and numbers.shape[1] > 16 else numbers.dtype
        self._centre = np.zeros(numbers.shape[1])
        self._error_bounds = np.zeros(len(numbers))
        self.pairs = 0

    def candidates(self, sources: Array, targets: Array, count: int) -> Array:
        """For each source, a row of a few more than `count` targets that holds its nearest."""
        found = np.full((len(sources), count + _SPARE), VACANT, np.int32)
        squares = np.einsum("ij,ij->i", self._numbers, self._numbers)
        usable = np.isfinite(squares) & ((squares > 0) | (not self._unit))
        rows, targets = np.flatnonzero(usable[sources]), targets[usable[targets]]
        if len(rows) and len(targets):
            targets = _without_surplus_copies(targets, self._fingerprints(targets), count + 1)
            # Products of vectors far from the origin would round their differences away.
            self._centre += np.median(self._points(sample_of(targets, 255, self._key)), 0)[:-1]
            if self._numbers.shape[1] <= TREE_WIDTH:
                self._fill_from_tree(found, rows, sources[rows], targets)
            else:
                with _blas().limit(limits=1):  # its own threads would ignore `concurrency`
                    self._fill(found, rows, sources[rows], targets, count)
        return found

    def imprecise(self, sources: Array, thresholds: Array) -> Array:
        """Which sources have neighbours too near for products to order, given their last scores.

        That happens in a tight cluster far from the centre, as when one column is a date.
        """
        with np.errstate(divide="ignore", over="ignore"):
            squares = 4 * (1 - thresholds) if self._unit else (1 / thresholds - 1) ** 2
        return np.flatnonzero((thresholds < 1) & (squares < self._error_bounds[sources]))

    def _fill_from_tree(self, found: Array, rows: Array, sources: Array, targets: Array) -> None:
        points = self._points(np.arange(len(self._numbers)))[:, :-1]
        tree = KdTree(points, np.array([0, points.shape[1]]), targets, self._workers)
        _, found[rows], self.pairs = tree.nearest(sources, found.shape[1])

    def _fill(self, found: Array, rows: Array, sources: Array, targets: Array, count: int) -> None:
        centroids, probes = None, 1
        many = len(sources) > EXACT_SOURCES and len(targets) > max(_EXACT_TARGETS, 50 * count)
        if many and max(len(sources), len(targets)) > EXACT_NODES:
            centroids = self._centroids(targets)
            cell_of = np.zeros(len(self._numbers), np.int32)
            for batch in self._batches(len(targets), len(centroids.points)):
                cell_of[targets[batch]] = self._best(self._points(targets[batch]), centroids, 1)[
                    :, 0
                ]
            targets = targets[np.argsort(cell_of[targets], kind="stable")]
        cells = _Cells.single(self._points(targets), targets)
        scanned = len(targets)
        if centroids is not None:
            sizes = np.bincount(cell_of[targets], minlength=len(centroids.points))
            probes, cost = self._probes_needed(sources, cells, centroids, cell_of, sizes, count)
            if cost < 0.7 * len(targets):
                cells, scanned = cells._replace(offsets=np.append(0, sizes.cumsum())), cost
                order = np.argsort(cell_of[sources], kind="stable")
                rows, sources = rows[order], sources[order]
            else:
                centroids = None
        for batch in self._batches(len(sources), scanned):
            queries = self._points(sources[batch])
            self._error_bounds[sources[batch]] = (
                -_ERROR_ULPS * np.finfo(self._dtype).eps * queries[:, -1]
            )
            visited = None if centroids is None else self._best(queries, centroids, probes)
            found[rows[batch]] = self._best(queries, cells, found.shape[1], visited)
            self._workers.progress(min(batch.stop / len(sources), 1))
        self.pairs = scanned * len(sources)

    def _batches(self, count: int, scanned: int) -> list[slice]:
        size = _RANGES_PER_BATCH * min(max(_PAIRS_PER_RANGE // scanned, 64), 1 << 14)
        return [slice(start, start + size) for start in range(0, count, size)]

    def _fingerprints(self, nodes: Array) -> Array:
        words = self._numbers.view(np.uint32)
        factors = random_bits(self._key, np.arange(words.shape[1])) | np.uint64(1)
        return np.asarray(np.einsum("ij,j->i", words, factors)[nodes])

    def _points(self, nodes: Array) -> Array:
        points = np.empty((len(nodes), self._numbers.shape[1] + 1), self._dtype)
        arguments = self._numbers, nodes, self._unit, self._centre, points
        self._workers.map(_make_points, len(nodes), *arguments)
        return points

    def _best(
        self, queries: Array, cells: _Cells, count: int, visited: Array | None = None
    ) -> Array:
        """The labels of the nearest points in the cells that each query visits, nearest first."""
        scores, labels = new_top_k(len(queries), count, self._dtype)
        visited = np.zeros((len(queries), 1), np.int32) if visited is None else visited
        step = max(-(-len(queries) // _RANGES_PER_BATCH), 64)
        bounds = fixed_ranges(len(queries), step)
        self._workers.map(_search, bounds, queries, visited, cells, scores, labels)
        return labels

    def _centroids(self, targets: Array) -> _Cells:
        """A few rounds of k-means on a sample; on the sphere, if the vectors are."""
        from scipy import sparse

        count = int(1.5 * len(targets) ** 0.5)
        points = self._points(sample_of(targets, _TRAINING_PER_CELL * count, self._key))
        centroids = points[:count]
        for _ in range(_TRAINING_ROUNDS):
            cell_of = self._best(points, _Cells.single(centroids), 1)[:, 0].clip(0)
            ones = np.ones(len(points), self._dtype)
            sums = sparse.csr_array((ones, (cell_of, np.arange(len(points))))) @ points
            sizes = np.bincount(cell_of)
            means = sums[sizes > 0, :-1] / sizes[sizes > 0, None]
            if self._unit:
                means += self._centre
                means = means / np.linalg.norm(means, axis=1)[:, None].clip(1e-30) - self._centre
            centroids = np.column_stack((means, -(means**2).sum(1) / 2)).astype(self._dtype)
        return _Cells.single(centroids)

    def _probes_needed(
        self,
        sources: Array,
        everything: _Cells,
        centroids: _Cells,
        cell_of: Array,
        sizes: Array,
        count: int,
    ) -> tuple[int, int]:
        """How many cells hold enough of the true neighbours, and how many points that scans."""
        sample = sample_of(sources, SAMPLE * max(10 // count, 1), ~self._key)
        queries = self._points(sample)
        truth = self._best(queries, everything, count + 1)
        others = truth != sample[:, None]
        order = np.argsort(
            -(queries[:, :-1] @ centroids.points[:, :-1].T + centroids.points[:, -1])
        )
        ranks = np.take_along_axis(np.argsort(order), cell_of[truth], 1)
        wanted = ranks[others & (others.cumsum(1) <= count)]
        probes = int(np.quantile(wanted, RECALL, method="higher")) + 1
        return probes, int(sizes[order[:, :probes]].sum(1).mean()) + len(sizes)


def _without_surplus_copies(nodes: Array, values: Array, count: int) -> Array:
    """Of nodes with equal values, only the first `count` can be among anyone's nearest."""
    ordered = np.sort(values)
    surplus = np.flatnonzero(ordered[count:] == ordered[:-count]) + count
    return np.delete(nodes, np.argsort(values, kind="stable")[surplus]) if len(surplus) else nodes


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    importlib.import_module("scipy.linalg")  # loads the BLAS that compiled kernels call
    return ThreadpoolController().select(user_api="blas")


@kernel
def _make_points(
    start: int, stop: int, numbers: Array, nodes: Array, unit: bool, centre: Array, points: Array
) -> None:
    width = numbers.shape[1]
    for row in range(start, stop):
        node, squares = nodes[row], 0.0
        for column in range(width if unit else 0):
            squares += np.float64(numbers[node, column]) ** 2
        scale, squares = 1 / np.sqrt(squares) if unit else 1.0, 0.0
        for column in range(width):
            points[row, column] = np.float64(numbers[node, column]) * scale - centre[column]
        for column in range(width):
            squares += np.float64(points[row, column]) ** 2
        points[row, width] = -squares / 2


@kernel
def _search(
    start: int,
    stop: int,
    queries: Array,
    visited: Array,
    cells: _Cells,
    scores: Array,
    found: Array,
) -> None:
    points, labels, offsets = cells
    width, size, cell_count = queries.shape[1], scores.shape[1], len(offsets) - 1
    starts = np.zeros(cell_count + 2, np.int64)
    for row in range(start, stop):
        for probe in range(visited.shape[1]):
            starts[max(visited[row, probe], 0) + 2] += visited[row, probe] != VACANT
    for cell in range(cell_count):
        starts[cell + 2] += starts[cell + 1]
    visitors = np.empty(starts[-1], np.int32)
    for row in range(start, stop):
        for probe in range(visited.shape[1]):
            if visited[row, probe] != VACANT:
                visitors[starts[visited[row, probe] + 1]] = row
                starts[visited[row, probe] + 1] += 1
    tile = np.ones((_QUERY_TILE, width), queries.dtype)
    products = np.zeros(_QUERY_TILE * _POINT_TILE + _LANES, queries.dtype)
    for cell in range(cell_count):
        for first in range(starts[cell], starts[cell + 1], _QUERY_TILE):
            height = min(_QUERY_TILE, starts[cell + 1] - first)
            for line in range(height):
                row = visitors[first + line]
                for column in range(width - 1):
                    tile[line, column] = queries[row, column]
            for low in range(offsets[cell], offsets[cell + 1], _POINT_TILE):
                length = min(_POINT_TILE, offsets[cell + 1] - low)
                block = products[: height * length].reshape(height, length)
                np.dot(tile[:height], points[low : low + length].T, block)
                for line in range(height):
                    row = visitors[first + line]
                    threshold = scores[row, 0]
                    for lane in range(0, length, _LANES):
                        base, hits = np.uint64(line * length + lane), np.uint32(0)
                        for step in range(_LANES):  # a bit for each: one vector comparison
                            hit = products[base + np.uint64(step)] >= threshold
                            hits = np.uint32(hits | np.uint32(hit) << np.uint32(step))
                        while hits:
                            step = _BIT_INDEXES[np.uint32((hits & -hits) * _DE_BRUIJN) >> 27]
                            hits = np.uint32(hits & (hits - np.uint32(1)))
                            score = products[base + np.uint64(step)]
                            if lane + step < length and score >= threshold:
                                offer(scores, found, row, size, score, labels[low + lane + step])
                                threshold = scores[row, 0]
    for row in range(start, stop):
        sort_best_first(scores, found, row, size)
