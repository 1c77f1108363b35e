"""`apoc.algo.*`: cheapest and simple paths of the stored graph, with no projection."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minigds.cypher.signatures import READS_GRAPH
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.paths.yens import cheapest_paths
from minigds.kernels.structures.adjacency import Adjacency
from minigds.procedures.apoc.declaring import procedure
from minigds.procedures.apoc.options import ApocConfig
from minigds.procedures.apoc.path import expanded, relationships_among, required
from minigds.procedures.apoc.path_expansion import ExpandConfig, node_ids
from minigds.procedures.apoc.path_filters import hops_of
from minigds.registry.config import Details, option
from minigds.registry.procedure import Row, workers_for
from minigds.store.adjacency import merged
from minigds.values.arrays import Array, as_array, offsets_of
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value, is_number
from minigds.values.vectors import Primitives, Relationships, arrays_of

_ENDS = "startNode: Node, endNode: Node, relTypesAndDirections: String"
_WEIGHED = "path: Path, weight: Float"
_LAST_RESORT = 1e12  # what an infinite or NaN weight costs the search, in sums of all the others


class AStarConfig(ApocConfig):
    weight: str = option("distance", "The relationship property that holds the weight.")
    default: float = option(sys.float_info.max, "The weight of a relationship that lacks it.")
    y: str = option("latitude", "The node property that holds the latitude.")
    x: str = option("longitude", "The node property that holds the longitude.")
    point_prop_name: str | None = option(None, "The node property that holds both, as a point.")


class _Weighted(NamedTuple):
    graph: Adjacency
    relationships: Array
    weights: Array  # as stored; the graph's are all finite


def _weighted(context: Context, types: Value, key: str, default: float) -> _Weighted:
    """The statement keeps the latest, since scripts call these procedures for each row."""
    graph = context.graph
    asked = graph, graph.write_count, types, key, repr(default)
    known: tuple[object, _Weighted] | None = context.memory.get(id(_weighted))
    if known is not None and known[0] == asked:
        return known[1]
    nodes = np.arange(graph.state.next_node_id)
    parts = [graph.adjacency(hop.types, hop.direction).expand(nodes) for hop in hops_of(types)]
    rows, ids, neighbours = map(as_array, merged(parts))
    stored = arrays_of(graph.column(("relationship_property", key)).gather(ids))
    if isinstance(stored, Primitives) and stored.kind != "b":
        weights = np.where(stored.present(), stored.values, default).astype(float)
    else:
        weights = np.array([w if is_number(w) else default for w in stored.to_list()], float)
    if (weights < 0).any():
        raise ProcedureError(
            f"A weight in `{key}`, or its default, is negative. Use `gds.bellmanFord` for those."
        )
    is_finite = weights < sys.float_info.max
    costs = np.where(is_finite, weights, _LAST_RESORT * (1 + weights[is_finite].sum()))
    offsets = offsets_of(np.bincount(rows, minlength=len(nodes)))
    found = _Weighted(Adjacency(offsets, neighbours.astype(np.uint32), costs), ids, weights)
    context.memory[id(_weighted)] = asked, found
    return found


def _cheapest(
    context: Context, ends: Sequence[Value], types: Value, key: Value, default: float, count: int
) -> Iterator[Row]:
    source, goal = node_ids(context, [required("An end node", end) for end in ends]).tolist()
    graph, ids, weights = _weighted(context, types, required("The weight's name", key), default)
    workers = workers_for(context, "Dijkstra", None, 1, graph.node_count + len(ids))
    estimates = np.zeros(graph.node_count)
    found = cheapest_paths(graph, estimates, source, goal, count, workers) if count > 0 else []
    for nodes, _, route in found:
        steps = map(RelationshipRef, ids[route].tolist())
        path = PathRef(tuple(map(NodeRef, nodes.tolist())), tuple(steps))
        yield {"path": path, "weight": sum(weights[route].tolist(), 0.0)}


@procedure(
    "apoc.algo.dijkstra",
    f"{_ENDS}, weightPropertyName: String, defaultWeight: Float = NaN, "
    "numberOfWantedPaths: Integer = 1",
    _WEIGHED,
    effects=READS_GRAPH,
)
def dijkstra(
    context: Context,
    start: Value,
    end: Value,
    types: Value,
    key: Value,
    default: Value,
    count: Value,
) -> Iterator[Row]:
    """The cheapest paths between two nodes that repeat no node."""
    default, count = required("defaultWeight", default), required("numberOfWantedPaths", count)
    return _cheapest(context, (start, end), types, key, float(default), count)


def _require_position(context: Context, ends: Sequence[Value], keys: Sequence[Value]) -> None:
    for key in keys:
        column = context.graph.column(("node_property", required("A property name", key)))
        if any(column.get(required("An end node", end).id) is None for end in ends):
            raise ProcedureError(f"No such property, '{key}', on an end node. Check its name.")


@procedure(
    "apoc.algo.aStar",
    f"{_ENDS}, weightPropertyName: String, latPropertyName: String, lonPropertyName: String",
    _WEIGHED,
    effects=READS_GRAPH,
)
def a_star(
    context: Context, start: Value, end: Value, types: Value, key: Value, *position: Value
) -> Iterator[Row]:
    """The cheapest path between two places, whatever the unit of its weights."""
    _require_position(context, (start, end), position)
    for row in _cheapest(context, (start, end), types, key, math.nan, 1):
        if math.isnan(row["weight"]):
            raise ProcedureError(
                f"No such property, '{key}', on some relationship of the path. "
                "Give `apoc.algo.aStarConfig` a default."
            )
        yield row


@procedure(
    "apoc.algo.aStarConfig",
    f"{_ENDS}, config: Map",
    _WEIGHED,
    effects=READS_GRAPH,
    details=Details(AStarConfig),
)
def a_star_config(
    context: Context, start: Value, end: Value, types: Value, config: Value
) -> Iterator[Row]:
    """The cheapest path between two places, whatever the unit of its weights."""
    options = AStarConfig.parse(config)
    position = [options.point_prop_name] if options.point_prop_name else [options.y, options.x]
    _require_position(context, (start, end), position)
    return _cheapest(context, (start, end), types, options.weight, options.default, 1)


@procedure(
    "apoc.algo.allSimplePaths", f"{_ENDS}, maxNodes: Integer", "path: Path", effects=READS_GRAPH
)
def all_simple_paths(
    context: Context, start: Value, end: Value, types: Value, most: Value
) -> Iterator[Batch | Row]:
    """The paths between two nodes that repeat no node, of up to `maxNodes` relationships."""
    config = {"relationshipFilter": types, "uniqueness": "NODE_PATH", "filterStartNode": True}
    config |= {"maxLevel": required("maxNodes", most), "terminatorNodes": required("endNode", end)}
    if most >= 0:
        yield from expanded(context, required("startNode", start), ExpandConfig.parse(config))


@procedure("apoc.algo.cover", "nodes: Any", "rel: Relationship", effects=READS_GRAPH)
def cover(context: Context, nodes: Value) -> Iterator[Batch]:
    """The relationships between some nodes."""
    ids = relationships_among(context, node_ids(context, required("nodes", nodes)))
    if len(ids):
        yield Batch(len(ids), {"rel": Relationships(ids)})
