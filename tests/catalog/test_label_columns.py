"""`labels()` and `type()` on many rows, which a Cypher projection calls for each relationship."""

import pytest


@pytest.mark.parametrize("every", [1, 3])
def test_labels_and_types_of_many_rows(db, every):
    db.run("UNWIND range(0, 2999) AS i CREATE (:A {i: i})")
    db.run("MATCH (n) WHERE n.i % $every = 0 SET n:B CREATE (n)-[:R]->(n)", every=every)
    db.run("MATCH (n) WHERE n.i % $every = 1 REMOVE n:A CREATE (n)-[:S]->(n)", every=every)
    rows = db.run("MATCH (n) OPTIONAL MATCH (n)-[r]->(m) RETURN labels(n), labels(m), type(r)")
    kinds = [[["A", "B"], ["A", "B"], "R"], [[], [], "S"], [["A"], None, None]]
    assert rows.values() == [kinds[i % every] for i in range(3000)]
