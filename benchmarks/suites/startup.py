"""The command line: how long it takes to start, and to print a large result."""

import compileall
import subprocess
import sys

import minigds
from benchmarks.harness import Own, best_time

MINIGDS = [sys.executable, "-m", "minigds"]
IMPORTS = [sys.executable, "-c", "import numpy, pyarrow, lark"]
ROWS = "UNWIND range(1, $rows) AS i RETURN i AS id, 'node' + toString(i) AS name, i / 7.0 AS score"


def process(command, script=""):
    return lambda: subprocess.run(command, input=script.encode(), capture_output=True, check=True)


def run(bench):
    compileall.compile_dir(minigds.__path__[0], quiet=1)  # to bytecode, as installing does
    for work, ours, expected, target in [
        ("minigds demo", process([*MINIGDS, "demo"]), b"minigds draw", 1 / 5),
        ("minigds run, RETURN 1", process([*MINIGDS, "run"], "RETURN 1"), b"1 row", None),
        ("minigds --help", process([*MINIGDS, "--help"]), b"Usage", None),
    ]:

        def check(done, peers, expected=expected):
            assert expected in done.stdout

        peers = {"importing numpy, pyarrow and lark": Own(process(IMPORTS))}
        bench.compare(work, "a new process", ours, peers, check, target)

    rows = int(1_000_000 * bench.scale)
    for name in ("table", "vertical", "csv", "json"):
        work, size = f"minigds run --format {name}", f"{rows:,} rows of 3 columns"
        if bench.wants(work, size):
            command = [*MINIGDS, "run", "--format", name, "--param", f"rows={rows}"]
            seconds, done = best_time(process(command, ROWS))
            assert done.stdout.count(b"node") == rows
            bench.record(work, size, seconds)
