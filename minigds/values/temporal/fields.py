"""Temporal values from maps of fields, as in `date({year: 1984, week: 10})`, and truncation."""

from __future__ import annotations

import functools
import math
from collections.abc import Collection, Iterable

from minigds.errors import ArgumentError, CypherTypeError, did_you_mean, listing
from minigds.values.broadcasting import Numbers, divided, is_array, least, times
from minigds.values.temporal import calendar, zones
from minigds.values.temporal.calendar import DAY, HOUR, MILLISECOND, MINUTE, SECOND, within
from minigds.values.temporal.duration import Duration, exact
from minigds.values.temporal.instants import DateTime, Instant, Time
from minigds.values.temporal.zones import Zone
from minigds.values.types import Value, is_number, type_mismatch, type_name

Fields = dict[str, Value]

_DATE_FORMS = (
    ("year", "month", "day"),
    ("year", "week", "dayOfWeek"),
    ("year", "quarter", "dayOfQuarter"),
    ("year", "ordinalDay"),
)
_DATE_FIELDS = tuple(dict.fromkeys(name for form in _DATE_FORMS for name in form))
_CLOCK = {"hour": (HOUR, 24), "minute": (MINUTE, 60), "second": (SECOND, 60)}
_FRACTIONS = {"millisecond": MILLISECOND, "microsecond": 1000, "nanosecond": 1}
_EPOCHS = {"epochSeconds": SECOND, "epochMillis": MILLISECOND}
_SOURCES = ("date", "time", "datetime")
_FIELDS = (*_DATE_FIELDS, *_CLOCK, *_FRACTIONS, *_EPOCHS, *_SOURCES)
_TIME_UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND} | _FRACTIONS
_YEAR_UNITS = {"millennium": 1000, "century": 100, "decade": 10, "year": 1}
_DATE_UNITS = (*_YEAR_UNITS, "weekYear", "quarter", "month", "week", "day")
_DURATION_FIELDS = (
    {"years": 12, "quarters": 3, "months": 1},
    {"weeks": 7, "days": 1},
    {f"{unit}s": nanos for unit, nanos in _FRACTIONS.items()},
    {"hours": 3600, "minutes": 60, "seconds": 1},
)


def _named(name: str, known: Collection[str], what: str, misplaced: Iterable[str] = ()) -> str:
    """The known name, whatever its case. `misplaced` are those that only other types have."""
    if name in known:
        return name
    by_folded = {candidate.lower(): candidate for candidate in known}
    if name.lower() not in by_folded:
        hint = did_you_mean(name, by_folded.values()) or f" Use {listing(by_folded.values())}."
        fault = CypherTypeError if name.lower() in map(str.lower, misplaced) else ArgumentError
        raise fault(f"`{name}` is not a {what}.{hint}")
    return by_folded[name.lower()]


@functools.lru_cache(maxsize=256)
def _field_names(kind: type[Instant], keys: tuple[str, ...]) -> list[str]:
    known = [*_DATE_FIELDS, "date"] * kind.has_date + [*_CLOCK, *_FRACTIONS, "time"] * kind.has_time
    known += ["datetime"] * (kind.has_date and kind.has_time) + [*_EPOCHS] * (kind is DateTime)
    return [
        _named(key, [*known, "timezone"], f"field of a {kind.type_name}", _FIELDS) for key in keys
    ]


def _checked(kind: type[Instant], entries: Fields) -> Fields:
    fields = dict(zip(_field_names(kind, tuple(entries)), entries.values(), strict=True))
    for name, value in fields.items():
        if name in _SOURCES and not isinstance(value, Instant):
            raise ArgumentError(f"Cannot construct {name} from this {type_name(value)}.")
        if value is None and name not in ("year", "timezone", *_EPOCHS):
            fields[name] = int(name in _DATE_FIELDS)  # the first, as if it were left out
        elif not (type(value) is int or is_array(value) or name in (*_SOURCES, "timezone")):
            raise type_mismatch(f"the field `{name}`", "an Integer", value)
    return fields


def zone_of(value: Value) -> Zone:
    if type(value) is not str:
        raise type_mismatch("`timezone`", "a String", value)
    return zones.parse_zone(value)


def _source(value: Value, date: bool, time: bool) -> Instant:
    """A value from which a date, a time or both are taken."""
    if not isinstance(value, Instant) or date > value.has_date or time > value.has_time:
        parts = " and ".join(["a date"] * date + ["a time"] * time)
        error = type_mismatch("a temporal function", f"a value with {parts}", value)
        error.reason += " Select the parts that it has with a map, as in `datetime({date: d})`."
        raise error
    return value


