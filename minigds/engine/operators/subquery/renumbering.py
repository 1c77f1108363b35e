"""Giving what an optimistic run created the ids that a row-by-row run would have given it.

In `CALL (row) { MERGE (a) MERGE (b) CREATE (a)-[:R]->(b) }` every row's `a` is made before any
`b`. The new nodes and relationships are then renumbered by outer row, and within it by step.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch
from minigds.engine.operators.write.eager import ConflictError
from minigds.engine.write_log import UNKNOWN_ROW, WriteLog, entity_keys
from minigds.planner import plan as p
from minigds.planner.rules.columns import slot_uses
from minigds.store.graph import Graph
from minigds.values.arrays import NO_ROWS, Array
from minigds.values.vectors import Nodes, Relationships, arrays_of

_IGNORING_IDS = ("=", "<>", "IS NULL", "IS NOT NULL")


class Creators:
    """For each new node, or each new relationship: the outer row, step and place that makes it."""

    def __init__(self, first_id: int) -> None:
        self.first_id = first_id
        self._parts: list[Array] = []
        self._claims: list[tuple[Array, Array]] = []

    def add(self, outer_rows: Array, step: int) -> None:
        """The next ids. A step numbers what it makes in the order of the outer rows."""
        if size := len(outer_rows):
            self._parts.append(
                np.array([np.sort(outer_rows), np.full(size, step), np.arange(size)])
            )

    def claim(self, ids: Array, outer_rows: Array, step: int, places: Array) -> None:
        """Row by row, these would be made here, though another step has made them."""
        self._claims.append((ids, np.array([outer_rows, np.full(len(ids), step), places])))

    def in_order(self) -> Array:
        """The new ids, in the order that a row-by-row run creates them."""
        if not self._parts:
            return NO_ROWS
        creators = np.concatenate(self._parts, axis=1)
        if len(self._parts) == 1 and not self._claims:
            return np.arange(creators.shape[1]) + self.first_id
        if (creators[0] == UNKNOWN_ROW).any():
            raise ConflictError("a procedure creates among other clauses that do")
        for ids, claimants in self._claims:
            creators[:, ids - self.first_id] = claimants
        return np.lexsort(creators[::-1]) + self.first_id


def is_renumbered(ids: Array) -> bool:
    return bool((ids[1:] < ids[:-1]).any())


def renumber(
    graph: Graph, nodes: Array, relationships: Array, results: Sequence[Batch], log: WriteLog
) -> None:
    """Give these ids, which are the newest, their ascending order wherever they are held."""
    graph.renumber(nodes, relationships)
    for kind, order in ((Nodes, nodes), (Relationships, relationships)):
        if is_renumbered(order):
            first, new_ids = order.min(), np.argsort(order) + order.min()

            def moved(ids: Array, first: int = first, new_ids: Array = new_ids) -> Array:
                return np.where(ids >= first, new_ids[(ids - first).clip(0, len(new_ids) - 1)], ids)

            for batch in results:
                for slot, vector in batch.columns.items():
                    if isinstance(vector := arrays_of(vector), kind):
                        batch.columns[slot] = kind(moved(vector.ids))
            odd = kind is Relationships
            log.renumber(
                lambda keys, odd=odd, moved=moved: np.where(  # type: ignore[misc]
                    keys % 2 == odd, entity_keys(moved(keys // 2), not odd), keys
                )
            )


def may_see_ids(nested: p.Nested) -> bool:
    """Whether the steps could tell one numbering from another.

    That takes computing with a new node or relationship itself, and not just with its properties.
    """
    new: set[str] = set()
    computing: list[s.Tree] = []
    for tree in s.walk(nested):
        match tree:
            case p.NewNode(slot) | p.NewRelationship(slot) | p.Ends(left=slot):
                new |= {slot, getattr(tree, "right", slot)}
            case p.Call(yields=yields, arguments=arguments):
                new |= {slot for _, slot, _ in yields}
                computing += (own for own in arguments if not isinstance(own, s.Variable))
            case p.Project(assignments):
                for slot, value in assignments:
                    if not isinstance(value, s.Variable):
                        computing.append(value)
                    elif value.name in new:
                        new.add(slot)
            case s.Operation(symbol, operands) if symbol in _IGNORING_IDS:
                computing += (own for own in operands if not isinstance(own, s.Variable))
            case s.FunctionCall() | s.Operation() | p.Unwind() | p.PathOf() | p.NestedValue():
                computing.append(tree)
            case p.Sort() | p.Aggregation() | s.Comprehension() | s.Quantifier() | s.Reduce():
                computing.append(tree)
    uses = slot_uses(tuple(computing))
    return any(uses[slot].whole for slot in new & uses.keys())
