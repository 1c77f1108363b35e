"""Durations."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from math import isfinite
from typing import Any, ClassVar, Self

import numpy as np

from minigds.errors import ArgumentError, CypherArithmeticError, CypherTypeError, did_you_mean
from minigds.values.broadcasting import Numbers, divided, is_array, magnitude, scalar, some, times
from minigds.values.temporal.calendar import DAY_SECONDS, HOUR, MINUTE, SECOND, quotient, split
from minigds.values.types import MAX_INTEGER, Structured, checked_integer

_MONTH_SECONDS = 2_629_746  # the mean over the calendar's 400 years
_DECIMALS = (1, 10**3, 10**6)  # the denominators that are tried for an array of floats


def exact(number: Numbers) -> tuple[Numbers, int]:
    """A number as it is written, so that 0.1 seconds is a whole number of nanoseconds.

    It is given as a numerator and a denominator.
    """
    if isinstance(number, int) or (is_array(number) and number.dtype.kind == "i"):
        return number, 1
    for per in _DECIMALS if is_array(number) else ():
        scaled = np.rint(number * per)  # a decimal of up to 15 digits survives being a float
        if (scaled / per == number).all() and (abs(scaled) < 1e15).all():
            return scaled.astype(np.int64), per
    if not isfinite(scalar(number)):
        raise ArgumentError(f"A duration cannot be computed from {number}. Give a finite number.")
    return Decimal(repr(number)).as_integer_ratio()


def in_units(seconds: Numbers, nanos: Numbers, unit: int) -> Numbers:
    """A time as a count of a unit that divides a second."""
    count = times(seconds, SECOND // unit) + nanos // unit
    return count if is_array(count) else checked_integer(count)


@dataclass(frozen=True, slots=True, repr=False)
class Duration(Structured):
    """Months, days and seconds, kept apart because their lengths vary.

    `nanos` runs from 0 to 999,999,999 and is added to `seconds`, whatever its sign.
    """

    type_name: ClassVar[str] = "Duration"
    comparable: ClassVar[bool] = False
    part_types: ClassVar[tuple[type, ...]] = (int, int, int, int)

    months: int = 0
    days: int = 0
    seconds: int = 0
    nanos: int = 0

    @classmethod
    def of(
        cls,
        months: Numbers = 0,
        days: Numbers = 0,
        nanos: Numbers = 0,
        seconds: Numbers = 0,
        per: Numbers = 1,
    ) -> Self:
        """From integers, each divided by the positive `per`.

        Fractions of a month spill into days, and fractions of a day into seconds.
        """
        if some(per != 1):
            months, rest = split(months, per)
            spilt = times(days, DAY_SECONDS) + times(rest, _MONTH_SECONDS)
            days, rest = split(spilt, times(per, DAY_SECONDS))
            seconds, rest = divided(seconds + rest, per)
            nanos, rest = divided(times(rest, SECOND) + nanos, per)
            nanos = nanos + ((rest > 0) & (seconds + nanos // SECOND < 0))  # round towards zero
        carry, nanos = divided(nanos, SECOND)
        duration = cls(months, days, seconds + carry, nanos)
        length = times(months, _MONTH_SECONDS) + times(days, DAY_SECONDS) + duration.seconds
        if max(map(magnitude, (length, months, days, duration.seconds))) > MAX_INTEGER:
            raise ArgumentError("The duration is too long: its seconds exceed 64 bits.")
        return duration

    @property
    def clock_nanos(self) -> int:
        """All that is neither months nor days."""
        return self.seconds * SECOND + self.nanos

    @property
    def nanoseconds(self) -> int:
        """`nanos`, under the official driver's name."""
        return self.nanos

    def parts(self) -> tuple[Any, ...]:
        return self.months, self.days, self.seconds, self.nanos

    @staticmethod
    def order_of(*parts: Any) -> tuple[Any, ...]:
        months, days, seconds, nanos = parts
        return months * _MONTH_SECONDS + days * DAY_SECONDS + seconds, nanos, months, days

    def component(self, name: str) -> int:
        if (read := _FOLDED_COMPONENTS.get(name.lower())) is None:
            raise CypherTypeError(
                f"No such field: {name}, in a Duration.{did_you_mean(name, _COMPONENTS)}"
            )
        return read(self)

    def __str__(self) -> str:
        years, months = split(self.months, 12)
        hours, rest = split(self.clock_nanos, HOUR)
        minutes, rest = split(rest, MINUTE)
        date = _amounts(Y=years, M=months, D=self.days)
        time = _amounts(H=hours, M=minutes)
        if rest:
            seconds = f"{abs(rest) // SECOND}.{abs(rest) % SECOND:09}".rstrip("0").rstrip(".")
            time += f"{'-' * (rest < 0)}{seconds}S"
        return f"P{date}T{time}" if time else f"P{date or 'T0S'}"

    def __repr__(self) -> str:
        return f"duration('{self}')"

    def iso_format(self) -> str:
        return str(self)

    def to_native(self) -> datetime.timedelta:
        """The duration to the microsecond. It must have no months, whose length is not fixed."""
        if self.months:
            raise ValueError(f"{self} has months, which a timedelta cannot hold.")
        return datetime.timedelta(self.days, microseconds=quotient(self.clock_nanos, 1000))

    def __add__(self, other: object) -> Duration:
        if not isinstance(other, Duration):
            return NotImplemented
        nanos, seconds = self.nanos + other.nanos, self.seconds + other.seconds
        return self.of(self.months + other.months, self.days + other.days, nanos, seconds)

    def __neg__(self) -> Duration:
        return self._scaled(-1)

    def __sub__(self, other: object) -> Duration:
        return self + -other if isinstance(other, Duration) else NotImplemented

    def __mul__(self, factor: object) -> Duration:
        is_number = isinstance(factor, int | float) or is_array(factor)
        return self._scaled(*exact(factor)) if is_number else NotImplemented

    __rmul__ = __mul__
    __array_ufunc__ = None  # so that `array * duration` comes to `__rmul__`

    def __truediv__(self, divisor: Any) -> Duration:
        if not (isinstance(divisor, int | float) or is_array(divisor)):
            return NotImplemented
        if some(divisor == 0):
            raise CypherArithmeticError("/ by zero: a duration was divided by 0.")
        numerator, per = exact(divisor)
        return self._scaled(per * (1 - 2 * (numerator < 0)), abs(numerator))

    def _scaled(self, factor: Numbers, per: Numbers = 1) -> Duration:
        months, days, seconds, nanos = (times(part, factor) for part in self.parts())
        return self.of(months, days, nanos, seconds, per)


