"""The transaction manager: multi-version concurrency control (MVCC) with a single writer.

A reader gets snapshot isolation: it sees the state of one commit throughout. Writers queue for one
lock, so transactions are serializable. Ctrl-C may strike between any two steps here, so taking and
releasing a lock are each idempotent.
"""

from __future__ import annotations

import gc
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from minigds.store.file import formats, redo, tables
from minigds.store.file.database_file import DatabaseFile, closed_error, lock_timeout_error
from minigds.store.file.locks import WRITER, WRITER_QUEUE
from minigds.store.graph import Graph
from minigds.store.lsm.column import Column
from minigds.store.schema import check_statement
from minigds.store.state import State, Version
from minigds.values.arrays import Rows, as_array

UNREAD = -1
"""The commit number of a state that has yet to be read from its file."""

_POLL_SECONDS = 0.05


class SnapshotMissed(BaseException):
    """A commit came before the snapshot was pinned. Not an `Error`, which queries can catch."""


class Store:
    """A graph in a file or, with no path, in memory only. Threads may share it."""

    def __init__(self, path: Path | None, read_only: bool, lock_timeout: float) -> None:
        self.file = None if path is None else DatabaseFile(path, read_only, lock_timeout)
        self.state = State(0 if path is None else UNREAD)
        self.identity = self.file.identity if self.file else os.urandom(16)
        self.ids_shown = (0, 0)  # node and relationship ids below these were seen, then rolled back
        self._lock_timeout = lock_timeout
        self._writers: list[StoreTransaction] = []  # in order of arrival; the first may write
        self._closed = False
        self._changing = threading.RLock()  # the garbage collector may dismiss a writer anywhere
        self._writer_left = threading.Condition(self._changing)

    def admit_writer(self, transaction: StoreTransaction) -> None:
        deadline = time.monotonic() + self._lock_timeout
        with self._changing:
            self._writers.append(transaction)
            while self._writers[0] is not transaction:
                if (left := deadline - time.monotonic()) <= 0:
                    gc.collect()  # the writer may have been abandoned in a reference cycle
                    if self._writers[0] is transaction:
                        break
                    raise lock_timeout_error(self._lock_timeout)
                self._writer_left.wait(min(left, _POLL_SECONDS))
                transaction.while_waiting()
        if self.file is not None:
            self.file.become_writer(transaction.while_waiting)

    def dismiss_writer(self, transaction: StoreTransaction) -> None:
        if transaction in self._writers:
            with self._changing:
                if self.file is not None and self._writers[0] is transaction:
                    self.file.locks.release(WRITER_QUEUE, WRITER)
                self._writer_left.notify_all()
                self._writers.remove(transaction)

    def require_open(self) -> None:
        if self._closed:
            raise closed_error()
        if self.file is not None:
            self.file.require_open()

    def close(self) -> None:
        self._closed = True
        if self.file is not None:
            self.file.close()
        self.state = State(UNREAD)


class StoreTransaction:
    """One snapshot, whose columns load from the file when they are first read."""

    def __init__(self, store: Store, while_waiting: Callable[[], None] = lambda: None) -> None:
        """`while_waiting` is called during a wait for another writer, and may raise to end it."""
        self.while_waiting = while_waiting
        self._unpinned: State | None = None
        self._store = store

    def begin(self, writable: bool, afresh: bool = False, restartable: bool = False) -> Graph:
        """With `afresh`, everything is read from the file, and nothing from the cache.

        To pin a snapshot is to keep later commits from discarding its segments. A `restartable`
        reader does so only when it loads a column, and gets `SnapshotMissed` if that is too late.
        """
        store = self._store
        try:
            if writable:
                store.require_open()
                store.admit_writer(self)
            state = store.state
            store.require_open()  # only now, as closing empties the state
            if restartable and store.file and store.file.locks.header() == state.header:
                self._unpinned = state
            elif store.file is not None:
                state = self._last_commit(store.file, state, writable, afresh)
        except (OSError, ValueError) as error:
            store.require_open()  # another thread may have closed the file
            raise store.file.explain(error) if store.file else error from None
        nodes, relationships = store.ids_shown
        if writable and (nodes > state.next_node_id or relationships > state.next_relationship_id):
            state = replace(
                state,
                next_node_id=max(nodes, state.next_node_id),
                next_relationship_id=max(relationships, state.next_relationship_id),
            )
        return Graph(state, self._load, check_statement, writable)

    def _last_commit(self, file: DatabaseFile, known: State, writable: bool, afresh: bool) -> State:
        store, locks = self._store, file.locks
        # Our own commit in progress cannot harm this snapshot: the columns it changes are loaded.
        is_safe = not afresh and (writable or locks.pin(id(self), known.commit))
        if is_safe and locks.header() == known.header:
            return known

        def read(connection: sqlite3.Connection) -> State:
            state, header = store.state, locks.header()
            if afresh or header != state.header:
                state = tables.read_state(connection, State(UNREAD) if afresh else state)
                if state.commit < store.state.commit:  # an older copy was written over it
                    raise file.gone_error()
                state.header = header
                if not afresh:
                    store.state = state
            if not writable:
                locks.unpin(id(self))
                locks.pin(id(self), state.commit)
            return state

        return file.access(read, while_waiting=self.while_waiting)

    def _load(self, version: Version, ids: Rows | None) -> Column:
        file = self._store.file
        assert file is not None

        def load(connection: sqlite3.Connection) -> Column:
            if (state := self._unpinned) is not None:
                if file.locks.header() != state.header:
                    raise SnapshotMissed
                file.locks.pin(id(self), state.commit)
                self._unpinned = None
            if ids is None:
                return tables.read_column(connection, version)
            return tables.read_part(connection, version, as_array(ids))

        return file.access(load, while_waiting=self.while_waiting)

    def commit(self, graph: Graph, along_with: Callable[[], None]) -> None:
        """`along_with` is called, perhaps twice, if and only if the changes are committed."""
        if graph.state is graph.base:
            along_with()
            return
        store, file, state = self._store, self._store.file, graph.state
        state.commit = graph.base.commit + 1
        record = None if file is None else redo.record_of(graph)
        if file is not None and record is None:
            graph.checkpoint()

        def publish() -> None:
            if file is not None:
                state.header = file.locks.header()
            store.state = state
            along_with()

        def write(connection: sqlite3.Connection | None) -> None:
            decided = False
            try:
                if file is not None and connection is not None:
                    file.require_in_place()
                    if file.locks.header() != graph.base.header:
                        raise file.gone_error()
                    if record is not None:
                        redo.write(connection, graph, record)
                    else:
                        formats.begin_commit(connection)
                        tables.write_changes(connection, graph, file.locks.is_read)
                        file.require_in_place()  # that may have taken long
                    decided = True
                    connection.commit()
                decided = True
                publish()
            except KeyboardInterrupt:
                if decided and not (connection and connection.in_transaction):
                    publish()
                raise

        if file is None:
            write(None)
        else:
            file.access(write, exclusive=True, journal=record is None)

    def close(self) -> None:
        """End the transaction. What was not committed is gone."""
        file = self._store.file
        if file is not None and file.inherited:
            return
        try:
            if file is not None:
                file.locks.unpin(id(self))
        finally:
            self._store.dismiss_writer(self)
