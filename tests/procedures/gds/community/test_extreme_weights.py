"""Methods that add weights up give the same answer at any scale, and refuse infinity."""

import math

import pytest

import minigds

SCORES = {
    "gds.modularity.stats": "modularity",
    "gds.conductance.stream": "conductance",
    "gds.louvain.stats": "modularity",
    "minigds.girvanNewman.stats": "modularity",
}
OWN = {
    "gds.modularity.stats": {"communityProperty": "side"},
    "gds.conductance.stream": {"communityProperty": "side"},
    "minigds.communityQuality.stats": {"communityProperty": "side"},
    "gds.fastRP.stream": {"embeddingDimension": 4},
    "gds.randomWalk.stream": {"randomSeed": 1, "walkLength": 9},
    "gds.node2vec.stream": {"embeddingDimension": 4},
    "gds.nodeSimilarity.stream": {"similarityMetric": "COSINE"},
    "gds.graph.sample.rwr": {},
}


def run(procedure, weight):
    """On two triangles and a bridge between them."""
    with minigds.connect() as db:
        db.run(
            "UNWIND [[0, 1], [1, 2], [0, 2], [2, 3], [3, 4], [4, 5], [3, 5]] AS e "
            "RETURN gds.graph.project('g', e[0], e[1], {sourceNodeProperties: {side: e[0] / 3}, "
            "targetNodeProperties: {side: e[1] / 3}, relationshipProperties: {w: $weight}}, "
            "{undirectedRelationshipTypes: ['*']})",
            weight=weight,
        )
        config = {"relationshipWeightProperty": "w"} | OWN.get(procedure, {})
        names = "'part', 'g'" if "sample" in procedure else "'g'"
        return db.run(f"CALL {procedure}({names}, $config)", config=config)


@pytest.mark.parametrize("procedure", SCORES)
@pytest.mark.parametrize("weight", [1e-320, 1e-170, 1.0, 1e170, 1e308])
def test_scale_makes_no_difference(procedure, weight):
    expected = {"modularity": 6 / 7 - 1 / 2, "conductance": 1 / 7}[SCORES[procedure]]
    assert run(procedure, weight).value(SCORES[procedure])[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("procedure", "column"),
    [("gds.randomWalk.stream", "nodeIds"), ("gds.nodeSimilarity.stream", "similarity")],
)
@pytest.mark.parametrize("power", [-1070, -300, 300, 1023])
def test_only_the_ratios_of_weights_count(procedure, column, power):
    assert run(procedure, 2.0**power).value(column) == run(procedure, 1.0).value(column)


@pytest.mark.parametrize("procedure", sorted({*SCORES, *OWN, "gds.maxkcut.stream"}))
def test_an_infinite_weight_is_named(procedure):
    with pytest.raises(minigds.Error, match="from node 0 to node 1 has an infinite `w`"):
        run(procedure, math.inf)


def test_sums_that_would_overflow_are_refused():
    with pytest.raises(minigds.Error, match="too large to add up"):
        run("minigds.communityQuality.stats", 1e308)


@pytest.mark.parametrize("name", ["pageRank", "eigenvector"])
def test_weights_too_small_to_divide_by_are_refused(db, name):
    db.run("RETURN gds.graph.project('g', 0, 1, {relationshipProperties: {w: 5e-324}})")
    with pytest.raises(minigds.Error, match="Scale them up"):
        db.run(f"CALL gds.{name}.stream('g', {{relationshipWeightProperty: 'w'}})")
