"""Temporal values from ISO 8601 text."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable

from minigds.errors import ArgumentError, CypherSyntaxError
from minigds.values.broadcasting import NeedsScalarsError, Numbers, some, times
from minigds.values.temporal import zones
from minigds.values.temporal.calendar import SECOND, within
from minigds.values.temporal.duration import Duration
from minigds.values.temporal.fields import days_from, duration_of, nanos_from
from minigds.values.temporal.instants import DateTime, Instant
from minigds.values.text import literal

Digits = Callable[[int, int], Numbers]
"""Gives the number between two positions of a text, or an array of them for a column of texts."""

_DATES = (
    r"(?P<year>\d{4}|[+-]\d{1,9})(?:-(?:(?P<month>\d\d?)(?:-(?P<day>\d\d?))?"
    r"|W(?P<week>\d\d?)(?:-(?P<dayOfWeek>\d))?"
    r"|Q(?P<quarter>\d)(?:-(?P<dayOfQuarter>\d\d?))?|(?P<ordinalDay>\d{3})))?",
    r"(?P<year>\d{4})(?:(?P<month>\d\d)(?P<day>\d\d)?|W(?P<week>\d\d)(?P<dayOfWeek>\d)?"
    r"|Q(?P<quarter>\d)(?P<dayOfQuarter>\d\d)?|(?P<ordinalDay>\d{3}))",
)
_FRACTION = r"(?:[.,](?P<fraction>\d{1,9}))?"
_TIMES = (
    rf"(?P<hour>\d\d?)(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?){_FRACTION})?)?",
    rf"(?P<hour>\d\d)(?P<minute>\d\d)(?:(?P<second>\d\d){_FRACTION})?",
)
_AMOUNT = r"(?:([+-]?\d{1,19}(?:[.,]\d{1,19})?)%s)?"
_DURATION = (
    rf"([+-]?)P(?=.){''.join(_AMOUNT % unit for unit in 'YMWD')}"
    rf"(?:T(?=.){''.join(_AMOUNT % unit for unit in 'HMS')})?"
)
_DURATION_AS_DATE_TIME = (
    r"([+-]?)P(?=.)(?:(\d{4})-?(\d\d)-?()(\d\d))?(?:T(\d\d):?(\d\d)(?::?(\d\d(?:[.,]\d{1,9})?))?)?"
)
_DURATION_UNITS = {"years": 9999, "months": 12, "weeks": 0, "days": 31}
_DURATION_UNITS |= {"hours": 24, "minutes": 60, "seconds": 60}
"""In the order of the patterns' groups, with the most that the date-and-time form allows."""
_EXAMPLE = DateTime.from_epoch_nanos(1_437_514_832 * SECOND, 3600)


@functools.cache
def _patterns(kind: type[Instant]) -> list[re.Pattern[str]]:
    zone = rf"(?P<offset>{zones.OFFSET})?" if kind.has_zone else ""
    if not kind.has_time:
        patterns = list(_DATES)
    elif not kind.has_date:
        patterns = [f"T?{time}{zone}" for time in _TIMES]
    else:
        region = r"(?:\[(?P<region>[^\]]+)\])?" if kind.has_zone else ""
        patterns = [f"{d}(?:T{time}{zone}{region})?" for d in _DATES for time in _TIMES]
    return [re.compile(pattern, re.ASCII) for pattern in patterns]


def _unreadable(text: str, type_name: str, example: object) -> CypherSyntaxError:
    return CypherSyntaxError(
        f"Text cannot be parsed to a {type_name}: {literal(text[:80])}. "
        f"Write it in ISO 8601, such as '{example}'."
    )


def _offset(text: str) -> zones.Zone:
    try:
        return zones.parse_zone(text)
    except CypherSyntaxError as error:
        raise ArgumentError(error.reason) from None


def match_instant(kind: type[Instant], text: str) -> re.Match[str]:
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _patterns(kind))), None)
    if match is None:
        raise _unreadable(text, kind.type_name, kind.from_epoch_nanos(_EXAMPLE.epoch_nanos, 3600))
    return match


def parse_instant(kind: type[Instant], text: str) -> Instant:
    return instant_in(kind, match_instant(kind, text))


def instant_in(kind: type[Instant], match: re.Match[str], digits: Digits | None = None) -> Instant:
    parts = {name: part for name, part in match.groupdict().items() if part}
    offset = _offset(parts.pop("offset")) if "offset" in parts else None
    region = zones.parse_zone(parts.pop("region")) if "region" in parts else None
    fields = {
        n: _decimal(match, n, digits)[0] if digits else int(part) for n, part in parts.items()
    }
    fraction = fields.pop("fraction", 0) * 10 ** (9 - len(parts.get("fraction", "")))
    try:
        days = days_from(fields, None) if kind.has_date else 0
        nanos = nanos_from(fields, None) + fraction
    except ArgumentError as error:
        raise CypherSyntaxError(error.reason) from None
    if region is None or offset is None:
        return kind.from_local(days, nanos, region or offset or 0)
    result = kind.from_epoch(*kind.from_local(days, nanos, offset).epoch, region)
    if some(result.offset != offset):
        raise ArgumentError(
            f"Timezone and offset do not match: {match.string}. Leave one of them out."
        )
    return result


def parse_duration(text: str, digits: Digits | None = None) -> Duration:
    flags = re.ASCII | re.IGNORECASE
    by_units = re.fullmatch(_DURATION, text, flags)
    match = by_units or re.fullmatch(_DURATION_AS_DATE_TIME, text, flags)
    if match is None:
        raise _unreadable(text, "Duration", "P1Y2M3DT4H5M6.7S")
    if digits is not None and not by_units:
        raise NeedsScalarsError
    amounts = {
        name: _decimal(match, group, digits or (lambda start, stop: int(text[start:stop])))
        for group, name in enumerate(_DURATION_UNITS, 2)
        if match[group]
    }
    for name, (numerator, denominator) in () if by_units else amounts.items():
        within(name, numerator // denominator, 0, _DURATION_UNITS[name])
    duration = duration_of(amounts)
    return -duration if match[1] == "-" else duration


def _decimal(match: re.Match[str], group: int | str, digits: Digits) -> tuple[Numbers, int]:
    """A numerator and a denominator."""
    (start, stop), text = match.span(group), match[group]
    decimals = len(text.replace(",", ".").partition(".")[2])
    numerator = digits(start + (text[0] in "+-"), stop - decimals - (decimals > 0))
    if decimals:
        numerator = times(numerator, 10**decimals) + digits(stop - decimals, stop)
    return -numerator if text[0] == "-" else numerator, 10**decimals
