"""The string functions. Positions and lengths count code points."""

from __future__ import annotations

import re
import unicodedata
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np

from minigds.cypher.signatures import PURE, VOLATILE
from minigds.engine.context import Context
from minigds.engine.library import pure_function as function
from minigds.engine.library import pure_operator as operator
from minigds.errors import ArgumentError
from minigds.functions.growth import replaced
from minigds.functions.lists import lengths_of
from minigds.values.arrays import arrow_strings, numpy_values, string_bytes
from minigds.values.arrow import from_arrow
from minigds.values.concat import scatter
from minigds.values.text import literal
from minigds.values.types import Value, type_mismatch
from minigds.values.vectors import Constant, Strings, Vector

_WHITESPACE = (
    " \t\n\v\f\r\x1c\x1d\x1e\x1f\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009"
    "\u200a\u2028\u2029\u205f\u3000"
)
"""Java's: unlike Python's, it leaves out the no-break spaces."""

_LONGEST = 2**31 - 1


def _in_arrow(
    name: str, kind: type, options: Callable[..., tuple[Any, ...] | None]
) -> Callable[..., Vector | None]:
    """A shortcut for strings whose other arguments are constants of one kind.

    `options` turns those into the Arrow function's, or gives None where Arrow would differ.
    """

    def shortcut(texts: Vector, *others: Vector) -> Vector | None:
        values = [other.value for other in others if isinstance(other, Constant)]
        if not isinstance(texts, Strings) or list(map(type, values)) != [kind] * len(others):
            return None
        if (chosen := options(*values)) is None:
            return None
        import pyarrow.compute as pc

        return from_arrow(getattr(pc, name)(texts.array, *chosen))

    return shortcut


def _declare_case(name: str, convert: Callable[[str], str]) -> None:
    on_ascii = _in_arrow(f"ascii_{name}", str, lambda: ())

    def shortcut(texts: Vector) -> Vector | None:
        if not isinstance(texts, Strings):
            return None
        offsets, data = string_bytes(texts.array)
        result = on_ascii(texts)
        if result is None or data[offsets[0] : offsets[-1]].max(initial=0) < 128:
            return result
        import pyarrow.compute as pc

        # Beyond ASCII, Arrow lacks the special cases, so only those rows go through Python.
        rows = np.flatnonzero(~numpy_values(pc.string_is_ascii(texts.array)) & texts.present())
        others = Strings(arrow_strings(list(map(convert, texts.gather(rows).to_list()))))
        return scatter(len(texts), [(np.arange(len(texts)), result), (rows, others)])

    for spelling in (f"to{name.title()}", name):
        function(
            spelling, "input: String", "String", shortcut=shortcut, description=f"In {name} case."
        )(lambda text: convert(text))


_declare_case("lower", str.lower)
_declare_case("upper", str.upper)


def _declare_trim(name: str, strip: Callable[[str, str], str], arrow_name: str, where: str) -> None:
    @function(
        name,
        "input: String" + ", trimCharacterString: String = null" * (name != "trim"),
        "String",
        shortcut=_in_arrow(arrow_name, str, lambda characters=_WHITESPACE: (characters,)),
        description=f"The string without white space at {where}.",
    )
    def trim(text: str, characters: str = _WHITESPACE) -> str:
        return strip(text, characters)


_declare_trim("trim", str.strip, "utf8_trim", "either end")
_declare_trim("btrim", str.strip, "utf8_trim", "either end, or without the given characters")
_declare_trim("ltrim", str.lstrip, "utf8_ltrim", "its start, or without the given characters")
_declare_trim("rtrim", str.rstrip, "utf8_rtrim", "its end, or without the given characters")


@operator("one character", "character: String", "String")
def one_character(character: str) -> str:
    if len(character) != 1:
        raise ArgumentError("`trim(... FROM ...)` takes one character. For several, use `btrim`.")
    return character


