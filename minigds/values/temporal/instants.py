"""Dates, times and their combinations."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from minigds.errors import CypherArithmeticError, CypherTypeError, did_you_mean
from minigds.values.broadcasting import Numbers, divided, some, times
from minigds.values.temporal import calendar, zones
from minigds.values.temporal.calendar import DAY_SECONDS, HOUR, MILLISECOND, MINUTE, SECOND
from minigds.values.temporal.duration import Duration, in_units
from minigds.values.temporal.zones import Zone
from minigds.values.types import Structured, Value


@dataclass(frozen=True, slots=True, repr=False)
class Instant(Structured):
    """What a calendar and a clock show in some zone. A part that the type lacks is zero."""

    has_date: ClassVar[bool] = False
    has_time: ClassVar[bool] = False
    has_zone: ClassVar[bool] = False
    part_types: ClassVar[tuple[type, ...]] = (int, int, int, str)
    tag_part: ClassVar[int] = 3

    days: int = 0  # the local date, in days since 1970-01-01
    nanos: int = 0  # the local time, in nanoseconds since midnight
    offset: int = 0  # seconds east of UTC
    zone: str | None = None  # the region, which only a DateTime can have

    @classmethod
    def from_epoch_nanos(cls, nanos: int, zone: Zone = 0) -> Self:
        """The type's parts of what the zone's clocks show, at this time since 1970 in UTC."""
        return cls.from_epoch(0, nanos, zone)

    @classmethod
    def from_epoch(cls, seconds: Numbers, nanos: Numbers, zone: Zone = 0) -> Self:
        """`from_epoch_nanos` with the seconds apart, so that any year fits an array's 64 bits."""
        carry, nanos = divided(nanos, SECOND)
        offset = zones.offset_at(zone, seconds := seconds + carry)
        days, seconds = divided(seconds + offset, DAY_SECONDS)
        if cls.has_date and some((days < calendar.FIRST_DAY) | (days > calendar.LAST_DAY)):
            raise CypherArithmeticError("The year is outside -999,999,999 to 999,999,999.")
        return cls(
            days if cls.has_date else 0,
            seconds * SECOND + nanos if cls.has_time else 0,
            offset if cls.has_zone else 0,
            zone if cls.has_zone and cls.has_date and isinstance(zone, str) else None,
        )

    @classmethod
    def from_local(
        cls, days: int, nanos: int, zone: Zone = 0, preferred_offset: int | None = None
    ) -> Self:
        """The type's parts of a local date and time."""
        zone = zone if cls.has_zone else 0
        seconds, nanos = divided(nanos, SECOND)
        instant = zones.instant_of(zone, times(days, DAY_SECONDS) + seconds, preferred_offset)
        return cls.from_epoch(instant, nanos, zone)

    @property
    def timezone(self) -> Zone:
        return self.zone or self.offset

    @property
    def epoch_nanos(self) -> int:
        """Nanoseconds since 1970 in UTC; a value without a zone counts as in UTC."""
        return self.days * calendar.DAY + self.nanos - self.offset * SECOND

    @property
    def epoch(self) -> tuple[Numbers, Numbers]:
        """`epoch_nanos` as seconds, and nanoseconds within the second."""
        return self.order_of(*self.parts())[:2]

    def parts(self) -> tuple[Any, ...]:
        return self.days, self.nanos, self.offset, self.zone

    @staticmethod
    def order_of(*parts: Any) -> tuple[Any, ...]:
        days, nanos, offset, zone = parts
        seconds, nanos = divided(nanos, SECOND)
        return days * DAY_SECONDS + (seconds - offset), nanos, offset, zone

    def component(self, name: str) -> Value:
        if (read := _COMPONENTS[type(self)].get(name.lower())) is None:
            hint = did_you_mean(name, _components(type(self)))
            raise CypherTypeError(f"No such field: {name}, in a {self.type_name}.{hint}")
        return read(self)

    def __str__(self) -> str:
        """As drivers and shells show it: without zero seconds, and with decimals in threes."""
        text = self._local_text().removesuffix(":00.000000000").removesuffix(".000000000")
        if self.nanos % SECOND:
            text = text.removesuffix("000").removesuffix("000")
        return text + self.zone_text()

    def to_text(self) -> str:
        text = self._local_text()
        return (text.rstrip("0").removesuffix(".") if self.has_time else text) + self.zone_text()

    def _local_text(self) -> str:
        return self.iso_format().removesuffix(self._iso_offset())

    def zone_text(self) -> str:
        offset = zones.offset_text(self.offset) if self.has_zone else ""
        return f"{offset}[{self.zone}]" if self.zone else offset

    def __repr__(self) -> str:
        return f"{self.type_name.lower()}('{self}')"

    def iso_format(self) -> str:
        """The official driver's form: nine decimals, and an offset but no region."""
        parts = []
        if self.has_date:
            year, month, day = calendar.civil(self.days)
            sign = "-" if year < 0 else "+" if year > 9999 else ""
            parts.append(f"{sign}{abs(year):04}-{month:02}-{day:02}")
        if self.has_time:
            hour, minute, second, nanosecond = self._clock()
            parts.append(f"{hour:02}:{minute:02}:{second:02}.{nanosecond:09}")
        return "T".join(parts) + self._iso_offset()

    def _iso_offset(self) -> str:
        return zones.offset_text(self.offset, "+00:00") if self.has_zone else ""

    def _clock(self) -> tuple[int, int, int, int]:
        seconds, nanosecond = divmod(self.nanos, SECOND)
        return seconds // 3600, seconds // 60 % 60, seconds % 60, nanosecond

    def to_native(self) -> Any:
        """The value as a `datetime.date`, `time` or `datetime`, cut to the microsecond."""
        date = datetime.date(*calendar.civil(self.days))
        if not self.has_time:
            return date
        hour, minute, second, nanosecond = self._clock()
        zone = datetime.timezone(datetime.timedelta(seconds=self.offset)) if self.has_zone else None
        time = datetime.time(hour, minute, second, nanosecond // 1000, zone)
        if not self.has_date:
            return time
        native = datetime.datetime.combine(date, time)
        return native.astimezone(zones.rules(self.zone)) if self.zone else native

    def __getattr__(self, name: str) -> Value:
        """Components are attributes too: `value.year`, `value.nanosecond`."""
        if (read := _COMPONENTS[type(self)].get(name.lower())) is None:
            raise AttributeError(f"A {self.type_name} has no `{name}`.")
        return read(self)

    def __add__(self, other: object) -> Self:
        if not isinstance(other, Duration):
            return NotImplemented
        moved = self
        if self.has_date and some((other.months != 0) | (other.days != 0)):
            days = calendar.plus_months(self.days, other.months) + other.days
            moved = self.from_local(days, self.nanos, self.timezone, self.offset)
        seconds, nanos = other.seconds, other.nanos
        if not self.has_time:  # only whole days count, rounded towards zero
            whole_seconds = seconds + ((seconds < 0) & (nanos > 0))
            seconds, nanos = calendar.quotient(whole_seconds, DAY_SECONDS) * DAY_SECONDS, 0
        start, fraction = moved.epoch
        return self.from_epoch(start + seconds, fraction + nanos, self.timezone)

    __radd__ = __add__

    def __sub__(self, other: object) -> Self:
        return self + -other if isinstance(other, Duration) else NotImplemented

    def __lt__(self, other: Self) -> bool:
        return self.order_key() < other.order_key() if type(other) is type(self) else NotImplemented

    def __le__(self, other: Self) -> bool:
        return self == other or self < other


class Date(Instant):
    __slots__ = ()
    type_name = "Date"
    has_date = True


class LocalTime(Instant):
    __slots__ = ()
    type_name = "LocalTime"
    has_time = True


class Time(Instant):
    __slots__ = ()
    type_name = "Time"
    has_time = has_zone = True


class LocalDateTime(Instant):
    __slots__ = ()
    type_name = "LocalDateTime"
    has_date = has_time = True


class DateTime(Instant):
    __slots__ = ()
    type_name = "DateTime"
    has_date = has_time = has_zone = True


INSTANT_TYPES: tuple[type[Instant], ...] = (Date, LocalTime, Time, LocalDateTime, DateTime)
_Readers = dict[str, Callable[[Instant], Value]]


def _components(kind: type[Instant]) -> _Readers:
    readers: _Readers = {}
    if kind.has_date:
        readers |= {
            "year": lambda t: calendar.civil(t.days)[0],
            "quarter": lambda t: (calendar.civil(t.days)[1] + 2) // 3,
            "month": lambda t: calendar.civil(t.days)[1],
            "week": lambda t: calendar.iso_week(t.days)[1],
            "weekYear": lambda t: calendar.iso_week(t.days)[0],
            "day": lambda t: calendar.civil(t.days)[2],
            "ordinalDay": lambda t: t.days - calendar.month_start(calendar.civil(t.days)[0], 1) + 1,
            "dayOfWeek": lambda t: calendar.weekday(t.days),
            "dayOfQuarter": lambda t: t.days - calendar.quarter_start(t.days) + 1,
        }
        readers |= {"weekDay": readers["dayOfWeek"], "quarterDay": readers["dayOfQuarter"]}
    if kind.has_time:
        readers |= {
            "hour": lambda t: t.nanos // HOUR,
            "minute": lambda t: t.nanos // MINUTE % 60,
            "second": lambda t: t.nanos // SECOND % 60,
            "millisecond": lambda t: t.nanos % SECOND // MILLISECOND,
            "microsecond": lambda t: t.nanos % SECOND // 1000,
            "nanosecond": lambda t: t.nanos % SECOND,
        }
    if kind.has_zone:
        readers |= {
            "timezone": lambda t: t.zone or zones.offset_text(t.offset),
            "offset": lambda t: zones.offset_text(t.offset),
            "offsetMinutes": lambda t: calendar.quotient(t.offset, 60),
            "offsetSeconds": lambda t: t.offset,
        }
    if kind.has_zone and kind.has_date:
        readers |= {
            "epochSeconds": lambda t: t.epoch[0],
            "epochMillis": lambda t: in_units(t.epoch[0], t.nanos % SECOND, MILLISECOND),
        }
    return readers


_COMPONENTS = {
    kind: {name.lower(): read for name, read in _components(kind).items()} for kind in INSTANT_TYPES
}
