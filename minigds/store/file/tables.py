"""The file's tables: reading a state and its columns, and writing a transaction's changes.

SQLite notices neither a flipped bit nor a lost row, so every row carries a checksum, and every
table is counted by the one above it.

A snapshot loads its columns when it needs them, perhaps many commits later. So a commit keeps, in
`superseded`, the segments that it replaces and that some open snapshot can see.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from minigds.store.file import redo, segments
from minigds.store.file.damage import damage
from minigds.store.graph import Graph
from minigds.store.lsm.column import Column
from minigds.store.lsm.run import Run, merge_runs
from minigds.store.state import Slot, State
from minigds.values.arrays import Array, as_array
from minigds.values.types import MAX_INTEGER
from minigds.values.vectors import Constant, Plain

_TABLES = (
    "state (commit_number INTEGER, next_node_id INTEGER, next_relationship_id INTEGER, "
    "column_count INTEGER, relationship_types TEXT, schema_rules TEXT, crc32 INTEGER)",
    "columns (id INTEGER PRIMARY KEY, kind TEXT, name TEXT, commit_number INTEGER, "
    "segment_count INTEGER, crc32 INTEGER)",
    "segments (column_id INTEGER, first_id INTEGER, last_id INTEGER, commit_number INTEGER, "
    "crc32 INTEGER, data BLOB, PRIMARY KEY (column_id, first_id))",
)

IsRead: TypeAlias = Callable[[int, int], bool]
"""Whether anyone is reading a commit from the first number up to the second."""


def create(connection: sqlite3.Connection) -> None:
    for table in _TABLES:
        connection.execute(f"CREATE TABLE {table}")
    _write_state(connection, State())


def add_format_2(connection: sqlite3.Connection, schema: str) -> None:
    redo.create(connection, schema)
    connection.execute(
        f"CREATE TABLE {schema}.superseded (until_commit INTEGER, column_id INTEGER, "
        "first_id INTEGER, last_id INTEGER, commit_number INTEGER, crc32 INTEGER, data BLOB, "
        "PRIMARY KEY (column_id, first_id, commit_number))"
    )


def _checksum(*fields: object) -> int:
    return zlib.crc32("|".join(map(str, fields)).encode())


def _segment_rows(
    connection: sqlite3.Connection, fields: str, slot: Slot, after: int, up_to: int
) -> sqlite3.Cursor:
    """The segments of the slot's version of its column that these commits wrote."""
    where = "column_id = :column AND commit_number > :after AND commit_number <= :up_to"
    return connection.execute(
        f"SELECT {fields} FROM segments WHERE {where} UNION ALL "
        f"SELECT {fields} FROM superseded WHERE {where} AND until_commit > :version "
        "ORDER BY first_id",
        {"column": slot.id, "after": after, "up_to": up_to, "version": slot.stored},
    )


def read_state(connection: sqlite3.Connection, known: State) -> State:
    """The state that the connection sees. It shares every unchanged column with `known`."""
    *fields, checksum = connection.execute("SELECT * FROM state").fetchone() or [None]
    if checksum != _checksum(*fields):
        raise damage("its table `state` fails its check")
    *counters, column_count, types, rules = fields
    state = State(*counters)
    state.type_codes = {name: code for code, name in enumerate(json.loads(types))}
    state.schema = json.loads(rules)
    edits = redo.replay(connection, state)
    for *fields, checksum in connection.execute("SELECT * FROM columns ORDER BY id").fetchall():
        if checksum != _checksum(*fields):
            raise damage("its table `columns` fails its check")
        slot_id, kind, name, stored, segment_count = fields
        own = tuple(edits.get(slot_id, ()))
        commit = own[-1].commit if own else stored
        slot = known.slots.get((kind, name))
        if slot is None or slot.commit != commit:
            earlier = slot if slot is None or slot.column is not None else slot.earlier
            slot = Slot(slot_id, commit, None, earlier, segment_count, stored, own)
        state.slots[kind, name] = slot
    if len(state.slots) != column_count:
        raise damage("its table `columns` has lost a row")
    return state


def read_column(connection: sqlite3.Connection, slot: Slot) -> Column:
    """Load a column; if an earlier version is loaded, only the segments written since."""
    earlier = slot.earlier
    if earlier is None or earlier.column is None:
        runs = _read_segments(connection, slot, after_commit=0, count=slot.segment_count)
        run = merge_runs(list(_each_edited(runs, slot)) if slot.edits else runs)
        return Column((run,) if run.size else ())
    column = earlier.column.fork()
    if slot.stored <= earlier.commit:
        return _edited(column, slot, earlier.commit)
    kept = _segment_rows(connection, "first_id, last_id + 1", slot, 0, earlier.commit).fetchall()
    edges = [0, *itertools.chain.from_iterable(kept), MAX_INTEGER]
    for first, stop in zip(edges[::2], edges[1::2], strict=True):
        if first < stop and (stale := earlier.column.between(first, stop)).size:
            column.put(stale.ids(), Constant(None, stale.size))
    count = slot.segment_count - len(kept)
    fresh = merge_runs(_read_segments(connection, slot, earlier.commit, count))
    column.put(fresh.ids(), fresh.values)
    return _edited(column, slot, earlier.commit)


