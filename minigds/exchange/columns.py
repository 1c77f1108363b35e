"""Properties as plain columns of one type each, and back, for SQLite and Parquet."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from minigds.exchange.report import value_type
from minigds.values.concat import scatter
from minigds.values.spatial import Point
from minigds.values.temporal import Duration, Instant
from minigds.values.temporal.parsing import parse_duration, parse_instant
from minigds.values.types import Structured, Value
from minigds.values.vectors import Lists, Plain, Primitives, Strings, Vector

FORMAT_VERSION = 1


@dataclass(frozen=True)
class PlainColumn:
    name: str
    key: str
    type: str  # Integer, Date, List<Float> and so on
    values: Vector  # temporal values and points are text


def distinct_names(names: Iterable[str], reserved: Collection[str]) -> list[str]:
    """SQLite and Spark take names that differ only in case for the same."""
    taken, result = set(reserved), []
    for wanted in names:
        name, number = wanted, 1
        while name.casefold() in taken:
            number += 1
            name = f"{wanted}_{number}"
        taken.add(name.casefold())
        result.append(name)
    return result


def plain_columns(properties: dict[str, Vector], reserved: Collection[str]) -> list[PlainColumn]:
    """A key whose values have several types gets a column for each."""
    found, wanted = [], []
    for key, vector in properties.items():
        by_type = _by_type(vector)
        for kind, values in by_type.items():
            name = key if len(by_type) == 1 else f"{key}_{kind.lower().rstrip('>')}"
            wanted.append(re.sub(r"\W", "_", name) or "_")
            found.append((key, kind, values))
    names = distinct_names(wanted, reserved)
    return [PlainColumn(name, *rest) for name, rest in zip(names, found, strict=True)]


def _by_type(vector: Vector) -> dict[str, Vector]:
    if isinstance(vector, Primitives | Strings):
        return {value_type(vector.get(int(vector.present().argmax()))): vector}
    if isinstance(vector, Lists) and isinstance(vector.items, Primitives | Strings):
        return {value_type(vector.items.slice(0, 1).to_list()): vector}
    values = vector.to_list()
    kinds = [None if value is None else value_type(value) for value in values]
    of_empty = next((kind for kind in kinds if kind and kind.startswith("List<")), "List")
    columns: dict[str, list[Value]] = defaultdict(lambda: [None] * len(values))
    for row, (kind, value) in enumerate(zip(kinds, values, strict=True)):
        if kind is not None:
            columns[of_empty if kind == "List" else kind][row] = _plain(value)
    return {kind: Plain(own).typed() for kind, own in columns.items()}


def _plain(value: Value) -> Value:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, Point):
        return f"SRID={value.srid};POINT({' '.join(map(repr, value.coordinates))})"
    return str(value) if isinstance(value, Structured) else value


def properties_of(columns: Iterable[PlainColumn]) -> dict[str, Vector]:
    by_key = defaultdict(list)
    for column in columns:
        kind = Structured.by_type_name.get(column.type.removeprefix("List<").removesuffix(">"))
        values = column.values
        by_key[column.key].append(Plain(_restored(kind, values.to_list())) if kind else values)
    return {key: parts[0] if len(parts) == 1 else _merged(parts) for key, parts in by_key.items()}


def _merged(parts: list[Vector]) -> Vector:
    pieces = [(rows := np.flatnonzero(part.present()), part.gather(rows)) for part in parts]
    return scatter(len(parts[0]), pieces)


def _restored(kind: type[Structured], value: Value) -> Value:
    if value is None:
        return None
    if isinstance(value, list):
        return [_restored(kind, item) for item in value]
    if issubclass(kind, Instant):
        return parse_instant(kind, value)
    if kind is Duration:
        return parse_duration(value)
    srid, _, coordinates = value.removeprefix("SRID=").removesuffix(")").partition(";POINT(")
    return Point.of(int(srid), tuple(map(float, coordinates.split())))
