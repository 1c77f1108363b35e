"""The operators that give a boolean: logic, comparison, and tests of nulls, lists and strings."""

from __future__ import annotations

import operator as python
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from minigds.cypher.signatures import PURE
from minigds.engine.context import Context
from minigds.engine.library import pure_operator as operator
from minigds.functions.operands import (
    EXACT_IN_FLOAT,
    operand,
    primitives,
    spread,
    text_operand,
)
from minigds.functions.regular_expressions import matches
from minigds.store.indexes.index import build_index
from minigds.values.arrays import Array, either, owners, string_bytes
from minigds.values.compare import compare, equals, group_key
from minigds.values.concat import concat
from minigds.values.grouping import group_rows, sort_ranks
from minigds.values.lifting import by_distinct
from minigds.values.substrings import containing
from minigds.values.types import Structured, Value
from minigds.values.vectors import (
    Constant,
    Entities,
    Lists,
    Plain,
    Primitives,
    Records,
    Strings,
    Vector,
    arrays_of,
)

_TWO = "left: Any, right: Any"
_COMPARE_ARRAYS: dict[str, Callable[[Vector, Vector], Vector | None]] = {}
_SCALAR_VECTORS = (Constant, Entities, Primitives, Records, Strings)
_TWO_BOOLEANS = "left: Boolean, right: Boolean"


def _declare_connective(symbol: str, decisive: bool) -> None:
    def on_arrays(left: Vector, right: Vector) -> Vector | None:
        a, b = operand(left, "b"), operand(right, "b")
        if a is None or b is None:
            return None
        decided = ((a.values == decisive) & left.present()) | (
            (b.values == decisive) & right.present()
        )
        missing = either(a.missing, b.missing)
        return Primitives(decided == decisive, None if missing is None else missing & ~decided)

    @operator(symbol, _TWO_BOOLEANS, "Boolean", takes_null=True, shortcut=on_arrays)
    def connect(left: bool | None, right: bool | None) -> bool | None:
        if decisive in (left, right):
            return decisive
        return None if None in (left, right) else not decisive


_declare_connective("AND", decisive=False)
_declare_connective("OR", decisive=True)
operator("XOR", _TWO_BOOLEANS, "Boolean")(python.ne)


def _not_array(vector: Vector) -> Vector | None:
    a = operand(vector, "b")
    return None if a is None else spread(~a.values, len(vector), a.missing)


operator("NOT", "operand: Boolean", "Boolean", shortcut=_not_array)(python.not_)


def _signs(left: list[Vector], right: list[Vector]) -> Array:
    """-1, 0 or 1 for each row, by lexicographic keys. Later keys are read only for the ties."""
    a, b, size = operand(left[0]), operand(right[0]), len(left[0])
    if a is not None and b is not None:
        x, y = a.values, b.values
    else:
        x, y = sort_ranks(concat([left[0], right[0]]).typed()).reshape(2, -1)
    signs: Array = np.subtract(x > y, x < y, out=np.empty(size, np.int8), dtype=np.int8)
    if len(left) > 1 and len(ties := np.flatnonzero(signs == 0)):
        signs[ties] = _signs(*([key.gather(ties) for key in keys[1:]] for keys in (left, right)))
    return signs


def _compare_records(
    symbol: str, test: Callable[[Any, Any], Any], left: Vector, right: Vector
) -> Vector | None:
    if not (isinstance(left, Records) and isinstance(right, Records) and left.kind is right.kind):
        if not all(isinstance(side, Primitives | Records | Strings) for side in (left, right)):
            return None
        if symbol not in ("=", "<>"):  # values of different types have no order
            return Constant(None, len(left))
        return spread(symbol == "<>", len(left), either(left.nulls(), right.nulls()))
    signs, missing = (
        _signs(left.sort_keys(), right.sort_keys()),
        either(left.missing, right.missing),
    )
    if not left.kind.comparable and symbol not in ("=", "<>"):
        missing = either(missing, (signs != 0) | (symbol in ("<", ">")))
    return Primitives(test(signs, 0), missing)


