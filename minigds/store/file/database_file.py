"""The SQLite file: opening it, locking it for each read or commit, and recovering after a crash.

A commit is in the file itself before it is acknowledged. Between calls of `access` SQLite holds
no lock and no unwritten page, so it is safe then to copy or move the file, or to fork.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import errno
import io
import itertools
import os
import sqlite3
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import TypeVar

from minigds.errors import Error, LockTimeoutError, StorageError, TransactionError
from minigds.store.file import formats, recovery, tables
from minigds.store.file.damage import RESTORE_ADVICE
from minigds.store.file.locks import OPEN, PAGES, QUEUE, WRITER, WRITER_QUEUE, Locks, Span

T = TypeVar("T")

_WITHOUT_LOCKS = "vfs=win32-none" if sys.platform == "win32" else "vfs=unix-none"
_LONGEST_PAUSE = 0.005
_LEAST_WAIT = 60.0  # seconds, to wait for another's read or commit, which will end
_KEPT_JOURNAL_BYTES = 1 << 20
_NO_LOCKS = (errno.ENOLCK, errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)
_NOT_SAVED = "Nothing since the last commit was saved."


def sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so the server of a Windows UNC path goes in its path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


class DatabaseFile:
    def __init__(self, path: Path, read_only: bool, lock_timeout: float) -> None:
        self.path = path.absolute()
        self.inherited = False  # by a forked child, which may not touch it
        self._connections: list[sqlite3.Connection] = []  # the second is for the redo log
        self._has_journal = False
        self._is_current = False  # whether the connections are to a file of the present format
        self._real_path = os.path.realpath(path)  # beside which SQLite keeps its journal
        self._lock_timeout = lock_timeout
        self._accessing = threading.Lock()
        self._opened: os.stat_result | None = None
        self._lineage: bytes | None = None
        with self.failures():
            self.locks = Locks(self._open(read_only))
            _FILES.add(self)
            try:
                self._opened = os.fstat(self.locks.file.fileno())
                self.may_write = self.locks.file.writable() and os.access(
                    os.path.dirname(self._real_path), os.W_OK
                )
                self._read_only = read_only or not self.may_write
                self._wait_for((OPEN,), exclusive=False)
                self.locks.require_enforced()
                formats.require_ours(self.path, self.locks.header(), unless_blank=True)
                if not self._read_only and not self._locked(self.locks.header, exclusive=False):
                    self._locked(self._make_current, exclusive=True)  # it is new
                self._locked(self._reconnect, exclusive=False)
            except BaseException:
                self.close()
                raise
        self.identity = (self._opened.st_dev, self._opened.st_ino, self._lineage)

    def _open(self, read_only: bool) -> io.FileIO:
        if self.path.is_dir():
            raise StorageError(f"{self.path} is a folder. Name a database file.")
        if not self.path.parent.is_dir():
            raise StorageError(f"The folder {self.path.parent} does not exist. Create it first.")
        if not self.path.exists():
            if read_only:
                raise self._absent_error()
            recovery.verify_wal(self._real_path, b"")
            recovery.has_unfinished_commit(self._real_path, b"")
            os.close(os.open(self.path, os.O_RDWR | os.O_CREAT, 0o644))
        try:
            return io.FileIO(self.path, "r+")  # even a reader may have to undo a crashed commit
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            return io.FileIO(self.path)

    def _absent_error(self) -> StorageError:
        return StorageError(f"There is no database at {self.path} to open read-only.")

    def _reconnect(self) -> None:
        """A file of an older format is only read, until `become_writer` upgrades it."""
        self._disconnect()
        recovery.verify_wal(self._real_path, header := self.locks.header())
        if not header:
            raise self._absent_error()
        is_current = formats.is_current(header)
        read_only = self._read_only or not is_current
        self._connections.append(connection := self._connect(header, read_only))
        if formats.is_older(header):
            tables.add_format_2(connection, "temp")
        if not read_only:
            self._connections.append(in_place := self._open_sqlite("mode=rw"))
            in_place.execute("PRAGMA journal_mode = MEMORY")
            in_place.execute("PRAGMA synchronous = FULL")
        self._lineage, self._is_current = formats.lineage(header), is_current

    def _disconnect(self) -> None:
        self._lineage, self._is_current = None, False
        while self._connections:
            self._connections.pop().close()

    def _make_current(self) -> None:
        if formats.is_current(header := self.locks.header()):
            return  # another process was first
        self._disconnect()
        recovery.verify_wal(self._real_path, header)
        with contextlib.closing(self._connect(header, read_only=False)) as connection:
            formats.make_current(connection)
        for suffix in recovery.SUFFIXES:
            Path(self._real_path + suffix).unlink(missing_ok=True)
        recovery.sync_folder(os.path.dirname(self._real_path))

    def _connect(self, header: bytes, read_only: bool) -> sqlite3.Connection:
        self.require_in_place()
        if header:
            formats.require_ours(self.path, header)
        options = "mode=rw"
        if read_only and recovery.uses_wal(header):  # as immutable, it gets no empty log beside it
            options = "mode=ro" if recovery.has_wal(self._real_path) else "mode=ro&immutable=1"
        connection = self._open_sqlite(options)
        if recovery.uses_wal(header):
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # so it needs no -shm file
        else:
            connection.execute("PRAGMA journal_mode = PERSIST")  # quicker than a new one each time
            connection.execute(f"PRAGMA journal_size_limit = {_KEPT_JOURNAL_BYTES}")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA temp_store = MEMORY")
        return connection

    def _open_sqlite(self, options: str) -> sqlite3.Connection:
        uri = f"{sqlite_uri(Path(self._real_path))}?{options}&{_WITHOUT_LOCKS}"
        connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the drive's cache
        return connection

    # Reading and writing under a lock

    def access(
        self,
        work: Callable[[sqlite3.Connection], T],
        exclusive: bool = False,
        while_waiting: Callable[[], None] = lambda: None,
        journal: bool = True,
    ) -> T:
        """Call `work` under a shared lock on the file, or an `exclusive` one if it writes."""

        def checked() -> T:
            if formats.lineage(self.locks.header()) != self._lineage:
                if self._is_current:
                    raise self.gone_error()
                self._reconnect()  # it has been upgraded
            self._has_journal |= exclusive
            return work(self._connections[0 if journal else 1])

        with self._accessing, self.failures():
            self.require_open()
            return self._locked(checked, exclusive, while_waiting)

    def _locked(
        self,
        work: Callable[[], T],
        exclusive: bool,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> T:
        try:
            self._wait_for((QUEUE, PAGES), exclusive, while_waiting)
            self.locks.release(QUEUE)
            if not self._has_crashed_commit():
                return work()
            if not self.may_write:
                raise StorageError(
                    f"A crash left {self.path} in the middle of a commit, and it cannot be written "
                    f"here. Copy it, with {self.path.name}-journal, to a folder where it can."
                )
            if exclusive:
                self._roll_back_journal()
                return work()
        finally:
            try:
                self._leave()
            except KeyboardInterrupt:
                self._leave()
                raise
        return self._locked(work, True, while_waiting)

    def _roll_back_journal(self) -> None:
        with contextlib.closing(self._open_sqlite("mode=rw")) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # it may go back to WAL mode
            connection.execute("PRAGMA schema_version")  # any read rolls it back
        # A journal that came back after a power cut would undo later commits.
        recovery.sync_folder(os.path.dirname(self._real_path))

    def _has_crashed_commit(self) -> bool:
        # Once the file has moved, a journal under its old name may be that of a new database.
        if self._is_gone():
            if os.path.exists(self._real_path):
                raise self.gone_error()
            return False
        return recovery.has_unfinished_commit(self._real_path, self.locks.header())

    def _leave(self) -> None:
        with contextlib.suppress(sqlite3.Error):  # the next access recovers from the journal
            for connection in self._connections:
                if connection.in_transaction:
                    connection.rollback()
        self.locks.release(QUEUE, PAGES)

    def become_writer(self, while_waiting: Callable[[], None]) -> None:
        """Keep out the writers of other openings, until `WRITER` is released."""
        self._wait_for((WRITER_QUEUE, WRITER), True, while_waiting)
        self.locks.release(WRITER_QUEUE)
        if not self._is_current:
            self.access(lambda _: self._make_current(), True, while_waiting)

    def _wait_for(
        self,
        spans: tuple[Span, ...],
        exclusive: bool,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> None:
        """Take the locks in order, waiting in short steps, which Ctrl-C and a time-out can end."""
        started = time.monotonic()
        for attempt in itertools.count(1):
            for span in spans:
                if not self.locks.take(span, exclusive):
                    break
            else:
                return
            waited = time.monotonic() - started
            if WRITER in spans and waited >= self._lock_timeout:
                raise lock_timeout_error(self._lock_timeout)
            # A program that uses a write-ahead log keeps its lock for as long as it has the file.
            least = 0 if recovery.uses_wal(self.locks.header()) else _LEAST_WAIT
            if waited >= max(self._lock_timeout, least):
                raise LockTimeoutError(
                    f"Another program has kept {self.path} locked for {waited:.0f} s. Close the "
                    "file there, try again later, or raise `lock_timeout`."
                )
            time.sleep(min(attempt / 10_000, _LONGEST_PAUSE))
            while_waiting()

    def first_bad_page(self) -> str | None:
        def verdict(connection: sqlite3.Connection) -> str:
            connection.execute("PRAGMA shrink_memory")  # so that the disk is read, not the cache
            return str(connection.execute("PRAGMA main.integrity_check(1)").fetchone()[0])

        return None if (text := self.access(verdict)) == "ok" else " ".join(text.split())

    def copy_to(self, path: Path) -> None:
        """The copy gets a new lineage, so it refuses this database's journals and nodes."""
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as copy:
            copy.execute("PRAGMA synchronous = OFF")  # commits wait for the copy, but not its sync
            self.access(lambda source: source.backup(copy))
            copy.execute("PRAGMA synchronous = FULL")
            copy.execute("PRAGMA fullfsync = ON")
            formats.make_current(copy)
            formats.start_lineage(copy)
        original = os.fstat(self.locks.file.fileno())
        mode = original.st_mode | 0o600  # no more readable than the original
        if sys.platform != "win32":
            try:
                os.chown(path, -1, original.st_gid)
            except OSError:
                mode &= ~0o070
        path.chmod(mode)

    # Ending

    def require_open(self) -> None:
        if self.inherited:
            raise TransactionError(
                f"{self.path} was opened before this process was forked. Call connect() in this "
                "process: each needs a database object of its own."
            )
        if self.locks.file.closed:
            raise closed_error()

    def close(self) -> None:
        if self.inherited:
            return
        with self._accessing:
            self._disconnect()
            if self._has_journal:
                self._has_journal = False
                with contextlib.suppress(OSError, StorageError):  # a zeroed journal is harmless
                    is_idle = self.locks.take(PAGES, exclusive=True) and not self._is_gone()
                    if is_idle and not self._has_crashed_commit():
                        os.unlink(f"{self._real_path}-journal")
            self.locks.close()

    def __del__(self) -> None:
        if hasattr(self, "locks"):
            self.close()

    def disown(self) -> None:
        """In a forked child: leave the locks, and any commit under way, to the parent."""
        self.inherited = True
        self.locks.file.close()
        # Never freed, as closing one would roll back what another thread was committing.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._connections))

    # Failures

    def require_in_place(self) -> None:
        """A commit needs its journal beside the file, and a name that leads to the file."""
        if self._is_gone():
            raise self.gone_error()

    def _is_gone(self) -> bool:
        try:
            return self._opened is not None and not os.path.samestat(
                self._opened, os.stat(self._real_path)
            )
        except OSError:
            return True

    def gone_error(self) -> StorageError:
        return StorageError(
            f"{self.path} was deleted, moved or replaced while it was open. {_NOT_SAVED} "
            "Close the database, and open it again."
        )

    @contextlib.contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:  # the last, a damaged name
            raise self.explain(error) from None

    def explain(self, error: Exception) -> Error:
        """The cause of a SQLite failure, and the next step."""
        if self._is_gone():
            return self.gone_error()
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if getattr(error, "errno", None) in (errno.EACCES, errno.EPERM, errno.EROFS):
            code = sqlite3.SQLITE_PERM
        match code:
            case sqlite3.SQLITE_FULL:
                advice = f"{_NOT_SAVED} Free some disk space and try again."
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                advice = "Check that the file and its folder can be read and written."
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                advice = f"The file is damaged. {RESTORE_ADVICE}"
            case _ if getattr(error, "errno", None) in _NO_LOCKS:
                advice = "minigds needs file locks: use a local disk, on Linux, macOS or Windows."
            case _ if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_FSYNC:
                advice = "The disk may or may not have kept this commit. Run `minigds check`."
            case _:
                advice = f"{_NOT_SAVED} Check the disk's free space, and run `minigds check`."
        return StorageError(f"Cannot use {self.path}: {error}. {advice}")


_FILES: weakref.WeakSet[DatabaseFile] = weakref.WeakSet()


def _disown_all() -> None:
    for file in _FILES:
        file.disown()


@atexit.register
def _close_all() -> None:
    for file in list(_FILES):
        file.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)


def closed_error() -> TransactionError:
    return TransactionError("The database is closed. Call connect() again.")


def lock_timeout_error(seconds: float) -> LockTimeoutError:
    return LockTimeoutError(
        f"Another transaction has been writing for over {seconds:g} s. Commit it or roll it back, "
        "try again later, or raise `lock_timeout`."
    )
