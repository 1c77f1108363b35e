"""NumPy forms of the path kernels, for searches too wide for Python and too short to load numba.

Each takes its kernel's arguments, does one level's worth of its work, and leaves the same state.
It returns the steps that this stands for, or 0 where the kernel has to take the next ones itself.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.paths.resumable import (
    EXPANDED,
    LENGTH,
    MATCHES,
    MEETING,
    NEVER,
    ROW,
    VISITED,
    Arcs,
    Output,
    Tree,
)
from minigds.kernels.runtime.jit import Array

WIDE = 12  # vertices; fewer do not repay NumPy's fixed costs
_MOST_VERTICES = 1 << 14


def arcs_from(starts: Array, degrees: Array) -> tuple[Array, Array]:
    """The arcs of some vertices in turn, and the index of the vertex that each leaves."""
    tails = np.arange(len(starts)).repeat(degrees)
    return (starts - degrees.cumsum() + degrees).take(tails) + np.arange(len(tails)), tails


def _find(tree: Tree, vertices: Array) -> Array:
    indexes = tree.index_of.take(vertices)
    visited = tree.vertices[: tree.counts[VISITED]]
    indexes.view(np.uint32).clip(max=np.uint32(len(visited) - 1), out=indexes.view(np.uint32))
    indexes[visited.take(indexes) != vertices] = -1
    return indexes


def _distances(tree: Tree, vertices: Array) -> Array:
    indexes = _find(tree, vertices)
    return np.where(indexes < 0, np.int64(NEVER), tree.depths.take(indexes))


def _level(arcs: Arcs, tree: Tree, most: int) -> tuple[int, int, Array] | None:
    """The first index, the depth and up to `most` of the vertices that are next to be expanded."""
    start, stop = tree.counts.item(EXPANDED), tree.counts.item(VISITED)
    if start == stop:
        return None
    if stop - start < WIDE:
        vertex = tree.vertices.item(start)
        if arcs.stops.item(vertex) - arcs.starts.item(vertex) < 8 * WIDE:
            return None
    depths = tree.depths[start : min(stop, start + most, start + _MOST_VERTICES)]
    count = depths.searchsorted(depths[0], "right")
    return start, depths.item(0), tree.vertices[start : start + count]


def _leaving(arcs: Arcs, tree: Tree, vertices: Array) -> tuple[Array, Array, int]:
    """`arcs_from` the first so many vertices: those that have arcs, and room for their heads."""
    if len(arcs.loaded) and not (loaded := arcs.loaded.take(vertices)).all():
        vertices = vertices[: loaded.argmin()]
    starts = arcs.starts[vertices]
    degrees = arcs.stops[vertices] - starts
    count = int(degrees.cumsum().searchsorted(len(tree.vertices) - tree.counts[VISITED], "right"))
    return *arcs_from(starts[:count], degrees[:count]), count


def _visit(tree: Tree, heads: Array, depth: int, parents: Array, relationships: Array) -> None:
    """Visit each of these new vertices by the first arc to it."""
    numbers = np.arange(len(heads), dtype=np.int32)
    tree.index_of[heads] = len(heads)
    np.minimum.at(tree.index_of, heads, numbers)
    firsts = (tree.index_of.take(heads) == numbers).nonzero()[0]
    start = tree.counts.item(VISITED)
    new, heads = slice(start, start + len(firsts)), heads.take(firsts)
    tree.vertices[new], tree.depths[new] = heads, depth
    tree.parents[new], tree.relationships[new] = parents.take(firsts), relationships.take(firsts)
    tree.index_of[heads], tree.counts[VISITED] = numbers[: len(heads)] + start, new.stop


def grow(
    arcs: Arcs, tree: Tree, opposite: Tree, radius: int, within: int, _: Any, avoids: int, *__: Any
) -> int:
    if avoids or not (level := _level(arcs, tree, NEVER)) or level[1] >= radius:
        return 0
    start, depth, vertices = level
    open_ones = np.arange(len(vertices))
    if within != NEVER:
        open_ones = (_distances(opposite, vertices) <= within - depth).nonzero()[0]
    followed, tails, count = _leaving(arcs, tree, vertices.take(open_ones))
    expanded = open_ones.item(count) if count < len(open_ones) else len(vertices)
    heads, ids = arcs.heads.take(followed), arcs.relationships.take(followed)
    parents, indexes = open_ones.take(tails) + start, _find(tree, heads)
    is_new = indexes < 0
    if opposite.counts[VISITED]:
        wholes = _distances(opposite, heads) + (depth + 1)
        if within != NEVER:
            is_new &= wholes <= within
        tree.counts[MEETING] = wholes[is_new].min(initial=tree.counts[MEETING])
    ways = (is_new | ((indexes >= 0) & (tree.depths.take(indexes) > depth))).nonzero()[0]
    if len(ways):
        _visit(tree, heads[is_new], depth + 1, parents[is_new], ids[is_new])
        indexes, ids = tree.index_of.take(heads.take(ways)), ids.take(ways).astype(np.int32)
        before = tree.relationships.take(indexes)
        np.minimum.at(tree.relationships, indexes, ids)
        lowest = ((ids < before) & (ids == tree.relationships.take(indexes))).nonzero()[0]
        # One relationship can lead to a vertex from several states, of which the first counts.
        for_each, firsts = np.unique(indexes.take(lowest), return_index=True)
        tree.parents[for_each] = parents.take(ways.take(lowest.take(firsts)))
    tree.counts[EXPANDED] += expanded
    return expanded + len(followed)


def reach(
    arcs: Arcs,
    _: Array,
    least: int,
    most: int,
    undirected: bool,
    tree: Tree,
    output: Output,
    cursor: Array,
    budget: int,
) -> int:
    match, cycle = cursor.item(MATCHES), cursor.item(LENGTH)
    room = len(output.rows) - match
    if not room or not (level := _level(arcs, tree, room)) or 0 < cycle <= level[1]:
        return 0
    (start, depth, vertices), steps = level, 0
    if depth < most:
        followed, tails, count = _leaving(arcs, tree, vertices)
        vertices, heads, steps = vertices[:count], arcs.heads.take(followed), len(followed)
        parents = tails + start
        firsts = tree.relationships.take(parents) if start else arcs.relationships.take(followed)
        new = (_find(tree, heads) < 0).nonzero()[0]
        _visit(tree, heads.take(new), depth + 1, parents.take(new), firsts.take(new))
        if cycle > depth + 1:
            seen = tree.index_of.take(heads)
            closes = seen == 0
            if undirected:
                others = np.where(
                    closes, arcs.relationships.take(followed), tree.relationships.take(seen)
                )
                closes = (firsts != others) | (parents + seen == 0)
            if closes.any():
                cursor[LENGTH] = min(cycle, depth + 1 + int(tree.depths[seen[closes]].min()))
    if depth >= least:
        listed = slice(match, match + len(vertices))
        output.rows[listed], output.leaves[listed] = cursor[ROW], vertices
        cursor[MATCHES] = listed.stop
    tree.counts[EXPANDED] += len(vertices)
    return steps + len(vertices)
