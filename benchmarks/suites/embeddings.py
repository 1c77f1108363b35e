"""Embeddings, walks and features, each at two sizes, and the chain FastRP, KNN, Louvain."""

import concurrent.futures
import functools
import multiprocessing
import re
import time
from pathlib import Path

import numpy as np

from benchmarks import graphs
from benchmarks.harness import Own
from minigds.values.vectors import Lists

WIDTH = 128
CHAIN = {
    "project": "CALL gds.graph.project('g', 'N', {R: {orientation: 'UNDIRECTED'}})",
    "FastRP": "CALL gds.fastRP.mutate('g', {embeddingDimension: 128, mutateProperty: 'e'})",
    "KNN": "CALL gds.knn.mutate('g', {nodeProperties: 'e', topK: 10, "
    "mutateRelationshipType: 'SIMILAR', mutateProperty: 'score'})",
    "Louvain": "CALL gds.louvain.stream('g', {relationshipTypes: ['SIMILAR'], "
    "relationshipWeightProperty: 'score'}) YIELD communityId",
}


def column(result, name):
    return result.to_arrow()[name].to_numpy()


def matrix(result, name):
    lists = result.to_arrow()[name].combine_chunks()
    return lists.flatten().to_numpy().reshape(len(lists), -1)


def project_with(graph, points):
    """The nodes alone, as `g`, with a row of the matrix as each one's `p`."""
    db = graph.database
    with db.transaction() as transaction:
        nodes = np.arange(graph.node_count)
        transaction.graph.set_property("node_property", "p", nodes, Lists.of_matrix(points))
    db.run("CALL gds.graph.drop('g', false) YIELD graphName")
    db.run("CALL gds.graph.project('g', 'N', '*', {nodeProperties: 'p'})")
    return db


def fast_rp(graph):
    graph.project()
    query = "CALL gds.fastRP.stream('g', {embeddingDimension: $width})"
    return matrix(graph.database.run(query, width=WIDTH), "embedding")


