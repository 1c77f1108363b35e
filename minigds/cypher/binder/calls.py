"""Binding a procedure call: its arguments, and the columns that it yields."""

from __future__ import annotations

from collections.abc import Sequence

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.expressions import (
    bind_arguments,
    bind_condition,
    static_type,
)
from minigds.cypher.binder.scope import Scope
from minigds.cypher.signatures import ProcedureSignature
from minigds.errors import CypherSyntaxError, Error, did_you_mean, listing


def bind_call(call: s.Call, scope: Scope, standalone: bool) -> list[b.Step]:
    try:
        signature = scope.binding.signatures.procedure(call.name)
    except Error as error:
        error.position = call.position
        raise
    given = call.arguments
    if given is None:
        required = [parameter for parameter in signature.parameters if not parameter.optional]
        if required and not standalone:
            raise CypherSyntaxError("Inside a query, a call needs its arguments.", call.position)
        given = tuple(s.Parameter(parameter.name) for parameter in required)
    arguments = tuple(a.expression for a in bind_arguments(signature, given, scope, call.position))
    yields = []
    for item in _yields(call, signature, standalone):
        if item.column not in signature.columns:
            raise CypherSyntaxError(
                f"Unknown procedure output: `{item.column}`."
                f"{did_you_mean(item.column, signature.columns)} "
                f"`{signature.name}` yields {listing(signature.columns)}.",
                item.position,
            )
        symbol = scope.declare(
            item.alias, static_type(signature.columns[item.column]), item.position
        )
        yields.append((item.column, symbol.slot, b.Use()))
    steps: list[b.Step] = [
        b.Call(signature.name, arguments, tuple(yields), signature.access, not signature.columns)
    ]
    if call.where is not None:
        steps.append(b.Filter(bind_condition(call.where, scope)))
    return [or_nulls(steps, [slot for _, slot, _ in yields], scope)] if call.optional else steps


def _yields(call: s.Call, signature: ProcedureSignature, standalone: bool) -> Sequence[s.Yield]:
    if call.yields or not signature.columns:
        return call.yields or ()
    if not standalone and " " not in call.name:
        raise CypherSyntaxError(
            "Inside a query, a call must name its results with YIELD. "
            f"`{signature.name}` yields {listing(signature.columns)}.",
            call.position,
        )
    usual = signature.usual_columns if call.yields is None else None
    return [s.Yield(column, column) for column in usual or signature.columns]


def or_nulls(steps: Sequence[b.Step], slots: Sequence[str], scope: Scope) -> b.Step:
    """OPTIONAL: a row for which the steps find nothing is kept, with nulls in the slots."""
    body = b.Nested(tuple(steps), scope.binding.new_slot(), tuple(map(s.Variable, slots)))
    return b.Apply(body, "optional")
