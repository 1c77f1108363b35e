"""Merging many groups of nodes in one statement gives what one statement for each gives."""

import random

import pytest

import minigds
from tests.seeds import seeds

MERGE = """
WITH [g IN $groups | COLLECT { MATCH (n {g: g}) RETURN n ORDER BY n.k }] AS lists
UNWIND lists AS nodes
CALL apoc.refactor.mergeNodes(nodes, $config) YIELD node RETURN count(*)
"""


@pytest.mark.parametrize("policy", ["overwrite", "discard", "combine"])
@pytest.mark.parametrize("seed", seeds(4))
def test_parallel_relationships_merge_alike(seed, policy):
    rng = random.Random(seed)
    nodes = [{"k": k, "g": rng.randrange(6)} for k in range(14)]
    links = [[rng.randrange(14), rng.randrange(14), rng.choice([w, None])] for w in range(120)]
    config = {"mergeRels": True, "properties": policy, "produceSelfRel": bool(seed % 2)}
    groups = rng.sample(range(6), 5)

    def merged(statements):
        with minigds.connect() as db:
            db.run("UNWIND $nodes AS own CREATE (n) SET n = own", nodes=nodes)
            db.run(
                "UNWIND $links AS l MATCH (a {k: l[0]}), (b {k: l[1]}) "
                "CREATE (a)-[:R {w: l[2]}]->(b)",
                links=links,
            )
            for own in statements:
                db.run(MERGE, groups=own, config=config)
            return list(db.run("MATCH (a)-[r]->(b) RETURN id(r) AS id, a.k, b.k, r.w ORDER BY id"))

    assert merged([groups]) == merged([[group] for group in groups])
