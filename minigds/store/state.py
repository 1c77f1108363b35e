"""One MVCC version of the whole database: its columns, names and counters."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from minigds.store.lsm.column import Column
from minigds.values.arrays import Array
from minigds.values.types import Value

Kind: TypeAlias = Literal["structure", "label", "node_property", "relationship_property"]
ColumnKey: TypeAlias = tuple[Kind, str]

NODES: ColumnKey = ("structure", "node")
SOURCES: ColumnKey = ("structure", "source")
TARGETS: ColumnKey = ("structure", "target")
TYPES: ColumnKey = ("structure", "type")


class Edit(NamedTuple):
    """What one redo record wrote to one column."""

    commit: int
    ids: list[int]
    values: list[Value]


@dataclass(slots=True)
class SegmentIndex:
    """A sparse index of a stored column, by which single segments are read."""

    first_ids: Array
    id_range: range
    reads: int = 0  # of single segments; enough of them load the whole column


@dataclass(slots=True)
class Version:
    """One version of a column, loaded lazily and shared by every state that has it."""

    id: int
    commit: int  # the commit that last changed the column
    column: Column | None = None
    earlier: Version | None = None  # a loaded older version, so that only the changes are read
    segment_count: int = 0  # in the file
    stored: int = 0  # the commit that last wrote its segments
    edits: tuple[Edit, ...] = ()  # from the redo log, to apply over those segments
    derived: dict[Any, Any] = field(default_factory=dict)  # a cache, which a write empties
    segment_index: SegmentIndex | None = None

    def is_only_stored(self) -> bool:
        """Whether loading the column would read all its segments."""
        return self.column is None and (self.earlier is None or self.earlier.column is None)

    def id_range(self) -> range | None:
        """Holds all the column's ids. None if the file has yet to be asked."""
        if self.segment_index is None:
            return None
        stored = self.segment_index.id_range
        if not (ends := [end for edit in self.edits for end in (min(edit.ids), max(edit.ids))]):
            return stored
        return range(min(stored.start, *ends), max(stored.stop - 1, *ends) + 1)


@dataclass(slots=True)
class State:
    commit: int = 0
    next_node_id: int = 0
    next_relationship_id: int = 0
    versions: dict[ColumnKey, Version] = field(default_factory=dict)  # in order of first use
    type_codes: dict[str, int] = field(default_factory=dict)  # counting from 0; replaced to change
    schema: dict[str, dict[str, Any]] = field(default_factory=dict)  # replaced to change
    header: bytes = b""  # of the file at this commit; every commit changes it
    redo_bytes: int = 0  # how much of the redo log is in use
    memberships: dict[Kind, Any] = field(default_factory=dict)  # a cache that all states share

    def copy(self) -> State:
        counters = self.commit, self.next_node_id, self.next_relationship_id
        names = self.type_codes, self.schema
        return State(*counters, self.versions.copy(), *names, memberships=self.memberships)
