"""`apoc.date.*`, on numbers since 1970, and `apoc.temporal.*`, on temporal values."""

from __future__ import annotations

import re
import time

from minigds.cypher.signatures import VOLATILE
from minigds.errors import CypherSyntaxError, ProcedureError
from minigds.procedures.apoc.declaring import namespace
from minigds.procedures.apoc.java_text import java_text
from minigds.values.temporal import Date, DateTime, Duration, Instant, calendar, patterns, zones
from minigds.values.temporal.calendar import DAY, HOUR, MILLISECOND, MINUTE, SECOND, quotient
from minigds.values.temporal.instants import INSTANT_TYPES
from minigds.values.temporal.pattern_parsing import ABBREVIATIONS, instant_from, parse
from minigds.values.types import Value, checked_integer, is_number

_date, _temporal = namespace("date", "Integer"), namespace("temporal", "String")
_USUAL = "yyyy-MM-dd HH:mm:ss"
_LEGACY = f'unit: String = "ms", format: String = "{_USUAL}", timezone: String = ""'
_UNITS = {
    "ms milli millis milliseconds": ("millisecond", MILLISECOND),
    "s second seconds": ("second", SECOND),
    "m minute minutes": ("minute", MINUTE),
    "h hour hours": ("hour", HOUR),
    "d day days": ("day", DAY),
    "w weekday weekdays": ("dayOfWeek", None),
    "month months": ("month", None),
    "year years": ("year", None),
}
_BY_UNIT = {name: unit for names, unit in _UNITS.items() for name in names.split()}


def _named_formats() -> dict[str, str]:
    """The names of Elasticsearch's formats, which APOC takes for patterns."""
    dates = {"date": "yyyy-MM-dd", "ordinal_date": "yyyy-DDD"}
    times = {"time": "HH:mm:ss.SSSZ", "time_no_millis": "HH:mm:ssZ"}
    full = dates | times | {f"t_{name}": f"'T'{pattern}" for name, pattern in times.items()}
    full |= {f"{d}_{t}": f"{dates[d]}'T'{times[t]}" for d in dates for t in times}
    clocks = {"hour": "HH", "hour_minute": "HH:mm", "hour_minute_second": "HH:mm:ss"}
    clocks |= {f"hour_minute_second_{end}": "HH:mm:ss.SSS" for end in ("fraction", "millis")}
    return {
        **full,
        **{f"basic_{name}": re.sub("[-:]", "", pattern) for name, pattern in full.items()},
        **clocks,
        **{f"date_{name}": f"yyyy-MM-dd'T'{pattern}" for name, pattern in clocks.items()},
        "year": "yyyy",
        "year_month": "yyyy-MM",
        "year_month_day": "yyyy-MM-dd",
    }


# In the ISO formats, `~` stands for the seconds and their fraction, and `^` for the ISO week.
_DAY, _CLOCK, _REGION = "uuuu-MM-dd", "HH:mm'~'", "['['VV']']"
_ISO_FORMATS = {
    "basic_iso_date": "uuuuMMdd[XXXX]",
    "iso_local_date": _DAY,
    "iso_offset_date": f"{_DAY}XXXXX",
    "iso_date": f"{_DAY}[XXXXX]",
    "iso_ordinal_date": "uuuu-DDD[XXXXX]",
    "iso_week_date": "'^'[XXXXX]",
    "iso_local_time": _CLOCK,
    "iso_offset_time": f"{_CLOCK}XXXXX",
    "iso_time": f"{_CLOCK}[XXXXX]",
    "iso_local_date_time": f"{_DAY}'T'{_CLOCK}",
    "iso_offset_date_time": f"{_DAY}'T'{_CLOCK}XXXXX",
    "iso_zoned_date_time": f"{_DAY}'T'{_CLOCK}XXXXX{_REGION}",
    "iso_date_time": f"{_DAY}'T'{_CLOCK}[XXXXX{_REGION}]",
    "iso_instant": f"{_DAY}'T'{_CLOCK}XXXXX",
    "rfc_1123_date_time": "[EEE, ]d MMM uuuu HH:mm:ss XX",
}
_NAMED = _named_formats()
_ANY_SECONDS = "[:ss[." + "".join(f"[{'S' * digits}]" for digits in range(9, 0, -1)) + "]]"


