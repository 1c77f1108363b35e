"""Access paths: the ways to find one node or relationship without following an edge to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from minigds.cypher import syntax as s

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class IndexPredicate(NamedTuple):
    """A condition read as `entity.key operator value`, where the value does not need the entity."""

    key: str | None  # None for the entity's id
    operator: str
    value: s.Expression
    condition: s.Expression


class AccessPath(NamedTuple):
    """`key` is `n.k = x`, `list` is `n.k IN x`, and `choice` is `n.a = x OR n.b = y`."""

    kind: Literal["scan", "id", "key", "list", "choice", "range"]
    predicates: tuple[IndexPredicate, ...] = ()
    needs: int = 0  # the slots that the values read
    is_correlated: bool = False


SCAN = AccessPath("scan")


def seeks(
    slot: str,
    conditions: Iterable[s.Expression],
    needs: Callable[[s.Expression], tuple[int, bool]],
) -> list[AccessPath]:
    """Every index seek that these conjuncts allow."""

    def path(kind: str, predicates: Sequence[IndexPredicate]) -> AccessPath:
        values = tuple(predicate.value for predicate in predicates)
        read = needs(values[0] if len(values) == 1 else s.ListOf(values))
        return AccessPath(kind, tuple(predicates), *read)  # type: ignore[arg-type]

    found: list[AccessPath] = []
    ranges = defaultdict(list)
    for condition in conditions:
        if isinstance(condition, s.Logical) and condition.operator == "OR":
            choices = [
                predicate._replace(condition=condition)
                for operand in condition.operands
                for predicate in _predicates(operand, slot)
                if predicate.operator == "=" and predicate.key is not None
            ]
            if len(choices) == len(condition.operands):
                found.append(path("choice", choices))
        for predicate in _predicates(condition, slot):
            if predicate.operator in ("=", "IN"):
                by_key = "key" if predicate.operator == "=" else "list"
                found.append(path("id" if predicate.key is None else by_key, [predicate]))
            elif predicate.key is not None:
                ranges[predicate.key, needs(predicate.value)].append(predicate)
    return found + [path("range", bounds) for bounds in ranges.values()]


def _predicates(condition: s.Expression, slot: str) -> Iterator[IndexPredicate]:
    for subject, operator, value in _comparisons(condition):
        if slot not in s.variables(value):
            match subject:
                case s.Property(s.Variable(name), key) if name == slot:
                    yield IndexPredicate(key, operator, value, condition)
                case s.FunctionCall("id" | "elementId", (s.Variable(name),)) if name == slot:
                    yield IndexPredicate(None, operator, value, condition)


def _comparisons(condition: s.Expression) -> Iterator[tuple[s.Expression, str, s.Expression]]:
    """Each way to read a condition as `subject operator value`."""
    match condition:
        case s.Operation("IN" | "STARTS WITH" as word, (subject, value)):
            yield subject, word, value
        case s.FunctionCall("point.withinBBox", (subject, *corners)):
            yield subject, "withinBBox", s.ListOf(tuple(corners))
        case s.Operation(symbol, (left, right)) if symbol in _MIRRORED:
            for subject, operator, value in (left, symbol, right), (right, _MIRRORED[symbol], left):
                yield subject, operator, value
                match subject:
                    case s.FunctionCall("point.distance", (one, other)) if operator in ("<", "<="):
                        yield one, "distance", s.ListOf((other, value))
                        yield other, "distance", s.ListOf((one, value))
