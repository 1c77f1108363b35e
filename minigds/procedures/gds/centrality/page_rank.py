"""PageRank and the other centralities that are found by iteration."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.centrality import power_iteration
from minigds.kernels.centrality.power_iteration import Inflow, Ranking
from minigds.procedures.gds.centrality.centrality import centralities, positive_degrees
from minigds.procedures.gds.ml.scalers import parse_scaler, scale
from minigds.registry.algorithm import USUAL_TAIL, algorithm
from minigds.registry.config import StoresProperty, Weighted, Writes, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues, as_vector
from minigds.values.arrays import Array
from minigds.values.text import literal
from minigds.values.types import NodeRef, Value, is_number
from minigds.values.vectors import Maps, Primitives, Vector


def _parse_sources(value: Value) -> list[Value]:
    """Node ids, and `[id, bias]` pairs."""
    sources: list[Value] = []
    for item in value if isinstance(value, list) else [value]:
        paired = isinstance(item, list) and len(item) == 2
        node, bias = item if paired else (item, 1)
        node = node.id if isinstance(node, NodeRef) else node
        if type(node) is not int or not is_number(bias) or not 0 <= bias < math.inf:
            raise ProcedureError(
                "`sourceNodes` takes nodes, node ids, or [node, bias] pairs with a bias of at "
                f"least 0, but got `{literal(node if not paired else [node, bias])}`."
            )
        sources.append([node, float(bias)] if paired else node)
    return sources


class RankConfig(Weighted, StoresProperty):
    max_iterations: int = option(20, "The most rounds, of which the start is the first.", min=1)
    tolerance: float = option(1e-7, "Stop once no score changes by more.", min=0.0)
    scaler: Value = option(
        "NONE", "The scaler for the final scores.", type="String or Map", parse=parse_scaler
    )
    source_nodes: list[Value] = option(
        [],
        "The only nodes that start with a score, or `[node, bias]` pairs.",
        type="Node or Integer or List",
        parse=_parse_sources,
    )


class PageRankConfig(RankConfig):
    damping_factor: float = option(0.85, "The share of a score that is passed on.", min=0, below=1)


def _memory(size: Size, config: Weighted) -> float:
    reverses = size.graph is None or not size.graph.undirected
    weights = 8 * (config.relationship_weight_property is not None)
    return 56 * size.nodes + reverses * (14 + weights) * size.relationships


_DETAILS: dict[str, Value] = {
    "stream": "nodeId: Integer, score: Float",
    "summary": "ranIterations: Integer, didConverge: Boolean, centralityDistribution: Map, "
    + USUAL_TAIL,
    "memory": _memory,
}


def _inflow(graph: GraphView, csr: Csr, rounds: int) -> Inflow:
    graph.workers.expect(min(rounds, 50) * (graph.node_count + len(csr.targets)))
    incoming = csr if graph.undirected else csr.reversed(graph.workers)
    return Inflow(incoming.adjacency, graph.workers)


def _biases(graph: GraphView, config: RankConfig) -> Array:
    if not config.source_nodes:
        return np.ones(graph.node_count)
    pairs = (item if isinstance(item, list) else [item, 1.0] for item in config.source_nodes)
    given = {int(pair[0]): pair[1] for pair in pairs}
    biases = np.zeros(graph.node_count)
    biases[graph.positions(list(given), "sourceNodes")] = list(given.values())
    return biases


def _shares(csr: Csr, passed_on: float, padding: float = 0.0) -> Array:
    totals = positive_degrees(csr)
    if not np.isfinite(totals).all():
        raise ProcedureError("A node's weights add up to Infinity. Project finite weights.")
    shares = np.zeros(len(totals))
    with np.errstate(over="ignore"):
        np.divide(passed_on, totals + padding, out=shares, where=totals > 0)
    if shares.max(initial=0) == math.inf:
        raise ProcedureError("A node's weights add up to too little to divide by. Scale them up.")
    return shares


def _outcome(ranking: Ranking, config: RankConfig) -> NodeValues:
    scores = scale(ranking.scores, config.scaler).values
    return centralities(scores, ranIterations=ranking.rounds, didConverge=ranking.converged)


def _damped(graph: GraphView, config: PageRankConfig, padding: float) -> NodeValues:
    csr = graph.csr(config.relationship_weight_property)
    ranking = power_iteration.page_rank(
        _inflow(graph, csr, config.max_iterations),
        _shares(csr, config.damping_factor, padding),
        _biases(graph, config) * (1 - config.damping_factor),
        config.max_iterations,
        config.tolerance,
    )
    return _outcome(ranking, config)


@algorithm("gds.pageRank", PageRankConfig, **_DETAILS)
def page_rank(graph: GraphView, config: PageRankConfig) -> NodeValues:
    """Score nodes by the scores of those that point at them.

    Each starts at 1 - `dampingFactor`. In a round, a node whose score last grew by more than
    `tolerance` divides that growth, damped, among its relationships by weight. A node with no
    outgoing weight passes nothing on, and scores are not normalised.
    """
    return _damped(graph, config, 0.0)


@algorithm("gds.articleRank", PageRankConfig, **_DETAILS)
def article_rank(graph: GraphView, config: PageRankConfig) -> NodeValues:
    """PageRank in which a node divides by its outgoing weight plus the graph's mean degree."""
    return _damped(graph, config, graph.relationship_count / graph.node_count)


