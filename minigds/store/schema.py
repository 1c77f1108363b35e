"""Indexes and constraints, and the checks that keep constraints true."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from minigds.errors import ConstraintError
from minigds.store.graph import Graph
from minigds.store.lsm.column import Column
from minigds.store.state import TYPES, ColumnKey
from minigds.values.arrays import NO_ROWS, Array, Rows, as_array, as_list, pick, sorted_unique
from minigds.values.compare import equals, group_key
from minigds.values.cypher_type import parse_type, type_of
from minigds.values.grouping import group_rows
from minigds.values.text import literal
from minigds.values.types import Value
from minigds.values.vectors import (
    FEW_ROWS,
    Primitives,
    Records,
    Strings,
    Vector,
    arrays_of,
    rows_of,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """An index or a constraint. The database file holds these fields, under these names."""

    name: str
    id: int
    type: str  # RANGE, TEXT, POINT or LOOKUP; or for a constraint UNIQUE, KEY, NOT NULL or TYPED
    entity: str  # NODE or RELATIONSHIP
    label: str  # or relationship type; empty for a LOOKUP index
    properties: list[str]
    property_type: str | None = None

    @classmethod
    def all_of(cls, graph: Graph) -> list[Self]:
        return [cls(name=name, **fields) for name, fields in graph.state.schema.items()]

    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "name"}

    @property
    def is_constraint(self) -> bool:
        return self.type in ("UNIQUE", "KEY", "NOT NULL", "TYPED")

    @property
    def is_unique(self) -> bool:
        return self.type in ("UNIQUE", "KEY")

    @property
    def on_nodes(self) -> bool:
        return self.entity == "NODE"

    @property
    def member_key(self) -> ColumnKey:
        """The column that says to which entities the rule applies."""
        return ("label", self.label) if self.on_nodes else TYPES

    @property
    def property_keys(self) -> list[ColumnKey]:
        if self.on_nodes:
            return [("node_property", name) for name in self.properties]
        return [("relationship_property", name) for name in self.properties]


def check_statement(graph: Graph) -> None:
    """Check the constraints on the entities that the statement changed."""
    changes = graph.statement_changes
    for rule in Rule.all_of(graph):
        keys = (rule.member_key, *rule.property_keys) if rule.is_constraint else ()
        if touched := [changes[key].ids() for key in keys if key in changes]:
            ids = sorted_unique(np.concatenate(touched))
            if problem := violation(graph, rule, ids.tolist() if len(ids) < FEW_ROWS else ids):
                raise ConstraintError(f"{problem}. The constraint `{rule.name}` forbids this.")


def violation(graph: Graph, rule: Rule, changed: Rows | None = None) -> str | None:
    """How the changed entities, or by default any, break a constraint; None if they do not."""
    ids = graph.column(rule.member_key).between().ids() if changed is None else changed
    ids = complete = _members(graph, rule, ids)
    columns = [graph.column(key) for key in rule.property_keys]
    for column in columns:
        complete = pick(complete, column.holding(complete))
    if rule.type in ("KEY", "NOT NULL") and len(complete) < len(ids):
        names = ", ".join(f"`{name}`" for name in rule.properties)
        wanted = f"property {names}" if len(columns) == 1 else f"properties ({names})"
        entity = _entity(rule, np.setdiff1d(ids, complete)[0])
        return f"{entity} with {_label(rule)} must have the {wanted}"
    if not len(complete) or rule.type == "NOT NULL":
        return None
    if rule.property_type is not None:
        return _wrong_type(rule, rule.property_type, complete, columns[0].gather(complete))
    if changed is not None:
        complete = _with_matches(graph, rule, complete, columns)
    for first, second, values in _repeats(complete, [c.gather(complete) for c in columns]):
        if equals(values, values):  # NaN equals nothing, so it repeats nothing
            pairs = zip(rule.properties, values, strict=True)
            held = ", ".join(f"`{name}` = {_value_text(value)}" for name, value in pairs)
            held = f"{_label(rule)} and {'property' if len(values) == 1 else 'properties'} {held}"
            if changed is None:
                return f"Both {_entity(rule, first)} and {_entity(rule, second)} have the {held}"
            earlier = second if first in changed and second not in changed else first
            return f"{_entity(rule, earlier)} already exists with {held}"
    return None


def _members(graph: Graph, rule: Rule, ids: Rows) -> Rows:
    column = graph.column(rule.member_key)
    ids = pick(ids, column.holding(ids))
    if rule.on_nodes or not len(ids):
        return ids
    code, codes = graph.state.type_codes.get(rule.label, -1), column.gather(ids)
    if isinstance(ids, list):
        return [i for i, its_code in zip(ids, codes.to_list(), strict=True) if its_code == code]
    codes = arrays_of(codes)
    matches = (codes.values if isinstance(codes, Primitives) else as_array(codes.to_list())) == code
    return pick(ids, np.flatnonzero(matches))


def _with_matches(graph: Graph, rule: Rule, ids: Rows, columns: list[Column]) -> Rows:
    """Add the possible duplicates: members with an equal value in the most selective column."""
    found: Rows
    if isinstance(ids, list):
        values = [(column, column.gather(ids).to_list()) for column in columns]
        if len(values) > 1:
            values.sort(key=lambda pair: sum(map(pair[0].bound_one, pair[1])))
        column, own = values[0]
        found = sorted({*ids, *(other for value in own for other in column.find_one(value))})
        found = found if len(found) < FEW_ROWS else as_array(found)
    else:
        probes = [(column, _distinct(column.gather(ids))) for column in columns]
        if len(probes) > 1:
            probes.sort(key=lambda pair: int(pair[0].bounds(pair[1]).sum()))
        found = sorted_unique(np.concatenate([ids, probes[0][0].find(probes[0][1])[1]]))
    return ids if len(found) == len(ids) else _members(graph, rule, found)


def _distinct(values: Vector) -> Vector:
    return values.gather(group_rows([values], len(values)).firsts)


def _repeats(ids: Rows, columns: list[Vector]) -> Iterator[tuple[int, int, list[Value]]]:
    """Each id whose values an earlier one has too: the earlier id, the id, and the values."""
    suspects: Array = np.arange(len(ids)) if len(ids) > 1 else NO_ROWS
    if len(ids) >= FEW_ROWS:
        groups = group_rows(columns, len(ids))
        suspects = np.flatnonzero(groups.sizes()[groups.codes] > 1)
    if not len(suspects):
        return
    rows = rows_of([column.gather(suspects) for column in columns], len(suspects))
    seen: dict[object, int] = {}
    for entity_id, row in zip(as_list(pick(ids, suspects)), map(list, rows), strict=True):
        if (first := seen.setdefault(group_key(row), entity_id)) != entity_id:
            yield first, entity_id, row


def _wrong_type(rule: Rule, required: str, ids: Rows, values: Vector) -> str | None:
    if isinstance(values, Primitives | Strings | Records):
        values = values.slice(0, 1)
    declared = parse_type(required)
    for row, value in enumerate(values.to_list()):
        if not declared.holds(value):
            actual = str(type_of(value)).removesuffix(" NOT NULL")
            return (
                f"{_entity(rule, ids[row])} with {_label(rule)} required the property "
                f"`{rule.properties[0]}` to be of type `{required}`, but was of type `{actual}`"
            )
    return None


def _entity(rule: Rule, entity_id: int) -> str:
    return f"{rule.entity.title()}({entity_id})"


def _label(rule: Rule) -> str:
    return f"{'label' if rule.on_nodes else 'type'} `{rule.label}`"


def _value_text(value: Value) -> str:
    return f"'{value}'" if type(value) is str else literal(value)
