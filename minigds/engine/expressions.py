"""Evaluators for the expressions that neither loop over lists nor hold a subquery."""

from __future__ import annotations

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, all_rows, compact
from minigds.engine.compiler import Compiler, Evaluator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import has_labels, properties_of, property_of
from minigds.engine.library import Function
from minigds.engine.truth import rows_that_are
from minigds.planner import plan as p
from minigds.values.arrays import Rows, pick
from minigds.values.concat import scatter
from minigds.values.vectors import Constant, Maps, Plain, Vector

_GIVEN = (s.Constant, s.Parameter, s.Variable)


@compiles(s.Constant)
def _constant(constant: s.Constant, compiler: Compiler) -> Evaluator:
    value = constant.value
    return lambda batch, context: Constant(value, batch.size)


@compiles(s.Parameter)
def _parameter(parameter: s.Parameter, compiler: Compiler) -> Evaluator:
    name = parameter.name

    def evaluate(batch: Batch, context: Context) -> Vector:
        value = context.parameters[name]
        if isinstance(value, Vector):  # a one-row vector, by which a procedure passes a long list
            return value if batch.size == 1 else Constant(value.get(0), batch.size)
        return Constant(value, batch.size)

    return evaluate


@compiles(s.Variable)
def _variable(variable: s.Variable, compiler: Compiler) -> Evaluator:
    slot = variable.name
    return lambda batch, context: batch.columns[slot]


@compiles(s.Property)
def _property(lookup: s.Property, compiler: Compiler) -> Evaluator:
    subject, key = compiler.expression(lookup.subject), lookup.key
    return lambda batch, context: property_of(context.graph, subject(batch, context), key)


@compiles(s.HasLabels)
def _has_labels(test: s.HasLabels, compiler: Compiler) -> Evaluator:
    subject = compiler.expression(test.subject)
    return lambda batch, context: has_labels(context.graph, subject(batch, context), test.labels)


def _applying(
    function: Function, operands: tuple[s.Expression, ...], compiler: Compiler
) -> Evaluator:
    evaluators = [compiler.expression(operand) for operand in operands]
    return lambda batch, context: function.apply(
        context, [evaluate(batch, context) for evaluate in evaluators], batch.size
    )


@compiles(s.Operation)
@compiles(p.Different)
def _operation(operation: s.Operation, compiler: Compiler) -> Evaluator:
    return _applying(compiler.library.operator(operation.operator), operation.operands, compiler)


@compiles(s.FunctionCall)
def _function_call(call: s.FunctionCall, compiler: Compiler) -> Evaluator:
    function = compiler.library.function(call.name)
    if function.name == "coalesce" and not all(isinstance(a, _GIVEN) for a in call.arguments[1:]):
        return _first_present([Partial(argument, compiler) for argument in call.arguments])
    return _applying(function, call.arguments, compiler)


def _first_present(choices: list[Partial]) -> Evaluator:
    """`coalesce`, which computes a fallback only for the rows that need it."""

    def evaluate(batch: Batch, context: Context) -> Vector:
        rows, pieces = all_rows(batch.size), []
        for choice in choices:
            pieces.append((rows, values := choice.on(rows, batch, context)))
            if (nulls := values.nulls()) is None or not nulls.any():
                break
            rows = pick(rows, compact(nulls.nonzero()[0]))
        return values if len(pieces) == 1 else scatter(batch.size, pieces)

    return evaluate


@compiles(s.ListOf)
def _list(literal: s.ListOf, compiler: Compiler) -> Evaluator:
    return _applying(compiler.library.operator("[,]"), literal.items, compiler)


@compiles(s.MapOf)
def _map(literal: s.MapOf, compiler: Compiler) -> Evaluator:
    entries = compiler.assignments(literal.entries)

    def evaluate(batch: Batch, context: Context) -> Vector:
        maps = Maps({key: value(batch, context) for key, value in entries}, batch.size)
        if batch.size > 1 and all(type(field) is Constant for field in maps.fields.values()):
            return Constant(maps.get(0), batch.size)
        return maps

    return evaluate


@compiles(s.MapProjection)
def _map_projection(projection: s.MapProjection, compiler: Compiler) -> Evaluator:
    subject = compiler.expression(projection.subject)
    entries = compiler.assignments(projection.entries)

    def evaluate(batch: Batch, context: Context) -> Vector:
        subjects = subject(batch, context)
        fields = {key: value(batch, context) for key, value in entries}
        maps = Maps(fields, batch.size, subjects.nulls())
        if not projection.all_properties:
            return maps
        bases = properties_of(context.graph, subjects, "`.*`").to_list()
        pairs = zip(bases, maps.to_list(), strict=True)
        return Plain([None if base is None else base | extra for base, extra in pairs])

    return evaluate


class Partial:
    """An expression that is evaluated on some rows only, so that the others cannot make it fail."""

    def __init__(self, expression: s.Expression, compiler: Compiler) -> None:
        self._evaluate = compiler.expression(expression)
        self.slots = s.variables(expression)

    def on(self, rows: Rows, batch: Batch, context: Context) -> Vector:
        """`rows` are ascending, and there is at least one."""
        part = batch if len(rows) == batch.size else batch.select(self.slots).take(rows)
        return self._evaluate(part, context)


@compiles(s.Logical)
def _logical(logical: s.Logical, compiler: Compiler) -> Evaluator:
    first, *others = (Partial(operand, compiler) for operand in logical.operands)
    combine, decisive = compiler.library.operator(logical.operator), logical.operator == "OR"

    def evaluate(batch: Batch, context: Context) -> Vector:
        rows = all_rows(batch.size)
        undecided = first.on(rows, batch, context)
        for operand in others:
            still = rows_that_are(undecided, decisive, invert=True)
            if not len(still):
                return Constant(decisive, batch.size)
            if len(still) < len(rows):
                rows, undecided = pick(rows, still), undecided.take(still)
            operands = [undecided, operand.on(rows, batch, context)]
            undecided = combine.apply(context, operands, len(rows))
        if len(rows) == batch.size:
            return undecided
        everywhere = (all_rows(batch.size), Constant(decisive, batch.size))
        return scatter(batch.size, [everywhere, (rows, undecided)])

    return evaluate


@compiles(s.Case)
def _case(case: s.Case, compiler: Compiler) -> Evaluator:
    subject = case.subject and compiler.expression(case.subject)
    branches = [(Partial(when, compiler), Partial(then, compiler)) for when, then in case.branches]
    otherwise = case.otherwise and Partial(case.otherwise, compiler)
    equal = compiler.library.operator("=")

    def evaluate(batch: Batch, context: Context) -> Vector:
        subjects = subject(batch, context) if subject else None
        rows, pieces = all_rows(batch.size), []
        for when, then in branches:
            condition = when.on(rows, batch, context)
            if subjects is not None:
                condition = equal.apply(context, [subjects.take(rows), condition], len(rows))
            if len(taken := pick(rows, rows_that_are(condition, True))):
                pieces.append((taken, then.on(taken, batch, context)))
                rows = pick(rows, rows_that_are(condition, True, invert=True))
            if not len(rows):
                break
        if otherwise and len(rows):
            pieces.append((rows, otherwise.on(rows, batch, context)))
        if len(pieces) == 1 and len(pieces[0][0]) == batch.size:
            return pieces[0][1]
        return scatter(batch.size, pieces)

    return evaluate
