"""Run suites and print one table, the worst ratio first."""

import argparse
import math
import pkgutil
import statistics
from concurrent.futures import ProcessPoolExecutor

from benchmarks import suites
from benchmarks.harness import HEADER, Bench, figure


def main():
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"default: {' '.join(known)}")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the input sizes")
    parser.add_argument("--only", default="", help="only rows whose work or input has this text")
    parser.add_argument("--no-peers", action="store_true", help="time minigds alone, unchecked")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(known):
        parser.error(f"no suite {', '.join(unknown)}; choose from {', '.join(known)}")
    bench = Bench(arguments.scale, arguments.only, not arguments.no_peers)
    # A process for each suite, as kuzu and ladybug cannot be imported into one.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = [row for own in pool.map(bench.rows_of, arguments.suites or known) for row in own]
    print(HEADER)
    for row in sorted(rows, key=lambda row: (row.ratio or math.inf) / (row.target or 1)):
        print(row.markdown())
    if ratios := [row.ratio for row in rows if row.is_algorithm and row.peers]:
        mean = figure(statistics.geometric_mean(ratios))
        print(f"\nThe geometric mean of the {len(ratios)} algorithm rows with a peer is {mean}x.")
    print("† A baseline that we wrote ourselves.")


if __name__ == "__main__":
    main()
