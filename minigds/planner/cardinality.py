"""Cardinality estimation: how many rows a part of a query graph, or any other step, gives.

Conditions and edges are taken to be independent. So the rows of a set of slots are a product of
factors, whichever order they were bound in, as dynamic programming requires.
"""

from __future__ import annotations

import math

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.access_paths import AccessPath, IndexPredicate
from minigds.planner.context import Planning
from minigds.planner.query_graph import Edge, QueryGraph, label_of
from minigds.planner.statistics import NODES, Population, Statistics

_UNKNOWN_SELECTIVITY = 0.4
_RARE = 0.003  # a sample holds too few of such a value to tell its share
_UNKNOWN_ROWS = 1000  # of a file or a procedure
_LENGTHS_COUNTED = 5  # of a variable-length edge
_MOST = 1e100


class Cardinalities:
    def __init__(
        self, graph: QueryGraph, statistics: Statistics, planning: Planning, sample: bool = True
    ) -> None:
        self.graph, self.statistics = graph, statistics
        self._sample = sample  # if not, only equalities are taken to drop rows
        self._least = planning.least_count
        self.labels = {  # the test of each node's rarest
            node: min(tests, key=lambda test: statistics.count(_labelled(test)))
            for node, tests in graph.labels.items()
        }
        self.populations = {
            slot: Population("Relationship", edge.pattern.hop.types)
            for slot, edge in graph.edges.items()
        }
        for node in graph.nodes:
            self.populations[node] = self._population(node, planning)
        self.sizes = {slot: self.count(members) for slot, members in self.populations.items()}
        self._joins = {slot: self._join_selectivity(edge) for slot, edge in graph.edges.items()}
        self._shares: dict[int, float] = {}  # by the id of an access path
        self._factors = [(graph.with_ends(slot), share) for slot, share in self._joins.items()]
        self._filters = self._selectivities()

    def count(self, population: Population) -> float:
        return max(self.statistics.count(population), self._least)

    def rows(self, bound: int, known: int, correlated: bool = True) -> float:
        """For each row that gives the `known` nodes; or, uncorrelated, for this part alone."""
        rows = 1.0
        for node in self.graph.nodes:
            if self.graph.bit[node] & bound & ~known:
                rows = min(rows * self.sizes[node], _MOST)
        for needs, share in self._factors:
            if not needs & ~bound:
                rows *= share
        for needs, is_correlated, share in self._filters:
            if not needs & ~bound and (correlated or not is_correlated):
                rows *= share
        return rows

    def scanned(self, slot: str) -> Population:
        if slot in self.graph.edges:
            return self.populations[slot]
        return _labelled(self.labels[slot]) if slot in self.labels else NODES

    def found_by(self, slot: str, access: AccessPath) -> float:
        if access.kind == "scan":
            return self.count(self.scanned(slot))
        return self.sizes[slot] * self._shares[id(access)]

    def degree(self, edge: Edge, backwards: bool) -> float:
        """How many rows one node's expansion gives, before the far node's label is tested."""
        near = edge.right if backwards else edge.left
        ends = (NODES, self.populations[near]) if backwards else (self.populations[near], NODES)
        return self._trails(edge, *ends) / self.sizes[near]

    def between(self, edge: Edge) -> float:
        """How many rows the edge gives for one pair of its nodes."""
        return self._joins[edge.pattern.slot]

    def _population(self, node: str, planning: Planning) -> Population:
        """Its rarest label, or else the one that an earlier clause or its edges imply."""
        if node in self.labels or node in planning.populations:
            return self.scanned(node) if node in self.labels else planning.populations[node]
        implied = [
            self.statistics.usual_end(self.populations[slot], (end == 0) == (direction == "out"))
            for slot, (edge, *ends, _) in self.graph.edges.items()
            for end in (0, 1)
            if ends[end] == node and not edge.length and (direction := edge.hop.direction) != "both"
        ]
        return min(implied, key=self.statistics.count, default=NODES)

    def _trails(self, edge: Edge, left: Population, right: Population) -> float:
        """How many matches the edge alone has between these nodes."""
        types, direction = self.populations[edge.pattern.slot], edge.pattern.hop.direction
        ways = [(left, right)] * (direction != "in") + [(right, left)] * (direction != "out")
        total = self.count(types)
        count = total * sum(self.statistics.share_between(types, *way) for way in ways)
        if edge.pattern.length is None:
            return count
        low, high = edge.pattern.length
        nodes = max(self.count(self.statistics.usual_end(types, end)) for end in (True, False))
        degree, first = len(ways) * total / nodes, max(low, 1)
        lengths = range(first, first + _LENGTHS_COUNTED if high is None else high + 1)
        trails = sum(count * degree ** min(n - 1, 12) for n in lengths[:_LENGTHS_COUNTED])
        return trails + (low == 0) * min(self.count(left), self.count(right))

    def _join_selectivity(self, edge: Edge) -> float:
        ends = self.populations[edge.left], self.populations[edge.right]
        matches = 1 if edge.is_known else max(self._trails(edge, *ends), 0.5)
        return matches / (self.sizes[edge.left] * self.sizes[edge.right])

    def _selectivities(self) -> list[tuple[int, bool, float]]:
        """A factor for each conjunct, but one for all the bounds of a range."""
        conjuncts = {id(conjunct.condition): conjunct for conjunct in self.graph.conjuncts}
        shares = dict.fromkeys(map(id, self.labels.values()), 1.0)  # in the node's size
        for slot, paths in self.graph.seeks.items():
            for path in paths:
                self._shares[id(path)] = share = self._seek_selectivity(slot, path)
                first, *others = dict.fromkeys(id(own.condition) for own in path.predicates)
                shares[first] = min(share, shares.get(first, 1.0))
                shares |= dict.fromkeys(others, 1.0)
        for key, (condition, needs, is_correlated) in conjuncts.items():
            if key not in shares and not isinstance(condition, p.Different):
                slots = self.graph.slots(needs)
                is_local = len(slots) == 1 and not is_correlated
                sampled = self._sampled(slots[0], (condition,)) if is_local else None
                shares[key] = sampled or self._guess(condition, slots)
        return [(*conjuncts[key][1:], share) for key, share in shares.items() if share < 1]

    def _sampled(self, slot: str, conditions: tuple[s.Expression, ...]) -> float | None:
        if not self._sample or ((edge := self.graph.edges.get(slot)) and edge.pattern.length):
            return 1.0
        return self.statistics.selectivity(self.populations[slot], slot, conditions)

    def _seek_selectivity(self, slot: str, path: AccessPath) -> float:
        share = _UNKNOWN_SELECTIVITY ** len(path.predicates)
        if path.kind != "range":
            share = min(sum(self._equal_share(slot, own) for own in path.predicates), 1.0)
            if share < _RARE or not self._sample:
                return share
        if path.needs or path.is_correlated:  # a window that moves with each row is often narrow
            return share**3 if path.kind == "range" else share
        conditions = {id(own.condition): own.condition for own in path.predicates}
        return self._sampled(slot, tuple(conditions.values())) or share

    def _equal_share(self, slot: str, predicate: IndexPredicate) -> float:
        values = length_of(predicate.value, self.statistics) if predicate.operator == "IN" else 1
        if predicate.key is None:
            return values / self.sizes[slot]
        return values * self.statistics.key_selectivity(self.populations[slot], predicate.key)

    def _guess(self, condition: s.Expression, slots: list[str]) -> float:
        match condition:
            case s.Operation("<>" | "shares none with" | "IS NOT NULL") | s.HasLabels():
                return 1.0
            case s.Operation("=", operands) if slots and all(map(s.variables, operands)):
                return 1 / max(self.sizes[slot] for slot in slots)
        return _UNKNOWN_SELECTIVITY


