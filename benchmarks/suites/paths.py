"""Searches, paths and trees through Cypher, beside NetworKit, igraph, rustworkx and SciPy.

The total cost, or the number of nodes visited, must agree.
"""

import functools

import numpy as np

from benchmarks import graphs

START = "sourceNode: 0, relationshipWeightProperty: 'w'"


def agree(result, peers):
    ours = result.single()[0]
    for name, theirs in peers.items():
        assert np.isclose(len(ours) if isinstance(ours, list) else ours, theirs), name


def total(name, config, column="totalCost", reduce="sum"):
    return f"CALL gds.{name}.stream('g', {{{config}}}) YIELD {column} RETURN {reduce}({column})"


def visits(name):
    return f"CALL gds.{name}.stream('g', {{sourceNode: 0}}) YIELD nodeIds RETURN nodeIds"


def finite_sum(distances):
    distances = np.asarray(distances, float)
    return distances[distances < 1e300].sum()


def search_peers(graph, work):
    import networkit
    import rustworkx
    from scipy.sparse import csgraph

    matrix, kit, other, rust = copies(graph)
    weights = graph.weights.tolist()
    return {
        "Dijkstra": {
            "SciPy": lambda: finite_sum(csgraph.dijkstra(matrix, indices=0)),
            "NetworKit": lambda: finite_sum(
                networkit.distance.Dijkstra(kit, 0, False).run().getDistances(asarray=True)
            ),
            "igraph": lambda: finite_sum(other.distances(0, weights=weights)),
            "rustworkx": lambda: sum(
                rustworkx.dijkstra_shortest_path_lengths(rust, 0, float).values()
            ),
        },
        "BFS": {
            "rustworkx": lambda: sum(map(len, rustworkx.bfs_layers(rust, [0]))),
            "SciPy": lambda: len(csgraph.breadth_first_order(matrix, 0, return_predecessors=False)),
            "NetworKit": lambda: np.less(
                networkit.distance.BFS(kit, 0, False).run().getDistances(asarray=True), 1e300
            ).sum(),
            "igraph": lambda: len(other.bfs(0)[0]),
        },
        "spanning tree": {
            "rustworkx": lambda: sum(e[2] for e in rustworkx.minimum_spanning_edges(rust, float)),
            "SciPy": lambda: csgraph.minimum_spanning_tree(upper(graph)).sum(),
            "NetworKit": lambda: networkit.graph.KruskalMSF(kit).run().getTotalWeight(),
            "igraph": lambda: graph.weights[other.spanning_tree(weights, False)].sum(),
        },
        "DFS": {"igraph": lambda: len(other.dfs(0)[0])},
        "delta-stepping": {"SciPy": lambda: finite_sum(csgraph.dijkstra(matrix, indices=0))},
        "Bellman-Ford": {
            "igraph": lambda: finite_sum(
                other.distances(0, weights=weights, algorithm="bellman_ford")
            )
        },
        "Yen's": {"SciPy": lambda: csgraph.yen(matrix, 0, graph.node_count - 1, 10).sum()},
        "all pairs": {"SciPy": lambda: finite_sum(csgraph.dijkstra(matrix))},
        "topological sort": {"igraph": lambda: len(directed(graph).topological_sorting())},
    }[work]


@functools.lru_cache(2)
def copies(graph):
    matrix, kit = graph.scipy(weighted=True), graph.networkit(weighted=True)
    return matrix, kit, graph.igraph(), graph.rustworkx()


@functools.lru_cache(1)
def upper(graph):
    return graph.scipy(directed=True, weighted=True)


@functools.lru_cache(1)
def directed(graph):
    return graph.igraph(directed=True)


def run(bench):
    def row(work, graph, query, target, undirected=True):
        peers = functools.partial(search_peers, graph, work)
        bench.algorithm(work, graph, query, peers, agree, target, undirected)

    large, roads = graphs.lfr(5e5 * bench.scale), graphs.grid(5e5 * bench.scale)
    for graph in (large, roads):
        row("Dijkstra", graph, total("allShortestPaths.dijkstra", START), 2)
        row("BFS", graph, visits("bfs"), 2)
        row("spanning tree", graph, total("spanningTree", START, "weight"), 2)
    row("DFS", large, visits("dfs"), 1)
    row("delta-stepping", large, total("allShortestPaths.delta", START), 1)
    row("Bellman-Ford", large, total("bellmanFord", START), 1)
    row("topological sort", roads, total("dag.topologicalSort", "", "nodeId", "count"), 1, False)
    small = graphs.lfr(1e4 * bench.scale**0.5)
    ends = f"{START}, targetNode: {small.node_count - 1}, k: 10"
    row("Yen's", small, total("shortestPath.yens", ends), 1)
    query = total("allShortestPaths", "relationshipWeightProperty: 'w'", "distance")
    row("all pairs", small, query, 1)
