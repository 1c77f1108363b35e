"""Memory accounting for the blocking operators, which buffer rows: sorts, aggregations, writes."""

from __future__ import annotations

from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.values.sizes import bytes_of
from minigds.values.vectors import (
    FEW_ROWS,
)

_BATCH_BYTES = 256
_WORKING_COPIES = 3  # joining and reordering what was buffered


class Buffer:
    def __init__(self, context: Context, what: str) -> None:
        self.batches: list[Batch] = []
        self.size = 0
        self._bytes = 0
        self._context = context
        self._what = what

    def add(self, batch: Batch) -> None:
        self.batches.append(batch)
        self.size += batch.size
        if self.size > batch.size or batch.size >= FEW_ROWS:  # one small batch is not measured
            self._bytes += _BATCH_BYTES + batch.size + sum(map(bytes_of, batch.columns.values()))
            self._context.reserve(_WORKING_COPIES * self._bytes, self._what)

    def release(self) -> list[Batch]:
        batches, self.batches, self.size, self._bytes = self.batches, [], 0, 0
        return batches
