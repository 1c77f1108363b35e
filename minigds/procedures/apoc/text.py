"""`apoc.text.*`, but for distances and phonetic codes. Indexes count UTF-16 units, as Java's do."""

from __future__ import annotations

import base64
import codecs
import functools
import random
import re
import unicodedata
from collections.abc import Iterator

from minigds.cypher.signatures import VOLATILE
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.functions.growth import joined, substituted
from minigds.functions.java_patterns import compile_java
from minigds.functions.regular_expressions import Match, find_all
from minigds.procedures.apoc.declaring import namespace
from minigds.procedures.apoc.java_text import in_units, java_format
from minigds.procedures.apoc.options import strings_in
from minigds.values.text import to_text
from minigds.values.types import Value

_text = namespace("text", "String")
_ONE = "text: String"
_REPLACING = "text: String, regex: String, replacement: String"
_CHARSET = 'text: String, charset: String = "UTF-8"'
_SEARCH = "text: String, lookup: String, from: Integer = 0, to: Integer = -1"
_PADDING = 'text: String, count: Integer, delimiter: String = " "'
_CONTROLS = "".join(map(chr, range(33)))  # and the space
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


@_text("join", "texts: List of String, delimiter: String", result_bytes=joined)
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


@_text(
    "regexGroupsByName", "text: String, regex: String", "List", uses_context=True, takes_null=True
)
def named_groups(context: Context, text: str | None, regex: str | None) -> list[Value]:
    """For each match, the whole of it as `group`, and its named groups as `matches`."""
    if text is None or regex is None:
        return []
    return [
        {
            "group": match[0],
            "matches": {k: v for k, v in match.groupdict().items() if v is not None},
        }
        for match in find_all(context.job, text, regex)
    ]


@_text("decapitalizeAll", _ONE)
def decapitalize_all(text: str) -> str:
    """The text with the first letter of each word in lower case."""
    return " ".join(map(decapitalize, text.split(" "))).strip(_CONTROLS)


@_text("swapCase", _ONE)
def swap_case(text: str) -> str:
    """The text with upper and lower case exchanged, letter for letter."""
    return "".join(
        c.lower()[0] if c.isupper() else c.upper() if len(c.upper()) == 1 else c for c in text
    )


@_text("upperCamelCase", _ONE)
def upper_camel_case(text: str) -> str:
    """`foo bar` as `FooBar`."""
    words = compile_java(r"[\p{L}0-9]+").findall(text)
    return "".join(word[0].upper() + word[1:].lower() for word in words)


@_text("camelCase", _ONE)
def camel_case(text: str) -> str:
    """`foo bar` as `fooBar`."""
    return decapitalize(upper_camel_case(text))


@_text("snakeCase", _ONE)
def snake_case(text: str) -> str:
    """`fooBar baz` as `foo-bar-baz`. APOC joins the words with hyphens."""
    if re.fullmatch(r"[A-Z0-9_]+", text):
        text = text.lower().replace("_", " ")
    words = compile_java(r"[^\p{Ll}0-9]?[\p{Ll}0-9]*").findall(text)
    parts = filter(None, (word.strip(_CONTROLS).lower() for word in words))
    return functools.reduce(lambda a, b: a + "-" * (b[0] != "-") + b, parts, next(parts, ""))


@_text("toUpperCase", _ONE)
def constant_case(text: str) -> str:
    """`fooBar baz` as `FOO_BAR_BAZ`."""
    text = text.lower() if text == text.upper() else text
    return "_".join(re.findall("[A-Z][a-z0-9]*|[a-z0-9]+", text)).upper()


@_text("slug", 'text: String, delimiter: String = "-"')
def slug(text: str, delimiter: str = "-") -> str:
    """The text with the delimiter for each run of characters that are no part of a word."""
    return delimiter.join(compile_java(r"[^\p{L}0-9_]+").split(text.strip(_CONTROLS)))


@_text("compareCleaned", "text1: String, text2: String", "Boolean", takes_null=True)
def compare_cleaned(first: str | None, second: str | None) -> bool:
    """Whether `apoc.text.clean` makes them the same."""
    return first is not None and second is not None and clean(first) == clean(second)


def _declare_base64(infix: str, parameter: str, last_two: bytes) -> None:
    @_text(f"base64{infix}Encode", parameter, description="The text's UTF-8 bytes in Base64.")
    def encode(text: str) -> str:
        return base64.b64encode(text.encode(), last_two).decode()

    @_text(f"base64{infix}Decode", parameter, description="The text that some Base64 stands for.")
    def decode(text: str) -> str:
        padded = text if "=" in text else text + "=" * (-len(text) % 4)
        if not re.fullmatch(rf"(?:[A-Za-z0-9{last_two.decode()[::-1]}]*)={{0,2}}", text):
            raise ProcedureError(f"{text[:80]!r} is not Base64.")
        try:
            return base64.b64decode(padded, last_two, validate=True).decode(errors="replace")
        except ValueError as error:
            raise ProcedureError(f"{text[:80]!r} is not Base64. {error}.") from None


_declare_base64("", _ONE, b"+/")
_declare_base64("Url", "url: String", b"-_")


