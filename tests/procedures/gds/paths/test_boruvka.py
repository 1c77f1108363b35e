"""The spanning tree of a graph with no tied weights, against networkx."""

import networkx as nx
import numpy as np
import pytest

from minigds.kernels.paths.boruvka import unique_spanning_tree
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency


def tree_of(graph, root, sign):
    matrix = nx.to_scipy_sparse_array(graph, nodelist=range(len(graph)), dtype=float)
    csr = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data
    return unique_spanning_tree(Adjacency(*csr), root, sign, Workers())


@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_it_is_the_tree_of_the_roots_component(both_ways, sign):
    for seed in range(40):
        random = np.random.default_rng(seed)
        graph, root = nx.gnm_random_graph(40, 10 + 8 * seed, seed), seed
        graph.add_edge(3, 3)
        nx.set_edge_attributes(graph, {edge: random.normal() for edge in graph.edges}, "weight")
        component = graph.subgraph(nx.node_connected_component(graph, root))
        best = (nx.minimum_spanning_tree if sign > 0 else nx.maximum_spanning_tree)(component)
        expected = {n: (p, best[p][n]["weight"]) for n, p in nx.bfs_predecessors(best, root)}
        parents, weights = tree_of(graph, root, sign)
        found = {n: (parents[n], weights[n]) for n in np.flatnonzero(parents >= 0)}
        assert found == expected | {root: (root, 0.0)}


def test_a_tie_leaves_the_choice_to_prims_method(both_ways):
    assert tree_of(nx.cycle_graph(5), 0, 1.0) is None


def test_a_tree_that_is_given_is_the_only_lightest_one(both_ways):
    given = 0
    for seed in range(60):
        random, graph = np.random.default_rng(seed), nx.complete_graph(4 + seed % 8)
        weights = {edge: random.integers(1, 3 * len(graph)) for edge in graph.edges}
        nx.set_edge_attributes(graph, weights, "weight")
        if (tree := tree_of(graph, 0, 1.0)) is not None:
            trees = iter(nx.SpanningTreeIterator(graph))
            assert tree[1].sum() == next(trees).size("weight") < next(trees).size("weight")
            given += 1
    assert 10 < given < 60
