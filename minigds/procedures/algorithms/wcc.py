"""Weakly connected components."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.weak_components import weak_components
from minigds.procedures.algorithm import USUAL_TAIL, algorithm
from minigds.procedures.config import StoresProperty, Weighted, option
from minigds.procedures.distributions import count_distribution
from minigds.procedures.outcomes import NodeValues


class WccConfig(Weighted, StoresProperty):
    threshold: float = option(0.0, "If positive, only heavier relationships join nodes.")

    def check(self) -> None:
        super().check()
        if self.threshold > 0 and self.relationship_weight_property is None:
            raise ProcedureError("`threshold` needs weights: set `relationshipWeightProperty`.")


@algorithm(
    "gds.wcc",
    WccConfig,
    stream="nodeId: Integer, componentId: Integer",
    summary=f"componentCount: Integer, componentDistribution: Map, {USUAL_TAIL}",
    memory=lambda size, config: 20 * size.nodes,
)
def wcc(graph: GraphView, config: WccConfig) -> NodeValues:
    """Group the nodes that are connected when direction is ignored."""
    csr = graph.csr(config.relationship_weight_property)
    if csr.weights is not None and config.threshold > 0:
        csr = csr.keep(csr.weights > config.threshold)
    labels = weak_components(csr.offsets, csr.targets, graph.workers)
    sizes = np.unique(labels, return_counts=True)[1]
    summary = {
        "componentCount": len(sizes),
        "componentDistribution": lambda: count_distribution(sizes),
    }
    return NodeValues({"componentId": labels}, summary=summary)
