"""Running kernels: uncompiled when the work is small, compiled and on threads when it is not.

One source serves both ways, so a kernel must give the same result in both. NumPy scalars wrap
where numba's would widen: do arithmetic on a narrow element only after `np.int64(...)`.
"""

from __future__ import annotations

import functools
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

COMPILE_ABOVE = 100_000
"""Elementary steps, about what Python does in the time that it takes to load a compiled kernel."""

_PATIENCE_SECONDS = 0.5  # a kernel that has run this long uncompiled is compiled after all
_POLL_SECONDS = 0.05
_RANGES_PER_THREAD = 8

unregistered_helpers: list[tuple[Callable[..., Any], bool]] = []  # and if it may own arrays


def helper(function: F) -> F:
    """Mark a function that kernels call, so that it is compiled along with them."""
    unregistered_helpers.append((function, True))
    return function


def hot_helper(function: F) -> F:
    """A `helper` that neither makes nor returns an array, and so need not count references.

    Counting is atomic, and in an inner loop it makes threads wait for each other.
    """
    unregistered_helpers.append((function, False))
    return function


def edges(offsets: Array, node: Any) -> range:
    """The places of a node's relationships. Compiled, they are unsigned: no wrap-around test."""
    return range(offsets[node], offsets[node + 1])


def nodes(start: Any, stop: Any) -> range:
    """A range of positions, which are likewise unsigned when compiled."""
    return range(start, stop)


def prefetch(array: Array, index: Any) -> None:
    """Ask the processor for an element that will be read soon. Uncompiled, it does nothing."""


def fetch_add(counters: Array, index: int, amount: int) -> int:
    """Add to an int64 that threads share, and give what it was. It publishes earlier writes."""
    counters[index] += amount  # uncompiled kernels never run on threads
    return int(counters[index] - amount)


def observe(counters: Array, index: int) -> int:
    """Read such a counter, and with it whatever threads wrote before they added to it."""
    return int(counters[index])


class Kernel(Generic[P, R]):
    def __init__(self, function: Callable[P, R], allocates: bool = True) -> None:
        self.function = function
        self.allocates = allocates
        self.compiled: Callable[P, R] | None = None
        self.seconds_uncompiled = 0.0

    def uncompiled(self, *arguments: P.args, **named: P.kwargs) -> R:
        started = time.perf_counter()
        with np.errstate(all="ignore"):  # compiled code overflows and divides by zero silently
            result = self.function(*arguments, **named)
        self.seconds_uncompiled += time.perf_counter() - started
        return result


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a function for `Workers.run` or `Workers.map`."""
    return Kernel(function)


def in_place_kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """A kernel that makes and returns no array, so numba need not count references.

    Those counts are atomic, and can cost more than the work where helpers take many arrays.
    """
    return Kernel(function, allocates=False)


class PerThread:
    """An argument of `Workers.map` that each thread has its own of, such as a scratch array."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self.made: dict[int, Any] = {}

    def of(self, thread: int) -> Any:
        if thread not in self.made:
            self.made[thread] = self._make()
        return self.made[thread]


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="minigds")


