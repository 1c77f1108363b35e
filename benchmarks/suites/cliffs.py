"""Queries that should cost about the same, and queries that should grow with their work.

The second of a pair may take 3 times the first, and 10 times the size may take 15 times as long,
each plus 20 ms. That allowance is the row's baseline. Times are CPU times.
"""

import time

import numpy as np

import minigds
from benchmarks.graphs import count_text
from benchmarks.harness import duration

ROWS = "UNWIND range(1, 50000) AS i WITH {k: i, name: 'x'} AS row "
HOPS = "-[:R]->(c)-[:R]->(b)-[:R]->"
VECTORS = "MATCH (d:Doc) RETURN d.id, {}(d.e, $e) AS s ORDER BY s DESC LIMIT 5"
PAIRS = {
    "ON CREATE SET +=": (
        ROWS + "MERGE (a:A {k: row.k}) ON CREATE SET a.name = row.name",
        ROWS + "MERGE (a:A {k: row.k}) ON CREATE SET a += row",
    ),
    "SET += in a subquery": (
        ROWS + "CALL (row) { MERGE (a:A {k: row.k}) SET a.name = row.name }",
        ROWS + "CALL (row) { MERGE (a:A {k: row.k}) SET a += row }",
    ),
    "LIMIT in a subquery": (
        "MATCH (a:P) CALL (a) { MATCH (a)-[:R]->(b) RETURN b ORDER BY b.age LIMIT 1 } "
        "RETURN count(*)",
        "MATCH (a:P) CALL (a) { MATCH (a)-[:R]->(b) RETURN b LIMIT 1 } RETURN count(*)",
    ),
    "a variable length in a subquery": (
        "MATCH (a:P) CALL (a) { MATCH (a)-[:R]->(b) RETURN max(b.age) AS m } RETURN sum(m)",
        "MATCH (a:P) CALL (a) { MATCH (a)-[:R*1..1]->(b) RETURN max(b.age) AS m } RETURN sum(m)",
    ),
    "UNION in a subquery": (
        "MATCH (a:P) CALL (a) { MATCH (a)-[:R]-(b) RETURN DISTINCT b } RETURN count(b)",
        "MATCH (a:P) CALL (a) { MATCH (a)-[:R]->(b) RETURN b UNION MATCH (a)<-[:R]-(b) "
        "RETURN b } RETURN count(b)",
    ),
    "the order of commas": (
        "MATCH (a:P {id: 7})-[:R]->(b), (b)-[:R]->(c), (c)-[:R]->(d) RETURN count(*)",
        "MATCH (c)-[:R]->(d), (a:P {id: 7})-[:R]->(b), (b)-[:R]->(c) RETURN count(*)",
    ),
    "the selective end last": (
        "MATCH (a:P {id: 7})<-[:R]-(b)<-[:R]-(c)<-[:R]-(d:P {age: 3}) RETURN count(*)",
        "MATCH (d:P {age: 3})" + HOPS + "(a:P {id: 7}) RETURN count(*)",
    ),
    "a procedure for each row": (
        "MATCH (a:P)-[:R]->(b) WHERE a.age < 14 CREATE (a)-[:$('T' + a.age)]->(b) RETURN count(*)",
        "MATCH (a:P)-[:R]->(b) WHERE a.age < 14 CALL apoc.create.relationship(a, 'T' + "
        "a.age, {}, b) YIELD rel RETURN count(*)",
    ),
    "two cosines": (
        VECTORS.format("gds.similarity.cosine"),
        VECTORS.format("vector.similarity.cosine"),
    ),
    "dates": (
        "MATCH (a:P) WHERE a.seconds > 1600020000 RETURN count(*)",
        "MATCH (a:P) WHERE a.joined > datetime({epochSeconds: 1600020000}) RETURN count(*)",
    ),
}
PEOPLE = """UNWIND range(0, $n - 1) AS i CREATE (:P {id: i});
UNWIND range(0, $n * 3 - 1) AS i
MATCH (a:P {id: i % $n}), (b:P {id: (i * 7919 + i / $n * 104729 + 1) % $n})
CREATE (a)-[:K]->(b)"""
CHAIN = """UNWIND range(0, $n) AS i CREATE (:P {id: i});
MATCH (a:P), (b:P {id: a.id + 1}) CREATE (a)-[:NEXT]->(b)"""
LABELS = "UNWIND range(1, $n * 20) AS i CREATE (a:$('L' + i % $n))-[:$('T' + i % $n)]->(a)"
GROWTH = {  # name: the smaller size, set-up, query
    "children of a hub": (
        1000,
        "CREATE (:H)",
        "MATCH (h:H) UNWIND range(1, $n) AS i MERGE (h)-[:C]->(:Child {id: i})",
    ),
    "a named path to a chain's end": (
        3000,
        CHAIN,
        "MATCH p = (:P {id: 0})-[:NEXT*]->(b) WHERE NOT (b)-[:NEXT]->() RETURN length(p)",
    ),
    "shortest paths from one to all": (
        1000,
        PEOPLE,
        "MATCH (a:P {id: 1}), (b:P) WHERE a <> b MATCH p = shortestPath((a)-[*]-(b)) "
        "RETURN avg(length(p))",
    ),
    "labels of every node": (300, LABELS, "MATCH (n) RETURN labels(n), count(*)"),
    "every node, of many keys": (
        300,
        "UNWIND range(1, $n * 20) AS i CREATE (a) SET a['k' + i % $n] = i",
        "MATCH (n) RETURN n",
    ),
    "the schema": (100, LABELS, "CALL db.schema.visualization()"),
}
LIMIT_SECONDS = 20


