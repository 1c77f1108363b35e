"""Approximate maximum k-cut."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.kernels.community.max_cut import CutGraph, max_cut
from minigds.procedures.gds.community.results import MinCommunitySize, communities
from minigds.procedures.gds.randomised import Randomised
from minigds.procedures.gds.weights import require_summable
from minigds.registry.algorithm import USUAL_TAIL, algorithm
from minigds.registry.config import Weighted, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import Array


class MaxCutConfig(MinCommunitySize, Weighted, Randomised):
    k: int = option(2, "The number of communities.", min=2, max=127)
    iterations: int = option(8, "Random starts to keep the best of. At most a million.", min=1)
    vns_max_neighborhood_order: int = option(
        0, "To escape a local optimum, move up to this many nodes, less one, at random.", min=0
    )

    def check(self) -> None:
        super().check()
        self.require_sane("iterations", "vns_max_neighborhood_order")


def _memory(size: Size, config: MaxCutConfig) -> int:
    undirected = size.graph is not None and size.graph.undirected
    return 20 * size.nodes + (2 if undirected else 42) * size.relationships


def _type_numbers(graph: GraphView) -> Array:
    """For each relationship of `graph.csr(by_type=True)`, the index of its type."""
    degrees = np.zeros((graph.node_count, len(graph.types)), np.int64)
    for number, name in enumerate(graph.types):
        view = GraphView(graph.projection, graph.workers, graph.labels, [name])
        degrees[:, number] = view.csr().degrees()
    numbers = np.arange(len(graph.types), dtype=np.uint16)
    return np.repeat(np.tile(numbers, graph.node_count), degrees.ravel())


@algorithm(
    "gds.maxkcut",
    MaxCutConfig,
    stream="nodeId: Integer, communityId: Integer",
    summary=f"cutCost: Float, {USUAL_TAIL}",
    modes=("stream", "mutate"),
    memory=_memory,
)
def maxkcut(graph: GraphView, config: MaxCutConfig) -> NodeValues:
    """Split the nodes into at most k communities with as much weight as possible between them.

    From each random start, nodes move until no single move adds to the cut. The result is the
    best found, which need not be the best there is, or one community if no cut is positive.
    `cutCost` sums the projected relationships between communities, so an undirected one counts
    twice. Weights may be negative.
    """
    key = config.relationship_weight_property
    stored = graph.csr(key, by_type=True)
    require_summable(graph, stored, key)
    both = stored if graph.undirected else graph.csr(key, "both")
    labels, cut = max_cut(
        CutGraph(stored.adjacency, _type_numbers(graph), both.adjacency),
        config.k,
        config.iterations,
        config.vns_max_neighborhood_order,
        config.random_seed or 0,
        graph.workers,
    )
    return communities(graph, config, labels.astype(np.int64), summary={"cutCost": cut})
