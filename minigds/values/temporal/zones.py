"""Time zones. Their rules come from the `tzdata` package, so that every machine agrees."""

from __future__ import annotations

import datetime
import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from minigds.errors import CypherSyntaxError, did_you_mean
from minigds.values.arrays import Array
from minigds.values.broadcasting import Numbers, is_array, scalar
from minigds.values.temporal.calendar import CYCLE_DAYS, DAY_SECONDS, month_start

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

Zone: TypeAlias = int | str
"""Seconds east of UTC, or the name of a region."""

OFFSET = r"[Zz]|[+-]\d\d(?::?\d\d(?::?\d\d)?)?"
_MAX_OFFSET = 18 * 3600
_EPOCH = datetime.datetime(1970, 1, 1)
_CYCLE = CYCLE_DAYS * DAY_SECONDS
_EARLY, _LATE = month_start(400, 1) * DAY_SECONDS, month_start(9000, 1) * DAY_SECONDS


@functools.cache
def names() -> frozenset[str]:
    from importlib.resources import files

    return frozenset(files("tzdata").joinpath("zones").read_text("utf-8").split())


@functools.cache
def rules(name: str) -> ZoneInfo:
    from importlib.resources import files
    from zoneinfo import ZoneInfo

    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as file:
        return ZoneInfo.from_file(file, key=name)


@functools.lru_cache(maxsize=256)
def parse_zone(text: str) -> Zone:
    if shifted := re.fullmatch(r"(?:GMT|UTC?)([+-])(\d\d?)(:?\d\d)?", text):
        text = f"{shifted[1]}{shifted[2]:0>2}{shifted[3] or ''}"
    if re.fullmatch(OFFSET, text, re.ASCII):
        digits = text[1:].replace(":", "").ljust(6, "0")
        hours, minutes, seconds = int(digits[:2]), int(digits[2:4]), int(digits[4:])
        offset = hours * 3600 + minutes * 60 + seconds
        if offset > _MAX_OFFSET or max(minutes, seconds) > 59:
            raise CypherSyntaxError(
                f"Zone offset {text} is not in the valid range -18:00 to +18:00."
            )
        return -offset if text[0] == "-" else offset
    name = text.replace(" ", "_")
    if name not in names():
        raise CypherSyntaxError(
            f"Unknown time zone '{text}'. Give an offset such as '+01:00', or a name such as "
            f"'Europe/Paris'.{did_you_mean(name, sorted(names()))}"
        )
    return name


def offset_text(offset: int, zero: str = "Z") -> str:
    if not scalar(offset):
        return zero
    minutes, seconds = divmod(abs(offset), 60)
    text = f"{'-' if offset < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"
    return f"{text}:{seconds:02}" if seconds else text


def _clock(seconds: int, name: str) -> datetime.datetime:
    """A time with the same rules that `datetime` can hold: far years repeat nearer ones."""
    if seconds < _EARLY:
        seconds = _EARLY + seconds % _CYCLE
    elif seconds > _LATE:
        seconds = _LATE + (seconds - _LATE) % _CYCLE
    return (_EPOCH + datetime.timedelta(seconds=seconds)).replace(tzinfo=rules(name))


def _offset(clock: datetime.datetime) -> int:
    return int((clock.utcoffset() or datetime.timedelta()).total_seconds())


@functools.lru_cache(maxsize=1 << 15)
def _offset_at_utc(name: str, seconds: int) -> int:
    return _offset(clock_at(name, seconds))


@functools.lru_cache(maxsize=1 << 15)
def _offset_at_local(name: str, seconds: int) -> int:
    return _offset(_clock(seconds, name))


def _each(offset: Callable[[str, int], int], name: str, seconds: Array) -> Array:
    """Look up the start and end of each day, and then ever shorter spans where those differ.

    No zone changes its offset and changes it back within a day.
    """
    offsets, rows = np.empty(len(seconds), np.int64), np.arange(len(seconds))
    for span in (DAY_SECONDS, 3600, 60, 1):
        spans, inverse = np.unique(seconds[rows] // span, return_inverse=True)
        first, last = (
            np.array([offset(name, at) for at in (spans * span + shift).tolist()], np.int64)
            for shift in (0, span * (span > 1))
        )
        offsets[rows] = first[inverse]
        rows = rows[(first != last)[inverse]]
    return offsets


def offset_at(zone: Zone, epoch_seconds: Numbers) -> Numbers:
    if not isinstance(zone, str):
        return zone
    if is_array(epoch_seconds):
        return _each(_offset_at_utc, zone, epoch_seconds)
    return _offset_at_utc(zone, epoch_seconds)


def instant_of(zone: Zone, local_seconds: Numbers, preferred: Numbers | None = None) -> Numbers:
    """When the zone's clocks show a local time, in seconds since 1970.

    A time that clocks skip moves on by the length of the gap. One that they repeat is the first,
    unless the other has the preferred offset.
    """
    if not isinstance(zone, str):
        return local_seconds - zone
    offset: Numbers
    if is_array(local_seconds):
        offset = _each(_offset_at_local, zone, local_seconds)
    else:
        offset = _offset_at_local(zone, local_seconds)
    if preferred is not None:
        fits = offset_at(zone, local_seconds - preferred) == preferred
        offset = offset + fits * (preferred - offset)
    return local_seconds - offset


def clock_at(name: str, epoch_seconds: int) -> datetime.datetime:
    """What a region's clocks show. For far years, only the offset and its name are right."""
    return rules(name).fromutc(_clock(epoch_seconds, name))
