"""Ordinary Cypher on a durable file of 1M nodes and 10M relationships, beside embedded peers."""

import functools
import sqlite3
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import minigds
from benchmarks import embedded, graphs
from benchmarks.harness import Own, best_time, duration

CALLS = 300
KUZUS = ("ladybug", "kuzu")
WRITE_THEN_READ = (
    "MATCH (a:P {id: $a}), (b:P {id: $b}) CREATE (a)-[:R {w: 1.0}]->(b)",
    "MATCH (a:P {id: $a})-[:R]->(b) RETURN count(b)",
)


class Files:
    """One graph as two CSV files, and in each database, loaded when first wanted."""

    def __init__(self, graph, folder):
        self.graph, self.folder = graph, Path(folder)
        self.folder.mkdir(exist_ok=True)
        ids = np.arange(graph.node_count)
        ages = np.random.default_rng(1).integers(18, 90, len(ids))
        self.nodes = pd.DataFrame({"id": ids, "name": [f"person {i}" for i in ids], "age": ages})
        self.edges = pd.DataFrame({"s": graph.sources, "t": graph.targets, "w": graph.weights})
        for name, frame in (("nodes", self.nodes), ("edges", self.edges)):
            write_csv(frame, self.folder / f"{name}.csv")

    @functools.cached_property
    def ours(self):
        db = minigds.connect(self.folder / "ours.db", import_dir=self.folder)
        db.run_script("""
            LOAD CSV WITH HEADERS FROM 'nodes.csv' AS row
            CREATE (:P {id: toInteger(row.id), name: row.name, age: toInteger(row.age)});
            LOAD CSV WITH HEADERS FROM 'edges.csv' AS row
            MATCH (a:P {id: toInteger(row.s)}), (b:P {id: toInteger(row.t)})
            CREATE (a)-[:R {w: toFloat(row.w)}]->(b)
        """)
        return db

    @functools.cached_property
    def peers(self):
        peers = {name: embedded.Peer(name, self.folder) for name in embedded.NAMES}
        for peer in peers.values():
            peer.call("load")
        return peers

    def work(self, bench, method, *arguments, only=embedded.NAMES):
        """The same call on each peer."""
        return {n: self.peers[n].work(method, *arguments) for n in only if bench.with_peers}


def write_csv(frame, path):
    import pyarrow as pa
    from pyarrow import csv

    csv.write_csv(pa.Table.from_pandas(frame), path)


def same_rows(ours, peers):
    for name, theirs in peers.items():
        assert list(map(sorted, theirs)) == list(map(sorted, ours)), name


def reads(bench, files):
    ids = np.random.default_rng(2).integers(files.graph.node_count, size=(CALLS, 2)).tolist()
    ones, pairs = [{"a": a} for a, _ in ids], [{"a": a, "b": b} for a, b in ids[:50]]
    shortest = "MATCH p = shortestPath((a:P {id: $a})-[:R*..20]-(b:P {id: $b})) RETURN length(p)"
    in_kuzu = {
        shortest: "MATCH (a:P {id: $a})-[r:R* SHORTEST 1..20]-(b:P {id: $b}) RETURN length(r)"
    }
    for work, query, target, calls in [
        ("Point lookup", "MATCH (n:P {id: $a}) RETURN n.name", 1, ones),
        ("One hop", "MATCH (:P {id: $a})-[:R]->(n:P) RETURN n.name", 1, ones),
        ("Filter and group", "MATCH (n:P) WHERE n.age > 40 RETURN n.age, count(*)", 1, [{}]),
        (
            "Top ten by degree",
            "MATCH (n:P)-[:R]->(:P) RETURN n.id AS id, count(*) AS d ORDER BY d DESC, id LIMIT 10",
            2,
            [{}],
        ),
        ("Count two-hop paths", "MATCH (:P)-[:R]->(:P)-[:R]->(:P) RETURN count(*)", 5, [{}]),
        ("shortestPath", shortest, 1 / 3, pairs),
        (
            "Count trails of one or two hops",
            "MATCH (a:P)-[:R*1..2]->(b:P) WHERE a.id < 10000 RETURN count(*)",
            2,
            [{}],
        ),
        (
            "Count the nodes within four hops",
            "MATCH (a:P {id: $a})-[:R*1..4]->(b:P) WHERE b.id <> $a RETURN count(DISTINCT b)",
            2,
            ones[:10],
        ),
    ]:
        if bench.wants(work, files.graph.name):
            peers = files.work(bench, "rows", in_kuzu.get(query, query), calls, only=KUZUS)
            peers |= files.work(bench, "rows", query, calls, only=["kglite"])
            ours = functools.partial(rows, files.ours, query, calls)
            bench.compare(work, files.graph.name, ours, peers, same_rows, target, calls=len(calls))


