"""Centralities and cuts through Cypher, beside NetworKit, igraph, rustworkx, SciPy and kglite."""

import functools

import numpy as np

from benchmarks import graphs
from benchmarks.harness import Own


def scores(name, config=""):
    return f"CALL gds.{name}.stream('g', {{{config}}}) YIELD score RETURN score"


def proportional(tolerance):
    """Libraries normalise differently, so scores are compared as shares of their sum."""

    def check(result, peers):
        ours = result.to_arrow()["score"].to_numpy()
        for name, theirs in peers.items():
            theirs = np.array(theirs() if callable(theirs) else theirs, float)
            assert np.abs(ours / ours.sum() - theirs / theirs.sum()).sum() < tolerance, name

    return check


def by_node(mapping):
    return [score for _, score in sorted(mapping.items())]


def page_rank_peers(graph):
    """19 updates, as in our default 20 rounds. igraph and rustworkx run until they converge."""
    import networkit
    import rustworkx

    directed = graph.rustworkx().to_directed()
    kit, matrix = graph.networkit(), graph.scipy()

    def with_networkit():
        ranking = networkit.centrality.PageRank(kit, tol=0)
        ranking.maxIterations = 19
        return ranking.run().scores

    def with_scipy():
        shares, ranks = (
            0.85 / np.maximum(np.diff(matrix.indptr), 1),
            np.full(graph.node_count, 0.15),
        )
        for _ in range(19):
            ranks = 0.15 + matrix @ (ranks * shares)
        return ranks

    return {
        "NetworKit": with_networkit,
        "igraph": graph.igraph().pagerank,
        "rustworkx": lambda: functools.partial(
            by_node, rustworkx.pagerank(directed, tol=0.01 / graph.node_count)
        ),
        "SciPy": Own(with_scipy),
    }


def with_kglite(graph, name, sources, targets):
    import kglite
    import pandas as pd

    copy = kglite.KnowledgeGraph()
    copy.add_nodes(pd.DataFrame({"id": np.arange(graph.node_count)}), "N", "id")
    copy.add_connections(pd.DataFrame({"s": sources, "t": targets}), "R", "N", "s", "N", "t")
    query = f"CALL {name}() YIELD node, score RETURN node.id AS id, score ORDER BY id"
    return lambda: copy.cypher(query).to_df()["score"]


def distance_peers(graph, name):
    import networkit
    import rustworkx

    kit, other, rust, measures = (
        graph.networkit(),
        graph.igraph(),
        graph.rustworkx(),
        networkit.centrality,
    )
    ends, weighted = (graph.sources, graph.targets), graph.networkit(weighted=True)
    both_ways = np.concatenate(ends), np.concatenate(ends[::-1])  # kglite's closeness is directed
    return {
        "betweenness": {
            "kglite": with_kglite(graph, "betweenness", *ends),
            "NetworKit": lambda: measures.Betweenness(kit).run().scores(),
            "igraph": other.betweenness,
            "rustworkx": lambda: by_node(rustworkx.betweenness_centrality(rust)),
        },
        "weighted betweenness": {
            "NetworKit": lambda: measures.Betweenness(weighted).run().scores(),
            "igraph": lambda: other.betweenness(weights=graph.weights),
        },
        "closeness": {
            "kglite": with_kglite(graph, "closeness", *both_ways),
            "NetworKit": lambda: measures.Closeness(kit, True, 1).run().scores(),
            "igraph": other.closeness,
            "rustworkx": lambda: by_node(rustworkx.closeness_centrality(rust)),
        },
        "harmonic": {
            "NetworKit": lambda: measures.HarmonicCloseness(kit).run().scores(),
            "igraph": other.harmonic_centrality,
        },
    }[name]


def same_count(result, peers):
    assert all(len(theirs) == result.single()[0] for theirs in peers.values())


def run(bench):
    import networkit
    import rustworkx

    large = graphs.lfr(1e6 * bench.scale)
    query = scores("pageRank", "tolerance: 0")
    kit, other, rust = large.networkit(), large.igraph(), large.rustworkx()
    measures, later = networkit.centrality, functools.partial

    rankers = functools.partial(page_rank_peers, large)
    bench.algorithm("PageRank", large, query, rankers, proportional(0.02), 2)
    for graph in (graphs.lfr(2e4 * bench.scale**0.5), graphs.grid(8e3 * bench.scale**0.5)):
        for work, query, target in (
            ("betweenness", scores("betweenness"), 2),
            ("weighted betweenness", scores("betweenness", "relationshipWeightProperty: 'w'"), 1),
            ("closeness", scores("closeness"), 2),
            ("harmonic", scores("closeness.harmonic"), 1),
        ):
            peers = functools.partial(distance_peers, graph, work)
            bench.algorithm(work, graph, query, peers, proportional(1e-6), target)
    converged = scores("eigenvector", "maxIterations: 200")
    for work, query, peers, check in (
        (
            "degree",
            scores("degree"),
            {
                "NetworKit": lambda: measures.DegreeCentrality(kit).run().scores,
                "igraph": other.degree,
            },
            proportional(1e-9),
        ),
        (
            "eigenvector",
            converged,
            {
                "NetworKit": lambda: measures.EigenvectorCentrality(kit, 1e-7).run().scores,
                "igraph": other.eigenvector_centrality,
            },
            proportional(0.02),
        ),
        (
            "bridges",
            "CALL gds.bridges.stream('g') YIELD to RETURN count(to)",
            {"igraph": other.bridges, "rustworkx": later(rustworkx.bridges, rust)},
            same_count,
        ),
        (
            "articulation points",
            "CALL gds.articulationPoints.stats('g') YIELD articulationPointCount",
            {
                "igraph": other.articulation_points,
                "rustworkx": later(rustworkx.articulation_points, rust),
            },
            same_count,
        ),
    ):
        bench.algorithm(work, large, query, peers, check, 1)
    query = (
        "CALL gds.hits.stream('g', {hitsIterations: 60}) YIELD values RETURN values.hub AS score"
    )
    peers = {"igraph": large.igraph(directed=True).hub_score}
    bench.algorithm("HITS", large, query, peers, proportional(0.05), 1, undirected=False)
