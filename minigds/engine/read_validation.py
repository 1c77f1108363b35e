"""The validation phase of optimistic concurrency control.

A transaction that has only read may move to a later snapshot to write, as though it had begun
there, if all that it read is the same in that snapshot.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from minigds.engine.batch import Batch
from minigds.engine.statement import Statement
from minigds.errors import Error, TerminatedError
from minigds.store.graph import Graph, Reads
from minigds.values.types import Value

_MOST_KEPT_ROWS = 100_000


Execution: TypeAlias = tuple[Statement, dict[str, Value], int]
"""A statement, its parameters, and the time that it saw."""


class ReadLog:
    """Each statement's read set and result. One is run again only if its columns have changed."""

    def __init__(self) -> None:
        self._entries: list[tuple[Execution, Reads, Batch | None]] = []
        self._kept_rows = 0

    def record(self, execution: Execution, reads: Reads, rows: Batch | None) -> None:
        """Without `rows`, any change to a column that it read fails validation."""
        self._kept_rows += 0 if rows is None else rows.size
        kept = rows if self._kept_rows <= _MOST_KEPT_ROWS else None
        self._entries.append((execution, reads, kept))

    def validate(
        self, earlier: Graph, later: Graph, run_again: Callable[[Execution], Batch]
    ) -> bool:
        try:
            return all(
                later.agrees_with(earlier, reads)
                or (rows is not None and _text(rows) == _text(run_again(execution)))
                for execution, reads, rows in self._entries
            )
        except TerminatedError:
            raise
        except Error:
            return False


def _text(rows: Batch) -> str:
    """Equality would overlook a node's properties, and take 1 for 1.0 or true."""
    return repr([vector.to_list() for vector in rows.columns.values()])
