"""Operators that follow many relationships: variable-length patterns and shortest paths."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from minigds.cypher import plan as p
from minigds.engine.batch import Batch, Stream, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.matching import end_ids, joined
from minigds.engine.subqueries import Body
from minigds.engine.walking import Tests, Walker, shortest_ways
from minigds.values.arrays import (
    as_array,
    as_list,
    offsets_of,
)
from minigds.values.vectors import Lists, Nodes, Relationships, Vector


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
                walker = Walker(step.hop, tests, [], batch.take([row]), context)
            wanted = None if targets is None else int(targets[row])
            walk = walker.ends if step.ends_only else walker.trails
            for trail, end in walk(start, *step.length) if start >= 0 and wanted != -1 else ():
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
            row.columns[step.relationships] = _relationship_lists([way])
            if not whole_path or any(whole_path.run(row, context)):
                yield way

    def matches(batch: Batch, context: Context) -> Iterator[tuple[int, list[int], int]]:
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
            for chunk in _in_growing_lists(matches(batch, context), context.settings.batch_size):
                rows, ways, _ = map(list, zip(*chunk, strict=True))
                new = {step.relationships: _relationship_lists(ways)}
                yield from joined(batch, compact(rows), unread, new, context)

    return run
