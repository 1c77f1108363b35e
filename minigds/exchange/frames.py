"""Typed data as tables: Arrow, pandas, Polars, and plain Python values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from minigds.errors import ArgumentError, Error
from minigds.exchange.table import Table, require_distinct
from minigds.io.errors import cannot_load
from minigds.values.arrays import numpy_nulls, numpy_values, offsets_of
from minigds.values.arrow import from_arrow
from minigds.values.python import from_python
from minigds.values.types import MAX_INTEGER, MIN_INTEGER
from minigds.values.vectors import Lists, Maps, Plain, Primitives, Vector, vector_of


def frame_table(name: str, frame: Any) -> Table:
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):  # pandas, which may not be installed
        if any(level is not None and level not in frame.columns for level in frame.index.names):
            frame = frame.reset_index()
        elif frame.index.dtype.kind == "O" and frame.index.names == [None]:
            frame = frame.reset_index(names="index")
        columns = [(str(column), _series(series)) for column, series in frame.items()]
        return typed_table(name, columns, len(frame), lambda row: f"row {row} (counting from 0)")
    if not hasattr(frame, "__arrow_c_stream__"):
        raise ArgumentError(
            f"The {name} are a {type(frame).__name__}. Pass a pandas or Polars DataFrame or an "
            "Arrow table, or a dict of them by label or type."
        )
    return arrow_table(name, pa.table(frame), lambda row: f"row {row} (counting from 0)")


def _series(series: Any) -> pa.Array | list[object]:
    try:
        if series.dtype != object:  # Arrow would turn mixed values into one type
            return pa.array(series, from_pandas=True)
    except pa.ArrowException:
        pass
    pairs = zip(series.tolist(), series.isna().tolist(), strict=True)
    return [None if missing else value for value, missing in pairs]


def arrow_table(name: str, table: pa.Table, row_name: Callable[[int], str]) -> Table:
    columns = list(zip(table.column_names, table.columns, strict=True))
    return typed_table(name, columns, table.num_rows, row_name)


def record_table(
    name: str, records: Sequence[Mapping[Any, object]], row_name: Callable[[int], str]
) -> Table:
    keys = dict.fromkeys(key for record in records for key in record)
    columns = [(str(key), [record.get(key) for record in records]) for key in keys]
    return typed_table(name, columns, len(records), row_name)


def typed_table(
    name: str, columns: Sequence[tuple[str, Any]], size: int, row_name: Callable[[int], str]
) -> Table:
    """Each column is an Arrow array or a list. Maps become columns such as `address.city`."""
    table = Table(name, {}, size, row_name)
    for column, values in columns:
        _add(table, column or f"column{len(table.columns) + 1}", values)
    return table


def _add(table: Table, column: str, values: Any) -> None:
    try:
        vector = _python_vector(values) if isinstance(values, list) else arrow_vector(values)
    except (Error, pa.ArrowException, OverflowError, ValueError) as error:
        problem = str(error).replace("parameter", "value")
        raise cannot_load(table.name, f"the column `{column}` cannot be read. {problem}") from None
    cells = vector.to_list() if isinstance(vector, Plain | Maps) else []
    if any(type(value) is dict for value in cells):
        maps = [value if type(value) is dict else {} for value in cells]
        for key in dict.fromkeys(key for entries in maps for key in entries):
            _add(table, f"{column}.{key}", [entries.get(key) for entries in maps])
        vector = Plain([None if type(value) is dict else value for value in cells])
        if not vector.present().any():
            return
    if column in table.columns:
        require_distinct(table.name, [column, column])
    table.columns[column] = vector


def _python_vector(values: list[Any]) -> Vector:
    """Maps stay as they are, for their entries to be read as columns of their own."""
    if any(type(value) is int and not MIN_INTEGER <= value <= MAX_INTEGER for value in values):
        values = [str(value) if type(value) is int else value for value in values]
    if any(type(value) is dict for value in values):
        return Plain([value if type(value) is dict else from_python(value) for value in values])
    return vector_of([from_python(value) for value in values])


def arrow_vector(array: pa.Array | pa.ChunkedArray) -> Vector:
    """A copy of any Arrow array: the caller may change the memory that it stands on."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        if types.is_string_view(kind.value_type):
            array = array.cast(pa.dictionary(kind.index_type, pa.large_string()))
        return arrow_vector(array.cast(array.type.value_type))
    if types.is_string(kind) or types.is_string_view(kind):
        return arrow_vector(array.cast(pa.large_string()))
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if not len(array):
        return Plain([])
    if types.is_decimal(kind) and kind.scale <= 0:
        return _python_vector([None if v is None else int(v) for v in array.to_pylist()])
    if types.is_uint64(kind) and numpy_values(array).max() > MAX_INTEGER:
        return _python_vector(array.to_pylist())
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        return Primitives(np.array(Primitives(numpy_values(array)).values), numpy_nulls(array))
    if types.is_large_string(kind):
        return from_arrow(array)
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        lengths = numpy_values(array.value_lengths().fill_null(0))
        return Lists(offsets_of(lengths), arrow_vector(array.flatten()), numpy_nulls(array))
    return _python_vector(array.to_pylist())
