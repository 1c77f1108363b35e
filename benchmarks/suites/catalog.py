"""Projecting, filtering and streaming, beside the peers' own ways to build a graph from arrays."""

import numpy as np
from scipy import sparse

from benchmarks import graphs
from benchmarks.harness import best_time

CYPHER = """
MATCH (a:N)-[r:R]->(b:N)
WITH gds.graph.project('new', a, b, {data}, {{undirectedRelationshipTypes: ['*']}}) AS g
RETURN g.relationshipCount
"""
WEIGHTS = "relationshipProperties: r {.w}"
NAMES = "sourceNodeLabels: labels(a), targetNodeLabels: labels(b), relationshipType: type(r)"
NATIVE = """
CALL gds.graph.project('new', {{N: {{properties: 'id'}}}}, {{R: {{properties: 'w', {options}}}}})
YIELD relationshipCount
"""
FILTER = "CALL gds.graph.filter('new', 'g', '{}', '{}') YIELD relationshipCount"
SAMPLE = "CALL gds.graph.sample.{}('new', 'g', {{randomSeed: 1}}) YIELD nodeCount"
STREAM = """
CALL gds.graph.relationshipProperty.stream('g', 'w') YIELD sourceNodeId, targetNodeId, propertyValue
RETURN count(sourceNodeId + targetNodeId + propertyValue)
"""


def scipy_matrix(graph):
    ends = np.r_[graph.sources, graph.targets], np.r_[graph.targets, graph.sources]
    shape = graph.node_count, graph.node_count
    return sparse.csr_array((np.tile(graph.weights, 2), ends), shape=shape).nnz


def networkit_graph(graph):
    import networkit

    ends = graph.sources.astype(np.uint64), graph.targets.astype(np.uint64)
    built = networkit.GraphFromCoo((graph.weights, ends), n=graph.node_count, weighted=True)
    return 2 * built.numberOfEdges()


def same_count(ours, theirs):
    assert set(theirs.values()) <= {ours}


def run(bench):
    graph = graphs.planted(int(10e6 * bench.scale))
    db, stored, half = graph.database, 2 * len(graph.sources), graph.node_count // 2

    def drop():
        db.run("CALL gds.graph.drop('new', false) YIELD graphName")

    def answer(query):
        return lambda: db.run(query).values()[0][0]

    native = NATIVE.format(options="orientation: 'UNDIRECTED'")
    peers = {"SciPy": lambda: scipy_matrix(graph), "NetworKit": lambda: networkit_graph(graph)}
    bench.compare("Native projection", graph.name, answer(native), peers, same_count, 2, drop)

    baseline, _ = best_time(answer(native), drop)
    drop()
    db.run(native.replace("'new'", "'g'"))
    inside = (graph.sources < half) & (graph.targets < half)
    sampled = round(graph.node_count * 0.15)
    summing = NATIVE.format(options="orientation: 'UNDIRECTED', aggregation: 'SUM'")
    for work, query, expected in (
        ("Native projection, summed", summing, stored),
        ("Cypher projection", CYPHER.format(data=f"{{{WEIGHTS}}}"), stored),
        ("Cypher projection, with names", CYPHER.format(data=f"{{{WEIGHTS}, {NAMES}}}"), stored),
        ("Filter nodes", FILTER.format(f"n.id < {half}", "*"), 2 * inside.sum()),
        ("Filter relationships", FILTER.format("*", "r.w > 5"), 2 * (graph.weights > 5).sum()),
        ("Sample, RWR", SAMPLE.format("rwr"), sampled),
        ("Sample, CNARW", SAMPLE.format("cnarw"), sampled),
        ("Stream relationships", STREAM, stored),
    ):
        if bench.wants(work, graph.name):
            best_time(answer(query), drop, repeats=1)
            seconds, count = best_time(answer(query), drop)
            assert count == expected
            note = f"{seconds / baseline:.1f}x the native projection"
            bench.record(work, graph.name, seconds, note=note)
    drop()
