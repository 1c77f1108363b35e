"""Verifying a whole database: its pages, its checksums, and that its columns agree."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from minigds.store.file.damage import damage
from minigds.store.graph import Graph
from minigds.store.schema import Rule, violation
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES
from minigds.store.store import Store, StoreTransaction
from minigds.values.arrays import as_array


class Checked(NamedTuple):
    nodes: int
    relationships: int


def check(store: Store) -> Checked:
    """Raise a StorageError at the first fault."""
    if store.file is not None and (problem := store.file.first_bad_page()):
        raise damage(f"SQLite reports: {problem}")
    with contextlib.closing(StoreTransaction(store)) as transaction:
        graph = transaction.begin(writable=False, afresh=True)
        for problem in _disagreements(graph):
            raise damage(problem)
        return Checked(graph.column(NODES).count(), graph.column(TYPES).count())


def _disagreements(graph: Graph) -> Iterator[str]:
    state = graph.state
    for key in state.versions:
        kind, name = key
        of_nodes = key == NODES or kind in ("label", "node_property")
        run = graph.column(key).between()
        if run.stop > (state.next_node_id if of_nodes else state.next_relationship_id):
            yield f"{kind} `{name}` has an id that was never given out"
        if not graph.column(NODES if of_nodes else TYPES).contains(run.ids()).all():
            yield f"{kind} `{name}` has a value for something that does not exist"
    ids = graph.column(TYPES).between().ids()
    for key in (SOURCES, TARGETS):
        if not graph.column(NODES).contains(as_array(graph.ends(key, ids))).all():
            yield f"a relationship has no {key[1]} node"
    if as_array(graph.ends(TYPES, ids)).max(initial=-1) >= len(state.type_codes):
        yield "a relationship has an unknown type"
    for rule in Rule.all_of(graph):
        if rule.is_constraint and (problem := violation(graph, rule)):
            yield f"a constraint is broken: {problem}"
