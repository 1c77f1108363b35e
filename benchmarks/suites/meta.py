"""`apoc.meta.*` on a million relationships times the scale, over Bolt.

With MINIGDS_BESIDE_REFERENCE=1 they run beside the reference server, which reads only a sample
unless it is told otherwise. Ours always reads everything.
"""

import contextlib
import os
import tempfile
from pathlib import Path

import minigds
from benchmarks.graphs import count_text
from benchmarks.suites.bolt import served
from benchmarks.suites.social import warm_time

FILL = [
    "CREATE CONSTRAINT FOR (n:N) REQUIRE n.id IS UNIQUE",
    "UNWIND range(0, $n - 1) AS i CREATE (:N:$(['A', 'B', 'C'][i % 3]) {id: i, name: 'p' + i})",
    *(
        f"UNWIND range(0, $n - 1) AS i MATCH (a:N {{id: i}}), (b:N {{id: (i * 7919 + {k}) % $n}}) "
        f"CREATE (a)-[:{'RS'[k % 2]} {{w: i}}]->(b)"
        for k in range(10)
    ),
]
KEYS = "YIELD label, property, type RETURN label, property, type ORDER BY label, property"
CALLS = {
    "apoc.meta.data": f"CALL apoc.meta.data() {KEYS}",
    "apoc.meta.data, no sample": f"CALL apoc.meta.data({{sample: -1, maxRels: -1}}) {KEYS}",
}


def fill(runner, count):
    for statement in FILL:
        runner.run(statement, n=count).consume()


def run(bench):
    count = int(100_000 * bench.scale)
    input = f"{count_text(10 * count)} relationships"
    if not (calls := {work: query for work, query in CALLS.items() if bench.wants(work, input)}):
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        with minigds.connect(path := Path(folder) / "ours.db") as db:
            fill(db, count)
        ours, theirs = stack.enter_context(stack.enter_context(served(path))[1].session()), None
        if bench.with_peers and os.environ.get("MINIGDS_BESIDE_REFERENCE"):
            import neo4j

            from tests.reference.server import reference_server

            uri = stack.enter_context(reference_server(java_options=("-Xmx2g",)))
            driver = stack.enter_context(neo4j.GraphDatabase.driver(uri, telemetry_disabled=True))
            fill(theirs := stack.enter_context(driver.session()), count)
        for work, query in calls.items():
            (seconds, rows), peers = warm_time(ours, query), {}
            if theirs:
                peers["Neo4j"], expected = warm_time(theirs, query)
                assert expected is None or rows == expected, (rows, expected)
            bench.record(work, input, seconds, peers, 1)
