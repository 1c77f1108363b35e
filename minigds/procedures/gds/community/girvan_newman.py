"""Edge betweenness, and the communities that appear as the edges with most of it are removed."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.centrality.betweenness import betweenness
from minigds.kernels.community.girvan_newman import girvan_newman
from minigds.procedures.gds.community.results import (
    COMMUNITY_COLUMNS,
    Consecutive,
    Levels,
    MinCommunitySize,
    communities,
)
from minigds.procedures.gds.community.undirected import (
    require_one_orientation,
    undirected_bytes,
    undirected_csr,
)
from minigds.procedures.gds.weights import rescaled
from minigds.registry.algorithm import USUAL_TAIL, algorithm
from minigds.registry.config import StoresProperty, StoresRelationships, Weighted, option
from minigds.registry.distributions import score_distribution
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NewRelationships, NodeValues


class EdgeBetweennessConfig(Weighted, StoresProperty, StoresRelationships):
    pass


@algorithm(
    "minigds.edgeBetweenness",
    EdgeBetweennessConfig,
    stream="sourceNodeId: Integer, targetNodeId: Integer, score: Float",
    summary="centralityDistribution: Map, pre, compute, post, millis, relationshipsWritten, "
    "configuration",
    memory=lambda size, config: 64 * size.relationships + 96 * size.nodes,
)
def edge_betweenness_scores(graph: GraphView, config: EdgeBetweennessConfig) -> NewRelationships:
    """Score each relationship by the shortest paths that use it.

    Each pair of nodes shares a score of 1 equally among its shortest paths; a pair with no path
    adds nothing. In a directed graph, paths follow direction and pairs are ordered. An undirected
    relationship has one row, from its earlier node. Parallel relationships make distinct paths
    and have a row each, and a self-loop scores 0. A weight is a length, and must be positive.
    Mutate and write mode store each row as a new, directed relationship with the score.
    """
    weight = config.relationship_weight_property
    require_one_orientation(graph)
    csr = (
        undirected_csr(graph, weight)
        if graph.undirected
        else graph.csr(weight, negative_weights=False)
    )
    sources, targets = csr.sources(), csr.targets
    if csr.weights is not None and (flat := (csr.weights == 0) & (sources != targets)).any():
        ends = graph.node_ids[[sources[flat.argmax()], targets[flat.argmax()]]]
        raise ProcedureError(
            f"The relationship from node {ends[0]} to node {ends[1]} has the weight `{weight}` = "
            "0.0, so its shortest paths cannot be counted. Use positive weights."
        )
    starts = np.arange(graph.node_count)
    scores = betweenness(csr.adjacency, starts, graph.workers, of_relationships=True)
    if graph.undirected:
        # One direction carries each unordered pair once.
        rows = sources < targets
        rows[np.flatnonzero(sources == targets)[::2]] = True
        sources, targets, scores = sources[rows], targets[rows], scores[rows]
    return NewRelationships(
        sources,
        targets,
        scores,
        ("sourceNodeId", "targetNodeId", "score"),
        summary={"centralityDistribution": lambda: score_distribution(scores)},
    )


class GirvanNewmanConfig(Weighted, Consecutive, MinCommunitySize, Levels):
    community_count: int | None = option(
        None,
        "Stop at the first level with at least this many. Without it, modularity decides.",
        min=1,
    )


def _memory(size: Size, config: GirvanNewmanConfig) -> float:
    levels = min(config.community_count or size.nodes, size.nodes, size.relationships + 1)
    listed = 16 * size.nodes * levels if config.include_intermediate_communities else 0
    return 128 * size.relationships + 160 * size.nodes + listed + undirected_bytes(size)


@algorithm(
    "minigds.girvanNewman",
    GirvanNewmanConfig,
    stream="nodeId: Integer, communityId: Integer, intermediateCommunityIds: List of Integer",
    summary=f"{COMMUNITY_COLUMNS}, modularity: Float, modularities: List of Float, "
    f"ranLevels: Integer, {USUAL_TAIL}",
    memory=_memory,
)
def girvan_newman_communities(graph: GraphView, config: GirvanNewmanConfig) -> NodeValues:
    """Split the graph by removing the edge of highest betweenness, again and again.

    Edges within a relative 1e-9 of the highest score go together. Each time that the graph falls
    into more components is a level. The result is the first level of highest modularity or, with
    `communityCount`, the first that has at least so many communities (the last, if none has). A
    community's id is that of its first node.

    `modularities` and `intermediateCommunityIds` cover every level that was reached, so without
    `communityCount` they run on to single nodes. They start with the graph's own components if it
    has several, or if those are the result.

    Direction is ignored, parallel relationships make distinct paths, and a self-loop counts only
    towards modularity. A weight is the strength of a tie: it divides the edge's betweenness, for
    which paths are measured in hops. The time grows as nodes x relationships^2.
    """
    weight = config.relationship_weight_property
    csr = rescaled(graph, undirected_csr(graph, weight), weight)
    splits = girvan_newman(csr.adjacency, config.community_count or graph.node_count, graph.workers)
    scores = np.array(splits.modularities)
    best = int(np.argmax(scores >= scores.max() - 1e-12))
    chosen = len(scores) - 1 if config.community_count else best
    listed = range(0 if chosen == 0 or splits.labels(0).any() else 1, len(scores))
    wanted = listed if config.include_intermediate_communities else ()
    return communities(
        graph,
        config,
        graph.node_ids[splits.labels(chosen)],
        levels=[graph.node_ids[splits.labels(level)] for level in wanted],
        summary={
            "modularity": splits.modularities[chosen],
            "modularities": splits.modularities[listed.start :],
            "ranLevels": len(listed),
        },
    )
