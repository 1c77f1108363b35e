"""`apoc.convert.*`: values to and from JSON text."""

from __future__ import annotations

import json
import math

from minigds.cypher.signatures import PURE, READS_GRAPH
from minigds.engine.context import Context
from minigds.errors import ArgumentError, ProcedureError
from minigds.procedures.apoc.declaring import function
from minigds.procedures.apoc.json_path import select
from minigds.values.python import from_python
from minigds.values.spatial import Point
from minigds.values.temporal import Instant
from minigds.values.text import to_text
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value, type_name
from minigds.values.vectors import Plain

_PARSING = {"effects": PURE, "takes_null": True}


def _parsed(text: str | None, path: str | None, kind: type) -> Value:
    if not text:
        return None
    try:
        value = select(from_python(json.loads(text)), path or "")
    except (ValueError, ArgumentError) as error:
        raise ProcedureError(f"{text[:80]!r} is not valid JSON. {error}.") from None
    if value is not None and not isinstance(value, kind):
        raise ProcedureError(f"The JSON holds a {type_name(value)}, not a {type_name(kind())}.")
    return value


@function("apoc.convert.fromJsonList", 'list: String, path: String = ""', "List", **_PARSING)
def from_json_list(text: str | None, path: str | None = "") -> Value:
    """The list that some JSON text holds, or that is at a JSON path in it."""
    return _parsed(text, path, list)


@function("apoc.convert.fromJsonMap", 'map: String, path: String = ""', "Map", **_PARSING)
def from_json_map(text: str | None, path: str | None = "") -> Value:
    """The map that some JSON text holds, or that is at a JSON path in it."""
    return _parsed(text, path, dict)


def _entity_map(context: Context, entity: NodeRef | RelationshipRef) -> dict[str, Value]:
    def read(name: str) -> Value:
        return context.library.function(name).apply(context, [Plain([entity])], 1).get(0)

    if isinstance(entity, NodeRef):
        fields = {"type": "node", "labels": sorted(read("labels"))}
    else:
        ends = {"start": read("startNode"), "end": read("endNode")}
        fields = {"type": "relationship", "label": read("type"), **ends}
    fields |= {"properties": read("properties")}
    return {"id": str(entity.id)} | {key: item for key, item in fields.items() if item}


def _point_map(point: Point) -> dict[str, Value]:
    axes = ("latitude", "longitude", "height") if point.geographic else ("x", "y", "z")
    return {"crs": point.crs} | {axis: getattr(point, axis, None) for axis in axes}


@function(
    "apoc.convert.toJson",
    "value: Any",
    "String",
    takes_null=True,
    uses_context=True,
    effects=READS_GRAPH,
)
def to_json(context: Context, value: Value) -> str:
    """A value as JSON text. Temporal values become strings, and entities and points maps."""
    match value:
        case None | int():
            return to_text(value)
        case float() if math.isfinite(value):
            return to_text(value)
        case list() | bytes():
            return f"[{','.join(to_json(context, item) for item in context.job.watch(value))}]"
        case dict():
            entries = (f"{to_json(context, k)}:{to_json(context, v)}" for k, v in value.items())
            return f"{{{','.join(entries)}}}"
        case NodeRef() | RelationshipRef():
            return to_json(context, _entity_map(context, value))
        case PathRef():
            hops = zip(value.relationships, value.nodes[1:], strict=True)
            return to_json(context, [value.nodes[0], *(part for hop in hops for part in hop)])
        case Point():
            return to_json(context, _point_map(value))
        case Instant():
            value = str(value)
    return json.dumps(to_text(value), ensure_ascii=False)
