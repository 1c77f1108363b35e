"""Rules about the steps that write."""

from __future__ import annotations

from dataclasses import replace

from minigds.planner import plan as p
from minigds.planner.context import Planning


def fuse_updates_of_one_row(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """Until a step adds rows, consecutive SET items can be one step.

    In `CALL (row) { CREATE (n) SET n = row, n.k = 1 }` the outer rows can then run together.
    """
    steps: list[p.Step] = []
    one_row = True
    for step in pipeline.steps:
        one_row = one_row and step.flow == "map"
        match steps[-1:], step:
            case [p.Update(earlier)], p.Update(items) if one_row:
                steps[-1] = p.Update(earlier + items)
            case _:
                steps.append(step)
    return replace(pipeline, steps=tuple(steps))
