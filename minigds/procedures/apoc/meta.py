"""`apoc.meta.*`: the schema that the data has. APOC takes a sample; here all the data counts."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from minigds.cypher.signatures import READS_ARGUMENTS, READS_GRAPH
from minigds.engine.context import Context
from minigds.engine.entities import properties_of
from minigds.engine.library import pure_function
from minigds.errors import ProcedureError
from minigds.procedures.apoc.cypher import execute
from minigds.procedures.apoc.declaring import function, procedure
from minigds.procedures.apoc.options import ApocConfig, strings_in
from minigds.procedures.db.census import Census, Relationships, partition, property_types, tally
from minigds.procedures.db.survey import RELATIONSHIP_BYTES
from minigds.registry.config import option
from minigds.registry.procedure import Row
from minigds.store.graph import Graph
from minigds.store.schema import Rule
from minigds.store.schema_text import index_type, quoted
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES, Kind
from minigds.values.arrays import NO_ROWS, Array, as_array, sorted_unique
from minigds.values.types import (
    NodeRef,
    PathRef,
    RelationshipRef,
    Value,
    VirtualNode,
    VirtualRelationship,
    type_name,
)
from minigds.values.vectors import Plain

_CONFIG = "config: Map = {}"
_TYPE_NAMES = {"DateTime": "DATE_TIME", "LocalDateTime": "LOCAL_DATE_TIME"}
_TYPE_NAMES |= {"LocalTime": "LOCAL_TIME", "ByteArray": "LIST"}
_OBSERVED = (
    "propertyName: String, propertyTypes: List of String, mandatory: Boolean, "
    "propertyObservations: Integer, totalObservations: Integer"
)
_DATA = (
    "label: String, property: String, count: Integer, unique: Boolean, index: Boolean, "
    "existence: Boolean, type: String, array: Boolean, sample: List of Any, left: Integer, "
    "right: Integer, other: List of String, otherLabels: List of String, elementType: String"
)
_GRAPH = "nodes: List of Node, relationships: List of Relationship"


class SampleConfig(ApocConfig):
    sample: int = option(1000, "Has no effect: every node is read.")
    max_rels: int = option(100, "Has no effect: every relationship is read.")


class FilterConfig(SampleConfig):
    include_labels: list[str] = option([], "Only these labels.")
    include_rels: list[str] = option([], "Only these relationship types.")
    exclude_labels: list[str] = option([], "Not these labels.")
    exclude_rels: list[str] = option([], "Not these relationship types.")
    labels: list[str] = option([], "The older name of `includeLabels`.")
    rels: list[str] = option([], "The older name of `includeRels`.")
    excludes: list[str] = option([], "Not these labels nor, in `subGraph`, these types.")

    def has_label(self, name: str) -> bool:
        return _chosen(
            name, self.include_labels or self.labels, self.exclude_labels + self.excludes
        )

    def has_type(self, name: str) -> bool:
        return _chosen(name, self.include_rels or self.rels, self.exclude_rels)


def _chosen(name: str, included: list[str], excluded: list[str]) -> bool:
    return (not included or name in included) and name not in excluded


# Types of values


def _plain_type(value: Value) -> str:
    return _TYPE_NAMES.get(name := type_name(value), name.upper())


@pure_function("apoc.meta.cypher.type", "value: Any", "String", takes_null=True)
def cypher_type(value: Value) -> str:
    """The name of a value's type, such as INTEGER or LIST OF STRING."""
    if not isinstance(value, list | bytes):
        return _plain_type(value)
    names = set(map(_plain_type, value))
    return f"LIST OF {names.pop() if len(names) == 1 else 'ANY'}"


@pure_function("apoc.meta.cypher.isType", "value: Any, type: String", "Boolean", takes_null=True)
def is_type(value: Value, name: str | None) -> bool:
    """Whether `apoc.meta.cypher.type` gives this name, in any case."""
    return name is not None and cypher_type(value) == name.upper()


@function(
    "apoc.meta.cypher.types",
    "props: Any",
    "Map",
    takes_null=True,
    uses_context=True,
    effects=READS_ARGUMENTS,
)
def cypher_types(context: Context, subject: Value) -> dict[str, str]:
    """The type of each value of a map, node or relationship."""
    if not isinstance(subject, dict | NodeRef | RelationshipRef):
        return {}
    entries = properties_of(context.graph, Plain([subject]), "`props`").get(0)
    return {key: cypher_type(value) for key, value in entries.items()}


