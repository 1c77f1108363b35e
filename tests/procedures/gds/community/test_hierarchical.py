import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import minigds
from minigds.errors import LimitError
from tests.graphs import Graph, graphs
from tests.procedures.gds.community.helpers import call, column, partition, projected

NAME = "minigds.hierarchicalClustering"


def merge_by_definition(distances, linkage):
    """Yields each merge, with the clusters after it."""

    def centre(cluster):
        return min(cluster, key=lambda a: sum(distances[a, b] for b in cluster))

    def between(left, right):
        if linkage == "centroid":
            return distances[centre(left), centre(right)]
        rule = {"single": np.min, "complete": np.max, "average": np.mean}[linkage]
        return rule(distances[np.ix_(left, right)])

    clusters = [[node] for node in range(len(distances))]
    while len(clusters) > 1:
        pairs = itertools.combinations(clusters, 2)
        distance, left, right = min((between(a, b), a, b) for a, b in pairs)
        if distance == math.inf:
            return
        clusters = sorted([*(c for c in clusters if c not in (left, right)), sorted(left + right)])
        yield (left[0], right[0], distance, len(left + right)), clusters


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "centroid"])
@given(graphs(min_nodes=1, max_nodes=11), st.booleans(), st.booleans(), st.integers(1, 5))
def test_merges_follow_the_definition(both_ways, linkage, graph, undirected, weighted, count):
    db = projected(graph, undirected)
    config = {"linkage": linkage, "relationshipWeightProperty": "w" if weighted else None}
    network = graph.networkx(nx.MultiGraph)
    distances = nx.floyd_warshall_numpy(network, weight="weight" if weighted else None)
    steps = list(merge_by_definition(distances, linkage))
    rows = [tuple(row.values()) for row in call(db, f"{NAME}.dendrogram", **config)]
    assert rows == [(step, *merge) for step, (merge, _) in enumerate(steps, 1)]
    levels = [[[node] for node in range(graph.node_count)], *(clusters for _, clusters in steps)]
    expected = next((level for level in levels if len(level) <= count), levels[-1])
    labels = column(db, f"{NAME}.stream", "communityId", communityCount=count, **config)
    assert partition(labels) == expected


@pytest.mark.parametrize("linkage", ["complete", "average"])
def test_heights_agree_with_scipy(linkage):
    network = nx.connected_watts_strogatz_graph(300, 4, 0.2, seed=1)
    lengths = np.random.default_rng(1).uniform(1, 2, network.number_of_edges())
    nx.set_edge_attributes(network, dict(zip(network.edges, lengths, strict=True)), "weight")
    expected = hierarchy.linkage(
        squareform(nx.floyd_warshall_numpy(network), checks=False), linkage
    )
    config = {"linkage": linkage, "relationshipWeightProperty": "w"}
    heights = column(projected(Graph.of(network)), f"{NAME}.dendrogram", "distance", **config)
    assert heights == pytest.approx(expected[:, 2])


def test_a_length_of_zero_is_a_path():
    db = projected(Graph(3, [(0, 1, 2.0), (1, 2, 0.0)]))
    assert column(db, f"{NAME}.dendrogram", "distance", relationshipWeightProperty="w") == [0, 2]


def test_a_matrix_that_cannot_fit_is_refused():
    with minigds.connect(memory_limit=50_000_000) as db:
        Graph(3000, []).project(db)
        assert column(db, f"{NAME}.stream.estimate", "bytesMin")[0] >= 8 * 3000**2
        for procedure in "stream", "dendrogram":
            with pytest.raises(LimitError, match="needs about 69 MiB"):
                call(db, f"{NAME}.{procedure}")
