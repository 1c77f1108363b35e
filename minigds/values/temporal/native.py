"""The dates, times and durations of Python, NumPy, pandas and the Neo4j driver as Cypher's."""

from __future__ import annotations

import datetime
from typing import Any

import numpy as np

from minigds.errors import ArgumentError
from minigds.values.temporal import zones
from minigds.values.temporal.calendar import DAY, HOUR, MINUTE, SECOND, month_start
from minigds.values.temporal.duration import Duration
from minigds.values.temporal.instants import Date, DateTime, Instant, LocalDateTime, LocalTime, Time

_NUMPY_NANOS = {"W": 7 * DAY, "D": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}
_NUMPY_NANOS |= {"ms": 10**6, "us": 1000, "ns": 1}
_NUMPY_MONTHS = {"Y": 12, "M": 1}


def from_clock(value: Any, has_date: bool, has_time: bool) -> Instant:
    """From an object with the attributes of `datetime.date`, `time` or both."""
    days = month_start(value.year, value.month) + value.day - 1 if has_date else 0
    if not has_time:
        return Date(days)
    # pandas counts nanoseconds on top of microseconds; the driver has only nanoseconds.
    fraction = 1000 * getattr(value, "microsecond", 0) + getattr(value, "nanosecond", 0)
    nanos = value.hour * HOUR + value.minute * MINUTE + value.second * SECOND + fraction
    if value.tzinfo is None:
        return LocalDateTime(days, nanos) if has_date else LocalTime(nanos=nanos)
    if (shift := value.utcoffset()) is None:
        raise ArgumentError(f"The time {value} needs a fixed offset, as it has no date.")
    offset = int(shift.total_seconds())
    if not has_date:
        return Time(nanos=nanos, offset=offset)
    region = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)
    zone = region if region is not None and region in zones.names() else offset
    return DateTime.from_epoch_nanos(days * DAY + nanos - offset * SECOND, zone)


def from_timedelta(value: datetime.timedelta) -> Duration:
    nanos = 1000 * value.microseconds + getattr(value, "nanoseconds", 0)
    return Duration(0, value.days, value.seconds, nanos)


def from_numpy(value: np.datetime64 | np.timedelta64) -> Instant | Duration | None:
    if np.isnat(value):
        return None
    unit, step = np.datetime_data(value.dtype)
    if unit not in _NUMPY_NANOS and unit not in _NUMPY_MONTHS:
        raise ArgumentError(f"A {value.dtype} has no Cypher value. Convert it to nanoseconds.")
    count = int(value.astype(np.int64)) * step
    months, nanos = count * _NUMPY_MONTHS.get(unit, 0), count * _NUMPY_NANOS.get(unit, 0)
    if isinstance(value, np.timedelta64):
        return Duration.of(months, *divmod(nanos, DAY))
    kind = Date if unit in ("Y", "M", "W", "D") else LocalDateTime
    return kind.from_epoch_nanos(month_start(1970, 1 + months) * DAY + nanos)
