"""Operators that follow many relationships: variable-length patterns and shortest paths."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Iterator

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.operators.paths.reachability import Reach
from minigds.engine.operators.paths.search import Tests, Walker, shortest_ways
from minigds.engine.operators.paths.trails import (
    Match,
    Matches,
    TrailSearch,
    gathered,
    relationship_lists,
)
from minigds.engine.operators.read.match import end_ids, joined
from minigds.engine.operators.subquery.apply import Body
from minigds.planner import plan as p
from minigds.values.arrays import as_array, as_list
from minigds.values.vectors import Nodes


def _tests(conditions: Iterable[p.Condition], compiler: Compiler) -> Tests:
    return [(condition.slot, compiler.expression(condition.test)) for condition in conditions]


def _joined_with_matches(
    batch: Batch,
    matches: Iterable[Matches],
    slots: tuple[str | None, object],
    unread: Container[str],
    context: Context,
) -> Stream:
    """`slots` are for the relationships and the far node, if they are wanted."""
    relationships, target = slots
    for origins, ways, ends in matches:
        new = {} if relationships is None or ways is None else {relationships: ways}
        if isinstance(target, str):
            new[target] = Nodes.of(compact(ends))
        yield from joined(batch, compact(origins), unread, new, context)


@compiles(p.VariableExpand)
def _variable_expand(step: p.VariableExpand, compiler: Compiler) -> Operator:
    tests, unread = _tests(step.each_relationship, compiler), compiler.unread
    tests_read_row = any(s.variables(c.test) - {c.slot} for c in step.each_relationship)
    search = Reach if step.ends_only else TrailSearch

    def matches(batch: Batch, context: Context) -> Iterator[Matches]:
        starts = as_array(ids_of(batch.columns[step.source.name], Nodes, "a pattern"))
        goals = None if (ids := end_ids(batch, step.target)) is None else as_array(ids)
        rows = np.flatnonzero((starts if goals is None else np.minimum(starts, goals)) >= 0)
        # Rows can share a search if they see the same neighbours.
        for together in rows[:, None] if tests_read_row or not len(rows) else [rows]:
            walker = Walker(step.hop, tests, [], batch.take(together[:1]), context)
            yield from search(step, walker).starting_at(together, starts, goals)

    def run(stream: Stream, context: Context) -> Stream:
        if step.length[1] is not None and step.length[0] > step.length[1]:
            return
        for batch in stream:
            slots = step.relationships, step.target
            yield from _joined_with_matches(batch, matches(batch, context), slots, unread, context)

    return run


def _ways_by_length(
    walker: Walker, source: int, target: int, step: p.ShortestPath
) -> Iterator[Iterator[list[int]]]:
    """The shortest ways; then, should conditions reject those, the ways of each greater length."""
    least, most = step.length
    if source != target:
        ways = shortest_ways(walker, source, target, most, not (step.all_paths or step.whole_path))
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
            row.columns[step.relationships] = relationship_lists(way, [len(way)])
            if not whole_path or any(whole_path.run(row, context)):
                yield way

    def matches(batch: Batch, context: Context) -> Iterator[Match]:
        sources, targets = (
            as_list(ids_of(batch.columns[e.name], Nodes, "a pattern"))
            for e in (step.source, step.target)
        )
        for place, row in enumerate(batch.single_rows()):
            walker = Walker(step.hop, relationship_tests, node_tests, row, context)
            source, target = sources[place], targets[place]
            if not (
                0 <= min(source, target) <= max(source, target) < context.graph.state.next_node_id
                and walker.allows([source, target])
            ):
                continue
            for ways in _ways_by_length(walker, source, target, step):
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
            found = gathered(matches(batch, context), True, context.settings.batch_size)
            yield from _joined_with_matches(
                batch, found, (step.relationships, None), unread, context
            )

    return run
