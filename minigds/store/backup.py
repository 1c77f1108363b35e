"""Copying a live database to a new file."""

from __future__ import annotations

import contextlib
import tempfile
from pathlib import Path

from minigds.errors import ArgumentError
from minigds.store.checking import Checked, check
from minigds.store.store import Store


def back_up(store: Store, destination: Path) -> Checked:
    """The copy takes its name only once it is whole, and has passed its check."""
    store.require_open()
    if store.file is None:
        raise ArgumentError("A database in memory has no file to copy. Open it with a path.")
    for taken in (destination, destination.with_name(f"{destination.name}-wal")):
        if taken.exists():
            raise ArgumentError(f"{taken} exists already. Choose another name, or delete it first.")
    if not destination.parent.is_dir():
        raise ArgumentError(f"The folder {destination.parent} does not exist. Create it first.")
    with store.file.failures(), tempfile.TemporaryDirectory(dir=destination.parent) as folder:
        draft = Path(folder, destination.name)
        store.file.copy_to(draft)
        with contextlib.closing(Store(draft, read_only=False, lock_timeout=0)) as copy:
            checked = check(copy)
        draft.rename(destination)
    return checked
