"""Cypher's temporal values.

In go ISO 8601 text, maps of fields and Python's own types; out come instants and durations. They
hold days and nanoseconds as integers, since `datetime` has neither nanoseconds nor years past 9999.
Start at `instants.py`.
"""

from minigds.values.temporal.duration import Duration
from minigds.values.temporal.instants import Date, DateTime, Instant, LocalDateTime, LocalTime, Time

__all__ = ["Date", "DateTime", "Duration", "Instant", "LocalDateTime", "LocalTime", "Time"]
