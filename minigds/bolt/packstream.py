"""PackStream, the encoding of Bolt messages, and Cypher's values in it."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from minigds.errors import Error
from minigds.values.entities import Node, Path, Relationship
from minigds.values.spatial import Point
from minigds.values.temporal import Date, DateTime, Duration, LocalDateTime, LocalTime, Time
from minigds.values.temporal.calendar import DAY, SECOND
from minigds.values.temporal.zones import parse_zone
from minigds.values.types import Value

MAX_NESTING = 128


class ProtocolError(Error):
    """The client broke the protocol, or one of its limits. The connection cannot go on."""

    code = "Neo.ClientError.Request.Invalid"


class Structure(NamedTuple):
    tag: int
    fields: list[Any]


# Encoding

_pack_float = struct.Struct(">Bd").pack
_pack_16, _pack_32, _pack_64 = (struct.Struct(f">B{code}").pack for code in "hiq")
_SMALL_INTEGERS = {
    n: struct.pack(">b", n) if n >= -16 else struct.pack(">Bb", 0xC8, n) for n in range(-128, 128)
}


def pack(value: Value) -> bytes:
    return _PACKERS[type(value)](value)


def pack_structure(tag: int | str, *fields: Value) -> bytes:
    head = bytes((0xB0 + len(fields), tag if isinstance(tag, int) else ord(tag)))
    return head + b"".join(map(pack, fields))


def header(size: int, tiny: int | None, sized: int) -> bytes:
    """The marker and size of a string, list, map or byte array."""
    if size < 16 and tiny is not None:
        return bytes((tiny + size,))
    width = 0 if size < 1 << 8 else 1 if size < 1 << 16 else 2
    return bytes((sized + width,)) + size.to_bytes(1 << width)


def _integer(value: int) -> bytes:
    if -(1 << 15) <= value < 1 << 15:
        return _SMALL_INTEGERS.get(value) or _pack_16(0xC9, value)
    return _pack_32(0xCA, value) if -(1 << 31) <= value < 1 << 31 else _pack_64(0xCB, value)


def _string(value: str) -> bytes:
    data = value.encode(errors="replace")
    return header(len(data), 0x80, 0xD0) + data


def _map(entries: Value) -> bytes:
    parts = [_string(key) + pack(value) for key, value in entries.items()]
    return header(len(parts), 0xA0, 0xD8) + b"".join(parts)


def _relationship(edge: Relationship) -> bytes:
    ids, names = (
        [getattr(end, name) for end in (edge, *edge.nodes)] for name in ("id", "element_id")
    )
    return pack_structure("R", *ids, edge.type, dict(edge), *names)


def _path(path: Path) -> bytes:
    """Distinct nodes, relationships, and steps as indexes into both; negative means backwards."""
    nodes = {node: index for index, node in enumerate(dict.fromkeys(path.nodes))}
    edges, steps = [], []
    for left, edge, right in zip(path.nodes, path.relationships, path.nodes[1:], strict=False):
        edges.append(Structure(ord("r"), [edge.id, edge.type, dict(edge), edge.element_id]))
        steps += [len(edges) if edge.start_node == left else -len(edges), nodes[right]]
    return pack_structure("P", list(nodes), edges, steps)


def _date_time(value: DateTime) -> bytes:
    return pack_structure(
        "i" if value.zone else "I", *divmod(value.epoch_nanos, SECOND), value.timezone
    )


_PACKERS: dict[type, Callable[[Any], bytes]] = {
    type(None): lambda _: b"\xc0",
    bool: lambda value: b"\xc3" if value else b"\xc2",
    int: _integer,
    float: lambda value: _pack_float(0xC1, value),
    str: _string,
    bytes: lambda value: header(len(value), None, 0xCC) + value,
    list: lambda items: header(len(items), 0x90, 0xD4) + b"".join(map(pack, items)),
    dict: _map,
    Structure: lambda value: pack_structure(value.tag, *value.fields),
    Node: lambda node: pack_structure(
        "N", node.id, sorted(node.labels), dict(node), node.element_id
    ),
    Relationship: _relationship,
    Path: _path,
    Date: lambda value: pack_structure("D", value.days),
    Time: lambda value: pack_structure("T", value.nanos, value.offset),
    LocalTime: lambda value: pack_structure("t", value.nanos),
    LocalDateTime: lambda value: pack_structure("d", *divmod(value.epoch_nanos, SECOND)),
    DateTime: _date_time,
    Duration: lambda value: pack_structure(
        "E", value.months, value.days, value.seconds, value.nanos
    ),
    Point: lambda point: pack_structure(
        "XY"[len(point.coordinates) - 2], point.srid, *point.coordinates
    ),
}

# Decoding

_CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
_NUMBERS = {0xC1: struct.Struct(">d")} | {
    0xC8 + i: struct.Struct(f">{c}") for i, c in enumerate("bhiq")
}
_SIZED = {
    first + width: (kind, 1 << width)
    for first, kind in ((0xCC, 0xC0), (0xD0, 0x80), (0xD4, 0x90), (0xD8, 0xA0))
    for width in range(3)
}
_STRUCTURES: dict[str, tuple[tuple[type, ...], Callable[..., Value]]] = {
    "D": ((int,), lambda days: Date.from_epoch_nanos(days * DAY)),
    "T": ((int, int), lambda nanos, offset: Time.from_local(0, nanos, _offset(offset))),
    "t": ((int,), LocalTime.from_epoch_nanos),
    "d": ((int, int), lambda s, nanos: LocalDateTime.from_epoch_nanos(s * SECOND + nanos)),
    "I": (
        (int, int, int),
        lambda s, n, offset: DateTime.from_epoch_nanos(s * SECOND + n, _offset(offset)),
    ),
    "i": (
        (int, int, str),
        lambda s, n, zone: DateTime.from_epoch_nanos(s * SECOND + n, parse_zone(zone)),
    ),
    "E": ((int,) * 4, lambda months, days, s, nanos: Duration.of(months, days, s * SECOND + nanos)),
    "X": ((int, float, float), lambda srid, *xyz: Point.of(srid, xyz)),
    "Y": ((int, float, float, float), lambda srid, *xyz: Point.of(srid, xyz)),
}


def _offset(seconds: int) -> int:
    if abs(seconds) > 18 * 3600:
        raise ProtocolError("A time zone offset is over 18 hours.")
    return seconds


def unpack_message(data: bytes) -> Structure:
    try:
        if data[0] & 0xF0 != 0xB0:
            raise ProtocolError("A message must be a structure.")
        fields, end = _items(data, 2, data[0] & 0x0F, 1)
    except (IndexError, struct.error, UnicodeDecodeError):
        raise ProtocolError("A message is cut short, or holds text that is not UTF-8.") from None
    if end != len(data):
        raise ProtocolError("A message has the wrong length.")
    return Structure(data[1], fields)


def _items(data: bytes, at: int, count: int, depth: int) -> tuple[list[Value], int]:
    """Read this many values. Each takes a byte at least, so a false count soon fails."""
    if depth > MAX_NESTING:
        raise ProtocolError(f"A message nests over {MAX_NESTING} deep.")
    items: list[Value] = []
    for _ in range(count):
        marker = data[at]
        at += 1
        if marker < 0x80 or marker >= 0xF0:
            items.append(marker if marker < 0x80 else marker - 256)
        elif marker in _NUMBERS:
            items.append(_NUMBERS[marker].unpack_from(data, at)[0])
            at += _NUMBERS[marker].size
        elif marker in _CONSTANTS:
            items.append(_CONSTANTS[marker])
        else:
            kind, size = marker & 0xF0, marker & 0x0F
            if marker in _SIZED:
                kind, width = _SIZED[marker]
                size, at = int.from_bytes(data[at : at + width]), at + width
            elif marker >= 0xC0:
                raise ProtocolError(f"A message holds the unknown marker 0x{marker:02X}.")
            value, at = _container(data, at, kind, size, depth)
            items.append(value)
    return items, at


def _container(data: bytes, at: int, kind: int, size: int, depth: int) -> tuple[Value, int]:
    if kind == 0x80:
        return data[at : at + size].decode(), at + size
    if kind == 0xC0:
        return data[at : at + size], at + size
    if kind == 0x90:
        return _items(data, at, size, depth + 1)
    if kind == 0xA0:
        parts, at = _items(data, at, 2 * size, depth + 1)
        if any(type(key) is not str for key in parts[::2]):
            raise ProtocolError("A map key must be a string.")
        return dict(zip(parts[::2], parts[1::2], strict=True)), at
    types, make = _STRUCTURES.get(chr(data[at]), (None, None))
    fields, end = _items(data, at + 1, size, depth + 1)
    if make is None or tuple(map(type, fields)) != types:
        raise ProtocolError(f"The structure 0x{data[at]:02X} is not a value that can be sent.")
    return make(*fields), end
