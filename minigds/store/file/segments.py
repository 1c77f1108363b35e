"""Segments: id ranges of a column as Arrow IPC streams, the form in which the file holds them.

A segment is one record batch. Its column `id` is left out when the ids are consecutive, or so
nearly that a bitmap is smaller: one delete must not add an id to thousands of values. Every other
column is named for a Cypher type, such as `Integer` or `List<Float>`, and each row is
non-null in exactly one of them.
"""

from __future__ import annotations

import base64
import functools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from minigds.store.lsm.run import Run
from minigds.values.arrays import (
    Array,
    arrow_array,
    arrow_strings,
    chunks_by_weight,
    narrowed,
    numpy_values,
    string_bytes,
)
from minigds.values.arrow import from_arrow, to_arrow
from minigds.values.concat import scatter
from minigds.values.types import Structured, Value, type_name
from minigds.values.vectors import (
    Constant,
    Lists,
    Plain,
    Primitives,
    Records,
    Strings,
    Vector,
    arrays_of,
    vector_of,
)

MAX_ROWS = 4096
MAX_BYTES = 64 * 1024
_WIDEST_BITMAP = 16  # ids spanned for each value
_MANY_RECORDS = 256  # fewer are converted one by one, which spares importing `pyarrow.compute`
_IPC = pa.ipc.IpcWriteOptions()  # given, so that no environment variable can change the format


def cut(run: Run) -> Iterator[Run]:
    """Cut a run into the ranges that each become a segment."""
    for start in range(0, run.size, MAX_ROWS):
        block = run.slice(start, start + MAX_ROWS)
        if isinstance(block.values, Primitives | Records) or block.size == 1:
            yield block
        else:
            for first, stop in chunks_by_weight(_byte_sizes(block.values), MAX_BYTES):
                yield block.slice(first, stop)


def _byte_sizes(values: Vector) -> Array:
    if isinstance(values, Primitives):
        return np.full(len(values), values.raw.itemsize)
    if isinstance(values, Strings):
        return np.diff(string_bytes(values.array)[0]) + 4
    if isinstance(values, Lists):
        return np.diff(np.append(0, np.cumsum(_byte_sizes(values.items)))[values.offsets]) + 4
    if isinstance(values, Records):
        return np.full(len(values), 8)
    if isinstance(values, Constant):
        return np.full(len(values), _byte_size(values.value))
    return np.array([_byte_size(value) for value in values.to_list()], np.int64)


def _byte_size(value: Value) -> int:
    if isinstance(value, list):
        return 4 + sum(map(_byte_size, value))
    return 4 + len(value) if isinstance(value, str | bytes) else 8


def encode(run: Run) -> pa.Buffer:
    """Consecutive ids with one small value, as of a label or a type, always give the same bytes."""
    values = run.values
    if run.sparse_ids is None and (run.size == 1 or isinstance(values, Constant)):
        value = values.get(0)
        if isinstance(value, int) and 0 <= value < 128:
            return _encode_constant(value, run.size)
    return _encode(run)


@functools.lru_cache(maxsize=256, typed=True)
def _encode_constant(value: int, size: int) -> pa.Buffer:
    return _encode(Run(range(size), Constant(value, size)))


def _encode(run: Run) -> pa.Buffer:
    arrays = _typed_arrays(run.values)
    metadata = None
    if run.sparse_ids is not None and run.stop - run.first <= _WIDEST_BITMAP * run.size:
        present = np.zeros(run.stop - run.first, bool)
        present[run.sparse_ids - run.first] = True
        metadata = {b"ids": base64.b64encode(np.packbits(present).tobytes())}
    elif run.sparse_ids is not None:
        arrays = {"id": arrow_array(narrowed(run.sparse_ids)), **arrays}
    batch = pa.RecordBatch.from_arrays(list(arrays.values()), list(arrays), metadata=metadata)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema, options=_IPC) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def _typed_arrays(values: Vector) -> dict[str, pa.Array]:
    values = arrays_of(values)
    if isinstance(values, Primitives):
        return {_stored_type(values.get(0)): arrow_array(narrowed(values.raw))}
    if isinstance(values, Strings):
        return {"String": values.array}
    if isinstance(values, Lists) and isinstance(values.items, Primitives | Strings):
        return {_stored_type(values.items.slice(0, 1).to_list()): to_arrow(values)}
    if isinstance(values, Records) and len(values) >= _MANY_RECORDS:
        return {values.kind.type_name: _stored_texts(values)}
    by_type: dict[str, list[Value]] = defaultdict(lambda: [None] * len(values))
    for row, value in enumerate(values.to_list()):
        by_type[_stored_type(value)][row] = _primitive(value)
    return {
        name: pa.array(items, pa.binary()) if name == "ByteArray" else to_arrow(Plain(items))
        for name, items in by_type.items()
    }


