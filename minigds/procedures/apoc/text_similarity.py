"""`apoc.text.*` for fuzzy matching: distances between strings."""

from __future__ import annotations

import itertools
import re
from collections import Counter

from minigds.engine.context import Context
from minigds.errors import LimitError, ProcedureError
from minigds.procedures.apoc.declaring import namespace
from minigds.procedures.apoc.java_text import in_units

_text = namespace("text", "Float")
_TWO = "text1: String, text2: String"
_MOST_PAIRS = 10**10  # of characters: under a second, during which no time-out can stop RapidFuzz


def _units(first: str, second: str) -> tuple[str, str]:
    if len(first) * len(second) > _MOST_PAIRS:
        raise LimitError(
            f"The lengths of two strings to compare may multiply to {_MOST_PAIRS:,} at most. "
            "Compare their starts, with left()."
        )
    return in_units(first), in_units(second)


@_text("distance", _TWO, "Integer")
@_text("levenshteinDistance", _TWO, "Integer")
def levenshtein(first: str, second: str) -> int:
    """The fewest insertions, deletions and changes of a character that turn one into the other."""
    from rapidfuzz.distance import Levenshtein

    return Levenshtein.distance(*_units(first, second))


@_text("levenshteinSimilarity", _TWO)
def levenshtein_similarity(first: str, second: str) -> float:
    """The share of the longer string's length that is left after the Levenshtein distance."""
    longest = max(map(len, _units(first, second)))
    return (longest - levenshtein(first, second)) / longest if longest else 1.0


@_text("fuzzyMatch", _TWO, "Boolean")
def fuzzy_match(first: str, second: str) -> bool:
    """Whether the Levenshtein distance is 0, at most 1 from 3 characters, or at most 2 from 5."""
    length = len(in_units(first))
    return levenshtein(first, second) <= (length >= 3) + (length >= 5)


@_text("hammingDistance", _TWO, "Integer")
def hamming(first: str, second: str) -> int:
    """The number of indexes at which two strings of one length differ."""
    first, second = in_units(first), in_units(second)
    if len(first) != len(second):
        raise ProcedureError("The strings must have the same length. Try apoc.text.distance.")
    return sum(map(str.__ne__, first, second))


@_text("jaroWinklerDistance", _TWO, uses_context=True)
def jaro_winkler(context: Context, first: str, second: str) -> float:
    """One minus the Jaro-Winkler similarity: 0.0 for equal strings."""
    # RapidFuzz rounds half the transpositions down, and APOC does not.
    if first == second:
        return 0.0
    short, long = sorted((in_units(first), in_units(second)), key=len)
    reach = max(len(long) // 2 - 1, 0)
    latest: dict[str, int] = {}
    matches = []
    for index, character in enumerate(short if len(short) < 100 else context.job.watch(short)):
        start = max(index - reach, latest.get(character, -1) + 1)
        if (found := long.find(character, start, index + reach + 1)) >= 0:
            latest[character] = found
            matches.append(found)
    if not (count := len(matches)):
        return 1.0
    swapped = sum(long[a] != long[b] for a, b in zip(matches, sorted(matches), strict=True))
    jaro = (count / len(short) + count / len(long) + (count - swapped / 2) / count) / 3
    prefix = sum(short[:size] == long[:size] for size in range(1, min(len(short), 4) + 1))
    return 1 - (jaro if jaro < 0.7 else jaro + 0.1 * prefix * (1 - jaro))


@_text("sorensenDiceSimilarity", f'{_TWO}, languageTag: String = "en"')
def sorensen_dice(first: str, second: str, language: str = "en") -> float:
    """The share of pairs of adjacent letters that the texts have in common, whatever the case."""
    if language[:2] in ("tr", "az"):
        first, second = first.replace("i", "İ"), second.replace("i", "İ")
    words = [re.findall(r"\S+", in_units(text.upper()), re.ASCII) for text in (first, second)]
    if words[0] == words[1]:
        return 1.0
    a, b = (Counter(pair for word in own for pair in itertools.pairwise(word)) for own in words)
    return 2 * (a & b).total() / pairs if (pairs := a.total() + b.total()) else float("nan")
