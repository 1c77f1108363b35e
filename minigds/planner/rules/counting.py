"""Aggregate push-down: counting a pattern's matches where a plan would list them only to count.

A join whose slots nothing reads is summed out, last first, as in variable elimination: it becomes a
Degree that holds the conditions and the Degrees that depend on it. What is left of the rows carries
the result as a weight. Rows and groups still come in order of first appearance.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TypeVar

from minigds.cypher import syntax as s
from minigds.cypher.syntax import constant
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import is_repeatable

E = TypeVar("E", bound=s.Expression)

_JOINS = (p.Expand, p.Intersect)
_TAKE_WEIGHTS = ("count", "sum", "avg")


@dataclass
class _Factors:
    """A row stands for the product of the weights, if it passes the conditions."""

    counts_repeats: bool  # if not, it only matters whether there is a match: a semi-join
    conditions: list[s.Expression] = field(default_factory=list)
    weights: list[s.Expression] = field(default_factory=list)

    def take(self, slots: tuple[str, ...] | None) -> tuple[list[s.Expression], list[s.Expression]]:
        """Remove the conditions and the weights that read any of these slots; for None, all."""
        conditions, self.conditions = _partition(self.conditions, slots)
        weights, self.weights = _partition(self.weights, slots)
        return conditions, weights

    def sum_out(self, step: p.Step) -> None:
        if isinstance(step, p.Filter):
            self.conditions.insert(0, step.condition)
        elif isinstance(step, _JOINS):
            conditions, weights = self.take(step.slots)
            degree = p.Degree(step, tuple(conditions), tuple(weights))
            if self.counts_repeats:
                self.weights.insert(0, degree)
            else:
                self.conditions.append(_is_positive(degree))


def _partition(items: list[E], slots: tuple[str, ...] | None) -> tuple[list[E], list[E]]:
    reading: list[E] = []
    others: list[E] = []
    for item in items:
        is_reading = slots is None or not s.variables(item).isdisjoint(slots)
        (reading if is_reading else others).append(item)
    return reading, others


def _is_positive(count: s.Expression) -> s.Expression:
    return s.Operation(">", (count, constant(0)))


def _when(condition: s.Expression, then: s.Expression, otherwise: s.Expression) -> s.Expression:
    return s.Case(None, ((condition, then),), otherwise)


def _matches_of(steps: p.Steps, counts_repeats: bool, planning: Planning) -> s.Expression | None:
    """How many rows the steps give for a row, or else whether they give any."""
    if not steps or not all(isinstance(step, (*_JOINS, p.Filter)) for step in steps):
        return None
    if not is_repeatable(steps, planning.signatures):
        return None
    factors = _Factors(counts_repeats)
    for step in reversed(steps):
        factors.sum_out(step)
    conditions = factors.conditions
    if not counts_repeats and len(conditions) == 1 and not isinstance(steps[0], p.Filter):
        return conditions[0]
    count = p.product([_skipping_uniqueness(weight, steps) for weight in factors.weights])
    if not conditions:
        return count
    passes = conditions[0] if len(conditions) == 1 else s.Logical("AND", tuple(conditions))
    if counts_repeats:
        return _when(passes, count, constant(0))
    return _when(passes, constant(True), constant(False))


def count_subquery_as_degree(node: p.NestedValue, planning: Planning) -> s.Expression:
    """`COUNT { (n)--() }` becomes a Degree; `EXISTS` a semi-join, and with NOT an anti-join.

    A long EXISTS that is not a plain tree stays a subquery, which can stop at its first match.
    """
    steps = node.body.steps
    if node.kind == "COLLECT" or (node.kind == "EXISTS" and _must_list_paths(steps)):
        return node
    return _matches_of(steps, node.kind == "COUNT", planning) or node


def _must_list_paths(steps: p.Steps) -> bool:
    joins = [step for step in steps if isinstance(step, _JOINS)]
    return len(joins) > 2 and (
        any(isinstance(step, p.Filter) and len(s.variables(step)) > 1 for step in steps)
        or any(isinstance(j, p.Intersect) or isinstance(j.target, s.Variable) for j in joins)
    )


def push_aggregates_through_joins(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """`Expand (a)-->(b), Expand (b)-->(c), count(*) by a` becomes a sum of Degrees by `a`.

    It serves count, sum, avg, min, max and anything DISTINCT. The joins that lead to a grouping key
    or an argument stay, and the rows between them are merged once they differ in nothing.
    """
    steps = list(pipeline.steps)
    end = len(steps) - 1
    while end > 0:
        start, last = end, steps[end]
        if isinstance(last, p.Aggregate | p.Distinct) and not _stops_early(steps[end:]):
            while start and _is_movable(steps[start - 1], planning):
                start -= 1
            if any(isinstance(step, (*_JOINS, p.Apply)) for step in steps[start:end]):
                # After a Distinct, the ORDER BY of its clause can read only its keys.
                steps[start : end + 1] = _pushed(tuple(steps[start:end]), last, planning)
        end = start - 1
    return replace(pipeline, steps=tuple(steps))


def _stops_early(steps: list[p.Step]) -> bool:
    kinds = (type(step) for step in steps if isinstance(step, p.Limit | p.Sort | p.Aggregate))
    return next(kinds, None) is p.Limit


def _is_movable(step: p.Step, planning: Planning) -> bool:
    is_optional = isinstance(step, p.Apply) and step.rows == "optional" and not step.batching
    is_known = is_optional or isinstance(step, (*_JOINS, p.Filter, p.Project))
    return is_known and is_repeatable(step, planning.signatures)


def _slots_of(step: p.Step) -> tuple[str, ...]:
    if isinstance(step, p.Project):
        return tuple(slot for slot, _ in step.assignments)
    if isinstance(step, p.Apply):
        return tuple(output.name for output in step.body.outputs)
    return step.slots if isinstance(step, _JOINS) else ()


def _pushed(steps: p.Steps, last: p.Aggregate | p.Distinct, planning: Planning) -> p.Steps:
    aggregations = last.aggregations if isinstance(last, p.Aggregate) else ()
    repeating = [a for a in aggregations if not a.distinct and a.function not in ("min", "max")]
    if any(a.function not in _TAKE_WEIGHTS for a in repeating):
        return (*steps, last)
    if not is_repeatable(last, planning.signatures):
        return (*steps, last)

    # A variable that is only counted need not be there, so long as it is known when it is null.
    joined = {slot for step in steps if isinstance(step, _JOINS) for slot in step.slots}
    counted = {
        a: a.arguments[0].name
        for a in repeating
        if a.function == "count" and isinstance(a.arguments[0], s.Variable)
    }
    rewritten = tuple(
        replace(a, arguments=(constant(True),)) if counted.get(a) in joined else a
        for a in aggregations
    )
    needed = s.variables((last.keys, tuple(a for a in aggregations if a not in counted)))
    kept = _summed_out(steps, needed, set(counted.values()) - joined, bool(repeating), planning)
    merged, weights = _merging_rows(kept, s.variables((last.keys, rewritten)), repeating, planning)
    if isinstance(last, p.Aggregate):
        last = replace(last, aggregations=rewritten, weights=weights)
    return (*merged, last)


@s.tree
class _Weigh(p.Step):
    """Until `_merging_rows` gives it a slot: each row stands for this many."""

    weight: s.Expression


def _summed_out(
    steps: p.Steps, needed: set[str], counted: set[str], counts_repeats: bool, planning: Planning
) -> p.Steps:
    factors = _Factors(counts_repeats)
    kept: list[p.Step] = []  # last first
    is_changed = False

    def place(slots: tuple[str, ...] | None) -> None:
        conditions, weights = factors.take(slots)
        needed.update(s.variables((*conditions, *weights)))
        kept.extend(_Weigh(_skipping_uniqueness(weight, steps)) for weight in reversed(weights))
        kept.extend(map(p.Filter, reversed(conditions)))

    for step in reversed(steps):
        slots = _slots_of(step)
        if isinstance(step, (*_JOINS, p.Filter)) and needed.isdisjoint(slots):
            factors.sum_out(step)
            is_changed |= not isinstance(step, p.Filter)
            continue
        place(slots)
        instead: p.Steps = (step,)
        if isinstance(step, p.Apply) and needed.isdisjoint(slots):
            instead = _optional_as_weight(step, counted, counts_repeats, planning)
            is_changed |= instead != (step,)
        kept += reversed(instead)
        needed |= s.variables(instead)
    place(None)
    return tuple(reversed(kept)) if is_changed else steps


def _optional_as_weight(
    step: p.Apply, counted: set[str], counts_repeats: bool, planning: Planning
) -> p.Steps:
    """An OPTIONAL MATCH whose variables are at most counted repeats each row, or keeps it once."""
    if (matches := _matches_of(step.body.steps, True, planning)) is None:
        return (step,)
    if not counts_repeats:
        return ()
    joined = {slot for inner in step.body.steps for slot in _slots_of(inner)}
    if not (own := counted.intersection(_slots_of(step))) <= joined:
        return (step,)
    count = s.Variable(planning.new_slot())
    stand_in = _when(_is_positive(count), constant(True), constant(None))
    return (
        p.Project(((count.name, matches), *((slot, stand_in) for slot in sorted(own)))),
        _Weigh(_when(_is_positive(count), count, constant(1))),
    )


def _merging_rows(
    steps: p.Steps, read_last: set[str], repeating: list[p.Aggregation], planning: Planning
) -> tuple[p.Steps, tuple[s.Variable, ...]]:
    """Eager aggregation: put a Combine before each join whose input has lost a slot."""
    result: list[p.Step] = []
    weights: list[s.Variable] = []
    seen: set[str] = set()  # the slots that the joins since the last Combine have read or filled
    for index, step in enumerate(steps):
        if isinstance(step, _Weigh):
            weights.append(weight := s.Variable(planning.new_slot()))
            result += [p.Project(((weight.name, step.weight),)), p.Filter(_is_positive(weight))]
            continue
        if isinstance(step, _JOINS):
            live = seen & (s.variables(steps[index:]) | read_last)
            is_identifying = live & {j.relationship for j in s.walk(steps) if type(j) is p.Expand}
            if len(live) <= 2 and seen - live and not is_identifying:
                total = planning.new_slot() if repeating else None
                result.append(p.Combine(tuple(weights), total))
                weights, seen = [s.Variable(total)] if total else [], live
            seen |= s.variables(step) | set(step.slots)
        result.append(step)
    return tuple(result), tuple(weights)


def _skipping_uniqueness(weight: s.Expression, steps: p.Steps) -> s.Expression:
    """Choose, as the query runs, a form of the weight without the tests that the graph makes idle.

    In `(a)-->(b)-->(c)` only a self-loop could serve both hops, and further along a directed path
    only a cycle could. Without the test, the hops no longer depend on each other.
    """
    if not s.holds(weight, p.Different):
        return weight
    arrows: dict[
        str, tuple[p.Hop, str, str]
    ] = {}  # by relationship: its hop, its tail and its head
    for step in steps:
        for leg, target in _legs(step):
            if leg.relationship and target and leg.hop.direction != "both":
                ends = (leg.source.name, target)[:: 1 if leg.hop.direction == "out" else -1]
                arrows[leg.relationship] = leg.hop, ends[0], ends[1]

    def leads_to(first: str, second: str, any_length: bool) -> bool:
        hop, _, head = arrows[first]
        reached = {head}
        for _ in arrows if any_length else ():
            reached |= {
                b for own, a, b in arrows.values() if a in reached and own.types == hop.types
            }
        return arrows[second][1] in reached

    def without_tests(
        factor: s.Expression, any_length: bool, hops: list[p.Hop]
    ) -> list[s.Expression]:
        if not isinstance(factor, p.Degree):
            return [factor]
        conditions = []
        for condition in factor.conditions:
            pair = sorted(s.variables(condition) & arrows.keys())
            ways = itertools.permutations(pair, 2) if isinstance(condition, p.Different) else ()
            idle = [arrows[a][0] for a, b in ways if leads_to(a, b, any_length)]
            hops += idle[:1]
            conditions += [] if idle else [condition]
        weights = [part for own in factor.weights for part in without_tests(own, any_length, hops)]
        inside, outside = _partition(weights, factor.join.slots)
        return [p.Degree(factor.join, tuple(conditions), tuple(inside)), *outside]

    chosen, skipped = weight, 0
    for any_length in (False, True):
        hops: list[p.Hop] = []
        quick = p.product(without_tests(weight, any_length, hops))
        if len(hops) > skipped:
            test = p.LoopFree(tuple(dict.fromkeys(hops)), any_length)
            chosen, skipped = _when(test, quick, chosen), len(hops)
    return chosen


def _legs(step: p.Step) -> Iterator[tuple[p.Expand, str | None]]:
    """Each hop of a join, with the slot of the node that it leads to."""
    if isinstance(step, _JOINS):
        legs: list[p.Expand] = [step] if isinstance(step, p.Expand) else s.parts(step)
        target = legs[0].target
        for leg in legs:
            yield leg, target.name if isinstance(target, s.Variable) else target


def compute_keys_after_grouping(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """`RETURN t.name, count(*)` groups by `t`, reads each one's name once, and groups again.

    This is late materialisation, for a node that a join is likely to have repeated.
    """
    steps = list(pipeline.steps)
    repeated: set[str] = set()
    for index, step in enumerate(steps):
        if isinstance(step, _JOINS):
            repeated |= {n for leg, far in _legs(step) for n in (leg.source.name, far) if n}
        elif isinstance(step, p.Aggregate):
            if repeated and isinstance(project := steps[index - 1], p.Project):
                early = s.variables((project, step.aggregations))
                late = tuple(
                    (slot, value)
                    for slot, value in project.assignments
                    if s.Variable(slot) in step.keys
                    and slot not in early
                    and len(reads := s.variables(value)) == 1
                    and reads <= repeated
                    and is_repeatable(value, planning.signatures)
                )
                rest = tuple(item for item in project.assignments if item not in late)
                steps[index - 1 : index + 1] = p.Project(rest), replace(step, late_keys=late)
            repeated = set()
    return replace(pipeline, steps=tuple(step for step in steps if step != p.Project(())))
