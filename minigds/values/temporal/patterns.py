"""Java's date patterns, such as `yyyy-MM-dd HH:mm`: splitting them, and writing values with them.

There are two dialects. That of `DateTimeFormatter` serves `format()` and `apoc.temporal.*`. The
`legacy` one of `SimpleDateFormat` serves `apoc.date.*`: a few letters differ, and dates before
15 October 1582 are Julian. Names and weeks are those of the United States, as on a default server.
`pattern_parsing.py` reads text with the same patterns.
"""

from __future__ import annotations

import functools
import itertools
import re
import string
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from minigds.errors import ArgumentError
from minigds.values.temporal import calendar, zones
from minigds.values.temporal.calendar import HOUR, MILLISECOND, MINUTE, SECOND
from minigds.values.temporal.duration import Duration
from minigds.values.temporal.instants import DateTime, Instant

MONTHS = "January February March April May June July August September October November December"
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
NAMES = {
    "G": ["Before Christ", "Anno Domini"],
    "M": MONTHS.split(),
    "E": WEEKDAYS.split(),
    "Q": ["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"],
    "a": ["AM", "PM"],
}
_SHORT_NAMES = {"G": ["BC", "AD"], "Q": ["Q1", "Q2", "Q3", "Q4"]}
_DAY_PERIODS = {21: "at night", 18: "in the evening", 12: "in the afternoon", 0: "in the morning"}
GREGORIAN_START = calendar.month_start(1582, 10) + 14

# The most times that each letter may be repeated.
_WIDTHS = {
    letter: width
    for width, letters in {1: "aFW", 2: "dhHkKmswV", 3: "D", 4: "zvO", 5: "GMLQqEecBXxZ"}.items()
    for letter in letters
} | dict.fromkeys("yuYgnNAp", 19) | {"S": 9}  # fmt: skip
_LEGACY_WIDTHS = dict.fromkeys("GyYMLwWDdFEuaHkKhmsSzZ", 99) | {"X": 3}
_TOKEN = re.compile(r"([a-zA-Z])\1*|'((?:[^']|'')*+)'|[^']", re.DOTALL)


class Field(NamedTuple):
    letter: str
    width: int
    padded_to: int = 0  # with spaces, by the letter `p` before it


Pattern: TypeAlias = "tuple[str | Field | Pattern, ...]"
"""Literal text, fields, and the optional sections that were in square brackets."""


@functools.lru_cache(maxsize=256)
def split_pattern(pattern: str, legacy: bool = False, plain: str = "") -> Pattern:
    """The characters in `plain` stand for themselves."""
    sections: list[list[str | Field | Pattern]] = [[]]
    widths, position, padding = _LEGACY_WIDTHS if legacy else _WIDTHS, 0, 0
    while position < len(pattern):
        if (token := _TOKEN.match(pattern, position)) is None:
            raise ArgumentError(f"The pattern `{pattern}` has a quote that is never closed.")
        text, position = token[0], token.end()
        if text[0] in plain or (legacy and text in "[]{}#"):
            sections[-1].append(text)
        elif text == "[":
            sections.append([])
        elif text == "]" and len(sections) > 1:
            sections[-2].append(tuple(sections.pop()))
        elif text in "]{}#" or (token[1] and len(text) > widths.get(token[1], 0)):
            raise ArgumentError(
                f"`{text}` is not valid in the pattern `{pattern}`. Put literal text in quotes."
            )
        elif token[1] == "p":
            padding = len(text)
        elif token[1]:
            sections[-1].append(Field(token[1], len(text), padding))
            padding = 0
        else:
            sections[-1].append(text if token[2] is None else token[2].replace("''", "'") or "'")
    while len(sections) > 1:
        sections[-2].append(tuple(sections.pop()))
    return tuple(sections[0])


def names_of(field: Field, legacy: bool) -> list[str] | None:
    """The words for a field's values, unless it is a number."""
    letter = {"L": "M", "q": "Q", "e": "E", "c": "E"}.get(field.letter, field.letter)
    if letter not in NAMES or (field.width < 3 and field.letter not in "GEa"):
        return None
    if field.width < 4 or (legacy and letter == "G"):
        return _SHORT_NAMES.get(letter) or [name[:3] for name in NAMES[letter]]
    return [name[0] for name in NAMES[letter]] if field.width == 5 and not legacy else NAMES[letter]


