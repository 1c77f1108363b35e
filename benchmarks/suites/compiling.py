"""How long the first large call waits for each kernel to compile."""

import json
import os
import subprocess
import sys
import tempfile
import time

from benchmarks.harness import duration

LIMIT_SECONDS = 5.0
SHOWN = 10


def compile_everything():
    """Run as a process of its own, with an empty cache. Prints the seconds of each kernel."""
    from numba.core import event

    from benchmarks import graphs
    from benchmarks.workloads import PROJECTIONS, WORKLOADS
    from minigds.kernels.runtime.workers import Workers

    Workers.force_compiled = True
    seconds, started = {}, []

    class Stopwatch(event.Listener):
        def on_start(self, _):
            started.append(time.perf_counter())

        def on_end(self, ended):
            elapsed, function = (
                time.perf_counter() - started.pop(),
                ended.data["dispatcher"].py_func,
            )
            if not started:  # the functions that a kernel calls are part of its time
                name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
                seconds[name] = max(elapsed, seconds.get(name, 0))

    with event.install_listener("numba:compile", Stopwatch()):
        db = graphs.lfr(2000).database
        db.run_script(PROJECTIONS)
        for workload in WORKLOADS:
            db.run(workload.query(concurrency=1))
    print(json.dumps(seconds))


def run(bench):
    if not bench.wants("Compiling"):
        return
    with tempfile.TemporaryDirectory() as cache:
        code = f"from {__name__} import compile_everything; compile_everything()"
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        seconds = json.loads(subprocess.check_output([sys.executable, "-c", code], env=environment))
    ranked = sorted(seconds, key=seconds.get, reverse=True)
    median = duration(seconds[ranked[len(ranked) // 2]])
    for name in ranked[:SHOWN]:
        note = f"the slowest of {len(ranked)}; their median is {median}" * (name == ranked[0])
        bench.record(
            f"Compiling {name}", "empty cache", seconds[name], {"the limit": LIMIT_SECONDS}, 1, note
        )
