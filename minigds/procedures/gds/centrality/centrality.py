"""Degree, closeness, harmonic and betweenness centrality."""

from __future__ import annotations

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.centrality.betweenness import betweenness as shortest_path_shares
from minigds.kernels.centrality.closeness import distance_sums
from minigds.kernels.centrality.source_sample import sample_sources
from minigds.procedures.gds.community.results import thread_count
from minigds.procedures.gds.community.undirected import require_one_orientation
from minigds.registry.algorithm import algorithm
from minigds.registry.config import StoresProperty, Weighted, option
from minigds.registry.distributions import score_distribution
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import Array
from minigds.values.types import Value

_STORED = "nodePropertiesWritten, pre, compute, post, millis, centralityDistribution: Map"
_COLUMNS: dict[str, Value] = {
    "stream": "nodeId: Integer, score: Float",
    "summary": f"{_STORED}, configuration",
    "summary_of": {"stats": "centralityDistribution: Map, pre, compute, post, configuration"},
}


def centralities(scores: Array, **summary: Value) -> NodeValues:
    summary["centralityDistribution"] = lambda: score_distribution(scores)
    return NodeValues({"score": scores}, summary=summary)


def positive_degrees(csr: Csr) -> Array:
    """Each node's number of relationships, or the sum of their positive weights."""
    degrees: Array = np.subtract(csr.offsets[1:], csr.offsets[:-1], out=np.empty(csr.node_count))
    if csr.weights is not None and len(csr.weights):
        weights = csr.weights if csr.weights.min() >= 0 else np.maximum(csr.weights, 0)
        linked = degrees > 0
        with np.errstate(over="ignore"):
            degrees[linked] = np.add.reduceat(weights, csr.offsets[:-1][linked])
    return degrees


class DegreeConfig(Weighted, StoresProperty):
    orientation: str = option(
        "NATURAL",
        "Count outgoing relationships, incoming ones, or both.",
        values=["NATURAL", "REVERSE", "UNDIRECTED"],
    )


def _degree_memory(size: Size, config: DegreeConfig) -> float:
    per_relationship = 8 if config.relationship_weight_property is None else 16
    return 18 * size.nodes + per_relationship * size.relationships * (
        config.orientation != "NATURAL"
    )


@algorithm("gds.degree", DegreeConfig, memory=_degree_memory, **_COLUMNS)
def degree(graph: GraphView, config: DegreeConfig) -> NodeValues:
    """Count each node's relationships, or add up their positive weights."""
    csr = graph.csr(config.relationship_weight_property)
    scores = np.zeros(csr.node_count) if config.orientation == "REVERSE" else positive_degrees(csr)
    if config.orientation != "NATURAL":
        weights = None if csr.weights is None else np.maximum(csr.weights, 0)
        scores += np.bincount(csr.targets, weights, graph.node_count)
    return centralities(scores)


class ClosenessConfig(StoresProperty):
    use_wasserman_faust: bool = option(False, "Multiply by the share of nodes that reach the node.")


def _closeness_memory(size: Size, config: StoresProperty) -> float:
    return (36 + 52 * thread_count(config)) * size.nodes


@algorithm("gds.closeness", ClosenessConfig, memory=_closeness_memory, **_COLUMNS)
def closeness(graph: GraphView, config: ClosenessConfig) -> NodeValues:
    """Score each node by 1 over the mean hop distance to it from the nodes that reach it, or 0."""
    csr = graph.csr()
    reaching, distances = distance_sums(csr.offsets, csr.targets, False, graph.workers)
    scores = reaching / np.maximum(distances, 1)
    if config.use_wasserman_faust:
        scores *= reaching / max(graph.node_count - 1, 1)
    return centralities(scores)


@algorithm("gds.closeness.harmonic", StoresProperty, memory=_closeness_memory, **_COLUMNS)
def harmonic(graph: GraphView, config: StoresProperty) -> NodeValues:
    """Score each node by the mean, over all others, of 1 over their hop distance to it."""
    csr = graph.csr()
    _, inverses = distance_sums(csr.offsets, csr.targets, True, graph.workers)
    return centralities(inverses / max(graph.node_count - 1, 1))


class BetweennessConfig(Weighted, StoresProperty):
    sampling_size: int | None = option(None, "Start from only this many nodes.")
    sampling_seed: int | None = option(None, "Picks the sample. Without it, the seed is 0.")

    def check(self) -> None:
        super().check()
        if self.sampling_size is not None and self.sampling_size < 0:
            raise ProcedureError(f"`samplingSize` must not be negative: got {self.sampling_size}.")


def _betweenness_memory(size: Size, config: BetweennessConfig) -> float:
    per_node = 32 if config.relationship_weight_property is None else 64
    own = per_node * size.nodes + 8 * size.relationships
    return 24 * size.nodes + own * thread_count(config)


def _sample(graph: GraphView, degrees: Array, config: BetweennessConfig) -> Array:
    if config.sampling_size is None or config.sampling_size >= len(degrees):
        return np.arange(len(degrees))
    return graph.workers.run(
        sample_sources, degrees, config.sampling_size, config.sampling_seed or 0
    )


@algorithm("gds.betweenness", BetweennessConfig, memory=_betweenness_memory, **_COLUMNS)
def betweenness(graph: GraphView, config: BetweennessConfig) -> NodeValues:
    """Score each node by its share of the shortest paths between each pair of other nodes.

    Pairs are ordered unless the graph is undirected. Parallel relationships make distinct paths.
    A relationship of weight 0 counts only if the search reaches its source before its target.
    `samplingSize` draws the sources as GDS does, favouring nodes that have a high degree or come
    early in the projection. Sampled scores are not scaled up.
    """
    require_one_orientation(graph)
    csr = graph.csr(config.relationship_weight_property, negative_weights=False, by_type=True)
    sources = _sample(graph, csr.degrees(), config)
    scores = shortest_path_shares(csr.adjacency, sources, graph.workers)
    return centralities(scores / 2 if graph.undirected else scores)
