"""A result as Bolt gives it: records a page at a time, then a summary."""

from __future__ import annotations

from collections.abc import Iterator

from minigds.bolt.packstream import header, pack
from minigds.bolt.wire import framed
from minigds.result import Result
from minigds.values.types import Value

_RECORD = b"\xb1\x71"
_ROWS_PACKED_TOGETHER = 4096


class Cursor:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._next = 0

    @property
    def exhausted(self) -> bool:
        return self._next == len(self._result)

    def skip(self, count: int) -> range:
        """Move past this many rows, or all for -1, and give them."""
        size = len(self._result)
        rows = range(self._next, size if count < 0 else min(self._next + count, size))
        self._next = rows.stop
        return rows

    def records(self, count: int) -> Iterator[bytes]:
        batch, rows = self._result.batch, self.skip(count)
        start = _RECORD + header(len(batch.columns), 0x90, 0xD4)
        for first in rows[::_ROWS_PACKED_TOGETHER]:
            page = batch.slice(first, min(first + _ROWS_PACKED_TOGETHER, rows.stop))
            columns = [map(pack, vector.to_list()) for vector in page.columns.values()]
            yield b"".join([framed(start + b"".join(row)) for row in zip(*columns, strict=True)])

    def summary(self) -> dict[str, Value]:
        summary = self._result.consume()
        kind = {"write": "rw" if self._result.keys() else "w", "schema": "s"}.get(
            summary.access, "r"
        )
        metadata: dict[str, Value] = {"type": kind, "t_last": 0}
        if changes := summary.counters.changes():
            stats = {name.replace("_", "-"): count for name, count in changes.items()}
            metadata["stats"] = {**stats, "contains-updates": True}
        if summary.plan is not None:
            plan = {
                "operatorType": "ProduceResults",
                "identifiers": self._result.keys(),
                "args": {"string-representation": summary.plan},
                "children": [],
            }
            if summary.profiled:
                metadata["profile"] = plan | {"rows": len(self._result), "dbHits": 0}
            else:
                metadata["plan"] = plan
        return metadata
