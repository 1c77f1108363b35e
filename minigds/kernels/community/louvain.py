"""Louvain's method, in the order that colouring gives.

Paper: Lu, Halappanavar and Kalyanaraman, "Parallel Heuristics for Scalable Community Detection",
2015. Cost: O(n + m) for each sweep.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.community.colouring import (
    TASK_SIZE,
    Schedule,
    finish_task,
    next_task,
    open_next_colour,
)
from minigds.kernels.community.neighbour_weights import (
    Tally,
    add_up,
    list_others,
    prefetch_listed,
    tallies,
)
from minigds.kernels.community.partitions import (
    condense,
    inward_weights,
    look_ahead,
    modularity,
    renumber,
    volumes_of,
    without_loops,
)
from minigds.kernels.runtime.jit import Array, edges, helper, in_place_kernel, prefetch
from minigds.kernels.runtime.workers import PerThread, Workers
from minigds.kernels.structures.adjacency import Adjacency

ROUNDING = 1 + 1e-6  # more than sums of the same weights in two orders can differ by


class Level(NamedTuple):
    labels: Array
    modularity: float
    sweeps: int
    converged: bool


class Hierarchy(NamedTuple):
    """By level. A level's communities, numbered from 0, are the nodes of the next."""

    groups: list[Array]  # each node's community
    origins: list[Array]  # the first label that each community grew from
    modularities: list[float]

    def labels(self, level: int, ids: Array) -> Array:
        """Each original node's community at a level, as the entry of `ids` for its origin."""
        labels = ids.take(self.origins[level])
        for groups in self.groups[level::-1]:
            labels = labels.take(groups)
        return labels


class Graph(NamedTuple):
    """A level's graph. Self-loops never move between communities, so only their weight is kept."""

    network: Adjacency
    volumes: Array
    loops: float
    symmetric: bool

    @classmethod
    def of(cls, network: Adjacency, symmetric: bool, workers: Workers) -> Graph:
        loopless, loops = without_loops(network, workers)
        return cls(loopless, volumes_of(network, workers), loops, symmetric)

    def condensed(self, groups: Array, count: int, workers: Workers) -> Graph:
        network, inner = condense(self.network, groups, count, workers)
        return Graph(network, np.bincount(groups, self.volumes), self.loops + inner, self.symmetric)

    def inner_weight(self, labels: Array, workers: Workers) -> float:
        return self.loops + float(inward_weights(self.network, labels, workers).sum())


class _State(NamedTuple):
    labels: Array
    volumes: Array
    group_volumes: Array
    movers: Array  # the nodes that are about to move, from each task's first index on
    choices: Array  # the community that each of those moves to
    # A visit that cannot move the node is skipped, which changes no result.
    margins: Array  # by index: a lower bound on (weight into own) - (most into any other)
    stale: Array  # whether a neighbour has moved in a way that could shrink that margin

    @classmethod
    def of(cls, labels: Array, volumes: Array) -> _State:
        count = len(labels)
        group_volumes, labels = np.bincount(labels, volumes, count), labels.astype(np.uint32)
        moves = np.empty_like(labels), np.empty_like(labels)
        return cls(labels, volumes, group_volumes, *moves, np.empty(count), np.ones(count, bool))


class _Visits(NamedTuple):
    """The nodes of one task that may move."""

    indexes: Array
    ends: Array  # of their other communities in the tally
    insides: Array  # their weight into their own


