"""Listing the trails of a variable-length pattern, for many rows at once.

`Walker.trails` defines which they are, and their order. This gives the same by growing many trails
a step at a time, and merging each back in before those that continue it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from minigds.engine.batch import compact
from minigds.engine.operators.paths.search import Walker
from minigds.planner.plan import VariableExpand
from minigds.values.arrays import NO_ROWS, Array, Rows, as_array, offsets_of, pick
from minigds.values.concat import concat
from minigds.values.vectors import Lists, Relationships, Vector

_ARRAY_LEVELS = 24  # each level copies all that is found below it, so longer trails go one by one
FIRST_STRETCH = 16  # small, so that a LIMIT ends the search early

Match: TypeAlias = tuple[int, list[int], int]
"""The row that it comes from, its relationships, and the node that it reaches."""


class Matches(NamedTuple):
    origins: Rows  # ascending
    ways: Vector | None  # None if nothing reads the relationships
    ends: Rows


class Trails(NamedTuple):
    """All of one length."""

    ways: Array  # a row of relationships for each
    ends: Array
    goals: Array | None  # where each must end to be a match


def relationship_lists(ids: Rows, lengths: Rows) -> Vector:
    return Lists(offsets_of(lengths), Relationships(as_array(ids)))


def gathered(matches: Iterator[Match], with_ways: bool, most: int) -> Iterator[Matches]:
    """In stretches that start small.

    The lists here hold only integers, as a list for each match would keep the collector busy.
    """
    size = min(FIRST_STRETCH, most)
    while True:
        origins, ids, lengths, ends = [], [], [], []
        for origin, way, end in itertools.islice(matches, size):
            origins.append(origin)
            ends.append(end)
            if with_ways:
                ids += way
                lengths.append(len(way))
                if len(ids) > 16 * most:
                    break
        if not origins:
            return
        ways = relationship_lists(ids, lengths) if with_ways else None
        yield Matches(compact(origins), ways, compact(ends))
        size = min(size * 8, most)


class TrailSearch:
    def __init__(self, step: VariableExpand, walker: Walker) -> None:
        settings = walker.context.settings
        self._step = step
        self._walker = walker
        self._with_ways = step.relationships is not None
        self._array_levels = _ARRAY_LEVELS if settings.optimise else 0
        self._batch_size = settings.batch_size
        self._stretch = min(FIRST_STRETCH, settings.batch_size)

    def starting_at(self, rows: Array, starts: Array, goals: Array | None) -> Iterator[Matches]:
        """The matches of these rows, given the start and goal of every row."""
        for part in self._stretches(len(rows), depth=0):
            own = rows[part]
            trails = Trails(np.empty((len(own), 0), np.int64), starts[own], _at(goals, own))
            yield from self._onwards(trails, own)

    def _onwards(self, trails: Trails, origins: Array) -> Iterator[Matches]:
        """The matches among these trails and all that continue them."""
        if trails.ways.shape[1] < self._array_levels:
            found = self._together(trails)
        else:
            found = gathered(self._one_by_one(trails), self._with_ways, self._batch_size)
        return (Matches(pick(origins, rows), ways, ends) for rows, ways, ends in found)

    def _together(self, trails: Trails) -> Iterator[Matches]:
        (least, most), depth = self._step.length, trails.ways.shape[1]
        if depth < least:
            waiting = NO_ROWS
        elif trails.goals is None:
            waiting = np.arange(len(trails.ends))
        else:
            waiting = np.flatnonzero(trails.ends == trails.goals)
        for longer, parents in () if depth == most else self._one_step_on(trails):
            for found in self._onwards(longer, parents):
                if due := waiting.searchsorted(found.origins[-1], "right"):
                    found = _interleaved(self._as_matches(trails, waiting[:due]), found)
                    waiting = waiting[due:]
                yield found
        if len(waiting):
            yield self._as_matches(trails, waiting)

    def _one_step_on(self, trails: Trails) -> Iterator[tuple[Trails, Array]]:
        """Each way to make a trail longer, and which trail that is."""
        for steps in self._walker.steps(compact(trails.ends), self._step.hop):
            rows, added, far = map(as_array, (steps.rows, steps.relationships, steps.far))
            for part in self._stretches(len(rows), trails.ways.shape[1] + 1):
                parents, ends = rows[part], far[part]
                ways = np.concatenate((trails.ways[parents], added[part, None]), axis=1)
                if (repeats := ways[:, :-1] == ways[:, -1:]).any():
                    kept = ~repeats.any(axis=1)
                    parents, ends, ways = parents[kept], ends[kept], ways[kept]
                if len(parents):
                    yield Trails(ways, ends, _at(trails.goals, parents)), parents

    def _stretches(self, size: int, depth: int) -> Iterator[slice]:
        """They grow as others are finished, up to about a batch of relationships."""
        start = 0
        while start < size:
            self._walker.context.job.check()
            stop = start + min(self._stretch, self._batch_size // (depth + 1) + 1)
            yield slice(start, stop)
            start, self._stretch = stop, min(2 * self._stretch, self._batch_size)

    def _as_matches(self, trails: Trails, rows: Array) -> Matches:
        lists = None
        if self._with_ways:
            ways = trails.ways[rows, :: -1 if self._step.backwards else 1]
            lists = relationship_lists(ways.ravel(), np.full(len(rows), ways.shape[1]))
        return Matches(rows, lists, trails.ends[rows])

    def _one_by_one(self, trails: Trails) -> Iterator[Match]:
        step, walker = self._step, self._walker
        reverses = step.backwards and self._with_ways
        for row, start in enumerate(trails.ends.tolist()):
            goal = None if trails.goals is None else trails.goals.item(row)
            for way, end in walker.trails(start, *step.length, trails.ways[row].tolist()):
                if goal is None or goal == end:
                    yield row, way[::-1] if reverses else way, end


def _at(goals: Array | None, rows: Array) -> Array | None:
    return None if goals is None else goals[rows]


def _interleaved(first: Matches, second: Matches) -> Matches:
    """By origin, and of one origin those of `first` first."""
    origins = np.concatenate((first.origins, second.origins))
    order = np.argsort(origins, kind="stable")
    ways = None
    if first.ways is not None and second.ways is not None:
        ways = concat([first.ways, second.ways]).gather(order)
    return Matches(origins[order], ways, np.concatenate((first.ends, second.ends))[order])
