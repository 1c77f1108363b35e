"""Which columns of a table are the ends of its relationships, and which nodes they name."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from minigds.engine.loading.sources import cannot_load
from minigds.errors import ArgumentError, Error, did_you_mean, listing
from minigds.exchange.keys import KeyedNodes, first_repeat, possible_keys, table_keys
from minigds.exchange.table import DEFAULT_KEY, DEFAULT_LABEL, Options, Table, chosen, folded
from minigds.store.graph import Graph
from minigds.store.state import NODES
from minigds.values.arrays import Array
from minigds.values.text import literal
from minigds.values.vectors import Vector

_END_NAMES = [
    ("source", "target"),
    ("src", "dst"),
    ("sourceid", "targetid"),
    ("startid", "endid"),
    ("fromid", "toid"),
]
_MOST_SUGGESTED = 10_000


def end_columns(table: Table, type_name: str, options: Options) -> tuple[str, str]:
    given = [chosen(choice, type_name) for choice in (options.source, options.target)]
    source, target = (None if name is None else table.column_named(name) for name in given)
    flags = f"{options.flag('source', 'COLUMN')} and {options.flag('target', 'COLUMN')}"
    names = list(table.columns)
    if len(names) < 2 or (source is not None and source == target):
        raise cannot_load(
            table.name,
            f"a relationship needs two columns, and it has {listing(names)}. Check the separator, "
            f"and {flags}. A list of nodes goes after {options.flag('nodes', 'TABLE')}.",
        )
    if source is not None and target is not None:
        return source, target
    pairs = [(table.find(a), table.find(b)) for a, b in (*_END_NAMES, ("from", "to"))]
    usual = next(([a, b] for a, b in pairs if a and b), names[:2])
    has_id = folded(names[0]) in ("id", "index") or names[0] == table.primary_key
    if source is None and target is None:
        # `from` and `to` further along may be dates, and a leading `id` is no node.
        is_period = tuple(usual) == pairs[-1] and min(map(names.index, usual)) > 1
        if is_period or (has_id and len(names) > 2 and names[0] in usual):
            raise cannot_load(
                table.name, f"which of {listing(names)} are the two nodes? Say so with {flags}."
            )
    source = source or next(name for name in usual if name != target)
    return source, target or next(name for name in reversed(usual) if name != source)


@dataclass
class End:
    """One end of each relationship of a table."""

    column: str
    keys: Vector
    homes: list[KeyedNodes]  # where its nodes are; new ones go to the first
    ids: Array  # -1 where the node is yet to be created


class EndFinder:
    def __init__(self, graph: Graph, options: Options) -> None:
        self._graph, self._options = graph, options
        self._was_empty = graph.column(NODES).is_empty()
        self.imported: dict[str, str] = {}  # the key of each label that came from a node table
        self._implied: dict[str, str] = {}  # and of each that an edge list alone gave rise to

    def find(self, table: Table, column: str, option: str, wanted: str | None) -> End:
        keys = table_keys(table, column)
        homes = self._named(wanted) if wanted else self._all_homes()
        # Fresh memory is most of the cost here, so ids take half of it if they can.
        id_type = np.int32 if self._graph.state.next_node_id + 2 * len(keys) < 2**31 else np.int64
        found = {home: home.find(keys, id_type) for home in homes}
        complete = [home for home in homes if found[home].min(initial=0) >= 0]
        hinted = [home for home in homes if _is_named_after(column, home, homes)]
        if len(complete) > 1 and len(hinted) == 1 and hinted[0] in complete:
            complete = hinted
        if complete and all(np.array_equal(found[complete[0]], found[h]) for h in complete[1:]):
            return End(column, keys, complete[:1], found[complete[0]])
        best: dict[str, KeyedNodes] = {}
        for home in sorted(homes, key=lambda home: np.count_nonzero(found[home] < 0)):
            best.setdefault(home.label, home)
        used = complete or [home for home in best.values() if found[home].max() >= 0]
        ids: Array = np.full(len(keys), -1, id_type)
        for home in used:
            if (clash := (ids >= 0) & (found[home] >= 0) & (ids != found[home])).any():
                row = int(clash.argmax())
                rivals = [str(other) for other in used if found[other][row] >= 0]
                raise table.fault(
                    row,
                    f"has {literal(keys.get(row))} in the column `{column}`, which could be "
                    f"{' or '.join(rivals)}. Say which, as in "
                    f"{self._options.flag(option, rivals[0])}.",
                )
            ids = np.maximum(ids, found[home])
        end = End(column, keys, used or list(best.values()), ids)
        if ids.min(initial=0) >= 0:
            return end
        if not used and not wanted and not self.imported and not self._implied:
            end.homes = [KeyedNodes.stored(self._graph, DEFAULT_LABEL, DEFAULT_KEY)]
        may_create = self._options.create_missing or end.homes[0].label in self._implied
        if not may_create or (len(end.homes) > 1 and not wanted):
            raise self._unknown(table, end, option, used or homes)
        return end

    def _all_homes(self) -> list[KeyedNodes]:
        if self._was_empty and not self.imported and not self._implied:
            self._implied[DEFAULT_LABEL] = DEFAULT_KEY
        labels = dict.fromkeys([*self.imported, *self._implied, *self._graph.names("label")])
        return [home for label in labels for home in self._homes(label)]

    def _homes(self, label: str) -> list[KeyedNodes]:
        if key := self.imported.get(label) or self._implied.get(label):
            return [KeyedNodes.stored(self._graph, label, key)]
        return possible_keys(self._graph, label)

    def _named(self, wanted: str) -> list[KeyedNodes]:
        label, key = wanted, ""
        labels = [name for name in self._graph.names("label") if not self._is_unused(name)]
        if wanted not in labels:
            label, _, key = wanted.partition(".")
        if self._is_unused(label) and label not in self.imported:
            known = [name for name in labels if name not in self._implied]
            if not label or (known and not self._options.create_missing):
                raise ArgumentError(
                    f"No node has the label `{label}`.{did_you_mean(label, known)} To create "
                    f"such nodes from the keys, pass {self._options.flag('create_missing')}."
                )
            self._implied.setdefault(label, key or DEFAULT_KEY)
        homes = [KeyedNodes.stored(self._graph, label, key)] if key else self._homes(label)
        if not homes:
            raise ArgumentError(
                f"No property tells all the `{label}` nodes apart. Name one: `{label}.PROPERTY`."
            )
        if key:
            require_distinct_keys(homes[0])
        return homes

    def _is_unused(self, label: str) -> bool:
        return self._graph.label(label).is_empty()

    def _unknown(self, table: Table, end: End, option: str, homes: list[KeyedNodes]) -> Error:
        unknown = end.ids < 0
        row = int(unknown.argmax())
        key = end.keys.get(row)
        known = [k for home in homes for k in home.keys.slice(0, _MOST_SUGGESTED).to_list()]
        hint = did_you_mean(key, map(str, known)) if isinstance(key, str) else ""
        more = f" Nor are those of {unknown.sum() - 1:,} more rows." * int(unknown.sum() > 1)
        flag = self._options.flag
        return table.fault(
            row,
            f"has {literal(key)} in the column `{end.column}`, which is not the key of a node "
            f"({', '.join(map(str, homes[:10])) or 'no label has a key'}).{hint}{more} Correct "
            f"it, name the keys with {flag(option, 'LABEL.PROPERTY')}, or have such nodes created "
            f"with {flag('create_missing')}.",
        )


def require_distinct_keys(nodes: KeyedNodes) -> None:
    if repeat := first_repeat(nodes.keys):
        raise ArgumentError(
            f"Two `{nodes.label}` nodes in the database have the `{nodes.key}` "
            f"{literal(nodes.keys.get(repeat[0]))}, so it is no key. Choose another property."
        )


def _is_named_after(column: str, home: KeyedNodes, homes: list[KeyedNodes]) -> bool:
    """As `person`, `person_id` or `personId` is after Person.id."""
    label, key = folded(home.label), folded(home.key)
    is_own_key = sum(folded(other.key) == key for other in homes) == 1
    return folded(column) in (label, label + key) or (is_own_key and folded(column) == key)
