"""Rules about the steps that write."""

from __future__ import annotations

from dataclasses import replace

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning


def offer_hash_join_to_merge(merge: p.Merge, planning: Planning) -> p.Merge:
    """Give a MERGE from known nodes a second way to match: without its keys, then joined on them.

    In `UNWIND $ids AS i MERGE (hub)-[:HAS]->(:Child {id: i})` that reads the hub's relationships
    once for a batch, and not once for each row. The operator chooses, by how few hubs it sees.
    """
    (search,), slots = merge.match.steps, dict(merge.keys)
    if not isinstance(search, p.Match) or not search.known:
        return merge
    conditions, values, join_keys = [], [], []
    for condition in search.conditions:
        match condition:
            case s.Operation("=", (s.Property() as value, s.Variable(key))) if key in slots:
                values.append((planning.new_slot(), value))
                join_keys.append((key, values[-1][0]))
            case _:
                conditions.append(condition)
    if not values:
        return merge
    steps = replace(search, conditions=tuple(conditions)), p.Project(tuple(values))
    outputs = (*merge.match.outputs, *(s.Variable(slot) for slot, _ in values))
    candidates = p.Nested(steps, planning.new_slot(), outputs)
    return replace(merge, candidates=candidates, join_keys=tuple(join_keys))


def run_unit_branches_in_sequence(apply: p.Apply, planning: Planning) -> p.Apply:
    """A UNION that returns nothing is a sequence of subqueries, which can run in batches.

    `CALL (x) { A UNION B }` becomes `CALL (x) { CALL (x) { A } CALL (x) { B } }`.
    """
    match apply:
        case p.Apply(p.Nested((p.Union(branches),) | (p.Union(branches), p.Distinct())), "keep"):
            steps = tuple(p.Apply(branch, "keep") for branch in branches)
            return replace(apply, body=replace(apply.body, steps=steps))
    return apply
