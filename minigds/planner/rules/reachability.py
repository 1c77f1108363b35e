"""The rule that lists the nodes a variable-length pattern reaches, not every trail to them.

Trails grow exponentially in number. Where repeated rows make no difference, and nothing reads the
relationships, a breadth-first search gives the same nodes, nearest first. A search that starts
from the far end gives them by id. These are the only rules that may change the order of rows.
"""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import replace

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import is_repeatable


def _mentions_in(pipeline: p.Nested) -> Counter[str]:
    """How often each slot is read, other than to put a pattern's matches in order."""
    mentions: Counter[str] = Counter()
    for tree in s.walk(pipeline):
        if isinstance(tree, s.Variable):
            mentions[tree.name] += 1
        elif isinstance(tree, p.InOrder):
            mentions.subtract(output.name for output in tree.body.outputs)
    return mentions


def drop_unread_trails(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """Naming a path or its nodes, or passing it out of an OPTIONAL MATCH, is not yet reading it."""
    trails, mentions = planning.trails, Counter[str]()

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
        mentions = _mentions_in(pipeline)
        pipeline, before = s.rewrite(pipeline, without), pipeline
        if pipeline is before:
            break
    return pipeline


def reach_each_node_once(root: p.Nested, planning: Planning) -> p.Nested:
    """`MATCH (a)-[*]->(b) RETURN DISTINCT b` searches breadth first."""
    if not planning.trails:
        return root
    mentions = _mentions_in(root)

    def pruned(pipeline: p.Nested, repeats_matter: bool) -> p.Nested:
        steps = list(pipeline.steps)
        for place, step in reversed(list(enumerate(steps))):
            match step:
                case p.Aggregate(_, aggregations):
                    repeats_matter = not is_repeatable(step, planning.signatures) or not all(
                        a.distinct or a.function in ("min", "max") for a in aggregations
                    )
                case p.Distinct():
                    repeats_matter = False
                case _ if repeats_matter:
                    pass
                case _ if step.flow == "table" or not is_repeatable(step, planning.signatures):
                    repeats_matter = True
                case p.PathSearch(lists_paths=False) if _ends_are_reachable_nodes(step):
                    steps[place] = replace(step, ends_only=True)
                case p.Apply(body):
                    steps[place] = replace(step, body=pruned(body, False))
                case p.InOrder(body):
                    steps[place] = replace(
                        step, body=pruned(_unordered_by_trails(body, mentions), False)
                    )
        return replace(pipeline, steps=tuple(steps))

    def prune(node: s.Tree) -> s.Tree:
        if isinstance(node, p.NestedValue) and node.kind == "EXISTS":
            return replace(node, body=pruned(node.body, False))
        return pruned(node, True) if isinstance(node, p.Nested) else node

    return s.rewrite(root, prune)  # type: ignore[no-any-return]


def _ends_are_reachable_nodes(step: p.PathSearch) -> bool:
    """Whether a breadth-first search finds the ends of the paths.

    It closes a cycle without directions by turning a branch round, which a test of the nodes of a
    step may not allow.
    """
    match step:
        case p.PathSearch(stages=(p.Stage((leg,), (0 | 1 as least, _)),), selector=None):
            is_symmetric = not any(own.near or own.far for own in leg.conditions)
            return not least or leg.hop.direction != "both" or is_symmetric
    return False


def _unordered_by_trails(body: p.Nested, mentions: Counter[str]) -> p.Nested:
    steps, unread = list(body.steps), set()
    for place, step in enumerate(steps):
        match step:
            case p.PathSearch(stages=(p.Stage(relationships=str(slot)) as stage,)) if not mentions[
                slot
            ] and _ends_are_reachable_nodes(step):
                steps[place] = replace(step, stages=(replace(stage, relationships=None),))
                unread.add(slot)
    outputs = tuple(output for output in body.outputs if output.name not in unread)
    return replace(body, steps=tuple(steps), outputs=outputs)
