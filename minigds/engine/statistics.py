"""Statistics of a snapshot, for the planner: counts, and selectivities from fixed samples.

Nothing is stored in the file, and a write maintains nothing. Each answer is noted as an assumption
of the plan, so that the plan is made again once one of them is wrong severalfold.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch
from minigds.engine.compiler import Compiler
from minigds.engine.context import Context
from minigds.engine.entities import ENTITY_VECTORS, PROPERTY_KINDS
from minigds.engine.truth import rows_that_are
from minigds.errors import Error, StorageError, TerminatedError
from minigds.planner.statistics import NODES as ALL_NODES
from minigds.planner.statistics import Population, Statistics
from minigds.store.adjacency import remember
from minigds.store.graph import Graph
from minigds.store.lsm.run import Run
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES, ColumnKey
from minigds.values.arrays import NO_ROWS, Array, as_array, sorted_unique
from minigds.values.grouping import group_rows
from minigds.values.vectors import Primitives, arrays_of

T = TypeVar("T")

_TINY = 1000  # nodes and relationships
_SEVERALFOLD = 3
_NOISE = 100  # a count that changes by less changes no plan
_MOST_LABELS_TRIED = 16
_SAMPLE_SIZE = 1024
# Multiples of the golden ratio spread evenly, and fall in step with no period of the data.
_FRACTIONS = np.arange(1, _SAMPLE_SIZE + 1) * 0.6180339887498949 % 1
_BY_TYPE: WeakKeyDictionary[Run, dict[int, tuple[int, Array]]] = WeakKeyDictionary()


def _is_tiny(graph: Graph) -> bool:
    return graph.state.next_node_id + graph.state.next_relationship_id < _TINY


@dataclass
class Assumptions:
    """What a plan relies on. It holds no data."""

    is_tiny: bool
    sizes: dict[ColumnKey, tuple[float, float]] = field(default_factory=dict)  # least and most
    of_parameters: list[tuple[Callable[[Sampled], float], float]] = field(default_factory=list)

    def hold(self, context: Context) -> bool:
        graph = context.graph
        if self.is_tiny != _is_tiny(graph):
            return False
        for key, (least, most) in self.sizes.items():
            if not least <= graph.column(key).size_bound() <= most:
                return False
        for measure, before in self.of_parameters:
            if not before / _SEVERALFOLD <= measure(Sampled(context)) <= before * _SEVERALFOLD:
                return False
        return True


class Sampled(Statistics):
    def __init__(self, context: Context) -> None:
        self._context, self._graph = context, context.graph
        self.is_tiny = _is_tiny(self._graph)
        self.assumptions = Assumptions(self.is_tiny)
        self._samples: dict[Population, tuple[int, Array]] = {}
        self._answers: dict[object, float | None] = {}
        self._failing: set[int] = set()

    def count(self, population: Population) -> float:
        return self._sample(population)[0]

    def share_between(self, types: Population, source: Population, target: Population) -> float:
        def measure() -> float:
            held = self._ends_in(types, True, source) & self._ends_in(types, False, target)
            return max(int(np.count_nonzero(held)), 0.5) / len(held) if len(held) else 1.0

        return self._kept(TYPES, (types, source, target), measure)

    def usual_end(self, types: Population, at_source: bool) -> Population:
        def measure() -> Population:
            graph, first = self._graph, self._sample(types)[1][:1].tolist()
            if len(labels := graph.names("label")) > _MOST_LABELS_TRIED or not first:
                return ALL_NODES
            end = graph.ends(SOURCES if at_source else TARGETS, first)
            own = (Population("Node", (n,)) for n in labels if len(graph.label(n).holding(end)))
            usual = [nodes for nodes in own if self._ends_in(types, at_source, nodes).all()]
            return min(usual, key=self.count, default=ALL_NODES)

        return self._kept(TYPES, (types, at_source), measure)

    def key_selectivity(self, population: Population, key: str) -> float:
        count, ids = self._sample(population)
        column = PROPERTY_KINDS[ENTITY_VECTORS[population.kind].reference], key
        if len(ids) < 2 or not (held := self._size(column)):
            return super().key_selectivity(population, key)

        def measure() -> float:
            values = self._graph.column(column).gather(ids)
            values = values.take(np.flatnonzero(values.present()))
            sizes = np.bincount(group_rows([values], len(values)).codes) if len(values) else NO_ROWS
            # The chance that two members agree, and the member that the value was taken from.
            pairs = float((sizes * (sizes - 1)).sum()) / (len(ids) * max(len(values) - 1, 1))
            return min(pairs + 1 / count, held / count, 1.0)

        return self._kept(column, (population,), measure)

    def selectivity(
        self, population: Population, slot: str, conditions: tuple[s.Expression, ...]
    ) -> float | None:
        question = (population, *map(id, conditions))
        if question not in self._answers:
            share = self._answers[question] = self._passing(population, slot, conditions)
            kind = PROPERTY_KINDS[ENTITY_VECTORS[population.kind].reference]
            for lookup in s.find(conditions, s.Property):
                self._size((kind, lookup.key))
            if share and s.holds(conditions, s.Parameter):
                self._assume(lambda new: new._passing(population, slot, conditions) or 1.0, share)
        return self._answers[question]

    def fails(self, condition: s.Expression) -> bool:
        return id(condition) in self._failing

    def parameter_length(self, name: str) -> float:
        def length(statistics: Sampled) -> float:
            value = statistics._context.parameters.get(name)
            return max(len(value), 1) if isinstance(value, list) else 1

        self._assume(length, length(self))
        return length(self)

    def _assume(self, measure: Callable[[Sampled], float], value: float) -> None:
        self.assumptions.of_parameters.append((measure, value))

    def _size(self, key: ColumnKey, part: int | None = None) -> int:
        """The size of a column, which the plan assumes. Of `part`, if only that much matters."""
        size = self._graph.column(key).size_bound()
        part = size if part is None else part
        least, most = self.assumptions.sizes.get(key, (0, np.inf))
        self.assumptions.sizes[key] = (
            max(least, size - part * (1 - 1 / _SEVERALFOLD) - _NOISE),
            min(most, size + part * (_SEVERALFOLD - 1) + _NOISE),
        )
        return size

    def _passing(
        self, population: Population, slot: str, conditions: tuple[s.Expression, ...]
    ) -> float | None:
        context, ids = self._context, self._sample(population)[1]
        given = context.parameters
        if not len(ids) or any(own.name not in given for own in s.find(conditions, s.Parameter)):
            return None
        batch = Batch(len(ids), {slot: ENTITY_VECTORS[population.kind].of(ids)})
        for condition in conditions:
            try:
                passed = Compiler(context.library).expression(condition)(batch, context)
                batch = batch.take(rows_that_are(passed, True))
            except (StorageError, TerminatedError):
                raise
            except Error:
                self._failing.add(id(condition))
                return None
            if not batch.size:
                break
        return max(batch.size, 0.5) / len(ids)

    def _kept(self, key: ColumnKey, question: tuple[Any, ...], measure: Callable[[], T]) -> T:
        """Measure once for each version of a column, while the populations keep their sizes."""
        sizes = [self._sample(own)[0] for own in question if isinstance(own, Population)]
        return self._derived(key, (*question, *sizes), measure)

    def _derived(self, key: ColumnKey, question: object, measure: Callable[[], T]) -> T:
        version = self._graph.state.versions.get(key)
        known: dict[object, T] = version.derived.setdefault("statistics", {}) if version else {}
        answer = known.get(question)
        return remember(known, question, measure()) if answer is None else answer

    def _ends_in(self, types: Population, at_source: bool, nodes: Population) -> Array:
        """Which sampled relationships have this end among those nodes."""
        ids = self._sample(types)[1]
        if not nodes.names:
            return np.ones(len(ids), bool)
        ends = as_array(self._graph.ends(SOURCES if at_source else TARGETS, ids))
        return self._graph.label(nodes.names[0]).contains(ends)

    def _sample(self, population: Population) -> tuple[int, Array]:
        """About how many members there are, and the ids of a sample of them."""
        if (found := self._samples.get(population)) is None:
            kind, names = population
            key: ColumnKey = TYPES if kind != "Node" else ("label", names[0]) if names else NODES
            found = self._derived(key, population, lambda: self._draw(key, names))
            self._size(key, found[0])
            self._samples[population] = found
        return found

    def _draw(self, key: ColumnKey, names: tuple[str, ...]) -> tuple[int, Array]:
        column, known = self._graph.column(key), self._graph.state.type_codes
        if key == TYPES and names:
            codes = [known[name] for name in names if name in known]
            parts = [_of_type(run, code) for run in column.layers() for code in codes]
        else:
            parts = [(run.size, run.ids_at(_spread(run.size))) for run in column.layers()]
        count = sum(size for size, _ in parts)
        shares = (ids[: -(-size * _SAMPLE_SIZE // count)] for size, ids in parts if size)
        ids = sorted_unique(np.concatenate([NO_ROWS, *shares]))
        return count, ids[column.contains(ids)] if len(column.layers()) > 1 else ids


def _spread(size: int) -> Array:
    """A sample of the indexes below `size`, of which each prefix is a sample too."""
    return np.arange(size) if size <= _SAMPLE_SIZE else (_FRACTIONS * size).astype(np.int64)


def _of_type(run: Run, code: int) -> tuple[int, Array]:
    """The count and a sample of one type. A run never changes, so one pass serves its life."""
    known = _BY_TYPE.setdefault(run, {})
    if code not in known:
        types, positions = arrays_of(run.values), NO_ROWS
        if isinstance(types, Primitives):
            positions = np.flatnonzero((types.raw == np.int64(code)) & types.present())
        known[code] = len(positions), run.ids_at(positions[_spread(len(positions))])
    return known[code]
