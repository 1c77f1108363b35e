"""The `gds.similarity.*` functions, and one-hot encoding."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable

import numpy as np

from minigds.engine.library import function
from minigds.errors import ProcedureError
from minigds.procedures.registry import blamed_on
from minigds.store.index import build_index
from minigds.values.arrays import Array, owners
from minigds.values.compare import group_key
from minigds.values.types import Value, is_number, type_mismatch
from minigds.values.vectors import Constant, Lists, Plain, Primitives, Strings, Vector

_VECTORS = "vector1: List of Number, vector2: List of Number"
_NUMBERS_AT_ONCE = 1 << 15  # so that the 64-bit copies stay in the cache

Measure = Callable[[Array, Array], Array]
"""Of two matrices, row by row."""


def _numbers(name: str, values: list[Value]) -> list[Value]:
    """Without the nulls."""
    kinds = dict(zip(map(type, values), values, strict=True))
    for value in kinds.values():
        if value is not None and not is_number(value):
            raise type_mismatch(f"`{name}`", "a List of Number", value)
    return [value for value in values if value is not None] if type(None) in kinds else values


def _row(name: str, values: list[Value]) -> Array:
    complete = len(_numbers(name, values)) == len(values)
    return np.array([values if complete else [value or 0 for value in values]], np.float64)


def _matrix(name: str, vector: Vector) -> Array | None:
    if isinstance(vector, Constant) and isinstance(vector.value, list) and vector.value:
        return np.broadcast_to(_row(name, vector.value), (len(vector), len(vector.value)))
    matrix = vector.matrix() if isinstance(vector, Lists) and vector.missing is None else None
    return None if matrix is None or matrix.dtype == bool else matrix


def _on_matrices(name: str, measure: Measure, left: Vector, right: Vector) -> Vector | None:
    a, b = _matrix(name, left), _matrix(name, right)
    if a is None or b is None or a.shape != b.shape:
        return None
    scores, step = np.empty(len(a)), max(_NUMBERS_AT_ONCE // a.shape[1], 1)
    with np.errstate(all="ignore"):
        for start in range(0, len(a), step):
            parts = (np.ascontiguousarray(m[start : start + step], np.float64) for m in (a, b))
            scores[start : start + step] = measure(*parts)
    return Primitives(scores)


def _vector_function(name: str) -> Callable[[Measure], Measure]:
    def declare(measure: Measure) -> Measure:
        @function(
            name,
            _VECTORS,
            "Float",
            shortcut=functools.partial(_on_matrices, name, measure),
            description=f"{measure.__doc__} The lists must have one length; a null counts as 0.",
        )
        def on_lists(left: list[Value], right: list[Value]) -> float:
            if len(left) != len(right) or not left:
                with blamed_on("function", name):
                    raise ProcedureError(
                        "Vectors must be non-empty and of the same size, but have "
                        f"{len(left)} and {len(right)} values."
                    )
            with np.errstate(all="ignore"):
                return float(measure(_row(name, left), _row(name, right))[0])

        return measure

    return declare


@_vector_function("gds.similarity.cosine")
def cosine(a: Array, b: Array) -> Array:
    """The cosine of the angle between two vectors; NaN if one is all zeros."""
    return np.asarray(np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b)))


@_vector_function("gds.similarity.pearson")
def pearson(a: Array, b: Array) -> Array:
    """The correlation of two vectors; 0 if one is constant."""
    a, b = (
        a - a[:, :1],
        b - b[:, :1],
    )  # a constant row becomes exactly 0, whatever its mean rounds to
    scores = cosine(a - a.mean(1, keepdims=True), b - b.mean(1, keepdims=True))
    return np.where(np.isnan(scores), 0.0, scores)


@_vector_function("gds.similarity.euclideanDistance")
def euclidean_distance(a: Array, b: Array) -> Array:
    """The straight-line distance between two vectors."""
    difference = a - b
    return np.asarray(np.sqrt(np.vecdot(difference, difference)))


@_vector_function("gds.similarity.euclidean")
def euclidean(a: Array, b: Array) -> Array:
    """1 / (1 + the distance between two vectors)."""
    return np.asarray(1 / (1 + euclidean_distance(a, b)))


@function("gds.similarity.jaccard", _VECTORS, "Float")
def jaccard(left: list[Value], right: list[Value]) -> float:
    """The shared values over all values, repeats included and nulls dropped; 1 for no values."""
    a, b = (_numbers("gds.similarity.jaccard", side) for side in (left, right))
    own, other = set(a), set(b)
    repeats = len(own) < len(a) and len(other) < len(b)
    shared = (Counter(a) & Counter(b)).total() if repeats else len(own & other)
    return shared / (len(a) + len(b) - shared) if a or b else 1.0


@function("gds.similarity.overlap", _VECTORS, "Float")
def overlap(left: list[Value], right: list[Value]) -> float:
    """The distinct shared values over the shorter length, nulls dropped; 0 if a list is empty."""
    a, b = (_numbers("gds.similarity.overlap", side) for side in (left, right))
    return len(set(a).intersection(b)) / min(len(a), len(b)) if a and b else 0.0


def _one_hot_matrix(available: Vector, selected: Vector) -> Vector | None:
    """For one list of available values, and selections of numbers or strings."""
    if not (
        isinstance(available, Constant) and isinstance(available.value, list) and available.value
    ):
        return None
    if not isinstance(selected, Lists) or selected.missing is not None:
        return None
    items = selected.items
    if not isinstance(items, Primitives | Strings) or items.nulls() is not None:
        return None
    if isinstance(items, Primitives) and np.isnan(items.values).any():  # which no index finds
        return None
    found, places = build_index(Plain(available.value)).find(items)
    matrix = np.zeros((len(selected), len(available.value)), np.int8)
    matrix[owners(selected.lengths())[found], places] = 1
    return Lists.of_matrix(matrix)


@function(
    "gds.util.oneHotEncoding",
    "availableValues: List of Any, selectedValues: List of Any",
    "List of Integer",
    takes_null=True,
    shortcut=_one_hot_matrix,
)
def one_hot_encoding(available: list[Value] | None, selected: list[Value] | None) -> list[int]:
    """For each available value, 1 if it is selected and otherwise 0. A null list is empty."""
    chosen = set(map(group_key, selected or ()))
    return [int(group_key(value) in chosen) for value in available or ()]
