"""Influence maximisation."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from minigds.catalog.view import GraphView
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.kernels.centrality.influence import live_relationships, most_influential
from minigds.kernels.structures.randomness import seed_key
from minigds.procedures.gds.community.results import thread_count
from minigds.procedures.gds.randomised import Randomised
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, StoresProperty, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues
from minigds.registry.procedure import Wanted
from minigds.values.arrays import Array


class CelfConfig(StoresProperty, Randomised):
    seed_set_size: int = option(REQUIRED, "How many nodes to choose, if there are so many.", min=1)
    monte_carlo_simulations: int = option(100, "Cascades to average. At most a million.", min=1)
    propagation_probability: float = option(
        0.1, "The chance that a relationship passes influence on.", min=0.01, max=1
    )

    def check(self) -> None:
        super().check()
        self.require_sane("monte_carlo_simulations")


@dataclass(kw_only=True)
class _Spreads(NodeValues):
    """Stored for every node, but streamed only for the seeds."""

    seeds: Array

    def stream(self, context: Context, graph: GraphView, wanted: Wanted) -> Iterable[Batch]:
        return [batch.take(self.seeds) for batch in super().stream(context, graph, wanted)]


def _memory(size: Size, config: CelfConfig) -> int:
    words = -(-config.monte_carlo_simulations // 64)
    per_node = 24 * words + 64 + 24 * thread_count(config)
    return per_node * size.nodes + (16 * words + 28) * size.relationships + 512 * words


@algorithm(
    "gds.influenceMaximization.celf",
    CelfConfig,
    stream="nodeId: Integer, spread: Float",
    summary="millis, nodePropertiesWritten, compute, totalSpread: Float, nodeCount: Integer, "
    "configuration",
    estimate_arguments_of={"stream": "graphName: Any, configuration: Map = {}"},
    memory=_memory,
)
def celf(graph: GraphView, config: CelfConfig) -> NodeValues:
    """Choose the nodes from which influence spreads furthest, one at a time.

    In each simulation, every relationship passes influence on with `propagationProbability`,
    independently. The next seed is the node that adds the most influenced nodes on average,
    itself included, and the first if tied; that gain is its `spread`. The stream has the seeds
    in the order chosen. Mutate and write mode give every other node 0.
    """
    csr, simulations, workers = graph.csr(), config.monte_carlo_simulations, graph.workers
    workers.expect(simulations * (len(csr.targets) + graph.node_count))
    chance, key = config.propagation_probability, seed_key(config.random_seed)
    live = live_relationships(len(csr.targets), simulations, chance, key, workers)
    seeds, gains = most_influential(
        csr.offsets, csr.targets, live, simulations, config.seed_set_size, workers
    )
    spreads = np.zeros(graph.node_count)
    spreads[seeds] = gains
    summary = {"totalSpread": float(gains.sum()), "nodeCount": graph.node_count}
    return _Spreads({"spread": spreads}, seeds=seeds, summary=summary)
