import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from tests.graphs import Graph, graphs

WEIGHTS = {"relationshipWeightProperty": "w"}
FROM_ZERO = {"sourceNode": 0, **WEIGHTS}


def projected(graph, undirected=False):
    db = minigds.connect()
    graph.project(db, undirected=undirected)
    return db


def rows(db, name, **config):
    return db.run(f"CALL gds.{name}.stream('g', $config)", config=config).data()


def costs_of(found, peer):
    """Each target's cost, given that each path follows relationships of the right weights."""
    for row in found:
        steps = zip(itertools.pairwise(row["nodeIds"]), np.diff(row["costs"]), strict=True)
        for (a, b), cost in steps:
            assert any(abs(cost - edge["weight"]) < 1e-6 for edge in peer[a][b].values())
        assert (row["nodeIds"][0], row["nodeIds"][-1]) == (row["sourceNode"], row["targetNode"])
    return {row["targetNode"]: row["totalCost"] for row in found}


def shifted(graph, by):
    return Graph(graph.node_count, [(a, b, w + by) for a, b, w in graph.edges])


def check_trees(graph):
    db, peer = projected(graph, True), graph.networkx(nx.MultiGraph)
    found = rows(db, "allShortestPaths.dijkstra", **FROM_ZERO)
    expected = nx.single_source_dijkstra_path_length(peer, 0)
    assert list(costs_of(found, peer).items()) == sorted(costs_of(found, peer).items(), key=second)
    assert costs_of(found, peer) == expected
    assert costs_of(rows(db, "allShortestPaths.delta", **FROM_ZERO), peer) == expected
    for objective, tree in (
        ("minimum", nx.minimum_spanning_tree),
        ("maximum", nx.maximum_spanning_tree),
    ):
        found = rows(db, "spanningTree", objective=objective, **FROM_ZERO)
        assert [row["nodeId"] for row in found] == sorted(expected)
        total = tree(peer.subgraph(expected)).size("weight")
        assert sum(row["weight"] for row in found) == pytest.approx(total)


def second(pair):
    return pair[1]


@given(graph=graphs(min_nodes=1))
def test_trees(both_ways, graph):
    check_trees(shifted(graph, -0.25))


@pytest.mark.parametrize("spread", [0.3, 4])
def test_trees_with_weights_of_many_sizes(both_ways, spread):
    random = np.random.default_rng(1)
    pairs = nx.gnm_random_graph(300, 1200, seed=1).edges
    check_trees(Graph(300, [(a, b, random.lognormal(0, spread)) for a, b in pairs]))


@given(graph=graphs(min_nodes=1), depth=st.integers(-1, 3))
def test_searches(both_ways, graph, depth):
    db, peer = projected(graph), graph.networkx()
    tree = nx.bfs_edges(peer, 0, depth_limit=None if depth < 0 else depth, sort_neighbors=sorted)
    (row,) = rows(db, "bfs", sourceNode=0, maxDepth=depth)
    assert row["nodeIds"] == [0, *(node for _, node in tree)]
    stack, seen, order = [(0, 0)], {0}, []
    while stack:
        node, hops = stack.pop()
        order.append(node)
        new = sorted(set(peer[node]) - seen) if hops != depth else []
        stack += [(other, hops + 1) for other in new]
        seen.update(new)
    assert rows(db, "dfs", sourceNode=0, maxDepth=depth)[0]["nodeIds"] == order


@given(graph=graphs())
def test_all_pairs(both_ways, graph):
    db, peer = projected(graph), graph.networkx()
    for config, weight in ((WEIGHTS, "weight"), ({}, None)):
        lengths = nx.shortest_path_length(peer, weight=weight)
        expected = [(a, b, d) for a, own in lengths for b, d in own.items() if weight or a != b]
        found = [tuple(row.values()) for row in rows(db, "allShortestPaths", **config)]
        assert sorted(found) == sorted(expected)


