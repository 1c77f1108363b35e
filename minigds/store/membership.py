"""Which labels or property keys some entities have, in time that follows what they have.

A column store must otherwise probe every column for every entity. So where there are many sparse
columns, an inverted index leads from an id to the columns that hold it. The index is built once
probing has cost as much as building would, and is shared by later snapshots: a column that has
changed since is simply probed again.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from itertools import pairwise

import numpy as np

from minigds.store.lsm.column import Column
from minigds.store.state import ColumnKey, Kind, State, Version
from minigds.values.arrays import NO_ROWS, Array, Rows, as_array, owners, ranges
from minigds.values.vectors import FEW_ROWS

Versions = dict[ColumnKey, Version]

_FEW_COLUMNS = 16  # so many are always probed
_SPARSE_SHARE = 16  # a column that holds more than one id in so many is always probed
_PROBE_COST = 100  # in entries of the index that could be built in the same time
_COLUMN_COST = 300  # of adding a column to the index, in the same unit


class Membership:
    """The inverted index for one kind of column. Its entries never change."""

    def __init__(self, kind: Kind, indexed: Versions) -> None:
        self._kind = kind
        self._indexed = indexed
        loaded = {key: v.column for key, v in indexed.items() if v.column is not None}
        self._keys = list(loaded)
        held = [column.between().ids() for column in loaded.values()]
        order = np.argsort(ids := np.concatenate([NO_ROWS, *held]), kind="stable")
        self._ids, self._columns = ids[order], owners(as_array(list(map(len, held))))[order]
        # Of a column that is not loaded, only the range of its ids is known: a zone map.
        self._unloaded = [key for key in indexed if key not in loaded]
        spans = (indexed[key].id_range() or range(0) for key in self._unloaded)
        self._spans = as_array([end for span in spans for end in (span.start, span.stop)])
        self._probing_cost = self._next_review = 0
        self._last: tuple[Versions, int, list[ColumnKey]] = ({}, 0, [])

    def _unindexed(self, versions: Versions, write_count: int) -> list[ColumnKey]:
        """The columns to probe. `write_count` must differ whenever `versions` has changed."""
        known, count, keys = self._last
        if known is not versions or count != write_count:
            kind, indexed = self._kind, self._indexed
            keys = [k for k, v in versions.items() if k[0] == kind and indexed.get(k) is not v]
            self._last = versions, write_count, keys
        return keys

    def reviewed(self, state: State, changing: Container[ColumnKey]) -> Membership:
        """This index, or a new one if the probes so far would have paid for it."""
        versions = state.versions
        if self._probing_cost <= self._next_review:
            return self
        self._next_review = 2 * self._probing_cost
        of_nodes = self._kind != "relationship_property"
        id_count = state.next_node_id if of_nodes else state.next_relationship_id
        sizes = {
            key: size
            for key, version in versions.items()
            if key[0] == self._kind and key not in changing
            if (size := _size(version)) is not None and size * _SPARSE_SHARE <= id_count
        }
        gained = sum(self._indexed.get(key) is not versions[key] for key in sizes)
        gained += sum(key in sizes and versions[key].column is not None for key in self._unloaded)
        cost = sum(sizes.values()) + _COLUMN_COST * len(sizes)
        if gained <= _FEW_COLUMNS or cost > self._probing_cost:
            return self
        return Membership(self._kind, {key: versions[key] for key in sizes})

    def holders(
        self,
        versions: Versions,
        write_count: int,
        ids: Rows,
        column_at: Callable[[ColumnKey, Rows], Column],
    ) -> Iterator[tuple[str, Rows]]:
        """See `Graph.holders`."""
        probed = self._unindexed(versions, write_count)
        if self._unloaded:
            edges = as_array(ids).searchsorted(self._spans)
            met = (self._unloaded[n] for n in np.flatnonzero(edges[::2] < edges[1::2]).tolist())
            probed = probed + [key for key in met if versions.get(key) is self._indexed[key]]
        self._probing_cost += len(probed) * _PROBE_COST * (len(probed) > _FEW_COLUMNS)
        found = [(key, _holding(column_at(key, ids), ids)) for key in probed]
        if self._indexed:
            entries = ((self._keys[number], rows) for number, rows in self._search(as_array(ids)))
            found += [
                (key, rows) for key, rows in entries if versions.get(key) is self._indexed[key]
            ]
            found.sort(key=lambda pair: versions[pair[0]].id)
        return ((key[1], rows) for key, rows in found if len(rows))

    def _search(self, ids: Array) -> Iterator[tuple[int, Rows]]:
        starts = self._ids.searchsorted(ids)
        counts = self._ids.searchsorted(ids, "right") - starts
        columns = self._columns[ranges(starts, counts)]
        order = np.argsort(columns, kind="stable")
        rows, columns = owners(counts)[order], columns[order]
        for start, stop in pairwise([*np.flatnonzero(np.diff(columns, prepend=-1)), len(rows)]):
            own = rows[start:stop]
            yield columns.item(start), own.tolist() if len(own) < FEW_ROWS else own


def _size(version: Version) -> int | None:
    """How many entries the column would add; None if nothing is known of it yet."""
    if version.column is not None:
        return version.column.size_bound()
    return None if version.segment_index is None else 0


def _holding(column: Column, ids: Rows) -> Rows:
    """`Column.holding` for ascending ids, from whichever side has fewer."""
    if isinstance(ids, list) or not len(ids) or 4 * (size := column.size_bound()) > len(ids):
        return column.holding(ids)
    own = column.between(ids.item(0), ids.item(-1) + 1).ids() if size else NO_ROWS
    rows = ids.searchsorted(own)
    return as_array(rows[ids[rows] == own])
