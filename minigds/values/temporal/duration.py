"""Durations."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import isfinite
from typing import ClassVar, Self

from minigds.errors import ArgumentError, CypherArithmeticError, CypherTypeError, did_you_mean
from minigds.values.temporal.calendar import DAY, HOUR, MINUTE, SECOND, quotient, split
from minigds.values.types import MAX_INTEGER, Structured, checked_integer

_MONTH = 2_629_746 * SECOND  # the mean over the calendar's 400 years
Amount = int | Fraction


def exact(number: float) -> Amount:
    """A number as it is written, so that 0.1 seconds is a whole number of nanoseconds."""
    if isinstance(number, int):
        return number
    if not isfinite(number):
        raise ArgumentError(f"A duration cannot be computed from {number}. Give a finite number.")
    return Fraction(repr(number))


@dataclass(frozen=True, slots=True, repr=False)
class Duration(Structured):
    """Months, days and seconds, kept apart because their lengths vary.

    `nanos` runs from 0 to 999,999,999 and is added to `seconds`, whatever its sign.
    """

    type_name: ClassVar[str] = "Duration"
    comparable: ClassVar[bool] = False

    months: int = 0
    days: int = 0
    seconds: int = 0
    nanos: int = 0

    @classmethod
    def of(cls, months: Amount = 0, days: Amount = 0, nanos: Amount = 0) -> Self:
        """Fractions of a month spill into days, and fractions of a day into seconds."""
        if months != int(months):
            days += (months - int(months)) * Fraction(_MONTH, DAY)
        nanos += (days - int(days)) * DAY
        duration = cls(int(months), int(days), *divmod(int(nanos), SECOND))
        lengths = (duration.order_key()[0] // SECOND, int(months), int(days), duration.seconds)
        if max(map(abs, lengths)) > MAX_INTEGER:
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

    def order_key(self) -> tuple[int, ...]:
        return (self.months * _MONTH + self.days * DAY + self.clock_nanos, self.months, self.days)

    def component(self, name: str) -> int:
        if (read := _FOLDED_COMPONENTS.get(name.lower())) is None:
            raise CypherTypeError(
                f"No such field: {name}, in a Duration.{did_you_mean(name, _COMPONENTS)}"
            )
        return checked_integer(read(self))

    def stored(self) -> str:
        return f"{self.months} {self.days} {self.seconds} {self.nanos}"

    @classmethod
    def from_stored(cls, text: str) -> Self:
        return cls(*map(int, text.split()))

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
        nanos = self.clock_nanos + other.clock_nanos
        return self.of(self.months + other.months, self.days + other.days, nanos)

    def __neg__(self) -> Duration:
        return self._scaled(-1)

    def __sub__(self, other: object) -> Duration:
        return self + -other if isinstance(other, Duration) else NotImplemented

    def __mul__(self, factor: object) -> Duration:
        return self._scaled(exact(factor)) if isinstance(factor, int | float) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, divisor: object) -> Duration:
        if not isinstance(divisor, int | float):
            return NotImplemented
        if divisor == 0:
            raise CypherArithmeticError("/ by zero: a duration was divided by 0.")
        return self._scaled(1 / Fraction(exact(divisor)))

    def _scaled(self, factor: Amount) -> Duration:
        return self.of(self.months * factor, self.days * factor, self.clock_nanos * factor)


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
    "milliseconds": lambda d: d.clock_nanos // 10**6,
    "microseconds": lambda d: d.clock_nanos // 1000,
    "nanoseconds": lambda d: d.clock_nanos,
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
