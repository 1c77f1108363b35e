"""The store: hands out snapshots, admits one writer at a time, and commits."""

from __future__ import annotations

import sqlite3
import threading
from pathlib import Path

from minigds.store import tables
from minigds.store.column import Column
from minigds.store.file import DatabaseFile, lock_timeout_error
from minigds.store.graph import Graph
from minigds.store.state import Slot, State


class Store:
    """A graph in a file or, with no path, in memory only. Threads may share it."""

    def __init__(self, path: Path | None, read_only: bool, lock_timeout: float) -> None:
        self.file = None if path is None else DatabaseFile(path, read_only, lock_timeout)
        self.state = State()
        self.lock_timeout = lock_timeout
        self.writer = threading.Lock()
        self._publishing = threading.Lock()

    def publish(self, state: State) -> None:
        with self._publishing:
            if state.commit >= self.state.commit:
                self.state = state

    def close(self) -> None:
        if self.file is not None:
            self.file.close()
        self.state = State()


class StoreTransaction:
    """One snapshot. With a file, it holds a SQLite transaction, from which columns load lazily."""

    def __init__(self, store: Store, writable: bool) -> None:
        self._store = store
        self._connection: sqlite3.Connection | None = None
        self._is_writer = writable and store.writer.acquire(timeout=store.lock_timeout)
        if writable and not self._is_writer:
            raise lock_timeout_error(store.lock_timeout)
        try:
            self.graph = Graph(self._snapshot(), self._load, writable)
        except BaseException:
            self.close()
            raise

    def _snapshot(self) -> State:
        store = self._store
        known = store.state  # read first, so that the file is never older than it
        if store.file is None:
            return known
        try:
            self._connection = store.file.borrow()
            self._connection.execute("BEGIN IMMEDIATE" if self._is_writer else "BEGIN")
            state = tables.read_state(self._connection, known)
        except sqlite3.Error as error:
            raise store.file.explain(error) from None
        if state is not known and state.commit > store.state.commit:
            store.publish(state)
        return state

    def _load(self, slot: Slot) -> Column:
        assert self._store.file is not None and self._connection is not None
        with self._store.file.failures():
            return tables.read_column(self._connection, slot)

    def commit(self) -> None:
        graph = self.graph
        if graph.state is graph.base:
            return
        graph.state.commit = graph.base.commit + 1
        if self._store.file is not None and self._connection is not None:
            with self._store.file.failures():
                tables.write_changes(self._connection, graph)
                self._connection.commit()
        self._store.publish(graph.state)

    def close(self) -> None:
        """End the transaction. What was not committed is gone."""
        connection, self._connection = self._connection, None
        try:
            if self._store.file is not None and connection is not None:
                self._store.file.give_back(connection)
        finally:
            if self._is_writer:
                self._is_writer = False
                self._store.writer.release()
