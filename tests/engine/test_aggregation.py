"""Grouped aggregates over many rows, against plain Python."""

import random
import statistics
from collections import defaultdict

import pytest

import minigds

ROWS = 10_000
KEYS = {
    "one group": lambda row: 0,
    "long runs": lambda row: row // 100,
    "short runs": lambda row: row // 2,
    "few groups": lambda row: row * 7 % 11,
    "a group that appears late": lambda row: 5 if row == ROWS - 9 else row % 5 * 2 % 5,
    "many groups": lambda row: row * 7919 % 6000,
}


@pytest.mark.parametrize("choices", [range(-99, 99), [-(2**63), 2**63 - 1], [None, None, 3, 4]])
@pytest.mark.parametrize("key", KEYS)
def test_integers_are_summarised_by_group_in_order_of_appearance(key, choices):
    values, groups = random.Random(1).choices(choices, k=ROWS), defaultdict(list)
    keys = list(map(KEYS[key], range(ROWS)))
    for group, value in zip(keys, values, strict=True):
        groups[group] += [value] * (value is not None)
    with minigds.connect() as db:
        found = db.run(
            "UNWIND range(0, size($keys) - 1) AS i WITH $keys[i] AS k, $values[i] AS v "
            "RETURN k, count(v), min(v), max(v), sum(v % 1000), avg(v % 1000)",
            keys=keys,
            values=values,
        ).values()
    expected = []
    for group, own in groups.items():
        small = [abs(value) % 1000 * (1 if value > 0 else -1) for value in own]
        extremes = min(own, default=None), max(own, default=None)
        mean = statistics.fmean(small) if own else None
        expected.append([group, len(own), *extremes, sum(small), mean])
    assert found == expected


def test_one_grouping_key_may_fill_two_columns():
    with minigds.connect() as db:
        found = db.run("UNWIND [1, 2, 1] AS x RETURN x + 1 AS a, x + 1 AS b, count(*) ORDER BY a")
        assert found.values() == [[2, 2, 2], [3, 3, 1]]


def test_an_unlabelled_scan_sees_the_relationships_of_later_writes():
    query = "MATCH (a)-[:R]->() RETURN count(*), min(a.i), max(a.i)"
    link = "MATCH (a {i: $i}) CREATE (a)-[:R]->(a)"
    with minigds.connect() as db:
        db.run("UNWIND range(0, 9999) AS i CREATE ({i: i})")
        db.run("MATCH (a) WHERE 1000 <= a.i < 9000 CREATE (a)-[:R]->(a)")
        for change, i, expected in [
            ("RETURN $i", 0, [8000, 1000, 8999]),
            (link, 0, [8001, 0, 8999]),
            (link, 9999, [8002, 0, 9999]),
            ("MATCH (a {i: $i}) DETACH DELETE a", 0, [8001, 1000, 9999]),
        ]:
            db.run(change, i=i)
            assert [db.run(query).values() for _ in range(5)] == [[expected]] * 5
