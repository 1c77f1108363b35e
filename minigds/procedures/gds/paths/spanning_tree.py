"""Minimum and maximum spanning trees, and their parts of `k` nodes."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.kernels.paths.k_spanning_tree import light_subtree
from minigds.kernels.paths.spanning_tree import spanning_tree as grow_tree
from minigds.procedures.gds.paths.results import FromSource
from minigds.procedures.gds.paths.shortest_paths import weighted
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, StoresProperty, StoresRelationships, Weighted, option
from minigds.registry.outcomes import NewRelationships, NodeValues
from minigds.values.arrays import Array

TREE_COLUMNS = "nodeId: Integer, parentId: Integer, weight: Float"


class _TreeConfig(Weighted, FromSource, StoresProperty):
    objective: str = option(
        "minimum", "Whether the tree is the lightest or heaviest.", values=["minimum", "maximum"]
    )


class SpanningTreeConfig(_TreeConfig, StoresRelationships):
    pass


class KSpanningTreeConfig(_TreeConfig):
    k: int = option(REQUIRED, "The number of nodes in the tree.", min=1)


def tree_outcome(
    parents: Array, weights: Array, with_root: bool, **more: float
) -> NewRelationships:
    """From each node's parent, which is -1 outside the tree and itself for the root."""
    nodes = np.flatnonzero(parents >= 0)
    with np.errstate(all="ignore"):
        summary = {"effectiveNodeCount": len(nodes), "totalWeight": float(weights.sum())}
    if not with_root:
        nodes = nodes[nodes != parents[nodes]]
    names = ("parentId", "nodeId", "weight")
    return NewRelationships(parents[nodes], nodes, weights[nodes], names, summary=summary | more)


@algorithm(
    "gds.spanningTree",
    SpanningTreeConfig,
    stream=TREE_COLUMNS,
    summary="pre, compute, millis, effectiveNodeCount: Integer, relationshipsWritten, "
    "totalWeight: Float, configuration",
    requires_undirected=True,
    memory=lambda size, config: (
        96 * size.nodes + (2 if config.relationship_weight_property else 10) * size.relationships
    ),
)
def spanning_tree(graph: GraphView, config: SpanningTreeConfig) -> NewRelationships:
    """Join the source's component by a tree of least or most total weight, with Prim's method.

    In the stream the source is its own parent. Stored relationships point from parent to child.
    """
    root, heaviest = config.source(graph), config.objective == "maximum"
    parents, weights = grow_tree(weighted(graph, config, True), root, heaviest, graph.workers)
    return tree_outcome(parents, weights, with_root=config.mode == "stream")


@algorithm(
    "gds.kSpanningTree",
    KSpanningTreeConfig,
    modes=("write",),
    estimates=False,
    summary="pre, compute, millis, post, effectiveNodeCount: Integer, configuration",
    requires_undirected=True,
    memory=lambda size, config: (
        120 * size.nodes + (16 if config.relationship_weight_property else 36) * size.relationships
    ),
)
def k_spanning_tree(graph: GraphView, config: KSpanningTreeConfig) -> NodeValues:
    """Find a light, or heavy, tree of `k` nodes in the source's component, or all if it has fewer.

    It grows along the spanning tree from the source. Once it has `k` nodes, the next joins only
    in place of the worst leaf, and only if it is better. So it need not hold the source, nor be
    the best possible. Its nodes get the position of its top node, and others their own.
    """
    root, heaviest, workers = config.source(graph), config.objective == "maximum", graph.workers
    workers.expect(4 * graph.relationship_count + 40 * graph.node_count)
    adjacency = weighted(graph, config, True)
    parents, weights = grow_tree(adjacency, root, heaviest, workers)
    own = -weights if heaviest else weights
    kept = light_subtree(adjacency, parents, own, root, config.k, workers)
    top = root if kept[root] else (kept & ~kept.take(parents)).argmax()
    trees = np.where(kept, top, np.arange(graph.node_count))
    return NodeValues({"tree": trees}, summary={"effectiveNodeCount": int(kept.sum())})