def julian_days(year: int, month: int, day: int) -> int:
    """Days since 1970 of a date in the Julian calendar. Months and days may overflow."""
    year, month = divmod(year * 12 + month - 3, 12)  # from March, so that the leap day is last
    return year * 1461 // 4 + (153 * month + 2) // 5 + day - 719_471


def _julian_date(days: int) -> tuple[int, int, int]:
    year = (4 * (days + 719_470) + 3) // 1461
    month = (5 * (days - julian_days(year, 3, 1)) + 2) // 153 + 3
    return year + (month > 12), (month - 1) % 12 + 1, days - julian_days(year, month, 1) + 1


def week_start(days: int) -> int:
    """The Sunday on or before a day."""
    return days - int(calendar.weekday(days)) % 7


def _date_numbers(days: int, legacy: bool) -> dict[str, int]:
    is_julian = legacy and days < GREGORIAN_START
    year, month, day = _julian_date(days) if is_julian else calendar.civil(days)

    def new_year(year: int) -> int:
        return julian_days(year, 1, 1) if is_julian else calendar.month_start(year, 1)

    week_year = year + (week_start(days) + 6 >= new_year(year + 1))
    return {
        "G": int(year > 0),
        "y": year if year > 0 else 1 - year,
        "u": calendar.weekday(days) if legacy else year,
        "Y": week_year,
        **dict.fromkeys("Qq", (month + 2) // 3),
        **dict.fromkeys("ML", month),
        "w": (days - week_start(new_year(week_year))) // 7 + 1,
        "W": (days - week_start(days - day + 1)) // 7 + 1,
        "d": day,
        "D": days - new_year(year) + 1,
        "F": (day + 6) // 7,
        "E": calendar.weekday(days),
        **dict.fromkeys("ec", days - week_start(days) + 1),
        "g": days + 40_587,
    }


def _time_numbers(nanos: int, legacy: bool) -> dict[str, int]:
    hour = nanos // HOUR
    return {
        "a": hour // 12,
        "B": nanos // MINUTE,
        "H": hour,
        "k": hour or 24,
        "K": hour % 12,
        "h": hour % 12 or 12,
        "m": nanos // MINUTE % 60,
        "s": nanos // SECOND % 60,
        "S": nanos % SECOND // (MILLISECOND if legacy else 1),
        "n": nanos % SECOND,
        "A": nanos // MILLISECOND,
        "N": nanos,
    }


def _number_text(field: Field, number: int, legacy: bool = False) -> str:
    letter, width, _ = field
    if letter == "S" and not legacy:
        return f"{number:09}"[:width]
    if letter in ("yY" if legacy else "yYu") and width == 2:
        return f"{abs(number) % 100:02}"
    exceeds = letter in "yYu" and not legacy and width > 3 and number >= 10**width
    return ("-" if number < 0 else "+" * exceeds) + f"{abs(number):0{width}}"


def _field_text(field: Field, numbers: dict[str, int], legacy: bool) -> str:
    number = numbers[field.letter]
    if field.letter == "B":
        periods = (name for hour, name in _DAY_PERIODS.items() if number >= hour * 60)
        return {0: "midnight", 720: "noon"}.get(number) or next(periods)
    if names := names_of(field, legacy):
        return names[
            (numbers["E"] if field.letter in "ec" else number) - (field.letter not in "Ga")
        ]
    return _number_text(field, number, legacy)


def _zone_text(field: Field, value: Instant, legacy: bool) -> str:
    letter, width, _ = field
    offset = zones.offset_text(value.offset, "+00:00")
    if letter == "Z":
        letter, width = ("x", 2) if legacy or width < 4 else ("O", 4) if width == 4 else ("X", 5)
    if letter in "Xx":
        if letter == "X" and not value.offset:
            return "Z"
        offset = offset if width > 3 else offset[:6]
        if width == 1:
            offset = offset[:3] if legacy else offset.removesuffix(":00")
        return offset if width in (3, 5) else offset.replace(":", "")
    if letter == "O" or (legacy and not value.zone):
        short = re.sub(r"(?<=[+-])0|:00$", "", offset) if letter == "O" and width == 1 else offset
        return "GMT" + short * bool(value.offset)
    if letter == "V" or not value.zone:
        return value.zone or zones.offset_text(value.offset)
    clock = zones.clock_at(value.zone, value.epoch_nanos // SECOND)
    if width >= 4:
        from babel.dates import get_timezone_name

        return get_timezone_name(clock if letter == "z" else clock.tzinfo, locale="en_US")
    name = clock.tzname() or ""
    if letter == "v":
        return re.sub(r"^([ECMP])[SD]T$|^([CEW]E)ST$", r"\1\2T", name)
    return name if name.isalpha() else f"GMT{offset}"


def _written(pattern: Pattern, text_of: Callable[[Field], str]) -> str:
    """`text_of` raises KeyError for a field that the value lacks."""
    parts = []
    for part in pattern:
        if isinstance(part, Field):
            parts.append(text_of(part).rjust(part.padded_to))
        elif isinstance(part, str):
            parts.append(part)
        else:
            try:
                parts.append(_written(part, text_of))
            except KeyError:
                continue
    return "".join(parts)


def _formatted(pattern: Pattern, text_of: Callable[[Field], str], type_name: str) -> str:
    try:
        return _written(pattern, text_of)
    except KeyError as error:
        raise ArgumentError(
            f"A {type_name} has no field for the pattern letter {error}. Remove that letter."
        ) from None


def format_instant(value: Instant, pattern: str, legacy: bool = False) -> str:
    numbers = _date_numbers(value.days, legacy) if value.has_date else {}
    numbers |= _time_numbers(value.nanos, legacy) if value.has_time else {}
    zone_letters = "XxZOVvz" if isinstance(value, DateTime) else "XxZO" * value.has_zone

    def text_of(field: Field) -> str:
        if field.letter in zone_letters:
            return _zone_text(field, value, legacy)
        return _field_text(field, numbers, legacy)

    return _formatted(split_pattern(pattern, legacy), text_of, value.type_name)


DURATION_UNITS = (
    {"yYu": 12, "Qq": 3, "ML": 1},
    {"wW": 7, "dD": 1},
    {"HhkK": HOUR, "m": MINUTE, "s": SECOND, "A": MILLISECOND, "N": 1},
)
"""The letters of each unit, for a duration's months, days and nanoseconds, which never mix."""


def split_duration_pattern(pattern: str) -> Pattern:
    """Letters that name no unit of a duration stand for themselves, as do brackets."""
    others = set(string.ascii_letters) - set("Sn").union(*itertools.chain(*DURATION_UNITS))
    return split_pattern(pattern, legacy=False, plain="[]{}#" + "".join(sorted(others)))


def format_duration(value: Duration, pattern: str) -> str:
    """Each unit in the pattern gets what the larger ones in it leave: `H:mm` may give `50:00`."""
    parts = split_duration_pattern(pattern)
    used = {part.letter for part in parts if isinstance(part, Field)}
    numbers: dict[str, int] = {}
    amounts = (value.months, value.days, value.seconds * SECOND)
    for rest, units in zip(amounts, DURATION_UNITS, strict=True):
        for letters, size in units.items():
            rest += value.nanos if size == MILLISECOND else 0
            if used.intersection(letters):
                count, rest = calendar.split(rest, size)
                numbers |= dict.fromkeys(letters, int(count))

    def text_of(field: Field) -> str:
        if field.letter in "Sn":
            return f"{value.nanos:09}"[: field.width]
        return f"{numbers[field.letter]:0{field.width}}"

    return _formatted(parts, text_of, value.type_name)


def format_duration_as_clock(value: Duration, pattern: str) -> str:
    """APOC's way: each letter has one fixed component, whatever else is in the pattern."""
    names = {"yuY": "years", "Qq": "quartersOfYear", "ML": "monthsOfYear", "wW": "weeks"}
    names |= {"dD": "days", "HhkK": "hours"}
    names |= {"m": "minutesOfHour", "s": "secondsOfMinute", "Sn": "nanosecondsOfSecond"}
    numbers = {letter: value.component(name) for key, name in names.items() for letter in key}
    midnight = DateTime.from_epoch_nanos(0)

    def text_of(field: Field) -> str:
        if field.letter in "XxZ":
            return _zone_text(field, midnight, False)
        if field.letter == "S":
            return _number_text(field, numbers["S"])
        return f"{numbers[field.letter]:0{field.width}}"

    numbers |= {"A": int(value.clock_nanos) // MILLISECOND, "N": int(value.clock_nanos)}
    plain = "".join(sorted(set(string.ascii_letters + "[]") - {*numbers, *"XxZ"}))
    return _formatted(split_pattern(pattern, False, plain), text_of, value.type_name)