# Counts


@procedure(
    "apoc.meta.stats",
    "",
    "labelCount: Integer, relTypeCount: Integer, propertyKeyCount: Integer, nodeCount: Integer, "
    "relCount: Integer, labels: Map, relTypes: Map, relTypesCount: Map, stats: Map",
)
def stats(context: Context) -> Iterator[Row]:
    """Count the nodes by label, and the relationships by type and by the label at either end."""
    graph, census = context.graph, Census(context)
    types, patterns = {}, {}
    for edges in census.by_type():
        name, (starts, ends) = edges.type, census.end_counts(edges)
        types[name] = patterns[f"()-[:{name}]->()"] = len(edges.ids)
        patterns |= {f"(:{label})-[:{name}]->()": count for label, count in starts.items()}
        patterns |= {f"()-[:{name}]->(:{label})": count for label, count in ends.items()}
    keys = {*graph.names("node_property"), *graph.names("relationship_property")}
    counts = {
        "labelCount": len(census.label_counts),
        "relTypeCount": len(types),
        "propertyKeyCount": len(keys),
        "nodeCount": graph.column(NODES).count(),
        "relCount": sum(types.values()),
        "labels": dict(census.label_counts),
        "relTypes": patterns,
    }
    yield {**counts, "relTypesCount": types, "stats": counts}


@function(
    "apoc.meta.nodes.count",
    f"nodes: List of String = [], {_CONFIG}",
    "Integer",
    takes_null=True,
    uses_context=True,
    effects=READS_GRAPH,
)
def count_nodes(context: Context, labels: Value = None, config: Value = None) -> int:
    """The nodes with each of these labels, or with any, added up.

    With `includeRels`, only nodes with such a relationship count: `R`, `R>` out or `R<` in.
    """
    settings, census = FilterConfig.parse(config), Census(context)
    if wanted := settings.include_rels or settings.rels:
        touched = np.zeros(len(census.set_of), bool)
        for edges in census.by_type():
            for arrow, ends in ((">", edges.sources), ("<", edges.targets)):
                touched[ends] |= edges.type in wanted or edges.type + arrow in wanted
        census.nodes = np.flatnonzero(touched)
    counts = census.label_counts
    return sum(counts[str(label)] for label in strings_in("`nodes`", labels or []) or counts)


# Properties by labels and types


def _rules(graph: Graph, on_nodes: bool) -> dict[tuple[str, str], list[Rule]]:
    """By label or type, and key."""
    rules = defaultdict(list)
    for rule in Rule.all_of(graph):
        for key in rule.properties if rule.on_nodes == on_nodes else ():
            rules[rule.label, key].append(rule)
    return rules


def _is_required(rules: list[Rule]) -> bool:
    return any(rule.type in ("KEY", "NOT NULL") for rule in rules)


def _observed(graph: Graph, kind: Kind, names: list[str], ids: Array, visits: int) -> Iterator[Row]:
    """APOC observes a node, and the relationships that leave it, once for each of its labels."""
    rules = _rules(graph, kind == "node_property")
    for key, types, count in property_types(graph, kind, ids) if visits and len(ids) else ():
        yield {
            "propertyName": key,
            "propertyTypes": types,
            "mandatory": any(_is_required(rules[name, key]) for name in names),
            "propertyObservations": visits * count,
            "totalObservations": visits * len(ids),
        }


@procedure(
    "apoc.meta.nodeTypeProperties",
    _CONFIG,
    f"nodeType: String, nodeLabels: List of String, {_OBSERVED}",
)
def node_type_properties(context: Context, config: Value) -> Iterator[Row]:
    """For each combination of labels, its properties, their types, and how many nodes have them.

    A filter on relationship types drops the nodes whose relationships all fail it.
    """
    settings, census = FilterConfig.parse(config), Census(context)
    if settings.include_rels or settings.rels or settings.exclude_rels:
        kept, touched = np.zeros((2, len(census.set_of)), bool)
        for edges in census.by_type():
            touched[edges.sources] = touched[edges.targets] = True
            if settings.has_type(edges.type):
                kept[edges.sources] = kept[edges.targets] = True
        census.nodes = census.nodes[(kept | ~touched)[census.nodes]]
    for labels, ids in context.job.watch(census.node_groups):
        head = {"nodeType": "".join(f":{quoted(label)}" for label in sorted(labels))}
        visits = sum(map(settings.has_label, labels))
        for row in _observed(context.graph, "node_property", labels, ids, visits):
            yield {**head, "nodeLabels": sorted(labels), **row}


