"""What a hop asks of the node that it reaches: labels, other conditions, and perhaps a weight.

They depend on that node alone. Once a statement has asked about as many times as there are nodes to
reach, they are computed for all of those, and looked up from then on.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, all_rows, integers
from minigds.engine.compiler import Compiler, Evaluator
from minigds.engine.context import Context
from minigds.engine.truth import rows_that_are
from minigds.errors import Error
from minigds.store.indexes.adjacency_lists import AdjacencyLists
from minigds.values.arrays import Array, Rows, as_array, pick
from minigds.values.vectors import Nodes

_TABULATED_TOGETHER = 1 << 18


@dataclass
class _Memory:
    version: tuple[Any, ...]
    work: float = 0
    table: Array | None = None


def passing(conditions: Sequence[Evaluator], batch: Batch, context: Context) -> tuple[Rows, Batch]:
    """The rows that pass every condition, each tested on those that passed the earlier ones."""
    kept = None
    for condition in conditions:
        if batch.size and len(rows := rows_that_are(condition(batch, context), True)) < batch.size:
            kept, batch = rows if kept is None else pick(kept, rows), batch.take(rows)
    return all_rows(batch.size) if kept is None else kept, batch


class NodeFilter:
    def __init__(
        self,
        slot: str,
        conditions: Sequence[s.Expression],
        compiler: Compiler,
        weight: s.Expression | None = None,
    ) -> None:
        self._slot = slot
        self._labels: list[str] = []
        self._conditions: list[Evaluator] = []
        self._weight = weight and compiler.expression(weight)
        for condition in conditions:
            match condition:
                case s.HasLabels(s.Variable(name), s.Labels("name", _, label)) if name == slot:
                    self._labels.append(label)
                case _:
                    self._conditions.append(compiler.expression(condition))

    def is_idle(self, context: Context, lists: AdjacencyLists | None, work: int) -> bool:
        """Whether every neighbour in the lists is known to pass, with a weight of 1."""
        return not (self._conditions or self._weight or self._open_labels(context, lists, work))

    def _open_labels(self, context: Context, lists: AdjacencyLists | None, work: int) -> list[str]:
        if lists is None:
            return self._labels
        return [name for name in self._labels if not context.graph.reaches_only(lists, name, work)]

    def rows_kept(self, context: Context, lists: AdjacencyLists | None, nodes: Rows) -> Rows | None:
        """Which of these neighbours pass; None if all do."""
        kept = None
        for label in self._open_labels(context, lists, len(nodes)):
            if len(rows := context.graph.label(label).holding(nodes)) < len(nodes):
                kept, nodes = rows if kept is None else pick(kept, rows), pick(nodes, rows)
        if self._conditions:
            batch = Batch(len(nodes), {self._slot: Nodes.of(nodes)})
            if len(rows := passing(self._conditions, batch, context)[0]) < len(nodes):
                kept = rows if kept is None else pick(kept, rows)
        return kept

    def table(self, context: Context, lists: AdjacencyLists, work: int) -> Array | None:
        """By node id: whether it passes, or else its weight if it does. None until that is repaid.

        `work` is how many neighbours the caller is about to ask about.
        """
        graph = context.graph
        version = (graph, graph.write_count, lists, id(context.parameters))
        memory: _Memory | None = context.memory.get(id(self))
        if memory is None or memory.version != version:
            memory = context.memory[id(self)] = _Memory(version)
        memory.work += work * (1 if context.settings.shortcut_rows > 1 else lists.size)
        if memory.table is None and lists.size < 64 * memory.work > 32 * len(lists.reached):
            try:
                memory.table = self._tabulate(context, lists)
            except Error:  # perhaps at a node that the query never reaches, where it must not fail
                context.job.check()
                memory.work = -np.inf
        return memory.table

    def _tabulate(self, context: Context, lists: AdjacencyLists) -> Array:
        table = np.zeros(lists.neighbour_stop, np.int64 if self._weight else bool)
        for start in range(0, len(lists.reached), _TABULATED_TOGETHER):
            nodes = lists.reached[start : start + _TABULATED_TOGETHER]
            if (kept := self.rows_kept(context, lists, nodes)) is not None:
                nodes = nodes[as_array(kept)]
            if self._weight and len(nodes):
                batch = Batch(len(nodes), {self._slot: Nodes(nodes)})
                table[nodes] = integers(self._weight(batch, context))
            else:
                table[nodes] = True
        return table
