"""From the text of a statement to its plan."""

from __future__ import annotations

from typing import get_args

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.cypher.check_clauses import check_query, check_subquery_expression
from minigds.cypher.counting import count_subquery_as_degree
from minigds.cypher.parser import parse
from minigds.cypher.reachability import mentions_in, reach_each_node_once, without_unread_trails
from minigds.cypher.rules import RULES, note_uses, rewrite, slot_uses
from minigds.cypher.scope import Planning, Scope
from minigds.cypher.signatures import Access, Signatures
from minigds.errors import CypherSyntaxError, Error


def plan_statement(text: str, signatures: Signatures, optimise: bool = True) -> p.Plan:
    try:
        return _plan(parse(text), Planning(signatures, optimise, check_subquery_expression))
    except Error as error:
        error.point_into(text)
        raise


def _plan(statement: s.Statement, planning: Planning) -> p.Plan:
    query = statement.query
    steps, columns = check_query(query, [Scope(planning) for _ in query.branches], "statement")
    outputs = tuple(symbol.variable for symbol in columns.values())
    pipeline = p.Nested(tuple(steps), planning.new_slot(), outputs)
    pipeline = without_unread_trails(pipeline, planning.trails)
    uses = slot_uses(pipeline)
    mentions = mentions_in(pipeline) if planning.trails else None
    accesses: set[Access] = {"read"}
    batchings = []

    def improve(node: s.Tree) -> s.Tree:
        if p.changes_state(node):
            accesses.add(node.access if isinstance(node, p.Call) else "write")
        if isinstance(node, p.Batching):
            batchings.append(node)
        if mentions is not None:
            node = reach_each_node_once(node, mentions)
        if isinstance(node, p.Nested) and planning.optimise:
            for rule in RULES:
                node = rule(node)
        return note_uses(count_subquery_as_degree(node) if planning.optimise else node, uses)

    pipeline = rewrite(pipeline, improve)
    if len(batchings) > sum(isinstance(step, p.Apply) and bool(step.batching) for step in steps):
        raise CypherSyntaxError("IN TRANSACTIONS cannot be inside a subquery or a UNION.")
    return p.Plan(
        pipeline.steps,
        tuple((name, symbol.slot) for name, symbol in columns.items()),
        frozenset(planning.parameters),
        max(accesses, key=get_args(Access).index),
        statement.mode,
        bool(batchings),
    )
