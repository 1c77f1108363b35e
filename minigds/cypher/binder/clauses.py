"""Binding a query clause by clause, which turns it into steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.calls import bind_call, or_nulls
from minigds.cypher.binder.expressions import (
    bind,
    bind_as,
    bind_condition,
    bind_typed,
)
from minigds.cypher.binder.patterns import bind_match, conjuncts
from minigds.cypher.binder.projection import bind_projection, require_names
from minigds.cypher.binder.scope import ANY, Binding, Scope, Symbol
from minigds.cypher.binder.subqueries import bind_batching, subquery_scope
from minigds.cypher.binder.updates import bind_create, bind_delete, bind_merge, bind_update
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError, listing

Columns: TypeAlias = dict[str, Symbol]
Bound: TypeAlias = tuple[list[b.Step], Columns]
Place: TypeAlias = Literal["statement", "subquery", "expression"]
_WRITING = (s.Create, s.Merge, s.Update, s.Delete, s.Foreach)
_TABLE = " table"


def bind_query(query: s.Query, scopes: Sequence[Scope], place: Place) -> Bound:
    """The steps and the columns of a query, given the scope that each branch starts in."""
    branches = [
        _bind_branch(own, scope, place) for own, scope in zip(query.branches, scopes, strict=True)
    ]
    if len(branches) == 1:
        return branches[0]
    ends = [clauses[-1] for clauses in query.branches]
    steps, columns = _unite(branches, ends, "a UNION", scopes[0].binding)
    outputs = tuple(symbol.variable for symbol in columns.values())
    return steps + [b.Distinct(outputs)] * query.distinct, columns


def _unite(
    branches: Sequence[Bound], ends: Sequence[s.Clause], what: str, binding: Binding
) -> Bound:
    first, columns = branches[0][1], {}
    for end, (_, own) in zip(ends, branches, strict=True):
        if own.keys() != first.keys():
            raise CypherSyntaxError(
                f"All parts of {what} must return the same columns: {listing(first)}.", end.position
            )
    for name in first:
        kinds = {own[name].type for _, own in branches}
        columns[name] = Symbol(binding.new_slot(name), kinds.pop() if len(kinds) == 1 else ANY)
    outputs = tuple(symbol.variable for symbol in columns.values())
    nested = []
    for steps, own in branches:
        renaming = b.Project(tuple((columns[name].slot, own[name].variable) for name in columns))
        nested.append(b.Nested((*steps, renaming), binding.new_slot(), outputs))
    return [b.Union(tuple(nested))], columns


def _bind_block(block: s.Block, scope: Scope, place: Place) -> Bound:
    """Each branch of a UNION reads the whole incoming table, so that is collected first."""
    query, steps = block.query, list[b.Step]()
    names = [name for name in scope.symbols if name not in scope.imported]
    if names and len(query.branches) > 1:
        steps += _summarise(
            s.FunctionCall("collect", (s.ListOf(tuple(map(s.Variable, names))),)), scope
        )
        fields = (s.Operation("[]", (s.Variable(" row"), constant(n))) for n in range(len(names)))
        spread = s.Projection(tuple(map(s.Item, fields, names, names)))
        start = (s.Unwind(s.Variable(_TABLE), " row"), spread)
        query = replace(query, branches=tuple((*start, *own) for own in query.branches))
    place = "subquery" if block.braced and place == "statement" else place
    more, columns = bind_query(query, [scope.inside() for _ in query.branches], place)
    return steps + more, columns


def _summarise(aggregate: s.Expression, scope: Scope) -> list[b.Step]:
    """Make one row of the table."""
    return bind_projection(s.Projection((s.Item(aggregate, _TABLE, _TABLE),)), scope)[0]


def _bind_before_next(block: s.Block, scope: Scope) -> list[b.Step]:
    steps, columns = _bind_block(block, scope, "subquery")
    if not columns:  # what follows runs once
        steps += _summarise(s.FunctionCall("count", (), star=True), scope)
    scope.symbols = scope.imported | columns
    return steps


def _bind_conditional(clause: s.Conditional, scope: Scope) -> Bound:
    """For each row, a UNION ALL of the branches, of which a filter lets only the chosen one run."""
    binding, chosen = scope.binding, s.Variable(scope.binding.new_slot())
    tests = tuple((test, constant(n)) for n, (test, _) in enumerate(clause.branches))
    choosing = b.Project(((chosen.name, bind(s.Case(None, tests, None), scope)),))
    branches: list[Bound] = []
    for number, (_, clauses) in enumerate(clause.branches):
        own = frozenset(scope.symbols.keys() - scope.imported.keys()) | scope.redefinable
        inner = replace(scope.inside(), imported=dict(scope.symbols), redefinable=own)
        body, columns = _nest(_bind_branch(clauses, inner, "subquery"), binding)
        guard = b.Filter(s.Operation("=", (chosen, constant(number))))
        branches.append(([guard, b.Apply(body, "join" if columns else "keep")], columns))
    ends = [clauses[-1] for _, clauses in clause.branches]
    body, columns = _nest(_unite(branches, ends, "WHEN ... THEN", binding), binding)
    return [choosing, b.Apply(body, "join" if columns else "keep")], columns


def _nest(query: Bound, binding: Binding) -> tuple[b.Nested, Columns]:
    """The body of a subquery. Its columns get fresh slots, as it may return the outer row's own."""
    steps, columns = query
    fresh = {name: Symbol(binding.new_slot(name), old.type) for name, old in columns.items()}
    if fresh:
        renamed = tuple((fresh[name].slot, old.variable) for name, old in columns.items())
        steps = [*steps, b.Project(renamed)]
    outputs = tuple(symbol.variable for symbol in fresh.values())
    return b.Nested(tuple(steps), binding.new_slot(), outputs), fresh


