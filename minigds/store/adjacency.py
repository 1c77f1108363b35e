"""Adjacency by type and direction, as one snapshot sees it.

Most relationships are in the oldest run of the source, target and type columns. Their adjacency
lists are built on first need and live as long as that run, so every later snapshot shares them.
The relationships written since are found through the indexes of the newer runs. A small write
followed by a small read therefore costs the same at any size. Once a snapshot's reads add up to
about its size, it gets lists of its own, with those writes merged in.
"""

from __future__ import annotations

import contextlib
import functools
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from minigds.store.indexes.adjacency_lists import AdjacencyLists, Direction, Edges
from minigds.store.lsm.column import Column
from minigds.store.lsm.run import Run
from minigds.values.arrays import NO_ROWS, Array, Rows, as_array
from minigds.values.vectors import FEW_ROWS, Primitives, Vector, arrays_of

T = TypeVar("T")

_LOOKUPS_BEFORE_LISTS = 4  # so few are quicker by scanning a column
_MOST_CACHED = 128  # of types and directions; each has an offset for every node in its range
_FIXED_COST = 2000  # of building lists, in relationships read


@dataclass
class _Shared:
    """What the snapshots that have one oldest run share."""

    lists: dict[Any, AdjacencyLists] = field(default_factory=dict)
    lookups: int = 0


_SHARED: WeakKeyDictionary[Run, _Shared] = WeakKeyDictionary()


def remember(cache: dict[Any, T], key: Any, value: T) -> T:
    """Add to a cache, which forgets its oldest entry when it is full."""
    if len(cache) >= _MOST_CACHED:
        with contextlib.suppress(KeyError, RuntimeError):  # another thread got there first
            del cache[next(iter(cache))]
    cache[key] = value
    return value


