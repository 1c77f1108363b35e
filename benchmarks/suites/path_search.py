"""Path selectors and APOC's path expander on 1M relationships, over Bolt.

With MINIGDS_BESIDE_REFERENCE=1 they run beside the reference server, with its caches warm.
"""

import contextlib
import os
import tempfile
from pathlib import Path

from benchmarks import graphs
from benchmarks.suites.bolt import served
from benchmarks.suites.queries import Files
from benchmarks.suites.social import warm_time

PAIRS = "UNWIND range(1, 50) AS i MATCH (a:P {id: i * 7}), (b:P {id: i * 13 + 400}) "
START = "MATCH (a:P {id: 7}) "
QUERIES = {
    "ANY SHORTEST, 50 pairs": PAIRS + "MATCH p = ANY SHORTEST (a)-[:R]-+(b) RETURN sum(length(p))",
    "ALL SHORTEST, 50 pairs": PAIRS + "MATCH p = ALL SHORTEST (a)-[:R]->+(b) RETURN count(p)",
    "SHORTEST 5, 50 pairs": PAIRS + "MATCH p = SHORTEST 5 (a)-[:R]->+(b) RETURN sum(length(p))",
    "SHORTEST 1 with conditions, 50 pairs": PAIRS
    + "MATCH p = SHORTEST 1 (a)((x)-[:R]-(y WHERE y.age > 25))+(:P)-[:R]->(b) "
    "RETURN sum(length(p))",
    "ANY SHORTEST, one to all": START
    + "MATCH p = ANY SHORTEST (a)-[:R]->+(b:P) RETURN count(*), sum(length(p))",
    "apoc.path.subgraphAll": START + "CALL apoc.path.subgraphAll(a, {relationshipFilter: 'R'}) "
    "YIELD nodes, relationships RETURN size(nodes), size(relationships)",
    "apoc.path.subgraphAll, 2 levels from 50 nodes": PAIRS
    + "CALL apoc.path.subgraphAll(a, {maxLevel: 2, labelFilter: '+P'}) "
    "YIELD nodes, relationships RETURN sum(size(nodes)), sum(size(relationships))",
}
LOAD = [
    "CREATE CONSTRAINT FOR (n:P) REQUIRE n.id IS UNIQUE",
    "LOAD CSV WITH HEADERS FROM 'file:///nodes.csv' AS row CALL (row) { "
    "CREATE (:P {id: toInteger(row.id), age: toInteger(row.age)}) } IN TRANSACTIONS",
    "LOAD CSV WITH HEADERS FROM 'file:///edges.csv' AS row CALL (row) { "
    "MATCH (a:P {id: toInteger(row.s)}), (b:P {id: toInteger(row.t)}) CREATE (a)-[:R]->(b) "
    "} IN TRANSACTIONS OF 20000 ROWS",
]


@contextlib.contextmanager
def reference_session(folder):
    import neo4j

    from tests.reference.server import reference_server

    (folder / "reference").mkdir()
    (folder / "reference/import").symlink_to(folder)
    with (
        reference_server(java_options=("-Xmx3g",), home=folder / "reference") as uri,
        neo4j.GraphDatabase.driver(uri) as driver,
        driver.session() as session,
    ):
        for statement in LOAD:
            session.run(statement).consume()
        yield session


def run(bench):
    graph = graphs.planted(int(1_000_000 * bench.scale))
    queries = {work: query for work, query in QUERIES.items() if bench.wants(work, graph.name)}
    if not queries:
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        Files(graph, folder).ours.close()
        ours = stack.enter_context(
            stack.enter_context(served(Path(folder, "ours.db")))[1].session()
        )
        theirs = None
        if bench.with_peers and os.environ.get("MINIGDS_BESIDE_REFERENCE"):
            theirs = stack.enter_context(reference_session(Path(folder)))
        for work, query in queries.items():
            (seconds, rows), peers = warm_time(ours, query), {}
            if theirs:
                peers["Neo4j"], expected = warm_time(theirs, query)
                assert expected in (None, rows), work
            bench.record(work, graph.name, seconds, peers, 1 if peers else None)
