"""Values as Java writes them: `toString`, and `String.format` with its `%5.2f`."""

from __future__ import annotations

import decimal
import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from minigds.errors import ProcedureError, UnsupportedError
from minigds.values.temporal import Instant
from minigds.values.text import to_text
from minigds.values.types import NodeRef, Value, type_name

if TYPE_CHECKING:
    from babel import Locale

_SPECIFIER = re.compile(r"%(\d{1,9}\$|<)?([-#+ 0,(]*)(\d{1,9})?(?:\.(\d{1,9}))?(.?)", re.DOTALL)
_TAKES: dict[str, Value] = {**dict.fromkeys("dxo", int), **dict.fromkeys("feg", float)}


def java_text(value: Value) -> str:
    match value:
        case list():
            return f"[{', '.join(map(java_text, value))}]"
        case dict():
            return "{" + ", ".join(f"{key}={java_text(item)}" for key, item in value.items()) + "}"
        case NodeRef():
            return f"Node[{value.id}]"
        case Instant():
            return str(value)
    return to_text(value)


def java_key(value: Value) -> object:
    """A key that values share if Java takes them for equal: 1 and 1.0 are not."""
    if type(value) is list:
        return (list, *map(java_key, value))
    if type(value) is dict:
        return frozenset((key, java_key(item)) for key, item in value.items())
    return (type(value), repr(value)) if type(value) in (float, bool) else value


def in_units(text: str) -> str:
    """One character for each UTF-16 unit, in which Java measures: an emoji is two."""
    if text.isascii():
        return text
    return "".join(map(chr, memoryview(text.encode("utf-16")).cast("H")[1:]))


def locale_of(language: str | None) -> Locale | None:
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse((language or "en").replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return None


def _digits(value: float, kind: str, flags: str, precision: int) -> str:
    """Java rounds the shortest decimal form half up, so 1.005 gives 1.01."""
    if kind in "xo":
        return {"x": "0x", "o": "0"}[kind] * ("#" in flags) + format(int(value) % 2**64, kind)
    grouping = "," * ("," in flags)
    if kind == "d" or not math.isfinite(value):
        return format(abs(value), grouping) if kind == "d" else to_text(abs(value))
    exact = decimal.Decimal(repr(abs(value)))
    with decimal.localcontext(rounding=decimal.ROUND_HALF_UP):
        if kind == "g":
            precision = max(precision, 1) - 1
            power = decimal.Decimal(f"{exact:.{precision}e}").adjusted() if exact else 0
            kind, precision = (
                ("f", precision - power) if -4 <= power <= precision else ("e", precision)
            )
        if kind == "f":
            return f"{exact:{grouping}.{precision}f}"
        mantissa, _, exponent = f"{exact:.{precision}e}".partition("e")
        return f"{mantissa}e{int(exponent) if exact else 0:+03}"


def _number(value: float, kind: str, flags: str, width: int, precision: int, language: str) -> str:
    digits = _digits(value, kind, flags, precision)
    if language != "en" and (locale := locale_of(language)):
        symbols = locale.number_symbols["latn"]
        digits = digits.translate({ord(","): symbols["group"], ord("."): symbols["decimal"]})
    if kind in "xo" or value != value:
        before, after = "", ""
    elif math.copysign(1, value) < 0:
        before, after = ("(", ")") if "(" in flags else ("-", "")
    else:
        before, after = "+" if "+" in flags else " " * (" " in flags), ""
    zeros = width - len(before + after) if "0" in flags and math.isfinite(value) else 0
    return before + digits.rjust(zeros, "0") + after


def java_format(
    template: str, values: list[Value], reserve: Callable[[int], None], language: str = "en"
) -> str:
    """`reserve` is told how long the result grows by widths, before it does."""
    following = index = size = 0

    def fill(specifier: re.Match[str]) -> str:
        nonlocal following, index, size
        position, flags, width, precision, letter = specifier.groups("")
        kind = letter.lower()
        if letter in ("%", "n"):
            return "\n" if letter == "n" else "%"
        if kind in ("t", "h", "a"):
            raise UnsupportedError(f"`%{letter}` is not supported. Format dates with format().")
        if not letter or letter not in "sSbBcCdxXofeEgG":
            raise ProcedureError(f"`{specifier[0]}` is no format. Write `%%` for a percent sign.")
        if not position:
            index, following = following, following + 1
        elif position != "<":
            index = int(position[:-1]) - 1
        if not 0 <= index < len(values):
            raise ProcedureError(f"There is no value for `{specifier[0]}`.")
        value = values[index]
        reserve(size := size + int(width or 0) + int(precision or 0) + len(java_text(value)))
        if value is None or kind in "sb":
            text = (
                to_text(value is not None and value is not False)
                if kind == "b"
                else java_text(value)
            )
            text = text[: int(precision)] if precision else text
        elif type(value) is _TAKES.get(kind):
            text = _number(value, kind, flags, int(width or 0), int(precision or 6), language)
        else:
            raise ProcedureError(f"`{specifier[0]}` does not take a {type_name(value)}.")
        text = text.upper() if letter.isupper() else text
        return text.ljust(int(width or 0)) if "-" in flags else text.rjust(int(width or 0))

    return _SPECIFIER.sub(fill, template)
