"""The proleptic Gregorian calendar, on days since 1970-01-01, for numbers and arrays alike."""

from __future__ import annotations

from minigds.errors import ArgumentError
from minigds.values.broadcasting import Numbers, divided, least, some

MILLISECOND = 10**6
SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
DAY_SECONDS = DAY // SECOND
MAX_YEAR = 999_999_999

CYCLE_DAYS = 146_097
"""Dates and weekdays repeat every 400 years."""

_EPOCH = 719_468  # days from 1 March of the year 0. Years that start in March end on the leap day.


def quotient(dividend: Numbers, divisor: Numbers) -> Numbers:
    """Division by a positive number that rounds towards zero."""
    return (dividend + (dividend < 0) * (divisor - 1)) // divisor


def split(dividend: Numbers, divisor: Numbers) -> tuple[Numbers, Numbers]:
    """`divmod` that rounds towards zero, so that both parts have the dividend's sign."""
    whole = quotient(dividend, divisor)
    return whole, dividend - whole * divisor


def within(name: str, value: Numbers, low: Numbers, high: Numbers) -> Numbers:
    if some((value < low) | (value > high)):
        raise ArgumentError(f"Invalid value for {name} (valid values {low} - {high}): {value}")
    return value


def month_start(year: Numbers, month: Numbers) -> Numbers:
    """The first day of a month. Months past 12 or below 1 run into other years."""
    year, month = divided(12 * year + month - 3, 12)
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 - _EPOCH


def civil(days: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Year, month and day.

    Paper: Neri and Schneider, "Euclidean affine functions and their application to calendar
    algorithms", 2023.
    """
    century, rest = divided(4 * (days + _EPOCH) + 3, CYCLE_DAYS)
    year, rest = divided(rest | 3, 1461)
    month, rest = divided(5 * (rest // 4) + 461, 153)
    is_next_year = month > 12
    return 100 * century + year + is_next_year, month - 12 * is_next_year, rest // 5 + 1


def nth_day(name: str, day: Numbers, year: Numbers, month: Numbers, months: Numbers) -> Numbers:
    """The `day`-th day of a range of months. It is an error if the range is shorter."""
    start = month_start(year, month)
    return start + within(name, day, 1, month_start(year, month + months) - start) - 1


def plus_months(days: Numbers, months: Numbers) -> Numbers:
    """The same day of another month, or the last day of a shorter one."""
    if not some(months != 0):
        return days
    year, month, day = civil(days)
    return least(month_start(year, month + months) + day, month_start(year, month + months + 1)) - 1


def weekday(days: Numbers) -> Numbers:
    """From 1 for Monday to 7."""
    return (days + 3) % 7 + 1


def week_year_start(year: Numbers) -> Numbers:
    """The Monday of ISO week 1, which is the week of 4 January."""
    fourth = month_start(year, 1) + 3
    return fourth - weekday(fourth) + 1


def iso_week(days: Numbers) -> tuple[Numbers, Numbers]:
    """The week-based year and the week. A week belongs to the year of its Thursday."""
    year = civil(days - weekday(days) + 4)[0]
    return year, (days - week_year_start(year)) // 7 + 1


def quarter_start(days: Numbers) -> Numbers:
    year, month, _ = civil(days)
    return month_start(year, month - (month - 1) % 3)


FIRST_DAY = month_start(-MAX_YEAR, 1)
LAST_DAY = month_start(MAX_YEAR + 1, 1) - 1
