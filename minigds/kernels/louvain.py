"""Louvain's method, in the order that colouring gives.

Paper: Lu, Halappanavar and Kalyanaraman, "Parallel Heuristics for Scalable Community Detection",
2015. Cost: O(n + m) for each sweep.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minigds.kernels.colouring import Schedule, finish_task, next_task, open_next_colour
from minigds.kernels.partitions import (
    Network,
    condense,
    inner_weight,
    look_ahead,
    modularity,
    renumber,
    tally,
    tally_space,
    volumes_of,
    without_loops,
)
from minigds.kernels.runtime import Array, Workers, edges, kernel


class Level(NamedTuple):
    labels: Array
    modularity: float
    sweeps: int
    converged: bool


class Graph(NamedTuple):
    """A level's graph. Self-loops never move between communities, so only their weight is kept."""

    network: Network
    volumes: Array
    loops: float
    symmetric: bool

    @classmethod
    def of(cls, network: Network, symmetric: bool, workers: Workers) -> Graph:
        loopless, loops = without_loops(network, workers)
        return cls(loopless, volumes_of(network), loops, symmetric)

    def condensed(self, groups: Array, count: int, workers: Workers) -> Graph:
        network, inner = condense(self.network, groups, count, workers)
        return Graph(network, np.bincount(groups, self.volumes), self.loops + inner, self.symmetric)

    def inner_weight(self, labels: Array, workers: Workers) -> float:
        return self.loops + inner_weight(self.network, labels, workers)


class _State(NamedTuple):
    labels: Array
    volumes: Array
    group_volumes: Array
    choices: Array  # by place in the order: the label that the node is about to take
    # A visit that cannot move the node is skipped, which changes no result.
    leads: Array  # by place: weight into its own community, less the most into another
    stale: Array  # whether a neighbour has moved in a way that could shrink that lead

    @classmethod
    def of(cls, labels: Array, volumes: Array) -> _State:
        labels, count = labels.astype(np.uint32), len(labels)
        group_volumes, stale = np.bincount(labels, volumes, count), np.ones(count, bool)
        return cls(labels, volumes, group_volumes, labels.copy(), np.zeros(count), stale)


def _sweeps(graph: Graph, state: _State, workers: Workers) -> Iterator[float]:
    """Sweep again and again, and give the inner weight that each wins in a symmetric graph."""
    network, total = graph.network, float(graph.volumes.sum())
    schedule = Schedule.by_colour(network.offsets, network.targets, workers)
    space, degrees, tracks = tally_space(network), np.diff(network.offsets), False
    while True:
        before = state.labels.copy()
        yield 2 * float(schedule.run(_sweep, workers, network, state, total, tracks, *space).sum())
        if not tracks:
            state.stale[:] = True
        # Telling neighbours of each move pays only once few nodes move.
        moved = int(degrees[np.flatnonzero(before != state.labels)].sum())
        tracks = graph.symmetric and moved < len(network.targets) // 4


def optimise_modularity(
    graph: Graph, first_labels: Array, max_sweeps: int, tolerance: float, workers: Workers
) -> Level:
    """Move nodes between communities, from labels that are below the number of nodes."""
    state, total = _State.of(first_labels, graph.volumes), float(graph.volumes.sum())
    alone = np.array_equal(first_labels, np.arange(len(first_labels)))
    inner = graph.loops if alone else graph.inner_weight(state.labels, workers)
    score = modularity(inner, state.group_volumes, total)
    for sweep, gained in zip(range(max_sweeps), _sweeps(graph, state, workers), strict=False):
        inner = inner + gained if graph.symmetric else graph.inner_weight(state.labels, workers)
        previous, score = score, modularity(inner, state.group_volumes, total)
        if sweep and not score - previous > max(tolerance, 0):
            return Level(state.labels, score, sweep + 1, True)
    return Level(state.labels, score, max(max_sweeps, 0), False)


def louvain(
    graph: Graph,
    first_labels: Array,
    max_levels: int,
    max_sweeps: int,
    tolerance: float,
    workers: Workers,
) -> list[Level]:
    """Each level's community for every node, under the first label that the community grew from."""
    levels: list[Level] = []
    names = homes = np.arange(len(first_labels), dtype=np.uint32)
    while True:
        level = optimise_modularity(graph, first_labels, max_sweeps, tolerance, workers)
        groups, old = workers.run(renumber, level.labels)
        settled = len(old) in (1, len(groups))
        if levels and (settled or not level.modularity - levels[-1].modularity > tolerance):
            return levels
        names, homes = names[old], groups[homes]
        levels.append(level._replace(labels=names[homes]))
        if settled or len(levels) == max_levels:
            return levels
        workers.progress(1 - 0.5 ** len(levels))
        graph, first_labels = graph.condensed(groups, len(old), workers), np.arange(len(old))


@kernel
def _sweep(
    _start: int,
    _stop: int,
    schedule: Schedule,
    gains: Array,
    network: Network,
    state: _State,
    total: float,
    tracks: bool,
    sums: Array,
    touched: Array,
) -> None:
    offsets, targets, _ = network
    labels, volumes, group_volumes, choices, leads, stale = state
    order, bounds = schedule.order, schedule.bounds
    while True:
        task = next_task(schedule)
        if task < 0:
            return
        gained = 0.0
        for place in range(bounds[task], bounds[task + 1]):
            look_ahead(network, order, place)
            node = order[place]
            own, volume = labels[node], volumes[node]
            best, rest = own, group_volumes[own] - volume
            if stale[node] or leads[place] * total < volume * rest:
                count = tally(network, labels, node, sums, touched, group_volumes)
                inside = sums[own]
                sums[own] = 0  # so that staying never looks like a gain
                best_value, best_weight, rival = 0.0, inside, 0.0
                for slot in range(count):
                    label = touched[slot]
                    weight = sums[label]
                    sums[label], rival = 0, max(rival, weight)
                    value = (weight - inside) * total + volume * (rest - group_volumes[label])
                    if value >= best_value and value > 0 and (value > best_value or label < best):
                        best, best_value, best_weight = label, value, weight
                gained += best_weight - inside
                if tracks:
                    leads[place], stale[node] = inside - rival, best != own
                    if best != own:
                        for edge in edges(offsets, node):
                            if not stale[targets[edge]] and labels[targets[edge]] != best:
                                stale[targets[edge]] = True
            choices[place] = best
        gains[task] = gained
        if finish_task(schedule, task):
            for place in range(bounds[schedule.firsts[task]], bounds[schedule.lasts[task] + 1]):
                node = order[place]
                if choices[place] != labels[node]:
                    group_volumes[labels[node]] -= volumes[node]
                    group_volumes[choices[place]] += volumes[node]
                    labels[node] = choices[place]
            open_next_colour(schedule, task)
