"""Binding the patterns of MATCH, which turns them into a query graph."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.expressions import bind, bind_condition, label_test
from minigds.cypher.binder.scope import ANY, Scope, Symbol
from minigds.errors import CypherSyntaxError

Element = s.NodePattern | s.RelationshipPattern


@dataclass
class _Found:
    """The parts of a `Match`, as they are gathered."""

    edges: list[b.QueryEdge] = field(default_factory=list)
    conditions: list[s.Expression] = field(default_factory=list)
    new_slots: list[str] = field(default_factory=list)

    def new_slot(self, kind: str, scope: Scope, name: str | None = None, position: int = 0) -> str:
        self.new_slots.append(scope.declare(name, kind, position).slot)
        return self.new_slots[-1]

    def copy_of(self, symbol: Symbol, kind: str, scope: Scope) -> str:
        """A slot for the search to fill, which must then equal a variable."""
        slot = self.new_slot(kind, scope)
        self.conditions.append(s.Operation("=", (s.Variable(slot), symbol.variable)))
        return slot


def bind_match(patterns: Sequence[s.Pattern], where: s.Expression | None, scope: Scope) -> b.Match:
    """Declare the new variables of a MATCH, and say what it must find."""
    found = _Found()
    paths = [_declare_path_pattern(pattern, scope, found) for pattern in patterns]
    for index, pattern in enumerate(patterns):
        path, own = paths[index], scope
        if _has_selector(pattern):
            own = _without_path(pattern, scope)
        conditions = list(path.conditions)
        for node, slot in zip(pattern.nodes, path.nodes, strict=True):
            conditions += _conditions(node, slot, node.labels, own)
        for relationship, edge, start in zip(
            pattern.relationships, path.edges, path.nodes, strict=False
        ):
            if relationship.group:
                inner = _without_path(pattern, scope)
                conditions += _group_conditions(relationship.group, edge, start, inner)
            else:
                conditions += _edge_conditions(relationship, edge, own)
        # A selector chooses for each pair of ends, so what concerns only those can be tested apart.
        interior = _interior(path) if _has_selector(pattern) else set()
        inside = tuple(c for c in conditions if interior and s.variables(c) & interior)
        found.conditions += [c for c in conditions if c not in inside]
        paths[index] = replace(path, conditions=inside)
        if interior:
            _check_apart(index, paths, found, pattern.position)
    if not patterns[0].repeatable:
        found.conditions += _different_relationships(paths)
    if where is not None:
        found.conditions += conjuncts(bind_condition(where, scope))
    parts = [node for path in paths for node in path.nodes] + [edge.slot for edge in found.edges]
    known = tuple(s.Variable(slot) for slot in parts if slot not in found.new_slots)
    return b.Match(tuple(paths), tuple(found.conditions), known, tuple(found.new_slots))


def _has_selector(pattern: s.Pattern) -> bool:
    """`shortestPath` does not count: it chooses among the paths that pass the MATCH's WHERE."""
    return bool(pattern.shortest and not pattern.shortest.is_function and pattern.relationships)


def _interior(path: b.PathPattern) -> set[str]:
    return {*path.nodes[1:-1], *(edge.slot for edge in path.edges), *dict(path.lists)}


def _without_path(pattern: s.Pattern, scope: Scope) -> Scope:
    if pattern.variable is None:
        return scope
    reason = " A path cannot be used inside its own selector or quantified pattern."
    inner = scope.inside([pattern.variable])
    return replace(inner, hidden=scope.hidden | {pattern.variable: reason})


