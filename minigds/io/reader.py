"""The CSV reader, for `LOAD CSV`, `apoc.load.csv` and anything else that reads such a file."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING, TypeVar

from minigds.errors import ArgumentError
from minigds.io.blocks import blocks
from minigds.io.fields import Fields, split
from minigds.io.quoting import Dialect, Quoting
from minigds.io.sources import Source
from minigds.jobs import Job

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")

_THREADS = 2
_MOST_COLUMNS = 100_000
_CELLS_AT_ONCE = 1 << 21  # short rows under a wide header have more cells than the file has bytes


class CsvReader:
    """Reads a file once, from start to end. With `headers`, its first row is `header`.

    with open_path(path) as source:
        reader = CsvReader(source, Dialect(";"), headers=True)
        for names in reader.read(lambda rows: rows.column(reader.header.index("name"))):
            ...
    """

    def __init__(
        self, source: Source, dialect: Dialect, headers: bool, job: Job | None = None
    ) -> None:
        if dialect.separator == dialect.quote or {"\n", "\r"} & set(astuple(dialect)):
            raise ArgumentError(
                "The separator cannot be the quote, and neither can be a line break. "
                "Choose another character."
            )
        self._source, self._dialect, self._job = source, dialect, job or Job()
        self._blocks = self._reported(blocks(source, dialect))
        parts = (split(text, quoting, dialect) for text, quoting in self._blocks)
        self._first = next(filter(len, parts), None)
        self.header: list[str] = []
        if headers and self._first is not None:
            if self._first.lengths[0] > _MOST_COLUMNS:
                raise source.fault(f"the header is over the limit of {_MOST_COLUMNS} columns.")
            self.header = self._first.slice(0, 1).keeping_empty().lists().get(0)
            self._first = self._first.slice(1, len(self._first))

    def _reported(self, blocks: Iterator[tuple[bytes, Quoting]]) -> Iterator[tuple[bytes, Quoting]]:
        for block in blocks:
            self._job.report(f"Loading {self._source.name}", self._source.progress())
            yield block

    def read(self, build: Callable[[Fields], T]) -> Iterator[T]:
        """Yield `build(rows)` for each batch of rows, in order. `build` may run on a thread."""
        most = max(_CELLS_AT_ONCE // max(len(self.header), 1), 1)

        def prepare(text: bytes, quoting: Quoting) -> Iterator[T]:
            built = map(build, split(text, quoting, self._dialect).pieces(most))
            return itertools.chain(list(itertools.islice(built, 1)), built)

        if self._first is not None:
            yield from map(build, self._first.pieces(most))
            self._first = None
        if (second := next(self._blocks, None)) is not None:
            yield from _ahead(prepare, itertools.chain([second], self._blocks))
        self._job.report(None, None)


def _ahead(
    prepare: Callable[[bytes, Quoting], Iterator[T]], blocks: Iterator[tuple[bytes, Quoting]]
) -> Iterator[T]:
    """Prepare the next few blocks on threads while the caller works on this one."""
    from concurrent.futures import ThreadPoolExecutor

    pending: deque[Future[Iterator[T]]] = deque()
    with ThreadPoolExecutor(_THREADS, "minigds-csv") as pool:
        for block in blocks:
            pending.append(pool.submit(prepare, *block))
            if len(pending) > _THREADS:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
