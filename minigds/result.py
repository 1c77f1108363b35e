"""What a statement returns, shaped like the official driver's result."""

from __future__ import annotations

import contextlib
import html
import itertools
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pyarrow as pa

from minigds.cypher.signatures import Access
from minigds.engine.batch import Batch
from minigds.engine.context import Counters
from minigds.engine.result_size import (
    LIST_BYTES,
    POINTER_BYTES,
    Allowance,
    copied_bytes,
    object_bytes,
)
from minigds.errors import ResultError, did_you_mean
from minigds.values.arrays import Array
from minigds.values.arrow import to_arrow
from minigds.values.entities import Node, Path, Relationship
from minigds.values.text import to_text
from minigds.values.types import Structured, Value
from minigds.values.vectors import Lists, Plain, Primitives, Strings, Vector, arrays_of, rows_of

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 4096
_SAMPLED_ROWS = 32
_EXACT_IN_FLOATS = 2**53
_HTML_ROWS = 100
_HTML_CHARACTERS = 500  # of a cell


class Record(tuple[Value, ...]):
    """One row, indexed by column name or by position."""

    __slots__ = ()
    _indexes: ClassVar[dict[str, int]] = {}

    def __getitem__(self, key: Any) -> Value:
        if isinstance(key, str) and key not in self._indexes:
            raise KeyError(f"No column `{key}`.{did_you_mean(key, self._indexes)}")
        return super().__getitem__(self._indexes[key] if isinstance(key, str) else key)

    def get(self, key: str, default: Value = None) -> Value:
        return self[key] if key in self._indexes else default

    def keys(self) -> list[str]:
        return list(self._indexes)

    def value(self, key: str | int = 0) -> Value:
        return self[key]

    def values(self, *keys: str | int) -> list[Value]:
        return [self[key] for key in keys] if keys else list(self)

    def items(self) -> list[tuple[str, Value]]:
        return list(zip(self._indexes, self, strict=True))

    def data(self, *keys: str) -> dict[str, Value]:
        """A dict in which nodes are dicts too, as in the official driver."""
        return {key: _as_data(self[key]) for key in keys or self._indexes}

    def __repr__(self) -> str:
        return f"<Record {' '.join(f'{key}={value!r}' for key, value in self.items())}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _record, (tuple(self._indexes), tuple(self))


_record_classes: dict[tuple[str, ...], type[Record]] = {}
_MOST_RECORD_CLASSES = 1024


def _record_class(keys: tuple[str, ...]) -> type[Record]:
    """The keys live in a subclass, so that a record is no larger than a tuple."""
    if (known := _record_classes.get(keys)) is None:
        if len(_record_classes) > _MOST_RECORD_CLASSES:
            _record_classes.clear()
        indexes = {key: index for index, key in enumerate(keys)}
        known = _record_classes[keys] = type(
            "Record", (Record,), {"__slots__": (), "_indexes": indexes}
        )
    return known


def _record(keys: tuple[str, ...], values: tuple[Value, ...]) -> Record:
    return _record_class(keys)(values)


def _as_data(value: Value) -> Value:
    match value:
        case Relationship():
            return dict(value.start_node), value.type, dict(value.end_node)
        case Path():
            hops = zip(value.relationships, value.nodes[1:], strict=True)
            return [
                dict(value.start_node),
                *(x for step, node in hops for x in (step.type, dict(node))),
            ]
        case Node() | dict():
            return {key: _as_data(item) for key, item in value.items()}
        case list():
            return [_as_data(item) for item in value]
    return value


@dataclass(slots=True)
class Summary:
    query: str
    counters: Counters
    access: Access
    seconds: float
    plan: str | None = None  # for EXPLAIN and PROFILE
    profiled: bool = False


