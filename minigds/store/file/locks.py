"""Byte-range locks on the database file, which belong to one open file description.

SQLite's own belong to the process: they vanish when it closes any descriptor of the file, and a
forked child believes that it has them. So SQLite runs without locks, and these are taken instead,
on the same bytes, which keeps other SQLite programs in step.
"""

from __future__ import annotations

import errno
import functools
import io
import os
import struct
import sys
import threading
from typing import TypeAlias

Span: TypeAlias = tuple[int, int]  # the first byte, and how many

_PENDING_BYTE = 1 << 30
QUEUE: Span = (_PENDING_BYTE, 1)  # held while waiting for PAGES, so that no one starves
WRITER: Span = (_PENDING_BYTE + 1, 1)  # held for the whole of a transaction that may write
PAGES: Span = (_PENDING_BYTE + 2, 510)  # shared while reading, and exclusive while committing
OPEN: Span = (_PENDING_BYTE + 512, 1)  # shared by all who have the file open
WRITER_QUEUE: Span = (_PENDING_BYTE + 513, 1)  # held while waiting for WRITER
_SNAPSHOTS = 1 << 62  # from here, a byte for each commit, shared by those who are reading it

if sys.platform == "win32":
    import ctypes
    import msvcrt

    _KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
    _LOCK_VIOLATION = 33

    def _call(function: str, descriptor: int, span: Span, *flags: int) -> bool:
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        overlapped = ctypes.create_string_buffer(struct.pack("PPQP", 0, 0, span[0], 0))
        return bool(getattr(_KERNEL, function)(handle, *flags, 0, span[1], 0, overlapped))

    def _lock(descriptor: int, span: Span, exclusive: bool) -> bool:
        taken = _call("LockFileEx", descriptor, span, 3 if exclusive else 1)  # 1: do not wait
        if not taken and ctypes.get_last_error() != _LOCK_VIOLATION:
            raise ctypes.WinError(ctypes.get_last_error())
        return taken

    def _unlock(descriptor: int, span: Span) -> None:
        _call("UnlockFileEx", descriptor, span)

    def _read(descriptor: int, size: int, offset: int) -> bytes:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, size)

    def _is_free(descriptor: int, span: Span, exclusive: bool) -> bool:
        if free := _lock(descriptor, span, exclusive):
            _unlock(descriptor, span)
        return free

else:
    import fcntl

    # F_OFD_SETLK and F_OFD_GETLK, which a Python built for older systems does not name. Any other
    # system gets a command that it rejects.
    _SET, _GET = {"linux": (37, 36), "darwin": (90, 92)}.get(sys.platform, (-1, -1))

    _read = os.pread

    @functools.lru_cache(maxsize=64)
    def _request(kind: int, span: Span) -> bytes:
        if sys.platform == "darwin":
            return struct.pack("qqihh", *span, 0, kind, 0)
        return struct.pack("hhqqi0q", kind, 0, *span, 0)

    def _lock(descriptor: int, span: Span, exclusive: bool) -> bool:
        kind = fcntl.F_WRLCK if exclusive else fcntl.F_RDLCK
        try:
            fcntl.fcntl(descriptor, _SET, _request(kind, span))
        except (BlockingIOError, PermissionError):
            return False
        return True

    def _unlock(descriptor: int, span: Span) -> None:
        fcntl.fcntl(descriptor, _SET, _request(fcntl.F_UNLCK, span))

    def _is_free(descriptor: int, span: Span, exclusive: bool) -> bool:
        request = _request(fcntl.F_WRLCK if exclusive else fcntl.F_RDLCK, span)
        found = fcntl.fcntl(descriptor, _GET, request)
        (kind,) = struct.unpack_from("h", found, 20 if sys.platform == "darwin" else 0)
        return bool(kind == fcntl.F_UNLCK)


class Locks:
    """No method waits, and each is safe to repeat. Threads share the locks that they take."""

    def __init__(self, file: io.FileIO) -> None:
        self.file = self._probe = file
        self._readers: dict[int, int] = {}  # the commit that each is reading
        self._held: dict[Span, bool] = {}  # whether each is exclusive
        self._changing = threading.RLock()  # the garbage collector may end a reader anywhere

    def take(self, span: Span, exclusive: bool) -> bool:
        with self._changing:
            # Windows counts locks, so one that was taken twice would outlast its release.
            if self._held.get(span) != exclusive:
                if not _lock(self.file.fileno(), span, exclusive):
                    return False
                self._held[span] = exclusive
            return True

    def release(self, *spans: Span) -> None:
        with self._changing:
            for span in () if self.file.closed else spans:
                self._held.pop(span, None)
                _unlock(self.file.fileno(), span)

    def require_enforced(self) -> None:
        """Some file systems grant every lock, or give it to the whole process. Hold OPEN first."""
        # It stays open, as closing it would drop the locks of any SQLite connection in the process.
        self._probe = io.FileIO(self.file.name)
        if _is_free(self._probe.fileno(), OPEN, exclusive=True):
            raise OSError(errno.ENOLCK, "Locks have no effect")

    def header(self) -> bytes:
        with self._changing:
            return _read(self.file.fileno(), 100, 0)

    def pin(self, reader: int, commit: int) -> bool:
        """Tell writers that a commit is being read. False if one may have missed that."""
        with self._changing:
            self._readers[reader] = commit
            # On Windows, probing a span that we hold would undo our exclusive lock on it.
            return self.take((_SNAPSHOTS + commit, 1), exclusive=False) and (
                PAGES in self._held or _is_free(self.file.fileno(), PAGES, exclusive=False)
            )

    def unpin(self, reader: int) -> None:
        if reader not in self._readers:
            return
        with self._changing:
            commit = self._readers.pop(reader, None)
            if commit is not None and commit not in self._readers.values():
                self.release((_SNAPSHOTS + commit, 1))

    def is_read(self, first: int, stop: int) -> bool:
        """Whether anyone is reading a commit from `first` up to `stop`."""
        with self._changing:
            if any(first <= commit < stop for commit in self._readers.copy().values()):
                return True
            span = (_SNAPSHOTS + first, stop - first)
            return first < stop and not _is_free(self.file.fileno(), span, exclusive=True)

    def close(self) -> None:
        with self._changing:
            self.file.close()
            self._probe.close()