def _count(what: str, value: int) -> int:
    if not 0 <= value <= _LONGEST:
        raise ArgumentError(f"The {what} must be from 0 to {_LONGEST}, but was {value}.")
    return value


def _span(start: int, length: int = _LONGEST) -> tuple[int, int] | None:
    return (start, start + length) if 0 <= start <= _LONGEST and 0 <= length <= _LONGEST else None


@function(
    "substring",
    "original: String, start: Integer, length: Integer = null",
    "String",
    shortcut=_in_arrow("utf8_slice_codeunits", int, _span),
)
def substring(text: str, start: int, length: int = _LONGEST) -> str:
    """The part from `start`, counted from 0, to the end or of the given length."""
    start = _count("start of substring()", start)
    return text[start : start + _count("length of substring()", length)]


@function(
    "left",
    "original: String, length: Integer",
    "String",
    shortcut=_in_arrow("utf8_slice_codeunits", int, lambda length: _span(0, length)),
)
def left(text: str, length: int) -> str:
    """The first characters of a string."""
    return text[: _count("length of left()", length)]


@function(
    "right",
    "original: String, length: Integer",
    "String",
    shortcut=_in_arrow("utf8_slice_codeunits", int, lambda n: (-n,) if 0 < n <= _LONGEST else None),
)
def right(text: str, length: int) -> str:
    """The last characters of a string."""
    return text[max(len(text) - _count("length of right()", min(length, _LONGEST)), 0) :]


@function(
    "replace",
    "original: String, search: String, replace: String, limit: Integer = null",
    "String",
    shortcut=_in_arrow("replace_substring", str, lambda old, new: (old, new) if old else None),
    result_bytes=replaced,
)
def replace(text: str, old: str, new: str, limit: int = _LONGEST) -> str:
    """The string with every occurrence of `search` replaced, or the first `limit` of them."""
    return text.replace(old, new, _count("limit of replace()", min(limit, _LONGEST)))


_split_arrays = _in_arrow("split_pattern", str, lambda part: (part,) if part else None)


@function(
    "split",
    "original: String, splitDelimiters: String or List of String",
    "List of String",
    uses_context=True,
    effects=PURE,
    shortcut=lambda _, *vectors: _split_arrays(*vectors),
)
def split(context: Context, text: str, delimiters: Value) -> list[str] | None:
    """The parts between a delimiter, or any of several. An empty one gives the characters."""
    if type(delimiters) is str:
        return text.split(delimiters) if delimiters else list(text) or [""]
    for delimiter in delimiters:
        if delimiter is None:
            return None
        if type(delimiter) is not str:
            raise type_mismatch("a delimiter of `split`", "a String", delimiter)
    parts, start = [], 0
    pattern = "|".join(re.escape(delimiter) for delimiter in delimiters if delimiter)
    for match in context.job.watch(re.finditer(pattern, text)) if pattern else ():
        parts.append(text[start : match.start()])
        start = match.end()
    parts.append(text[start:])
    return [piece for part in parts for piece in part or [""]] if "" in delimiters else parts


for _name in ("char_length", "character_length"):
    function(
        _name,
        "input: String",
        "Integer",
        shortcut=lambda texts: lengths_of(texts) if isinstance(texts, Strings) else None,
        description="The number of characters in a string.",
    )(lambda text: len(text))


@function("normalize", 'input: String, normalForm: String = "NFC"', "String")
def normalize(text: str, form: Value = "NFC") -> str:
    """The string in a Unicode normal form: NFC, NFD, NFKC or NFKD."""
    if form not in ("NFC", "NFD", "NFKC", "NFKD"):
        raise ArgumentError(f"Unknown normal form {literal(form)}. Use NFC, NFD, NFKC or NFKD.")
    return unicodedata.normalize(form, text)


@function("randomUUID", "", "String", effects=VOLATILE)
def random_uuid() -> str:
    """A random UUID, new on every call."""
    return str(uuid.uuid4())
