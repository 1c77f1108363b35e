"""Selectors: the `k` shortest paths between two nodes, or those of the `k` shortest lengths.

A breadth-first search gives each vertex's distance from the source, and the paths are then listed
from the target back. One search serves all the targets of a source. For a lone pair it is
bidirectional, and only the vertices between the two get their distances. Paths of equal length come
by the id of their last relationship, then of the one before, whichever search found them.
"""

from __future__ import annotations

import bisect
import functools
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from minigds.engine.operators.paths.matches import Matches
from minigds.engine.operators.paths.product_graph import ProductGraph
from minigds.engine.operators.paths.search import FIRST_BUDGET, BreadthFirst, Runner, Walk
from minigds.kernels.paths import resumable as r
from minigds.kernels.paths.search_tree import find_each
from minigds.kernels.paths.trails import shortest_paths
from minigds.values.arrays import Array

_PAIR_COST = 2000  # of a bidirectional search, in steps, besides those that it takes
_MANY_GOALS = 64
_FEW_VERTICES = 256


class Selection(NamedTuple):
    count: int  # type: ignore[assignment]
    groups: bool
    passing: Callable[[Matches], Array] | None  # the paths that count, if not all do


ANY_PATH = Selection(1, False, None)


class ShortestSearch:
    def __init__(self, runner: Runner) -> None:
        graph = runner.graph
        self._runner = runner
        self._reverse = ProductGraph(graph.automaton, graph.row, graph.context, reverse=True)
        self._forward = BreadthFirst(runner, graph)
        self._backward = BreadthFirst(runner, self._reverse)
        self._known_length = r.NEVER  # the forward tree holds all paths up to this length
        self._pair_cost = _PAIR_COST
        self._patience = FIRST_BUDGET  # steps without a path, before looking for a dead end

    def between(
        self, rows: Array, sources: Array, goals: Array, selection: Selection
    ) -> Iterator[Matches]:
        changes = (np.flatnonzero(sources[1:] != sources[:-1]) + 1).tolist()
        for start, stop in itertools.pairwise([0, *changes, len(rows)]):
            for i in range(start, stop):
                is_new = self._start_at(sources.item(i))
                saved = (stop - i - 1) * self._pair_cost
                if not self._forward.frontier or saved > self._runner.graph.size:
                    self._search_everywhere()
                    yield from self._to_each(rows[i:stop], goals[i:stop], selection)
                    break
                steps = self._runner.steps
                if self._meet(goals.item(i), is_new):
                    yield from self._listed(rows[i : i + 1], goals[i : i + 1], selection)
                self._pair_cost = _PAIR_COST + self._runner.steps - steps

    def from_source(
        self, row: int, source: int, wanted: Callable[[Array], Array], selection: Selection
    ) -> Iterator[Matches]:
        """To those of the nodes that it reaches which are `wanted`, by id."""
        self._start_at(source)
        self._search_everywhere()
        vertices = self._forward.visited()
        goals = wanted(np.sort(vertices[vertices < self._runner.graph.node_count]))
        return self._to_each(np.full(len(goals), row), goals, selection)

    # Distances

    def _start_at(self, source: int) -> bool:
        """Whether the search from this source has to begin anew."""
        graph, forward = self._runner.graph, self._forward
        root = graph.automaton.start * graph.node_count + source
        if is_new := root != forward.root:
            forward.start_at([root])
        forward.retract()
        return is_new

    def _search_everywhere(self) -> None:
        if self._forward.frontier:
            self._forward.grow(r.NEVER)
        self._known_length = r.NEVER

    def _meet(self, goal: int, source_is_new: bool) -> bool:
        """Search from both ends until they meet. Either search may be left from the last pair."""
        forward, backward = self._forward, self._backward
        if source_is_new and goal == backward.root:
            length = backward.distance(forward.root)
        else:
            backward.start_at([goal])
            length = forward.distance(goal)
        for side in (forward, backward):
            side.uses += 1
            side.tree.counts[r.MEETING] = r.NEVER
        while length == r.NEVER and self._advance(self._runner.rules.most):
            length = min(side.tree.counts.item(r.MEETING) for side in (forward, backward))
        if length <= self._runner.rules.most:
            self._cover(length)
        return length <= self._runner.rules.most

    def _advance(self, length: int) -> bool:
        """Grow the cheaper side, unless the two hold every path up to this length already."""
        side, other = self._forward, self._backward
        if not (side.frontier and other.frontier) or side.radius + other.radius >= length:
            return False
        if side.frontier * other.uses > other.frontier * side.uses:
            side, other = other, side
        levels = 1 + side.radius // 8  # only a sparse graph is this deep
        side.grow(side.radius + levels, other.tree)
        return True

    def _cover(self, length: int) -> None:
        """Give the forward tree every vertex of the paths to the goal up to this length."""
        forward, backward, most = self._forward, self._backward, self._runner.rules.most
        forward.retract()
        while self._advance(min(length, most)):
            pass
        is_complete = length >= most or not (forward.frontier and backward.frontier)
        self._known_length = r.NEVER if is_complete else length
        if forward.frontier:
            forward.grow(r.NEVER, backward.tree, most if is_complete else length)

    # Paths

    def _to_each(self, rows: Array, goals: Array, selection: Selection) -> Iterator[Matches]:
        forward, automaton = self._forward, self._runner.graph.automaton
        is_simple = len(automaton.stages) == 1 and automaton.least <= 1
        if not (is_simple and selection == ANY_PATH and len(goals) >= _MANY_GOALS):
            yield from self._listed(rows, goals, selection)
            return
        # The tree's own path repeats no relationship. Only the source may need another, a cycle.
        indexes, start = np.empty(len(goals), np.int64), 0
        self._runner.run(find_each, forward.tree, goals, indexes)
        cycles = np.flatnonzero(indexes == 0).tolist() if automaton.least else []
        for stop in [*cycles, len(goals)]:
            if len(reached := np.flatnonzero(indexes[start:stop] >= 0) + start):
                yield forward.paths_to(rows[reached], indexes[reached])
            yield from self._listed(rows[stop : stop + 1], goals[stop : stop + 1], selection)
            start = stop + 1

    def _listed(self, rows: Array, goals: Array, selection: Selection) -> Iterator[Matches]:
        count, groups, passing = selection
        if passing is None:
            found = self._by_length(rows, goals, count, groups) if len(goals) else ()
            yield from (matches for matches, _ in found if len(matches.rows))
            return
        for i in range(len(goals)):
            taken, last = 0, -1  # the paths or groups so far, and the length of the last
            for matches, length in self._by_length(
                rows[i : i + 1], goals[i : i + 1], r.NEVER, False
            ):
                if len(matches.rows) and len((matches := matches.take(passing(matches))).rows):
                    is_next = np.diff(matches.lengths, prepend=last) >= groups
                    numbers = taken + is_next.cumsum()
                    taken, last = numbers.item(-1), matches.lengths.item(-1)
                    if numbers[0] <= count:
                        yield matches.take(numbers <= count)
                if taken > count or (taken == count and (not groups or length > last)):
                    break

    def _by_length(
        self, rows: Array, goals: Array, count: int, groups: bool
    ) -> Iterator[tuple[Matches, int]]:
        """The paths, perhaps none at a time, and the length that the search has come to."""
        runner, walk, status = self._runner, Walk(self._reverse), r.PAUSED
        if len(goals) > 1:
            self._reverse.expect(goals)
        while status != r.DONE:
            guide = self._reverse.arcs, self._forward.tree, self._known_length
            budget = self._patience if count == r.NEVER else max(self._patience, 64 * len(goals))
            space = walk.stack, walk.output, walk.cursor, min(budget, runner.budget)
            status = runner.run(shortest_paths, *guide, goals, count, groups, runner.rules, *space)
            if walk.supply(status, None if len(goals) > 1 else self._on_the_way(goals)):
                continue
            found, length = walk.take(status, from_goal=True), walk.cursor.item(r.LENGTH)
            yield found._replace(rows=rows[found.rows], ends=goals[found.rows]), length
            if status == r.TOO_LONG:
                self._cover(length + (length - self._forward.distance(goals.item(0))) // 2)
            elif status == r.PAUSED and not len(found.rows) and runner.rules.distinct:
                self._leave_dead_end(walk, length)

    def _on_the_way(self, goal: Array) -> Array:
        """Vertices whose arcs one load should bring, as the paths to a goal may pass them."""
        tree = self._forward.tree
        count = tree.counts.item(r.VISITED)
        return tree.vertices[:count] if count <= _FEW_VERTICES else goal

    @functools.cached_property
    def _detours(self) -> BreadthFirst:
        return BreadthFirst(self._runner, self._runner.graph)

    def _leave_dead_end(self, walk: Walk, length: int) -> None:
        """Back out of the first step after which no trail of this length is left.

        Distances ignore that a trail uses its relationships up. Past a bridge that it would have to
        cross again, the search would otherwise try every trail of the graph.
        """
        runner, stack, steps = self._runner, walk.stack, self._runner.steps

        @functools.cache
        def shortest_after(depth: int) -> int:
            self._detours.start_at([self._forward.root])
            self._detours.grow(runner.rules.most - depth, avoided=(stack, depth))
            return min(depth + self._detours.distance(stack.vertices.item(depth)), r.NEVER)

        depth = walk.cursor.item(r.DEPTH)
        if depth > 0 and shortest_after(depth) > length:
            dead = bisect.bisect_right(range(depth), length, 1, key=shortest_after)
            stack.next_lengths[dead - 1] = min(stack.next_lengths[dead - 1], shortest_after(dead))
            walk.cursor[r.DEPTH] = dead - 1
        self._patience = max(self._patience, runner.steps - steps)
