"""Weakly and strongly connected components."""

from __future__ import annotations

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.community.strong_components import strong_components
from minigds.kernels.community.weak_components import component_roots, joining_order
from minigds.procedures.gds.community.results import (
    COMPONENT_COLUMNS,
    Consecutive,
    MinComponentSize,
    Seeded,
    communities,
    seeds_of,
)
from minigds.registry.algorithm import USUAL_TAIL, algorithm
from minigds.registry.config import Weighted, option
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import Array, Mask

_COLUMNS = {
    "stream": "nodeId: Integer, componentId: Integer",
    "summary": f"{COMPONENT_COLUMNS}, {USUAL_TAIL}",
}


class WccConfig(Weighted, Seeded, Consecutive, MinComponentSize):
    threshold: float = option(0.0, "If positive, only heavier relationships join nodes.")

    def check(self) -> None:
        super().check()
        if self.threshold > 0 and self.relationship_weight_property is None:
            raise ProcedureError("`threshold` needs weights: set `relationshipWeightProperty`.")


def _unseeded_ranks(graph: GraphView, csr: Csr, unseeded: Mask) -> Array:
    """Number these nodes from 0, as the search for components comes to them."""
    ranks = np.zeros(graph.node_count, np.int64)
    if unseeded.any():
        order = graph.workers.run(joining_order, csr.offsets, csr.targets, graph.undirected)
        ranks[order] = unseeded[order].cumsum() - 1
    return ranks


@algorithm(
    "gds.wcc",
    WccConfig,
    **_COLUMNS,
    memory=lambda size, config: (
        (40 if config.seed_property else 20) * size.nodes
        + (16 * size.relationships if config.threshold > 0 else 0)
    ),
)
def wcc(graph: GraphView, config: WccConfig) -> NodeValues:
    """Group the nodes that are connected when direction is ignored.

    A component's id is the lowest position of its nodes in the projection. With `seedProperty` it
    is their smallest seed, or a number above all seeds if they have none.
    """
    seeds = seeds_of(graph, config)
    csr = graph.csr(config.relationship_weight_property, by_type=True)
    if csr.weights is not None and config.threshold > 0:
        csr = csr.keep(csr.weights > config.threshold)
    labels, count = component_roots(csr.offsets, csr.targets, graph.workers, graph.undirected)
    if seeds is None:
        return communities(
            graph, config, labels, noun="component", summary={"componentCount": count}
        )
    own = seeds.filled(_unseeded_ranks(graph, csr, ~seeds.present))
    smallest = own.copy()
    np.minimum.at(smallest, labels, own)
    return communities(graph, config, smallest[labels], noun="component")


@algorithm("gds.scc", Consecutive, **_COLUMNS, memory=lambda size, config: 30 * size.nodes)
def scc(graph: GraphView, config: Consecutive) -> NodeValues:
    """Group the nodes that can each reach the others along the direction of relationships.

    A component's id is the position of the member that depth-first search enters first. The search
    starts from each node by position, and takes a node's relationships from last to first.
    """
    csr = graph.csr(by_type=True)
    if graph.undirected:
        labels = component_roots(csr.offsets, csr.targets, graph.workers, symmetric=True)[0]
    else:
        labels = graph.workers.run(strong_components, csr.offsets, csr.targets)
    return communities(graph, config, labels, noun="component")