@given(graph=graphs(min_nodes=2, max_nodes=7), k=st.integers(1, 30))
def test_yens_agrees_with_listing_every_path(both_ways, graph, k):
    graph = shifted(graph, -0.25)
    peer = graph.networkx(nx.MultiGraph)
    paths = nx.all_simple_edge_paths(peer, 0, 1)
    expected = sorted(sum(peer.edges[edge]["weight"] for edge in path) for path in paths)
    found = rows(projected(graph, True), "shortestPath.yens", targetNode=1, k=k, **FROM_ZERO)
    costs_of(found, peer)
    assert [row["totalCost"] for row in found] == expected[:k]


@given(graph=graphs(min_nodes=2))
def test_a_star_is_exact_in_any_unit(both_ways, graph):
    db, peer = projected(graph), graph.networkx()
    db.run("MATCH (n) SET n.y = id(n) * 37 % 11, n.x = id(n) * 0.7")
    db.run("CALL gds.graph.drop('g')")
    db.run("CALL gds.graph.project('g', {N: {properties: ['x', 'y']}}, {R: {properties: 'w'}})")
    place = {"latitudeProperty": "y", "longitudeProperty": "x"}
    expected = {
        n: d for n, d in nx.shortest_path_length(peer, 0, weight="weight").items() if n == 1
    }
    for name, config in (("astar", place), ("dijkstra", {})):
        found = rows(db, f"shortestPath.{name}", targetNode=1, **FROM_ZERO, **config)
        assert costs_of(found, peer) == expected


@given(graph=graphs(min_nodes=1))
def test_bellman_ford(both_ways, graph):
    graph = shifted(graph, -0.75)
    peer, found = graph.networkx(), rows(projected(graph), "bellmanFord", **FROM_ZERO)
    reached = peer.subgraph(nx.descendants(peer, 0) | {0}).copy()
    costs = costs_of(found, peer)
    if nx.negative_edge_cycle(reached):
        assert found and all(row["isNegativeCycle"] and row["totalCost"] < 0 for row in found)
    else:
        assert costs == nx.single_source_bellman_ford_path_length(reached, 0)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("gain", [0, 1e-9])
def test_rounding_makes_no_negative_cycle(both_ways, seed, gain):
    """Exchange rates that agree: a weight is a difference of log prices, so cycles sum to 0."""
    prices = np.random.default_rng(seed).normal(size=8).tolist()
    edges = [
        (a, b, prices[b] - prices[a] - gain * ((a, b) == (3, 4)))
        for a, b in itertools.permutations(range(8), 2)
    ]
    found = rows(projected(Graph(8, edges)), "bellmanFord", **FROM_ZERO)
    assert {row["isNegativeCycle"] for row in found} == {gain > 0}
    expected = [-gain] * len(found) if gain else [price - prices[0] for price in prices]
    assert [row["totalCost"] for row in found] == pytest.approx(expected, abs=1e-13)


@given(graph=graphs())
def test_acyclic_orders(both_ways, graph):
    db, peer = projected(graph), graph.networkx()
    cyclic = {a for a, b in peer.edges() if nx.has_path(peer, b, a)}
    kept = set(peer) - cyclic.union(*(nx.descendants(peer, node) for node in cyclic))
    order = [row["nodeId"] for row in rows(db, "dag.topologicalSort")]
    assert sorted(order) == sorted(kept)
    longest = {}
    for node in order:
        into = peer.in_edges(node, data="weight")
        longest[node] = max((longest[before] + weight for before, _, weight in into), default=0)
    for before, node, weight in peer.out_edges(kept, data="weight"):
        if node not in kept:
            longest[node] = max(longest.get(node, 0), longest[before] + weight)
    assert costs_of(rows(db, "dag.longestPath", **WEIGHTS), peer) == longest


def test_a_path_is_made_of_virtual_relationships():
    db = projected(Graph(3, [(0, 1, 2.0), (1, 2, 0.5)]))
    query = "CALL gds.shortestPath.dijkstra.stream('g', $config) YIELD path RETURN path"
    path = db.run(query, config={"targetNodes": 2, **FROM_ZERO}).single()[0]
    assert [(r.id, r.type, r["cost"]) for r in path] == [(0, "PATH_0", 2.0), (-1, "PATH_0", 0.5)]


def test_a_negative_weight_is_refused():
    with pytest.raises(minigds.Error, match="takes no negative weight"):
        rows(projected(Graph(2, [(0, 1, -1.0)])), "allShortestPaths.dijkstra", **FROM_ZERO)
