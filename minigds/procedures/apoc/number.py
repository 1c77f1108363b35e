"""`apoc.number.*`: numbers as text by a pattern, Roman numerals, and exact decimal arithmetic."""

from __future__ import annotations

import decimal
import itertools
import math
import re
from collections.abc import Callable
from decimal import Decimal

from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import namespace
from minigds.procedures.apoc.java_text import locale_of
from minigds.values.types import Value, checked_integer, is_number

_number, _exact = (
    namespace("number", "String"),
    namespace("number.exact", "String", nullable="precision roundingMode"),
)
_PATTERN = 'pattern: String = "", language: String = ""'
_TWO, _ROUNDING = (
    "stringA: String, stringB: String",
    'precision: Integer = 0, roundingMode: String = "HALF_UP"',
)
_MODES = ("UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN", "UNNECESSARY")
_MOST_DIGITS = 10_000_000
_NUMERALS = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_NUMERALS |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}


def _parsed_pattern(pattern: str | None) -> Value:
    from babel.numbers import parse_pattern

    try:
        return parse_pattern(pattern or "#,##0.###")
    except ValueError:
        raise ProcedureError(
            f"`{pattern}` is no number pattern. Write one like `#,##0.00`."
        ) from None


@_number("format", f"number: Any, {_PATTERN}", nullable="pattern language")
def format_number(value: Value, pattern: str | None = None, language: str | None = None) -> Value:
    """A number as text, by a `DecimalFormat` pattern. No number, or no language, gives null."""
    if not is_number(value) or (locale := locale_of(language)) is None:
        return None
    if not math.isfinite(value):
        return "NaN" if value != value else "-∞" if value < 0 else "∞"
    parsed = _parsed_pattern(pattern)
    # Java pads a large float's shortest digits with zeros. In others, the exact value decides ties.
    exact = Decimal(value if abs(value) < 2**53 else repr(value))
    with decimal.localcontext(prec=2000):
        text = parsed.apply(exact, locale)
    if re.search(r"(?<![0#,])[#,]*\.0", pattern or "") and not parsed.exp_prec:
        text = re.sub(r"^(\D*)0(?=[.,]\d)", r"\1", text)  # `#.00` asks for no zero before the point
    return text


def _read(text: str, pattern: str | None, language: str | None) -> Decimal | None:
    """The number at the start of a text, between the prefix and the suffix of a pattern."""
    if (locale := locale_of(language)) is None:
        return None
    parsed, symbols = _parsed_pattern(pattern), locale.number_symbols["latn"]
    group = re.escape(symbols["group"]) if parsed.grouping[0] < 1000 else ""
    digits = rf"([\d{group}]*)(?:{re.escape(symbols['decimal'])}(\d*))?(E-?\d{{1,6}})?"
    for sign, prefix, suffix in zip("+-", parsed.prefix, parsed.suffix, strict=True):
        before, after = (re.escape(affix.replace("'", "")) for affix in (prefix, suffix))
        if (found := re.match(before + digits + after, text)) and re.search(r"\d", found[0]):
            whole, fraction, exponent = found.groups("")
            number = Decimal(f"{sign}0{whole.replace(symbols['group'], '')}.{fraction}{exponent}")
            return number.scaleb(-parsed.scale) if parsed.scale else number
    return None


@_number("parseFloat", f"text: String, {_PATTERN}", "Float", nullable="pattern language")
def parse_float(text: str, pattern: str | None = None, language: str | None = None) -> Value:
    """The float at the start of a text such as `12,345.6`, or null."""
    if text.startswith("NaN"):
        return math.nan
    return None if (number := _read(text, pattern, language)) is None else float(number)


@_number("parseInt", f"text: String, {_PATTERN}", "Integer", nullable="pattern language")
def parse_integer(text: str, pattern: str | None = None, language: str | None = None) -> Value:
    """The whole part of the number at the start of a text such as `12,345.6`, or null."""
    return None if (number := _read(text, pattern, language)) is None else _whole(number)


