"""Memory accounting for the blocking operators, which buffer rows: sorts, aggregations, writes."""

from __future__ import annotations

import sys

from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.values.arrays import string_bytes
from minigds.values.paths import Paths
from minigds.values.types import PathRef, Value
from minigds.values.vectors import (
    FEW_ROWS,
    Entities,
    Lists,
    Maps,
    Plain,
    Primitives,
    Strings,
    Vector,
)

_OBJECT_BYTES = 48
_PATH_GROWTH = _OBJECT_BYTES // 8  # paths that are buffered mostly end up as objects
_BATCH_BYTES = 256
_WORKING_COPIES = 3  # joining and reordering what was buffered


class Buffer:
    def __init__(self, context: Context, what: str) -> None:
        self.batches: list[Batch] = []
        self.size = 0
        self._bytes = 0
        self._context = context
        self._what = what

    def add(self, batch: Batch) -> None:
        self.batches.append(batch)
        self.size += batch.size
        if self.size > batch.size or batch.size >= FEW_ROWS:  # one small batch is not measured
            self._bytes += _BATCH_BYTES + batch.size + sum(map(bytes_of, batch.columns.values()))
            self._context.reserve(_WORKING_COPIES * self._bytes, self._what)

    def release(self) -> list[Batch]:
        batches, self.batches, self.size, self._bytes = self.batches, [], 0, 0
        return batches


def bytes_of(vector: Vector) -> int:
    """An estimate of a vector's size. That of a plain list comes from one sampled value."""
    match vector:
        case Primitives(raw=array) | Entities(ids=array):
            return array.nbytes
        case Strings(array=strings):
            offsets = string_bytes(strings)[0]
            return int(offsets[-1] - offsets[0]) + offsets.nbytes
        case Lists(offsets=offsets, items=items):
            return offsets.nbytes + bytes_of(items)
        case Paths(nodes=nodes, relationships=relationships):
            return _PATH_GROWTH * (bytes_of(nodes) + bytes_of(relationships))
        case Maps(fields=fields):
            return sum(map(bytes_of, fields.values()))
        case Plain(values=values) if values:
            shared = len(values) > 1 and values[0] is values[1]
            return len(values) * (8 if shared else _value_bytes(values[len(values) // 2]))
    return 8 * len(vector)  # a constant, which joining batches may expand


def _value_bytes(value: Value) -> int:
    if isinstance(value, PathRef):
        return 2 * _OBJECT_BYTES * (1 + len(value.nodes))
    if isinstance(value, dict):
        return sys.getsizeof(value) + sum(map(_value_bytes, value.values()))
    if isinstance(value, list) and value:
        return _OBJECT_BYTES + len(value) * _value_bytes(value[0])
    return _OBJECT_BYTES + (len(value) if isinstance(value, str | bytes) else 0)
