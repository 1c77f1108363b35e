"""The whole job, as each contender does it best: load two CSV files, find communities, store them.

Run as `python -m benchmarks.contenders NAME FILES KEYS SCRATCH`, so that each has a process of its
own. Each job calls `done` after each step; what follows its last step fetches the answer, untimed.
"""

import json
import resource
import sys
import time
from pathlib import Path

THREADS = 2


def minigds_job(files, text_keys, scratch, done):
    import minigds

    key = "row.{}" if text_keys else "toInteger(row.{})"
    with minigds.connect(scratch / "graph.db", import_dir=files) as db:
        db.run(f"""
            LOAD CSV WITH HEADERS FROM 'file:///nodes.csv' AS row
            MERGE (p:Person {{id: {key.format("id")}}})
            SET p.name = row.name, p.age = toInteger(row.age)""")
        done("nodes")
        db.run(f"""
            LOAD CSV WITH HEADERS FROM 'file:///edges.csv' AS row
            MATCH (a:Person {{id: {key.format("source")}}})
            MATCH (b:Person {{id: {key.format("target")}}})
            CREATE (a)-[:KNOWS {{weight: toFloat(row.weight)}}]->(b)""")
        done("relationships")
        db.run("CALL gds.graph.project('g', 'Person', {KNOWS: {orientation: 'UNDIRECTED'}})")
        done("project")
        db.run(f"CALL gds.louvain.write('g', {{writeProperty: 'group', concurrency: {THREADS}}})")
    done("Louvain")
    with minigds.connect(scratch / "graph.db") as db:
        found = db.run("MATCH (p:Person) RETURN p.id AS id, p.group AS community").to_df()
        return found, db.run("MATCH ()-[r:KNOWS]->() RETURN count(r)").single()[0]


def kuzu_job(files, text_keys, scratch, done):
    import kuzu

    run = kuzu.Connection(kuzu.Database(scratch / "graph.kuzu", max_num_threads=THREADS)).execute
    key = "STRING" if text_keys else "INT64"
    run(f"CREATE NODE TABLE Person(id {key} PRIMARY KEY, name STRING, age INT64)")
    run("CREATE REL TABLE KNOWS(FROM Person TO Person, weight DOUBLE)")
    run(f"COPY Person FROM '{(files / 'nodes.csv').as_posix()}' (header = true)")
    done("nodes")
    run(f"COPY KNOWS FROM '{(files / 'edges.csv').as_posix()}' (header = true)")
    done("relationships")
    run("ALTER TABLE Person ADD community INT64")
    run("CALL project_graph('g', ['Person'], ['KNOWS'])")
    run("CALL louvain('g') WITH node, louvain_id SET node.community = louvain_id")
    done("Louvain")
    found = run("MATCH (p:Person) RETURN p.id AS id, p.community AS community").get_as_df()
    return found, run("MATCH ()-[r:KNOWS]->() RETURN count(r)").get_next()[0]


def kglite_job(files, text_keys, scratch, done):
    import kglite
    import pandas as pd

    graph = kglite.KnowledgeGraph()
    graph.add_nodes(pd.read_csv(files / "nodes.csv", engine="pyarrow"), "Person", "id", "name")
    done("nodes")
    edges = pd.read_csv(files / "edges.csv", engine="pyarrow")
    graph.add_connections(edges, "KNOWS", "Person", "source", "Person", "target")
    del edges
    done("relationships")
    graph.cypher(
        "CALL louvain() YIELD node, community SET node.community = community", timeout_ms=0
    )
    done("Louvain")
    graph.save(str(scratch / "graph.kgl"))
    done("save")
    found = graph.cypher("MATCH (p:Person) RETURN p.id AS id, p.community AS community").to_df()
    return found, graph.cypher("MATCH ()-[r:KNOWS]->() RETURN count(r) AS n")[0]["n"]


JOBS = {"minigds": minigds_job, "kglite": kglite_job, "kuzu": kuzu_job}


def peak_bytes():
    """Linux's `ru_maxrss` starts from the parent's size, so there the kernel's own mark is read."""
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(name, files, keys, scratch):
    report, started = {"steps": {}}, time.perf_counter()

    def done(step):
        report["steps"][step] = time.perf_counter() - started - sum(report["steps"].values())
        report["peak"] = peak_bytes()

    found, report["relationships"] = JOBS[name](Path(files), keys == "text", Path(scratch), done)
    found.to_feather(Path(scratch, "communities.feather"))
    Path(scratch, "report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
