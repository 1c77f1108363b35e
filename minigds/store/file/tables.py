"""The file's tables: reading a state and its columns, and writing a transaction's changes.

SQLite notices neither a flipped bit nor a lost row, so every row carries a checksum, and `state`
counts the rows of `columns`, which counts those of `segments`.

A snapshot loads its columns when it needs them, perhaps many commits later. So a commit keeps, in
`superseded`, the segments that it replaces and that some open snapshot can see. A later commit
garbage-collects these old MVCC versions.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from minigds.store.file import redo, segments
from minigds.store.file.damage import damage
from minigds.store.graph import Graph
from minigds.store.lsm.column import Column
from minigds.store.lsm.run import Run, merge_runs
from minigds.store.state import SegmentIndex, State, Version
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

_SEGMENT = "column_id, first_id, last_id, commit_number, crc32, data"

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
    connection: sqlite3.Connection,
    fields: str,
    version: Version,
    after: int,
    up_to: int,
    first_id: int | None = None,
) -> sqlite3.Cursor:
    """The segments of this version that were written by the commits in (after, up_to]."""
    where = "column_id = :column AND commit_number > :after AND commit_number <= :up_to"
    where += " AND first_id = :first" * (first_id is not None)
    return connection.execute(
        f"SELECT {fields} FROM segments WHERE {where} UNION ALL "
        f"SELECT {fields} FROM superseded WHERE {where} AND until_commit > :version "
        "ORDER BY first_id",
        {
            "column": version.id,
            "after": after,
            "up_to": up_to,
            "version": version.stored,
            "first": first_id,
        },
    )


def read_state(connection: sqlite3.Connection, known: State) -> State:
    """The state that the connection sees. It shares every unchanged column with `known`."""
    *fields, checksum = connection.execute("SELECT * FROM state").fetchone() or [None]
    if checksum != _checksum(*fields):
        raise damage("its table `state` fails its check")
    *counters, column_count, types, rules = fields
    state = State(*counters)
    state.memberships = known.memberships
    state.type_codes = {name: code for code, name in enumerate(json.loads(types))}
    state.schema = json.loads(rules)
    edits = redo.replay(connection, state)
    for *fields, checksum in connection.execute("SELECT * FROM columns ORDER BY id").fetchall():
        if checksum != _checksum(*fields):
            raise damage("its table `columns` fails its check")
        column_id, kind, name, stored, segment_count = fields
        own = tuple(edits.get(column_id, ()))
        commit = own[-1].commit if own else stored
        version = known.versions.get((kind, name))
        if version is None or version.commit != commit:
            earlier = version if version is None or version.column is not None else version.earlier
            version = Version(column_id, commit, None, earlier, segment_count, stored, own)
        state.versions[kind, name] = version
    if len(state.versions) != column_count:
        raise damage("its table `columns` has lost a row")
    return state


def read_column(connection: sqlite3.Connection, version: Version) -> Column:
    """Load a column; if an earlier version is loaded, only the segments written since."""
    earlier = version.earlier
    if earlier is None or earlier.column is None:
        runs = _read_segments(connection, version, after_commit=0, count=version.segment_count)
        run = merge_runs(list(_each_edited(runs, version)) if version.edits else runs)
        return Column((run,) if run.size else ())
    column = earlier.column.fork()
    if version.stored <= earlier.commit:
        return _edited(column, version, earlier.commit)
    kept = _segment_rows(connection, "first_id, last_id + 1", version, 0, earlier.commit).fetchall()
    edges = [0, *itertools.chain.from_iterable(kept), MAX_INTEGER]
    for first, stop in zip(edges[::2], edges[1::2], strict=True):
        if first < stop and (stale := earlier.column.between(first, stop)).size:
            column.put(stale.ids(), Constant(None, stale.size))
    count = version.segment_count - len(kept)
    fresh = merge_runs(_read_segments(connection, version, earlier.commit, count))
    column.put(fresh.ids(), fresh.values)
    return _edited(column, version, earlier.commit)


def read_part(connection: sqlite3.Connection, version: Version, ids: Array) -> Column:
    """A column with only the segments that these ascending ids fall in.

    Once such reads add up to half the segments, the version is loaded whole and kept.
    """
    index = version.segment_index = version.segment_index or _segment_index(connection, version)
    edges = ids.searchsorted(np.append(index.first_ids, index.id_range.stop))
    wanted = np.flatnonzero(np.diff(edges)).tolist()
    index.reads += max(len(wanted), len(version.edits) > 0)
    if 2 * index.reads > version.segment_count:
        version.column, version.earlier = (column := read_column(connection, version)), None
        return column
    runs = []
    for number in wanted:
        first_id = index.first_ids.item(number)
        runs.append(segments.decode(first_id, _segment(connection, version, first_id)[1]))
        if ids[edges[number + 1] - 1] >= runs[-1].stop:
            # The id lies between segments, unless the next one's `first_id` is damaged.
            _segment(connection, version, index.first_ids.item(number + 1))
    return _edited(Column((merge_runs(runs),) if runs else ()), version, 0)


def _segment_index(connection: sqlite3.Connection, version: Version) -> SegmentIndex:
    rows = _segment_rows(connection, "first_id", version, 0, version.stored).fetchall()
    first_ids = as_array([first_id for (first_id,) in rows if isinstance(first_id, int)])
    if len(first_ids) != version.segment_count or (np.diff(first_ids) <= 0).any():
        raise damage(f"column {version.id} has lost a segment")
    last_ids = [_segment(connection, version, row[0])[0] for row in rows[:1] + rows[1:][-1:]]
    return SegmentIndex(first_ids, range(rows[0][0], last_ids[-1] + 1) if rows else range(0))


def _segment(connection: sqlite3.Connection, version: Version, first_id: int) -> tuple[int, bytes]:
    """The last id and the data of one segment."""
    rows = _segment_rows(connection, _SEGMENT, version, 0, version.stored, first_id).fetchall()
    if len(rows) != 1:
        raise damage(f"column {version.id} has lost a segment")
    _verify(rows[0])
    return rows[0][2], rows[0][-1]


def _verify(row: Sequence[Any], from_id: int = 0) -> None:
    *bounds, checksum, data = row
    intact = isinstance(data, bytes) and zlib.crc32(data, _checksum(*bounds)) == checksum
    if not intact or bounds[1] < from_id:
        raise damage(f"the segment of column {bounds[0]} at id {bounds[1]} fails its check")


def _each_edited(runs: list[Run], version: Version) -> Iterator[Run]:
    """Apply the redo log's edits segment by segment, which avoids sorting the whole column."""
    latest = {
        i: value for _, ids, values in version.edits for i, value in zip(ids, values, strict=True)
    }
    edits = Run.of(as_array(list(latest)), Plain(list(latest.values())))
    start = 0
    for run in runs:
        stop = edits.rank(run.stop)
        yield run if start == stop else merge_runs([run, edits.slice(start, stop)]).without_nulls()
        start = stop
    yield edits.slice(start, edits.size).without_nulls()


