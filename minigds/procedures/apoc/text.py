"""`apoc.text.*`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from minigds.cypher.signatures import PURE
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.functions.growth import joined, substituted
from minigds.functions.java_patterns import compile_java
from minigds.functions.regular_expressions import Match, find_all
from minigds.procedures.apoc.declaring import function
from minigds.procedures.apoc.options import strings_in
from minigds.values.text import to_text
from minigds.values.types import Value

F = TypeVar("F", bound=Callable[..., Any])
_ONE = "text: String"
_TWO = "text1: String, text2: String"
_REPLACING = "text: String, regex: String, replacement: String"
_CONTROLS = "".join(map(chr, range(33)))  # and the space
_SHORT = 100
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


def _text(name: str, parameters: str, returns: str = "String", **options: Any) -> Callable[[F], F]:
    return function(f"apoc.text.{name}", parameters, returns, effects=PURE, **options)


@function(
    "apoc.text.join",
    "texts: List of String, delimiter: String",
    "String",
    effects=PURE,
    result_bytes=joined,
)
def join(texts: list[Value], delimiter: str) -> str:
    """The strings with the delimiter between them. A null is written `null`."""
    return delimiter.join(map(to_text, strings_in("`apoc.text.join`", texts)))


@_text("capitalize", _ONE)
def capitalize(text: str) -> str:
    """The text with its first letter in upper case."""
    return text[:1].upper() + text[1:]


@_text("capitalizeAll", _ONE)
def capitalize_all(text: str) -> str:
    """The text with the first letter of each word in upper case."""
    return " ".join(map(capitalize, text.split(" "))).strip(_CONTROLS)


@_text("decapitalize", _ONE)
def decapitalize(text: str) -> str:
    """The text with its first letter in lower case."""
    return text[:1].lower()[:1] + text[1:]


@_text("clean", _ONE)
def clean(text: str) -> str:
    """Only the letters and digits, in lower case and without accents. `ü` becomes `ue`."""
    return "".join(
        filter(str.isalnum, unicodedata.normalize("NFD", text.lower().translate(_UMLAUTS)))
    )


@_text("urlencode", _ONE)
def url_encode(text: str) -> str:
    """The text as a value in a URL's query."""
    from urllib.parse import quote_plus

    return quote_plus(text, safe="*").replace("~", "%7E")


@_text("urldecode", _ONE)
def url_decode(text: str) -> str:
    """The text that a value in a URL's query stands for."""
    from urllib.parse import unquote_plus

    if re.search("%(?![0-9a-fA-F]{2})", text):
        raise ProcedureError("Each `%` must be followed by two hexadecimal digits.")
    return unquote_plus(text)


def _in_units(*texts: str) -> list[str]:
    """One character for each UTF-16 unit, in which APOC measures: an emoji is two."""
    return [
        text
        if text.isascii()
        else "".join(map(chr, memoryview(text.encode("utf-16")).cast("H")[1:]))
        for text in texts
    ]


def _watched(context: Context, text: str) -> Iterable[str]:
    """The characters, for a loop whose every step takes time in proportion to a text's length."""
    return text if len(text) < _SHORT else context.job.watch(text)


@_text("distance", _TWO, "Integer", uses_context=True)
@_text("levenshteinDistance", _TWO, "Integer", uses_context=True)
def levenshtein(context: Context, first: str, second: str) -> int:
    """The fewest insertions, deletions and changes of a character that turn one into the other.

    Myers's bit-vector method (1999): a column of the usual table is two integers, whose bits
    mark where its value rises and where it falls.
    """
    first, second = _in_units(first, second)
    indexes: dict[str, int] = {}
    for index, character in enumerate(_watched(context, first)):
        indexes[character] = indexes.get(character, 0) | 1 << index
    everywhere = (1 << len(first)) - 1
    rises, falls = everywhere, 0
    for character in _watched(context, second):
        equal = indexes.get(character, 0) | falls
        as_diagonal = (((equal & rises) + rises) ^ rises) | equal
        above_left = (falls | ~(as_diagonal | rises)) << 1 | 1
        below_left = (rises & as_diagonal) << 1
        rises = (below_left | ~(as_diagonal | above_left)) & everywhere
        falls = above_left & as_diagonal & everywhere
    return len(second) + rises.bit_count() - falls.bit_count()


