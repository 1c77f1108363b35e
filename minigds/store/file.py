"""Opening the SQLite file: recognising ours, creating its tables, and lending connections."""

from __future__ import annotations

import contextlib
import itertools
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from minigds.errors import Error, LockTimeoutError, StorageError
from minigds.store import tables

APPLICATION_ID = int.from_bytes(b"mGDS")
FORMAT_VERSION = 1

_LONGEST_WAIT = 2_000_000  # seconds; SQLite counts milliseconds in 32 bits
_LONGEST_PAUSE_MS = 10


class DatabaseFile:
    def __init__(self, path: Path, read_only: bool, lock_timeout: float) -> None:
        self.path = path.absolute()
        self._read_only = read_only
        self._lock_timeout = lock_timeout
        self._busy_milliseconds = int(min(lock_timeout, _LONGEST_WAIT) * 1000)
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        self._opened: os.stat_result | None = None
        with self.failures():
            self._open()
            self._opened = self.path.stat()

    def _open(self) -> None:
        if self.path.is_dir():
            raise StorageError(f"{self.path} is a folder. Name a database file.")
        if not self.path.parent.is_dir():
            raise StorageError(f"The folder {self.path.parent} does not exist. Create it first.")
        if self.path.exists() and self.path.stat().st_size:
            # An immutable connection takes no lock and replays no journal, so it touches nothing.
            with contextlib.closing(self._connect("mode=ro&immutable=1")) as probe:
                # Halfway through a checkpoint, the header counts pages that only the WAL has.
                # SQLite takes that for damage, except under this setting.
                probe.execute("PRAGMA writable_schema = ON")
                self._check_format(probe)
        elif self._read_only:
            raise StorageError(f"There is no database at {self.path} to open read-only.")
        connection = self.borrow()
        try:
            if not _pragma(connection, "page_count"):
                _create_tables(connection)
            self._check_format(connection)
            if not self._read_only:
                self.execute_when_free(connection, "PRAGMA journal_mode = WAL")
        except BaseException:
            connection.close()
            raise
        self.give_back(connection)

    def execute_when_free(
        self,
        connection: sqlite3.Connection,
        statement: str,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> None:
        """Wait for another process in short steps, as SQLite's own wait ignores Ctrl-C."""
        deadline = time.monotonic() + self._lock_timeout
        try:
            connection.execute("PRAGMA busy_timeout = 0")
            for attempt in itertools.count():
                try:
                    connection.execute(statement)
                    return
                except sqlite3.OperationalError as error:
                    is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                    if not is_busy or time.monotonic() > deadline:
                        raise
                time.sleep(min(attempt + 1, _LONGEST_PAUSE_MS) / 1000)
                while_waiting()
        finally:
            connection.execute(f"PRAGMA busy_timeout = {self._busy_milliseconds}")

    def require_in_place(self) -> None:
        """SQLite would go on committing to a file that no name leads to."""
        if self._is_gone():
            raise self._gone_error()

    def _is_gone(self) -> bool:
        try:
            return self._opened is not None and not os.path.samestat(self._opened, self.path.stat())
        except OSError:
            return True

    def _gone_error(self) -> StorageError:
        return StorageError(
            f"{self.path} was deleted, moved or replaced while it was open. Nothing was changed. "
            "Close the database, and open it again."
        )

    def _check_format(self, connection: sqlite3.Connection) -> None:
        if _pragma(connection, "application_id") != APPLICATION_ID:
            raise StorageError(
                f"{self.path} is a SQLite file, but not a minigds database. It was left untouched. "
                "Choose another file name."
            )
        if (version := _pragma(connection, "user_version")) > FORMAT_VERSION:
            raise StorageError(
                f"{self.path} has format version {version}, and this minigds reads up to "
                f"{FORMAT_VERSION}. It was left untouched. Upgrade minigds to open it."
            )

    def _connect(self, options: str) -> sqlite3.Connection:
        self.require_in_place()
        return sqlite3.connect(
            f"{self.path.as_uri()}?{options}",
            uri=True,
            timeout=self._busy_milliseconds / 1000,
            isolation_level=None,
            check_same_thread=False,
        )

    def borrow(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            connection = self._connect("mode=rw" if self._read_only else "mode=rwc")
            # Not mode=ro, with which SQLite leaves its -wal and -shm files behind.
            connection.execute(f"PRAGMA query_only = {self._read_only}")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA journal_size_limit = 16777216")
            return connection

    def give_back(self, connection: sqlite3.Connection) -> None:
        self._idle.append(connection)
        if self._closed:
            self.close()

    @contextlib.contextmanager
    def _own_connection(self) -> Iterator[sqlite3.Connection]:
        with self.failures(), contextlib.closing(self._connect("mode=rw")) as connection:
            yield connection

    def first_bad_page(self) -> str | None:
        with self._own_connection() as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        return None if verdict == "ok" else " ".join(verdict.split())

    def copy_to(self, path: Path) -> None:
        with self._own_connection() as source, contextlib.closing(sqlite3.connect(path)) as copy:
            source.backup(copy)
        path.chmod(self.path.stat().st_mode | 0o600)  # no more readable than the original

    def close(self) -> None:
        self._closed = True
        with contextlib.suppress(IndexError):  # another thread may be taking them too
            while True:
                self._idle.pop().close()

    @contextlib.contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            raise self.explain(error) from None

    def explain(self, error: Exception) -> Error:
        """The cause of a SQLite failure, and the next step."""
        if self._is_gone():
            return self._gone_error()
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return lock_timeout_error(self._lock_timeout)
            case sqlite3.SQLITE_NOTADB:
                advice = "It is not a minigds database, and was left untouched."
            case sqlite3.SQLITE_FULL:
                advice = "Nothing was changed. Free some disk space and try again."
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                advice = "Check that the file can be written and, even for reading, its folder."
            case sqlite3.SQLITE_CORRUPT:
                advice = "The file is damaged. Restore it from a backup."
            case _:
                advice = (
                    "Nothing was changed. Check the disk's free space, and run `minigds check`."
                )
        return StorageError(f"Cannot use {self.path}: {error}. {advice}")


def lock_timeout_error(seconds: float) -> LockTimeoutError:
    return LockTimeoutError(
        f"Another transaction has been writing for over {seconds:g} s. Commit it or roll it back, "
        "try again later, or raise `lock_timeout`."
    )


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


# Plain SQL, as importing sqlite-utils imports pandas, which doubles the time of a small job.


def _create_tables(connection: sqlite3.Connection) -> None:
    """In one transaction, so that the file is either empty or complete."""
    connection.execute("BEGIN IMMEDIATE")
    if not _pragma(connection, "application_id"):  # another process may have been quicker
        tables.create(connection)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    connection.commit()
