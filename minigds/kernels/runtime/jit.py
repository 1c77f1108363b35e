"""What a kernel is written with: the decorators, and the functions that compile specially.

One source runs both as plain Python and compiled by numba, so it must give the same result in
both. NumPy scalars wrap where numba's would widen: do arithmetic on a narrow element only after
`np.int64(...)`.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_PATIENCE_SECONDS = 0.5  # a kernel that has run this long uncompiled is compiled after all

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
    """The indexes of a node's relationships. Compiled, they are unsigned: no wrap-around test."""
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

    @property
    def is_overdue(self) -> bool:
        return self.seconds_uncompiled > _PATIENCE_SECONDS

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


widened: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""An array's element as an index of one type: compiled, `int` would leave a uint32 unsigned."""
