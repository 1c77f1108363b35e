"""Trees that join only some nodes: given targets, or those whose prizes are worth it."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.paths.prize_steiner_tree import prize_tree
from minigds.kernels.paths.steiner_tree import join_terminals, reroute
from minigds.procedures.gds.features import node_amounts
from minigds.procedures.gds.paths.results import FromSource, target_nodes_option
from minigds.procedures.gds.paths.shortest_paths import weighted
from minigds.procedures.gds.paths.spanning_tree import TREE_COLUMNS, tree_outcome
from minigds.registry.algorithm import algorithm
from minigds.registry.config import (
    REQUIRED,
    NodeId,
    StoresProperty,
    StoresRelationships,
    Weighted,
    option,
)
from minigds.registry.outcomes import NewRelationships


class SteinerConfig(Weighted, FromSource, StoresProperty, StoresRelationships):
    target_nodes: list[NodeId] = target_nodes_option("The nodes that the tree must reach.")
    delta: float = option(
        2.0, "The width of a bucket of the search, which is delta-stepping.", above=0
    )
    apply_rerouting: bool = option(False, "Then lighten the tree by changing parents.")


class PrizeConfig(Weighted, StoresProperty, StoresRelationships):
    prize_property: str = option(REQUIRED, "What a node in the tree is worth: 0 or more.")


@algorithm(
    "gds.steinerTree",
    SteinerConfig,
    estimate_arguments_of=dict.fromkeys(
        ("stream", "stats", "mutate", "write"), "graphName: Any, configuration: Map = {}"
    ),
    stream=TREE_COLUMNS,
    summary="pre, compute, millis, effectiveNodeCount: Integer, effectiveTargetNodesCount: Integer"
    ", totalWeight: Float, relationshipsWritten, configuration",
    memory=lambda size, config: (
        150 * size.nodes + 8 * size.relationships * (config.relationship_weight_property is None)
    ),
)
def steiner_tree(graph: GraphView, config: SteinerConfig) -> NewRelationships:
    """Reach the targets from the source by a light tree, adding the path to the nearest each time.

    With t targets the tree weighs at most t times the least possible, and at most twice if the
    graph is undirected. Targets that cannot be reached are left out, and the source is not
    counted.

    Rerouting gives a node another parent in the tree where that relationship is lighter than its
    own, or, if all types have an inverse index, lighter than the whole path that it replaces.
    In the stream the source is its own parent. Stored relationships point from parent to child.
    """
    root, workers = config.source(graph), graph.workers
    wanted = np.unique(graph.positions(config.target_nodes, "targetNodes"))
    terminals = np.zeros(graph.node_count, bool)
    terminals[wanted] = terminals[root] = True
    adjacency = weighted(graph, config)
    workers.expect(len(adjacency.targets) * len(wanted).bit_length())
    parents, weights = join_terminals(adjacency, root, wanted, config.delta, workers)
    if config.apply_rerouting:
        indexed = all(graph.projection.relationships[name].inverse_indexed for name in graph.types)
        workers.run(reroute, adjacency, terminals, parents, weights, indexed, workers.stop)
    reached, with_root = int((parents[wanted[wanted != root]] >= 0).sum()), config.mode == "stream"
    return tree_outcome(parents, weights, with_root, effectiveTargetNodesCount=reached)


@algorithm(
    "gds.prizeSteinerTree",
    PrizeConfig,
    stream=TREE_COLUMNS,
    summary="pre, compute, millis, effectiveNodeCount: Integer, totalWeight: Float, "
    "sumOfPrizes: Float, relationshipsWritten, configuration",
    requires_undirected=True,
    memory=lambda size, config: 110 * size.nodes + 54 * size.relationships,
)
def prize_steiner_tree(graph: GraphView, config: PrizeConfig) -> NewRelationships:
    """Find a light tree that leaves out few prizes, by Goemans and Williamson's method.

    Its weight plus the prizes outside it is at most twice the least possible. The result has a
    row for each relationship of the tree, so a tree of one node has none. Stored relationships
    point from parent to child.
    """
    prizes = node_amounts(graph, config.prize_property)
    with np.errstate(over="ignore"):
        if not np.isfinite(total := prizes.sum()):
            raise ProcedureError(
                f"The prizes in `{config.prize_property}` must have a finite sum. Scale them down."
            )
    csr = graph.csr(config.relationship_weight_property, negative_weights=False)
    sources = csr.sources()
    weights = np.ones(len(sources)) if csr.weights is None else csr.weights
    useful = np.flatnonzero((sources < csr.targets) & (weights <= total))
    ends = np.empty(2 * len(useful), np.uint32)
    ends[::2], ends[1::2] = sources[useful], csr.targets[useful]
    graph.workers.expect(20 * len(ends))
    parents, own = prize_tree(ends, weights[useful], prizes, graph.workers)
    won = float(prizes[parents >= 0].sum())
    return tree_outcome(parents, own, with_root=False, sumOfPrizes=won)
