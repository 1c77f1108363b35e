"""The most used algorithms on shapes of graph that nothing was tuned on, beside their peers."""

import functools

import numpy as np

from benchmarks import graphs
from benchmarks.suites import centrality, paths

SHAPES = (graphs.grid, graphs.path, graphs.star, graphs.bipartite, graphs.tiny_components)
NUMBERS = {
    "WCC": ("CALL gds.wcc.stats('g') YIELD componentCount", 0),
    "Louvain": ("CALL gds.louvain.stats('g') YIELD modularity", 0.1),
    "Clustering": (
        "CALL gds.localClusteringCoefficient.stats('g') YIELD averageClusteringCoefficient",
        1e-9,
    ),
    "k-core": ("CALL gds.kcore.stats('g') YIELD degeneracy", 0),
}
"""Queries for one number, and how near each peer's must be."""


def number_peers(graph, work):
    """A peer gives a function, so that turning its result into the number is not timed."""
    import networkit as nk
    import rustworkx
    from scipy.sparse import csgraph

    kit, (matrix, _, other, rust) = graph.networkit(), paths.copies(graph)

    def modularity(detector):
        return lambda: nk.community.Modularity().getQuality(detector.getPartition(), kit)

    def mean(measure):
        return lambda: np.mean(measure.scores())

    return {
        "WCC": {
            "NetworKit": lambda: nk.components.ConnectedComponents(kit).run().numberOfComponents,
            "SciPy": lambda: functools.partial(int, csgraph.connected_components(matrix)[0]),
            "rustworkx": lambda: functools.partial(
                int, rustworkx.number_connected_components(rust)
            ),
        },
        "Louvain": {
            "NetworKit": lambda: modularity(nk.community.PLM(kit, maxIter=10).run()),
            "igraph": lambda: functools.partial(
                getattr, other.community_multilevel(), "modularity"
            ),
        },
        "Clustering": {
            "NetworKit": lambda: mean(nk.centrality.LocalClusteringCoefficient(kit, True).run()),
            "igraph": lambda: functools.partial(
                float, other.transitivity_avglocal_undirected("zero")
            ),
        },
        "k-core": {
            "NetworKit": lambda: nk.centrality.CoreDecomposition(kit).run().maxCoreNumber,
            "igraph": lambda: functools.partial(max, other.coreness()),
        },
    }[work]


def near(tolerance):
    def check(result, theirs):
        ours, numbers = result.single()[0], {name: number() for name, number in theirs.items()}
        assert all(abs(ours - number) <= tolerance for number in numbers.values()), (ours, numbers)
        shown = f"modularity {ours:.4f}; " + ", ".join(f"{n} {q:.4f}" for n, q in numbers.items())
        return shown if result.keys() == ["modularity"] else None

    return check


def same_ranks(result, theirs):
    """Libraries start from other scores, or converge, which shows where a graph mixes slowly."""
    centrality.proportional(1e-9)(result, {"SciPy": theirs["SciPy"]})
    centrality.proportional(0.1)(result, theirs)


def run(bench):
    made = [shape(1_000_000 * bench.scale) for shape in SHAPES]
    for graph in filter(None, [*made, graphs.debian()]):
        for work, (query, tolerance) in NUMBERS.items():
            peers = functools.partial(number_peers, graph, work)
            bench.algorithm(work, graph, query, peers, near(tolerance), 2)
        peers = functools.partial(centrality.page_rank_peers, graph)
        query = centrality.scores("pageRank", "tolerance: 0")
        bench.algorithm("PageRank", graph, query, peers, same_ranks, 2)
        query = paths.column("allShortestPaths.dijkstra", paths.START)
        peers = functools.partial(paths.search_peers, graph, "Dijkstra")
        bench.algorithm("Dijkstra", graph, query, peers, paths.agree, 2)
