"""Subqueries and writes run in batches, and PROFILE says when and why they do not."""

import pytest

import minigds
from minigds.engine.context import Context
from tests.engine.batched_queries import GRAPH, QUERIES

SIZE = 120


@pytest.fixture(scope="module")
def db():
    with minigds.connect(timeout=60) as db:
        db.run_script(GRAPH, n=SIZE)
        yield db


def profile(db, query):
    transaction = db.transaction()
    try:
        return transaction.run(f"PROFILE {query}", n=SIZE, map={"z": 1}).consume().plan
    finally:
        transaction.rollback()


@pytest.mark.parametrize("name", QUERIES)
def test_no_step_runs_row_by_row(db, name, monkeypatch):
    assert "row by row" not in profile(db, QUERIES[name])
    if "apoc.merge" in QUERIES[name]:  # its MERGE is a statement of its own, outside the profile
        monkeypatch.setattr(Context, "note_row_by_row", lambda *note: pytest.fail(note[2]))
        profile(db, QUERIES[name])


@pytest.mark.parametrize(
    ("clauses", "why"),
    [
        ("MATCH (h:H) SET h.n = coalesce(h.n, 1) * 7 % 11", "each row reads what the last one set"),
        ("MATCH (a:P {id: i})-->(b) SET b.age = a.age", "rows read what others set"),
        ("MERGE (a:A {k: i}) ON CREATE SET a.k = i + 1", "through property `k`"),
        ("CALL () { MATCH (a:A) WITH count(a) AS n CREATE (:A {n: n}) }", "through nodes :A"),
        ("CALL (i) { CREATE (a:A) CREATE (:B {a: id(a)}) }", "the ids of what it creates"),
        ("CALL apoc.cypher.doIt('CREATE ()', {}) YIELD value", "one call at a time"),
    ],
)
def test_profile_says_why_rows_ran_apart(db, clauses, why):
    plan = profile(db, f"UNWIND range(1, $n) AS i {clauses} FINISH")
    assert any("ran row by row" in line and why in line for line in plan.splitlines()), plan


@pytest.mark.parametrize(
    "test",
    [
        "EXISTS { MATCH (a)-[*]-(b) WHERE b.age > 5 }",
        "COUNT { MATCH (a)-[*]-(b) RETURN DISTINCT b LIMIT 2 } = 2",
    ],
)
def test_a_limit_ends_a_search_that_has_no_end(db, test):
    assert db.run(f"MATCH (a:P) WHERE {test} RETURN count(*)").value() == [SIZE]


def test_an_error_names_the_row_that_fails_first_and_undoes_all(db):
    with pytest.raises(minigds.Error, match="null value"):
        db.run(
            "UNWIND range(0, 99) AS i CALL (i) { MERGE (a:A {k: CASE WHEN i <> 40 THEN i END}) "
            "SET a.x = 1 / (i - 50) MERGE (:A {k: -1}) }"
        )
    assert db.run("MATCH (a:A) RETURN count(a)").value() == [0]


def test_an_attempt_that_is_rolled_back_leaves_nothing_in_the_file(tmp_path):
    query = "UNWIND range(1, 60) AS i MERGE (a:A {k: i}) ON CREATE SET a.k = i + 1, a['x' + i] = 1"
    with minigds.connect(tmp_path / "graph.db") as db:
        assert db.run(query).consume().counters.nodes_created == 30
    with minigds.connect(tmp_path / "graph.db") as db:
        stored = db.run("MATCH (a) RETURN id(a), properties(a)").values()
        assert stored == [[i, {"k": 2 * i + 2, f"x{2 * i + 1}": 1}] for i in range(30)]
        assert len(db.run("CALL db.propertyKeys()").values()) == 31
