"""Binding WITH and RETURN: grouping, ordering, and the scope that they leave."""

from __future__ import annotations

from dataclasses import replace

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.expressions import (
    aggregates,
    bind_arguments,
    bind_as,
    bind_condition,
    bind_typed,
    lookup_function,
    static_type,
)
from minigds.cypher.binder.patterns import conjuncts
from minigds.cypher.binder.scope import Scope, Symbol, Typed
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError

_RANDOM = ("rand", "randomUUID")  # Cypher refuses to aggregate these two, and no others
_NOT_A_KEY = (
    " It is used beside an aggregating function, but is not a grouping key. "
    "Project it, or the property that you read from it, as a column of its own."
)
_NOT_PROJECTED = " After DISTINCT or an aggregation, only what was projected can be used."


def bind_projection(clause: s.Projection, scope: Scope) -> tuple[list[b.Step], dict[str, Symbol]]:
    """The steps of the clause and its columns. `scope` is left as the next clause sees it."""
    items = _named_items(clause, scope)
    for name, item in items.items():
        if clause.returns and name in scope.redefinable:
            scope.imported = {key: old for key, old in scope.imported.items() if key != name}
        elif name in scope.imported and item != s.Variable(name):
            raise CypherSyntaxError(
                f"The variable `{name}` is shadowing a variable with the same name from the outer "
                "scope. Give it another name.",
                item.position,
            )
    steps: list[b.Step] = []
    summaries = {name: item for name, item in items.items() if aggregates(item, scope)}
    keys = {name: bind_typed(item, scope) for name, item in items.items() if name not in summaries}
    columns = _assign(keys, scope, steps)
    if summaries:
        columns |= _aggregate(summaries, [(items[k], v) for k, v in columns.items()], scope, steps)
        columns = {name: columns[name] for name in items}
    if clause.distinct:
        steps.append(b.Distinct(tuple(symbol.variable for symbol in columns.values())))

    after = _scope_for_order(clause, items, columns, bool(summaries), scope)
    if clause.order:
        steps += _sort(clause, after, bool(summaries))
    if clause.skip is not None:
        steps.append(b.Skip(bind_count(clause.skip, "SKIP", scope)))
    if clause.limit is not None:
        steps.append(b.Limit(bind_count(clause.limit, "LIMIT", scope)))
    if clause.where is not None:
        steps += map(b.Filter, conjuncts(bind_condition(clause.where, after)))
    if not clause.returns:
        require_names(clause, "WITH")
    scope.symbols = scope.imported | columns
    if summaries:
        scope.csv = None
    return steps, columns


def require_names(clause: s.Projection, where: str) -> None:
    for item in clause.items:
        if item.alias is None and not isinstance(item.expression, s.Variable | s.MapProjection):
            raise CypherSyntaxError(
                f"An expression in {where} must be named with AS.", item.position
            )


def bind_count(count: s.Expression, what: str, scope: Scope, least: int = 0) -> s.Expression:
    if isinstance(count, s.Constant) and (
        count.value is None or (count.type == "Integer" and count.value < least)
    ):
        raise CypherSyntaxError(f"{what} must be an integer of at least {least}.", count.position)
    hidden = dict.fromkeys(scope.symbols, f" {what} cannot depend on the rows.")
    return bind_as(count, ("Integer",), what, Scope(scope.binding, hidden=hidden))


def _named_items(clause: s.Projection, scope: Scope) -> dict[str, s.Expression]:
    items: dict[str, s.Expression] = {}
    for item in clause.items:
        name = item.text
        if item.alias is None and isinstance(item.expression, s.Variable):
            name = item.expression.name
        elif item.alias is None and isinstance(item.expression, s.MapProjection):
            name = item.expression.subject.name  # type: ignore[attr-defined]
        if name in items:
            raise CypherSyntaxError(
                f"Two columns are named `{name}`. Rename one with AS.", item.position
            )
        items[name] = item.expression
    if not clause.star:
        return items
    names = [name for name in scope.symbols if not clause.returns or name not in scope.imported]
    if clause.returns and not names:
        raise CypherSyntaxError("RETURN * needs a variable in scope.", clause.position)
    if clause.position:  # SHOW makes a projection of its own, which keeps the order of YIELD
        names.sort()
    return {name: s.Variable(name) for name in names if name not in items} | items