def _labelled(test: s.Expression) -> Population:
    return Population("Node", (label_of(test) or ())[1:])


def length_of(items: s.Expression, statistics: Statistics) -> float:
    match items:
        case s.ListOf(given) | s.Constant(list(given)):
            return max(len(given), 1)
        case s.Parameter(name):
            return statistics.parameter_length(name)
        case s.FunctionCall("range", (s.Constant(int(first)), s.Constant(int(last)))):
            return max(last - first + 1, 1)
    return 10 if s.variables(items) else _UNKNOWN_ROWS


def rows_after(step: p.Step, rows: float, body_rows: float, statistics: Statistics) -> float:
    """For any step but a Match, given the rows that enter it and that its bodies give."""
    match step:
        case p.Filter():
            return rows * _UNKNOWN_SELECTIVITY
        case p.Unwind(source):
            return min(rows * length_of(source, statistics), _MOST)
        case p.LoadCsv() | p.Call(void=False):
            return max(rows, _UNKNOWN_ROWS)
        case p.Aggregate(keys) | p.Distinct(keys):
            return math.pow(rows, 0.75) if keys else 1
        case p.Limit(s.Constant(int(count))):
            return min(rows, count)
        case p.Union() | p.Apply(rows="join"):
            return body_rows
        case p.Apply(rows="optional"):
            return max(rows, body_rows)
    return rows