def _pattern_to_read(name: str) -> str:
    return (_ISO_FORMATS | _NAMED).get(name.lower(), name).replace("'~'", _ANY_SECONDS)


def _written(value: Instant | Duration, name: str) -> str:
    pattern = _ISO_FORMATS.get(key := name.lower()) or _NAMED.get(key, name)
    is_iso = key in _ISO_FORMATS
    if is_iso:
        fraction = f"{value.nanos % SECOND:09}".rstrip("0")
        digits = -(-len(fraction) // 3) * 3 if key == "iso_instant" else len(fraction)
        pattern = pattern.replace("'~'", f":ss.{'S' * digits}".rstrip("."))
    if isinstance(value, Duration):
        return patterns.format_duration_as_clock(
            value, pattern.partition("[X")[0].replace("Z", "X")
        )
    if key == "iso_instant" and isinstance(value, DateTime):
        value = DateTime.from_epoch_nanos(value.epoch_nanos)
    if key == "iso_week_date" and value.has_date:
        pattern = pattern.replace("^", f"{value.weekYear:04}-W{value.week:02}-{value.dayOfWeek}")
    if is_iso and not value.zone:
        pattern = pattern.replace(_REGION, "")
    text = patterns.format_instant(value, pattern)
    return re.sub(" Z$", " GMT", text) if key == "rfc_1123_date_time" else text


@_temporal("format", 'temporal: Any, format: String = "yyyy-MM-dd"')
def format_temporal(value: Value, pattern: str = "yyyy-MM-dd") -> str:
    """A temporal value as text, by a `DateTimeFormatter` pattern or a name such as `iso_date`."""
    return _written(value, pattern) if isinstance(value, Instant | Duration) else java_text(value)


@_temporal("formatDuration", "input: Any, format: String")
def format_duration(value: Value, pattern: str) -> str:
    """A duration as text, by a pattern such as `HH:mm:ss`."""
    if not isinstance(value, Duration):
        raise ProcedureError("`input` must be a duration. Try apoc.temporal.format.")
    return _written(value, pattern)


def _zone(name: str | None) -> zones.Zone:
    """As Java's `TimeZone`, but an unknown name is an error, where that takes it for GMT."""
    if name in ABBREVIATIONS and name not in zones.names():
        return ABBREVIATIONS[name][0]
    return zones.parse_zone(name or "UTC")


def _read_legacy(text: str, pattern: str | None, zone: str | None) -> Instant:
    return instant_from(DateTime, parse(text, pattern or _USUAL, legacy=True), _zone(zone))


@_temporal(
    "toZonedTemporal",
    f'time: String, format: String = "{_USUAL}", timezone: String = "UTC"',
    "DateTime",
    takes_null=True,
)
def to_zoned(text: str | None, pattern: str | None = None, zone: str | None = None) -> Value:
    """The DateTime that a text stands for, by a `SimpleDateFormat` pattern."""
    if text is None:
        return None
    return DateTime.from_epoch_nanos(_read_legacy(text, pattern, zone).epoch_nanos, _zone(zone))


def _nanos_in(unit: str | None) -> int:
    if size := _BY_UNIT.get("ms" if unit is None else unit.lower(), ("", None))[1]:
        return size
    raise ProcedureError(f"The unit `{unit}` is not correct. Use ms, s, m, h or d.")


@_date("convert", "time: Integer, unit: String, toUnit: String", nullable="unit toUnit")
def convert(count: int, unit: str | None, to_unit: str | None) -> int:
    """A time in another unit, rounded towards zero."""
    return checked_integer(quotient(count * _nanos_in(unit), _nanos_in(to_unit)))


@_date(
    "add",
    "time: Integer, unit: String, addValue: Integer, addUnit: String",
    nullable="unit addUnit",
)
def add(count: int, unit: str | None, more: int, its_unit: str | None) -> int:
    """The sum of two times, in the unit of the first."""
    return checked_integer(count + convert(more, its_unit, unit))


@_date("format", f"time: Integer, {_LEGACY}", "String", nullable="unit format timezone")
def format_time(
    count: int, unit: str | None = None, pattern: str | None = None, zone: str | None = None
) -> str:
    """A time since 1970 as text, by a `SimpleDateFormat` pattern."""
    value = DateTime.from_epoch_nanos(count * _nanos_in(unit), _zone(zone))
    return patterns.format_instant(value, pattern or _USUAL, legacy=True)


@_date("parse", f"time: String, {_LEGACY}", nullable="unit format timezone")
def parse_time(
    text: str, unit: str | None = None, pattern: str | None = None, zone: str | None = None
) -> int | None:
    """The time since 1970 that a text stands for, by a `SimpleDateFormat` pattern."""
    if not text.strip():
        return None
    return checked_integer(quotient(_read_legacy(text, pattern, zone).epoch_nanos, _nanos_in(unit)))


@_date("toISO8601", 'time: Integer, unit: String = "ms"', "String", nullable="unit")
def to_iso(count: int, unit: str | None = None) -> str:
    """A time since 1970 as ISO 8601 text, in UTC."""
    return format_time(count, unit, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX")


@_date("fromISO8601", "time: String")
def from_iso(text: str) -> int:
    """The milliseconds since 1970 of an ISO 8601 date and time with an offset."""
    parsed = parse(text, _pattern_to_read("iso_instant"))
    return checked_integer(instant_from(DateTime, parsed).epoch_nanos // MILLISECOND)


@_date(
    "convertFormat",
    'temporal: String, currentFormat: String, convertTo: String = "yyyy-MM-dd"',
    "String",
)
def convert_format(text: str, pattern: str, new_pattern: str = "yyyy-MM-dd") -> str | None:
    """A date in another format. Each is a pattern or a name such as `basic_date`."""
    if not text:
        return None
    parsed = parse(text, _pattern_to_read(pattern))
    parts = tuple(part is not None for part in (parsed.days, parsed.nanos, parsed.zone))
    kind = next((k for k in INSTANT_TYPES if (k.has_date, k.has_time, k.has_zone) == parts), Date)
    if kind is Date and parsed.days is None:
        raise ProcedureError(f"`{pattern}` gives neither a whole date nor a time.")
    return _written(instant_from(kind, parsed), new_pattern)


@_date("field", 'time: Integer, unit: String = "d", timezone: String = "UTC"')
def field(millis: int, unit: str = "d", zone: str = "UTC") -> int:
    """One field, such as the month, of a time in milliseconds since 1970."""
    if unit.lower() not in _BY_UNIT:
        raise ProcedureError(
            f"The unit `{unit}` is not correct. Use ms, s, m, h, d, w, month or year."
        )
    value = DateTime.from_epoch_nanos(millis * MILLISECOND, zones.parse_zone(zone))
    return int(value.component(_BY_UNIT[unit.lower()][0]))


@_date("fields", f'date: String, pattern: String = "{_USUAL}"', "Map", takes_null=True)
def fields(text: str | None, pattern: str | None = None) -> dict[str, Value]:
    """The fields that a text has, by a `DateTimeFormatter` pattern."""
    if text is None:
        return {}
    parsed = parse(text, pattern or _USUAL)
    names = {"y": "years", "u": "years", "M": "months", "d": "days", "E": "weekdays"}
    names |= {"H": "hours", "m": "minutes", "s": "seconds"}
    found: dict[str, Value] = {names[k]: n for k, n in parsed.numbers.items() if k in names}
    value = instant_from(DateTime, parsed)
    if parsed.days is not None:
        found |= dict(zip(("years", "months", "days"), calendar.civil(value.days), strict=True))
        found["weekdays"] = value.dayOfWeek
    if parsed.nanos is not None:
        found |= {"hours": value.hour, "minutes": value.minute, "seconds": value.second}
    return found | {"zoneid": parsed.zone if isinstance(parsed.zone, str) else "UTC"}


@_date("toYears", f'value: Any, format: String = "{_USUAL}"', "Float", nullable="format")
def to_years(value: Value, pattern: str | None = None) -> float:
    """Milliseconds as years of 365 days, or a date's text as 1970 plus such years."""
    year = 365 * DAY // MILLISECOND
    if is_number(value):
        return float(value / year if value != value or abs(value) > 2**63 else int(value) / year)
    if (millis := parse_time(java_text(value), "ms", pattern)) is None:
        raise CypherSyntaxError("An empty text is no date.")
    return 1970 + millis / year


@_date("currentTimestamp", "", effects=VOLATILE)
def current_timestamp() -> int:
    """The milliseconds since 1970 at this very moment."""
    return time.time_ns() // MILLISECOND


@_date("systemTimezone", "", "String")
def system_timezone() -> str:
    """The default time zone, which is UTC on every machine."""
    return "Etc/UTC"
