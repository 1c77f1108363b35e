"""Edge betweenness and Girvan-Newman."""

import igraph
import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from minigds.errors import ProcedureError, TerminatedError
from minigds.jobs import Job
from minigds.kernels.runtime.workers import Workers
from tests.graphs import Graph, graphs
from tests.procedures.gds.community.helpers import (
    call,
    column,
    football,
    karate,
    lecture,
    partition,
    projected,
)

EDGES, NAME = "minigds.edgeBetweenness", "minigds.girvanNewman"


def betweenness(graph, directed=False, weighted=False):
    peer = igraph.Graph(graph.node_count, [edge[:2] for edge in graph.edges], directed=directed)
    return peer.edge_betweenness(weights=[edge[2] for edge in graph.edges] if weighted else None)


@given(graphs(), st.booleans(), st.sampled_from([None, "w"]))
def test_edge_betweenness_agrees_with_igraph(both_ways, graph, undirected, weight):
    scores = betweenness(graph, not undirected, weight)
    ends = [sorted(edge[:2]) if undirected else edge[:2] for edge in graph.edges]
    expected = sorted((*pair, round(score, 7)) for pair, score in zip(ends, scores, strict=True))
    rows = call(projected(graph, undirected), f"{EDGES}.stream", relationshipWeightProperty=weight)
    found = sorted((r["sourceNodeId"], r["targetNodeId"], round(r["score"], 7)) for r in rows)
    assert found == expected


def test_edge_betweenness_is_stored_as_relationships():
    db = projected(lecture())
    call(db, f"{EDGES}.write", writeRelationshipType="LOAD", writeProperty="score")
    assert db.run("MATCH ()-[r:LOAD]->() RETURN count(r), max(r.score)").values()[0][1] == 49
    config = {"mutateRelationshipType": "LOAD", "mutateProperty": "score"}
    assert column(db, f"{EDGES}.mutate", "relationshipsWritten", **config) == [17]
    with pytest.raises(ProcedureError, match="Combining UNDIRECTED"):
        call(db, f"{EDGES}.stream")


def test_edge_betweenness_refuses_a_length_of_zero():
    with pytest.raises(ProcedureError, match="from node 0 to node 1"):
        call(projected(Graph(2, [(0, 1, 0.0)])), f"{EDGES}.stream", relationshipWeightProperty="w")


def test_more_paths_than_a_float_can_count():
    chain = Graph(1100, [(node, node + 1, 1.0) for node in range(1099)] * 2)
    expected = [left * (1100 - left) / 2 for left in range(1, 1100) for _ in range(2)]
    assert column(projected(chain), f"{EDGES}.stream", "score") == pytest.approx(expected)


def levels_by_definition(graph, weighted):
    levels = []
    while True:
        level = sorted(map(sorted, nx.connected_components(graph.networkx(nx.MultiGraph))))
        if level not in levels:
            levels.append(level)
        if len(level) == graph.node_count:
            return levels
        pairs = zip(graph.edges, betweenness(graph), strict=True)
        scores = [score / (edge[2] if weighted else 1) for edge, score in pairs]
        kept = [e for e, s in zip(graph.edges, scores, strict=True) if s < max(scores) * (1 - 1e-9)]
        graph = Graph(graph.node_count, kept)


@given(
    graphs(min_nodes=1, max_nodes=12),
    st.booleans(),
    st.sampled_from([None, "w"]),
    st.none() | st.integers(1, 13),
)
def test_levels_follow_the_definition(both_ways, graph, undirected, weight, count):
    levels, network = levels_by_definition(graph, weight), graph.networkx(nx.MultiGraph)
    if count:
        levels = levels[: 1 + sum(len(level) < count for level in levels)]
    scores = [
        nx.community.modularity(network, level, weight and "weight") if graph.edges else 0.0
        for level in levels
    ]
    chosen = len(levels) - 1 if count else [s > max(scores) - 1e-9 for s in scores].index(True)
    first = int(chosen > 0 and len(levels[0]) == 1)
    db = projected(graph, undirected)
    config = {"relationshipWeightProperty": weight, "communityCount": count}
    rows = call(db, f"{NAME}.stream", includeIntermediateCommunities=True, **config)
    assert partition(row["communityId"] for row in rows) == levels[chosen]
    listed = zip(*(row["intermediateCommunityIds"] for row in rows), strict=True)
    assert list(map(partition, listed)) == levels[first:]
    [stats] = call(db, f"{NAME}.stats", **config)
    assert stats["modularities"] == pytest.approx(scores[first:], abs=1e-12)
    assert stats["modularity"] == pytest.approx(scores[chosen], abs=1e-12)


def test_a_tie_of_no_strength_goes_first():
    db = projected(Graph(4, [(0, 1, 0.0), (1, 2, 1.0), (2, 3, 1.0)]))
    config = {"relationshipWeightProperty": "w", "communityCount": 2}
    assert column(db, f"{NAME}.stream", "communityId", **config) == [0, 1, 1, 1]


def test_the_karate_club():
    db = projected(karate())
    [stats] = call(db, f"{NAME}.stats")
    assert (stats["communityCount"], round(stats["modularity"], 6)) == (5, 0.401298)
    halves = partition(column(db, f"{NAME}.stream", "communityId", communityCount=2))
    assert sorted(map(len, halves)) == [15, 19]


def test_football_communities_are_mostly_conferences(shared):
    graph, conferences = football(shared)
    db = projected(graph, conference=conferences)
    [stats] = call(db, f"{NAME}.mutate", mutateProperty="found")
    assert (stats["communityCount"], round(stats["modularity"], 6)) == (10, 0.599629)
    keys = {"communityProperty": "found", "referenceProperty": "conference"}
    peer = igraph.Graph([edge[:2] for edge in graph.edges]).community_edge_betweenness()
    expected = igraph.compare_communities(peer.as_clustering(), conferences, "nmi")
    [nmi] = column(db, "minigds.communityCompare.stats", "nmi", **keys)
    assert nmi == pytest.approx(expected) and nmi > 0.85


def test_scores_do_not_depend_on_threads(monkeypatch):
    db, results = projected(Graph.of(nx.gnm_random_graph(150, 500, seed=1))), []
    for compiled, concurrency in (False, 1), (True, 1), (True, 4):
        monkeypatch.setattr(Workers, "force_compiled", compiled)
        results.append(call(db, f"{EDGES}.stream", concurrency=concurrency))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    ("procedure", "config"),
    [
        (EDGES, {}),
        (NAME, {}),
        ("minigds.bigClam", {"communityCount": 3}),
        ("minigds.hierarchicalClustering", {}),
    ],
)
def test_a_long_call_can_be_stopped(procedure, config):
    with minigds.connect() as db:
        sizes = {"nodeCount": 2000, "communityCount": 20, "communitySize": 100}
        call(db, "minigds.graph.generateAffiliation", randomSeed=1, **sizes)
        job = Job(on_progress=lambda job: job.progress and job.cancel())
        with pytest.raises(TerminatedError):
            db.execute(f"CALL {procedure}.stats('g', $config)", {"config": config}, job=job)
        assert 0 < job.progress < 1
