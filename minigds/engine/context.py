"""What a running statement works with: the graph, parameters, settings, counters and its job."""

from __future__ import annotations

import functools
import itertools
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from minigds.catalog.catalog import CatalogTransaction
from minigds.engine.batch import Batch
from minigds.engine.write_log import WriteLog
from minigds.jobs import Job, Limits
from minigds.store.graph import Graph
from minigds.values.entities import Origin
from minigds.values.types import Value

if TYPE_CHECKING:
    from minigds.engine.library import Library


@dataclass(slots=True)
class Counters:
    """What a statement changed, under the official driver's names."""

    nodes_created: int = 0
    nodes_deleted: int = 0
    relationships_created: int = 0
    relationships_deleted: int = 0
    properties_set: int = 0
    labels_added: int = 0
    labels_removed: int = 0
    indexes_added: int = 0
    indexes_removed: int = 0
    constraints_added: int = 0
    constraints_removed: int = 0

    def changes(self) -> dict[str, int]:
        """The counts that are not zero."""
        return {name: count for name in self.__slots__ if (count := getattr(self, name))}

    def add(self, more: Counters) -> None:
        for name, count in more.changes().items():
            setattr(self, name, getattr(self, name) + count)

    def restore(self, earlier: Counters) -> None:
        for name in self.__slots__:
            setattr(self, name, getattr(earlier, name))

    @property
    def contains_updates(self) -> bool:
        return bool(self.changes())


class Host(Protocol):
    """The transaction that a statement runs in."""

    catalog: CatalogTransaction
    jobs: set[Job]  # of all statements that are running on the database
    ended_jobs: deque[Job]  # the latest that had an id
    auto_commit: bool
    read_only: bool  # whether the whole database is
    started_ns: int
    origin: Origin  # of the nodes and relationships that it hands out
    number: int
    running: Context | None  # the statement
    terminated: bool

    @property
    def path(self) -> Path | None: ...

    @property
    def graph(self) -> Graph: ...

    def open_transactions(self) -> Sequence[Host]:
        """Those of the database, this one among them."""

    def terminate(self) -> None:
        """Stop its statement and roll it back, from any thread."""

    def clear_plans(self) -> int: ...

    def commit_batch(self) -> None:
        """Commit what the statement has done so far. Only an auto-commit statement may."""

    def undo_batch(self) -> None:
        """Undo what the statement has done since it began, or since `commit_batch`."""

    def execute(
        self, query: str, parameters: Mapping[str, Value], parent: Context, read_only: bool
    ) -> Batch:
        """Run Cypher as part of a statement. The batch has the query's columns, by name."""


@dataclass(slots=True)
class Context(Limits):
    host: Host
    library: Library
    query: str
    parameters: Mapping[str, Value]
    counters: Counters
    started_ns: int  # the statement's clock, in nanoseconds since 1970
    memory: dict[int, Any] = field(default_factory=dict)  # what evaluators keep between batches
    virtual_ids: Iterator[int] = field(default_factory=functools.partial(itertools.count, 0, -1))
    write_log: WriteLog | None = None  # during an optimistic run
    row_by_row: dict[int, Counter[str]] | None = None  # for PROFILE: rows by step's id and reason

    @property
    def graph(self) -> Graph:
        return self.host.graph

    def log_slots(self) -> set[str]:
        """The slots that a batch must keep, so that its writes can be logged."""
        return {self.write_log.slot} if self.write_log else set()

    def note_row_by_row(self, step: object, why: str, rows: int) -> None:
        if self.row_by_row is not None:
            self.row_by_row.setdefault(id(step), Counter())[why] += rows
