"""Writing a file or a folder so that it appears whole or not at all, and stays private."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from minigds.errors import ArgumentError
from minigds.store.file.privacy import make_as_private
from minigds.store.file.recovery import SUFFIXES


def check_destination(path: Path, is_folder: bool, overwrite: bool, database: Path) -> None:
    if not path.parent.is_dir():
        raise ArgumentError(f"The folder {path.parent} does not exist. Create it first.")
    if not path.exists():
        return
    own = (Path(f"{database}{suffix}") for suffix in ("", *SUFFIXES))
    if any(file.exists() and path.samefile(file) for file in own):
        raise ArgumentError(f"{path} is the database itself. Name another output with -o.")
    if not (path.is_dir() if is_folder else path.is_file()):
        wanted = "a folder" if is_folder else "a plain file"
        raise ArgumentError(f"{path} is not {wanted}. Name another output with -o.")
    if not overwrite and not (is_folder and not any(path.iterdir())):
        raise ArgumentError(f"{path} exists. Pass --force to replace it, or name another with -o.")


@contextlib.contextmanager
def staged(path: Path, is_folder: bool, overwrite: bool, database: Path) -> Iterator[Path]:
    """Yield a temporary path, renamed to `path` on success. A folder keeps its other files."""
    check_destination(path, is_folder, overwrite, database)
    final = path.resolve()
    beside = final if final.is_dir() else final.parent
    with tempfile.TemporaryDirectory(prefix=".minigds-", dir=beside) as scratch:
        draft = Path(scratch, "export")
        if is_folder:
            draft.mkdir()
        yield draft
        for file in draft.iterdir() if is_folder else ():
            make_as_private(file, database, final / file.name)
        make_as_private(draft, database, final)
        moves = [(draft, final)]
        if is_folder and final.is_dir():
            moves = [(file, final / file.name) for file in draft.iterdir()]
        for _, target in moves:  # one may have appeared meanwhile
            check_destination(target, is_folder and target == final, overwrite, database)
        for file, target in moves:
            os.replace(file, target)
