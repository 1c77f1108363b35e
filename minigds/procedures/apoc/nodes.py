"""The procedures of `apoc.nodes.*` that only read, and `apoc.math.regr`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import cast

import numpy as np

from minigds.engine.batch import Batch, compact
from minigds.engine.context import Context
from minigds.engine.entities import stored_labels, stored_properties
from minigds.engine.library import Aggregator
from minigds.errors import ProcedureError, listing
from minigds.functions.regular_expressions import matches
from minigds.procedures.apoc.declaring import procedure
from minigds.procedures.apoc.node_rel_any_label import entities_in
from minigds.procedures.apoc.options import ApocConfig, names_in, one_of
from minigds.procedures.db.census import Census
from minigds.registry.config import option
from minigds.registry.procedure import Row
from minigds.store.state import SOURCES, TARGETS, TYPES, Kind
from minigds.values.arrays import NO_ROWS, Array, as_list, owners, ranges
from minigds.values.compare import group_key
from minigds.values.grouping import Groups, group_rows
from minigds.values.text import to_text
from minigds.values.types import (
    NodeRef,
    PathRef,
    RelationshipRef,
    Value,
    VirtualNode,
    VirtualRelationship,
    is_number,
)
from minigds.values.vectors import Primitives, rows_of, vector_of

_ENTITY_BYTES = 1000  # with the object that the result makes of it
_AGGREGATIONS = ("count", "sum", "min", "max", "avg", "collect")


def _virtual_id(context: Context) -> int:
    return next(filter(None, context.virtual_ids))


def _declare_get(name: str, parameter: str, column: str, reference: type) -> None:
    kind = reference.__name__.removesuffix("Ref")

    @procedure(
        f"apoc.nodes.{name}",
        f"{parameter}: Any",
        f"{column}: {kind}",
        description=f"The {kind.lower()}s with these ids or element ids.",
    )
    def get(context: Context, ids: Value) -> Iterator[Batch]:
        if found := list(entities_in(context.graph, reference, ids)):
            yield Batch(len(found), {column: vector_of(found)})


_declare_get("get", "nodes", "node", NodeRef)
_declare_get("rels", "rels", "rel", RelationshipRef)


@procedure(
    "apoc.math.regr",
    "label: String, propertyY: String, propertyX: String",
    "r2: Float, avgX: Float, avgY: Float, slope: Float",
)
def regression(context: Context, label: str, y_key: str, x_key: str) -> Iterator[Row]:
    """The least-squares line through the origin, for the nodes that have both properties."""
    ids = context.graph.label(label).between().ids()
    columns = [context.graph.column(("node_property", key)) for key in (x_key, y_key)]
    ids = ids[columns[0].contains(ids) & columns[1].contains(ids)]
    numbers = []
    for key, values in zip((x_key, y_key), (column.gather(ids) for column in columns), strict=True):
        is_typed = isinstance(values, Primitives) and values.kind != "b"
        if not is_typed and not all(map(is_number, values.to_list())):
            raise ProcedureError(f"The property `{key}` must hold only numbers.")
        numbers.append(
            np.array(values.raw if isinstance(values, Primitives) else values.to_list(), float)
        )
    x, y = numbers
    with np.errstate(all="ignore"):
        xy, xx, yy = (x * y).sum(), (x * x).sum(), (y * y).sum()
        fit = (xy * xy / (xx * yy), xy / xx) if len(x) > 1 else (math.nan, math.nan)
        figures = (fit[0], x.sum() / len(x), y.sum() / len(x), fit[1])
    yield dict(zip(("r2", "avgX", "avgY", "slope"), map(float, figures), strict=True))


# Cycles


class CyclesConfig(ApocConfig):
    rel_types: list[str] = option([], "Only these relationship types.")
    max_depth: int = option(2**31 - 1, "The most relationships after the first.")


@procedure("apoc.nodes.cycles", "nodes: List of Node, config: Map = {}", "path: Path")
def cycles(context: Context, nodes: Value, config: Value) -> Iterator[Row]:
    """For each node and each that it points to, a shortest cycle that starts with that step."""
    graph, settings = context.graph, CyclesConfig.parse(config)
    forward, backward = (graph.adjacency(tuple(settings.rel_types), way) for way in ("out", "in"))
    for node in entities_in(graph, NodeRef, nodes):
        edges = forward.expand([node.id])
        firsts = dict(zip(as_list(edges.neighbours), as_list(edges.relationships), strict=True))
        # One breadth-first search backwards gives each node its next step towards the start.
        onward, frontier, depth = {node.id: (-1, -1)}, [node.id], 0
        while frontier and depth < settings.max_depth and not firsts.keys() <= onward.keys():
            context.job.check()
            found, reached = backward.expand(compact(frontier)), []
            for row, relationship, source in zip(*map(as_list, found), strict=True):
                if source not in onward:
                    onward[source] = relationship, frontier[row]
                    reached.append(source)
            frontier, depth = reached, depth + 1
        for second, first in firsts.items():
            if second in onward:
                steps = [(first, second)]
                while steps[-1][1] != node.id:
                    steps.append(onward[steps[-1][1]])
                path_nodes = (node, *(NodeRef(reached_id) for _, reached_id in steps))
                yield {"path": PathRef(path_nodes, tuple(RelationshipRef(r) for r, _ in steps))}


# Collapsing


class CollapseConfig(ApocConfig):
    properties: Value = option(
        "overwrite",
        "`overwrite`, `discard` or `combine`, or a map of them by key or pattern.",
        type="Any",
    )
    merge_virtual_rels: bool = option(True, "Has no effect: parallel relationships are merged.")
    self_rel: bool = option(False, "Keep the relationships among the nodes, as self-loops.")
    count_merge: bool = option(True, "Set `count` to the number of nodes, or of merges.")
    collapsed_label: bool = option(False, "Add the label `Collapsed`.")


def _merge(context: Context, into: dict[str, Value], more: dict[str, Value], modes: Value) -> None:
    for key, value in more.items():
        mode = modes
        if type(modes) is dict:
            fitting = (m for pattern, m in modes.items() if matches(context.job, key, pattern))
            mode = modes.get(key) or next(fitting, "overwrite")
        mode = one_of("properties", mode, ("overwrite", "override", "discard", "combine"))
        if key not in into or mode in ("overwrite", "override"):
            into[key] = value
        elif mode == "combine":
            both = [item for v in (into[key], value) for item in (v if type(v) is list else [v])]
            items = list({(type(item), group_key(item)): item for item in both}.values())
            if len(set(map(type, items))) > 1:  # a property's list has one type
                items = list(map(to_text, items))
            into[key] = items[0] if len(items) == 1 else items


@procedure(
    "apoc.nodes.collapse",
    "nodes: List of Node, config: Map = {}",
    "from: Node, rel: Relationship, to: Node",
)
def collapse(context: Context, nodes: Value, config: Value) -> Iterator[Row]:
    """The nodes as one virtual node, with a row for each of its relationships."""
    graph, settings = context.graph, CollapseConfig.parse(config)
    members = dict.fromkeys(node.id for node in entities_in(graph, NodeRef, nodes))
    if len(ids := list(members)) < 2:
        yield from ({"from": NodeRef(node)} for node in ids)
        return
    labels = [label for own in stored_labels(graph, compact(ids)) for label in own]
    labels += ["Collapsed"] * settings.collapsed_label
    whole = VirtualNode(_virtual_id(context), tuple(dict.fromkeys(labels)), {})
    for entries in stored_properties(graph, NodeRef, compact(ids)):
        _merge(context, whole.properties, entries, settings.properties)
    if settings.count_merge:
        whole.properties["count"] = len(ids)
    edges, names = (
        graph.adjacency((), "both").expand(compact(ids)).relationships,
        graph.type_names(),
    )
    structure = rows_of([graph.structure(key, edges) for key in (TYPES, SOURCES, TARGETS)], 0)
    merged: dict[Value, VirtualRelationship] = {}
    properties = stored_properties(graph, RelationshipRef, edges)
    for (code, *pair), entries in context.job.watch(zip(structure, properties, strict=True)):
        start, end = (whole if node in members else NodeRef(node) for node in pair)
        if start is end and not settings.self_rel:
            continue
        if (known := merged.get(key := (code, start.id, end.id))) is None:
            merged[key] = VirtualRelationship(
                _virtual_id(context), names[code], start, end, entries
            )
            continue
        _merge(context, known.properties, entries, "combine")
        if settings.count_merge:
            known.properties["count"] = known.properties.get("count", 0) + 1
    yield from ({"from": edge.start, "rel": edge, "to": edge.end} for edge in merged.values())
    if not merged:
        yield {"from": whole}


# Grouping


class GroupConfig(ApocConfig):
    include_rels: Value = option([], "Only this relationship type, or these.", type="Any")
    exclude_rels: Value = option([], "Not this relationship type, or these.", type="Any")
    orphans: bool = option(True, "Give the groups that no relationship leaves.")
    self_rels: bool = option(True, "Give the relationships within a group.")
    limit_nodes: int = option(-1, "The most groups.")
    limit_rels: int = option(-1, "The most relationships for each group.")
    rels_per_node: int = option(-1, "The most relationships for each group.")
    filter: Value = option(
        {}, "Bounds, by keys such as `count_*.min` or `Person.sum_age.max`.", type="Map"
    )

    def has_type(self, name: str) -> bool:
        only, excluded = (
            [v] if type(v) is str else v for v in (self.include_rels, self.exclude_rels)
        )
        return (not only or name in only) and name not in excluded

    def passes(self, name: str, properties: dict[str, Value]) -> bool:
        for key, value in properties.items():
            for side, sign in (("min", 1), ("max", -1)):
                bound = self.filter.get(f"{name}.{key}.{side}", self.filter.get(f"{key}.{side}"))
                if is_number(value) and is_number(bound) and sign * value < sign * bound:
                    return False
        return True


def _aggregated(
    context: Context, kind: Kind, ids: Array, groups: Groups, wanted: Value
) -> list[dict[str, Value]]:
    """For each group, a map from names such as `sum_age` to their values."""
    if type(wanted) is not dict:
        raise ProcedureError("`aggregations` must be a list of maps, such as [{age: 'avg'}, {}].")
    results: list[dict[str, Value]] = [{} for _ in range(groups.count)]
    for key, names in wanted.items():
        values = Primitives(ids) if key == "*" else context.graph.column((kind, key)).gather(ids)
        held = np.flatnonzero(np.bincount(groups.codes, values.present(), groups.count)).tolist()
        for name in names if type(names) is list else [names]:
            if name not in _AGGREGATIONS or (key == "*" and name != "count"):
                raise ProcedureError(
                    f"Unknown aggregation for `{key}`. Use {listing(_AGGREGATIONS)}."
                )
            aggregator = cast(Aggregator, context.library.function(name))
            totals = aggregator.summarise(context, groups, [values]).to_list()
            for group in held:
                results[group][f"{name}_{key}"] = totals[group]
    return results


@procedure(
    "apoc.nodes.group",
    "labels: List of String, groupByProperties: List of String, "
    'aggregations: List of Map = [{"*": "count"}, {"*": "count"}], config: Map = {}',
    "nodes: List of Node, relationships: List of Relationship, "
    "node: Node, relationship: Relationship",
)
def group(
    context: Context, labels: Value, keys: Value, aggregations: Value, config: Value
) -> Iterator[Row]:
    """A virtual node for each label and value of the keys, and relationships between those.

    `*` stands for all labels. The two maps of `aggregations` are for nodes and for relationships.
    """
    graph, settings, census = context.graph, GroupConfig.parse(config), Census(context)
    labels, keys = names_in("labels", labels or []), names_in("groupByProperties", keys or [])
    wanted: list[Value] = [*(aggregations or [{"*": "count"}] * 2), {}]
    for_nodes, for_edges = wanted[:2]
    nodes: list[VirtualNode] = []
    members, codes = [NO_ROWS], [NO_ROWS]  # a node is in one group for each of its labels
    for label in census.label_counts if "*" in labels else dict.fromkeys(labels):
        if not len(ids := graph.label(label).between().ids()):
            continue
        values = [graph.column(("node_property", key)).gather(ids) for key in keys]
        groups = group_rows(values, len(ids))
        members.append(ids)
        codes.append(groups.codes + len(nodes))
        context.reserve(_ENTITY_BYTES * (len(nodes) + groups.count), "`apoc.nodes.group`")
        totals = _aggregated(context, "node_property", ids, groups, for_nodes)
        for row, own in zip(
            rows_of([v.gather(groups.firsts) for v in values], groups.count), totals, strict=True
        ):
            nodes.append(
                VirtualNode(_virtual_id(context), (label,), dict(zip(keys, row, strict=True)) | own)
            )
    order = np.argsort(np.concatenate(members), kind="stable")
    sorted_members, group_of = np.concatenate(members)[order], np.concatenate(codes)[order]

    def groups_of(ids: Array) -> tuple[Array, Array]:
        starts = sorted_members.searchsorted(ids)
        counts = sorted_members.searchsorted(ids, "right") - starts
        return owners(counts), group_of[ranges(starts, counts)]

    leaving: dict[int, list[VirtualRelationship]] = defaultdict(list)
    for edges in census.by_type():
        rows, starts = groups_of(edges.sources if settings.has_type(edges.type) else NO_ROWS)
        again, ends = groups_of(edges.targets[rows])
        kept = np.flatnonzero((starts[again] != ends) | settings.self_rels)
        ids, starts, ends = edges.ids[rows[again[kept]]], starts[again[kept]], ends[kept]
        groups = group_rows([Primitives(starts), Primitives(ends)], len(ids))
        context.reserve(_ENTITY_BYTES * groups.count, "`apoc.nodes.group`")
        totals = _aggregated(context, "relationship_property", ids, groups, for_edges)
        for first, own in zip(groups.firsts.tolist(), totals, strict=True):
            if settings.passes(edges.type, own):
                start, end = nodes[starts[first]], nodes[ends[first]]
                leaving[start.id].append(
                    VirtualRelationship(_virtual_id(context), edges.type, start, end, own)
                )
    shown = [node for node in nodes if settings.passes(node.labels[0], node.properties)]
    shown = [node for node in shown if settings.orphans or leaving[node.id]]
    most = min((n for n in (settings.limit_rels, settings.rels_per_node) if n >= 0), default=None)
    for node in shown[: settings.limit_nodes if settings.limit_nodes >= 0 else None]:
        own_edges = leaving[node.id][:most]
        for index, edge in enumerate(own_edges or [None]):  # only the first row lists them all
            listed = [edge] if index else own_edges
            yield {"nodes": [node], "relationships": listed, "node": node, "relationship": edge}
