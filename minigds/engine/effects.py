"""Which conflicts between effects are real for the rows at hand."""

from __future__ import annotations

from collections.abc import Iterable

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch
from minigds.engine.entities import holds_entities
from minigds.planner.effects import Effect


def matter(conflicts: Iterable[Effect], batch: Batch) -> list[Effect]:
    return [effect for effect in conflicts if not _is_plain_data(effect.subject, batch)]


def _is_plain_data(subject: s.Expression | None, batch: Batch) -> bool:
    """Whether reading its properties touches only a plain map or list, and not the graph."""
    while True:
        match subject:
            case s.Property(inner) | s.Operation("[]", (inner, _)):
                subject = inner
            case s.Variable(slot) if slot in batch.columns:
                return not holds_entities(batch.columns[slot])
            case _:
                return isinstance(subject, s.Constant)
