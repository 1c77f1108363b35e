import numpy as np
import pytest

import minigds
from minigds.kernels.runtime.workers import Workers
from tests.procedures.gds.similarity.inputs import (
    embed,
    project_planted,
    project_properties,
    recovered,
)


def test_it_recovers_planted_groups(db):
    project_planted(db)
    config = {"iterations": 2, "embeddingDensity": 256, "neighborInfluence": 4}
    config["generateFeatures"] = {"dimension": 2048, "densityLevel": 2}
    assert recovered(embed(db, "hashgnn", **config)) >= 0.9
    assert recovered(embed(db, "hashgnn", **config, outputDimension=128)) >= 0.9


def project_chain(db):
    db.run(
        "CREATE (:N {f: [1, 0, 0, 0]})-[:R]->(:N {f: [0, 1, 0, 0]})-[:S]->(:N {f: [0, 0, 1, 1]}), "
        "(:N {f: [0, 0, 0, 0]})"
    )
    db.run("CALL gds.graph.project('g', 'N', ['R', 'S'], {nodeProperties: 'f'})")


@pytest.mark.parametrize("heterogeneous", [False, True])
def test_features_travel_one_hop_a_round(db, both_ways, heterogeneous):
    project_chain(db)
    config = {"featureProperties": ["f"], "embeddingDensity": 100, "heterogeneous": heterogeneous}
    once = embed(db, "hashgnn", **config, iterations=1)
    assert once.tolist() == [[1, 1, 0, 0], [0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0]]
    assert embed(db, "hashgnn", **config, iterations=2)[0].tolist() == [1, 1, 1, 1]
    assert embed(db, "hashgnn", **config, iterations=2, neighborInfluence=0).sum() == 4


def test_compiling_and_threads_change_nothing(db, monkeypatch):
    project_chain(db)
    config = {"featureProperties": ["f"], "binarizeFeatures": {"dimension": 30}}
    results = []
    for compiled in (False, True):
        monkeypatch.setattr(Workers, "force_compiled", compiled)
        results.append(embed(db, "hashgnn", **config, iterations=2, embeddingDensity=5))
    assert (results[0] == results[1]).all() and np.isin(results[0].sum(1)[:3], range(1, 6)).all()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "either `featureProperties` or `generateFeatures`"),
        ({"featureProperties": ["p"]}, "only contain values 0 and 1"),
        ({"generateFeatures": {"dimension": 2, "densityLevel": 3}}, "may not exceed"),
        ({"generateFeatures": {"dimension": 2**50, "densityLevel": 1}}, "the limit is"),
        ({"featureProperties": ["p"], "binarizeFeatures": {}}, "parameter `dimension`"),
    ],
)
def test_refusals(db, config, message):
    project_properties(db, p=[1, 2])
    with pytest.raises(minigds.Error, match=message):
        embed(db, "hashgnn", iterations=1, embeddingDensity=1, **config)