def _each_edited(runs: list[Run], slot: Slot) -> Iterator[Run]:
    """Segment by segment, so that a few edits do not cost a sort of the whole column."""
    latest = {
        i: value for _, ids, values in slot.edits for i, value in zip(ids, values, strict=True)
    }
    edits = Run.of(as_array(list(latest)), Plain(list(latest.values())))
    start = 0
    for run in runs:
        stop = edits.rank(run.stop)
        yield run if start == stop else merge_runs([run, edits.slice(start, stop)]).without_nulls()
        start = stop
    yield edits.slice(start, edits.size).without_nulls()


def _edited(column: Column, slot: Slot, after_commit: int) -> Column:
    for commit, ids, values in slot.edits:
        if commit > after_commit:
            column.put(ids, Plain(values))
    column.settle()
    return column


def _read_segments(
    connection: sqlite3.Connection, slot: Slot, after_commit: int, count: int
) -> list[Run]:
    fields = "column_id, first_id, last_id, commit_number, crc32, data"
    runs: list[Run] = []
    with contextlib.closing(
        _segment_rows(connection, fields, slot, after_commit, slot.stored)
    ) as rows:
        for *place, checksum, data in rows:
            intact = isinstance(data, bytes) and zlib.crc32(data, _checksum(*place)) == checksum
            if not intact or (runs and runs[-1].stop > place[1]):
                raise damage(f"the segment of column {slot.id} at id {place[1]} fails its check")
            runs.append(segments.decode(place[1], data))
    if len(runs) != count:
        raise damage(f"column {slot.id} has lost a segment")
    return runs


def write_changes(connection: sqlite3.Connection, graph: Graph, is_read: IsRead) -> None:
    _write_state(connection, graph.state)
    lives = connection.execute("SELECT DISTINCT commit_number, until_commit FROM superseded")
    for life in lives.fetchall():
        if not all(isinstance(commit, int) and 0 <= commit <= graph.base.commit for commit in life):
            raise damage("its table `superseded` has a row of no commit")
        if not is_read(*life):
            connection.execute(
                "DELETE FROM superseded WHERE commit_number = ? AND until_commit = ?", life
            )
    for key, slot, changes in graph.changed():
        before = graph.base.slots.get(key)
        slot.stored, slot.segment_count = slot.commit, before.segment_count if before else 0
        for first, stop in _ranges_to_rewrite(connection, slot.id, changes.stretches()):
            _remove(connection, slot, first, stop, is_read)
            _insert(connection, slot, graph.column(key).between(first, stop))
        row = (slot.id, *key, slot.commit, slot.segment_count)
        connection.execute(
            "REPLACE INTO columns VALUES (?, ?, ?, ?, ?, ?)", (*row, _checksum(*row))
        )
    graph.state.recent_bytes = 0


def _write_state(connection: sqlite3.Connection, state: State) -> None:
    counters = (state.commit, state.next_node_id, state.next_relationship_id, len(state.slots))
    row = (*counters, json.dumps(list(state.type_codes)), json.dumps(state.schema))
    connection.execute("DELETE FROM state")
    connection.execute("INSERT INTO state VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, _checksum(*row)))


def _remove(
    connection: sqlite3.Connection, slot: Slot, first: int, stop: int, is_read: IsRead
) -> None:
    rows = "FROM segments WHERE column_id = ? AND first_id >= ? AND first_id < ?"
    place = (slot.id, first, stop)
    if is_read(0, slot.commit):
        for (commit,) in connection.execute(
            f"SELECT DISTINCT commit_number {rows}", place
        ).fetchall():
            if isinstance(commit, int) and is_read(commit, slot.commit):
                connection.execute(
                    f"INSERT INTO superseded SELECT ?, * {rows} AND commit_number = ?",
                    (slot.commit, *place, commit),
                )
    slot.segment_count -= connection.execute(f"DELETE {rows}", place).rowcount


def _ranges_to_rewrite(
    connection: sqlite3.Connection, column_id: int, changed: list[Array]
) -> Iterator[tuple[int, int]]:
    """The id ranges of the segments that hold a change. A segment reaches up to the next one."""
    low, high = min(ids.item(0) for ids in changed), max(ids.item(-1) for ids in changed)
    rows = connection.execute(
        "SELECT first_id FROM segments WHERE column_id = :column AND first_id BETWEEN "
        "coalesce((SELECT max(first_id) FROM segments "
        "          WHERE column_id = :column AND first_id <= :low), 0) AND "
        "coalesce((SELECT min(first_id) FROM segments "
        "          WHERE column_id = :column AND first_id > :high), :high) ORDER BY first_id",
        {"column": column_id, "low": low, "high": high},
    )
    edges = [0, *(first_id for (first_id,) in rows), MAX_INTEGER]
    edge_array = as_array(edges)
    touched = np.diff(sum(ids.searchsorted(edge_array) for ids in changed)).tolist()
    place = 0
    for is_touched, stretch in itertools.groupby(touched, key=bool):
        count = len(list(stretch))
        if is_touched:
            yield edges[place], edges[place + count]
        place += count


def _insert(connection: sqlite3.Connection, slot: Slot, run: Run) -> None:
    for segment in segments.cut(run):
        data = memoryview(segments.encode(segment))
        place = (slot.id, segment.first, segment.stop - 1, slot.commit)
        row = (*place, zlib.crc32(data, _checksum(*place)), data)
        connection.execute("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", row)
        slot.segment_count += 1