def _declare_comparison(symbol: str, test: Callable[[Any, Any], Any], arrow_name: str) -> None:
    is_equality = symbol in ("=", "<>")

    def on_arrays(left: Vector, right: Vector) -> Vector | None:
        a, b = operand(left, "ifb"), operand(right, "ifb")
        if a is not None and b is not None:
            integers = [side for side in (a, b) if side.kind == "i"]
            if a.kind != b.kind and (
                "b" in (a.kind, b.kind) or integers[0].magnitude() > EXACT_IN_FLOAT
            ):
                return None
            return spread(test(a.values, b.values), len(left), either(a.missing, b.missing))
        if isinstance(left, Records) or isinstance(right, Records):
            return _compare_records(symbol, test, arrays_of(left), arrays_of(right))
        if isinstance(left, Strings) or isinstance(right, Strings):
            import pyarrow.compute as pc

            texts = text_operand(left), text_operand(right)
            if all(text is not None for text in texts):
                return primitives(pc.call_function(arrow_name, texts))
        if is_equality and (isinstance(left, Entities) or isinstance(right, Entities)):
            x, y = (side.spread() if isinstance(side, Constant) else side for side in (left, right))
            if isinstance(x, Entities) and isinstance(y, type(x)):
                return Primitives(test(x.ids, y.ids), either(x.nulls(), y.nulls()))
        return None

    _COMPARE_ARRAYS[symbol] = on_arrays

    @operator(symbol, _TWO, "Boolean", shortcut=on_arrays)
    def comparison(left: Value, right: Value) -> bool | None:
        if is_equality:
            same = equals(left, right)
            return None if same is None else bool(test(same, True))
        order = compare(left, right)
        if symbol in ("<", ">") and isinstance(left, Structured) and not left.comparable:
            return None  # durations and points can only be equal
        return None if order is None else bool(test(order, 0))


_declare_comparison("=", python.eq, "equal")
_declare_comparison("<>", python.ne, "not_equal")
_declare_comparison("<", python.lt, "less")
_declare_comparison("<=", python.le, "less_equal")
_declare_comparison(">", python.gt, "greater")
_declare_comparison(">=", python.ge, "greater_equal")


@operator(
    "IS NULL",
    "operand: Any",
    "Boolean",
    takes_null=True,
    shortcut=lambda v: Primitives(~v.present()),
)
def is_null(value: Value) -> bool:
    return value is None


@operator(
    "IS NOT NULL",
    "operand: Any",
    "Boolean",
    takes_null=True,
    shortcut=lambda v: Primitives(v.present()),
)
def is_not_null(value: Value) -> bool:
    return value is not None


def _in_each_list(items: Vector, lists: Lists) -> Vector | None:
    rows, equal = owners(lists.lengths()), _COMPARE_ARRAYS["="]
    same = equal(items.gather(rows), lists.items.typed()) if len(rows) else None
    if not isinstance(same, Primitives):
        return None
    found, unknown = np.zeros((2, len(lists)), bool)
    found[rows[same.raw & same.present()]] = True
    unknown[rows[~same.present()]] = True
    return Primitives(found, either(lists.missing, unknown & ~found))


