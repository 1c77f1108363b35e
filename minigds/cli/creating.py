"""A script that only reads creates no database, as its name is then likely to be a typing slip."""

from __future__ import annotations

from pathlib import Path

import click

from minigds.cli.script import entries, read_script
from minigds.database import Database, connect
from minigds.errors import ArgumentError, Error, did_you_mean


def require_file_or_write(database: Path | None, script: str, source: Path | None) -> None:
    if database is None or str(database) == ":memory:" or database.expanduser().exists():
        return
    if click.get_current_context().params.get("plugins"):
        return  # only running them would tell what writes
    if database.expanduser().parent.is_dir() and not _writes(script, source, set(), connect()):
        neighbours = (file.name for file in database.parent.glob(f"*{database.suffix}"))
        raise ArgumentError(
            f"There is no database at {database}, and the script only reads, so none was "
            f"created.{did_you_mean(database.name, neighbours) or ' Check the name.'}"
        )


def _writes(script: str, source: Path | None, seen: set[Path], scratch: Database) -> bool:
    for entry in entries(script):
        if entry.command == "source":
            path = (source.parent if source else Path()) / Path(
                entry.text.strip("'\"")
            ).expanduser()
            if path.is_file() and path.resolve() not in seen:
                seen.add(path.resolve())
                if _writes(read_script(path), path, seen, scratch):
                    return True
        elif entry.command in (None, "auto"):
            try:
                if scratch.shared.prepare(entry.text).writes:
                    return True
            except Error as error:  # the script would end here, before any write
                error.point_into(script, entry.start)
                if source is not None:
                    error.add_note(f"In {source}.")
                raise
    return False
