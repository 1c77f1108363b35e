"""The nodes that a variable-length pattern reaches, each once and nearest first."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from minigds.engine.batch import compact
from minigds.engine.operators.paths.search import Steps, Walker
from minigds.engine.operators.paths.trails import FIRST_STRETCH, Matches
from minigds.planner.plan import VariableExpand
from minigds.values.arrays import Array, Rows, as_array, as_list
from minigds.values.grouping import group_rows
from minigds.values.vectors import Nodes

_MANY_STEPS = 256


class Reach:
    """For a pattern whose least length is 0 or 1."""

    def __init__(self, step: VariableExpand, walker: Walker) -> None:
        self._least, self._most = step.length
        self._walker = walker
        self._seen = np.zeros(walker.context.graph.state.next_node_id, bool)  # paged in as touched

    def starting_at(self, rows: Array, starts: Array, goals: Array | None) -> Iterator[Matches]:
        """The matches of these rows, given the start and goal of every row."""
        origins: list[int] = []
        pieces: list[Rows] = []
        size, wanted = 0, FIRST_STRETCH
        for row in rows.tolist():
            goal = None if goals is None else goals.item(row)
            for ends in self._from(starts.item(row), goal):
                origins.append(row)
                pieces.append(ends)
                if (size := size + len(ends)) >= wanted:
                    yield _as_matches(origins, pieces)
                    origins, pieces, size = [], [], 0
                    wanted = min(8 * wanted, self._walker.context.settings.batch_size)
        if size:
            yield _as_matches(origins, pieces)

    def _from(self, start: int, goal: int | None) -> Iterator[Rows]:
        if start >= len(self._seen):  # a parameter may name a node of another database
            return
        reached: list[Rows] = [[start]]
        for ends in self._levels(start):
            reached.append(ends)
            if goal is None:
                yield ends
            elif goal in ends:
                yield [goal]
                break
        self._seen[np.concatenate(reached)] = False

    def _levels(self, start: int) -> Iterator[Rows]:
        walker, hop = self._walker, self._walker.hop
        # Only where direction does not matter can a step back to the start repeat a relationship.
        loops = _Loops(start, self._most) if self._least and hop.direction == "both" else None
        self._seen[start] = loops is not None or not self._least
        if not self._least:
            yield [start]
        level: list[Rows] = [[start]]
        for depth in itertools.count(1) if self._most is None else range(1, self._most + 1):
            walker.context.job.check()
            frontier, level = compact(level[0] if len(level) == 1 else np.concatenate(level)), []
            for steps in walker.steps(frontier, hop):
                if loops is not None:
                    loops.follow(steps, depth)
                if len(new := self._unseen(steps.far)):
                    level.append(new)
                    yield new
            if loops is not None and loops.closed:
                loops = None
                yield [start]
            if not level:
                return

    def _unseen(self, nodes: Rows) -> Rows:
        """Those that are not marked, each once, which they then are."""
        if len(nodes) < _MANY_STEPS:
            seen = self._seen.data
            few = [node for node in dict.fromkeys(as_list(nodes)) if not seen[node]]
            for node in few:
                seen[node] = True
            return few
        new: Array = as_array(nodes)[~self._seen[nodes]]
        new = new[group_rows([Nodes(new)], len(new)).firsts]
        self._seen[new] = True
        return new


class _Loops:
    """Finds a trail back to the start: two ways meet that began with different relationships."""

    def __init__(self, start: int, most: int | None) -> None:
        self.closed = False
        self._start, self._most = start, most
        self._ways = {start: (0, -1)}  # the length and first relationship of the way to each node

    def follow(self, steps: Steps, depth: int) -> None:
        start, ways = self._start, self._ways
        columns = map(as_list, (steps.near, steps.relationships, steps.far))
        for near, relationship, far in zip(*columns, strict=True):
            if self.closed:
                return
            first = relationship if near == start else ways[near][1]
            if far not in ways:
                ways[far] = depth, first
            elif far == start:
                self.closed = near == start or relationship != first
            else:
                fits = self._most is None or depth + ways[far][0] <= self._most
                self.closed = fits and first != ways[far][1]


def _as_matches(origins: list[int], pieces: list[Rows]) -> Matches:
    return Matches(np.repeat(origins, list(map(len, pieces))), None, np.concatenate(pieces))