def _sweeps(graph: Graph, state: _State, workers: Workers) -> Iterator[float]:
    """Sweep without end. Yields each sweep's gain in inner weight, if the graph is symmetric."""
    network, total, tracks = graph.network, float(graph.volumes.sum()), False
    schedule = Schedule.by_colour(network.offsets, network.targets, graph.symmetric, workers)
    kinds = np.int64, np.uint64, np.float64
    visits = PerThread(lambda: _Visits(*(np.empty(TASK_SIZE + 1, kind) for kind in kinds)))
    move_ends, moved_edges = np.empty((2, len(schedule.firsts)), np.int64)
    arguments = network, state, total, move_ends, moved_edges, tallies(network, TASK_SIZE), visits
    while True:
        yield 2 * float(schedule.run(_sweep, workers, *arguments, tracks).sum())
        if not tracks:
            state.stale[:] = True
        # Marking a mover's neighbours as stale costs more than it saves until few nodes move.
        tracks = graph.symmetric and bool(moved_edges.sum() < len(network.targets) // 4)


def optimise_modularity(
    graph: Graph, first_labels: Array, max_sweeps: int, tolerance: float, workers: Workers
) -> Level:
    """Move nodes between communities, from labels that are below the number of nodes."""
    state, total = _State.of(first_labels, graph.volumes), float(graph.volumes.sum())
    alone = (state.labels[1:] > state.labels[:-1]).all()
    inner = graph.loops if alone else graph.inner_weight(state.labels, workers)
    score = modularity(inner, state.group_volumes, total)
    for sweep, gained in zip(range(max_sweeps), _sweeps(graph, state, workers), strict=False):
        inner = inner + gained if graph.symmetric else graph.inner_weight(state.labels, workers)
        previous, score = score, modularity(inner, state.group_volumes, total)
        if sweep and not score - previous > max(tolerance, 0):
            return Level(state.labels, score, sweep + 1, True)
    return Level(state.labels, score, max_sweeps, False)


def louvain(
    graph: Graph,
    first_labels: Array,
    max_levels: int,
    max_sweeps: int,
    tolerance: float,
    workers: Workers,
) -> Hierarchy:
    found = Hierarchy([], [], [])
    origins = np.arange(len(first_labels), dtype=np.uint32)
    while True:
        level = optimise_modularity(graph, first_labels, max_sweeps, tolerance, workers)
        groups, old = workers.run(renumber, level.labels)
        settled, scores = len(old) in (1, len(groups)), found.modularities
        if scores and (settled or not level.modularity - scores[-1] > tolerance):
            return found
        origins = origins.take(old)
        found.groups.append(groups)
        found.origins.append(origins)
        scores.append(level.modularity)
        if settled or len(scores) == max_levels:
            return found
        workers.progress(1 - 0.5 ** len(scores))
        graph, first_labels = graph.condensed(groups, len(old), workers), np.arange(len(old))


@in_place_kernel
def _sweep(
    _start: int,
    _stop: int,
    schedule: Schedule,
    gains: Array,
    network: Adjacency,
    state: _State,
    total: float,
    move_ends: Array,
    moved_edges: Array,
    tally: Tally,
    visits: _Visits,
    tracks: bool,
) -> None:
    """The local moving phase. A task's nodes are handled in stages, so cache misses overlap."""
    offsets, targets, _ = network
    labels, volumes, group_volumes, movers, choices, margins, stale = state
    order, bounds = schedule.order, schedule.bounds
    while True:
        task = next_task(schedule)
        if task < 0:
            return
        count, end = 0, np.uint64(0)
        for index in range(bounds[task], bounds[task + 1]):
            node = order[index]
            if stale[node] or margins[index] * total < volumes[node] * _volume_without(state, node):
                look_ahead(network, order, index)
                prefetch(volumes, node)
                prefetch(group_volumes, labels[node])
                end, visits.insides[count] = list_others(network, labels, node, tally, end)
                visits.indexes[count], visits.ends[count] = index, end
                count += 1
        prefetch_listed(tally, end, group_volumes)
        gained, moved, degrees, end = 0.0, bounds[task], 0, np.uint64(0)
        for visit in range(count):
            index, inside = visits.indexes[visit], visits.insides[visit]
            node, first, end = order[index], end, visits.ends[visit]
            own, volume, rest = labels[node], volumes[node], _volume_without(state, node)
            best, best_value, best_weight = own, 0.0, inside
            best_other = volume * ROUNDING - inside  # as if all its other weight went one way
            if (inside - best_other) * total < volume * rest:
                best_other = 0.0
                for item in range(first, add_up(tally, first, end)):
                    label = tally.listed[item]
                    weight = tally.sums[label]
                    tally.sums[label], best_other = 0, max(best_other, weight)
                    # As GDS writes it, since its rounding decides between equal moves.
                    price = 2 * volume * rest - 2 * volume * group_volumes[label]
                    value = (weight - inside) / (total / 2) + price / (total * total)
                    if value >= best_value and value > 0 and (value > best_value or label < best):
                        best, best_value, best_weight = label, value, weight
            if tracks:
                margins[index], stale[node] = inside - best_other, best != own
            if best != own:
                movers[moved], choices[moved] = node, best
                gained, moved = gained + (best_weight - inside), moved + 1
                degrees += offsets[node + 1] - offsets[node]
                if tracks:
                    for edge in edges(offsets, node):
                        if not stale[targets[edge]] and labels[targets[edge]] != best:
                            stale[targets[edge]] = True
        gains[task], move_ends[task], moved_edges[task] = gained, moved, degrees
        if finish_task(schedule, task):
            for done in range(schedule.firsts[task], schedule.lasts[task] + 1):
                for index in range(bounds[done], move_ends[done]):
                    node = movers[index]
                    group_volumes[labels[node]] -= volumes[node]
                    group_volumes[choices[index]] += volumes[node]
                    labels[node] = choices[index]
            open_next_colour(schedule, task)


@helper
def _volume_without(state: _State, node: Any) -> Any:
    """The volume of a node's community without it."""
    return state.group_volumes[state.labels[node]] - state.volumes[node]
