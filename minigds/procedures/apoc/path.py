"""`apoc.path.*`: expanding from nodes through filters, and cutting and joining paths."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from minigds.cypher.signatures import PURE, READS_GRAPH
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import function, procedure
from minigds.procedures.apoc.path_expansion import ExpandConfig, Expansion
from minigds.registry.config import Details
from minigds.registry.procedure import Row, Wanted, batch_form, blamed_on
from minigds.store.state import SOURCES, TARGETS
from minigds.values.arrays import NO_ROWS, Array, as_array, offsets_of, sorted_unique
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value, type_mismatch
from minigds.values.vectors import Lists, Nodes, Relationships, Vector, rows_of

_START_AND_CONFIG = "startNode: Any, config: Map"
_OPTIONS = {"details": Details(ExpandConfig), "effects": READS_GRAPH}


def required(name: str, value: Value) -> Value:
    if value is None:
        raise ProcedureError(
            f"`{name}` is null. Give it a value, or leave such rows out with WHERE."
        )
    return value


def _parsed(config: Value) -> ExpandConfig:
    return ExpandConfig.parse(required("config", config))


def _once_each(config: Value) -> ExpandConfig:
    options = _parsed(config)
    if "min_level" in options.given and options.min_level not in (0, 1):
        raise ProcedureError(
            "`minLevel` can only be 0 or 1 here. Filter on `length(path)` instead."
        )
    options.uniqueness = "NODE_GLOBAL"
    return options


def expanded(
    context: Context, start: Value, options: ExpandConfig, column: str = "path"
) -> Iterator[Batch | Row]:
    """The paths found, or else the node at the end of each."""
    expansion, is_empty = Expansion(context, start, options), True
    for found in expansion.results():
        is_empty = False
        for own in found.pieces(context.settings.batch_size):
            values = own.paths(expansion.node_count) if column == "path" else Nodes(own.ends)
            yield Batch(len(values), {column: values})
    if is_empty and options.optional:
        yield {}


@procedure(
    "apoc.path.expand",
    "startNode: Any, relFilter: String, labelFilter: String, minDepth: Integer, maxDepth: Integer",
    "path: Path",
    effects=READS_GRAPH,
)
def expand(
    context: Context, start: Value, types: Value, labels: Value, least: Value, most: Value
) -> Iterator[Batch | Row]:
    """The paths from some nodes that pass a relationship filter and a label filter."""
    levels = {"minLevel": required("minDepth", least), "maxLevel": required("maxDepth", most)}
    return expand_config(
        context, start, {"relationshipFilter": types, "labelFilter": labels, **levels}
    )


@procedure("apoc.path.expandConfig", _START_AND_CONFIG, "path: Path", **_OPTIONS)
def expand_config(context: Context, start: Value, config: Value) -> Iterator[Batch | Row]:
    """The paths from some nodes that pass the config's filters, shortest first."""
    return expanded(context, start, _parsed(config))


@procedure("apoc.path.spanningTree", _START_AND_CONFIG, "path: Path", **_OPTIONS)
def spanning_tree(context: Context, start: Value, config: Value) -> Iterator[Batch | Row]:
    """One path to each node that can be reached."""
    return expanded(context, start, _once_each(config))


@procedure("apoc.path.subgraphNodes", _START_AND_CONFIG, "node: Node", **_OPTIONS)
def subgraph_nodes(context: Context, start: Value, config: Value) -> Iterator[Batch | Row]:
    """The nodes that can be reached, nearest first."""
    return expanded(context, start, _once_each(config), "node")


@procedure(
    "apoc.path.subgraphAll",
    _START_AND_CONFIG,
    "nodes: List of Node, relationships: List of Relationship",
    **_OPTIONS,
)
def subgraph_all(context: Context, start: Value, config: Value) -> Iterator[Batch]:
    """The nodes that can be reached, and the relationships of any type between them."""
    yield _subgraphs([_subgraph(context, start, config)])


