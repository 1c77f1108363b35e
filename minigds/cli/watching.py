"""Watching a running statement: Ctrl-C cancels it, and a terminal shows its progress."""

from __future__ import annotations

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

from minigds.cli.terminal import escaped
from minigds.jobs import Job

_QUIET_SECONDS = 0.4  # a statement that ends sooner shows no bar
_REFRESH_SECONDS = 0.1


@contextlib.contextmanager
def watched() -> Iterator[Job]:
    """Yield a `Job` that Ctrl-C cancels, and whose progress a terminal shows."""
    job = Job()
    with _cancelled_by_interrupt(job), _progress_shown(job):
        yield job


@contextlib.contextmanager
def _cancelled_by_interrupt(job: Job) -> Iterator[None]:
    """The first Ctrl-C lets the statement stop where it safely can. The second does not wait."""

    def interrupt(*_: object) -> None:
        if job.cancelled:
            raise KeyboardInterrupt
        job.cancel()

    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield  # ignored, as in a background job
        return
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextlib.contextmanager
def _progress_shown(job: Job) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()
    watcher = threading.Thread(target=_show_progress, args=(job, done), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _show_progress(job: Job, done: threading.Event) -> None:
    if done.wait(_QUIET_SECONDS):
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        bar.add_task(describe(job), total=None)
        (task,) = bar.tasks
        while not done.wait(_REFRESH_SECONDS):
            fraction = job.progress
            task.description = describe(job)
            task.total, task.completed = (None, 0) if fraction is None else (1, fraction)
            bar.refresh()


def describe(job: Job) -> str:
    if job.cancelled:
        return "Cancelling (Ctrl-C again to force it)"
    task = escaped(job.task or "Running")
    return task.replace("(compiling)", "(compiling, on first use only)")
