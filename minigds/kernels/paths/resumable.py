"""What the kernels of Cypher's path search share. Each can stop at any point, and go on later.

They search a product graph, whose vertices pair a node with a state of the pattern's automaton.
A kernel returns why it stopped and how many steps it took, and keeps its position in a `cursor`.
It uses only indexing and `len`, so that uncompiled it can run on memory views.
"""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, Kernel, hot_helper
from minigds.kernels.runtime.workers import Workers

NEVER = 1 << 60  # a length that no path has

# Why a kernel stopped.
DONE = 0
PAUSED = 1  # its budget of steps is spent
UNLOADED = 2  # it needs the arcs of the vertex in `cursor[WANTED]`
OUTPUT_FULL = 3
STACK_FULL = 4
TREE_FULL = 5
TOO_LONG = 6  # it needs distances for paths of `cursor[LENGTH]`

# The entries of a cursor.
CURSOR_SIZE = 9
ROW, DEPTH, WANTED, LENGTH, TAKEN, TAKEN_BEFORE, RECORDED, RECORDS, MATCHES = range(CURSOR_SIZE)

SLICE = 64  # the steps that Python takes before it looks whether NumPy could take over
SCANNED = 8  # the first relationships of a trail are searched in a loop, and the rest by index


class Arcs(NamedTuple):
    """Those of vertex `v` are at `starts[v]:stops[v]`, by ascending relationship id."""

    starts: Array
    stops: Array
    relationships: Array
    heads: Array
    loaded: Array  # whether each vertex has its arcs yet; empty if all have


class Stack(NamedTuple):
    """The path that a depth-first search is on. Entry `d` is what `d` steps led to."""

    vertices: Array
    relationships: Array
    tried: Array  # how many of the vertex's arcs; -1 on arrival
    records: Array  # the entry's index in the output, if it is there yet
    next_lengths: Array  # no path through here that was too long is shorter than this
    depth_of: Array  # by relationship id; uninitialised, so checked against `relationships`


# The entries of `Tree.counts`.
VISITED, EXPANDED, MEETING, NEEDED = range(4)


class Tree(NamedTuple):
    """The vertices visited, nearest first. Of equally short ways in, each keeps the lowest id.

    `index_of` is never cleared: an entry counts only if `vertices` agrees with it (Briggs and
    Torczon, "An Efficient Representation for Sparse Sets", 1993).
    """

    vertices: Array
    depths: Array
    parents: Array
    relationships: Array
    index_of: Array
    counts: Array


class Output(NamedTuple):
    """Paths as a forest of records, in which those with a common prefix share it."""

    parents: Array
    relationships: Array
    vertices: Array
    rows: Array  # these three have an entry for each match
    leaves: Array
    lengths: Array


class Resumable(Kernel[..., tuple[int, int]]):
    """A kernel that is called often for little work, so that the cost of a call counts."""

    def __init__(
        self, function: Callable[..., tuple[int, int]], level: Callable[..., int] | None = None
    ) -> None:
        super().__init__(function, allocates=False)
        self._level = level
        self._entry_points: dict[tuple[Any, ...], Callable[..., tuple[int, int]]] = {}

    @property
    def is_interpreted(self) -> bool:
        """Whether its next run would be in Python."""
        if Workers.force_compiled is not None:
            return not Workers.force_compiled
        return self.compiled is None and not self.is_overdue

    def uncompiled(self, *arguments: Any) -> tuple[int, int]:
        """Python indexes a memory view several times faster than it does a NumPy array."""
        if self._level is None:
            return super().uncompiled(*map(_viewed, arguments))
        started, status, steps = time.perf_counter(), PAUSED, 0
        *viewed, budget = map(_viewed, arguments)
        while status == PAUSED and steps < budget:
            if not (taken := self._level(*arguments)):
                status, taken = self.function(*viewed, min(SLICE, budget - steps))
            steps += taken
        self.seconds_uncompiled += time.perf_counter() - started
        return status, steps

    def run(self, workers: Workers, *arguments: Any) -> tuple[int, int]:
        """numba takes longer to work out the types of named tuples than a small search takes."""
        dispatcher: Any = self.compiled
        if dispatcher is None or not dispatcher.overloads or workers.force_compiled is False:
            return workers.run(self, *arguments)
        layout = tuple(
            [
                (part.dtype, part.strides) if type(part) is np.ndarray else type(part)
                for argument in arguments
                for part in (argument if isinstance(argument, tuple) else (argument,))
            ]
        )
        if layout not in self._entry_points:
            signature = tuple(map(dispatcher.typeof_pyval, arguments))
            self._entry_points[layout] = dispatcher.compile(signature)
        return self._entry_points[layout](*arguments)


def with_levels(
    level: Callable[..., int],
) -> Callable[[Callable[..., tuple[int, int]]], Resumable]:
    """Mark a kernel that, until it is compiled, leaves its wide levels to one of `levels.py`."""
    return functools.partial(Resumable, level=level)


def _viewed(argument: Any) -> Any:
    if type(argument) is np.ndarray:
        return argument.data
    if isinstance(argument, tuple):
        parts = [part.data if type(part) is np.ndarray else part for part in argument]
        return tuple.__new__(type(argument), parts)
    return argument


@hot_helper
def is_on_trail(stack: Stack, depth: int, relationship: int) -> bool:
    """Whether one of the first `depth` steps took this relationship."""
    taken = stack.relationships
    if depth > SCANNED:
        at = stack.depth_of[relationship]
        if SCANNED < at <= depth and taken[at] == relationship:
            return True
        depth = SCANNED
    while depth > 0 and taken[depth] != relationship:
        depth -= 1
    return depth > 0


@hot_helper
def push(stack: Stack, depth: int, relationship: int, vertex: int) -> None:
    stack.vertices[depth], stack.relationships[depth], stack.tried[depth] = vertex, relationship, -1
    if depth > SCANNED and relationship >= 0:
        stack.depth_of[relationship] = depth


@hot_helper
def emit(stack: Stack, depth: int, recorded: int, row: int, output: Output, cursor: Array) -> bool:
    """Add the path on the stack, whose first `recorded` entries are there. False if it is full."""
    record, match = cursor[RECORDS], cursor[MATCHES]
    if match == len(output.rows) or record + depth + 1 - recorded > len(output.parents):
        return False
    while recorded <= depth:
        output.parents[record] = stack.records[recorded - 1] if recorded else -1
        output.relationships[record] = stack.relationships[recorded]
        output.vertices[record] = stack.vertices[recorded]
        stack.records[recorded] = record
        record, recorded = record + 1, recorded + 1
    output.rows[match], output.leaves[match] = row, stack.records[depth]
    output.lengths[match] = depth
    cursor[RECORDS], cursor[MATCHES] = record, match + 1
    return True


@Resumable
def unfold(parents: Array, leaves: Array, offsets: Array, records: Array) -> tuple[int, int]:
    """Fill `records[offsets[i]:offsets[i + 1]]` with the last records on the way to each leaf."""
    for path in range(len(leaves)):
        record = leaves[path]
        for index in range(offsets[path + 1] - 1, offsets[path] - 1, -1):
            records[index] = record
            record = parents[record]
    return DONE, len(records)
