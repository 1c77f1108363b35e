"""The validation phase of an optimistic run: whether any two outer rows affected each other.

Each step has run for all outer rows before the next. That differs from a row-by-row run only if
one step changed, for one outer row, something that another step read or wrote for another.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minigds.engine.operators.write.eager import ConflictError
from minigds.engine.write_log import UNKNOWN_ROW, Access
from minigds.planner.effects import Effect
from minigds.store.graph import Graph
from minigds.store.state import NODES
from minigds.values.arrays import NO_ROWS, Array, Mask, sorted_unique
from minigds.values.vectors import Primitives, Strings, Vector, arrays_of

_STRUCTURE = ("nodes", "relationships")


class Phase(NamedTuple):
    """A step, or some deferred updates. MERGEs of one `shape` commute."""

    number: int
    shape: Hashable = None


class _Accesses:
    """All of one phase that have one effect."""

    def __init__(self) -> None:
        self.parts: list[Access] = []

    @cached_property
    def entities(self) -> Array | None:
        own = [access.entities for access in self.parts if access.entities is not None]
        return np.concatenate(own) if len(own) == len(self.parts) else None

    @cached_property
    def rows(self) -> Array:
        return np.concatenate([access.rows for access in self.parts])

    @cached_property
    def changed(self) -> Array | None:
        """The entities written, less those that only got the values which they had."""
        if self.entities is None:
            return None
        changed = [
            entities if values is None else entities[differ(*values)]
            for _, entities, _, values in self.parts
            if entities is not None
        ]
        return sorted_unique(np.concatenate([NO_ROWS, *changed]))


class History:
    def __init__(self) -> None:
        self._reads: dict[tuple[Phase, Effect], _Accesses] = defaultdict(_Accesses)
        self._writes: dict[tuple[Phase, Effect], _Accesses] = defaultdict(_Accesses)

    def read(self, phase: Phase, access: Access) -> None:
        self._reads[phase, access.effect._replace(subject=None)].parts.append(access)

    def wrote(self, phase: Phase, access: Access) -> None:
        self._writes[phase, access.effect].parts.append(access)

    def validate(self, graph: Graph) -> None:
        # Only the order of two writes to a value matters: the order of new ids is restored.
        values = (pair for pair in self._writes.items() if pair[0][1].part in ("property", "label"))
        others = [*self._reads.items(), *values]
        for ((phase, write), written), ((other_phase, other), touched) in itertools.product(
            self._writes.items(), others
        ):
            if phase.number == other_phase.number or not _affects(write, other):
                continue
            if write.part in _STRUCTURE and phase.shape and phase.shape == other_phase.shape:
                continue
            # A search that follows a deletion cannot tell what it would have found.
            is_blind = write.part == "deleted" and other.part == "nodes"
            if (is_blind and phase.number < other_phase.number and _has_nodes(written)) or _meet(
                write, written, other, touched, graph
            ):
                raise ConflictError(f"rows affect each other through {_described(write)}")

    def sees_new_entities(self) -> bool:
        """Whether a search may have found what the run created, and so shown the order of ids."""
        return any(
            write.part in _STRUCTURE
            and write.overlaps(read)
            and phase.number < reader.number
            and not (phase.shape and phase.shape == reader.shape)
            for (phase, write), (reader, read) in itertools.product(self._writes, self._reads)
        )


def _affects(write: Effect, other: Effect) -> bool:
    if write.part == "deleted":  # what a search found, it read as `nodes` or `relationships`
        return other.part != "relationships" and other.label is None
    opposite = {write.direction, other.direction} == {"in", "out"}
    return write.overlaps(other) and not opposite


def _has_nodes(accesses: _Accesses) -> bool:
    return accesses.entities is None or not (accesses.entities % 2).all()


def _meet(
    write: Effect, written: _Accesses, other: Effect, touched: _Accesses, graph: Graph
) -> bool:
    changed = written.changed
    if changed is None or written.entities is None:
        return True
    if other.label is not None:  # a search looks only at nodes, and only at those with its label
        changed = nodes = changed[changed % 2 == 0] // 2
        if other.label and len(nodes):
            changed = nodes[
                graph.label(other.label).contains(nodes) | ~graph.column(NODES).contains(nodes)
            ]
    if not len(changed) or touched.entities is None or write.part == "nodes":
        return bool(len(changed))
    # They meet at an entity unless all that wrote or touched it is one outer row.
    lowest, highest = np.full(len(changed), 2**62), np.full(len(changed), UNKNOWN_ROW)
    for entities, rows in ((written.entities, written.rows), (touched.entities, touched.rows)):
        own = np.flatnonzero(np.isin(entities, changed))
        at = changed.searchsorted(entities[own])
        np.minimum.at(lowest, at, rows[own])
        np.maximum.at(highest, at, rows[own])
    return bool(((lowest != highest) | (lowest == UNKNOWN_ROW))[at].any())


def _described(write: Effect) -> str:
    if write.part == "deleted":
        return "what they delete"
    if write.part in _STRUCTURE:
        return f"{write.part} :{write.name}".removesuffix(" :")
    return f"{write.part} `{write.name}`"


def differ(left: Vector, right: Vector) -> Mask:
    """Where two vectors are not identical. Even 1 and 1.0 differ."""
    left, right = arrays_of(left), arrays_of(right)
    present, other = left.present(), right.present()
    if not (both := present & other).any():
        return present | other
    if isinstance(left, Primitives) and isinstance(right, Primitives) and left.kind == right.kind:
        bits = np.int64 if left.kind == "f" else left.values.dtype
        unequal = left.values.view(bits) != right.values.view(bits)
    elif (
        isinstance(left, Strings) and isinstance(right, Strings) and left.array.equals(right.array)
    ):
        unequal = ~both
    else:
        pairs = zip(left.to_list(), right.to_list(), strict=True)
        unequal = np.array([repr(a) != repr(b) for a, b in pairs])
    return np.where(both, unequal, present | other)
