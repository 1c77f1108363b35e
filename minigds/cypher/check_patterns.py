"""Checking patterns: for MATCH into chains and conditions, for CREATE into what it makes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.cypher.check_expressions import check_as, check_condition, checked
from minigds.cypher.plan_match import Chain, Link, MatchProblem
from minigds.cypher.scope import ANY, Scope, Symbol
from minigds.errors import CypherSyntaxError

Element = s.NodePattern | s.RelationshipPattern


def check_match(
    patterns: Sequence[s.Pattern], where: s.Expression | None, scope: Scope
) -> MatchProblem:
    """Declare the new variables of a MATCH, and say what it must find."""
    problem = MatchProblem()
    for pattern in patterns:
        problem.chains.append(_declare_chain(pattern, scope, problem))
    for pattern, chain in zip(patterns, problem.chains, strict=True):
        for node, slot in zip(pattern.nodes, chain.nodes, strict=True):
            problem.conditions += _conditions(node, slot, node.labels, scope)
        for relationship, link in zip(pattern.relationships, chain.links, strict=True):
            _add_relationship_conditions(relationship, link, scope, problem)
    problem.conditions += _different_relationships(problem.chains)
    if where is not None:
        problem.conditions += conjuncts(check_condition(where, scope))
    return problem


def conjuncts(condition: s.Expression) -> list[s.Expression]:
    if isinstance(condition, s.Logical) and condition.operator == "AND":
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [condition]


def _resolve(element: Element, kind: str, scope: Scope) -> tuple[Symbol, bool]:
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


def _declare_chain(pattern: s.Pattern, scope: Scope, problem: MatchProblem) -> Chain:
    chain = Chain(shortest=pattern.shortest)
    if pattern.shortest:
        _check_shortest(pattern)
    for node, relationship in itertools.zip_longest(pattern.nodes, pattern.relationships):
        symbol, new = _resolve(node, "Node", scope)
        chain.nodes.append(symbol.slot)
        if new:
            problem.new_slots.append(symbol.slot)
        elif not pattern.relationships and node.labels is None:  # it may be null, or deleted
            problem.conditions.append(s.HasLabels(symbol.variable, s.Labels("all")))
        if relationship is not None:
            chain.links.append(_declare_link(relationship, chain, scope, problem))
    if pattern.variable is not None:
        chain.path = scope.declare(pattern.variable, "Path", pattern.position).slot
        problem.new_slots.append(chain.path)
    return chain


def _check_shortest(pattern: s.Pattern) -> None:
    if len(pattern.relationships) != 1:
        raise CypherSyntaxError("A shortest path takes exactly one relationship.", pattern.position)
    if (pattern.relationships[0].length or (1, 1))[0] > 1:
        raise CypherSyntaxError(
            "The least length of a shortest path must be 0 or 1. Test `length(p)` in WHERE.",
            pattern.position,
        )


def _declare_link(
    relationship: s.RelationshipPattern, chain: Chain, scope: Scope, problem: MatchProblem
) -> Link:
    length = relationship.length or ((1, 1) if chain.shortest else None)
    symbol, new = _resolve(relationship, "List" if length else "Relationship", scope)
    if any(link.slot == symbol.slot for c in (*problem.chains, chain) for link in c.links):
        raise CypherSyntaxError(
            f"Relationship `{relationship.variable}` cannot be used twice in one MATCH.",
            relationship.position,
        )
    slot = symbol.slot
    if new:
        problem.new_slots.append(slot)
    elif length:  # a known list is compared with each one found
        slot = scope.declare(None, "List").slot
        problem.new_slots.append(slot)
        problem.conditions.append(s.Operation("=", (s.Variable(slot), symbol.variable)))
    types = relationship.labels.names("any") if relationship.labels else ()
    return Link(slot, p.Hop(tuple(dict.fromkeys(types or ())), relationship.direction), length)


def _conditions(
    element: Element, slot: str, labels: s.Labels | None, scope: Scope
) -> Iterator[s.Expression]:
    subject = s.Variable(slot)
    if labels is not None:
        for part in labels.operands if labels.operator == "all" else (labels,):
            yield s.HasLabels(subject, part)
    if isinstance(element.properties, s.Parameter):
        raise CypherSyntaxError(
            "A parameter cannot stand for the properties in MATCH or MERGE. "
            f"Write each key: `{{key: ${element.properties.name}.key}}`.",
            element.properties.position,
        )
    if isinstance(element.properties, s.MapOf):
        for key, value in element.properties.entries:
            yield s.Operation("=", (s.Property(subject, key), checked(value, scope)))
    if element.where is not None:
        yield from conjuncts(check_condition(element.where, scope))


def _add_relationship_conditions(
    relationship: s.RelationshipPattern, link: Link, scope: Scope, problem: MatchProblem
) -> None:
    labels = None if link.hop.types else relationship.labels
    if link.length is None:
        problem.conditions += _conditions(relationship, link.slot, labels, scope)
        return
    # Inside its own brackets, the variable of a variable-length relationship is each one in turn.
    inner = scope.inside([relationship.variable] if relationship.variable else [])
    each = inner.declare(relationship.variable, "Relationship").slot
    for test in _conditions(relationship, each, labels, inner):
        problem.conditions.append(s.Quantifier("all", each, s.Variable(link.slot), test))


def _different_relationships(chains: Sequence[Chain]) -> Iterator[s.Expression]:
    links = [link for chain in chains if not chain.shortest for link in chain.links]
    for a, b in itertools.combinations(links, 2):
        if not (a.hop.types and b.hop.types) or set(a.hop.types) & set(b.hop.types):
            pair = s.Variable(a.slot), s.Variable(b.slot)
            yield (
                s.Operation("shares none with", pair)
                if a.length or b.length
                else p.Different("<>", pair)
            )


def check_creation(
    patterns: Sequence[s.Pattern], scope: Scope, clause: str
) -> tuple[p.Create, p.Assignments]:
    """Declare what CREATE or MERGE makes. Gives the step, and the named paths."""
    elements: list[p.NewNode | p.NewRelationship] = []
    paths = []
    for pattern in patterns:
        if pattern.shortest:
            raise CypherSyntaxError(f"{clause} cannot take a shortest path.", pattern.position)
        alone = not pattern.relationships
        nodes = [_new_node(node, alone, scope, clause, elements) for node in pattern.nodes]
        hops = []
        for relationship, left, right in zip(pattern.relationships, nodes, nodes[1:], strict=False):
            elements.append(_new_relationship(relationship, left, right, scope, clause))
            hops.append(s.Variable(elements[-1].slot))
        if pattern.variable is not None:
            slot = scope.declare(pattern.variable, "Path", pattern.position).slot
            paths.append((slot, p.PathOf(nodes[0], tuple(hops))))
    return p.Create(tuple(elements)), tuple(paths)


def _new_properties(element: Element, scope: Scope, clause: str) -> s.Expression | None:
    if element.where is not None:
        raise CypherSyntaxError(f"A pattern in {clause} cannot hold WHERE.", element.position)
    return element.properties and check_as(element.properties, ("Map",), clause, scope)


def _new_node(
    node: s.NodePattern,
    alone: bool,
    scope: Scope,
    clause: str,
    elements: list[p.NewNode | p.NewRelationship],
) -> s.Variable:
    if node.variable in scope.symbols:
        if alone or node.labels or node.properties:
            raise CypherSyntaxError(
                f"Variable `{node.variable}` already declared, so {clause} cannot make it or give "
                "it labels or properties. Use SET, or another name.",
                node.position,
            )
        return _resolve(node, "Node", scope)[0].variable
    labels = node.labels.names("all") if node.labels else ()
    if labels is None:
        raise CypherSyntaxError(f"{clause} takes only plain labels.", node.position)
    properties = _new_properties(node, scope, clause)
    symbol = scope.declare(node.variable, "Node")
    elements.append(p.NewNode(symbol.slot, tuple(dict.fromkeys(labels)), properties))
    return symbol.variable


def _new_relationship(
    relationship: s.RelationshipPattern,
    left: s.Variable,
    right: s.Variable,
    scope: Scope,
    clause: str,
) -> p.NewRelationship:
    position = relationship.position
    properties = _new_properties(relationship, scope, clause)
    slot = scope.declare(relationship.variable, "Relationship", position).slot
    if relationship.length is not None:
        raise CypherSyntaxError(f"{clause} cannot make a variable-length relationship.", position)
    if relationship.labels is None or relationship.labels.operator != "name":
        raise CypherSyntaxError(
            f"A relationship in {clause} needs exactly one type, as in `-[:KNOWS]->`.", position
        )
    if relationship.direction == "both" and clause == "CREATE":
        raise CypherSyntaxError("A relationship in CREATE needs one direction.", position)
    source, target = (right, left) if relationship.direction == "in" else (left, right)
    return p.NewRelationship(slot, relationship.labels.name, source, target, properties)
