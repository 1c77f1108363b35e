"""Running kernels: as plain Python when the work is small, compiled and on threads otherwise."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, Kernel, P, R

COMPILE_ABOVE = 100_000
"""Elementary steps, about what Python does in the time that it takes to load a compiled kernel."""

_POLL_SECONDS = 0.05
_RANGES_PER_THREAD = 8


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


def _compile(kernel: Kernel[P, R]) -> Callable[P, R]:
    from minigds.kernels.runtime.compiling import compile_kernel

    return compile_kernel(kernel.function, kernel.allocates)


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
        worthwhile = self._work > COMPILE_ABOVE or kernel.is_overdue
        if self.force_compiled is False:
            return None
        if kernel.compiled is None and (worthwhile or self.force_compiled):
            # Ctrl-C reaches only the main thread, where it would leave numba half imported.
            kernel.compiled = _pool(os.getpid()).submit(_compile, kernel).result()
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
            bounds = [ranges * index // count for index in range(count + 1)]
        results: list[Any] = [None] * (len(bounds) - 1)
        pending, lock = iter(range(len(results))), threading.Lock()

        def work(thread: int) -> None:
            own = [a.of(thread) if isinstance(a, PerThread) else a for a in arguments]
            while not self.stop[0]:
                with lock:
                    index = next(pending, None)
                if index is None:
                    return
                if thread == 0:
                    self._progress = index / len(results) if reports else self._progress
                    self._report(compiled and self._note(compiled), self._progress)
                results[index] = (compiled or kernel.uncompiled)(
                    bounds[index], bounds[index + 1], *own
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
    indexes = np.linspace(0, node_count, min(node_count, 64 * count) + 1).astype(np.int64)
    costs = offsets[indexes] + indexes
    cuts = indexes[costs.searchsorted(np.linspace(0, costs[-1], count + 1)[1:-1])]
    return np.unique(np.concatenate(([0], cuts, [node_count])))


def fixed_ranges(count: int, size: int) -> Array:
    """Boundaries of ranges of `size` items each, but for the last."""
    return np.append(np.arange(0, count, size), count)