def seconds(db, query, **parameters):
    """The better of two runs, rolled back; infinite past the time limit."""
    times = []
    while len(times) < 2 and sum(times) < 3:
        transaction, start = db.transaction(), time.process_time()
        try:
            transaction.run(query, parameters).values()
            times.append(time.process_time() - start)
        except minigds.Error as error:
            if "Timed" not in error.code:
                raise
            times.append(float("inf"))
        finally:
            transaction.rollback()
    return min(times)


def grown(size, setup, query):
    with minigds.connect(timeout=LIMIT_SECONDS) as db:
        db.run_script(setup, n=size)
        return seconds(db, query, n=size)


def record(bench, work, input, first, second, factor):
    note = f"against {duration(first)}" + (
        "; over the time limit" if second > LIMIT_SECONDS else ""
    )
    allowed = {"the allowance": factor * min(first, LIMIT_SECONDS / factor / 2) + 0.02}
    bench.record(work, input, min(second, LIMIT_SECONDS), None, 1, note, allowed)


def fill(db, count, rng):
    db.run(
        """UNWIND range(0, $n - 1) AS i CREATE (:P {id: i, name: 'p' + i, age: i % 70,
        seconds: 1600000000 + i, joined: datetime({epochSeconds: 1600000000 + i})})""",
        n=count,
    )
    link = "UNWIND $ids AS p MATCH (a:P {id: p[0]}), (b:P {id: p[1]}) CREATE (a)-[:R]->(b)"
    db.run(link, ids=rng.integers(count, size=(10 * count, 2)).tolist())
    documents = "UNWIND range(0, 1999) AS i CREATE (:Doc {id: i, e: $all[i]})"
    db.run(documents, all=rng.random((2000, 1536)))


def run(bench):
    rng, count = np.random.default_rng(1), int(50_000 * bench.scale)
    input = f"{count_text(count)} nodes"
    if pairs := {k: v for k, v in PAIRS.items() if bench.wants(f"Same cost: {k}", input)}:
        with minigds.connect(timeout=LIMIT_SECONDS) as db:
            fill(db, count, rng)
            vector = rng.random(1536).tolist()
            for name, queries in pairs.items():
                times = [seconds(db, query, e=vector) for query in queries]
                record(bench, f"Same cost: {name}", input, *times, 3)
    for name, (size, setup, query) in GROWTH.items():
        size = max(int(size * bench.scale), 2)
        if bench.wants(work := f"Linear growth: {name}", input := f"{size} and {10 * size}"):
            record(
                bench, work, input, grown(size, setup, query), grown(10 * size, setup, query), 15
            )