class Adjacency:
    """The relationships of some type codes (None for all) that leave each node in one direction."""

    def __init__(
        self,
        sources: Column,
        targets: Column,
        types: Column,
        codes: tuple[int, ...] | None,
        direction: Direction,
    ) -> None:
        self.codes, self.direction = codes, direction
        self.lists: AdjacencyLists | None = None  # of the whole snapshot, once they are built
        self._columns = sources, targets, types
        self._searched = sources, targets  # the layers that `_base` does not cover
        self._base: AdjacencyLists | None = None
        self._work = 0
        self._oldest = [column.oldest_run() for column in self._columns]
        # Columns that were loaded at different commits can be cut into runs differently.
        is_aligned = len({(run.first, run.stop, run.size) for run in self._oldest}) == 1
        self._shared = None
        if codes == ():
            self.whole()
        elif is_aligned and self._oldest[0].size:
            self._shared = _SHARED.setdefault(self._oldest[0], _Shared())

    def whole(self) -> AdjacencyLists:
        """Lists of the whole snapshot. After a write they cost a pass over all relationships."""
        if self.lists is None and self.codes != ():
            self.prepare(_LOOKUPS_BEFORE_LISTS + 1)
        if self.lists is None:
            columns = [Column()] * 3 if self.codes == () else self._columns
            self.lists = self._build([column.between() for column in columns])
        return self.lists

    def whole_if_repaid(self, work: int) -> AdjacencyLists | None:
        """`whole`, if the relationships read so far, with these, would have paid for it."""
        self._work += work
        if self.lists is None and self._work * 4 > self._columns[0].size_bound() + _FIXED_COST:
            return self.whole()
        return self.lists

    @property
    def has_newer_layers(self) -> bool:
        return self.lists is not self._base

    def prepare(self, lookups: int) -> None:
        """Take up the oldest run's lists, if they exist or this many lookups repay them."""
        if self._base is not None or (shared := self._shared) is None:
            return
        key = self.codes, self.direction
        if (base := shared.lists.get(key)) is None:
            shared.lookups += lookups
            if shared.lookups <= _LOOKUPS_BEFORE_LISTS:
                return
            base = remember(shared.lists, key, self._build(self._oldest))
        sources, targets = (column.without_oldest_run() for column in self._columns[:2])
        if not sources.size_bound():
            self.lists = base
        self._base, self._searched = base, (sources, targets)

    def _build(self, runs: list[Run]) -> AdjacencyLists:
        if not runs[0].size:
            return AdjacencyLists(NO_ROWS, NO_ROWS, NO_ROWS, self.direction)
        sources, targets = (_integers(run.values) for run in runs[:2])
        if self.codes is None:
            return AdjacencyLists(runs[0].ids(), sources, targets, self.direction)
        kept = np.flatnonzero(self._is_wanted(runs[2].values))
        return AdjacencyLists(runs[0].ids_at(kept), sources[kept], targets[kept], self.direction)

    def _is_wanted(self, types: Vector) -> Array:
        codes = _integers(types)
        tests: list[Array] = [codes == np.int64(code) for code in self.codes or ()]
        return functools.reduce(np.logical_or, tests)

    def _layers(self, lookups: int) -> tuple[AdjacencyLists | None, list[tuple[Column, Column]]]:
        """The lists to read, and for the rest the columns to search, each with the opposite one."""
        if self.lists is None:
            self.prepare(lookups)
        if self.lists is not None:
            return self.lists, []
        searched = self._searched
        ways = [(searched[0], self._columns[1]), (searched[1], self._columns[0])]
        base = None if searched[0] is self._columns[0] else self._base
        return base, {"out": ways[:1], "in": ways[1:], "both": ways}[self.direction]

    def degree(self, node: int) -> int:
        """At least the number of a node's relationships; exact once there are `lists`."""
        base, ways = self._layers(_LOOKUPS_BEFORE_LISTS + 1)
        start, stop = base.span(node) if base else (0, 0)
        return stop - start + sum(near.bound_one(node) for near, _ in ways)

    def degrees(self, nodes: Array) -> Array:
        """`degree` of each node."""
        base, ways = self._layers(_LOOKUPS_BEFORE_LISTS + 1)
        degrees = base.degrees(nodes) if base else np.zeros(len(nodes), np.int64)
        for near, _ in ways:
            degrees += near.bounds(Primitives(nodes))
        return degrees

    def expand(self, nodes: Rows) -> Edges:
        """The relationships of each node. A null, id -1, has none."""
        if isinstance(nodes, list) and (few := self._expand_few(nodes)):
            return few
        nodes = as_array(nodes)
        base, ways = self._layers(len(nodes))
        parts = [base.expand(nodes)] if base else []
        if base and ways:
            parts[0] = parts[0].keep(self._current(as_array(parts[0].relationships)))
        for way, (near, far) in enumerate(ways):
            rows, ids = near.find(Primitives(nodes))
            if len(ids):
                found = Edges(rows, ids, _integers(far.gather(ids)).astype(np.int64))
                kept = found.neighbours != nodes[rows] if way else np.ones(len(ids), bool)
                if self.codes is not None:
                    kept &= self._is_wanted(self._columns[2].gather(ids))
                parts.append(found.keep(np.flatnonzero(kept)))
        return merged(parts)

    def _current(self, ids: Array) -> Array:
        """Which relationships of the oldest run no later write has deleted or replaced."""
        is_current = np.ones(len(ids), bool)
        for run in self._searched[0].layers():
            if run.first < self._oldest[0].stop:
                is_current &= run.positions(ids) < 0
        return np.flatnonzero(is_current)

    def _expand_few(self, nodes: list[int]) -> Edges | None:
        """`expand` without NumPy's fixed costs, unless there turn out to be many to find."""
        base, ways = (self.lists, []) if self.lists else self._layers(len(nodes))
        rows: list[int] = []
        ids: list[int] = []
        neighbours: list[int] = []
        for row, node in enumerate(nodes):
            own_ids, own_neighbours = [], []
            if base:
                start, stop = base.span(node)
                if len(ids) + stop - start > 4 * FEW_ROWS:
                    return None
                own_ids = base.relationships[start:stop].tolist()
                own_neighbours = base.neighbours[start:stop].tolist()
            if ways:
                is_rewritten = self._searched[0].has_entry
                pairs = zip(own_ids, own_neighbours, strict=True)
                found = {i: neighbour for i, neighbour in pairs if not is_rewritten(i)}
                for near, far in ways:
                    for i in near.find_one(node):
                        if self.codes is None or self._columns[2].get(i) in self.codes:
                            found[i] = far.get(i)
                own_ids = sorted(found)
                own_neighbours = [found[i] for i in own_ids]
            rows += [row] * len(own_ids)
            ids += own_ids
            neighbours += own_neighbours
        if len(ids) < FEW_ROWS:
            return Edges(rows, ids, neighbours)
        return Edges(as_array(rows), as_array(ids), as_array(neighbours))


def merged(parts: list[Edges]) -> Edges:
    """Sorted parts as one. They hold arrays."""
    parts = [part for part in parts if len(part.rows)]
    if len(parts) <= 1:
        return parts[0] if parts else Edges(NO_ROWS, NO_ROWS, NO_ROWS)
    rows, ids, neighbours = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(rows * (ids.max() + 1) + ids, kind="stable")
    return Edges(rows[order], ids[order], neighbours[order])


def _integers(vector: Vector) -> Array:
    typed = arrays_of(vector)
    assert isinstance(typed, Primitives)
    return typed.raw
