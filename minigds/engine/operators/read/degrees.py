"""Counting a pattern's matches at each node without making a row for each: factorised aggregation.

A Degree sums a weight over one join, and the weight may hold further Degrees. Where the weight
depends on the neighbour alone, that is a sparse matrix-vector product, so a chain, star or tree
costs one pass over each hop's relationships at most. With a test for 0, it is a semi- or anti-join.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, integers
from minigds.engine.compiler import Compiler, Evaluator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.operators.read.cycles import Intersection, between
from minigds.engine.operators.read.exclusions import OtherThan, listed_at
from minigds.engine.operators.read.expand import Closing, compile_join, nodes_in
from minigds.engine.operators.read.node_filter import NodeFilter, passing
from minigds.engine.operators.read.traversal import KernelCall, neighbour_sums, whole_lists
from minigds.errors import CypherArithmeticError
from minigds.kernels.joins.expansion import sum_over_neighbours
from minigds.planner import plan as p
from minigds.store.indexes.adjacency_lists import AdjacencyLists
from minigds.values.arrays import Array, Rows, as_array, offsets_of, pick
from minigds.values.types import MAX_INTEGER
from minigds.values.vectors import Constant, Primitives, Relationships, Vector


@compiles(p.LoopFree)
def _loop_free(test: p.LoopFree, compiler: Compiler) -> Evaluator:
    def passes(lists: AdjacencyLists | None) -> bool:
        return lists is not None and (lists.is_acyclic if test.any_length else not lists.has_loops)

    def evaluate(batch: Batch, context: Context) -> Vector:
        adjacencies = [context.graph.adjacency(hop.types, hop.direction) for hop in test.hops]
        for adjacency in adjacencies:
            adjacency.prepare(batch.size)
        lists = [whole_lists(adjacency, batch.size, context) for adjacency in adjacencies]
        return Constant(all(map(passes, lists)), batch.size)

    return evaluate


@compiles(p.Degree)
def _degree(degree: p.Degree, compiler: Compiler) -> Evaluator:
    counter = _Counter(degree, compiler)
    return lambda batch, context: Primitives(counter.count(batch, context))


def require_countable(counts: Array) -> None:
    if counts.sum(dtype=float) > MAX_INTEGER:
        raise CypherArithmeticError(
            "The pattern has more matches than a 64-bit integer can count. Narrow it."
        )


class _Counter:
    def __init__(self, degree: p.Degree, compiler: Compiler) -> None:
        join, weight = degree.join, p.product(degree.weights) if degree.weights else None
        self._legs: list[p.Expand] = [join] if isinstance(join, p.Expand) else s.parts(join)
        self._reads = s.variables((degree.conditions, weight))
        self._join = compile_join(join, compiler, set(join.slots) - self._reads)
        self._conditions = [compiler.expression(condition) for condition in degree.conditions]
        self._weight = weight and compiler.expression(weight)

        # Relationship uniqueness is set apart, as the quick ways of counting can allow for it.
        own = [leg.relationship for leg in self._legs]
        self._excluded: list[list[str]] = [[] for _ in own]
        self._distinct, others = False, []
        for condition in degree.conditions:
            pair = s.variables(condition) if isinstance(condition, p.Different) else set()
            if len(outer := pair - {*own}) == 1 < len(pair):
                self._excluded[own.index((pair - outer).pop())] += outer
            elif pair and not outer:
                self._distinct = True
            else:
                others.append(condition)
        self._is_plain = not others and weight is None
        self._of_neighbour, self._other_than = None, None
        first = self._legs[0]
        if first is not join or isinstance(first.target, s.Variable):
            return
        for condition in others:
            if found := OtherThan.of(condition, str(first.target), join.slots, compiler):
                self._other_than = found
                others = [*(other for other in others if other is not condition), *found.requires]
                break
        self._other_reads = s.variables((tuple(others), weight))
        if first.relationship not in self._other_reads:
            conditions = (*first.where, *others)
            self._of_neighbour = NodeFilter(str(first.target), conditions, compiler, weight)

    def count(self, batch: Batch, context: Context) -> Array:
        counts = None
        if self._of_neighbour and self._other_reads.isdisjoint(batch.columns):
            counts = self._multiplied(self._of_neighbour, batch, context)
        elif self._is_plain:
            counts = self._intersected(batch, context)
        return self._enumerated(batch, context) if counts is None else counts

    def _enumerated(self, batch: Batch, context: Context) -> Array:
        """The definition."""
        counts, outer = np.zeros(batch.size, np.int64), batch.select(self._reads)
        for rows, new in self._join.matches(batch, context):
            if isinstance(rows, list) and not (self._conditions or self._weight):
                counts += np.bincount(rows, minlength=batch.size)
                continue
            found = outer.take(rows)
            found.columns |= new
            if self._conditions:
                kept, found = passing(self._conditions, found, context)
                rows = pick(rows, kept) if len(kept) < len(rows) else rows
            if found.size and self._weight:
                require_countable(weights := integers(self._weight(found, context)))
                np.add.at(counts, as_array(rows), weights)
            elif found.size:
                np.add.at(counts, as_array(rows), 1)
        return counts

    def _intersected(self, batch: Batch, context: Context) -> Array | None:
        excluded, leg = [_relationships(batch, slots) for slots in self._excluded], self._legs[0]
        if isinstance(self._join, Closing):
            kernel = self._join.kernel(batch, context)
            if kernel and (mask := self._join.opening.mask(context, kernel.work)) is not None:
                return kernel.counts(mask, (excluded[0], excluded[1]), self._distinct)
        elif isinstance(leg.target, s.Variable):
            ends = nodes_in(batch, leg.source), nodes_in(batch, leg.target)
            if kernel := Intersection.of_pairs(context, *ends, leg.hop):
                return kernel.counts(excluded=((), excluded[0]))
        return None

    def _multiplied(self, test: NodeFilter, batch: Batch, context: Context) -> Array | None:
        leg = self._legs[0]
        given = nodes_in(batch, leg.source)
        adjacency = context.graph.adjacency(leg.hop.types, leg.hop.direction)
        adjacency.prepare(len(given))
        if (lists := whole_lists(adjacency, len(given), context)) is None:
            return None
        if self._is_plain and not self._excluded[0] and isinstance(given, list):
            few = [stop - start for start, stop in map(lists.span, given)]
            if test.is_idle(context, lists, sum(few)):
                return as_array(few)
        nodes = as_array(given)
        counts, table = lists.degrees(nodes), None
        if not test.is_idle(context, lists, work := int(counts.sum())):
            table = test.table(context, lists, work)
            if table is None or (sums := self._sums(nodes, lists, table, work, context)) is None:
                return None
            counts = sums
        barred = nulls = None
        if self._other_than:
            if (found := self._other_than.barred(batch, lists, context)) is None:
                return None
            barred, nulls = found
            for some, _ in between(context, nodes, barred, leg.hop):
                weights = 1 if table is None else table[barred[some]].astype(np.int64)
                np.subtract.at(counts, as_array(some), weights)
        excluded = list(map(as_array, _relationships(batch, self._excluded[0])))
        for index, ids in enumerate(excluded):
            rows, neighbours = listed_at(nodes, ids, adjacency, context)
            tests = [ids[rows] != earlier[rows] for earlier in excluded[:index]]
            tests += [] if barred is None else [neighbours != barred[rows]]
            if tests:  # none is subtracted twice
                is_new = np.logical_and.reduce(tests)
                rows, neighbours = rows[is_new], neighbours[is_new]
            counts[rows] -= 1 if table is None else table[neighbours]
        return counts if nulls is None else np.where(nulls, 0, counts)

    def _sums(
        self, nodes: Array, lists: AdjacencyLists, table: Array, work: int, context: Context
    ) -> Array | None:
        """The table summed over each node's list. None if that might overflow."""
        known, done, sums = context.memory.get(id(self), (None, 0, None))
        if known is not table:
            sums = None
            done = 0 if int(table.max(initial=0)) * lists.max_degree <= MAX_INTEGER else -1
        if done < 0:
            return None
        if sums is None and done + work > lists.size:  # nodes repeat, so sum each list once
            every = np.arange(lists.first, lists.first + lists.node_count + 1)
            sums = _summed(every, lists, table, lists.size, context)
        context.memory[id(self)] = table, done + work, sums
        if sums is None:
            return _summed(nodes, lists, table, work, context)
        return sums.take(lists.indexes(nodes))  # type: ignore[no-any-return]


def _summed(
    nodes: Array, lists: AdjacencyLists, table: Array, work: int, context: Context
) -> Array:
    if call := KernelCall.if_repaid(context, sum_over_neighbours, work):
        return neighbour_sums(call, nodes, lists, table)
    entries, degrees = lists.entries(nodes)
    running = offsets_of(table.take(lists.neighbours.take(entries)))  # overflow cancels out
    return np.diff(running.take(offsets_of(degrees)))


def _relationships(batch: Batch, slots: Sequence[str]) -> list[Rows]:
    return [ids_of(batch.columns[slot], Relationships, "a pattern") for slot in slots]
