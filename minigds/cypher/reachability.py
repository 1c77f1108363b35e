"""The rule that lists the nodes a variable-length pattern reaches, not every trail to them.

Trails grow exponentially in number. Where repeated rows make no difference, and nothing reads the
relationships, a breadth-first search gives the same nodes, nearest first. That order is part of
the answer, so this rule is never off. A search that starts from the far end gives them by id.
"""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import replace

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.cypher.counting import may_vary
from minigds.cypher.rules import rewrite

_FINDING = (p.Expand, p.VariableExpand, p.Ends, p.Seek, p.IdSeek, p.Join, p.NodeScan, p.InOrder)
_ROW_BY_ROW = (p.Filter, p.Project, p.Drop, *_FINDING)


def mentions_in(pipeline: p.Nested) -> Counter[str]:
    """How often each slot is read, other than to put a pattern's matches in order."""
    mentions: Counter[str] = Counter()
    for tree in s.walk(pipeline):
        if isinstance(tree, s.Variable):
            mentions[tree.name] += 1
        elif isinstance(tree, p.InOrder):
            mentions.subtract(output.name for output in tree.body.outputs)
    return mentions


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
        mentions = mentions_in(pipeline)
        pipeline, before = rewrite(pipeline, without), pipeline
        if pipeline is before:
            break
    return pipeline


def reach_each_node_once(node: s.Tree, mentions: Counter[str]) -> s.Tree:
    if isinstance(node, p.NestedValue) and node.kind == "EXISTS":
        return replace(node, body=_pruned(node.body, mentions, repeats_matter=False))
    return _pruned(node, mentions, repeats_matter=True) if isinstance(node, p.Nested) else node


def _pruned(pipeline: p.Nested, mentions: Counter[str], repeats_matter: bool) -> p.Nested:
    steps = list(pipeline.steps)
    for place, step in reversed(list(enumerate(steps))):
        if isinstance(step, p.VariableExpand) and not repeats_matter:
            if step.relationships is None and step.length[0] <= 1:
                steps[place] = replace(step, ends_only=True)
        elif isinstance(step, p.Apply) and not repeats_matter and _only_reads(step):
            steps[place] = replace(step, body=_pruned(step.body, mentions, repeats_matter=False))
        elif isinstance(step, p.InOrder) and not repeats_matter and not may_vary(step):
            body = _unordered_by_trails(step.body, mentions)
            steps[place] = p.InOrder(_pruned(body, mentions, repeats_matter=False))
        elif isinstance(step, p.Aggregate):
            repeats_matter = not all(
                a.distinct or a.function in ("min", "max") for a in step.aggregations
            )
        elif isinstance(step, p.Distinct):
            repeats_matter = False
        elif not isinstance(step, _ROW_BY_ROW) or (not repeats_matter and may_vary(step)):
            repeats_matter = True
    return replace(pipeline, steps=tuple(steps))


def _unordered_by_trails(body: p.Nested, mentions: Counter[str]) -> p.Nested:
    steps, unread = list(body.steps), set()
    for place, step in enumerate(steps):
        match step:
            case p.VariableExpand(relationships=str(slot), length=(0 | 1, _)) if not mentions[slot]:
                steps[place] = replace(step, relationships=None)
                unread.add(slot)
    outputs = tuple(output for output in body.outputs if output.name not in unread)
    return replace(body, steps=tuple(steps), outputs=outputs)


def _only_reads(step: p.Apply) -> bool:
    acts = any(isinstance(tree, p.Call) or p.changes_state(tree) for tree in s.walk(step))
    return not (acts or step.batching or may_vary(step))
