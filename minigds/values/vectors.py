"""Vectors: immutable columns of Cypher values.

Any values can be held as a `Plain` list. The other classes hold values of one type in arrays, so
that shortcuts (vectorised fast paths) can work on them whole. Which class holds a value never
changes what it means.
"""

from __future__ import annotations

import itertools
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa

from minigds.values.arrays import (
    Array,
    Mask,
    Rows,
    arrow_array,
    arrow_strings,
    as_array,
    as_list,
    either,
    narrowed,
    numpy_nulls,
    offsets_of,
    ranges,
    string_bytes,
    validity_buffer,
)
from minigds.values.types import NodeRef, RelationshipRef, Structured, Value

FEW_ROWS = 24
"""Below this many rows, a Python loop beats NumPy's fixed cost per call."""

_MANY_ITEMS = 1 << 22
"""Past this many items, rows that repeat a list share one Python list, in place of copies."""


class Vector:
    """The base class. It is no ABC, which would slow every `isinstance` on the hot path."""

    __slots__ = ()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def get(self, row: int) -> Value: ...

    @abstractmethod
    def to_list(self) -> list[Value]:
        """The values. The caller must not change the list."""

    @abstractmethod
    def nulls(self) -> Mask | None:
        """Which rows are null; None, never an empty mask, if none is."""

    @abstractmethod
    def slice(self, start: int, stop: int) -> Vector: ...

    @abstractmethod
    def masked(self, missing: Mask) -> Vector:
        """This vector with null in the rows marked."""

    @abstractmethod
    def gather(self, rows: Array) -> Vector: ...

    def take(self, rows: Rows) -> Vector:
        if isinstance(rows, list):
            return Plain(self.get_each(rows))
        return self.gather(rows)

    def get_each(self, rows: list[int]) -> list[Value]:
        return list(map(self.get, rows))

    def take_or_null(self, rows: Array) -> Vector:
        """Like `take`, with null for a row number of -1."""
        missing = rows < 0
        if not missing.any():
            return self.gather(rows)
        if missing.all():
            return Constant(None, len(rows))
        return self.gather(np.maximum(rows, 0)).masked(missing)

    def present(self) -> Mask:
        nulls = self.nulls()
        return np.ones(len(self), bool) if nulls is None else ~nulls

    def typed(self) -> Vector:
        """The same values in arrays, if they are of one type that has such a form."""
        return self


class Plain(Vector):
    __slots__ = ("values",)

    def __init__(self, values: list[Value]) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def get(self, row: int) -> Value:
        return self.values[row]

    def to_list(self) -> list[Value]:
        return self.values

    def nulls(self) -> Mask | None:
        return _null_mask(self.values)

    def slice(self, start: int, stop: int) -> Vector:
        return Plain(self.values[start:stop])

    def masked(self, missing: Mask) -> Vector:
        pairs = zip(self.values, missing.tolist(), strict=True)
        return Plain([None if hidden else value for value, hidden in pairs])

    def gather(self, rows: Array) -> Vector:
        return self.take(rows)

    def take(self, rows: Rows) -> Vector:
        values = self.values
        return Plain([values[row] for row in as_list(rows)])

    def typed(self) -> Vector:
        return _typed(self.values) or self


class Constant(Vector):
    __slots__ = ("size", "value")

    def __init__(self, value: Value, size: int) -> None:
        self.value = value
        self.size = size

    def __len__(self) -> int:
        return self.size

    def get(self, row: int) -> Value:
        return self.value

    def to_list(self) -> list[Value]:
        return [self.value] * self.size

    def nulls(self) -> Mask | None:
        return np.ones(self.size, bool) if self.value is None else None

    def slice(self, start: int, stop: int) -> Vector:
        return Constant(self.value, max(min(stop, self.size) - start, 0))

    def masked(self, missing: Mask) -> Vector:
        return self if self.value is None else self.spread().masked(missing)

    def gather(self, rows: Array) -> Vector:
        return self.take(rows)

    def take(self, rows: Rows) -> Vector:
        return Constant(self.value, len(rows))

    def get_each(self, rows: list[int]) -> list[Value]:
        return [self.value] * len(rows)

    def spread(self) -> Vector:
        """Broadcast: the value once for each row, in arrays if its type has such a form."""
        one = Plain([self.value]).typed()
        if isinstance(one, Primitives):
            return Primitives(np.broadcast_to(one.raw, self.size))
        return Plain(self.to_list()) if self.value is None else one.take(np.zeros(self.size, int))


