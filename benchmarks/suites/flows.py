"""Flows, partial trees and paths in a DAG, beside igraph, SciPy, OR-Tools and pcst_fast.

Except in one row, capacities and costs are whole numbers, as two of the peers take no others.
"""

import functools
import heapq

import numpy as np

from benchmarks import graphs
from benchmarks.harness import Own

WEIGHTED = "relationshipWeightProperty: 'w'"
TREE_SIZE = 100


class Network:
    """A graph whose every edge runs both ways, with sources and targets at its two ends."""

    def __init__(self, graph, terminal_count):
        random, count = np.random.default_rng(2), graph.node_count
        self.graph, self.starts = graph, list(range(terminal_count))
        self.ends = list(range(count - terminal_count, count))
        self.capacities, self.costs = random.integers(1, 100, (2, len(graph.sources)))
        self.prizes = random.uniform(0, 30, count) * (random.random(count) < 0.2)
        self.terminals = random.choice(count, 20, replace=False).tolist()

    def project(self):
        from minigds.values.vectors import Primitives

        db, edges = self.graph.database, np.arange(len(self.costs))
        with db.transaction() as transaction:
            store = transaction.graph
            for key, values in (("capacity", self.capacities), ("cost", self.costs)):
                store.set_property("relationship_property", key, edges, Primitives(values))
            nodes = np.arange(len(self.prizes))
            store.set_property("node_property", "prize", nodes, Primitives(self.prizes))
        db.run("CALL gds.graph.drop('f', false) YIELD graphName")
        db.run("""CALL gds.graph.project('f', {N: {properties: 'prize'}},
                  {R: {properties: ['w', 'capacity', 'cost'], orientation: 'UNDIRECTED'}})""")

    def arcs(self):
        """Tails, heads, capacities and costs, with one source and one sink added."""
        graph, added = self.graph, len(self.starts)
        source, sink = np.full(added, graph.node_count), np.full(added, graph.node_count + 1)
        return (
            np.concatenate([graph.sources, graph.targets, source, self.ends]).astype(np.int32),
            np.concatenate([graph.targets, graph.sources, self.starts, sink]).astype(np.int32),
            np.concatenate([self.capacities, self.capacities, np.full(2 * added, 10**5)]),
            np.concatenate([self.costs, self.costs, np.zeros(2 * added, int)]),
        )


def max_flow_peers(network):
    import igraph
    from ortools.graph.python.max_flow import SimpleMaxFlow
    from scipy import sparse

    (tails, heads, capacities, _), source = network.arcs(), network.graph.node_count
    matrix = sparse.csr_array((capacities.astype(np.int32), (tails, heads)), (source + 2,) * 2)
    other = igraph.Graph(n=source + 2, edges=np.column_stack((tails, heads)), directed=True)
    listed, solver = capacities.tolist(), SimpleMaxFlow()
    solver.add_arcs_with_capacity(tails, heads, capacities)
    return {
        "igraph": lambda: other.maxflow_value(source, source + 1, listed),
        "SciPy": lambda: sparse.csgraph.maximum_flow(matrix, source, source + 1).flow_value,
        "OR-Tools": lambda: (solver.solve(source, source + 1), solver.optimal_flow())[1],
    }


def fractional_peers(network):
    import igraph

    (tails, heads, capacities, _), source = network.arcs(), network.graph.node_count
    other = igraph.Graph(n=source + 2, edges=np.column_stack((tails, heads)), directed=True)
    listed = [*network.graph.weights.tolist() * 2, *capacities[-2 * len(network.ends) :].tolist()]
    return {"igraph": lambda: other.maxflow_value(source, source + 1, listed)}


def min_cost_peers(network):
    from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

    solver, source = SimpleMinCostFlow(), network.graph.node_count
    solver.add_arcs_with_capacity_and_unit_cost(*network.arcs())
    solver.set_node_supply(source, 10**9)
    solver.set_node_supply(source + 1, -(10**9))
    return {"OR-Tools": lambda: (solver.solve_max_flow_with_min_cost(), solver.optimal_cost())[1]}


def steiner_peers(network):
    from scipy.sparse import csgraph

    matrix = network.graph.scipy(weighted=True)

    def nearest_first():
        tree, missing, total = {0}, set(network.terminals) - {0}, 0.0
        while missing:
            costs, parents, _ = csgraph.dijkstra(
                matrix, indices=list(tree), min_only=True, return_predecessors=True
            )
            node = min(missing, key=costs.__getitem__)
            total += costs[node]
            while node not in tree:
                tree.add(node)
                node = parents[node]
            missing -= tree
        return total

    return {"a SciPy search per target": Own(nearest_first)}


def prize_peers(network):
    from pcst_fast import pcst_fast

    graph = network.graph
    edges = np.column_stack((graph.sources, graph.targets))

    # Under NumPy 2 its arrays have the right length but not the right items, so compare sizes.
    arguments = edges, network.prizes, graph.weights, -1, 1, "strong", 0
    return {"pcst_fast": lambda: len(pcst_fast(*arguments)[0])}


