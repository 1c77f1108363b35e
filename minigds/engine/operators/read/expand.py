"""The joins along relationships: expand, expand-into, and the intersection that closes a cycle."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from typing import TypeAlias

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.operators.read.cycles import Intersection, between
from minigds.engine.operators.read.match import joined
from minigds.engine.operators.read.node_filter import NodeFilter
from minigds.engine.operators.read.traversal import EVERY_NODE, follow, whole_lists
from minigds.planner import plan as p
from minigds.store.indexes.adjacency_lists import Edges
from minigds.values.arrays import Array, Rows, as_array, pick
from minigds.values.vectors import Nodes, Relationships, Vector

Matches: TypeAlias = Iterator[tuple[Rows, dict[str, Vector]]]
"""Chunks of ascending rows of a batch, with the columns that a join adds to them."""


def nodes_in(batch: Batch, slot: s.Variable) -> Rows:
    return ids_of(batch.columns[slot.name], Nodes, "a pattern")


class Expansion:
    """An Expand, compiled. It leaves out the columns that are `unread`."""

    def __init__(self, step: p.Expand, compiler: Compiler, unread: Container[str]) -> None:
        self.step = step
        target = step.target if isinstance(step.target, str) else None
        self.filter = NodeFilter(target or "", step.where, compiler)
        self._relationship = None if step.relationship in unread else step.relationship
        self._target = None if target in unread else target

    def matches(self, batch: Batch, context: Context) -> Matches:
        nodes, target = nodes_in(batch, self.step.source), self.step.target
        if isinstance(target, s.Variable):
            for rows, ids in between(context, nodes, nodes_in(batch, target), self.step.hop):
                yield rows, self.columns(Edges(rows, ids, ids))
        else:
            for found in self.edges(nodes, context):
                yield found.rows, self.columns(found)

    def columns(self, found: Edges) -> dict[str, Vector]:
        new = {}
        if self._relationship is not None:
            new[self._relationship] = Relationships.of(found.relationships)
        if self._target is not None:
            new[self._target] = Nodes.of(found.neighbours)
        return new

    def edges(self, nodes: Rows, context: Context) -> Iterator[Edges]:
        hop, mask = self.step.hop, None
        adjacency = context.graph.adjacency(hop.types, hop.direction)
        chunks: Iterable[Edges]
        if isinstance(nodes, list) and context.settings.shortcut_rows > 1:
            chunks = (adjacency.expand(nodes),)
        else:
            degrees = adjacency.degrees(nodes := as_array(nodes))
            mask = self.mask(context, int(degrees.sum()))
            allowed = EVERY_NODE if mask is None else mask
            chunks = follow(context, adjacency, nodes, degrees, allowed, bool(self._relationship))
        for found in chunks:
            if mask is None and self.step.where:
                kept = self.filter.rows_kept(context, adjacency.lists, found.neighbours)
                found = found if kept is None else found.keep(kept)
            if len(found.rows):
                yield found

    def mask(self, context: Context, work: int) -> Array | None:
        """The nodes that pass `where`; None if each one reached must be tested."""
        if not self.step.where:
            return EVERY_NODE
        adjacency = context.graph.adjacency(self.step.hop.types, self.step.hop.direction)
        if (lists := whole_lists(adjacency, work, context)) is None:
            return None
        if self.filter.is_idle(context, lists, work):
            return EVERY_NODE
        return self.filter.table(context, lists, work)


class Closing:
    """An Intersect, compiled."""

    def __init__(self, step: p.Intersect, compiler: Compiler, unread: Container[str]) -> None:
        self._step = step
        self.opening = Expansion(step.opening, compiler, unread)
        self._relationship = step.closing.relationship
        self._unread = unread

    def kernel(self, batch: Batch, context: Context) -> Intersection | None:
        left, right = ((nodes_in(batch, leg.source), leg.hop) for leg in s.parts(self._step))
        return Intersection.of_neighbours(context, left, right)

    def matches(self, batch: Batch, context: Context) -> Matches:
        kernel = self.kernel(batch, context)
        pieces = self._intersected(kernel, context) if kernel else self._expanded(batch, context)
        for found, closing_ids in pieces:
            new = self.opening.columns(found)
            if self._relationship is not None and self._relationship not in self._unread:
                new[self._relationship] = Relationships.of(closing_ids)
            yield found.rows, new

    def _expanded(self, batch: Batch, context: Context) -> Iterator[tuple[Edges, Rows]]:
        opening, closing = self._step.opening, self._step.closing
        anchors = nodes_in(batch, closing.source)
        for found in self.opening.edges(nodes_in(batch, opening.source), context):
            near = pick(anchors, found.rows)
            for rows, ids in between(context, near, found.neighbours, closing.hop):
                yield Edges(*(pick(line, rows) for line in found)), ids

    def _intersected(self, kernel: Intersection, context: Context) -> Iterator[tuple[Edges, Rows]]:
        mask = self.opening.mask(context, kernel.work)
        for lines in kernel.matches(context, EVERY_NODE if mask is None else mask):
            if mask is None:
                kept = self.opening.filter.rows_kept(context, None, lines[2])
                lines = lines if kept is None else lines[:, as_array(kept)]
            if lines.size:  # the kernel gives a row's matches by neighbour
                order = np.argsort(lines[0] * (lines[1].max() + 1) + lines[1], kind="stable")
                lines = lines.take(order, axis=1)
                yield Edges(*lines[:3]), lines[3]


def compile_join(
    step: p.Expand | p.Intersect, compiler: Compiler, unread: Container[str]
) -> Expansion | Closing:
    if isinstance(step, p.Expand):
        return Expansion(step, compiler, unread)
    return Closing(step, compiler, unread)


@compiles(p.Expand)
@compiles(p.Intersect)
def _join(step: p.Expand | p.Intersect, compiler: Compiler) -> Operator:
    unread = compiler.unread
    join = compile_join(step, compiler, unread)

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            for rows, new in join.matches(batch, context):
                yield from joined(batch, rows, unread, new, context)

    return run
