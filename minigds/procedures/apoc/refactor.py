"""`apoc.refactor.*`: redirecting, cloning, extracting and collapsing."""

from __future__ import annotations

import functools
from collections.abc import Container, Iterator, Sequence
from typing import Any

import numpy as np

from minigds.engine.batch import Batch, compact
from minigds.engine.context import Context
from minigds.engine.entities import stored_labels
from minigds.engine.operators.write.create import set_new_properties
from minigds.engine.operators.write.delete import delete_nodes, delete_relationships
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import Outputs, procedure
from minigds.procedures.apoc.options import ApocConfig
from minigds.procedures.apoc.refactor_merge import MergeConfig
from minigds.procedures.apoc.writing import (
    entities,
    ids_in,
    label_lists,
    new_nodes,
    new_relationships,
    one_each,
    refactoring,
    single_names,
    stored,
)
from minigds.registry.config import Details, option
from minigds.registry.procedure import Row
from minigds.store.state import SOURCES, TARGETS, TYPES
from minigds.values.arrays import Array, Rows, as_array, as_list, sorted_unique
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value
from minigds.values.vectors import Constant, Nodes, Plain, Primitives, Relationships, Vector

_NODE_RESULT = "input: Integer, output: Node, error: String"
_RELATIONSHIP_RESULT = "input: Integer, output: Relationship, error: String"
_one_call = functools.partial(procedure, access="write")


def _result(inputs: Rows, outputs: Vector) -> dict[str, Vector]:
    """A failure fails the statement, so `error` is null."""
    error = Constant(None, len(inputs))
    return {"input": Primitives(as_array(inputs)), "output": outputs, "error": error}


def _parts(context: Context, ids: Rows) -> dict[str, Any]:
    """The types and the ends of relationships."""
    graph, names = context.graph, context.graph.type_names()
    types = Plain([names[code] for code in as_list(graph.ends(TYPES, ids))])
    return {
        "types": types,
        "sources": graph.ends(SOURCES, ids),
        "targets": graph.ends(TARGETS, ids),
    }


def _copy_relationships(
    context: Context, ids: Rows, skipped: Container[str] = (), **changed: Any
) -> Rows:
    new = new_relationships(context, calls=as_array(ids), **_parts(context, ids) | changed)
    properties = stored(context, "relationship_property", ids, skipped)
    set_new_properties("relationship_property", new, properties, context)
    return new


def _delete_once(context: Context, ids: Rows) -> None:
    if len(sorted_unique(as_array(ids))) < len(ids):
        raise ProcedureError(
            "A relationship comes twice, but is gone after the first. Use DISTINCT."
        )
    delete_relationships(ids, None, context)


class RedirectConfig(ApocConfig):
    fail_on_errors: bool = option(False, "Has no effect: an error always fails the statement.")


def _declare_replacing(name: str, parameter: str, part: str, description: str) -> None:
    parameters = ["rel: Relationship", parameter, "config: Map = {}" * (part != "types")]

    @refactoring(
        name, ", ".join(filter(None, parameters)), _RELATIONSHIP_RESULT, description=description
    )
    def replace(context: Context, rels: Vector, *others: Vector) -> Outputs:
        calls = np.flatnonzero(rels.present() & (part in ("", "types") or others[0].present()))
        ids, given = (
            one_each(context, Relationships, rels.take(calls), "rel"),
            others[0].take(calls),
        )
        changed: dict[str, Any]
        if part == "types":
            changed = {part: single_names("newType", given)}
        elif part:
            changed = {part: one_each(context, Nodes, given, "The node")}
        else:
            old = _parts(context, ids)
            changed = {"sources": old["targets"], "targets": old["sources"]}
        if part != "types":
            RedirectConfig.parse(others[-1].get(0))
        new = _copy_relationships(context, ids, **changed)
        _delete_once(context, ids)
        return calls, _result(ids, Relationships.of(new))


_declare_replacing("from", "newNode: Node", "sources", "Replace a relationship's start node.")
_declare_replacing("to", "endNode: Node", "targets", "Replace a relationship's end node.")
_declare_replacing("setType", "newType: String", "types", "Replace a relationship's type.")
_declare_replacing("invert", "", "", "Replace a relationship by one in the other direction.")


