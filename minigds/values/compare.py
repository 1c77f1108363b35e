"""Cypher's four relations on values: equality, comparability, equivalence and order."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import Any

from minigds.values.types import NodeRef, PathRef, RelationshipRef, Structured, Value, type_name

_RANKS = {
    name: rank
    for rank, names in enumerate(
        [
            ["Map"],
            ["Node"],
            ["Relationship"],
            ["List", "ByteArray"],
            ["Path"],
            ["Point"],
            ["DateTime"],
            ["LocalDateTime"],
            ["Date"],
            ["Time"],
            ["LocalTime"],
            ["Duration"],
            ["String"],
            ["Boolean"],
            ["Integer", "Float"],
            ["NaN"],
            ["Null"],
        ]
    )
    for name in names
}


def equals(left: Value, right: Value) -> bool | None:
    """`left = right`, which is null when a null leaves it open."""
    if left is None or right is None:
        return None
    kind = type(left)
    if kind is not type(right):
        return {kind, type(right)} == {int, float} and bool(left == right)
    if kind is list:
        return len(left) == len(right) and _all_true(list(map(equals, left, right)))
    if kind is dict:
        return left.keys() == right.keys() and _all_true([equals(left[k], right[k]) for k in left])
    return bool(left == right)


def _all_true(answers: list[bool | None]) -> bool | None:
    if False in answers:
        return False
    return None if None in answers else True


def compare(left: Value, right: Value) -> float | None:
    """Negative, zero or positive as `left` is below, at or above `right`.

    NaN if either is NaN, so that every test of the answer is false; None if they do not compare.
    """
    kind = type(left)
    if kind is int or kind is float:
        if type(right) is not int and type(right) is not float:
            return None
        if left != left or right != right:
            return math.nan
    elif kind is not type(right):
        return None
    elif kind is list:
        for a, b in zip(left, right, strict=False):
            if equals(a, b) is not True:
                order = compare(a, b)
                return order if order == order else None
        return len(left) - len(right)
    elif kind is dict:
        keys, others = sorted(left), sorted(right)
        if keys == others:
            return compare([left[key] for key in keys], [right[key] for key in keys])
        left, right = (len(keys), keys), (len(others), others)
    elif isinstance(left, Structured) and not left.comparable:
        return 0 if left == right else None
    elif isinstance(left, Structured | NodeRef | RelationshipRef | PathRef):
        left, right = order_key(left), order_key(right)
    elif kind is not str and kind is not bool:
        return None
    return -1 if left < right else int(left > right)


def group_key(value: Value) -> Hashable:
    """A key that two values share if DISTINCT takes them for one: 1 and 1.0 do, 1 and true not."""
    kind = type(value)
    if kind is int or kind is str:
        return value  # type: ignore[no-any-return]
    if kind is bool:
        return (bool, value)
    if kind is list:
        return (list, *map(group_key, value))
    if kind is dict:
        return frozenset((key, group_key(item)) for key, item in value.items())
    return (float,) if value != value else value


def distinct(items: Iterable[Value]) -> list[Value]:
    """The first of each set of equivalent values."""
    firsts: dict[Hashable, Value] = {}
    for item in items:
        firsts.setdefault(group_key(item), item)
    return list(firsts.values())


def order_key(value: Value) -> tuple[Any, ...]:
    """A key that sorts any values as ORDER BY does."""
    if type(value) is float and value != value:
        return (_RANKS["NaN"],)
    rank = _RANKS[type_name(value)]
    if isinstance(value, list | bytes):
        return (rank, tuple(map(order_key, value)))
    if isinstance(value, dict):
        keys = sorted(value)
        return (rank, len(keys), keys, [order_key(value[key]) for key in keys])
    if isinstance(value, NodeRef | RelationshipRef):
        return (rank, value.id)
    if isinstance(value, PathRef):
        hops = zip(value.relationships, value.nodes[1:], strict=True)
        return (rank, value.nodes[0].id, [(step.id, node.id) for step, node in hops])
    if isinstance(value, Structured):
        return (rank, value.order_key())
    return (rank,) if value is None else (rank, value)
