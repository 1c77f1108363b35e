"""Memory accounting for results: their size as Python objects, estimated before any is built."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.engine.entities import stored_labels, stored_properties
from minigds.engine.materialise import SCALARS, materialise
from minigds.errors import LimitError
from minigds.jobs import byte_text
from minigds.store.graph import Graph
from minigds.store.state import SOURCES, TARGETS
from minigds.values.arrays import Array, sorted_unique
from minigds.values.entities import Origin
from minigds.values.paths import Paths
from minigds.values.sizes import bytes_of
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value
from minigds.values.vectors import (
    Constant,
    Entities,
    Lists,
    Maps,
    Plain,
    Primitives,
    Records,
    Strings,
    Vector,
)

POINTER_BYTES = 8
LIST_BYTES = 64
_NUMBER_BYTES = 32
_STRING_BYTES = 56
_RECORD_BYTES = 160
# Measured, with the sets and lists that are needed only while the objects are built.
_REFERENCE_BYTES = 96
_NODE_BYTES = 480
_RELATIONSHIP_BYTES = 250
_PATH_BYTES = 300

_FEW_ENTITIES = 256  # fewer than this are too small to be worth estimating
_SAMPLE = 64


@dataclass(slots=True)
class Allowance:
    """The memory limit that still applies while the caller reads a finished statement's rows."""

    limit: int
    taken: float  # by nodes, relationships and other objects that the result holds

    def reserve(self, size: float, rows: Batch, what: str) -> None:
        if size + self.taken < self.limit / 1024:
            return
        size += self.taken + sum(map(bytes_of, rows.columns.values()))
        if size > self.limit:
            raise LimitError(
                f"The statement has run, but {what} needs about {byte_text(size)}, over the memory "
                f"limit of {byte_text(self.limit)}. Iterate over the result, ask for less, or "
                "raise `memory_limit`."
            )


def admit(context: Context, rows: Batch, origin: Origin) -> Allowance:
    """Materialise the rows in place, unless their entities would not fit the memory limit."""
    size, compound = 0.0, []
    for name, vector in rows.columns.items():
        if type(vector) is not Plain or not SCALARS.issuperset(map(type, vector.values)):
            size += _materialised_bytes(context.graph, vector)
            compound.append(name)
    if compound:
        context.reserve(size, "The result")
        for name in compound:
            rows.columns[name] = materialise(context.graph, rows.columns[name], origin)
    return Allowance(context.settings.memory_limit, size)


def object_bytes(vector: Vector) -> int:
    """The size of the Python objects that `to_list` makes."""
    match vector:
        case Plain(values=values):
            return len(values) * POINTER_BYTES
        case Primitives():
            return len(vector) * (POINTER_BYTES + _NUMBER_BYTES * (vector.kind != "b"))
        case Strings():
            return len(vector) * _STRING_BYTES + bytes_of(vector)
        case Records():
            return len(vector) * _RECORD_BYTES
        case Lists(items=items):
            return len(vector) * LIST_BYTES + len(items) * POINTER_BYTES + object_bytes(items)
        case Maps(fields=fields):
            return len(vector) * sys.getsizeof(fields) + sum(map(object_bytes, fields.values()))
    return len(vector) * POINTER_BYTES


def copied_bytes(value: Value) -> int:
    """The size of a copy of a value: its lists and dicts, as numbers and strings are shared."""
    if isinstance(value, list | dict):
        items = list(value.values()) if isinstance(value, dict) else value
        sample = items[:: len(items) // _SAMPLE + 1]
        inner = sum(map(copied_bytes, sample)) * len(items) // max(len(sample), 1)
        return sys.getsizeof(value) + inner
    return 0


def _materialised_bytes(graph: Graph, vector: Vector) -> float:
    """Within a column, each node and relationship is built once, however many rows have it."""
    match vector:
        case Primitives() | Strings() | Records():
            return 0
        case Lists(items=items):
            return _materialised_bytes(graph, items)
        case Maps(fields=fields):
            return sum(_materialised_bytes(graph, field) for field in fields.values())
        case Entities(ids=ids):
            found = (ids, ()) if vector.reference is NodeRef else ((), ids)
            return len(ids) * _REFERENCE_BYTES + _entity_bytes(graph, *found)
        case Paths(
            nodes=Lists(items=Entities(ids=nodes)), relationships=Lists(items=Entities(ids=ids))
        ):
            references = (len(nodes) + len(ids)) * _REFERENCE_BYTES
            return len(vector) * _PATH_BYTES + references + _entity_bytes(graph, nodes, ids)
    values, times = (
        ([vector.value], len(vector)) if isinstance(vector, Constant) else (vector.to_list(), 1)
    )
    if SCALARS.issuperset(map(type, values)):
        return 0
    collector = _EntityCollector()
    return times * collector.weigh(values) + _entity_bytes(
        graph, collector.nodes, collector.relationships
    )


class _EntityCollector:
    """Finds the entities in plain values, and weighs the copies of their lists and maps."""

    def __init__(self) -> None:
        self.nodes: list[int] = []
        self.relationships: list[int] = []
        self._known: dict[int, int] = {}  # many rows may share one long list

    def weigh(self, values: Iterable[Value]) -> int:
        size = 0
        for value in values:
            kind = type(value)
            if kind is NodeRef:
                self.nodes.append(value.id)
            elif kind is RelationshipRef:
                self.relationships.append(value.id)
            elif kind is PathRef:
                steps = value.nodes + value.relationships
                size += _PATH_BYTES + POINTER_BYTES * len(steps) + self.weigh(steps)
            elif kind is list or kind is dict:
                if (own := self._known.get(id(value))) is None:
                    own = sys.getsizeof(value) + self.weigh(
                        value if kind is list else value.values()
                    )
                    if own > _SAMPLE * POINTER_BYTES:
                        self._known[id(value)] = own
                size += own
        return size


def _entity_bytes(graph: Graph, nodes: Collection[int], relationships: Collection[int]) -> float:
    if len(nodes) + len(relationships) < _FEW_ENTITIES:
        return 0
    edges = _distinct(relationships)
    ends = [graph.ends(key, edges) for key in (SOURCES, TARGETS) if len(edges)]
    ids = _distinct(np.concatenate([np.asarray(part, np.int64) for part in (nodes, *ends)]))
    size = len(ids) * _NODE_BYTES + len(edges) * _RELATIONSHIP_BYTES
    for reference, own in ((NodeRef, ids), (RelationshipRef, edges)):
        if len(sample := own[:: len(own) // _SAMPLE + 1]):
            weight = sum(map(_whole_bytes, stored_properties(graph, reference, sample)))
            if reference is NodeRef:
                weight += sum(map(sys.getsizeof, stored_labels(graph, sample)))
            size += weight * len(own) // len(sample)
    return size


def _distinct(ids: Collection[int]) -> Array:
    distinct = sorted_unique(np.asarray(ids, np.int64))
    return distinct[np.searchsorted(distinct, 0) :]  # -1 is null


def _whole_bytes(value: Value) -> int:
    inner = value.values() if type(value) is dict else value if type(value) is list else ()
    return sys.getsizeof(value) + sum(map(_whole_bytes, inner))