def codec_of(charset: str) -> str:
    try:
        "".encode(name := codecs.lookup(charset).name)
    except (LookupError, ValueError):
        raise ProcedureError(f"`{charset}` is no character set. Name one such as UTF-8.") from None
    return name


def encoded(text: str, charset: str) -> bytes:
    if (codec := codec_of(charset)) == "utf-16":  # Java's is big-endian
        text, codec = text and f"\ufeff{text}", "utf-16-be"
    return text.encode("utf-32-be" if codec == "utf-32" else codec, "replace")


@_text("bytes", _CHARSET, "List")
def text_bytes(text: str, charset: str = "UTF-8") -> list[int]:
    """The bytes of the text, each from 0 to 255."""
    return list(encoded(text, charset))


@_text("byteCount", _CHARSET, "Integer")
def byte_count(text: str, charset: str = "UTF-8") -> int:
    """The number of bytes in the text."""
    return len(encoded(text, charset))


@_text("charAt", "text: String, index: Integer", "Integer")
def char_at(text: str, index: int) -> int | None:
    """The code of the character at an index, or null."""
    return ord(units[index]) if 0 <= index < len(units := in_units(text)) else None


@_text("code", "codepoint: Integer")
def character(code: int) -> str | None:
    """The character with a code up to 65,535, or null."""
    return ("?" if 0xD800 <= code < 0xE000 else chr(code)) if 0 <= code < 1 << 16 else None


@_text("hexValue", "value: Integer")
def hex_value(value: int) -> str:
    """The integer in 4, 8 or 16 hexadecimal digits."""
    digits = 16 if not -(2**31) <= value < 2**32 else 4 if 0 <= value < 2**16 else 8
    return f"{value % 16**digits:0{digits}X}"


@_text("hexCharAt", "text: String, index: Integer")
def hex_char_at(text: str, index: int) -> str | None:
    """The code of the character at an index, in hexadecimal."""
    return None if (code := char_at(text, index)) is None else hex_value(code)


def _occurrences(text: str, lookup: str | None, start: int, stop: int) -> Iterator[int]:
    text, index = in_units(text), max(start, 0)
    while lookup is not None and (index := text.find(in_units(lookup), index)) >= 0:
        if stop != -1 and index >= stop:
            return
        yield index
        index += 1


@_text("indexOf", _SEARCH, "Integer", nullable="lookup")
def index_of(text: str, lookup: str | None, start: int = 0, stop: int = -1) -> int:
    """The first index from `from` at which `lookup` stands and ends by `to`, or -1."""
    if stop != -1 and stop <= start:
        return -1
    part = in_units(text)[: None if stop == -1 else max(stop, 0)]
    return -1 if lookup is None else part.find(in_units(lookup), min(max(start, 0), len(part)))


@_text("indexesOf", _SEARCH, "List", nullable="lookup")
def indexes_of(text: str, lookup: str | None, start: int = 0, stop: int = -1) -> list[int]:
    """Each index from `from`, and below `to`, at which `lookup` starts."""
    return list(_occurrences(text, lookup, start, len(in_units(text)) if stop == -1 else stop))


@_text("repeat", "item: String, count: Integer", uses_context=True)
def repeat(context: Context, text: str, count: int) -> str:
    """The text this many times."""
    if count < 0 and text:
        raise ProcedureError("`count` must not be negative.")
    context.reserve(len(text) * count, "The repeated text")
    return text and text * count


def _padding(context: Context, text: str, length: int, filler: str) -> str:
    if (missing := length - len(in_units(text))) > 0 and not filler:
        raise ProcedureError("`delimiter` is empty or null. Give the character to pad with.")
    return repeat(context, filler[:1], missing) if missing > 0 else ""


@_text("lpad", _PADDING, nullable="delimiter", uses_context=True)
def left_pad(context: Context, text: str, length: int, filler: str = " ") -> str:
    """The text brought to a length, with the first character of `delimiter` before it."""
    return _padding(context, text, length, filler) + text


@_text("rpad", _PADDING, nullable="delimiter", uses_context=True)
def right_pad(context: Context, text: str, length: int, filler: str = " ") -> str:
    """The text brought to a length, with the first character of `delimiter` after it."""
    return text + _padding(context, text, length, filler)


@_text(
    "random", 'length: Integer, valid: String = "A-Za-z0-9"', uses_context=True, effects=VOLATILE
)
def random_text(context: Context, length: int, valid: str = "A-Za-z0-9") -> str:
    """Random characters. `valid` may hold the ranges `A-Z`, `a-z` and `0-9`."""
    characters = re.sub(
        "A-Z|a-z|0-9", lambda m: "".join(map(chr, range(ord(m[0][0]), ord(m[0][2]) + 1))), valid
    )
    if length < 0 or (length and not characters):
        raise ProcedureError("`length` must not be negative, nor `valid` empty.")
    context.reserve(9 * length, "The random text")
    return "".join(random.SystemRandom().choices(characters, k=length))


@_text(
    "format",
    'text: String, params: List, language: String = "en"',
    uses_context=True,
    nullable="params",
)
def format_text(context: Context, text: str, values: Value, language: str = "en") -> str:
    """The text with each `%s`, `%d` or `%.2f` filled in, as by Java's `String.format`."""
    if values is None:
        return text
    return java_format(text, values, lambda size: context.reserve(size, "The text"), language)
