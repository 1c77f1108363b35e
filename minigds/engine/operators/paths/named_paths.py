"""Named paths and group variables, from a path's first node and its relationships."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, compact, integers
from minigds.engine.compiler import Compiler, Evaluator, compiles
from minigds.engine.context import Context
from minigds.engine.iteration import as_lists
from minigds.engine.truth import rows_that_are
from minigds.planner import plan as p
from minigds.store.graph import Graph
from minigds.store.state import SOURCES, TARGETS
from minigds.values.arrays import Array, as_array, as_list, offsets_of, owners, ranges
from minigds.values.paths import LazyLists, Paths, Trails
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value
from minigds.values.vectors import (
    Lists,
    Nodes,
    Plain,
    Primitives,
    Relationships,
    Vector,
    arrays_of,
    rows_of,
)


@compiles(p.PathOf)
def _path(path: p.PathOf, compiler: Compiler) -> Evaluator:
    parts = [compiler.expression(part) for part in (path.start, *path.hops)]

    def evaluate(batch: Batch, context: Context) -> Vector:
        vectors = [part(batch, context) for part in parts]
        if batch.size >= context.settings.shortcut_rows:
            start, *hops = (own if isinstance(own, Trails) else arrays_of(own) for own in vectors)
            if (paths := _in_arrays(context.graph, start, hops)) is not None:
                return paths
        return _one_by_one(context.graph, rows_of(vectors, batch.size))

    return evaluate


def _one_by_one(graph: Graph, rows: list[tuple[Value, ...]]) -> Vector:
    hops = [None if None in row else _flattened(row[1:]) for row in rows]
    ids = compact([step.id for steps in hops for step in steps or ()])
    ends = zip(*(as_list(graph.ends(key, ids)) for key in (SOURCES, TARGETS)), strict=True)
    pairs = zip(rows, hops, strict=True)
    return Plain([None if steps is None else _follow(row[0], steps, ends) for row, steps in pairs])


def _flattened(hops: tuple[Value, ...]) -> tuple[RelationshipRef, ...]:
    return tuple([step for hop in hops for step in (hop if isinstance(hop, list) else [hop])])


def _follow(
    start: NodeRef, steps: tuple[RelationshipRef, ...], ends: Iterator[tuple[int, int]]
) -> PathRef:
    """Takes the source and target of each step from `ends`."""
    nodes = [start]
    for source, target in itertools.islice(ends, len(steps)):
        nodes.append(NodeRef(target if source == nodes[-1].id else source))
    return PathRef(tuple(nodes), steps)


def _in_arrays(graph: Graph, start: Vector, hops: Sequence[Vector]) -> Paths | None:
    """Paths that are listed when they are read. By then the graph may have changed."""
    if not isinstance(start, Nodes) or any(part.nulls() is not None for part in (start, *hops)):
        return None
    steps = [own if isinstance(own, Lists) else Lists(np.arange(len(own) + 1), own) for own in hops]
    end_sums: list[Lists] = []
    for own in steps:
        if isinstance(own, Trails):
            end_sums.append(own.end_sums())
        elif isinstance(own.items, Relationships):
            sources, targets = (as_array(graph.ends(k, own.items.ids)) for k in (SOURCES, TARGETS))
            end_sums.append(Lists(own.offsets, Primitives(sources + targets)))
        else:
            return None
    lengths = sum((own.lengths() for own in steps), np.zeros(len(start), np.int64))

    def relationships(rows: Array) -> Vector:
        return Relationships(_end_to_end(steps, rows, lengths[rows]))

    def nodes(rows: Array) -> Vector:
        sums = _end_to_end(end_sums, rows, lengths[rows])
        return Nodes(_nodes_along(start.ids[rows], lengths[rows], sums))

    every = np.arange(len(start))
    return Paths(LazyLists(lengths + 1, every, nodes), LazyLists(lengths, every, relationships))


def _end_to_end(parts: Sequence[Lists], rows: Array, lengths: Array) -> Array:
    """For each of these rows, the items of its list in each part."""
    offsets = offsets_of(lengths)
    joined, starts = np.empty(offsets[-1], np.int64), offsets[:-1]
    for part in parts:
        own = as_lists(part.gather(rows), None)
        if len(own.items):
            items = arrays_of(own.items)
            numbers = items.ids if isinstance(items, Relationships) else integers(items)
            joined[ranges(starts, own.lengths())] = numbers
            starts = starts + own.lengths()
    return joined


def _nodes_along(starts: Array, lengths: Array, end_sums: Array) -> Array:
    """Each node is the sum of its step's two ends less the node before: an alternating sum."""
    terms = np.insert(end_sums, offsets_of(lengths)[:-1], starts)
    terms[1::2] *= -1
    sums = offsets_of(terms)
    nodes: Array = sums[1:] - sums[offsets_of(lengths + 1)[:-1]].repeat(lengths + 1)
    nodes[1::2] *= -1
    return nodes


@compiles(p.GroupVariable)
def _group_variable(variable: p.GroupVariable, compiler: Compiler) -> Evaluator:
    first, is_relationship = divmod(variable.element, 2)
    path, period = variable.path, variable.period
    along = compiler.expression(
        path.hops[0] if is_relationship else s.FunctionCall("nodes", (path,))
    )

    def evaluate(batch: Batch, context: Context) -> Vector:
        lists = as_lists(along(batch, context), None)
        counts = (lists.lengths() - 1 + is_relationship) // period
        indexes = lists.offsets[:-1].repeat(counts) + first + ranges(0 * counts, counts) * period
        return Lists(offsets_of(counts), lists.items.gather(indexes))

    return evaluate


@compiles(p.EachRepetition)
def _each_repetition(each: p.EachRepetition, compiler: Compiler) -> Evaluator:
    test, read = compiler.expression(each.test), s.variables(each.test)
    counted = compiler.expression(p.GroupVariable(each.path, each.period, 1))
    variables = compiler.assignments(
        tuple((slot, p.GroupVariable(each.path, each.period, i)) for slot, i in each.elements)
    )

    def evaluate(batch: Batch, context: Context) -> Vector:
        rows = owners(as_lists(counted(batch, context), None).lengths())
        holds = np.ones(batch.size, bool)
        if len(rows):
            repetitions = batch.select(read).take(rows)
            for slot, variable in variables:
                repetitions.columns[slot] = as_lists(variable(batch, context), None).items
            holds[rows[rows_that_are(test(repetitions, context), True, invert=True)]] = False
        return Primitives(holds)

    return evaluate
