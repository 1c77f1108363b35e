"""The rule that lists the nodes a variable-length pattern reaches, not every trail to them.

Trails grow exponentially in number. Where repeated rows make no difference, and nothing reads the
relationships, a breadth-first search gives the same nodes, nearest first. That order is part of
the answer, so this rule is never off.
"""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import replace

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.cypher.counting import may_vary
from minigds.cypher.rules import rewrite

_ROW_BY_ROW = (p.Filter, p.Project, p.Drop, p.Expand, p.VariableExpand, p.Seek, p.Join, p.NodeScan)


def without_unread_trails(pipeline: p.Nested, trails: set[str]) -> p.Nested:
    """Naming a path or its nodes, or passing it out of an OPTIONAL MATCH, is not yet reading it."""
    mentions: Counter[str] = Counter()

    def is_unread_path(step: p.Step) -> bool:
        match step:
            case p.Project(((slot, _),)):
                return slot in trails and not mentions[slot]
        return False

    def without(node: s.Tree) -> s.Tree:
        if isinstance(node, p.Nested) and any(map(is_unread_path, node.steps)):
            return replace(node, steps=tuple(itertools.filterfalse(is_unread_path, node.steps)))
        if isinstance(node, p.Apply):
            read = [o for o in node.body.outputs if o.name not in trails or mentions[o.name] > 1]
            if len(read) < len(node.body.outputs):
                return replace(node, body=replace(node.body, outputs=tuple(read)))
        return node

    while trails:
        mentions = Counter(tree.name for tree in s.walk(pipeline) if isinstance(tree, s.Variable))
        pipeline, before = rewrite(pipeline, without), pipeline
        if pipeline is before:
            break
    return pipeline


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
        elif isinstance(step, p.Apply) and not repeats_matter and _only_reads(step):
            steps[place] = replace(step, body=_pruned(step.body, repeats_matter=False))
        elif isinstance(step, p.Aggregate):
            repeats_matter = not all(
                a.distinct or a.function in ("min", "max") for a in step.aggregations
            )
        elif isinstance(step, p.Distinct):
            repeats_matter = False
        elif not isinstance(step, _ROW_BY_ROW) or (not repeats_matter and may_vary(step)):
            repeats_matter = True
    return replace(pipeline, steps=tuple(steps))


def _only_reads(step: p.Apply) -> bool:
    acts = any(isinstance(tree, p.Call) or p.changes_state(tree) for tree in s.walk(step))
    return not (acts or step.batching or may_vary(step))
