"""Python objects that callers pass as parameters, as Cypher values."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from minigds.errors import ArgumentError, CypherTypeError
from minigds.values.entities import Node, Path, Relationship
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
    if isinstance(value, list | tuple | range | set | frozenset):
        return [from_python(item) for item in value]
    if isinstance(value, Node):
        return NodeRef(value.id)
    if isinstance(value, Relationship):
        return RelationshipRef(value.id)
    if isinstance(value, Mapping):
        return {_key(key): from_python(item) for key, item in value.items()}
    if isinstance(value, Path):
        return PathRef(tuple(from_python(value.nodes)), tuple(from_python(value.relationships)))
    if isinstance(value, np.ndarray | np.generic):
        return from_python(value.tolist())
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, Structured):
        return value
    raise CypherTypeError(
        f"A parameter of type {kind.__name__} has no Cypher value. "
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