class _Nullable(Vector):
    """A vector that marks its nulls in a mask of its own."""

    __slots__ = ("missing",)
    missing: Mask | None

    def nulls(self) -> Mask | None:
        return self.missing

    def _missing_at(self, rows: Array | slice) -> Mask | None:
        return None if self.missing is None else self.missing[rows]

    def _with_nulls(self, values: list[Value]) -> list[Value]:
        if self.missing is not None:
            for row in np.flatnonzero(self.missing).tolist():
                values[row] = None
        return values


class Primitives(_Nullable):
    """Integers, floats or booleans. `raw` may be narrower than the 64 bits of `values`."""

    __slots__ = ("raw",)
    _WIDE: ClassVar[dict[str, type]] = {"i": np.int64, "u": np.int64, "f": np.float64, "b": bool}

    def __init__(self, raw: Array, missing: Mask | None = None) -> None:
        self.raw = raw
        self.missing = _if_any(missing)

    @property
    def values(self) -> Array:
        return self.raw.astype(self._WIDE[self.raw.dtype.kind], copy=False)

    @property
    def kind(self) -> str:
        """`i`, `f` or `b`."""
        return self.raw.dtype.kind.replace("u", "i")

    def __len__(self) -> int:
        return len(self.raw)

    def get(self, row: int) -> Value:
        return None if self.missing is not None and self.missing[row] else self.raw.item(row)

    def get_each(self, rows: list[int]) -> list[Value]:
        return list(map(self.raw.item if self.missing is None else self.get, rows))

    def to_list(self) -> list[Value]:
        return self._with_nulls(self.raw.tolist())

    def slice(self, start: int, stop: int) -> Vector:
        return Primitives(self.raw[start:stop], self._missing_at(np.s_[start:stop]))

    def masked(self, missing: Mask) -> Vector:
        return Primitives(self.raw, either(self.missing, missing))

    def gather(self, rows: Array) -> Vector:
        return Primitives(self.raw[rows], self._missing_at(rows))


class Strings(Vector):
    """An Arrow `large_string` array."""

    __slots__ = ("_bytes", "array")

    def __init__(self, array: pa.Array) -> None:
        self.array = array
        self._bytes: tuple[memoryview, memoryview] | None = None

    def __reduce__(self) -> tuple[type[Strings], tuple[pa.Array]]:
        return Strings, (self.array,)

    def __len__(self) -> int:
        return len(self.array)

    def get(self, row: int) -> Value:
        return self.get_each([row])[0]

    def get_each(self, rows: list[int]) -> list[Value]:
        if self._bytes is None:
            if self.array.null_count:
                return [self.array[row].as_py() for row in rows]
            offset_array, byte_array = string_bytes(self.array)
            self._bytes = offset_array.data, byte_array.data
        offsets, data = self._bytes  # several times quicker than through an Arrow scalar
        return [data[offsets[row] : offsets[row + 1]].tobytes().decode() for row in rows]

    def to_list(self) -> list[Value]:
        return self.array.to_pylist()  # type: ignore[no-any-return]

    def nulls(self) -> Mask | None:
        return numpy_nulls(self.array)

    def slice(self, start: int, stop: int) -> Vector:
        return Strings(self.array[start:stop])

    def masked(self, missing: Mask) -> Vector:
        _, offsets, data = self.array.buffers()
        validity = validity_buffer(either(self.nulls(), missing))
        buffers = [validity, offsets.slice(self.array.offset * 8), data]
        return Strings(pa.Array.from_buffers(pa.large_string(), len(self), buffers))

    def gather(self, rows: Array) -> Vector:
        return Strings(self.array.take(arrow_array(rows)))


class Entities(Vector):
    """Stored nodes or relationships by id, with -1 for null."""

    __slots__ = ("ids",)
    reference: ClassVar[type[NodeRef | RelationshipRef]]

    def __init__(self, ids: Array) -> None:
        self.ids = ids

    @classmethod
    def of(cls, ids: Rows) -> Vector:
        if isinstance(ids, list):
            reference = cls.reference
            return Plain([None if i < 0 else reference(i) for i in ids])
        return cls(as_array(ids))

    def __len__(self) -> int:
        return len(self.ids)

    def get(self, row: int) -> Value:
        entity_id = self.ids.item(row)
        return None if entity_id < 0 else self.reference(entity_id)

    def to_list(self) -> list[Value]:
        return self.of(self.ids.tolist()).to_list()

    def nulls(self) -> Mask | None:
        return self.ids < 0 if len(self.ids) and self.ids.min() < 0 else None

    def slice(self, start: int, stop: int) -> Self:
        return type(self)(self.ids[start:stop])

    def masked(self, missing: Mask) -> Self:
        return type(self)(np.where(missing, -1, self.ids))

    def gather(self, rows: Array) -> Self:
        return type(self)(self.ids[rows])


