"""Searches, paths and trees through Cypher, beside NetworKit, igraph, rustworkx and SciPy.

Each contender gives its costs, or the nodes that it visited. Their sums, taken untimed, must agree.
"""

import functools

import numpy as np

from benchmarks import graphs

START = "sourceNode: 0, relationshipWeightProperty: 'w'"


def agree(result, peers):
    ours = result.to_arrow().columns[0].combine_chunks()
    ours = finite_sum(ours.flatten() if hasattr(ours, "flatten") else ours)
    for name, theirs in peers.items():
        assert np.isclose(ours, finite_sum(theirs() if callable(theirs) else theirs)), name


def finite_sum(numbers):
    numbers = np.asarray(numbers, float)
    return numbers[numbers < 1e300].sum()


def column(name, config, wanted="totalCost"):
    return f"CALL gds.{name}.stream('g', {{{config}}}) YIELD {wanted} RETURN {wanted}"


def search_peers(graph, work):
    """A peer may give a function, to put off reshaping its result."""
    import networkit
    import rustworkx
    from scipy.sparse import csgraph

    matrix, kit, other, rust = copies(graph)
    weights, later = graph.weights.tolist(), functools.partial
    one_way = graph.scipy(directed=True, weighted=True)
    builders = (graph.networkit, graph.igraph, graph.rustworkx)
    acyclic = [build(directed=True) for build in builders if work == "topological sort"]

    def reached(search):
        return np.flatnonzero(np.less(search.getDistances(), 1e300))

    return {
        "Dijkstra": {
            "SciPy": lambda: csgraph.dijkstra(matrix, indices=0),
            "NetworKit": lambda: networkit.distance.Dijkstra(kit, 0, False).run().getDistances,
            "igraph": lambda: other.distances(0, weights=weights),
            "rustworkx": lambda: later(
                list, rustworkx.dijkstra_shortest_path_lengths(rust, 0, float).values()
            ),
        },
        "BFS": {
            "rustworkx": lambda: later(np.concatenate, rustworkx.bfs_layers(rust, [0])),
            "SciPy": lambda: csgraph.breadth_first_order(matrix, 0, return_predecessors=False),
            "NetworKit": lambda: later(reached, networkit.distance.BFS(kit, 0, False).run()),
            "igraph": lambda: other.bfs(0)[0],
        },
        "spanning tree": {
            "rustworkx": lambda: later(
                lambda edges: [weight for _, _, weight in edges],
                rustworkx.minimum_spanning_edges(rust, float),
            ),
            "SciPy": lambda: csgraph.minimum_spanning_tree(one_way).data,
            "NetworKit": lambda: networkit.graph.KruskalMSF(kit).run().getTotalWeight,
            "igraph": lambda: later(graph.weights.take, other.spanning_tree(weights, False)),
        },
        "DFS": {
            "SciPy": lambda: csgraph.depth_first_order(matrix, 0, return_predecessors=False),
            "igraph": lambda: other.dfs(0)[0],
        },
        "Bellman-Ford": {
            "igraph": lambda: other.distances(0, weights=weights, algorithm="bellman_ford"),
            "rustworkx": lambda: later(
                list, rustworkx.bellman_ford_shortest_path_lengths(rust, 0, float).values()
            ),
        },
        "Yen's": {"SciPy": lambda: csgraph.yen(matrix, 0, graph.node_count - 1, 10)},
        "all pairs": {
            "NetworKit": lambda: later(networkit.distance.APSP(kit).run().getDistances, True),
            "SciPy": lambda: csgraph.dijkstra(matrix),
            "igraph": lambda: other.distances(weights=weights),
        },
        "topological sort": {
            "NetworKit": lambda: networkit.graphtools.topologicalSort(acyclic[0]),
            "igraph": lambda: acyclic[1].topological_sorting(),
            "rustworkx": lambda: rustworkx.topological_sort(acyclic[2]),
        },
    }["Dijkstra" if work == "delta-stepping" else work]


@functools.lru_cache(2)
def copies(graph):
    matrix, kit = graph.scipy(weighted=True), graph.networkit(weighted=True)
    return matrix, kit, graph.igraph(), graph.rustworkx()


def run(bench):
    def row(work, graph, query, target, undirected=True):
        peers = functools.partial(search_peers, graph, work)
        bench.algorithm(work, graph, query, peers, agree, target, undirected)

    large, roads = graphs.lfr(1e6 * bench.scale), graphs.grid(1e6 * bench.scale)
    for graph in (large, roads):
        row("Dijkstra", graph, column("allShortestPaths.dijkstra", START), 2)
        row("BFS", graph, column("bfs", "sourceNode: 0", "nodeIds"), 2)
        row("spanning tree", graph, column("spanningTree", START, "weight"), 2)
    row("DFS", large, column("dfs", "sourceNode: 0", "nodeIds"), 1)
    row("delta-stepping", large, column("allShortestPaths.delta", START), 1)
    row("Bellman-Ford", large, column("bellmanFord", START), 1)
    row("topological sort", roads, column("dag.topologicalSort", "", "nodeId"), 1, False)
    small = graphs.lfr(1e4 * bench.scale**0.5)
    ends = f"{START}, targetNode: {small.node_count - 1}, k: 10"
    row("Yen's", small, column("shortestPath.yens", ends), 1)
    query = column("allShortestPaths", "relationshipWeightProperty: 'w'", "distance")
    row("all pairs", small, query, 1)
