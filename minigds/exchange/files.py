"""Reading a table from a file of any kind."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from minigds.errors import did_you_mean, listing
from minigds.exchange.frames import arrow_table, record_table, typed_table
from minigds.exchange.table import Options, Table, normalised
from minigds.io.errors import cannot_load
from minigds.io.sources import open_path
from minigds.jobs import Job
from minigds.store.file.database_file import sqlite_uri

if TYPE_CHECKING:
    import sqlite_utils

_BY_START = {b"SQLite format 3\0": "sqlite", b"PAR1": "parquet"}
_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".graphml", ".xml"), "graphml"),
    ".gml": "gml",
    ".parquet": "parquet",
    ".cypher": "cypher",
}


def locate(text: str) -> tuple[Path, str | None]:
    """The file, and the table that `shop.db:people` names in it."""
    path = Path(text).expanduser()
    file, _, table = text.rpartition(":")
    if not path.exists() and file and Path(file).expanduser().is_file():
        return Path(file).expanduser(), table
    if not path.exists():
        beside = [other.name for other in path.parent.glob("*")]
        raise cannot_load(text, f"there is no such file.{did_you_mean(path.name, beside)}")
    if not path.is_file() and not path.is_dir():
        raise cannot_load(text, "it is a pipe or a device. Save its contents to a file first.")
    return path, None


def format_of(path: Path) -> str:
    if path.is_dir():
        return "parquet"
    with open_path(path) as source:
        start = source.read(16)
    suffix = Path(path.name.lower().removesuffix(".gz").removesuffix(".zip")).suffix
    by_start = (kind for magic, kind in _BY_START.items() if start.startswith(magic))
    return next(by_start, _BY_SUFFIX.get(suffix, "json" if start.startswith(b'{"') else "csv"))


def read_table(text: str, name: str, least_columns: int, options: Options, job: Job) -> Table:
    """`name` is the label or type that the rows will get."""
    path, part = locate(text)
    kind = format_of(path)
    if kind == "sqlite":
        return _sqlite_table(path, part, name)
    if part is not None:
        raise cannot_load(text, f"only a SQLite file has tables. Leave out `:{part}`.")
    if kind == "parquet":
        return arrow_table(text, read_parquet(path), lambda row: f"row {row + 1}")
    if kind == "json":
        return _json_table(path)
    if kind == "cypher":
        raise cannot_load(text, f"it is a script. Run it: minigds run {text} --db FILE")
    if kind != "csv":
        raise cannot_load(text, "it holds a whole graph. Name it with no option before it.")
    from minigds.exchange.delimited import read_delimited

    return read_delimited(path, least_columns, options, job)


def read_parquet(path: Path) -> pa.Table:
    from pyarrow import parquet

    try:
        table = parquet.read_table(path) if path.is_dir() else parquet.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise cannot_load(str(path), f"it is not Parquet, or is damaged ({error}).") from None
    return table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])


def read_text(path: Path) -> str:
    with open_path(path) as source:
        data = source.read(-1)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise source.fault(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def _json_table(path: Path) -> Table:
    """An object on each line, or one array of objects."""
    text = read_text(path)
    is_array = text.lstrip().startswith("[")
    records: list[Any] = []
    lines: list[int] = []
    for number, line in enumerate([text] if is_array else text.split("\n"), 1):
        if line.strip():
            try:
                records.append(json.loads(line))
            except (ValueError, RecursionError) as error:
                number += getattr(error, "lineno", 1) - 1
                raise cannot_load(
                    str(path),
                    f"line {number} is not JSON ({getattr(error, 'msg', error)}). "
                    "Write one whole object on each line.",
                ) from None
            lines.append(number)
    records = records[0] if is_array else records

    def row_name(row: int) -> str:
        return f"item {row + 1}" if is_array else f"line {lines[row]}"

    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise cannot_load(str(path), f'{row_name(row)} is no object. Write it as {{"id": 1}}.')
    return record_table(str(path), records, row_name)


@contextlib.contextmanager
def open_sqlite(path: Path) -> Iterator[sqlite_utils.Database]:
    import sqlite_utils

    try:
        uri = f"{sqlite_uri(path.resolve())}?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as connection:
            yield sqlite_utils.Database(connection)
    except sqlite3.Error as error:
        raise cannot_load(str(path), f"SQLite cannot read it ({error}).") from None


def sqlite_columns(database: sqlite_utils.Database, table: str) -> dict[str, list[Any]]:
    cursor = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
    rows = cursor.fetchall()
    return {d[0]: [row[index] for row in rows] for index, d in enumerate(cursor.description)}


def _sqlite_table(path: Path, part: str | None, name: str) -> Table:
    with open_sqlite(path) as database:
        tables = [table for table in database.table_names() if not table.startswith("sqlite_")]
        known = tables + database.view_names()
        if {"segments", "schema_rules"} <= set(tables):
            raise cannot_load(
                str(path), f"it is a minigds database. First run: minigds export {path} --to sqlite"
            )
        alike = [table for table in known if normalised(table) == normalised(part or name)]
        found = part if part in known else alike[0] if alike else None
        if found is None and (part or len(known) != 1):
            raise cannot_load(
                str(path), f"name one of its tables, as in `{path}:TABLE`. It has {listing(known)}."
            )
        found = found or known[0]
        columns = sqlite_columns(database, found)
        size = len(next(iter(columns.values())))
        table = typed_table(f"{path}:{found}", [*columns.items()], size, lambda r: f"row {r + 1}")
        keys = [column.name for column in database[found].columns if column.is_pk]
    table.primary_key = keys[0] if len(keys) == 1 else None
    return table
