"""The memory limit and the time-out, for a command whose work is not a statement.

That work is spread over libraries that check nothing. It is all that the process does, so a thread
measures the process, and stops the work as Ctrl-C would.
"""

from __future__ import annotations

import _thread
import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType

import psutil

from minigds.errors import Error, LimitError, TimedOutError
from minigds.jobs import Settings, byte_text

_POLL_SECONDS = 0.02


@contextlib.contextmanager
def limited(what: str, settings: Settings) -> Iterator[Callable[[], None]]:
    """Gives a function that lifts the limits, to call before a step that must not be cut short."""
    process, started = psutil.Process(), time.monotonic()
    resident = process.memory_info().rss
    lifted, breaches = threading.Event(), list[Error]()
    usual = signal.getsignal(signal.SIGINT)

    def breach() -> Error | None:
        if process.memory_info().rss - resident > settings.memory_limit:
            return LimitError(
                f"{what} went over the memory limit of {byte_text(settings.memory_limit)}. "
                "Nothing was changed. Raise `--memory-limit`."
            )
        if settings.timeout is not None and time.monotonic() - started > settings.timeout:
            return TimedOutError(
                f"{what} ran past its time-out. Nothing was changed. Raise `--timeout`."
            )
        return None

    def watch() -> None:
        while not lifted.wait(_POLL_SECONDS):
            if error := breach():
                breaches.append(error)
                _thread.interrupt_main()
                return

    def interrupt(number: int, frame: FrameType | None) -> None:
        if breaches:
            raise breaches[0]
        if callable(usual):
            usual(number, frame)

    def stop_watching() -> None:
        lifted.set()
        watcher.join()

    def lift() -> None:
        if not lifted.is_set():
            stop_watching()
            if error := breaches[0] if breaches else breach():  # a library may have swallowed it
                raise error

    watcher = threading.Thread(target=watch, daemon=True)
    signal.signal(signal.SIGINT, interrupt)
    watcher.start()
    try:
        yield lift
        lift()
    finally:
        try:
            stop_watching()
        finally:
            signal.signal(signal.SIGINT, usual)
