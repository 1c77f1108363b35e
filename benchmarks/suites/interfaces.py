"""The same work through the API, Bolt and the command line, on a small graph and a large one.

Each row is a front end's time beside the API's. The command line's includes starting a process.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import minigds
from benchmarks import graphs
from benchmarks.files import planted_files
from benchmarks.harness import best_time
from benchmarks.suites.bolt import served
from benchmarks.workloads import PROJECTIONS, WORKLOADS
from minigds.cypher.parser.tokens import split_script

SESSIONS = {
    "Load two CSV files": """
        MATCH (n) DETACH DELETE n;
        LOAD CSV WITH HEADERS FROM 'nodes.csv' AS row
        CREATE (:N {id: toInteger(row.id), name: row.name});
        LOAD CSV WITH HEADERS FROM 'edges.csv' AS row
        MATCH (a:N {id: toInteger(row.source)}), (b:N {id: toInteger(row.target)})
        CREATE (a)-[r:R {w: toFloat(row.weight)}]->(b) RETURN count(r)""",
    "Look up, group and return nodes": """
        MATCH (:N {id: 7})--(b) RETURN b.name;
        MATCH (n:N) RETURN COUNT { (n)--() } AS degree, count(*) ORDER BY degree;
        MATCH (n:N)-[r]->() RETURN n, r LIMIT 1000""",
    "Project, stream PageRank, write Louvain": f"""{PROJECTIONS}
        CALL gds.louvain.write('g', {{writeProperty: 'group'}});
        CALL gds.pageRank.stream('g') YIELD nodeId, score
        RETURN gds.util.asNode(nodeId).name, score""",
}
EVERY_ALGORITHM = PROJECTIONS + ";".join(workload.query() for workload in WORKLOADS)


def run(bench):
    for edges, sessions in (
        (500, {"Every algorithm once": EVERY_ALGORITHM, **SESSIONS}),  # while node 0 is there
        (int(1_000_000 * bench.scale), SESSIONS),
    ):
        folder, name = planted_files(edges), graphs.planted(edges).name
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "graph.db")
            with (
                minigds.connect(path, import_dir=folder) as db,
                served(path, "--import-dir", folder) as (_, driver),
            ):
                db.run_script(SESSIONS["Load two CSV files"])
                for work, script in sessions.items():
                    if bench.wants(work, name):
                        compare(bench, work, name, script, db, driver, folder)


def compare(bench, work, name, script, db, driver, folder):
    command = [sys.executable, "-m", "minigds", "run", "--db", db.path, "--import-dir", folder]

    def through_api():
        return len([result.values() for result in db.run_script(script)][-1])

    def through_bolt():
        with driver.session() as session:
            return len([session.run(part.text).values() for part in split_script(script)][-1])

    def through_command_line():
        output = subprocess.check_output(
            [*command, "--format", "csv", "--last"], input=script.encode()
        )
        return output.count(b"\n") - 1

    through_api(), through_bolt()  # compiles kernels, and loads columns
    api, rows = best_time(through_api)
    for interface, call in (("Bolt", through_bolt), ("command line", through_command_line)):
        seconds, counted = best_time(call)
        assert counted == rows
        bench.record(f"{work}: {interface}", name, seconds, {"the API": api})