def _whole(number: Decimal) -> int:
    return checked_integer(int(max(min(number, Decimal(2**64)), Decimal(-(2**64)))))


@_number("arabicToRoman", "number: Any")
def to_roman(number: Value) -> str | None:
    """The whole part of a number in Roman numerals."""
    if not is_number(number):
        return None
    if not number < _MOST_DIGITS:
        raise ProcedureError(f"Roman numerals are for numbers below {_MOST_DIGITS:,}.")
    rest, text = int(max(number, 0)), ""
    for numeral, size in _NUMERALS.items():
        count, rest = divmod(rest, size)
        text += numeral * count
    return text


@_number("romanToArabic", "romanNumber: String", "Number", takes_null=True)
def from_roman(text: str | None) -> int:
    """The number that Roman numerals stand for, up to the first other character."""
    sizes = [
        _NUMERALS[c] for c in itertools.takewhile(_NUMERALS.__contains__, (text or "").upper())
    ]
    return sum(-a if a < b else a for a, b in zip(sizes, [*sizes[1:], 0], strict=False))


def _decimal(text: str) -> Decimal:
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,5})?", text):
        raise ProcedureError(f"`{text}` is not a decimal number.")
    return Decimal(text)


def _declare_exact(name: str, operate: Callable[..., Decimal], result: str, rounds: bool) -> None:
    @_exact(
        name,
        f"{_TWO}, {_ROUNDING}" if rounds else _TWO,
        description=f"The {result} of two decimal numbers, as text.",
    )
    def calculate(first: str, second: str, precision: int = 0, mode: str = "HALF_UP") -> str | None:
        if not first or not second:
            return None
        a, b = _decimal(first), _decimal(second)
        # A quotient that ends at all does so within this many digits.
        enough = 4 * (len(first + second) + abs(a.adjusted()) + abs(b.adjusted())) + 9
        try:
            number = operate(_context(precision, mode, enough), a, b)
        except ArithmeticError:
            reason = (
                "is not exact. Give a `precision` and a mode that rounds"
                if b
                else "has a divisor of 0"
            )
            raise ProcedureError(f"The {result} {reason}.") from None
        return f"{number or abs(number):f}"


def _context(precision: int, mode: str, enough: int = 1) -> decimal.Context:
    precision, mode = precision or 0, mode or "HALF_UP"
    if not 0 <= precision <= _MOST_DIGITS:
        raise ProcedureError(f"`precision` must be from 0, for exact, to {_MOST_DIGITS:,}.")
    if mode not in _MODES:
        raise ProcedureError(f"`roundingMode` must be one of {', '.join(_MODES)}.")
    is_exact = not precision or mode == "UNNECESSARY"
    context = decimal.Context(precision or enough, None if is_exact else f"ROUND_{mode}")
    context.traps[decimal.Inexact] = is_exact
    return context


_declare_exact("add", decimal.Context.add, "sum", rounds=False)
_declare_exact("sub", decimal.Context.subtract, "difference", rounds=False)
_declare_exact("mul", decimal.Context.multiply, "product", rounds=True)
_declare_exact("div", decimal.Context.divide, "quotient", rounds=True)


@_exact("toFloat", f"string: String, {_ROUNDING}", "Float")
def exact_to_float(text: str, precision: int = 0, mode: str = "HALF_UP") -> float | None:
    """A decimal number's text as a float. `precision` counts significant digits."""
    return float(_context(precision, mode, len(text)).plus(_decimal(text))) if text else None


@_exact("toInteger", f"string: String, {_ROUNDING}", "Integer")
def exact_to_integer(text: str, precision: int = 0, mode: str = "HALF_UP") -> int | None:
    """The whole part of a decimal number's text. As in APOC, the precision has no effect."""
    if text:
        _context(0, mode)
    return _whole(_decimal(text)) if text else None


@_exact("toExact", "number: Integer", "Integer")
def to_exact(number: int) -> int:
    """The integer itself."""
    return number
