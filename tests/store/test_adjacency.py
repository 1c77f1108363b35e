"""Adjacency by type gives what a list of all relationships gives, whatever was written since."""

import random

import numpy as np
import pytest

import minigds
from tests.seeds import seeds

CREATE = "UNWIND $rows AS r MATCH (a {k: r[0]}), (b {k: r[1]}) CREATE (a)-[e:$(r[2])]->(b)"


def listed(model, nodes, types, direction):
    return [
        (row, key, target if source == node else source)
        for row, node in enumerate(nodes)
        for key, (source, target, name) in model.items()
        if (not types or name in types)
        and node in {"out": [source], "in": [target], "both": [source, target]}[direction]
    ]


@pytest.mark.parametrize("seed", seeds(4))
def test_every_layer_is_read(seed):
    rng, db, model, made = random.Random(seed), minigds.connect(), {}, 0
    db.run("UNWIND range(0, 39) AS k CREATE ({k: k})")
    transaction = db.transaction()
    for count in [400, 3, 0, 30, 1, 0, 5, 200, 2]:
        rows = [[rng.randrange(40), rng.randrange(40), rng.choice("ABC")] for _ in range(count)]
        ids = transaction.run(CREATE + " RETURN id(e)", rows=rows).values()
        model |= {key: row for (key,), row in zip(ids, rows, strict=True)}
        doomed = rng.sample(sorted(model), rng.choice([0, 2, 30]) if made else 0)
        transaction.run("MATCH ()-[r]->() WHERE id(r) IN $ids DELETE r", ids=doomed)
        model, made = {key: row for key, row in model.items() if key not in doomed}, made + count
        for types in [(), ("A",), ("C", "B"), ("Unused",)]:
            direction = rng.choice(["out", "in", "both"])
            adjacency = transaction.graph.adjacency(types, direction)
            for size in (1, 3, 30, 2):
                nodes = [rng.randrange(-1, 42) for _ in range(size)]
                found = adjacency.expand(nodes if size < 30 else np.array(nodes))
                expected = listed(model, nodes, types, direction)
                assert list(zip(*found, strict=True)) == expected
                if size == 30:
                    assert adjacency.degrees(np.array(nodes)).sum() >= len(expected)
                    adjacency.whole()
    transaction.rollback()


def test_a_small_write_keeps_the_lists_of_the_rest():
    db = minigds.connect()
    db.run("UNWIND range(0, 999) AS k CREATE ({k: k})-[:A]->()")
    with db.transaction() as transaction:
        before = transaction.graph.adjacency(("A",), "out").whole()
        transaction.run("MATCH (a {k: 0}) CREATE (a)-[:A]->(a)")
        after = transaction.graph.adjacency(("A",), "out")
        assert after.expand([0]).neighbours == [1, 0]
        assert after.lists is None
        assert after._base is before
