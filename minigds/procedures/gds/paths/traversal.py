"""Breadth-first and depth-first search, and the orders of an acyclic graph."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigds.catalog.view import GraphView
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.kernels.paths.topological_sort import longest_paths, topological_order
from minigds.kernels.paths.traversal import breadth_first, depth_first
from minigds.procedures.gds.paths.results import (
    PATH_COLUMNS,
    PATH_SUMMARY,
    FromSource,
    Paths,
    target_nodes_option,
    virtual_paths,
)
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, AlgorithmConfig, NodeId, Weighted, option
from minigds.registry.outcomes import Lazy, Outcome, Table, add_relationships, batch_of
from minigds.registry.procedure import Wanted
from minigds.values.arrays import Array
from minigds.values.types import Value
from minigds.values.vectors import Constant, Lists


class TraversalConfig(FromSource):
    target_nodes: list[NodeId] = target_nodes_option(
        "Stop after visiting the first of these nodes."
    )
    max_depth: int = option(-1, "The most hops from the source; -1 for no limit.")
    mutate_relationship_type: str = option(
        REQUIRED, "The type to add to the projection.", modes=["mutate"]
    )


@dataclass
class _Visits(Outcome):
    order: Array

    @classmethod
    def until_a_target(cls, graph: GraphView, order: Array, goals: Array) -> _Visits:
        if len(goals):
            marked = np.zeros(graph.node_count, bool)
            marked[goals] = True
            if (hits := marked[order]).any():
                order = order[: hits.argmax() + 1]
        return cls(order)

    def stream(self, context: Context, graph: GraphView, wanted: Wanted) -> Iterable[Batch]:
        ids = graph.node_ids.take(self.order)
        visits = Lists.of_matrix(ids[None, :])
        columns: dict[str, Lazy] = {
            "sourceNode": ids[:1],
            "nodeIds": visits,
            "path": lambda: virtual_paths(context, graph, visits, ["NEXT"]),
        }
        return [batch_of(1, columns, wanted)]

    def mutate(self, context: Context, graph: GraphView, config: Any) -> int:
        name = config.mutate_relationship_type
        add_relationships(context, graph, name, self.order[:-1], self.order[1:], {})
        return len(self.order) - 1


_DETAILS: dict[str, Value] = {
    "stream": "sourceNode: Integer, nodeIds: List of Integer, path: Path",
    "summary_of": PATH_SUMMARY,
}


@algorithm(
    "gds.bfs",
    TraversalConfig,
    modes=("stream", "stats", "mutate"),
    memory=lambda size, config: 9 * size.nodes,
    **_DETAILS,
)
def bfs(graph: GraphView, config: TraversalConfig) -> _Visits:
    """Visit nodes level by level, each node's neighbours by type, then in the projection's order.

    `path` and mutate mode chain the nodes in that order, whether or not they are adjacent.
    """
    csr, goals = graph.csr(by_type=True), graph.positions(config.target_nodes, "targetNodes")
    order, start = np.empty(graph.node_count, np.intp), (config.source(graph), config.max_depth)
    count = graph.workers.run(breadth_first, csr.offsets, csr.targets, *start, order)
    return _Visits.until_a_target(graph, order[:count], goals)


@algorithm(
    "gds.dfs",
    TraversalConfig,
    modes=("stream", "stats", "mutate"),
    memory=lambda size, config: 20 * size.nodes,
    **_DETAILS,
)
def dfs(graph: GraphView, config: TraversalConfig) -> _Visits:
    """Visit nodes from a stack, on which each goes once; the last neighbour is visited first.

    `path` and mutate mode chain the nodes in that order, whether or not they are adjacent.
    """
    csr, goals = graph.csr(by_type=True), graph.positions(config.target_nodes, "targetNodes")
    start = config.source(graph), 0 if config.max_depth < -1 else config.max_depth
    order = graph.workers.run(depth_first, csr.offsets, csr.targets, *start)
    return _Visits.until_a_target(graph, order, goals)


class TopologicalSortConfig(AlgorithmConfig):
    compute_max_distance_from_source: bool = option(
        False, "Also give the most hops to each node from one with no incoming relationship."
    )


@algorithm(
    "gds.dag.topologicalSort",
    TopologicalSortConfig,
    stream="nodeId: Integer, maxDistanceFromSource: Float",
    modes=("stream",),
    estimates=False,
    memory=lambda size, config: 28 * size.nodes,
)
def topological_sort(graph: GraphView, config: TopologicalSortConfig) -> Table:
    """List nodes so that relationships point forward. Those on or after a cycle are left out."""
    csr = graph.csr(by_type=True)
    order, _ = graph.workers.run(topological_order, csr.offsets, csr.targets)
    distances: Lazy = Constant(None, len(order))
    if config.compute_max_distance_from_source:
        hops = graph.workers.run(longest_paths, csr.adjacency, order)[0]
        distances = hops[order]
    columns = {"nodeId": graph.node_ids[order], "maxDistanceFromSource": distances}
    return Table([(len(order), columns)])


@algorithm(
    "gds.dag.longestPath",
    Weighted,
    stream=PATH_COLUMNS,
    modes=("stream",),
    estimates=False,
    memory=lambda size, config: 56 * size.nodes,
)
def longest_path(graph: GraphView, config: Weighted) -> Paths:
    """Find the costliest path to each node from one with no incoming relationship.

    No path goes on from a node that is on or after a cycle. Such a node has a row only if a node
    of the acyclic part points at it.
    """
    csr = graph.csr(config.relationship_weight_property, by_type=True)
    _, order = graph.workers.run(topological_order, csr.offsets, csr.targets)
    costs, parents, starts = graph.workers.run(longest_paths, csr.adjacency, order)
    listed = parents >= 0
    listed[order] = True
    ends = np.flatnonzero(listed)
    return Paths(parents=parents, costs=costs, ends=ends, sources=starts[ends])
