"""Building patterns and label expressions as the parser reduces. Each method is a grammar rule."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from lark import Token

from minigds.cypher import syntax as s
from minigds.cypher.parser.expressions import ExpressionBuilder, Parts, at, number
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError

_UNWRITTEN = s.NodePattern(None, None, None, None)
_SELECTOR = re.compile(
    r"(ANY( k)?|ALL|(ANY|ALL) SHORTEST|SHORTEST k)( PATHS?)?|SHORTEST( k)?( PATHS?)? GROUPS?"
)


class PatternBuilder(ExpressionBuilder):
    def patterns(self, parts: Parts) -> tuple[s.Pattern, ...]:
        return tuple(parts)

    def graph_pattern(self, parts: Parts) -> tuple[s.Pattern, ...]:
        mode, patterns = parts
        for pattern in patterns:
            selector = pattern.shortest
            if selector and selector.is_function and mode:
                raise _not_with_function("a match mode", pattern)
            if selector and not selector.is_function and len(patterns) > 1 and mode != "REPEATABLE":
                raise CypherSyntaxError(
                    "Multiple path patterns cannot be used in one clause with a selective path "
                    "selector. Give it a MATCH of its own.",
                    pattern.position,
                )
        return tuple(replace(own, repeatable=mode == "REPEATABLE") for own in patterns)

    def pattern(self, parts: Parts) -> s.Pattern:
        name, selector, path = parts
        pattern: s.Pattern = path
        if selector is not None and pattern.shortest:
            raise _not_with_function("a path selector", pattern)
        if isinstance(selector, s.Selector):
            pattern = replace(pattern, shortest=selector)
        relationships = pattern.relationships
        varies = any(own.length and own.length[0] != own.length[1] for own in relationships)
        selects = pattern.shortest and (varies or not pattern.shortest.groups)
        if pattern.subpath is not None and not selects:
            raise _misplaced_name(pattern)
        if all(r.group and r.length and not r.length[0] for r in relationships) and all(
            node is _UNWRITTEN for node in pattern.nodes
        ):
            raise CypherSyntaxError(
                "A path pattern must match at least one node. Write a node beside it, or raise "
                "the quantifier's lower bound.",
                pattern.position,
            )
        return pattern if name is None else replace(pattern, variable=str(name), position=at(name))

    def path_selector(self, parts: Parts) -> s.Selector | str:
        """`ALL` selects nothing, and gives only its text."""
        keyword, count, *words = parts
        written = [keyword, *["k"] * (count is not None), *(w.upper() for w in words if w)]
        if not _SELECTOR.fullmatch(text := " ".join(written)):
            raise CypherSyntaxError(
                "Invalid path selector. Write `SHORTEST k`, `SHORTEST k GROUPS`, `ALL SHORTEST`, "
                "`ANY SHORTEST`, `ANY k` or `ALL`.",
                at(keyword),
            )
        if keyword == "ALL" and "SHORTEST" not in text:
            return text
        if not isinstance(count, s.Parameter):
            if count is not None and number(count) == 0:
                raise CypherSyntaxError("The path count needs to be greater than 0.", at(count))
            count = constant(1 if count is None else number(count))
        return s.Selector(count, keyword == "ALL" or "GROUP" in text)

    def pattern_expression(self, parts: Parts) -> Any:
        _refuse_quantifiers(parts)
        return super().pattern_expression(parts)

    def pattern_comprehension(self, parts: Parts) -> Any:
        _refuse_quantifiers(parts)
        return super().pattern_comprehension(parts)

    def bracketed(self, parts: Parts) -> s.Pattern | s.RelationshipPattern:
        name, path, where, length = parts
        pattern: s.Pattern = path
        if length is not None:
            if name is not None or pattern.subpath is not None:
                raise _misplaced_name(pattern)
            return _repeated(pattern, where, length)
        # A node's WHERE sees the whole pattern, so the last node can hold this one too.
        *others, last = pattern.nodes
        tests = [test for test in (last.where, where) if test]
        if where is not None:
            last = replace(last, where=self.conjunction(tests) if len(tests) > 1 else where)
        return replace(pattern, nodes=(*others, last), subpath=name_of(name) or pattern.subpath)

    def shortest(self, parts: Parts) -> s.Pattern:
        pattern: s.Pattern = parts[1]
        if any(relationship.group for relationship in pattern.relationships):
            raise _not_with_function("a quantified pattern", pattern)
        return replace(pattern, shortest=s.Selector(constant(1), parts[0] != "SHORTESTPATH", True))

    def chain(self, parts: Parts) -> s.Pattern:
        nodes, relationships = tuple(parts[::2]), []
        for node, (position, repeat, *fields) in zip(nodes, parts[1::2], strict=False):
            own = s.RelationshipPattern(*fields, position=position or node.position)
            if repeat:  # `-->+` is short for `(()-->())+`
                alone = s.Pattern(None, (_UNWRITTEN, _UNWRITTEN), (own,), position=own.position)
                own = _repeated(alone, None, repeat)
            relationships.append(own)
        return s.Pattern(None, nodes, tuple(relationships), position=nodes[0].position)

    def factors(self, parts: Parts) -> s.Pattern:
        """Each group is a relationship of the whole, between nodes that may be left unwritten."""
        if len(parts) == 1 and isinstance(parts[0], s.Pattern):
            return parts[0]
        nodes: list[s.NodePattern] = []
        relationships: list[s.RelationshipPattern] = []
        for part in parts:
            if not isinstance(part, s.Pattern):
                nodes += [_UNWRITTEN] * (len(nodes) == len(relationships))
                relationships.append(part)
            elif part.subpath is not None:
                raise _misplaced_name(part)
            elif part.shortest:
                raise _not_with_function("a quantified pattern", part)
            elif len(nodes) > len(relationships):
                raise CypherSyntaxError(
                    "Only a quantified path pattern can stand right beside another pattern. "
                    "Put a comma or a relationship between these two.",
                    part.position,
                )
            else:
                nodes += part.nodes
                relationships += part.relationships
        nodes += [_UNWRITTEN] * (len(nodes) == len(relationships))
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
        return [position, repeat, name_of(name), labels, properties, where, direction, length]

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


def _repeated(
    pattern: s.Pattern, where: s.Expression | None, length: tuple[int, int | None]
) -> s.RelationshipPattern:
    if pattern.shortest:
        raise _not_with_function("a quantified pattern", pattern)
    if not pattern.relationships:
        raise CypherSyntaxError(
            "A quantified path pattern needs at least one relationship.", pattern.position
        )
    if any(relationship.length for relationship in pattern.relationships):
        raise CypherSyntaxError(
            "A quantified path pattern cannot hold another quantifier or a variable length. "
            "Give the length of a relationship once.",
            pattern.position,
        )
    group = s.Group(pattern.nodes, pattern.relationships, where)
    direction = pattern.relationships[0].direction
    return s.RelationshipPattern(
        None, None, None, None, direction, length, group, position=pattern.position
    )


def _refuse_quantifiers(parts: Parts) -> None:
    for pattern in parts:
        if isinstance(pattern, s.Pattern) and any(own.group for own in pattern.relationships):
            raise CypherSyntaxError(
                "A pattern that is an expression cannot have a quantifier. Write a variable length "
                "such as `-[*1..3]->`, or a subquery: `EXISTS { ... }` or `COLLECT { ... }`.",
                pattern.position,
            )


def _not_with_function(what: str, pattern: s.Pattern) -> CypherSyntaxError:
    return CypherSyntaxError(
        f"`shortestPath` and `allShortestPaths` cannot be used with {what}. "
        "Write `ANY SHORTEST` or `ALL SHORTEST` before the pattern instead.",
        pattern.position,
    )


def _misplaced_name(pattern: s.Pattern) -> CypherSyntaxError:
    return CypherSyntaxError(
        "A path can be named inside brackets only if they hold all of a pattern that has a "
        "selector among lengths, as in `ANY (p = (a)-->+(b))`. Put the name before the pattern.",
        pattern.position,
    )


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
