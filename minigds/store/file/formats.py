"""What a file's header says it is, and bringing an empty or older file to the present format.

Plain SQL, as importing sqlite-utils imports pandas, which doubles the time of a small job.
"""

from __future__ import annotations

import os
import sqlite3
from pathlib import Path

from minigds.errors import StorageError
from minigds.store.file import recovery, tables
from minigds.store.file.damage import RESTORE_ADVICE

APPLICATION_ID = b"mGDS"
FORMAT_VERSION = 2


def _version(header: bytes) -> int:
    return int.from_bytes(header[60:64])


def is_older(header: bytes) -> bool:
    return _version(header) < FORMAT_VERSION


def is_current(header: bytes) -> bool:
    return _version(header) == FORMAT_VERSION and not recovery.uses_wal(header)


def lineage(header: bytes) -> bytes:
    """What tells databases apart: the journal mode and a random schema cookie."""
    return header[18:20] + header[40:44]


def start_lineage(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA schema_version = {int.from_bytes(os.urandom(4)) >> 2}")


def require_ours(path: Path, header: bytes, unless_blank: bool = False) -> None:
    """A blank header is that of a file whose creation has not finished."""
    if unless_blank and (not header or (not any(header) and Path(f"{path}-journal").exists())):
        return
    if not header.startswith(b"SQLite format 3\0"):
        raise StorageError(
            f"{path} is not a minigds database, and was left untouched. If it was one, it is "
            f"damaged. {RESTORE_ADVICE}"
        )
    if header[68:72] != APPLICATION_ID:
        raise StorageError(
            f"{path} is a SQLite file, but not a minigds database. It was left untouched. "
            "Choose another file name."
        )
    if _version(header) > FORMAT_VERSION:
        raise StorageError(
            f"{path} has format version {_version(header)}, and this minigds reads up to "
            f"{FORMAT_VERSION}. It was left untouched. Upgrade minigds to open it."
        )


def make_current(connection: sqlite3.Connection) -> None:
    """Each step is a transaction, so a crash leaves a file from which this can go on."""
    connection.execute("PRAGMA page_size = 4096")
    connection.execute("BEGIN")
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version < FORMAT_VERSION:
        is_new = not connection.execute("SELECT 1 FROM sqlite_master").fetchall()
        is_logged = connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        if is_new:
            tables.create(connection)
            connection.execute(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        tables.add_format_2(connection, "main")
        if is_new or is_logged:  # else recovery would take this step's journal as foreign
            start_lineage(connection)
    connection.commit()
    connection.execute("PRAGMA journal_mode = DELETE")  # moves a write-ahead log into the file


def begin_commit(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN")
    # This makes page 1 the journal's first, by which recovery tells whose journal it is.
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
