"""Cypher's clauses: random statements, and the corners that the manual leaves open."""

import re

import pytest

from tests.differential.harness import cases, listed
from tests.differential.random_cypher import small_graph, statement

GRAPH = ["MATCH (n) RETURN n", "MATCH (a)-[r]->(b) RETURN a, r, b"]
STATEMENTS_PER_SEED = 50
SEVERAL_ITEMS = re.compile(r"SET [^*]*, x\d+( \+?=|:|\.\w =)|REMOVE .* SET |SET .* REMOVE ")
OVERWRITE_COUNTS = re.compile("/counters/(properties_set|labels_)")
EXHAUSTIVE_SEARCH = re.compile(r"hortestPaths?\(.* WHERE length")


def differs(twins, text, ordered=False):
    writes = any(word in text for word in ("CREATE", "MERGE", "SET", "REMOVE", "DELETE"))
    how = {"then": GRAPH * writes, "roll_back": writes, "ordered": ordered}
    found = twins.difference(text, **how)
    if found and OVERWRITE_COUNTS.search(found) and SEVERAL_ITEMS.search(text):
        listed("Counts of overwritten properties")
        found = twins.difference(text, counters=False, **how)
    if found and "the start and end nodes are the same" in found:
        listed("Shortest path to itself")
        return None
    if found and EXHAUSTIVE_SEARCH.search(text) and not writes:
        listed("Nodes lost by a shortest path")
        return None if "'$node': None" in repr(twins.ask(text)[0]) else found
    return found


@pytest.mark.parametrize("seed", cases(recorded=3, live=8))
def test_random_statements(twins, seed):
    twins.load(small_graph(seed))
    first = seed * STATEMENTS_PER_SEED
    found = [differs(twins, *statement(n)) for n in range(first, first + STATEMENTS_PER_SEED)]
    assert not any(found), "\n\n".join(filter(None, found))


CORNERS = """
MATCH (n {k: 9}) SET n.v = n.z, n.z = n.v RETURN n
MATCH (n {k: 9}) SET n.v = n.v + 1, n.v = n.v + 1 RETURN n
MATCH (n {k: 9}) SET n.v = 5, n:X, n.z = n.v RETURN n
MATCH (n {k: 9}) WITH n, n AS m SET n.v = m.z, m.z = n.v RETURN n
MATCH (n {k: 9}) WITH n, 'v' AS a, 'z' AS b SET n[a] = n.z, n[b] = n.v RETURN n
MATCH (n {k: 9}) SET n['v'] = n.z, n['z'] = n.v RETURN n
MATCH (n {k: 9}) SET n.v = 7, n.z = COUNT { ({v: 7}) } RETURN n
MERGE (n {k: 20}) ON CREATE SET n.v = 1, n.z = n.v RETURN n
CREATE (n) WITH n UNWIND [1, 2] AS i SET n = {v: n.v}, n += {v: n.c, c: 2} RETURN n.v
CREATE (n {v: 0}) WITH n UNWIND [1, 2] AS i SET n.v = n.v + 1, n:X, n.z = coalesce(n.z, 0) + n.v
UNWIND [1, 2] AS i MERGE (n {k: 9}) ON MATCH SET n.v = n.v + 1, n:X, n.z = n.z + n.v
MATCH (n {k: 9}) FOREACH (i IN [1, 2] | SET n.v = n.v + 1, n:X, n.z = n.z + n.v)
CREATE (n) SET n.v = null
CREATE (n) SET n.v = null, n.z = null
MATCH (n) RETURN any(x IN n.v WHERE x = 1), [x IN n.s | x], reduce(t = 0, x IN n.v | t + x)
MATCH (m {k: 9}), (n) WHERE n.v IN m.v OR 'a' IN n.s RETURN n
MATCH (m {k: 9}) MATCH (n) WHERE n.v IN m.v RETURN n
MATCH (m {k: 9}) MATCH (n) WHERE id(n) IN m.v RETURN n
RETURN 1 IN 1
RETURN any(x IN 1 WHERE x = 1)
WITH 1 AS x RETURN EXISTS { WITH 2 AS x RETURN x }
WITH 1 AS x RETURN COLLECT { RETURN 2 AS x }
WITH 1 AS x RETURN COLLECT { RETURN x AS x }, COUNT { WITH x AS x RETURN 1 }
WITH 1 AS x RETURN COLLECT { CALL { WITH 2 AS x RETURN x AS y } RETURN y }
WITH 1 AS x CALL (x) { WITH 2 AS x RETURN x AS y } RETURN y
WITH 1 AS x CALL { WITH x WITH 2 AS x RETURN x AS y } RETURN y
WITH 1 AS x CALL { WITH x + 1 AS z RETURN z AS y } RETURN y
WITH 1 AS x CALL { WITH DISTINCT x RETURN x AS y } RETURN y
WITH 1 AS x CALL { WITH [x IN [2] | x] AS z RETURN z AS y } RETURN y
RETURN count(rand())
RETURN count(apoc.cypher.runFirstColumnSingle('RETURN 1', {}))
RETURN 1 LIMIT null
RETURN EXISTS { MATCH (n) FINISH }
MATCH (a)-->{2,1}(b) RETURN a
MATCH (a)-->{0}(b) RETURN a
MATCH ()-[r:R:S]->() RETURN r
MATCH (n {k: 9}) WITH n, n.s AS s SET n[substring(s, 1)] = 1
MATCH (n {k: 9}) SET n[''] = 1
CREATE (:``)
CREATE (a {v: 1})-[:R]->({v: a.v})
CREATE (a {v: 1}), ({v: a.v})
CALL { CREATE () } IN TRANSACTIONS OF 0 ROWS
USE movies RETURN 1
""".strip().splitlines()


def test_corners(twins):
    twins.load(small_graph(0))
    found = [differs(twins, text) for text in CORNERS]
    assert not any(found), "\n\n".join(filter(None, found))


ON_PURPOSE = [
    (listed("Wider syntax"), "CREATE (n) MATCH (m) RETURN count(m)", "SyntaxError", None),
    (listed("Wider syntax"), "MATCH (n:A:B|N) RETURN n", "SyntaxError", None),
    (listed("Wider syntax"), "MATCH ()-[r:!R*..2]->() RETURN r", "SyntaxError", None),
    (listed("Late type errors"), "UNWIND [1] AS x RETURN x.a", "SyntaxError", "TypeError"),
    (listed("Late type errors"), "RETURN 1 IN $one", "SyntaxError", "TypeError"),
    (listed("Doubtful statements"), "MATCH ()-[r]->()-[r]->() RETURN r", None, "SyntaxError"),
    (listed("Doubtful statements"), "CREATE (n) DELETE n SET n.v = 1", None, "EntityNotFound"),
]


def test_differences_on_purpose(twins):
    twins.load(small_graph(0))
    for name, text, *codes in ON_PURPOSE:
        outcomes = twins.ask(text, {"one": 1}, roll_back=True)
        assert [o.get("error", "").rpartition(".")[2] or None for o in outcomes] == codes, name