def _bind_branch(clauses: Sequence[s.Clause], scope: Scope, place: Place) -> Bound:
    is_alone = place == "statement" and len(clauses) == 1 and not scope.symbols
    if is_alone and isinstance(clauses[0], s.Call):
        return bind_call(clauses[0], scope, standalone=True), scope.symbols
    steps: list[b.Step] = []
    for clause in clauses[:-1]:
        if isinstance(clause, s.Finish) or (isinstance(clause, s.Projection) and clause.returns):
            raise CypherSyntaxError(
                "RETURN and FINISH can only end a query. Use WITH, or end the statement with `;`.",
                clause.position,
            )
        steps += _bind_clause(clause, scope)
    last = clauses[-1]
    if isinstance(last, s.Block):
        more, columns = _bind_block(last, scope, place)
        return steps + more, columns
    if isinstance(last, s.Conditional):
        more, columns = _bind_conditional(last, scope)
        return steps + more, columns
    if isinstance(last, s.Projection) and last.returns:
        if place == "subquery":
            require_names(last, "the RETURN of a subquery, or before NEXT,")
        more, columns = bind_projection(last, scope)
        return steps + more, columns
    steps += _bind_clause(last, scope)
    if place != "expression" and not (
        isinstance(last, s.Finish) or _gives_nothing(steps[-1:], last)
    ):
        raise CypherSyntaxError(
            "A query cannot end with this clause. Add RETURN, or a clause that writes.",
            last.position,
        )
    return steps, {}


def _gives_nothing(steps: list[b.Step], clause: s.Clause) -> bool:
    match clause, steps:
        case s.Call(), [b.Call(void=True)]:
            return True
        case s.Subquery(), [b.Apply(rows="keep")]:
            return True
    return isinstance(clause, _WRITING)