@refactoring(
    "extractNode",
    "rels: Any, labels: List of String, outType: String, inType: String",
    _NODE_RESULT,
)
def extract_node(
    context: Context, rels: Vector, labels: Vector, out_types: Vector, in_types: Vector
) -> Outputs:
    """Replace each relationship by a node with its properties, between the same two nodes."""
    calls, ids = entities(context, Relationships, rels)
    old, nodes = _parts(context, ids), new_nodes(context, label_lists(labels).take(calls), calls)
    set_new_properties(
        "node_property", nodes, stored(context, "relationship_property", ids), context
    )
    types = [single_names("A type", own).take(calls).to_list() for own in (out_types, in_types)]
    sources = np.column_stack((nodes, old["sources"])).ravel()
    targets = np.column_stack((old["targets"], nodes)).ravel()
    each_type = Plain([name for pair in zip(*types, strict=True) for name in pair])
    new_relationships(context, each_type, sources, targets, calls.repeat(2))
    _delete_once(context, ids)
    return calls, _result(ids, Nodes.of(nodes))


def _properties(context: Context, entity: NodeRef | RelationshipRef) -> dict[str, Value]:
    kind: Any = "node_property" if isinstance(entity, NodeRef) else "relationship_property"
    return dict(stored(context, kind, [entity.id]).get(0))


def _connect(context: Context, source: int, name: str, target: int, maps: Value) -> RelationshipRef:
    types = single_names("relType", Constant(name, 1))
    ids = new_relationships(context, types, [source], [target], as_array([0]))
    set_new_properties("relationship_property", ids, Constant(maps, 1), context)
    return RelationshipRef(ids[0])


@_one_call("apoc.refactor.collapseNode", "nodes: Any, relType: String", _RELATIONSHIP_RESULT)
def collapse_node(context: Context, nodes: Value, name: str) -> Iterator[Row]:
    """Replace each node, and its one relationship in and one out, by a relationship."""
    graph = context.graph
    for node in as_list(ids_in(context, Nodes, nodes)):
        outgoing, incoming = (list(graph.column(key).find_one(node)) for key in (SOURCES, TARGETS))
        if len(outgoing) != 1 or len(incoming) != 1 or outgoing == incoming:
            counts = f"{len(outgoing)} outgoing and {len(incoming)} incoming relationships"
            yield {"input": node, "error": f"Node {node} has {counts}, not one to each side."}
            continue
        parts: tuple[Value, ...] = (*map(RelationshipRef, outgoing + incoming), NodeRef(node))
        maps = {key: value for part in parts for key, value in _properties(context, part).items()}
        source, target = graph.ends(SOURCES, incoming)[0], graph.ends(TARGETS, outgoing)[0]
        output = _connect(context, source, name, target, maps)
        delete_nodes([node], True, None, context)
        yield {"input": node, "output": output}


def _clone(context: Context, ids: Rows, skipped: Container[str]) -> Rows:
    clones = new_nodes(context, Plain(list(stored_labels(context.graph, ids))), as_array(ids))
    properties = stored(context, "node_property", ids, skipped)
    set_new_properties("node_property", clones, properties, context)
    return clones


def _moved(context: Context, ids: Rows, new_ends: dict[int, int]) -> dict[str, Array]:
    ends = {side: as_list(_parts(context, ids)[side]) for side in ("sources", "targets")}
    return {side: as_array([new_ends.get(end, end) for end in own]) for side, own in ends.items()}


@_one_call(
    "apoc.refactor.cloneNodes",
    "nodes: List of Node, withRelationships: Boolean = false, skipProperties: List of String = []",
    _NODE_RESULT,
)
def clone_nodes(context: Context, nodes: Value, connected: bool, skipped: Value) -> Iterator[Batch]:
    """Copy nodes with their labels and properties, and perhaps their relationships."""
    ids = ids_in(context, Nodes, nodes)
    clones = _clone(context, ids, skipped or ())
    pairs = zip(as_list(ids), as_list(clones), strict=True)
    for node, clone in context.job.watch(pairs) if connected else ():
        attached = compact(sorted(set(context.graph.relationships_of([node]))))
        _copy_relationships(context, attached, **_moved(context, attached, {node: clone}))
    yield Batch(len(ids), _result(ids, Nodes.of(clones)))


class CloneConfig(ApocConfig):
    standin_nodes: list[Value] = option([], "Pairs of a node, and one to use instead of a copy.")
    skip_properties: list[str] = option([], "The keys that are not copied.")