@algorithm("gds.eigenvector", RankConfig, **_DETAILS)
def eigenvector(graph: GraphView, config: RankConfig) -> NodeValues:
    """Score nodes by the leading eigenvector of the incoming relationships, at length 1.

    With weights, a relationship counts for its share of its source's outgoing weight.
    """
    csr, biases = graph.csr(config.relationship_weight_property), _biases(graph, config)
    ranking = power_iteration.eigenvector(
        _inflow(graph, csr, config.max_iterations),
        np.ones(graph.node_count) if csr.weights is None else _shares(csr, 1.0),
        biases / (biases.sum() or 1.0),
        config.max_iterations,
        config.tolerance,
    )
    return _outcome(ranking, config)


class HitsConfig(Weighted, Writes):
    hits_iterations: int = option(20, "The number of rounds.")
    auth_property: str = option("auth", "The name of the authority score.")
    hub_property: str = option("hub", "The name of the hub score.")
    mutate_property: str = option("", "A suffix for both names in the projection.")
    write_property: str = option("", "A suffix for both names in the database.")
    write_concurrency: int = option(None, "Has no effect.", default_from="concurrency", min=1)
    partitioning: str = option("AUTO", "Has no effect.", values=["RANGE", "DEGREE", "AUTO"])

    def check(self) -> None:
        super().check()
        if self.hits_iterations < 1:
            raise ProcedureError("`hitsIterations` must be at least 1.")
        if self.auth_property == self.hub_property:
            raise ProcedureError("`authProperty` and `hubProperty` must differ.")


class _SuffixedValues(NodeValues):
    def properties(self, key: str) -> Mapping[str, Vector]:
        values = as_vector(self.columns["values"])
        assert isinstance(values, Maps)
        return {name + key: field for name, field in values.fields.items()}


@algorithm(
    "gds.hits",
    HitsConfig,
    stream="nodeId: Integer, values: Map",
    summary="ranIterations: Integer, didConverge: Boolean, pre, compute, millis, "
    "nodePropertiesWritten, configuration",
    memory=_memory,
)
def hits(graph: GraphView, config: HitsConfig) -> NodeValues:
    """Score authorities by the hubs that point at them, and hubs by the authorities they point at.

    Each vector has length 1. Relationships must be directed, and weights play no part. As in
    GDS, `ranIterations` counts four steps for each round.
    """
    if any(graph.projection.relationships[name].undirected for name in graph.types):
        raise ProcedureError("HITS needs directed relationships. Project them as `NATURAL`.")
    csr, rounds = graph.csr(), config.hits_iterations
    outflow = Inflow(csr.adjacency, graph.workers)
    scores = power_iteration.hits(_inflow(graph, csr, rounds), outflow, graph.node_count, rounds)
    fields: dict[str, Vector] = {
        config.auth_property: Primitives(scores[0]),
        config.hub_property: Primitives(scores[1]),
    }
    summary = {"ranIterations": 4 * rounds, "didConverge": False}
    return _SuffixedValues({"values": Maps(fields, graph.node_count)}, summary=summary)
