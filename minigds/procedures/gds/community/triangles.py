"""Triangles, and the clustering coefficient that comes from them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.community.triangles import (
    clustering_coefficients,
    count_triangles,
    list_triangles,
)
from minigds.procedures.gds.community.results import thread_count
from minigds.procedures.gds.features import node_numbers
from minigds.procedures.gds.similarity.results import node_mask
from minigds.registry.algorithm import algorithm
from minigds.registry.config import AlgorithmConfig, StoresProperty, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues, Table
from minigds.values.arrays import Array
from minigds.values.types import MAX_INTEGER

_TAIL = "nodeCount: Integer, pre, compute, millis, nodePropertiesWritten, configuration, post"
_EXCLUDED = -1


class TrianglesConfig(AlgorithmConfig):
    max_degree: int = option(MAX_INTEGER, "Leave out nodes of a higher degree. At least 2.")
    label_filter: list[str] = option(
        [], "Up to three labels. A triangle counts only if it has a different node for each."
    )

    def check(self) -> None:
        super().check()
        if self.max_degree < 2:
            raise ProcedureError("The 'maxDegree' parameter must be set to a value greater than 1.")
        if len(self.label_filter) > 3:
            raise ProcedureError("`labelFilter` takes at most three labels, one for each corner.")


class TriangleCountConfig(TrianglesConfig, StoresProperty):
    pass


class ClusteringConfig(StoresProperty):
    triangle_count_property: str | None = option(
        None, "A node property with the triangle counts, to save counting them again."
    )


def _memory(size: Size, config: AlgorithmConfig) -> int:
    return (24 + 12 * thread_count(config)) * size.nodes + 3 * size.relationships


def _triangles(graph: GraphView, csr: Csr, config: TrianglesConfig) -> Iterator[Array]:
    carriers = [node_mask(graph, label, "labelFilter") for label in config.label_filter]
    excluded = csr.degrees() > config.max_degree
    for rows in list_triangles(csr.offsets, csr.targets, excluded, graph.workers):
        if carriers:
            has = [mask[rows] for mask in carriers]
            fits = [
                np.logical_and.reduce([own[:, c] for own, c in zip(has, corners, strict=True)])
                for corners in itertools.permutations(range(3), len(carriers))
            ]
            rows = rows[np.logical_or.reduce(fits)]
        if len(rows):
            yield rows


@algorithm(
    "gds.triangleCount",
    TriangleCountConfig,
    stream="nodeId: Integer, triangleCount: Integer",
    summary=f"globalTriangleCount: Integer, {_TAIL}",
    requires_undirected=True,
    memory=_memory,
)
def triangle_count(graph: GraphView, config: TriangleCountConfig) -> NodeValues:
    """Count the triangles that each node is in: sets of three nodes that are all neighbours.

    Parallel relationships and self-loops add none. A node with more than `maxDegree`
    relationships gets -1, and its triangles count for nobody.
    """
    csr = graph.csr()
    excluded = csr.degrees() > config.max_degree
    if config.label_filter:
        counts = np.zeros(graph.node_count, np.int64)
        for rows in _triangles(graph, csr, config):
            np.add.at(counts, rows.ravel(), 1)
    else:
        counts = count_triangles(csr.offsets, csr.targets, excluded, graph.workers)
    summary = {"globalTriangleCount": int(counts.sum()) // 3, "nodeCount": graph.node_count}
    counts[excluded] = _EXCLUDED
    return NodeValues({"triangleCount": counts}, summary=summary)


@algorithm(
    "gds.triangles",
    TrianglesConfig,
    stream="nodeA: Integer, nodeB: Integer, nodeC: Integer",
    modes=("",),
    estimates=False,
    requires_undirected=True,
    memory=_memory,
)
def triangles(graph: GraphView, config: TrianglesConfig) -> Table:
    """List each triangle once, with its nodes by ascending position."""
    return Table(
        (len(rows), {f"node{c}": graph.node_ids[rows[:, i]] for i, c in enumerate("ABC")})
        for rows in _triangles(graph, graph.csr(), config)
    )


@algorithm(
    "gds.localClusteringCoefficient",
    ClusteringConfig,
    stream="nodeId: Integer, localClusteringCoefficient: Float",
    summary=f"averageClusteringCoefficient: Float, {_TAIL}",
    requires_undirected=True,
    memory=_memory,
)
def local_clustering_coefficient(graph: GraphView, config: ClusteringConfig) -> NodeValues:
    """The share of a node's pairs of neighbours that are neighbours themselves.

    That is 2t / (k(k - 1)) for t triangles and k distinct neighbours, among which a self-loop
    counts the node itself. It is 0 without triangles, and NaN where `triangleCountProperty` is
    -1. The average is over all nodes.
    """
    csr, key = graph.csr(), config.triangle_count_property
    if key is None:
        nobody = np.zeros(graph.node_count, bool)
        counts = count_triangles(csr.offsets, csr.targets, nobody, graph.workers)
    else:
        counts = node_numbers(graph, key, "Triangle count property")
    scores = clustering_coefficients(csr.offsets, csr.targets, counts, graph.workers)
    if key is not None:
        scores[counts == _EXCLUDED] = np.nan
    summary = {"averageClusteringCoefficient": float(scores.mean()), "nodeCount": graph.node_count}
    return NodeValues({"localClusteringCoefficient": scores}, summary=summary)
