"""What a path search finds: paths as leaves of a forest, which are listed only when read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minigds.kernels.paths.resumable import unfold
from minigds.kernels.runtime.workers import Workers
from minigds.values.arrays import NO_ROWS, Array, chunks_by_weight, offsets_of
from minigds.values.paths import MOST_ITEMS, LazyLists, Paths, Trails
from minigds.values.vectors import Nodes, Primitives, Relationships, Vector

_SMALL_FOREST = 4096


class Forest(NamedTuple):
    """Each record is a step from its parent's vertex to its own."""

    parents: Array
    relationships: Array
    vertices: Array
    from_goal: bool  # the roots are where the paths end

    def records(self, leaves: Array, counts: Array, reverse: bool) -> Array:
        """The last `counts` records on the way to each leaf; with `reverse`, the leaf first."""
        offsets = offsets_of(counts[::-1] if reverse else counts)
        records = np.empty(offsets[-1], np.int64)
        ordered = np.ascontiguousarray(leaves[::-1] if reverse else leaves, np.int64)
        if unfold.is_interpreted and len(records) > 16 * counts.max(initial=0):
            places, firsts = offsets[1:] - 1, offsets[:-1]
            while len(places):  # a step of every path at a time
                if not (is_open := places >= firsts).all():
                    places, firsts, ordered = places[is_open], firsts[is_open], ordered[is_open]
                records[places] = ordered
                places, ordered = places - 1, self.parents.take(ordered, mode="clip")
        else:
            unfold.run(Workers(work=len(records) / 8), self.parents, ordered, offsets, records)
        return records[::-1] if reverse else records


NO_FOREST = Forest(NO_ROWS, NO_ROWS, NO_ROWS, False)


class Matches(NamedTuple):
    rows: Array  # ascending: the input row of each
    ends: Array  # the node where the search ends
    lengths: Array
    leaves: Array
    forest: Forest

    def take(self, which: Array | slice) -> Matches:
        rows, ends, lengths, leaves, forest = self
        return Matches(rows[which], ends[which], lengths[which], leaves[which], forest)

    def pieces(self, size: int) -> Iterator[Matches]:
        """Parts whose paths fit in memory when they are listed."""
        if len(self.rows) <= size and self.lengths.sum() <= MOST_ITEMS:
            return iter((self,))
        weights = np.maximum(self.lengths, MOST_ITEMS // size)
        return (self.take(slice(*span)) for span in chunks_by_weight(weights, MOST_ITEMS))

    def trails(self, node_count: int, backwards: bool) -> Trails:
        """Each path's relationships, from where the search starts or else `backwards`."""
        forest, leaves, lengths = self.forest, self.leaves, self.lengths

        def records(rows: Array) -> Array:
            return forest.records(leaves[rows], lengths[rows], backwards != forest.from_goal)

        def relationships(rows: Array) -> Vector:
            return Relationships(forest.relationships[records(rows)].astype(np.int64))

        def end_sums(rows: Array) -> Vector:
            own = records(rows)
            near, far = forest.vertices[forest.parents[own]], forest.vertices[own]
            return Primitives((near % node_count).astype(np.int64) + far % node_count)

        return Trails(lengths, np.arange(len(leaves)), relationships, end_sums)

    def paths(self, node_count: int) -> Paths:
        def nodes(rows: Array) -> Vector:
            return Nodes(self.take(rows).vertices() % node_count)

        along = LazyLists(self.lengths + 1, np.arange(len(self.rows)), nodes)
        return Paths(along, self.trails(node_count, backwards=False))

    def vertices(self) -> Array:
        """The `lengths + 1` vertices of each path, in the order of the search."""
        records = self.forest.records(self.leaves, self.lengths + 1, self.forest.from_goal)
        return self.forest.vertices[records].astype(np.int64)


def coalesced(stream: Iterable[Matches], most: int) -> Iterator[Matches]:
    """Join small results, into ever larger ones so that the first rows are not held back."""
    held: list[Matches] = []
    size, least = 0, 1
    for matches in stream:
        is_large = len(matches.forest.parents) > _SMALL_FOREST
        if held and (is_large or matches.forest.from_goal != held[0].forest.from_goal):
            yield _joined(held)
            held, size = [], 0
        held.append(matches)
        size += len(matches.rows) + len(matches.forest.parents) // 16
        if is_large or size >= least:
            yield _joined(held)
            held, size, least = [], 0, min(8 * least, most)
    if held:
        yield _joined(held)


def _joined(parts: Sequence[Matches]) -> Matches:
    if len(parts) == 1:
        return parts[0]
    forests = [part.forest for part in parts]
    sizes = [len(forest.parents) for forest in forests]
    shifts = offsets_of(sizes)[:-1]
    rows, ends, lengths, leaves = (np.concatenate([p[i] for p in parts]) for i in range(4))
    parents, ids, vertices = (np.concatenate([f[i] for f in forests]) for i in range(3))
    parents += shifts.repeat(sizes)  # nothing reads the parent of a root
    leaves = leaves + shifts.repeat([len(part.rows) for part in parts])
    return Matches(
        rows, ends, lengths, leaves, Forest(parents, ids, vertices, forests[0].from_goal)
    )
