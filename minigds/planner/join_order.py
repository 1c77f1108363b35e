"""Join order: the cheapest sequence of moves that binds a whole query graph.

Plans are left-deep, but for the build sides of hash joins. The search is dynamic programming over
the sets of bound slots, cheapest first, and a greedy plan bounds it. If somebody can see the order
of the rows, a plan that leaves the written order pays for a sort as soon as it has bound the same
slots as some prefix of the written plan.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from minigds.cypher import syntax as s
from minigds.planner import cost
from minigds.planner.access_paths import SCAN
from minigds.planner.cardinality import Cardinalities
from minigds.planner.cost import Move
from minigds.planner.query_graph import QueryGraph

CHEAP = 1000  # a better plan would save less than the search takes
_MOST_EDGES = 10  # for dynamic programming
_MOST_STATES = 2000
_GREEDY_STARTS = 3
_FEW_FOUND = 50
_FEW_ROWS = 8  # one row, as estimated, is often several, and must not make a rescan look free


class Demand(NamedTuple):
    """What the steps around a Match give it, and want of it."""

    rows: float
    is_first: bool  # it is certain to get one row
    ordered: bool
    limit: float | None = None  # only so many leading rows are read
    grouped_by: set[str] | None = None  # an aggregate follows, which reads only these slots


class Partial(NamedTuple):
    cost: float
    bound: int
    moves: tuple[Move, ...] = ()


class Equality(NamedTuple):
    """A conjunct that a hash join can use as a key."""

    condition: s.Expression
    build: s.Expression
    probe: s.Expression
    build_needs: int
    probe_needs: int

    def joins(self, probe: int, build: int) -> bool:
        is_split = self.build_needs & ~probe and not self.build_needs & ~build
        return bool(is_split) and not self.probe_needs & ~probe


def equalities(graph: QueryGraph) -> Iterator[Equality]:
    for condition, _, _ in graph.conjuncts:
        if isinstance(condition, s.Operation) and condition.operator == "=":
            for build, probe in itertools.permutations(condition.operands):
                needs, is_correlated = graph.needs(build) if s.variables(probe) else (0, True)
                if needs and not is_correlated:
                    yield Equality(condition, build, probe, needs, graph.needs(probe)[0])


def keeps_order(graph: QueryGraph, bound: int, move: Move) -> bool:
    """Whether the move is the written plan's next, or gives its rows in the same order."""
    wanted = graph.checkpoints.get(bound)
    if wanted is None or wanted.slot != move.slot:
        return False
    if edge := graph.edges.get(move.slot):
        return edge.is_known or (move.kind == "expand" and move.backwards == wanted.backwards)
    return True


def only_sensible_moves(graph: QueryGraph) -> tuple[Move, ...] | None:
    """Lookups of lone nodes by key, or one plain scan, need neither statistics nor a search."""
    if graph.edges or any(len(tests) > 1 for tests in graph.labels.values()):
        return None
    moves = []
    for bit, node, _ in graph.checkpoints.values():
        paths = graph.seeks[node] or [SCAN] * (len(graph.checkpoints) == 1)
        if not paths or any(path.needs or path.kind not in ("scan", "id", "key") for path in paths):
            return None
        if paths == [SCAN] and any(
            needs == bit and correlated for _, needs, correlated in graph.conjuncts
        ):
            return None
        access = min(paths, key=lambda path: path.kind != "id")
        label = next(iter(graph.labels.get(node, ())), None)
        moves.append(Move("start", node, 0, bit, bit, 1, 0, access, label=label))
    return tuple(moves)


