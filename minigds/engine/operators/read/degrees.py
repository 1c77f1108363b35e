"""Counting each node's relationships, without making a row for each."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from minigds.engine.batch import Batch
from minigds.engine.compiler import Compiler, Evaluator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import has_labels, has_type, ids_of
from minigds.engine.operators.read.index_seek import far_ends, relationships_at
from minigds.engine.truth import rows_that_are
from minigds.planner import plan as p
from minigds.store.graph import Graph
from minigds.store.lsm.column import Column
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES
from minigds.values.arrays import Array, Rows, as_array
from minigds.values.vectors import Nodes, Primitives, Relationships, Vector

_LEAST_ROWS_FOR_TABLE = 1024
_LOOKUP_COST = 100  # one node's lookup costs about as much as tallying this many relationships
_TALLIED_TOGETHER = 1 << 20


@dataclass
class _Memory:
    """What one Degree has learnt in a statement, which holds until the graph changes."""

    version: tuple[Graph, int]
    rows: int = 0
    table: Array | None = None


@compiles(p.Degree)
def _degree(degree: p.Degree, compiler: Compiler) -> Evaluator:
    def evaluate(batch: Batch, context: Context) -> Vector:
        graph = context.graph
        nodes = ids_of(batch.columns[degree.source.name], Nodes, "a pattern")
        table = _table_if_worthwhile(degree, batch.size, context)
        counts = _look_up(degree, nodes, context) if table is None else table[nodes]
        for excluded in degree.excluded:
            ids = as_array(ids_of(batch.columns[excluded.name], Relationships, "a pattern"))
            for rows, near in _counted_at(degree, ids, graph):
                counts[rows] -= near == as_array(nodes)[rows]
        return Primitives(counts)

    return evaluate


def _look_up(degree: p.Degree, nodes: Rows, context: Context) -> Array:
    counts = np.zeros(len(nodes), np.int64)
    for found in relationships_at(context, nodes, degree.hop):
        if degree.far_labels.operands:
            far = Nodes.of(far_ends(context.graph, nodes, found, degree.hop))
            found = found.keep(
                rows_that_are(has_labels(context.graph, far, degree.far_labels), True)
            )
        np.add.at(counts, as_array(found.rows), 1)
    return counts


def _table_if_worthwhile(degree: p.Degree, rows: int, context: Context) -> Array | None:
    """The degree of every node id, once enough are asked for that one pass over all is quicker."""
    graph = context.graph
    if rows < _LEAST_ROWS_FOR_TABLE and context.settings.shortcut_rows > 1:
        return None
    memory = context.memory.get(id(degree))
    if memory is None or memory.version != (graph, graph.write_count):
        memory = context.memory[id(degree)] = _Memory((graph, graph.write_count))
    memory.rows += rows
    searched = graph.column(TARGETS if degree.hop.direction == "in" else SOURCES)
    size = searched.size_bound()
    pays = memory.rows * _LOOKUP_COST > size or not searched.is_indexed()
    if memory.table is None and pays and graph.state.next_node_id < 16 * (size + memory.rows):
        memory.table = _tally(_without_idle_labels(degree, graph), searched, context)
    return memory.table


def _without_idle_labels(degree: p.Degree, graph: Graph) -> p.Degree:
    """A label that every node has need not be tested."""
    node_count = -1 if graph.deleted else graph.column(NODES).count()
    tested = tuple(
        labels
        for labels in degree.far_labels.operands
        if labels.operator != "name" or graph.label(labels.name).count() != node_count
    )
    return replace(degree, far_labels=replace(degree.far_labels, operands=tested))


def _tally(degree: p.Degree, searched: Column, context: Context) -> Array:
    graph, hop = context.graph, degree.hop
    size = graph.state.next_node_id + 1  # the last is for null, id -1
    every_type = not hop.types or graph.state.type_codes.keys() <= set(hop.types)
    counts_all = every_type and hop.direction != "both" and not degree.far_labels.operands
    if counts_all and (table := searched.counts(Primitives(np.arange(size)))) is not None:
        return table
    table = np.zeros(size, np.int32)  # half the size stays in the processor's cache longer
    for ids in graph.column(TYPES).scan(_TALLIED_TOGETHER):
        context.job.check()
        for _, near in _counted_at(degree, ids, graph):
            np.add.at(table, near, np.int32(1))
    return table.astype(np.int64)


def _counted_at(degree: p.Degree, ids: Array, graph: Graph) -> list[tuple[Array | slice, Array]]:
    """For each direction: which of these relationships count, and the node that they count for."""
    known, hop = graph.state.type_codes, degree.hop
    codes = [known[name] for name in hop.types if name in known]
    of_type = has_type(graph, ids, codes) if hop.types and len(codes) < len(known) else None
    ways = {"out": [(SOURCES, TARGETS)], "in": [(TARGETS, SOURCES)]}
    counted: list[tuple[Array | slice, Array]] = []
    for near_key, far_key in ways.get(hop.direction) or ways["out"] + ways["in"]:
        near, masks = as_array(graph.ends(near_key, ids)), [] if of_type is None else [of_type]
        if counted or degree.far_labels.operands:
            far = as_array(graph.ends(far_key, ids))
            masks += [near != far] if counted else []  # a self-loop counts once
            if degree.far_labels.operands:
                masks.append(has_labels(graph, Nodes(far), degree.far_labels).values)  # type: ignore[attr-defined]
        kept = np.logical_and.reduce(masks) if masks else None
        rows = slice(None) if kept is None or kept.all() else np.flatnonzero(kept)
        counted.append((rows, near[rows]))
    return counted
