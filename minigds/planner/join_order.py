"""Planning a MATCH: where each chain starts, and how early each condition is tested.

Rows come by the id of the chain's first node, then by the ids of its relationships. If a node of
the chain is known already, the chain starts there instead. Starting from a lookup elsewhere is
only quicker, so the rows are then sorted back into that order.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.cypher.binder.scope import Planning
from minigds.planner.effects import is_repeatable

_OPPOSITE: dict[s.Direction, s.Direction] = {"out": "in", "in": "out", "both": "both"}


class _Clue(NamedTuple):
    """A condition read as `side = value` or `side IN value`, where only `side` needs the entity."""

    operator: str
    side: s.Expression
    value: s.Expression
    condition: s.Expression

    @property
    def varies(self) -> bool:
        return bool(s.variables(self.value))

    @property
    def is_stored(self) -> bool:
        return isinstance(self.side, s.Property) and isinstance(self.side.subject, s.Variable)


def plan_matches(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """Replace each Match by steps. Unoptimised, they find every match and then test it."""
    if not any(isinstance(step, p.Match) for step in pipeline.steps):
        return pipeline
    steps: list[p.Step] = []
    for step in pipeline.steps:
        steps += _Planner(step, planning).plan() if isinstance(step, p.Match) else [step]
    return replace(pipeline, steps=tuple(steps))


def stored_ends(slot: str) -> tuple[s.Expression, ...]:
    return tuple(s.FunctionCall(name, (s.Variable(slot),)) for name in ("startNode", "endNode"))


class _Planner:
    def __init__(self, problem: p.Match, planning: Planning) -> None:
        self.chains = problem.chains
        self.planning = planning
        self.unknown = set(problem.new_slots)
        self.steps: list[p.Step] = []
        self.last = [c for c in problem.conditions if not is_repeatable(c, planning.signatures)]
        self.waiting = [(c, s.variables(c)) for c in problem.conditions if c not in self.last]

    def plan(self) -> p.Steps:
        self._found()
        for chain in sorted(self.chains, key=lambda chain: bool(chain.shortest)):
            if chain.shortest:
                self._plan_shortest(chain)
            else:
                self._plan_chain(chain)
            for slot, nodes in chain.lists:
                self._found(p.Project(((slot, nodes),)), slot)
            if chain.path is not None:
                self._found(p.Project(((chain.path, _path_of(chain)),)), chain.path)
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

    # Starting a chain

    def _plan_chain(self, chain: p.Chain) -> None:
        known = [i for i, node in enumerate(chain.nodes) if node not in self.unknown]
        links = [i for i, link in enumerate(chain.links) if link.slot not in self.unknown]
        if links:
            self._spread_from_link(chain, links[0])
        elif known:
            self._spread(chain, known[0], known[0])
        elif self._look_up(chain.nodes[0], "Node") or not self._plan_from_elsewhere(chain):
            self._scan(chain.nodes[0])
            self._spread(chain, 0, 0)

    def _plan_from_elsewhere(self, chain: p.Chain) -> bool:
        outer, self.steps = self.steps, []
        for place, link in enumerate(chain.links):
            if self._look_up(chain.nodes[place + 1], "Node"):
                self._spread(chain, place + 1, place + 1)
                break
            if link.length is None and self._look_up(link.slot, "Relationship"):
                self._spread_from_link(chain, place)
                break
        inner, self.steps = tuple(self.steps), outer
        if inner:
            slots = [chain.nodes[0], *(link.slot for link in chain.links), *chain.nodes[1:]]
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
        clues = [clue for condition in self._about(slot) for clue in _clues(condition, slot)]
        for clue in clues:
            if clue.side in [s.FunctionCall(name, (subject,)) for name in ("id", "elementId")]:
                ids = clue.value if clue.operator == "IN" else s.ListOf((clue.value,))
                self._found(p.IdSeek(slot, kind, ids), slot)  # the condition is tested too
                return True
        stored = [clue for clue in clues if clue.is_stored]
        keys = [clue for clue in stored if clue.operator == "="]
        lists = sorted((c for c in stored if c.operator == "IN"), key=lambda c: not c.varies)
        computed = [c for c in clues if c.operator == "=" and c.varies and kind == "Node"]
        choices = next(filter(None, (_choices(c, slot) for c in self._about(slot))), [])
        if any(clue.varies for clue in keys):
            self._seek(slot, kind, keys)
        elif lists and (lists[0].varies or not (keys or computed)):
            self._seek_each(slot, kind, keys, lists[0])
        elif computed:
            self._join(slot, computed[0])
        elif choices and (any(clue.varies for clue in choices) or not keys):
            self._seek(slot, kind, *([clue] for clue in choices))
        elif keys:
            self._seek(slot, kind, keys)
        return slot not in self.unknown

    def _seek(self, slot: str, kind: p.EntityKind, *alternatives: list[_Clue]) -> None:
        for clue in itertools.chain(*alternatives):
            self._settle(clue.condition)
        label = self._take_label(slot) if kind == "Node" else None
        keys = tuple(
            tuple((c.side.key, c.value) for c in clues if isinstance(c.side, s.Property))
            for clues in alternatives
        )
        self._found(p.Seek(slot, kind, label, keys), slot)

    def _seek_each(self, slot: str, kind: p.EntityKind, keys: list[_Clue], listed: _Clue) -> None:
        item = self.planning.new_slot()
        outer, self.steps = self.steps, [p.Unwind(s.Operation("once each", (listed.value,)), item)]
        self._seek(slot, kind, [*keys, listed._replace(value=s.Variable(item))])
        body = p.Nested(tuple(self.steps), self.planning.new_slot(), (s.Variable(slot),))
        self.steps = [*outer, p.InOrder(body)]

    def _join(self, node: str, clue: _Clue) -> None:
        self._settle(clue.condition)
        scan, key = p.NodeScan(node, self._take_label(node)), self.planning.new_slot()
        own = [condition for condition in self._about(node) if s.variables(condition) == {node}]
        for condition in own:
            self._settle(condition)
        steps = (scan, *map(p.Filter, own), p.Project(((key, clue.side),)))
        candidates = p.Nested(steps, self.planning.new_slot(), (s.Variable(node), s.Variable(key)))
        self._found(p.Join(candidates, clue.value), node)

    # Following a chain

    def _spread_from_link(self, chain: p.Chain, place: int) -> None:
        self._ends(chain.links[place], chain.nodes[place], chain.nodes[place + 1])
        self._spread(chain, place, place + 1)

    def _ends(self, link: p.Link, left: str, right: str) -> None:
        relationship = s.Variable(link.slot)
        names = tuple(s.Labels("name", name=name) for name in link.hop.types)
        self.steps.append(
            p.Filter(s.HasLabels(relationship, s.Labels("any" if names else "all", names)))
        )
        ends = self.planning.new_slot(), self.planning.new_slot()
        self.steps.append(p.Ends(relationship, *ends, link.hop.direction))
        for node, end in zip((left, right), map(s.Variable, ends), strict=True):
            if node in self.unknown:
                self._found(p.Project(((node, end),)), node)
            else:
                self.steps.append(p.Filter(s.Operation("=", (s.Variable(node), end))))

    def _spread(self, chain: p.Chain, first: int, last: int) -> None:
        """Follow the links outwards from the known nodes `first` to `last`."""
        for place in [*range(last, len(chain.links)), *reversed(range(first))]:
            link, left, right = chain.links[place], chain.nodes[place], chain.nodes[place + 1]
            if link.slot not in self.unknown:
                self._ends(link, left, right)
            elif place >= last:
                self._expand(left, link, right, backwards=False)
            else:
                self._expand(right, link, left, backwards=True)

    def _expand(self, start: str, link: p.Link, end: str, backwards: bool) -> None:
        hop = replace(link.hop, direction=_OPPOSITE[link.hop.direction]) if backwards else link.hop
        source, target = s.Variable(start), end if end in self.unknown else s.Variable(end)
        step: p.Step = p.Expand(source, hop, link.slot, target)
        if link.length is not None:
            each = self._take_each(s.Variable(link.slot))
            step = p.VariableExpand(source, hop, link.slot, target, link.length, each, backwards)
        self._found(step, link.slot, end)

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

    def _plan_shortest(self, chain: p.Chain) -> None:
        for node in chain.nodes:
            if node in self.unknown and not self._look_up(node, "Node"):
                self._scan(node)
        (link,), path = chain.links, (s.Variable(chain.path or ""),)
        relationships = self._take_each(
            s.Variable(link.slot), s.FunctionCall("relationships", path)
        )
        nodes = self._take_each(s.FunctionCall("nodes", path))
        own = {link.slot, chain.path}
        tests = [c for c, needs in self.waiting if needs & own and needs & self.unknown <= own]
        whole_path = None
        if tests:
            for test in tests:
                self._settle(test)
            named = [p.Project(((chain.path, _path_of(chain)),))] if chain.path else []
            whole_path = p.Nested((*named, *map(p.Filter, tests)), self.planning.new_slot())
        source, target = map(s.Variable, chain.nodes)
        length, every = link.length or (1, 1), chain.shortest == "all"
        step = p.ShortestPath(
            source, link.hop, link.slot, target, length, relationships, nodes, whole_path, every
        )
        self._found(step, link.slot)


def _path_of(chain: p.Chain) -> p.PathOf:
    return p.PathOf(
        s.Variable(chain.nodes[0]), tuple(s.Variable(link.slot) for link in chain.links)
    )


def _clues(condition: s.Expression, slot: str) -> Iterator[_Clue]:
    for operator, side, value in _sides(condition):
        if slot not in s.variables(value) and s.variables(side) == {slot}:
            yield _Clue(operator, side, value, condition)


def _choices(condition: s.Expression, slot: str) -> list[_Clue]:
    """A clue for each part of `n.a = x OR n.b = y`, or none if the condition is anything else."""
    if not isinstance(condition, s.Logical) or condition.operator != "OR":
        return []
    choices = [
        clue._replace(condition=condition)
        for operand in condition.operands
        for clue in _clues(operand, slot)
        if clue.operator == "=" and clue.is_stored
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
