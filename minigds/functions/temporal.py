"""The functions that make dates, times and durations."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import TypeGuard

from minigds.cypher.signatures import PURE, VOLATILE
from minigds.engine import library
from minigds.engine.context import Context
from minigds.errors import Error, ProcedureError
from minigds.functions.iso_text import parse_durations, parse_instants
from minigds.functions.operands import operand
from minigds.values.lifting import on_arrays
from minigds.values.temporal import DateTime, Duration, Instant, between, fields
from minigds.values.temporal.calendar import DAY, FIRST_DAY, LAST_DAY, MILLISECOND, SECOND, within
from minigds.values.temporal.instants import INSTANT_TYPES
from minigds.values.temporal.parsing import parse_duration, parse_instant
from minigds.values.types import Value, type_mismatch
from minigds.values.vectors import Constant, Maps, Records, Strings, Vector

_INSTANT = " or ".join(kind.type_name for kind in INSTANT_TYPES)
_CLOCKS: dict[str, tuple[Callable[[Context], int], str]] = {
    "transaction": (lambda context: context.host.started_ns, "when the transaction began"),
    "statement": (lambda context: context.started_ns, "when the statement began"),
    "realtime": (lambda context: time.time_ns(), "at this very moment"),
}


def _invalid_call(what: str, expected: str, value: Value) -> Error:
    """Neo4j's temporal functions are procedures underneath, and fail with their code."""
    if expected in ("String", "Map", "Integer") and not (
        value is None or (expected == "Integer" and type(value) is float)
    ):
        return type_mismatch(what, expected, value)
    return ProcedureError(f"Invalid call signature. {type_mismatch(what, expected, value)}")


function = functools.partial(library.function, effects=PURE, mismatch=_invalid_call)


def _are_instants(vector: Vector | None) -> TypeGuard[Vector]:
    if isinstance(vector, Constant):
        return isinstance(vector.value, Instant)
    return isinstance(vector, Records) and issubclass(vector.kind, Instant)


def _are_maps(vector: Vector) -> bool:
    return isinstance(vector, Maps) or (isinstance(vector, Constant) and type(vector.value) is dict)


def _on_integers(definition: Callable[..., Value], *vectors: Vector) -> Vector | None:
    fits = all(operand(vector, "i") is not None for vector in vectors)
    return on_arrays(definition, *vectors, takes_null=True) if fits else None


def _on_instants(definition: Callable[..., Value], *vectors: Vector) -> Vector | None:
    return on_arrays(definition, *vectors) if all(map(_are_instants, vectors)) else None


def _by_pattern(kind: Value, text: Value, pattern: str) -> Value:
    from minigds.values.temporal import pattern_parsing

    if type(text) is not str:
        raise ProcedureError("A pattern can only be used with a String input. Leave it out.")
    if kind is Duration:
        return pattern_parsing.parse_duration(text, pattern)
    return pattern_parsing.parse_instant(kind, text, pattern)


@library.function(
    "format", f"value: {_INSTANT} or Duration, pattern: String = null", "String", effects=PURE
)
def format_temporal(value: Instant | Duration, pattern: str | None = None) -> str:
    """A temporal value as text, by a pattern such as `yyyy-MM-dd HH:mm`, or else as ISO 8601."""
    from minigds.values.temporal import patterns

    if pattern is None:
        return value.to_text()
    if isinstance(value, Duration):
        return patterns.format_duration(value, pattern)
    return patterns.format_instant(value, pattern)


def _declare_constructor(kind: type[Instant]) -> None:
    def construct_all(
        context: Context, sources: Vector | None = None, patterns: Vector | None = None
    ) -> Vector | None:
        if patterns is not None:
            return None
        if isinstance(sources, Strings):
            return parse_instants(kind, sources)
        if isinstance(sources, Maps) or _are_instants(sources):
            return on_arrays(functools.partial(construct, context), sources)
        return None

    def truncate_all(context: Context, *vectors: Vector) -> Vector | None:
        if (
            len(vectors) < 2
            or not isinstance(vectors[0], Constant)
            or not _are_instants(vectors[1])
        ):
            return None
        if type(vectors[0].value) is not str or not all(map(_are_maps, vectors[2:])):
            return None
        return on_arrays(functools.partial(truncate, context), *vectors, takes_null=True)

    @function(
        kind.type_name.lower(),
        f"input: String or Map or {_INSTANT} = null, pattern: String = null",
        kind.type_name,
        uses_context=True,
        shortcut=construct_all,
        description=f"A {kind.type_name} from ISO 8601 text, text and a pattern, a map of fields "
        "or another temporal value. Without an argument, the one in UTC when the statement "
        "began.",
    )
    def construct(context: Context, source: Value = None, pattern: str | None = None) -> Instant:
        if pattern is not None:
            return _by_pattern(kind, source, pattern)  # type: ignore[no-any-return]
        if source is None:
            return kind.from_epoch_nanos(context.started_ns)
        if type(source) is str:
            return parse_instant(kind, source)
        if type(source) is dict:
            return fields.instant_from(kind, source, context.started_ns)
        return fields.converted(kind, source)

    @function(
        f"{kind.type_name.lower()}.truncate",
        f"unit: String, input: {_INSTANT} = null, fields: Map = null",
        kind.type_name,
        uses_context=True,
        takes_null=True,
        shortcut=truncate_all,
        description=f"The {kind.type_name} at the start of the unit, with smaller fields then set.",
    )
    def truncate(context: Context, unit: str | None, *others: Value) -> Value:
        now = context.started_ns
        source, entries = (*(others or [DateTime.from_epoch_nanos(now)]), None)[:2]
        if unit is None or source is None:
            raise _invalid_call("`truncate`", "a unit and a temporal value", None)
        return fields.truncated(kind, unit, source, entries or {}, now)


