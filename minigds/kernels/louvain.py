"""Louvain's method, in the order that colouring gives.

Paper: Lu, Halappanavar and Kalyanaraman, "Parallel Heuristics for Scalable Community Detection",
2015. Cost: O(n + m) for each sweep.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.colouring import colour_schedule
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
)
from minigds.kernels.runtime import Array, Workers, helper, kernel


class Level(NamedTuple):
    labels: Array
    modularity: float
    sweeps: int
    converged: bool


class _State(NamedTuple):
    labels: Array
    volumes: Array
    group_volumes: Array
    choices: Array  # by place in the order: the label that the node is about to take


def optimise_modularity(
    network: Network,
    symmetric: bool,
    first_labels: Array,
    max_sweeps: int,
    tolerance: float,
    workers: Workers,
) -> Level:
    """Move nodes between communities, from labels that are below the number of nodes."""
    labels, volumes = first_labels.astype(np.uint32), volumes_of(network)
    group_volumes = np.bincount(labels, volumes, len(labels))
    state = _State(labels, volumes, group_volumes, np.empty_like(labels))
    total, inner = float(volumes.sum()), inner_weight(network, labels, workers)
    order, ends_colour, steps = colour_schedule(network.offsets, network.targets, workers)
    arguments = network, state, total, order, ends_colour, *tally_space(network)
    score = modularity(inner, group_volumes, total)
    for sweep in range(max_sweeps):
        for ranges in steps:
            alone = len(ranges) == 2
            gained = workers.map(_visit, ranges, *arguments, alone)
            inner += 2 * float(np.sum(gained))
            if not alone:
                workers.map(_move_all, ranges[[0, -1]], state, order)
        if not symmetric:  # the sum above takes every relationship to have a reverse
            inner = inner_weight(network, labels, workers)
        previous, score = score, modularity(inner, group_volumes, total)
        if sweep and not score - previous > max(tolerance, 0):
            return Level(labels, score, sweep + 1, True)
    return Level(labels, score, max(max_sweeps, 0), False)


def louvain(
    network: Network,
    symmetric: bool,
    first_labels: Array,
    max_levels: int,
    max_sweeps: int,
    tolerance: float,
    workers: Workers,
) -> list[Level]:
    """Each level's community for every node, under the first label that the community grew from."""
    levels: list[Level] = []
    names = homes = np.arange(network.node_count, dtype=np.uint32)
    while True:
        level = optimise_modularity(
            network, symmetric, first_labels, max_sweeps, tolerance, workers
        )
        groups, old = workers.run(renumber, level.labels)
        settled = len(old) in (1, network.node_count)
        if levels and (settled or not level.modularity - levels[-1].modularity > tolerance):
            return levels
        names, homes = names[old], groups[homes]
        levels.append(level._replace(labels=names[homes]))
        if settled or len(levels) == max_levels:
            return levels
        workers.progress(1 - 0.5 ** len(levels))
        network, first_labels = condense(network, groups, len(old), workers), np.arange(len(old))


@kernel
def _visit(
    start: int,
    stop: int,
    network: Network,
    state: _State,
    total: float,
    order: Array,
    ends_colour: Array,
    sums: Array,
    touched: Array,
    alone: bool,
) -> float:
    """Choose a community for each node, and if `alone`, move them. Gives the inner weight won."""
    labels, volumes, group_volumes, choices = state
    gained, moved_to = 0.0, start
    for place in range(start, stop):
        look_ahead(network, order, place)
        node = order[place]
        count = tally(network, labels, node, sums, touched)
        own, volume = labels[node], volumes[node]
        inside, rest = sums[own], group_volumes[own] - volume
        best, best_value, best_weight = own, 0.0, inside
        for slot in range(count):
            label = touched[slot]
            weight = sums[label]
            sums[label] = 0
            # For the node's own community this is -volume², which never wins.
            value = (weight - inside) * total + volume * (rest - group_volumes[label])
            if value >= best_value and value > 0 and (value > best_value or label < best):
                best, best_value, best_weight = label, value, weight
        choices[place] = best
        gained += best_weight - inside
        if alone and ends_colour[place]:
            _move(moved_to, place + 1, state, order)
            moved_to = place + 1
    return gained


@helper
def _move(start: int, stop: int, state: _State, order: Array) -> None:
    labels, volumes, group_volumes, choices = state
    for place in range(start, stop):
        node = order[place]
        if choices[place] != labels[node]:
            group_volumes[labels[node]] -= volumes[node]
            group_volumes[choices[place]] += volumes[node]
            labels[node] = choices[place]


@kernel
def _move_all(start: int, stop: int, state: _State, order: Array) -> None:
    _move(start, stop, state, order)