def _stored_texts(records: Records) -> pa.Array:
    """`Structured.stored` of each value."""
    import pyarrow.compute as pc

    texts = []
    for part in map(arrays_of, records.parts):
        if isinstance(part, Primitives) and part.kind == "f":  # Arrow spells floats otherwise
            texts.append(arrow_strings([None if v is None else str(v) for v in part.to_list()]))
        elif part.present().any():
            texts.append(pc.cast(to_arrow(part), pa.large_string()))
    return pc.binary_join_element_wise(*texts, arrow_strings([" "])[0], null_handling="skip")


def _records(kind: type[Structured], texts: Strings) -> Records:
    """`Structured.from_stored` of each text."""
    import pyarrow.compute as pc

    lists = pc.split_pattern(texts.array, " ")
    offsets, words = numpy_values(lists.offsets), Strings(lists.values)
    parts: list[Vector] = []
    for index, part_type in enumerate(kind.part_types):
        rows = offsets[:-1] + index
        part = words.take_or_null(np.where(rows < offsets[1:], rows, -1))
        if isinstance(part, Strings) and part_type is not str:
            part = from_arrow(part.array.cast(pa.int64() if part_type is int else pa.float64()))
        parts.append(part)
    return Records(kind, parts).compacted()


def _stored_type(value: Value) -> str:
    if isinstance(value, list):
        return f"List<{type_name(value[0]) if value else 'Nothing'}>"
    return type_name(value)


def _primitive(value: Value) -> Value:
    if isinstance(value, list):
        return [_primitive(item) for item in value]
    return value.stored() if isinstance(value, Structured) else value


def decode(first_id: int, data: bytes) -> Run:
    batch = pa.ipc.open_stream(data).read_next_batch()
    arrays = dict(zip(batch.schema.names, batch.columns, strict=True))
    ids: Array | range = range(first_id, first_id + batch.num_rows)
    if "id" in arrays:
        ids = numpy_values(arrays.pop("id")).astype(np.int64)
    elif metadata := batch.schema.metadata:
        bitmap = np.frombuffer(base64.b64decode(metadata[b"ids"]), np.uint8)
        ids = np.flatnonzero(np.unpackbits(bitmap).view(bool)) + first_id
    vectors = [_restored(name, from_arrow(array)) for name, array in arrays.items()]
    if len(vectors) > 1:
        pieces = [(rows := np.flatnonzero(v.present()), v.gather(rows)) for v in vectors]
        return Run(ids, scatter(batch.num_rows, pieces))
    values = vectors[0]
    if isinstance(values, Primitives) and values.kind == "b" and values.raw.all():
        values = Constant(True, len(values))  # a label, which needs no memory beyond its ids
    return Run(ids, values)


def _restored(stored_type: str, values: Vector) -> Vector:
    kind = Structured.by_type_name.get(stored_type.removeprefix("List<").removesuffix(">"))
    if kind is None:
        return values
    if isinstance(values, Lists):
        return Lists(values.offsets, _restored(stored_type, values.items), values.missing)
    if isinstance(values, Strings) and len(values) >= _MANY_RECORDS and values.nulls() is None:
        return _records(kind, values)
    return vector_of([text and kind.from_stored(text) for text in values.to_list()])
