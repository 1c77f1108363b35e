"""`apoc.text.*`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import Any, TypeVar

from minigds.engine.functions.growth import joined, substituted
from minigds.engine.functions.regular_expressions import compile_java
from minigds.engine.library import function
from minigds.errors import ProcedureError
from minigds.values.text import to_text
from minigds.values.types import Value

F = TypeVar("F", bound=Callable[..., Any])
_ONE = "text: String"
_TWO = "text1: String, text2: String"
_REPLACING = "text: String, regex: String, replacement: String"
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


def _text(name: str, parameters: str, returns: str = "String") -> Callable[[F], F]:
    return function(f"apoc.text.{name}", parameters, returns)


@function(
    "apoc.text.join", "texts: List of String, delimiter: String", "String", result_bytes=joined
)
def join(texts: list[Value], delimiter: str) -> str:
    """The strings with the delimiter between them. A null is written `null`."""
    return delimiter.join(map(to_text, texts))


@_text("capitalize", _ONE)
def capitalize(text: str) -> str:
    """The text with its first letter in upper case."""
    return text[:1].upper() + text[1:]


@_text("capitalizeAll", _ONE)
def capitalize_all(text: str) -> str:
    """The text with the first letter of each word in upper case."""
    return " ".join(map(capitalize, text.split(" ")))


@_text("decapitalize", _ONE)
def decapitalize(text: str) -> str:
    """The text with its first letter in lower case."""
    return text[:1].lower() + text[1:]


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

    return unquote_plus(text)


@_text("distance", _TWO, "Integer")
@_text("levenshteinDistance", _TWO, "Integer")
def levenshtein(first: str, second: str) -> int:
    """The fewest insertions, deletions and changes of a character that turn one into the other.

    Myers's bit-vector method (1999): a column of the usual table is two integers, whose bits
    mark where its value rises and where it falls.
    """
    places: dict[str, int] = {}
    for place, character in enumerate(first):
        places[character] = places.get(character, 0) | 1 << place
    everywhere = (1 << len(first)) - 1
    rises, falls = everywhere, 0
    for character in second:
        equal = places.get(character, 0) | falls
        as_diagonal = (((equal & rises) + rises) ^ rises) | equal
        above_left = (falls | ~(as_diagonal | rises)) << 1 | 1
        below_left = (rises & as_diagonal) << 1
        rises = (below_left | ~(as_diagonal | above_left)) & everywhere
        falls = above_left & as_diagonal & everywhere
    return len(second) + rises.bit_count() - falls.bit_count()


@_text("levenshteinSimilarity", _TWO, "Float")
def levenshtein_similarity(first: str, second: str) -> float:
    """The share of the longer string's length that is left after the Levenshtein distance."""
    longest = max(len(first), len(second))
    return (longest - levenshtein(first, second)) / longest if longest else 1.0


@_text("hammingDistance", _TWO, "Integer")
def hamming(first: str, second: str) -> int:
    """The number of places at which two strings of one length differ."""
    if len(first) != len(second):
        raise ProcedureError("The strings must have the same length. Try apoc.text.distance.")
    return sum(a != b for a, b in zip(first, second, strict=True))


@_text("jaroWinklerDistance", _TWO, "Float")
def jaro_winkler(first: str, second: str) -> float:
    """One minus the Jaro-Winkler similarity: 0.0 for equal strings."""
    if first == second:
        return 0.0
    short, long = sorted((first, second), key=len)
    reach = max(len(long) // 2 - 1, 0)
    latest: dict[str, int] = {}
    matches = []
    for place, character in enumerate(short):
        start = max(place - reach, latest.get(character, -1) + 1)
        if (found := long.find(character, start, place + reach + 1)) >= 0:
            latest[character] = found
            matches.append(found)
    if not (count := len(matches)):
        return 1.0
    swapped = sum(long[a] != long[b] for a, b in zip(matches, sorted(matches), strict=True))
    jaro = (count / len(first) + count / len(second) + (count - swapped / 2) / count) / 3
    prefix = sum(short[:size] == long[:size] for size in range(1, min(len(short), 4) + 1))
    return 1 - (jaro if jaro < 0.7 else jaro + 0.1 * prefix * (1 - jaro))


@_text("split", "text: String, regex: String, limit: Integer = 0", "List of String")
def split(text: str, regex: str, limit: int = 0) -> list[str]:
    """The parts between matches: at most `limit` if positive, without empty last ones if 0."""
    parts: list[str] = []
    start = 0
    for match in compile_java(regex).finditer(text):
        if len(parts) == limit - 1:
            break
        if match.end():
            parts.append(text[start : match.start()])
            start = match.end()
    parts.append(text[start:])
    while limit == 0 and text and parts and not parts[-1]:
        parts.pop()
    return parts


@function("apoc.text.replace", _REPLACING, "String", result_bytes=substituted)
@function("apoc.text.regreplace", _REPLACING, "String", result_bytes=substituted)
def replace(text: str, regex: str, replacement: str) -> str:
    """The text with each match replaced. `$1` in the replacement stands for the first group."""

    pattern = compile_java(regex)
    beyond_nine = "".join(f"{group}|" for group in range(pattern.groups, 9, -1))

    def filled(match: re.Match[str]) -> str:
        try:
            return re.sub(
                rf"\\(.)|\$({beyond_nine}\d)|\$\{{(\w+)\}}",
                lambda part: part[1] or match[int(part[2]) if part[2] else part[3]] or "",
                replacement,
            )
        except IndexError:
            raise ProcedureError(
                f"`{replacement}` names a group that `{regex}` lacks. Put a backslash before `$`."
            ) from None

    return pattern.sub(filled, text)


@_text("regexGroups", "text: String, regex: String", "List")
def regex_groups(text: str, regex: str) -> list[Value]:
    """For each match, a list of the whole match and its groups."""
    return [[match[0], *match.groups()] for match in compile_java(regex).finditer(text)]
