"""The rules of `CALL { }`: which variables it sees, and how IN TRANSACTIONS batches it."""

from __future__ import annotations

from collections.abc import Sequence

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.expressions import (
    bind_as,
)
from minigds.cypher.binder.projection import bind_count
from minigds.cypher.binder.scope import Scope
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError

_DEFAULT_BATCH_ROWS = 1000


def subquery_scope(clause: s.Subquery, branch: Sequence[s.Clause], outer: Scope) -> Scope:
    if clause.imports is not None:
        names = map(s.Variable, outer.symbols) if clause.imports == "*" else clause.imports
        imported = {name.name: outer.lookup(name) for name in names}
        inner = Scope(outer.binding, dict(imported), imported)
    elif isinstance(branch[0], s.Conditional) or (isinstance(branch[-1], s.Block) and branch[1:]):
        raise CypherSyntaxError("NEXT and WHEN need `CALL () {`, not `CALL {`.", branch[0].position)
    elif isinstance(branch[0], s.Projection) and not branch[0].returns:
        _check_importing(branch[0], outer)
        inner = Scope(outer.binding, dict(outer.symbols))  # the leading WITH picks from them
    else:
        inner = Scope(outer.binding)
    inner.hidden = dict.fromkeys(
        outer.symbols, " To use it in the subquery, write `CALL (name) {`."
    )
    inner.csv = outer.csv
    return inner


def _check_importing(first: s.Projection, outer: Scope) -> None:
    loops = (s.Comprehension, s.Quantifier, s.Reduce)
    own = {tree.variable for tree in s.walk(first.items) if isinstance(tree, loops)}
    if not first.star and (s.variables(first.items) - own).isdisjoint(outer.symbols):
        return
    plain = all(
        isinstance(item.expression, s.Variable) and item.alias in (None, item.expression.name)
        for item in first.items
    )
    if not plain or first.distinct or first.order or first.where or first.skip or first.limit:
        raise CypherSyntaxError(
            "Importing WITH should consist only of simple references to outside variables. "
            "Put the rest in a second WITH, or write `CALL (name) {`.",
            first.position,
        )


def bind_batching(
    options: s.Transactions, body: b.Nested, scope: Scope, position: int
) -> b.Batching:
    if any(isinstance(node, b.Batching) for node in s.walk(body)):
        raise CypherSyntaxError("IN TRANSACTIONS cannot be nested.", position)
    if options.status is not None and options.on_error == "FAIL":
        raise CypherSyntaxError(
            "REPORT STATUS needs ON ERROR CONTINUE or ON ERROR BREAK.", position
        )
    if seconds := options.retry_seconds:
        # RETRY is for deadlocks and the like. One transaction writes at a time, so none arises.
        bind_as(seconds, ("Integer", "Float"), "RETRY", Scope(scope.binding))
        if isinstance(seconds, s.Constant) and (seconds.value is None or seconds.value < 0):
            raise CypherSyntaxError("RETRY takes a number of seconds of at least 0.", position)
    size = bind_count(options.size or constant(_DEFAULT_BATCH_ROWS), "OF ... ROWS", scope, 1)
    status = options.status and scope.declare(options.status, "Map", position).slot
    return b.Batching(size, options.on_error, status)
