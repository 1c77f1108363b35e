"""Checking the patterns of MATCH, which turns them into chains and conditions."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.cypher.build_expressions import constant
from minigds.cypher.check_expressions import check_condition, checked, label_test
from minigds.cypher.plan_match import Chain, Link, MatchProblem, is_volatile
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
        for relationship, link, start in zip(
            pattern.relationships, chain.links, chain.nodes, strict=False
        ):
            problem.conditions += _link_conditions(relationship, link, start, scope)
    problem.conditions += _different_relationships(problem.chains)
    if where is not None:
        for condition in conjuncts(check_condition(where, scope)):
            problem.conditions += _link_by_link(condition, problem.chains, scope) or [condition]
    return problem


def _link_by_link(condition: s.Expression, chains: list[Chain], scope: Scope) -> list[s.Expression]:
    """A test of all of a path's nodes or relationships, in parts that can end its search early."""
    if not isinstance(condition, s.Quantifier) or condition.kind not in ("all", "none"):
        return []
    for chain in chains:
        if chain.path is None or chain.shortest or is_volatile(condition, scope.planning):
            continue
        path, links = (
            (s.Variable(chain.path),),
            [(s.Variable(k.slot), k.length) for k in chain.links],
        )
        lists = [found for found, length in links if length]
        if lists and condition.source == s.FunctionCall("relationships", path):
            singles = [s.ListOf((found,)) for found, length in links if not length]
            return [replace(condition, source=source) for source in singles + lists]
        if lists and condition.source == s.FunctionCall("nodes", path):
            each = scope.declare(None, "Relationship").slot
            at_ends = replace(condition, source=s.ListOf(_stored_ends(each)))
            return [
                *(replace(condition, source=s.ListOf((s.Variable(n),))) for n in chain.nodes),
                *(s.Quantifier("all", each, found, at_ends) for found in lists),
            ]
    return []


def _stored_ends(slot: str) -> tuple[s.Expression, ...]:
    return tuple(s.FunctionCall(name, (s.Variable(slot),)) for name in ("startNode", "endNode"))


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


def _declare_chain(pattern: s.Pattern, scope: Scope, problem: MatchProblem) -> Chain:
    chain = Chain(shortest=pattern.shortest)
    if pattern.shortest:
        _check_shortest(pattern)
    may_be_one_node = all(r.length and r.length[0] == 0 for r in pattern.relationships)
    for node, relationship in itertools.zip_longest(pattern.nodes, pattern.relationships):
        symbol, new = resolve(node, "Node", scope)
        chain.nodes.append(symbol.slot)
        if new:
            problem.new_slots.append(symbol.slot)
        elif may_be_one_node and node.labels is None:  # it may be null, or deleted
            problem.conditions.append(s.HasLabels(symbol.variable, s.Labels("all")))
        if relationship is not None:
            chain.links.append(_declare_link(relationship, chain, scope, problem))
    for relationship, link, start in zip(
        pattern.relationships, chain.links, chain.nodes, strict=False
    ):
        if relationship.group is not None:
            _declare_lists(relationship.group, _nodes_along(start, link), chain, scope, problem)
    if pattern.variable is not None:
        chain.path = scope.declare(pattern.variable, "Path", pattern.position).slot
        problem.new_slots.append(chain.path)
    if lists := [link.slot for link in chain.links if link.length and not chain.shortest]:
        scope.planning.trails.update(lists, dict(chain.lists), filter(None, [chain.path]))
    return chain


def _nodes_along(start: str, link: Link) -> tuple[s.Expression, s.Expression]:
    """The lists of the nodes left of each relationship of a link, and of those right of it."""
    nodes = s.FunctionCall("nodes", (p.PathOf(s.Variable(start), (s.Variable(link.slot),)),))
    return s.Operation("[..]", (nodes, constant(0), constant(-1))), s.FunctionCall("tail", (nodes,))


def _declare_lists(
    group: s.Group, lists: Sequence[s.Expression], chain: Chain, scope: Scope, problem: MatchProblem
) -> None:
    """Outside a quantified path pattern, each of its variables is a list."""
    named = {end.variable: nodes for end, nodes in zip(group.ends, lists, strict=True)}
    for name, nodes in named.items():
        if name is not None:
            slot = scope.declare(name, "List", group.ends[0].position).slot
            chain.lists.append((slot, nodes))
            problem.new_slots.append(slot)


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
    symbol, new = resolve(relationship, "List" if length else "Relationship", scope)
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
        each = scope.declare(None, "Relationship").variable
        is_listed = s.Operation("IN", (each, symbol.variable))
        problem.conditions += [
            s.Quantifier("all", each.name, s.Variable(slot), is_listed),  # to narrow the search
            s.Operation("=", (s.Variable(slot), symbol.variable)),
        ]
    types = relationship.labels.names("any") if relationship.labels else ()
    return Link(slot, p.Hop(tuple(dict.fromkeys(types or ())), relationship.direction), length)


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
            yield s.Operation("=", (s.Property(subject, key), checked(value, scope)))
    if element.where is not None:
        yield from conjuncts(check_condition(element.where, scope))


def _link_conditions(
    relationship: s.RelationshipPattern, link: Link, start: str, scope: Scope
) -> Iterator[s.Expression]:
    labels = None if link.hop.types else relationship.labels
    if link.length is None:
        yield from _conditions(relationship, link.slot, labels, scope)
        return
    # Inside its own brackets, the variable of a variable-length relationship is each one in turn.
    group, found = relationship.group, s.Variable(link.slot)
    ends = group.ends if group else ()
    inner = scope.inside([e.variable for e in (relationship, *ends) if e.variable])
    each = inner.declare(relationship.variable, "Relationship").slot
    slots = [resolve(end, "Node", inner)[0].slot for end in ends]
    tests = list(_conditions(relationship, each, labels, inner))
    for end, slot in zip(ends, slots, strict=True):
        tests += _conditions(end, slot, end.labels, inner)
    if group and group.where:
        tests += conjuncts(check_condition(group.where, inner))
    stored = _stored_ends(each)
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
            lists = (found, *_nodes_along(start, link))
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