def _check_apart(index: int, paths: Sequence[b.PathPattern], found: _Found, position: int) -> None:
    """Patterns with selectors are searched after the others, in the order written."""
    own, others = paths[index], [*paths[:index], *paths[index + 1 :]]
    shared = {slot for other in others for slot in (*other.nodes, *(e.slot for e in other.edges))}
    known = {*own.nodes, *(node for other in paths[:index] for node in other.nodes)}
    known |= {node for other in others if not other.shortest for node in other.nodes}
    later = {
        slot
        for other in paths[index + 1 :]
        if other.shortest
        for slot in (*_interior(other), *other.nodes, other.path)
    }
    unready = (later - known) & set(found.new_slots)
    if _interior(own) & shared or s.variables(own.conditions) & unready:
        raise CypherSyntaxError(
            "A pattern with a selector can share only its end nodes with the other patterns of "
            "its clause. Give it a MATCH of its own.",
            position,
        )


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
    if pattern.shortest and pattern.shortest.is_function:
        _check_shortest(pattern)
    nodes: list[str] = []
    first_edge, first_condition, path = len(found.edges), len(found.conditions), None
    may_be_one_node = all(r.length and r.length[0] == 0 for r in pattern.relationships)
    for node, relationship in itertools.zip_longest(pattern.nodes, pattern.relationships):
        symbol, new = resolve(node, "Node", scope)
        if new:
            found.new_slots.append(symbol.slot)
        elif may_be_one_node and node.labels is None:  # it may be null, or deleted
            found.conditions.append(s.HasLabels(symbol.variable, s.Labels("all")))
        # The search of a selector fills every slot between its two ends.
        is_interior = _has_selector(pattern) and nodes and relationship
        if is_interior and (not new or node.variable == (pattern.nodes[-1].variable or "")):
            nodes.append(found.copy_of(symbol, "Node", scope))
        else:
            nodes.append(symbol.slot)
        if relationship is not None:
            found.edges.append(_declare_edge(relationship, pattern, scope, found))
    edges = tuple(found.edges[first_edge:])
    lists: list[tuple[str, s.Expression]] = []
    for relationship, edge, start in zip(pattern.relationships, edges, nodes, strict=False):
        if group := relationship.group:
            lists += _declare_group_variables(group, edge, start, scope, found)
    if pattern.subpath is not None:
        whole = b.PathOf(s.Variable(nodes[0]), tuple(s.Variable(edge.slot) for edge in edges))
        lists.append((found.new_slot("Path", scope, pattern.subpath, pattern.position), whole))
    if pattern.variable is not None:
        path = found.new_slot("Path", scope, pattern.variable, pattern.position)
    selector = pattern.shortest if edges else None
    if selector is not None:
        selector = replace(selector, count=bind(selector.count, scope))
    conditions = tuple(found.conditions[first_condition:])
    del found.conditions[first_condition:]
    return b.PathPattern(selector, tuple(nodes), edges, path, tuple(lists), conditions)


def _elements(group: s.Group) -> list[Element]:
    """In the order written, so nodes have the even indexes."""
    pairs: Iterator[tuple[Element, Element]] = zip(group.nodes, group.relationships, strict=False)
    return [*itertools.chain.from_iterable(pairs), group.nodes[-1]]


def _repetitions(edge: b.QueryEdge, start: str) -> b.PathOf:
    return b.PathOf(s.Variable(start), (s.Variable(edge.slot),))


def _declare_group_variables(
    group: s.Group, edge: b.QueryEdge, start: str, scope: Scope, found: _Found
) -> Iterator[tuple[str, s.Expression]]:
    """Outside a quantified path pattern, each of its variables is a list."""
    period, elements = len(group.relationships), _elements(group)
    for name, index in {element.variable: i for i, element in enumerate(elements)}.items():
        if name is not None and (period, index) != (1, 1):  # that one is the edge's own list
            slot = found.new_slot("List", scope, name, elements[index].position)
            yield slot, b.GroupVariable(_repetitions(edge, start), period, index)


