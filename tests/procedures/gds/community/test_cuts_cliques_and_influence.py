"""Max k-cut, clique counting and CELF against brute force and networkx."""

import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import minigds
from minigds.errors import LimitError
from minigds.kernels.centrality.influence import live_relationships
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.randomness import seed_key
from tests.graphs import Graph, graphs

CELF = "influenceMaximization.celf"


def run(graph, name, undirected=False, **config):
    with minigds.connect() as db:
        graph.project(db, undirected=undirected)
        return db.run(f"CALL gds.{name}('g', $config)", config=config)


def cut(graph, labels):
    return sum(w for u, v, w in graph.edges if labels[u] != labels[v])


@settings(max_examples=12)
@given(graphs(min_nodes=2, max_nodes=6))
def test_small_cuts_are_the_best(both_ways, graph):
    graph = Graph(graph.node_count, [(u, v, w - 1) for u, v, w in graph.edges])
    config = {"k": 3, "relationshipWeightProperty": "w", "vnsMaxNeighborhoodOrder": 4}
    best = max(cut(graph, c) for c in itertools.product(range(3), repeat=graph.node_count))
    assert cut(graph, run(graph, "maxkcut.stream", **config).value("communityId")) == best
    assert run(graph, "maxkcut.mutate", mutateProperty="c", **config).value("cutCost") == [best]


def test_no_move_improves_a_cut_and_shaking_does():
    network = nx.gnm_random_graph(300, 1500, seed=1)
    graph = Graph.of(network)
    plain, shaken = (
        run(graph, "maxkcut.stream", vnsMaxNeighborhoodOrder=order).value(1) for order in (0, 40)
    )
    assert cut(graph, shaken) > cut(graph, plain)
    for labels, node in itertools.product((plain, shaken), network):
        assert 2 * sum(labels[v] == labels[node] for v in network[node]) <= network.degree[node]


def check_cliques(graph):
    cliques = [c for c in nx.enumerate_all_cliques(graph.networkx(nx.Graph)) if len(c) > 2]
    sizes = [Counter() for _ in range(graph.node_count)]
    for clique in cliques:
        for node in clique:
            sizes[node][len(clique)] += 1
    *each, overall = ([c[k] for k in sorted(c)] for c in [*sizes, Counter(map(len, cliques))])
    assert run(graph, "cliqueCounting.stream", True).value("counts") == each
    assert run(graph, "cliqueCounting.stats", True).value("globalCount") == [overall]


@given(graphs(min_nodes=1))
def test_cliques_match_networkx(both_ways, graph):
    check_cliques(graph)


def test_cliques_in_dense_graphs():
    check_cliques(Graph.of(nx.gnp_random_graph(30, 0.7, seed=1)))
    wide = Graph.of(nx.complete_multipartite_graph(40, 40, 40, 40))
    assert run(wide, "cliqueCounting.stats", True).value("globalCount") == [[4 * 40**3, 40**4]]


def test_cliques_up_to_the_largest_integer():
    found = run(Graph.of(nx.complete_graph(66)), "cliqueCounting.stats", True)
    assert found.value("globalCount") == [[math.comb(66, size) for size in range(3, 67)]]
    for network in nx.complete_graph(67), nx.disjoint_union_all([nx.complete_graph(66)] * 2):
        with pytest.raises(LimitError, match="64-bit"):
            run(Graph.of(network), "cliqueCounting.stats", True)


@settings(max_examples=20)
@given(graphs(min_nodes=1, max_nodes=10))
def test_celf_is_the_plain_greedy_choice(both_ways, graph):
    pairs, nodes = sorted(edge[:2] for edge in graph.edges), range(graph.node_count)
    live = live_relationships(len(pairs), 70, 0.4, seed_key(5), Workers()).tolist()
    reach = [set() for _ in nodes]
    for number in range(70):
        world = nx.empty_graph(nodes, nx.DiGraph)
        world.add_edges_from(
            p for p, bits in zip(pairs, live[number // 64], strict=True) if bits >> number % 64 & 1
        )
        for node in nodes:
            reach[node] |= {(number, v) for v in nx.descendants(world, node) | {node}}
    covered, left, expected = set(), list(nodes), []
    for _ in nodes[:4]:
        left.remove(best := max(left, key=lambda node: len(reach[node] - covered)))
        expected.append([best, len(reach[best] - covered) / 70])
        covered |= reach[best]
    config = {"monteCarloSimulations": 70, "propagationProbability": 0.4, "randomSeed": 5}
    assert run(graph, f"{CELF}.stream", seedSetSize=4, **config).values() == expected


@pytest.mark.parametrize("chance", [0.01, 0.3, 0.5, 1])
def test_spread_along_a_path_is_a_geometric_sum(chance):
    graph = Graph.of(nx.path_graph(4))
    config = {"monteCarloSimulations": 10_000, "propagationProbability": chance}
    (spread,) = run(graph, f"{CELF}.stats", seedSetSize=1, **config).value("totalSpread")
    assert spread == pytest.approx(sum(chance ** np.arange(4)), rel=0.02)


@pytest.mark.parametrize(
    ("name", "config"), [("maxkcut", {}), ("cliqueCounting", {}), (CELF, {"seedSetSize": 5})]
)
def test_any_concurrency_gives_one_result(name, config):
    graph = Graph.of(nx.powerlaw_cluster_graph(2500, 8, 0.5, seed=1))
    one, many = (run(graph, f"{name}.stream", True, concurrency=c, **config) for c in (1, 4))
    assert one.values() == many.values()


def test_absurd_counts_are_refused():
    with pytest.raises(LimitError, match="monteCarloSimulations"):
        run(Graph(2, []), f"{CELF}.stream", seedSetSize=1, monteCarloSimulations=10**12)
    with pytest.raises(LimitError, match="iterations"):
        run(Graph(2, []), "maxkcut.stream", iterations=10**12)
