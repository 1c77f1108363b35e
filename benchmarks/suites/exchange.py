"""`minigds import`, as a process of its own, against ladybug's COPY in this one."""

import itertools
import subprocess
import sys
import tempfile

import minigds
from benchmarks import graphs
from benchmarks.files import planted_files
from benchmarks.graphs import count_text
from benchmarks.harness import best_time

TOTALS = "MATCH (a)-[r]->(b) RETURN count(r), sum(a.age * b.age)"


def run(bench):
    edges = int(10_000_000 * bench.scale)
    for work, text_keys in (("Import, integer keys", False), ("Import, text keys", True)):
        if bench.wants(work):
            with tempfile.TemporaryDirectory() as scratch:
                compare(bench, work, edges, text_keys, scratch)


def compare(bench, work, edges, text_keys, scratch):
    files = planted_files(edges, text_keys).as_posix()
    paths = (f"{scratch}/{number}.db" for number in itertools.count())

    def ours():
        command = [sys.executable, "-m", "minigds", "import", path := next(paths)]
        command += ["--nodes", f"Person={files}/nodes.csv"]
        command += ["--relationships", f"KNOWS={files}/edges.csv"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return path

    seconds, path = best_time(ours)
    with minigds.connect(path) as db:
        (totals,) = db.run(TOTALS).values()
    assert totals[0] == len(graphs.planted(edges).sources)
    peers = {}
    if bench.with_peers:
        peers["ladybug"], theirs = ladybug_copy(files, text_keys, next(paths))
        assert totals == theirs
    bench.record(work, f"{count_text(edges)} relationships", seconds, peers, 3)


def ladybug_copy(files, text_keys, path):
    import ladybug

    connection = ladybug.Connection(ladybug.Database(path))
    run, key = connection.execute, "STRING" if text_keys else "INT64"
    run(f"CREATE NODE TABLE Person(id {key} PRIMARY KEY, name STRING, age INT64)")
    run("CREATE REL TABLE KNOWS(FROM Person TO Person, weight DOUBLE)")

    def copy():
        run(f"COPY Person FROM '{files}/nodes.csv' (header = true)")
        run(f"COPY KNOWS FROM '{files}/edges.csv' (header = true)")

    seconds, _ = best_time(copy, repeats=1)
    return seconds, [int(total) for total in run(TOTALS).get_next()]
