"""Resolving the source and target keys of a relationship table to nodes.

Each column of keys belongs to an ID space: a label and the property that identifies its nodes, such
as `Person.id`. An option or the column's name chooses the space; otherwise the values do.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from minigds.errors import ArgumentError, Error, did_you_mean
from minigds.exchange.column_names import are_alike, are_apart, entity_of, is_identifier, is_measure
from minigds.exchange.keys import IdSpace, are_numbers, first_repeat, possible_keys, table_keys
from minigds.exchange.table import (
    DEFAULT_KEY,
    DEFAULT_LABEL,
    NODE_ID,
    OWN_ID,
    Options,
    Table,
    chosen,
    normalised,
)
from minigds.io.errors import cannot_load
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
class Endpoint:
    """One end of each relationship of a table."""

    column: str
    keys: Vector
    spaces: list[IdSpace]  # where its keys are looked up; new nodes go to the first
    ids: Array  # -1 where the node is yet to be created
    is_explicit: bool  # an option or the column's name chose the ID space


class EndpointResolver:
    def __init__(self, graph: Graph, options: Options) -> None:
        self._graph, self._options = graph, options
        self.was_empty = graph.column(NODES).is_empty()
        self.imported: dict[str, str] = {}  # the key of each label that came from a node table
        self._implied: dict[str, str] = {}  # the key of each label made from an edge list
        self._kinds: set[str] = set()  # the entities, such as `user`, put under the default label

    def find(
        self, table: Table, type_name: str, columns: tuple[str, str]
    ) -> tuple[Endpoint, Endpoint]:
        labels = [chosen(getattr(self._options, option), type_name) for option in _OPTIONS]
        keys = [table_keys(table, column) for column in columns]
        is_first = self.was_empty and not (self.imported or self._implied or any(labels))
        if is_first and are_apart(*columns) and any(map(are_numbers, keys)):
            labels = [entity_of(column).capitalize() for column in columns]
            table.notes.append(
                f"`{columns[0]}` and `{columns[1]}` number different things, so each has a label."
            )
        source, target = map(self._end, [table] * 2, columns, keys, _OPTIONS, labels)
        if table.size:
            for end, other in ((source, target), (target, source)):
                if not end.is_explicit and self._is_ambiguous(end, other):
                    raise self._ambiguity(table, end, (source, target))
        return source, target

    def _is_ambiguous(self, end: Endpoint, other: Endpoint) -> bool:
        """Whether the keys may match by chance: user 1 is not film 1, though the numbers agree."""
        space, theirs, kind = end.spaces[0], other.spaces[0], entity_of(end.column)
        is_numbered, is_peer = are_numbers(end.keys), are_alike(end.column, other.column)
        if is_numbered and self._is_chance_match(space):
            return True
        if space.label == theirs.label and space.key != theirs.key:
            return is_numbered
        if not kind:
            return False
        if are_apart(end.column, space.label) and (is_numbered or end.ids.max() < 0):
            return True
        if space.label == DEFAULT_LABEL and space.label in self._implied:
            is_new_kind = kind not in self._kinds
            self._kinds.add(kind)
            if is_numbered and is_new_kind and end.ids.max() >= 0:
                return True
            is_mixed = is_numbered and not is_peer and str(space) == str(theirs)
            return is_mixed and (
                are_apart(end.column, other.column) or _share_keys(end.keys, other.keys)
            )
        if is_peer:
            is_known = other.is_explicit and str(space) == str(theirs)
            labels = (DEFAULT_LABEL, *self.imported, *self._implied)
            return is_numbered and not is_known and space.label not in labels
        if is_numbered:
            return space.label == theirs.label or is_identifier(end.column)
        return space.label not in (DEFAULT_LABEL, *self._implied) and bool(end.ids.max() < 0)

    def _ambiguity(self, table: Table, end: Endpoint, ends: tuple[Endpoint, Endpoint]) -> Error:
        flag, space = self._options.flag, end.spaces[0]
        found = [str(own.spaces[0]) for own in ends]
        apart = [
            label if own.is_explicit else entity_of(own.column).capitalize() or "LABEL"
            for own, label in zip(ends, found, strict=True)
        ]
        same, other = (" and ".join(map(flag, _OPTIONS, labels)) for labels in (found, apart))
        create = f", with {flag('create_missing')}" * (space.label not in self._implied)
        return cannot_load(
            table.name,
            f"nothing says whether the keys in `{end.column}` are those of {space}. If they are, "
            f"pass {same}. If they name nodes of another kind, pass {other}{create}.",
        )

    def _end(
        self, table: Table, column: str, keys: Vector, option: str, wanted: str | None
    ) -> Endpoint:
        spaces, is_explicit = (
            (self._named(wanted), True) if wanted else self._spaces_for(column, keys)
        )
        # Allocation dominates the time here, so ids are 32-bit where they fit.
        id_type = np.int32 if self._graph.state.next_node_id + 2 * len(keys) < 2**31 else np.int64
        found = {space: space.find(keys, id_type) for space in spaces}
        complete = [space for space in spaces if found[space].min(initial=0) >= 0]
        if complete and are_numbers(keys):
            # Partial matches compete too, or one mistyped user id would make the column films.
            complete += [
                space
                for space in spaces
                if space not in complete
                and space.label != complete[0].label
                and self._is_key(space)
                and found[space].max() >= 0
            ]
        if complete and all(_agree(found[complete[0]], found[h]) for h in complete[1:]):
            return Endpoint(column, keys, complete[:1], found[complete[0]], is_explicit)
        best: dict[str, IdSpace] = {}
        for space in sorted(spaces, key=lambda space: np.count_nonzero(found[space] < 0)):
            best.setdefault(space.label, space)
        used = complete or [space for space in best.values() if found[space].max() >= 0]
        ids: Array = np.full(len(keys), -1, id_type)
        for space in used:
            if (clash := (ids >= 0) & (found[space] >= 0) & (ids != found[space])).any():
                row = int(clash.argmax())
                rivals = [str(other) for other in used if found[other][row] >= 0]
                raise table.fault(
                    row,
                    f"has {literal(keys.get(row))} in the column `{column}`, which could be "
                    f"{' or '.join(rivals)}. Say which, as in "
                    f"{self._options.flag(option, rivals[0])}.",
                )
            ids = np.maximum(ids, found[space])
        end = Endpoint(column, keys, used or list(best.values()), ids, is_explicit)
        if ids.min(initial=0) >= 0:
            return end
        if not used and not wanted and not self.imported and not self._implied:
            end.spaces = [IdSpace.stored(self._graph, DEFAULT_LABEL, DEFAULT_KEY)]
        may_create = self._options.create_missing or end.spaces[0].label in self._implied
        if not may_create or end.spaces[0].key == OWN_ID or (len(end.spaces) > 1 and not wanted):
            raise self._unknown(table, end, option, used or spaces)
        return end

    def _is_key(self, space: IdSpace) -> bool:
        """Whether the property is meant as a key. An age may be unique by chance."""
        return space.label in self.imported or (space.key != OWN_ID and is_identifier(space.key))

    def _is_chance_match(self, space: IdSpace) -> bool:
        """Whether the property is an amount, or another of the label's is named as its key."""
        if (
            self._is_key(space)
            or space.key in (OWN_ID, DEFAULT_KEY)
            or space.label in self._implied
        ):
            return False
        return is_measure(space.key) or any(map(self._is_key, self._spaces(space.label)))

    def _spaces_for(self, column: str, keys: Vector) -> tuple[list[IdSpace], bool]:
        """The candidate ID spaces of a column, and whether its name chose them."""
        spaces = self._all_spaces()
        is_stream = not self.was_empty and set(self.imported.values()) <= {OWN_ID}
        if column in _GDS_ENDS and is_stream and are_numbers(keys):
            own = IdSpace.stored(self._graph, "", OWN_ID)
            if column.endswith("Id"):
                return [own, *(space for space in spaces if space.key == NODE_ID)], True
            return [*spaces, own], False
        kind = entity_of(column)
        by_label = [space for space in spaces if kind and kind == entity_of(space.label)]
        by_key = [
            space
            for space in by_label or spaces
            if normalised(column)
            in (normalised(space.label + space.key), kind and normalised(space.key))
            or (kind and kind == entity_of(space.key))
        ]
        if by_label and (by_key or not are_numbers(keys)):
            return by_key or by_label, True
        if by_label:
            return [space for space in by_label if self._is_key(space)] or by_label, True
        # A text column `city` may well hold the names of City nodes, whoever else has a `city`.
        return (by_key, True) if by_key and are_numbers(keys) else (spaces, bool(by_key))

    def _all_spaces(self) -> list[IdSpace]:
        if self.was_empty and not self.imported and not self._implied:
            self._implied[DEFAULT_LABEL] = DEFAULT_KEY
        labels = dict.fromkeys([*self.imported, *self._implied, *self._graph.names("label")])
        return [space for label in labels for space in self._spaces(label)]

    def _spaces(self, label: str) -> list[IdSpace]:
        if key := self.imported.get(label) or self._implied.get(label):
            return [IdSpace.stored(self._graph, label, key)]
        return possible_keys(self._graph, label)

    def _named(self, wanted: str) -> list[IdSpace]:
        if wanted == OWN_ID:
            return [IdSpace.stored(self._graph, "", OWN_ID)]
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
        spaces = [IdSpace.stored(self._graph, label, key)] if key else self._spaces(label)
        if key == NODE_ID and not len(spaces[0].ids) and not self._is_unused(label):
            spaces = [IdSpace.stored(self._graph, label, OWN_ID)]
        if not spaces:
            raise ArgumentError(
                f"No property tells all the `{label}` nodes apart. Name one: `{label}.PROPERTY`."
            )
        if key:
            require_distinct_keys(spaces[0])
        return spaces

    def _is_unused(self, label: str) -> bool:
        return self._graph.label(label).is_empty()

    def _unknown(self, table: Table, end: Endpoint, option: str, spaces: list[IdSpace]) -> Error:
        unknown = end.ids < 0
        row = int(unknown.argmax())
        key = end.keys.get(row)
        known = [k for space in spaces for k in space.keys.slice(0, _MOST_SUGGESTED).to_list()]
        hint = did_you_mean(key, map(str, known)) if isinstance(key, str) else ""
        more = f" Nor are those of {unknown.sum() - 1:,} more rows." * int(unknown.sum() > 1)
        flag = self._options.flag
        return table.fault(
            row,
            f"has {literal(key)} in the column `{end.column}`, which is not the key of a node "
            f"({', '.join(map(str, spaces[:10])) or 'no label has a key'}).{hint}{more} Correct "
            f"it, name the keys with {flag(option, 'LABEL.PROPERTY')}, or have such nodes created "
            f"with {flag('create_missing')}.",
        )


def require_distinct_keys(nodes: IdSpace) -> None:
    if repeat := first_repeat(nodes.keys):
        raise ArgumentError(
            f"Two `{nodes.label}` nodes in the database have the `{nodes.key}` "
            f"{literal(nodes.keys.get(repeat[0]))}, so it is no key. Choose another property."
        )


def _share_keys(keys: Vector, others: Vector) -> bool:
    distinct = others.gather(group_rows([others], len(others)).firsts)
    return bool((IdSpace("", "", np.arange(len(distinct)), distinct).find(keys) >= 0).any())


def _agree(complete: Array, other: Array) -> bool:
    return bool(((other == complete) | (other < 0)).all())