def _group_conditions(
    group: s.Group, edge: b.QueryEdge, start: str, scope: Scope
) -> Iterator[s.Expression]:
    elements, local = _elements(group), _Found()
    inner = scope.inside([element.variable for element in elements if element.variable])
    slots = []
    for index, element in enumerate(elements):
        kind = "Relationship" if index % 2 else "Node"
        symbol, new = resolve(element, kind, inner)
        slots.append(symbol.slot if new else local.copy_of(symbol, kind, inner))
    for index, (element, slot) in enumerate(zip(elements, slots, strict=True)):
        labels = None if index % 2 and edge.hops[index // 2].types else element.labels
        local.conditions += _conditions(element, slot, labels, inner)
    if group.where is not None:
        local.conditions += conjuncts(bind_condition(group.where, inner))
    for test in local.conditions:
        read = s.variables(test)
        own = tuple((slot, index) for index, slot in enumerate(slots) if slot in read)
        yield b.EachRepetition(_repetitions(edge, start), len(group.relationships), own, test)


def _check_shortest(pattern: s.Pattern) -> None:
    if len(pattern.relationships) != 1:
        raise CypherSyntaxError("A shortest path takes exactly one relationship.", pattern.position)
    if (pattern.relationships[0].length or (1, 1))[0] > 1:
        raise CypherSyntaxError(
            "The least length of a shortest path must be 0 or 1. Test `length(p)` in WHERE.",
            pattern.position,
        )


def _hop(relationship: s.RelationshipPattern) -> b.Hop:
    types = relationship.labels.names("any") if relationship.labels else ()
    return b.Hop(tuple(dict.fromkeys(types or ())), relationship.direction)


def _declare_edge(
    relationship: s.RelationshipPattern, pattern: s.Pattern, scope: Scope, found: _Found
) -> b.QueryEdge:
    is_function = pattern.shortest and pattern.shortest.is_function
    length, distinct = (
        relationship.length or ((1, 1) if is_function else None),
        not pattern.repeatable,
    )
    if pattern.repeatable and length and length[1] is None:
        raise CypherSyntaxError(
            "With REPEATABLE ELEMENTS this pattern may have infinitely many matches. "
            "Add an upper bound to its length.",
            relationship.position,
        )
    if relationship.group:
        first, *others = relationship.group.relationships
        slot = found.new_slot("List", scope, None if others else first.variable, first.position)
        return b.QueryEdge(slot, _hop(first), length, tuple(map(_hop, others)), distinct)
    symbol, new = resolve(relationship, "List" if length else "Relationship", scope)
    is_repeated = any(edge.slot == symbol.slot for edge in found.edges)
    if is_repeated and distinct:
        raise CypherSyntaxError(
            f"Relationship `{relationship.variable}` cannot be used twice in one MATCH.",
            relationship.position,
        )
    slot = symbol.slot
    if new:
        found.new_slots.append(slot)
    elif length:  # a known list is compared with each one found, and narrows the search
        slot, each = found.copy_of(symbol, "List", scope), scope.declare(None, "Relationship")
        is_listed = s.Operation("IN", (each.variable, symbol.variable))
        found.conditions.append(s.Quantifier("all", each.slot, s.Variable(slot), is_listed))
    elif is_repeated or pattern.shortest:
        slot = found.copy_of(symbol, "Relationship", scope)
    return b.QueryEdge(slot, _hop(relationship), length, (), distinct)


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
    relationship: s.RelationshipPattern, edge: b.QueryEdge, scope: Scope
) -> Iterator[s.Expression]:
    labels = None if edge.hop.types else relationship.labels
    if edge.length is None:
        yield from _conditions(relationship, edge.slot, labels, scope)
        return
    # Inside its own brackets, the variable of a variable-length relationship is each one in turn.
    inner = scope.inside([relationship.variable] if relationship.variable else [])
    each = inner.declare(relationship.variable, "Relationship").slot
    for test in _conditions(relationship, each, labels, inner):
        yield s.Quantifier("all", each, s.Variable(edge.slot), test)


def _different_relationships(paths: Sequence[b.PathPattern]) -> Iterator[s.Expression]:
    edges = [edge for path in paths if not path.shortest for edge in path.edges]
    for one, other in itertools.combinations(edges, 2):
        if any(
            not (mine.types and theirs.types) or set(mine.types) & set(theirs.types)
            for mine, theirs in itertools.product(one.hops, other.hops)
        ):
            pair = s.Variable(one.slot), s.Variable(other.slot)
            yield (
                s.Operation("shares none with", pair)
                if one.length or other.length
                else b.Different("<>", pair)
            )
