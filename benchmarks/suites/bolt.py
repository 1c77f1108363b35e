"""The Bolt server, through the official driver."""

import contextlib
import re
import subprocess
import sys
import time

import neo4j
import psutil

import minigds
from benchmarks.graphs import count_text
from benchmarks.harness import best_time

CALLS = 1000


@contextlib.contextmanager
def served(*arguments):
    """A server in a process of its own, and a driver for it."""
    command = [sys.executable, "-m", "minigds", "serve", "--port", "0", "--password", "bench"]
    with subprocess.Popen(
        [*command, *map(str, arguments)], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            uri = re.search(r"bolt://\S+", process.stdout.readline())[0]
            with neo4j.GraphDatabase.driver(uri, auth=("neo4j", "bench")) as driver:
                yield psutil.Process(process.pid), driver
        finally:
            process.terminate()


def fixture():
    with (
        minigds.connect() as db,
        minigds.serve(db) as server,
        neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver,
    ):
        assert driver.execute_query("RETURN 1").records[0][0] == 1


def run(bench):
    fixture()
    work = "Bolt: fixture, connect, query and close"
    bench.record(work, "empty", best_time(fixture)[0], {"the limit": 0.05}, 1)
    count = int(1_000_000 * bench.scale)
    nodes = f"{count_text(count)} nodes"
    with served() as (process, driver), driver.session() as session:
        session.run(
            "UNWIND range(0, $n - 1) AS i CREATE (:P {id: i, name: 'n' + i})", n=count
        ).consume()

        def ask(query):
            return lambda: [session.run(query, i=i).single()[0] for i in range(CALLS)]

        def check(names, peers):
            assert names == [f"n{i}" for i in range(CALLS)]

        point, peers = ask("MATCH (n:P {id: $i}) RETURN n.name"), {"RETURN 1": ask("RETURN 1")}
        bench.compare("Bolt: point query", nodes, point, peers, check, 1 / 2, calls=CALLS)

        ours, theirs = sum(process.cpu_times()[:2]), time.process_time()
        assert sum(1 for _ in session.run("MATCH (n:P) RETURN n.id, n.name")) == count
        ours, theirs = sum(process.cpu_times()[:2]) - ours, time.process_time() - theirs
        bench.record("Bolt: CPU time to stream all rows", nodes, ours, {"the driver": theirs}, 1)
