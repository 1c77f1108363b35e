"""Creating and dropping indexes and constraints."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from minigds.engine.context import Context
from minigds.errors import (
    ArgumentError,
    CypherSyntaxError,
    ProcedureError,
    SchemaError,
    UnsupportedError,
    did_you_mean,
)
from minigds.registry.procedure import Row, procedure
from minigds.store.schema import Rule, violation
from minigds.store.schema_text import index_type, pattern, summary
from minigds.values.cypher_type import parse_type
from minigds.values.types import Value

_OPTIONS = {"indexprovider", "indexconfig"}  # they tune Neo4j's indexes, and change no answer


def _scope(rule: Rule) -> tuple[Value, ...]:
    return (rule.entity, rule.label, rule.properties)


def _equivalent(a: Rule, b: Rule) -> bool:
    return (a.type, a.property_type, _scope(a)) == (b.type, b.property_type, _scope(b))


def _check_shape(rule: Rule) -> None:
    if len(rule.properties) > 1 and index_type(rule) != "RANGE":
        raise CypherSyntaxError(
            "Only range indexes, and uniqueness and key constraints, take several properties. "
            "Write one command for each property."
        )


def _new_rule(context: Context, rule: Rule) -> Rule:
    """The rule with an id, and with a name that follows from its definition if it has none."""
    kind = "constraint" if rule.is_constraint else "index"
    digest = zlib.crc32(json.dumps([rule.type, rule.property_type, *_scope(rule)]).encode())
    highest = max((other.id for other in Rule.all_of(context.graph)), default=0)
    # An owned index takes the id below that of its constraint.
    return replace(rule, name=rule.name or f"{kind}_{digest:08x}", id=highest + 1 + rule.is_unique)


def _conflict(new: Rule, old: Rule) -> SchemaError | None:
    kind, article = ("constraint", "a") if old.is_constraint else ("index", "an")
    advice = "Drop that first, or add IF NOT EXISTS."
    if new.name == old.name and _equivalent(new, old):
        return SchemaError(
            "EquivalentSchemaRuleAlreadyExists",
            f"An equivalent {kind} already exists, '{summary(old)}'. {advice}",
        )
    if new.name == old.name:
        return SchemaError(
            f"{kind.title()}WithNameAlreadyExists",
            f"There already exists {article} {kind} called '{old.name}'. Choose another name.",
        )
    if _scope(new) != _scope(old):
        return None
    same_index = index_type(new) is not None and index_type(new) == index_type(old)
    if not same_index and new.type != old.type:
        return None
    if new.is_constraint and old.is_constraint:
        opening = "Constraint" if _equivalent(new, old) else "Conflicting constraint"
        message = f"{opening} already exists: {summary(old)}. Drop that first."
    elif old.is_constraint:
        message = (
            f"There is a uniqueness constraint on {pattern(old)}, so an index is already created "
            "that matches this."
        )
    else:
        if new.is_constraint:
            advice = "A constraint cannot be created until the index has been dropped."
        message = f"There already exists an index {pattern(old)}, `{old.name}`. {advice}"
    return SchemaError(f"{kind.title()}AlreadyExists", message)


def _stands_for(old: Rule, new: Rule) -> bool:
    """Whether IF NOT EXISTS takes the old rule for the new one."""
    if new.is_constraint:
        return old.is_constraint and (old.name == new.name or _equivalent(old, new))
    same = (index_type(old), _scope(old)) == (new.type, _scope(new))
    return index_type(old) is not None and (old.name == new.name or same)


def _create(context: Context, rule: Rule, if_not_exists: bool) -> None:
    _check_shape(rule)
    graph, rule = context.graph, _new_rule(context, rule)
    existing = sorted(Rule.all_of(graph), key=lambda old: old.name != rule.name)
    if if_not_exists and any(_stands_for(old, rule) for old in existing):
        return
    if len(set(rule.properties)) < len(rule.properties):
        raise SchemaError(
            "RepeatedPropertyInCompositeSchema",
            f"The rule on {pattern(rule)} includes a property more than once.",
        )
    for old in existing:
        if error := _conflict(rule, old):
            raise error
    if rule.is_constraint and (problem := violation(graph, rule)):
        raise SchemaError(
            "ConstraintCreationFailed",
            f"Unable to create {summary(rule)}:\n{problem}. Fix the data, and try again.",
        )
    graph.edit().schema = {**graph.state.schema, rule.name: rule.stored()}
    context.counters.constraints_added += rule.is_constraint
    context.counters.indexes_added += not rule.is_constraint


def _drop(context: Context, rule: Rule) -> None:
    state = context.graph.edit()
    state.schema = {name: fields for name, fields in state.schema.items() if name != rule.name}
    context.counters.constraints_removed += rule.is_constraint
    context.counters.indexes_removed += not rule.is_constraint


def _property_type(text: str) -> str:
    declared = parse_type(text)
    if not declared.fits_property:
        raise CypherSyntaxError(
            f"Invalid property type `{declared}` for a constraint. Use a type that a property can "
            "hold, such as STRING or LIST<INTEGER NOT NULL>, or a union of them."
        )
    return str(declared)


@procedure("CREATE INDEX", "definition: Map", "", access="schema")
@procedure("CREATE CONSTRAINT", "definition: Map", "", access="schema")
def create(context: Context, definition: dict[str, Value]) -> Iterable[Row]:
    kind, options, typed = definition["type"], definition["options"], definition.get("propertyType")
    if kind in ("FULLTEXT", "VECTOR"):
        instead = "CONTAINS or `=~`" if kind == "FULLTEXT" else "`vector.similarity.cosine`"
        raise UnsupportedError(f"{kind} indexes are not supported by minigds. Use {instead}.")
    if options is not None and not (
        isinstance(options, dict) and _OPTIONS.issuperset(map(str.lower, options))
    ):
        raise ArgumentError("Invalid OPTIONS: give a map of `indexProvider` and `indexConfig`.")
    if not isinstance(definition["name"], str | None):
        raise ArgumentError("The name of an index or constraint must be a string.")
    rule = Rule(
        name=definition["name"] or "",
        id=0,
        type=kind,
        entity=definition["entityType"],
        label="".join(definition["labelsOrTypes"]),
        properties=list(definition["properties"]),
        property_type=typed and _property_type(typed),
    )
    _create(context, rule, definition["ifNotExists"])
    return ()


@procedure("DROP INDEX", "name: String, ifExists: Boolean", "", access="schema")
def drop_index(context: Context, name: str, if_exists: bool) -> Iterable[Row]:
    indexes = {rule.name: rule for rule in Rule.all_of(context.graph) if index_type(rule)}
    if name in indexes and indexes[name].is_constraint:
        raise SchemaError(
            "IndexDropFailed",
            f"Unable to drop index: Index belongs to constraint: `{name}`. Use DROP CONSTRAINT.",
        )
    if name in indexes:
        _drop(context, indexes[name])
    elif not if_exists:
        raise SchemaError(
            "IndexDropFailed",
            f"Unable to drop index called `{name}`. There is no such index."
            + (did_you_mean(name or "", indexes) or " See SHOW INDEXES, or add IF EXISTS."),
        )
    return ()


@procedure("DROP CONSTRAINT", "name: String, ifExists: Boolean", "", access="schema")
def drop_constraint(context: Context, name: str, if_exists: bool) -> Iterable[Row]:
    constraints = {rule.name: rule for rule in Rule.all_of(context.graph) if rule.is_constraint}
    if name in constraints:
        _drop(context, constraints[name])
    elif not if_exists:
        raise SchemaError(
            "ConstraintDropFailed",
            f"Unable to drop constraint `{name}`: No such constraint {name}."
            + (did_you_mean(name or "", constraints) or " See SHOW CONSTRAINTS, or add IF EXISTS."),
        )
    return ()


def _asserted(by_label: dict[str, Value] | None, single: str, composite: str) -> Iterator[Rule]:
    for label, entries in (by_label or {}).items():
        for entry in entries if isinstance(entries, list) else [None]:
            keys: list[Value] = entry if isinstance(entry, list) else [entry]
            if not keys or not all(type(key) is str for key in keys):
                raise ProcedureError(
                    f"`{label}` needs a list of property names, or of lists of them, such as "
                    "['id', ['first', 'last']]."
                )
            kind = composite if isinstance(entry, list) else single
            yield Rule(name="", id=0, type=kind, entity="NODE", label=label, properties=keys)


@procedure(
    "apoc.schema.assert",
    "indexes: Map, constraints: Map, dropExisting: Boolean = true",
    "label: Any, key: String, keys: List of String, unique: Boolean, action: String",
    access="schema",
)
def assert_schema(
    context: Context, indexes: Value, constraints: Value, drop_existing: bool
) -> list[Row]:
    """Create these indexes and uniqueness constraints and, unless told not to, drop all others.

    Each map goes from a label to a list of properties. A list among those makes a composite index,
    or a node key.
    """
    wanted = [*_asserted(indexes, "RANGE", "RANGE"), *_asserted(constraints, "UNIQUE", "KEY")]
    actions = []
    for old in Rule.all_of(context.graph):
        others = [new for new in wanted if not _equivalent(new, old)]
        if len(others) < len(wanted) or not (
            drop_existing or old.is_constraint or old.type == "LOOKUP"
        ):
            actions.append((old, "KEPT"))
        elif drop_existing and old.type != "LOOKUP":
            _drop(context, old)
            actions.append((old, "DROPPED"))
        wanted = others
    for rule in wanted:
        _create(context, rule, if_not_exists=True)
        actions.append((rule, "CREATED"))
    return [
        {
            "label": rule.label,
            "key": rule.properties[0] if len(rule.properties) == 1 else None,
            "keys": rule.properties,
            "unique": rule.is_unique,
            "action": action,
        }
        for rule, action in sorted(actions, key=lambda pair: pair[0].is_constraint)
    ]


@procedure("db.awaitIndexes", "timeOutSeconds: Integer = 300", "")
def await_indexes(context: Context, seconds: int) -> Iterable[Row]:
    """Return at once: an index is online as soon as it is created."""
    return ()


@procedure("db.awaitIndex", "indexName: String, timeOutSeconds: Integer = 300", "")
def await_index(context: Context, name: str | None, seconds: int) -> Iterable[Row]:
    """Return at once if the index exists, and fail if it does not."""
    names = [rule.name for rule in Rule.all_of(context.graph) if index_type(rule)]
    if name not in names:
        raise SchemaError(
            "IndexNotFound", f"No such index '{name}'.{did_you_mean(name or '', names)}"
        )
    return ()


@procedure("db.resampleIndex", "indexName: String", "")
def resample_index(context: Context, name: str | None) -> Iterable[Row]:
    """Only check that the index exists: the planner samples the data itself."""
    return await_index(context, name, 0)


@procedure("db.resampleOutdatedIndexes", "", "")
def resample_indexes(context: Context) -> Iterable[Row]:
    """Return at once: the planner samples the data itself."""
    return ()
