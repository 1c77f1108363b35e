"""`minigds import`, as a process of its own, against the peers' bulk loaders, already started."""

import contextlib
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import minigds
from benchmarks import embedded, graphs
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
    for name in embedded.NAMES * bench.with_peers:
        with contextlib.closing(embedded.Peer(name, Path(files), Path(scratch))) as peer:
            peers[name], _ = peer.work("load", "STRING" if text_keys else "INT64").best_time(1)
            assert peer.call("rows", TOTALS) == [[totals]], name
    bench.record(work, f"{count_text(edges)} relationships", seconds, peers, 3)
