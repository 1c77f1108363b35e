"""A range index: one immutable vector's positions in the order of ORDER BY, searched by bisection.

It serves comparisons, prefixes and boxes or circles of points, which are sorted by their first
coordinate. It may find more than is asked for, so the caller tests what it finds.
"""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from minigds.values.arrays import NO_ROWS, Array
from minigds.values.compare import order_key
from minigds.values.grouping import sort_ranks
from minigds.values.spatial import EARTH_RADIUS, Point
from minigds.values.types import Value, is_number
from minigds.values.vectors import Vector

_SCANS_BEFORE_SORTING = 2
_SLACK = 1e-6  # relative; far more than a distance's rounding error


class Cut(NamedTuple):
    """A position in the sort order: just before the values with this key, or just after them."""

    key: tuple[Any, ...]
    after: bool = False
    prefix: int | None = None  # strings are compared by this many characters only


Interval = tuple[Cut, Cut]


def intervals(operator: str, value: Value) -> list[Interval]:
    """Intervals that each hold every `x` for which `x operator value` is true.

    For `withinBBox` the value lists two corners, and for `distance` a centre and a radius.
    """
    if operator in ("withinBBox", "distance"):
        if not isinstance(value[0], Point):
            return []
        west, east = (_box if operator == "withinBBox" else _circle)(*value)
        corners = ((west, -math.inf), (east, math.inf))
        low, high = (Cut(order_key(Point(value[0].srid, corner))) for corner in corners)
        return [(low, high)]
    key = order_key(value)
    if operator == "STARTS WITH" and isinstance(value, str):
        return [(Cut(key), Cut(key, True, len(value)))]
    if operator in ("<", "<=") and value is not None:
        return [(Cut(key[:1]), Cut(key, operator == "<="))]
    if operator in (">", ">=") and value is not None:
        return [(Cut(key, operator == ">"), Cut((key[0] + 0.5,)))]
    return [(Cut(key), Cut(key))]


def _box(lower_left: Point, upper_right: Value) -> tuple[float, float]:
    if isinstance(upper_right, Point) and lower_left.coordinates[0] <= upper_right.coordinates[0]:
        return lower_left.coordinates[0], upper_right.coordinates[0]
    return -math.inf, math.inf  # perhaps across the date line


def _circle(centre: Point, radius: Value) -> tuple[float, float]:
    x, y, *height = centre.coordinates
    reach = abs(radius) * (1 + _SLACK) if is_number(radius) and radius == radius else math.inf
    if not centre.geographic:
        return math.nextafter(x - reach, -math.inf), math.nextafter(x + reach, math.inf)
    angle, latitude = reach / EARTH_RADIUS, math.radians(y)
    if not height and abs(latitude) + angle < math.pi / 2 - _SLACK:  # it holds no pole
        reach = math.degrees(math.asin(math.sin(angle) / math.cos(latitude))) + _SLACK
        if abs(x) + reach < 180:
            return x - reach, x + reach
    return -math.inf, math.inf


class SortedIndex:
    def __init__(self, values: Vector) -> None:
        self._values = values
        self._order: Array | None = None
        self._searches = 0

    def find(self, within: Iterable[Interval]) -> Array:
        """Ascending positions, among them all whose value is in every interval.

        The first searches give every position, as testing them all is quicker than sorting.
        """
        size = len(self._values)
        if self._order is None:
            self._searches += 1
            if self._searches <= _SCANS_BEFORE_SORTING:
                return np.arange(size)
            self._order = np.argsort(sort_ranks(self._values)).astype(np.int32)
        order, start, stop = self._order, 0, size
        for low, high in within:
            start = self._locate(order, low, start, stop)
            stop = self._locate(order, high, start, stop)
        return np.sort(order[start:stop]).astype(np.int64) if start < stop else NO_ROWS

    def _locate(self, order: Array, cut: Cut, start: int, stop: int) -> int:
        def key_at(position: int) -> tuple[Any, ...]:
            value = self._values.get(position)
            return order_key(value[: cut.prefix] if type(value) is str else value)

        search = bisect.bisect_right if cut.after else bisect.bisect_left
        return search(order.data, cut.key, start, stop, key=key_at)
