"""Copying a live database to a new file, and putting such a copy back."""

from __future__ import annotations

import contextlib
import io
import itertools
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from minigds.errors import ArgumentError
from minigds.store.checking import Checked, check
from minigds.store.file import recovery
from minigds.store.file.locks import OPEN, PAGES, Locks
from minigds.store.store import Store


class Restored(NamedTuple):
    nodes: int
    relationships: int
    replaced: Path | None  # where the file that was there is kept


def back_up(store: Store, destination: Path) -> Checked:
    for taken in _files_of(destination):
        raise ArgumentError(f"{taken} exists already. Choose another name, or delete it first.")
    with _checked_copy(store, destination) as (draft, checked):
        draft.rename(destination)
    return checked


def restore(backup: Path, destination: Path) -> Restored:
    """What was at the destination is set aside with its logs, so nothing is lost."""
    destination = Path(os.path.realpath(destination))
    if destination.is_dir():
        raise ArgumentError(f"{destination} is a folder. Name a database file.")
    with contextlib.closing(Store(backup, read_only=True, lock_timeout=10)) as store:
        if destination.exists() and destination.samefile(backup):
            raise ArgumentError(f"{backup} is the database itself. Name a backup of it.")
        with _checked_copy(store, destination) as (draft, checked), _unused(destination):
            names = (Path(f"{destination}.replaced-{n}") for n in itertools.count(1))
            aside = next(name for name in names if not _files_of(name))
            if destination.exists():  # no more readable than either
                draft.chmod(draft.stat().st_mode & destination.stat().st_mode | 0o600)
            for file in _files_of(destination):
                file.rename(f"{aside}{file.name.removeprefix(destination.name)}")
            draft.rename(destination)
    return Restored(*checked, aside if aside.exists() else None)


def _files_of(database: Path) -> list[Path]:
    files = (Path(f"{database}{suffix}") for suffix in ("", *recovery.SUFFIXES))
    return [file for file in files if file.exists()]


@contextlib.contextmanager
def _checked_copy(store: Store, destination: Path) -> Iterator[tuple[Path, Checked]]:
    """A draft near the destination, to be given its name now that it is whole and checked."""
    store.require_open()
    if store.file is None:
        raise ArgumentError("A database in memory has no file to copy. Open it with a path.")
    if not destination.parent.is_dir():
        raise ArgumentError(f"The folder {destination.parent} does not exist. Create it first.")
    with store.file.failures(), tempfile.TemporaryDirectory(dir=destination.parent) as folder:
        draft = Path(folder, destination.name)
        store.file.copy_to(draft)
        with contextlib.closing(Store(draft, read_only=True, lock_timeout=0)) as copy:
            checked = check(copy)
        yield draft, checked
        recovery.sync_folder(destination.parent)


@contextlib.contextmanager
def _unused(database: Path) -> Iterator[None]:
    if not database.exists():
        yield
        return
    with contextlib.closing(Locks(io.FileIO(database, "r+"))) as locks:
        if not (locks.take(OPEN, exclusive=True) and locks.take(PAGES, exclusive=True)):
            raise ArgumentError(f"{database} is open. Close it everywhere, and then restore it.")
        if sys.platform == "win32":
            locks.close()  # Windows renames no file that is open, which protects it as well
        yield
