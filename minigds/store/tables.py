"""Reading a state and its columns from the file's tables, and writing a transaction's changes."""

from __future__ import annotations

import itertools
import json
import sqlite3
import zlib
from collections.abc import Iterator

import numpy as np

from minigds.errors import StorageError
from minigds.store import segments
from minigds.store.column import Column
from minigds.store.graph import Graph
from minigds.store.run import Run, merge_runs
from minigds.store.state import Slot, State
from minigds.values.arrays import Array
from minigds.values.types import MAX_INTEGER
from minigds.values.vectors import FEW_ROWS, Constant

_TINY = 1024  # bytes, and ids spanned
_MOST_TINY_SEGMENTS = 16


def read_state(connection: sqlite3.Connection, known: State) -> State:
    """The state that the connection sees. It shares every unchanged column with `known`."""
    counters = connection.execute("SELECT * FROM state").fetchone()
    if counters[0] == known.commit:
        return known
    state = State(*counters)
    for slot_id, kind, name, commit in connection.execute("SELECT * FROM columns ORDER BY id"):
        slot = known.slots.get((kind, name))
        if slot is None or slot.commit != commit:
            earlier = slot if slot is None or slot.column is not None else slot.earlier
            slot = Slot(slot_id, commit, earlier=earlier)
        state.slots[kind, name] = slot
    types = connection.execute("SELECT name, code FROM relationship_types ORDER BY code")
    state.type_codes = dict(types)
    rules = connection.execute("SELECT name, definition FROM schema_rules ORDER BY rowid")
    state.schema = {name: json.loads(definition) for name, definition in rules}
    return state


def read_column(connection: sqlite3.Connection, slot: Slot) -> Column:
    """Load a column; if an earlier version is loaded, only the segments written since."""
    earlier = slot.earlier
    if earlier is None or earlier.column is None:
        run = _read_segments(connection, slot.id, after_commit=0)
        return Column((run,) if run.size else ())
    column = earlier.column.fork()
    kept = connection.execute(
        "SELECT first_id, last_id + 1 FROM segments WHERE column_id = ? AND commit_number <= ? "
        "ORDER BY first_id",
        (slot.id, earlier.commit),
    )
    edges = [0, *itertools.chain.from_iterable(kept), MAX_INTEGER]
    for first, stop in zip(edges[::2], edges[1::2], strict=True):
        if first < stop and (stale := earlier.column.between(first, stop)).size:
            column.put(stale.ids(), Constant(None, stale.size))
    fresh = _read_segments(connection, slot.id, earlier.commit)
    column.put(fresh.ids(), fresh.values)
    return column


def _read_segments(connection: sqlite3.Connection, column_id: int, after_commit: int) -> Run:
    rows = connection.execute(
        "SELECT first_id, last_id, crc32, data FROM segments "
        "WHERE column_id = ? AND commit_number > ? ORDER BY first_id",
        (column_id, after_commit),
    )
    runs = []
    for first_id, last_id, checksum, data in rows:
        intact = isinstance(data, bytes) and zlib.crc32(data) == checksum
        run = segments.decode(first_id, data) if intact else None
        if run is None or (run.first, run.stop) != (first_id, last_id + 1):
            raise StorageError(
                f"The database file is damaged: the segment of column {column_id} that starts at "
                f"id {first_id} fails its check. Restore the file from a backup."
            )
        runs.append(run)
    return merge_runs(runs)


def write_changes(connection: sqlite3.Connection, graph: Graph) -> None:
    base, state = graph.base, graph.state
    connection.execute(
        "UPDATE state SET commit_number = ?, next_node_id = ?, next_relationship_id = ?",
        (state.commit, state.next_node_id, state.next_relationship_id),
    )
    if state.type_codes is not base.type_codes:
        connection.executemany(
            "INSERT OR IGNORE INTO relationship_types (name, code) VALUES (?, ?)",
            state.type_codes.items(),
        )
    if state.schema is not base.schema:
        connection.execute("DELETE FROM schema_rules")
        rules = [(name, json.dumps(definition)) for name, definition in state.schema.items()]
        connection.executemany("INSERT INTO schema_rules VALUES (?, ?)", rules)
    for key, changes in graph.changes.items():
        slot = state.slots.get(key)
        if slot is not None and slot is not base.slots.get(key):  # else its statement was undone
            row = (slot.id, *key, state.commit)
            connection.execute("INSERT OR REPLACE INTO columns VALUES (?, ?, ?, ?)", row)
            _write_column(connection, slot, graph.column(key), changes.ids())


def _write_column(
    connection: sqlite3.Connection, slot: Slot, column: Column, changed: Array
) -> None:
    """A few new ids become a tiny segment of their own; many such are joined now and then."""
    if len(changed) < FEW_ROWS:
        tail = connection.execute(
            "SELECT first_id, last_id, length(data) < :tiny AND last_id - first_id < :tiny "
            "FROM segments WHERE column_id = :column ORDER BY first_id DESC LIMIT :most + 1",
            {"column": slot.id, "tiny": _TINY, "most": _MOST_TINY_SEGMENTS},
        ).fetchall()
        if tail and changed[0] > tail[0][1]:
            if sum(is_tiny for *_, is_tiny in tail[:-1]) < _MOST_TINY_SEGMENTS:
                _insert(connection, slot, Run(changed, column.gather(changed)).without_nulls())
                return
            changed = np.append([first_id for first_id, *_ in reversed(tail)], changed)
    for first, stop in _ranges_to_rewrite(connection, slot.id, changed):
        connection.execute(
            "DELETE FROM segments WHERE column_id = ? AND first_id >= ? AND first_id < ?",
            (slot.id, first, stop),
        )
        _insert(connection, slot, column.between(first, stop))


def _ranges_to_rewrite(
    connection: sqlite3.Connection, column_id: int, changed: Array
) -> Iterator[tuple[int, int]]:
    """The id ranges of the segments that hold a change. A segment reaches up to the next one."""
    rows = connection.execute(
        "SELECT first_id FROM segments WHERE column_id = :column AND first_id BETWEEN "
        "coalesce((SELECT max(first_id) FROM segments "
        "          WHERE column_id = :column AND first_id <= :low), 0) AND "
        "coalesce((SELECT min(first_id) FROM segments "
        "          WHERE column_id = :column AND first_id > :high), :high) ORDER BY first_id",
        {"column": column_id, "low": int(changed[0]), "high": int(changed[-1])},
    )
    edges = [0, *(first_id for (first_id,) in rows), MAX_INTEGER]
    touched = np.diff(changed.searchsorted(edges)).tolist()
    place = 0
    for is_touched, stretch in itertools.groupby(touched, key=bool):
        count = len(list(stretch))
        if is_touched:
            yield edges[place], edges[place + count]
        place += count


def _insert(connection: sqlite3.Connection, slot: Slot, run: Run) -> None:
    for segment in segments.cut(run):
        data = memoryview(segments.encode(segment))
        row = (slot.id, segment.first, segment.stop - 1, slot.commit, zlib.crc32(data), data)
        connection.execute("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", row)
