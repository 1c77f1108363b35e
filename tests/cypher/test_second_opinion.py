"""The planner's rules, the array shortcuts and the batch size change speed, never the answer."""

import dataclasses

import pytest

import minigds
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


@pytest.mark.parametrize(
    "kind", ["reading", "counting", "joining", "partitioned", "writing", "loading"]
)
@pytest.mark.parametrize("group", seeds(4))
def test_every_way_gives_one_answer(databases, kind, group):
    for seed in range(25 * group, 25 * group + 25):
        db, query = databases[seed % 4], getattr(Writer(seed), f"{kind}_query")()
        expected = outcome(db, query, BY_DEFINITION)
        for variation in VARIATIONS:
            assert outcome(db, query, variation) == expected, (seed, variation, query)