class JoinOrder:
    def __init__(
        self, cardinalities: Cardinalities, demand: Demand, noise: Callable[[], float] | None = None
    ) -> None:
        self._cardinalities, self._demand, self._noise = cardinalities, demand, noise
        self._graph = graph = cardinalities.graph
        read = demand.grouped_by
        self._grouped = None if read is None else graph.mask(read & graph.bit.keys())
        self._moves = list(cost.moves_of(cardinalities, self._grouped))
        self._start = Partial(0.0, graph.known)
        self._equalities = list(equalities(graph))
        self._bound = math.inf  # the cost of the best plan known
        self._rows = cache(lambda bound: demand.rows * cardinalities.rows(bound, graph.known))
        self._work = cache(self._rows_handled)
        self._build_rows = cache(lambda part: cardinalities.rows(part, 0, correlated=False))

    def as_written(self) -> Partial:
        """The written order, with the best access path for each node that starts a pattern."""
        plan, graph = self._start, self._graph
        while plan.bound != graph.everything:
            slot = graph.checkpoints[plan.bound].slot
            moves = _possible([move for move in self._moves if move.slot == slot], plan.bound)
            moves += self._node_joins(plan.bound, graph.bit[slot]) if slot in graph.nodes else ()
            plan = min(
                (self._after(plan, m) for m in moves if keeps_order(graph, plan.bound, m)),
                key=_cost,
            )
        return plan

    def best(self, exhaustive: bool) -> Partial:
        written, demand = self.as_written(), self._demand
        if demand.ordered and any(edge.is_known for edge in self._graph.edges.values()):
            return written  # no sort key gives the order of a known relationship's ends
        if written.cost < CHEAP / 4 and not self._noise:
            return written
        exhaustive = exhaustive and len(self._graph.edges) <= _MOST_EDGES
        best = min([written, *self._greedy(1 if exhaustive else _GREEDY_STARTS)], key=_cost)
        if self._noise or (exhaustive and best.cost > CHEAP):
            self._bound = best.cost
            found = self._search([self._start], self._successors, best.cost)
            best = next((plan for plan in found if plan.bound == self._graph.everything), best)
        if demand.limit is not None:  # a plan that needs no sort stops once it has enough rows
            share = demand.limit / max(self._rows(self._graph.everything), 1e-9)
            if written.cost * share + CHEAP < best.cost:
                return written
        return best

    # Searching

    def _greedy(self, starts: int) -> Iterator[Partial]:
        def promise(plan: Partial) -> float:
            return plan.cost + 2 * self._work(plan.bound)

        def choices(plan: Partial) -> Iterator[Partial]:
            moves = self._sensible(plan.bound)
            return (self._after(plan, move) for move in moves)

        for plan in sorted(choices(self._start), key=promise)[:starts]:
            while plan.bound != self._graph.everything:
                plan = min(choices(plan), key=promise)
            yield plan

    def _search(
        self, starts: list[Partial], successors: Callable[[Partial], Iterable[Partial]], most: float
    ) -> Iterator[Partial]:
        """The cheapest plan for each set of slots, in order of cost, up to a cost of `most`."""
        costs = {plan.bound: plan.cost for plan in starts}
        queue = sorted(starts, key=_cost)
        for _ in range(_MOST_STATES):
            if not queue:
                return
            plan = heapq.heappop(queue)  # no two have the same cost and slots
            if plan.cost == costs[plan.bound]:
                yield plan
                for longer in successors(plan):
                    if longer.cost < costs.get(longer.bound, most):
                        costs[longer.bound] = longer.cost
                        heapq.heappush(queue, longer)

    def _successors(self, plan: Partial) -> Iterator[Partial]:
        bound = plan.bound
        moves = self._sensible(bound)
        # A hash join of several edges can only save the work of the rows that it takes.
        if self._noise or self._work(bound) * 10 > cost.HASH_JOIN:
            sides = (self._builds.get(part) for part in self._unbound_parts(bound))
            moves += [self._join(bound, side) for side in sides if side]
        return (self._after(plan, move) for move in moves)

    def _sensible(self, bound: int) -> list[Move]:
        """While some edge can be followed, no cross product with many rows is worth trying."""
        moves, graph = _possible(self._moves, bound), self._graph
        if not any(move.kind == "expand" for move in moves):
            return moves + self._node_joins(bound, graph.everything)
        wanted = graph.checkpoints.get(bound) if self._demand.ordered else None
        written = graph.bit[wanted.slot] if wanted else 0
        joined = written
        for equality in self._equalities:
            joined |= equality.build_needs * equality.joins(bound, equality.build_needs)
        return self._node_joins(bound, joined) + [
            move
            for move in moves
            if move.kind != "start"
            or move.fan_out < _FEW_FOUND
            or move.needs
            or move.fresh == written
        ]

    def _after(self, plan: Partial, move: Move) -> Partial:
        graph, demand, bound = self._graph, self._demand, plan.bound | move.binds
        rows = self._work(plan.bound)
        if move.kind in ("start", "join") and (plan.moves or not demand.is_first):
            rows = max(rows, _FEW_ROWS)
        in_order = not demand.ordered or keeps_order(graph, plan.bound, move)
        added = rows * move.row_cost
        if in_order:  # a sort needs every row
            added = min(added, move.summed + rows * cost.SUMMED_ROW)
        added += move.fixed_cost
        is_checkpoint = bound == graph.everything or bound in graph.checkpoints
        if is_checkpoint and not in_order:
            added += cost.SORT + cost.SORT_ROW * self._rows(bound)
        if self._noise:
            added = self._noise() * added**0.15  # almost any order, but no heap of cross products
        return Partial(plan.cost + added, bound, (*plan.moves, move))

    def _rows_handled(self, bound: int) -> float:
        """Under an aggregate, rows that agree in the slots still to be read are merged."""
        rows, graph = self._rows(bound), self._graph
        if self._grouped is None or self._demand.ordered:
            return max(rows, 1.0)
        live = self._grouped | graph.known
        for needs in self._ties:
            live |= needs if needs & ~bound else 0
        distinct = self._demand.rows
        for slot in graph.slots(live & bound & ~graph.known):
            distinct *= self._cardinalities.sizes[slot]
        return max(min(rows, distinct), 1.0)

    @cached_property
    def _ties(self) -> set[int]:
        """The sets of slots that an edge or a conjunct reads together."""
        graph = self._graph
        return {*map(graph.with_ends, graph.edges), *(c.needs for c in graph.conjuncts)}

    # Hash joins

    def _join(self, bound: int, build: Partial) -> Move:
        rows, after = self._build_rows(build.bound), bound | build.bound
        fan_out = self._rows(after) / max(self._rows(bound), 1e-100)
        is_keyed = bound & build.bound or any(e.joins(bound, build.bound) for e in self._equalities)
        fixed = build.cost + cost.HASH_JOIN + cost.BUILD_ROW * rows
        row_cost = cost.PROBE_ROW + (fan_out if is_keyed else rows)
        if (self._grouped or 0) & build.bound & ~bound:  # as after an Expand
            row_cost += fan_out * cost.GROUP_ROW
        slot = build.moves[0].slot if len(build.moves) == 1 else ""
        return Move(
            "join", slot, 0, 0, build.bound, fan_out, row_cost, build=build.moves, fixed_cost=fixed
        )

    def _node_joins(self, bound: int, nodes: int) -> list[Move]:
        """Joins with one node's candidates, which are then found once and not for each row."""
        if not nodes or (not bound and self._demand.is_first):
            return []
        builds = self._node_builds.items()
        return [self._join(bound, build) for bit, build in builds if bit & nodes & ~bound]

    @cached_property
    def _build_moves(self) -> list[Move]:
        """A build side reads no outer slot, so it could not prune a path with their values."""
        edges = self._graph.edges
        return [
            move
            for move in self._moves
            if move.kind != "ends"
            and not move.access.is_correlated
            and not (move.slot in edges and edges[move.slot].pattern.length)
        ]

    @cached_property
    def _node_builds(self) -> dict[int, Partial]:
        graph, builds = self._graph, dict[int, Partial]()
        tested = {c.needs for c in graph.conjuncts} | {e.build_needs for e in self._equalities}
        for move in sorted(_possible(self._build_moves, 0), key=lambda move: -move.row_cost):
            if move.binds in tested and move.slot not in graph.edges:
                builds[move.binds] = Partial(move.row_cost, move.binds, (move,))
        return builds

    @cached_property
    def _builds(self) -> dict[int, Partial]:
        """The cheapest plan for each connected part of the graph, on its own."""

        def successors(plan: Partial) -> Iterator[Partial]:
            rows = max(self._build_rows(plan.bound), 1.0)
            for move in _possible(self._build_moves, plan.bound):
                if move.kind == "expand" or not plan.bound:
                    added = self._noise() if self._noise else cost.STEP + rows * move.row_cost
                    yield Partial(plan.cost + added, plan.bound | move.binds, (*plan.moves, move))

        return {plan.bound: plan for plan in self._search([Partial(0, 0)], successors, self._bound)}

    def _unbound_parts(self, bound: int) -> list[int]:
        """The edges that are left, with their ends, in groups that meet at unbound nodes."""
        parts: list[int] = []
        for slot in self._graph.edges:
            if not self._graph.bit[slot] & bound:
                part = self._graph.with_ends(slot)
                for other in [other for other in parts if other & part & ~bound]:
                    parts.remove(other)
                    part |= other
                parts.append(part)
        return parts


def _possible(moves: list[Move], bound: int) -> list[Move]:
    return [move for move in moves if not (move.needs & ~bound or move.fresh & bound)]


def _cost(plan: Partial) -> float:
    return plan.cost
