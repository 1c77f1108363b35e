"""Points, on a plane or on the globe."""

from __future__ import annotations

import functools
import math
import operator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from minigds.errors import ArgumentError, CypherTypeError, listing
from minigds.values.broadcasting import Numbers, is_array, least, real, scalar, some
from minigds.values.text import float_text
from minigds.values.types import Structured, Value, is_number, type_mismatch, type_name

EARTH_RADIUS = 6_378_140.0  # in metres, as Neo4j takes it

_SYSTEMS = {7203: "cartesian", 9157: "cartesian-3d", 4326: "wgs-84", 4979: "wgs-84-3d"}
_CARTESIAN_AXES = ("x", "y", "z")
_GEOGRAPHIC_AXES = ("longitude", "latitude", "height")


@dataclass(frozen=True, slots=True, repr=False)
class Point(Structured):
    """Two or three coordinates. On the globe they are longitude, latitude and height."""

    type_name: ClassVar[str] = "Point"
    comparable: ClassVar[bool] = False
    part_types: ClassVar[tuple[type, ...]] = (int, float, float, float)
    tag_part: ClassVar[int] = 0

    srid: int
    coordinates: tuple[float, ...]

    @classmethod
    def of(cls, srid: int, coordinates: tuple[Numbers, ...]) -> Self:
        """A checked point. A longitude past 180 degrees wraps around."""
        if srid not in _SYSTEMS:
            raise ArgumentError(
                f"Unknown coordinate reference system code: {srid}. "
                f"The codes are {listing(map(str, _SYSTEMS))}."
            )
        if len(coordinates) != (3 if _SYSTEMS[srid].endswith("3d") else 2):
            raise ArgumentError(
                f"Cannot create a point with CRS {_SYSTEMS[srid]} and {len(coordinates)} "
                "coordinates. Use a '-3d' system for three coordinates, and only for three."
            )
        if any(some((value != value) | (abs(value) == math.inf)) for value in coordinates):
            raise ArgumentError(
                f"Cannot create a point with non-finite coordinate values: {list(coordinates)}."
            )
        x, y, *z = (value * 1.0 if is_array(value) else float(value) for value in coordinates)
        if _SYSTEMS[srid].startswith("wgs"):
            if some(abs(y) > 90):
                raise ArgumentError(
                    f"Cannot create a WGS84 point with latitude {y}: the valid range is "
                    "[-90, 90]. Are latitude and longitude swapped?"
                )
            if some(abs(x) > 180):
                x = math.remainder(scalar(x), 360)
        return cls(srid, (x, y, *z))

    @classmethod
    def from_map(cls, entries: dict[str, Value]) -> Self:
        fields = {key.lower(): value for key, value in entries.items()}
        cartesian = "x" in fields and "y" in fields
        if not cartesian and not ("longitude" in fields and "latitude" in fields):
            raise ArgumentError(
                "A point must contain either 'x' and 'y' or 'latitude' and 'longitude', "
                f"but the map has {listing(entries)}."
            )
        axes = [*(_CARTESIAN_AXES if cartesian else _GEOGRAPHIC_AXES)[:2]]
        axes += [axis for axis in ("z", "height") if axis in fields][:1]
        for axis in axes:
            if not (is_number(fields[axis]) or is_array(fields[axis])):
                raise ArgumentError(
                    f"Cannot assign this {type_name(fields[axis])} to the point's `{axis}`. "
                    "Give a number (see toFloat)."
                )
        usual = ("cartesian" if cartesian else "wgs-84") + "-3d" * (len(axes) == 3)
        point = cls.of(_srid(fields, usual), tuple(fields[axis] for axis in axes))
        if not cartesian and not point.geographic:
            raise ArgumentError(
                f"Geographic points do not support the coordinate reference system {point.crs}. "
                "Give 'x' and 'y', or leave the system out."
            )
        return point

    @property
    def crs(self) -> str:
        return _SYSTEMS[self.srid]

    @property
    def geographic(self) -> bool:
        return self.crs.startswith("wgs")

    def _fields(self) -> dict[str, Value]:
        names = _GEOGRAPHIC_AXES if self.geographic else ()
        return {
            **dict(zip(_CARTESIAN_AXES, self.coordinates, strict=False)),
            **dict(zip(names, self.coordinates, strict=False)),
            "crs": self.crs,
            "srid": self.srid,
        }

    def component(self, name: str) -> Value:
        fields = self._fields()
        if name.lower() not in fields:
            raise (
                ArgumentError
                if name.lower() in (*_CARTESIAN_AXES, *_GEOGRAPHIC_AXES)
                else CypherTypeError
            )(f"Field: {name} is not available on a {self.crs} point. It has {listing(fields)}.")
        return fields[name.lower()]

    def __getattr__(self, name: str) -> Value:
        """Coordinates are attributes too: `point.x`, `point.latitude`."""
        if name not in (*_CARTESIAN_AXES, *_GEOGRAPHIC_AXES) or name not in self._fields():
            raise AttributeError(f"This point has no `{name}`.")
        return self._fields()[name]

    def parts(self) -> tuple[Any, ...]:
        return (self.srid, *self.coordinates, None)[:4]

    @classmethod
    def from_parts(cls, *parts: Any) -> Self:
        return cls(parts[0], parts[1:3] if parts[-1] is None else parts[1:])

    @staticmethod
    def order_of(*parts: Any) -> tuple[Any, ...]:
        return parts

    def __repr__(self) -> str:
        axes = zip(_CARTESIAN_AXES, self.coordinates, strict=False)
        coordinates = ", ".join(f"{axis}: {float_text(value)}" for axis, value in axes)
        return f"point({{{coordinates}, crs: '{self.crs}'}})"

    def distance(self, other: Point) -> Numbers | None:
        """Straight on a plane, and in metres along the globe. None between different systems."""
        if self.srid != other.srid:
            return None
        a, b = self.coordinates, other.coordinates
        if not self.geographic:
            return _length(*(p - q for p, q in zip(a, b, strict=True)))
        east, north, other_east, other_north = (v * (math.pi / 180) for v in (*a[:2], *b[:2]))
        across, along = real("sin", (other_north - north) / 2), real("sin", (other_east - east) / 2)
        haversine = across * across + real("cos", north) * real("cos", other_north) * along * along
        angle = 2 * real("atan2", real("sqrt", haversine), real("sqrt", 1 - least(haversine, 1.0)))
        if len(a) == 2:
            return EARTH_RADIUS * angle
        return _length((EARTH_RADIUS + (a[2] + b[2]) / 2) * angle, a[2] - b[2])

    def within(self, lower_left: Point, upper_right: Point) -> Numbers | None:
        """On the globe, a box whose left side is east of its right one crosses the date line."""
        if not self.srid == lower_left.srid == upper_right.srid:
            return None
        axes = list(
            zip(lower_left.coordinates, self.coordinates, upper_right.coordinates, strict=True)
        )
        inside = [(low <= value) & (value <= high) for low, value, high in axes]
        west, longitude, east = axes[0]
        if self.geographic:
            inside[0] = inside[0] | ((west > east) & ((longitude >= west) | (longitude <= east)))
        return functools.reduce(operator.and_, inside)


def _length(*sides: Numbers) -> Numbers:
    return real("sqrt", functools.reduce(operator.add, (side * side for side in sides)))


def _srid(fields: dict[str, Value], usual: str) -> int:
    if "srid" in fields:
        if "crs" in fields:
            raise ArgumentError("Cannot specify both CRS and SRID. Leave one out.")
        if type(srid := scalar(fields["srid"])) is not int:
            raise type_mismatch("the point's `srid`", "Integer", srid)
        return srid
    name = str(fields.get("crs", usual))
    for code, known in _SYSTEMS.items():
        if known == name.lower():
            return code
    raise ArgumentError(
        f"Unknown coordinate reference system: {name}. "
        f"The systems are {listing(_SYSTEMS.values())}."
    )
