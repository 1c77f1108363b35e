"""A call is refused by its estimate, so that must be near the peak that it really reaches."""

import tracemalloc

import numpy as np
import pytest

import minigds
from minigds.values.vectors import Lists, Primitives

COUNT = 12_000
FLOW = "sourceNodes: [0, 1], targetNodes: 6000, capacityProperty: 'w'"


@pytest.fixture(scope="module")
def ring():
    random = np.random.default_rng(1)
    points = random.normal(size=(100, 32))[np.arange(COUNT) % 100] + random.random((COUNT, 32))
    properties = {
        "number": Primitives(random.uniform(1, 9, COUNT)),
        "place": Lists.of_matrix(random.random((COUNT, 3))),
        "vector": Lists.of_matrix(points),
        "tags": Lists.of_matrix(random.integers(5000, size=(COUNT, 10))),
    }
    with minigds.connect() as db:
        db.run("UNWIND range(1, $count) AS i CREATE ()", count=COUNT)
        db.run(
            "MATCH (a) UNWIND [1, 7, 40, 110] AS step MATCH (b) WHERE id(b) = (id(a) + step) % $n "
            "CREATE (a)-[:R {w: 1.1 + id(a) * step % 17}]->(b)",
            n=COUNT,
        )
        with db.transaction() as transaction:
            for key, values in properties.items():
                transaction.graph.set_property("node_property", key, np.arange(COUNT), values)
        db.run(
            "CALL gds.graph.project('g', '*', {R: {properties: 'w', orientation: 'UNDIRECTED'}}, "
            "{nodeProperties: $keys})",
            keys=list(properties),
        )
        yield db


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("knn", "nodeProperties: 'number'"),
        ("knn", "nodeProperties: 'place', topK: 1"),
        ("knn", "nodeProperties: 'vector', topK: 1"),
        ("knn", "nodeProperties: {vector: 'PEARSON'}"),
        ("knn", "nodeProperties: {vector: 'EUCLIDEAN'}"),
        ("knn", "nodeProperties: 'tags', topK: 2"),
        ("knn", "nodeProperties: ['place', 'number']"),
        ("nodeSimilarity", "relationshipWeightProperty: 'w'"),
        ("fastRP", "embeddingDimension: 4, relationshipWeightProperty: 'w'"),
        ("fastRP", "embeddingDimension: 128"),
        ("maxFlow", FLOW),
        ("maxFlow", f"{FLOW}, nodeCapacityProperty: 'number'"),
        ("maxFlow.minCost", "sourceNodes: 0, targetNodes: 6000"),
    ],
)
def test_an_estimate_covers_the_peak(ring, name, config):
    arguments = f"('g', {{{config}}})"
    estimate = ring.run(f"CALL gds.{name}.stream.estimate{arguments}").single()["bytesMax"]
    ring.run(f"CALL gds.{name}.stream{arguments}")  # compiles
    tracemalloc.start()
    try:
        ring.run(f"CALL gds.{name}.stream{arguments}")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert estimate / 3 < peak < 1.1 * estimate
