"""Reading temporal values with Java's date patterns. Each pattern becomes a regular expression."""

from __future__ import annotations

import functools
import re
import time
from typing import NamedTuple

from minigds.errors import ArgumentError, CypherSyntaxError
from minigds.values.temporal import calendar, patterns, zones
from minigds.values.temporal.calendar import DAY, HOUR, MILLISECOND, MINUTE, SECOND, within
from minigds.values.temporal.duration import Duration
from minigds.values.temporal.instants import DateTime, Instant
from minigds.values.temporal.patterns import Field, Pattern, names_of
from minigds.values.temporal.zones import Zone

_ZONE_LETTERS = "XxZOVvz"
_OFFSETS = {1: r"(?:\d\d)?", 2: r"\d\d", 3: r":\d\d", 4: r"(?:\d\d){1,2}", 5: r"(?::\d\d){1,2}"}
_ANY_ZONE = r"(?:GMT|UTC?)?[+-]\d\d?(?::?\d\d)?|[A-Za-z]+(?:/[\w+-]+)*"
_SYNONYMS = {"L": "M", "q": "Q", "c": "e"}
_TIME_UNITS = {"m": MINUTE, "s": SECOND, "S": 1, "n": 1, "A": MILLISECOND, "N": 1}
_TIME_RANGES = {"H": (0, 24), "k": (1, 24), "K": (0, 11), "h": (1, 12), "m": (0, 59), "s": (0, 59)}
_ABBREVIATIONS = {
    "America/New_York": {"EST": -5, "EDT": -4},
    "America/Chicago": {"CST": -6, "CDT": -5},
    "America/Denver": {"MST": -7, "MDT": -6},
    "America/Los_Angeles": {"PST": -8, "PDT": -7},
    "Europe/London": {"BST": 1},
    "Europe/Paris": {"CET": 1, "CEST": 2},
    "Europe/Bucharest": {"EET": 2, "EEST": 3},
    "Asia/Tokyo": {"JST": 9},
    "Australia/Sydney": {"AEST": 10, "AEDT": 11},
}
ABBREVIATIONS = {
    name: (region, hours * 3600)
    for region, offsets in _ABBREVIATIONS.items()
    for name, hours in offsets.items()
}


class Parsed(NamedTuple):
    """What a text gave: each part is None unless the text determined it."""

    days: int | None
    nanos: int | None
    zone: Zone | None
    offset: int | None
    numbers: dict[str, int]  # by pattern letter


def _is_number(part: str | Field | Pattern, legacy: bool) -> bool:
    return (
        isinstance(part, Field) and part.letter not in _ZONE_LETTERS and not names_of(part, legacy)
    )


def _words(field: Field, legacy: bool) -> dict[str, int]:
    """The number that each word stands for. The legacy dialect takes long and short words alike."""
    forms = [field._replace(width=4), field._replace(width=3)] if legacy else [field]
    first = field.letter not in "Ga"
    return {word: n for form in forms for n, word in enumerate(names_of(form, legacy) or (), first)}


def _field_regex(field: Field, abuts_number: bool, legacy: bool) -> str:
    letter, width, _ = field
    if names_of(field, legacy):
        return f"(?{'i' * legacy}:{'|'.join(_words(field, legacy))})"
    if letter in "Xx" or (letter == "Z" and not legacy and width != 4):
        width = width if letter != "Z" else 2 if width < 4 else 5
        has_z = letter == "X" or field[:2] == ("Z", 5)
        return "Z|" * has_z + r"[+-]\d\d" + ("" if legacy and width == 1 else _OFFSETS[width])
    if letter in _ZONE_LETTERS:
        return r"[+-]\d{4}|GMT[+-]\d\d?:\d\d|[A-Za-z]{3,4}" if legacy else _ANY_ZONE
    if legacy:
        return rf"-?\d{{1,{width if abuts_number else 18}}}+"
    if letter in "yuY" and width > 3:
        return rf"-?\d{{{width}}}|[+-]\d{{{width + 1},18}}"
    is_open = (width == 1 and letter != "S") or letter in "nNAg" or (letter, width) == ("D", 2)
    return (
        rf"\d{{{width},18}}" if is_open or (letter in "yuY" and width == 3) else rf"\d{{{width}}}"
    )


