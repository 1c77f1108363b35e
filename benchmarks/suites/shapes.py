"""The most used algorithms on shapes of graph that nothing was tuned on, beside their peers."""

import functools
import math

import numpy as np

from benchmarks import graphs
from benchmarks.workloads import SOURCE

SHAPES = (graphs.grid, graphs.path, graphs.star, graphs.bipartite, graphs.tiny_components)


def contests(graph):
    """For each algorithm: a query for one number, how near it must be, and the peers."""
    import networkit as nk
    from scipy.sparse import csgraph

    kit, weighted = (
        functools.cache(graph.networkit),
        functools.cache(lambda: graph.scipy(weighted=True)),
    )
    matrix, igraph = functools.cache(graph.scipy), functools.cache(graph.igraph)
    kit(), weighted(), matrix(), igraph()  # built outside the timing

    def modularity(detector):
        return lambda: nk.community.Modularity().getQuality(detector.getPartition(), kit())

    def farthest(distances):
        return lambda: np.max(distances, where=np.isfinite(distances), initial=0)

    def mean(centrality):
        return lambda: np.mean(centrality.scores())

    return {
        "WCC": (
            "CALL gds.wcc.stats('g') YIELD componentCount",
            0,
            {
                "NetworKit": lambda: (
                    nk.components.ConnectedComponents(kit()).run().numberOfComponents
                ),
                "SciPy": lambda: functools.partial(int, csgraph.connected_components(matrix())[0]),
            },
        ),
        "Louvain": (
            "CALL gds.louvain.stats('g') YIELD modularity",
            0.1,
            {"NetworKit": lambda: modularity(nk.community.PLM(kit(), maxIter=10).run())},
        ),
        "Clustering": (
            "CALL gds.localClusteringCoefficient.stats('g') YIELD averageClusteringCoefficient",
            1e-9,
            {
                "NetworKit": lambda: mean(
                    nk.centrality.LocalClusteringCoefficient(kit(), True).run()
                ),
                "igraph": lambda: functools.partial(
                    float, igraph().transitivity_avglocal_undirected("zero")
                ),
            },
        ),
        "k-core": (
            "CALL gds.kcore.stats('g') YIELD degeneracy",
            0,
            {"igraph": lambda: functools.partial(max, igraph().coreness())},
        ),
        "PageRank": (
            "CALL gds.pageRank.stream('g', {maxIterations: 21, tolerance: 0}) YIELD score "
            "RETURN max(score) / sum(score)",
            0.05,
            {"NetworKit": lambda: functools.partial(top_share, page_rank(kit()))},
        ),
        "Dijkstra": (
            f"CALL gds.allShortestPaths.dijkstra.stream('g', {{{SOURCE}}}) YIELD totalCost "
            "RETURN max(totalCost)",
            1e-3,
            {"SciPy": lambda: farthest(csgraph.dijkstra(weighted(), indices=0))},
        ),
    }


def page_rank(graph):
    import networkit as nk

    ranking = nk.centrality.PageRank(graph, tol=0)
    ranking.maxIterations = 20
    return ranking.run()


def top_share(ranking):
    return max(ranking.scores()) / sum(ranking.scores())


def run(bench):
    """A peer gives a function, so that turning its result into the number is not timed."""
    made = [shape(1_000_000 * bench.scale) for shape in SHAPES]
    for graph in filter(None, [*made, graphs.debian()]):
        for work, (query, tolerance, peers) in contests(graph).items():

            def check(result, theirs, tolerance=tolerance):
                for number in theirs.values():
                    assert math.isclose(result.single()[0], number(), abs_tol=tolerance), (
                        result.single(),
                        number(),
                    )

            bench.algorithm(work, graph, query, peers, check, 2)
