import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import minigds
from tests.graphs import Graph, graphs
from tests.procedures.gds.similarity.inputs import (
    embed,
    project_planted,
    project_properties,
    recovered,
)

# MATCH promises no order, but that of the nodes decides the last digit of a sum.
IN_NEO4J_ORDER = "WITH * ORDER BY id(source), id(r) DESC "
PROJECT = "RETURN gds.graph.project"


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-30)


@given(graphs(min_nodes=1))
def test_it_follows_its_definition(both_ways, graph):
    with minigds.connect() as db:
        graph.project(db)
        config = {"embeddingDimension": 30, "relationshipWeightProperty": "w"}
        signs = np.sign(embed(db, "fastRP", **config, iterationWeights=[], nodeSelfInfluence=1))
        config |= {"nodeSelfInfluence": 0.5, "normalizationStrength": -1}
        actual = embed(db, "fastRP", **config, iterationWeights=[2, 0, 1, 0.25])
    network = graph.networkx()
    degrees = np.array([[max(degree, 1)] for _, degree in network.out_degree])
    vectors = signs / degrees
    expected = 0.5 * unit(vectors)
    for weight in (2, 0, 1, 0.25):
        vectors = nx.to_numpy_array(network) @ vectors / degrees
        expected += weight * unit(vectors)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_it_recovers_planted_groups_at_any_concurrency(db):
    project_planted(db)
    embedding = embed(db, "fastRP", embeddingDimension=128)
    assert recovered(embedding) >= 0.9
    assert (embedding == embed(db, "fastRP", embeddingDimension=128, concurrency=1)).all()
    assert (embedding != embed(db, "fastRP", embeddingDimension=128, randomSeed=1)).any()


def test_first_vectors_are_sparse_and_the_same_compiled_or_not(db, monkeypatch):
    Graph(3, [(0, 1, 1.0)]).project(db)
    config = {"embeddingDimension": 3001, "iterationWeights": [1], "nodeSelfInfluence": 1}
    monkeypatch.setattr("minigds.kernels.runtime.workers.Workers.force_compiled", False)
    embedding = embed(db, "fastRP", **config)
    monkeypatch.setattr("minigds.kernels.runtime.workers.Workers.force_compiled", True)
    assert (embedding == embed(db, "fastRP", **config)).all()
    shares = np.unique(np.sign(embedding[1:]), return_counts=True)[1] / 6002
    np.testing.assert_allclose(shares, [1 / 6, 2 / 3, 1 / 6], atol=0.02)


def test_features_are_projected_linearly(db):
    project_properties(db, p=[[1.0, 2.0], [2.0, 4.0], [2.0, -1.0]])
    config = {"featureProperties": ["p"], "propertyRatio": 1, "nodeSelfInfluence": 1}
    a, b, c = embed(db, "fastRP", embeddingDimension=2000, **config)
    assert a @ b == pytest.approx(1, abs=1e-5) and abs(a @ c) < 0.1


def test_the_chain_keeps_float32_and_finds_the_groups(db):
    project_planted(db)
    db.run("CALL gds.fastRP.mutate('g', {embeddingDimension: 64, mutateProperty: 'e'})")
    db.run("CALL gds.fastRP.write('g', {embeddingDimension: 64, writeProperty: 'e'})")
    for query in (
        "CALL gds.fastRP.stream('g', {embeddingDimension: 64}) YIELD embedding AS e RETURN e",
        "MATCH (n) RETURN n.e AS e",
    ):
        assert db.run(query).to_df()["e"][0].dtype == np.float32
    db.run(
        "CALL gds.knn.mutate('g', {nodeProperties: 'e', mutateRelationshipType: 'S', "
        "mutateProperty: 's'})"
    )
    louvain = "CALL gds.louvain.stream('g', {relationshipTypes: ['S']}) YIELD nodeId, communityId"
    rows = db.run(louvain).values()
    assert len({(row[0] // 60, row[1]) for row in rows}) == len({row[1] for row in rows}) == 4


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"embeddingDimension": 2**40, "sudo": True}, "the limit is 1048576"),
        ({"iterationWeights": []}, "`nodeSelfInfluence` must not be 0"),
        ({"iterationWeights": [float("nan")]}, "must be finite"),
        ({"propertyRatio": 0.5}, "`featureProperties` may not be empty"),
        ({"featureProperties": ["gap"]}, "Node 1 has no value for `gap`"),
        ({"featureProperties": ["big"], "propertyRatio": 1, "nodeSelfInfluence": 1}, "overflowed"),
    ],
)
def test_refusals(db, config, message):
    project_properties(db, gap=[1.0, None], big=[1e300, 1.0])
    with pytest.raises(minigds.Error, match=message):
        embed(db, "fastRP", **{"embeddingDimension": 16} | config)


def printed(rows):
    """The manual shows ten decimals."""
    return sorted(json.loads(json.dumps(rows), parse_float=lambda text: round(float(text), 10)))


@pytest.mark.parametrize(
    ("page", "order"), [("fastrp", ""), ("fastrp-knn-example", IN_NEO4J_ORDER)]
)
def test_the_manuals_examples_give_their_printed_numbers(shared, page, order):
    for case in json.loads((shared / "conformance" / "gds-manual" / f"{page}.json").read_text()):
        if not case["rows"] or "estimate" in case["query"]:
            continue
        with minigds.connect() as db:
            for statement in case["setup"]:
                db.run(statement.replace(PROJECT, order + PROJECT))
            rows = db.run(case["query"]).values()
        assert printed(rows) == printed(case["rows"]), case["id"]
