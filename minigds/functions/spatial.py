"""The functions on points."""

from __future__ import annotations

from functools import partial

from minigds.cypher.signatures import READS_ARGUMENTS
from minigds.engine.context import Context
from minigds.engine.entities import properties_of
from minigds.engine.library import pure_function as function
from minigds.values.lifting import on_arrays
from minigds.values.spatial import Point
from minigds.values.types import Value
from minigds.values.vectors import Maps, Plain, Vector


def _points(context: Context, sources: Vector) -> Vector | None:
    if not isinstance(sources, Maps):
        return None
    return on_arrays(lambda source: point(context, source), sources)


@function(
    "point",
    "input: Map or Entity",
    "Point",
    uses_context=True,
    effects=READS_ARGUMENTS,
    shortcut=_points,
)
def point(context: Context, source: Value) -> Point | None:
    """A point from `x`, `y` and `z`, or `longitude`, `latitude` and `height`; null if any is."""
    if type(source) is not dict:
        source = properties_of(context.graph, Plain([source]), "`point`").get(0)
    return None if any(value is None for value in source.values()) else Point.from_map(source)


def distance(start: Value, end: Value) -> float | None:
    """The distance between two points of one system: straight, or in metres along the globe."""
    return start.distance(end) if type(start) is type(end) is Point else None


def within_box(inner: Value, lower_left: Value, upper_right: Value) -> bool | None:
    """Whether a point is in a box, or on its edge."""
    if not type(inner) is type(lower_left) is type(upper_right) is Point:
        return None
    return Point.within(inner, lower_left, upper_right)


function("point.distance", "from: Any, to: Any", "Float", shortcut=partial(on_arrays, distance))(
    distance
)
function(
    "point.withinBBox",
    "point: Any, lowerLeft: Any, upperRight: Any",
    "Boolean",
    shortcut=partial(on_arrays, within_box),
)(within_box)
