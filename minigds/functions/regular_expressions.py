"""Matching regular expressions, in a way that a time-out or a cancellation can stop."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import TypeAlias, TypeVar

import regex

from minigds.functions.java_patterns import compile_java
from minigds.jobs import Job

Match: TypeAlias = "regex.Match[str]"
T = TypeVar("T")
_LONG_PATTERN = 10_000  # characters, which take a good part of a second to compile
_TIME_SLICE = 0.05  # seconds for which a match may hold the GIL before it moves to a thread


def matches(job: Job, text: str, pattern: str) -> bool:
    """Whether the pattern matches the whole text."""
    return _stoppable(job, _compiled(job, pattern).fullmatch, text, 0) is not None


def find_all(job: Job, text: str, pattern: str) -> Iterator[Match]:
    """As in Java, the search after an empty match starts one character on."""
    search, start = _compiled(job, pattern).search, 0
    while start <= len(text) and (match := _stoppable(job, search, text, start)):
        yield match
        start = match.end() + (match.end() == match.start())


def _compiled(job: Job, pattern: str) -> regex.Pattern[str]:
    if len(pattern) < _LONG_PATTERN:
        return compile_java(pattern)
    return _in_background(job, lambda timeout: compile_java(pattern))


def _stoppable(job: Job, find: Callable[..., Match | None], text: str, start: int) -> Match | None:
    job.check()
    try:
        return find(text, start, concurrent=False, timeout=_TIME_SLICE)
    except TimeoutError:
        return _in_background(job, functools.partial(find, text, start, concurrent=True))


def _in_background(job: Job, attempt: Callable[..., T]) -> T:
    """`regex` stops only at a time limit that is set beforehand, and cannot resume.

    So a thread tries with twice the time whenever it runs out, while this one watches the job. An
    abandoned thread ends with its current try.
    """
    outcome: Future[T] = Future()
    abandoned = threading.Event()

    def keep_trying() -> None:
        seconds = 10 * _TIME_SLICE
        try:
            while not (abandoned.is_set() or outcome.done()):
                with contextlib.suppress(TimeoutError):
                    outcome.set_result(attempt(timeout=seconds))
                seconds *= 2
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=keep_trying, name="minigds-regex", daemon=True).start()
    try:
        while not wait([outcome], _TIME_SLICE).done:
            job.check()
    finally:
        abandoned.set()
    return outcome.result()