class Result:
    """The rows of a statement that has run to its end. They can be read any number of times."""

    def __init__(self, rows: Batch, summary: Summary, allowance: Allowance | None = None) -> None:
        self.batch = rows
        self._allowance = allowance
        self._summary = summary

    def keys(self) -> list[str]:
        return list(self.batch.columns)

    def __len__(self) -> int:
        return self.batch.size

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Record]:
        record = _record_class(tuple(self.batch.columns))
        for piece in self._pieces(self.batch):
            yield from map(record, rows_of(list(piece.columns.values()), piece.size))

    def _pieces(self, rows: Batch) -> Iterator[Batch]:
        """Batches of rows whose objects take only a small part of the memory limit."""
        for piece in rows.pieces(_ROWS_AT_ONCE):
            size = sum(map(object_bytes, piece.columns.values()))
            if self._allowance and piece.size > 1 and size > self._allowance.limit / 8:
                for half in piece.pieces((piece.size + 1) // 2):
                    yield from self._pieces(half)
            else:
                self._reserve(size, "one row")
                yield piece

    def _reserve(self, size: float, what: str) -> None:
        if self._allowance is not None:
            self._allowance.reserve(size, self.batch, what)

    def _copied_bytes(self, vectors: Iterable[Vector]) -> float:
        """The size of a copy in which entities are dicts, estimated from a sample of the rows."""
        rows = range(0, len(self), len(self) // _SAMPLED_ROWS + 1)
        size = 0
        for vector in vectors:
            size += object_bytes(vector)
            if len(self) > _SAMPLED_ROWS and not isinstance(vector, Primitives | Strings):
                sample = (copied_bytes(_as_data(vector.get(row))) for row in rows)
                size += sum(sample) * len(self) // len(rows)
        return size

    def _column(self, key: str | int) -> Vector:
        keys = self.keys()
        if key not in (keys if isinstance(key, str) else range(-len(keys), len(keys))):
            raise ResultError(f"The result has no column {key!r}.{did_you_mean(str(key), keys)}")
        return self.batch.columns[key if isinstance(key, str) else keys[key]]

    def value(self, key: str | int = 0) -> list[Value]:
        """One column."""
        vector = self._column(key)
        self._reserve(object_bytes(vector) + POINTER_BYTES * len(self), "value()")
        return list(vector.to_list())

    def values(self, *keys: str | int) -> list[list[Value]]:
        """The rows as lists, with all columns or just these."""
        vectors = list(map(self._column, keys) if keys else self.batch.columns.values())
        lists = len(self) * (LIST_BYTES + POINTER_BYTES * (1 + len(vectors)))
        self._reserve(lists + sum(map(object_bytes, vectors)), "values()")
        return list(map(list, zip(*[vector.to_list() for vector in vectors], strict=True)))

    def data(self, *keys: str) -> list[dict[str, Value]]:
        """The rows as dicts."""
        wanted = {k: v for k, v in self.batch.columns.items() if k in keys or not keys}
        dicts = len(self) * sys.getsizeof(wanted)
        self._reserve(dicts + self._copied_bytes(wanted.values()), "data()")
        return [record.data(*keys) for record in self]

    def single(self, strict: bool = False) -> Record | None:
        """The only row. With none it gives None, and with more it warns, unless `strict`."""
        if len(self) != 1:
            message = f"Expected a result with a single record, but found {len(self)}."
            if strict:
                raise ResultError(message)
            if len(self):
                warnings.warn(message, stacklevel=2)
        return next(iter(self), None)

    def consume(self) -> Summary:
        return self._summary

    def to_df(self) -> pd.DataFrame:
        try:
            import pandas as pd
        except ImportError:
            raise ResultError("to_df() needs pandas. Run `pip install pandas`.") from None
        self._reserve(sum(map(_series_bytes, self.batch.columns.values())), "to_df()")
        return pd.DataFrame({key: _series(vector) for key, vector in self.batch.columns.items()})

    def to_arrow(self) -> pa.Table:
        """An Arrow table. Nodes become structs, and a column of mixed types becomes text."""
        arrays = {key: _typed_array(vector) for key, vector in self.batch.columns.items()}
        others = {key: self.batch.columns[key] for key in arrays if arrays[key] is None}
        self._reserve(2 * self._copied_bytes(others.values()), "to_arrow()")
        return pa.table(arrays | {key: _converted(vector) for key, vector in others.items()})

    def __repr__(self) -> str:
        return f"<Result columns={self.keys()} rows={len(self)}>"

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        parts, summary = [], self._summary
        notes = [f"{n.replace('_', ' ')}: {c:,}" for n, c in summary.counters.changes().items()]
        if self.keys():
            shown = itertools.islice(self, _HTML_ROWS)
            body = "".join(_html_row("td", map(to_text, record)) for record in shown)
            head = _html_row("th", self.keys())
            parts.append(f"<table><thead>{head}</thead><tbody>{body}</tbody></table>")
            cut = f" (the first {_HTML_ROWS} are shown)" * (len(self) > _HTML_ROWS)
            notes.insert(0, f"rows: {len(self):,}{cut}")
        if summary.plan is not None:
            parts.append(f"<pre>{html.escape(summary.plan)}</pre>")
        parts.append(f"<p>{', '.join(notes) or 'done'}</p>")
        # These classes keep MathJax from reading text between dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _html_row(tag: str, texts: Iterable[str]) -> str:
    cut = (text[:_HTML_CHARACTERS] + "…" * (len(text) > _HTML_CHARACTERS) for text in texts)
    return f"<tr>{''.join(f'<{tag}>{html.escape(text)}</{tag}>' for text in cut)}</tr>"


def _embeddings(vector: Vector) -> Array | None:
    matrix = vector.matrix() if isinstance(vector, Lists) and vector.missing is None else None
    return matrix if matrix is not None and matrix.dtype == np.float32 else None


def _series_bytes(vector: Vector) -> int:
    if isinstance(vector, Primitives | Strings):
        return 2 * POINTER_BYTES * len(vector)
    if (matrix := _embeddings(vector)) is not None:
        return matrix.nbytes + 2 * LIST_BYTES * len(vector)
    return object_bytes(vector) + 2 * POINTER_BYTES * len(vector)


def _series(vector: Vector) -> Any:
    """A pandas column. Integers beside a null or a float become floats only if none is rounded."""
    import pandas as pd

    match typed := arrays_of(vector):
        case Primitives(missing=None, values=values):
            return values
        case Primitives(kind="i" | "f", missing=np.ndarray() as missing, values=values):
            if typed.kind == "i" and _has_large_integer(values[~missing]):
                return pd.arrays.IntegerArray(values, missing, copy=True)
            return np.where(missing, np.nan, values)
        case Strings(array=array):
            return array.to_pandas()
    if (matrix := _embeddings(typed)) is not None:
        return pd.Series(list(matrix.copy()), dtype=object)  # they stay float32
    cells = vector.to_list()
    is_exact = not _has_large_integer(np.array([v for v in cells if type(v) is int], np.int64))
    return pd.Series(cells, dtype=None if cells and is_exact else object)


def _has_large_integer(integers: Array) -> bool:
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0))) > _EXACT_IN_FLOATS


