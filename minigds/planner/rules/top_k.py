"""The top-k rule: sort no more rows than a LIMIT lets through."""

from __future__ import annotations

from dataclasses import replace

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import is_repeatable


def sort_only_leading_rows(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """A Sort before a Limit keeps only the rows that can still be among the first."""

    def is_fixed(*counts: s.Expression) -> bool:
        return is_repeatable(counts, planning.signatures)

    steps = list(pipeline.steps)
    for index in range(len(steps)):
        match steps[index : index + 3]:
            case [p.Sort(keys), p.Limit(count), *_] if is_fixed(count):
                steps[index] = p.Sort(keys, (count,))
            case [p.Sort(keys), p.Skip(skipped), p.Limit(count)] if is_fixed(skipped, count):
                steps[index] = p.Sort(keys, (skipped, count))
    return replace(pipeline, steps=tuple(steps))
