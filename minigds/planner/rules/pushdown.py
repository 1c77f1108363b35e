"""Predicate push-down: giving a Match conditions to test early, or to start its search from."""

from __future__ import annotations

from dataclasses import replace

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import is_repeatable


def push_filters_into_matches(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """`MATCH (n) WITH n WHERE n.k = 1` becomes `MATCH (n) WHERE n.k = 1`.

    Not for a shortest path: its own WHERE chooses among the paths, and a later one drops rows.
    """
    steps: list[p.Step] = []
    for step in pipeline.steps:
        match steps[-1:], step:
            case [p.Match(patterns, conditions) as found], p.Filter(condition) if not any(
                pattern.shortest for pattern in patterns
            ) and is_repeatable((conditions, condition), planning.signatures):
                steps[-1] = replace(found, conditions=(*conditions, condition))
            case _:
                steps.append(step)
    return replace(pipeline, steps=tuple(steps))


def merge_consecutive_matches(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """`MATCH (a)-->(b) MATCH (b)-->(c {k: 1})` becomes one query graph, which may start at `c`.

    Relationship uniqueness is among each one's own conditions, so it still holds only within each.
    Not with a shortest path, nor if the second reads a relationship of the first as its own.
    """
    steps: list[p.Step] = []
    for step in pipeline.steps:
        first = steps[-1] if steps else None
        if isinstance(first, p.Match) and isinstance(step, p.Match):
            patterns = first.patterns + step.patterns
            edges = [edge.slot for pattern in patterns for edge in pattern.edges]
            if (
                len(set(edges)) == len(edges)
                and not any(pattern.shortest for pattern in patterns)
                and is_repeatable((first, step), planning.signatures)
            ):
                known = (slot for slot in step.known if slot.name not in first.new_slots)
                conditions = first.conditions + step.conditions
                new_slots = first.new_slots + step.new_slots
                steps[-1] = p.Match(patterns, conditions, (*first.known, *known), new_slots)
                continue
        steps.append(step)
    return pipeline if len(steps) == len(pipeline.steps) else replace(pipeline, steps=tuple(steps))


def split_path_conditions(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """`all(r IN relationships(p) WHERE ...)` becomes a test for each part of the pattern.

    Those can end the search along a variable-length part early. So it is for `none`, and `nodes`.
    """

    def split(match: p.Match) -> p.Match:
        parts = (_edge_by_edge(c, match.patterns, planning) or [c] for c in match.conditions)
        return replace(match, conditions=tuple(part for own in parts for part in own))

    steps = (split(step) if isinstance(step, p.Match) else step for step in pipeline.steps)
    return replace(pipeline, steps=tuple(steps))


def _edge_by_edge(
    condition: s.Expression, patterns: tuple[p.PathPattern, ...], planning: Planning
) -> list[s.Expression]:
    if not isinstance(condition, s.Quantifier) or condition.kind not in ("all", "none"):
        return []
    for pattern in patterns:
        lists = [s.Variable(edge.slot) for edge in pattern.edges if edge.length]
        if pattern.path is None or pattern.shortest or not lists:
            continue
        if not is_repeatable(condition, planning.signatures):
            break
        path = (s.Variable(pattern.path),)
        if condition.source == s.FunctionCall("relationships", path):
            singles = [s.ListOf((s.Variable(k.slot),)) for k in pattern.edges if not k.length]
            return [replace(condition, source=source) for source in (*singles, *lists)]
        if condition.source == s.FunctionCall("nodes", path):
            each = planning.new_slot()
            at_ends = replace(condition, source=s.ListOf(p.stored_ends(each)))
            return [
                *(replace(condition, source=s.ListOf((s.Variable(n),))) for n in pattern.nodes),
                *(s.Quantifier("all", each, found, at_ends) for found in lists),
            ]
    return []
