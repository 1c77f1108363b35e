"""The rule that lists the nodes a variable-length pattern reaches, not every trail to them.

Trails grow exponentially in number. Where repeated rows make no difference, and nothing reads the
relationships, a breadth-first search gives the same nodes, nearest first. That order is part of
the answer, so this rule is never off.
"""

from __future__ import annotations

from dataclasses import replace

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.cypher.counting import may_vary

_ROW_BY_ROW = (p.Filter, p.Project, p.Drop, p.Expand, p.VariableExpand, p.Seek, p.Join, p.NodeScan)


def reach_each_node_once(node: s.Tree) -> s.Tree:
    if isinstance(node, p.NestedValue) and node.kind == "EXISTS":
        return replace(node, body=_pruned(node.body, repeats_matter=False))
    return _pruned(node, repeats_matter=True) if isinstance(node, p.Nested) else node


def _pruned(pipeline: p.Nested, repeats_matter: bool) -> p.Nested:
    steps = list(pipeline.steps)
    for place, step in reversed(list(enumerate(steps))):
        if isinstance(step, p.VariableExpand) and not repeats_matter:
            if step.relationships is None and step.length[0] <= 1:
                steps[place] = replace(step, ends_only=True)
        elif isinstance(step, p.Aggregate):
            repeats_matter = not all(
                a.distinct or a.function in ("min", "max") for a in step.aggregations
            )
        elif isinstance(step, p.Distinct):
            repeats_matter = False
        elif not isinstance(step, _ROW_BY_ROW) or (not repeats_matter and may_vary(step)):
            repeats_matter = True
    return replace(pipeline, steps=tuple(steps))