def _require(fields: Collection[str], names: Iterable[str], reason: str) -> None:
    for name in names:
        if name not in fields:
            raise ArgumentError(f"`{name}` must be specified{reason}.")


def _require_larger(fields: Collection[str], names: tuple[str, ...]) -> None:
    for index, name in enumerate(names):
        if name in fields:
            _require(fields, names[:index], f" along with `{name}`")


@functools.lru_cache(maxsize=256)
def _date_form(fields: tuple[str, ...], alone: bool, complete: bool) -> tuple[str, ...]:
    given = [name for name in _DATE_FIELDS if name in fields]
    form = next((form for form in _DATE_FORMS if set(form).issuperset(given)), None)
    if form is None:
        raise ArgumentError(f"The fields {listing(given)} cannot be combined in one date.")
    if alone:
        _require(fields, form if complete else ["year"], " for this date")
        _require_larger(fields, form)
    return form


def days_from(fields: Fields, base: Numbers, complete: bool = False) -> Numbers:
    """The date that the fields give. Those left out come from `base`, or are the first."""
    form = _date_form(tuple(fields), base is None, complete)
    if "year" in fields:
        within("year", fields["year"], -calendar.MAX_YEAR, calendar.MAX_YEAR)
    year: Numbers
    if "week" in form:
        year, week = (0, 1) if base is None else calendar.iso_week(base)
        year = fields.get("year", year)
        start = calendar.week_year_start(year)
        weeks = (calendar.week_year_start(year + 1) - start) // 7
        week = within("week", fields.get("week", least(week, weeks)), 1, 53)
        weekday = fields.get("dayOfWeek", 1 if base is None else calendar.weekday(base))
        return start + 7 * (week - 1) + within("dayOfWeek", weekday, 1, 7) - 1
    base = 0 if base is None else base
    old_year, old_month, _ = calendar.civil(base)
    year, month = (
        fields.get("year", old_year),
        within("month", fields.get("month", old_month), 1, 12),
    )
    if "quarter" in fields:
        month = month + 3 * (within("quarter", fields["quarter"], 1, 4) - (month + 2) // 3)
    for name, months in (("day", 1), ("dayOfQuarter", 3), ("ordinalDay", 12)):
        if name in fields:
            return calendar.nth_day(name, fields[name], year, month - (month - 1) % months, months)
    return calendar.plus_months(base, 12 * (year - old_year) + month - old_month)


@functools.lru_cache(maxsize=256)
def _fractions(fields: tuple[str, ...], alone: bool) -> list[str]:
    fractions = [name for name in _FRACTIONS if name in fields]
    if alone:
        _require_larger(fields, (*_CLOCK, *fractions[:1]))
    return fractions


def nanos_from(fields: Fields, base: Numbers) -> Numbers:
    """The time of day that the fields give. Those left out come from `base`, or are zero."""
    fractions = _fractions(tuple(fields), base is None)
    nanos = 0 if base is None else base
    for name, (unit, count) in _CLOCK.items():
        if name in fields:
            nanos = (
                nanos + (within(name, fields[name], 0, count - 1) - nanos // unit % count) * unit
            )
    if fractions:
        nanos = nanos - nanos % SECOND
    room = SECOND
    for name in fractions:
        nanos = (
            nanos + within(name, fields[name], 0, room // _FRACTIONS[name] - 1) * _FRACTIONS[name]
        )
        room = _FRACTIONS[name]
    return nanos


def since_epoch(count: Numbers, unit: int, nanos: Numbers = 0, zone: Zone = 0) -> DateTime:
    """`unit`, in nanoseconds, divides a second."""
    seconds, rest = divided(count, SECOND // unit)
    return DateTime.from_epoch(seconds, rest * unit + nanos, zone)


def _sources(fields: Fields, zone: Zone) -> tuple[Instant | None, Instant | None]:
    """The values that the date and the time start from."""
    whole = [name for name in ("datetime", *_EPOCHS) if name in fields]
    parts = [name for name in ("date", "time") if name in fields]
    if whole and len(whole + parts) > 1:
        raise ArgumentError(f"The fields {listing(whole + parts)} cannot be selected together.")
    if whole == ["datetime"]:
        return (both := _source(fields["datetime"], True, True)), both
    if whole:
        return (both := since_epoch(fields[whole[0]], _EPOCHS[whole[0]], zone=zone)), both
    return (
        _source(fields["date"], True, False) if "date" in fields else None,
        _source(fields["time"], False, True) if "time" in fields else None,
    )


def instant_from(kind: type[Instant], entries: Fields, now: int) -> Instant:
    """`now` gives the offset of a region for a time, and the value for a lone `timezone`."""
    fields = _checked(kind, entries)
    if "timezone" in fields and len(fields) > 1 and not kind.has_zone:
        raise CypherTypeError(f"A {kind.type_name} takes `timezone` only without other fields.")
    zone = zone_of(fields.pop("timezone")) if "timezone" in fields else None
    if not fields:
        if zone is None:
            raise ArgumentError("At least one temporal unit must be specified.")
        return kind.from_epoch_nanos(now, zone)
    if zone is not None and kind is Time:
        zone = zones.offset_at(zone, now // SECOND)
    date, time = _sources(fields, zone or 0)
    if time is not None and len(fields) == 1 and fields.keys() <= _EPOCHS.keys():
        return time
    timed = time is not None or "hour" in fields
    days = days_from(fields, date.days if date else None, timed) if kind.has_date else 0
    nanos = nanos_from(fields, time.nanos if time else None)
    if time is None or not time.has_zone:
        return kind.from_local(days, nanos, zone or 0)
    result = kind.from_local(days, nanos, _own_zone(kind, time), time.offset)
    return result if zone is None else kind.from_epoch(*result.epoch, zone)


def _own_zone(kind: type[Instant], source: Instant) -> Zone:
    return source.timezone if kind.has_date else source.offset


def converted(kind: type[Instant], value: Value) -> Instant:
    """The parts of another value that this type has. A missing zone is UTC."""
    source = _source(value, kind.has_date, kind.has_time)
    return kind.from_local(source.days, source.nanos, _own_zone(kind, source), source.offset)


def truncated(kind: type[Instant], unit: str, value: Value, entries: Fields, now: int) -> Instant:
    """The start of the unit that the value is in, with smaller fields then set from the map."""
    units = [*_DATE_UNITS] * kind.has_date + [*_TIME_UNITS][:-1] * kind.has_time
    unit = _named(
        unit, units, f"unit to which a {kind.type_name} is truncated", (*_DATE_UNITS, *_TIME_UNITS)
    )
    source = _source(value, kind.has_date, not kind.has_date or unit not in _DATE_UNITS)
    fields = _checked(kind, entries)
    zone = _own_zone(kind, source)
    if kind.has_zone and "timezone" in fields:
        zone = zone_of(fields.pop("timezone"))
        zone = zone if kind.has_date else zones.offset_at(zone, now // SECOND)
    if others := fields.keys() - {*_DATE_FIELDS, *_CLOCK, *_FRACTIONS}:
        raise CypherTypeError(f"Truncating to a {kind.type_name} cannot set {listing(others)}.")
    nanos = source.nanos - source.nanos % _TIME_UNITS.get(unit, DAY)
    if unit in _FRACTIONS and any(_FRACTIONS.get(f, SECOND) < _FRACTIONS[unit] for f in fields):
        # Setting a smaller fraction must keep the digits that truncation left.
        fields.setdefault("millisecond", nanos % SECOND // MILLISECOND)
        fields.setdefault("microsecond", nanos % MILLISECOND // 1000)
    days = days_from(fields, _start_of(unit, source.days))
    return kind.from_local(days, nanos_from(fields, nanos), zone, source.offset)


def _start_of(unit: str, days: Numbers) -> Numbers:
    if years := _YEAR_UNITS.get(unit):
        return calendar.month_start(calendar.quotient(calendar.civil(days)[0], years) * years, 1)
    match unit:
        case "weekYear":
            return calendar.week_year_start(calendar.iso_week(days)[0])
        case "quarter":
            return calendar.quarter_start(days)
        case "month":
            return days - calendar.civil(days)[2] + 1
        case "week":
            return days - calendar.weekday(days) + 1
    return days


def duration_from(entries: Fields) -> Duration:
    known = [name for group in _DURATION_FIELDS for name in group]
    amounts = {}
    for key, value in entries.items():
        name = _named(key, known, "field of a Duration")
        if not (is_number(value) or is_array(value)):
            raise type_mismatch(f"the field `{key}`", "a Number", value)
        amounts[name] = exact(value)
    if not amounts:
        raise ArgumentError("At least one temporal unit must be specified.")
    return duration_of(amounts)


def duration_of(amounts: dict[str, tuple[Numbers, int]]) -> Duration:
    """From a numerator and a denominator for each of some fields."""
    per = math.lcm(*(denominator for _, denominator in amounts.values()))
    totals = (
        sum(
            times(numerator, group[name] * (per // denominator))
            for name, (numerator, denominator) in amounts.items()
            if name in group
        )
        for group in _DURATION_FIELDS
    )
    months, days, nanos, seconds = totals
    return Duration.of(months, days, nanos, seconds, per)