class Workers:
    """Runs the kernels of one job.

    `report` is called now and then on the caller's thread, with a note and the progress; it
    cancels the job by raising. A kernel that may run for long takes `stop` as an argument, and
    returns early once `stop[0]` is set.
    """

    force_compiled: bool | None = None  # tests set this, to run every kernel one way

    def __init__(
        self,
        concurrency: int = 1,
        work: float = 0,
        report: Callable[[str | None, float | None], None] = lambda note, progress: None,
    ) -> None:
        self.threads = min(concurrency, core_count())
        self.stop = np.zeros(1, np.uint8)
        self._work = work
        self._report = report
        self._progress: float | None = None

    def expect(self, work: float) -> None:
        """Say how many steps the job will take, if that is far more than the size of its graph."""
        self._work = max(self._work, work)

    def progress(self, fraction: float) -> None:
        self._progress = fraction
        self._report(None, fraction)

    def _compiled(self, kernel: Kernel[..., R]) -> Callable[..., R] | None:
        worthwhile = self._work > COMPILE_ABOVE or kernel.seconds_uncompiled > _PATIENCE_SECONDS
        if self.force_compiled is False:
            return None
        if kernel.compiled is None and (worthwhile or self.force_compiled):
            from minigds.kernels.runtime.compiling import compile_kernel

            kernel.compiled = compile_kernel(kernel.function, kernel.allocates)
        return kernel.compiled

    def _note(self, compiled: Any) -> str | None:
        return None if compiled.signatures else "compiling"

    def run(self, kernel: Kernel[P, R], *arguments: P.args, **named: P.kwargs) -> R:
        compiled = self._compiled(kernel)
        self._report(compiled and self._note(compiled), self._progress)
        if compiled is None:
            return kernel.uncompiled(*arguments, **named)
        stoppable = any(argument is self.stop for argument in (*arguments, *named.values()))
        if self._work <= COMPILE_ABOVE or not (stoppable or self._note(compiled)):
            return compiled(*arguments, **named)
        # Compiled code ignores Ctrl-C, so it runs on another thread while this one listens.
        future = _pool(os.getpid()).submit(compiled, *arguments, **named)
        self._finish([future], lambda: None, compiled)
        return future.result()

    def map(
        self, kernel: Kernel[..., R], ranges: int | Array, *arguments: Any, reports: bool = False
    ) -> list[R]:
        """Call `kernel(start, stop, *arguments)` on ranges, on threads, and list the results.

        `ranges` is a count to cut evenly, or the boundaries. How a count is cut depends on the
        threads, so give boundaries where that could show, as in a sum of floats. With `reports`,
        the share of ranges done is the job's progress.
        """
        compiled = self._compiled(kernel)
        threads = (
            self.threads if compiled and (self._work > COMPILE_ABOVE or self.force_compiled) else 1
        )
        if isinstance(ranges, np.ndarray):
            bounds = ranges.tolist()
        else:
            count = max(min(ranges, threads * _RANGES_PER_THREAD), 1)
            bounds = [ranges * place // count for place in range(count + 1)]
        results: list[Any] = [None] * (len(bounds) - 1)
        places, taking = iter(range(len(results))), threading.Lock()

        def work(thread: int) -> None:
            own = [a.of(thread) if isinstance(a, PerThread) else a for a in arguments]
            while not self.stop[0]:
                with taking:
                    place = next(places, None)
                if place is None:
                    return
                if thread == 0:
                    self._progress = place / len(results) if reports else self._progress
                    self._report(compiled and self._note(compiled), self._progress)
                results[place] = (compiled or kernel.uncompiled)(
                    bounds[place], bounds[place + 1], *own
                )

        others = [_pool(os.getpid()).submit(work, t) for t in range(1, min(threads, len(results)))]
        self._finish(others, lambda: work(0), compiled)
        return results

    def _finish(
        self, futures: list[Future[Any]], own_share: Callable[[], None], compiled: Any
    ) -> None:
        try:
            own_share()
            while futures and wait(futures, _POLL_SECONDS).not_done:
                self._report(self._note(compiled), self._progress)
            for future in futures:
                future.result()
        except BaseException:
            self.stop[0] = 1
            wait(futures)
            raise


def balanced_ranges(offsets: Array, count: int = 64) -> Array:
    """Boundaries of node ranges with about equal numbers of nodes plus relationships."""
    node_count = len(offsets) - 1
    places = np.linspace(0, node_count, min(node_count, 64 * count) + 1).astype(np.int64)
    costs = offsets[places] + places
    cuts = places[costs.searchsorted(np.linspace(0, costs[-1], count + 1)[1:-1])]
    return np.unique(np.concatenate(([0], cuts, [node_count])))


widened: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""An array's element as an index of one type: compiled, `int` would leave a uint32 unsigned."""
