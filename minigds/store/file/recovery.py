"""Crash recovery: whether a rollback journal or write-ahead log (WAL) may be replayed.

SQLite replays whichever it finds under the right name, even over another file, and takes damage in
a write-ahead log for its end. https://sqlite.org/fileformat.html has the layouts.
"""

from __future__ import annotations

import os
import struct
import sys
from collections.abc import Iterator
from typing import BinaryIO

from minigds.errors import StorageError

SUFFIXES = ("-journal", "-wal", "-shm")

_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
_WAL_MAGIC = 0x377F0682
_STATE_PAGE = 2
_INTEGER_SIZES = (0, 1, 2, 3, 4, 6, 8)  # by serial type


def uses_wal(header: bytes) -> bool:
    """Format 1 does."""
    return header[18:19] == b"\2"


def has_wal(path: str) -> bool:
    return os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal") > 0


def sync_folder(folder: str | os.PathLike[str]) -> None:
    """Make a rename or a deletion in the folder outlast a power cut."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _foreign(path: str, suffix: str) -> StorageError:
    return StorageError(
        f"{path}{suffix} was left by a crash of another file than the present {path}, which it "
        "would damage. Both were left untouched. If the database was moved, move the log to match. "
        "If a backup was copied here, delete the log; `minigds restore` does both steps safely."
    )


def has_unfinished_commit(path: str, header: bytes) -> bool:
    """Whether there is a journal to roll back. One of another file is an error."""
    try:
        with open(f"{path}-journal", "rb", buffering=0) as journal:
            start = journal.read(28)
            if len(start) < 28 or not start.startswith(_JOURNAL_MAGIC):
                return False
            pages_before, sector_size = struct.unpack_from(">II", start, 16)
            journal.seek(sector_size)
            record = journal.read(104)
    except FileNotFoundError:
        return False
    # A commit adds one to the change counter, and an upgrade two to the schema cookie.
    counter, cookie = struct.unpack_from(">I12xI", header.ljust(100, b"\0"), 24)
    if not pages_before:
        belongs = counter <= 1
    elif len(record) == 104 and int.from_bytes(record[:4]) == 1:  # ours save page 1 first
        old_counter, old_cookie = struct.unpack_from(">I12xI", record, 28)
        belongs = bool(header) and counter - old_counter in (0, 1) and 0 <= cookie - old_cookie <= 2
    else:
        belongs = True
    if not belongs:
        raise _foreign(path, "-journal")
    return True


def verify_wal(path: str, header: bytes) -> None:
    """Refuse a write-ahead log that is another file's, or has lost acknowledged commits."""
    if not has_wal(path):
        return
    if not uses_wal(header):
        raise _foreign(path, "-wal")
    page_size = int.from_bytes(header[16:18])
    with open(path, "rb") as database:
        database.seek((_STATE_PAGE - 1) * page_size)
        stored = _commit_number(database.read(page_size))
    logged, lost = [], 0
    with open(f"{path}-wal", "rb") as log:
        for intact, number, ends_commit, page in _frames(log, page_size):
            if not intact:
                lost += ends_commit
            elif number == _STATE_PAGE:
                logged.append(_commit_number(page))
    if lost > 1:  # the last may have been cut short by the crash, and never acknowledged
        raise StorageError(
            f"{path}-wal is damaged, and {lost} commits in it cannot be read. It was left "
            "untouched. Put a backup in place with `minigds restore`, or move the log away to "
            "open the database without its commits."
        )
    if logged and not logged[0] - 1 <= stored <= logged[-1]:
        raise _foreign(path, "-wal")


def _frames(log: BinaryIO, page_size: int) -> Iterator[tuple[bool, int, bool, bytes]]:
    """Each frame as (SQLite would read it, page number, it ends a commit, page)."""
    header = log.read(32).ljust(32, b"\0")
    order = ">" if header[3] & 1 else "<"
    sums = _checksum(order, header[:24], (0, 0))
    intact = sound_header = int.from_bytes(header[:4]) & ~1 == _WAL_MAGIC and (
        sums == struct.unpack_from(">II", header, 24)
    )
    while len(frame := log.read(24 + page_size)) == 24 + page_size:
        number, size_after, salt, *expected = struct.unpack_from(">II8sII", frame)
        is_current = salt == header[16:24] or not sound_header  # else it is from an earlier round
        if intact:
            sums = _checksum(order, frame[:8] + frame[24:], sums)
            intact = is_current and list(sums) == expected
        yield intact, number, is_current and size_after > 0, frame[24:]


def _checksum(order: str, data: bytes, sums: tuple[int, int]) -> tuple[int, int]:
    first, second = sums
    for even, odd in struct.iter_unpack(f"{order}II", data):
        first = (first + even + second) & 0xFFFFFFFF
        second = (second + odd + first) & 0xFFFFFFFF
    return first, second


def _commit_number(page: bytes) -> int:
    """The first field of the only row on the page of the table `state`, or -1 if it is damaged."""
    try:
        at = int.from_bytes(page[8:10])
        for _ in ("size", "rowid"):
            while page[at] & 0x80:
                at += 1
            at += 1
        value, serial_type = at + page[at], page[at + 1]
        if serial_type in (8, 9):
            return serial_type - 8
        return int.from_bytes(page[value : value + _INTEGER_SIZES[serial_type]])
    except IndexError:
        return -1
