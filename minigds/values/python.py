"""Python objects that callers pass as parameters, as Cypher values."""

from __future__ import annotations

import datetime
from collections.abc import Collection, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from minigds.errors import ArgumentError, CypherTypeError, EntityNotFoundError
from minigds.values.entities import Entity, Node, Origin, Path, Relationship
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
    VirtualNode,
    VirtualRelationship,
)


def from_python(value: object, into: Origin | None = None) -> Value:
    """A copy of the value, so that later changes by the caller do not reach the database.

    `into` is the transaction that is to use it, which must know each node and relationship.
    """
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
        return _list(value, into)
    if isinstance(value, Entity):
        return _reference(value, into)
    if isinstance(value, Mapping):
        return {_key(key): from_python(item, into) for key, item in value.items()}
    if isinstance(value, Path):
        return PathRef(tuple(_list(value.nodes, into)), tuple(_list(value.relationships, into)))
    if isinstance(value, np.ndarray | np.generic):
        return _from_numpy(value, into)
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, Structured):
        return value
    return _from_library(value, into)


def _reference(entity: Entity, into: Origin | None) -> Value:
    if entity.origin is None:  # a virtual entity: it is not stored, and carries its own data
        properties = from_python(dict(entity), into)
        if isinstance(entity, Node):
            return VirtualNode(entity.id, tuple(sorted(entity.labels)), properties)
        if isinstance(entity, Relationship):
            start, end = _list(entity.nodes, into)
            return VirtualRelationship(entity.id, entity.type, start, end, properties)
    if into is not None and not into.knows(entity):
        is_ours = entity.origin is not None and entity.origin.database == into.database
        source = "a transaction that did not commit it" if is_ours else "another database"
        raise EntityNotFoundError(
            f"The {type(entity).__name__.lower()} with id {entity.id} in a parameter comes from "
            f"{source}. Find it again with MATCH, by a property."
        )
    return NodeRef(entity.id) if isinstance(entity, Node) else RelationshipRef(entity.id)


def _list(items: Collection[Any], into: Origin | None) -> list[Value]:
    if len(items) > 16:  # such as an embedding, which is quicker to check as a whole
        kinds = set(map(type, items))
        if kinds == {float} or (
            kinds == {int} and min(items) >= MIN_INTEGER and max(items) <= MAX_INTEGER
        ):
            return list(items)
    return [from_python(item, into) for item in items]


def _from_numpy(value: Any, into: Origin | None) -> Value:
    if value.dtype.kind not in "mM":
        return float(value) if isinstance(value, np.floating) else from_python(value.tolist(), into)
    return (
        [_from_numpy(item, into) for item in value] if value.ndim else native.from_numpy(value[()])
    )


def _from_library(value: Any, into: Origin | None) -> Value:
    """Recognise pandas and Neo4j driver values by class name, as neither may be installed."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(value).__mro__}
    pandas = {name for package, name in kinds if package == "pandas"}
    driver = {name for package, name in kinds if package == "neo4j"}
    if pandas & {"NaTType", "NAType"}:
        return None
    if "DataFrame" in pandas:
        if not value.columns.is_unique:
            raise ArgumentError("A DataFrame parameter repeats a column name. Rename one.")
        keys = [_key(key) for key in value.columns]
        columns = [from_python(value[key], into) for key in keys]
        return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
    if pandas & {"Series", "Index", "ExtensionArray"}:  # in these, NaN marks a missing value
        pairs = zip(value.tolist(), value.isna().tolist(), strict=True)
        return [None if missing else from_python(item, into) for item, missing in pairs]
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
        return [from_python(item, into) for item in value]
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
