"""k-means, HDBSCAN, max k-cut, clique counting, CELF and HITS, each at two sizes."""

import numpy as np

from benchmarks import graphs
from benchmarks.harness import Own
from benchmarks.suites.embeddings import column, project_with

SEEDS, SIMULATIONS, CHANCE, STARTS = 5, 100, 0.1, 8


def on_points(bench, work, count, width, spread, query, peer, check, config):
    """Ten Gaussian blobs. `config` is a function of the points."""
    from sklearn.datasets import make_blobs

    name = f"{graphs.count_text(count)} points of {width}"
    if bench.wants(work, name):
        points = make_blobs(count, width, centers=10, cluster_std=spread, random_state=1)[0]
        points = points.astype(np.float32 if width > 16 else float)  # as embeddings are
        db = project_with(graphs.path(count - 1), points)
        entries = {"nodeProperty": "p"} | config(points)
        peers = {"scikit-learn": lambda: peer(points)}
        bench.compare(work, name, lambda: db.run(query, c=entries), peers, check, target=1)


def agreement(key, least):
    def check(ours, peers):
        from sklearn.metrics import adjusted_rand_score

        score = adjusted_rand_score(column(ours, key), peers["scikit-learn"])
        assert score >= least
        return f"adjusted Rand {score:.3f}"

    return check


def kmeans(bench, count, width):
    """From the same centroids. scikit-learn assigns once more after its last round."""
    from sklearn.cluster import KMeans

    on_points(
        bench,
        "k-means",
        count,
        width,
        8.0,
        "CALL gds.kmeans.stream('g', $c) YIELD communityId",
        lambda points: KMeans(10, init=points[:10], max_iter=9, tol=0).fit(points).labels_,
        agreement("communityId", 0.99),
        lambda points: {"seedCentroids": points[:10].tolist(), "deltaThreshold": 0},
    )


def hdbscan(bench, count, width):
    from sklearn.cluster import HDBSCAN

    on_points(
        bench,
        "HDBSCAN",
        count,
        width,
        0.5,
        "CALL gds.hdbscan.stream('g', $c)",
        HDBSCAN(25, min_samples=11, n_jobs=-1, copy=True).fit_predict,
        agreement("label", 0.95),
        lambda points: {"minClusterSize": 25},
    )


def scipy_cut(adjacency):
    """The baseline: from each start, a random half of the nodes that would gain change sides."""
    random, cuts = np.random.default_rng(1), []
    for _ in range(STARTS):
        signs = random.choice([-1.0, 1.0], adjacency.shape[0])
        while (gaining := signs * (adjacency @ signs) > 0).any():
            signs[gaining & (random.random(len(signs)) < 0.5)] *= -1
        cuts.append((adjacency.nnz - signs @ (adjacency @ signs)) / 2)
    return max(cuts)


def max_cut(bench, graph):
    def peers():
        adjacency = graph.scipy()
        return {"SciPy": Own(scipy_cut, adjacency)}

    def check(ours, theirs):
        share = ours.value("cutCost")[0] / theirs["SciPy"]
        assert share > 0.99
        return f"{share:.3f} of the baseline's cut"

    query = "CALL gds.maxkcut.mutate('g', {mutateProperty: 'side'}) YIELD cutCost"
    bench.algorithm("max k-cut", graph, query, peers, check, target=1)


def cliques(bench, graph):
    def peers():
        network = graph.igraph()
        return {"igraph": lambda: np.bincount(list(map(len, network.cliques(min=3))))[3:]}

    def check(ours, theirs):
        assert ours.value("globalCount") == [theirs["igraph"].tolist()]

    query = "CALL gds.cliqueCounting.stats('g') YIELD globalCount"
    bench.algorithm("clique counting", graph, query, peers, check, target=1)


def scipy_celf(graph):
    """The baseline, for undirected graphs only: a cascade is a component of the live edges."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    random, count, rows = np.random.default_rng(1), graph.node_count, []
    for number in range(SIMULATIONS):
        live = random.random(len(graph.sources)) < CHANCE
        ends = graph.sources[live], graph.targets[live]
        world = sparse.coo_array((np.ones(live.sum()), ends), shape=(count, count))
        rows.append(connected_components(world, directed=False)[1] + number * count)
    components, total = np.array(rows), 0
    sizes = np.bincount(components.ravel())
    for _ in range(SEEDS):
        gains = sizes[components].sum(axis=0)
        total += gains.max()
        sizes[components[:, gains.argmax()]] = 0
    return total / SIMULATIONS


def celf(bench, graph):
    def check(ours, theirs):
        share = ours.value("totalSpread")[0] / theirs["SciPy"]
        assert 0.9 < share < 1.1
        return f"{share:.3f} of the baseline's spread"

    query = f"CALL gds.influenceMaximization.celf.stats('g', {{seedSetSize: {SEEDS}}})"
    bench.algorithm("CELF", graph, query, {"SciPy": Own(scipy_celf, graph)}, check, target=1)


def hits(bench, graph):
    def check(ours, theirs):
        assert np.corrcoef(column(ours, "hub"), theirs["igraph"])[0, 1] > 0.99

    query = "CALL gds.hits.stream('g', {hitsIterations: 60}) YIELD values RETURN values.hub AS hub"
    peers = {"igraph": graph.igraph(directed=True).hub_score}
    bench.algorithm("HITS", graph, query, peers, check, target=1, undirected=False)


def run(bench):
    for size in bench.scale / 10, bench.scale:
        for width in 2, 128:
            kmeans(bench, max(int(200_000 * size), 100), width)
        hdbscan(bench, max(int(20_000 * size), 500), 2)
        hdbscan(bench, max(int(5_000 * size), 500), 64)
        graph = graphs.lfr(300_000 * size)
        max_cut(bench, graph)
        celf(bench, graph)
        hits(bench, graph)
        cliques(bench, graphs.lfr(50_000 * size))
