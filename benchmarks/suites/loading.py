"""Loading with plain Cypher and no index: growth with size, and speed against peers."""

import contextlib
import itertools
import tempfile
from pathlib import Path

import numpy as np
from pyarrow import csv

import minigds
from benchmarks import embedded, graphs
from benchmarks.files import planted_files
from benchmarks.graphs import count_text
from benchmarks.harness import best_time, duration

LINEAR = 15  # ten times the rows may take this many times as long, as caches hold less of them
EDGES = "LOAD CSV WITH HEADERS FROM 'file:///edges.csv' AS row"
NODES = """LOAD CSV WITH HEADERS FROM 'file:///nodes.csv' AS row
    CREATE (:Person {id: toInteger(row.id)})"""
ENDS = "MATCH (a:Person {id: toInteger(row.source)}), (b:Person {id: toInteger(row.target)})"
LINK = f"{ENDS} CREATE (a)-[:KNOWS {{weight: toFloat(row.weight)}}]->(b)"
COUNT = "MATCH ()-[r]->() RETURN count(r)"


def _all(graph):
    return len(graph.sources)


def _distinct_sources(graph):
    return len(np.unique(graph.sources))


# Each has its setup, its query, a query that checks it, and that one's answer for a graph.
LOADS = {
    "Node MERGE": (
        None,
        f"{EDGES} MERGE (:Person {{id: toInteger(row.source)}})",
        "MATCH (p) RETURN count(p)",
        _distinct_sources,
    ),
    "Relationship MERGE on one hub": (
        f"{NODES} WITH count(*) AS people CREATE (:Hub)",
        f"""MATCH (hub:Hub) {EDGES} MATCH (p:Person {{id: toInteger(row.source)}})
            MERGE (hub)-[:HAS]->(p)""",
        COUNT,
        _distinct_sources,
    ),
    "Counting MERGE": (
        NODES,
        f"""{EDGES}
            MATCH (a:Person {{id: toInteger(row.source) / 50}})
            MATCH (b:Person {{id: toInteger(row.target) % 20}})
            MERGE (a)-[r:MET]->(b) ON CREATE SET r.n = 1 ON MATCH SET r.n = r.n + 1""",
        "MATCH ()-[r]->() RETURN sum(r.n)",
        _all,
    ),
    "Load IN TRANSACTIONS": (
        NODES,
        f"{EDGES} CALL (row) {{ {LINK} }} IN TRANSACTIONS",
        COUNT,
        _all,
    ),
    "Load with apoc.periodic.iterate": (
        NODES,
        f'CALL apoc.periodic.iterate("{EDGES} RETURN row", "{LINK}", {{batchSize: 10000}})',
        COUNT,
        _all,
    ),
}


def run(bench):
    rows = int(1_000_000 * bench.scale)
    with tempfile.TemporaryDirectory() as scratch:
        paths = (f"{scratch}/{number}.db" for number in itertools.count())
        for work, load in LOADS.items():
            if bench.wants(work):
                growth(bench, work, rows, "rows", lambda n, load=load: timed(n, paths, *load))
        if bench.wants(work := "Relationships by MATCH and CREATE"):
            ours = timed(rows, paths, NODES, f"{EDGES} {LINK}", COUNT, _all)
            peers = {n: peer_load(n, rows, scratch) for n in embedded.NAMES if bench.with_peers}
            bench.record(work, f"{count_text(rows)} rows", ours, peers, 2)
    if bench.wants(work := "A dump of CREATE clauses"):
        growth(bench, work, int(10_000 * bench.scale), "clauses", dump)
    if bench.wants(work := "Reading CSV"):
        reading(bench, work, 10 * rows)


def growth(bench, work, size, unit, seconds_for):
    small, large = seconds_for(size // 10), seconds_for(size)
    note = f"{large / small:.1f} times the {duration(small)} of a tenth of the {unit}"
    note += " (**not linear**)" * (large > LINEAR * small)
    bench.record(work, f"{count_text(size)} {unit}", large, note=note)


def timed(rows, paths, setup, query, check, expected):
    """Seconds for a query on a new database file."""
    files, opened = planted_files(rows), []

    def prepare():
        opened.append(minigds.connect(next(paths), import_dir=files))
        if setup:
            opened[-1].run(setup)

    seconds, _ = best_time(lambda: opened[-1].run(query), prepare)
    assert opened[-1].run(check).single()[0] == expected(graphs.planted(rows)), query
    for db in opened:
        db.close()
    return seconds


def peer_load(name, rows, scratch):
    with contextlib.closing(embedded.Peer(name, planted_files(rows), Path(scratch))) as peer:
        peer.call("load_nodes")
        seconds, _ = peer.work("link_by_query").best_time(1)
        assert peer.call("rows", COUNT) == [[[_all(graphs.planted(rows))]]]
    return seconds


def dump(clauses):
    """One statement: half its clauses make nodes, and the rest join them by variable."""
    half, db = clauses // 2, minigds.connect()
    lines = [f"CREATE (n{i}:Person {{name: 'person {i}', age: {i % 90}}})" for i in range(half)]
    lines += [f"CREATE (n{i})-[:KNOWS {{since: {i}}}]->(n{i * 7 % half})" for i in range(half)]
    seconds, result = best_time(lambda: db.run("\n".join(lines)))
    assert result.consume().counters.relationships_created == half
    return seconds


def reading(bench, work, rows):
    files = planted_files(rows)
    db = minigds.connect(import_dir=files)
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(("source", "target", "weight"), "utf8"))

    def check(result, peers):
        assert result.values() == [[len(peers["Arrow"])] * 3]

    bench.compare(
        work,
        f"{count_text(rows)} rows",
        lambda: db.run(f"{EDGES} RETURN count(row.source), count(row.target), count(row.weight)"),
        {"Arrow": lambda: csv.read_csv(files / "edges.csv", convert_options=as_text)},
        check,
    )
