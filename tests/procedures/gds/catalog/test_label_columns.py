"""`labels()` and `type()` on many rows, which a Cypher projection calls for each relationship."""

import pytest

from minigds.values.concat import concat
from minigds.values.vectors import Constant


@pytest.mark.parametrize("every", [1, 3])
def test_labels_and_types_of_many_rows(db, every):
    db.run("UNWIND range(0, 2999) AS i CREATE (:A {i: i})")
    db.run("MATCH (n) WHERE n.i % $every = 0 SET n:B CREATE (n)-[:R]->(n)", every=every)
    db.run("MATCH (n) WHERE n.i % $every = 1 REMOVE n:A CREATE (n)-[:S]->(n)", every=every)
    rows = db.run("MATCH (n) OPTIONAL MATCH (n)-[r]->(m) RETURN labels(n), labels(m), type(r)")
    kinds = [[["A", "B"], ["A", "B"], "R"], [[], [], "S"], [["A"], None, None]]
    assert rows.values() == [kinds[i % every] for i in range(3000)]


def test_constant_maps_stay_constant_only_if_identical():
    def joined(*values):
        return concat([Constant(value, 30) for value in values])

    assert isinstance(joined({"a": ["*", 1]}, {"a": ["*", 1]}), Constant)
    assert repr(joined({"a": [1]}, {"a": [1.0]}).to_list()[29:31]) == "[{'a': [1]}, {'a': [1.0]}]"
