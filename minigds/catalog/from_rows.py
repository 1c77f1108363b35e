"""The parts of a projection, from the columns that a Cypher query gave."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from minigds.catalog.projection import ALL, NodeProperty, RelationshipSet
from minigds.catalog.properties import node_values, relationship_values
from minigds.catalog.sizes import relationship_bytes
from minigds.catalog.view import selected
from minigds.errors import ProcedureError
from minigds.jobs import Limits
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.numbering import number_by_appearance
from minigds.values.arrays import Array, Mask, offsets_of, owners, stable_order
from minigds.values.grouping import group_rows
from minigds.values.types import NodeRef, Value, type_name
from minigds.values.vectors import (
    Constant,
    Lists,
    Maps,
    Nodes,
    Plain,
    Primitives,
    Strings,
    Vector,
    arrays_of,
    vector_of,
)


def node_ids(nodes: Vector, what: str, optional: bool = False) -> tuple[Array, bool]:
    """The ids of nodes or integers, with -1 for null, and whether all came as stored nodes."""
    nodes = arrays_of(nodes)
    nulls = nodes.nulls()
    if not optional and nulls is not None and nulls.any():
        raise ProcedureError(f"The {what} is null. Filter such rows out with WHERE.")
    if isinstance(nodes, Nodes):
        return nodes.ids, True
    stored = False
    if isinstance(nodes, Primitives) and nodes.kind == "i":
        ids = nodes.values
    elif nulls is not None and nulls.all():
        return np.full(len(nodes), -1), True
    else:
        values = nodes.to_list()
        for value in values:
            if value is not None and type(value) is not int and not isinstance(value, NodeRef):
                raise ProcedureError(
                    f"The {what} has to be either a Node or an Integer, but was {type_name(value)}."
                )
        ids = np.array([v.id if isinstance(v, NodeRef) else v or 0 for v in values], np.int64)
    if (ids if nulls is None else ids[~nulls]).min(initial=0) < 0:
        raise ProcedureError(f"The {what} is a negative id. Node ids count from 0.")
    return ids if nulls is None else np.where(nulls, -1, ids), stored


def numbered(sources: Array, targets: Array, workers: Workers) -> tuple[Array, Array, Array]:
    """`number_by_appearance`, for ids of any size."""
    span = int(max(sources.max(), targets.max())) + 1
    if span > 16 * len(sources) + 1024:
        groups = group_rows([Primitives(np.concatenate((sources, targets)))], 2 * len(sources))
        sources, codes = np.split(groups.codes, 2)
        targets, span = np.where(targets < 0, -1, codes), groups.count
    ends = [np.require(ids, np.int64, ["C", "W"]) for ids in (sources, targets)]
    return workers.run(number_by_appearance, ends[0], ends[1], span)


def fields_of(maps: Vector, what: str) -> dict[str, Vector]:
    """A vector for each key that any of the maps has. A null map has none."""
    nulls = maps.nulls()
    if not len(maps) or (nulls is not None and nulls.all()):
        return {}
    if isinstance(maps, Constant) and isinstance(maps.value, dict):
        return {key: Constant(value, len(maps)) for key, value in maps.value.items()}
    if isinstance(maps, Maps):
        return {key: maps.field(key) for key in maps.fields}
    entries: list[Value] = [{} if value is None else value for value in maps.to_list()]
    for value in entries:
        if not isinstance(value, dict):
            raise _wrong_type(what, "Map", value)
    keys = dict.fromkeys(key for value in entries for key in value)
    return {key: vector_of([value.get(key) for value in entries]) for key in keys}


def named_rows(names: Vector, what: str) -> Iterator[tuple[str, Array | None]]:
    """Each distinct name, `__ALL__` for null, with its rows: None if it has them all."""
    names = names.typed()
    groups = group_rows([names], len(names))
    order = stable_order(groups.codes) if groups.count > 1 else None
    offsets = offsets_of(groups.sizes())
    for index, name in enumerate(names.take(groups.firsts).to_list()):
        if name is not None and not isinstance(name, str):
            raise _wrong_type(what, "String", name)
        if name in ("", "*"):
            raise ProcedureError(f"A name in `{what}` cannot be empty or `*`. Give null for none.")
        rows = None if order is None else order[offsets[index] : offsets[index + 1]]
        yield ALL if name is None else name, rows


def label_masks(labels: Vector, what: str) -> dict[str, Mask | None]:
    """From a name or a list of names for each node. Nodes with none get `__ALL__`."""
    if isinstance(labels, Constant):
        return label_masks(Plain([labels.value]), what)
    count, labels = len(labels), arrays_of(labels)
    if not isinstance(labels, Lists | Strings):
        values = labels.to_list()
        listed = [
            v if isinstance(v, list) else [] if v is None or v is False else [v] for v in values
        ]
        labels = Plain([list(names) for names in listed]).typed()
    names, nodes = labels, np.arange(count)
    if isinstance(labels, Lists):
        names, nodes = labels.items, owners(labels.lengths())
    given = np.flatnonzero(names.present() & labels.present()[nodes])
    names, nodes = names.gather(given), nodes[given]
    masks: dict[str, Mask] = {}
    for name, rows in named_rows(names, what):
        masks[name] = np.zeros(count, bool)
        masks[name][nodes if rows is None else nodes[rows]] = True
    unlabelled = np.bincount(nodes, minlength=count) == 0
    if unlabelled.any() or not masks:
        masks[ALL] = masks.get(ALL, unlabelled) | unlabelled
    return {name: None if mask.all() else mask for name, mask in masks.items()}


def having_key(maps: Vector, key: str) -> Mask:
    """Which maps have a key of `fields_of(maps)`, even if its value is null."""
    if isinstance(maps, Constant | Maps):
        return maps.present()
    return np.array([value is not None and key in value for value in maps.to_list()])


def node_property(
    key: str, values: Vector, labels: Mapping[str, Mask | None], given: Mask
) -> NodeProperty:
    """A label has the property if it was `given` for any of its nodes."""
    having = (name for name, mask in labels.items() if mask is None or (mask & given).any())
    return NodeProperty(node_values(values, key), frozenset(having))


@dataclass
class RelationshipRows:
    """Positions, a type and a map of properties for each row. A row with a -1 is left out."""

    sources: Array
    targets: Array
    types: Vector
    maps: Vector

    def _at(self, rows: Array) -> RelationshipRows:
        return RelationshipRows(
            self.sources[rows], self.targets[rows], self.types.gather(rows), self.maps.gather(rows)
        )

    def build(
        self,
        node_count: int,
        workers: Workers,
        limited_by: Limits | None,
        undirected: Sequence[str] = (),
        indexed: Sequence[str] = (),
    ) -> dict[str, RelationshipSet]:
        whole = self
        if min(self.sources.min(initial=0), self.targets.min(initial=0)) < 0:
            whole = self._at(np.flatnonzero((self.sources >= 0) & (self.targets >= 0)))
        rows_by_type = dict(named_rows(whole.types, "relationshipType"))
        undirected = selected(undirected, rows_by_type, "undirectedRelationshipTypes")
        indexed = selected(indexed, rows_by_type, "inverseIndexedRelationshipTypes")
        for name in indexed:
            check_inverse_index(name, name in undirected)
        built, needed = {}, 0.0
        for name, rows in rows_by_type.items():
            own = whole if rows is None else whole._at(rows)
            fields = fields_of(own.maps, "relationshipProperties")
            count = len(own.sources) * (2 if name in undirected else 1)
            needed += relationship_bytes(node_count, count, len(fields))
            if limited_by is not None:
                limited_by.reserve(needed, "The projection")
            columns = {key: relationship_values(values, key) for key, values in fields.items()}
            stored = RelationshipSet.of(
                node_count, own.sources, own.targets, columns, workers, name in undirected
            )
            built[name] = replace(stored, inverse_indexed=name in indexed)
        return built


def check_inverse_index(name: str, undirected: bool) -> None:
    if undirected:
        raise ProcedureError(
            f"Relationship projection `{name}` cannot be UNDIRECTED and inverse indexed. "
            "Leave the index out."
        )


def _wrong_type(what: str, expected: str, value: Value) -> ProcedureError:
    return ProcedureError(
        f"The value of `{what}` must be of type `{expected}` but was `{type_name(value)}`."
    )