def _regex(pattern: Pattern, legacy: bool, fields: list[Field]) -> str:
    parts = []
    for part, following in zip(pattern, (*pattern[1:], ""), strict=False):
        if isinstance(part, Field):
            fields.append(part)
            spaces = r"[ \t]*+" if legacy or part.padded_to else ""
            parts.append(f"{spaces}({_field_regex(part, _is_number(following, legacy), legacy)})")
        elif isinstance(part, str):
            parts.append(re.escape(part))
        else:
            parts.append(f"(?:{_regex(part, legacy, fields)})?+")
    return "".join(parts)


@functools.lru_cache(maxsize=256)
def _compiled(pattern: str, legacy: bool) -> tuple[re.Pattern[str], list[Field]]:
    fields: list[Field] = []
    source = _regex(patterns.split_pattern(pattern, legacy), legacy, fields)
    return re.compile(source, re.ASCII), fields


def _mismatch(text: str, pattern: str, reason: str = "") -> CypherSyntaxError:
    return CypherSyntaxError(
        f"Pattern `{pattern}` does not match the input `{text}`. {reason}".strip()
    )


def _number(field: Field, text: str, legacy: bool) -> int:
    if names_of(field, legacy):
        return next(n for word, n in _words(field, legacy).items() if word.lower() == text.lower())
    if field.letter == "S":
        return int(text) * MILLISECOND if legacy else int(text.ljust(9, "0"))
    if legacy and field.letter in "yY" and field.width <= 2 and re.fullmatch(r"\d\d", text):
        earliest = time.gmtime().tm_year - 80
        return earliest + (int(text) - earliest) % 100
    return int(text) + 2000 * (not legacy and field.letter in "yYu" and field.width == 2)


def _lenient_days(numbers: dict[str, int]) -> int:
    """Absent fields are those of 1970-01-01, and the 45th of a month is a day in the next."""
    year = numbers.get("y", numbers.get("Y", 1970))
    year = year if numbers.get("G", 1) else 1 - year
    month, day = numbers.get("M", 1), numbers.get("d", numbers.get("D", 1))
    days = calendar.month_start(year, month) + day - 1
    if "d" not in numbers and ("w" in numbers or ("Y" in numbers and "y" not in numbers)):
        weekday = numbers.get("E", numbers.get("u", 7))
        start = patterns.week_start(calendar.month_start(year, 1))
        return start + 7 * (numbers.get("w", 1) - 1) + weekday % 7
    if "Y" in numbers and "y" not in numbers:  # a week-based year has no months
        return patterns.week_start(calendar.month_start(year, 1))
    return days if days >= patterns.GREGORIAN_START else patterns.julian_days(year, month, day)


def _strict_days(numbers: dict[str, int]) -> int | None:
    year = numbers.get("u", numbers.get("y"))
    if year is not None:
        year = year if numbers.get("G", 1) else 1 - year
        within("year", year, -calendar.MAX_YEAR, calendar.MAX_YEAR)
    if year is not None and {"M", "d"} <= numbers.keys():
        month, day = within("month", numbers["M"], 1, 12), within("day", numbers["d"], 1, 31)
        days = (
            min(calendar.month_start(year, month) + day, calendar.month_start(year, month + 1)) - 1
        )
    elif year is not None and "D" in numbers:
        days = calendar.nth_day("day of the year", numbers["D"], year, 1, 12)
    elif {"Y", "w"} <= numbers.keys() and numbers.keys() & {"e", "E"}:
        start = patterns.week_start(calendar.month_start(numbers["Y"], 1))
        days = start + 7 * (within("week", numbers["w"], 1, 53) - 1)
        days += numbers["E"] % 7 if "E" in numbers else within("weekday", numbers["e"], 1, 7) - 1
    else:
        return numbers["g"] - 40_587 if "g" in numbers else None
    if numbers.get("E", calendar.weekday(days)) != calendar.weekday(days):
        raise ArgumentError("The date is on another day of the week.")
    return int(days)


