"""Node similarity and KNN, each at two sizes."""

import functools

import numpy as np

from benchmarks import graphs
from benchmarks.harness import Own
from benchmarks.suites.embeddings import column, fast_rp, project_with

TOP = 10
CHECKED = 500  # the nodes whose neighbours are compared with the true ones


def scipy_jaccard(adjacency, rows):
    """The baseline: a sparse product in blocks of rows, and the best ten scores of each row."""
    degrees, transposed, best = np.diff(adjacency.indptr), adjacency.T.tocsr(), []
    for start in range(0, len(rows), 2000):
        block = rows[start : start + 2000]
        shared = adjacency[block] @ transposed
        own = np.repeat(block, np.diff(shared.indptr))
        scores = shared.data / (degrees[own] + degrees[shared.indices] - shared.data)
        scores[own == shared.indices] = 0
        for row in np.split(scores, shared.indptr[1:-1]):
            best.append(np.partition(row, -TOP)[-TOP:] if len(row) > TOP else row)
    return np.concatenate(best)


def node_similarity(bench, graph, undirected, filtered=False):
    rows = np.arange(0, graph.node_count, 10 if filtered else 1)

    def check(ours, peers):
        assert np.isclose(column(ours, "similarity").sum(), peers["SciPy"].sum())

    bench.algorithm(
        "node similarity" + ", filtered" * filtered,
        graph,
        f"CALL gds.nodeSimilarity{'.filtered' * filtered}.stream('g', $config)",
        lambda: {"SciPy": Own(scipy_jaccard, graph.scipy(not undirected), rows)},
        check,
        2,
        undirected,
        config={"sourceNodeFilter": rows.tolist()} if filtered else {},
    )


def recall(points, sources, targets, found, cosine=True):
    """`found` has a row of nodes for each source."""
    from scipy.spatial.distance import cdist

    rows = np.random.default_rng(1).permutation(len(sources))[:CHECKED]
    points = points.astype(float)
    if cosine:
        distances = -points[sources[rows]] @ points.T
    else:
        distances = cdist(points[sources[rows]], points)
    distances[np.arange(len(rows)), sources[rows]] = np.inf
    bars = np.partition(distances[:, targets], TOP - 1)[:, TOP - 1 : TOP]
    return (np.take_along_axis(distances, found[rows], 1) <= bars + 1e-7).sum() / (len(rows) * TOP)


def knn(bench, work, graph, points, metric, peers, step=1, target=2):
    """With a `step`, only every so-manieth node is a target."""
    if not bench.wants(work, graph.name):
        return
    points = points()
    nodes = np.arange(len(points))
    db = project_with(graph, points)
    config = {"nodeProperties": {"p": metric}}
    if step > 1:
        config["targetNodeFilter"] = nodes[::step].tolist()

    def check(ours, results):
        found = {"minigds": column(ours, "node2").reshape(-1, TOP), **results}
        recalls = {
            name: recall(points, nodes, nodes[::step], rows, metric == "COSINE")
            for name, rows in found.items()
        }
        assert recalls["minigds"] >= 0.95
        return "recall: " + ", ".join(f"{name} {share:.3f}" for name, share in recalls.items())

    bench.compare(
        work,
        graph.name,
        lambda: db.run(f"CALL gds.knn{'.filtered' * (step > 1)}.stream('g', $c)", c=config),
        {name: functools.partial(peer, points, step) for name, peer in peers.items()},
        check,
        target,
    )


def scikit_learn(points, step):
    """Exact. On unit vectors its Euclidean search, the quickest, gives the cosine's order."""
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=TOP + 1, n_jobs=-1).fit(points[::step])
    found = index.kneighbors(points, return_distance=False) * step
    others = np.argsort(found == np.arange(len(points))[:, None], kind="stable")
    return np.take_along_axis(found, others[:, :TOP], 1)


def pynndescent(points, step):
    """With 20 neighbours, as with 11 its recall is under 0.95."""
    from pynndescent import NNDescent

    return NNDescent(points, n_neighbors=20, n_jobs=-1).neighbor_graph[0][:, 1 : TOP + 1]


def unit_embedding(graph):
    embedding = fast_rp(graph)
    return embedding / np.linalg.norm(embedding, axis=1, keepdims=True).clip(1e-30)


def knn_of_mixed(bench, graph, work, properties):
    """The baseline scores every pair. `tags` is a list of integers, and `x` and `y` are numbers."""
    if not bench.wants(work, graph.name):
        return
    random, count, db = np.random.default_rng(1), graph.node_count, graph.database
    tags, (x, y) = (
        random.integers(20, size=(count, 5)) + 20 * np.arange(5),
        random.random((2, count)),
    )
    db.run(
        "MATCH (n:N) SET n.tags = $tags[id(n)], n.x = $x[id(n)], n.y = $y[id(n)]",
        tags=tags.tolist(),
        x=x.tolist(),
        y=y.tolist(),
    )
    db.run("CALL gds.graph.drop('g', false) YIELD graphName")
    db.run("CALL gds.graph.project('g', 'N', '*', {nodeProperties: $keys})", keys=properties)

    def peer():
        held, total = np.eye(100, dtype=np.float32)[tags].sum(1), 0.0
        for rows in np.array_split(np.arange(count), count // 100 + 1):
            if properties == ["tags"]:
                shared = held[rows] @ held.T
                scores = shared / (10 - shared)
            else:
                scores = sum(0.5 / (1 + np.abs(v[rows, None] - v)) for v in (x, y))
            scores[np.arange(len(rows)), rows] = 0
            total += np.partition(scores, -TOP)[:, -TOP:].sum(dtype=float)
        return total

    def check(ours, peers):
        assert np.isclose(column(ours, "similarity").sum(), peers["NumPy"], rtol=1e-3)

    query = "CALL gds.knn.stream('g', {nodeProperties: $keys})"
    bench.compare(
        work, graph.name, lambda: db.run(query, keys=properties), {"NumPy": Own(peer)}, check, 2
    )


def run(bench):
    exact, embedded = {"scikit-learn": scikit_learn}, []
    for edges in (100_000 * bench.scale, 1_000_000 * bench.scale):
        graph = graphs.lfr(edges)
        node_similarity(bench, graph, undirected=True)
        node_similarity(bench, graph, undirected=True, filtered=True)
        node_similarity(bench, graphs.bipartite(edges), undirected=False)
        embedding = functools.cache(functools.partial(unit_embedding, graph))
        embedded.append((graph, embedding))
        knn(bench, "KNN, filtered", graph, embedding, "COSINE", exact, step=5)
        for work, width in (("KNN, 1 number", 1), ("KNN, 3 floats", 3)):
            points = functools.partial(np.random.default_rng(1).random, (graph.node_count, width))
            knn(bench, work, graph, points, "EUCLIDEAN", exact)
        knn_of_mixed(bench, graphs.lfr(edges / 10), "KNN, integer lists", ["tags"])
        knn_of_mixed(bench, graphs.lfr(edges / 10), "KNN, 2 properties", ["x", "y"])
    for graph, embedding in embedded:  # last, as pynndescent takes long to compile
        peers = {"pynndescent": pynndescent} | (exact if graph.node_count <= 30_000 else {})
        if bench.with_peers and bench.wants("KNN, 128 floats", graph.name):
            pynndescent(embedding()[:1000], 1)  # compiles it
        knn(bench, "KNN, 128 floats", graph, embedding, "COSINE", peers)
