"""Exact nearest neighbours in few dimensions, by the mean closeness of some groups of columns.

Paper: Friedman, Bentley and Finkel, "An Algorithm for Finding Best Matches in Logarithmic Expected
Time", 1977. A box is scored by the same steps as a point, so rounding never puts it below one of
its points, and ties fall as if every pair were compared.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper, in_place_kernel, kernel, widened
from minigds.kernels.runtime.workers import Workers, fixed_ranges
from minigds.kernels.similarity.feature_similarity import closeness
from minigds.kernels.structures.top_k import VACANT, is_worse, new_top_k, offer, sort_best_first

TREE_WIDTH = 6  # with more columns, a search opens too many boxes
_LEAF = 16
_SOURCES_PER_RANGE = 512


class _Boxes(NamedTuple):
    """Box 1 holds all targets, and box `b` is cut into `2b` and `2b + 1`. Half are leaves."""

    lows: Array
    highs: Array
    firsts: Array  # the lowest node inside, or VACANT
    axes: Array  # the column that is cut
    points: Array  # by leaf, column and index
    nodes: Array  # by leaf and index


class KdTree:
    """Group `g` is the columns from `columns[g]` to `columns[g + 1]`."""

    def __init__(self, numbers: Array, columns: Array, targets: Array, workers: Workers) -> None:
        self._numbers, self._columns, self._workers = numbers, columns, workers
        leaves, width = -(-len(targets) // _LEAF), numbers.shape[1]
        count, order = 2 << (leaves - 1).bit_length(), targets.astype(np.uint32)
        # What is not finite scores 0: in a target it is at one infinity, in a source the other.
        values = np.where(np.isfinite(numbers), numbers, np.inf).astype(np.float64, copy=False)
        corners = np.empty((count, width)), np.empty((count, width))
        by_box = *corners, np.full(count, VACANT, np.int32), np.zeros(count, np.uint32)
        # Between groups, a spread past 1 matters little more, as closeness levels off.
        ample = np.inf if len(columns) == 2 else 1.0
        workers.run(_cut, values, order, np.empty(len(order)), ample, *by_box)
        nodes = np.full(leaves * _LEAF, VACANT, np.int32)
        nodes[: len(order)] = order
        points = values[nodes].reshape(leaves, _LEAF, width).transpose(0, 2, 1).copy()
        self._boxes = _Boxes(*by_box, points, nodes.reshape(leaves, _LEAF))
        self._order = order

    def nearest(self, sources: Array, count: int) -> tuple[Array, Array, int]:
        """The scores and nodes of each source's best targets, best first, and the pairs scored."""
        row_of = np.full(len(self._numbers), -1)
        row_of[sources] = np.arange(len(sources))
        rows, row_of[self._order] = row_of[self._order], -1
        rows = np.concatenate((rows[rows >= 0], row_of[row_of >= 0]))  # neighbours in turn
        queries = self._numbers[sources[rows]].astype(np.float64, copy=False)
        queries[~np.isfinite(queries)] = -np.inf
        rankings = new_top_k(len(sources), count)
        step = max(min(_SOURCES_PER_RANGE, len(rows) // 4), 1)
        bounds = fixed_ranges(len(rows), step)
        arguments = queries, rows, sources, self._columns, self._boxes, rankings
        return *rankings, sum(self._workers.map(_search, bounds, *arguments, reports=True))


@hot_helper
def _select(keys: Array, order: Array, start: int, stop: int, middle: int) -> None:
    """Hoare's selection, with no branch on the data. Of equal keys the lower node comes first."""
    draw = 1
    while start < middle < stop:
        draw = draw * 48271 % 2147483647
        chosen, last, below = start + draw % (stop - start), stop - 1, np.uint64(start)
        pivot, pivot_node = keys[chosen], order[chosen]
        keys[chosen], order[chosen] = keys[last], order[last]
        for index in range(np.uint64(start), np.uint64(last)):
            key, node = keys[index], order[index]
            keys[index], order[index] = keys[below], order[below]
            keys[below], order[below] = key, node
            below += np.uint64((key < pivot) | ((key == pivot) & (node < pivot_node)))
        keys[last], order[last] = keys[below], order[below]
        keys[below], order[below] = pivot, pivot_node
        if widened(below) < middle:
            start = widened(below) + 1
        else:
            stop = widened(below)


@in_place_kernel
def _cut(
    values: Array,
    order: Array,
    keys: Array,
    ample: float,
    lows: Array,
    highs: Array,
    firsts: Array,
    axes: Array,
) -> None:
    """Put the targets in the order of the leaves, all of which but the last are full."""
    width, level, size, depth = values.shape[1], 1, len(firsts) // 2 * _LEAF, 0
    while size >= _LEAF:
        for start in range(0, len(order), size):
            box, stop, widest = level + start // size, min(start + size, len(order)), -1.0
            first = order[start]
            for index in range(np.uint64(start), np.uint64(stop)):
                first = min(first, order[index])
            firsts[box] = first
            for turn in range(width):
                column, low, high = np.uint64((depth + turn) % width), np.inf, -np.inf
                for index in range(np.uint64(start), np.uint64(stop)):
                    value = values[order[index], column]
                    low, high = min(low, value), max(high, value)
                lows[box, column], highs[box, column] = low, high
                if high > low and min(high - low, ample) > widest:
                    widest, axes[box] = min(high - low, ample), column
            if size > _LEAF:
                for index in range(np.uint64(start), np.uint64(stop)):
                    keys[index] = values[order[index], axes[box]]
                _select(keys, order, start, stop, start + size // 2)
        level, size, depth = 2 * level, size // 2, depth + 1


@hot_helper
def _best_possible(queries: Array, query: Any, columns: Array, boxes: _Boxes, box: Any) -> float:
    total = 0.0
    for group in range(len(columns) - 1):
        squares = 0.0
        for column in range(np.uint64(columns[group]), np.uint64(columns[group + 1])):
            value = queries[query, column]
            gap = value - min(max(value, boxes.lows[box, column]), boxes.highs[box, column])
            squares += gap * gap
        total += closeness(squares)
    return total / (len(columns) - 1)


@kernel
def _search(
    start: int,
    stop: int,
    queries: Array,
    rows: Array,
    sources: Array,
    columns: Array,
    boxes: _Boxes,
    rankings: tuple[Array, Array],
) -> int:
    _, highs, firsts, axes, points, nodes = boxes
    scores, found = rankings
    squares, totals = np.empty(_LEAF), np.empty(_LEAF)
    waiting, first_leaf = np.empty(64, np.uint32), np.uint32(len(firsts) // 2)
    size, groups, pairs = scores.shape[1], len(columns) - 1, 0
    for query in range(np.uint64(start), np.uint64(stop)):
        row, waiting[0], depth = np.uint64(rows[query]), 1, 1
        while depth:
            depth -= 1
            box = waiting[depth]
            best = _best_possible(queries, query, columns, boxes, box)
            if not is_worse(scores[row, 0], found[row, 0], best, firsts[box]):
                continue
            while box < first_leaf:
                left, axis = np.uint32(box + box), axes[box]
                both = firsts[left + 1] != VACANT
                box = np.uint32(left + (both & (queries[query, axis] > highs[left, axis])))
                waiting[depth] = box ^ 1
                depth += int(both)
            leaf, pairs = np.uint32(box - first_leaf), pairs + _LEAF
            for index in range(_LEAF):
                totals[index] = 0.0
            for group in range(groups):
                for index in range(_LEAF):
                    squares[index] = 0.0
                for column in range(np.uint64(columns[group]), np.uint64(columns[group + 1])):
                    value = queries[query, column]
                    for index in range(_LEAF):
                        gap = value - points[leaf, column, index]
                        squares[index] += gap * gap
                for index in range(_LEAF):
                    totals[index] += closeness(squares[index])
            for index in range(_LEAF):
                score, node = totals[index] / groups, nodes[leaf, index]
                if score >= scores[row, 0] and node != VACANT and node != sources[row]:
                    offer(scores, found, row, size, score, node)
        sort_best_first(scores, found, row, size)
    return pairs
