"""What a Degree subtracts from a whole list's sum: a relationship, or a neighbour, that a row bars.

They come from relationship uniqueness, and from conditions such as `a <> c` or `a.id <> c.id`.
"""

from __future__ import annotations

from collections.abc import Container

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch
from minigds.engine.compiler import Compiler
from minigds.engine.context import Context
from minigds.engine.entities import has_type
from minigds.store.adjacency import Adjacency
from minigds.store.indexes.adjacency_lists import AdjacencyLists
from minigds.store.indexes.index import build_index
from minigds.store.state import SOURCES, TARGETS
from minigds.values.arrays import Array, Mask, as_array
from minigds.values.vectors import Nodes, Primitives, Strings, arrays_of


def listed_at(
    nodes: Array, ids: Array, adjacency: Adjacency, context: Context
) -> tuple[Array, Array]:
    """The rows whose relationship is in their node's list, and the neighbour that it leads to."""
    graph = context.graph
    sources, targets = (as_array(graph.ends(key, ids)) for key in (SOURCES, TARGETS))
    is_listed = (targets if adjacency.direction == "in" else sources) == nodes
    if adjacency.direction == "both":
        is_listed |= targets == nodes
    if adjacency.codes is not None and is_listed.any():
        is_listed &= has_type(graph, ids, list(adjacency.codes))
    rows = np.flatnonzero(is_listed & (nodes >= 0))
    return rows, (sources + targets - nodes)[rows]


class OtherThan:
    """`neighbour <> x` or `neighbour.key <> x`, where `x` is a variable or a property of one."""

    def __init__(self, own: s.Expression, other: s.Expression, compiler: Compiler) -> None:
        self._key = own.key if isinstance(own, s.Property) else None
        self._other = compiler.expression(other)
        self.requires = (s.Operation("IS NOT NULL", (own,)),) if self._key else ()

    @classmethod
    def of(
        cls, condition: s.Expression, slot: str, joined: Container[str], compiler: Compiler
    ) -> OtherThan | None:
        if type(condition) is s.Operation and condition.operator == "<>":
            for own, other in (condition.operands, condition.operands[::-1]):
                if _subject(own) == slot and (name := _subject(other)) and name not in joined:
                    return cls(own, other, compiler)
        return None

    def barred(
        self, batch: Batch, lists: AdjacencyLists, context: Context
    ) -> tuple[Array, Mask | None] | None:
        """The one neighbour that each row bars, or -1; and the rows that bar all, being null.

        None if a row might bar several. Finding that out costs a pass over the neighbours.
        """
        wanted = arrays_of(self._other(batch, context))
        if self._key is None:
            return (wanted.ids, wanted.nulls()) if isinstance(wanted, Nodes) else None
        column = context.graph.column(("node_property", self._key))
        version = (column, context.graph.write_count, lists)
        known, index = context.memory.get(id(self), (None, None))
        if known != version:
            values = arrays_of(column.gather(lists.reached))
            index = build_index(values) if isinstance(values, Primitives | Strings) else None
            context.memory[id(self)] = version, index
        if index is None or index.most > 1 or not isinstance(wanted, Primitives | Strings):
            return None
        rows, positions = index.find(wanted)
        barred = np.full(batch.size, -1)
        barred[rows] = lists.reached[positions]
        return barred, wanted.nulls()


def _subject(expression: s.Expression) -> str | None:
    match expression:
        case s.Variable(name) | s.Property(s.Variable(name)):
            return name
    return None