@_text("levenshteinSimilarity", _TWO, "Float", uses_context=True)
def levenshtein_similarity(context: Context, first: str, second: str) -> float:
    """The share of the longer string's length that is left after the Levenshtein distance."""
    longest = max(map(len, _in_units(first, second)))
    return (longest - levenshtein(context, first, second)) / longest if longest else 1.0


@_text("hammingDistance", _TWO, "Integer")
def hamming(first: str, second: str) -> int:
    """The number of indexes at which two strings of one length differ."""
    first, second = _in_units(first, second)
    if len(first) != len(second):
        raise ProcedureError("The strings must have the same length. Try apoc.text.distance.")
    return sum(a != b for a, b in zip(first, second, strict=True))


@_text("jaroWinklerDistance", _TWO, "Float", uses_context=True)
def jaro_winkler(context: Context, first: str, second: str) -> float:
    """One minus the Jaro-Winkler similarity: 0.0 for equal strings."""
    if first == second:
        return 0.0
    first, second = _in_units(first, second)
    short, long = sorted((first, second), key=len)
    reach = max(len(long) // 2 - 1, 0)
    latest: dict[str, int] = {}
    matches = []
    for index, character in enumerate(_watched(context, short)):
        start = max(index - reach, latest.get(character, -1) + 1)
        if (found := long.find(character, start, index + reach + 1)) >= 0:
            latest[character] = found
            matches.append(found)
    if not (count := len(matches)):
        return 1.0
    swapped = sum(long[a] != long[b] for a, b in zip(matches, sorted(matches), strict=True))
    jaro = (count / len(first) + count / len(second) + (count - swapped / 2) / count) / 3
    prefix = sum(short[:size] == long[:size] for size in range(1, min(len(short), 4) + 1))
    return 1 - (jaro if jaro < 0.7 else jaro + 0.1 * prefix * (1 - jaro))


@_text(
    "split", "text: String, regex: String, limit: Integer = 0", "List of String", uses_context=True
)
def split(context: Context, text: str, regex: str, limit: int = 0) -> list[str]:
    """The parts between matches: at most `limit` if positive, without empty last ones if 0."""
    parts: list[str] = []
    start = 0
    for match in find_all(context.job, text, regex):
        if len(parts) == limit - 1:
            break
        if match.end():
            parts.append(text[start : match.start()])
            start = match.end()
    parts.append(text[start:])
    while limit == 0 and text and parts and not parts[-1]:
        parts.pop()
    return parts


@_text("replace", _REPLACING, uses_context=True, result_bytes=substituted)
@_text("regreplace", _REPLACING, uses_context=True, result_bytes=substituted)
def replace(context: Context, text: str, regex: str, replacement: str) -> str:
    """The text with each match replaced. `$1` in the replacement stands for the first group."""
    parts, start = [], 0
    for match in find_all(context.job, text, regex):
        parts += [text[start : match.start()], _filled(replacement, match, regex)]
        start = match.end()
    return "".join(parts) + text[start:]


def _filled(replacement: str, match: Match, regex: str) -> str:
    if "$" not in replacement and "\\" not in replacement:
        return replacement
    beyond_nine = "".join(f"{group}|" for group in range(compile_java(regex).groups, 9, -1))
    try:
        return re.sub(
            rf"(?s)\\(.)|\$({beyond_nine}[0-9])|\$\{{(\w+)\}}|[$\\]",
            lambda part: part[1] or match[int(part[2]) if part[2] else part[3] or ""] or "",
            replacement,
        )
    except IndexError:
        raise ProcedureError(
            f"`{replacement}` names a group that `{regex}` lacks, or ends in a backslash. "
            "Put a backslash before a `$` or a backslash that stands for itself."
        ) from None


@_text("regexGroups", "text: String, regex: String", "List", uses_context=True, takes_null=True)
def regex_groups(context: Context, text: str | None, regex: str | None) -> list[Value]:
    """For each match, a list of the whole match and its groups."""
    if text is None or regex is None:
        return []
    return [[match[0], *match.groups()] for match in find_all(context.job, text, regex)]
