"""Every path from some starts, grown a level at a time in NumPy and then put in depth-first order.

This serves the searches that are too large for Python and too small to repay loading numba.
"""

from __future__ import annotations

import numpy as np

from minigds.engine.operators.paths.matches import Forest, Matches
from minigds.engine.operators.paths.product_graph import ProductGraph
from minigds.errors import Error
from minigds.kernels.paths.levels import arcs_from
from minigds.kernels.paths.trails import Rules
from minigds.values.arrays import Array, offsets_of

_MOST_LEVELS = 32
_MOST_RECORDS = 1 << 20
_RECORD_BYTES = 100


def trails_by_level(
    graph: ProductGraph, starts: Array, goals: Array, accepting: int, rules: Rules, most: int
) -> Matches | None:
    """What the kernel `all_paths` lists, or None if it is too deep or has over `most` paths."""
    try:
        levels = _grown(graph, starts, rules, min(most, _MOST_RECORDS))
    except Error:  # a LIMIT may stop the kernel before it meets the same fault
        graph.context.job.check()
        return None
    if levels is None:
        return None
    counts = [len(level[0]) for level in levels]
    firsts, rows = offsets_of(counts), [np.arange(len(starts))]
    for parents, _, _ in levels[1:]:
        rows.append(rows[-1].take(parents))
    row_of, lengths = np.concatenate(rows), np.arange(len(counts)).repeat(counts)
    parents, ids, vertices = (
        np.concatenate(own, dtype=np.int32) for own in zip(*levels, strict=True)
    )
    parents += firsts.take(lengths - 1)
    is_match = vertices == goals.take(row_of) if len(goals) else vertices < accepting
    leaves = (is_match & (lengths >= rules.least)).nonzero()[0]
    if len(leaves) and lengths[leaves[0]] < lengths[leaves[-1]]:
        ordered = np.full(len(lengths), -1)
        ordered[_preorder([level[0] for level in levels]).take(leaves)] = leaves
        leaves = ordered[ordered >= 0]
    forest = Forest(parents, ids, vertices, False)
    return Matches(row_of.take(leaves), leaves, lengths.take(leaves), leaves, forest)


def _grown(
    graph: ProductGraph, starts: Array, rules: Rules, most: int
) -> list[tuple[Array, ...]] | None:
    """For each length: the paths' parents among the last, their last relationships and vertices."""
    vertices, size, none = starts, len(starts), np.full(len(starts), -1)
    levels: list[tuple[Array, ...]] = [(none, none, starts)]
    taken: list[Array] = []
    while len(vertices) and len(levels) <= rules.most:
        graph.context.job.check()
        if len(graph.arcs.loaded) and len(wanted := vertices[~graph.arcs.loaded[vertices]]):
            graph.load(wanted.item(0), wanted)
        arcs = graph.arcs
        if len(levels) > _MOST_LEVELS or (len(arcs.loaded) and not arcs.loaded[vertices].all()):
            return None
        firsts = arcs.starts[vertices]
        degrees = arcs.stops[vertices] - firsts
        if (size := size + int(degrees.sum())) > most:
            return None
        graph.context.reserve(size * (_RECORD_BYTES + 4 * len(taken)), "The path search")
        followed, parents = arcs_from(firsts, degrees)
        ids = arcs.relationships.take(followed)
        if rules.distinct:
            is_repeat = np.zeros(len(ids), bool)
            for earlier in taken:
                is_repeat |= earlier.take(parents) == ids
            if is_repeat.any():
                followed, parents, ids = (own[~is_repeat] for own in (followed, parents, ids))
            if len(levels) < rules.most:
                taken = [*(earlier.take(parents) for earlier in taken), ids]
        vertices = arcs.heads.take(followed)
        levels.append((parents, ids, vertices))
    return levels


def _preorder(parents: list[Array]) -> Array:
    """Each record's place in a depth-first search, from the sizes of the subtrees before it."""
    before = [np.arange(len(parents[-1]) + 1)]  # the records under the earlier ones of the level
    skipped = []  # those of them that are on lower levels
    for own, above in zip(parents[:0:-1], parents[-2::-1], strict=True):
        skipped.append(before[-1].take(offsets_of(np.bincount(own, minlength=len(above)))))
        before.append(skipped[-1] + np.arange(len(above) + 1))
    places = [before.pop()[:-1]]
    for own in parents[1:]:
        places.append((places[-1] + 1 - skipped.pop()[:-1]).take(own) + before.pop()[:-1])
    return np.concatenate(places)
