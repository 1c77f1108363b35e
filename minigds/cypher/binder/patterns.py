"""Binding the patterns of MATCH, which turns them into a query graph."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.expressions import bind, bind_condition, label_test
from minigds.cypher.binder.scope import ANY, Scope, Symbol
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError

Element = s.NodePattern | s.RelationshipPattern


@dataclass
class _Found:
    """The parts of a `Match`, as they are gathered."""

    edges: list[b.QueryEdge] = field(default_factory=list)
    conditions: list[s.Expression] = field(default_factory=list)
    new_slots: list[str] = field(default_factory=list)


def bind_match(patterns: Sequence[s.Pattern], where: s.Expression | None, scope: Scope) -> b.Match:
    """Declare the new variables of a MATCH, and say what it must find."""
    found = _Found()
    paths = tuple(_declare_path_pattern(pattern, scope, found) for pattern in patterns)
    for pattern, path_pattern in zip(patterns, paths, strict=True):
        for node, slot in zip(pattern.nodes, path_pattern.nodes, strict=True):
            found.conditions += _conditions(node, slot, node.labels, scope)
        for relationship, edge, start in zip(
            pattern.relationships, path_pattern.edges, path_pattern.nodes, strict=False
        ):
            found.conditions += _edge_conditions(relationship, edge, start, scope)
    found.conditions += _different_relationships(paths)
    if where is not None:
        found.conditions += conjuncts(bind_condition(where, scope))
    parts = [node for path_pattern in paths for node in path_pattern.nodes] + [
        k.slot for k in found.edges
    ]
    known = tuple(s.Variable(slot) for slot in parts if slot not in found.new_slots)
    return b.Match(paths, tuple(found.conditions), known, tuple(found.new_slots))


def conjuncts(condition: s.Expression) -> list[s.Expression]:
    if isinstance(condition, s.Logical) and condition.operator == "AND":
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [condition]


def resolve(element: Element, kind: str, scope: Scope) -> tuple[Symbol, bool]:
    """The element's symbol, and whether it is new."""
    if element.variable not in scope.symbols:
        return scope.declare(element.variable, kind), True
    symbol = scope.symbols[element.variable]
    if symbol.type not in (kind, ANY, "Null"):
        raise CypherSyntaxError(
            f"Type mismatch: `{element.variable}` is defined as a {symbol.type}, "
            f"but is used here as a {kind}.",
            element.position,
        )
    return symbol, False


def _declare_path_pattern(pattern: s.Pattern, scope: Scope, found: _Found) -> b.PathPattern:
    if pattern.shortest:
        _check_shortest(pattern)
    nodes, first_edge, path = [], len(found.edges), None
    may_be_one_node = all(r.length and r.length[0] == 0 for r in pattern.relationships)
    for node, relationship in itertools.zip_longest(pattern.nodes, pattern.relationships):
        symbol, new = resolve(node, "Node", scope)
        nodes.append(symbol.slot)
        if new:
            found.new_slots.append(symbol.slot)
        elif may_be_one_node and node.labels is None:  # it may be null, or deleted
            found.conditions.append(s.HasLabels(symbol.variable, s.Labels("all")))
        if relationship is not None:
            found.edges.append(_declare_edge(relationship, bool(pattern.shortest), scope, found))
    edges = tuple(found.edges[first_edge:])
    lists: list[tuple[str, s.Expression]] = []
    for relationship, edge, start in zip(pattern.relationships, edges, nodes, strict=False):
        if relationship.group is not None:
            lists += _declare_lists(relationship.group, _nodes_along(start, edge), scope)
    found.new_slots += dict(lists)
    if pattern.variable is not None:
        path = scope.declare(pattern.variable, "Path", pattern.position).slot
        found.new_slots.append(path)
    return b.PathPattern(pattern.shortest, tuple(nodes), edges, path, tuple(lists))


def _nodes_along(start: str, edge: b.QueryEdge) -> tuple[s.Expression, s.Expression]:
    """The lists of the nodes left of each relationship of an edge, and of those right of it."""
    nodes = s.FunctionCall("nodes", (b.PathOf(s.Variable(start), (s.Variable(edge.slot),)),))
    return s.Operation("[..]", (nodes, constant(0), constant(-1))), s.FunctionCall("tail", (nodes,))


def _declare_lists(
    group: s.Group, lists: Sequence[s.Expression], scope: Scope
) -> Iterator[tuple[str, s.Expression]]:
    """Outside a quantified path pattern, each of its variables is a list."""
    named = {end.variable: nodes for end, nodes in zip(group.ends, lists, strict=True)}
    for name, nodes in named.items():
        if name is not None:
            yield scope.declare(name, "List", group.ends[0].position).slot, nodes


def _check_shortest(pattern: s.Pattern) -> None:
    if len(pattern.relationships) != 1:
        raise CypherSyntaxError("A shortest path takes exactly one relationship.", pattern.position)
    if (pattern.relationships[0].length or (1, 1))[0] > 1:
        raise CypherSyntaxError(
            "The least length of a shortest path must be 0 or 1. Test `length(p)` in WHERE.",
            pattern.position,
        )


