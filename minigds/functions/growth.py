"""Memory estimates for functions whose result can be far larger than their arguments.

These run before types are checked, so a value of the wrong type counts as nothing.
"""

from __future__ import annotations

from minigds.engine.context import Context
from minigds.functions.regular_expressions import find_all
from minigds.values.sizes import bytes_of
from minigds.values.types import Value
from minigds.values.vectors import Constant, Lists, Plain, Strings, Vector, rows_of

_SHORT = 16  # a replacement up to this length cannot grow the text enough to need counting


def _length(value: Value) -> int:
    return len(value) if type(value) is str else 8 * len(value) if type(value) is list else 0


def _spread_bytes(vector: Vector) -> int:
    """The vector's size if every row held its own copy of its value."""
    if type(vector) is Constant:
        return _length(vector.value) * len(vector)
    if type(vector) is Plain:
        numbers = not vector.values or type(vector.values[0]) in (int, float)
        return 0 if numbers else sum(map(_length, vector.values))
    return bytes_of(vector) if isinstance(vector, Strings | Lists) else 0


def concatenated(left: Vector, right: Vector) -> int:
    return _spread_bytes(left) + _spread_bytes(right)


def replaced(texts: Vector, olds: Vector, news: Vector, limits: Vector | None = None) -> int:
    if type(news) is Constant and _length(news.value) <= _SHORT:
        return _spread_bytes(texts)
    return sum(
        len(text) + text.count(old) * (len(new) - len(old))
        for text, old, new in rows_of((texts, olds, news), len(texts))
        if type(text) is type(old) is type(new) is str
    )


def substituted(context: Context, texts: Vector, patterns: Vector, news: Vector) -> int:
    """An upper bound: each `$` in the replacement counts as the longest group of its match."""
    if type(news) is Constant and _length(news.value) <= _SHORT and "$" not in str(news.value):
        return _spread_bytes(texts)
    return _spread_bytes(texts) + sum(
        len(new) + new.count("$") * max(map(len, (match[0], *match.groups(""))))
        for text, pattern, new in rows_of((texts, patterns, news), len(texts))
        if type(text) is type(pattern) is type(new) is str
        for match in find_all(context.job, text, pattern)
    )


def joined(lists: Vector, delimiters: Vector) -> int:
    return sum(
        len(items) * _length(delimiter) + sum(map(_length, items))
        for items, delimiter in rows_of((lists, delimiters), len(lists))
        if type(items) is list
    )
