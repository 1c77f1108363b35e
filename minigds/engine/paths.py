"""Operators that follow many relationships: variable-length patterns and shortest paths."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Iterator

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.matching import end_ids, joined
from minigds.engine.subqueries import Body
from minigds.engine.walking import Tests, Walker, shortest_ways
from minigds.values.arrays import as_array, as_list, offsets_of
from minigds.values.vectors import Lists, Nodes, Relationships, Vector


def _tests(conditions: Iterable[p.Condition], compiler: Compiler) -> Tests:
    return [(condition.slot, compiler.expression(condition.test)) for condition in conditions]


def _relationship_lists(ids: list[int], lengths: list[int]) -> Vector:
    return Lists(offsets_of(lengths), Relationships(as_array(ids)))


def _joined_with_matches(
    batch: Batch,
    matches: Iterator[tuple[int, list[int], int]],
    slots: tuple[str | None, object],
    unread: Container[str],
    context: Context,
) -> Stream:
    """From each match's row, relationships and far node, in batches that start small.

    `slots` are for the last two, if they are wanted. The lists here hold only integers, as a list
    for each match would keep the garbage collector busy.
    """
    most, (relationships, target) = context.settings.batch_size, slots
    size = min(16, most)
    while True:
        rows, ids, lengths, ends = [], [], [], []
        for row, trail, end in itertools.islice(matches, size):
            rows.append(row)
            ends.append(end)
            if relationships is not None:
                ids += trail
                lengths.append(len(trail))
                if len(ids) > 16 * most:
                    break
        if not rows:
            return
        new = {} if relationships is None else {relationships: _relationship_lists(ids, lengths)}
        if isinstance(target, str):
            new[target] = Nodes.of(compact(ends))
        yield from joined(batch, compact(rows), unread, new, context)
        size = min(size * 8, most)


@compiles(p.VariableExpand)
def _variable_expand(step: p.VariableExpand, compiler: Compiler) -> Operator:
    tests, unread = _tests(step.each_relationship, compiler), compiler.unread
    tests_read_row = any(s.variables(c.test) - {c.slot} for c in step.each_relationship)
    reverses = step.backwards and step.relationships is not None

    def matches(batch: Batch, context: Context) -> Iterator[tuple[int, list[int], int]]:
        starts = as_list(ids_of(batch.columns[step.source.name], Nodes, "a pattern"))
        targets, walker = end_ids(batch, step.target), None
        for row, start in enumerate(starts):
            if walker is None or tests_read_row:  # else all rows see the same neighbours
                walker = Walker(step.hop, tests, [], batch.take([row]), context)
                walker.expect(() if tests else starts)
            wanted = None if targets is None else int(targets[row])
            walk = walker.ends if step.ends_only else walker.trails
            for trail, end in walk(start, *step.length) if start >= 0 and wanted != -1 else ():
                if wanted is None or wanted == end:
                    yield row, trail[::-1] if reverses else trail, end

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
            row.columns[step.relationships] = _relationship_lists(way, [len(way)])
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
            slots = step.relationships, None
            yield from _joined_with_matches(batch, matches(batch, context), slots, unread, context)

    return run
