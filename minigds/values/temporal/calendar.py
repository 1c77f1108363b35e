"""The proleptic Gregorian calendar, on days since 1970-01-01."""

from __future__ import annotations

import datetime
import functools

from minigds.errors import ArgumentError

MILLISECOND = 10**6
SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MAX_YEAR = 999_999_999

CYCLE_DAYS = 146_097
"""Dates and weekdays repeat every 400 years, which lets `datetime` serve for any year."""

_EPOCH = datetime.date(1970, 1, 1).toordinal()


def quotient(dividend: int, divisor: int) -> int:
    """Division by a positive number that rounds towards zero."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


def split(dividend: int, divisor: int) -> tuple[int, int]:
    """`divmod` that rounds towards zero, so that both parts have the dividend's sign."""
    whole = quotient(dividend, divisor)
    return whole, dividend - whole * divisor


def within(name: str, value: int, low: int, high: int) -> int:
    if not low <= value <= high:
        raise ArgumentError(f"Invalid value for {name} (valid values {low} - {high}): {value}")
    return value


@functools.lru_cache(maxsize=4096)
def month_start(year: int, month: int) -> int:
    """The first day of a month. Months past 12 or below 1 run into other years."""
    cycles, months = divmod((year - 1) * 12 + month - 1, 4800)
    start = datetime.date(months // 12 + 1, months % 12 + 1, 1)
    return cycles * CYCLE_DAYS + start.toordinal() - _EPOCH


@functools.lru_cache(maxsize=4096)
def civil(days: int) -> tuple[int, int, int]:
    """Year, month and day."""
    cycles, rest = divmod(days + _EPOCH - 1, CYCLE_DAYS)
    date = datetime.date.fromordinal(rest + 1)
    return date.year + 400 * cycles, date.month, date.day


def nth_day(name: str, day: int, year: int, month: int, months: int) -> int:
    """The `day`-th day of a range of months. It is an error if the range is shorter."""
    start = month_start(year, month)
    return start + within(name, day, 1, month_start(year, month + months) - start) - 1


def plus_months(days: int, months: int) -> int:
    """The same day of another month, or the last day of a shorter one."""
    if not months:
        return days
    year, month, day = civil(days)
    return min(month_start(year, month + months) + day, month_start(year, month + months + 1)) - 1


def weekday(days: int) -> int:
    """From 1 for Monday to 7."""
    return (days + 3) % 7 + 1


def week_year_start(year: int) -> int:
    """The Monday of ISO week 1, which is the week of 4 January."""
    fourth = month_start(year, 1) + 3
    return fourth - weekday(fourth) + 1


def iso_week(days: int) -> tuple[int, int]:
    """The week-based year and the week. A week belongs to the year of its Thursday."""
    year = civil(days - weekday(days) + 4)[0]
    return year, (days - week_year_start(year)) // 7 + 1


def quarter_start(days: int) -> int:
    year, month, _ = civil(days)
    return month_start(year, month - (month - 1) % 3)


FIRST_DAY = month_start(-MAX_YEAR, 1)
LAST_DAY = month_start(MAX_YEAR + 1, 1) - 1
