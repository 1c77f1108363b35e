"""Closing cycles: the relationships between two known nodes, and the neighbours that two share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from minigds.engine.context import Context
from minigds.engine.operators.read.traversal import (
    EVERY_NODE,
    KernelCall,
    chunks,
    kernel_rows,
    whole_lists,
)
from minigds.kernels.joins.expansion import Lists
from minigds.kernels.joins.intersection import Output, Side, intersect
from minigds.kernels.runtime.workers import PerThread
from minigds.planner.plan import Hop
from minigds.store.adjacency import merged
from minigds.store.indexes.adjacency_lists import AdjacencyLists, Edges
from minigds.values.arrays import NO_ROWS, Array, Rows, as_array, offsets_of, pick

_SHORT_LIST = 32  # reading one costs less than asking whether the other end's is shorter
_NO_LINES = np.empty((0, 0), np.int64)


class Intersection:
    """The `intersect` kernel, set up for the rows of one batch."""

    def __init__(self, call: KernelCall, left: Side, right: Side, node_stop: int) -> None:
        self._call, self._sides = call, (left, right)
        self._marks = PerThread(lambda: np.zeros(node_stop, np.int32))
        self._size, self.work = len(left.nodes), call.work

    @classmethod
    def of_neighbours(
        cls, context: Context, left: tuple[Rows, Hop], right: tuple[Rows, Hop]
    ) -> Intersection | None:
        """Of the lists of two nodes for each row. None if NumPy should do it."""
        ours, theirs = (context.graph.adjacency(h.types, h.direction) for _, h in (left, right))
        work = 4 * int(ours.degrees(as_array(left[0])).sum())
        if (call := KernelCall.if_repaid(context, intersect, work)) is None:
            return None
        a, b = whole_lists(ours, work, context), whole_lists(theirs, work, context)
        if a is None or b is None:
            return None
        stop = max(a.neighbour_stop, b.neighbour_stop)
        return cls(call, _side(left[0], a), _side(right[0], b), stop)

    @classmethod
    def of_pairs(cls, context: Context, near: Rows, far: Rows, hop: Hop) -> Intersection | None:
        """Of one node's list with the other node alone, which finds what joins them."""
        if (call := KernelCall.if_repaid(context, intersect, 16 * len(near))) is None:
            return None
        near, far = as_array(near), as_array(far)
        if _changes(far) < _changes(near):  # the side that repeats is marked once for many rows
            near, far, hop = far, near, hop.reversed()
        adjacency = context.graph.adjacency(hop.types, hop.direction)
        if (lists := whole_lists(adjacency, 16 * len(near), context)) is None:
            return None
        right, stop = _side(near, lists), lists.neighbour_stop
        alone = np.minimum(far.view(np.uint64), np.uint64(stop)).astype(lists.neighbours.dtype)
        offsets = np.arange(len(far) + 2, dtype=np.int32)
        offsets[-1] = len(far)
        left = Side(np.arange(len(far)), Lists(0, offsets, alone, alone), _NO_LINES)
        return cls(call, left, right, stop + 1)

    def counts(
        self,
        allowed: Array = EVERY_NODE,
        excluded: tuple[Sequence[Rows], Sequence[Rows]] = ((), ()),
        distinct: bool = False,
    ) -> Array:
        """How many matches each row has, without the relationships that each side excludes."""
        left, right = (
            side._replace(excluded=np.array(lines, np.int64)) if lines else side
            for side, lines in zip(self._sides, excluded, strict=True)
        )
        output = Output(np.empty(self._size, np.int64), NO_ROWS, _NO_LINES)
        self._call.map(intersect, self._size, left, right, allowed, distinct, self._marks, output)
        return output.counts

    def matches(self, context: Context, allowed: Array = EVERY_NODE) -> Iterator[Array]:
        """Lines of row, left relationship, neighbour and right relationship, by row."""
        counts = self.counts(allowed)
        matched = np.flatnonzero(counts)
        counts = counts[matched]
        for start, stop in chunks(counts, context):
            rows, at = matched[start:stop], offsets_of(counts[start:stop])
            left, right = (side._replace(nodes=side.nodes[rows]) for side in self._sides)
            output = Output(np.empty(len(rows), np.int64), at, np.empty((4, at[-1]), np.int64))
            self._call.map(intersect, len(rows), left, right, allowed, False, self._marks, output)
            output.found[0] = rows.take(output.found[0])
            yield output.found


def _side(nodes: Rows, lists: AdjacencyLists) -> Side:
    sorted_lists = Lists(lists.first, lists.offsets, *lists.by_neighbour)
    return Side(kernel_rows(nodes), sorted_lists, _NO_LINES)


def _changes(nodes: Array) -> int:
    sample = nodes[:4096]
    return int(np.count_nonzero(sample[1:] != sample[:-1]))


def between(context: Context, near: Rows, far: Rows, hop: Hop) -> Iterator[tuple[Rows, Rows]]:
    """Expand-into: the rows and ids of the relationships from each row's near node to its far."""
    if kernel := Intersection.of_pairs(context, near, far, hop):
        yield from ((lines[0], lines[3]) for lines in kernel.matches(context))
        return
    graph = context.graph
    forward = graph.adjacency(hop.types, hop.direction)
    if isinstance(near, list) and sum(map(forward.degree, near)) <= _SHORT_LIST * len(near):
        if len((found := _reaching(forward.expand(near), far)).rows):
            yield found[:2]
        return
    near, far = as_array(near), as_array(far)
    backward, degrees = graph.adjacency(hop.types, hop.reversed().direction), forward.degrees(near)
    turned = np.zeros(len(near), bool)  # the rows whose far node has the shorter list
    if degrees.sum() > _SHORT_LIST * len(near):
        turned = (far_degrees := backward.degrees(far)) < degrees
        degrees = np.minimum(degrees, far_degrees)
    for start, stop in chunks(degrees, context):
        a, b, is_turned = near[start:stop], far[start:stop], turned[start:stop]
        parts = [_reaching(forward.expand(np.where(is_turned, -1, a)), b)]
        if is_turned.any():
            parts.append(_reaching(backward.expand(np.where(is_turned, b, -1)), a))
        if len((found := merged(parts)).rows):
            yield as_array(found.rows) + start, found.relationships


def _reaching(edges: Edges, wanted: Rows) -> Edges:
    """Those that reach their row's wanted node."""
    ends = pick(wanted, edges.rows)
    if isinstance(ends, list):
        return edges.keep([i for i, end in enumerate(ends) if end == edges.neighbours[i]])
    return edges.keep(np.flatnonzero(ends == edges.neighbours))