def _bind_clause(clause: s.Clause, scope: Scope) -> Sequence[b.Step]:
    match clause:
        case s.Create():
            return bind_create(clause, scope)
        case s.Match(patterns, where, optional):
            found = bind_match(patterns, where, scope)
            return [or_nulls([found], found.new_slots, scope) if optional else found]
        case s.Projection():
            return bind_projection(clause, scope)[0]
        case s.Filter(condition):
            return [b.Filter(each) for each in conjuncts(bind_condition(condition, scope))]
        case s.Let(items):
            values = [(item, bind_typed(item.expression, scope)) for item in items]
            slots = [scope.declare(i.alias, value.type, i.position).slot for i, value in values]
            return [b.Project(tuple(zip(slots, (v.expression for _, v in values), strict=True)))]
        case s.Block():
            return _bind_before_next(clause, scope)
        case s.Unwind(source, name):
            return [b.Unwind(bind(source, scope), scope.declare(name, ANY, clause.position).slot)]
        case s.Call():
            return bind_call(clause, scope, standalone=False)
        case s.Subquery():
            return [_bind_subquery(clause, scope)]
        case s.LoadCsv(url, name, headers, separator):
            source = bind_as(url, ("String",), "LOAD CSV", scope)
            row = scope.declare(name, "Map" if headers else "List", clause.position).slot
            line, file = scope.binding.new_slot(), scope.binding.new_slot()
            scope.csv = b.LoadCsv(source, headers, separator, row, b.Use(), line, file)
            return [scope.csv]
        case s.Merge():
            return [bind_merge(clause, scope)]
        case s.Update(items):  # as in Neo4j, each item is done for all rows before the next
            return [bind_update((item,), scope) for item in items]
        case s.Delete():
            return [bind_delete(clause, scope)]
        case s.Foreach():
            return [_bind_foreach(clause, scope)]
    return []


def _bind_foreach(clause: s.Foreach, scope: Scope) -> b.Step:
    source = bind_as(clause.source, ("List",), "FOREACH", scope)
    inner = scope.inside([clause.variable])
    item = inner.declare(clause.variable, ANY).slot
    steps: list[b.Step] = []
    for part in clause.body:
        if not isinstance(part, _WRITING):
            raise CypherSyntaxError("FOREACH can only hold clauses that write.", part.position)
        steps += _bind_clause(part, inner)
    each = b.Apply(b.Nested(tuple(steps), scope.binding.new_slot()), "keep")
    return b.Apply(b.Nested((b.Unwind(source, item), each), scope.binding.new_slot()), "keep")


def _bind_subquery(clause: s.Subquery, scope: Scope) -> b.Step:
    scopes = [subquery_scope(clause, branch, scope) for branch in clause.query.branches]
    body, outputs = _nest(bind_query(clause.query, scopes, "subquery"), scope.binding)
    for name, symbol in outputs.items():
        scope.bind(name, symbol, clause.position)
    batching = clause.transactions and bind_batching(
        clause.transactions, body, scope, clause.position
    )
    return b.Apply(
        body, "keep" if not outputs else "optional" if clause.optional else "join", batching
    )


def _ends_in_finish(clauses: Sequence[s.Clause]) -> bool:
    match clauses[-1]:
        case s.Block(query):
            return any(map(_ends_in_finish, query.branches))
        case s.Conditional(branches):
            return any(_ends_in_finish(own) for _, own in branches)
    return isinstance(clauses[-1], s.Finish)


def bind_subquery_expression(expression: s.SubqueryExpression, scope: Scope) -> b.Nested:
    scopes = [
        replace(scope.inside(), imported=dict(scope.symbols), projected={})
        for _ in expression.query.branches
    ]
    steps, columns = bind_query(expression.query, scopes, "expression")
    if any(map(b.changes_state, s.walk(tuple(steps)))):
        raise CypherSyntaxError(f"{expression.kind} {{ }} cannot write.", expression.position)
    if any(map(_ends_in_finish, expression.query.branches)):
        raise CypherSyntaxError(
            f"{expression.kind} {{ }} cannot end with FINISH.", expression.position
        )
    outputs = tuple(symbol.variable for symbol in columns.values())
    if expression.kind != "COLLECT":
        outputs = ()
    elif len(outputs) != 1:
        raise CypherSyntaxError("COLLECT { } must return exactly one column.", expression.position)
    return b.Nested(tuple(steps), scope.binding.new_slot(), outputs)
