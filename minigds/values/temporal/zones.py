"""Time zones. Their rules come from the `tzdata` package, so that every machine agrees."""

from __future__ import annotations

import datetime
import functools
import re
from typing import TYPE_CHECKING, TypeAlias

from minigds.errors import CypherSyntaxError, did_you_mean
from minigds.values.temporal.calendar import CYCLE_DAYS, DAY, SECOND, month_start

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

Zone: TypeAlias = int | str
"""Seconds east of UTC, or the name of a region."""

OFFSET = r"[Zz]|[+-]\d\d(?::?\d\d(?::?\d\d)?)?"
_MAX_OFFSET = 18 * 3600
_EPOCH = datetime.datetime(1970, 1, 1)
_CYCLE = CYCLE_DAYS * DAY
_EARLY, _LATE = month_start(400, 1) * DAY, month_start(9000, 1) * DAY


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
    if not offset:
        return zero
    minutes, seconds = divmod(abs(offset), 60)
    text = f"{'-' if offset < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"
    return f"{text}:{seconds:02}" if seconds else text


def _clock(nanos: int, name: str) -> datetime.datetime:
    """A time with the same rules that `datetime` can hold: far years repeat nearer ones."""
    if nanos < _EARLY:
        nanos = _EARLY + nanos % _CYCLE
    elif nanos > _LATE:
        nanos = _LATE + (nanos - _LATE) % _CYCLE
    return (_EPOCH + datetime.timedelta(seconds=nanos // SECOND)).replace(tzinfo=rules(name))


def _offset(clock: datetime.datetime) -> int:
    return int((clock.utcoffset() or datetime.timedelta()).total_seconds())


def offset_at(zone: Zone, epoch_nanos: int) -> int:
    if isinstance(zone, int):
        return zone
    return _offset(rules(zone).fromutc(_clock(epoch_nanos, zone)))


def instant_of(zone: Zone, local_nanos: int, preferred: int | None = None) -> int:
    """When the zone's clocks show a local time, in nanoseconds since 1970.

    A time that clocks skip moves on by the length of the gap. One that they repeat is the first,
    unless the other has the preferred offset.
    """
    if isinstance(zone, int):
        return local_nanos - zone * SECOND
    if preferred is None or offset_at(zone, local_nanos - preferred * SECOND) != preferred:
        preferred = _offset(_clock(local_nanos, zone))
    return local_nanos - preferred * SECOND
