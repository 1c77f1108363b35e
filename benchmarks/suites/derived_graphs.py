"""Both samplers, collapsePath and indexInverse, each at two sizes."""

import functools

import numpy as np

from benchmarks import graphs
from benchmarks.harness import Own

RATIO, RESTART, WALKERS = 0.15, 0.1, 256


def numpy_sample(adjacency, aware):
    """The baseline: walkers from one node advance together, and the nodes they see are induced.

    If `aware`, a step is taken less often the more neighbours its ends share.
    """
    random, degrees = np.random.default_rng(1), np.diff(adjacency.indptr)
    start, wanted = degrees.argmax(), round(len(degrees) * RATIO)
    here, seen, count = np.full(WALKERS, start), np.zeros(len(degrees), bool), 0
    while count < wanted:
        new = np.unique(here[~seen[here]])[: wanted - count]
        seen[new], count = True, count + len(new)
        picks = (random.random(WALKERS) * degrees[here]).astype(np.int64)
        there = adjacency.indices[adjacency.indptr[here] + picks]
        if aware:
            shared = adjacency[here].multiply(adjacency[there]).sum(1)
            odds = shared / np.minimum(degrees[here], degrees[there])
            there = np.where(random.random(WALKERS) < odds, here, there)
        here = np.where(random.random(WALKERS) < RESTART, start, there)
    return adjacency[seen][:, seen]


def sample(bench, graph, name):
    def ours():
        graph.database.run("CALL gds.graph.drop('sample', false) YIELD graphName")
        return graph.database.run(f"CALL gds.graph.sample.{name}('sample', 'g', {{randomSeed: 1}})")

    def check(result, peers):
        row, other = result.single(), peers["NumPy"]
        assert row["nodeCount"] == other.shape[0]
        return f"{row['relationshipCount']} relationships against {other.nnz}"

    if bench.wants(work := f"sample, {name.upper()}", graph.name):
        peer = functools.partial(numpy_sample, graph.scipy(weighted=True), name == "cnarw")
        bench.compare(work, graph.name, ours, {"NumPy": Own(peer)}, check, 1, graph.project)


def collapse_path(bench, graph):
    def peers():
        adjacency = graph.scipy(directed=True).astype(bool)
        return {"SciPy": lambda: (adjacency @ adjacency).sorted_indices()}

    def check(ours, theirs):
        assert ours.value("relationshipsWritten") == [theirs["SciPy"].nnz]

    query = (
        "CALL gds.collapsePath.mutate('g', {pathTemplates: [['R', 'R']], "
        "allowSelfLoops: true, mutateRelationshipType: 'TWO'})"
    )
    bench.algorithm("collapsePath", graph, query, peers, check, 1, undirected=False)


def index_inverse(bench, graph):
    def check(ours, theirs):
        assert ours.value("inputRelationships") == [theirs["SciPy"].nnz]

    bench.algorithm(
        "indexInverse",
        graph,
        "CALL gds.graph.relationships.indexInverse('g', {relationshipTypes: 'R'})",
        lambda: {"SciPy": graph.scipy(directed=True, weighted=True).tocsc},
        check,
        1,
        undirected=False,
    )


def run(bench):
    for edges in (100_000 * bench.scale, 1_000_000 * bench.scale):
        graph = graphs.lfr(edges)
        sample(bench, graph, "rwr")
        sample(bench, graph, "cnarw")
        collapse_path(bench, graph)
        index_inverse(bench, graph)
