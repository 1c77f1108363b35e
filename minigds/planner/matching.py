"""Replacing each Match of a plan by the steps that find it, from the first step to the last."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.cardinality import Cardinalities, rows_after
from minigds.planner.conjuncts import Pending
from minigds.planner.context import Planning
from minigds.planner.cost import Move
from minigds.planner.effects import is_repeatable
from minigds.planner.join_order import CHEAP, Demand, JoinOrder, only_sensible_moves
from minigds.planner.lowering import Estimates, Lowering
from minigds.planner.paths import ends_to_join, path_of, selector_steps
from minigds.planner.query_graph import QueryGraph, label_of
from minigds.planner.statistics import ASSUMED, Statistics

_WRITTEN_ROWS = 1000  # of any label or type, once the statement itself may have added some
_UNKNOWN_LIMIT = 100


def plan_matches(root: p.Nested, planning: Planning) -> p.Nested:
    """Unoptimised, the steps find every match in the written order, and then test it."""
    matches = sum(1 if type(own) is p.Match else -1 for own in s.find(root, (p.Match, p.Merge)))
    planning.tracks_rows = planning.explaining or (matches > 1 and not planning.statistics.is_tiny)
    return _pipeline(root, 1.0, planning, is_root=True)[0]


def _pipeline(
    nested: p.Nested, rows: float, planning: Planning, is_root: bool = False, merging: bool = False
) -> tuple[p.Nested, float]:
    if not planning.explaining and not s.holds(nested, p.Match):
        return nested, rows
    steps: list[p.Step] = []
    for index, step in enumerate(nested.steps):
        if planning.least_count < _WRITTEN_ROWS and s.holds(step, (p.Create, p.Merge)):
            planning.least_count = _WRITTEN_ROWS
        if isinstance(step, p.Match):
            later = nested.steps[index + 1 :]
            demand = Demand(rows, is_root and not index, step.ordered, *_wanted(later, planning))
            found, rows = _MatchPlanner(step, demand, planning, merging).plan()
            steps += [_with_bodies(own, own.estimate or rows, planning)[0] for own in found]
            continue
        step, body_rows = _with_bodies(step, rows, planning)
        rows = rows_after(step, rows, body_rows, planning.statistics)
        steps.append(replace(step, estimate=rows) if planning.explaining else step)
    return replace(nested, steps=tuple(steps)), rows


def _with_bodies(step: p.Step, rows: float, planning: Planning) -> tuple[p.Step, float]:
    """The step with its nested pipelines planned, and the rows that those give."""
    given = []

    def plan(body: Any) -> p.Nested:
        body, own = _pipeline(body, rows, planning, merging=isinstance(step, p.Merge))
        given.append(own)
        return body  # type: ignore[no-any-return]

    if s.holds(step, p.Match) or isinstance(step, p.Apply | p.Union):
        step = s.rewrite_outermost(step, p.Nested, plan)
    return step, sum(given)


def _wanted(later: p.Steps, planning: Planning) -> tuple[float | None, set[str] | None]:
    """The number of rows that a Limit ahead takes, or the slots that a grouping ahead reads."""
    skipped = 0
    for index, step in enumerate(later):
        match step:
            case p.Limit(count) | p.Skip(count):
                is_given = isinstance(count, s.Constant) and isinstance(count.value, int)
                skipped += count.value if is_given else _UNKNOWN_LIMIT  # type: ignore[attr-defined]
                if isinstance(step, p.Limit):
                    return skipped, None
            case p.Aggregate() | p.Distinct() if not skipped:
                functions = (a.function for a in s.find(step, p.Aggregation) if not a.distinct)
                if all(planning.signatures.function(name).is_commutative for name in functions):
                    return None, s.variables(later[: index + 1])
                break
            case _ if step.flow != "map" or p.changes_state(step):
                break
    return None, None


class _MatchPlanner:
    def __init__(self, match: p.Match, demand: Demand, planning: Planning, merging: bool) -> None:
        self._match, self._demand, self._planning = match, demand, planning
        self._merging = merging
        movable: list[s.Expression] = []
        self._last: list[s.Expression] = []  # a volatile condition is tested once for each match
        labels = {
            test: c for c in match.conditions if (test := label_of(c))
        }  # each once, and first
        for condition in (*labels.values(), *(c for c in match.conditions if not label_of(c))):
            is_movable = is_repeatable(condition, planning.signatures)
            (movable if is_movable else self._last).append(condition)
        self._pending = Pending(movable, match.new_slots)
        self._lowering = Lowering(self._pending, planning, match.ordered)

    def plan(self) -> tuple[list[p.Step], float]:
        lowering, pending = self._lowering, self._pending
        for patterns in self._stages():
            last = patterns[-1]
            if last.shortest:
                joined = {node for pattern in patterns[:-1] for node in pattern.nodes}
                ends = ends_to_join(last, pending.unknown - joined, pending, self._planning)
                self._join(
                    [*patterns[:-1], *(p.PathPattern(None, (n,), (), None, ()) for n in ends)]
                )
                self._name_paths(patterns[:-1])
                *tests, search = selector_steps(last, ends[0], pending, self._planning)
                lowering.steps += tests
                lowering.add(search, *last.nodes, *(edge.slot for edge in last.edges))
                self._name_paths([last])
            else:
                self._join(patterns)
                self._name_paths(patterns)
        left = map(p.Filter, [*pending.conditions, *self._last])
        return [*lowering.steps, *left], self._demand.rows

    def _stages(self) -> Iterator[list[p.PathPattern]]:
        """Joins are reordered up to a shortest path, or to a path that some condition reads."""
        stage, read = [], s.variables(tuple(self._pending.conditions))
        for pattern in sorted(self._match.patterns, key=lambda pattern: bool(pattern.shortest)):
            stage.append(pattern)
            if pattern.shortest or not read.isdisjoint([pattern.path, *dict(pattern.lists)]):
                yield stage
                stage = []
        if stage:
            yield stage

    def _name_paths(self, patterns: Sequence[p.PathPattern]) -> None:
        for pattern in patterns:
            named = [(pattern.path, path_of(pattern))] if pattern.path else []
            for slot, value in (*pattern.lists, *named):
                self._lowering.add(p.Project(((slot, value),)), slot)

    def _join(self, patterns: Sequence[p.PathPattern]) -> None:
        planning, demand, pending = self._planning, self._demand, self._pending
        graph = QueryGraph(patterns, pending if planning.optimise else Pending((), pending.unknown))
        moves, chosen_by = self._choose(graph)
        if failing := [c for c, _, _ in graph.conjuncts if chosen_by.fails(c)]:
            # It is not meant for every node, so the rest of the pattern goes first.
            pending.settle(*failing)
            self._last[:0] = failing
            self._join(patterns)
            return
        estimates = None
        if planning.tracks_rows and (planning.explaining or not self._merging):
            estimates = Estimates(Cardinalities(graph, planning.statistics, planning), demand.rows)
            planning.populations |= estimates.cardinalities.populations
            self._demand = demand._replace(rows=max(estimates.rows(graph.everything), 0.01))
        self._demand = self._demand._replace(is_first=False)
        self._lowering.add(None)
        self._lowering.add_moves(moves, graph.known, graph, estimates)

    def _choose(self, graph: QueryGraph) -> tuple[tuple[Move, ...], Statistics]:
        planning, demand, statistics = self._planning, self._demand, self._planning.statistics
        if (moves := only_sensible_moves(graph)) is not None:
            return moves, ASSUMED
        if statistics.is_tiny or self._merging or not planning.optimise:
            guess = demand._replace(rows=1 if demand.is_first else 100)
            order = JoinOrder(Cardinalities(graph, ASSUMED, planning), guess, planning.noise)
            # MERGE keeps the written order: what it has yet to create is in no statistic.
            is_free = planning.optimise and not self._merging
            return (order.best(exhaustive=False) if is_free else order.as_written()).moves, ASSUMED
        if any(s.holds(conjunct.condition, s.Parameter) for conjunct in graph.conjuncts):
            # A plan that is cheap for any parameters need not look at those of each run.
            worst = Cardinalities(graph, statistics, planning, sample=False)
            if (plan := JoinOrder(worst, demand).best(exhaustive=False)).cost < CHEAP:
                return plan.moves, statistics
        order = JoinOrder(Cardinalities(graph, statistics, planning), demand, planning.noise)
        return order.best(exhaustive=True).moves, statistics
