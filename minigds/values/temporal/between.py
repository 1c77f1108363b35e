"""The duration from one temporal value to another."""

from __future__ import annotations

from minigds.errors import CypherTypeError
from minigds.values.broadcasting import Numbers
from minigds.values.temporal import calendar
from minigds.values.temporal.calendar import quotient
from minigds.values.temporal.duration import Duration
from minigds.values.temporal.instants import DateTime, Instant


def _completed(value: Instant, other: Instant) -> DateTime:
    """The value with the other's date and zone where it lacks its own, and else at midnight."""
    zoned = value if value.has_zone else other
    days = value.days if value.has_date else other.days
    preferred = value.offset if value.has_zone else None
    return DateTime.from_local(days, value.nanos, zoned.timezone, preferred)


def _last_whole_day(start: DateTime, end: DateTime) -> Numbers:
    """The date closest to `end` on which the start's time of day is not beyond it."""
    end = DateTime.from_epoch(*end.epoch, start.timezone)
    falls_short = (end.days > start.days) & (end.nanos < start.nanos)
    return end.days - falls_short + ((end.days < start.days) & (end.nanos > start.nanos))


def _months(start: DateTime, end: DateTime) -> Numbers:
    def ordinal(days: Numbers) -> Numbers:
        year, month, day = calendar.civil(days)
        return (12 * year + month) * 32 + day

    return quotient(ordinal(_last_whole_day(start, end)) - ordinal(start.days), 32)


def _elapsed(start: DateTime, end: DateTime, months: Numbers = 0, days: Numbers = 0) -> Duration:
    (seconds, nanos), (end_seconds, end_nanos) = start.epoch, end.epoch
    return Duration.of(months, days, end_nanos - nanos, end_seconds - seconds)


def between(start: Instant, end: Instant) -> Duration:
    """Whole months, then whole days, and then the rest."""
    first, last = _completed(start, end), _completed(end, start)
    months = days = 0
    if start.has_date and end.has_date:
        months = _months(first, last)
        first += Duration(months=months)
        days = _last_whole_day(first, last) - first.days
        first += Duration(days=days)
    return _elapsed(first, last, months, days)


def _require_date(start: Instant, end: Instant) -> None:
    if not (start.has_date or end.has_date):
        raise CypherTypeError("Times of day have no days between them. Use duration.inSeconds().")


def in_months(start: Instant, end: Instant) -> Duration:
    """The whole months."""
    _require_date(start, end)
    return Duration(months=between(start, end).months)


def in_days(start: Instant, end: Instant) -> Duration:
    """The whole days."""
    _require_date(start, end)
    first, last = _completed(start, end), _completed(end, start)
    return Duration(days=_last_whole_day(first, last) - first.days)


def in_seconds(start: Instant, end: Instant) -> Duration:
    """The seconds, with their fraction."""
    first, last = _completed(start, end), _completed(end, start)
    return _elapsed(first, last)
