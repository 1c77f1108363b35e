"""The redo log, in the table `recent`: one record for each small commit since the last checkpoint.

A commit through SQLite's rollback journal needs four syncs, and a redo record one. A record
overwrites whole sectors of a preallocated table, and a disk writes a sector whole or not at all.
So a record that lacks a sector is a torn write that was never acknowledged, whereas a sector with a
wrong checksum is damage. Any larger commit is a checkpoint: it moves the records into segments.
"""

from __future__ import annotations

import json
import sqlite3
import struct
import zlib
from typing import NamedTuple

from minigds.store.file.damage import damage
from minigds.store.graph import Graph
from minigds.store.state import Edit, State
from minigds.values.types import Structured, Value

_ROWS = 12  # each has a page to itself, and ends where that page does
_PAGE_SIZE = (4096).to_bytes(2)  # as the header gives it; with any other, rows straddle sectors
_SECTOR = 512
_SECTORS_IN_ROW = 7
_ROW_BYTES = _SECTORS_IN_ROW * _SECTOR
_HEADER = struct.Struct(">QII")  # the commit, and the length and checksum of its whole record
_TEXT_BYTES = _SECTOR - 4 - _HEADER.size
_MOST_VALUES = 200


class Record(NamedTuple):
    sectors: bytes
    edits: dict[int, Edit]  # by the column's id


def create(connection: sqlite3.Connection, schema: str) -> None:
    connection.execute(f"CREATE TABLE {schema}.recent (id INTEGER PRIMARY KEY, data BLOB)")
    blank = _sector(_HEADER.pack(0, 0, 0), b"") * _SECTORS_IN_ROW
    connection.executemany("INSERT INTO recent VALUES (?, ?)", ((n, blank) for n in range(_ROWS)))


def _sector(header: bytes, text: bytes) -> bytes:
    content = header + text.ljust(_TEXT_BYTES)
    return zlib.crc32(content).to_bytes(4) + content


def record_of(graph: Graph) -> Record | None:
    """None if the commit adds a name or changes the schema, or does not fit in the log."""
    state, base = graph.state, graph.base
    names = (len(state.versions), state.type_codes, state.schema)
    if base.header[16:18] != _PAGE_SIZE:  # another program has rebuilt the file
        return None
    if names != (len(base.versions), base.type_codes, base.schema):
        return None
    if sum(changes.count for changes in graph.changes.values()) > _MOST_VALUES:
        return None
    edits = {}
    for key, version, changes in graph.changed():
        ids = changes.id_list()
        edits[version.id] = Edit(state.commit, ids, list(map(graph.column_at(key, ids).get, ids)))
    columns = [(column_id, edit.ids, edit.values) for column_id, edit in edits.items()]
    try:
        text = _to_json([state.next_node_id, state.next_relationship_id, columns]).encode()
    except TypeError:  # a byte array
        return None
    header = _HEADER.pack(state.commit, len(text), zlib.crc32(text))
    starts = range(0, len(text), _TEXT_BYTES)
    if base.redo_bytes + len(starts) * _SECTOR > _ROWS * _ROW_BYTES:
        return None
    return Record(b"".join(_sector(header, text[at : at + _TEXT_BYTES]) for at in starts), edits)


def _tagged(value: Value) -> dict[str, str]:
    if not isinstance(value, Structured):
        raise TypeError
    return {value.type_name: value.stored()}


def _untagged(tagged: dict[str, str]) -> Value:
    ((name, text),) = tagged.items()
    return Structured.by_type_name[name].from_stored(text)


_to_json = json.JSONEncoder(separators=(",", ":"), default=_tagged).encode
_from_json = json.JSONDecoder(object_hook=_untagged).decode


def write(connection: sqlite3.Connection, graph: Graph, record: Record) -> None:
    """Write the record on a connection that keeps no journal. The caller commits it."""
    connection.execute("BEGIN")
    position, left = graph.base.redo_bytes, record.sectors
    while left:
        row, within = divmod(position, _ROW_BYTES)
        part, left = left[: _ROW_BYTES - within], left[_ROW_BYTES - within :]
        with connection.blobopen("recent", "data", row) as blob:
            blob.seek(within)
            blob.write(part)
        position += len(part)
    graph.state.redo_bytes = position
    for key, version, _ in graph.changed():
        before = graph.base.versions[key]
        version.stored, version.segment_count = before.stored, before.segment_count
        version.edits = (*before.edits, record.edits[version.id])


def replay(connection: sqlite3.Connection, state: State) -> dict[int, list[Edit]]:
    """Roll the state forward through the log, and give the edits by column id."""
    rows = [row for (row,) in connection.execute("SELECT data FROM recent ORDER BY id").fetchall()]
    if [isinstance(row, bytes) and len(row) for row in rows] != [_ROW_BYTES] * _ROWS:
        raise damage("its table `recent` has lost a row")
    sectors = [row[at : at + _SECTOR] for row in rows for at in range(0, _ROW_BYTES, _SECTOR)]
    if any(zlib.crc32(sector[4:]).to_bytes(4) != sector[:4] for sector in sectors):
        raise damage("its table `recent` fails its check")
    edits: dict[int, list[Edit]] = {}
    position = 0
    while position < len(sectors):
        commit, length, checksum = _HEADER.unpack_from(sectors[position], 4)
        parts = sectors[position : position - (-length // _TEXT_BYTES)]
        text = b"".join(part[-_TEXT_BYTES:] for part in parts)[:length]
        if commit != state.commit + 1 or zlib.crc32(text) != checksum:
            break
        state.next_node_id, state.next_relationship_id, columns = _from_json(text.decode())
        for column_id, ids, values in columns:
            edits.setdefault(column_id, []).append(Edit(commit, ids, values))
        state.commit, position = commit, position + len(parts)
    if any(_HEADER.unpack_from(sector, 4)[0] > state.commit + 1 for sector in sectors[position:]):
        raise damage("its table `recent` has lost a commit")
    state.redo_bytes = position * _SECTOR
    return edits
