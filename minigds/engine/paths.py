"""Operators that follow many relationships: variable-length patterns and shortest paths."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from minigds.cypher import plan as p
from minigds.engine.batch import Batch, Stream, compact
from minigds.engine.compiler import Compiler, Evaluator, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.lookup import far_ends, relationships_at
from minigds.engine.matching import end_ids, joined
from minigds.engine.subqueries import Body
from minigds.engine.truth import rows_that_are
from minigds.values.arrays import (
    NO_ROWS,
    Array,
    Rows,
    as_array,
    as_list,
    offsets_of,
    pick,
    sorted_unique,
)
from minigds.values.vectors import Entities, Lists, Nodes, Relationships, Vector

Tests: TypeAlias = list[tuple[str, Evaluator]]
Trail: TypeAlias = tuple[list[int], int]  # the relationships, and the node that they reach
_REVERSED = {"out": "in", "in": "out", "both": "both"}
_STEPS_BETWEEN_CHECKS = 4096


class _Walker:
    """Steps along the relationships, and onto the nodes, that pass one row's conditions."""

    def __init__(
        self, hop: p.Hop, relationship_tests: Tests, node_tests: Tests, row: Batch, context: Context
    ) -> None:
        self._hop = hop
        self._relationship_tests = relationship_tests
        self._node_tests = node_tests
        self._row = row
        self._context = context
        self._neighbours: dict[int, list[tuple[int, int]]] = {}

    def passing(self, tests: Tests, kind: type[Entities], ids: Rows) -> Rows:
        places: Rows = np.arange(len(ids))
        for slot, test in tests:
            if len(places):
                batch = self._row.take(places)
                batch.columns[slot] = kind.of(compact(pick(ids, places)))
                places = pick(places, rows_that_are(test(batch, self._context), True))
        return places

    def step(self, nodes: Rows, backwards: bool = False) -> tuple[Array, Array, Array]:
        """Each step from these nodes: the node left, the relationship and the node reached."""
        hop, context = self._hop, self._context
        if backwards:
            hop = p.Hop(hop.types, _REVERSED[hop.direction])  # type: ignore[arg-type]
        parts = [(NO_ROWS, NO_ROWS, NO_ROWS)]
        for found in relationships_at(context, nodes, hop):
            found = found.keep(self.passing(self._relationship_tests, Relationships, found.ids))
            far = far_ends(context.graph, nodes, found, hop)
            kept = self.passing(self._node_tests, Nodes, far)
            near = as_array(pick(nodes, found.rows))
            parts.append((near[kept], as_array(found.ids)[kept], as_array(far)[kept]))
        near, relationships, far = map(np.concatenate, zip(*parts, strict=True))
        return near, relationships, far

    def neighbours(self, node: int) -> list[tuple[int, int]]:
        if node not in self._neighbours:
            _, relationships, far = self.step([node])
            self._neighbours[node] = list(zip(relationships.tolist(), far.tolist(), strict=True))
        return self._neighbours[node]

    def trails(self, start: int, least: int, most: int | None) -> Iterator[Trail]:
        """Every way on that repeats no relationship, depth first. The list given is reused."""
        trail: list[int] = []
        used: set[int] = set()
        if least == 0:
            yield trail, start
        choices = [iter(self.neighbours(start))] if most != 0 else []
        for count in itertools.count():
            if not choices:
                return
            if count % _STEPS_BETWEEN_CHECKS == 0:
                self._context.job.check()
            relationship, node = next(choices[-1], (-1, -1))
            if relationship < 0:
                choices.pop()
                used.discard(trail.pop() if trail else -1)
            elif relationship not in used:
                trail.append(relationship)
                used.add(relationship)
                if len(trail) >= least:
                    yield trail, node
                choices.append(iter(self.neighbours(node) if len(trail) != most else ()))


def _tests(conditions: Iterable[p.Condition], compiler: Compiler) -> Tests:
    return [(condition.slot, compiler.expression(condition.test)) for condition in conditions]


def _relationship_lists(trails: list[list[int]]) -> Vector:
    ids = as_array(list(itertools.chain.from_iterable(trails)))
    return Lists(offsets_of(list(map(len, trails))), Relationships(ids))


