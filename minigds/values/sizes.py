"""The memory that vectors take."""

from __future__ import annotations

import sys

from minigds.values.arrays import string_bytes
from minigds.values.paths import Paths
from minigds.values.types import PathRef, Value
from minigds.values.vectors import (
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
