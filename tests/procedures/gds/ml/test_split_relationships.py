import math

from hypothesis import given
from hypothesis import strategies as st

import minigds
from tests.graphs import graphs

TYPES = {"holdoutRelationshipType": "HELD", "remainingRelationshipType": "REST"}


def stored(db, name, key):
    query = (
        "CALL gds.graph.relationshipProperty.stream('g', $key, [$name]) "
        "YIELD sourceNodeId, targetNodeId, propertyValue"
    )
    return sorted(map(tuple, db.run(query, key=key, name=name).values()))


@given(graphs(min_nodes=1, max_nodes=30), st.booleans(), st.sampled_from([0, 1, 2.5, 1e30]))
def test_the_parts_add_up_and_negatives_are_no_relationships(graph, undirected, ratio):
    config = {
        "holdoutFraction": 0.4,
        "negativeSamplingRatio": ratio,
        "relationshipWeightProperty": "w",
    }
    with minigds.connect() as db:
        graph.project(db, undirected=undirected)
        db.run("CALL gds.splitRelationships.mutate('g', $c)", c=TYPES | config)
        whole, rest, held = (
            stored(db, "R", "w"),
            stored(db, "REST", "w"),
            stored(db, "HELD", "label"),
        )
    pair = frozenset if undirected else tuple
    drawn = [row for row in whole if not undirected or row[0] != row[1]]
    pairs = {pair(row[:2]) for row in drawn}
    positive, negative = ({pair(row[:2]) for row in held if row[2] == label} for label in (1, 0))
    remaining, count = (
        {pair(row[:2]) for row in rest},
        math.ceil(int(0.4 * len(drawn)) / (1 + undirected)),
    )
    assert positive | remaining == pairs and len(positive) <= count
    if len(drawn) == len(pairs) * (1 + undirected):  # nothing is parallel
        assert len(positive) >= int(0.4 * len(drawn)) // (1 + undirected)
        assert rest == [row for row in drawn if pair(row[:2]) not in positive]
    assert not negative & pairs and len(negative) <= (ratio * count if count else 0)


def test_labels_and_other_types_limit_the_pairs(db):
    db.run("CREATE (x:B), (y:B), (z:B), (a:A), (x)-[:R]->(a), (a)-[:T]->(y), (y)-[:R]->(z)")
    db.run("CALL gds.graph.project('g', ['A', 'B'], {R: {orientation: 'UNDIRECTED'}, T: {}})")
    config = {"holdoutFraction": 1, "negativeSamplingRatio": 9, "relationshipTypes": ["R"]}
    config |= {
        "sourceNodeLabels": ["A"],
        "targetNodeLabels": ["B"],
        "nonNegativeRelationshipTypes": ["T"],
    }
    db.run("CALL gds.splitRelationships.mutate('g', $c)", c=TYPES | config)
    assert stored(db, "HELD", "label") == [(3, 0, 1.0), (3, 2, 0.0)]
