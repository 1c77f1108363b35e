"""Merging nodes, against a plain renaming of the ends, in memory and after reopening the file."""

import random
from collections import Counter

import pytest

import minigds

LINKS = "MATCH (a:N)-[r]->(b) RETURN a.id, r.w, b.id"
BACKWARDS = "MATCH (b:N) MATCH (b)<-[r:R]-(a) RETURN a.id, r.w, b.id"


@pytest.mark.parametrize(("size", "merged"), [(12, 12), (3000, 8), (3000, 3000)])
def test_merged_nodes_get_all_relationships(tmp_path, size, merged):
    rng = random.Random(size)
    links = [[rng.randrange(size), w, rng.randrange(size)] for w in range(4 * size)]
    first = [node - node % 4 if node < merged else node for node in range(size)]
    expected = Counter((first[a], w, first[b]) for a, w, b in links)

    def check(db):
        for query in (LINKS, BACKWARDS):
            assert Counter(map(tuple, db.run(query).values())) == expected
        assert db.run("MATCH (n) RETURN n.id").value() == sorted(set(first))

    with minigds.connect(tmp_path / "graph.db") as db:
        db.run("UNWIND range(0, $size - 1) AS i CREATE (:N {id: i})", size=size)
        db.run(
            "UNWIND $links AS l MATCH (a:N {id: l[0]}), (b:N {id: l[2]}) "
            "CREATE (a)-[:R {w: l[1]}]->(b)",
            links=links,
        )
        db.run(LINKS), db.run(BACKWARDS)  # builds the adjacency lists that must not go stale
        db.run(
            "MATCH (n:N) WHERE n.id < $merged WITH n.id / 4 AS key, collect(n) AS nodes "
            "CALL apoc.refactor.mergeNodes(nodes, {properties: 'discard'}) YIELD node FINISH",
            merged=merged,
        )
        check(db)
    with minigds.connect(tmp_path / "graph.db") as db:
        check(db)


def test_groups_that_share_a_node_merge_in_turn():
    with minigds.connect() as db:
        db.run("UNWIND range(0, 3) AS i CREATE ({id: i})")
        merge = """MATCH (n) WITH collect(n) AS n UNWIND $groups AS g
            CALL apoc.refactor.mergeNodes([n[g[0]], n[g[1]]], {properties: 'combine'}) YIELD node
            FINISH"""
        with pytest.raises(minigds.Error, match="has been deleted"):
            db.run(merge, groups=[[0, 1], [1, 2]])
        db.run(merge, groups=[[0, 1], [2, 3], [2, 0]])
        assert db.run("MATCH (n) RETURN n.id").value() == [[2, 3, 0, 1]]
