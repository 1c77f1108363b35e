"""Community analysis: k-core, edge betweenness, Girvan-Newman, hierarchy, BigCLAM."""

import numpy as np

import minigds
from benchmarks import graphs
from benchmarks.harness import best_time


def column(result):
    return np.array([row[0] for row in result.values()])


def small_graph(bench, groups):
    """500 nodes and 2,900 edges, of which three in four lie inside a group."""
    count, edges = max(int(500 * bench.scale**0.5), 50), max(int(2900 * bench.scale**0.5), 290)
    random = np.random.default_rng(1)
    sources, targets = random.integers(count, size=(2, 2 * edges))
    inside = random.random(2 * edges) < 0.75
    targets = np.where(inside, targets - targets % groups + sources % groups, targets) % count
    graph = graphs.Graph.simple("planted" if groups > 1 else "random", count, sources, targets)
    graph.sources, graph.targets = graph.sources[:edges], graph.targets[:edges]
    return graph


def cores(bench, graph):
    def peers():
        import networkit
        import rustworkx

        kit, ig, rx = graph.networkit(), graph.igraph(), graph.rustworkx()
        return {
            "NetworKit": lambda: networkit.centrality.CoreDecomposition(kit).run(),
            "igraph": ig.coreness,
            "rustworkx": lambda: rustworkx.core_number(rx),
        }

    def check(ours, theirs):
        assert column(ours).tolist() == theirs["igraph"]

    query = "CALL gds.kcore.stream('g') YIELD coreValue RETURN coreValue"
    bench.algorithm("k-core", graph, query, peers, check, target=2)


def edge_betweenness(bench, graph):
    def peers():
        import rustworkx

        ig, rx = graph.igraph(), graph.rustworkx()
        return {
            "igraph": ig.edge_betweenness,
            "rustworkx": lambda: rustworkx.edge_betweenness_centrality(rx, normalized=False),
        }

    def check(ours, theirs):
        assert np.allclose(np.sort(column(ours)), np.sort(theirs["igraph"]))

    query = "CALL minigds.edgeBetweenness.stream('g') YIELD score RETURN score"
    bench.algorithm("Edge betweenness", graph, query, peers, check, target=2)


def girvan_newman(bench, graph):
    def check(ours, theirs):
        # igraph removes tied edges one at a time, so its levels may differ a little.
        found, expected = column(ours)[0], theirs["igraph"].modularity
        assert abs(found - expected) < 0.02
        return f"modularity {found:.4f}, igraph {expected:.4f}"

    peers = {"igraph": lambda: graph.igraph().community_edge_betweenness().as_clustering()}
    query = "CALL minigds.girvanNewman.stats('g') YIELD modularity RETURN modularity"
    bench.algorithm("Girvan-Newman", graph, query, peers, check, target=5)


def hierarchy(bench, graph):
    def with_scipy():
        from scipy.cluster.hierarchy import linkage
        from scipy.sparse.csgraph import shortest_path
        from scipy.spatial.distance import squareform

        distances = shortest_path(graph.scipy(), unweighted=True)
        return linkage(squareform(distances, checks=False), "single")

    def check(ours, theirs):
        assert np.array_equal(column(ours), theirs["SciPy"][:, 2])

    query = (
        "CALL minigds.hierarchicalClustering.dendrogram('g', {linkage: 'single'}) "
        "YIELD distance RETURN distance"
    )
    bench.algorithm("Hierarchical clustering", graph, query, {"SciPy": with_scipy}, check)


def bigclam(bench):
    """SNAP's own program is no Python package, so this row has no peer."""
    count = max(int(100 * bench.scale), 4)
    for work, given in ("BigCLAM", count), ("BigCLAM, choosing the count", None):
        if not bench.wants(work):
            continue
        with minigds.connect() as db:
            for name, groups in ("warm", 4), ("g", count):
                db.run(
                    "CALL minigds.graph.generateAffiliation($name, {nodeCount: 100 * $groups, "
                    "communityCount: $groups, communitySize: 200, randomSeed: 1})",
                    name=name,
                    groups=groups,
                )
            query = "CALL minigds.bigClam.mutate($name, {communityCount: $k, mutateProperty: 'c'})"
            db.run(query, name="warm", k=2)
            seconds, _ = best_time(lambda q=query, k=given: db.run(q, name="g", k=k), repeats=1)
            f1, found = db.run(
                "CALL minigds.communityCompare.stats('g', {communityProperty: 'c', "
                "referenceProperty: 'communities'}) YIELD averageF1, communityCount"
            ).values()[0]
        note = f"{found} communities, average F1 {f1:.3f}"
        bench.record(work, f"{count} overlapping groups of 200", seconds, note=note)


def run(bench):
    if bench.wants("k-core", "LFR R-MAT"):
        for shape in graphs.lfr, graphs.rmat:
            cores(bench, shape(5e6 * bench.scale))
    medium = graphs.lfr(20_000 * bench.scale)
    edge_betweenness(bench, medium)
    hierarchy(bench, medium)
    for groups in (10, 1):
        girvan_newman(bench, small_graph(bench, groups))
    bigclam(bench)