def purity(embedding, graph):
    """For a sample of the nodes, how often the nearest other node is of the same planted group."""
    unit = embedding / np.linalg.norm(embedding, axis=1, keepdims=True).clip(1e-30)
    sample = np.arange(0, len(unit), max(len(unit) // 300, 1))
    scores = unit[sample] @ unit.T
    scores[np.arange(len(sample)), sample] = -1
    return (graph.groups[scores.argmax(1)] == graph.groups[sample]).mean()


def embedding(bench, work, graph, call, name, peer, target, kind=Own):
    """`peer` is a function of the adjacency matrix: our own baseline, unless `kind` differs."""

    def check(ours, peers):
        own, other = purity(matrix(ours, "embedding"), graph), purity(peers[name], graph)
        assert own >= other - 0.08, (own, other)
        return f"nearest node in the same group: {own:.2f}, peer {other:.2f}"

    def peers():
        return {name: kind(peer, graph.scipy().astype(np.float32))}

    bench.algorithm(work, graph, f"CALL gds.{call}", peers, check, target)


def scipy_fast_rp(adjacency):
    draws = np.random.default_rng(1).integers(6, size=(adjacency.shape[0], WIDTH), dtype=np.int8)
    vectors = (draws == 0).astype(np.float32) - (draws == 1)
    total, shares = np.zeros_like(vectors), 1 / adjacency.sum(1).clip(1)[:, None]
    for weight in (0, 1, 1):
        vectors = adjacency @ vectors
        vectors *= shares
        if weight:
            total += vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1e-30)[:, None]
    return total


def numpy_walks(adjacency, per_node=10, length=80):
    """All the walks advance together."""
    random, degrees = np.random.default_rng(1), np.diff(adjacency.indptr)
    steps = [np.tile(np.flatnonzero(degrees), per_node)]
    for _ in range(length - 1):
        picks = (random.random(len(steps[0])) * degrees[steps[-1]]).astype(np.int64)
        steps.append(adjacency.indices[adjacency.indptr[steps[-1]] + picks])
    return np.column_stack(steps)


def gensim_node2vec(adjacency):
    """Its window of 8 is cut at random, to 4.5 nodes a side: as many pairs as ours has.

    It starts near zero, as ours does with the UNIFORM initializer.
    """
    from gensim.models import Word2Vec

    walks = numpy_walks(adjacency, 5, 40).tolist()
    model = Word2Vec(walks, vector_size=WIDTH, window=8, sg=1, min_count=1, epochs=1, workers=2)
    vectors = np.zeros((adjacency.shape[0], WIDTH), np.float32)
    vectors[model.wv.index_to_key] = model.wv.vectors
    return vectors


def numpy_hash_gnn(adjacency, width=256, density=32):
    """With the same odds for a neighbour's feature as ours, on a graph with no isolated node."""
    random, count = np.random.default_rng(1), adjacency.shape[0]
    nodes, bits = np.arange(count), np.zeros((count, width), bool)
    bits[nodes[:, None], random.integers(width, size=(count, 2))] = True
    for _ in range(2):
        rows, features = np.nonzero(bits)
        starts, bits = rows.searchsorted(nodes), np.zeros_like(bits)
        for _ in range(density):
            hashes = random.exponential(size=2 * width)
            hashes[width:] *= adjacency.nnz / len(rows)
            order, shuffle = hashes.argsort(), random.permutation(width)
            ranks = order.argsort()
            offers = ranks[width + shuffle.argsort()][
                np.minimum.reduceat(shuffle[features], starts)
            ]
            offered = np.minimum.reduceat(offers[adjacency.indices], adjacency.indptr[:-1])
            own = np.minimum.reduceat(ranks[features], starts)
            bits[nodes, order[np.minimum(own, offered)] % width] = True
    return bits.astype(np.float32)


def random_walks(bench, graph):
    def check(ours, peers):
        visits = [np.bincount(w.ravel()) for w in (matrix(ours, "nodeIds"), peers["NumPy"])]
        assert visits[0].sum() == visits[1].sum() and np.corrcoef(*visits)[0, 1] > 0.99

    query = "CALL gds.randomWalk.stream('g') YIELD nodeIds"
    bench.algorithm(
        "random walks",
        graph,
        query,
        lambda: {"NumPy": Own(numpy_walks, graph.scipy())},
        check,
        1,
    )


def scale_properties(bench, graph):
    if bench.wants("scaleProperties", graph.name):
        from sklearn.preprocessing import StandardScaler

        points = np.random.default_rng(1).normal(size=(graph.node_count, 32))
        db = project_with(graph, points)
        query = "CALL gds.scaleProperties.stream('g', {nodeProperties: 'p', scaler: 'StdScore'})"

        def check(ours, peers):
            np.testing.assert_allclose(matrix(ours, "scaledProperty"), *peers.values(), atol=1e-9)

        peers = {"scikit-learn": lambda: StandardScaler().fit_transform(points)}
        bench.compare("scaleProperties", graph.name, lambda: db.run(query), peers, check, 1)


def scipy_split(adjacency):
    from scipy import sparse

    random, upper = np.random.default_rng(1), sparse.triu(adjacency, format="coo")
    held, rest = np.split(random.permutation(upper.nnz), [upper.nnz // 5])
    drawn = np.sort(random.integers(upper.shape[0], size=(2, 2 * len(held))), axis=0)
    drawn = drawn[:, (adjacency[drawn[0], drawn[1]] == 0) & (drawn[0] != drawn[1])]
    firsts = np.sort(np.unique(drawn[0] * upper.shape[0] + drawn[1], return_index=True)[1])
    ends = np.array(upper.coords)
    holdout = np.hstack((ends[:, held], drawn[:, firsts[: len(held)]]))
    parts = holdout, np.hstack((ends[:, rest], ends[::-1, rest]))
    return [sparse.csr_array((np.ones(part.shape[1]), part), upper.shape) for part in parts]


def split_relationships(bench, graph):
    def check(ours, peers):
        assert ours.single()["relationshipsWritten"] == sum(part.nnz for part in peers["SciPy"])

    bench.algorithm(
        "splitRelationships",
        graph,
        "CALL gds.splitRelationships.mutate('g', {holdoutFraction: 0.2, negativeSamplingRatio: 1, "
        "holdoutRelationshipType: 'HELD', remainingRelationshipType: 'REST'})",
        lambda: {"SciPy": Own(scipy_split, graph.scipy())},
        check,
        1,
    )


def run_chain(edges):
    """In a process of its own, whose peak memory includes the database."""
    graph, seconds = graphs.planted(edges), {}
    db, groups = graph.database, graph.groups
    del graph
    for step, query in CHAIN.items():
        started = time.perf_counter()
        result = db.run(query)
        seconds[step] = time.perf_counter() - started
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    return seconds, peak, groups, column(result, "communityId")


def chain(bench):
    from sklearn.metrics import normalized_mutual_info_score

    edges = int(10_000_000 * bench.scale)
    name = graphs.planted(edges).name
    for size in (200_000, edges):  # the first run compiles
        with concurrent.futures.ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as pool:
            seconds, peak, groups, found = pool.submit(run_chain, size).result()
    assert peak < 4e9 * max(bench.scale, 1)
    steps = ", ".join(f"{step} {taken:.1f} s" for step, taken in seconds.items())
    note = (
        f"{steps}; peak {peak / 1e9:.2f} GB; NMI {normalized_mutual_info_score(groups, found):.2f}"
    )
    bench.record("chain: FastRP, KNN, Louvain", name, sum(seconds.values()), note=note)


def run(bench):
    for edges in (200_000 * bench.scale, 2_000_000 * bench.scale):
        graph, smaller = graphs.lfr(edges), graphs.lfr(edges / 10)
        call = f"fastRP.stream('g', {{embeddingDimension: {WIDTH}}})"
        embedding(bench, "FastRP", graph, call, "SciPy", scipy_fast_rp, 2)
        call = (
            "hashgnn.stream('g', {iterations: 2, embeddingDensity: 32, "
            "generateFeatures: {dimension: 256, densityLevel: 2}})"
        )
        embedding(bench, "HashGNN", graph, call, "NumPy", numpy_hash_gnn, 1)
        random_walks(bench, smaller)
        scale_properties(bench, graph)
        split_relationships(bench, graph)
    if bench.wants("chain: FastRP, KNN, Louvain"):
        chain(bench)
    call = (
        "node2vec.stream('g', {walksPerNode: 5, walkLength: 40, embeddingInitializer: 'UNIFORM'})"
    )
    for edges in (5_000 * bench.scale, 50_000 * bench.scale):  # last, as gensim is slow
        embedding(
            bench,
            "Node2Vec",
            graphs.lfr(edges),
            call,
            "gensim",
            gensim_node2vec,
            1,
            functools.partial,
        )
