import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy.spatial import distance

import minigds
from tests.graphs import graphs

MEASURES = {
    "cosine": lambda a, b: 1 - distance.cosine(a, b),
    "pearson": lambda a, b: 1 - distance.correlation(a, b),
    "euclideanDistance": distance.euclidean,
    "euclidean": lambda a, b: 1 / (1 + distance.euclidean(a, b)),
}
PREDICTORS = {
    "adamicAdar": nx.adamic_adar_index,
    "resourceAllocation": nx.resource_allocation_index,
    "preferentialAttachment": nx.preferential_attachment,
    "commonNeighbors": lambda g, pairs: [(len({*g[a]} & {*g[b]}),) for a, b in pairs],
    "totalNeighbors": lambda g, pairs: [(len({*g[a]} | {*g[b]}),) for a, b in pairs],
}


@pytest.mark.parametrize("name", MEASURES)
def test_vector_functions_match_scipy_on_one_row_and_on_many(db, name):
    rows = np.random.default_rng(1).normal(size=(60, 37)).tolist()
    query = f"UNWIND $rows AS row RETURN gds.similarity.{name}(row, $first)"
    many = db.run(query, rows=rows, first=rows[0]).values()
    assert many == [db.run(query, rows=[row], first=rows[0]).values()[0] for row in rows]
    expected = [[MEASURES[name](row, rows[0])] for row in rows]
    np.testing.assert_allclose(many, expected, atol=1e-12)


@given(graphs(min_nodes=2, simple=True))
def test_link_predictors_match_networkx(both_ways, graph):
    network = graph.networkx(nx.Graph)
    pairs = [(a, b) for a in network for b in network if a != b]
    with minigds.connect() as db:
        graph.project(db)
        for name, predict in PREDICTORS.items():
            rows = db.run(
                f"MATCH (a), (b) WHERE a <> b RETURN gds.linkprediction.{name}(a, b) "
                "ORDER BY id(a), id(b)"
            )
            for (actual,), expected in zip(rows.values(), predict(network, pairs), strict=True):
                assert type(actual) is float and math.isclose(actual, expected[-1]), name


def test_one_hot_encoding_of_many_rows(db):
    available = ["a", 1, "b", "a", None]
    for selections in ([["a"], [], ["b", "c", "b"]], [[1.0], [2.5], []], [[True], [False], []]):
        query = "UNWIND $rows AS row RETURN gds.util.oneHotEncoding($available, row)"
        one_by_one = [
            db.run(query, available=available, rows=[row]).single()[0] for row in selections
        ]
        assert db.run(query, available=available, rows=selections * 20).value() == one_by_one * 20
    assert one_by_one[0] == [0] * 5


@pytest.mark.parametrize("unit", [1, 10**17, 0.5])
@pytest.mark.parametrize("sides", ["a, b", "a, $one", "$one, b"])
def test_set_functions_on_many_rows(db, unit, sides):
    random = np.random.default_rng(1)
    lists = [
        (random.integers(-4, 4, size) * unit).tolist() for size in random.integers(6, size=200)
    ]
    pairs, one = list(zip(lists[::2], lists[1::2], strict=True)), [unit, unit, 0 * unit]
    rows = db.run(
        "UNWIND $pairs AS pair WITH pair[0] AS a, pair[1] AS b "
        f"RETURN gds.similarity.jaccard({sides}), gds.similarity.overlap({sides})",
        pairs=[list(pair) for pair in pairs],
        one=one,
    )
    for (jaccard, overlap), (a, b) in zip(rows.values(), pairs, strict=True):
        a, b = (Counter({"a": a, "b": b}.get(side, one)) for side in sides.split(", "))
        assert jaccard == ((a & b).total() / (a | b).total() if a or b else 1)
        assert overlap == len(a & b) / max(min(a.total(), b.total()), 1)


@pytest.mark.parametrize("other", ["a", "[x IN a | x * 1]"])
def test_nan_is_never_a_shared_value(db, other):
    query = f"gds.similarity.jaccard(a, {other}), gds.similarity.overlap(a, {other})"
    assert db.run(f"WITH $a AS a RETURN {query}", a=[1.0, math.nan]).values() == [[1 / 3, 1 / 2]]


@pytest.mark.parametrize("values", [[1, 2, None], ["a", "b", None], [1, 1.0, "1", [1]], [None]])
def test_same_community_of_many_rows(db, values):
    values = values * 8
    db.run("UNWIND $values AS v CREATE ({community: v, other: 1})", values=values)
    rows = db.run(
        "MATCH (a), (b) RETURN gds.linkprediction.sameCommunity(a, b), "
        "gds.linkprediction.sameCommunity(a, CASE WHEN id(b) > 0 THEN b END, 'other')"
    )
    assert rows.values() == [
        [float(a is not None and a == b), 1.0 if place else None]
        for a in values
        for place, b in enumerate(values)
    ]
