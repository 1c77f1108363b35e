"""Hierarchical clustering on shortest-path distance."""

from __future__ import annotations

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.kernels.community.agglomeration import LINKAGES, agglomerate
from minigds.kernels.community.weak_components import weak_components
from minigds.kernels.paths.all_pairs import all_distances
from minigds.kernels.runtime.workers import Workers
from minigds.procedures.gds.community.results import (
    COMMUNITY_COLUMNS,
    Consecutive,
    MinCommunitySize,
    communities,
)
from minigds.procedures.gds.community.undirected import undirected_bytes, undirected_csr
from minigds.registry.algorithm import USUAL_TAIL, algorithm
from minigds.registry.config import Weighted, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues, Table
from minigds.values.arrays import Array


class DendrogramConfig(Weighted):
    linkage: str = option("AVERAGE", "How far apart two clusters are.", values=LINKAGES)
    community_count: int = option(1, "Stop when this many clusters are left.", min=1)


class HierarchicalConfig(DendrogramConfig, Consecutive, MinCommunitySize):
    community_count: int = option(2, "Stop when this many clusters are left.", min=1)


def _memory(size: Size, config: DendrogramConfig) -> float:
    return 8 * size.nodes**2 + 128 * size.nodes + undirected_bytes(size)


@algorithm(
    "minigds.hierarchicalClustering",
    HierarchicalConfig,
    stream="nodeId: Integer, communityId: Integer",
    summary=f"{COMMUNITY_COLUMNS}, {USUAL_TAIL}",
    memory=_memory,
)
def hierarchical_clustering(graph: GraphView, config: HierarchicalConfig) -> NodeValues:
    """Start with each node alone, and merge the two closest clusters until enough are left.

    Two nodes are as far apart as their shortest path, whatever the direction of its
    relationships; a weight is a length. Two clusters are as far apart as their closest nodes
    (SINGLE), their farthest (COMPLETE), the mean of all pairs (AVERAGE), or their most central
    nodes (CENTROID): those with the least total distance to the rest of their cluster. Ties go to
    the earliest nodes. Clusters with no path between them never merge, so a disconnected graph
    may give more than `communityCount`. A community's id is that of its first node.

    It holds all distances, in 8 bytes for each of n x n pairs.
    """
    lefts, rights, _, _ = _merges(graph, config)
    joined = Csr.of(graph.node_count, lefts, rights, None, graph.workers)
    firsts = weak_components(joined.offsets, joined.targets, graph.workers)
    return communities(graph, config, graph.node_ids[firsts])


@algorithm(
    "minigds.hierarchicalClustering.dendrogram",
    DendrogramConfig,
    stream="step: Integer, leftId: Integer, rightId: Integer, distance: Float, nodeCount: Integer",
    modes=("",),
    memory=_memory,
)
def dendrogram(graph: GraphView, config: DendrogramConfig) -> Table:
    """Stream the merges of `minigds.hierarchicalClustering` in order, from step 1.

    A cluster goes by the id of its first node, so the merged one, of `nodeCount` nodes, keeps
    `leftId`. With CENTROID linkage a later merge may have a smaller distance.
    """
    lefts, rights, distances, sizes = _merges(graph, config)
    columns = {
        "step": np.arange(1, len(lefts) + 1),
        "leftId": graph.node_ids[lefts],
        "rightId": graph.node_ids[rights],
        "distance": distances,
        "nodeCount": sizes,
    }
    return Table([(len(lefts), columns)])


def _merges(graph: GraphView, config: DendrogramConfig) -> tuple[Array, Array, Array, Array]:
    matrix = _distances(undirected_csr(graph, config.relationship_weight_property), graph.workers)
    most = max(graph.node_count - config.community_count, 0)
    return agglomerate(matrix, config.linkage, most, graph.workers)


def _distances(csr: Csr, workers: Workers) -> Array:
    matrix = np.full((csr.node_count, csr.node_count), np.inf)
    for sources, targets, distances in all_distances(
        csr.adjacency, csr.weights is not None, workers
    ):
        matrix[sources, targets] = distances
    np.fill_diagonal(matrix, 0)
    return matrix
