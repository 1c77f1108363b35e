"""Operators that bind a pattern's variables: label scans, index seeks and relationship scans."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ENTITY_VECTORS, EXISTENCE, PROPERTY_KINDS, ids_of
from minigds.engine.operators.read.index_seek import Found, find
from minigds.planner import plan as p
from minigds.store.graph import Graph
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES, ColumnKey
from minigds.values.arrays import NO_ROWS, Array, Rows, as_array
from minigds.values.types import MAX_INTEGER, Value, type_mismatch
from minigds.values.vectors import Entities, Nodes, Plain, Relationships, Vector


def joined(
    batch: Batch, rows: Rows, unread: Container[str], new: dict[str, Vector], context: Context
) -> Iterator[Batch]:
    """The given rows of a batch, which are ascending, with new columns."""
    size = batch.size
    if len(rows) == size and (
        size == 1
        or (rows == list(range(size)) if isinstance(rows, list) else (np.diff(rows) == 1).all())
    ):
        result = Batch(size, batch.columns | new)
    else:
        result = batch.take(rows, unread)
        result.columns |= new
    context.job.check()
    return result.pieces(8 * context.settings.batch_size)


def each_with_all(size: int, ids: Array, context: Context) -> Iterator[tuple[Array, Array]]:
    """The Cartesian product of a batch's rows with some ids, in chunks."""
    most = context.settings.batch_size
    for start in range(0, size * len(ids), most):
        rows, indexes = np.divmod(np.arange(start, min(start + most, size * len(ids))), len(ids))
        yield rows, ids[indexes]


def _scanning(
    slot: str,
    vectors: type[Entities],
    scan: Callable[[Graph, int], Iterator[Array]],
    compiler: Compiler,
) -> Operator:
    unread = compiler.unread

    def run(stream: Stream, context: Context) -> Stream:
        most = context.settings.batch_size
        for batch in stream:
            if batch.size == 1:
                for ids in scan(context.graph, most):
                    new = {slot: vectors.of(compact(ids))}
                    yield from joined(batch, np.broadcast_to(0, len(ids)), unread, new, context)
                continue
            every = np.concatenate([NO_ROWS, *scan(context.graph, 16 * most)])
            for rows, ids in each_with_all(batch.size, every, context):
                yield from joined(batch, rows, unread, {slot: vectors(ids)}, context)

    return run


@compiles(p.NodeScan)
def _node_scan(step: p.NodeScan, compiler: Compiler) -> Operator:
    key: ColumnKey = NODES if step.label is None else ("label", step.label)

    def scan(graph: Graph, most: int) -> Iterator[Array]:
        hop = step.before
        if hop and (lists := graph.adjacency(hop.types, hop.direction).whole_if_repaid(0)):
            return graph.column(key).scan(most, lists.first, lists.first + lists.node_count)
        return graph.column(key).scan(most)

    return _scanning(step.node, Nodes, scan, compiler)


@compiles(p.RelationshipScan)
def _relationship_scan(step: p.RelationshipScan, compiler: Compiler) -> Operator:
    def scan(graph: Graph, most: int) -> Iterator[Array]:
        known, types = graph.state.type_codes, graph.column(TYPES)
        if not step.types:
            return types.scan(most)
        codes = Plain([known[name] for name in set(step.types) if name in known])
        ids = np.sort(types.find(codes)[1]) if len(codes) else NO_ROWS
        return (ids[start : start + most] for start in range(0, len(ids), most))

    return _scanning(step.relationship, Relationships, scan, compiler)


@compiles(p.Seek)
def _seek(step: p.Seek, compiler: Compiler) -> Operator:
    vectors, unread = ENTITY_VECTORS[step.kind], compiler.unread
    kind = PROPERTY_KINDS[vectors.reference]
    wanted = [compiler.assignments(keys) for keys in step.alternatives]

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            graph = context.graph
            alternatives = [
                [(graph.column((kind, key)), value(batch, context)) for key, value in keys]
                for keys in wanted
            ]
            for found in find(context, alternatives):
                if step.label is not None:
                    found = found.keep(graph.label(step.label).holding(found.ids))
                new = {step.entity: vectors.of(found.ids)}
                yield from joined(batch, found.rows, unread, new, context)

    return run


@compiles(p.IdSeek)
def _id_seek(step: p.IdSeek, compiler: Compiler) -> Operator:
    vectors, unread = ENTITY_VECTORS[step.kind], compiler.unread
    several = not (isinstance(step.ids, s.ListOf) and len(step.ids.items) == 1)
    wanted = compiler.expression(step.ids if several else step.ids.items[0])  # type: ignore[attr-defined]

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            values = wanted(batch, context).to_list()
            lists = map(_id_list, values) if several else ([_id(value)] for value in values)
            pairs = [(row, found) for row, ids in enumerate(lists) for found in ids]
            found = Found(compact([row for row, _ in pairs]), compact([i for _, i in pairs]))
            found = found.keep(
                context.graph.column(EXISTENCE[vectors.reference]).holding(found.ids)
            )
            new = {step.entity: vectors.of(found.ids)}
            yield from joined(batch, found.rows, unread, new, context)

    return run


def _id(value: Value) -> int:
    """The id that a number or an element id might stand for. A filter then checks it."""
    if isinstance(value, str):
        digits = value.rpartition(":")[2]
        value = int(digits) if digits.isdecimal() and len(digits) < 20 else -1
    return int(value) if isinstance(value, int | float) and 0 <= value < MAX_INTEGER else -1


def _id_list(values: Value) -> list[int]:
    if values is not None and not isinstance(values, list):
        raise type_mismatch("`IN`", "List", values)
    return sorted(set(map(_id, values or ())))


@compiles(p.Ends)
def _ends(step: p.Ends, compiler: Compiler) -> Operator:
    unread = compiler.unread

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            ids = ids_of(batch.columns[step.relationship.name], Relationships, "a pattern")
            left, right = (as_array(context.graph.ends(key, ids)) for key in (SOURCES, TARGETS))
            rows = np.arange(batch.size)
            if step.direction == "in":
                left, right = right, left
            elif step.direction == "both":
                kept = np.column_stack((rows >= 0, left != right)).ravel()
                rows = rows.repeat(2)[kept]
                left, right = (
                    np.column_stack(p).ravel()[kept] for p in ((left, right), (right, left))
                )
            new = {step.left: Nodes.of(compact(left)), step.right: Nodes.of(compact(right))}
            yield from joined(batch, rows, unread, new, context)

    return run
