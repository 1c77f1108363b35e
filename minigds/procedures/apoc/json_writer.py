"""JSON text as APOC writes it: Java's floats, temporal values as strings, and points as maps."""

from __future__ import annotations

import json
import math
from collections.abc import Callable

from minigds.values.spatial import Point
from minigds.values.temporal import Duration
from minigds.values.text import float_text
from minigds.values.types import Structured, Value

quoted: Callable[[str], str] = json.JSONEncoder(ensure_ascii=False).encode


def json_text(value: Value, entity_text: Callable[[Value], str] = str) -> str:
    """`entity_text` writes each node, relationship and path."""
    kind = type(value)
    if kind is str:
        return quoted(value)
    if kind is int:
        return str(value)
    if kind is float:
        return float_text(value) if math.isfinite(value) else f'"{float_text(value)}"'
    if kind is dict:
        entries = [f"{quoted(key)}:{json_text(item, entity_text)}" for key, item in value.items()]
        return f"{{{','.join(entries)}}}"
    if kind is list or kind is bytes:
        return f"[{','.join([json_text(item, entity_text) for item in value])}]"
    if kind is bool or value is None:
        return json.dumps(value)
    if kind is Point:
        axes = ("latitude", "longitude", "height") if value.geographic else ("x", "y", "z")
        return json_text({"crs": value.crs} | {axis: getattr(value, axis, None) for axis in axes})
    if isinstance(value, Structured):
        return quoted(value.to_text() if kind is Duration else str(value))
    return entity_text(value)


def cell_text(value: Value, entity_text: Callable[[Value], str] = str) -> str:
    """A value as a field of CSV or GraphML: like JSON, but with no quotes round a whole string."""
    if type(value) is str:
        return value
    text = json_text(value, entity_text)
    return text[1:-1] if text[0] == '"' else text
