"""Measures of similarity between lists of numbers, for Cypher's functions and for those of GDS."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from minigds.engine.library import pure_function as function
from minigds.errors import ArgumentError
from minigds.values.arrays import Array
from minigds.values.types import Value
from minigds.values.vectors import Constant, Lists, Primitives, Vector

_NUMBERS_AT_ONCE = 1 << 15  # so that the 64-bit copies stay in the cache

Measure = Callable[[Array, Array], Array]
"""Scores two matrices row by row. A matrix of one row is broadcast."""


def cosine(a: Array, b: Array) -> Array:
    """The cosine of the angle between two vectors; NaN if one is all zeros."""
    return np.asarray(np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b)))


def squared_distance(a: Array, b: Array) -> Array:
    difference = a - b
    return np.asarray(np.vecdot(difference, difference))


def _matrix(vector: Vector) -> Array | None:
    """Lists of one length as a matrix. A constant list gives a matrix of one row."""
    if isinstance(vector, Constant):
        numbers = vector.value
        is_vector = (
            type(numbers) is list and numbers and {int, float}.issuperset(map(type, numbers))
        )
        return np.array([numbers], np.float64) if is_vector else None
    matrix = vector.matrix() if isinstance(vector, Lists) else None
    return None if matrix is None or matrix.dtype == bool else matrix


def score_rows(measure: Measure, left: Vector, right: Vector) -> Vector | None:
    """The shortcut of a measure, for two columns of embeddings or a column and a constant."""
    if len(rows := np.flatnonzero(left.present() & right.present())) < len(left):
        scores = score_rows(measure, left.gather(rows), right.gather(rows)) if len(rows) else None
        sources = np.full(len(left), -1)
        sources[rows] = np.arange(len(rows))
        return scores and scores.take_or_null(sources)
    a, b = _matrix(left), _matrix(right)
    if a is None or b is None or a.shape[1] != b.shape[1]:
        return None
    results, step = np.empty(len(left)), max(_NUMBERS_AT_ONCE // a.shape[1], 1)
    with np.errstate(all="ignore"):
        for start in range(0, len(left), step):
            block = slice(start, start + step)
            parts = (np.ascontiguousarray(m[block] if len(m) > 1 else m, float) for m in (a, b))
            results[block] = measure(*parts)
    return Primitives(results)


def _declare(name: str, measure: Measure, description: str) -> None:
    def in_single_precision(a: Array, b: Array) -> Array:
        """Neo4j rounds vectors and scores to 32 bits."""
        a, b = (side.astype(np.float32).astype(np.float64) for side in (a, b))
        scores = measure(a, b)
        # Any number that is not finite makes the score NaN or 0.
        if not (scores > 0).all() and not (np.isfinite(a).all() and np.isfinite(b).all()):
            raise refusal("a vector must hold finite numbers")
        if np.isnan(scores).any():
            raise refusal("a vector is all zeros")
        return scores.astype(np.float32)

    def refusal(reason: str) -> ArgumentError:
        return ArgumentError(f"Invalid input for '{name}()': {reason}.")

    @function(
        name,
        "a: List of Float, b: List of Float",
        "Float",
        shortcut=functools.partial(score_rows, in_single_precision),
        description=description,
    )
    def similarity(a: list[Value], b: list[Value]) -> Value:
        if len(a) != len(b):
            raise refusal("The supplied vectors do not have the same number of dimensions")
        if (scores := score_rows(in_single_precision, Constant(a, 1), Constant(b, 1))) is None:
            raise refusal("a vector must hold finite numbers")
        return scores.get(0)


_declare(
    "vector.similarity.cosine",
    lambda a, b: np.maximum((1 + cosine(a, b)) / 2, 0),
    "The cosine of the angle between two vectors, scaled to run from 0 to 1.",
)
_declare(
    "vector.similarity.euclidean",
    lambda a, b: 1 / (1 + squared_distance(a, b)),
    "1 / (1 + the squared distance between two vectors).",
)
