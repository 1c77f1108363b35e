from collections import Counter

import numpy as np
import pytest

import minigds
from minigds.kernels.runtime.workers import Workers
from tests.graphs import Graph
from tests.procedures.gds.similarity.inputs import embed, project_planted, recovered

KITE = Graph(5, [(0, 1, 1.0), (1, 2, 2.0), (0, 2, 0.5), (1, 3, 3.0), (1, 4, 0.0)])


def walks(db, **config):
    query = "CALL gds.randomWalk.stream('g', $config) YIELD nodeIds"
    return [row[0] for row in db.run(query, config=config).values()]


@pytest.mark.parametrize(
    ("config", "odds"),
    [
        ({}, [1, 0, 1, 1, 1]),
        ({"returnFactor": 0.5, "inOutFactor": 4}, [2, 0, 1, 0.25, 0.25]),
        ({"relationshipWeightProperty": "w", "inOutFactor": 2}, [1, 0, 2, 1.5, 0]),
    ],
)
def test_the_second_step_follows_the_odds(db, config, odds):
    KITE.project(db, undirected=True)
    found = walks(db, sourceNodes=[0], walkLength=3, walksPerNode=20000, randomSeed=1, **config)
    ends = np.bincount([walk[2] for walk in found if walk[1] == 1], minlength=5)
    np.testing.assert_allclose(ends / ends.sum(), np.divide(odds, sum(odds)), atol=0.02)


def test_steps_that_are_all_unlikely_go_by_weight_alone(db):
    KITE.project(db)  # directed, so there is no way back, which is all that rejection would take
    config = {"returnFactor": 1e-9, "inOutFactor": 3, "relationshipWeightProperty": "w"}
    found = walks(db, sourceNodes=0, walkLength=9, walksPerNode=9000, randomSeed=1, **config)
    counts = Counter(map(tuple, found))
    expected = {(0, 2): 3000, (0, 1, 2): 2400, (0, 1, 3): 3600}
    assert counts == pytest.approx(expected, abs=200)


def test_only_a_seed_makes_walks_repeat_and_mutate_counts_them(db):
    KITE.project(db, undirected=True)
    assert walks(db) != walks(db)
    db.run("CALL gds.randomWalk.mutate('g', {randomSeed: 7, mutateProperty: 'v'})")
    stored = db.run("CALL gds.graph.nodeProperty.stream('g', 'v') YIELD propertyValue").values()
    assert np.ravel(stored).tolist() == np.bincount(np.ravel(walks(db, randomSeed=7))).tolist()


def test_endless_walks_stream_lazily_and_an_endless_one_is_refused(db):
    KITE.project(db, undirected=True)
    query = "CALL gds.randomWalk.stream('g', $c) YIELD path RETURN length(path) LIMIT 1"
    assert db.run(query, c={"walksPerNode": 2**62}).values() == [[79]]
    with pytest.raises(minigds.Error, match="over the memory limit"):
        db.run(query, c={"walkLength": 2**62})


def test_compiling_and_threads_change_nothing(db, monkeypatch):
    KITE.project(db, undirected=True)
    config = {
        "walkLength": 7,
        "inOutFactor": 30,
        "relationshipWeightProperty": "w",
        "randomSeed": 2,
    }
    training = {"embeddingDimension": 40, "positiveSamplingFactor": 0.05, "iterations": 2}
    results = []
    for compiled, concurrency in ((False, 1), (True, 4)):
        monkeypatch.setattr(Workers, "force_compiled", compiled)
        embedding = embed(db, "node2vec", **config, **training, concurrency=concurrency)
        results.append((walks(db, **config, concurrency=concurrency), embedding.tolist()))
    assert results[0] == results[1]


def test_node2vec_recovers_planted_groups_and_lowers_its_loss(db):
    project_planted(db)
    assert recovered(embed(db, "node2vec")) >= 0.9
    config = {"mutateProperty": "e", "iterations": 3, "embeddingDimension": 8, "walksPerNode": 1}
    losses = db.run("CALL gds.node2vec.mutate('g', $c)", c=config).single()["lossPerIteration"]
    assert len(losses) == 3 and losses[0] > 1.1 * losses[2] > 0
    with pytest.raises(minigds.Error, match="diverged"):
        embed(db, "node2vec", initialLearningRate=1e30, walksPerNode=1)


def test_without_relationships_there_are_no_walks(db):
    Graph(2, []).project(db)
    assert walks(db, relationshipWeightProperty="w") == []
    for initializer, spread in ("NORMALIZED", 0.5 / 128), ("UNIFORM", 1):  # as on the server
        start = embed(db, "node2vec", embeddingInitializer=initializer)
        assert [start.min(), start.max()] == pytest.approx([-spread, spread], rel=0.1)
