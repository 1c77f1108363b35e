"""A sorted run of the LSM tree: the immutable values of one column, in order of id."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from minigds.store.indexes.index import Index, build_index, scan_for
from minigds.values.arrays import NO_ROWS, Array, narrowed
from minigds.values.concat import concat
from minigds.values.types import Value
from minigds.values.vectors import Plain, Primitives, Records, Vector

_SCANS_BEFORE_INDEX = 4


class Run:
    """Values by id. A null is a tombstone: it hides the id's value in older runs."""

    def __init__(self, ids: Array | range, values: Vector) -> None:
        self.values = values
        self.size = len(ids)
        self.first = int(ids[0]) if self.size else 0
        self.stop = int(ids[-1]) + 1 if self.size else 0
        self.sparse_ids = None if self.stop - self.first == self.size else np.asarray(ids)
        self._scans = 0

    @classmethod
    def of(cls, ids: Array, values: Vector) -> Run:
        """A compact run from ids in any order. Of a repeated id, the last value counts."""
        if len(ids) > 1 and not (ids[1:] > ids[:-1]).all():
            order = np.argsort(ids, kind="stable")
            ids = ids[order]
            last = np.flatnonzero(np.append(ids[1:] != ids[:-1], True))
            ids, values = ids[last], values.gather(order[last])
        values = values.typed()
        if isinstance(values, Primitives):
            values = Primitives(narrowed(values.raw), values.missing)
        elif isinstance(values, Records):
            values = values.compacted()
        return cls(ids, values)

    def ids(self) -> Array:
        return np.arange(self.first, self.stop) if self.sparse_ids is None else self.sparse_ids

    def ids_at(self, positions: Array) -> Array:
        if self.sparse_ids is not None:
            return self.sparse_ids[positions]
        return positions + self.first if self.first else positions

    def id_at(self, position: int) -> int:
        return position + self.first if self.sparse_ids is None else self.sparse_ids.item(position)

    def rank(self, entity_id: int) -> int:
        """How many ids of the run are below this one."""
        if self.sparse_ids is None:
            return min(max(entity_id - self.first, 0), self.size)
        return int(self.sparse_ids.searchsorted(entity_id))

    def position(self, entity_id: int) -> int:
        """Where the run holds an id; -1 if it does not."""
        if not self.first <= entity_id < self.stop:
            return -1
        if self.sparse_ids is None:
            return entity_id - self.first
        position = self.rank(entity_id)
        return position if self.sparse_ids.item(position) == entity_id else -1

    def covers(self, ids: Array) -> bool:
        """A quick test that the run holds all of these ids; False when that is not evident."""
        return self.sparse_ids is None and self.first <= ids.min() and ids.max() < self.stop

    def positions(self, ids: Array) -> Array:
        if not len(ids) or self.covers(ids):
            return ids - self.first if self.first else ids
        span = self.stop - self.first
        if self.sparse_ids is None:
            return np.where((ids >= self.first) & (ids < self.stop), ids - self.first, -1)
        if span < 32 * self.size and len(ids) * 256 > span:
            offsets = (ids - self.first).view(np.uint64)
            return self._position_table[np.minimum(offsets, np.uint64(span)).view(np.int64)]
        positions = np.minimum(self.sparse_ids.searchsorted(ids), self.size - 1)
        return np.where(self.sparse_ids[positions] == ids, positions, -1)

    @cached_property
    def _position_table(self) -> Array:
        table = np.full(self.stop - self.first + 1, -1, np.int32)
        table[self.ids() - self.first] = np.arange(self.size)
        return table

    def slice(self, start: int, stop: int) -> Run:
        """The entries at these positions."""
        if start == 0 and stop >= self.size:
            return self
        ids = range(self.first, self.stop) if self.sparse_ids is None else self.sparse_ids
        return Run(ids[start:stop], self.values.slice(start, stop))

    def without_nulls(self) -> Run:
        if (nulls := self.values.nulls()) is None:
            return self
        kept = np.flatnonzero(~nulls)
        values = self.values.gather(kept).typed()
        if isinstance(values, Primitives):
            values = Primitives(values.raw)
        return Run(self.ids_at(kept), values)

    @cached_property
    def index(self) -> Index:
        return build_index(self.values)

    @property
    def is_indexed(self) -> bool:
        return "index" in vars(self)

    def find_one(self, value: Value) -> list[int]:
        """The ids that hold the value. The first few lookups scan, as that beats indexing."""
        positions = None
        if self._scans < _SCANS_BEFORE_INDEX and not self.is_indexed:
            self._scans += 1
            positions = scan_for(self.values, value)
        if positions is None:
            positions = self.index.find_one(value)
        if self.sparse_ids is None and not self.first:
            return positions
        return [self.id_at(position) for position in positions]


EMPTY_RUN = Run(NO_ROWS, Plain([]))


def merge_runs(runs: Sequence[Run]) -> Run:
    """Compact runs, given oldest first, into one. Of a repeated id, the newest value counts."""
    runs = [run for run in runs if run.size]
    if len(runs) > 1 and (newest := runs[-1]).sparse_ids is None:
        older = [run for run in runs[:-1] if run.first < newest.first or run.stop > newest.stop]
        runs = [*older, newest]
    if len(runs) <= 1:
        return runs[0] if runs else EMPTY_RUN
    values = concat([run.values for run in runs])
    adjoining = all(a.stop == b.first for a, b in itertools.pairwise(runs))
    if adjoining and all(run.sparse_ids is None for run in runs):
        return Run(range(runs[0].first, runs[-1].stop), values.typed())
    return Run.of(np.concatenate([run.ids() for run in runs]), values)
