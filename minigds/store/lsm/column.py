"""A column: one version of a map from entity id to value, which can be searched both ways.

It is an LSM tree. Writes go to the memtable, a small dict, which is flushed to an immutable sorted
run when full. Size-tiered compaction keeps each run several times smaller than the one below, and
a null is a tombstone. Each run has its own index. So a small write followed by a small read costs
the same at any size, and a new version (copy-on-write) shares everything but the memtable.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import numpy as np

from minigds.store.lsm.run import EMPTY_RUN, Run, merge_runs
from minigds.values.arrays import NO_ROWS, Array, Mask, Rows, as_array, as_list
from minigds.values.compare import equals, group_key
from minigds.values.concat import scatter
from minigds.values.types import MAX_INTEGER, Value
from minigds.values.vectors import FEW_ROWS, Constant, Plain, Vector

_MEMTABLE_LIMIT = 512
_GROWTH = 4
_LARGE_RUN = 1 << 18


class Column:
    """Only the transaction that made a version by `fork` may write to it."""

    __slots__ = ("_by_value", "_layers", "_memtable", "_runs", "_unmerged")

    def __init__(self, runs: tuple[Run, ...] = ()) -> None:
        self._runs = runs
        self._memtable: dict[int, Value] = {}
        self._by_value: dict[Hashable, tuple[int, ...]] | None = None
        self._layers: tuple[Run, ...] | None = runs
        self._unmerged = 0  # how many of the newest runs wait to be merged

    def fork(self) -> Column:
        column = Column(self._runs)
        column._unmerged = self._unmerged
        column._memtable = self._memtable.copy()
        column._by_value = None if self._by_value is None else self._by_value.copy()
        column._layers = self._layers
        return column

    def layers(self) -> tuple[Run, ...]:
        """The runs, and the memtable as one more."""
        if self._layers is None:
            self.compact()
            self._layers = (*self._runs, *self._memtable_run())
        return self._layers

    def oldest_run(self) -> Run:
        """The largest run, which has no tombstones."""
        if self._unmerged:
            self.compact()
        return self._runs[0] if self._runs else EMPTY_RUN

    def without_oldest_run(self) -> Column:
        """The newer layers, to search by value until this column is next written."""
        newer = Column(self._runs[1:])
        newer._memtable, newer._by_value = self._memtable, self._memtable_index()
        newer._layers = self._layers and self._layers[1:]
        return newer

    def has_entry(self, entity_id: int) -> bool:
        """Whether some layer has a value or a tombstone for the id."""
        return entity_id in self._memtable or any(r.position(entity_id) >= 0 for r in self._runs)

    def _memtable_run(self) -> tuple[Run, ...]:
        if not self._memtable:
            return ()
        return (Run.of(as_array(list(self._memtable)), Plain(list(self._memtable.values()))),)

    # Writing

    def put(self, ids: Rows, values: Vector) -> None:
        """Set values, or remove them with null. Of a repeated id, the last value counts.

        Call `compact` before other threads can see the column.
        """
        if len(ids) >= FEW_ROWS:
            self._push(*self._memtable_run(), Run.of(as_array(ids), values))
            return
        for entity_id, value in zip(as_list(ids), values.to_list(), strict=True):
            if self._by_value is not None:
                _reindex(self._by_value, entity_id, self._memtable.get(entity_id), value)
            self._memtable[entity_id] = value
            self._layers = None
        if len(self._memtable) > _MEMTABLE_LIMIT:
            self._push(*self._memtable_run())

    def _push(self, *new_runs: Run) -> None:
        self._runs, self._layers = (*self._runs, *new_runs), None
        self._memtable, self._by_value = {}, None
        self._unmerged += len(new_runs)
        if new_runs[-1].size < _LARGE_RUN:  # a long load is copied once, not after every batch
            self.compact()

    def compact(self, written: int = 0) -> None:
        """Merge the newest runs, with each older one that is not several times their size.

        Runs of up to `written` values are merged too, so that a bulk load leaves a single run.
        """
        runs = self._runs
        merged = len(runs) - self._unmerged
        size = sum(run.size for run in runs[merged:])
        while merged and runs[merged - 1].size <= max(_GROWTH * size, written):
            merged -= 1
            size += runs[merged].size
        if not self._unmerged and merged >= len(runs) - 1:
            return
        top = merge_runs(runs[merged:])
        if not merged:
            top = top.without_nulls()
        self._runs = (*runs[:merged], top) if top.size else ()
        self._layers, self._unmerged = None, 0

    # By id

    def get(self, entity_id: int) -> Value:
        if entity_id in self._memtable:
            return self._memtable[entity_id]
        for run in reversed(self._runs):
            if (position := run.position(entity_id)) >= 0:
                return run.values.get(position)
        return None

    def _get_each(self, ids: list[int]) -> list[Value]:
        if ids and len(self._runs) == 1 and not self._memtable:
            run = self._runs[0]
            if run.sparse_ids is None and run.first <= min(ids) and max(ids) < run.stop:
                return run.values.get_each([i - run.first for i in ids] if run.first else ids)
        return list(map(self.get, ids))

    def gather(self, ids: Rows) -> Vector:
        """The value of each id, or null. Negative ids have none."""
        if len(ids) < FEW_ROWS:
            return Plain(self._get_each(as_list(ids)))
        ids = as_array(ids)
        first, stop = ids.item(0), ids.item(-1) + 1
        is_range = stop - first == len(ids) and (ids[1:] > ids[:-1]).all()
        if is_range and (run := self.between(first, stop)).size == len(ids):
            return run.values
        layers = self._layers_meeting(ids)
        if len(layers) == 1:
            if layers[0].covers(ids):
                return layers[0].values.gather(ids - layers[0].first if layers[0].first else ids)
            return layers[0].values.take_or_null(layers[0].positions(ids))
        pieces = []
        for run in layers:
            positions = run.positions(ids)
            rows = np.flatnonzero(positions >= 0)
            pieces.append((rows, run.values.gather(positions[rows])))
        return scatter(len(ids), pieces)

    def _layers_meeting(self, ids: Array) -> tuple[Run, ...]:
        layers = self.layers()
        if len(layers) == 1:
            return layers
        low, high = ids.min(), ids.max()
        return tuple(run for run in layers if run.first <= high and low < run.stop)

    def contains(self, ids: Array) -> Mask:
        held = np.zeros(len(ids), bool)
        for run in self._layers_meeting(ids) if len(ids) else ():
            if run.covers(ids) and isinstance(run.values, Constant):
                held[:] = run.values.value is not None
                continue
            positions = run.positions(ids)
            found = positions >= 0
            nulls = run.values.nulls() if run is not self.layers()[0] or not self._runs else None
            held = (held & ~found) | (found if nulls is None else found & ~nulls[positions])
        return held

    def holding(self, ids: Rows) -> Rows:
        """The rows of `ids` that have a value."""
        if isinstance(ids, list):
            if None not in (values := self._get_each(ids)):
                return list(range(len(ids)))
            return [row for row, value in enumerate(values) if value is not None]
        return np.flatnonzero(self.contains(ids))

    def between(self, first: int = 0, stop: int = MAX_INTEGER) -> Run:
        """The values of the ids from `first` up to `stop`; by default, all."""
        parts = [run.slice(run.rank(first), run.rank(stop)) for run in self.layers()]
        return merge_runs(parts).without_nulls()

    def scan(self, batch_size: int, first: int = 0, end: int = MAX_INTEGER) -> Iterator[Array]:
        """The ids that have a value, in ascending order and in batches that start small."""
        layers = self.layers()
        size = min(1024, batch_size)
        while first < end:
            ends = [
                run.id_at(position)
                for run in layers
                if (position := run.rank(first) + size) < run.size
            ]
            stop = min([*ends, end])
            parts = [run.slice(run.rank(first), run.rank(stop)) for run in layers]
            if (run := merge_runs(parts).without_nulls()).size:
                yield run.ids()
            first, size = stop, min(size * 16, batch_size)

    def count(self) -> int:
        layers = self.layers()
        if not self._runs:
            return self.between().size
        # The oldest run has no nulls, so only the newer ones need a look.
        newer = merge_runs(layers[1:])
        replaced = int((layers[0].positions(newer.ids()) >= 0).sum())
        return layers[0].size - replaced + newer.without_nulls().size

    def size_bound(self) -> int:
        """At least `count`, at no cost."""
        return len(self._memtable) + sum(run.size for run in self._runs)

    def is_empty(self) -> bool:
        return next(self.scan(1024), None) is None

    # By value

    def find_one(self, value: Value) -> list[int]:
        """The ids whose value equals this one, in ascending order. Do not change the list."""
        runs, memtable = self._runs, self._memtable
        if len(runs) == 1 and not memtable:
            return runs[0].find_one(value)
        ids: list[int] = []
        for run in runs:
            if ids and run.first <= max(ids):
                ids = [entity_id for entity_id in ids if run.position(entity_id) < 0]
            ids += run.find_one(value)
        if memtable:
            ids = [entity_id for entity_id in ids if entity_id not in memtable]
            ids += self._memtable_index().get(group_key(value), ())
        ids.sort()
        return ids

    def bound_one(self, value: Value) -> int:
        """At least the number of ids that `find_one` gives, found without listing them."""
        memtable = len(self._memtable_index().get(group_key(value), ()))
        return memtable + sum(run.index.bound_one(value) for run in self._runs)

    def _memtable_index(self) -> dict[Hashable, tuple[int, ...]]:
        if self._by_value is None:
            index: dict[Hashable, tuple[int, ...]] = {}
            for entity_id, value in self._memtable.items():
                _reindex(index, entity_id, None, value)
            self._by_value = index
        return self._by_value

    def find(self, probes: Vector) -> tuple[Array, Array]:
        """Each (row of `probes`, id) pair with equal values, by row and then by id."""
        rows, ids, ordered = NO_ROWS, NO_ROWS, True
        for run in self.layers():
            if len(ids) and run.first <= ids.max():
                visible = np.flatnonzero(run.positions(ids) < 0)
                rows, ids = rows[visible], ids[visible]
            more_rows, positions = run.index.find(probes)
            if not len(ids):
                rows, ids = more_rows, run.ids_at(positions)
            elif len(positions):
                rows = np.concatenate((rows, more_rows))
                ids, ordered = np.concatenate((ids, run.ids_at(positions))), False
        return (rows, ids) if ordered else by_row_and_id(rows, ids)

    def most(self) -> int:
        """At least the number of ids that share any one value."""
        return sum(run.index.most for run in self.layers())

    def bounds(self, probes: Vector) -> Array:
        """`bound_one` of each probe."""
        total = np.zeros(len(probes), np.int64)
        for run in self.layers():
            total += run.index.bounds(probes)
        return total


def by_row_and_id(rows: Array, ids: Array) -> tuple[Array, Array]:
    """Sort pairs that come as a few sorted sequences, which a stable sort merely merges."""
    order = np.argsort(rows * (ids.max(initial=0) + 1) + ids, kind="stable")
    return rows[order], ids[order]


def _reindex(
    index: dict[Hashable, tuple[int, ...]], entity_id: int, old: Value, new: Value
) -> None:
    if old is not None and equals(old, old):
        key = group_key(old)
        index[key] = tuple(other for other in index[key] if other != entity_id)
    if new is not None and equals(new, new):
        key = group_key(new)
        index[key] = (*index.get(key, ()), entity_id)
