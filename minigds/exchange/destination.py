"""Writing a file or a folder so that it appears whole or not at all, and stays private."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from minigds.errors import ArgumentError, ProcedureError
from minigds.store.file.privacy import make_as_private
from minigds.store.file.recovery import SUFFIXES


def export_path(name: str, folder: Path | None) -> Path:
    """The file inside the export folder that a query's `file:` URL or plain name stands for."""
    if folder is None:
        raise ProcedureError(
            "Export to files is not enabled. Pass `export_dir` to connect(), or `--export-dir` on "
            "the command line. To get the text instead, give null as the file, and `stream: true`."
        )
    plain = re.sub(r"(?i)^file:(//localhost(?=/))?/*", "/", name)
    given = Path(plain if plain == name else unquote(plain))
    try:
        whole = given.is_absolute() and given.resolve().is_relative_to(folder)
        path = (given if whole else folder / given.relative_to(given.anchor)).resolve()
    except (OSError, RuntimeError, ValueError) as error:  # too long, a loop of links, a NUL
        raise ProcedureError(f"{name!r} cannot be a file's name: {error}.") from None
    if "://" in plain or not path.parent.is_relative_to(folder):
        raise ProcedureError(
            f"{name!r} leads out of the export folder {folder}. Name a file in it."
        )
    if path.suffix.lower() in (".py", ".pyc", ".pth"):
        raise ProcedureError(f"A query may not write Python code, as {name!r} would be. Rename it.")
    return path


def check_destination(path: Path, is_folder: bool, overwrite: bool, database: Path | None) -> None:
    if not path.parent.is_dir():
        raise ArgumentError(f"The folder {path.parent} does not exist. Create it first.")
    for file in (Path(f"{database}{suffix}") for suffix in ("", *SUFFIXES) if database):
        if path.resolve() == file.resolve() or (
            path.exists() and file.exists() and path.samefile(file)
        ):
            raise ArgumentError(f"{path} is the database itself. Name another output.")
    if not path.exists():
        return
    if not (path.is_dir() if is_folder else path.is_file()):
        wanted = "a folder" if is_folder else "a plain file"
        raise ArgumentError(f"{path} is not {wanted}. Name another output.")
    if not overwrite and not (is_folder and not any(path.iterdir())):
        raise ArgumentError(f"{path} exists. Pass --force to replace it, or name another with -o.")


@contextlib.contextmanager
def staged(path: Path, is_folder: bool, overwrite: bool, database: Path | None) -> Iterator[Path]:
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