@procedure(
    "apoc.meta.relTypeProperties",
    _CONFIG,
    "relType: String, sourceNodeLabels: List of String, targetNodeLabels: List of String, "
    + _OBSERVED,
)
def relationship_type_properties(context: Context, config: Value) -> Iterator[Row]:
    """For each type and the labels at its ends, its properties, their types and their counts."""
    settings, census = FilterConfig.parse(config), Census(context)
    for edges in census.by_type():
        if not settings.has_type(edges.type):
            continue
        codes, inverse = np.unique(census.pair_codes(edges), return_inverse=True)
        for index, rows in context.job.watch(partition(inverse)):
            source, target = map(sorted, census.ends_of(codes.item(index)))
            head = {"sourceNodeLabels": source, "targetNodeLabels": target or [""]}
            ids, visits = edges.ids[rows], sum(map(settings.has_label, source))
            for row in _observed(context.graph, "relationship_property", [edges.type], ids, visits):
                yield {"relType": f":{quoted(edges.type)}", **head, **row}


# The schema as rows, and as a map


@dataclass
class _Outgoing:
    """The relationships of one type that leave the nodes of one label."""

    nodes: int = 0  # that have any
    out_degree: int = 0  # of those nodes together
    in_degree: int = 0
    has_several: bool = False
    targets: dict[str, None] = field(default_factory=dict)


