"""From two CSV files to communities in a durable database: 1M nodes and 10M relationships.

Times include each contender's imports. `benchmarks/contenders.py` has the queries.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import graphs
from benchmarks.files import planted_files
from benchmarks.harness import duration

PEERS = ("kglite", "kuzu")
MEMORY_TARGET = 1.5e9  # bytes, at scale 1


def run(bench):
    edges = int(10_000_000 * bench.scale)
    for keys in ("integer", "text"):
        work = f"Whole job, {keys} keys"
        if not bench.wants(work):
            continue
        contend("minigds", min(edges, 1_000_000), keys)  # compiles the kernels
        ours = contend("minigds", edges, keys)
        peers = {name: contend(name, edges, keys) for name in PEERS if bench.with_peers}
        peers = {name: report for name, report in peers.items() if report}
        assert all(ours["modularity"] > 0.97 * peer["modularity"] for peer in peers.values())
        steps = ", ".join(f"{step} {duration(seconds)}" for step, seconds in ours["steps"].items())
        over = bench.scale == 1 and ours["peak"] > MEMORY_TARGET
        notes = [
            steps,
            f"{ours['seconds'] / edges * 1e9:.0f} ns and {ours['peak'] / edges:.0f} bytes of peak "
            "memory per relationship" + " (**missed** 1.5 GB)" * over,
            *(
                f"{name} {report['peak'] / 1e9:.2f} GB, modularity {report['modularity']:.4f}"
                for name, report in {"minigds": ours, **peers}.items()
            ),
            *(f"{name} did not finish" for name in PEERS if bench.with_peers and name not in peers),
        ]
        times = {name: report["seconds"] for name, report in peers.items()}
        bench.record(work, graphs.planted(edges).name, ours["seconds"], times, 5, "; ".join(notes))


def contend(name, edges, keys):
    """A contender's report, with its answer checked. None for a peer that runs out of memory."""
    files = planted_files(edges, keys == "text")
    for file in files.iterdir():  # so that no contender has to fetch them from the disk
        with file.open("rb") as stream:
            while stream.read(1 << 24):
                pass
    with tempfile.TemporaryDirectory(dir=graphs.DATA) as scratch:
        command = [sys.executable, "-m", "benchmarks.contenders", name, files, keys, scratch]
        if subprocess.run(command, check=name == "minigds").returncode:
            return None
        report = json.loads(Path(scratch, "report.json").read_text())
        found = pd.read_feather(Path(scratch, "communities.feather"))
    graph = graphs.planted(edges)
    assert (len(found), report["relationships"]) == (graph.node_count, len(graph.sources)), name
    ids = pd.read_csv(files / "nodes.csv", engine="pyarrow")["id"]
    communities = pd.factorize(found.set_index("id")["community"].loc[ids])[0]
    seconds = sum(report["steps"].values())
    return {**report, "seconds": seconds, "modularity": modularity(graph, communities)}


def modularity(graph, communities):
    ends = communities[graph.sources], communities[graph.targets]
    degrees = sum(np.bincount(end, minlength=graph.node_count) for end in ends)
    return float((ends[0] == ends[1]).mean() - ((degrees / degrees.sum()) ** 2).sum())
