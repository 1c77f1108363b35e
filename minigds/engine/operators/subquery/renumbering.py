"""Running a subquery that writes a clause at a time, with the ids of a row-by-row run.

A load such as `CALL (row) { MERGE (a) MERGE (b) CREATE (a)-[:R]->(b) }` is defined row by row,
but its clauses often conflict only in how they number what they create. Then they run
over all rows together, and the new nodes and relationships are renumbered afterwards.
"""

from __future__ import annotations

import itertools
from collections import defaultdict

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, integers, join_batches
from minigds.engine.compiler import Compiler
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.planner import plan as p
from minigds.planner.effects import Effect, Effects
from minigds.planner.rules.columns import slot_uses
from minigds.values.arrays import Array, as_array, stable_order
from minigds.values.concat import concat
from minigds.values.grouping import group_rows
from minigds.values.vectors import Nodes, Plain, Primitives, Relationships

_NUMBERING = ("node ids", "relationship ids")


def _shape(step: p.Step) -> tuple[frozenset[str], tuple[str, ...]] | None:
    """The labels and keys of a plain MERGE of one node. Two of one shape make the same nodes."""
    match step:
        case p.Merge(
            keys,
            _,
            p.Create((p.NewNode(_, labels, s.MapOf(entries), None),)),
            (),
            p.Update(()),
            p.Update(()),
        ) if len(keys) == len(entries):
            return frozenset(labels), tuple(key for key, _ in entries)
    return None


class Renumbered:
    def __init__(self, nested: p.Nested, compiler: Compiler) -> None:
        self._row = nested.row
        self._steps = [step for step in nested.steps if not isinstance(step, p.Drop)]
        self._operators = [compiler.operator(step, frozenset()) for step in self._steps]
        effects = [(step, Effects(step, compiler.library)) for step in self._steps]
        sees_ids = nested.outputs or _may_see_ids(nested)
        self.conflicts: list[Effect] = [Effect("node ids")] if sees_ids else []
        for (a, of_a), (b, of_b) in itertools.combinations(effects, 2):
            conflicts = of_a.conflicts_with(of_b)
            if _shape(a) is not None and _shape(a) == _shape(b):
                keys = Effects(a.keys + b.keys, compiler.library)  # type: ignore[attr-defined]
                conflicts = keys.reads_written_by(of_a)
            elif isinstance(a, p.Create | p.Merge) and isinstance(b, p.Create | p.Merge):
                conflicts = [effect for effect in conflicts if effect.part not in _NUMBERING]
            self.conflicts += conflicts

    def run(self, imports: Batch, context: Context) -> None:
        state = context.graph.state
        first_node, first_relationship = state.next_node_id, state.next_relationship_id
        outputs: list[tuple[p.Step, Batch]] = []
        stream: Stream = iter([imports])
        for step, operator in zip(self._steps, self._operators, strict=True):
            stream = operator(stream, context)
            if isinstance(step, p.Create | p.Merge):
                batch = join_batches(list(stream))
                outputs += [(step, batch.select(batch.columns))] if batch.size else []
                stream = batch.pieces(context.settings.batch_size)
        self._keep_first_keys(outputs, first_node, context)
        nodes, _ = self._row_order(outputs, p.NewNode, first_node)
        relationships, _ = self._row_order(outputs, p.NewRelationship, first_relationship)
        context.graph.renumber(nodes, relationships)

    def _row_order(
        self, outputs: list[tuple[p.Step, Batch]], kind: type, first_id: int
    ) -> tuple[Array, Array]:
        """The new ids in the order that the rows first meet them, and the indexes where they do."""
        vectors = Nodes if kind is p.NewNode else Relationships
        rows, ids = [as_array([])], [as_array([])]
        for step, batch in outputs:
            create = step.create if isinstance(step, p.Merge) else step
            slots = [e.slot for e in create.elements if isinstance(e, kind)]  # type: ignore[attr-defined]
            if slots:
                rows.append(integers(batch.columns[self._row]).repeat(len(slots)))
                columns = [ids_of(batch.columns[slot], vectors, "CREATE") for slot in slots]
                ids.append(np.column_stack(columns).ravel())
        order = stable_order(np.concatenate(rows))
        met = np.concatenate(ids)[order]
        new = np.flatnonzero(met >= first_id)
        firsts = new[group_rows([Primitives(met[new])], len(new)).firsts]
        return met[firsts], order[firsts]

    def _keep_first_keys(
        self, outputs: list[tuple[p.Step, Batch]], first_node: int, context: Context
    ) -> None:
        """1 and 1.0 merge one node, which must hold the one that the rows give first."""
        by_shape = defaultdict(list)
        for step, batch in outputs:
            by_shape[_shape(step)].append((step, batch))
        for shape, merges in by_shape.items():
            for index, key in enumerate(shape[1] if shape and len(merges) > 1 else ()):
                values = concat([batch.columns[step.keys[index][0]] for step, batch in merges])  # type: ignore[attr-defined]
                if isinstance(values.typed(), Plain) or isinstance(values.get(0), list):
                    ids, indexs = self._row_order(merges, p.NewNode, first_node)
                    context.graph.set_property("node_property", key, ids, values.take(indexs))


def _may_see_ids(nested: p.Nested) -> bool:
    """Whether the steps could tell one numbering from another: by the order of rows, or by
    computing with a new node or relationship itself, not just with its properties.
    """
    trees = list(s.walk(nested))
    new = {tree.slot for tree in trees if isinstance(tree, p.NewNode | p.NewRelationship)}
    computing = (s.FunctionCall, s.Operation, p.Project, p.Unwind, p.Call, p.PathOf, p.NestedValue)
    uses = slot_uses(tuple(tree for tree in trees if isinstance(tree, computing)))
    return any(uses[slot].whole for slot in new & uses.keys()) or any(
        isinstance(tree, p.Step) and tree.flow == "table" for tree in trees
    )
