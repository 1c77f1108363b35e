"""Building patterns and label expressions as the parser reduces. Each method is a grammar rule."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from lark import Token

from minigds.cypher import syntax as s
from minigds.cypher.parser.expressions import ExpressionBuilder, Parts, at, number
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError, UnsupportedError


class PatternBuilder(ExpressionBuilder):
    def patterns(self, parts: Parts) -> tuple[s.Pattern, ...]:
        return tuple(parts)

    def pattern(self, parts: Parts) -> s.Pattern:
        name, chain = parts
        pattern: s.Pattern = chain
        return pattern if name is None else replace(pattern, variable=str(name), position=at(name))

    def bracketed(self, parts: Parts) -> s.Pattern:
        """A node's WHERE sees the whole pattern, so the last node can hold this one too."""
        pattern: s.Pattern = parts[0]
        *others, last = pattern.nodes
        tests = [test for test in (last.where, parts[1]) if test]
        where = self.conjunction(tests) if len(tests) > 1 else last.where or parts[1]
        return replace(pattern, nodes=(*others, replace(last, where=where)))

    def shortest(self, parts: Parts) -> s.Pattern:
        pattern: s.Pattern = parts[1]
        return replace(pattern, shortest="one" if parts[0] == "SHORTESTPATH" else "all")

    def chain(self, parts: Parts) -> s.Pattern:
        nodes = tuple(parts[::2])
        relationships = tuple(
            s.RelationshipPattern(*fields, position=position or node.position)
            for node, (position, *fields) in zip(nodes, parts[1::2], strict=False)
        )
        return s.Pattern(None, nodes, relationships, position=nodes[0].position)

    def group(self, parts: Parts) -> s.RelationshipPattern:
        opener, chain, where, length = parts
        if len(chain.relationships) > 1:
            raise UnsupportedError(
                "A quantified path pattern of several relationships is not supported by minigds. "
                "Write out each length, and join the queries with UNION ALL.",
                at(opener),
            )
        relationship: s.RelationshipPattern = chain.relationships[0]
        if relationship.length is not None:
            raise CypherSyntaxError("Give the length of a relationship once.", at(opener))
        return replace(relationship, length=length, group=s.Group(chain.nodes, where))

    def grouped(self, parts: Parts) -> s.Pattern:
        """Each group is a relationship of the whole, between nodes that may be left unwritten."""
        unwritten = s.NodePattern(None, None, None, None, position=parts[0].position)
        nodes: list[s.NodePattern] = []
        relationships: list[s.RelationshipPattern] = []
        for part in parts:
            if isinstance(part, s.Pattern):
                nodes += part.nodes
                relationships += part.relationships
            else:
                nodes += [unwritten] * (len(nodes) == len(relationships))
                relationships.append(part)
        nodes += [unwritten] * (len(nodes) == len(relationships))
        return s.Pattern(None, tuple(nodes), tuple(relationships), position=parts[0].position)

    def node(self, parts: Parts) -> s.NodePattern:
        opener, name, *rest = parts
        return s.NodePattern(name_of(name), *rest, position=at(name or opener))

    def relationship(self, parts: Parts) -> Parts:
        left, detail, right, repeat = parts
        name, labels, length, properties, where = detail or [None] * 5
        direction = "both" if bool(left) == bool(right) else "out" if right else "in"
        if length and repeat:
            raise CypherSyntaxError("Give the length of a relationship once.", name and at(name))
        position = name and at(name)
        if labels and labels.colons:
            raise CypherSyntaxError(
                "A relationship has one type. For either of two, write `:A|B`.", position
            )
        return [position, name_of(name), labels, properties, where, direction, length or repeat]

    def detail(self, parts: Parts) -> Parts:
        return parts

    def length(self, parts: Parts) -> tuple[int | float, int | float | None]:
        low, dots, high = [*parts, None][:3]
        return _bounds(low, high if dots else low, least=1)

    def repeat(self, parts: Parts) -> tuple[int | float, int | float | None]:
        if len(parts) == 1:
            return (int(parts[0] == "+"), None)
        low, comma, high = [*parts[1:-1], None][:3]
        least, most = _bounds(low, high if comma else low, least=0)
        if most is not None and most < max(least, 1):
            raise CypherSyntaxError(
                "A quantifier's upper bound must be at least 1, and at least its lower bound.",
                at(parts[0]),
            )
        return least, most

    def labels(self, parts: Parts) -> Any:
        return parts[0] if len(parts) == 1 else s.Labels("all", tuple(parts), colons=True)

    def any_label(self, parts: Parts) -> s.Labels:
        return s.Labels("any", tuple(parts))

    def every_label(self, parts: Parts) -> s.Labels:
        return s.Labels("all", tuple(parts))

    def label_name(self, parts: Parts) -> s.Labels:
        if not parts[0]:
            raise CypherSyntaxError("A label or type cannot be empty.", at(parts[0]))
        return s.Labels("name", name=str(parts[0]))

    def label_dynamic(self, parts: Parts) -> s.Labels:
        return s.Labels("$any" if parts[0] == "$ANY" else "$all", source=parts[1])

    def label_wildcard(self, parts: Parts) -> s.Labels:
        return s.Labels("wildcard")

    def label_not(self, parts: Parts) -> s.Labels:
        return s.Labels("not", tuple(parts))


def _bounds(
    low: Token | None, high: Token | None, least: int
) -> tuple[int | float, int | float | None]:
    return least if low is None else number(low), None if high is None else number(high)


def name_of(token: Token | None) -> str | None:
    return None if token is None else str(token)


def written_labels(
    labels: s.Labels, what: str, position: int
) -> tuple[tuple[str, ...], s.Expression | None]:
    """The labels to write that are known now and, if there are others, the list of them all."""
    factors = labels.factors()
    if any(factor.operator not in ("name", "$all") for factor in factors):
        raise CypherSyntaxError(
            f"{what} takes only plain labels, such as `:A:B` or `:$(name)`.", position
        )
    known = tuple(dict.fromkeys(factor.name for factor in factors if factor.source is None))
    if not labels.is_computed():
        return known, None
    sources = tuple(factor.source or constant(factor.name) for factor in factors)
    return known, s.Operation("label names", (s.ListOf(sources),))
