"""Driving the path kernels: giving them the arcs and the space that they stop to ask for."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from minigds.engine.operators.paths.matches import NO_FOREST, Forest, Matches
from minigds.engine.operators.paths.product_graph import ProductGraph, enlarged
from minigds.engine.operators.paths.trail_levels import trails_by_level
from minigds.kernels.paths import resumable as r
from minigds.kernels.paths import search_tree as t
from minigds.kernels.paths.trails import Rules, all_paths
from minigds.kernels.runtime.workers import Workers
from minigds.values.arrays import NO_ROWS, Array

FIRST_BUDGET = 2000  # of steps; small at first, so that a LIMIT ends the search early
_STEPS_TO_START = 25  # what beginning a search costs in Python
_LARGEST_BUDGET = 1 << 21  # between checks for a time-out
_FIRST_MATCHES = 32
_FIRST_VERTICES = 8192
_FIRST_ROWS = 64
_LAST_OFFER = 8192  # steps
_RECORDS_PER_STEP = 128
_GROUP_RECORDS = 1 << 16  # NumPy searches from as many rows at once as have about so many paths


class Runner:
    """Runs the kernels of one search, each compiled once its uncompiled runs have added up."""

    def __init__(self, graph: ProductGraph, distinct: bool) -> None:
        job, automaton = graph.context.job, graph.automaton
        longest = graph.context.graph.state.next_relationship_id + 1 if distinct else r.NEVER // 2
        most = longest if automaton.most is None else min(automaton.most, longest)
        self.rules = Rules(min(automaton.least, longest + 1), most, distinct)
        self.graph = graph
        self.steps = 0
        self._workers = Workers(report=lambda note, progress: job.check())

    @property
    def budget(self) -> int:
        return min(FIRST_BUDGET + self.steps, _LARGEST_BUDGET)

    def expect_no_help(self) -> None:
        """NumPy cannot take this search over, so it is compiled as soon as it proves long."""
        self._workers.expect(self.steps / 2)

    def expect_searches(self, count: int) -> None:
        """Nor can NumPy join many small searches, so that many are compiled from the start."""
        self._workers.expect(count * _STEPS_TO_START)

    def run(self, kernel: r.Resumable, *arguments: Any) -> int:
        self.graph.context.job.check()
        status, steps = kernel.run(self._workers, *arguments)
        self.steps += steps
        return status


class Walk:
    """The position, stack and output of a kernel that lists paths."""

    def __init__(self, graph: ProductGraph) -> None:
        self.graph = graph
        self.cursor = np.zeros(r.CURSOR_SIZE, np.int64)
        self.cursor[: r.DEPTH + 1] = -1
        self.stack = empty_stack()
        self._size = min(_FIRST_MATCHES, graph.context.settings.batch_size)
        self.output = self._new_output()

    def _new_output(self) -> r.Output:
        self.cursor[r.RECORDED :] = 0
        records = np.empty((3, 4 * self._size + 2 * len(self.stack.tried)), np.int32)
        return r.Output(*records, *np.empty((3, self._size), np.int64))

    def supply(self, status: int, others: Array | None = None) -> bool:
        """Give the kernel what it stopped for, if that is arcs or a deeper stack."""
        if status == r.UNLOADED:
            self.graph.load(self.cursor.item(r.WANTED), others)
        elif status == r.STACK_FULL:
            *levels, depth_of = self.stack
            size = 8 * len(self.stack.tried)
            self.graph.context.reserve(64 * size, "The path search")
            if not len(depth_of):
                count = self.graph.context.graph.state.next_relationship_id
                depth_of = np.empty(count + 1, np.int32)
            self.stack = r.Stack(*(enlarged(level, size) for level in levels), depth_of)  # type: ignore[call-arg]
        return status in (r.UNLOADED, r.STACK_FULL)

    def take(self, status: int, from_goal: bool = False) -> Matches:
        """The output so far, whose `ends` are yet to be filled in."""
        output, (records, count) = self.output, self.cursor[r.RECORDS :].tolist()
        if status == r.OUTPUT_FULL:
            self._size = min(8 * self._size, self.graph.context.settings.batch_size)
        if status != r.DONE and (count or status == r.OUTPUT_FULL):
            self.output = self._new_output()
        forest = Forest(*(own[:records] for own in output[:3]), from_goal)  # type: ignore[call-arg, arg-type]
        rows, leaves, lengths = (own[:count] for own in output[3:])
        return Matches(rows, leaves, lengths, leaves, forest)


def empty_stack() -> r.Stack:
    return r.Stack(*np.empty((5, r.SCANNED + 1), np.int64), np.empty(0, np.int32))  # type: ignore[call-arg]


def empty_tree(vertex_count: int) -> r.Tree:
    visits = np.empty((4, min(8 * vertex_count, _FIRST_VERTICES)), np.int32)
    return r.Tree(*visits, np.empty(vertex_count, np.int32), np.zeros(4, np.int64))  # type: ignore[call-arg]


def enlarged_tree(tree: r.Tree) -> r.Tree:
    count, size = tree.counts[r.VISITED], 4 * tree.counts.item(r.NEEDED)
    return r.Tree._make([*(enlarged(own[:count], size) for own in tree[:4]), *tree[4:]])


def every_path(
    runner: Runner, starts: Array, goals: Array | None, rules: Rules, any_state: bool = False
) -> Iterator[Matches]:
    """Depth first, by relationship ids. The rows of the matches are indexes of `starts`."""
    graph = runner.graph
    accepting = graph.vertex_count if any_state else graph.node_count
    roots = starts + graph.automaton.start * graph.node_count
    graph.expect(roots)
    for found in _depth_first(runner, roots, NO_ROWS if goals is None else goals, accepting, rules):
        vertices = found.forest.vertices[found.leaves].astype(np.int64)
        yield found._replace(ends=vertices % graph.node_count if any_state else vertices)


def _depth_first(
    runner: Runner, roots: Array, goals: Array, accepting: int, rules: Rules
) -> Iterator[Matches]:
    """Until the kernel is compiled, it offers NumPy the rest of its rows now and then.

    NumPy may spend a multiple of the steps so far, so that little is lost to a LIMIT.
    """
    graph, walk, status = runner.graph, Walk(runner.graph), r.PAUSED
    listed, first_step, offers_at = [NO_ROWS], runner.steps, 2 * r.SLICE
    while status != r.DONE:
        offers = all_paths.is_interpreted and offers_at <= _LAST_OFFER
        budget = runner.budget
        if offers:
            budget = min(max(first_step + offers_at - runner.steps, 1), budget)
        else:
            runner.expect_no_help()
        space = walk.stack, walk.output, walk.cursor, budget
        status = runner.run(all_paths, graph.arcs, roots, goals, accepting, rules, *space)
        hands_over = offers and runner.steps - first_step >= offers_at and status != r.DONE
        if (not walk.supply(status) or hands_over) and len((found := walk.take(status)).rows):
            listed += [found.rows] * offers
            yield found
        if hands_over:
            row, most = walk.cursor.item(r.ROW), _RECORDS_PER_STEP * offers_at
            skipped = int((np.concatenate(listed) == row).sum())
            stop = yield from _by_levels(graph, roots, goals, accepting, rules, row, skipped, most)
            if stop == len(roots):
                return
            if stop > row:
                walk.cursor[[r.ROW, r.DEPTH]] = stop - 1, -1
            offers_at *= 8


def _by_levels(
    graph: ProductGraph,
    roots: Array,
    goals: Array,
    accepting: int,
    rules: Rules,
    row: int,
    skipped: int,
    most: int,
) -> Generator[Matches, None, int]:
    """The matches from `row` on, but for the first few. Returns the row that it gave up at."""
    count, size = _FIRST_ROWS if rules.most <= 2 else 1, graph.context.settings.batch_size
    while row < len(roots) and all_paths.is_interpreted:
        started, own = time.perf_counter(), slice(row, row + count)
        found = trails_by_level(graph, roots[own], goals[own], accepting, rules, most)
        all_paths.seconds_uncompiled += time.perf_counter() - started
        if found is None:
            if count == 1:
                break
            count = max(count // 16, 1)
            continue
        found, records = found._replace(rows=found.rows + row), len(found.forest.parents)
        for start in range(skipped, len(found.rows), size):
            yield found.take(slice(start, start + size))
        row, skipped, most = min(row + count, len(roots)), 0, most + 8 * records
        count = min(64 * count, count * min(most // 2, _GROUP_RECORDS) // records + 1)
    return row


def every_end(runner: Runner, starts: Array) -> Iterator[Matches]:
    """Breadth first: each node that a trail of one hop, repeated 0 or 1 times or more, ends on."""
    graph, status = runner.graph, r.PAUSED
    walk, tree, hop = (
        Walk(graph),
        empty_tree(graph.vertex_count),
        graph.automaton.transitions[0].hop,
    )
    least, most, distinct = runner.rules
    undirected = distinct and hop is not None and hop.direction == "both"
    graph.expect(starts)
    runner.expect_searches(len(starts))
    while status != r.DONE:
        space = tree, walk.output, walk.cursor, runner.budget
        status = runner.run(t.reach, graph.arcs, starts, least, most, undirected, *space)
        if status == r.TREE_FULL:
            tree = enlarged_tree(tree)
        elif not walk.supply(status) and len((found := walk.take(status)).rows):
            yield found._replace(lengths=np.zeros_like(found.rows), forest=NO_FOREST)


class BreadthFirst:
    """A breadth-first search, which has visited every vertex within `radius` of its root."""

    def __init__(self, runner: Runner, graph: ProductGraph) -> None:
        self.runner, self.graph = runner, graph
        self.tree = empty_tree(graph.vertex_count)
        self.root = -1
        self.radius = self.uses = 0
        self._cursor = np.zeros(r.CURSOR_SIZE, np.int64)
        self._settled = 0, 0  # the vertices visited and expanded at that radius

    def start_at(self, roots: list[int]) -> None:
        if len(roots) > len(self.tree.vertices):
            self.tree.counts[r.NEEDED] = len(roots)
            self.tree = enlarged_tree(self.tree)
        self.root, self.radius, self.uses, self._settled = roots[0], 0, 0, (len(roots), 0)
        self.tree.counts[:] = 0
        for root in roots:
            t.visit(self.tree, root, 0, -1, -1)

    @property
    def frontier(self) -> int:
        """How many vertices are yet to be expanded."""
        return 0 if self.radius >= self.runner.rules.most else self._settled[0] - self._settled[1]

    @property
    def size(self) -> int:
        return self._settled[0]

    def retract(self) -> None:
        """Forget what a search `within` a length has added."""
        self.tree.counts[r.VISITED], self.tree.counts[r.EXPANDED] = self._settled

    def grow(
        self,
        radius: int,
        opposite: r.Tree | None = None,
        within: int = r.NEVER,
        avoided: tuple[r.Stack, int] | None = None,
    ) -> None:
        """See the kernel of this name."""
        runner, status, radius = self.runner, r.PAUSED, min(radius, self.runner.rules.most)
        limits = opposite or _NO_TREE, radius, within, *(avoided or (_NO_STACK, 0)), self._cursor
        while status != r.DONE:
            status = runner.run(t.grow, self.graph.arcs, self.tree, *limits, runner.budget)
            if status == r.UNLOADED:
                start, stop = self.tree.counts[[r.EXPANDED, r.VISITED]]
                start = start if within == r.NEVER else max(start, self.size)
                waiting = self.tree.vertices[start:stop][self.tree.depths[start:stop] < radius]
                if opposite is not None and within != r.NEVER:  # the rest lie in the other tree
                    waiting = np.append(waiting, opposite.vertices[: opposite.counts[r.EXPANDED]])
                self.graph.load(self._cursor.item(r.WANTED), waiting)
            elif status == r.TREE_FULL:
                self.tree = enlarged_tree(self.tree)
        if within == r.NEVER:
            self.radius = max(radius, self.radius)
            self._settled = self.tree.counts.item(r.VISITED), self.tree.counts.item(r.EXPANDED)

    def distance(self, vertex: int) -> int:
        return int(t.distance(self.tree, vertex))

    def visited(self) -> Array:
        return self.tree.vertices[: self.size].astype(np.int64)

    def paths_to(self, rows: Array, indexes: Array) -> Matches:
        """A shortest path to each of the visited vertices with these indexes."""
        vertices, depths, parents, ids = (own[: self.size] for own in self.tree[:4])
        forest = Forest(parents.copy(), ids.copy(), vertices.copy(), False)
        ends, lengths = vertices[indexes] % self.graph.node_count, depths[indexes]
        return Matches(rows, ends.astype(np.int64), lengths.astype(np.int64), indexes, forest)


_NO_TREE, _NO_STACK = empty_tree(1), empty_stack()
