"""Binding an expression: resolving its variables and functions, and inferring its type."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.scope import ANY, Scope, Typed, expect_type
from minigds.cypher.signatures import FunctionSignature, ProcedureSignature
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError, Error
from minigds.values.cypher_type import CypherType
from minigds.values.types import MAX_INTEGER, MIN_INTEGER

_WITHOUT_PROPERTIES = ("Boolean", "Integer", "Float", "String", "List", "Path")
_ARITHMETIC = ("+", "-", "*", "/", "%", "unary -", "unary +")
_FLOAT_NAMES = ("INF", "INFINITY", "NAN")
_KNOWN_TYPES = (*_WITHOUT_PROPERTIES, "Map", "Node", "Relationship")


def bind_typed(expression: s.Expression, scope: Scope) -> Typed:
    if scope.projected and (symbol := scope.projected.get(expression)):
        return Typed(symbol.variable, symbol.type)
    match expression:
        case s.Constant(value, kind):
            if kind == "Integer" and not MIN_INTEGER <= value <= MAX_INTEGER:
                raise CypherSyntaxError(
                    "This integer does not fit in 64 bits.", expression.position
                )
            return Typed(expression, kind)
        case s.Variable(name) if name not in scope.symbols and name.upper() in _FLOAT_NAMES:
            return Typed(constant(float(name)), "Float")
        case s.Variable():
            symbol = scope.lookup(expression)
            return Typed(symbol.variable, symbol.type)
        case s.Parameter(name):
            scope.binding.parameters.add(name)
            return Typed(expression, ANY)
        case s.Property(subject, key):
            return Typed(s.Property(_with_properties(subject, scope), key), ANY)
        case s.MapOf(entries):
            return Typed(s.MapOf(_entries(entries, scope)), "Map")
        case s.ListOf(items):
            return Typed(s.ListOf(tuple(bind(item, scope) for item in items)), "List")
        case s.Operation():
            return _operation(expression, scope)
        case s.Logical(operator, operands):
            conditions = tuple(bind_condition(operand, scope) for operand in operands)
            return Typed(s.Logical(operator, conditions), "Boolean")
        case s.FunctionCall():
            return _function_call(expression, scope)
        case s.MapProjection(subject, entries, everything):
            source = _with_properties(subject, scope)
            return Typed(s.MapProjection(source, _entries(entries, scope), everything), "Map")
        case s.HasLabels(subject, labels):
            entity = bind_as(subject, ("Node", "Relationship"), "a label test", scope)
            return Typed(label_test(entity, labels, scope), "Boolean")
        case s.Case():
            return _case(expression, scope)
        case s.Comprehension() | s.Quantifier() | s.Reduce():
            return _iteration(expression, scope)
        case s.SubqueryExpression(kind):
            body = scope.binding.bind_subquery(expression, scope)
            result = {"EXISTS": "Boolean", "COUNT": "Integer", "COLLECT": "List"}[kind]
            return Typed(b.NestedValue(kind, body), result)
        case s.PatternExpression(pattern) if pattern.shortest:
            return _shortest_paths(pattern, scope)
    raise CypherSyntaxError(
        "A pattern can only be tested, as in WHERE. To count its matches write "
        "`COUNT { pattern }`, and to list them `[p = pattern | p]`.",
        expression.position,
    )


def bind(expression: s.Expression, scope: Scope) -> s.Expression:
    return bind_typed(expression, scope).expression


def bind_as(
    expression: s.Expression, allowed: Sequence[str], what: str, scope: Scope
) -> s.Expression:
    return expect_type(bind_typed(expression, scope), allowed, what, expression.position)


def bind_condition(expression: s.Expression, scope: Scope) -> s.Expression:
    """Bind an expression where a boolean is wanted. There, a pattern tests for a match."""
    if isinstance(expression, s.PatternExpression) and not expression.pattern.shortest:
        pattern = expression.pattern
        for element in pattern.elements():
            if element.variable is not None:
                scope.lookup(s.Variable(element.variable, position=element.position))
        query = s.Query(((s.Match((pattern,), None),),))
        return bind(s.SubqueryExpression("EXISTS", query), scope)
    return bind_as(expression, ("Boolean",), "a condition", scope)


def label_test(entity: s.Expression, labels: s.Labels, scope: Scope) -> s.Expression:
    """The test of a bound entity. `HasLabels` is left with the names that are known now."""
    if not labels.is_computed():
        return s.HasLabels(entity, labels)
    if labels.source is not None:
        names = bind(s.Operation("label names", (s.ListOf((labels.source,)),)), scope)
        return s.Operation(f"has {labels.operator}", (entity, names))
    tests = tuple(label_test(entity, operand, scope) for operand in labels.operands)
    if labels.operator == "not":
        return s.Operation("NOT", tests)
    return s.Logical("AND" if labels.operator == "all" else "OR", tests)


def bind_arguments(
    signature: FunctionSignature | ProcedureSignature,
    arguments: Sequence[s.Expression],
    scope: Scope,
    position: int,
) -> list[Typed]:
    parameters = signature.parameters
    least = sum(not parameter.optional for parameter in parameters)
    variadic = isinstance(signature, FunctionSignature) and signature.variadic
    if len(arguments) < least or (len(arguments) > len(parameters) and not variadic):
        expected = least if least == len(parameters) else f"{least} to {len(parameters)}"
        listed = ", ".join(f"{parameter.name}: {parameter.declared}" for parameter in parameters)
        raise CypherSyntaxError(
            f"Wrong number of arguments: `{signature.name}({listed})` takes {expected}, "
            f"but got {len(arguments)}.",
            position,
        )
    typed = [bind_typed(argument, scope) for argument in arguments]
    for parameter, argument, given in zip(parameters, arguments, typed, strict=False):
        if not parameter.takes(given.type):
            raise CypherSyntaxError(
                f"Type mismatch: `{signature.name}` expected {parameter.declared} "
                f"but was {given.type}.",
                argument.position,
            )
    return typed


def static_type(declared: CypherType) -> str:
    """The type that the binder tracks for a declared one."""
    return declared.sole_name if declared.sole_name in _KNOWN_TYPES else ANY


def aggregates(expression: s.Expression, scope: Scope) -> bool:
    """Whether an aggregating function is called, other than inside a subquery."""
    calls = [node for node in s.walk(expression) if isinstance(node, s.FunctionCall)]
    if not calls:
        return False
    queries = tuple(node for node in s.walk(expression) if isinstance(node, s.Query))
    nested = {id(node) for node in s.walk(queries)}
    return any(
        id(call) not in nested and not _is_special(call) and lookup_function(call, scope).aggregates
        for call in calls
    )


def lookup_function(call: s.FunctionCall, scope: Scope) -> FunctionSignature:
    try:
        return scope.binding.signatures.function(call.name)
    except Error as error:
        error.position = call.position
        raise


def _with_properties(subject: s.Expression, scope: Scope) -> s.Expression:
    typed = bind_typed(subject, scope)
    if typed.type in _WITHOUT_PROPERTIES:
        expect_type(typed, ("Map", "Node", "Relationship"), "a property lookup", subject.position)
    return typed.expression


def _entries(entries: b.Assignments, scope: Scope) -> b.Assignments:
    return tuple({key: bind(value, scope) for key, value in entries}.items())


def _operation(operation: s.Operation, scope: Scope) -> Typed:
    operator = operation.operator
    if operator in ("NOT", "XOR"):
        conditions = tuple(bind_condition(operand, scope) for operand in operation.operands)
        return Typed(s.Operation(operator, conditions), "Boolean")
    signature = scope.binding.signatures.operator(operator)
    operands = bind_arguments(signature, operation.operands, scope, operation.position)
    if operator == "IN":
        expect_type(operands[1], ("List",), "IN", operation.operands[1].position)
        operands[1] = Typed(_as_list(operands[1]), "List")
    kind, kinds = static_type(signature.returns), {operand.type for operand in operands}
    if operator in _ARITHMETIC and kinds <= {"Integer", "Float"}:
        kind = "Float" if "Float" in kinds else "Integer"
    return Typed(s.Operation(operator, tuple(operand.expression for operand in operands)), kind)


def _as_list(typed: Typed) -> s.Expression:
    """Where only the data tells its type, a scalar is a list of one. A parameter must be a list."""
    if typed.type != ANY or isinstance(typed.expression, s.Parameter):
        return typed.expression
    return s.Operation("as list", (typed.expression,))


def _is_special(call: s.FunctionCall) -> bool:
    return call.name.lower() in ("exists", "linenumber", "file")


def _special_call(call: s.FunctionCall, scope: Scope) -> Typed:
    name = call.name.lower()
    if name == "exists":
        if len(call.arguments) == 1 and isinstance(call.arguments[0], s.PatternExpression):
            return Typed(bind_condition(call.arguments[0], scope), "Boolean")
        raise CypherSyntaxError(
            "`exists(n.property)` was removed in Neo4j 5. Write `n.property IS NOT NULL`.",
            call.position,
        )
    if call.arguments:
        raise CypherSyntaxError(f"`{call.name}()` takes no arguments.", call.position)
    slot = scope.csv and (scope.csv.file if name == "file" else scope.csv.line_number)
    return Typed(s.Variable(slot) if slot else constant(None), ANY)


def _function_call(call: s.FunctionCall, scope: Scope) -> Typed:
    if _is_special(call):
        return _special_call(call, scope)
    signature = lookup_function(call, scope)
    if call.star and signature.name != "count":
        raise CypherSyntaxError("Only `count` takes `*`.", call.position)
    if signature.aggregates:
        if scope.aggregate is None:
            raise CypherSyntaxError(
                f"Invalid use of aggregating function `{call.name}` in this context. "
                "Compute it in WITH or RETURN, and give it a name.",
                call.position,
            )
        return scope.aggregate(call)
    if call.distinct:
        raise CypherSyntaxError("Only aggregating functions take DISTINCT.", call.position)
    arguments = bind_arguments(signature, call.arguments, scope, call.position)
    bound = s.FunctionCall(signature.name, tuple(argument.expression for argument in arguments))
    return Typed(bound, static_type(signature.returns))


def _case(case: s.Case, scope: Scope) -> Typed:
    subject = case.subject and bind(case.subject, scope)
    bind_when = bind if subject else bind_condition
    branches = tuple((bind_when(when, scope), bind(then, scope)) for when, then in case.branches)
    return Typed(s.Case(subject, branches, case.otherwise and bind(case.otherwise, scope)), ANY)


def _iteration(loop: s.Comprehension | s.Quantifier | s.Reduce, scope: Scope) -> Typed:
    typed = bind_typed(loop.source, scope)
    expect_type(typed, ("List",), "IN", loop.source.position)
    source = _as_list(typed)
    if isinstance(loop, s.Reduce):
        inner = scope.inside([loop.accumulator, loop.variable])
        total = inner.declare(loop.accumulator, ANY).slot
        item = inner.declare(loop.variable, ANY, loop.position).slot
        initial, step = bind(loop.initial, scope), bind(loop.step, inner)
        return Typed(s.Reduce(total, initial, item, source, step), ANY)
    inner = scope.inside([loop.variable])
    item = inner.declare(loop.variable, ANY).slot
    if isinstance(loop, s.Quantifier):
        test = bind_condition(loop.where, inner)
        return Typed(s.Quantifier(loop.kind, item, source, test), "Boolean")
    where = loop.where and bind_condition(loop.where, inner)
    result = loop.result and bind(loop.result, inner)
    return Typed(s.Comprehension(item, source, where, result), "List")


def _shortest_paths(pattern: s.Pattern, scope: Scope) -> Typed:
    name = "shortest path"
    returned = s.Projection((s.Item(s.Variable(name), name, name),), returns=True)
    query = s.Query(((s.Match((replace(pattern, variable=name),), None), returned),))
    paths = bind_typed(s.SubqueryExpression("COLLECT", query), scope)
    if pattern.shortest and pattern.shortest.groups:
        return paths
    return Typed(s.Operation("[]", (paths.expression, constant(0))), "Path")
