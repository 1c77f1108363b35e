"""From the text of a statement to its plan."""

from __future__ import annotations

from typing import get_args

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.cypher.binder.clauses import check_query, check_subquery_expression
from minigds.cypher.binder.scope import Planning, Scope
from minigds.cypher.parser.parsing import parse
from minigds.cypher.signatures import Access, Signatures
from minigds.errors import CypherSyntaxError, Error
from minigds.planner.join_order import plan_matches
from minigds.planner.rules.pipeline import LOGICAL_RULES, PHYSICAL_RULES, at_each


def plan_statement(text: str, signatures: Signatures, optimise: bool = True) -> p.Plan:
    """Without `optimise`, no rule runs: the plan is the definition of the statement."""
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
    accesses: set[Access] = {"read"}
    batchings = []
    for node in s.walk(pipeline):
        if p.changes_state(node):
            accesses.add(node.access if isinstance(node, p.Call) else "write")
        elif isinstance(node, p.Batching):
            batchings.append(node)
    if len(batchings) > sum(isinstance(step, p.Apply) and bool(step.batching) for step in steps):
        raise CypherSyntaxError("IN TRANSACTIONS cannot be inside a subquery or a UNION.")
    lower = at_each(p.Nested, plan_matches)
    for rule in (*LOGICAL_RULES, lower, *PHYSICAL_RULES) if planning.optimise else (lower,):
        pipeline = rule(pipeline, planning)
    return p.Plan(
        pipeline.steps,
        tuple((name, symbol.slot) for name, symbol in columns.items()),
        frozenset(planning.parameters),
        max(accesses, key=get_args(Access).index),
        statement.mode,
        bool(batchings),
    )