def k_tree_peers(network):
    """Less than our job: it grows one part of the tree, where we try three, and stores nothing."""
    from scipy.sparse import csgraph

    matrix = network.graph.scipy(directed=True, weighted=True)

    def grown():
        tree = csgraph.minimum_spanning_tree(matrix)
        tree, nodes, queue = tree + tree.T, set(), [(0.0, 0)]
        while len(nodes) < TREE_SIZE:
            nodes.add(node := heapq.heappop(queue)[1])
            row = slice(tree.indptr[node], tree.indptr[node + 1])
            for pair in zip(tree.data[row].tolist(), tree.indices[row].tolist(), strict=True):
                if pair[1] not in nodes:
                    heapq.heappush(queue, pair)
        return network, list(nodes)

    return {"SciPy's spanning tree, grown with heapq": Own(grown)}


def no_heavier(size, peers):
    from scipy.sparse import csgraph

    ((network, theirs),) = peers.values()
    query = "MATCH (n) WITH n.tree AS tree, collect(id(n)) AS ids WHERE size(ids) > 1 RETURN ids"
    ours, matrix = network.graph.database.run(query).single()[0], network.graph.scipy(weighted=True)
    own, other = (csgraph.minimum_spanning_tree(matrix[ids][:, ids]) for ids in (ours, theirs))
    assert size == own.nnz + 1 == TREE_SIZE and own.sum() <= other.sum() + 1e-9
    return f"{own.sum() / other.sum():.2f} of the baseline's weight"


def agree(ours, peers):
    for name, theirs in peers.items():
        assert np.isclose(ours, theirs), (name, ours, theirs)


def as_large(ours, peers):
    assert np.isclose(ours, peers["pcst_fast"], rtol=0.02), (ours, peers)
    return f"{ours} nodes against {peers['pcst_fast']}"


FLOW = "sourceNodes: $starts, targetNodes: $ends, capacityProperty: 'capacity'"
ROWS = {
    "max flow": (f"maxFlow.stats('f', {{{FLOW}}}) YIELD totalFlow AS x", max_flow_peers, agree),
    "max flow, fractional": (
        "maxFlow.stats('f', {sourceNodes: $starts, targetNodes: $ends, capacityProperty: 'w'}) "
        "YIELD totalFlow AS x",
        fractional_peers,
        agree,
    ),
    "min-cost flow": (
        f"maxFlow.minCost.stats('f', {{{FLOW}, costProperty: 'cost'}}) YIELD totalCost AS x",
        min_cost_peers,
        agree,
    ),
    "Steiner tree": (
        f"steinerTree.stats('f', {{sourceNode: 0, targetNodes: $terminals, {WEIGHTED}}}) "
        "YIELD totalWeight AS x",
        steiner_peers,
        agree,
    ),
    "prize-collecting tree": (
        f"prizeSteinerTree.stats('f', {{prizeProperty: 'prize', {WEIGHTED}}}) "
        "YIELD effectiveNodeCount AS x",
        prize_peers,
        as_large,
    ),
    "k-spanning tree": (
        f"kSpanningTree.write('f', {{sourceNode: 0, k: {TREE_SIZE}, writeProperty: 'tree', "
        f"{WEIGHTED}}}) YIELD effectiveNodeCount AS x",
        k_tree_peers,
        no_heavier,
    ),
}


def answer(network, call):
    given = {"starts": network.starts, "ends": network.ends, "terminals": network.terminals}
    return network.graph.database.run(f"CALL gds.{call} RETURN x", given).single()[0]


def acyclic_rows(bench, graph):
    """On a grid whose edges point right and down. Node 0 starts every longest path."""
    other, weights = graph.igraph(directed=True), graph.weights.tolist()

    def longest():
        """Each step leads one level on, so the longest path is the shortest under 11 - w."""
        from scipy.sparse import csgraph

        side = round(graph.node_count**0.5)
        levels = np.add.outer(np.arange(side), np.arange(side)).sum()
        return 11 * levels - csgraph.dijkstra(mirrored, indices=0).sum()

    mirrored = graph.scipy(directed=True, weighted=True)
    mirrored.data = 11 - mirrored.data
    for work, call, peers in (
        (
            "topological sort",
            "dag.topologicalSort.stream('g') YIELD nodeId RETURN count(nodeId)",
            {"igraph": lambda: len(other.topological_sorting())},
        ),
        (
            "longest path",
            f"dag.longestPath.stream('g', {{{WEIGHTED}}}) YIELD totalCost RETURN sum(totalCost)",
            {"SciPy's Dijkstra": Own(longest)},
        ),
        (
            "Bellman-Ford",
            f"bellmanFord.stream('g', {{sourceNode: 0, {WEIGHTED}}}) YIELD totalCost "
            "RETURN sum(totalCost)",
            {"igraph": lambda: sum(*other.distances(0, weights=weights, algorithm="bellman_ford"))},
        ),
    ):
        bench.algorithm(work, graph, f"CALL gds.{call}", peers, first_agrees, 1, undirected=False)


def first_agrees(ours, peers):
    agree(ours.single()[0], peers)


def run(bench):
    for edges in (1e5, 1e6):
        acyclic_rows(bench, graphs.grid(edges * bench.scale))
    for shape, edges in (
        (graphs.lfr, 2e4),
        (graphs.lfr, 2e5),
        (graphs.grid, 5e3),
        (graphs.grid, 5e4),
    ):
        graph = shape(edges * bench.scale)
        network = Network(graph, int(graph.node_count**0.5) // 2)
        network.project()
        for work, (call, peers, check) in ROWS.items():
            if bench.wants(work, graph.name):
                ours = functools.partial(answer, network, call)
                theirs = peers(network) if bench.with_peers else {}
                bench.compare(work, graph.name, ours, theirs, check, target=1)
