"""A running statement's settings, its progress and cancellation, and its memory limit."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from minigds.errors import LimitError, TerminatedError, TimedOutError
from minigds.values.vectors import FEW_ROWS

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    import_dir: Path | None  # None allows no file to be read
    import_dir_advice: str = (
        "Pass `import_dir` to connect(), or `--import-dir` on the command line."
    )
    export_dir: Path | None = None  # None allows no file to be written
    url_refusal: str | None = None  # why URLs may not be fetched, if they may not
    memory_limit: int
    timeout: float | None = None
    # These four change speed only. Tests vary them, and compare the answers.
    batch_size: int = 1 << 16
    shortcut_rows: int = FEW_ROWS  # the fewest rows on which array shortcuts are tried
    optimise: bool = True
    join_order_seed: int | None = None  # chooses among the join orders at random


@dataclass(slots=True, eq=False)
class Job:
    """A running statement as other threads see it: they read its progress, and may cancel it."""

    on_progress: Callable[[Job], None] | None = None  # called on the statement's own thread
    id: str | None = None  # the `jobId` of the procedure that is running
    task: str | None = None
    progress: float | None = None  # from 0 to 1, if known
    cancelled: bool = False
    deadline: float | None = None
    status: str = "RUNNING"  # then FINISHED, FAILED or CANCELED
    started: float = field(default_factory=time.time)
    ended: float | None = None
    failed_batches: list[str] = field(default_factory=list)  # why, in apoc.periodic.iterate
    skipped_batches: list[str] = field(default_factory=list)  # why, where ON ERROR passed over one

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        """Call this often in long work."""
        if self.cancelled:
            raise TerminatedError("The query was cancelled.")
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise TimedOutError("The query ran past its time-out. Narrow it, or raise `timeout`.")

    def watch(self, items: Iterable[T]) -> Iterator[T]:
        """The items, with a check before each: for a loop whose steps may be slow."""
        for item in items:
            self.check()
            yield item

    def report(self, task: str | None, progress: float | None) -> None:
        self.task, self.progress = task, progress
        if self.on_progress is not None:
            self.on_progress(self)
        self.check()

    def as_ended(self) -> Job:
        """A copy to keep, which holds on to no listener or connection."""
        return Job(
            id=self.id,
            task=self.task,
            progress=self.progress,
            status=self.status,
            started=self.started,
            ended=time.time(),
        )


@dataclass(slots=True)
class Limits:
    """The part of a statement's Context that the layers below the engine need."""

    settings: Settings
    job: Job

    def reserve(self, size: float, what: str) -> None:
        """Refuse work that needs more bytes than the memory limit allows."""
        limit = self.settings.memory_limit
        if size > limit:
            raise LimitError(
                f"{what} needs about {byte_text(size)}, over the memory limit of "
                f"{byte_text(limit)}. Ask for less, or raise `memory_limit`."
            )


def byte_text(size: float) -> str:
    """A size as GDS prints it."""
    for unit in ("Bytes", "KiB", "MiB", "GiB", "TiB"):
        if size < 10_000:
            return f"{int(size)} {unit}"
        size /= 1024
    return f"{int(size)} PiB"
