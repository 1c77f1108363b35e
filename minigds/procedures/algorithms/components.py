"""Weakly and strongly connected components."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.strong_components import strong_components
from minigds.kernels.weak_components import component_roots
from minigds.procedures.algorithm import USUAL_TAIL, algorithm
from minigds.procedures.communities import (
    COMPONENT_COLUMNS,
    Consecutive,
    MinComponentSize,
    Seeded,
    communities,
    seeds_of,
)
from minigds.procedures.config import Weighted, option
from minigds.procedures.outcomes import NodeValues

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
    seeds, csr = seeds_of(graph, config), graph.csr(config.relationship_weight_property)
    if csr.weights is not None and config.threshold > 0:
        csr = csr.keep(csr.weights > config.threshold)
    labels, count = component_roots(csr.offsets, csr.targets, graph.workers, graph.undirected)
    if seeds is None:
        return communities(
            graph, config, labels, noun="component", summary={"componentCount": count}
        )
    own = seeds.filled(labels)
    smallest = own.copy()
    np.minimum.at(smallest, labels, own)
    return communities(graph, config, smallest[labels], noun="component")


@algorithm("gds.scc", Consecutive, **_COLUMNS, memory=lambda size, config: 30 * size.nodes)
def scc(graph: GraphView, config: Consecutive) -> NodeValues:
    """Group the nodes that can each reach the others along the direction of relationships.

    A component's id is the position of the member that depth-first search enters first.
    """
    csr = graph.csr()
    if graph.undirected:
        labels = component_roots(csr.offsets, csr.targets, graph.workers, symmetric=True)[0]
    else:
        labels = graph.workers.run(strong_components, csr.offsets, csr.targets)
    return communities(graph, config, labels, noun="component")
