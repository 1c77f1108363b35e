"""Admission control: a first-in, first-out queue of the transactions that may write.

Drivers open every transaction as one that may write, though most only read. If each took the write
lock at once, a long write would hold up all those readers. If none did, two that read and then
write would often collide, and one would have to be retried. So each waits for its turn, but only
behind short transactions, and not for long in all. Correctness does not rest on this: see
`Transaction`'s `deferred`.
"""

from __future__ import annotations

import threading
import time
from collections import deque

PATIENCE_SECONDS = 0.5  # the longest wait behind any one transaction
LONGEST_WAIT_SECONDS = 1.0


class Turns:
    def __init__(self) -> None:
        self._queue: deque[threading.Event] = deque()  # the first has the turn
        self._since = 0.0
        self._changing = threading.Lock()

    def take(self) -> threading.Event:
        turn, latest = threading.Event(), time.monotonic() + LONGEST_WAIT_SECONDS
        with self._changing:
            self._queue.append(turn)
            if len(self._queue) == 1:
                self._since = time.monotonic()
                return turn
        while not turn.wait(min(self._since + PATIENCE_SECONDS, latest) - time.monotonic()):
            with self._changing:
                if turn.is_set():
                    break
                if time.monotonic() >= latest:
                    self._queue.remove(turn)
                    break
                if time.monotonic() >= self._since + PATIENCE_SECONDS:
                    self._pass_on()
        return turn

    def give_up(self, turn: threading.Event) -> None:
        with self._changing:
            if self._queue and self._queue[0] is turn:
                self._pass_on()

    def _pass_on(self) -> None:
        self._queue.popleft()
        self._since = time.monotonic()
        if self._queue:
            self._queue[0].set()
