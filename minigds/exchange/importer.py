"""Writing tables of nodes and of relationships into a graph."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from minigds.errors import ArgumentError, CypherTypeError, counted, did_you_mean, listing
from minigds.exchange.endpoint_columns import endpoint_columns
from minigds.exchange.endpoints import Endpoint, EndpointResolver, require_distinct_keys
from minigds.exchange.frames import frame_table
from minigds.exchange.keys import (
    IdSpace,
    check_new_keys,
    first_repeat,
    lookalike_note,
    same_type,
    table_keys,
)
from minigds.exchange.node_keys import id_space, key_column
from minigds.exchange.report import Report, Section, describe
from minigds.exchange.table import (
    DEFAULT_LABEL,
    DEFAULT_TYPE,
    OWN_ID,
    Options,
    Table,
    chosen,
    require_name,
)
from minigds.io.errors import cannot_load
from minigds.jobs import Job
from minigds.store.graph import Graph
from minigds.store.state import SOURCES, TARGETS, TYPES, Kind
from minigds.store.storable import storable
from minigds.values.arrays import Array, as_array
from minigds.values.concat import concat
from minigds.values.grouping import group_rows
from minigds.values.text import identifier, literal
from minigds.values.vectors import Primitives, Vector

NamedTables = Sequence[tuple[str, Table]]

_FOR_NODES = ("key", "key_property")
_PER_TABLE = (*_FOR_NODES, "source", "target", "source_label", "target_label")


def frame_options(given: Mapping[str, Any]) -> Options:
    known = (*_PER_TABLE, "create_missing", "update", "append", "text")
    for name in given.keys() - known:
        raise ArgumentError(
            f"There is no option `{name}`.{did_you_mean(name, known)} There are {listing(known)}."
        )
    text = given.get("text") or ()
    return Options(**{**given, "text": (text,) if isinstance(text, str) else tuple(text)})


def named_frames(nodes: object, relationships: object) -> tuple[NamedTables, NamedTables]:
    def named(frames: object, default: str, what: str) -> NamedTables:
        if not isinstance(frames, Mapping):
            frames = {} if frames is None else {default: frames}
        return [(name, frame_table(f"{what}[{name}]", frame)) for name, frame in frames.items()]

    if nodes is None and relationships is None:
        raise ArgumentError("There is nothing to import. Pass `nodes`, `relationships` or both.")
    return named(nodes, DEFAULT_LABEL, "nodes"), named(relationships, DEFAULT_TYPE, "relationships")


class Importer:
    """The caller commits the graph's transaction, or rolls it back if anything is raised."""

    def __init__(self, graph: Graph, options: Options, job: Job | None = None) -> None:
        self._graph, self._options, self._job = graph, options, job or Job()
        self._ends = EndpointResolver(graph, options)
        self._first_new_node = graph.state.next_node_id
        self._first_new_relationship = graph.state.next_relationship_id

    def add(self, nodes: NamedTables, relationships: NamedTables) -> Report:
        report = Report()
        self._check_options(nodes, relationships)
        for label, table in nodes:
            self._job.report(f"Importing {table.name}", None)
            report.parts.append(self._add_nodes(require_name(label, "label"), table))
        for name, table in relationships:
            self._job.report(f"Importing {table.name}", None)
            report.parts.append(self._add_relationships(require_name(name, "type"), table))
        self._graph.finish_statement()
        state = self._graph.state
        report.nodes_created = state.next_node_id - self._first_new_node
        report.relationships_created = state.next_relationship_id - self._first_new_relationship
        return report

    def _check_options(self, nodes: NamedTables, relationships: NamedTables) -> None:
        options = self._options
        if options.update and options.append and not nodes:
            raise ArgumentError(f"Pass {options.flag('update')} or {options.flag('append')}.")
        for option in _PER_TABLE:
            names = [name for name, _ in (nodes if option in _FOR_NODES else relationships)]
            choice = getattr(options, option)
            for name in choice if isinstance(choice, Mapping) else [""] * (choice is not None):
                if not names or (name and name not in names):
                    what = "nodes" if option in _FOR_NODES else "relationships"
                    raise ArgumentError(
                        f"{options.flag(option, '...')} is for a table of {name + ' ' * bool(name)}"
                        f"{what}, and there is none.{did_you_mean(name, names)} For nodes that "
                        f"have no table, use {options.flag('source_label', 'LABEL.PROPERTY')}."
                    )
        tables = [table for _, table in (*nodes, *relationships)]
        for name in options.text:
            if tables and not any(table.find(name) for table in tables):
                tables[0].column_named(name)

    def _add_nodes(self, label: str, table: Table) -> Section:
        flag = self._options.flag
        column = key_column(table, label, self._options)
        keys = table_keys(table, column)
        if repeat := first_repeat(keys):
            raise table.fault(
                repeat[1],
                f"has the key {literal(keys.get(repeat[1]))} in the column `{column}`, as "
                f"{table.row_name(repeat[0])} does. Remove one, or name the column that tells the "
                f"nodes apart with {flag('key', 'COLUMN')}.",
            )
        existing = self._id_space(label, table, column, keys)
        key, ids = existing.key, existing.find(keys)
        if key != column and key in table.columns:
            raise cannot_load(
                table.name,
                f"its keys are in the property `{key}`, which its column of that name would "
                "overwrite. Rename the column.",
            )
        if key == OWN_ID and (ids < 0).any():
            row = int(ids.argmin())
            raise table.fault(
                row,
                f"has {literal(keys.get(row))} in the column `{column}`, and no "
                f"{f'`{label}` ' * bool(existing.label)}node has that id. If these are keys of "
                f"your own, pass {flag('key_property', column)}.",
            )
        if (known := ids >= 0).any() and not self._options.update:
            row = int(known.argmax())
            where = "an earlier table" if ids[row] >= self._first_new_node else "the database"
            raise table.fault(
                row,
                f"has the key {literal(keys.get(row))}, and {where} already has a `{label}` with "
                f"that `{column if key == OWN_ID else key}`. To update such nodes and add the "
                f"rest, pass {flag('update')}.",
            )
        if known.any():
            require_distinct_keys(existing)
        new = np.flatnonzero(~known)
        if len(new):
            fresh = keys.gather(new)
            check_new_keys(fresh, existing.keys, table, {column: keys}, self._options)
            ids[new] = self._create_nodes(existing, fresh)
        properties = self._set_properties("node_property", table, ids, [column])
        summary = f"{table.name}: {counted(len(new), f'{identifier(label)} node')}"
        summary += f", and {known.sum():,} updated" * bool(known.any())
        role = (
            ", the node's id" if key == OWN_ID else ", the key" + f", as `{key}`" * (key != column)
        )
        return Section(
            summary, {column: describe({key: keys})[key] + role} | properties, table.notes
        )

    def _id_space(self, label: str, table: Table, column: str, keys: Vector) -> IdSpace:
        """All the tables of one label share a key."""
        key = self._ends.imported.get(label)
        if key is None and self._ends.was_empty:
            key = chosen(self._options.key_property, label) or column
        if key in (None, OWN_ID):
            nodes = id_space(self._graph, table, label, column, keys, self._options)
        else:
            nodes = IdSpace.stored(self._graph, label, key or column)
        self._ends.imported[label] = nodes.key
        return nodes

    def _create_nodes(self, space: IdSpace, keys: Vector) -> Array:
        ids = as_array(self._graph.create_nodes(len(keys)))
        self._graph.set_label(space.label, ids)
        self._graph.set_property("node_property", space.key, ids, same_type(keys, space.keys)[0])
        return ids

    def _set_properties(
        self, kind: Kind, table: Table, ids: Array, used: Collection[str]
    ) -> dict[str, str]:
        columns = {n: property_values(table, n) for n in table.columns if n not in used}
        for name, values in columns.items():
            set_present(self._graph, kind, name, ids, values)
        return describe(columns)

    def _add_relationships(self, type_name: str, table: Table) -> Section:
        options = self._options
        columns = endpoint_columns(table, type_name, options)
        source, target = self._ends.find(table, type_name, columns)
        created = self._create_missing(source, target, table)
        existing = None if options.append else self._existing(type_name, source, target)
        if existing is not None and not options.update:
            row = int((existing >= 0).argmax())
            raise table.fault(
                row,
                f"joins {literal(source.keys.get(row))} to {literal(target.keys.get(row))}, and "
                f"the database already has that `{type_name}` relationship. To update those that "
                f"are there and add the rest, pass {options.flag('update')}; to add every row "
                f"again, {options.flag('append')}.",
            )
        new = np.s_[:] if existing is None else np.flatnonzero(existing < 0)
        sources, targets = source.ids[new], target.ids[new]
        ids = as_array(self._graph.reserve_relationships(len(sources)))
        self._graph.create_relationships(ids, type_name, sources, targets)
        summary = f"{table.name}: {counted(len(ids), f'{identifier(type_name)} relationship')}"
        if existing is not None:
            summary += f", and {table.size - len(ids):,} updated"
            existing[new] = ids
            ids = existing
        roles = {
            end.column: f"the {role}: {' or '.join(map(str, end.spaces))}"
            for role, end in (("source", source), ("target", target))
        }
        roles |= self._set_properties("relationship_property", table, ids, columns)
        summary += f", and {counted(created, 'new node')}" * bool(created)
        return Section(summary, roles, table.notes)

    def _create_missing(self, source: Endpoint, target: Endpoint, table: Table) -> int:
        """Nodes are created in the order in which the rows first name them."""
        before = self._graph.state.next_node_id
        lacking = [end for end in (source, target) if end.ids.min(initial=0) < 0]
        together = len({str(end.spaces[0]) for end in lacking}) == 1
        for ends in [lacking] if together else [[end] for end in lacking]:
            rows = [np.flatnonzero(end.ids < 0) for end in ends]
            pairs = list(zip(ends, rows, strict=True))
            parts = [e.keys if len(r) == len(e.keys) else e.keys.gather(r) for e, r in pairs]
            keys = concat(same_type(*parts)).typed()
            groups = group_rows([keys], len(keys))
            codes = np.split(groups.codes, [len(rows[0])])
            first_seen = np.full(groups.count, 2 * len(source.ids))
            for side, own in enumerate(rows):
                np.minimum.at(first_seen, codes[side], 2 * own + side)
            order = np.argsort(first_seen)
            ids = np.empty(groups.count, np.int64)
            keys = keys.gather(groups.firsts[order])
            space, columns = ends[0].spaces[0], {end.column: end.keys for end in ends}
            check_new_keys(keys, space.keys, table, columns, self._options)
            ids[order] = self._create_nodes(space, keys)
            table.notes += lookalike_note(keys)
            for side, (end, own) in enumerate(pairs):
                end.ids[own] = ids[codes[side]]
        return self._graph.state.next_node_id - before

    def _existing(self, type_name: str, source: Endpoint, target: Endpoint) -> Array | None:
        """The relationship that each row stands for, or -1; None if no row has one.

        The second row between two nodes stands for the second relationship between them.
        """
        graph = self._graph
        code = graph.state.type_codes.get(type_name)
        if code is None or not self._first_new_relationship:
            return None
        old = as_array(graph.column(TYPES).find_one(code))
        old = old[old < self._first_new_relationship]
        width = graph.state.next_node_id
        old_pairs = as_array(graph.ends(SOURCES, old)) * width + graph.ends(TARGETS, old)
        sides = [old_pairs, as_array(source.ids) * width + target.ids]
        occurrences = [group_rows([Primitives(pairs)], len(pairs)).occurrences() for pairs in sides]
        both = [Primitives(np.concatenate(parts)) for parts in (sides, occurrences)]
        groups = group_rows(both, len(both[0]))
        firsts = groups.firsts[groups.codes[len(old) :]]
        if not (firsts < len(old)).any():
            return None
        return np.where(firsts < len(old), old.take(firsts, mode="clip"), -1)


def property_values(table: Table, column: str) -> Vector:
    values = table.values(column)
    try:
        return storable(column, values)
    except CypherTypeError:
        for row in range(table.size):
            try:
                storable(column, values.take([row]))
            except CypherTypeError as error:
                raise table.fault(row, f"cannot be stored. {error}") from None
        raise


def set_present(graph: Graph, kind: Kind, name: str, ids: Array, values: Vector) -> None:
    """An empty cell leaves a property as it is."""
    if (nulls := values.nulls()) is not None:
        rows = np.flatnonzero(~nulls)
        ids, values = ids[rows], values.gather(rows)
    graph.set_property(kind, name, ids, values)