def _amounts(**by_unit: int) -> str:
    return "".join(f"{amount}{unit}" for unit, amount in by_unit.items() if amount)


_COMPONENTS: dict[str, Callable[[Duration], int]] = {
    "years": lambda d: quotient(d.months, 12),
    "quarters": lambda d: quotient(d.months, 3),
    "months": lambda d: d.months,
    "weeks": lambda d: quotient(d.days, 7),
    "days": lambda d: d.days,
    "hours": lambda d: quotient(d.seconds, 3600),
    "minutes": lambda d: quotient(d.seconds, 60),
    "seconds": lambda d: d.seconds,
    "milliseconds": lambda d: in_units(d.seconds, d.nanos, 10**6),
    "microseconds": lambda d: in_units(d.seconds, d.nanos, 1000),
    "nanoseconds": lambda d: in_units(d.seconds, d.nanos, 1),
    "quartersOfYear": lambda d: split(quotient(d.months, 3), 4)[1],
    "monthsOfQuarter": lambda d: split(d.months, 3)[1],
    "monthsOfYear": lambda d: split(d.months, 12)[1],
    "daysOfWeek": lambda d: split(d.days, 7)[1],
    "minutesOfHour": lambda d: split(quotient(d.seconds, 60), 60)[1],
    "secondsOfMinute": lambda d: split(d.seconds, 60)[1],
    "millisecondsOfSecond": lambda d: d.nanos // 10**6,
    "microsecondsOfSecond": lambda d: d.nanos // 1000,
    "nanosecondsOfSecond": lambda d: d.nanos,
}
_FOLDED_COMPONENTS = {name.lower(): read for name, read in _COMPONENTS.items()}