class Nodes(Entities):
    __slots__ = ()
    reference = NodeRef


class Relationships(Entities):
    __slots__ = ()
    reference = RelationshipRef


class Lists(_Nullable):
    """Row `i` is `items[offsets[i]:offsets[i + 1]]`. The offsets run from 0 to `len(items)`."""

    __slots__ = ("items", "offsets")

    def __init__(self, offsets: Array, items: Vector, missing: Mask | None = None) -> None:
        self.offsets = offsets
        self.items = items
        self.missing = _if_any(missing)

    @classmethod
    def of_matrix(cls, matrix: Array, missing: Mask | None = None) -> Lists:
        offsets = np.arange(len(matrix) + 1) * matrix.shape[1]
        return cls(offsets, Primitives(matrix.reshape(-1)), missing)

    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def matrix(self) -> Array | None:
        """The items as rows of a matrix, without a copy, if they are numbers and fill one."""
        items = self.items
        if not isinstance(items, Primitives) or items.missing is not None or not len(items):
            return None
        width = int(self.offsets[1])
        if width * len(self) != len(items) or (self.lengths() != width).any():
            return None
        return items.raw.reshape(-1, width)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def get(self, row: int) -> Value:
        if self.missing is not None and self.missing[row]:
            return None
        return self.items.slice(self.offsets.item(row), self.offsets.item(row + 1)).to_list()

    def to_list(self) -> list[Value]:
        items = self.items.to_list()
        return self._with_nulls([items[a:b] for a, b in itertools.pairwise(self.offsets.tolist())])

    def slice(self, start: int, stop: int) -> Vector:
        offsets = self.offsets[min(start, len(self)) : stop + 1]
        items = self.items.slice(offsets.item(0), offsets.item(-1))
        return Lists(offsets - offsets[0], items, self._missing_at(np.s_[start:stop]))

    def masked(self, missing: Mask) -> Vector:
        return Lists(self.offsets, self.items, either(self.missing, missing))

    def gather(self, rows: Array) -> Vector:
        starts = self.offsets[rows]
        lengths = self.offsets[1:][rows] - starts
        if lengths.sum() > max(_MANY_ITEMS, 2 * len(self.items)):
            distinct, inverse = np.unique(rows, return_inverse=True)
            return Plain(self.gather(distinct).to_list()).gather(inverse)
        # `matrix()` reads every offset, so it is worth calling only for a large gather.
        if len(rows) * 64 > len(self) and (matrix := self.matrix()) is not None:
            return Lists.of_matrix(matrix[rows], self._missing_at(rows))
        items = self.items.gather(ranges(starts, lengths))
        return Lists(offsets_of(lengths), items, self._missing_at(rows))


class Maps(_Nullable):
    """Maps that all have the same keys, as one vector for each key."""

    __slots__ = ("fields", "size")

    def __init__(self, fields: dict[str, Vector], size: int, missing: Mask | None = None) -> None:
        self.fields = fields
        self.size = size
        self.missing = _if_any(missing)

    def field(self, key: str) -> Vector:
        if key not in self.fields:
            return Constant(None, self.size)
        return self.fields[key] if self.missing is None else self.fields[key].masked(self.missing)

    def __len__(self) -> int:
        return self.size

    def get(self, row: int) -> Value:
        if self.missing is not None and self.missing[row]:
            return None
        return {key: field.get(row) for key, field in self.fields.items()}

    def to_list(self) -> list[Value]:
        rows = rows_of(list(self.fields.values()), self.size)
        return self._with_nulls([dict(zip(self.fields, row, strict=True)) for row in rows])

    def slice(self, start: int, stop: int) -> Vector:
        fields = {key: field.slice(start, stop) for key, field in self.fields.items()}
        size = max(min(stop, self.size) - start, 0)
        return Maps(fields, size, self._missing_at(np.s_[start:stop]))

    def masked(self, missing: Mask) -> Vector:
        return Maps(self.fields, self.size, either(self.missing, missing))

    def gather(self, rows: Array) -> Vector:
        fields = {key: field.gather(rows) for key, field in self.fields.items()}
        return Maps(fields, len(rows), self._missing_at(rows))


