"""Python objects that callers pass as parameters, as Cypher values."""

from __future__ import annotations

import datetime
from collections.abc import Collection, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from minigds.errors import ArgumentError, CypherTypeError
from minigds.values.entities import Node, Path, Relationship
from minigds.values.spatial import Point
from minigds.values.temporal import Duration, native
from minigds.values.temporal.calendar import SECOND
from minigds.values.types import (
    MAX_INTEGER,
    MIN_INTEGER,
    NodeRef,
    PathRef,
    RelationshipRef,
    Structured,
    Value,
)


def from_python(value: object) -> Value:
    """A copy of the value, so that later changes by the caller do not reach the database."""
    kind = type(value)
    if kind is float or kind is bool or value is None:
        return value
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, int):
        if not MIN_INTEGER <= value <= MAX_INTEGER:
            raise ArgumentError("An integer parameter does not fit in 64 bits. Pass it as text.")
        return int(value)
    if type(value) is list or type(value) is tuple or isinstance(value, range | set | frozenset):
        return _list(value)
    if isinstance(value, Node):
        return NodeRef(value.id)
    if isinstance(value, Relationship):
        return RelationshipRef(value.id)
    if isinstance(value, Mapping):
        return {_key(key): from_python(item) for key, item in value.items()}
    if isinstance(value, Path):
        return PathRef(tuple(from_python(value.nodes)), tuple(from_python(value.relationships)))
    if isinstance(value, np.ndarray | np.generic):
        return _from_numpy(value)
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, Structured):
        return value
    return _from_library(value)


def _list(items: Collection[Any]) -> list[Value]:
    if len(items) > 16:  # such as an embedding, which is quicker to check as a whole
        kinds = set(map(type, items))
        if kinds == {float} or (
            kinds == {int} and min(items) >= MIN_INTEGER and max(items) <= MAX_INTEGER
        ):
            return list(items)
    return [from_python(item) for item in items]


def _from_numpy(value: Any) -> Value:
    if value.dtype.kind not in "mM":
        return float(value) if isinstance(value, np.floating) else from_python(value.tolist())
    return [_from_numpy(item) for item in value] if value.ndim else native.from_numpy(value[()])


def _from_library(value: Any) -> Value:
    """Values of pandas and the Neo4j driver are told by name, as neither may be installed."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(value).__mro__}
    pandas = {name for package, name in kinds if package == "pandas"}
    driver = {name for package, name in kinds if package == "neo4j"}
    if pandas & {"NaTType", "NAType"}:
        return None
    if "DataFrame" in pandas:
        if not value.columns.is_unique:
            raise ArgumentError("A DataFrame parameter repeats a column name. Rename one.")
        keys = [_key(key) for key in value.columns]
        columns = [from_python(value[key]) for key in keys]
        return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
    if pandas & {"Series", "Index", "ExtensionArray"}:  # in these, NaN marks a missing value
        pairs = zip(value.tolist(), value.isna().tolist(), strict=True)
        return [None if missing else from_python(item) for item, missing in pairs]
    if "Point" in driver:
        return Point.of(value.srid, tuple(value))
    if "Duration" in driver:
        return Duration.of(value.months, value.days, value.seconds * SECOND + value.nanoseconds)
    has_date = isinstance(value, datetime.date) or bool(driver & {"Date", "DateTime"})
    has_time = isinstance(value, datetime.time | datetime.datetime)
    has_time |= bool(driver & {"Time", "DateTime"})
    if has_date or has_time:
        return native.from_clock(value, has_date, has_time)
    if isinstance(value, datetime.timedelta):
        return native.from_timedelta(value)
    if isinstance(value, Decimal | Real):
        return float(value)
    if isinstance(value, list | tuple):
        return [from_python(item) for item in value]
    raise CypherTypeError(
        f"A parameter of type {type(value).__name__} has no Cypher value. "
        "Convert it to a number, string, list or dict."
    )


def _text(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise ArgumentError(f"A string parameter is not valid Unicode: {error}.") from None
    return str.__str__(text)


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise CypherTypeError(f"Map keys must be strings, but a parameter has the key {key!r}.")
    return _text(key)
