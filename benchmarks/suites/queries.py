"""Ordinary Cypher on a durable file of 1M nodes and 10M relationships, beside embedded peers."""

import functools
import sqlite3
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import minigds
from benchmarks import graphs
from benchmarks.harness import best_time, duration

CALLS = 300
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

    def open_ladybug(self, **options):
        import ladybug

        return ladybug.Connection(ladybug.Database(self.folder / "ladybug.db", **options))

    @functools.cached_property
    def ladybug(self):
        connection = self.open_ladybug(buffer_pool_size=4 << 30)
        connection.execute(
            "CREATE NODE TABLE P(id INT64 PRIMARY KEY, name STRING, age INT64, score DOUBLE); "
            "CREATE REL TABLE R(FROM P TO P, w DOUBLE); "
            f"COPY P(id, name, age) FROM '{self.folder}/nodes.csv' (HEADER = true); "
            f"COPY R FROM '{self.folder}/edges.csv' (HEADER = true); CHECKPOINT"
        )
        return connection

    @functools.cached_property
    def kglite(self):
        import kglite

        graph = kglite.KnowledgeGraph()
        graph.add_nodes(self.nodes, "P", "id", "name")
        graph.add_relationships(self.edges, "R", "P", "s", "P", "t")
        return graph

    def runner(self, name, query):
        """A function from parameters to rows, as lists."""
        if name == "minigds":
            db = self.ours
            return lambda parameters: db.run(query, parameters).values()
        if name == "kglite":
            graph = self.kglite
            return lambda given: [list(row.values()) for row in graph.cypher(query, params=given)]
        connection = self.ladybug
        return lambda parameters: connection.execute(query, parameters).get_all()


def write_csv(frame, path):
    import pyarrow as pa
    from pyarrow import csv

    csv.write_csv(pa.Table.from_pandas(frame), path)


def same_rows(ours, peers):
    for name, theirs in peers.items():
        assert list(map(sorted, theirs)) == list(map(sorted, ours)), name


def compare(bench, files, work, query, peers, target, calls=({},), check=same_rows):
    if bench.wants(work, files.graph.name):
        runners = {
            name: functools.partial(lambda run: list(map(run, calls)), files.runner(name, query))
            for name in ("minigds", *(peers if bench.with_peers else ()))
        }
        ours = runners.pop("minigds")
        bench.compare(work, files.graph.name, ours, runners, check, target, calls=len(calls))


def reads(bench, files):
    ids = np.random.default_rng(2).integers(files.graph.node_count, size=(CALLS, 2)).tolist()
    ones, pairs = [{"a": a} for a, _ in ids], [{"a": a, "b": b} for a, b in ids[:50]]
    both, ladybug, kglite = ["ladybug", "kglite"], ["ladybug"], ["kglite"]
    for work, query, peers, target, calls in [
        ("Point lookup", "MATCH (n:P {id: $a}) RETURN n.name", ladybug, 1, ones),
        ("One hop", "MATCH (:P {id: $a})-[:R]->(n:P) RETURN n.name", ladybug, 1, ones),
        ("Filter and group", "MATCH (n:P) WHERE n.age > 40 RETURN n.age, count(*)", both, 1, [{}]),
        (
            "Top ten by degree",
            "MATCH (n:P)-[:R]->(:P) RETURN n.id AS id, count(*) AS d ORDER BY d DESC, id LIMIT 10",
            ladybug,
            2,
            [{}],
        ),
        (
            "Count two-hop paths",
            "MATCH (:P)-[:R]->(:P)-[:R]->(:P) RETURN count(*)",
            kglite,
            5,
            [{}],
        ),
        (
            "shortestPath",
            "MATCH p = shortestPath((a:P {id: $a})-[:R*..20]-(b:P {id: $b})) RETURN length(p)",
            kglite,
            1 / 3,
            pairs,
        ),
        (
            "Count trails of one or two hops",
            "MATCH (a:P)-[:R*1..2]->(b:P) WHERE a.id < 10000 RETURN count(*)",
            both,
            2,
            [{}],
        ),
        (
            "Count the nodes within four hops",
            "MATCH (a:P {id: $a})-[:R*1..4]->(b:P) WHERE b.id <> $a RETURN count(DISTINCT b)",
            both,
            2,
            ones[:10],
        ),
    ]:
        compare(bench, files, work, query, peers, target, calls)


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
        graph = files.kglite if bench.with_peers else None
        peers = {"kglite": lambda: graph.cypher(theirs, to_df=True)}
        bench.compare(work, name, lambda: db.run(ours).to_df(), peers, same_size, 3)

    if bench.wants(work := "Write a result to every node", name):
        db.run("CALL gds.degree.mutate('g', {mutateProperty: 'score'})")
        query = "CALL gds.graph.nodeProperties.write('g', 'score') YIELD propertiesWritten"
        frame = db.run(
            "CALL gds.graph.nodeProperty.stream('g', 'score') YIELD nodeId, propertyValue "
            "RETURN nodeId AS id, propertyValue AS v"
        ).to_df()
        connection = files.ladybug if bench.with_peers else None
        update = "LOAD FROM $frame WITH id AS key, v MATCH (n:P {id: key}) "
        update += "SET n.score = v RETURN count(*)"
        peers = {"ladybug": lambda: [connection.execute(update, {"frame": frame}).get_all()]}
        bench.compare(work, name, lambda: [db.run(query).values()], peers, same_rows, 10)


def reopening(bench, files):
    if not (bench.with_peers and bench.wants(work := "Reopen and first lookup", files.graph.name)):
        return
    import kglite

    query, saved = "MATCH (n:P {id: 7}) RETURN n.name", str(files.folder / "graph.kgl")
    files.kglite.save(saved)
    path = files.ours.path
    files.ours.close()  # which moves the last commits from the write-ahead log to the file
    files.ours = minigds.connect(path)
    size = path.stat().st_size
    theirs = (files.ladybug, (files.folder / "ladybug.db").stat().st_size)[1]

    def ours():
        with minigds.connect(path) as db:
            return [db.run(query).values()]

    def check(mine, peers):
        same_rows(mine, peers)
        return f"file: {size / 1e6:.0f} MB; ladybug's: {theirs / 1e6:.0f} MB"

    peers = {"kglite": lambda: [[list(row.values()) for row in kglite.load(saved).cypher(query)]]}
    bench.compare(work, files.graph.name, ours, peers, check, 10)


def small_writes(bench, files):
    name, db = files.graph.name, files.ours
    bare = sqlite3.connect(files.folder / "bare.db", isolation_level=None)
    bare.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (x)")

    def check(created, peers):
        assert [result.consume().counters.nodes_created for result in created] == [1] * CALLS

    bench.compare(
        "One durable CREATE",
        name,
        lambda: [db.run("CREATE (:Q {k: $k})", k=k) for k in range(CALLS)],
        {"bare SQLite": lambda: [bare.execute("INSERT INTO t VALUES (1)") for _ in range(CALLS)]},
        check,
        1 / 2,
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
        bench.record(work, name, large, {"itself at 10k": base}, 1 / 2, note)
        small.close()


def run(bench):
    with tempfile.TemporaryDirectory() as folder:
        files = Files(graphs.planted(10_000_000 * bench.scale), folder)
        for part in (reads, reopening, results, small_writes):
            part(bench, files)
        files.ours.close()
