"""Planning a MATCH: where each pattern starts, and how early each condition is tested.

Rows come by the id of the pattern's first node, then by the ids of its relationships. If a node of
the pattern is known already, the pattern starts there instead. Starting from a lookup elsewhere is
only quicker, so the rows are then sorted back into that order.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import is_repeatable

_OPPOSITE: dict[s.Direction, s.Direction] = {"out": "in", "in": "out", "both": "both"}


class IndexPredicate(NamedTuple):
    """A condition read as `side = value` or `side IN value`, where only `side` needs the entity."""

    operator: str
    side: s.Expression
    value: s.Expression
    condition: s.Expression

    @property
    def is_correlated(self) -> bool:
        return bool(s.variables(self.value))

    @property
    def is_stored(self) -> bool:
        return isinstance(self.side, s.Property) and isinstance(self.side.subject, s.Variable)


def order_joins(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """Replace each Match by steps. Unoptimised, they find every match and then test it."""
    if not any(isinstance(step, p.Match) for step in pipeline.steps):
        return pipeline
    steps: list[p.Step] = []
    for step in pipeline.steps:
        steps += _Planner(step, planning).plan() if isinstance(step, p.Match) else [step]
    return replace(pipeline, steps=tuple(steps))


class _Planner:
    def __init__(self, problem: p.Match, planning: Planning) -> None:
        self.patterns = problem.patterns
        self.planning = planning
        self.unknown = set(problem.new_slots)
        self.steps: list[p.Step] = []
        self.last = [c for c in problem.conditions if not is_repeatable(c, planning.signatures)]
        self.waiting = [(c, s.variables(c)) for c in problem.conditions if c not in self.last]

    def plan(self) -> p.Steps:
        self._found()
        for pattern in sorted(self.patterns, key=lambda pattern: bool(pattern.shortest)):
            if pattern.shortest:
                self._plan_shortest(pattern)
            else:
                self._plan_pattern(pattern)
            for slot, nodes in pattern.lists:
                self._found(p.Project(((slot, nodes),)), slot)
            if pattern.path is not None:
                self._found(p.Project(((pattern.path, _path_of(pattern)),)), pattern.path)
        conditions = [condition for condition, _ in self.waiting] + self.last
        return (*self.steps, *map(p.Filter, conditions))

    def _found(self, step: p.Step | None = None, *slots: str) -> None:
        """Add a step that fills slots, then each condition that can now be tested."""
        self.steps += [step] if step else []
        self.unknown.difference_update(slots)
        if self.planning.optimise:
            self.steps += [p.Filter(c) for c, needs in self.waiting if not needs & self.unknown]
            self.waiting = [(c, needs) for c, needs in self.waiting if needs & self.unknown]

    def _settle(self, condition: s.Expression) -> None:
        """A step takes care of this condition."""
        self.waiting = [entry for entry in self.waiting if entry[0] is not condition]

    def _about(self, slot: str) -> Iterator[s.Expression]:
        """The conditions that wait for this slot only."""
        for condition, needs in self.waiting if self.planning.optimise else ():
            if needs & self.unknown == {slot}:
                yield condition

    # Starting a pattern

    def _plan_pattern(self, pattern: p.PathPattern) -> None:
        known = [i for i, node in enumerate(pattern.nodes) if node not in self.unknown]
        edges = [i for i, edge in enumerate(pattern.edges) if edge.slot not in self.unknown]
        if edges:
            self._expand_from_edge(pattern, edges[0])
        elif known:
            self._expand_from(pattern, known[0], known[0])
        elif self._look_up(pattern.nodes[0], "Node") or not self._plan_from_elsewhere(pattern):
            self._scan(pattern.nodes[0])
            self._expand_from(pattern, 0, 0)

    def _plan_from_elsewhere(self, pattern: p.PathPattern) -> bool:
        outer, self.steps = self.steps, []
        for index, edge in enumerate(pattern.edges):
            if self._look_up(pattern.nodes[index + 1], "Node"):
                self._expand_from(pattern, index + 1, index + 1)
                break
            if edge.length is None and self._look_up(edge.slot, "Relationship"):
                self._expand_from_edge(pattern, index)
                break
        inner, self.steps = tuple(self.steps), outer
        if inner:
            slots = [pattern.nodes[0], *(edge.slot for edge in pattern.edges), *pattern.nodes[1:]]
            outputs = tuple(map(s.Variable, dict.fromkeys(slots)))
            self.steps.append(p.InOrder(p.Nested(inner, self.planning.new_slot(), outputs)))
        return bool(inner)

    def _take_label(self, node: str) -> str | None:
        for condition in self._about(node):
            match condition:
                case s.HasLabels(s.Variable(name), s.Labels("name", _, label)) if name == node:
                    self._settle(condition)
                    return label
        return None

    def _scan(self, node: str) -> None:
        if node in self.unknown:
            self._found(p.NodeScan(node, self._take_label(node)), node)

    def _look_up(self, slot: str, kind: p.EntityKind) -> bool:
        """Find an entity by its id, its properties or a computed key, if conditions give them.

        A value that differs from row to row comes first: without it, each row would search anew.
        """
        subject = s.Variable(slot)
        predicates = [
            predicate
            for condition in self._about(slot)
            for predicate in _predicates(condition, slot)
        ]
        for predicate in predicates:
            if predicate.side in [s.FunctionCall(name, (subject,)) for name in ("id", "elementId")]:
                ids = (
                    predicate.value if predicate.operator == "IN" else s.ListOf((predicate.value,))
                )
                self._found(p.IdSeek(slot, kind, ids), slot)  # the condition is tested too
                return True
        stored = [predicate for predicate in predicates if predicate.is_stored]
        keys = [predicate for predicate in stored if predicate.operator == "="]
        lists = sorted((c for c in stored if c.operator == "IN"), key=lambda c: not c.is_correlated)
        computed = [
            c for c in predicates if c.operator == "=" and c.is_correlated and kind == "Node"
        ]
        choices = next(filter(None, (_choices(c, slot) for c in self._about(slot))), [])
        if any(predicate.is_correlated for predicate in keys):
            self._seek(slot, kind, keys)
        elif lists and (lists[0].is_correlated or not (keys or computed)):
            self._seek_each(slot, kind, keys, lists[0])
        elif computed:
            self._join(slot, computed[0])
        elif choices and (any(predicate.is_correlated for predicate in choices) or not keys):
            self._seek(slot, kind, *([predicate] for predicate in choices))
        elif keys:
            self._seek(slot, kind, keys)
        return slot not in self.unknown

    def _seek(self, slot: str, kind: p.EntityKind, *alternatives: list[IndexPredicate]) -> None:
        for predicate in itertools.chain(*alternatives):
            self._settle(predicate.condition)
        label = self._take_label(slot) if kind == "Node" else None
        keys = tuple(
            tuple((c.side.key, c.value) for c in predicates if isinstance(c.side, s.Property))
            for predicates in alternatives
        )
        self._found(p.Seek(slot, kind, label, keys), slot)

    def _seek_each(
        self, slot: str, kind: p.EntityKind, keys: list[IndexPredicate], listed: IndexPredicate
    ) -> None:
        item = self.planning.new_slot()
        outer, self.steps = self.steps, [p.Unwind(s.Operation("once each", (listed.value,)), item)]
        self._seek(slot, kind, [*keys, listed._replace(value=s.Variable(item))])
        body = p.Nested(tuple(self.steps), self.planning.new_slot(), (s.Variable(slot),))
        self.steps = [*outer, p.InOrder(body)]

    def _join(self, node: str, predicate: IndexPredicate) -> None:
        self._settle(predicate.condition)
        scan, key = p.NodeScan(node, self._take_label(node)), self.planning.new_slot()
        own = [condition for condition in self._about(node) if s.variables(condition) == {node}]
        for condition in own:
            self._settle(condition)
        steps = (scan, *map(p.Filter, own), p.Project(((key, predicate.side),)))
        candidates = p.Nested(steps, self.planning.new_slot(), (s.Variable(node), s.Variable(key)))
        self._found(p.HashJoin(candidates, predicate.value), node)

    # Following a pattern

    def _expand_from_edge(self, pattern: p.PathPattern, index: int) -> None:
        self._ends(pattern.edges[index], pattern.nodes[index], pattern.nodes[index + 1])
        self._expand_from(pattern, index, index + 1)

    def _ends(self, edge: p.QueryEdge, left: str, right: str) -> None:
        relationship = s.Variable(edge.slot)
        names = tuple(s.Labels("name", name=name) for name in edge.hop.types)
        self.steps.append(
            p.Filter(s.HasLabels(relationship, s.Labels("any" if names else "all", names)))
        )
        ends = self.planning.new_slot(), self.planning.new_slot()
        self.steps.append(p.Ends(relationship, *ends, edge.hop.direction))
        for node, end in zip((left, right), map(s.Variable, ends), strict=True):
            if node in self.unknown:
                self._found(p.Project(((node, end),)), node)
            else:
                self.steps.append(p.Filter(s.Operation("=", (s.Variable(node), end))))

    def _expand_from(self, pattern: p.PathPattern, first: int, last: int) -> None:
        """Follow the edges outwards from the known nodes `first` to `last`."""
        for index in [*range(last, len(pattern.edges)), *reversed(range(first))]:
            edge, left, right = pattern.edges[index], pattern.nodes[index], pattern.nodes[index + 1]
            if edge.slot not in self.unknown:
                self._ends(edge, left, right)
            elif index >= last:
                self._expand(left, edge, right, backwards=False)
            else:
                self._expand(right, edge, left, backwards=True)

    def _expand(self, start: str, edge: p.QueryEdge, end: str, backwards: bool) -> None:
        hop = replace(edge.hop, direction=_OPPOSITE[edge.hop.direction]) if backwards else edge.hop
        source, target = s.Variable(start), end if end in self.unknown else s.Variable(end)
        step: p.Step = p.Expand(source, hop, edge.slot, target)
        if edge.length is not None:
            each = self._take_each(s.Variable(edge.slot))
            step = p.VariableExpand(source, hop, edge.slot, target, edge.length, each, backwards)
        self._found(step, edge.slot, end)

    def _take_each(self, *sources: s.Expression) -> tuple[p.Condition, ...]:
        """Take the conditions on every item of these lists, to test as the path grows."""
        taken = []
        for condition, _ in self.waiting if self.planning.optimise else ():
            match condition:
                case s.Quantifier("all" | "none" as kind, item, source, test) if (
                    source in sources and not s.variables(test) & self.unknown
                ):
                    self._settle(condition)
                    wanted = test if kind == "all" else s.Operation("NOT", (test,))
                    taken.append(p.Condition(item, wanted))
        return tuple(taken)

    def _plan_shortest(self, pattern: p.PathPattern) -> None:
        for node in pattern.nodes:
            if node in self.unknown and not self._look_up(node, "Node"):
                self._scan(node)
        (edge,), path = pattern.edges, (s.Variable(pattern.path or ""),)
        relationships = self._take_each(
            s.Variable(edge.slot), s.FunctionCall("relationships", path)
        )
        nodes = self._take_each(s.FunctionCall("nodes", path))
        own = {edge.slot, pattern.path}
        tests = [c for c, needs in self.waiting if needs & own and needs & self.unknown <= own]
        whole_path = None
        if tests:
            for test in tests:
                self._settle(test)
            named = [p.Project(((pattern.path, _path_of(pattern)),))] if pattern.path else []
            whole_path = p.Nested((*named, *map(p.Filter, tests)), self.planning.new_slot())
        source, target = map(s.Variable, pattern.nodes)
        length, every = edge.length or (1, 1), pattern.shortest == "all"
        step = p.ShortestPath(
            source, edge.hop, edge.slot, target, length, relationships, nodes, whole_path, every
        )
        self._found(step, edge.slot)


def _path_of(pattern: p.PathPattern) -> p.PathOf:
    return p.PathOf(
        s.Variable(pattern.nodes[0]), tuple(s.Variable(edge.slot) for edge in pattern.edges)
    )


def _predicates(condition: s.Expression, slot: str) -> Iterator[IndexPredicate]:
    for operator, side, value in _sides(condition):
        if slot not in s.variables(value) and s.variables(side) == {slot}:
            yield IndexPredicate(operator, side, value, condition)


def _choices(condition: s.Expression, slot: str) -> list[IndexPredicate]:
    """A predicate for each part of `n.a = x OR n.b = y`, or none for any other condition."""
    if not isinstance(condition, s.Logical) or condition.operator != "OR":
        return []
    choices = [
        predicate._replace(condition=condition)
        for operand in condition.operands
        for predicate in _predicates(operand, slot)
        if predicate.operator == "=" and predicate.is_stored
    ]
    return choices if len(choices) == len(condition.operands) else []


def _sides(condition: s.Expression) -> Iterator[tuple[str, s.Expression, s.Expression]]:
    """Each way to read a condition as `side = value` or `side IN value`."""
    match condition:
        case s.Operation("=", (left, right)):
            yield "=", left, right
            yield "=", right, left
        case s.Operation("IN", (left, right)):
            yield "IN", left, right
