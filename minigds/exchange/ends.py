"""Which nodes the two ends of a table of relationships name."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from minigds.engine.loading.sources import cannot_load
from minigds.errors import ArgumentError, Error, did_you_mean
from minigds.exchange.keys import KeyedNodes, are_numbers, first_repeat, possible_keys, table_keys
from minigds.exchange.names import are_alike, are_apart, is_identifier, is_measure, kind_of
from minigds.exchange.table import (
    DEFAULT_KEY,
    DEFAULT_LABEL,
    NODE_ID,
    OWN_ID,
    Options,
    Table,
    chosen,
    folded,
)
from minigds.store.graph import Graph
from minigds.store.state import NODES
from minigds.values.arrays import Array
from minigds.values.grouping import group_rows
from minigds.values.text import literal
from minigds.values.vectors import Vector

_MOST_SUGGESTED = 10_000
_OPTIONS = ("source_label", "target_label")
_GDS_ENDS = (NODE_ID, "sourceNodeId", "targetNodeId", "sourceNode", "targetNode", "node1", "node2")


@dataclass
class End:
    """One end of each relationship of a table."""

    column: str
    keys: Vector
    homes: list[KeyedNodes]  # where its nodes are; new ones go to the first
    ids: Array  # -1 where the node is yet to be created
    is_settled: bool  # by an option, or by a column that is named after its nodes


class EndFinder:
    def __init__(self, graph: Graph, options: Options) -> None:
        self._graph, self._options = graph, options
        self.was_empty = graph.column(NODES).is_empty()
        self.imported: dict[str, str] = {}  # the key of each label that came from a node table
        self._implied: dict[str, str] = {}  # and of each that an edge list alone gave rise to
        self._kinds: set[str] = set()  # what the columns that filled those were about

    def find(self, table: Table, type_name: str, columns: tuple[str, str]) -> tuple[End, End]:
        labels = [chosen(getattr(self._options, option), type_name) for option in _OPTIONS]
        keys = [table_keys(table, column) for column in columns]
        is_first = self.was_empty and not (self.imported or self._implied or any(labels))
        if is_first and are_apart(*columns) and any(map(are_numbers, keys)):
            labels = [kind_of(column).capitalize() for column in columns]
            table.notes.append(
                f"`{columns[0]}` and `{columns[1]}` number different things, so each has a label."
            )
        source, target = map(self._end, [table] * 2, columns, keys, _OPTIONS, labels)
        if table.size:
            for end, other in ((source, target), (target, source)):
                if not end.is_settled and self._is_in_doubt(end, other):
                    raise self._which_kind(table, end, (source, target))
        return source, target

    def _is_in_doubt(self, end: End, other: End) -> bool:
        """That a user's number is also a film's does not make the user a film."""
        home, theirs, kind = end.homes[0], other.homes[0], kind_of(end.column)
        is_numbered, is_peer = are_numbers(end.keys), are_alike(end.column, other.column)
        if is_numbered and self._is_chance_match(home):
            return True
        if home.label == theirs.label and home.key != theirs.key:
            return is_numbered
        if not kind:
            return False
        if are_apart(end.column, home.label) and (is_numbered or end.ids.max() < 0):
            return True
        if home.label == DEFAULT_LABEL and home.label in self._implied:
            is_new_kind = kind not in self._kinds
            self._kinds.add(kind)
            if is_numbered and is_new_kind and end.ids.max() >= 0:
                return True
            is_mixed = is_numbered and not is_peer and str(home) == str(theirs)
            return is_mixed and (
                are_apart(end.column, other.column) or _share_keys(end.keys, other.keys)
            )
        if is_peer:
            is_known = other.is_settled and str(home) == str(theirs)
            labels = (DEFAULT_LABEL, *self.imported, *self._implied)
            return is_numbered and not is_known and home.label not in labels
        if is_numbered:
            return home.label == theirs.label or is_identifier(end.column)
        return home.label not in (DEFAULT_LABEL, *self._implied) and bool(end.ids.max() < 0)

    def _which_kind(self, table: Table, end: End, ends: tuple[End, End]) -> Error:
        flag, home = self._options.flag, end.homes[0]
        found = [str(own.homes[0]) for own in ends]
        apart = [
            label if own.is_settled else kind_of(own.column).capitalize() or "LABEL"
            for own, label in zip(ends, found, strict=True)
        ]
        same, other = (" and ".join(map(flag, _OPTIONS, labels)) for labels in (found, apart))
        create = f", with {flag('create_missing')}" * (home.label not in self._implied)
        return cannot_load(
            table.name,
            f"nothing says whether the keys in `{end.column}` are those of {home}. If they are, "
            f"pass {same}. If they name nodes of another kind, pass {other}{create}.",
        )

    def _end(self, table: Table, column: str, keys: Vector, option: str, wanted: str | None) -> End:
        homes, is_settled = (self._named(wanted), True) if wanted else self._homes_for(column, keys)
        # Fresh memory is most of the cost here, so ids take half of it if they can.
        id_type = np.int32 if self._graph.state.next_node_id + 2 * len(keys) < 2**31 else np.int64
        found = {home: home.find(keys, id_type) for home in homes}
        complete = [home for home in homes if found[home].min(initial=0) >= 0]
        if complete and are_numbers(keys):
            # One wrong number in a column of users would otherwise make films of them all.
            complete += [
                home
                for home in homes
                if home not in complete
                and home.label != complete[0].label
                and self._is_key(home)
                and found[home].max() >= 0
            ]
        if complete and all(_agree(found[complete[0]], found[h]) for h in complete[1:]):
            return End(column, keys, complete[:1], found[complete[0]], is_settled)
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
        end = End(column, keys, used or list(best.values()), ids, is_settled)
        if ids.min(initial=0) >= 0:
            return end
        if not used and not wanted and not self.imported and not self._implied:
            end.homes = [KeyedNodes.stored(self._graph, DEFAULT_LABEL, DEFAULT_KEY)]
        may_create = self._options.create_missing or end.homes[0].label in self._implied
        if not may_create or end.homes[0].key == OWN_ID or (len(end.homes) > 1 and not wanted):
            raise self._unknown(table, end, option, used or homes)
        return end

    def _is_key(self, home: KeyedNodes) -> bool:
        """As against an age or a year that happens to tell a few nodes apart."""
        return home.label in self.imported or (home.key != OWN_ID and is_identifier(home.key))

    def _is_chance_match(self, home: KeyedNodes) -> bool:
        """Whether the property is an amount, or another of the label's is named as its key."""
        if self._is_key(home) or home.key in (OWN_ID, DEFAULT_KEY) or home.label in self._implied:
            return False
        return is_measure(home.key) or any(map(self._is_key, self._homes(home.label)))

    def _homes_for(self, column: str, keys: Vector) -> tuple[list[KeyedNodes], bool]:
        """Where a column's nodes may be, and whether its name says so."""
        homes = self._all_homes()
        is_stream = not self.was_empty and set(self.imported.values()) <= {OWN_ID}
        if column in _GDS_ENDS and is_stream and are_numbers(keys):
            own = KeyedNodes.stored(self._graph, "", OWN_ID)
            if column.endswith("Id"):
                return [own, *(home for home in homes if home.key == NODE_ID)], True
            return [*homes, own], False
        kind = kind_of(column)
        by_label = [home for home in homes if kind and kind == kind_of(home.label)]
        by_key = [
            home
            for home in by_label or homes
            if folded(column) in (folded(home.label + home.key), kind and folded(home.key))
            or (kind and kind == kind_of(home.key))
        ]
        if by_label and (by_key or not are_numbers(keys)):
            return by_key or by_label, True
        if by_label:
            return [home for home in by_label if self._is_key(home)] or by_label, True
        # A text column `city` may well hold the names of City nodes, whoever else has a `city`.
        return (by_key, True) if by_key and are_numbers(keys) else (homes, bool(by_key))

    def _all_homes(self) -> list[KeyedNodes]:
        if self.was_empty and not self.imported and not self._implied:
            self._implied[DEFAULT_LABEL] = DEFAULT_KEY
        labels = dict.fromkeys([*self.imported, *self._implied, *self._graph.names("label")])
        return [home for label in labels for home in self._homes(label)]

    def _homes(self, label: str) -> list[KeyedNodes]:
        if key := self.imported.get(label) or self._implied.get(label):
            return [KeyedNodes.stored(self._graph, label, key)]
        return possible_keys(self._graph, label)

    def _named(self, wanted: str) -> list[KeyedNodes]:
        if wanted == OWN_ID:
            return [KeyedNodes.stored(self._graph, "", OWN_ID)]
        label, key = wanted, ""
        labels = [name for name in self._graph.names("label") if not self._is_unused(name)]
        if wanted not in labels:
            label, _, key = wanted.partition(".")
        if self._is_unused(label) and label not in self.imported:
            known = [name for name in labels if name not in self._implied]
            if not label or key == OWN_ID or (known and not self._options.create_missing):
                raise ArgumentError(
                    f"No node has the label `{label}`.{did_you_mean(label, known)} To create "
                    f"such nodes from the keys, pass {self._options.flag('create_missing')}."
                )
            self._implied.setdefault(label, key or DEFAULT_KEY)
        homes = [KeyedNodes.stored(self._graph, label, key)] if key else self._homes(label)
        if key == NODE_ID and not len(homes[0].ids) and not self._is_unused(label):
            homes = [KeyedNodes.stored(self._graph, label, OWN_ID)]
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


def _share_keys(keys: Vector, others: Vector) -> bool:
    distinct = others.gather(group_rows([others], len(others)).firsts)
    found = KeyedNodes("", "", np.arange(len(distinct)), distinct).find(keys)
    return bool((found >= 0).any())


def _agree(complete: Array, other: Array) -> bool:
    return bool(((other == complete) | (other < 0)).all())