def _in_one_list(items: Vector, lists: Vector) -> Vector | None:
    if isinstance(lists, Lists):
        return _in_each_list(items, lists) if isinstance(items, _SCALAR_VECTORS) else None
    if not isinstance(lists, Constant) or not isinstance(lists.value, list) or not lists.value:
        return None
    members = Plain(lists.value).typed()
    nulls = either(items.nulls(), None if members.nulls() is None else np.ones(len(items), bool))
    if isinstance(items, Entities) and isinstance(members, type(items)):
        found = np.isin(items.ids, members.ids) & items.present()
    elif isinstance(items, Records) and isinstance(members, Records) and items.kind is members.kind:
        codes = group_rows([concat([items, members]).typed()], len(items) + len(members)).codes
        found = np.isin(codes[: len(items)], codes[len(items) :]) & items.present()
    elif isinstance(items, Primitives | Strings):
        found = np.zeros(len(items), bool)
        distinct = members.gather(group_rows([members], len(members)).firsts)
        found[build_index(distinct).find(items)[0]] = True
    else:
        return None
    return Primitives(found, None if nulls is None else nulls & ~found)


@operator("IN", "item: Any, list: List", "Boolean", takes_null=True, shortcut=_in_one_list)
def is_in(item: Value, items: list[Value] | None) -> bool | None:
    if items is None:
        return None
    answer: bool | None = False
    for candidate in items:
        if same := equals(item, candidate):
            return True
        answer = None if same is None else answer
    return answer


@operator("once each", "list: List", "List")
def once_each(items: list[Value]) -> list[Value]:
    """The values to look up for `IN`."""
    return list({group_key(item): item for item in items}.values())


@operator("shares none with", _TWO, "Boolean")
def shares_none(left: Value, right: Value) -> bool:
    """Whether two parts of a pattern, each a relationship or a list of them, share none."""
    mine, theirs = (side if isinstance(side, list) else [side] for side in (left, right))
    return set(mine).isdisjoint(theirs)


def _declare_text_test(symbol: str, test: Callable[[str, str], bool], arrow_name: str) -> None:
    def on_arrays(texts: Vector, part: Vector) -> Vector | None:
        if not (isinstance(texts, Strings) and isinstance(part, Constant)):
            return None
        if type(part.value) is not str:
            return None
        if symbol == "CONTAINS" and (found := containing(texts, part.value)) is not None:
            return Primitives(found, texts.nulls())
        import pyarrow.compute as pc

        return primitives(getattr(pc, arrow_name)(texts.array, part.value))

    @operator(symbol, _TWO, "Boolean", shortcut=on_arrays)
    def text_test(text: Value, part: Value) -> bool | None:
        return test(text, part) if type(text) is str and type(part) is str else None


_declare_text_test("STARTS WITH", str.startswith, "starts_with")
_declare_text_test("ENDS WITH", str.endswith, "ends_with")
_declare_text_test("CONTAINS", python.contains, "match_substring")


_PLAIN_PATTERN = re.compile(
    r"(\(\?i\))?((?:(?:[\w @,:/'.-]|\\[dws.]|\[\^?(?:a-z|A-Z|0-9|\w){1,40}+\])[*+?]?|\|){1,99}+)",
    re.ASCII,
)
"""Patterns that mean the same to Java and to Arrow's RE2, on printable ASCII."""


def _is_printable_ascii(texts: Strings) -> bool:
    offsets, data = string_bytes(texts.array)
    return bool((data[offsets[0] : offsets[-1]] - np.uint8(32)).max(initial=0) < 95)


def _match_distinct(context: Context, texts: Vector, patterns: Vector) -> Vector | None:
    if not isinstance(patterns, Constant) or type(pattern := patterns.value) is not str:
        return None
    if not isinstance(texts, Strings):
        return None
    if (plain := _PLAIN_PATTERN.fullmatch(pattern)) and _is_printable_ascii(texts):
        import pyarrow.compute as pc

        return primitives(
            pc.match_substring_regex(texts.array, f"^{plain[1] or ''}(?:{plain[2]})$")
        )
    return by_distinct(lambda text: matches(context.job, text, pattern), texts)


@operator("=~", _TWO, "Boolean", uses_context=True, effects=PURE, shortcut=_match_distinct)
def matches_pattern(context: Context, text: Value, pattern: Value) -> bool | None:
    return matches(context.job, text, pattern) if type(text) is type(pattern) is str else None