def _declare_clock(kind: type[Instant], clock: str) -> None:
    read, moment = _CLOCKS[clock]

    @function(
        f"{kind.type_name.lower()}.{clock}",
        "timezone: String or Map = null",
        kind.type_name,
        uses_context=True,
        effects=VOLATILE if clock == "realtime" else PURE,
        description=f"The {kind.type_name} {moment}, in UTC or another zone.",
    )
    def current(context: Context, zone: Value = "Z") -> Instant:
        if type(zone) is dict:
            if [key.lower() for key in zone] != ["timezone"]:
                raise ProcedureError("A clock takes a time zone, or a map of only `timezone`.")
            (zone,) = zone.values()
        return kind.from_epoch_nanos(read(context), fields.zone_of(zone))


for _kind in INSTANT_TYPES:
    _declare_constructor(_kind)
    for _clock in _CLOCKS:
        _declare_clock(_kind, _clock)


def _since_epoch(count: int | None, unit: int, nanoseconds: int | None) -> DateTime:
    if count is None or nanoseconds is None:
        raise _invalid_call("a time since 1970", "Integer", None)
    within("nanoseconds", nanoseconds, 0, SECOND - 1)
    within("days since 1970", count // (DAY // unit), FIRST_DAY, LAST_DAY)
    return fields.since_epoch(count, unit, nanoseconds)


@function(
    "datetime.fromepoch",
    "seconds: Integer, nanoseconds: Integer",
    "DateTime",
    takes_null=True,
    shortcut=functools.partial(
        _on_integers, lambda seconds, nanos: _since_epoch(seconds, SECOND, nanos)
    ),
)
def from_epoch(seconds: int, nanoseconds: int) -> DateTime:
    """The DateTime in UTC, this long after the start of 1970."""
    return _since_epoch(seconds, SECOND, nanoseconds)


@function(
    "datetime.fromepochmillis",
    "milliseconds: Integer",
    "DateTime",
    takes_null=True,
    shortcut=functools.partial(_on_integers, lambda count: _since_epoch(count, MILLISECOND, 0)),
)
def from_epoch_millis(milliseconds: int) -> DateTime:
    """The DateTime in UTC, this many milliseconds after the start of 1970."""
    return _since_epoch(milliseconds, MILLISECOND, 0)


@function("timestamp", "", "Integer", uses_context=True)
def timestamp(context: Context) -> int:
    """The milliseconds from the start of 1970, in UTC, to the start of the statement."""
    return context.started_ns // MILLISECOND


def _durations(sources: Vector) -> Vector | None:
    if isinstance(sources, Strings):
        return parse_durations(sources)
    return on_arrays(duration, sources) if isinstance(sources, Maps) else None


@function(
    "duration",
    "input: String or Map or Duration, pattern: String = null",
    "Duration",
    shortcut=lambda sources, *patterns: None if patterns else _durations(sources),
)
def duration(source: Value, pattern: str | None = None) -> Value:
    """A Duration from ISO 8601 text, a map of amounts, or text and a pattern such as `H:mm`."""
    if pattern is not None:
        return _by_pattern(Duration, source, pattern)
    if isinstance(source, Duration):
        return source
    return parse_duration(source) if type(source) is str else fields.duration_from(source)


for _name, _measure in {
    "between": between.between,
    "inMonths": between.in_months,
    "inDays": between.in_days,
    "inSeconds": between.in_seconds,
}.items():
    function(
        f"duration.{_name}",
        f"from: {_INSTANT}, to: {_INSTANT}",
        "Duration",
        shortcut=functools.partial(_on_instants, _measure),
        description=f"The time from one temporal value to another. {_measure.__doc__}",
    )(_measure)
