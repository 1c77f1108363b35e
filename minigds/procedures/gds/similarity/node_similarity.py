"""Node similarity: how alike the neighbourhoods of nodes are."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.community.weak_components import weak_components
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.similarity.gds_top_k import contenders, top_indexes
from minigds.kernels.similarity.set_similarity import METRICS, PAIRS_PER_BATCH, similar_sets
from minigds.kernels.structures.randomness import stream_order
from minigds.procedures.gds.community.undirected import distinct_neighbours
from minigds.procedures.gds.similarity.results import (
    STREAM,
    FiltersPairs,
    StoresPairs,
    pair_ends,
    similar_pairs,
)
from minigds.procedures.gds.weights import rescaled
from minigds.registry.algorithm import algorithm
from minigds.registry.config import Weighted, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NewRelationships
from minigds.values.arrays import Array, offsets_of
from minigds.values.vectors import Primitives

_DEFAULT_K = 10


class NodeSimilarityConfig(Weighted, StoresPairs):
    similarity_metric: str = option("JACCARD", "How two sets are compared.", values=METRICS)
    similarity_cutoff: float = option(1e-42, "Drop the pairs that score less.", min=0, max=1)
    degree_cutoff: int = option(1, "Leave out the nodes with fewer neighbours.", min=1)
    upper_degree_cutoff: int = option(2**31 - 1, "Leave out the nodes with more neighbours.", min=1)
    top_k: int = option(_DEFAULT_K, "Keep this many of each node's best pairs.", min=1)
    bottom_k: int = option(
        _DEFAULT_K, "If given, keep this many of each node's worst pairs.", min=1
    )
    top_n: int = option(0, "If positive, keep only this many pairs in all: the best.", min=0)
    bottom_n: int = option(0, "If positive, keep only this many pairs in all: the worst.", min=0)
    use_components: bool | str = option(
        False,
        "Pair nodes only within a weak component, or within equal values of this property.",
        type="Boolean or String",
    )

    def check(self) -> None:
        super().check()
        for clash, keys in (
            (_DEFAULT_K not in (self.top_k, self.bottom_k), "topK combined with bottomK"),
            (self.top_n and self.bottom_n, "topN combined with bottomN"),
        ):
            if clash:
                raise ProcedureError(f"Invalid parameter combination: {keys}. Give one of them.")
        if self.upper_degree_cutoff < self.degree_cutoff:
            raise ProcedureError("`upperDegreeCutoff` cannot be smaller than `degreeCutoff`.")

    @property
    def keeps_worst(self) -> bool:
        # The 2.x client sends both keys, and the one that the user left out is at its default.
        return self.bottom_k != _DEFAULT_K or self.given & {"top_k", "bottom_k"} == {"bottom_k"}

    @property
    def per_node(self) -> int:
        return self.bottom_k if self.keeps_worst else self.top_k


class FilteredNodeSimilarityConfig(NodeSimilarityConfig, FiltersPairs):
    pass


def _memory(size: Size, config: NodeSimilarityConfig) -> float:
    sources, targets = min(size.nodes, size.relationships), size.nodes
    pairs = float(sources * min(config.per_node, targets))
    if size.graph is not None and pairs > PAIRS_PER_BATCH:  # worth a closer look
        csr = size.graph.csr()
        ends = [mask & (csr.degrees() > 0) for mask in pair_ends(size.graph, config)]
        sources, targets = (int(mask.sum()) for mask in ends)
        pairs = float(sources * min(config.per_node, targets))
        if config.similarity_cutoff > 0:
            pairs = min(pairs, np.square(np.bincount(csr.targets), dtype=float).sum())
    if limit := config.top_n or config.bottom_n:
        pairs = min(pairs, 3 * limit + PAIRS_PER_BATCH)
    return 130 * size.nodes + 28 * size.relationships + 36 * pairs


def _declaration() -> dict[str, Any]:
    summary = "pre, compute, millis, post, nodesCompared: Integer, {}, {}, configuration"
    distribution = "similarityDistribution: Map"
    return {
        "stream": STREAM,
        "summary": summary.format("relationshipsWritten", distribution),
        "summary_of": {"stats": summary.format("similarityPairs: Integer", distribution)},
        "memory": _memory,
    }


@algorithm("gds.nodeSimilarity", NodeSimilarityConfig, **_declaration())
def node_similarity(graph: GraphView, config: NodeSimilarityConfig) -> NewRelationships:
    """Pair each node with those whose outgoing neighbours are most like its own.

    With 0 as the weight of an absent neighbour, Jaccard is sum(min) / sum(max), overlap is
    sum(min) over the smaller total, and cosine is the usual one. Only cosine takes negative
    weights. Self-loops do not count, and of parallel relationships of one type only the first
    does. Rows come by `node1`, best first, and ties fall as in GDS.
    """
    signed = config.similarity_metric == "COSINE"
    csr = _neighbours(graph, config.relationship_weight_property, signed)
    sizes = csr.degrees()
    eligible = (sizes >= config.degree_cutoff) & (sizes <= config.upper_degree_cutoff)
    is_source, is_target = pair_ends(graph, config)
    sources = np.flatnonzero(is_source & eligible)
    batches = similar_sets(
        csr.adjacency._replace(targets=_items(graph, csr)),
        sources,
        is_target & eligible,
        config.similarity_metric,
        config.per_node,
        config.similarity_cutoff,
        graph.workers,
        config.keeps_worst,
        _components(graph, csr, config),
        graph.undirected and len(graph.types) == 1,
        _order_in_components(graph.node_count, config) if config.use_components else None,
    )
    return similar_pairs(*_limited(batches, config, graph.workers), nodesCompared=len(sources))


@algorithm("gds.nodeSimilarity.filtered", FilteredNodeSimilarityConfig, **_declaration())
def filtered_node_similarity(
    graph: GraphView, config: FilteredNodeSimilarityConfig
) -> NewRelationships:
    """Node similarity from chosen sources to chosen targets. Any node counts as a neighbour."""
    return node_similarity(graph, config)


def _neighbours(graph: GraphView, key: str | None, signed: bool) -> Csr:
    """As in GDS, repeats are dropped before the sort, so a neighbour may count in each type."""
    csr = rescaled(graph, graph.csr(key, negative_weights=signed, by_type=True), key)
    csr = distinct_neighbours(csr)
    if len(graph.types) < 2:
        return csr
    order = np.argsort(csr.sources() * np.int64(graph.node_count) + csr.targets, kind="stable")
    return Csr(csr.offsets, csr.targets[order], None if csr.weights is None else csr.weights[order])


def _items(graph: GraphView, csr: Csr) -> Array:
    """A number for each neighbour, and another for each further time that a node has it."""
    if len(graph.types) < 2:
        return csr.targets
    pairs = csr.sources() * np.int64(graph.node_count) + csr.targets
    repeats = np.arange(len(pairs)) - pairs.searchsorted(pairs)
    copies = np.zeros(graph.node_count, np.int64)
    np.maximum.at(copies, csr.targets, repeats + 1)
    return np.asarray(offsets_of(copies)[csr.targets] + repeats, np.uint32)


def _components(graph: GraphView, csr: Csr, config: NodeSimilarityConfig) -> Array | None:
    if isinstance(config.use_components, str):
        values = graph.node_property(config.use_components, "Component property", complete=True)
        if not isinstance(values, Primitives) or values.kind != "i":
            raise ProcedureError(f"Component property `{config.use_components}` must be integers.")
        return values.values
    if config.use_components and config.similarity_cutoff == 0:  # only zeros cross components
        return weak_components(csr.offsets, csr.targets, graph.workers)
    return None


def _order_in_components(count: int, config: NodeSimilarityConfig) -> tuple[Array, Array] | None:
    """The order that decides ties. Unfiltered, GDS scores a pair once, at its earlier node."""
    if not count:
        return None
    filtered = isinstance(config, FiltersPairs) and config.source_node_filter not in (None, [])
    return count - 1 - stream_order(count), np.zeros(count, int) if filtered else np.arange(count)


def _limited(
    batches: Iterable[tuple[Array, ...]], config: NodeSimilarityConfig, workers: Workers
) -> list[Array]:
    """All the pairs, or the `topN` or `bottomN`, which are narrowed down batch by batch."""
    columns: list[Array] = [np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)]
    limit, sign = config.top_n or config.bottom_n, 1 if config.top_n else -1
    if not limit:
        return [np.concatenate(parts) for parts in zip(columns, *batches, strict=True)]
    for batch in batches:
        columns = [np.concatenate(parts) for parts in zip(columns, batch, strict=True)]
        kept = contenders(sign * columns[2], limit)
        columns = [column[kept] for column in columns]
    order = top_indexes(sign * columns[2], limit, workers)
    return [column[order] for column in columns]
