"""Centralities and cuts through Cypher, beside NetworKit, igraph, rustworkx and SciPy."""

import numpy as np

from benchmarks import graphs


def scores(name, config=""):
    return f"CALL gds.{name}.stream('g', {{{config}}}) YIELD score RETURN score"


def proportional(tolerance):
    """Libraries normalise differently, so scores are compared as shares of their sum."""

    def check(result, peers):
        ours = result.to_arrow()["score"].to_numpy()
        for name, theirs in peers.items():
            theirs = np.array(theirs, float)
            assert np.abs(ours / ours.sum() - theirs / theirs.sum()).sum() < tolerance, name

    return check


def by_node(mapping):
    return [score for _, score in sorted(mapping.items())]


def page_rank_peers(graph):
    """All make 19 updates, but igraph, which has no such setting."""
    import networkit

    kit, matrix, other = graph.networkit(), graph.scipy(), graph.igraph()

    def with_networkit():
        ranking = networkit.centrality.PageRank(kit, tol=0)
        ranking.maxIterations = 19
        return ranking.run().scores()

    def with_scipy():
        shares, ranks = 0.85 / np.maximum(np.diff(matrix.indptr), 1), np.ones(graph.node_count)
        for _ in range(19):
            ranks = 0.15 + matrix @ (ranks * shares)
        return ranks

    return {"NetworKit": with_networkit, "SciPy": with_scipy, "igraph": other.pagerank}


def distance_peers(graph, name):
    import networkit
    import rustworkx

    kit, other, rust, measures = (
        graph.networkit(),
        graph.igraph(),
        graph.rustworkx(),
        networkit.centrality,
    )
    return {
        "betweenness": {
            "NetworKit": lambda: measures.Betweenness(kit).run().scores(),
            "igraph": other.betweenness,
            "rustworkx": lambda: by_node(rustworkx.betweenness_centrality(rust)),
        },
        "weighted betweenness": {"igraph": lambda: other.betweenness(weights=graph.weights)},
        "closeness": {
            "NetworKit": lambda: measures.Closeness(kit, True, 1).run().scores(),
            "igraph": other.closeness,
            "rustworkx": lambda: by_node(rustworkx.closeness_centrality(rust)),
        },
        "harmonic": {"igraph": other.harmonic_centrality},
    }[name]


def same_count(result, peers):
    assert all(len(theirs) == result.single()[0] for theirs in peers.values())


def run(bench):
    large = graphs.lfr(1e6 * bench.scale)
    query = scores("pageRank", "tolerance: 0")
    bench.algorithm("PageRank", large, query, lambda: page_rank_peers(large), proportional(0.02), 2)
    for graph in (graphs.lfr(2e4 * bench.scale**0.5), graphs.grid(8e3 * bench.scale**0.5)):
        for work, query, target in (
            ("betweenness", scores("betweenness"), 2),
            ("weighted betweenness", scores("betweenness", "relationshipWeightProperty: 'w'"), 1),
            ("closeness", scores("closeness"), 2),
            ("harmonic", scores("closeness.harmonic"), 1),
        ):
            peers = distance_peers(graph, work)
            bench.algorithm(work, graph, query, peers, proportional(1e-6), target)
    other = large.igraph()
    converged = scores("eigenvector", "maxIterations: 200")
    for work, query, peer, check in (
        ("degree", scores("degree"), other.degree, proportional(1e-9)),
        ("eigenvector", converged, other.eigenvector_centrality, proportional(0.02)),
        (
            "bridges",
            "CALL gds.bridges.stream('g') YIELD to RETURN count(to)",
            other.bridges,
            same_count,
        ),
        (
            "articulation points",
            "CALL gds.articulationPoints.stats('g') YIELD articulationPointCount",
            other.articulation_points,
            same_count,
        ),
    ):
        bench.algorithm(work, large, query, {"igraph": peer}, check, 1)
    query = (
        "CALL gds.hits.stream('g', {hitsIterations: 60}) YIELD values RETURN values.hub AS score"
    )
    peers = {"igraph": large.igraph(directed=True).hub_score}
    bench.algorithm("HITS", large, query, peers, proportional(0.05), 1, undirected=False)
