"""A cached plan is made again when, and only when, what it relied on has changed severalfold."""

import pytest

import minigds
from minigds.engine.statement import Statement

QUERY = "MATCH (a:A)-[:R]->(b:B) WHERE a.k < $a AND b.k < $b RETURN sum(a.k + b.k)"


@pytest.fixture
def starts(monkeypatch):
    """The slot that each new plan of QUERY starts from."""
    found, plan = [], Statement.physical_plan

    def watched(statement, context):
        result = plan(statement, context)
        if statement.text == QUERY:
            first = result[0].steps[0]
            found.append(getattr(first, "entity", None) or getattr(first, "node", None))
        return result

    monkeypatch.setattr(Statement, "physical_plan", watched)
    return found


def add(db, count, labels=("A", "B")):
    pattern = "(:{} {{k: i}})-[:R]->(:{} {{k: $count - 1 - i}})".format(*labels)
    db.run(f"UNWIND range(0, $count - 1) AS i CREATE {pattern}", count=count)


def test_parameters_choose_the_start_and_each_plan_is_kept(starts):
    with minigds.connect() as db:
        add(db, 5000)
        for a, b in [(20, 5000), (5000, 20), (22, 4999), (4999, 22)]:
            matches = sum(i < a and 4999 - i < b for i in range(5000))
            assert db.run(QUERY, a=a, b=b).value() == [4999 * matches]
    assert starts == ["a", "b"]


def test_growth_makes_a_new_plan_and_a_small_write_does_not(starts):
    with minigds.connect() as db:
        for count, plans in [(5, 1), (5, 1), (1000, 2), (100, 2), (5000, 3)]:
            add(db, count)
            db.run(QUERY, a=10**6, b=10**6)
            assert len(starts) == plans


def test_the_rarer_label_is_the_start_as_the_graph_changes(starts):
    with minigds.connect() as db:
        add(db, 500)
        add(db, 5000, ("A", "C"))
        db.run(QUERY, a=10**6, b=10**6)
        add(db, 50_000, ("C", "B"))
        db.run(QUERY, a=10**6, b=10**6)
    assert starts == ["b", "a"]


def test_a_condition_that_fails_on_other_nodes_is_not_tested_on_them():
    with minigds.connect() as db:
        add(db, 2000)
        db.run("UNWIND range(1, 500) AS i CREATE (:B {k: -1})")
        query = "MATCH (:A)-[:R]->(b:B) WHERE 2000 / (b.k + 1) > 999 RETURN count(*)"
        assert db.run(query).value() == [2]


def test_a_label_that_the_statement_fills_is_not_taken_for_empty(network):
    query = """EXPLAIN UNWIND range(1, 9999) AS i CREATE (:New {k: i})
               WITH i MATCH (a:New {k: i})-[:R]->(b:New) RETURN count(*)"""
    assert "Seek (a:New {k: i})" in network.run(query).consume().plan


def test_a_pattern_too_large_to_search_still_starts_well(network):
    hops = "-[:KNOWS]->()" * 14
    query = f"EXPLAIN MATCH (){hops}-[:WROTE]->(m:Post {{id: 3}}) RETURN max(m.day)"
    assert "Seek (m:Post {id: 3})" in network.run(query).consume().plan.splitlines()[0]
