"""The store: hands out snapshots, admits one writer at a time, and commits.

Ctrl-C may strike between any two steps here, so taking and giving up are each safe to repeat.
"""

from __future__ import annotations

import gc
import sqlite3
import threading
import time
from collections.abc import Callable
from pathlib import Path

from minigds.errors import TransactionError
from minigds.store import tables
from minigds.store.column import Column
from minigds.store.file import DatabaseFile, lock_timeout_error
from minigds.store.graph import Graph
from minigds.store.state import Slot, State

UNREAD = -1
"""The commit number of a state that has yet to be read from its file."""

_POLL_SECONDS = 0.05


class Store:
    """A graph in a file or, with no path, in memory only. Threads may share it."""

    def __init__(self, path: Path | None, read_only: bool, lock_timeout: float) -> None:
        self.file = None if path is None else DatabaseFile(path, read_only, lock_timeout)
        self.state = State(0 if path is None else UNREAD)
        self._lock_timeout = lock_timeout
        self._writer: StoreTransaction | None = None
        self._closed = False
        self._changing = threading.RLock()  # the garbage collector may dismiss a writer anywhere
        self._writer_left = threading.Condition(self._changing)

    def admit_writer(self, transaction: StoreTransaction) -> None:
        deadline = time.monotonic() + self._lock_timeout
        with self._changing:
            while self._writer is not None:
                if (left := deadline - time.monotonic()) <= 0:
                    gc.collect()  # the writer may have been abandoned in a reference cycle
                    if self._writer is None:
                        break
                    raise lock_timeout_error(self._lock_timeout)
                self._writer_left.wait(min(left, _POLL_SECONDS))
                transaction.while_waiting()
            self._writer = transaction

    def dismiss_writer(self, transaction: StoreTransaction) -> None:
        if self._writer is transaction:
            with self._changing:
                self._writer_left.notify()
                self._writer = None

    def publish(self, state: State, replacing_equal: bool) -> None:
        with self._changing:
            if state.commit + replacing_equal > self.state.commit:
                self.state = state

    def require_open(self) -> None:
        if self._closed:
            raise TransactionError("The database is closed. Call connect() again.")

    def close(self) -> None:
        self._closed = True
        if self.file is not None:
            self.file.close()
        self.state = State(UNREAD)


class StoreTransaction:
    """One snapshot. With a file, it holds a SQLite transaction, from which columns load lazily."""

    def __init__(self, store: Store, while_waiting: Callable[[], None] = lambda: None) -> None:
        """`while_waiting` is called during a wait for another writer, and may raise to end it."""
        self.while_waiting = while_waiting
        self._store = store
        self._connection: sqlite3.Connection | None = None
        self._snapshot: sqlite3.Cursor | None = None

    def begin(self, writable: bool, afresh: bool = False) -> Graph:
        """With `afresh`, nothing that is in memory already stands in for the file."""
        store = self._store
        if writable:
            store.admit_writer(self)
        state = known = store.state  # read first, so that the file is never older than it
        store.require_open()  # only now, as closing empties the state
        if (file := store.file) is not None:
            try:
                connection = self._connection = file.borrow()
                if writable:
                    file.execute_when_free(connection, "BEGIN IMMEDIATE", self.while_waiting)
                self._snapshot = connection.cursor()
                (commit,) = self._snapshot.execute(tables.LAST_COMMIT).fetchone()
                if writable:
                    self._snapshot.close()  # or it would hold back the checkpoint after the commit
                if afresh:
                    state = tables.read_state(connection, State(UNREAD))
                elif commit != known.commit:
                    state = tables.read_state(connection, known)
                    store.publish(state, replacing_equal=False)
            except (sqlite3.Error, UnicodeDecodeError) as error:  # the latter from a damaged name
                raise file.explain(error) from None
        return Graph(state, self._load, writable)

    def _load(self, slot: Slot) -> Column:
        assert self._store.file is not None and self._connection is not None
        with self._store.file.failures():
            return tables.read_column(self._connection, slot)

    def commit(self, graph: Graph, along_with: Callable[[], None]) -> None:
        """`along_with` is called, perhaps twice, if and only if the changes are committed."""
        if graph.state is graph.base:
            along_with()
            return
        file, connection, decided = self._store.file, self._connection, False

        def publish() -> None:
            self._store.publish(graph.state, replacing_equal=True)  # it has its columns loaded
            along_with()

        graph.state.commit = graph.base.commit + 1
        try:
            if file is not None and connection is not None:
                with file.failures():
                    tables.write_changes(connection, graph)
                    file.require_in_place()
                    decided = True
                    connection.commit()
            decided = True
            publish()
        except KeyboardInterrupt:
            if decided and not (connection and connection.in_transaction):
                publish()
            raise

    def close(self) -> None:
        """End the transaction. What was not committed is gone."""
        try:
            if self._store.file is not None and (connection := self._connection) is not None:
                if self._snapshot is not None:
                    self._snapshot.close()
                if connection.in_transaction:
                    connection.rollback()
                self._connection = None
                self._store.file.give_back(connection)
        finally:
            self._store.dismiss_writer(self)
