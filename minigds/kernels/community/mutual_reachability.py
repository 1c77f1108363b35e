"""The minimum spanning tree of points under mutual reachability, by Boruvka over a k-d tree.

All distances here are squared. Cost: about O(n log^2 n) in few dimensions, O(n^2 d) in many.
Paper: McInnes and Healy, "Accelerated Hierarchical Density Clustering", 2017.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.community.weak_components import find_root, unite
from minigds.kernels.runtime.jit import Array, hot_helper, kernel
from minigds.kernels.runtime.workers import PerThread, Workers, fixed_ranges
from minigds.kernels.structures.distances import distances_along
from minigds.kernels.structures.heap import heap_pop, heap_push

_MIXED = -1
_STACK = 64  # more than the depth of any tree


class Tree(NamedTuple):
    """Box 1 is the root, and box b has the halves 2b and 2b + 1. The last half are leaves."""

    columns: Array  # a column for each point, leaf by leaf
    bounds: Array  # where each leaf's points start
    lows: Array
    highs: Array


def reachability_tree(points: Array, samples: int, workers: Workers) -> tuple[Array, Array, Array]:
    """The tree's pairs of ends and their lengths, and each point's core distance.

    Which of several equally short trees it is may depend on the threads.
    """
    count = len(points)
    order, tree = _build(points, workers)
    cores, leaf_size = np.empty(count), int(np.diff(tree.bounds).max())
    ranges = fixed_ranges(count, 256)
    workers.map(_cores, ranges, tree, leaf_size, min(samples + 1, count), cores, workers.stop)
    least_cores = _per_box(cores, tree.bounds, np.minimum)
    parent, nearest, lower_bounds = (
        np.arange(count, dtype=np.uint32),
        np.full(count, -1),
        cores.copy(),
    )
    ends, lengths, joined = np.empty((count - 1, 2), np.uint32), np.empty(count - 1), 0
    while joined < count - 1:
        workers.progress(joined / count)
        owners = _per_box(parent, tree.bounds, np.minimum).astype(np.int64)
        owners[owners != _per_box(parent, tree.bounds, np.maximum)] = _MIXED
        # A point's nearest in another component stays valid until the two components merge.
        nearest[parent[nearest] == parent] = -1
        shortest, known = np.full(count, np.inf), nearest >= 0
        np.minimum.at(shortest, parent[known], lower_bounds[known])
        state = (
            cores,
            least_cores,
            parent,
            owners,
            nearest,
            lower_bounds,
            PerThread(shortest.copy),
        )
        workers.map(_nearest_outside, ranges, tree, leaf_size, *state, workers.stop)
        joined = workers.run(_join, parent, nearest, lower_bounds, ends, lengths, joined)
    return order[ends], lengths, cores[np.argsort(order)]


def _build(points: Array, workers: Workers) -> tuple[Array, Tree]:
    """Halve every box at the median of its widest axis, a level at a time."""
    count, width = points.shape
    leaf_size = 32 if width < 8 else 128  # in many dimensions, boxes rule out little
    depth, order = ((count - 1) // leaf_size).bit_length(), np.arange(count)
    for level in range(depth):
        workers.progress(0.0)
        bounds, placed = np.arange((2 << level) + 1) * count >> level + 1, points[order]
        starts = bounds[:-1:2]
        spans = np.maximum.reduceat(placed, starts) - np.minimum.reduceat(placed, starts)
        for box, axis in enumerate(spans.argmax(axis=1).tolist()):
            low, middle, high = bounds[2 * box : 2 * box + 3].tolist()
            order[low:high] = order[low:high][placed[low:high, axis].argpartition(middle - low)]
    bounds, placed = np.arange((1 << depth) + 1) * count >> depth, points[order].astype(float)
    lows, highs = _per_box(placed, bounds, np.minimum), _per_box(placed, bounds, np.maximum)
    return order, Tree(np.ascontiguousarray(placed.T), bounds, lows, highs)


def _per_box(values: Array, bounds: Array, pick: np.ufunc) -> Array:
    levels = [pick.reduceat(values, bounds[:-1])]
    while len(levels[-1]) > 1:
        levels.append(pick(levels[-1][::2], levels[-1][1::2]))
    return np.concatenate([levels[-1], *reversed(levels)])


@hot_helper
def _push_halves(tree: Tree, point: Any, box: Any, boxes: Array, gaps: Array, top: int) -> int:
    """Stack both halves of a box with their distances from the point, the nearer on top."""
    left = right = 0.0
    for axis in range(len(tree.columns)):
        own = tree.columns[axis, point]
        gap = max(tree.lows[2 * box, axis] - own, own - tree.highs[2 * box, axis], 0.0)
        left += gap * gap
        gap = max(tree.lows[2 * box + 1, axis] - own, own - tree.highs[2 * box + 1, axis], 0.0)
        right += gap * gap
    nearer = 2 * box + int(right < left)
    boxes[top], gaps[top] = nearer ^ 1, max(left, right)
    boxes[top + 1], gaps[top + 1] = nearer, min(left, right)
    return top + 2


@kernel
def _cores(
    start: int, end: int, tree: Tree, leaf_size: int, wanted: int, cores: Array, stop: Array
) -> None:
    """The distance to the furthest of the `wanted` nearest points, a point itself among them."""
    boxes, gaps, squares = np.empty(_STACK, np.int64), np.empty(_STACK), np.empty(leaf_size)
    keys, items = np.empty(wanted + 1), np.empty(wanted + 1, np.int64)
    leaves = len(tree.bounds) - 1
    for point in range(start, end):
        boxes[0], gaps[0], top, size, bound = 1, 0.0, 1, 0, np.inf
        while top and not stop[0]:
            top -= 1
            box = boxes[top]
            if gaps[top] >= bound:
                continue
            if box < leaves:
                top = _push_halves(tree, point, box, boxes, gaps, top)
                continue
            first = tree.bounds[box - leaves]
            count = tree.bounds[box - leaves + 1] - first
            distances_along(tree.columns, point, first, count, squares)
            for index in range(count):
                if squares[index] < bound:
                    if size == wanted:
                        size = heap_pop(keys, items, size)
                    size = heap_push(keys, items, size, -squares[index], 0)
                    if size == wanted:
                        bound = -keys[0]
        cores[point] = bound


@kernel
def _nearest_outside(
    start: int,
    end: int,
    tree: Tree,
    leaf_size: int,
    cores: Array,
    least_cores: Array,
    parent: Array,
    owners: Array,
    nearest: Array,
    lower_bounds: Array,
    shortest: Array,
    stop: Array,
) -> None:
    """Find each point's nearest in another component, if that beats its component's shortest.

    `lower_bounds` bounds each point's distance to other components, exactly where `nearest` is set.
    """
    boxes, gaps, squares = np.empty(_STACK, np.int64), np.empty(_STACK), np.empty(leaf_size)
    leaves = len(tree.bounds) - 1
    for point in range(start, end):
        own, lower_bound = parent[point], lower_bounds[point]
        boxes[0], gaps[0], top, bound = 1, 0.0, 1, shortest[own]
        while top and lower_bound < bound and not stop[0]:
            top -= 1
            box = boxes[top]
            if owners[box] == own or max(gaps[top], least_cores[box]) >= bound:
                continue
            if box < leaves:
                top = _push_halves(tree, point, box, boxes, gaps, top)
                continue
            first = tree.bounds[box - leaves]
            count = tree.bounds[box - leaves + 1] - first
            distances_along(tree.columns, point, first, count, squares)
            for index in range(count):
                if squares[index] < bound and parent[first + index] != own:
                    length = max(squares[index], cores[first + index], cores[point])
                    if length < bound:
                        bound, nearest[point] = length, first + index
        lower_bounds[point], shortest[own] = max(lower_bound, bound), bound


@kernel
def _join(
    parent: Array, nearest: Array, lower_bounds: Array, ends: Array, lengths: Array, joined: int
) -> int:
    """Add each component's shortest outgoing edge, unless a tie has joined its ends already."""
    exits = np.full(len(parent), -1)
    for point in range(len(parent)):
        best = exits[parent[point]]
        if nearest[point] >= 0 and (best < 0 or lower_bounds[point] < lower_bounds[best]):
            exits[parent[point]] = point
    for point in exits:
        if point >= 0:
            root, other = find_root(parent, np.uint32(point)), np.uint32(nearest[point])
            if root != find_root(parent, other):
                unite(parent, root, other)
                ends[joined, 0], ends[joined, 1], lengths[joined] = (
                    point,
                    other,
                    lower_bounds[point],
                )
                joined += 1
    for point in range(len(parent)):  # parent[u] <= u, so one ascending pass reaches every root
        parent[point] = parent[parent[point]]
    return joined
