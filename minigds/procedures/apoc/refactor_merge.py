"""`apoc.refactor.mergeNodes` and `mergeRelationships`, for all the groups of a batch at once."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

import numpy as np

from minigds.engine.batch import compact
from minigds.engine.context import Context
from minigds.engine.entities import require_alive
from minigds.engine.operators.write.changes import Change, apply_changes, label_changes
from minigds.engine.operators.write.delete import delete_nodes, delete_relationships
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import Outputs
from minigds.procedures.apoc.java_text import java_text
from minigds.procedures.apoc.options import ApocConfig, one_of
from minigds.procedures.apoc.writing import entities, flattened, refactoring
from minigds.registry.config import Details, option
from minigds.store.state import SOURCES, TARGETS, TYPES, Kind
from minigds.values.arrays import NO_ROWS, Array, as_array, sorted_unique, stable_order
from minigds.values.compare import group_key
from minigds.values.grouping import group_rows
from minigds.values.types import NodeRef, Value
from minigds.values.vectors import Entities, Nodes, Plain, Primitives, Relationships, Vector

_POLICIES = ("overwrite", "override", "discard", "combine")


class MergeConfig(ApocConfig):
    properties: Value = option(
        None,
        "Which value wins: the last (`overwrite`), the first (`discard`) or all (`combine`). "
        "Or a map of these, by key or by regular expression.",
    )
    single_element_as_array: bool = option(False, "`combine` gives a list even of one value.")

    def policy(self, key: str, kind: Kind) -> str:
        given = self.properties
        if given is None:
            return "overwrite" if kind == "node_property" else "combine"
        if isinstance(given, dict):
            try:
                matching = (own for pattern, own in given.items() if re.fullmatch(pattern, key))
                given = given.get(key) or next(matching, "overwrite")
            except re.error as error:
                raise ProcedureError(f"A key of `properties` is no pattern: {error}.") from None
        return one_of("properties", given, _POLICIES)

    def combined(self, values: list[Value]) -> Value:
        """The distinct values, with the items of lists. Those of mixed types become text."""
        if len(values) == 1:
            return values[0]
        items = [item for value in values for item in (value if type(value) is list else [value])]
        items = list({(type(item), group_key(item)): item for item in items}.values())
        if len(set(map(type, items))) > 1:
            items = list(map(java_text, items))
        return items[0] if len(items) == 1 and not self.single_element_as_array else items


class MergeNodesConfig(MergeConfig):
    merge_rels: bool = option(False, "Merge relationships of one type between the same nodes.")
    produce_self_rel: bool = option(True, "With `mergeRels`: keep the self-loops that arise.")
    preserve_existing_self_rels: bool = option(
        True, "With `mergeRels`: leave the first node's own self-loops alone."
    )


def _firsts(groups: Array) -> Array:
    """For ascending group numbers: where each row's group starts."""
    return groups.searchsorted(groups)


def _merge_properties(
    context: Context, kind: Kind, groups: Array, ids: Array, config: MergeConfig
) -> None:
    """Give the first entity of each group the properties of all."""
    survivors, order = ids[_firsts(groups)], np.argsort(ids)
    for key, held in list(context.graph.holders(kind, compact(ids[order]))):
        rows, policy = np.sort(order[held]), config.policy(key, kind)
        starts = np.flatnonzero(np.diff(groups[rows], prepend=-1))
        stops, column = np.append(starts[1:], len(rows)), context.graph.column((kind, key))
        winners = rows[starts if policy == "discard" else stops - 1]
        changing = np.flatnonzero(ids[winners] != survivors[winners])
        targets = compact(survivors[winners[changing]])
        values = column.gather(compact(ids[winners[changing]]))
        if policy == "combine":
            every = column.gather(compact(ids[rows])).to_list()
            bounds = zip(starts[changing].tolist(), stops[changing].tolist(), strict=True)
            values = Plain([config.combined(every[start:stop]) for start, stop in bounds])
        if len(targets):
            apply_changes([Change((kind, key), targets, values, changing)], context)


def _merge_relationships(context: Context, groups: Array, ids: Array, config: MergeConfig) -> None:
    _merge_properties(context, "relationship_property", groups, ids, config)
    delete_relationships(compact(ids[ids != ids[_firsts(groups)]]), None, context)


