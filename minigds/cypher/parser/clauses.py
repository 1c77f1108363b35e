"""Building clauses and statements as the parser reduces. Each method is a grammar rule."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from lark import Token

from minigds.cypher import syntax as s
from minigds.cypher.parser.expressions import Parts, at, variable
from minigds.cypher.parser.lexer import Lexer
from minigds.cypher.parser.patterns import PatternBuilder, written_labels
from minigds.cypher.parser.tokens import unquote_string
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError, DatabaseNotFoundError

current_lexer: ContextVar[Lexer] = ContextVar("current_lexer")


class ClauseBuilder(PatternBuilder):
    def statement(self, parts: Parts) -> s.Statement:
        *prefixes, query = parts
        modes = [prefix for prefix in prefixes if prefix in ("EXPLAIN", "PROFILE")]
        is_25 = current_lexer.get().version == "25"
        return s.Statement(query, modes[-1] if modes else "RUN", 25 if is_25 else 5)

    def prefix(self, parts: Parts) -> str:
        return str(parts[0])

    def query(self, stages: list[s.Query]) -> s.Query:
        if len(stages) == 1:
            return stages[0]
        return s.Query((tuple(s.Block(stage, False, position=_start(stage)) for stage in stages),))

    def braced(self, parts: Parts) -> tuple[s.Clause, ...]:
        return (s.Block(parts[-1], True, position=_start(parts[-1])),)

    def conditional(self, parts: Parts) -> s.Query:
        *whens, otherwise = parts
        branches = [*zip(whens[::2], whens[1::2], strict=True)]
        branches += [] if otherwise is None else [(constant(True), otherwise)]
        return s.Query(((s.Conditional(tuple(branches), position=whens[0].position),),))

    def union(self, parts: Parts) -> tuple[bool, int]:
        return parts[1] != "ALL", at(parts[0])

    def unions(self, parts: Parts) -> s.Query:
        unions = parts[1::2]
        for distinct, position in unions:
            if distinct != unions[0][0]:
                raise CypherSyntaxError("UNION and UNION ALL cannot be mixed.", position)
        return s.Query(tuple(parts[::2]), bool(unions) and unions[0][0])

    def clauses(self, parts: Parts) -> tuple[s.Clause, ...]:
        found = [each for part in parts for each in (part if isinstance(part, list) else [part])]
        for index, use in enumerate(found):
            if isinstance(use, Token) and (
                index > isinstance(found[0], s.Projection) or index == len(found) - 1
            ):
                raise CypherSyntaxError("USE must start a query, and cannot end it.", at(use))
        return tuple(clause for clause in found if not isinstance(clause, Token))

    def paged(self, parts: Parts) -> Parts:
        return parts

    def paging(self, parts: Parts) -> s.Clause:
        return s.Projection((), True, order=parts[0], position=parts[0][0][0].position)

    def skipping(self, parts: Parts) -> s.Clause:
        return s.Projection((), True, skip=parts[0], position=parts[0].position)

    def limiting(self, parts: Parts) -> s.Clause:
        return s.Projection((), True, limit=parts[0], position=parts[0].position)

    def use(self, parts: list[Token]) -> Token:
        if (name := ".".join(parts)).lower() != "neo4j":
            raise DatabaseNotFoundError(
                f"Graph not found: {name}. A minigds file holds one database, `neo4j`.",
                at(parts[0]),
            )
        return parts[0]

    # Reading

    def match(self, parts: Parts) -> s.Clause:
        optional, keyword, patterns, *_hints, where = parts
        return s.Match(patterns, where, bool(optional), position=at(keyword))

    def unwind(self, parts: Parts) -> s.Clause:
        return s.Unwind(parts[0], str(parts[1]), position=at(parts[1]))

    def let(self, parts: Parts) -> s.Clause:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        items = (s.Item(value, str(name), str(name), position=at(name)) for name, value in pairs)
        return s.Let(tuple(items), position=at(parts[0]))

    def filter(self, parts: Parts) -> s.Clause:
        return s.Filter(parts[0], position=parts[0].position)

    def headers(self, parts: Parts) -> bool:
        return True

    def load_csv(self, parts: Parts) -> s.Clause:
        keyword, headers, url, name, terminator = parts
        separator = unquote_string(str(terminator), at(terminator)) if terminator else ","
        if len(separator) != 1:
            raise CypherSyntaxError("FIELDTERMINATOR must be one character.", at(terminator))
        return s.LoadCsv(url, str(name), bool(headers), separator, position=at(keyword))

    def finish(self, parts: Parts) -> s.Clause:
        return s.Finish(position=at(parts[0]))

    def call(self, parts: Parts) -> s.Clause:
        optional, name, arguments, yielded = parts
        yields, where = yielded or (None, None)
        return s.Call(str(name), arguments, yields, where, bool(optional), position=at(name))

    def arguments(self, parts: Parts) -> tuple[Any, ...]:
        return tuple(parts)

    yields = yield_items = items = order = arguments

    def yield_item(self, parts: Parts) -> s.Yield:
        column, alias = parts
        return s.Yield(str(column), str(alias or column), position=at(column))

    def subquery(self, parts: Parts) -> s.Clause:
        optional, imports, query, transactions = parts
        return s.Subquery(query, imports, transactions, bool(optional), position=_start(query))

    def imports(self, parts: Parts) -> Any:
        return "*" if parts and parts[0].type == "STAR" else tuple(map(variable, parts))

    def transactions(self, parts: Parts) -> s.Transactions:
        options = (part for part in parts if isinstance(part, tuple))
        return s.Transactions(
            **{k: v for own in options for k, v in zip(own[::2], own[1::2], strict=True)}
        )

    def batch_size(self, parts: Parts) -> tuple[str, Any]:
        return "size", parts[0]

    def on_error(self, parts: Parts) -> tuple[str, Any]:
        if parts[0].upper() not in ("CONTINUE", "BREAK", "FAIL"):
            raise CypherSyntaxError("ON ERROR takes CONTINUE, BREAK, FAIL or RETRY.", at(parts[0]))
        return "on_error", parts[0].upper()

    def retry(self, parts: Parts) -> tuple[Any, ...]:
        seconds, then = parts
        return "retry_seconds", seconds, *(self.on_error([then]) if then else ())

    def report(self, parts: Parts) -> tuple[str, Any]:
        return "status", str(parts[0])

    def with_clause(self, parts: Parts) -> s.Clause:
        projection: s.Projection = parts[1]
        return replace(projection, where=parts[2], position=at(parts[0]))

    def return_clause(self, parts: Parts) -> s.Clause:
        projection: s.Projection = parts[1]
        return replace(projection, returns=True, position=at(parts[0]))

    def projection(self, parts: Parts) -> s.Projection:
        distinct, items, order, skip, limit = parts
        star = isinstance(items[0], Token)
        return s.Projection(items[star:], star, bool(distinct), order or (), skip, limit)

    def item(self, parts: Parts) -> s.Item:
        marker, expression, alias = parts
        lexer = current_lexer.get()
        text = str(alias) if alias is not None else lexer.text[at(marker) : lexer.consumed]
        return s.Item(expression, None if alias is None else text, text, position=at(marker))

    def sort_key(self, parts: Parts) -> tuple[s.Expression, bool]:
        return parts[0], bool(parts[1])

    def direction(self, parts: Parts) -> bool:
        return bool(parts[0].startswith("DESC"))

    # Writing

    def create(self, parts: Parts) -> s.Clause:
        return s.Create(parts[1], position=at(parts[0]))

    def insert(self, parts: Parts) -> s.Clause:
        """GQL's CREATE, which takes less."""
        for pattern in parts[0]:
            refused = {"a name for a path": pattern.variable}
            for each in pattern.elements():
                labels = each.labels or s.Labels("all")
                refused["labels joined by `:`. Join them by `&`"] = labels.colons
                refused["a computed label or type"] = labels.is_computed()
                refused["a parameter for all properties"] = isinstance(each.properties, s.Parameter)
                for what in (what for what, is_there in refused.items() if is_there):
                    raise CypherSyntaxError(
                        f"Unlike CREATE, INSERT cannot take {what}.", each.position
                    )
        return s.Create(parts[0], position=parts[0][0].position)

    def merge(self, parts: Parts) -> s.Clause:
        keyword, pattern, *actions = parts
        on_create, on_match = (
            tuple(item for event, update in actions if event == wanted for item in update.items)
            for wanted in ("CREATE", "MATCH")
        )
        return s.Merge(pattern, on_create, on_match, position=at(keyword))

    merge_action = arguments

    def set(self, parts: Parts) -> s.Clause:
        items = [
            _label_item(part, remove=False) if isinstance(part, s.HasLabels) else part
            for part in parts[1:]
        ]
        return s.Update(tuple(_simultaneous(items)), position=at(parts[0]))

    def set_item(self, parts: Parts) -> s.SetItem:
        target, operator, value = parts
        if isinstance(target, s.Variable):
            return s.SetProperties(target, value, operator == "=", position=target.position)
        if operator == "+=":
            raise CypherSyntaxError(
                "`+=` adds a map to a variable: `SET n += {...}`.", at(operator)
            )
        return _property_item(target, value)

    def remove(self, parts: Parts) -> s.Clause:
        items = [
            _label_item(part, remove=True)
            if isinstance(part, s.HasLabels)
            else _property_item(part, constant(None))
            for part in parts[1:]
        ]
        return s.Update(tuple(items), position=at(parts[0]))

    def delete(self, parts: Parts) -> s.Clause:
        manner, keyword, *subjects = parts
        return s.Delete(tuple(subjects), manner == "DETACH", position=at(keyword))

    def foreach(self, parts: Parts) -> s.Clause:
        return s.Foreach(str(parts[0]), parts[1], parts[2], position=at(parts[0]))


