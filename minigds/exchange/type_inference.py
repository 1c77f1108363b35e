"""The type of a column of text. What could be read in two ways is an error, not a guess."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minigds.errors import Error
from minigds.exchange.table import Options, Table
from minigds.values.arrays import Mask, numpy_values, string_bytes
from minigds.values.arrow import from_arrow
from minigds.values.grouping import group_rows
from minigds.values.temporal import Date, DateTime, LocalDateTime
from minigds.values.temporal.parsing import parse_instant
from minigds.values.text import literal
from minigds.values.vectors import Plain, Primitives, Strings, Vector

_ZERO, _NINE, _MINUS, _DOT, _SLASH = b"09-./"
_EXACT_DIGITS = 15  # a float holds every integer of this many digits
_WORD_STARTS = np.array([chr(byte).lower() in "abcdeghjklmopqrsuvwxyz" for byte in range(256)])

_NO_VALUE = r"(?i:n/?a|#n/a|null|none|nil|nan|\\N|[-?.\x{2013}\x{2014}]|--)"
_SIGN = r"[-+\x{2212}]?"
_GAP = r"[ '\x{a0}\x{202f}\x{2009}\x{2019}]"
_CODE = r"0\d+|\+\d{7,}"  # a postcode or a telephone number
_DECORATED = r"[(\-+]?\p{Sc}? ?-?\d[\d.,\pZ]*(%|\p{Sc}|[A-Z]{3})?[)\-]?"
_OTHER_DATE = r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- ]\pL{3,9}[- ]\d{2,4})([ T].*)?"
_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = _DAY + r"[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?"
_INSTANTS = {Date: _DAY, LocalDateTime: _CLOCK, DateTime: _CLOCK + r"(Z|[-+]\d\d(:?\d\d)?)"}


def _number(decimal: str) -> str:
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(\d+|[1-9]\d{{0,2}}(({group}|{_GAP})\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    return rf"{_SIGN}(({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?|(?i:inf|infinity))"


def plain_numbers(texts: Strings) -> Primitives | None:
    """A shortcut for numbers as programs write them. Integers give back the same text."""
    offsets, data = string_bytes(texts.array)
    used = data[offsets[0] : offsets[-1]]
    if not len(used) or used.min() < _MINUS or used.max() > _NINE or (used == _SLASH).any():
        return None
    starts, lengths = offsets[:-1], np.diff(offsets)
    signed = data.take(starts, mode="clip") == _MINUS
    zero_first = data.take(starts + signed, mode="clip") == _ZERO
    has_fractions = bool((used == _DOT).any())
    padded = zero_first & (lengths > 1)
    if has_fractions:
        padded &= data.take(starts + signed + 1, mode="clip") != _DOT
    if padded.any():
        return None
    if has_fractions and lengths.max() > _EXACT_DIGITS:
        long = texts.gather(np.flatnonzero(lengths > _EXACT_DIGITS))
        if not _matches(long, r".*\..*").all():
            return None
    try:
        numbers = from_arrow(texts.array.cast(pa.float64() if has_fractions else pa.int64()))
    except pa.ArrowInvalid:
        return None
    return numbers if isinstance(numbers, Primitives) else None


def is_words(texts: Strings) -> bool:
    """A shortcut: whether most values start as no number, date, boolean or gap does."""
    offsets, data = string_bytes(texts.array)
    if not len(data):
        return True
    starts_word = _WORD_STARTS[data.take(offsets[:-1], mode="clip")] & texts.present()
    return bool(2 * np.count_nonzero(starts_word) > len(texts) - texts.array.null_count)


def _matches(texts: Vector, pattern: str) -> Mask:
    assert isinstance(texts, Strings)
    found: Mask = numpy_values(pc.match_substring_regex(texts.array, f"^(?:{pattern})$"))
    return found & texts.present()


class TypeInference:
    """Works on the distinct values of one column."""

    def __init__(
        self, table: Table, column: str, texts: Strings, separator: str, options: Options
    ) -> None:
        self._table, self._column = table, column
        self._separator, self._options = separator, options
        self._all = texts
        self._groups = group_rows([texts], len(texts))
        self._texts = texts.gather(self._groups.firsts)
        self._gaps = _matches(self._texts, _NO_VALUE)
        self._filled = self._texts.present() & ~self._gaps

    def values(self) -> Vector:
        if not self._filled.any():
            return self._all
        typed = self._booleans() or self._instants() or self._numbers()
        if typed is None:
            return self._all
        if self._gaps.any():
            self._note(self._gaps, "is read as no value")
        return typed.gather(self._groups.codes)

    def _all_match(self, pattern: str) -> bool:
        return bool(_matches(self._texts, pattern)[self._filled].all())

    def _first(self, among: Mask) -> tuple[int, str]:
        index = int(among.argmax())
        shown = f"{literal(self._texts.get(index)[:60])} in the column `{self._column}`"
        return int(self._groups.firsts[index]), shown

    def _note(self, among: Mask, remark: str) -> None:
        row, shown = self._first(among)
        self._table.notes.append(f"{shown} ({self._table.row_name(row)}) {remark}.")

    def _fault(self, among: Mask, problem: str) -> Error:
        row, shown = self._first(among)
        name = self._column if self._column.isidentifier() else f'"{self._column}"'
        keep = f"or keep the column as text with {self._options.flag('text', name)}."
        return self._table.fault(row, f"has {shown}, {problem}, {keep}")

    def _is_most(self, among: Mask) -> bool:
        sizes = self._groups.sizes()
        return bool(2 * sizes[among & self._filled].sum() > sizes[self._filled].sum())

    def _booleans(self) -> Vector | None:
        if not self._all_match("(?i:true|false)"):
            return None
        return Primitives(_matches(self._texts, "(?i:true)"), ~self._filled)

    def _instants(self) -> Vector | None:
        kind = next((kind for kind, form in _INSTANTS.items() if self._all_match(form)), None)
        if kind is None:
            if self._is_most(dates := _matches(self._texts, _OTHER_DATE)):
                iso = _matches(self._texts, _DAY)
                odd = dates & ~iso if (dates & ~iso).any() else self._filled & ~iso
                if not self._all_match(_number(",")):
                    self._note(odd, "makes the column text. For dates, write all as 2024-12-31")
            return None
        values = []
        for index, text in enumerate(self._texts.masked(~self._filled).to_list()):
            try:
                values.append(text and parse_instant(kind, text.replace(" ", "T")))
            except Error:
                here = np.arange(len(self._texts)) == index
                raise self._fault(here, "which is no date. Correct it") from None
        return Plain(values)

    def _numbers(self) -> Vector | None:
        fits = {mark: _matches(self._texts, _number(mark)) for mark in ".,"}
        numeric = fits["."] | fits[","]
        if (codes := _matches(self._texts, _CODE)).any():
            if self._is_most(numeric):
                self._note(codes, "is a code, so the column is text")
            return None
        if (others := self._filled & ~numeric).any():
            if self._is_most(numeric):
                raise self._fault(others, "which otherwise holds numbers. Correct or empty it")
            decorated = _matches(self._texts, _DECORATED) & ~_matches(self._texts, _OTHER_DATE)
            if self._is_most(decorated):
                self._note(others, "is no plain number, so the column is text")
            return None
        mark = self._decimal_mark(fits)
        texts = self._texts.masked(~self._filled)
        assert isinstance(texts, Strings)
        group = re.escape("," if mark == "." else ".")
        plain = pc.replace_substring_regex(texts.array, rf"{group}|{_GAP}|^\+", "")
        plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "\u2212", "-")
        whole = _matches(Strings(plain), r"-?\d+")
        long = _matches(Strings(plain), rf"-?\d{{{_EXACT_DIGITS + 1},}}")
        if whole[self._filled].all():
            try:
                return from_arrow(plain.cast(pa.int64()))
            except pa.ArrowInvalid:
                lengths = np.diff(string_bytes(plain)[0])
                long &= lengths == lengths.max()
        if long.any():
            self._note(long, "has too many digits for a number, so the column is text")
            return None
        return from_arrow(plain.cast(pa.float64()))

    def _decimal_mark(self, fits: dict[str, Mask]) -> str:
        possible = [m for m in self._options.decimal or ".," if fits[m][self._filled].all()]
        if not possible:
            usual = self._options.decimal or max(fits, key=lambda mark: fits[mark].sum())
            raise self._fault(
                self._filled & ~fits[usual],
                f"where the decimal mark is {usual!r}. Write every number in one way",
            )
        if self._options.decimal or possible == ["."]:
            return possible[0]
        commas, dots = _matches(self._texts, ".*,.*"), _matches(self._texts, r".*\..*")
        if possible == [","] and (self._separator != "," or dots.any()):
            return ","
        if not commas.any() and len(possible) == 2 and (self._separator != ";" or not dots.any()):
            return "."
        flags = " or ".join(self._options.flag("decimal", mark) for mark in possible)
        raise self._fault(
            commas if commas.any() else dots & self._filled,
            f"which can be read in two ways. Name the decimal mark with {flags}",
        )