class _Schema:
    def __init__(self, census: Census, only_types: set[str] | None = None) -> None:
        self.census, self._graph = census, census.graph
        self.node_keys: dict[str, dict[str, Row]] = {label: {} for label in census.label_counts}
        self.outgoing: dict[str, dict[str, _Outgoing]] = {label: {} for label in self.node_keys}
        self.type_keys: dict[str, dict[str, Row]] = {}
        self.type_counts: dict[str, int] = {}
        self._rules = [_rules(self._graph, on_nodes) for on_nodes in (False, True)]
        for labels, ids in census.context.job.watch(census.node_groups):
            self._note_keys(self.node_keys, labels, "node_property", ids)
        self._is_seen = np.zeros(len(census.set_of), bool)  # APOC finds relationships from labels
        for labels, ids in census.node_groups:
            self._is_seen[ids] = bool(labels)
        self._sees_all = self._is_seen.sum() == self._graph.column(NODES).count()
        for edges in census.by_type():
            if only_types is None or edges.type in only_types:
                self._note_type(edges)

    def _note_keys(
        self, found: dict[str, dict[str, Row]], names: list[str], kind: Kind, ids: Array
    ) -> None:
        """A key's type is that of its first value."""
        for key, rows in self._graph.holders(kind, ids):
            first = ids.item(rows[0])
            value_type = _plain_type(self._graph.column_at((kind, key), [first]).get(first))
            for name in names:
                rules = self._rules[kind == "node_property"][name, key]
                is_unique = any(rule.is_unique for rule in rules)
                found[name].setdefault(
                    key,
                    {
                        "type": value_type,
                        "indexed": any(map(index_type, rules)),
                        "unique": is_unique,
                        "otherLabels": [own for own in names if own != name and is_unique],
                        "existence": _is_required(rules),
                        "array": value_type == "LIST",
                    },
                )

    def _note_type(self, edges: Relationships) -> None:
        census, name = self.census, edges.type
        self.type_counts[name], self.type_keys[name] = len(edges.ids), {}
        reached, in_degrees = tally(edges.targets, len(census.set_of))
        if not self._sees_all:
            seen = np.flatnonzero(self._is_seen[edges.sources])
            edges = Relationships(name, edges.ids[seen], edges.sources[seen], edges.targets[seen])
        self._note_keys(self.type_keys, [name], "relationship_property", edges.ids)
        nodes, out_degrees = tally(edges.sources, len(census.set_of))
        nearest = np.minimum(reached.searchsorted(nodes), len(reached) - 1)
        in_degrees = in_degrees[nearest] * (reached[nearest] == nodes)
        for code, rows in partition(census.set_of[nodes]):
            for label in census.label_sets[code]:
                own = self.outgoing[label].setdefault(name, _Outgoing())
                own.nodes += len(out_degrees[rows])
                own.out_degree += int(out_degrees[rows].sum())
                own.in_degree += int(in_degrees[rows].sum())
                own.has_several |= bool(out_degrees[rows].max() > 1)
        for pattern in census.patterns(edges):
            for label in pattern.source:
                self.outgoing[label][name].targets |= dict.fromkeys(pattern.target)

    def rows(self) -> Iterator[Row]:
        by_type: dict[str, dict[str, _Outgoing]] = {name: {} for name in self.type_keys}
        for label, types in self.outgoing.items():
            for name, own in types.items():
                by_type[name][label] = own
        blank = {"count": 0, "left": 0, "right": 0, "other": [], "otherLabels": []}
        blank |= dict.fromkeys(("unique", "index", "existence"), False)
        for element, hops, keys in (
            ("relationship", by_type, self.type_keys),
            ("node", self.outgoing, self.node_keys),
        ):
            for name in keys:
                head = {**blank, "label": name, "elementType": element}
                for other, own in hops[name].items():
                    yield head | {
                        "property": other,
                        "type": "RELATIONSHIP",
                        "count": own.nodes,
                        "array": own.has_several,
                        "left": own.out_degree // own.nodes,
                        "right": own.in_degree // own.nodes,
                        "other": list(own.targets),
                    }
                for key, facts in keys[name].items():
                    yield {**head, **facts, "property": key, "index": facts["indexed"]}

    def as_map(self) -> dict[str, Value]:
        def without(unwanted: str, keys: dict[str, Row]) -> Value:
            hidden = (unwanted, "otherLabels")
            return {
                key: {k: v for k, v in own.items() if k not in hidden} for key, own in keys.items()
            }

        def hop(name: str, direction: str, count: int, labels: list[str]) -> dict[str, Value]:
            keys = without("unique", self.type_keys[name])
            return {"direction": direction, "count": count, "labels": labels, "properties": keys}

        hops = {
            label: {
                name: hop(name, "out", o.in_degree, list(o.targets)) for name, o in types.items()
            }
            for label, types in self.outgoing.items()
        }
        for label, types in self.outgoing.items():
            for name, own in types.items():
                for target in own.targets:
                    entry = hops[target].setdefault(name, hop(name, "in", own.out_degree, []))
                    if entry["direction"] == "in":
                        entry["labels"].append(label)
        schema: dict[str, Value] = {
            label: {
                "type": "node",
                "count": count,
                "labels": [
                    *{o: 0 for key in self.node_keys[label].values() for o in key["otherLabels"]}
                ],
                "properties": without("array", self.node_keys[label]),
                "relationships": hops[label],
            }
            for label, count in self.census.label_counts.items()
        }
        for name, count in self.type_counts.items():
            keys = without("unique", self.type_keys[name])
            entry = {"type": "relationship", "count": count, "properties": keys}
            schema[f"{name} (RELATIONSHIP)" if name in self.node_keys else name] = entry
        return schema


def _subgraph(context: Context, graph: Value) -> tuple[Array, Array]:
    """The nodes and the relationships that a statement returns, or that a map lists."""
    pending: list[Value]
    if type(graph) is str:
        pending = [
            v.to_list() for v in execute(context, graph, {}, read_only=True).columns.values()
        ]
    elif type(graph) is dict and "nodes" in graph:
        pending = [graph["nodes"], graph.get("relationships")]
    else:
        raise ProcedureError("Give a statement, or a map with `nodes` and perhaps `relationships`.")
    found: dict[type, list[int]] = {NodeRef: [], RelationshipRef: []}
    while pending:
        if type(value := pending.pop()) in found:
            found[type(value)].append(value.id)
        elif isinstance(value, PathRef):
            pending += [*value.nodes, *value.relationships]
        elif isinstance(value, list):
            pending += value
    nodes, relationships = (sorted_unique(as_array(ids)) for ids in found.values())
    ends = [as_array(context.graph.ends(key, relationships)) for key in (SOURCES, TARGETS)]
    nodes = sorted_unique(np.concatenate([NO_ROWS, nodes, *ends]))
    alive = context.graph.column(NODES).contains(nodes)
    return nodes[alive], relationships[context.graph.column(TYPES).contains(relationships)]


