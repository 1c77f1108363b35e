"""Binding the patterns of CREATE and MERGE, which turns them into what they make."""

from __future__ import annotations

from collections.abc import Sequence

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.expressions import bind, bind_as
from minigds.cypher.binder.patterns import Element, resolve
from minigds.cypher.binder.scope import Scope
from minigds.cypher.parser.patterns import written_labels
from minigds.errors import CypherSyntaxError


def bind_creation(
    patterns: Sequence[s.Pattern], scope: Scope, clause: str
) -> tuple[b.Create, b.Assignments]:
    """Declare what CREATE or MERGE makes. Gives the step, and the named paths."""
    elements: list[b.NewNode | b.NewRelationship] = []
    paths = []
    for pattern in patterns:
        if pattern.shortest:
            raise CypherSyntaxError(f"{clause} cannot take a shortest path.", pattern.position)
        alone, first = not pattern.relationships, len(elements)
        nodes = [_new_node(node, alone, scope, clause, elements) for node in pattern.nodes]
        hops = []
        for relationship, left, right in zip(pattern.relationships, nodes, nodes[1:], strict=False):
            elements.append(_new_relationship(relationship, left, right, scope, clause))
            hops.append(s.Variable(elements[-1].slot))
        if scope.binding.version > 5:
            _forbid_own_references(elements, clause, pattern.position)
        elif clause == "CREATE":
            _forbid_own_references(elements[first:], clause, pattern.position)
        if pattern.variable is not None:
            slot = scope.declare(pattern.variable, "Path", pattern.position).slot
            paths.append((slot, b.PathOf(nodes[0], tuple(hops))))
    return b.Create(tuple(elements)), tuple(paths)


def _forbid_own_references(
    made: Sequence[b.NewNode | b.NewRelationship], clause: str, position: int
) -> None:
    read = s.variables(tuple(element.properties for element in made))
    if any(element.slot in read for element in made):
        raise CypherSyntaxError(
            f"A pattern in {clause} cannot read what it creates. Set that property with SET.",
            position,
        )


def _new_properties(element: Element, scope: Scope, clause: str) -> s.Expression | None:
    if element.where is not None:
        raise CypherSyntaxError(f"A pattern in {clause} cannot hold WHERE.", element.position)
    return element.properties and bind_as(element.properties, ("Map",), clause, scope)


def _new_node(
    node: s.NodePattern,
    alone: bool,
    scope: Scope,
    clause: str,
    elements: list[b.NewNode | b.NewRelationship],
) -> s.Variable:
    if node.variable in scope.symbols:
        if alone or node.labels or node.properties:
            raise CypherSyntaxError(
                f"Variable `{node.variable}` already declared, so {clause} cannot make it or give "
                "it labels or properties. Use SET, or another name.",
                node.position,
            )
        return resolve(node, "Node", scope)[0].variable
    labels, computed = written_labels(node.labels or s.Labels("all"), clause, node.position)
    computed = computed and bind(computed, scope)
    properties = _new_properties(node, scope, clause)
    symbol = scope.declare(node.variable, "Node")
    elements.append(b.NewNode(symbol.slot, labels, properties, computed))
    return symbol.variable


def _new_relationship(
    relationship: s.RelationshipPattern,
    left: s.Variable,
    right: s.Variable,
    scope: Scope,
    clause: str,
) -> b.NewRelationship:
    position, types = relationship.position, relationship.labels
    computed = types and types.source and bind(s.Operation("type name", (types.source,)), scope)
    properties = _new_properties(relationship, scope, clause)
    slot = scope.declare(relationship.variable, "Relationship", position).slot
    if relationship.length is not None:
        raise CypherSyntaxError(f"{clause} cannot make a variable-length relationship.", position)
    if types is None or types.operator not in ("name", "$all"):
        raise CypherSyntaxError(
            f"A relationship in {clause} needs exactly one type, as in `-[:KNOWS]->`.", position
        )
    if relationship.direction == "both" and clause == "CREATE":
        raise CypherSyntaxError("A relationship in CREATE needs one direction.", position)
    source, target = (right, left) if relationship.direction == "in" else (left, right)
    return b.NewRelationship(slot, computed or types.name, source, target, properties)
