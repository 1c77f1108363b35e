"""A vector of stored paths, which needs no object for each."""

from __future__ import annotations

from minigds.values.arrays import Array, Mask
from minigds.values.types import PathRef, Value
from minigds.values.vectors import Vector, rows_of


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

    def gather(self, rows: Array) -> Vector:
        return Paths(self.nodes.gather(rows), self.relationships.gather(rows))


def _path(nodes: Value, relationships: Value) -> PathRef | None:
    return None if nodes is None else PathRef(tuple(nodes), tuple(relationships))