def _assign(items: dict[str, Typed], scope: Scope, steps: list[b.Step]) -> dict[str, Symbol]:
    """Give each item a slot. One that is a variable keeps the slot that it has."""
    symbols, assignments = {}, []
    for name, (expression, kind) in items.items():
        if isinstance(expression, s.Variable):
            symbols[name] = Symbol(expression.name, kind)
        else:
            symbols[name] = Symbol(scope.binding.new_slot(name), kind)
            assignments.append((symbols[name].slot, expression))
    if assignments:
        steps.append(b.Project(tuple(assignments)))
    return symbols


def _is_simple(expression: s.Expression) -> bool:
    while isinstance(expression, s.Property):
        expression = expression.subject
    return isinstance(expression, s.Variable)


def _aggregate(
    summaries: dict[str, s.Expression],
    keys: list[tuple[s.Expression, Symbol]],  # one expression may fill several columns
    scope: Scope,
    steps: list[b.Step],
) -> dict[str, Symbol]:
    aggregations: list[b.Aggregation] = []

    def add(call: s.FunctionCall) -> Typed:
        signature = lookup_function(call, scope)
        given = (constant(True),) if call.star else call.arguments
        arguments = tuple(
            a.expression for a in bind_arguments(signature, given, scope, call.position)
        )
        if any(isinstance(n, s.FunctionCall) and n.name in _RANDOM for n in s.walk(arguments)):
            raise CypherSyntaxError(
                "A random function cannot be aggregated. Compute it in WITH first.", call.position
            )
        slot = scope.binding.new_slot()
        aggregations.append(b.Aggregation(slot, signature.name, arguments, call.distinct))
        return Typed(s.Variable(slot), static_type(signature.returns))

    grouped = Scope(
        scope.binding,
        symbols=scope.imported | {k.name: v for k, v in keys if isinstance(k, s.Variable)},
        projected={key: symbol for key, symbol in keys if isinstance(key, s.Property)},
        hidden=dict.fromkeys(scope.symbols, _NOT_A_KEY),
        aggregate=add,
    )
    checked = {name: bind_typed(item, grouped) for name, item in summaries.items()}
    key_slots = tuple(dict.fromkeys(symbol.variable for _, symbol in keys))
    steps.append(b.Aggregate(key_slots, tuple(aggregations)))
    if scope.imported:
        steps.append(b.Restore(tuple(symbol.variable for symbol in scope.imported.values())))
    return _assign(checked, scope, steps)


def _scope_for_order(
    clause: s.Projection,
    items: dict[str, s.Expression],
    columns: dict[str, Symbol],
    aggregated: bool,
    scope: Scope,
) -> Scope:
    """ORDER BY and WHERE see the new columns and, unless rows were merged, the old variables."""
    if not (aggregated or clause.distinct):
        return replace(scope, symbols=scope.symbols | columns)
    redefined = {n for n, symbol in columns.items() if scope.symbols.get(n, symbol) != symbol}
    return Scope(
        scope.binding,
        symbols=scope.imported | columns,
        projected={
            item: columns[name]
            for name, item in items.items()
            if aggregates(item, scope) or not s.variables(item) & redefined
        },
        hidden=dict.fromkeys(scope.symbols, _NOT_PROJECTED),
    )


def _sort(clause: s.Projection, scope: Scope, aggregated: bool) -> list[b.Step]:
    steps: list[b.Step] = []
    keys = {}
    for place, (key, _) in enumerate(clause.order):
        visible = scope
        if aggregated and aggregates(key, scope):  # beside an aggregate, as in the items
            usable = {
                e: v for e, v in scope.projected.items() if _is_simple(e) or aggregates(e, scope)
            }
            visible = replace(scope, projected=usable)
        keys[f"sort key {place + 1}"] = bind_typed(key, visible)
    slots = [symbol.variable for symbol in _assign(keys, scope, steps).values()]
    return [*steps, b.Sort(tuple(zip(slots, (down for _, down in clause.order), strict=True)))]
