"""The `gds.similarity.*` functions, and one-hot encoding."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable

import numpy as np

from minigds.engine.library import pure_function as function
from minigds.errors import ProcedureError
from minigds.functions.vector_similarity import Measure, cosine, score_rows, squared_distance
from minigds.registry.procedure import blamed_on
from minigds.store.indexes.index import build_index
from minigds.values.arrays import Array, owners
from minigds.values.compare import group_key
from minigds.values.types import Value, is_number, type_mismatch
from minigds.values.vectors import Constant, Lists, Plain, Primitives, Strings, Vector

_VECTORS = "vector1: List of Number, vector2: List of Number"


def _numbers(name: str, values: list[Value]) -> list[Value]:
    """The values without nulls. Anything else that is not a number is an error."""
    kinds = dict(zip(map(type, values), values, strict=True))
    for value in kinds.values():
        if value is not None and not is_number(value):
            raise type_mismatch(f"`{name}`", "a List of Number", value)
    return [value for value in values if value is not None] if type(None) in kinds else values


def _row(name: str, values: list[Value]) -> Array:
    complete = len(_numbers(name, values)) == len(values)
    return np.array([values if complete else [value or 0 for value in values]], np.float64)


def _vector_function(name: str) -> Callable[[Measure], Measure]:
    def declare(measure: Measure) -> Measure:
        @function(
            name,
            _VECTORS,
            "Float",
            shortcut=functools.partial(score_rows, measure),
            description=f"{measure.__doc__} The lists must have one length; a null counts as 0.",
        )
        def on_lists(left: list[Value], right: list[Value]) -> float:
            a, b = _row(name, left), _row(name, right)
            if len(left) != len(right) or not left:
                with blamed_on("function", name):
                    raise ProcedureError(
                        "Vectors must be non-empty and of the same size, but have "
                        f"{len(left)} and {len(right)} values."
                    )
            with np.errstate(all="ignore"):
                return float(measure(a, b)[0])

        return measure

    return declare


_vector_function("gds.similarity.cosine")(cosine)


def _centred(rows: Array) -> Array:
    centred: Array = rows - rows[:, :1]  # a constant row becomes 0, whatever its mean rounds to
    centred -= np.vecdot(centred, np.ones(rows.shape[1]))[:, None] / rows.shape[1]
    return centred


@_vector_function("gds.similarity.pearson")
def pearson(a: Array, b: Array) -> Array:
    """The correlation of two vectors; 0 if one is constant."""
    scores = cosine(_centred(a), _centred(b))
    return np.where(np.isnan(scores), 0.0, scores)


@_vector_function("gds.similarity.euclideanDistance")
def euclidean_distance(a: Array, b: Array) -> Array:
    """The straight-line distance between two vectors."""
    return np.asarray(np.sqrt(squared_distance(a, b)))


@_vector_function("gds.similarity.euclidean")
def euclidean(a: Array, b: Array) -> Array:
    """1 / (1 + the distance between two vectors)."""
    return np.asarray(1 / (1 + euclidean_distance(a, b)))


def _number_lists(vector: Vector) -> tuple[Array, Array] | None:
    """Offsets and items, if all are numbers that equal themselves. A constant gives one list."""
    lists = Plain([vector.value]).typed() if isinstance(vector, Constant) else vector
    if not isinstance(lists, Lists) or lists.missing is not None:
        return None
    items = lists.items
    if not isinstance(items, Primitives) or items.missing is not None or not len(items):
        return None
    unusable = items.kind == "b" or (items.kind == "f" and np.isnan(items.raw).any())
    return None if unusable else (lists.offsets, items.values)


def _among(items: Array, distinct: Array) -> Array:
    """As `np.isin`, but small integers take one pass through a table where it takes several."""
    if items.dtype.kind == "f" or not 0 <= distinct[0] <= distinct[-1] < 8 * len(items):
        return np.isin(items, distinct)
    table = np.zeros(distinct[-1] + 3, bool)
    table[distinct + 1] = True
    return table.take(items + 1, mode="clip")


def _shared_counts(left: tuple[Array, Array], right: tuple[Array, Array], repeats: bool) -> Array:
    """The intersection size of each pair of lists. A single list on the left is broadcast."""
    (own_offsets, own), (offsets, items) = left, right
    if len(own_offsets) == 2:
        distinct, held = np.unique(own, return_counts=True)
        hits, span = np.flatnonzero(_among(items, distinct)), len(distinct)
        keys = (offsets.searchsorted(hits, "right") - 1) * span + distinct.searchsorted(items[hits])
        keys, counts = np.unique(keys, return_counts=True)
        held = held[keys % span]
    else:
        distinct, codes = np.unique(np.concatenate((own, items)), return_inverse=True)
        span, own_rows, rows = len(distinct), owners(np.diff(own_offsets)), owners(np.diff(offsets))
        own_keys, held = np.unique(own_rows * span + codes[: len(own)], return_counts=True)
        keys, counts = np.unique(rows * span + codes[len(own) :], return_counts=True)
        keys, first, second = np.intersect1d(own_keys, keys, True, return_indices=True)
        held, counts = held[first], counts[second]
    return np.bincount(
        keys // span, np.minimum(held, counts) if repeats else None, len(offsets) - 1
    )


def _on_lists(repeats: bool, left: Vector, right: Vector) -> Vector | None:
    """Jaccard if `repeats` count, and otherwise overlap."""
    a, b = _number_lists(left), _number_lists(right)
    if a is None or b is None or a[1].dtype != b[1].dtype:
        return None
    own, other = np.diff(a[0]), np.diff(b[0])
    shared = _shared_counts(a, b, repeats) if len(own) == 1 else _shared_counts(b, a, repeats)
    divisors = own + other - shared if repeats else np.minimum(own, other)
    scores = np.full(len(shared), float(repeats))
    return Primitives(np.divide(shared, divisors, out=scores, where=divisors > 0))


def _shared(a: list[Value], b: list[Value]) -> list[Value]:
    """The distinct values in both. A set would match NaN where it is the same object."""
    return [value for value in set(a).intersection(b) if value == value]


@function(
    "gds.similarity.jaccard",
    _VECTORS,
    "Float",
    shortcut=functools.partial(_on_lists, True),
    takes_null=True,
)
def jaccard(left: list[Value] | None, right: list[Value] | None) -> float:
    """The shared values over all values, repeats included and nulls dropped; 1 for no values.

    A null in place of a list gives 0.
    """
    a, b = (_numbers("gds.similarity.jaccard", side or []) for side in (left, right))
    if left is None or right is None:
        return 0.0
    shared = len(values := _shared(a, b))
    if values and len(set(a)) < len(a):
        own, other = Counter(a), Counter(b)
        shared = sum(min(own[value], other[value]) for value in values)
    return shared / (len(a) + len(b) - shared) if a or b else 1.0


@function("gds.similarity.overlap", _VECTORS, "Float", shortcut=functools.partial(_on_lists, False))
def overlap(left: list[Value], right: list[Value]) -> float:
    """The distinct shared values over the shorter length, nulls dropped; 0 if a list is empty."""
    a, b = (_numbers("gds.similarity.overlap", side) for side in (left, right))
    return len(_shared(a, b)) / min(len(a), len(b)) if a and b else 0.0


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
    if isinstance(items, Primitives) and np.isnan(items.values).any():  # an index never finds NaN
        return None
    found, indexes = build_index(Plain(available.value)).find(items)
    matrix = np.zeros((len(selected), len(available.value)), np.int8)
    matrix[owners(selected.lengths())[found], indexes] = 1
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
