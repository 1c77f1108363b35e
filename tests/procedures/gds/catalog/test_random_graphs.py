"""The generator and the samplers, by the substance of what they give."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from minigds.kernels.runtime.workers import Workers
from tests.graphs import Graph, graphs


def pairs(db, name):
    query = "CALL gds.graph.relationships.stream($name) YIELD sourceNodeId, targetNodeId"
    return db.run(query, name=name).values()


def sample(db, method="rwr", **config):
    db.run("CALL gds.graph.drop('s', false)")
    db.run(f"CALL gds.graph.sample.{method}('s', 'g', $config)", config=config)
    return [node for (node,) in db.run("CALL gds.wcc.stream('s') YIELD nodeId").values()]


@pytest.mark.parametrize("distribution", ["UNIFORM", "RANDOM", "POWER_LAW"])
def test_generated_degrees(db, distribution):
    for name, seed in (("a", 1), ("b", 1), ("c", None)):
        config = {"relationshipDistribution": distribution, "relationshipSeed": seed}
        db.run("CALL gds.graph.generate($name, 2000, 10, $config)", name=name, config=config)
    assert pairs(db, "a") == pairs(db, "b") != pairs(db, "c")
    sources, targets = np.array(pairs(db, "a")).T
    if distribution == "POWER_LAW":
        sources, targets = targets, sources
    out = np.bincount(sources, minlength=2000)
    assert (sources != targets).all()
    assert out.mean() == pytest.approx(10, rel=0.04)
    assert out.std() == pytest.approx(0 if distribution == "UNIFORM" else 5, rel=0.1)
    assert (np.bincount(targets).max() > 500) == (distribution == "POWER_LAW")


@given(
    graph=graphs(),
    method=st.sampled_from(["rwr", "cnarw"]),
    ratio=st.sampled_from([0.01, 0.3, 0.5, 1.0]),
    weight=st.sampled_from([None, "w"]),
)
def test_a_sample_is_an_induced_subgraph_of_the_right_size(graph, method, ratio, weight, both_ways):
    with minigds.connect() as db:
        graph.project(db)
        nodes = sample(db, method, samplingRatio=ratio, relationshipWeightProperty=weight)
        assert len(nodes) == min(max(int(graph.node_count * ratio + 0.5), 1), graph.node_count)
        assert pairs(db, "s") == sorted([s, t] for s, t, _ in graph.edges if {s, t} <= set(nodes))


def test_a_seeded_sample_is_the_same_compiled_or_not(db, monkeypatch):
    Graph.of(nx.karate_club_graph()).project(db, undirected=True)
    samples = []
    for compiled in (False, True):
        monkeypatch.setattr(Workers, "force_compiled", compiled)
        config = {"samplingRatio": 0.4, "relationshipWeightProperty": "w"}
        samples.append([sample(db, "cnarw", randomSeed=seed, **config) for seed in (1, 2)])
    assert samples[0] == samples[1]
    assert samples[0][0] != samples[0][1]


def test_walks_follow_weights(db):
    Graph(8, [(0, 1, 0.0), (0, 2, 1.0), (0, 3, 1e-9), (2, 5, 1.0), (6, 7, 1.0)]).project(db)
    config = {"samplingRatio": 0.375, "startNodes": [0], "relationshipWeightProperty": "w"}
    assert all(sample(db, randomSeed=seed, **config) == [0, 2, 5] for seed in range(10))


def test_walks_that_would_never_end_do(db):
    Graph(3, [(0, 0, 1.0), (1, 1, 1.0)]).project(db)
    assert sample(db, samplingRatio=1.0, restartProbability=1e-300) == [0, 1, 2]
    assert sample(db, "cnarw", samplingRatio=1.0, restartProbability=0.9) == [0, 1, 2]


def test_common_neighbour_walks_leave_cliques_sooner(db):
    Graph.of(nx.ring_of_cliques(30, 12)).project(db, undirected=True)

    def cliques_seen(method):
        config = {"samplingRatio": 0.1, "startNodes": [0]}
        samples = [sample(db, method, randomSeed=seed, **config) for seed in range(15)]
        return sum(len({node // 12 for node in nodes}) for nodes in samples)

    assert cliques_seen("cnarw") > cliques_seen("rwr")


def test_stratification_keeps_each_label_s_share(db):
    db.run("UNWIND range(1, 10) AS i CREATE (:A)-[:R]->(:B)-[:R]->(:B)-[:R]->(:B)")
    db.run("CALL gds.graph.project('g', ['A', 'B'], 'R')")
    for seed in range(5):
        nodes = sample(db, samplingRatio=0.3, nodeLabelStratification=True, randomSeed=seed)
        assert (len(nodes), sum(node % 4 == 0 for node in nodes)) == (12, 3)
