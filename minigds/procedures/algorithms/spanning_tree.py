"""Minimum and maximum spanning trees."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.kernels.spanning_tree import spanning_tree as grow_tree
from minigds.procedures.algorithm import algorithm
from minigds.procedures.algorithms.shortest_paths import weighted
from minigds.procedures.config import StoresProperty, StoresRelationships, Weighted, option
from minigds.procedures.outcomes import NewRelationships
from minigds.procedures.path_outcomes import FromSource


class SpanningTreeConfig(Weighted, FromSource, StoresProperty, StoresRelationships):
    objective: str = option(
        "minimum", "Whether the tree is the lightest or heaviest.", values=["minimum", "maximum"]
    )


@algorithm(
    "gds.spanningTree",
    SpanningTreeConfig,
    stream="nodeId: Integer, parentId: Integer, weight: Float",
    summary="pre, compute, millis, effectiveNodeCount: Integer, relationshipsWritten, "
    "totalWeight: Float, configuration",
    requires_undirected=True,
    memory=lambda size, config: (
        96 * size.nodes + 8 * size.relationships * (config.relationship_weight_property is None)
    ),
)
def spanning_tree(graph: GraphView, config: SpanningTreeConfig) -> NewRelationships:
    """Join the source's component by a tree of least or most total weight, with Prim's method.

    In the stream the source is its own parent. Stored relationships point from parent to child.
    """
    root, heaviest = config.source(graph), config.objective == "maximum"
    parents, weights = grow_tree(*weighted(graph, config, True), root, heaviest, graph.workers)
    nodes = np.flatnonzero(parents >= 0)
    with np.errstate(all="ignore"):
        summary = {"effectiveNodeCount": len(nodes), "totalWeight": float(weights.sum())}
    if config.mode != "stream":
        nodes = nodes[nodes != root]
    names = ("parentId", "nodeId", "weight")
    return NewRelationships(parents[nodes], nodes, weights[nodes], names, summary=summary)
