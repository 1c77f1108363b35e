"""Queries that must run in batches, on `GRAPH`. `$n` is the number of its nodes and of rows."""

GRAPH = """
UNWIND range(0, $n - 1) AS i CREATE (:P {id: i, name: 'p' + i, age: i % 70});
UNWIND range(0, 4 * $n - 1) AS i
MATCH (a:P {id: i % $n}), (b:P {id: (i * 7919 + i / $n * 104729 + 1) % $n})
CREATE (a)-[:R {w: i % 5}]->(b);
CREATE (h:H) WITH h UNWIND range(1, $n / 2) AS i CREATE (h)-[:C]->(:Child {id: i})
"""

_BODIES = {
    "LIMIT": "MATCH (a)-[:R]->(b) RETURN b LIMIT 1",
    "SKIP": "MATCH (a)-[:R]->(b) RETURN b SKIP 2",
    "top k": "MATCH (a)-[:R]->(b) RETURN b ORDER BY b.age SKIP 1 LIMIT 2",
    "a random one": "MATCH (a)-[:R]->(b) RETURN b ORDER BY rand() LIMIT 1",
    "DISTINCT, then LIMIT": "MATCH (a)-[:R]->()-[:R]->(c) RETURN DISTINCT c.age AS b LIMIT 3",
    "two LIMITs": "MATCH (a)-[:R]->(c) WITH c LIMIT 2 MATCH (c)-[:R]->(b) RETURN b LIMIT 3",
    "three hops": "MATCH (a)-[:R]->()-[:R]->()-[:R]->(c) RETURN max(c.age) AS b",
    "a variable length": "MATCH (a)-[:R*1..2]->(c) RETURN max(c.age) AS b",
    "a variable length, cut": "MATCH (a)-[:R*1..2]->(b) RETURN b LIMIT 2",
    "UNION": "MATCH (a)-[:R]->(b) RETURN b UNION MATCH (a)<-[:R]-(b) RETURN b",
    "UNION of cuts": "MATCH (a)-[:R]->(b) RETURN b LIMIT 1 UNION ALL RETURN a AS b",
    "OPTIONAL MATCH": "OPTIONAL MATCH (a)-[:R]->(c {age: 3}) RETURN collect(c.id) AS b",
    "nested": "MATCH (a)-[:R]->(c) CALL (c) { MATCH (c)-[:R]->(b) RETURN b LIMIT 1 } "
    "RETURN b ORDER BY b.id LIMIT 2",
    "uncorrelated": "MATCH (c:P) WHERE c.age > 3 RETURN avg(c.age) AS b",
}
_EXPRESSIONS = {
    "COUNT of a UNION": "COUNT { MATCH (a)-->(b) RETURN b UNION MATCH (a)<--(b) RETURN b }",
    "COLLECT with LIMIT": "COLLECT { MATCH (a)-[:R]->(b) RETURN b.name LIMIT 2 }",
    "EXISTS of a variable length": "EXISTS { (a)-[:R*1..2]->({age: 3}) }",
    "EXISTS of an aggregate": "EXISTS { MATCH (a)-->(b) WITH count(b) AS c WHERE c > 3 RETURN c }",
    "a pattern comprehension": "[(a)-[:R*1..2]->(b) WHERE b.age > 9 | b.id]",
    "an uncorrelated COUNT": "COUNT { (c:P) WHERE c.age > 3 }",
}
_ROWS = "UNWIND range(1, $n) AS i WITH i, {k: i % 997, id: i, name: 'x' + i} AS row "
_CLAUSES = {
    "ON CREATE SET +=": "MERGE (a:A {k: row.k}) ON CREATE SET a += row",
    "ON MATCH SET =": "MERGE (a:A {k: row.k}) ON CREATE SET a = row ON MATCH SET a = row",
    "SET +=": "MERGE (a:A {k: row.k}) SET a += row",
    "SET = and a label": "MERGE (a:A {k: row.k}) SET a = row, a:B, a.seen = timestamp()",
    "a counter": "MERGE (a:A {k: row.k}) ON CREATE SET a.n = 1 ON MATCH SET a.n = a.n + 1",
    "computed keys": "MERGE (a:A {k: row.k}) SET a['k' + i % 3] = i",
    "a cleaned map": "MERGE (a:A {k: row.k}) SET a += apoc.map.clean(row, ['id'], [])",
    "a parameter's map": "MERGE (a:A {k: row.k}) SET a += $map",
    "nulls among repeats": "MERGE (a:A {k: row.k}) SET a.x = CASE WHEN i % 2 = 0 THEN i END",
    "two ends": "MERGE (a:A {k: row.k}) ON CREATE SET a.name = row.name "
    "MERGE (b:A {k: i % 13}) ON CREATE SET b.name = 'b' MERGE (a)-[r:T]->(b) SET r += row",
    "a name on two labels": "MERGE (a:A {id: i}) SET a += row "
    "MERGE (c:City {name: 'c' + i % 9}) MERGE (a)-[:IN]->(c)",
    "children of a hub": "MERGE (h:H) MERGE (h)-[:C]->(c:Child {id: i}) ON CREATE SET c += row",
    "a path through a new node": "MATCH (a:P {id: row.k}), (b:P {id: i - 1}) "
    "MERGE (a)-[:X]->(:M {k: i % 2})-[:Y]->(b)",
    "FOREACH": "MERGE (a:A {id: i}) SET a.name = row.name FOREACH (t IN [{name: i % 5}, {name: 9}] "
    "| MERGE (tag:Tag {name: t.name}) MERGE (a)-[:HAS]->(tag))",
    "a conditional write": "MATCH (a:P {id: i}) WHERE a.z IS NULL SET a.z = a.age",
    "an aggregate, then a write": "MATCH (a:P {id: i})-[:R]->(b) "
    "WITH a, max(b.age) AS m SET a.m = m",
    "deleting what is found": "MATCH (a:P {id: i}) DETACH DELETE a",
    "moving relationships": "MATCH (a:P {id: i})-[r:R]->(b:P) CREATE (a)-[s:S]->(b) "
    "SET s = properties(r) DELETE r",
    "create.node": "CALL apoc.create.node(['A', 'L' + i % 3], row) YIELD node",
    "create.relationship": "MATCH (a:P {id: i})-[:R]->(b) "
    "CALL apoc.create.relationship(a, 'T' + a.age, row, b) YIELD rel",
    "create.setProperty": "MATCH (a:P {id: i}) "
    "CALL apoc.create.setProperty(a, 'age', a.age + 1) YIELD node",
    "create.addLabels": "MATCH (a:P {id: i}) "
    "CALL apoc.create.addLabels(a, ['L' + a.age]) YIELD node",
    "merge.node": "CALL apoc.merge.node(['L' + i % 3], {k: row.k}, row, {n: i}) YIELD node",
    "merge.relationship": "MATCH (a:P {id: i})-[:R]->(b) "
    "CALL apoc.merge.relationship(a, 'T' + a.age % 3, {}, row, b) YIELD rel",
}

QUERIES = {
    **{
        name: f"MATCH (a:P) CALL (a) {{ {body} }} RETURN count(b)" for name, body in _BODIES.items()
    },
    **{name: f"MATCH (a:P) RETURN count({value})" for name, value in _EXPRESSIONS.items()},
    **{name: f"{_ROWS}{clauses} FINISH" for name, clauses in _CLAUSES.items()},
    **{f"{name}, in CALL": f"{_ROWS}CALL (*) {{ {own} FINISH }}" for name, own in _CLAUSES.items()},
    "returning what it makes": _ROWS + "CALL (*) { MERGE (a:A {k: row.k}) CREATE (a)-[:T]->(b:B) "
    "RETURN b } RETURN count(b)",
    "a UNION that writes": _ROWS + "CALL (*) { WITH * WHERE i % 2 = 0 CREATE (:A {k: i}) UNION "
    "WITH * WHERE i % 2 = 1 CREATE (:B {k: i}) }",
}
