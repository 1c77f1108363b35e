"""Timing minigds and its peers side by side, and reporting the ratios."""

import functools
import gc
import importlib
import math
import sys
import time
from dataclasses import dataclass, field
from typing import NamedTuple

_ENOUGH_SECONDS = 2.0  # a contender is not repeated once its runs add up to this


class Own(functools.partial):
    """A baseline that we wrote ourselves. It is marked, and kept out of every mean."""


class Elsewhere(NamedTuple):
    """A peer's work, which runs and is timed in another process, each time after `setup`."""

    pool: object
    work: object
    setup: object = None

    def best_time(self, repeats=3):
        return self.pool.submit(best_time, self.work, self.setup, repeats).result()


@dataclass
class Row:
    work: str
    input: str
    ours: float  # seconds
    peers: dict = field(default_factory=dict)  # seconds, by name
    target: float | None = None  # the least ratio wanted
    note: str = ""
    baselines: dict = field(default_factory=dict)  # likewise, of those that are our own
    is_algorithm: bool = False

    @property
    def ratio(self):
        """How many times faster than the fastest peer or, if there is none, our own baseline."""
        rivals = self.peers or self.baselines
        return min(rivals.values()) / self.ours if rivals else None

    @property
    def missed(self):
        return bool(self.target and self.ratio and self.ratio < self.target)

    def markdown(self):
        peers = sorted(self.peers.items(), key=lambda peer: peer[1])
        peers += [(f"{name}†", seconds) for name, seconds in self.baselines.items()]
        cells = [
            self.work,
            self.input,
            duration(self.ours),
            ", ".join(f"{name} {duration(seconds)}" for name, seconds in peers),
            f"{figure(self.ratio)}x{'' if self.peers else '†'}" if self.ratio else "",
            f"{self.target:.2g}x" + " **missed**" * self.missed if self.target else "",
            self.note,
        ]
        return f"| {' | '.join(cells)} |"


HEADER = "| Work | Input | minigds | Peers | Ratio | Target | Note |\n" + "| --- " * 7 + "|"


def figure(number):
    return f"{number:.0f}" if number >= 10 else f"{number:.2g}" if number < 1 else f"{number:.1f}"


def duration(seconds):
    unit, size = next(
        (pair for pair in (("s", 1), ("ms", 1e-3)) if seconds >= pair[1]), ("µs", 1e-6)
    )
    return f"{figure(seconds / size)} {unit}"


def best_time(work, setup=None, repeats=3):
    """The least seconds that `work` takes, each time after `setup`, and its last result."""
    best, total = math.inf, 0.0
    for _ in range(repeats):
        result = None  # frees the last one before the clock starts
        if setup:
            setup()
        gc.collect()
        gc.freeze()  # or each collection would walk every peer's modules and graphs again
        started = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - started
        best, total = min(best, seconds), total + seconds
        if total > _ENOUGH_SECONDS:
            break
    return best, result


class Bench:
    """`scale` multiplies the size of the inputs. `only` picks rows by a part of their name."""

    def __init__(self, scale=1.0, only="", with_peers=True):
        self.scale = scale
        self.only = only
        self.with_peers = with_peers
        self.rows = []

    def rows_of(self, suite):
        importlib.import_module(f"benchmarks.suites.{suite}").run(self)
        return self.rows

    def wants(self, work, input=""):
        return self.only.casefold() in f"{work} {input}".casefold()

    def record(self, work, input, ours, peers=None, target=None, note="", baselines=None):
        """Add a row from seconds that were measured some other way."""
        self.rows.append(Row(work, input, ours, peers or {}, target, note, baselines or {}))
        print(self.rows[-1].markdown(), file=sys.stderr, flush=True)

    def compare(self, work, input, ours, peers, check, target=None, setup=None, calls=1, warm=True):
        """Time `ours` and each of `peers`, which are functions of no arguments.

        `check(our result, results by peer)` asserts that the answers agree, and may give a note.
        `setup` runs untimed before each of our runs. Each function makes `calls` calls, and the
        row shows the time of one. With `warm`, ours runs once beforehand, which compiles it.
        """
        if not self.wants(work, input):
            return
        if warm:
            best_time(ours, setup, repeats=1)
        seconds, result = best_time(ours, setup)
        timed = {
            name: peer.best_time() if isinstance(peer, Elsewhere) else best_time(peer)
            for name, peer in peers.items()
            if self.with_peers
        }
        results = {name: outcome[1] for name, outcome in timed.items()}
        note = check(result, results) if self.with_peers else None
        times = {name: outcome[0] / calls for name, outcome in timed.items()}
        own = {name: times.pop(name) for name in timed if isinstance(peers[name], Own)}
        self.record(work, input, seconds / calls, times, target, note or "", own)

    def algorithm(
        self, work, graph, query, peers, check, target=None, undirected=True, **parameters
    ):
        """`compare` for a query on the projection `g` of a graph, made afresh for each run.

        `check` gets our Result. `peers` may be a function that gives them, to put off building
        their graphs until the row is wanted.
        """
        if self.wants(work, graph.name):
            db = graph.database
            self.compare(
                work,
                graph.name,
                lambda: db.run(query, parameters),
                (peers() if self.with_peers else {}) if callable(peers) else peers,
                check,
                target,
                setup=lambda: graph.project(undirected=undirected),
            )
            self.rows[-1].is_algorithm = True