def _in_growing_lists(
    items: Iterator[tuple[int, list[int], int]], most: int
) -> Iterator[list[tuple[int, list[int], int]]]:
    size = min(16, most)
    while chunk := list(itertools.islice(items, size)):
        yield chunk
        size = min(size * 8, most, max(16 * most // (len(chunk[-1][1]) + 1), 1))


@compiles(p.VariableExpand)
def _variable_expand(step: p.VariableExpand, compiler: Compiler) -> Operator:
    tests, unread = _tests(step.each_relationship, compiler), compiler.unread
    order = (
        slice(0) if step.relationships is None else slice(None, None, -1 if step.backwards else 1)
    )

    def matches(batch: Batch, context: Context) -> Iterator[tuple[int, list[int], int]]:
        targets, walker = end_ids(batch, step.target), None
        for row, start in enumerate(
            as_list(ids_of(batch.columns[step.source.name], Nodes, "a pattern"))
        ):
            if walker is None or tests:  # without conditions, all rows see the same neighbours
                walker = _Walker(step.hop, tests, [], batch.take([row]), context)
            wanted = None if targets is None else int(targets[row])
            for trail, end in (
                walker.trails(start, *step.length) if start >= 0 and wanted != -1 else ()
            ):
                if wanted is None or wanted == end:
                    yield row, trail[order], end

    def run(stream: Stream, context: Context) -> Stream:
        if step.length[1] is not None and step.length[0] > step.length[1]:
            return
        for batch in stream:
            for chunk in _in_growing_lists(matches(batch, context), context.settings.batch_size):
                rows, trails, ends = map(list, zip(*chunk, strict=True))
                new = {}
                if step.relationships is not None:
                    new[step.relationships] = _relationship_lists(trails)
                if isinstance(step.target, str):
                    new[step.target] = Nodes.of(compact(ends))
                yield from joined(batch, compact(rows), unread, new, context)

    return run


class _Search:
    """One side of a breadth-first search, which keeps every shortest way to each node."""

    def __init__(self, walker: _Walker, start: int, backwards: bool) -> None:
        self._walker = walker
        self._backwards = backwards
        self._seen = {start}
        self.frontier = as_array([start])
        self.levels: list[tuple[Array, Array, Array]] = []

    def advance(self, goal: Array) -> Array:
        """Take one more step, and give the nodes of `goal` that it reaches."""
        near, relationships, far = self._walker.step(compact(self.frontier), self._backwards)
        self.levels.append((near, relationships, far))
        met = sorted_unique(far[np.isin(far, goal)])
        if not len(met):
            fresh = set(far.tolist()) - self._seen
            self._seen |= fresh
            self.frontier = np.sort(np.fromiter(fresh, np.int64, len(fresh)))
        return met

    def ways_to(self, node: int) -> Iterator[list[int]]:
        """The relationships of each shortest way, from `node` back to the start."""
        pending = [(len(self.levels), node, ())]
        while pending:
            depth, node, way = pending.pop()
            if depth == 0:
                yield _unrolled(way)
                continue
            near, relationships, far = self.levels[depth - 1]
            for place in np.flatnonzero(far == node)[::-1]:
                pending.append((depth - 1, near.item(place), (relationships.item(place), way)))  # type: ignore[arg-type]


def _unrolled(linked: tuple[object, ...]) -> list[int]:
    items = []
    while linked:
        item, linked = linked  # type: ignore[assignment]
        items.append(item)
    return items[::-1]  # type: ignore[return-value]


def _shortest_ways(
    walker: _Walker, source: int, target: int, most: int | None, context: Context
) -> Iterator[list[int]]:
    """Search from both ends, always on from the smaller frontier, until they meet."""
    forward, backward = _Search(walker, source, False), _Search(walker, target, True)
    for _ in itertools.count() if most is None else range(most):
        context.job.check()
        side, other = sorted((forward, backward), key=lambda search: len(search.frontier))
        if not len(side.frontier):
            return
        if len(met := side.advance(other.frontier)):
            for node in met.tolist():
                for first in forward.ways_to(node):
                    yield from (first[::-1] + second for second in backward.ways_to(node))
            return


def _ways_by_length(
    walker: _Walker, source: int, target: int, step: p.ShortestPath, context: Context
) -> Iterator[Iterator[list[int]]]:
    """The shortest ways; then, should conditions reject those, the ways of each greater length."""
    least, most = step.length
    if source != target:
        ways = _shortest_ways(walker, source, target, most, context)
        if (first := next(ways, None)) is None:
            return
        yield itertools.chain([first], ways)
        least = len(first) + 1
    elif least > 0:  # a node has no shortest path to itself, as in Neo4j
        return
    for length in itertools.count(least) if most is None else range(least, most + 1):
        if next(walker.trails(source, length, length), None) is None:
            return
        yield (list(way) for way, end in walker.trails(source, length, length) if end == target)


@compiles(p.ShortestPath)
def _shortest_path(step: p.ShortestPath, compiler: Compiler) -> Operator:
    relationship_tests = _tests(step.each_relationship, compiler)
    node_tests, unread = _tests(step.each_node, compiler), compiler.unread
    whole_path = step.whole_path and Body(step.whole_path, compiler)

    def accepted(ways: Iterator[list[int]], row: Batch, context: Context) -> Iterator[list[int]]:
        for way in ways:
            context.job.check()
            row.columns[step.relationships] = _relationship_lists([way])
            if not whole_path or any(whole_path.run(row, context)):
                yield way

    def matches(batch: Batch, context: Context) -> Iterator[tuple[int, list[int], int]]:
        sources, targets = (
            as_list(ids_of(batch.columns[e.name], Nodes, "a pattern"))
            for e in (step.source, step.target)
        )
        for place, row in enumerate(batch.single_rows()):
            walker = _Walker(step.hop, relationship_tests, node_tests, row, context)
            source, target = sources[place], targets[place]
            if (
                min(source, target) < 0
                or len(walker.passing(node_tests, Nodes, [source, target])) < 2
            ):
                continue
            for ways in _ways_by_length(walker, source, target, step, context):
                found = False
                for way in itertools.islice(
                    accepted(ways, row, context), None if step.all_paths else 1
                ):
                    found = True
                    yield place, way, target
                if found:
                    break

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            for chunk in _in_growing_lists(matches(batch, context), context.settings.batch_size):
                rows, ways, _ = map(list, zip(*chunk, strict=True))
                new = {step.relationships: _relationship_lists(ways)}
                yield from joined(batch, compact(rows), unread, new, context)

    return run
