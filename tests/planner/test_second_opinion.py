"""The planner's rules, the array shortcuts and the batch size change speed, never the answer."""

import dataclasses

import pytest

import minigds
from minigds.cypher.syntax import walk
from minigds.planner.context import Planning
from minigds.planner.optimiser import RULES
from minigds.planner.plan import PathSearch
from minigds.planner.planning import bind_text, physical_plan
from minigds.procedures import library
from minigds.values.text import literal
from tests.planner.random_joins import join_query
from tests.planner.random_queries import Writer, fill
from tests.planner.random_subqueries import Subqueries
from tests.seeds import seeds

BY_DEFINITION = {"optimise": False, "shortcut_rows": 10**9}
VARIATIONS = [
    {},
    {"shortcut_rows": 1},
    {"batch_size": 1},
    {"batch_size": 7, "join_order_seed": 1},
]
KINDS = ["reading", "path", "reaching", "counting", "joining", "partitioned", "writing", "loading"]


@pytest.fixture(scope="module")
def databases():
    made = [minigds.connect() for _ in range(4)]
    for seed, db in enumerate(made):
        fill(db, seed)
    for db in made[2:]:  # these have used so many ids that they are planned from statistics
        db.run("UNWIND range(1, 1000) AS i CREATE (n) DELETE n")
    return made


def outcome(db, query, variation):
    """The rows, the counters and the whole graph afterwards, ids included."""

    # A rollback does not give its ids back, so new ones are counted from a marker's.
    marker = db.transaction()
    last_node, last_link = marker.run("CREATE (n)-[r:R]->(n) RETURN id(n), id(r)").values()[0]
    marker.rollback()

    def number(entity):
        last = last_node if hasattr(entity, "labels") else last_link
        return f"new {entity.id - last}" if entity.id > last else entity.id

    def text(value):
        if not hasattr(value, "id"):
            return literal(value)
        ends = [number(node) for node in getattr(value, "nodes", ())]
        labels = sorted(getattr(value, "labels", ""))
        return f"{number(value)} {ends} {labels} {literal(dict(sorted(value.items())))}"

    transaction = db.transaction(settings=dataclasses.replace(db.shared.settings, **variation))
    try:
        results = [transaction.run(query)]
        if results[0].consume().counters.contains_updates:
            results += map(transaction.run, ("MATCH (n) RETURN n", "MATCH ()-[r]->() RETURN r"))
    finally:
        transaction.rollback()
    rows = [[text(value) for value in row] for result in results for row in result.values()]
    return rows, results[0].consume().counters


def multiplies(db, query):
    """A subquery that creates a node for each that it merges may double them with every row."""
    if "CALL (*)" not in query or "MERGE" not in query:
        return False
    few, more = (
        outcome(db, query.replace("CALL (*)", f"WITH * LIMIT {rows} CALL (*)", 1), {})[1]
        for rows in (5, 10)
    )
    return more.nodes_created > 3 * few.nodes_created + 50


def reaches_each_node_once(query):
    """Such a search gives nodes nearest first or by id, and the definition depth first."""
    steps = walk(physical_plan(bind_text(query, library()), Planning(library())).steps)
    return any(isinstance(step, PathSearch) and step.ends_only for step in steps)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("group", seeds(3))
def test_every_way_gives_one_answer(databases, kind, group):
    for seed in range(25 * group, 25 * group + 25):
        db, query = databases[seed % 4], getattr(Writer(seed), f"{kind}_query")()
        if multiplies(db, query):
            continue
        in_its_own_order = kind != "reaching" and reaches_each_node_once(query)
        expected = outcome(db, query, {} if in_its_own_order else BY_DEFINITION)
        for variation in VARIATIONS[: 3 if in_its_own_order else None]:
            assert outcome(db, query, variation) == expected, (seed, variation, query)


@pytest.mark.parametrize("group", seeds(3))
def test_every_join_order_gives_one_answer(databases, group):
    for seed in range(10 * group, 10 * group + 10):
        db, query = databases[seed % 4], join_query(seed)
        expected = outcome(db, query, {"optimise": False})
        for order in (None, *range(3 * seed, 3 * seed + 3)):
            variation = {"join_order_seed": order, "shortcut_rows": 1 + seed % 2 * 100}
            assert outcome(db, query, variation) == expected, (seed, variation, query)


def outcome_or_failure(db, query, variation):
    try:
        return outcome(db, query, variation)
    except minigds.Error as error:
        assert "Syntax" not in error.code
        return "fails"  # which of several faults comes first is not promised


@pytest.mark.parametrize("kind", ["reading", "writing"])
@pytest.mark.parametrize("group", seeds(2))
def test_batches_give_the_answer_of_a_run_for_each_row(databases, kind, group):
    for seed in range(10 * group, 10 * group + 10):
        db, query = databases[seed % 4], getattr(Subqueries(seed), f"{kind}_query")()
        definition = {} if reaches_each_node_once(query) else BY_DEFINITION
        expected = outcome_or_failure(db, query, definition)
        for variation in ({}, {"batch_size": 7}):
            assert outcome_or_failure(db, query, variation) == expected, (seed, variation, query)


FIXED = [  # for the rules that the random queries do not reach
    "UNWIND [1, 2] AS i CALL (i) { CREATE (:A {i: i}) UNION CREATE (:B {i: i}) }",
    "LOAD CSV WITH HEADERS FROM 'file:///rows.csv' AS row CREATE (n {a: row.a}) SET n.b = row.b",
]


def test_every_rule_gets_a_second_opinion(fired, tmp_path):
    (tmp_path / "rows.csv").write_text("a,b,c\n1,2,3\n4,,6\n")
    with minigds.connect(import_dir=tmp_path) as db:
        for query in FIXED:
            assert outcome(db, query, {}) == outcome(db, query, BY_DEFINITION)
    names = {rule.rewrite.__name__ for rule in RULES}
    for seed in range(60):  # the seeds of the tests above
        queries = (getattr(Writer(seed), f"{kind}_query")() for kind in KINDS)
        for query in (join_query(seed), *queries) if fired != names else ():
            physical_plan(bind_text(query, library()), Planning(library()))
    assert fired == names
