"""Batches: the tables that flow between steps, some thousands of rows at a time."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from minigds.values.arrays import Array, Rows, as_array, as_list
from minigds.values.concat import concat
from minigds.values.vectors import FEW_ROWS, Constant, Plain, Primitives, Vector


class Batch:
    """Vectors of one length, by slot. Whoever receives a batch owns it, and may add columns."""

    __slots__ = ("columns", "size")

    def __init__(self, size: int, columns: dict[str, Vector]) -> None:
        self.size = size
        self.columns = columns

    def take(self, rows: Rows, without: Container[str] = ()) -> Batch:
        size, kept = len(rows), self.columns.items()
        if self.size == 1:
            return Batch(size, {s: Constant(v.get(0), size) for s, v in kept if s not in without})
        rows = compact(rows)
        return Batch(size, {s: v.take(rows) for s, v in kept if s not in without})

    def slice(self, start: int, stop: int) -> Batch:
        stop = min(stop, self.size)
        return Batch(stop - start, {s: v.slice(start, stop) for s, v in self.columns.items()})

    def select(self, slots: Iterable[str]) -> Batch:
        """A batch of its own with those of the slots that this one has."""
        columns = self.columns
        return Batch(self.size, {slot: columns[slot] for slot in slots if slot in columns})

    def pieces(self, size: int) -> Iterator[Batch]:
        if 0 < self.size <= size:
            return iter((self,))
        return (self.slice(start, start + size) for start in range(0, self.size, size))

    def single_rows(self) -> Iterator[Batch]:
        for piece in self.pieces(4096):
            lists = [(slot, vector.to_list()) for slot, vector in piece.columns.items()]
            for row in range(piece.size):
                yield Batch(1, {slot: Plain([values[row]]) for slot, values in lists})


Stream: TypeAlias = Iterator[Batch]
"""Batches, none of them empty."""


def join_batches(batches: Sequence[Batch]) -> Batch:
    if len(batches) <= 1:
        return batches[0] if batches else Batch(0, {})
    columns = {slot: concat([b.columns[slot] for b in batches]) for slot in batches[0].columns}
    return Batch(sum(batch.size for batch in batches), columns)


def coalesce(stream: Iterable[Batch], most: int, least: int = 1) -> Stream:
    """Join small batches, into ever larger ones so that the first rows are not held back."""
    held: list[Batch] = []
    size = 0
    for batch in stream:
        held.append(batch)
        size += batch.size
        if size >= least:
            joined, held, size, least = join_batches(held), [], 0, min(least * 8, most)
            yield joined
    if held:
        yield join_batches(held)


def compact(rows: Rows) -> Rows:
    """The rows as a list if they are few, and as an array otherwise."""
    return as_list(rows) if len(rows) < FEW_ROWS else as_array(rows)


def all_rows(size: int) -> Rows:
    return list(range(size)) if size < FEW_ROWS else np.arange(size)


def integer_vector(rows: Rows) -> Vector:
    return Plain(rows) if isinstance(rows, list) else Primitives(rows)


def integers(vector: Vector) -> Array:
    """The values of a vector that holds only integers."""
    if isinstance(vector, Constant):
        return np.full(vector.size, vector.value)
    return vector.values if isinstance(vector, Primitives) else as_array(vector.to_list())
