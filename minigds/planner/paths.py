"""The `PathSearch` steps for variable lengths and selectors, with the conditions that prune them.

A condition on one step of a path is pushed into the search. In `(a) ((x)-[r]->(y) WHERE y.k > x.k)+
(b)` no path goes on past a step that fails, where the definition lists each path and then tests it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.conjuncts import Pending
from minigds.planner.context import Planning
from minigds.planner.effects import is_repeatable


def path_of(pattern: p.PathPattern) -> p.PathOf:
    return p.PathOf(
        s.Variable(pattern.nodes[0]), tuple(s.Variable(edge.slot) for edge in pattern.edges)
    )


def variable_length_step(
    edge: p.QueryEdge, start: str, end: str, backwards: bool, pending: Pending
) -> p.Step:
    """Follow an edge that has a length from a known node; `backwards` if that is its right one."""
    stage = p.Stage(_legs(edge, pending, ()), edge.length, edge.slot)
    target = end if end in pending.unknown else s.Variable(end)
    stages = (_reversed(stage) if backwards else stage,)
    return p.PathSearch(s.Variable(start), stages, target, backwards, edge.distinct)


def ends_to_join(
    pattern: p.PathPattern, unknown: set[str], pending: Pending, planning: Planning
) -> list[str]:
    """The node that a selector's search starts from, and the other if a condition can look it up.

    Otherwise the search itself finds the other end. Statistics have no say in the direction, since
    it decides among equally short paths.
    """
    source, target = pattern.nodes[0], pattern.nodes[-1]
    if source in unknown and target not in unknown:
        source, target = target, source
    is_sought = planning.optimise and any(
        isinstance(test, s.Operation)
        and test.operator in ("=", "IN")
        and s.variables(test) & unknown == {target}
        for test in pending.conditions
    )
    return [source, target] if is_sought and source != target else [source]


def selector_steps(
    pattern: p.PathPattern, source: str, pending: Pending, planning: Planning
) -> list[p.Step]:
    """The search for a pattern with a selector, from the end in slot `source`."""
    assert pattern.shortest
    nodes, backwards = pattern.nodes, source != pattern.nodes[0]
    target = nodes[0 if backwards else -1]
    named = (*pattern.lists, *([(pattern.path, path_of(pattern))] if pattern.path else []))
    interior = {*nodes[1:-1], *(edge.slot for edge in pattern.edges), *dict(named)}
    conditions = list(pattern.conditions)
    if pattern.shortest.is_function:  # the MATCH's own WHERE says which paths it chooses among
        own = interior | {target}
        taken = [
            c for c in pending.conditions if (w := pending.waits_for(c)) & interior and w <= own
        ]
        pending.settle(*taken)
        conditions += taken
    pushed = [c for c in conditions if planning.optimise and is_repeatable(c, planning.signatures)]
    unpushed = [c for c in conditions if not any(c is other for other in pushed)]
    inside = Pending(pushed, interior | (pending.unknown & {target}))

    paths = [s.Variable(slot) for slot, value in named if isinstance(value, p.PathOf)]
    everywhere = [
        p.Condition(test, relationship=item)
        for item, test in _take_each(inside, [s.FunctionCall("relationships", (v,)) for v in paths])
    ]
    steps: list[p.Step] = []
    for item, test in _take_each(inside, [s.FunctionCall("nodes", (v,)) for v in paths]):
        steps.append(p.Filter(s.Quantifier("all", item, s.ListOf((s.Variable(source),)), test)))
        everywhere.append(
            p.Condition(test, near=item) if backwards else p.Condition(test, far=item)
        )
    at_nodes = {node: _take_about(inside, node) for node in nodes[1:-1]}
    stages = []
    for edge, left, right in zip(pattern.edges, nodes, nodes[1:], strict=False):
        single = () if edge.length else _take_about(inside, left, edge.slot, right)
        stage = p.Stage(_legs(edge, inside, (*everywhere, *single)), edge.length, edge.slot)
        stage, end = (_reversed(stage), left) if backwards else (stage, right)
        stages.append(
            replace(stage, end=end, end_conditions=at_nodes[end]) if end in at_nodes else stage
        )

    whole_path = None
    if tests := (*inside.conditions, *unpushed):
        read = [p.Project((entry,)) for entry in named if entry[0] in s.variables(tests)]
        whole_path = p.Nested((*read, *map(p.Filter, tests)), planning.new_slot())
    is_free = target in pending.unknown
    search = p.PathSearch(
        s.Variable(source),
        tuple(stages[::-1] if backwards else stages),
        target if is_free else s.Variable(target),
        backwards,
        pattern.edges[0].distinct,
        pattern.shortest,
        _take_about(pending, None, None, target) if is_free and planning.optimise else (),
        whole_path,
    )
    return [*steps, search]


def _legs(edge: p.QueryEdge, pending: Pending, given: Sequence[p.Condition]) -> tuple[p.Leg, ...]:
    """The edge's hops as written, each with the conditions that read only its own step."""
    found = s.Variable(edge.slot)
    shared = [p.Condition(test, relationship=item) for item, test in _take_each(pending, [found])]
    conditions = [[*given, *shared] for _ in edge.hops]
    for each in pending.conditions:
        if isinstance(each, p.EachRepetition) and each.path.hops == (found,):
            slots = {index: slot for slot, index in each.elements}
            leg = min(min(slots, default=0) // 2, each.period - 1)
            if max(slots, default=0) <= 2 * leg + 2 and not pending.waits_for(each.test):
                pending.settle(each)
                conditions[leg].append(
                    p.Condition(each.test, *map(slots.get, range(2 * leg, 2 * leg + 3)))
                )
    return tuple(map(p.Leg, edge.hops, map(tuple, conditions)))


def _reversed(stage: p.Stage) -> p.Stage:
    legs = (
        p.Leg(leg.hop.reversed(), tuple(replace(c, near=c.far, far=c.near) for c in leg.conditions))
        for leg in reversed(stage.legs)
    )
    return replace(stage, legs=tuple(legs))


def _take_about(pending: Pending, *step: str | None) -> tuple[p.Condition, ...]:
    """Take the conditions that wait only for some of a near node, a relationship and a far node."""
    taken = [c for c in pending.conditions if (w := pending.waits_for(c)) and w <= set(step)]
    pending.settle(*taken)
    return tuple(p.Condition(test, *step) for test in taken)


def _take_each(
    pending: Pending, sources: Sequence[s.Expression]
) -> Iterator[tuple[str, s.Expression]]:
    """Take the conditions on every item of these lists: the item's slot, and the test."""
    for condition in pending.conditions:
        match condition:
            case s.Quantifier("all" | "none" as kind, item, source, test) if (
                source in sources and not pending.waits_for(test)
            ):
                pending.settle(condition)
                yield item, test if kind == "all" else s.Operation("NOT", (test,))
