"""Whether what a transaction read from its snapshot still holds in a later one.

If it does, the transaction may go on to write there, as though it had begun there.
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


Question: TypeAlias = tuple[Statement, dict[str, Value], int]
"""A statement, its parameters, and the time that it saw."""


class Answers:
    """What each statement gave. Only those whose columns have changed are run again."""

    def __init__(self) -> None:
        self._answers: list[tuple[Question, Reads, Batch | None]] = []
        self._kept_rows = 0

    def note(self, question: Question, reads: Reads, rows: Batch | None) -> None:
        """Without `rows`, any change to a column that it read counts against it."""
        self._kept_rows += 0 if rows is None else rows.size
        kept = rows if self._kept_rows <= _MOST_KEPT_ROWS else None
        self._answers.append((question, reads, kept))

    def still_hold(
        self, earlier: Graph, later: Graph, ask_again: Callable[[Question], Batch]
    ) -> bool:
        try:
            return all(
                later.agrees_with(earlier, reads)
                or (rows is not None and _text(rows) == _text(ask_again(question)))
                for question, reads, rows in self._answers
            )
        except TerminatedError:
            raise
        except Error:
            return False


def _text(rows: Batch) -> str:
    """Equality would overlook a node's properties, and take 1 for 1.0 or true."""
    return repr([vector.to_list() for vector in rows.columns.values()])
