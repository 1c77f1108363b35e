"""The similarity and link prediction functions, and one-hot encoding, each at two sizes."""

import functools

import numpy as np

from benchmarks import graphs
from benchmarks.harness import Own
from benchmarks.suites.embeddings import column, matrix, project_with

PREDICTORS = {
    "adamicAdar": "AdamicAdarIndex",
    "resourceAllocation": "ResourceAllocationIndex",
    "commonNeighbors": "CommonNeighborsIndex",
    "totalNeighbors": "TotalNeighborsIndex",
    "preferentialAttachment": "PreferentialAttachmentIndex",
}


def same_scores(ours, peers):
    for scores in peers.values():
        np.testing.assert_allclose(column(ours, "s"), scores, 1e-5, 1e-6)


def vector_peers(name, points):
    from scipy.spatial.distance import cdist
    from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances

    probe = points[:1] + 1
    if name == "cosine":
        return {"scikit-learn": lambda: cosine_similarity(points, probe)[:, 0]}
    if name == "pearson":
        return {"SciPy": lambda: 1 - cdist(points, probe, "correlation")[:, 0]}
    finish = (lambda distances: 1 / (1 + distances)) if name == "euclidean" else np.asarray
    return {
        "scikit-learn": lambda: finish(euclidean_distances(points, probe)[:, 0]),
        "SciPy": lambda: finish(cdist(points, probe)[:, 0]),
    }


def set_peers(name, lists):
    def baseline():
        shared, size = np.isin(lists, lists[0] + 1).sum(1), lists.shape[1]
        return shared / (2 * size - shared if name == "jaccard" else size)

    return {"NumPy's isin": Own(baseline)}


def against_one(bench, graph, names, rows, peers):
    """Each node's list against one other."""
    for name in names:
        if bench.wants(work := f"gds.similarity.{name}", graph.name):
            query = f"MATCH (n:N) RETURN {work}(n.p, $probe) AS s"
            ours = functools.partial(
                project_with(graph, rows).run, query, probe=(rows[0] + 1).tolist()
            )
            bench.compare(work, graph.name, ours, peers(name, rows), same_scores, 1)


def link_prediction(bench, graph, name):
    """For the ends of every relationship."""

    def peers():
        import networkit

        network, index = graph.networkit(), getattr(networkit.linkprediction, PREDICTORS[name])
        pairs = list(zip(graph.sources.tolist(), graph.targets.tolist(), strict=True))
        return {"NetworKit": lambda: index(network).runOn(pairs)}

    def check(ours, results):
        assert np.isclose(column(ours, "s").sum(), sum(row[1] for row in results["NetworKit"]))

    work = f"gds.linkprediction.{name}"
    bench.algorithm(work, graph, f"MATCH (a)-->(b) RETURN {work}(a, b) AS s", peers, check, 1)


def same_community(bench, graph):
    """The baseline, too, lists the relationships from adjacency lists."""
    if bench.wants(work := "gds.linkprediction.sameCommunity", graph.name):
        db, groups, adjacency = graph.database, graph.groups, graph.scipy(directed=True)
        db.run("MATCH (n:N) SET n.community = $groups[id(n)]", groups=groups.tolist())

        def baseline():
            sources, targets = adjacency.nonzero()
            return (groups[sources] == groups[targets]).astype(float)

        def check(ours, peers):
            assert column(ours, "s").sum() == peers["NumPy"].sum()

        ours = functools.partial(db.run, f"MATCH (a)-->(b) RETURN {work}(a, b) AS s")
        bench.compare(work, graph.name, ours, {"NumPy": Own(baseline)}, check, 1)


def one_hot(bench, graph):
    def peer():
        from sklearn.preprocessing import label_binarize

        return label_binarize(np.arange(graph.node_count) % 16, classes=np.arange(16))

    bench.compare(
        "one-hot encoding",
        graph.name,
        lambda: graph.database.run(
            "UNWIND range(0, $n - 1) AS i RETURN gds.util.oneHotEncoding($all, [i % 16]) AS v",
            n=graph.node_count,
            all=list(range(16)),
        ),
        {"scikit-learn": peer},
        lambda ours, peers: np.testing.assert_array_equal(matrix(ours, "v"), *peers.values()),
        1,
    )


def run(bench):
    for edges in (100_000 * bench.scale, 1_000_000 * bench.scale):
        graph, random = graphs.lfr(edges), np.random.default_rng(1)
        points = random.normal(size=(graph.node_count, 128)).astype(np.float32)
        names = "cosine", "pearson", "euclidean", "euclideanDistance"
        against_one(bench, graph, names, points, vector_peers)
        lists = random.integers(20, size=(graph.node_count, 10)) + 20 * np.arange(10)
        against_one(bench, graph, ("jaccard", "overlap"), lists, set_peers)
        one_hot(bench, graph)
        graph = graphs.lfr(edges / 2)
        for name in PREDICTORS:
            link_prediction(bench, graph, name)
        same_community(bench, graph)
