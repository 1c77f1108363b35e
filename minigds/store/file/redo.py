"""Small commits, which are noted in the table `recent` until a larger one moves them to segments.

A commit through the journal waits for the disk four times. A note waits once: it overwrites whole
sectors of a table that never changes shape, and a disk writes a sector whole or not at all. So a
note with a sector missing was never acknowledged, and a sector that fails its check is damaged.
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
_LABEL = struct.Struct(">QII")  # the commit, and the length and checksum of its whole note
_TEXT_BYTES = _SECTOR - 4 - _LABEL.size
_MOST_VALUES = 200


class Note(NamedTuple):
    sectors: bytes
    edits: dict[int, Edit]  # by the column's id


def create(connection: sqlite3.Connection, schema: str) -> None:
    connection.execute(f"CREATE TABLE {schema}.recent (id INTEGER PRIMARY KEY, data BLOB)")
    blank = _sector(_LABEL.pack(0, 0, 0), b"") * _SECTORS_IN_ROW
    connection.executemany("INSERT INTO recent VALUES (?, ?)", ((n, blank) for n in range(_ROWS)))


def _sector(label: bytes, text: bytes) -> bytes:
    content = label + text.ljust(_TEXT_BYTES)
    return zlib.crc32(content).to_bytes(4) + content


def note_of(graph: Graph) -> Note | None:
    """None if the commit brings a new name or rule, or does not fit."""
    state, base = graph.state, graph.base
    names = (len(state.slots), state.type_codes, state.schema)
    if base.header[16:18] != _PAGE_SIZE:  # another program has rebuilt the file
        return None
    if names != (len(base.slots), base.type_codes, base.schema):
        return None
    if sum(changes.count for changes in graph.changes.values()) > _MOST_VALUES:
        return None
    edits = {}
    for key, slot, changes in graph.changed():
        ids = changes.id_list()
        edits[slot.id] = Edit(state.commit, ids, list(map(graph.column(key).get, ids)))
    columns = [(column_id, edit.ids, edit.values) for column_id, edit in edits.items()]
    try:
        text = _to_json([state.next_node_id, state.next_relationship_id, columns]).encode()
    except TypeError:  # a byte array
        return None
    label = _LABEL.pack(state.commit, len(text), zlib.crc32(text))
    starts = range(0, len(text), _TEXT_BYTES)
    if base.recent_bytes + len(starts) * _SECTOR > _ROWS * _ROW_BYTES:
        return None
    return Note(b"".join(_sector(label, text[at : at + _TEXT_BYTES]) for at in starts), edits)


def _tagged(value: Value) -> dict[str, str]:
    if not isinstance(value, Structured):
        raise TypeError
    return {value.type_name: value.stored()}


def _untagged(tagged: dict[str, str]) -> Value:
    ((name, text),) = tagged.items()
    return Structured.by_type_name[name].from_stored(text)


_to_json = json.JSONEncoder(separators=(",", ":"), default=_tagged).encode
_from_json = json.JSONDecoder(object_hook=_untagged).decode


def write(connection: sqlite3.Connection, graph: Graph, note: Note) -> None:
    """Begin the commit, on a connection that keeps no journal."""
    connection.execute("BEGIN")
    place, left = graph.base.recent_bytes, note.sectors
    while left:
        row, offset = divmod(place, _ROW_BYTES)
        part, left = left[: _ROW_BYTES - offset], left[_ROW_BYTES - offset :]
        with connection.blobopen("recent", "data", row) as blob:
            blob.seek(offset)
            blob.write(part)
        place += len(part)
    graph.state.recent_bytes = place
    for key, slot, _ in graph.changed():
        before = graph.base.slots[key]
        slot.stored, slot.segment_count = before.stored, before.segment_count
        slot.edits = (*before.edits, note.edits[slot.id])


def replay(connection: sqlite3.Connection, state: State) -> dict[int, list[Edit]]:
    """Advance the state over the notes that follow it, and give their edits by the column's id."""
    rows = [row for (row,) in connection.execute("SELECT data FROM recent ORDER BY id").fetchall()]
    if [isinstance(row, bytes) and len(row) for row in rows] != [_ROW_BYTES] * _ROWS:
        raise damage("its table `recent` has lost a row")
    sectors = [row[at : at + _SECTOR] for row in rows for at in range(0, _ROW_BYTES, _SECTOR)]
    if any(zlib.crc32(sector[4:]).to_bytes(4) != sector[:4] for sector in sectors):
        raise damage("its table `recent` fails its check")
    edits: dict[int, list[Edit]] = {}
    place = 0
    while place < len(sectors):
        commit, length, checksum = _LABEL.unpack_from(sectors[place], 4)
        parts = sectors[place : place - (-length // _TEXT_BYTES)]
        text = b"".join(part[-_TEXT_BYTES:] for part in parts)[:length]
        if commit != state.commit + 1 or zlib.crc32(text) != checksum:
            break
        state.next_node_id, state.next_relationship_id, columns = _from_json(text.decode())
        for column_id, ids, values in columns:
            edits.setdefault(column_id, []).append(Edit(commit, ids, values))
        state.commit, place = commit, place + len(parts)
    if any(_LABEL.unpack_from(sector, 4)[0] > state.commit + 1 for sector in sectors[place:]):
        raise damage("its table `recent` has lost a commit")
    state.recent_bytes = place * _SECTOR
    return edits
