"""Rules that sort no more rows than a LIMIT lets through, and no row twice."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import is_repeatable


def restore_order_in_later_sort(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """`InOrder by a, Sort x` becomes `Sort x, a`, and `InOrder by a, Limit 5` a top-k sort.

    Only at the start of a pipeline, where all the matches belong to one row.
    """
    first, *rest = pipeline.steps or (None,)
    if not isinstance(first, p.InOrder):
        return pipeline
    keys = tuple((key, False) for key in first.body.outputs[: first.key_count])
    for index, step in enumerate(rest):
        if isinstance(step, p.Sort):
            rest[index] = replace(step, keys=step.keys + keys)
            return replace(pipeline, steps=(*first.body.steps, *rest))
        if not isinstance(step, p.Project | p.Filter) or not is_repeatable(
            step, planning.signatures
        ):
            break
    later = itertools.dropwhile(lambda step: isinstance(step, p.Project), rest)
    if counts := _leading_rows([*later], planning):
        sort = p.Sort(keys, counts, estimate=first.estimate)
        return replace(pipeline, steps=(*first.body.steps, sort, *rest))
    return pipeline


def sort_only_leading_rows(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """A Sort before a Limit keeps only the rows that can still be among the first."""
    steps = list(pipeline.steps)
    for index, step in enumerate(steps):
        if isinstance(step, p.Sort) and (counts := _leading_rows(steps[index + 1 :], planning)):
            steps[index] = replace(step, counts=counts)
    return replace(pipeline, steps=tuple(steps))


def _leading_rows(steps: Sequence[p.Step], planning: Planning) -> tuple[s.Expression, ...]:
    """The counts whose sum is the number of rows that these steps read, if they are fixed."""
    counts: tuple[s.Expression, ...] = ()
    match steps:
        case [p.Limit(count), *_]:
            counts = (count,)
        case [p.Skip(skipped), p.Limit(count), *_]:
            counts = (skipped, count)
    return counts if is_repeatable(counts, planning.signatures) else ()
