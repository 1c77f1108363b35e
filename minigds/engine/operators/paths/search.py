"""Walking the stored graph from a node: every trail, or the shortest ways to another node."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minigds.cypher.syntax import Direction
from minigds.engine.batch import Batch, all_rows, compact
from minigds.engine.compiler import Evaluator
from minigds.engine.context import Context
from minigds.engine.operators.read.index_seek import far_ends, relationships_at
from minigds.engine.truth import rows_that_are
from minigds.planner.plan import Hop
from minigds.values.arrays import NO_ROWS, Array, Rows, as_array, as_list, pick, sorted_unique
from minigds.values.vectors import Entities, Nodes, Relationships

Tests: TypeAlias = list[tuple[str, Evaluator]]

_FIRST_STRETCH = 64
_FORWARDS: dict[Direction, tuple[Direction, ...]] = {
    "out": ("out",),
    "in": ("in",),
    "both": ("out", "in"),
}
_BACKWARDS: dict[Direction, tuple[Direction, ...]] = {
    "out": ("in",),
    "in": ("out",),
    "both": ("out", "in"),
}


class Steps(NamedTuple):
    rows: Rows  # of the nodes that were asked for
    near: Rows
    relationships: Rows
    far: Rows


class Walker:
    """Steps along the relationships, and onto the nodes, that pass one row's conditions."""

    def __init__(
        self, hop: Hop, relationship_tests: Tests, node_tests: Tests, row: Batch, context: Context
    ) -> None:
        self.hop = hop
        self.context = context
        self._relationship_tests = relationship_tests
        self._node_tests = node_tests
        self._row = row
        self._neighbours: dict[int, list[tuple[int, int]]] = {}

    def _passing(self, tests: Tests, kind: type[Entities], ids: Rows) -> Rows:
        places = all_rows(len(ids))
        for slot, test in tests:
            if len(places):
                batch = self._row.take(places)
                batch.columns[slot] = kind.of(compact(pick(ids, places)))
                places = pick(places, rows_that_are(test(batch, self.context), True))
        return places

    def allows(self, nodes: list[int]) -> bool:
        return len(self._passing(self._node_tests, Nodes, nodes)) == len(nodes)

    def steps(self, nodes: Rows, hop: Hop) -> Iterator[Steps]:
        for found in relationships_at(self.context, nodes, hop):
            if self._relationship_tests:
                found = found.keep(
                    self._passing(self._relationship_tests, Relationships, found.ids)
                )
            far = far_ends(self.context.graph, nodes, found, hop)
            steps = Steps(found.rows, pick(nodes, found.rows), found.ids, far)
            if self._node_tests:
                kept = self._passing(self._node_tests, Nodes, steps.far)
                steps = Steps(*(pick(column, kept) for column in steps))
            yield steps

    def neighbours(self, node: int) -> Iterator[tuple[int, int]]:
        """Each relationship that leads on, with its far node."""
        if node not in self._neighbours:
            self._neighbours[node] = [
                pair
                for steps in self.steps([node], self.hop)
                for pair in zip(as_list(steps.relationships), as_list(steps.far), strict=True)
            ]
        return iter(self._neighbours[node])

    def trails(
        self, start: int, least: int, most: int | None, so_far: Sequence[int] = ()
    ) -> Iterator[tuple[list[int], int]]:
        """Depth first, every way on that repeats no relationship, and the node that it reaches.

        Each begins with the relationships `so_far`, which led to `start`. The list is reused.
        """
        trail, used = list(so_far), set(so_far)
        if len(trail) >= least:
            yield trail, start
        choices = [self.neighbours(start)] if len(trail) != most else []
        while choices:
            self.context.job.check()
            is_last = len(trail) + 1 == most
            for relationship, node in choices[-1]:
                if relationship not in used:
                    trail.append(relationship)
                    if len(trail) >= least:
                        yield trail, node
                    if not is_last:
                        used.add(relationship)
                        choices.append(self.neighbours(node))
                        break
                    trail.pop()
            else:
                choices.pop()
                used.discard(trail.pop() if trail else -1)


class _Search:
    """One side of a breadth-first search, which keeps every shortest way to each node."""

    def __init__(self, walker: Walker, start: int, directions: tuple[Direction, ...]) -> None:
        self._walker = walker
        self._hops = [Hop(walker.hop.types, direction) for direction in directions]
        self._levels: list[list[Steps]] = []
        self.seen = np.zeros(walker.context.graph.state.next_node_id, bool)  # paged in as touched
        self.seen[start] = True
        self.frontier = as_array([start])

    def advance(self, other: _Search, one_will_do: bool) -> Array:
        """Take one more step, and give the nodes where that meets the other side."""
        self._levels.append([])
        met, fresh, start = [NO_ROWS], [NO_ROWS], 0
        while start < len(self.frontier):
            stop = 4 * start + _FIRST_STRETCH if one_will_do else len(self.frontier)
            nodes = compact(self.frontier[start:stop])
            for steps in (s for hop in self._hops for s in self._walker.steps(nodes, hop)):
                self._levels[-1].append(steps)
                far = as_array(steps.far)
                met.append(far[other.seen[far]])
                if one_will_do and len(met[-1]):
                    return met[-1][:1]
                fresh.append(far[~self.seen[far]])
            start = stop
        self.frontier = sorted_unique(np.concatenate(fresh))
        self.seen[self.frontier] = True
        return sorted_unique(np.concatenate(met))

    def ways_to(self, node: int) -> Iterator[list[int]]:
        """The relationships of each shortest way, from the start to `node`."""
        pending: list[tuple[int, int, Any]] = [(len(self._levels), node, None)]
        while pending:
            depth, node, onwards = pending.pop()
            if depth == 0:
                way = []
                while onwards:
                    relationship, onwards = onwards
                    way.append(relationship)
                yield way
                continue
            for _, near, relationships, far in reversed(self._levels[depth - 1]):
                for place in (as_array(far) == node).nonzero()[0][::-1]:
                    pending.append((depth - 1, near[place], (int(relationships[place]), onwards)))


def shortest_ways(
    walker: Walker, source: int, target: int, most: int | None, one_will_do: bool
) -> Iterator[list[int]]:
    """Search from both ends, always on from the smaller frontier, until they meet."""
    forward = _Search(walker, source, _FORWARDS[walker.hop.direction])
    backward = _Search(walker, target, _BACKWARDS[walker.hop.direction])
    for _ in itertools.count() if most is None else range(most):
        walker.context.job.check()
        side, other = sorted((forward, backward), key=lambda search: len(search.frontier))
        if not len(side.frontier):
            return
        if len(met := side.advance(other, one_will_do)):
            for node in met.tolist():
                for first in forward.ways_to(node):
                    yield from (first + second[::-1] for second in backward.ways_to(node))
            return
