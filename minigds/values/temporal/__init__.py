"""Cypher's temporal values.

They hold days and nanoseconds as integers, since `datetime` has neither the precision nor the
years.
"""

from minigds.values.temporal.duration import Duration
from minigds.values.temporal.instants import Date, DateTime, Instant, LocalDateTime, LocalTime, Time

__all__ = ["Date", "DateTime", "Duration", "Instant", "LocalDateTime", "LocalTime", "Time"]
