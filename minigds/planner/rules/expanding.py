"""Rules that fuse an Expand with the steps after it."""

from __future__ import annotations

import itertools
from dataclasses import replace

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import is_repeatable


def recognise_uniqueness(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """A written `r1 <> r2` of two hops is the test that one MATCH implies, and is as cheap."""
    if sum(isinstance(step, p.Expand) for step in pipeline.steps) < 2:
        return pipeline
    steps, relationships = list(pipeline.steps), set()
    for index, step in enumerate(steps):
        match step:
            case p.Expand(relationship=str(slot)):
                relationships.add(s.Variable(slot))
            case p.Filter(s.Operation("<>", (s.Variable() as a, s.Variable() as b))) if (
                a != b and {a, b} <= relationships
            ):
                steps[index] = replace(step, condition=p.Different("<>", (a, b)))
    return replace(pipeline, steps=tuple(steps))


def scan_only_where_hop_starts(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """Without a label, `(a)-[:R]->()` scans only the range of ids in which some node has an R."""
    steps = list(pipeline.steps)
    for index, pair in enumerate(itertools.pairwise(pipeline.steps)):
        match pair:
            case p.NodeScan(node, None) as scan, p.Expand(source, hop) if source.name == node:
                steps[index] = replace(scan, before=hop)
    return replace(pipeline, steps=tuple(steps))


def filter_while_expanding(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """`Expand (a)-->(b), Filter b:Post, Filter b.day < 9` becomes one Expand with a mask on `b`.

    A condition that reads anything but the new node stays a Filter.
    """
    steps: list[p.Step] = []
    last = -1  # the last step that is not a repeatable Filter
    for step in pipeline.steps:
        if not isinstance(step, p.Filter) or not is_repeatable(step, planning.signatures):
            last = len(steps)
        elif (
            last >= 0
            and isinstance(expand := steps[last], p.Expand)
            and s.variables(step) == {expand.target}
        ):
            steps[last] = replace(
                expand, where=(*expand.where, step.condition), estimate=step.estimate
            )
            continue
        steps.append(step)
    return replace(pipeline, steps=tuple(steps))


def close_cycles_by_intersection(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """`Expand (b)-->(c), Expand (a)-->(c)`, with `a` known, intersects the lists of `b` and `a`.

    Only tests of relationship uniqueness may come between the two, and they move after it.
    """
    steps: list[p.Step] = []
    last = -1  # the last step that is not such a test
    for step in pipeline.steps:
        if last >= 0 and (intersect := _intersect(steps[last], step)):
            steps[last] = replace(intersect, estimate=step.estimate)
            continue
        if not (isinstance(step, p.Filter) and isinstance(step.condition, p.Different)):
            last = len(steps)
        steps.append(step)
    return replace(pipeline, steps=tuple(steps))


def _intersect(opening: p.Step, closing: p.Step) -> p.Intersect | None:
    match opening, closing:
        case p.Expand(target=str(node)) as first, p.Expand(near, hop, slot, s.Variable() as far):
            if near.name == node != far.name:
                return p.Intersect(first, p.Expand(far, hop.reversed(), slot, None))
            if far.name == node != near.name:
                return p.Intersect(first, p.Expand(near, hop, slot, None))
    return None
