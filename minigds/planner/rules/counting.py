"""Rules that count a node's relationships where a plan would list them only to count them."""

from __future__ import annotations

from dataclasses import replace

from minigds.cypher import syntax as s
from minigds.cypher.syntax import constant
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import is_repeatable


def _as_degree(steps: p.Steps) -> tuple[p.Degree, set[str], p.Steps] | None:
    """If the steps start with one hop and filters that a Degree can test: it, the slots that it
    does without, and the other steps.
    """
    if not steps or not isinstance(hop := steps[0], p.Expand) or isinstance(hop.target, s.Variable):
        return None
    labels, excluded, used = [], [], 1
    for step in steps[1:]:
        match step:
            case p.Filter(s.HasLabels(s.Variable(hop.target), wanted)):
                labels.append(wanted)
            case p.Filter(p.Different(_, (s.Variable(a), s.Variable(b)))) if hop.relationship in (
                a,
                b,
            ):
                excluded.append(s.Variable(b if a == hop.relationship else a))
            case p.Drop():
                pass
            case _:
                break
        used += 1
    degree = p.Degree(hop.source, hop.hop, s.Labels("all", tuple(labels)), tuple(excluded))
    return degree, {slot for slot in (hop.relationship, hop.target) if slot}, steps[used:]


def count_subquery_as_degree(node: p.NestedValue, planning: Planning) -> s.Expression:
    """`COUNT { (n)--() }` and `EXISTS { (n)--() }`."""
    if node.kind != "COLLECT":
        match _as_degree(node.body.steps):
            case degree, _, ():
                return degree if node.kind == "COUNT" else s.Operation(">", (degree, constant(0)))
    return node


def count_last_hop_as_degree(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """A hop whose rows only go into counts becomes a degree, and the counts become its sums.

    It does not look past a filter on the properties of the relationship or of the far node.
    """
    steps = list(pipeline.steps)
    for end in reversed(range(len(steps))):
        if isinstance(steps[end], p.Aggregate):
            start = end - 1
            while start > 0 and steps[start].flow == "map":
                start -= 1
            if start >= 0:
                steps[start : end + 1] = _summing_degrees(tuple(steps[start : end + 1]), planning)
    return replace(pipeline, steps=tuple(steps))


def _summing_degrees(steps: p.Steps, planning: Planning) -> p.Steps:
    first, aggregate = steps[0], steps[-1]
    optional = isinstance(first, p.Apply) and first.rows == "optional"
    found = _as_degree(first.body.steps if isinstance(first, p.Apply) and optional else steps[:-1])
    if found is None or not isinstance(aggregate, p.Aggregate) or (optional and found[2]):
        return steps
    degree, slots, between = found
    between = steps[1:-1] if optional else between
    countable = [(s.Variable(slot),) for slot in slots] + [(constant(True),)] * (not optional)
    only_counts = aggregate.aggregations and all(
        a.function == "count" and not a.distinct and a.arguments in countable
        for a in aggregate.aggregations
    )
    if not only_counts or slots & s.variables((between, aggregate.keys)):
        return steps
    if not is_repeatable((first, between), planning.signatures):
        return steps
    count = s.Variable(f"{aggregate.aggregations[0].slot} each")
    matched = () if optional else (p.Filter(s.Operation(">", (count, constant(0)))),)
    sums = tuple(p.Aggregation(a.slot, "sum", (count,), False) for a in aggregate.aggregations)
    return (
        p.Project(((count.name, degree),)),
        *matched,
        *between,
        p.Aggregate(aggregate.keys, sums),
    )
