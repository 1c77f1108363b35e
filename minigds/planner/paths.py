"""The steps for variable-length and shortest paths, with the conditions that prune their search."""

from __future__ import annotations

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.conjuncts import Pending
from minigds.planner.context import Planning


def path_of(pattern: p.PathPattern) -> p.PathOf:
    return p.PathOf(
        s.Variable(pattern.nodes[0]), tuple(s.Variable(edge.slot) for edge in pattern.edges)
    )


def variable_length_step(
    edge: p.QueryEdge, start: str, end: str, backwards: bool, pending: Pending
) -> p.Step:
    """Follow an edge that has a length from a known node; `backwards` if that is its right one."""
    hop = edge.hop.reversed() if backwards else edge.hop
    target = end if end in pending.unknown else s.Variable(end)
    each = _take_each(pending, s.Variable(edge.slot))
    length = edge.length or (1, 1)
    return p.VariableExpand(s.Variable(start), hop, edge.slot, target, length, each, backwards)


def shortest_path_step(pattern: p.PathPattern, pending: Pending, planning: Planning) -> p.Step:
    """Both ends are known. The conditions on the path choose among the paths, so it takes them."""
    (edge,), path = pattern.edges, (s.Variable(pattern.path or ""),)
    relationships: tuple[p.Condition, ...] = ()
    nodes = relationships
    if planning.optimise:
        lists = s.Variable(edge.slot), s.FunctionCall("relationships", path)
        relationships = _take_each(pending, *lists)
        nodes = _take_each(pending, s.FunctionCall("nodes", path))
    own = {edge.slot, pattern.path}
    tests = [c for c in pending.conditions if (needs := pending.waits_for(c)) and needs <= own]
    whole_path = None
    if tests:
        pending.settle(*tests)
        named = [p.Project(((pattern.path, path_of(pattern)),))] if pattern.path else []
        whole_path = p.Nested((*named, *map(p.Filter, tests)), planning.new_slot())
    source, target = map(s.Variable, pattern.nodes)
    length, every = edge.length or (1, 1), pattern.shortest == "all"
    return p.ShortestPath(
        source, edge.hop, edge.slot, target, length, relationships, nodes, whole_path, every
    )


def _take_each(pending: Pending, *sources: s.Expression) -> tuple[p.Condition, ...]:
    """Take the conditions on every item of these lists, to test as the path grows."""
    taken = []
    for condition in pending.conditions:
        match condition:
            case s.Quantifier("all" | "none" as kind, item, source, test) if (
                source in sources and not pending.waits_for(test)
            ):
                pending.settle(condition)
                wanted = test if kind == "all" else s.Operation("NOT", (test,))
                taken.append(p.Condition(item, wanted))
    return tuple(taken)
