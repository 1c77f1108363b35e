"""The planner's rules, the array shortcuts and the batch size change speed, never the answer."""

import dataclasses

import pytest

import minigds
from minigds.cypher.plan import InOrder
from minigds.cypher.planner import plan_statement
from minigds.cypher.syntax import walk
from minigds.procedures import library
from minigds.values.text import literal
from tests.cypher.random_queries import Writer, fill
from tests.seeds import seeds

BY_DEFINITION = {"optimise": False, "shortcut_rows": 10**9}
VARIATIONS = [{}, {"shortcut_rows": 1}, {"batch_size": 1}, {"batch_size": 7}]


@pytest.fixture(scope="module")
def databases():
    made = [minigds.connect() for _ in range(4)]
    for seed, db in enumerate(made):
        fill(db, seed)
    return made


def outcome(db, query, variation):
    """The rows, the counters and the whole graph afterwards, ids included."""

    def text(value):
        ends = [node.id for node in getattr(value, "nodes", ())]
        plain = dict(sorted(value.items())) if hasattr(value, "id") else value
        labels = sorted(getattr(value, "labels", ""))
        return f"{getattr(value, 'id', '')} {ends} {labels} {literal(plain)}"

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


def reaches_from_the_far_end(query):
    """Such a search gives nodes by id, and the definition gives them nearest first."""
    sorts = (n for n in walk(plan_statement(query, library()).steps) if isinstance(n, InOrder))
    return any(getattr(step, "ends_only", False) for sort in sorts for step in sort.body.steps)


@pytest.mark.parametrize(
    "kind", ["reading", "counting", "joining", "partitioned", "writing", "loading"]
)
@pytest.mark.parametrize("group", seeds(4))
def test_every_way_gives_one_answer(databases, kind, group):
    for seed in range(25 * group, 25 * group + 25):
        db, query = databases[seed % 4], getattr(Writer(seed), f"{kind}_query")()
        if multiplies(db, query):
            continue
        expected = outcome(db, query, {} if reaches_from_the_far_end(query) else BY_DEFINITION)
        for variation in VARIATIONS:
            assert outcome(db, query, variation) == expected, (seed, variation, query)