class Records(_Nullable):
    """Temporal values or points of one type, as a vector for each of `Structured.parts`."""

    __slots__ = ("kind", "parts")

    def __init__(
        self, kind: type[Structured], parts: Sequence[Vector], missing: Mask | None = None
    ) -> None:
        self.kind = kind
        self.parts = parts
        self.missing = _if_any(missing)

    def compacted(self) -> Records:
        """The same values in less memory: a date, for one, has only its days."""
        return Records(self.kind, list(map(_compacted, self.parts)), self.missing)

    def sort_keys(self) -> list[Vector]:
        """Vectors without nulls that order the values lexicographically, as ORDER BY does."""
        parts = map(_filled, self.parts, self.kind.part_types)
        return [
            Primitives(key)
            if isinstance(key, np.ndarray)
            else (key if isinstance(key, Vector) else Constant(key, len(self)))
            for key in self.kind.order_of(*parts)
        ]

    def __len__(self) -> int:
        return len(self.parts[0])

    def get(self, row: int) -> Value:
        if self.missing is not None and self.missing[row]:
            return None
        return self.kind.from_parts(*[part.get(row) for part in self.parts])

    def to_list(self) -> list[Value]:
        return self._with_nulls(list(map(self.kind.from_parts, *(p.to_list() for p in self.parts))))

    def slice(self, start: int, stop: int) -> Vector:
        parts = [part.slice(start, stop) for part in self.parts]
        return Records(self.kind, parts, self._missing_at(np.s_[start:stop]))

    def masked(self, missing: Mask) -> Vector:
        return Records(self.kind, self.parts, either(self.missing, missing))

    def gather(self, rows: Array) -> Vector:
        return Records(self.kind, [p.gather(rows) for p in self.parts], self._missing_at(rows))


def _compacted(part: Vector) -> Vector:
    if isinstance(part, Constant) or not len(part):
        return part
    if not part.present().any():
        return Constant(None, len(part))
    if isinstance(part, Primitives) and part.kind == "i":
        same = part.raw.min() == part.raw.max()
        return Constant(part.get(0), len(part)) if same else Primitives(narrowed(part.raw))
    if isinstance(part, Strings) and (first := part.get(0)) is not None:
        is_same = part.array.equals(pa.repeat(part.array[0], len(part)))
        return Constant(first, len(part)) if is_same else part
    return part


def _filled(part: Vector, kind: type) -> Value:
    """A part as an array, a scalar or Strings, with 0 or the empty string for null."""
    if isinstance(part, Constant):
        return kind() if part.value is None else part.value
    if isinstance(part := part.typed(), Primitives):
        return part.values if part.missing is None else np.where(part.missing, 0, part.values)
    if isinstance(part, Strings):
        return Strings(part.array.fill_null(arrow_strings([""])[0]))
    return kind()


def rows_of(vectors: Sequence[Vector], size: int) -> list[tuple[Value, ...]]:
    if not vectors:
        return [()] * size
    return list(zip(*[vector.to_list() for vector in vectors], strict=True))


def vector_of(values: list[Value]) -> Vector:
    """The best form for these values: arrays if there are enough of them, and of one type."""
    return Plain(values) if len(values) < FEW_ROWS else Plain(values).typed()


def arrays_of(vector: Vector) -> Vector:
    """Like `Vector.typed`, but spreads a constant too."""
    return vector.spread() if isinstance(vector, Constant) else vector.typed()


def _null_mask(values: list[Value]) -> Mask | None:
    missing = [value is None for value in values]
    return np.array(missing) if True in missing else None


def _if_any(missing: Mask | None) -> Mask | None:
    return missing if missing is not None and missing.any() else None


def _typed(values: list[Value]) -> Vector | None:
    kinds = set(map(type, values))
    missing = _null_mask(values) if type(None) in kinds else None
    kinds.discard(type(None))
    if len(kinds) != 1:
        return None
    kind = kinds.pop()
    if kind is str:
        return Strings(arrow_strings(values))
    if kind in (int, float, bool):
        filled = values if missing is None else [0 if v is None else v for v in values]
        return Primitives(np.array(filled, np.int64 if kind is int else kind), missing)
    if kind in (NodeRef, RelationshipRef):
        ids = np.array([-1 if value is None else value.id for value in values], np.int64)
        return Nodes(ids) if kind is NodeRef else Relationships(ids)
    if issubclass(kind, Structured):
        filler = next(value for value in values if value is not None).parts()
        parts = zip(*[filler if v is None else v.parts() for v in values], strict=True)
        return Records(kind, [Plain(list(part)).typed() for part in parts], missing).compacted()
    if kind is list:
        lists = [value or () for value in values]
        offsets = offsets_of(list(map(len, lists)))
        if offsets[-1] > _MANY_ITEMS and 2 * len(set(map(id, filter(None, lists)))) < len(lists):
            return None
        return Lists(offsets, Plain(list(itertools.chain.from_iterable(lists))).typed(), missing)
    if kind is dict and missing is None and len(set(map(tuple, values))) == 1:
        fields = {key: Plain([value[key] for value in values]).typed() for key in values[0]}
        return Maps(fields, len(values))
    return None
