"""What a second thread gains each algorithm, and what that says of 16 cores."""

import functools

from benchmarks import graphs
from benchmarks.harness import best_time
from benchmarks.workloads import PROJECTIONS, WORKLOADS


def answer(result):
    """As text, so that NaN equals itself. Times, settings and made-up paths differ by call."""
    varying, keys = ("Millis", "configuration", "path"), result.keys()
    return repr([result.values(key) for key in keys if not key.endswith(varying)])


def run(bench):
    @functools.cache
    def prepared(share):
        graph = graphs.lfr(max(2_000_000 * bench.scale * share, 2000))
        graph.database.run_script(PROJECTIONS)
        return graph

    for workload in WORKLOADS:
        if bench.wants(work := f"Two threads: {workload.name}"):
            graph = prepared(workload.share)
            calls = [functools.partial(graph.database.run, workload.query(n)) for n in (1, 2)]
            calls[1]()  # compiles it
            (one, alone), (two, together) = map(best_time, calls)
            assert answer(alone) == answer(together), workload.name
            serial = min(max(2 * two / one - 1, 0), 1)  # by Amdahl's law
            note = (
                f"serial share {serial:.0%}, so at most {16 / (1 + 15 * serial):.1f}x on 16 cores"
            )
            bench.record(work, graph.name, two, {"one thread": one}, note=note)
