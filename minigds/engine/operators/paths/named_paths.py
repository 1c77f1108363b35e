"""The value of a named path, from its first node and its relationships."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from minigds.engine.batch import Batch, compact
from minigds.engine.compiler import Compiler, Evaluator, compiles
from minigds.engine.context import Context
from minigds.planner import plan as p
from minigds.store.graph import Graph
from minigds.store.state import SOURCES, TARGETS
from minigds.values.arrays import Array, as_array, as_list, offsets_of, ranges
from minigds.values.paths import Paths
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value
from minigds.values.vectors import Lists, Nodes, Plain, Relationships, Vector, arrays_of, rows_of


@compiles(p.PathOf)
def _path(path: p.PathOf, compiler: Compiler) -> Evaluator:
    parts = [compiler.expression(part) for part in (path.start, *path.hops)]

    def evaluate(batch: Batch, context: Context) -> Vector:
        vectors = [part(batch, context) for part in parts]
        if batch.size >= context.settings.shortcut_rows:
            start, *hops = map(arrays_of, vectors)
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
    if not isinstance(start, Nodes) or any(part.nulls() is not None for part in (start, *hops)):
        return None
    stretches: list[tuple[Array, Array]] = []
    for hop in hops:
        steps = hop.items if isinstance(hop, Lists) else hop
        if not isinstance(steps, Relationships):
            return None
        lengths = hop.lengths() if isinstance(hop, Lists) else np.ones(len(hop), np.int64)
        stretches.append((lengths, steps.ids))
    offsets = offsets_of(sum((own for own, _ in stretches), np.zeros(len(start), np.int64)))
    ids, places = np.empty(offsets[-1], np.int64), offsets[:-1].copy()
    for lengths, own in stretches:
        ids[ranges(places, lengths)] = own
        places += lengths
    return Paths(_nodes_along(graph, start.ids, offsets, ids), Lists(offsets, Relationships(ids)))


def _nodes_along(graph: Graph, starts: Array, offsets: Array, relationships: Array) -> Lists:
    """Each node is the sum of its step's two ends less the node before: an alternating sum."""
    sources, targets = (as_array(graph.ends(key, relationships)) for key in (SOURCES, TARGETS))
    terms = np.insert(sources + targets, offsets[:-1], starts)
    offsets = offsets + np.arange(len(offsets))
    terms[1::2] *= -1
    sums = offsets_of(terms)
    nodes = sums[1:] - sums[offsets[:-1]].repeat(np.diff(offsets))
    nodes[1::2] *= -1
    return Lists(offsets, Nodes(nodes))
