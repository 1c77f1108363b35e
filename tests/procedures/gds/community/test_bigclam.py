"""BigCLAM, and the generator of the graphs that it models."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

from minigds.catalog.csr import Csr
from minigds.errors import LimitError, ProcedureError
from minigds.kernels.community.bigclam import bigclam
from minigds.kernels.runtime.workers import Workers
from tests.graphs import Graph, graphs
from tests.procedures.gds.community.helpers import (
    average_f1,
    call,
    column,
    facebook,
    football,
    groups,
    karate,
    projected,
)


def generate(db, nodes, count, size, probability, **config):
    config |= {"nodeCount": nodes, "communityCount": count, "communitySize": size}
    config = {"randomSeed": 1, "probability": probability} | config
    return call(db, "minigds.graph.generateAffiliation", **config)[0]


def recovered(db, **config):
    [fit] = call(db, "minigds.bigClam.mutate", mutateProperty="found", **config)
    keys = {"communityProperty": "found", "referenceProperty": "communities"}
    return fit["communityCount"], column(db, "minigds.communityCompare.stats", "averageF1", **keys)[
        0
    ]


def found(db, **config):
    return groups(column(db, "minigds.bigClam.stream", "communityIds", **config))


@pytest.mark.parametrize(("ego", "snap"), [(414, 0.565), (1684, 0.515)])
def test_beats_snap_on_facebook_circles(shared, ego, snap):
    graph, circles = facebook(shared, ego)
    db, truth = projected(graph), groups(circles).values()
    for seed in None, 1, 2:
        communities = found(db, communityCount=len(truth), randomSeed=seed)
        assert average_f1(communities.values(), truth) >= snap


def test_recovers_a_hundred_planted_groups(db):
    generate(db, 10_000, 100, 200, 0.1)
    assert recovered(db, communityCount=100)[1] >= 0.9


@pytest.mark.parametrize(("count", "noise"), [(3, 0.0), (20, 0.005)])
def test_held_out_edges_find_the_count(db, count, noise):
    generate(db, 30 * count + 50, count, 50, 0.3, backgroundProbability=noise)
    chosen, f1 = recovered(db)
    assert abs(chosen - count) <= count // 10 and f1 >= 0.9


def test_finds_about_as_many_communities_as_football_has_conferences(shared):
    graph, conferences = football(shared)
    communities = found(projected(graph))
    assert 9 <= len(communities) <= 14
    assert average_f1(communities.values(), groups(conferences).values()) > 0.8


def test_two_cliques_share_their_common_nodes():
    cliques = nx.compose(nx.complete_graph(range(7)), nx.complete_graph(range(5, 12)))
    cliques.add_node(12)
    db = projected(Graph.of(cliques))
    assert found(db) == found(db, communityCount=2) == {0: set(range(7)), 1: set(range(5, 12))}


@settings(max_examples=15)
@given(graphs(min_nodes=2, max_nodes=10, simple=True).filter(lambda graph: graph.edges))
def test_the_log_likelihood_is_that_of_the_strengths(both_ways, graph):
    network, workers = graph.networkx(nx.Graph), Workers()
    csr = Csr.of(len(network), *np.array(network.to_directed().edges).T, None, workers)
    triangles = np.array(list(nx.triangles(network).values()))
    random = np.random.default_rng(0)
    fit = bigclam(csr.offsets, csr.targets, triangles, 2, 2, 20, 1e-4, random, workers, print)
    strengths = np.zeros((len(network), 6))
    strengths[fit.nodes, fit.groups] = fit.strengths
    rates = strengths @ strengths.T + fit.background
    expected = sum(
        math.log(-math.expm1(-rates[pair])) if network.has_edge(*pair) else -rates[pair]
        for pair in itertools.combinations(network, 2)
    )
    assert fit.log_likelihood == pytest.approx(expected, abs=1e-6)
    assert len(set(fit.groups)) <= 2 and (fit.strengths > 0).all()


@settings(max_examples=25)
@given(graphs())
def test_direction_loops_and_parallel_relationships_are_ignored(graph):
    simple = nx.Graph(graph.networkx(nx.MultiGraph))
    simple.remove_edges_from(list(nx.selfloop_edges(simple)))
    rows = call(projected(graph, undirected=False), "minigds.bigClam.stream")
    assert rows == call(projected(Graph.of(simple)), "minigds.bigClam.stream")
    for row in rows:
        assert len(row["communityIds"]) == len(row["affiliations"])
        assert all(0 < strength < math.inf for strength in row["affiliations"])
        assert simple.degree[row["nodeId"]] or not row["communityIds"]


def test_is_repeatable(monkeypatch):
    db, results = projected(karate()), []
    for compiled, concurrency in (False, 1), (True, 1), (True, 4):
        monkeypatch.setattr(Workers, "force_compiled", compiled)
        results.append(
            call(db, "minigds.bigClam.stream", communityCount=3, concurrency=concurrency)
        )
    assert results[0] == results[1] == results[2]
    assert found(db, communityCount=10**15)


@pytest.mark.parametrize("size", [1, 2, 7, 8])
def test_certain_groups_are_cliques(db, size):
    generate(db, 20, 4, size, 1.0)
    rows = call(db, "minigds.communityQuality.stream", communityProperty="communities")
    assert [(r["nodeCount"], r["internalEdges"]) for r in rows] == [(size, math.comb(size, 2))] * 4


def test_a_random_graph_clusters_as_its_edge_probability(db):
    made = generate(db, 400, 0, 1, 0.0, backgroundProbability=0.1)
    assert made["relationships"] == pytest.approx(400 * 399 * 0.1, rel=0.04)
    [stats] = call(db, "gds.localClusteringCoefficient.stats")
    assert stats["averageClusteringCoefficient"] == pytest.approx(0.1, abs=0.005)


def test_the_generator_varies_only_without_a_seed(db):
    def cuts(seed):
        generate(db, 200, 10, 40, 0.3, randomSeed=seed)
        rows = call(db, "minigds.communityQuality.stream", communityProperty="communities")
        db.run("CALL gds.graph.drop('g')")
        return rows

    assert cuts(-5) == cuts(-5) != cuts(None) != cuts(None)


def test_the_generator_refuses_what_cannot_be(db):
    with pytest.raises(ProcedureError, match="does not fit in 5 nodes"):
        generate(db, 5, 1, 6, 0.5)
    with pytest.raises(LimitError):
        generate(db, 10**9, 10**6, 10**6, 0.5)
