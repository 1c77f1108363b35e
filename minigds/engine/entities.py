"""Reading nodes and relationships through vectors: their ids, properties and labels."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from minigds.cypher.syntax import Labels
from minigds.engine.batch import all_rows, compact, integers
from minigds.errors import EntityNotFoundError
from minigds.store.graph import Graph
from minigds.store.state import NODES, TYPES, ColumnKey, Kind
from minigds.values.arrays import (
    NO_ROWS,
    Array,
    Mask,
    Rows,
    arrow_strings,
    as_array,
    as_list,
    offsets_of,
    owners,
    pick,
    ranges,
    stable_order,
)
from minigds.values.lifting import on_arrays
from minigds.values.paths import Paths
from minigds.values.types import (
    NodeRef,
    PathRef,
    RelationshipRef,
    Structured,
    Value,
    VirtualNode,
    VirtualRelationship,
    type_mismatch,
)
from minigds.values.vectors import (
    FEW_ROWS,
    Constant,
    Entities,
    Lists,
    Maps,
    Nodes,
    Plain,
    Primitives,
    Records,
    Relationships,
    Strings,
    Vector,
    vector_of,
)

PROPERTY_KINDS: dict[type, Kind] = {
    NodeRef: "node_property",
    RelationshipRef: "relationship_property",
}
EXISTENCE: dict[type, ColumnKey] = {NodeRef: NODES, RelationshipRef: TYPES}
ENTITY_VECTORS: dict[str, type[Entities]] = {"Node": Nodes, "Relationship": Relationships}


def ids_of(vector: Vector, kind: type[Entities], what: str) -> Rows:
    """The ids of stored nodes or relationships, with -1 for null."""
    if isinstance(vector, kind):
        return vector.ids
    if isinstance(vector, Constant) and vector.size >= FEW_ROWS:
        return np.full(vector.size, ids_of(vector.slice(0, 1), kind, what)[0])
    ids = []
    for value in vector.to_list():
        if value is not None and type(value) is not kind.reference:
            raise type_mismatch(what, f"a stored {kind.__name__[:-1]}", value)
        ids.append(-1 if value is None else value.id)
    return compact(ids)


def split_entities(vector: Vector, what: str) -> Iterator[tuple[type, Rows, Rows]]:
    """For nodes, and for relationships: their reference class, their rows and their ids."""
    if len(vector) >= FEW_ROWS and isinstance(vector := vector.typed(), Entities):
        nulls = vector.nulls()
        rows = all_rows(len(vector)) if nulls is None else np.flatnonzero(~nulls)
        yield vector.reference, rows, vector.ids if nulls is None else vector.ids[rows]
        return
    found: dict[type, tuple[list[int], list[int]]] = {}
    for row, value in enumerate(vector.to_list()):
        if value is not None:
            if type(value) not in EXISTENCE:
                raise type_mismatch(what, "a stored Node or Relationship", value)
            own_rows, ids = found.setdefault(type(value), ([], []))
            own_rows.append(row)
            ids.append(value.id)
    for reference, (own_rows, ids) in found.items():
        yield reference, compact(own_rows), compact(ids)


def require_alive(graph: Graph, reference: type, ids: Rows) -> None:
    """For writes: the entities may have come as parameters, or been deleted since."""
    alive = graph.column(EXISTENCE[reference]).holding(ids)
    if len(alive) < len(ids):
        raise _deleted(reference, min(set(as_list(ids)) - set(as_list(pick(ids, alive)))))


def require_readable(graph: Graph, reference: type, ids: Rows) -> None:
    deleted = graph.deleted.get(EXISTENCE[reference])
    if deleted is not None and len(rows := deleted.holding(ids)):
        raise _deleted(reference, int(ids[rows[0]]))


def _deleted(reference: type, entity_id: int) -> EntityNotFoundError:
    name = reference.__name__.removesuffix("Ref")
    return EntityNotFoundError(f"{name} with id {entity_id} has been deleted.")


def property_value(graph: Graph, subject: Value, key: str) -> Value:
    kind = type(subject)
    if kind is dict:
        return subject.get(key)
    if kind in PROPERTY_KINDS:
        value = graph.lookup((PROPERTY_KINDS[kind], key), [subject.id]).get(subject.id)
        if value is None and graph.deleted:
            require_readable(graph, kind, [subject.id])
        return value
    if isinstance(subject, VirtualNode | VirtualRelationship):
        return subject.properties.get(key)
    if isinstance(subject, Structured):
        return subject.component(key)
    if subject is not None:
        raise type_mismatch(f"`.{key}`", "a Map, Node or Relationship", subject)
    return None


def property_of(graph: Graph, subjects: Vector, key: str) -> Vector:
    if isinstance(subjects, Constant):
        return Constant(property_value(graph, subjects.value, key), subjects.size)
    if isinstance(subjects, Maps):
        return subjects.field(key)
    if isinstance(subjects, Records) and (components := _components(subjects, key)) is not None:
        return components
    if isinstance(subjects, Entities):
        require_readable(graph, subjects.reference, subjects.ids)
        return graph.column((PROPERTY_KINDS[subjects.reference], key)).gather(subjects.ids)
    values = subjects.to_list()
    if not graph.deleted and (ids := _node_ids(values)):
        return graph.lookup(("node_property", key), ids).gather(ids)
    return vector_of([property_value(graph, subject, key) for subject in values])


def _components(records: Records, key: str) -> Vector | None:
    return on_arrays(lambda value: value.component(key), records) if len(records) else None


def _node_ids(values: list[Value]) -> list[int] | None:
    """The ids, if these are all stored nodes."""
    ids = [value.id for value in values if type(value) is NodeRef]
    return ids if len(ids) == len(values) else None


def _distinct(ids: Rows) -> tuple[Rows, Rows | None]:
    """The distinct ids in ascending order and, unless they came so, the index of each in those."""
    if isinstance(ids, list):
        if len(ids) < 2 or (distinct := sorted(set(ids))) == ids:
            return ids, None
        return distinct, [bisect_left(distinct, entity_id) for entity_id in ids]
    return (ids, None) if (ids[1:] > ids[:-1]).all() else np.unique(ids, return_inverse=True)


def stored_columns(graph: Graph, kind: Kind, ids: Rows) -> Iterator[tuple[str, Rows, Vector]]:
    """For distinct ascending ids: each key that some have, their rows, and their values."""
    for key, rows in graph.holders(kind, ids):
        own = ids if len(rows) == len(ids) else pick(ids, rows)
        column = graph.column_at((kind, key), own)
        is_whole = len(own) == column.size_bound() > 1
        yield key, rows, column.between().values if is_whole else column.gather(own)


def stored_properties(graph: Graph, reference: type, ids: Rows) -> list[dict[str, Value]]:
    ids, inverse = _distinct(ids)
    maps: list[dict[str, Value]] = [{} for _ in range(len(ids))]
    for key, rows, values in stored_columns(graph, PROPERTY_KINDS[reference], ids):
        for row, value in zip(as_list(rows), values.to_list(), strict=True):
            maps[row][key] = value.copy() if type(value) is list else value
    return maps if inverse is None else [maps[index].copy() for index in as_list(inverse)]


def _uniform_maps(graph: Graph, entities: Entities) -> Vector | None:
    """The properties as a vector for each key, if all the entities have the same keys."""
    require_readable(graph, entities.reference, entities.ids)
    ids, inverse = _distinct(entities.ids)
    fields = {}
    for key, rows, values in stored_columns(graph, PROPERTY_KINDS[entities.reference], ids):
        if len(rows) < len(ids):
            return None
        fields[key] = values if inverse is None else values.take(inverse)
    return Maps(fields, len(entities), entities.nulls())


def stored_labels(graph: Graph, ids: Rows) -> list[list[str]]:
    ids, inverse = _distinct(ids)
    labels: list[list[str]] = [[] for _ in range(len(ids))]
    for name, rows in graph.holders("label", ids):
        for row in as_list(rows):
            labels[row].append(name)
    return labels if inverse is None else [labels[index].copy() for index in as_list(inverse)]


def stored_names(graph: Graph, kind: Kind, ids: Rows) -> Lists:
    """The labels or the property keys of each id, in order of first use."""
    names, lists = name_codes(graph, kind, ids)
    return Lists(lists.offsets, Strings(arrow_strings(names)).gather(integers(lists.items)))


def name_codes(graph: Graph, kind: Kind, ids: Rows) -> tuple[list[str], Lists]:
    """`stored_names`, dictionary-encoded."""
    distinct, inverse = _distinct(ids)
    holders = dict(graph.holders(kind, distinct))
    rows = np.concatenate([NO_ROWS, *holders.values()])
    numbers = owners(as_array(list(map(len, holders.values()))))
    if len(holders) > 1:
        numbers = numbers[stable_order(rows)]
    counts = np.bincount(rows, minlength=len(distinct))
    if inverse is not None:
        numbers = numbers[ranges(offsets_of(counts)[inverse], counts := counts[inverse])]
    return list(holders), Lists(offsets_of(counts), Primitives(numbers))


def properties_of(graph: Graph, subjects: Vector, what: str) -> Vector:
    """Maps as they are, and the properties of nodes and relationships as maps."""
    if isinstance(subjects, Maps):
        return subjects
    if isinstance(subjects, Entities) and (uniform := _uniform_maps(graph, subjects)) is not None:
        return uniform
    maps, stored = list(subjects.to_list()), [None] * len(subjects)
    for row, subject in enumerate(maps):
        if isinstance(subject, VirtualNode | VirtualRelationship):
            maps[row] = subject.properties
        elif isinstance(subject, NodeRef | RelationshipRef):
            stored[row] = subject  # type: ignore[call-overload]
        elif subject is not None and not isinstance(subject, dict):
            raise type_mismatch(what, "a Map, Node or Relationship", subject)
    for reference, rows, ids in split_entities(Plain(stored), what):
        require_readable(graph, reference, ids)
        for row, found in zip(as_list(rows), stored_properties(graph, reference, ids), strict=True):
            maps[row] = found
    return Plain(maps)


def has_labels(graph: Graph, subjects: Vector, labels: Labels) -> Vector:
    """Test nodes for their labels, and relationships for their type."""
    if isinstance(subjects, Entities):
        return Primitives(_test(graph, subjects.reference, subjects.ids, labels), subjects.nulls())
    values = subjects.to_list()
    if labels.operator == "name" and (ids := _node_ids(values)):
        return vector_of(
            [held is not None for held in graph.label(labels.name).gather(ids).to_list()]
        )
    return vector_of([_test_one(graph, subject, labels) for subject in values])


def _test(graph: Graph, reference: type, ids: Array, labels: Labels) -> Mask:
    if labels.operator == "name" and reference is NodeRef:
        return graph.label(labels.name).contains(ids)
    if labels.operator == "name":
        return has_type(graph, ids, [graph.state.type_codes.get(labels.name, -1)])
    tests = [_test(graph, reference, ids, operand) for operand in labels.operands]
    if labels.operator == "not":
        return ~tests[0]
    if labels.operator == "wildcard" and reference is NodeRef:
        return stored_names(graph, "label", ids).lengths() > 0
    if not tests:
        return graph.column(EXISTENCE[reference]).contains(ids)
    combine = np.all if labels.operator == "all" else np.any
    return combine(np.reshape(tests, (len(tests), len(ids))), axis=0)  # type: ignore[no-any-return]


def has_type(graph: Graph, ids: Array, codes: list[int]) -> Mask:
    types = graph.column(TYPES).gather(ids)
    if isinstance(types, Constant):
        return np.full(len(ids), types.value in codes)
    if isinstance(types, Primitives):
        return np.isin(types.raw, codes) & types.present()
    return np.array([code in codes for code in types.to_list()], bool)


def _test_one(graph: Graph, subject: Value, labels: Labels) -> bool | None:
    if subject is None:
        return None
    if type(subject) in EXISTENCE:
        return bool(_test(graph, type(subject), as_array([subject.id]), labels)[0])
    if not isinstance(subject, VirtualNode | VirtualRelationship):
        raise type_mismatch("a label test", "a Node or Relationship", subject)
    names = subject.labels if isinstance(subject, VirtualNode) else (subject.type,)
    tests = [_test_one(graph, subject, operand) for operand in labels.operands]
    return {
        "name": labels.name in names,
        "wildcard": bool(names),
        "not": not any(tests),
        "all": all(tests),
        "any": any(tests),
    }[labels.operator]


def holds_entities(vector: Vector) -> bool:
    """Whether a node, relationship or path is anywhere inside."""
    if isinstance(vector, Lists):
        return holds_entities(vector.items)
    if isinstance(vector, Maps):
        return any(map(holds_entities, vector.fields.values()))
    if isinstance(vector, Constant):
        return _holds_entity([vector.value])
    if isinstance(vector, Plain):
        return _holds_entity(vector.values)
    return isinstance(vector, Entities | Paths)


def _holds_entity(values: list[Value]) -> bool:
    kinds = set(map(type, values))
    if any(issubclass(kind, NodeRef | RelationshipRef | PathRef) for kind in kinds):
        return True
    return (list in kinds or dict in kinds) and any(
        _holds_entity(value if type(value) is list else list(value.values()))
        for value in values
        if type(value) in (list, dict)
    )


def rows_by_names(names: Vector) -> Iterator[tuple[list[str], Rows]]:
    """Each distinct name or list of names, as a list, and the rows that have it."""
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, group in enumerate(names.to_list()):
        rows.setdefault((group,) if type(group) is str else tuple(group), []).append(row)
    return ((list(group), compact(indexes)) for group, indexes in rows.items())
