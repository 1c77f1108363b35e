"""Binding the clauses that write: CREATE, MERGE, SET, REMOVE and DELETE."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.binder.creation import bind_creation
from minigds.cypher.binder.expressions import bind, bind_as, bind_typed
from minigds.cypher.binder.patterns import bind_match
from minigds.cypher.binder.scope import Scope, Symbol
from minigds.cypher.parser.patterns import written_labels
from minigds.errors import CypherSyntaxError

Element = TypeVar("Element", s.NodePattern, s.RelationshipPattern)
_ENTITY = ("Node", "Relationship")


def bind_create(clause: s.Create, scope: Scope) -> list[b.Step]:
    create, paths = bind_creation(clause.patterns, scope, "CREATE")
    return [create, b.Project(paths)] if paths else [create]


def bind_update(items: tuple[s.SetItem, ...], scope: Scope) -> b.Update:
    return b.Update(tuple(_bind_item(item, scope) for item in items))


def _bind_item(item: s.SetItem, scope: Scope) -> s.SetItem:
    if isinstance(item, s.SetLabels):
        node = bind_as(item.subject, ("Node",), "a label", scope)
        return replace(item, subject=node, computed=item.computed and bind(item.computed, scope))
    subject = bind_as(item.subject, _ENTITY, "SET or REMOVE", scope)
    if isinstance(item, s.SetProperty):
        key = bind_as(item.key, ("String",), "a property key", scope)
        return s.SetProperty(subject, key, bind(item.value, scope))
    sources = ("Map", *_ENTITY) if scope.binding.version == 5 else ("Map",)
    return s.SetProperties(subject, bind_as(item.value, sources, "SET", scope), item.replace)


def bind_delete(clause: s.Delete, scope: Scope) -> b.Delete:
    for subject in clause.subjects:
        if isinstance(subject, s.HasLabels):
            raise CypherSyntaxError("DELETE cannot take a label. Use REMOVE.", subject.position)
    subjects = (bind_as(e, (*_ENTITY, "Path"), "DELETE", scope) for e in clause.subjects)
    return b.Delete(tuple(subjects), clause.detach)


def bind_merge(clause: s.Merge, scope: Scope) -> b.Merge:
    """MERGE checks one pattern twice, to match and to create, and both must fill the same slots."""
    written = clause.pattern
    own_names = {e.variable for e in written.elements() if e.variable not in scope.symbols}
    keys: list[tuple[str, s.Expression]] = []
    temporary: list[str] = []

    def named(element: Element) -> Element:
        """The element with a name, and with its values computed beforehand where they can be."""
        properties = element.properties
        if isinstance(properties, s.MapOf):
            properties = s.MapOf(tuple((key, computed(v)) for key, v in properties.entries))
        if element.labels and element.labels.is_computed():
            element = replace(element, labels=computed_labels(element.labels, element))
        if element.variable is None:
            temporary.append(f" {scope.binding.new_slot()}")
        return replace(element, variable=element.variable or temporary[-1], properties=properties)

    def computed_labels(labels: s.Labels, element: Element) -> s.Labels:
        if isinstance(element, s.RelationshipPattern):
            name = labels.source and computed(s.Operation("type name", (labels.source,)))
            return replace(labels, source=name)
        known, every = written_labels(labels, "MERGE", element.position)
        parts = [s.Labels("name", name=label) for label in known]
        parts.append(s.Labels("$all", source=every and computed(every)))
        return s.Labels("all", tuple(parts))

    def computed(value: s.Expression) -> s.Expression:
        if s.variables(value) & own_names:
            return value
        typed, slot = bind_typed(value, scope), scope.binding.new_slot()
        keys.append((slot, typed.expression))
        temporary.append(f" {slot}")
        scope.symbols[temporary[-1]] = Symbol(slot, typed.type)
        return s.Variable(temporary[-1])

    nodes, relationships = (
        tuple(map(named, written.nodes)),
        tuple(map(named, written.relationships)),
    )
    pattern = replace(written, nodes=nodes, relationships=relationships)
    create, paths = bind_creation([pattern], scope, "MERGE")
    made = [element.slot for element in create.elements]
    problem = bind_match([replace(pattern, variable=None)], None, scope)
    # `bind_match` took the new nodes for known ones, and would test that they still exist.
    conditions = tuple(
        c
        for c in problem.conditions
        if not (isinstance(c, s.HasLabels) and c.labels == s.Labels("all"))
    )
    known = tuple(variable for variable in problem.known if variable.name not in made)
    search = b.Match(problem.patterns, conditions, known, tuple(made))
    match = b.Nested((search,), scope.binding.new_slot(), tuple(map(s.Variable, made)))
    for name in temporary:
        del scope.symbols[name]
    return b.Merge(
        tuple(keys),
        match,
        create,
        paths,
        bind_update(clause.on_create, scope),
        bind_update(clause.on_match, scope),
        any(relationship.direction == "both" for relationship in relationships),
    )