def _nanos(numbers: dict[str, int], legacy: bool) -> int | None:
    if not legacy:
        for letter in numbers.keys() & _TIME_RANGES.keys():
            within(f"`{letter}`", numbers[letter], *_TIME_RANGES[letter])
    if "H" in numbers or "k" in numbers:
        hour = numbers.get("H", 0 if numbers.get("k") == 24 else numbers.get("k", 0))
    elif legacy or ("a" in numbers and numbers.keys() & {"h", "K"}) or numbers.keys() & {"A", "N"}:
        hour = numbers.get("K", 0 if numbers.get("h") == 12 else numbers.get("h", 0))
        hour += 12 * numbers.get("a", 0)
    else:
        return None
    nanos = hour * HOUR + sum(numbers.get(letter, 0) * size for letter, size in _TIME_UNITS.items())
    return nanos if legacy else within("nanosecond of the day", nanos, 0, DAY)


def parse(text: str, pattern: str, legacy: bool = False) -> Parsed:
    """The legacy dialect ignores what follows the match, and always gives a date and a time."""
    regex, fields = _compiled(pattern, legacy)
    if (match := regex.match(text) if legacy else regex.fullmatch(text)) is None:
        raise _mismatch(text, pattern)
    numbers: dict[str, int] = {}
    zone: Zone | None = None
    offset = None
    for field, found in zip(fields, match.groups(), strict=True):
        if found is None:
            continue
        if field.letter not in _ZONE_LETTERS:
            is_weekday_name = field.letter in "ec" and field.width > 2
            letter = "E" if is_weekday_name else _SYNONYMS.get(field.letter, field.letter)
            numbers[letter] = _number(field, found, legacy)
        elif found in ABBREVIATIONS:
            zone, offset = ABBREVIATIONS[found]
        else:
            zone = zones.parse_zone(found)
            offset = zone if isinstance(zone, int) else offset
    try:
        days = _lenient_days(numbers) if legacy else _strict_days(numbers)
        return Parsed(days, _nanos(numbers, legacy), zone, offset, numbers)
    except ArgumentError as error:
        raise _mismatch(text, pattern, error.reason) from None


def instant_from(kind: type[Instant], parsed: Parsed, zone: Zone = 0) -> Instant:
    """An offset in the text fixes the moment. Otherwise the time is local to the zone."""
    days, nanos = parsed.days or 0, parsed.nanos or 0
    zone = zone if parsed.zone is None else parsed.zone
    if kind is DateTime and parsed.offset is not None:
        return kind.from_epoch_nanos(days * DAY + nanos - parsed.offset * SECOND, zone)
    return kind.from_local(days, nanos, zone, parsed.offset)


def parse_instant(kind: type[Instant], text: str, pattern: str) -> Instant:
    parsed = parse(text, pattern)
    if (parsed.days if kind.has_date else parsed.nanos) is None:
        raise _mismatch(text, pattern, f"It lacks fields that a {kind.type_name} needs.")
    return instant_from(kind, parsed)


def parse_duration(text: str, pattern: str) -> Duration:
    parts = patterns.split_duration_pattern(pattern)
    fields = [part for part in parts if isinstance(part, Field)]
    regex = "".join(
        re.escape(str(part))
        if not isinstance(part, Field)
        else rf"(-?\d{{1,{part.width if isinstance(following, Field) else 18}}}+)"
        for part, following in zip(parts, (*parts[1:], ""), strict=False)
    )
    if (match := re.fullmatch(regex, text, re.ASCII)) is None:
        raise _mismatch(text, pattern)
    found = dict(zip((field.letter for field in fields), match.groups(), strict=True))
    months, days, nanos = (
        sum(int(found.get(letter, 0)) * size for key, size in units.items() for letter in key)
        for units in patterns.DURATION_UNITS
    )
    fraction = found.get("S") or found.get("n") or "0"
    return Duration.of(months, days, nanos + int(fraction.ljust(9, "0")[:9]))
