"""Vectors to and from Arrow arrays."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from minigds.values.arrays import arrow_array, numpy_nulls, numpy_values, validity_buffer
from minigds.values.vectors import Lists, Maps, Plain, Primitives, Strings, Vector, arrays_of


def to_arrow(vector: Vector) -> pa.Array | None:
    """The vector as an Arrow array; None unless its values are of one type that Arrow has."""
    match arrays_of(vector):
        case Primitives(raw=raw, missing=missing):
            return arrow_array(raw, missing)
        case Strings(array=array):
            return array
        case Lists(offsets=offsets, items=items, missing=missing):
            if (child := to_arrow(items)) is None:
                return None
            buffers = [validity_buffer(missing), pa.py_buffer(np.ascontiguousarray(offsets))]
            kind = pa.large_list(child.type)
            return pa.Array.from_buffers(kind, len(vector), buffers, children=[child])
        case Maps(fields=fields, missing=missing) if fields:
            children = [to_arrow(field) for field in fields.values()]
            if any(child is None for child in children):
                return None
            mask = None if missing is None else arrow_array(missing)
            return pa.StructArray.from_arrays(children, list(fields), mask=mask)
    return None if vector.present().any() else pa.nulls(len(vector))


def from_arrow(array: pa.Array) -> Vector:
    """An Arrow array of numbers, booleans, strings, lists or structs as a vector."""
    kind = array.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return Primitives(numpy_values(array), numpy_nulls(array))
    if pa.types.is_large_string(kind):
        return Strings(array)
    if pa.types.is_string(kind):
        return Strings(array.cast(pa.large_string()))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        offsets = numpy_values(array.offsets).astype(np.int64)
        items = from_arrow(array.values[int(offsets[0]) : int(offsets[-1])])
        return Lists(offsets - offsets[0], items, numpy_nulls(array))
    if pa.types.is_struct(kind):
        fields = {field.name: from_arrow(array.field(i)) for i, field in enumerate(kind)}
        return Maps(fields, len(array), numpy_nulls(array))
    return Plain(array.to_pylist())