def _declare_edge(
    relationship: s.RelationshipPattern, shortest: bool, scope: Scope, found: _Found
) -> b.QueryEdge:
    length = relationship.length or ((1, 1) if shortest else None)
    symbol, new = resolve(relationship, "List" if length else "Relationship", scope)
    if any(edge.slot == symbol.slot for edge in found.edges):
        raise CypherSyntaxError(
            f"Relationship `{relationship.variable}` cannot be used twice in one MATCH.",
            relationship.position,
        )
    slot = symbol.slot
    if new:
        found.new_slots.append(slot)
    elif length:  # a known list is compared with each one found
        slot = scope.declare(None, "List").slot
        found.new_slots.append(slot)
        each = scope.declare(None, "Relationship").variable
        is_listed = s.Operation("IN", (each, symbol.variable))
        found.conditions += [
            s.Quantifier("all", each.name, s.Variable(slot), is_listed),  # to narrow the search
            s.Operation("=", (s.Variable(slot), symbol.variable)),
        ]
    types = relationship.labels.names("any") if relationship.labels else ()
    return b.QueryEdge(
        slot, b.Hop(tuple(dict.fromkeys(types or ())), relationship.direction), length
    )


def _conditions(
    element: Element, slot: str, labels: s.Labels | None, scope: Scope
) -> Iterator[s.Expression]:
    subject = s.Variable(slot)
    if labels is not None:
        yield from (label_test(subject, part, scope) for part in labels.factors())
    if isinstance(element.properties, s.Parameter):
        raise CypherSyntaxError(
            "A parameter cannot stand for the properties in MATCH or MERGE. "
            f"Write each key: `{{key: ${element.properties.name}.key}}`.",
            element.properties.position,
        )
    if isinstance(element.properties, s.MapOf):
        for key, value in element.properties.entries:
            yield s.Operation("=", (s.Property(subject, key), bind(value, scope)))
    if element.where is not None:
        yield from conjuncts(bind_condition(element.where, scope))


def _edge_conditions(
    relationship: s.RelationshipPattern, edge: b.QueryEdge, start: str, scope: Scope
) -> Iterator[s.Expression]:
    labels = None if edge.hop.types else relationship.labels
    if edge.length is None:
        yield from _conditions(relationship, edge.slot, labels, scope)
        return
    # Inside its own brackets, the variable of a variable-length relationship is each one in turn.
    group, found = relationship.group, s.Variable(edge.slot)
    ends = group.ends if group else ()
    inner = scope.inside([e.variable for e in (relationship, *ends) if e.variable])
    each = inner.declare(relationship.variable, "Relationship").slot
    slots = [resolve(end, "Node", inner)[0].slot for end in ends]
    tests = list(_conditions(relationship, each, labels, inner))
    for end, slot in zip(ends, slots, strict=True):
        tests += _conditions(end, slot, end.labels, inner)
    if group and group.where:
        tests += conjuncts(bind_condition(group.where, inner))
    stored = b.stored_ends(each)
    if ends and slots[0] == slots[1]:
        tests.append(s.Operation("=", stored))
    ways = {"out": [stored], "in": [stored[::-1]], "both": [stored, stored[::-1]]}
    for test in tests:
        if s.variables(test).isdisjoint(slots):
            yield s.Quantifier("all", each, found, test)
            continue
        either = tuple(_given(slots, way, test) for way in ways[relationship.direction])
        yield s.Quantifier("all", each, found, s.Logical("OR", either))
        if len(either) > 1:  # that prunes the search, but only the path tells which way it went
            place = inner.declare(None, "Integer").variable
            lists = (found, *_nodes_along(start, edge))
            items = [s.Operation("[]", (own, place)) for own in lists]
            last = s.Operation("-", (s.FunctionCall("size", (found,)), constant(1)))
            places = s.FunctionCall("range", (constant(0), last))
            yield s.Quantifier("all", place.name, places, _given([each, *slots], items, test))


def _given(
    slots: Sequence[str], values: Sequence[s.Expression], test: s.Expression
) -> s.Expression:
    """The test, with these values in these slots."""
    for slot, value in dict(zip(slots, values, strict=True)).items():
        test = s.Quantifier("all", slot, s.ListOf((value,)), test)
    return test


def _different_relationships(paths: Sequence[b.PathPattern]) -> Iterator[s.Expression]:
    edges = [
        edge for path_pattern in paths if not path_pattern.shortest for edge in path_pattern.edges
    ]
    for one, other in itertools.combinations(edges, 2):
        if not (one.hop.types and other.hop.types) or set(one.hop.types) & set(other.hop.types):
            pair = s.Variable(one.slot), s.Variable(other.slot)
            yield (
                s.Operation("shares none with", pair)
                if one.length or other.length
                else b.Different("<>", pair)
            )
