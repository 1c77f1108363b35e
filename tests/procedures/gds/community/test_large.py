"""Graphs that are large enough for threads, and for memory to show."""

import tracemalloc

import igraph
import numpy as np
import pytest

from benchmarks import graphs
from minigds.kernels.runtime import workers as runtime

NAMES = [
    "wcc",
    "scc",
    "labelPropagation",
    "louvain",
    "leiden",
    "modularityOptimization",
    "triangleCount",
    "localClusteringCoefficient",
    "k1coloring",
]
WEIGHTED = {"labelPropagation", "louvain", "leiden", "modularityOptimization"}


@pytest.fixture(scope="module")
def graph():
    made = graphs.planted.__wrapped__(300_000)
    made.project("undirected")
    made.project("directed", undirected=False)
    return made


def projection_for(name):
    return "directed" if name == "scc" else "undirected"


def stream(graph, name, **config):
    query = f"CALL gds.{name}.stream($g, $config)"
    return graph.database.run(query, g=projection_for(name), config=config).to_arrow().columns[-1]


@pytest.mark.parametrize("name", NAMES)
def test_same_at_any_concurrency(graph, name, monkeypatch):
    monkeypatch.setattr(runtime, "core_count", lambda: 3)
    config = {"relationshipWeightProperty": "w"} if name in WEIGHTED else {}
    alone, *others = (stream(graph, name, concurrency=n, **config) for n in (1, 2, 3))
    assert all(alone.equals(other) for other in others)


@pytest.mark.parametrize("name", NAMES)
def test_estimate_is_true_within_a_factor_of_two(graph, name):
    db, projection = graph.database, projection_for(name)
    estimate = db.run(f"CALL gds.{name}.stats.estimate($g, {{}})", g=projection).single()
    db.run(f"CALL gds.{name}.stats($g)", g=projection)  # compiles
    tracemalloc.start()
    try:
        db.run(f"CALL gds.{name}.stats($g)", g=projection)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 0.5 <= estimate["bytesMax"] / peak <= 2


def test_answers_agree_with_igraph(graph):
    theirs = graph.igraph()
    assert np.allclose(
        stream(graph, "localClusteringCoefficient"),
        theirs.transitivity_local_undirected(mode="zero"),
    )
    for name, parts in [
        ("wcc", theirs.connected_components()),
        ("scc", graph.igraph(directed=True).connected_components()),
    ]:
        assert igraph.split_join_distance(parts, stream(graph, name).to_pylist()) == (0, 0)


@pytest.mark.parametrize("name", ["louvain", "leiden"])
def test_planted_groups_are_found(graph, name):
    theirs = graph.igraph()
    labels = stream(graph, name, consecutiveIds=True).to_pylist()
    assert theirs.modularity(labels) >= 0.995 * theirs.modularity(graph.groups.tolist())


def test_settled_labels_are_each_nodes_heaviest(graph):
    labels = stream(graph, "labelPropagation", maxIterations=100).to_numpy()
    for node, neighbours in enumerate(graph.igraph().get_adjlist()[:3000]):
        values, votes = np.unique(labels[neighbours], return_counts=True)
        assert not neighbours or labels[node] == values[votes.argmax()]


def test_triangles_are_listed_across_batches():
    clique = graphs.Graph("clique", 100, *np.triu_indices(100, 1))
    clique.project()
    query = "CALL gds.triangles('g') YIELD nodeA AS a, nodeB AS b, nodeC AS c"
    counts = clique.database.run(
        f"{query} RETURN count(*), count(DISTINCT a * 10000 + b * 100 + c)"
    )
    assert list(counts.single()) == [100 * 99 * 98 // 6] * 2
