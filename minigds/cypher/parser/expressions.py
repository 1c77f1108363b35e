"""Building expressions as the parser reduces. Each method is a grammar rule."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from lark import Token

from minigds.cypher import syntax as s
from minigds.cypher.parser.tokens import unquote_string
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError
from minigds.values.cypher_type import parse_type

Parts = list[Any]
SubjectTest = Callable[[s.Expression], s.Expression]
_OPERATOR_NAMES = {"!=": "<>", "STARTS": "STARTS WITH", "ENDS": "ENDS WITH"}
_LONGEST_INTEGER = 64


def at(token: Token) -> int:
    return token.start_pos or 0


def variable(token: Token) -> s.Variable:
    return s.Variable(str(token), position=at(token))


def number(token: Token) -> int | float:
    try:
        if token.type == "INTEGER" and len(token) < _LONGEST_INTEGER:
            return int(token, 0)
        if token.type == "FLOAT" and not math.isinf(value := float(token)):
            return value
    except ValueError:
        raise CypherSyntaxError(f"`{token}` is not a valid number.", at(token)) from None
    raise CypherSyntaxError("This number is too large.", at(token))


class ExpressionBuilder:
    def literal(self, parts: Parts) -> s.Expression:
        (token,) = parts
        if token.type == "STRING":
            return constant(unquote_string(str(token), at(token)), at(token))
        if token.type in ("INTEGER", "FLOAT"):
            return constant(number(token), at(token))
        return constant({"TRUE": True, "FALSE": False, "NULL": None}[token.type], at(token))

    def variable(self, parts: Parts) -> s.Expression:
        return variable(parts[0])

    def parameter(self, parts: Parts) -> s.Expression:
        return s.Parameter(str(parts[0]), position=at(parts[0]))

    def expression(self, parts: Parts) -> s.Expression:
        return s.Logical("OR", tuple(parts), position=parts[0].position)

    def conjunction(self, parts: Parts) -> s.Expression:
        return s.Logical("AND", tuple(parts), position=parts[0].position)

    def binary(self, parts: Parts) -> s.Expression:
        left, token, right = parts
        operator = _OPERATOR_NAMES.get(token, str(token))
        kinds = [getattr(side, "type", None) for side in (left, right) if type(side) is s.Constant]
        if operator == "/" and kinds == ["Float", "Integer"]:
            # As in Neo4j, `1.0 / 0` is infinite, though `x / 0` fails for any other number.
            right = constant(float(right.value), right.position)
        return s.Operation(operator, (left, right), position=at(token))

    def unary(self, parts: Parts) -> s.Expression:
        token, operand = parts
        if (
            token == "-"
            and isinstance(operand, s.Constant)
            and operand.type in ("Integer", "Float")
        ):
            return constant(-operand.value, at(token))
        operator = "NOT" if token == "NOT" else f"unary {token}"
        return s.Operation(operator, (operand,), position=at(token))

    def comparator(self, parts: Parts) -> Any:
        return parts[0]

    def comparison(self, parts: Parts) -> s.Expression:
        links = [self.binary(parts[i : i + 3]) for i in range(0, len(parts) - 1, 2)]
        return links[0] if len(links) == 1 else self.conjunction(links)

    def is_null(self, parts: Parts) -> s.Expression:
        operand, negated = parts
        operator = "IS NOT NULL" if negated else "IS NULL"
        return s.Operation(operator, (operand,), position=operand.position)

    def is_type(self, parts: Parts) -> s.Expression:
        operand, *negated, kind = parts
        parse_type(str(kind))  # so that a bad type fails even when no row reaches it
        test = s.Operation("IS ::", (operand, constant(str(kind))), position=at(kind))
        return s.Operation("NOT", (test,)) if any(negated) else test

    def normal_form(self, parts: Parts) -> s.Expression:
        return constant(str(parts[0] or "NFC"))

    def is_normalized(self, parts: Parts) -> s.Expression:
        operand, negated, form = parts
        is_text = s.Operation("IS ::", (operand, constant("STRING")))
        text = s.FunctionCall("toStringOrNull", (operand,))
        normal = s.FunctionCall("normalize", (text, form))
        test = s.Operation("<>" if negated else "=", (text, normal))
        return s.Case(None, ((is_text, test),), None, position=operand.position)

    def has_labels(self, parts: Parts) -> s.Expression:
        return s.HasLabels(*parts, position=parts[0].position)

    def property(self, parts: Parts) -> s.Expression:
        return s.Property(parts[0], str(parts[1]), position=parts[0].position)

    def index(self, parts: Parts) -> s.Expression:
        return s.Operation("[]", tuple(parts), position=parts[0].position)

    def slice(self, parts: Parts) -> s.Expression:
        subject, start, stop = parts
        bounds = (start or constant(0), stop or constant(2**63 - 1))
        return s.Operation("[..]", (subject, *bounds), position=subject.position)

    def list_of(self, parts: Parts) -> s.Expression:
        return s.ListOf(tuple(parts), position=parts[0].position if parts else 0)

    def entry(self, parts: Parts) -> tuple[str, s.Expression]:
        return str(parts[0]), parts[1]

    def map(self, parts: Parts) -> s.Expression:
        return s.MapOf(tuple(parts), position=parts[0][1].position if parts else 0)

    def selector(self, parts: Parts) -> Parts:
        return parts

    def map_projection(self, parts: Parts) -> s.Expression:
        subject, entries, all_properties = variable(parts[0]), [], False
        for selector in parts[1:]:
            last = selector[-1]
            if isinstance(last, tuple):
                entries.append(last)
            elif last.type == "STAR":
                all_properties = True
            else:
                dotted = len(selector) == 2
                value = self.property([subject, last]) if dotted else variable(last)
                entries.append((str(last), value))
        return s.MapProjection(subject, tuple(entries), all_properties, position=subject.position)

    def function_call(self, parts: Parts) -> s.Expression:
        name, distinct, *arguments = parts
        star = bool(arguments) and isinstance(arguments[0], Token)
        given = () if star else tuple(arguments)
        if name.lower() == "normalize" and len(given) == 2 and isinstance(given[1], s.Variable):
            given = (given[0], constant(given[1].name.upper()))  # NFC and its kin are keywords
        return s.FunctionCall(str(name), given, bool(distinct), star, position=at(name))

    def trim_side(self, parts: Parts) -> str:
        return {"BOTH": "btrim", "LEADING": "ltrim", "TRAILING": "rtrim"}[parts[0]]

    def trim(self, parts: Parts) -> s.Expression:
        keyword, function, character, text = parts
        given = (text, s.Operation("one character", (character,))) if character else (text,)
        return s.FunctionCall(function or "btrim", given, position=at(keyword))

    def when_binary(self, parts: Parts) -> SubjectTest:
        return lambda subject: self.binary([subject, *parts])

    def when_null(self, parts: Parts) -> SubjectTest:
        return lambda subject: self.is_null([subject, *parts])

    def when_type(self, parts: Parts) -> SubjectTest:
        return lambda subject: self.is_type([subject, *parts])

    def when_normalized(self, parts: Parts) -> SubjectTest:
        return lambda subject: self.is_normalized([subject, *parts])

    def when(self, parts: Parts) -> Parts:
        return [(condition, parts[-1]) for condition in parts[:-1]]

    def case(self, parts: Parts) -> s.Expression:
        subject, *whens, otherwise = parts
        branches = tuple(branch for when in whens for branch in when)
        if any(callable(condition) for condition, _ in branches):
            if subject is None:
                raise CypherSyntaxError(
                    "This WHEN has nothing to compare. Write `CASE x WHEN > 1` or "
                    "`CASE WHEN x > 1`.",
                    branches[0][1].position,
                )
            if not any(isinstance(n, s.FunctionCall) and not n.arguments for n in s.walk(subject)):
                return _searched_case(subject, branches, otherwise)
            # A subject such as rand() must be evaluated once, not once for each test.
            held = s.Variable(" subject")
            return _let(held.name, subject, _searched_case(held, branches, otherwise))
        return s.Case(subject, branches, otherwise, position=branches[0][0].position)

    def comprehension(self, parts: Parts) -> s.Expression:
        return s.Comprehension(str(parts[0]), *parts[1:], position=at(parts[0]))

    def quantifier(self, parts: Parts) -> s.Expression:
        kind, name, source, where = parts
        return s.Quantifier(kind.lower(), str(name), source, where, position=at(kind))

    def reduce(self, parts: Parts) -> s.Expression:
        total, initial, name, source, step = parts
        return s.Reduce(str(total), initial, str(name), source, step, position=at(total))

    def all_reduce(self, parts: Parts) -> s.Expression:
        """A `reduce` of `[accumulator, answer so far]`, which stands still once that is false."""
        total, initial, name, source, step, test = parts
        state = s.Variable(" state")
        so_far, answer = (self.index([state, constant(index)]) for index in (0, 1))
        tested = s.ListOf((variable(total), s.Logical("AND", (answer, test))))
        advanced = _let(str(total), _let(str(total), so_far, step), tested)
        each = s.Case(answer, ((constant(False), state),), advanced)
        start = s.ListOf((initial, constant(True)))
        last = s.Reduce(state.name, start, str(name), source, each, position=at(total))
        return self.index([last, constant(1)])

    def pattern_comprehension(self, parts: Parts) -> s.Expression:
        pattern, where, result = parts
        returned = s.Projection((s.Item(result, None, "item"),), returns=True)
        query = s.Query(((s.Match((pattern,), where), returned),))
        return s.SubqueryExpression("COLLECT", query, position=pattern.position)

    def pattern_expression(self, parts: Parts) -> s.Expression:
        return s.PatternExpression(parts[0], position=parts[0].position)

    def bare_match(self, parts: Parts) -> s.Query:
        return s.Query(((s.Match(*parts),),))

    def subquery_expression(self, parts: Parts) -> s.Expression:
        return s.SubqueryExpression(str(parts[0]), parts[1], position=at(parts[0]))


def _let(name: str, value: s.Expression, result: s.Expression) -> s.Expression:
    """The result, with the name bound to the value: `[name IN [value] | result][0]`."""
    once = s.Comprehension(name, s.ListOf((value,)), None, result)
    return s.Operation("[]", (once, constant(0)), position=value.position)


def _searched_case(
    subject: s.Expression, branches: tuple[Any, ...], otherwise: s.Expression | None
) -> s.Case:
    tests = tuple(
        (test(subject) if callable(test) else s.Operation("=", (subject, test)), result)
        for test, result in branches
    )
    return s.Case(None, tests, otherwise, position=subject.position)
