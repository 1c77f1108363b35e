"""`apoc.neighbors.*`: the nodes at, or up to, some distance from a node."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from minigds.cypher.signatures import READS_GRAPH
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.procedures.apoc.declaring import procedure
from minigds.procedures.apoc.path import required
from minigds.procedures.apoc.path_expansion import ExpandConfig, Expansion
from minigds.procedures.apoc.path_filters import hops_of
from minigds.registry.procedure import Row
from minigds.values.arrays import NO_ROWS, Array, offsets_of
from minigds.values.types import Value
from minigds.values.vectors import Lists, Nodes

_Answer = Callable[[Context, Array, Array, int], Batch | Row]
"""From the nodes, nearest first, their distances, and the distance asked for."""


def _neighbours(name: str, column: str) -> Callable[[_Answer], _Answer]:
    def declare(answer: _Answer) -> _Answer:
        def run(context: Context, node: Value, types: Value, most: Value) -> Iterator[Batch | Row]:
            if required("distance", most) < 1 or not types:
                return
            config = {"relationshipFilter": types, "minLevel": 1, "maxLevel": most}
            options = ExpandConfig.parse(config | {"uniqueness": "NODE_GLOBAL"})
            found = list(Expansion(context, required("node", node), options).results())
            nodes = np.concatenate([NO_ROWS, *(own.ends for own in found)])
            distances = np.concatenate([NO_ROWS, *(own.lengths for own in found)])
            if not name.startswith("tohop") and _has_loop(context, node.id, types):
                nodes, distances = np.append(node.id, nodes), np.append(1, distances)
            result = answer(context, nodes, distances, most)
            if not isinstance(result, Batch) or result.size:
                yield result

        run.__doc__ = f"{answer.__doc__} Without `relTypes`, such as `KNOWS>`, it gives no row."
        parameters = 'node: Node, relTypes: String = "", distance: Integer = 1'
        procedure(f"apoc.neighbors.{name}", parameters, column, effects=READS_GRAPH)(run)
        return answer

    return declare


def _has_loop(context: Context, node: int, types: str) -> bool:
    """APOC then finds the node itself at distance 1, except in `tohop`."""
    lists = (context.graph.adjacency(hop.types, hop.direction) for hop in hops_of(types))
    return any(node in own.expand([node]).neighbours for own in lists)


def _counts(context: Context, distances: Array, most: int) -> Array:
    context.reserve(16 * most, "A result for each distance")
    return np.bincount(distances - 1, minlength=most)


@_neighbours("tohop", "node: Node")
def to_hop(context: Context, nodes: Array, distances: Array, most: int) -> Batch:
    """The other nodes within a distance."""
    return Batch(len(nodes), {"node": Nodes(nodes)})


@_neighbours("tohop.count", "value: Integer")
def count_to_hop(context: Context, nodes: Array, distances: Array, most: int) -> Row:
    """Count the other nodes within a distance."""
    return {"value": len(nodes)}


@_neighbours("athop", "node: Node")
def at_hop(context: Context, nodes: Array, distances: Array, most: int) -> Batch:
    """The nodes at exactly a distance."""
    farthest = nodes[distances == most]
    return Batch(len(farthest), {"node": Nodes(farthest)})


@_neighbours("athop.count", "value: Integer")
def count_at_hop(context: Context, nodes: Array, distances: Array, most: int) -> Row:
    """Count the nodes at exactly a distance."""
    return {"value": int((distances == most).sum())}


@_neighbours("byhop", "nodes: List of Node")
def by_hop(context: Context, nodes: Array, distances: Array, most: int) -> Batch:
    """A row for each distance up to a bound, with the nodes at it."""
    offsets = offsets_of(_counts(context, distances, most))
    return Batch(most, {"nodes": Lists(offsets, Nodes(nodes))})


@_neighbours("byhop.count", "value: List")
def count_by_hop(context: Context, nodes: Array, distances: Array, most: int) -> Row:
    """Count the nodes at each distance up to a bound."""
    return {"value": _counts(context, distances, most).tolist()}