def _start(query: s.Query) -> int:
    return query.branches[0][0].position


def _property_item(target: s.Expression, value: s.Expression) -> s.SetItem:
    match target:
        case s.Property(key="") | s.Operation("[]", (_, s.Constant(""))):
            raise CypherSyntaxError("A property key cannot be empty.", target.position)
    if isinstance(target, s.Property):
        return s.SetProperty(target.subject, constant(target.key), value, position=target.position)
    if isinstance(target, s.Operation) and target.operator == "[]":
        subject, key = target.operands
        return s.SetProperty(subject, key, value, position=target.position)
    raise CypherSyntaxError("Expected a property such as `n.name`, or a label.", target.position)


def _label_item(target: s.HasLabels, remove: bool) -> s.SetItem:
    known, computed = written_labels(target.labels, "REMOVE" if remove else "SET", target.position)
    return s.SetLabels(target.subject, known, remove, computed, position=target.position)


def _simultaneous(items: list[s.SetItem]) -> Iterator[s.SetItem]:
    """Neighbours that set one subject's properties read all their values first, as `+=` does.

    So `SET n.a = n.b, n.b = n.a` swaps the two.
    """
    for subject, run in itertools.groupby(items, lambda item: _entry(item) and item.subject):
        own = list(run)
        if subject and len(own) > 1:
            entries = tuple(filter(None, map(_entry, own)))
            yield s.SetProperties(subject, s.MapOf(entries), False, position=own[0].position)
        else:
            yield from own


def _entry(item: s.SetItem) -> tuple[str, s.Expression] | None:
    match item:
        case s.SetProperty(_, s.Constant(str(key)), value):
            return key, value
    return None