def _typed_array(vector: Vector) -> pa.Array | None:
    typed = arrays_of(vector)
    return to_arrow(
        Primitives(typed.values, typed.missing) if isinstance(typed, Primitives) else typed
    )


def _converted(vector: Vector) -> pa.Array:
    values = vector.to_list()
    if not {bool, float} <= set(map(type, values)):  # Arrow would turn true into 1.0
        with contextlib.suppress(pa.ArrowException):
            return pa.array([_for_arrow(value) for value in values])
    return to_arrow(Plain([None if value is None else to_text(value) for value in values]))


def entity_fields(entity: Node | Relationship | Path) -> dict[str, Value]:
    """The map that stands for a node, relationship or path in Arrow and in JSON."""
    if isinstance(entity, Path):
        return {"nodes": list(entity.nodes), "relationships": list(entity.relationships)}
    if isinstance(entity, Node):
        return {"id": entity.id, "labels": sorted(entity.labels), "properties": dict(entity)}
    ends = {"start": entity.start_node.id, "end": entity.end_node.id}
    return {"id": entity.id, "type": entity.type, **ends, "properties": dict(entity)}


def _for_arrow(value: Value) -> Value:
    match value:
        case Node() | Relationship() | Path():
            return _for_arrow(entity_fields(value))
        case dict():
            return {key: _for_arrow(item) for key, item in value.items()}
        case list():
            return [_for_arrow(item) for item in value]
    return str(value) if isinstance(value, Structured) else value
