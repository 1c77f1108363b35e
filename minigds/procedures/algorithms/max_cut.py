"""Approximate maximum k-cut."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.kernels.max_cut import max_cut
from minigds.kernels.randomness import seed_key
from minigds.procedures.algorithm import USUAL_TAIL, algorithm
from minigds.procedures.communities import MinCommunitySize, communities, thread_count
from minigds.procedures.config import Weighted, option
from minigds.procedures.estimates import Size
from minigds.procedures.outcomes import NodeValues
from minigds.procedures.repeats import Randomised
from minigds.procedures.weights import require_summable


class MaxCutConfig(MinCommunitySize, Weighted, Randomised):
    k: int = option(2, "The number of communities.", min=2, max=127)
    iterations: int = option(8, "Random starts to keep the best of. At most a million.", min=1)
    vns_max_neighborhood_order: int = option(
        0, "The most nodes to move at random, to get out of a local optimum.", min=0
    )

    def check(self) -> None:
        super().check()
        self.require_sane("iterations")


def _memory(size: Size, config: MaxCutConfig) -> int:
    ready = size.graph is not None and size.graph.undirected and len(size.graph.types) == 1
    per_relationship = 3 * (config.mode == "mutate") if ready else 40
    return (16 + 12 * thread_count(config)) * size.nodes + per_relationship * size.relationships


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
    best found, which need not be the best there is. `cutCost` sums the projected relationships
    between communities, so an undirected one counts twice. Weights may be negative.
    """
    key = config.relationship_weight_property
    stored = graph.csr(key)
    require_summable(graph, stored, key)
    both = stored if graph.undirected else graph.csr(key, "both")
    labels = max_cut(
        both.offsets,
        both.targets,
        both.weights,
        config.k,
        config.iterations,
        config.vns_max_neighborhood_order,
        seed_key(config.random_seed),
        graph.workers,
    )

    def cost() -> float:
        cut = np.repeat(labels, stored.degrees()) != labels[stored.targets]
        return float(np.count_nonzero(cut) if stored.weights is None else stored.weights[cut].sum())

    return communities(graph, config, labels.astype(np.int64), summary={"cutCost": cost})
