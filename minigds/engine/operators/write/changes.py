"""Writing properties and labels: many rows' changes, applied one column at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minigds.engine.batch import all_rows, compact
from minigds.engine.context import Context
from minigds.engine.entities import properties_of, rows_by_names
from minigds.engine.write_log import Access, entity_keys
from minigds.planner.effects import Effect
from minigds.store.state import ColumnKey, Kind
from minigds.values.arrays import Array, Mask, Rows, as_array, pick, sorted_unique
from minigds.values.concat import concat
from minigds.values.types import type_mismatch
from minigds.values.vectors import Constant, Maps, Vector, vector_of

ALL_OTHERS = ""
"""In place of a key or label: each that no other change of the same turn names."""


class Change(NamedTuple):
    """New values in a column. Null removes a property or label, and true adds a label."""

    column: ColumnKey
    ids: Rows
    values: Vector
    turns: Rows  # for each id: its place in the order of a row-by-row run
    counts_nulls: bool | Mask = False  # as set, even where there was nothing to remove


def entries_of(maps: Vector, context: Context, what: str) -> Iterator[tuple[str, Rows, Vector]]:
    """For each key in some maps or entities: the rows that have it, and its values there."""
    if isinstance(maps, Constant) and isinstance(maps.value, dict):
        maps = Maps({key: Constant(v, maps.size) for key, v in maps.value.items()}, maps.size)
    if isinstance(maps, Maps) and maps.missing is None:
        rows = all_rows(maps.size)
        yield from ((key, rows, values) for key, values in maps.fields.items())
        return
    dicts = properties_of(context.graph, maps, what).to_list()
    rows_by_key: dict[str, list[int]] = {}
    for row, entries in enumerate(dicts):
        if entries is None:
            raise type_mismatch(what, "a Map", None)
        for key in entries:
            rows_by_key.setdefault(key, []).append(row)
    for key, own in rows_by_key.items():
        yield key, compact(own), vector_of([dicts[row][key] for row in own])


def by_names(names: Sequence[str] | Vector, size: int) -> Iterable[tuple[Sequence[str], Rows]]:
    """Each list of labels, keys or types, and the rows that have it."""
    if isinstance(names, Constant):
        names = [names.value] if isinstance(names.value, str) else names.value
    return rows_by_names(names) if isinstance(names, Vector) else [(names, all_rows(size))]


def part_of(items: Rows, rows: Rows) -> Rows:
    """`items[rows]`, for ascending distinct rows."""
    return items if len(rows) == len(items) else compact(pick(items, rows))


def removal(column: ColumnKey, ids: Rows, turns: Rows) -> Change:
    return Change(column, ids, Constant(None, len(ids)), turns)


def label_changes(
    ids: Rows, labels: Sequence[str] | Vector, remove: bool, turns: Rows
) -> Iterator[Change]:
    for names, rows in by_names(labels, len(ids)):
        values = Constant(None if remove else True, len(rows))
        for name in names:
            yield Change(("label", name), part_of(ids, rows), values, part_of(turns, rows))


def map_changes(
    kind: Kind, ids: Rows, maps: Vector, turns: Rows, context: Context
) -> Iterator[Change]:
    """`SET n += map`, in which Neo4j counts every null."""
    for key, rows, values in entries_of(maps, context, "SET"):
        yield Change((kind, key), part_of(ids, rows), values, part_of(turns, rows), True)


def apply_changes(
    changes: Iterable[Change], context: Context, outer_rows: Array | None = None
) -> None:
    """With the result and the counters of making them in turn.

    For the write log, `outer_rows` has the outer row of each turn. By default they are the same.
    """
    by_column: dict[ColumnKey, list[Change]] = {}
    for change in changes:
        by_column.setdefault(change.column, []).append(change)
    for kind, name in list(by_column):
        if name == ALL_OTHERS:
            wildcard = _in_turn(by_column.pop((kind, name)))
            _log(wildcard, outer_rows, context)  # it changes nothing itself, but may meet anything
            _remove_others(wildcard, by_column, context)
    for own in by_column.values():
        change = own[0] if len(own) == 1 else _in_turn(own)
        _log(change, outer_rows, context)
        _write(change, context)


def _remove_others(
    wildcard: Change, by_column: dict[ColumnKey, list[Change]], context: Context
) -> None:
    (kind, _), ids, _, turns, _ = wildcard
    distinct = sorted(set(ids)) if isinstance(ids, list) else sorted_unique(ids)
    for column, own in by_column.items():
        if column[0] == kind:
            named = own[0].turns if len(own) == 1 else np.concatenate([c.turns for c in own])
            if named is not turns and len(rows := np.flatnonzero(~np.isin(turns, named))):
                own.append(removal(column, part_of(ids, rows), part_of(turns, rows)))
    for name, held in list(context.graph.holders(kind, distinct)):
        if (kind, name) not in by_column:
            rows = np.flatnonzero(np.isin(ids, pick(distinct, held)))
            by_column[kind, name] = [
                removal((kind, name), part_of(ids, rows), part_of(turns, rows))
            ]


def _in_turn(changes: Sequence[Change]) -> Change:
    if len(changes) == 1:
        return changes[0]
    turns = np.concatenate([change.turns for change in changes])
    order = compact(np.argsort(turns, kind="stable"))
    ids = np.concatenate([change.ids for change in changes])[order]
    values = concat([change.values for change in changes]).take(order)
    counted = np.repeat([c.counts_nulls for c in changes], [len(c.ids) for c in changes])
    return Change(changes[0].column, compact(ids), values, turns[order], counted[order])


def _log(change: Change, outer_rows: Array | None, context: Context) -> None:
    if context.write_log is None:
        return
    kind, name = change.column
    entities = entity_keys(change.ids, kind != "relationship_property")
    rows = as_array(change.turns) if outer_rows is None else outer_rows[change.turns]
    values = context.graph.column(change.column).gather(change.ids), change.values
    parts = ("label", "nodes") if kind == "label" else ("property",)
    context.write_log.writes += (
        Access(Effect(p, name or None), entities, rows, values) for p in parts
    )


def _write(change: Change, context: Context) -> None:
    graph, (column, ids, values, _, counts_nulls) = context.graph, change
    (kind, name), nulls = column, values.nulls()
    if nulls is None and kind == "label":
        added, removed = graph.set_label(name, ids), 0
    elif nulls is None:
        graph.set_property(kind, name, ids, values)
        added, removed = len(ids), 0
    elif isinstance(counts_nulls, bool) and nulls.all():
        cleared = graph.clear(column, ids)
        added, removed = 0, len(ids if counts_nulls else cleared)
    else:
        held = _held_before(as_array(ids), graph.column(column).holding(ids), nulls)
        kept = compact(np.flatnonzero(held | ~nulls))
        if kind == "label":
            graph.put(column, part_of(ids, kept), values.take(kept))
        else:
            graph.set_property(kind, name, part_of(ids, kept), values.take(kept))
        added = int((~nulls & ~(held & (kind == "label"))).sum())
        removed = int((nulls & (held | counts_nulls)).sum())
    if kind == "label":
        context.counters.labels_added += added
        context.counters.labels_removed += removed
    else:
        context.counters.properties_set += added + removed


def _held_before(ids: Array, holding: Rows, nulls: Mask) -> Mask:
    """Whether each write finds a value: a stored one, or that of the last write to its id."""
    held, order = np.zeros(len(ids), bool), np.argsort(ids, kind="stable")
    held[holding] = True
    repeats = np.flatnonzero(ids[order[1:]] == ids[order[:-1]])
    held[order[repeats + 1]] = ~nulls[order[repeats]]
    return held