def _edited(column: Column, version: Version, after_commit: int) -> Column:
    for commit, ids, values in version.edits:
        if commit > after_commit:
            column.put(ids, Plain(values))
    column.compact()
    return column


def _read_segments(
    connection: sqlite3.Connection, version: Version, after_commit: int, count: int
) -> list[Run]:
    runs: list[Run] = []
    with contextlib.closing(
        _segment_rows(connection, _SEGMENT, version, after_commit, version.stored)
    ) as rows:
        for row in rows:
            _verify(row, runs[-1].stop if runs else 0)
            runs.append(segments.decode(row[1], row[-1]))
    if len(runs) != count:
        raise damage(f"column {version.id} has lost a segment")
    return runs


def write_changes(connection: sqlite3.Connection, graph: Graph, is_read: IsRead) -> None:
    _write_state(connection, graph.state)
    lifetimes = connection.execute("SELECT DISTINCT commit_number, until_commit FROM superseded")
    for lifetime in lifetimes.fetchall():
        if not all(isinstance(end, int) and 0 <= end <= graph.base.commit for end in lifetime):
            raise damage("its table `superseded` has a row of no commit")
        if not is_read(*lifetime):
            connection.execute(
                "DELETE FROM superseded WHERE commit_number = ? AND until_commit = ?", lifetime
            )
    for key, version, changes in graph.changed():
        before = graph.base.versions.get(key)
        version.stored = version.commit
        version.segment_count = before.segment_count if before else 0
        for first, stop in _ranges_to_rewrite(connection, version.id, changes.batches()):
            _remove(connection, version, first, stop, is_read)
            _insert(connection, version, graph.column(key).between(first, stop))
        row = (version.id, *key, version.commit, version.segment_count)
        connection.execute(
            "REPLACE INTO columns VALUES (?, ?, ?, ?, ?, ?)", (*row, _checksum(*row))
        )
    graph.state.redo_bytes = 0


def _write_state(connection: sqlite3.Connection, state: State) -> None:
    counters = (state.commit, state.next_node_id, state.next_relationship_id, len(state.versions))
    row = (*counters, json.dumps(list(state.type_codes)), json.dumps(state.schema))
    connection.execute("DELETE FROM state")
    connection.execute("INSERT INTO state VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, _checksum(*row)))


def _remove(
    connection: sqlite3.Connection, version: Version, first: int, stop: int, is_read: IsRead
) -> None:
    rows = "FROM segments WHERE column_id = ? AND first_id >= ? AND first_id < ?"
    bounds = (version.id, first, stop)
    if is_read(0, version.commit):
        for (commit,) in connection.execute(
            f"SELECT DISTINCT commit_number {rows}", bounds
        ).fetchall():
            if isinstance(commit, int) and is_read(commit, version.commit):
                connection.execute(
                    f"INSERT INTO superseded SELECT ?, * {rows} AND commit_number = ?",
                    (version.commit, *bounds, commit),
                )
    version.segment_count -= connection.execute(f"DELETE {rows}", bounds).rowcount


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
    index = 0
    for is_touched, group in itertools.groupby(touched, key=bool):
        count = len(list(group))
        if is_touched:
            yield edges[index], edges[index + count]
        index += count


def _insert(connection: sqlite3.Connection, version: Version, run: Run) -> None:
    for segment in segments.cut(run):
        data = memoryview(segments.encode(segment))
        bounds = (version.id, segment.first, segment.stop - 1, version.commit)
        row = (*bounds, zlib.crc32(data, _checksum(*bounds)), data)
        connection.execute("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", row)
        version.segment_count += 1
