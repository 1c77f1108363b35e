"""The clauses of Cypher 25, the language prefix, and the GQL spellings that Cypher 5 has too."""
# ruff: noqa: E501

import random

import pytest

from tests.differential.edge_values import GRAPH
from tests.differential.harness import cases, listed

IN_25 = """
RETURN 1 AS a NEXT RETURN a + 1
RETURN 1 AS a NEXT RETURN *
RETURN 1 NEXT RETURN 2
RETURN 1 AS a, 2 AS b NEXT RETURN a NEXT RETURN b
RETURN 1 AS a NEXT USE neo4j RETURN a
RETURN 1 AS a NEXT CALL db.labels()
MATCH (n) NEXT RETURN 1 AS a
MATCH (next)-[:R]->(let) RETURN next, let NEXT MATCH (next)-->(filter) RETURN next, let, filter
MATCH (n:A) RETURN n NEXT MATCH (n)-[r:R]->(m) RETURN m UNION MATCH (n)-[r:S]->(m) RETURN m
UNWIND [1, 2, 3] AS x RETURN x NEXT RETURN count(*) AS c UNION ALL RETURN sum(x) AS c
UNWIND [] AS x RETURN x NEXT RETURN count(*) AS c UNION ALL RETURN 7 AS c
UNWIND [1, 2, 3] AS x RETURN x NEXT WHEN x > 1 THEN RETURN count(*) AS c ELSE RETURN -1 AS c
UNWIND [1, 2] AS x RETURN x NEXT WHEN x > 1 THEN WITH 5 AS y RETURN x + y AS z
UNWIND [1, 2] AS x RETURN x NEXT WHEN x > 1 THEN RETURN x
UNWIND [1, 2] AS x RETURN x NEXT WHEN x > 1 THEN RETURN x + 1 AS x
UNWIND [1, 2] AS x RETURN x NEXT WHEN x > 1 THEN RETURN *
UNWIND [1, 2] AS x RETURN x NEXT WHEN x > 1 THEN {RETURN x AS y UNION RETURN 0 AS y}
UNWIND [1, 2] AS x RETURN x NEXT WHEN x > 1 THEN CREATE (:X {x: x}) ELSE CREATE (:Y)
UNWIND [1, 2] AS x FINISH NEXT RETURN 1 AS a
UNWIND [1, 2] AS x CREATE (:X) NEXT MATCH (n:X) RETURN count(*) AS a
UNWIND [] AS x CREATE () NEXT RETURN 1 AS a
CREATE (n:X) RETURN n NEXT SET n.a = 1 RETURN n.a AS a UNION ALL RETURN n.a AS a
UNWIND [1, 2] AS x CALL (x) { RETURN 1 AS a NEXT RETURN x + a AS b } RETURN *
UNWIND [1, 2] AS x CALL (x) { CREATE () NEXT RETURN x AS b } RETURN *
UNWIND [1, 2] AS x CALL (x) { UNWIND [3, 4] AS y RETURN y NEXT RETURN x AS z UNION ALL RETURN sum(y) AS z } RETURN *
UNWIND [1, 2] AS x CALL { WITH x RETURN 1 AS a NEXT RETURN a AS b } RETURN *
UNWIND [1, 2] AS x CALL { WHEN true THEN RETURN 1 AS a } RETURN *
UNWIND [1, 2] AS x OPTIONAL CALL (x) { WHEN x = 1 THEN RETURN 1 AS a } RETURN *
MATCH (n) CALL (n) { WHEN n:A THEN SET n.a = 1 WHEN n:B THEN DETACH DELETE n } RETURN count(*)
MATCH (n) CALL (*) { WHEN (n)-[:R]->() THEN RETURN 'r' AS k ELSE RETURN 's' AS k } RETURN n, k
UNWIND [1, 2] AS x RETURN x, EXISTS { WHEN x = 1 THEN RETURN 1 AS y } AS e
UNWIND [1, 2] AS x RETURN x, EXISTS { WHEN x = 1 THEN MATCH (n) } AS e
UNWIND [1, 2] AS x RETURN x, COUNT { UNWIND range(0, x) AS y RETURN y NEXT RETURN y } AS e
UNWIND [1, 2] AS x RETURN x, COLLECT { WHEN x = 1 THEN RETURN 5 AS y } AS e
WHEN false THEN RETURN 1 AS a
WHEN true THEN RETURN 1
WHEN null THEN RETURN 1 AS a ELSE RETURN 2 AS a
WHEN null THEN RETURN 1 AS a ELSE RETURN 2 AS b
WHEN 1 THEN RETURN 1 AS a
WHEN true THEN RETURN 1 AS a UNION RETURN 2 AS a
WHEN true THEN CREATE () ELSE RETURN 1 AS a
WHEN false THEN CREATE (:X) ELSE CREATE (:Y)
WHEN true THEN RETURN CASE 1 WHEN 1 THEN 2 ELSE 3 END AS a WHEN 1 / 0 = 1 THEN RETURN 2 AS a
WHEN false THEN RETURN 1 AS a ELSE { WHEN true THEN RETURN 2 AS a }
{RETURN 1} UNION {RETURN 1}
{{RETURN 1 AS a}}
USE neo4j {RETURN 1 AS a}
{RETURN 1 AS a UNION RETURN 1 AS a} UNION ALL {RETURN 1 AS a NEXT RETURN a}
{RETURN 1 AS a UNION ALL RETURN 1 AS a} UNION RETURN 2 AS a
LET a = 1, b = [2] RETURN *
LET a = 1, b = a + 1 RETURN *
LET a = 1 LET a = 2 RETURN a
LET a = count(*) RETURN a
LET a = 1
MATCH (n) LET m = n, k = n.k FILTER k IS NULL MATCH (m)-->(o) RETURN o
UNWIND [3, 1, 2] AS a FILTER WHERE a > 1 ORDER BY a LIMIT 1 RETURN a
MATCH (n) OPTIONAL MATCH (n)-[:R]->(m) FILTER m IS NULL RETURN n
MATCH (n) FILTER (n)-[:R]->() RETURN n
CALL { FILTER true RETURN 1 AS a } RETURN a
FILTER 1 RETURN 1
UNWIND [1, 1] AS x WITH ALL x RETURN ALL x
UNWIND [1, 1] AS x WITH ALL * RETURN ALL *
UNWIND [1, 1] AS x RETURN ALL -x, 'a'
UNWIND [1, 1] AS x RETURN ALL [x] AS y
UNWIND [1, 1] AS order RETURN ALL order
WITH 2 AS all RETURN all * 2
RETURN ALL all(x IN [1] WHERE x = 1)
RETURN allReduce(s = 0, x IN [] | s + x, s < 0), allReduce(s = 0, x IN null | s + x, s < 0)
UNWIND [[1, null], [1, 2], [9, null], [2, 9, -9]] AS xs RETURN xs, allReduce(s = 0, x IN xs | s + x, s < 5 AND s >= x)
RETURN allReduce(s = 0, x IN [1, 0] | 1 / x, s < 0)
RETURN allReduce(s = 0, x IN [1] | s + x, 1)
MATCH p = ()-[*1..2]->() WHERE allReduce(w = 0, r IN relationships(p) | w + coalesce(r.w, 1), w < 3) RETURN count(*)
MATCH (n:A), (m:B) SET n = m
MATCH (n:A), (m:B) SET n += properties(m)
CREATE (a {x: 1}), (b {x: a.x})
MERGE (a {x: 1})-[:R]->(b {x: a.x})
RETURN replace('aaa', 'a', 'b', 2), replace('aaa', 'a', 'b', 0), replace('ab', '', '-', 2)
RETURN date('1 February 2021', 'd MMMM yyyy'), time('3:04 PM +0100', 'h:mm a Z'), localtime('3', 'H')
RETURN date('2021-02-30', 'yyyy-MM-dd'), date('21045', 'yyDDD'), date('20210203', 'yyyyMMdd')
RETURN datetime('2021-03-28 02:30 Europe/Berlin', 'yyyy-MM-dd HH:mm VV'), datetime('2020-01-02', 'yyyy-MM-dd[ HH]')
RETURN datetime('Tue, 5 Jan 2021 10:00:00.25 EST', 'EEE, d MMM yyyy HH:mm:ss.SS z')
RETURN localdatetime('2020-01-01 24:00', 'yyyy-MM-dd HH:mm'), duration('1 2 3.5', 'y d s.S')
RETURN date('Mon 2021-01-05', 'EEE yyyy-MM-dd')
RETURN date('2020 5', 'yyyy M')
RETURN date({year: 1}, 'yyyy')
"""
IN_5 = """
CYPHER RETURN 1
CYPHER 5 MATCH (n) RETURN count(*)
CYPHER 5 runtime=slotted planner = cost RETURN 1
CYPHER runtime=slotted CYPHER 25 UNWIND [1] AS x RETURN x
CYPHER 4 RETURN 1
CYPHER 25 CYPHER 5 RETURN 1
WITH 2 AS all, [1] AS next WITH all, next RETURN all - 1, next[0]
WITH [2] AS all WITH all WHERE all IS NOT NULL RETURN all[0], collect(ALL [1])
WITH 2 AS all WITH all MATCH (n) RETURN all ORDER BY all
UNWIND [1, 1, null] AS x RETURN count(ALL x), sum(ALL (x + 1)), collect(ALL x)
RETURN count(all(x IN [1] WHERE x = 1))
MATCH (n:A {k: 1}), (m:B) SET n = m
CREATE (a {x: 1}), (b {x: a.x})
INSERT (a:A&B {x: 1})-[:R {y: 2}]->(b IS C), (b)<-[:S]-() RETURN a
MATCH (n:A) FOREACH (i IN [1, 2] | INSERT (n)-[:T]->({i: i}))
INSERT (a:A:B)
INSERT p = (a)
INSERT (a $map)
INSERT (a:$('x'))
INSERT (a)-[]->(b)
INSERT (a)-[:R]-(b)
USE neo4j MATCH (n) RETURN count(*) AS c UNION USE neo4j RETURN 1 AS c
USE `neo4j` CREATE (:X)
USE neo4j SHOW CONSTRAINTS YIELD name RETURN count(*)
WITH 1 AS a CALL { WITH a USE neo4j RETURN a AS b } RETURN b
MATCH (n) USE neo4j RETURN 1
USE neo4j
USE a.b RETURN 1
USE neo4j CALL db.resampleIndex('absent')
USE neo4j CALL db.resampleOutdatedIndexes()
"""
AFTERWARDS = ["MATCH (x) RETURN x", "MATCH ()-[x]->() RETURN x"]