def _merge_nodes(context: Context, groups: Array, ids: Array, config: MergeNodesConfig) -> None:
    """The groups share no node. Relationships move to their new ends, and keep their ids."""
    graph, survivors, order = context.graph, ids[_firsts(groups)], np.argsort(ids)
    require_alive(graph, NodeRef, compact(ids))
    _merge_properties(context, "node_property", groups, ids, config)
    for label, held in list(graph.holders("label", compact(ids[order]))):
        own = compact(sorted_unique(survivors[order[held]]))
        apply_changes(label_changes(own, [label], False, own), context)
    gone = ids[ids != survivors]
    merged = np.union1d(gone, survivors[ids != survivors]) if config.merge_rels else gone
    attached = sorted_unique(as_array(graph.relationships_of(compact(merged))))
    codes, *old = (as_array(graph.ends(key, attached)) for key in (TYPES, SOURCES, TARGETS))
    at = [order[ids.searchsorted(ends, sorter=order).clip(max=len(ids) - 1)] for ends in old]
    sources, targets = (
        np.where(ids[i] == e, survivors[i], e) for i, e in zip(at, old, strict=True)
    )
    moves = (sources != old[0]) | (targets != old[1])
    for code in np.unique(codes[moves]).tolist():
        ends = (compact(whole[moves & (codes == code)]) for whole in (attached, sources, targets))
        graph.create_relationships(next(ends), graph.type_names()[code], *ends)
    delete_nodes(compact(gone), False, None, context)
    if config.merge_rels:
        loops = sources == targets
        rows = np.flatnonzero(~(loops & ~moves & config.preserve_existing_self_rels))
        if not config.produce_self_rel:
            delete_relationships(compact(attached[rows[loops[rows]]]), None, context)
            rows = rows[~loops[rows]]
        # As if call by call: between two groups, the earlier one merges what it sees as parallel.
        turns = [
            np.where(np.isin(e, merged), groups[i], groups[-1] + 1)
            for i, e in zip(at, old, strict=True)
        ]
        halfway = np.where(turns == np.minimum(*turns), [sources, targets], old)
        for stage in (halfway, (sources, targets)):
            keys = [whole[rows] for whole in (codes, *stage)]
            rows = rows[_merge_parallel(context, attached[rows], keys, config)]


def _merge_parallel(context: Context, ids: Array, keys: list[Array], config: MergeConfig) -> Array:
    """Merge the relationships that agree in all keys. Gives the rows of those that remain."""
    if not len(ids):
        return NO_ROWS
    parallel = group_rows([Primitives(key) for key in keys], len(ids))
    several = np.flatnonzero(parallel.sizes()[parallel.codes] > 1)
    several = several[stable_order(parallel.codes[several])]
    _merge_relationships(context, parallel.codes[several], ids[several], config)
    return np.sort(parallel.firsts)


def _members(context: Context, kind: type[Entities], lists: Vector) -> tuple[Array, Array]:
    """The call and the id of each entity, without a call's repeats."""
    if flattened(lists)[1].nulls() is not None:
        raise ProcedureError("The list holds null. Leave it out.")
    calls, ids = entities(context, kind, lists)
    firsts = group_rows([Primitives(calls), Primitives(as_array(ids))], len(calls)).firsts
    return calls[firsts], as_array(ids)[firsts]


def _independent(calls: Array, ids: Array, configs: Vector) -> Iterator[tuple[slice, Value]]:
    """Runs of calls that have one config and share no entity, as slices of the members."""
    given, order = configs.to_list(), np.argsort(ids, kind="stable")
    repeats = np.flatnonzero(np.diff(ids[order]) == 0)
    after = np.array([i - 1 if i and c != given[i - 1] else -1 for i, c in enumerate(given)])
    np.maximum.at(after, calls[order[repeats + 1]], calls[order[repeats]])
    starts = [0]
    for call in np.flatnonzero(after >= 0).tolist():
        starts += [call] * bool(after[call] >= starts[-1])
    for first, stop in itertools.pairwise([*starts, len(given)]):
        if (own := slice(*calls.searchsorted([first, stop]))).start < own.stop:
            yield own, given[first]


@refactoring(
    "mergeNodes",
    "nodes: List of Node, config: Map = {}",
    "node: Node",
    details=Details(MergeNodesConfig),
)
def merge_nodes(context: Context, lists: Vector, configs: Vector) -> Outputs:
    """Merge nodes into the first, which gets all their labels, properties and relationships."""
    calls, ids = _members(context, Nodes, lists)
    for own, config in context.job.watch(_independent(calls, ids, configs)):
        _merge_nodes(context, calls[own], ids[own], MergeNodesConfig.parse(config))
    firsts = sorted_unique(_firsts(calls))
    return calls[firsts], {"node": Nodes(ids[firsts])}


@refactoring(
    "mergeRelationships",
    "rels: List of Relationship, config: Map = {}",
    "rel: Relationship",
    details=Details(MergeNodesConfig),
)
def merge_relationships(context: Context, lists: Vector, configs: Vector) -> Outputs:
    """Merge relationships that have the same start and end into the first."""
    calls, ids = _members(context, Relationships, lists)
    for key in (SOURCES, TARGETS):
        if ((ends := as_array(context.graph.ends(key, ids))) != ends[_firsts(calls)]).any():
            raise ProcedureError("All Relationships must have the same start and end nodes.")
    for own, config in context.job.watch(_independent(calls, ids, configs)):
        require_alive(context.graph, Relationships.reference, compact(ids[own]))
        _merge_relationships(context, calls[own], ids[own], MergeNodesConfig.parse(config))
    firsts = sorted_unique(_firsts(calls))
    return calls[firsts], {"rel": Relationships(ids[firsts])}
