"""Turning a join order into physical steps, with each conjunct tested as early as it can be."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.access_paths import AccessPath, IndexPredicate
from minigds.planner.cardinality import Cardinalities
from minigds.planner.conjuncts import Pending
from minigds.planner.context import Planning
from minigds.planner.cost import Move
from minigds.planner.join_order import equalities, keeps_order
from minigds.planner.paths import variable_length_step
from minigds.planner.query_graph import Edge, QueryGraph, label_of


@dataclass
class Estimates:
    """The rows that EXPLAIN shows beside each step."""

    cardinalities: Cardinalities
    incoming: float
    is_build_side: bool = False

    def rows(self, bound: int) -> float:
        if self.is_build_side:
            return self.cardinalities.rows(bound, 0, correlated=False)
        return self.incoming * self.cardinalities.rows(bound, self.cardinalities.graph.known)

    def annotated(self, steps: list[p.Step], bound: int, move: Move) -> list[p.Step]:
        """The steps of one move. Its filters lead, in equal ratios, to the rows that it leaves."""
        measured, before, after = (
            self.cardinalities,
            self.rows(bound),
            self.rows(bound | move.binds),
        )
        found = after
        if move.kind == "expand" and move.fresh != measured.graph.bit[move.slot]:
            found = before * measured.degree(measured.graph.edges[move.slot], move.backwards)
        elif move.kind == "start" and move.access.kind == "scan":
            found = before * measured.found_by(move.slot, move.access)
        ratio = (after / found) ** (1 / max(len(steps) - 1, 1)) if found > after else 1
        rows = [max(found * ratio**index, after) for index in range(len(steps) - 1)] + [after]
        return [replace(step, estimate=own) for step, own in zip(steps, rows, strict=True)]


class Lowering:
    def __init__(self, pending: Pending, planning: Planning, ordered: bool) -> None:
        self.pending, self._planning, self._ordered = pending, planning, ordered
        self.steps: list[p.Step] = []

    def add(self, step: p.Step | None, *slots: str) -> None:
        """Add a step that fills slots, then each condition that can now be tested."""
        self.steps += [step] if step else []
        self.pending.unknown.difference_update(slots)
        if self._planning.optimise:
            self.steps += map(p.Filter, self.pending.take_ready())

    def add_moves(
        self, moves: Iterable[Move], known: int, graph: QueryGraph, shown: Estimates | None
    ) -> None:
        bound = known
        unsorted: tuple[int, int] | None = None  # the step and the slots where the order was left
        for move in moves:
            first = len(self.steps)
            if self._ordered and unsorted is None and not keeps_order(graph, bound, move):
                unsorted = first, bound
            if move.kind == "join":
                self._hash_join(move, bound, graph, shown)
            elif move.kind == "start":
                self._start(move, bound, graph, self._ordered and unsorted is None)
            elif move.kind == "expand":
                self._expand(graph.edges[move.slot], move.backwards)
            if move.kind in ("start", "ends") and move.slot in graph.edges:
                is_typed = move.kind == "start" and move.access.kind == "scan"
                self._ends(graph.edges[move.slot], is_typed)
            if shown:
                self.steps[first:] = shown.annotated(self.steps[first:], bound, move)
            bound |= move.binds
            if unsorted and (bound in graph.checkpoints or bound == graph.everything):
                self._restore_order(*unsorted, bound, graph)
                unsorted = None

    def _restore_order(self, first: int, before: int, after: int, graph: QueryGraph) -> None:
        """Sort what the steps from `first` on find for each row, as the written plan gives it."""
        keys, bound = [], before
        while bound != after:
            binds, slot, backwards = graph.checkpoints[bound]
            if backwards and graph.edges[slot].pattern.length:
                trail = s.FunctionCall("reverse", (s.Variable(slot),))
                self.steps.append(p.Project(((slot := self._planning.new_slot(), trail),)))
            keys.append(slot)
            bound |= binds
        slots = dict.fromkeys([*keys, *graph.slots(after & ~before)])
        self._sort_from(first, slots, len(keys))

    def _sort_from(self, first: int, slots: Iterable[str], key_count: int) -> None:
        outputs = tuple(map(s.Variable, slots))
        body = p.Nested(tuple(self.steps[first:]), self._planning.new_slot(), outputs)
        self.steps[first:] = [p.InOrder(body, key_count, estimate=self.steps[-1].estimate)]

    # Access paths

    def _start(self, move: Move, bound: int, graph: QueryGraph, by_id: bool) -> None:
        slot, access = move.slot, move.access
        edge, label = graph.edges.get(slot), None
        kind: p.EntityKind = "Relationship" if edge else "Node"
        if access.kind != "id" and move.label:
            self.pending.settle(move.label)
            label = (label_of(move.label) or (None,))[-1]
        waiting = set(map(id, self.pending.conditions))
        keys = [
            predicate
            for path in graph.seeks[slot]
            for predicate in path.predicates
            if path.kind == "key" and not path.needs & ~bound and id(predicate.condition) in waiting
        ]
        first = len(self.steps)
        if access.kind != "scan":
            self.add(self._seek(slot, kind, label, access, keys), slot)
        elif edge:
            self.add(p.RelationshipScan(slot, edge.pattern.hop.types), slot)
        else:
            self.add(p.NodeScan(slot, label), slot)
        if access.kind == "list" and by_id:
            self._sort_from(first, [slot], 1)

    def _seek(
        self,
        slot: str,
        kind: p.EntityKind,
        label: str | None,
        access: AccessPath,
        keys: list[IndexPredicate],
    ) -> p.Step:
        """Id and range seeks may find too much, so their conditions are left to be tested."""
        first = access.predicates[0]
        if first.key is None:
            ids = first.value if first.operator == "IN" else s.ListOf((first.value,))
            return p.IdSeek(slot, kind, ids)
        if access.kind == "range":
            bounds = tuple((bound.operator, bound.value) for bound in access.predicates)
            return p.RangeSeek(slot, kind, label, first.key, bounds)
        alternatives: list[Sequence[IndexPredicate]] = [keys]
        if access.kind == "choice":
            alternatives = [[choice] for choice in access.predicates]
        elif access.kind == "list":
            item = self._planning.new_slot()
            self.steps.append(p.Unwind(s.Operation("once each", (first.value,)), item))
            keys.append(first._replace(value=s.Variable(item)))
        self.pending.settle(*(key.condition for own in alternatives for key in own))
        wanted = tuple(tuple((key.key or "", key.value) for key in own) for own in alternatives)
        return p.Seek(slot, kind, label, wanted)

    # Joins

    def _expand(self, edge: Edge, backwards: bool) -> None:
        pattern, start, end, _ = edge
        start, end = (end, start) if backwards else (start, end)
        if pattern.length is None:
            hop = pattern.hop.reversed() if backwards else pattern.hop
            target = end if end in self.pending.unknown else s.Variable(end)
            step: p.Step = p.Expand(s.Variable(start), hop, pattern.slot, target)
        else:
            pruning = self.pending if self._planning.optimise else Pending((), self.pending.unknown)
            step = variable_length_step(pattern, start, end, backwards, pruning)
        self.add(step, pattern.slot, end)

    def _ends(self, edge: Edge, is_typed: bool) -> None:
        relationship, hop = s.Variable(edge.pattern.slot), edge.pattern.hop
        names = tuple(s.Labels("name", name=name) for name in hop.types)
        types = s.Labels("any" if names else "all", names)
        self.steps += [] if is_typed else [p.Filter(s.HasLabels(relationship, types))]
        ends = self._planning.new_slot(), self._planning.new_slot()
        self.steps.append(p.Ends(relationship, *ends, hop.direction))
        for node, end in zip((edge.left, edge.right), map(s.Variable, ends), strict=True):
            if node in self.pending.unknown:
                self.add(p.Project(((node, end),)), node)
            else:
                self.steps.append(p.Filter(s.Operation("=", (s.Variable(node), end))))

    def _hash_join(
        self, move: Move, bound: int, graph: QueryGraph, shown: Estimates | None
    ) -> None:
        planning = self._planning
        own = [
            condition
            for condition, needs, is_correlated in graph.conjuncts
            if needs and not needs & ~move.binds and not is_correlated
        ]
        build = Lowering(Pending(own, graph.slots(move.binds)), planning, ordered=False)
        build.add_moves(move.build, 0, graph, shown and replace(shown, is_build_side=True))
        if self._ordered and move.build[0].access.kind == "list" and move.slot in graph.nodes:
            build._sort_from(0, [move.slot], 1)
        used = [equality for equality in equalities(graph) if equality.joins(bound, move.binds)]
        used = [equality for equality in used if not any(equality.condition is c for c in own)]
        self.pending.settle(*own, *(equality.condition for equality in used))
        shared = [s.FunctionCall("id", (s.Variable(n),)) for n in graph.slots(move.binds & bound)]
        pairs = [*zip(shared, shared, strict=True), *((e.build, e.probe) for e in used)]
        keys = tuple((planning.new_slot(), key) for key, _ in pairs)
        found = graph.slots(move.binds & ~bound)
        steps = (*build.steps, *[p.Project(keys)] * bool(keys))
        outputs = tuple(map(s.Variable, [*dict(keys), *found]))
        probes = tuple(probe for _, probe in pairs)
        self.add(p.HashJoin(p.Nested(steps, planning.new_slot(), outputs), probes), *found)