@procedure("apoc.meta.data", _CONFIG, _DATA)
def data(context: Context, config: Value) -> Iterator[Row]:
    """A row for each property of each label and type, and for each type that leaves a label."""
    SampleConfig.parse(config)
    return _Schema(Census(context)).rows()


@procedure("apoc.meta.data.of", f"graph: Any, {_CONFIG}", _DATA)
def data_of(context: Context, graph: Value, config: Value) -> Iterator[Row]:
    """`apoc.meta.data` for the nodes and relationship types of a statement's result, or a map."""
    SampleConfig.parse(config)
    nodes, relationships = _subgraph(context, graph)
    types = {edges.type for edges in Census(context, nodes, relationships).by_type()}
    return _Schema(Census(context, nodes), types).rows()


@procedure("apoc.meta.schema", _CONFIG, "value: Map")
def schema(context: Context, config: Value) -> Iterator[Row]:
    """Each label and relationship type, with its count, properties and neighbours, as one map."""
    SampleConfig.parse(config)
    yield {"value": _Schema(Census(context)).as_map()}


# The schema as a graph


def _picture(census: Census, settings: FilterConfig, exact: bool = True) -> Iterator[Row]:
    """If `exact`, two labels are joined only if a relationship of the whole graph joins them."""
    whole = {edges.type: edges for edges in census.by_type(everything=True)} if exact else {}
    context, virtual_ids = census.context, filter(None, census.context.virtual_ids)
    nodes = {
        label: VirtualNode(next(virtual_ids), (label,), {"name": label, "count": count})
        for label, count in census.label_counts.items()
        if settings.has_label(label)
    }
    relationships: list[VirtualRelationship] = []
    for edges in census.by_type():
        if not settings.has_type(name := edges.type) or name in settings.excludes:
            continue
        starts, ends = census.end_counts(edges)
        sides: list[Value] = [(starts, ends)]
        if exact:
            sides = [(p.source, p.target) for p in census.patterns(whole[name])]
        count = len(relationships) + sum(len(a) * len(b) for a, b in sides)
        context.reserve(RELATIONSHIP_BYTES * count, "The picture of the schema")
        for start, end in dict.fromkeys(p for side in sides for p in itertools.product(*side)):
            if start in nodes and end in nodes and starts[start] and ends[end]:
                counts = {
                    "type": name,
                    "count": len(edges.ids),
                    "out": starts[start],
                    "in": ends[end],
                }
                relationships.append(
                    VirtualRelationship(next(virtual_ids), name, nodes[start], nodes[end], counts)
                )
    yield {"nodes": list(nodes.values()), "relationships": relationships}


@procedure("apoc.meta.graph", _CONFIG, _GRAPH)
def meta_graph(context: Context, config: Value) -> Iterator[Row]:
    """A virtual node for each label, and a relationship for each type that joins two labels."""
    SampleConfig.parse(config)
    return _picture(Census(context), FilterConfig.parse({}))


@procedure("apoc.meta.graphSample", _CONFIG, _GRAPH)
def graph_sample(context: Context, config: Value) -> Iterator[Row]:
    """As `apoc.meta.graph`, but a type joins every label that it leaves to all that it reaches."""
    SampleConfig.parse(config)
    return _picture(Census(context), FilterConfig.parse({}), exact=False)


@procedure("apoc.meta.subGraph", "config: Map", _GRAPH)
def meta_subgraph(context: Context, config: Value) -> Iterator[Row]:
    """`apoc.meta.graph` for some labels and relationship types."""
    return _picture(Census(context), FilterConfig.parse(config))


@procedure("apoc.meta.graph.of", f"graph: Any = {{}}, {_CONFIG}", _GRAPH)
def graph_of(context: Context, graph: Value, config: Value) -> Iterator[Row]:
    """`apoc.meta.graph` for a statement's result, or for a map of `nodes` and `relationships`."""
    SampleConfig.parse(config)
    return _picture(Census(context, *_subgraph(context, graph)), FilterConfig.parse({}))
