"""Which column of a node table is its key, and where the database's nodes have that key."""

from __future__ import annotations

import numpy as np

from minigds.errors import listing
from minigds.exchange.column_names import entity_of, is_identifier, is_measure
from minigds.exchange.keys import IdSpace, are_numbers, possible_keys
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
from minigds.values.vectors import Vector


def key_column(table: Table, label: str, options: Options) -> str:
    if not table.columns:
        raise cannot_load(table.name, "it has no columns. Check that it is the right table.")
    if (given := chosen(options.key, label)) is not None:
        return table.column_named(given)
    if column := table.primary_key or table.find("id"):
        return column
    first, *rest = table.columns
    rivals = [
        name for name in rest if is_identifier(name) and entity_of(name) in ("", entity_of(label))
    ]
    is_own = is_identifier(first) and entity_of(first) in ("", entity_of(label))
    if not is_identifier(first):
        rivals = rest if is_measure(first) else list(filter(is_identifier, rest))
    # A wrong key of text matches nothing, and so shows. A wrong number matches another node.
    if rivals and not is_own and are_numbers(table.columns[first]):
        raise cannot_load(
            table.name,
            f"which of {listing([first, *rivals])} identifies a node? Say so with "
            f"{options.flag('key', 'COLUMN')}.",
        )
    return first


def id_space(
    graph: Graph, table: Table, label: str, column: str, keys: Vector, options: Options
) -> IdSpace:
    """The ID space in which a node table's keys are matched with existing nodes."""
    flag = options.flag
    own_ids = IdSpace.stored(graph, "" if label == DEFAULT_LABEL else label, OWN_ID)
    if (given := chosen(options.key_property, label)) is not None:
        return own_ids if given == OWN_ID else IdSpace.stored(graph, label, given)
    same = IdSpace.stored(graph, label, column)
    if column == NODE_ID and len(keys):
        by_id = own_ids.find(keys)
        if not len(same.ids) and (options.update or not graph.label(label).is_empty()):
            return own_ids
        if len(same.ids) and by_id.min() >= 0 and not np.array_equal(by_id, same.find(keys)):
            raise cannot_load(
                table.name,
                f"`{NODE_ID}` may be a node's own id, as GDS gives it, or the property of that "
                f"name. Pass {flag('key_property', OWN_ID)} or {flag('key_property', NODE_ID)}.",
            )
    if len(same.ids) or not len(keys):
        return same
    named = IdSpace.stored(graph, label, DEFAULT_KEY)  # as an edge list leaves them
    are_named = bool((named.find(keys) >= 0).any())
    is_same_sort = are_named and are_numbers(keys) == are_numbers(named.keys)  # not a film "300"
    if is_same_sort and not table.find(DEFAULT_KEY) and normalised(column) != normalised(NODE_ID):
        return named
    if are_named or (options.update and not graph.label(label).is_empty()):
        known = [nodes.key for nodes in possible_keys(graph, label)]
        raise cannot_load(
            table.name,
            f"its key is `{column}`, and no `{label}` node has such a property. Name the one that "
            f"holds these keys with {flag('key_property', 'PROPERTY')} "
            f"({listing([*known, OWN_ID])}; the last is the node's own id), or another column "
            f"with {flag('key', 'COLUMN')}.",
        )
    if (IdSpace.stored(graph, DEFAULT_LABEL, DEFAULT_KEY).find(keys) >= 0).any():
        table.notes.append(
            f"`{DEFAULT_LABEL}` nodes have such keys too. To add properties to those, import "
            f"the table with that label and {flag('update')}."
        )
    return same
