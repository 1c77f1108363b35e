"""Steiner trees and k-spanning trees against brute force."""

import itertools
import random

import networkx as nx
import pytest

from tests.procedures.gds.paths.networks import project

WEIGHTED = {"relationshipWeightProperty": "w"}
pytestmark = [pytest.mark.parametrize("seed", range(18)), pytest.mark.usefixtures("both_ways")]


def network(db, draw, count, undirected, inverse=False):
    """Project a random graph, and give it with only the lightest of parallel relationships."""
    arcs = [
        (*draw.choices(range(count), k=2), draw.randint(0, 30) / 10, 0)
        for _ in range(draw.randint(count, 4 * count))
    ]
    prizes = [draw.choice([0.0, draw.randint(0, 30) / 10, draw.random()]) for _ in range(count)]
    project(db, prizes, arcs, "UNDIRECTED" if undirected else "NATURAL", inverse)
    graph = nx.empty_graph(count, nx.Graph if undirected else nx.DiGraph)
    graph.add_weighted_edges_from(sorted((a[:3] for a in arcs), key=lambda arc: -arc[2]))
    return graph, prizes


def spanning_weights(graph):
    for size in range(1, len(graph) + 1):
        for nodes in itertools.combinations(graph, size):
            if nx.is_connected(part := graph.subgraph(nodes)):
                yield set(nodes), nx.minimum_spanning_tree(part).size("weight")


def tree_of(rows, graph):
    tree = nx.DiGraph()
    for node, parent, weight in rows:
        tree.add_node(node)
        if node != parent:
            assert weight == graph[parent][node]["weight"]
            tree.add_edge(parent, node, weight=weight)
    assert not tree or nx.is_arborescence(tree)
    return tree


def test_steiner_trees_are_valid_and_within_their_bound(db, seed):
    draw, undirected = random.Random(seed), seed % 3 == 0
    count = 7 if undirected else 40
    graph, _ = network(db, draw, count, undirected, inverse=seed % 3 == 1)
    targets = draw.sample(range(count), draw.choice([1, count // 2, count // 2]))
    distances = nx.single_source_dijkstra_path_length(graph, 0)
    reached, weights = distances.keys() & targets, []
    for rerouting in (False, True):
        config = WEIGHTED | {"sourceNode": 0, "targetNodes": targets, "applyRerouting": rerouting}
        tree = tree_of(db.run("CALL gds.steinerTree.stream('g', $c)", c=config), graph)
        assert tree.in_degree(0) == 0 and reached <= set(tree)
        assert {node for node in tree if node and not tree.out_degree(node)} <= reached
        stats = db.run("CALL gds.steinerTree.stats('g', $c)", c=config).single()
        assert stats["effectiveTargetNodesCount"] == len(reached - {0})
        assert stats["totalWeight"] == pytest.approx(tree.size("weight"))
        weights.append(stats["totalWeight"])
    assert weights[1] - 1e-9 <= weights[0] <= sum(distances[node] for node in reached) + 1e-9
    if undirected:
        least = min(w for nodes, w in spanning_weights(graph) if nodes >= reached | {0})
        assert weights[0] <= 2 * least + 1e-9


def test_prize_trees_are_valid_and_within_twice_the_best(db, seed):
    graph, prizes = network(db, random.Random(seed), 7, True)
    config = WEIGHTED | {"prizeProperty": "p"}
    tree = tree_of(db.run("CALL gds.prizeSteinerTree.stream('g', $c)", c=config), graph)
    stats = db.run("CALL gds.prizeSteinerTree.stats('g', $c)", c=config).single()
    won = sum(prizes[node] for node in tree) if tree else max(prizes)
    assert stats["sumOfPrizes"] == pytest.approx(won)
    assert stats["totalWeight"] == pytest.approx(tree.size("weight"))
    gain = won - stats["totalWeight"]
    best = max(sum(prizes[node] for node in nodes) - w for nodes, w in spanning_weights(graph))
    assert gain >= max(prizes) - 1e-9
    assert sum(prizes) - gain <= 2 * (sum(prizes) - best) + 1e-9


def test_k_trees_are_connected(db, seed):
    graph, _ = network(db, random.Random(seed), 12, True)
    component = graph.subgraph(nx.node_connected_component(graph, 0))
    for k in (1, 2, 5, 11, 99):
        config = WEIGHTED | {"sourceNode": 0, "k": k, "writeProperty": "t"}
        size = db.run("CALL gds.kSpanningTree.write('g', $c)", c=config).single()
        groups = db.run("MATCH (n) WITH n.t AS t, collect(id(n)) AS ids RETURN ids")
        nodes, *others = sorted((row[0] for row in groups), key=len, reverse=True)
        assert len(nodes) == size["effectiveNodeCount"] == min(k, len(component))
        assert all(len(group) == 1 for group in others)
        assert len(nodes) == 1 or nx.is_connected(component.subgraph(nodes))


def test_a_k_tree_is_at_least_as_good_as_growing_alone(db, seed):
    draw, count, sign = random.Random(seed), 40, (-1) ** seed
    arcs = [(n, draw.randrange(max(n - 6, 0), n), draw.random(), 0) for n in range(1, count)]
    project(db, [0] * count, arcs, "UNDIRECTED")
    tree = nx.Graph((u, v, {"weight": sign * w}) for u, v, w, _ in arcs)

    def lightness(edge):
        return tree.edges[edge]["weight"]

    for k in (2, 3, 10, 25, 39):
        grown = {7}
        while len(grown) < k:
            grown.update(min(nx.edge_boundary(tree, grown), key=lightness))
        config = WEIGHTED | {"sourceNode": 7, "k": k, "writeProperty": "t"}
        config["objective"] = "minimum" if sign > 0 else "maximum"
        db.run("CALL gds.kSpanningTree.write('g', $c)", c=config)
        groups = db.run("MATCH (n) WITH n.t AS t, collect(id(n)) AS ids RETURN ids").value("ids")
        found = tree.subgraph(max(groups, key=len))
        assert len(found) == k and nx.is_connected(found)
        assert found.size("weight") <= tree.subgraph(grown).size("weight") + 1e-9