@pytest.mark.parametrize(("prefix", "lines"), [("CYPHER 25 ", IN_25), ("", IN_5)], ids=["25", "5"])
def test_each_form(twins, prefix, lines):
    twins.load(GRAPH)
    found = [
        twins.difference(prefix + line, {"map": {}}, then=AFTERWARDS, roll_back=True)
        for line in lines.strip().splitlines()
    ]
    assert not any(found), "\n\n".join(filter(None, found))


def _query(rng, depth, x, y):
    """A query from a column `x` to a column `y`. The server confuses columns of one name."""
    shape, between = rng.randrange(4 if depth else 1), f"v{rng.getrandbits(32)}"
    if shape == 1:
        return f"{_query(rng, depth - 1, x, between)} NEXT {_query(rng, depth - 1, between, y)}"
    if shape == 2:
        listed("Nested unions after NEXT")
        parts = (f"{{ {_query(rng, 0, x, y)} }}" for _ in range(2))
        return rng.choice([" UNION ", " UNION ALL "]).join(parts)
    if shape == 3:
        body = rng.choice([f"RETURN {x} + 1", "RETURN count(*)", f"UNWIND [{x}, 5] AS u RETURN u"])
        return f"WHEN {x} % 2 = 0 THEN {body} AS {y} WHEN {x} > 2 THEN RETURN -{x} AS {y}"
    return rng.choice(
        [
            f"LET {y} = {x} * 2 RETURN {y}",
            f"FILTER {x} > 1 RETURN {x} AS {y}",
            f"RETURN sum({x}) AS {y}",
            f"RETURN {x} AS {y} ORDER BY {y} DESC LIMIT 2",
            f"MATCH (:A) RETURN ALL {x} AS {y}",
            f"RETURN DISTINCT {x} % 3 AS {y}",
        ]
    )


@pytest.mark.parametrize("seed", cases(recorded=1, live=5))
def test_composed_queries(twins, seed):
    twins.load(GRAPH)
    rng = random.Random(seed)
    for _ in range(25):
        query = _query(rng, 3, "x", "y")
        twins.check(f"CYPHER 25 UNWIND [1, 2, 2, 3, null] AS x RETURN x NEXT {query}")
