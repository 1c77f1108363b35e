"""NumPy idioms that vectors, the store and the engine share, and copy-free bridges to Arrow.

The bridges work on buffers because `pyarrow.array` and `Array.to_numpy` import pandas.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = list[int] | Array
"""Row numbers or ids. A few come as a list, which keeps a small query clear of NumPy."""

NO_ROWS: Array = np.empty(0, np.int64)


def as_array(rows: Rows) -> Array:
    return np.asarray(rows, np.int64)


def as_list(rows: Rows) -> list[int]:
    return rows if isinstance(rows, list) else rows.tolist()


def pick(items: Rows, rows: Rows) -> Rows:
    """`items[rows]`."""
    if isinstance(items, list) and isinstance(rows, list):
        return [items[row] for row in rows]
    return as_array(items)[rows]


def offsets_of(counts: Array | Sequence[int]) -> Array:
    """Where each of consecutive ranges of these lengths starts, and where the last one ends."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def ranges(starts: Array, counts: Array) -> Array:
    """The concatenation of `range(start, start + count)` for each pair."""
    offsets = offsets_of(counts)
    items = np.repeat(starts - offsets[:-1], counts)
    items += np.arange(offsets[-1])
    return items


def owners(counts: Array) -> Array:
    """For consecutive ranges of these lengths, the range that each item is in."""
    return np.repeat(np.arange(len(counts)), counts)


def stable_order(keys: Array) -> Array:
    """A stable argsort of integers from 0 to 2**31.

    Sorting key and position packed in one word is vectorised, and several times faster.
    """
    packed = keys.astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


def sorted_unique(items: Array) -> Array:
    if len(items) < 2 or (items[1:] > items[:-1]).all():
        return items
    items = np.sort(items)
    return items[np.concatenate(([True], items[1:] != items[:-1]))]


def chunks_by_weight(weights: Array, limit: int) -> Iterator[tuple[int, int]]:
    """Cut rows into ranges of at most `limit` total weight; a heavier row stands alone."""
    totals = offsets_of(weights)
    start = 0
    while start < len(weights):
        stop = max(int(np.searchsorted(totals, totals[start] + limit, "right")) - 1, start + 1)
        yield start, stop
        start = stop


def either(left: Mask | None, right: Mask | None) -> Mask | None:
    """The union of two masks, where None is the empty one."""
    if left is None or right is None:
        return right if left is None else left
    return left | right


def narrowed(integers: Array) -> Array:
    """The same integers in the smallest signed type that holds them."""
    if integers.dtype.kind != "i" or not len(integers):
        return integers
    largest = max(int(integers.max()), -int(integers.min()) - 1)
    return integers.astype(np.min_scalar_type(-largest - 1), copy=False)


def validity_buffer(missing: Mask | None) -> pa.Buffer | None:
    return None if missing is None else pa.py_buffer(np.packbits(~missing, bitorder="little"))


def arrow_array(values: Array, missing: Mask | None = None) -> pa.Array:
    """A NumPy array of numbers or booleans as an Arrow array."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffers = [validity_buffer(missing), pa.py_buffer(np.ascontiguousarray(data))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def arrow_strings(texts: Sequence[str | None]) -> pa.Array:
    encoded = [b"" if text is None else text.encode() for text in texts]
    missing = np.array([text is None for text in texts]) if None in texts else None
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    buffers = [validity_buffer(missing), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def _bits(buffer: pa.Buffer, array: pa.Array) -> Mask:
    skipped, start = divmod(array.offset, 8)
    packed = np.frombuffer(buffer, np.uint8, offset=skipped)
    return np.unpackbits(packed, count=start + len(array), bitorder="little")[start:].view(bool)


def numpy_values(array: pa.Array) -> Array:
    """The numbers or booleans of an Arrow array; those under a null are arbitrary."""
    if pa.types.is_boolean(array.type):
        return _bits(array.buffers()[1], array) if len(array) else np.empty(0, bool)
    kind = str(array.type)[0]
    dtype = np.dtype(f"{kind if kind in 'iu' else 'f'}{array.type.byte_width}")
    data = array.buffers()[1] or b""
    return np.frombuffer(data, dtype, len(array), array.offset * dtype.itemsize)


def numpy_nulls(array: pa.Array) -> Mask | None:
    return ~_bits(array.buffers()[0], array) if array.null_count else None


def string_bytes(array: pa.Array) -> tuple[Array, Array]:
    """The offsets and the UTF-8 bytes of an Arrow `large_string` array."""
    _, offsets, data = array.buffers()
    return (
        np.frombuffer(offsets, np.int64, len(array) + 1, array.offset * 8),
        np.frombuffer(data or b"", np.uint8),
    )
