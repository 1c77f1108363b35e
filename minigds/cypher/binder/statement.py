"""Binding a whole statement: its steps, its columns and the permission that it needs."""

from __future__ import annotations

from typing import get_args

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.clauses import bind_query, bind_subquery_expression
from minigds.cypher.binder.scope import Binding, Scope
from minigds.cypher.signatures import Access, Signatures
from minigds.errors import CypherSyntaxError


def bind_statement(statement: s.Statement, signatures: Signatures) -> b.BoundStatement:
    query, binding = (
        statement.query,
        Binding(signatures, bind_subquery_expression, statement.version),
    )
    steps, columns = bind_query(query, [Scope(binding) for _ in query.branches], "statement")
    accesses: set[Access] = {"read"}
    batchings = 0
    for node in s.find(tuple(steps), (b.Step, b.Batching)):
        if b.changes_state(node):
            accesses.add(node.access if isinstance(node, b.Call) else "write")
        batchings += isinstance(node, b.Batching)
    if batchings > sum(isinstance(step, b.Apply) and bool(step.batching) for step in steps):
        raise CypherSyntaxError("IN TRANSACTIONS cannot be inside a subquery or a UNION.")
    return b.BoundStatement(
        tuple(steps),
        tuple((name, symbol.slot) for name, symbol in columns.items()),
        frozenset(binding.parameters),
        max(accesses, key=get_args(Access).index),
        statement.mode,
        bool(batchings),
    )
