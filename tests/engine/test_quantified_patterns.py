"""Quantified path patterns, against a list of every trail."""

import random

import pytest

from tests.seeds import seeds

ARROWS = {"-[r]->": [(0, 1)], "<-[r]-": [(1, 0)], "-[r]-": [(0, 1), (1, 0)]}


def trails(steps, node, most, used=()):
    yield [node], list(used)
    for edge, near, far in steps if most else ():
        if near == node and edge not in used:
            for nodes, edges in trails(steps, far, most - 1, (*used, edge)):
                yield [node, *nodes], edges


@pytest.mark.parametrize("seed", seeds(5))
@pytest.mark.parametrize("arrow", ARROWS)
@pytest.mark.parametrize("end", ["", "{k: 3}"])
def test_conditions_hold_for_each_step(db, seed, arrow, end):
    draw = random.Random(seed)
    edges = [[draw.randrange(6), draw.randrange(6)] for _ in range(12)]
    db.run("UNWIND range(0, 5) AS k CREATE (:N {k: k})")
    db.run(
        "UNWIND $edges AS e MATCH (a {k: e[0]}), (b {k: e[1]}) CREATE (a)-[:R]->(b)", edges=edges
    )
    steps = {(i, edge[a], edge[b]) for i, edge in enumerate(edges) for a, b in ARROWS[arrow]}
    allowed = [(i, a, b) for i, a, b in steps if a != 4 and b <= a + i % 3]
    expected = [
        [start, nodes[:-1], nodes[1:], ids]
        for start in range(6)
        for nodes, ids in trails(allowed, start, 3)
        if not end or nodes[-1] == 3
    ]
    found = db.run(
        f"MATCH (s) ((a:N WHERE a.k <> 4){arrow}(b) WHERE b.k <= a.k + id(r) % 3){{0,3}} ({end}) "
        "RETURN s.k, [n IN a | n.k], [n IN b | n.k], [each IN r | id(each)]"
    )
    assert sorted(found.values()) == sorted(expected)


def test_groups_join_their_neighbours(db):
    db.run("CREATE (:A)-[:R]->(:B)-[:R]->(:B)-[:S]->(c:C)-[:S]->(c)")
    for pattern, lengths in {
        "((:A)-[:R]->())+": [1],
        "(:A) (()-[:R]->(:B))+ (()-[:S]->())+": [3, 4],
        "(:A)-->() ((a)-->(b)){1,} (:C) WHERE size(a) = 2 AND last(b):C": [3],
        "((a)-->(a))+": [1],
        "(s:A) ((a)-->(b) WHERE NOT (b)-[:S]->() AND b <> s)* ()": [0, 1],
    }.items():
        assert db.run(f"MATCH p = {pattern} RETURN length(p) AS n ORDER BY n").value() == lengths
