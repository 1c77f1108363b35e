"""The estimates of centralities and searches, against what a call allocates."""

import tracemalloc

import pytest

from benchmarks import graphs

WEIGHTED = {"relationshipWeightProperty": "w"}
CALLS = [
    ("pageRank", "undirected", {}),
    ("pageRank", "directed", WEIGHTED),
    ("eigenvector", "directed", {}),
    ("hits", "directed", {}),
    ("degree", "directed", {}),
    ("degree", "directed", WEIGHTED | {"orientation": "REVERSE"}),
    ("betweenness", "undirected", {"samplingSize": 16}),
    ("articulationPoints", "undirected", {}),
    ("kcore", "undirected", {}),
    ("bfs", "undirected", {"sourceNode": 0}),
    ("dfs", "undirected", {"sourceNode": 0}),
    ("allShortestPaths.delta", "undirected", WEIGHTED | {"sourceNode": 0}),
    ("bellmanFord", "undirected", WEIGHTED | {"sourceNode": 0}),
]


@pytest.fixture(scope="module")
def database():
    graph = graphs.planted.__wrapped__(200_000)
    graph.project("undirected")
    graph.project("directed", undirected=False)
    return graph.database


@pytest.mark.parametrize(("name", "projection", "config"), CALLS)
def test_estimate_is_true_within_a_factor_of_two(database, name, projection, config):
    def call(suffix=""):
        return database.run(f"CALL gds.{name}.stats{suffix}($g, $c)", g=projection, c=config)

    call()  # compiles
    tracemalloc.start()
    try:
        call()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 0.5 <= call(".estimate").single()["bytesMax"] / peak <= 2