@_one_call(
    "apoc.refactor.cloneSubgraph",
    "nodes: List of Node, rels: List of Relationship = [], config: Map = {}",
    _NODE_RESULT,
    details=Details(CloneConfig),
)
def clone_subgraph(context: Context, nodes: Value, rels: Value, config: Value) -> Iterator[Batch]:
    """Copy nodes and the given relationships, or else all, between them."""
    options, members = CloneConfig.parse(config), as_list(ids_in(context, Nodes, nodes))
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in options.standin_nodes):
        raise ProcedureError("`standinNodes` must be a list of pairs of nodes.")
    pairs = (one_each(context, Nodes, Plain(pair), "A stand-in") for pair in options.standin_nodes)
    new_ends = {pair[0]: pair[1] for pair in pairs}
    ids = compact([node for node in dict.fromkeys(members) if node not in new_ends])
    if rels:
        candidates = as_array(ids_in(context, Relationships, rels))
    else:
        candidates = sorted_unique(as_array(context.graph.relationships_of(compact(members))))
    clones = _clone(context, ids, options.skip_properties)
    new_ends |= zip(as_list(ids), as_list(clones), strict=True)
    ends = np.array([context.graph.ends(key, candidates) for key in (SOURCES, TARGETS)])
    inside = compact(candidates[np.isin(ends, list(new_ends)).all(axis=0)])
    _copy_relationships(
        context, inside, options.skip_properties, **_moved(context, inside, new_ends)
    )
    yield Batch(len(ids), _result(ids, Nodes.of(clones)))


@_one_call(
    "apoc.refactor.cloneSubgraphFromPaths",
    "paths: List of Path, config: Map = {}",
    _NODE_RESULT,
    details=Details(CloneConfig),
)
def clone_paths(context: Context, paths: Sequence[PathRef], config: Value) -> Iterator[Batch]:
    """Copy the nodes and the relationships of some paths."""
    if not all(isinstance(path, PathRef) for path in paths or ()):
        raise ProcedureError("`paths` must hold only paths.")
    rels = list(dict.fromkeys(own for path in paths or () for own in path.relationships))
    return clone_subgraph(context, [n for path in paths or () for n in path.nodes], rels, config)


class ReconnectConfig(MergeConfig):
    relationship_selection_strategy: str = option(
        "incoming", "Which relationship to keep.", values=["incoming", "outgoing", "merge"]
    )


@_one_call(
    "apoc.refactor.deleteAndReconnect",
    "path: Path, nodes: List of Node, config: Map = {}",
    "nodes: List of Node, relationships: List of Relationship",
    details=Details(ReconnectConfig),
)
def reconnect(context: Context, path: PathRef | None, nodes: Value, config: Value) -> Iterator[Row]:
    """Delete nodes of a path, and connect the neighbours of each."""
    options, graph = ReconnectConfig.parse(config), context.graph
    gone = list(dict.fromkeys(as_list(ids_in(context, Nodes, nodes))))
    if path is None or not set(map(NodeRef, gone)) <= set(path.nodes):
        raise ProcedureError("Every node to delete must be on the path.")
    rels = [own.id for own in path.relationships]
    for node in gone:
        into, out = ([r for r in rels if graph.ends(k, [r])[0] == node] for k in (TARGETS, SOURCES))
        left = [r for r in rels if r not in into + out]
        if into and out:
            both, strategy = into[:1] + out[:1], options.relationship_selection_strategy
            kept = both if strategy == "merge" else [both[strategy == "outgoing"]]
            maps: dict[str, Value] = {}
            for key, values in stored(context, "relationship_property", kept).fields.items():
                held = [value for value in values.to_list() if value is not None]
                policy = options.policy(key, "relationship_property")
                chosen = held[0 if policy == "discard" else -1]
                maps[key] = options.combined(held) if policy == "combine" else chosen
            name = "_".join(_parts(context, kept)["types"].to_list())
            source, target = graph.ends(SOURCES, both)[0], graph.ends(TARGETS, both)[1]
            new = _connect(context, source, name, target, maps)
            left.insert(min(map(rels.index, into + out)), new.id)
        rels = left
        delete_nodes([node], True, None, context)
    remaining = [node for node in path.nodes if node.id not in gone]
    yield {"nodes": remaining, "relationships": list(map(RelationshipRef, rels))}
