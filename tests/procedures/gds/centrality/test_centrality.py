import itertools
import math

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from minigds.kernels.centrality.betweenness import betweenness
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency
from minigds.procedures.gds.ml.scalers import parse_scaler, scale
from tests.graphs import Graph, graphs


def projected(graph, undirected=False):
    db = minigds.connect()
    graph.project(db, undirected=undirected)
    return db


def scores(db, name, **config):
    result = db.run(f"CALL gds.{name}.stream('g', $c) YIELD score RETURN score", c=config)
    return [row[0] for row in result.values()]


def in_order(by_node):
    return pytest.approx([by_node[node] for node in sorted(by_node)])


@given(graph=graphs(), undirected=st.booleans())
def test_distance_centralities(both_ways, graph, undirected):
    db, peer = projected(graph, undirected), graph.networkx(nx.Graph if undirected else nx.DiGraph)
    for improved in (False, True):
        expected = nx.closeness_centrality(peer, wf_improved=improved)
        assert scores(db, "closeness", useWassermanFaust=improved) == in_order(expected)
    harmonic = {n: s / max(len(peer) - 1, 1) for n, s in nx.harmonic_centrality(peer).items()}
    assert scores(db, "closeness.harmonic") == in_order(harmonic)
    multi = igraph.Graph(graph.node_count, [e[:2] for e in graph.edges], directed=not undirected)
    assert scores(db, "betweenness") == pytest.approx(multi.betweenness())
    expected = multi.betweenness(weights=[e[2] for e in graph.edges] or None)
    assert scores(db, "betweenness", relationshipWeightProperty="w") == pytest.approx(expected)


@given(graph=graphs(min_nodes=1))
def test_ranks_solve_their_equations(both_ways, graph):
    db, count = projected(graph), graph.node_count
    matrix = nx.to_numpy_array(graph.networkx())
    config = {"relationshipWeightProperty": "w", "maxIterations": 99, "dampingFactor": 0.5}
    for name, padding in (("pageRank", 0), ("articleRank", len(graph.edges) / count)):
        steps = matrix / np.maximum(matrix.sum(axis=1, keepdims=True) + padding, 1e-9)
        expected = np.linalg.solve(np.eye(count) - 0.5 * steps.T, np.full(count, 0.5))
        assert scores(db, name, tolerance=1e-12, **config) == pytest.approx(expected)
    for way, sums in (
        ("NATURAL", matrix),
        ("REVERSE", matrix.T),
        ("UNDIRECTED", matrix + matrix.T),
    ):
        found = scores(db, "degree", orientation=way, relationshipWeightProperty="w")
        assert found == pytest.approx(sums.sum(axis=1))


def test_eigenvector_and_hits_agree_with_networkx(both_ways):
    peer = nx.gnp_random_graph(30, 0.3, seed=1, directed=True)
    db = projected(Graph.of(peer))
    found = scores(db, "eigenvector", maxIterations=400, tolerance=0)
    assert found == in_order(nx.eigenvector_centrality_numpy(peer))
    rows = db.run("CALL gds.hits.stream('g', {hitsIterations: 99}) YIELD values RETURN values")
    for key, expected in zip(("hub", "auth"), nx.hits(peer), strict=True):
        found = np.array([row[0][key] for row in rows.values()])
        assert found / found.sum() == in_order(expected)


@given(graph=graphs())
def test_cuts_agree_with_removal(both_ways, graph):
    db, peer = projected(graph, True), graph.networkx(nx.MultiGraph)
    bridges, points = [], []
    for a, b in map(sorted, nx.bridges(peer)):
        rest = nx.restricted_view(peer, [], [(a, b, 0)])
        bridges.append([a, b, [len(nx.node_connected_component(rest, end)) for end in (a, b)]])
    for node in peer:
        rest = peer.subgraph(nx.node_connected_component(peer, node) - {node})
        if len(sizes := [len(part) for part in nx.connected_components(rest)]) > 1:
            points.append([node, {"count": len(sizes), "min": min(sizes), "max": max(sizes)}])
    found = db.run("CALL gds.bridges.stream('g')").values()
    assert sorted([a, b, s] if a < b else [b, a, s[::-1]] for a, b, s in found) == sorted(bridges)
    assert list(map(list, db.run("CALL gds.articulationPoints.stream('g')").values())) == points


def test_threads_change_no_bit():
    peer = nx.gnm_random_graph(700, 2500, seed=1, directed=True)
    db = projected(Graph(700, [(a, b, 1 + (a * b) % 7 / 3) for a, b in peer.edges]))
    weights = {"relationshipWeightProperty": "w"}
    runs = [("betweenness", {}), ("betweenness", weights | {"samplingSize": 99})]
    for name, config in [*runs, ("closeness.harmonic", {}), ("pageRank", weights)]:
        assert scores(db, name, concurrency=1, **config) == scores(db, name, **config)
    assert scores(db, "closeness") == in_order(nx.closeness_centrality(peer, wf_improved=False))


def test_more_shortest_paths_than_a_float_can_count(both_ways):
    count = 1100  # a chain of doubled relationships has 2**1099 paths from end to end
    targets = np.arange(1, count, dtype=np.uint32).repeat(2)
    offsets = np.minimum(2 * np.arange(count + 1), len(targets))
    found = betweenness(Adjacency(offsets, targets), np.array([0]), Workers())
    assert found == pytest.approx([0, *range(count - 2, -1, -1)])


@pytest.mark.parametrize(
    ("scaler", "expected"),
    [
        ("minmax", [0, 1]),
        ("Max", [-0.75, 1]),
        ("Mean", [-0.5, 0.5]),
        ("StdScore", [-1, 1]),
        ("Center", [-3.5, 3.5]),
        ("L1Norm", [-3 / 7, 4 / 7]),
        ("L2Norm", [-0.6, 0.8]),
        ({"type": "Log", "offset": 4}, [0, math.log(8)]),
    ],
)
def test_scalers_leave_nan_out(scaler, expected):
    found = scale(np.array([-3, 4, np.nan]), parse_scaler(scaler)).values
    assert found == pytest.approx([*expected, np.nan], nan_ok=True)


def test_a_constant_column_scales_to_zero():
    for name, value in itertools.product(("MINMAX", "MEAN", "STDSCORE"), (0.1, 1e9 / 7)):
        assert not scale(np.full((7, 2), value), name).values.any()
