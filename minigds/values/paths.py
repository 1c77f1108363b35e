"""Vectors of stored paths, which need no object for each and list their parts only when read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from minigds.values.arrays import Array, Mask, Rows, as_array, either, offsets_of
from minigds.values.types import PathRef, Value
from minigds.values.vectors import Lists, Vector, rows_of

MOST_ITEMS = 1 << 22
"""How many relationships the paths of one batch may have."""

ItemMaker: TypeAlias = Callable[[Array], Vector]
"""The items of the lists with these keys, end to end."""


class LazyLists(Lists):
    """Lists of known lengths, whose items are made when first read. Selecting rows reads none."""

    __slots__ = ("_is_made", "_keys", "_make")

    def __init__(self, lengths: Array, keys: Array, make: ItemMaker) -> None:
        self.offsets, self.missing = offsets_of(lengths), None
        self._keys, self._make, self._is_made = keys, make, False

    def __getattr__(self, name: str) -> Vector:
        if name != "items":
            raise AttributeError(name)
        self.items, self._is_made = self._make(self._keys), True
        return self.items

    def __reduce__(self) -> tuple[Any, ...]:
        return Lists, (self.offsets, self.items, self.missing)

    def _like(self, lengths: Array, keys: Array) -> LazyLists:
        return LazyLists(lengths, keys, self._make)

    def typed(self) -> Vector:
        return Lists(self.offsets, self.items, self.missing)

    def slice(self, start: int, stop: int) -> Vector:
        return self.gather(np.arange(start, min(stop, len(self))))

    def masked(self, missing: Mask) -> Vector:
        result = self._like(self.lengths(), self._keys)
        result.missing = either(self.missing, missing if missing.any() else None)
        return result

    def take(self, rows: Rows) -> Vector:
        return self.gather(as_array(rows))

    def gather(self, rows: Array) -> Vector:
        lengths = self.offsets[1:][rows] - self.offsets[rows]
        if self._is_made or lengths.sum() > 2 * MOST_ITEMS:  # `Lists` shares those that repeat
            return self.typed().gather(rows)
        result = self._like(lengths, self._keys[rows])
        return result if self.missing is None else result.masked(self.missing[rows])


class Trails(LazyLists):
    """Lists of relationships, which also know the sum of the ids of each one's two nodes."""

    __slots__ = ("_make_sums",)

    def __init__(self, lengths: Array, keys: Array, make: ItemMaker, sums: ItemMaker) -> None:
        super().__init__(lengths, keys, make)
        self._make_sums = sums

    def _like(self, lengths: Array, keys: Array) -> LazyLists:
        return Trails(lengths, keys, self._make, self._make_sums)

    def end_sums(self) -> LazyLists:
        return LazyLists(self.lengths(), self._keys, self._make_sums)


class Paths(Vector):
    """Two vectors of lists, which are null in the same rows."""

    __slots__ = ("nodes", "relationships")

    def __init__(self, nodes: Vector, relationships: Vector) -> None:
        self.nodes = nodes
        self.relationships = relationships

    def __len__(self) -> int:
        return len(self.nodes)

    def get(self, row: int) -> Value:
        return _path(self.nodes.get(row), self.relationships.get(row))

    def to_list(self) -> list[Value]:
        return [_path(*row) for row in rows_of((self.nodes, self.relationships), len(self))]

    def nulls(self) -> Mask | None:
        return self.nodes.nulls()

    def slice(self, start: int, stop: int) -> Vector:
        return Paths(self.nodes.slice(start, stop), self.relationships.slice(start, stop))

    def masked(self, missing: Mask) -> Vector:
        return Paths(self.nodes.masked(missing), self.relationships.masked(missing))

    def take(self, rows: Rows) -> Vector:
        return self.gather(as_array(rows))

    def gather(self, rows: Array) -> Vector:
        return Paths(self.nodes.gather(rows), self.relationships.gather(rows))


def _path(nodes: Value, relationships: Value) -> PathRef | None:
    return None if nodes is None else PathRef(tuple(nodes), tuple(relationships))