@batch_form("apoc.path.subgraphAll")
def _subgraph_of_each(
    context: Context, count: int, arguments: list[Vector], wanted: Wanted
) -> Iterator[tuple[Array, Batch]]:
    """The lists of many calls stay in arrays together, where those of one would become objects."""
    held, size = [], 0
    for stop, (start, config) in enumerate(rows_of(arguments, count), 1):
        with blamed_on("procedure", "apoc.path.subgraphAll"):
            held.append(_subgraph(context, start, config))
        if (size := size + sum(map(len, held[-1]))) > context.settings.batch_size or stop == count:
            yield np.arange(stop - len(held), stop), _subgraphs(held)
            held, size = [], 0


def _subgraph(context: Context, start: Value, config: Value) -> tuple[Array, Array]:
    found = Expansion(context, start, _once_each(config)).results()
    nodes = np.concatenate([NO_ROWS, *(own.ends for own in found)])
    return nodes, relationships_among(context, nodes)


def _subgraphs(found: list[tuple[Array, Array]]) -> Batch:
    kinds = {"nodes": Nodes, "relationships": Relationships}
    columns: dict[str, Vector] = {
        name: Lists(offsets_of(list(map(len, ids))), kind(np.concatenate(ids)))
        for (name, kind), ids in zip(kinds.items(), zip(*found, strict=True), strict=True)
    }
    return Batch(len(found), columns)


def relationships_among(context: Context, nodes: Array) -> Array:
    is_among = np.zeros(context.graph.state.next_node_id, bool)
    is_among[nodes] = True
    _, ids, neighbours = map(
        as_array, context.graph.adjacency((), "out").expand(sorted_unique(nodes))
    )
    among: Array = ids[is_among[neighbours]]
    return among


@function("apoc.path.elements", "path: Path", "List", effects=PURE)
def elements(path: PathRef) -> list[Value]:
    """The nodes and relationships of a path, in turn."""
    steps = zip(path.relationships, path.nodes[1:], strict=True)
    return [path.nodes[0], *itertools.chain.from_iterable(steps)]


@function(
    "apoc.path.slice",
    "path: Path, offset: Integer = 0, length: Integer = -1",
    "Path",
    takes_null=True,
    effects=PURE,
)
def slice_path(path: PathRef | None, offset: Value = 0, length: Value = -1) -> PathRef | None:
    """The part of a path that skips `offset` relationships and has `length`; -1 takes the rest."""
    offset, length = required("offset", offset), required("length", length)
    if path is None:
        return None
    start = min(max(offset, 0), len(path.relationships))
    stop = len(path.relationships) if length == -1 else start + max(length, 0)
    return PathRef(path.nodes[start : stop + 1], path.relationships[start:stop])


@function("apoc.path.combine", "path1: Path, path2: Path", "Path", takes_null=True, effects=PURE)
def combine(first: PathRef | None, second: PathRef | None) -> PathRef | None:
    """One path, and then another that starts where it ends."""
    if first is None or second is None:
        return first or second
    if first.nodes[-1] != second.nodes[0]:
        raise ProcedureError("Paths don't connect: the second must start where the first ends.")
    return PathRef(first.nodes + second.nodes[1:], first.relationships + second.relationships)


@function(
    "apoc.path.create",
    "startNode: Node, rels: List of Relationship = []",
    "Path",
    takes_null=True,
    uses_context=True,
    effects=READS_GRAPH,
)
def create(context: Context, start: NodeRef | None, relationships: Value = ()) -> PathRef | None:
    """The path from a node along some relationships. It ends at the first null."""
    for step in relationships or ():
        if step is not None and type(step) is not RelationshipRef:
            raise type_mismatch("`apoc.path.create`", "a List of stored Relationship", step)
    if start is None:
        return None
    steps = tuple(itertools.takewhile(lambda step: step is not None, relationships or ()))
    nodes = [start]
    for step in steps:
        source, target = (context.graph.ends(key, [step.id])[0] for key in (SOURCES, TARGETS))
        if nodes[-1].id not in (source, target):
            raise ProcedureError(
                f"Node {nodes[-1].id} is not connected to relationship {step.id}. "
                "List the relationships in the order of the path."
            )
        nodes.append(NodeRef(source + target - nodes[-1].id))
    return PathRef(tuple(nodes), steps)
