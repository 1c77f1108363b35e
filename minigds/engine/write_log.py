"""The write set of an optimistic run: what it wrote, to which entities, for which outer row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from minigds.engine.batch import Batch, integers
from minigds.planner.effects import Effect
from minigds.values.arrays import Array, Rows, as_array
from minigds.values.vectors import Vector

UNKNOWN_ROW = -1


class Access(NamedTuple):
    """A read or a write of some entities."""

    effect: Effect
    entities: Array | None  # as `entity_keys` gives them; None for any
    rows: Array  # the outer row of each
    values: tuple[Vector, Vector] | None = None  # before and after, if a write may change nothing


@dataclass(slots=True)
class WriteLog:
    slot: str  # the one that numbers the outer rows
    writes: list[Access] = field(default_factory=list)

    def outer_rows(self, batch: Batch) -> Array:
        rows = batch.columns.get(self.slot)
        return np.full(batch.size, UNKNOWN_ROW) if rows is None else integers(rows)

    def adopt(self, nested: WriteLog, outer_rows: Array) -> None:
        """Add the writes of a nested run, whose row `i` belongs to `outer_rows[i]`."""
        padded = np.append(outer_rows, UNKNOWN_ROW)
        self.writes += (write._replace(rows=padded[write.rows]) for write in nested.writes)

    def renumber(self, new_keys: Callable[[Array], Array]) -> None:
        self.writes = [
            write if write.entities is None else write._replace(entities=new_keys(write.entities))
            for write in self.writes
        ]


def entity_keys(ids: Rows, of_nodes: bool) -> Array:
    """Numbers that tell nodes, which are even, from relationships. Null stays negative."""
    keys: Array = 2 * as_array(ids) + (not of_nodes)
    return keys