def rows(db, query, calls=({},)):
    return [db.run(query, parameters).values() for parameters in calls]


def results(bench, files):
    """Getting an algorithm's result out: into a DataFrame, and back into the database."""
    name, db = files.graph.name, files.ours
    db.run("CALL gds.graph.project('g', 'P', 'R')")

    def same_size(ours, peers):
        assert all(len(frame) == len(ours) for frame in peers.values())
        return "kglite without the names"

    if bench.wants(work := "pageRank.stream with names, to a DataFrame", name):
        ours = "CALL gds.pageRank.stream('g') YIELD nodeId, score "
        ours += "RETURN gds.util.asNode(nodeId).name AS name, score"
        theirs = "CALL pagerank({max_iterations: 20}) YIELD node, score RETURN node.id AS id, score"
        # ladybug's algorithms are a download, not part of its package.
        peers = files.work(bench, "frame", theirs, only=["kglite"])
        if bench.with_peers:
            files.peers["kuzu"].call("rows", "CALL project_graph('g', ['P'], ['R'])")
        theirs = "CALL page_rank('g', maxIterations := 20) RETURN node.name, rank"
        peers |= files.work(bench, "frame", theirs, only=["kuzu"])
        bench.compare(work, name, lambda: db.run(ours).to_df(), peers, same_size, 3)

    if bench.wants(work := "Write a result to every node", name):
        db.run("CALL gds.degree.mutate('g', {mutateProperty: 'score'})")
        query = "CALL gds.graph.nodeProperties.write('g', 'score') YIELD propertiesWritten"
        frame = db.run(
            "CALL gds.graph.nodeProperty.stream('g', 'score') YIELD nodeId, propertyValue "
            "RETURN nodeId AS id, propertyValue AS score"
        ).to_df()
        peers = files.work(bench, "write_scores", frame)
        bench.compare(work, name, lambda: rows(db, query), peers, same_rows, 10)


def reopening(bench, files):
    if not (bench.with_peers and bench.wants(work := "Reopen and first lookup", files.graph.name)):
        return
    query, path = "MATCH (n:P {id: 7}) RETURN n.name", files.ours.path
    files.ours.close()  # which moves the last commits from the write-ahead log to the file
    sizes = {"minigds": path.stat().st_size} | {n: p.call("size") for n, p in files.peers.items()}

    def ours():
        with minigds.connect(path) as db:
            return rows(db, query)

    def check(mine, peers):
        same_rows(mine, peers)
        return "files: " + ", ".join(f"{name} {size / 1e6:.0f} MB" for name, size in sizes.items())

    peers = {
        name: work._replace(setup=files.peers[name].work("close").work)
        for name, work in files.work(bench, "first_rows", query).items()
    }
    bench.compare(work, files.graph.name, ours, peers, check, 10)
    files.ours = minigds.connect(path)


def small_writes(bench, files):
    name, db = files.graph.name, files.ours
    bare = sqlite3.connect(files.folder / "bare.db", isolation_level=None)
    bare.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (x)")

    def check(created, peers):
        assert [result.consume().counters.nodes_created for result in created] == [1] * CALLS

    # kglite has no durable write short of saving the whole graph.
    create, calls = "CREATE (:Q {v: $v})", [{"v": v} for v in range(CALLS)]
    peers = files.work(bench, "rows", create, calls, only=KUZUS)
    insert = "INSERT INTO t VALUES (:v)"
    peers["bare SQLite"] = Own(lambda: [bare.execute(insert, given) for given in calls])
    bench.compare(
        "One durable CREATE",
        name,
        lambda: [db.run(create, given) for given in calls],
        peers,
        check,
        1,
        calls=CALLS,
    )
    bare.close()
    if bench.wants(work := "Small write, then small read", name):
        small = Files(graphs.planted(10_000), files.folder / "small").ours

        def loop(database):
            for k in range(CALLS):
                for query in WRITE_THEN_READ:
                    database.run(query, a=k, b=k + 1)

        first, _ = best_time(functools.partial(loop, db), repeats=1)
        large, base = (best_time(functools.partial(loop, d))[0] / CALLS for d in (db, small))
        note = f"the first {CALLS}, which load and index the columns, take {duration(first)} in all"
        bench.record(work, name, large, None, 1 / 2, note, {"itself at 10k": base})
        small.close()


def run(bench):
    with tempfile.TemporaryDirectory() as folder:
        files = Files(graphs.planted(10_000_000 * bench.scale), folder)
        for part in (reads, reopening, results, small_writes):
            part(bench, files)
        for peer in vars(files).get("peers", {}).values():
            peer.close()
        files.ours.close()
