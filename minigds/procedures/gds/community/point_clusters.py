"""Clustering nodes by a property that places them in space: k-means and HDBSCAN."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.community import kmeans as means
from minigds.kernels.community.hdbscan import NOISE, density_clusters
from minigds.procedures.gds.community.results import communities, consecutive
from minigds.procedures.gds.features import feature_width, property_matrix
from minigds.procedures.gds.randomised import Randomised
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, StoresProperty, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import Array

_LARGEST = 1e140  # sums of squared distances must stay finite
_USABLE = f"finite and within {_LARGEST:.0e} of 0"


class PointsConfig(StoresProperty):
    node_property: str = option(REQUIRED, "Each node's coordinates: lists of one length.")


class KMeansConfig(PointsConfig, Randomised):
    k: int = option(10, "The number of clusters. At most a million.", min=1)
    max_iterations: int = option(10, "The most rounds in each run.", min=1)
    delta_threshold: float = option(
        0.05, "Stop once no more than this share of the nodes change cluster.", min=0, max=1
    )
    number_of_restarts: int = option(1, "Runs to keep the best of. At most a million.", min=1)
    initial_sampler: str = option(
        "UNIFORM",
        "How to draw the first centroids. `KMEANSPP`, or `kmeans++`, spreads them out.",
        values=["UNIFORM", "KMEANSPP"],
        parse=lambda value: str(value).replace("++", "PP"),
    )
    seed_centroids: list[list[float]] = option([], "The k centroids to start from.")
    compute_silhouette: bool = option(False, "Give silhouettes, which compares all pairs of nodes.")

    def check(self) -> None:
        super().check()
        self.require_sane("k", "number_of_restarts")
        if not self.seed_centroids:
            return
        if self.number_of_restarts > 1:
            raise ProcedureError(
                "K-Means cannot be run multiple times when seeded. Remove `numberOfRestarts` or "
                "`seedCentroids`."
            )
        if len(self.seed_centroids) != self.k:
            raise ProcedureError(
                f"Incorrect number of seeded centroids given for running K-Means: `k` is {self.k}, "
                f"but `seedCentroids` has {len(self.seed_centroids)}. Make them agree."
            )
        if not all(abs(value) <= _LARGEST for row in self.seed_centroids for value in row):
            raise ProcedureError(f"Every value in `seedCentroids` must be {_USABLE}.")


class HdbscanConfig(PointsConfig):
    samples: int = option(10, "The neighbour whose distance is a node's core distance.", min=1)
    min_cluster_size: int = option(5, "The fewest nodes that make a cluster.", min=1)
    leaf_size: int = option(1, "Has no effect: the search tree sizes its own leaves.", min=1)


class _Run(NamedTuple):
    labels: Array
    centroids: Array
    distances: Callable[[], Array]


def _points(graph: GraphView, key: str) -> Array:
    points = property_matrix(graph, key, graph.node_property(key, complete=True))
    if not -_LARGEST <= float(points.min()) <= float(points.max()) <= _LARGEST:
        usable = (np.abs(points, dtype=float) <= _LARGEST).all(axis=1)
        raise ProcedureError(
            f"Node {graph.node_ids[usable.argmin()]} has a value of `{key}` that is not {_USABLE}. "
            "Replace it before projecting."
        )
    return points


def _starts(graph: GraphView, points: Array, config: KMeansConfig) -> Iterator[Array]:
    if config.seed_centroids:
        if any(len(row) != points.shape[1] for row in config.seed_centroids):
            raise ProcedureError(
                f"Each of the `seedCentroids` must have {points.shape[1]} values, as "
                f"`{config.node_property}` has."
            )
        yield np.array(config.seed_centroids)
        return
    spread, seed = config.initial_sampler == "KMEANSPP", config.random_seed or 0
    starts = means.first_centroids(points, config.k, spread, seed, graph.workers)
    for restart in range(config.number_of_restarts):
        graph.workers.progress(restart / config.number_of_restarts)
        yield next(starts)


def _too_few(points: Array, config: KMeansConfig) -> bool:
    return len(points) < config.k and not config.seed_centroids


def _best_run(graph: GraphView, points: Array, config: KMeansConfig) -> _Run:
    count, workers = len(points), graph.workers
    if _too_few(points, config):
        return _Run(np.arange(count), points.astype(float), lambda: np.zeros(count))
    workers.expect(config.number_of_restarts * 5 * count * (points.shape[1] + 3 * config.k))

    def run(start: Array) -> _Run:
        settled = config.delta_threshold * count
        labels, centroids = means.lloyd(points, start, config.max_iterations, settled, workers)
        squares = functools.partial(means.squares_to, points, centroids, labels, workers)
        return _Run(labels, centroids, functools.cache(lambda: np.sqrt(squares())))

    runs = map(run, _starts(graph, points, config))
    if config.number_of_restarts == 1:
        return next(runs)
    return min(runs, key=lambda found: float(found.distances().mean()))


def _kmeans_memory(size: Size, config: KMeansConfig) -> float:
    width, k = feature_width(size, [config.node_property]), min(config.k, size.nodes)
    per_node = 76 + 16 * width * config.compute_silhouette
    blocks = 8 * min(means.BLOCK, max(k, width) * size.nodes) * (width > means.NARROW)
    return per_node * size.nodes + 48 * k * width + blocks


@algorithm(
    "gds.kmeans",
    KMeansConfig,
    stream="nodeId: Integer, communityId: Integer, distanceFromCentroid: Float, silhouette: Float",
    summary="pre, compute, post, millis, nodePropertiesWritten, communityDistribution: Map, "
    "centroids: List of List of Float, averageDistanceToCentroid: Float, "
    "averageSilhouette: Float, configuration",
    memory=_kmeans_memory,
)
def kmeans(graph: GraphView, config: KMeansConfig) -> NodeValues:
    """Split the nodes into k clusters, each around the mean of its members' `nodeProperty`.

    A round puts each node with its nearest centroid by Euclidean distance, the first if tied, and
    moves each centroid to its members' mean; one without members stays. `communityId` is the
    centroid's index. Of several runs, that with the least `averageDistanceToCentroid` is kept.
    With fewer than k nodes and no seeds, each is its own cluster. Relationships are ignored.

    A silhouette is (b - a) / max(a, b), for a node's mean distance a to the rest of its cluster
    and b to the nearest other; it is 0 for a node alone, and 1 if there is no other cluster.
    Without `computeSilhouette`, or with fewer than k nodes, it is -1 and `averageSilhouette` 0.
    """
    points = _points(graph, config.node_property)
    labels, centroids, distances = _best_run(graph, points, config)
    scores, average = np.full(len(points), -1.0), 0.0
    if config.compute_silhouette and not _too_few(points, config):
        scores = means.silhouettes(points, labels, graph.workers)
        average = float(scores.mean())
    return communities(
        graph,
        config,
        labels,
        columns={"distanceFromCentroid": distances, "silhouette": scores},
        summary={
            "centroids": centroids.tolist,
            "averageDistanceToCentroid": lambda: float(distances().mean()),
            "averageSilhouette": average,
        },
    )


@algorithm(
    "gds.hdbscan",
    HdbscanConfig,
    stream="nodeId: Integer, label: Integer",
    summary="nodeCount: Integer, numberOfClusters: Integer, numberOfNoisePoints: Integer, "
    "millis, nodePropertiesWritten, pre, compute, post, configuration",
    memory=lambda size, config: (
        (180 + 18 * feature_width(size, [config.node_property])) * size.nodes
    ),
)
def hdbscan(graph: GraphView, config: HdbscanConfig) -> NodeValues:
    """Find the dense regions of `nodeProperty`, of any shape and number, and call the rest noise.

    A node's core distance is the Euclidean distance to the furthest of its `samples` nearest
    other nodes. Two nodes are linked at the largest of their distance and their core distances.
    As longer links are cut, equal ones together, pieces of at least `minClusterSize` nodes form
    a hierarchy, from which the most stable are chosen. That can be the whole, and then no node
    is noise. Labels count from 0 by first appearance, and noise is -1. Relationships are ignored.
    """
    points = _points(graph, config.node_property)
    labels = density_clusters(points, config.samples, config.min_cluster_size, graph.workers)
    clustered = labels != NOISE
    labels[clustered] = consecutive(labels[clustered])
    summary = {
        "nodeCount": graph.node_count,
        "numberOfClusters": int(labels.max()) + 1,
        "numberOfNoisePoints": int(np.count_nonzero(~clustered)),
    }
    return NodeValues({"label": labels}, summary=summary)
