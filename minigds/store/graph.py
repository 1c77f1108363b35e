"""The property graph as one transaction sees it, and changes it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from minigds.errors import AccessModeError, ConstraintError
from minigds.store.adjacency import Adjacency, remember
from minigds.store.indexes.adjacency_lists import AdjacencyLists, Direction
from minigds.store.lsm.column import Column
from minigds.store.membership import Membership
from minigds.store.state import (
    NODES,
    SOURCES,
    TARGETS,
    TYPES,
    ColumnKey,
    Edit,
    Kind,
    State,
    Version,
)
from minigds.store.storable import storable
from minigds.values.arrays import NO_ROWS, Array, Rows, as_array, as_list, pick, sorted_unique
from minigds.values.vectors import FEW_ROWS, Constant, Plain, Primitives, Vector

Loader = Callable[[Version, Rows | None], Column]
Checker = Callable[["Graph"], None]

_EMPTY = Column()
_STRUCTURE = (SOURCES, TARGETS, TYPES)
_MOST_BATCHES = 256
_MOST_PENDING = 100


class Changes:
    """The write set of one column: the ids whose value was written."""

    __slots__ = ("_few", "_many", "count")

    def __init__(self) -> None:
        self._few: list[int] = []
        self._many: list[Array] = []
        self.count = 0  # of writes, so an id may count twice

    def add(self, ids: Rows) -> None:
        self.count += len(ids)
        if isinstance(ids, list):
            self._few += ids
        else:
            self._many.append(ids)

    def ids(self) -> Array:
        """In ascending order, each once."""
        parts = self.batches()
        return parts[0] if len(parts) == 1 else sorted_unique(np.concatenate([NO_ROWS, *parts]))

    def id_list(self) -> list[int]:
        return self.ids().tolist() if self._many else sorted(set(self._few))

    def batches(self) -> list[Array]:
        """The ids as a few sorted arrays. Unlike `ids`, this does not copy those of a bulk load."""
        few = [as_array(sorted(set(self._few)))] if self._few else []
        many = self._many
        if len(many) > _MOST_BATCHES:
            many = [np.concatenate(many)]
        return [*map(sorted_unique, many), *few]


@dataclass(slots=True)
class Reads:
    """The read set of a statement, which optimistic concurrency control validates."""

    columns: set[ColumnKey] = field(default_factory=set)
    names: bool = False  # whether it listed the labels or property keys
    kinds: set[Kind] = field(default_factory=set)  # it depends on every column of these


class Graph:
    """An MVCC snapshot, plus the writes of its transaction.

    Nodes and relationships are ids, counted from 0 in order of creation and never reused.
    Everything known about them is in columns: existence, each label, each property key, and the
    source, target and type code of relationships.
    """

    def __init__(self, state: State, load: Loader, check: Checker, writable: bool) -> None:
        self.base = self.state = state
        self.writable = writable
        self.changes: dict[ColumnKey, Changes] = {}  # since the transaction began
        self.statement_changes: dict[ColumnKey, Changes] = {}
        self.deleted: dict[ColumnKey, Column] = {}  # what the structure columns held before
        self.reads = Reads()
        self.write_count = 0  # grows with every change
        self._load, self._check_constraints = load, check
        self._savepoint = state
        self._forked: set[ColumnKey] = set()

    # Reading

    def column(self, key: ColumnKey) -> Column:
        self.reads.columns.add(key)
        version = self.state.versions.get(key)
        if version is None:
            return _EMPTY
        if version.column is None:
            version.column, version.earlier = self._load(version, None), None
        return version.column

    def column_at(self, key: ColumnKey, ids: Rows) -> Column:
        """A column that is right for these ascending ids. It reads only their segments."""
        version = self.state.versions.get(key)
        if version is None or not version.is_only_stored():
            return self.column(key)
        self.reads.columns.add(key)
        span = version.id_range()
        if span is not None and bisect_left(ids, span.start) == bisect_left(ids, span.stop):
            return _EMPTY
        return self._load(version, ids)

    def lookup(self, key: ColumnKey, ids: list[int]) -> Column:
        """`column_at` for a key that the query names, so that a small column is loaded whole."""
        version = self.state.versions.get(key)
        if version is None or version.column is not None or version.segment_count <= 2:
            return self.column(key)
        return self.column_at(key, sorted(ids))

    def holders(self, kind: Kind, ids: Rows) -> Iterator[tuple[str, Rows]]:
        """Each label or key that some of these ids have, in order of first use, with their rows.

        The ids must be distinct and ascending.
        """
        if not len(ids):
            return iter(())
        self.reads.kinds.add(kind)
        state, writes = self.state, -1 if self.state is self.base else self.write_count
        index = state.memberships.get(kind) or Membership(kind, {})
        index = state.memberships[kind] = index.reviewed(state, self.statement_changes)
        return index.holders(state.versions, writes, ids, self.column_at)

    def agrees_with(self, earlier: Graph, reads: Reads) -> bool:
        """Whether what was read from an earlier snapshot is the same in this one."""
        mine, theirs = self.state, earlier.state
        keys = reads.columns
        if reads.names:
            keys = keys | (mine.versions.keys() - theirs.versions.keys())
        keys = keys | {key for key in mine.versions if key[0] in reads.kinds}
        if mine.type_codes != theirs.type_codes or mine.schema != theirs.schema:
            return False  # a search for a type that was not there yet reads no column
        return all(
            getattr(mine.versions.get(key), "commit", 0)
            == getattr(theirs.versions.get(key), "commit", 0)
            for key in keys
        )

    def label(self, name: str) -> Column:
        return self.column(("label", name))

    def names(self, kind: Kind) -> list[str]:
        """The labels or property keys that were ever used, in order of first use."""
        self.reads.names = True
        return [name for key_kind, name in self.state.versions if key_kind == kind]

    def type_names(self) -> list[str]:
        """The relationship types that were ever used. A type's code is its index in this list."""
        return list(self.state.type_codes)

    def adjacency(self, types: tuple[str, ...], direction: Direction) -> Adjacency:
        """The relationships of these types, or of all if none is given. Good until a write."""
        self.reads.columns.update(_STRUCTURE)
        version = self.state.versions.get(SOURCES)  # the three columns change together
        cache: dict[Any, Adjacency] = version.derived if version else {}
        if (found := cache.get((types, direction))) is not None:
            return found
        known = self.state.type_codes
        codes = tuple(sorted({known[name] for name in types if name in known}))
        wanted = codes if types and len(codes) < len(known) else None
        sources, targets, type_codes = map(self.column, _STRUCTURE)
        found = Adjacency(sources, targets, type_codes, wanted, direction)
        return remember(cache, (types, direction), found)

    def reaches_only(self, lists: AdjacencyLists, label: str, work: int) -> bool:
        """Whether all neighbours in the lists are known to have a label, which then needs no test.

        `work` is how many tests that would save. The answer is sought once they repay it.
        """
        self.reads.columns.add(("label", label))
        if (version := self.state.versions.get(("label", label))) is None:
            return False
        known = version.derived.setdefault("reaches only", WeakKeyDictionary())
        if not isinstance(answer := known.get(lists, 0), bool):
            answer += work
            if answer * 16 > lists.size:
                answer = bool(self.label(label).contains(lists.reached).all())
            known[lists] = answer
        return answer is True

    def structure(self, key: ColumnKey, ids: Rows) -> Vector:
        """The source, target or type code of relationships, even if this statement deleted them."""
        values = self.column(key).gather(ids)
        if key in self.deleted and values.nulls() is not None:
            pairs = zip(values.to_list(), self.deleted[key].gather(ids).to_list(), strict=True)
            return Plain([old if live is None else live for live, old in pairs])
        return values

    def ends(self, key: ColumnKey, ids: Rows) -> Rows:
        """The source or target ids of relationships, with -1 for those that do not exist."""
        values = self.structure(key, ids)
        if isinstance(values, Primitives) and values.missing is None:
            return values.values
        if None in (ends := values.to_list()):
            ends = [-1 if end is None else end for end in ends]
        return ends if isinstance(ids, list) else as_array(ends)

    # Writing

    def edit(self) -> State:
        """The state, copied on the statement's first write so that it can be changed."""
        if self.state is self._savepoint:
            if not self.writable:
                raise AccessModeError(
                    "Writing in read access mode not allowed. Use a transaction that may write."
                )
            self.state = self.state.copy()
        return self.state

    def put(self, key: ColumnKey, ids: Rows, values: Vector) -> None:
        if not len(ids):
            return
        if key not in self._forked:
            versions = self.edit().versions
            if key not in versions and not values.present().any():
                return
            column_id = versions[key].id if key in versions else len(versions)
            versions[key] = Version(column_id, self.base.commit + 1, self.column(key).fork())
            self._forked.add(key)
        self.column(key).put(ids, values)
        self.state.versions[key].derived.clear()
        self._note_write(key, ids)

    def _note_write(self, key: ColumnKey, ids: Rows) -> None:
        self.write_count += 1
        for changes in (self.changes, self.statement_changes):
            if key not in changes:
                changes[key] = Changes()
            changes[key].add(ids)

    def _remove(self, key: ColumnKey, ids: Rows) -> None:
        """A few removals wait beside a column that is not loaded, as those of the redo log do."""
        version = self.state.versions[key]
        if not version.is_only_stored() or len(ids) + len(version.edits) >= _MOST_PENDING:
            self.put(key, ids, Constant(None, len(ids)))
            return
        edit = Edit(self.base.commit + 1, as_list(ids), [None] * len(ids))
        edits, earlier = (*version.edits, edit), self.base.versions[key]
        pending = replace(version, commit=edit.commit, earlier=earlier, edits=edits, derived={})
        self.edit().versions[key] = pending
        self._note_write(key, ids)

    def create_nodes(self, count: int) -> Rows:
        state = self.edit()
        ids = _id_range(state.next_node_id, count)
        state.next_node_id += count
        self.put(NODES, ids, Constant(True, count))
        return ids

    def reserve_relationships(self, count: int) -> Rows:
        """Ids for `create_relationships`."""
        state = self.edit()
        state.next_relationship_id += count
        return _id_range(state.next_relationship_id - count, count)

    def create_relationships(self, ids: Rows, type_name: str, sources: Rows, targets: Rows) -> None:
        if not len(ids):
            return
        state = self.edit()
        if type_name not in state.type_codes:
            state.type_codes = {**state.type_codes, type_name: len(state.type_codes)}
        self.put(TYPES, ids, Constant(state.type_codes[type_name], len(ids)))
        for key, ends in ((SOURCES, sources), (TARGETS, targets)):
            self.put(key, ids, id_vector(ends))

    def set_property(self, kind: Kind, name: str, ids: Rows, values: Vector) -> None:
        self.put((kind, name), ids, storable(name, values))

    def set_label(self, name: str, ids: Rows) -> int:
        """Add a label to nodes, and count those that lacked it."""
        ids = _distinct(ids)
        count = len(ids) - len(self.label(name).holding(ids))
        if count:
            self.put(("label", name), ids, Constant(True, len(ids)))
        return count

    def clear(self, key: ColumnKey, ids: Rows) -> Rows:
        """Remove the values of these ids from a column, and give the ids that had one."""
        ids = _distinct(ids)
        ids = pick(ids, self.column(key).holding(ids))
        self.put(key, ids, Constant(None, len(ids)))
        return ids

    def delete_nodes(self, ids: Rows) -> int:
        """Their relationships must be gone by the end of the statement."""
        return self._delete(ids, [NODES], ("label", "node_property"))

    def delete_relationships(self, ids: Rows) -> int:
        return self._delete(ids, [TYPES, SOURCES, TARGETS], ("relationship_property",))

    def _delete(self, ids: Rows, structure: list[ColumnKey], kinds: tuple[Kind, ...]) -> int:
        ids = _distinct(ids)
        ids = pick(ids, self.column(structure[0]).holding(ids))
        if len(ids):
            for key in structure:
                self.deleted.setdefault(key, Column()).put(ids, self.column(key).gather(ids))
                self.clear(key, ids)
            for kind in kinds:
                for name, rows in self.holders(kind, ids):
                    self._remove((kind, name), pick(ids, rows))
        return len(ids)

    def renumber(self, nodes: Array, relationships: Array) -> None:
        """Give the newest nodes and relationships, which this statement made, ids in this order."""
        nodes_move = not (nodes[1:] > nodes[:-1]).all()
        new_nodes, new_relationships = np.sort(nodes), np.sort(relationships)
        for key in list(self.statement_changes):
            of_nodes = key == NODES or key[0] in ("label", "node_property")
            old, new = (nodes, new_nodes) if of_nodes else (relationships, new_relationships)
            if nodes_move and key in (SOURCES, TARGETS):
                ends = as_array(self.ends(key, old))
                moved = ends >= new_nodes[0]
                ends[moved] = new_nodes[np.argsort(nodes)[ends[moved] - new_nodes[0]]]
                self.put(key, new, Primitives(ends))
            elif (old != new).any() and not isinstance(
                values := self.column(key).gather(old), Constant
            ):
                self.put(key, new, values)

    def relationships_of(self, node_ids: Rows) -> Rows:
        """The relationships that touch these nodes, some perhaps twice."""
        columns = self.column(SOURCES), self.column(TARGETS)
        if isinstance(node_ids, list):
            return [r for column in columns for node in node_ids for r in column.find_one(node)]
        return np.concatenate([NO_ROWS, *(c.find(Primitives(node_ids))[1] for c in columns)])

    # Committing

    def changed(self) -> Iterator[tuple[ColumnKey, Version, Changes]]:
        for key, changes in self.changes.items():
            version = self.state.versions.get(key)
            if version and version is not self.base.versions.get(key):  # else it was undone
                yield key, version, changes

    def checkpoint(self) -> None:
        """Make this commit a checkpoint: add the redo log's edits to the changes it writes."""
        for key, before in self.base.versions.items():
            if self.state.versions[key] is not before and before.column is None:
                # A snapshot that begins during this commit is too late to keep the old segments.
                before.column, before.earlier = self._load(before, None), None
            if self.state.versions[key].edits:
                self.state.versions[key] = Version(before.id, self.state.commit, self.column(key))
            for edit in before.edits:
                self.changes.setdefault(key, Changes()).add(edit.ids)

    # Statements

    def finish_statement(self) -> None:
        """Check constraints, and set the savepoint that `undo_statement` goes back to."""
        if self.state is self._savepoint:
            return
        if NODES in self.deleted:
            self._check_detached(self.deleted[NODES].between().ids())
        self._check_constraints(self)
        for key, changes in self.statement_changes.items():
            if key in self._forked:
                self.column(key).compact(changes.count)
        self._savepoint = self.state
        self._start_statement()

    def savepoint(self) -> Callable[[], None]:
        """A function that rolls back to this point of the statement, ids included."""
        state, written = self.edit(), list(self.statement_changes)
        deleted = {key: column.fork() for key, column in self.deleted.items()}
        self.state, self._forked = state.copy(), set()

        def roll_back() -> None:
            self.state, self._forked, self.deleted = state, set(), deleted
            self.statement_changes = {key: self.statement_changes[key] for key in written}
            self.write_count += 1

        return roll_back

    def undo_statement(self) -> None:
        self.state = self._savepoint
        self.write_count += 1
        self._start_statement()

    def _start_statement(self) -> None:
        self._forked, self.deleted, self.statement_changes = set(), {}, {}

    def _check_detached(self, node_ids: Array) -> None:
        left = self.relationships_of(node_ids.tolist() if len(node_ids) < FEW_ROWS else node_ids)
        if len(left):
            ends = [self.column(key).get(int(left[0])) for key in (SOURCES, TARGETS)]
            node_id = next(end for end in ends if self.column(NODES).get(end) is None)
            raise ConstraintError(
                f"Cannot delete node<{node_id}>, because it still has relationships. "
                "Delete them first, or use DETACH DELETE."
            )


def id_vector(ids: Rows) -> Vector:
    """Node ids as the values of the source and target columns."""
    return Plain(ids) if isinstance(ids, list) else Primitives(ids)


def _id_range(first: int, count: int) -> Rows:
    return (
        list(range(first, first + count)) if count < FEW_ROWS else np.arange(first, first + count)
    )


def _distinct(ids: Rows) -> Rows:
    return sorted(set(ids)) if isinstance(ids, list) else sorted_unique(ids)
