"""The Leiden method, on a symmetric graph.

Paper: Traag, Waltman and van Eck, "From Louvain to Leiden: Guaranteeing Well-Connected
Communities", 2019. Cost: about O(n + m) for each level.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from minigds.kernels.louvain import Graph, State, sweeps
from minigds.kernels.partitions import Network, look_ahead, members_of, modularity, renumber, tally, tally_space, weight_at
from minigds.kernels.randomness import random_fraction, seed_key
from minigds.kernels.runtime import Array, PerThread, Workers, balanced_ranges, edges, hot_helper, kernel
from minigds.kernels.weak_components import find_root, unite


_SWEEP_ABOVE = 500_000_000  # relationships
_MOST_SWEEPS = 12


class Settings(NamedTuple):
    gamma: float
    theta: float
    tolerance: float
    max_levels: int
    seed: int | None


class _Survey(NamedTuple):
    labels: Array  # of connected communities, from 0
    volumes: Array  # by community
    inward: Array  # by node: its weight into its own community


class _Parts(NamedTuple):
    """The parts that refinement divides communities into, each under the node that it grew from."""

    labels: Array
    volumes: Array
    outward: Array  # the weight to the rest of the community
    single: Array


def leiden(
    graph: Graph, first_labels: Array, settings: Settings, workers: Workers
) -> tuple[list[Array], list[float], bool]:
    """Each level's communities and modularity, and whether it stopped before `max_levels`."""
    labels, homes = first_labels, np.arange(len(first_labels), dtype=np.uint32)
    total = float(graph.volumes.sum())
    price = settings.gamma / total if total else 0.0
    levels: list[Array] = []
    scores: list[float] = []
    while True:
        moved = _moved(graph, labels, settings.gamma, price, workers)
        unmoved = np.array_equal(moved, labels)
        if levels and unmoved:
            return levels, scores, True
        # A node that leaves can cut its community in two. Parting the two only gains.
        survey = _survey(graph, moved, workers)
        score = modularity(graph.loops + survey.inward.sum(), survey.volumes, total, settings.gamma)
        gain = score - scores[-1] if scores else math.inf
        if gain < 0:
            return levels, scores, True
        levels.append(survey.labels[homes])
        scores.append(float(score))
        if unmoved or not gain >= settings.tolerance:
            return levels, scores, True
        if len(levels) == settings.max_levels:
            return levels, scores, False
        workers.progress(1 - 0.5 ** len(levels))
        key = seed_key(settings.seed, len(levels))
        parts = _refined(graph, survey, price, settings.theta, key, workers)
        founded = parts == np.arange(len(parts))
        groups = (founded.cumsum(dtype=np.uint32) - 1)[parts]
        labels, homes = survey.labels[founded], groups[homes]
        graph = graph.condensed(groups, len(labels), workers)


def _moved(graph: Graph, labels: Array, gamma: float, price: float, workers: Workers) -> Array:
    """Labels after the moves. On a large graph, sweeps on threads make most of them first."""
    state, network = State.of(labels, graph.volumes), graph.network
    if len(network.targets) > _SWEEP_ABOVE:
        for _ in itertools.islice(sweeps(graph, state, gamma, workers), _MOST_SWEEPS):
            state.leads[:] = math.inf  # as in the queue, only a neighbour's move calls for a visit
            if np.count_nonzero(state.stale) < len(labels) // 100:
                break
    sums, touched = (space.of(0) for space in tally_space(network))
    workers.run(_move_nodes, network, state, price, sums, touched, workers.stop)
    return state.labels


def _survey(graph: Graph, labels: Array, workers: Workers) -> _Survey:
    """Divide each community into its connected pieces."""
    count, network = len(labels), graph.network
    groups, old = workers.run(renumber, labels)
    members, starts, costs = workers.run(members_of, groups, len(old), network.offsets)
    parent, inward = np.arange(count, dtype=np.uint32), np.empty(count)
    _, touched = tally_space(network)
    ranges = np.unique(starts[balanced_ranges(costs, 32)])
    workers.map(_join_fellows, ranges, network, groups, members, parent, inward, touched)
    pieces, firsts = workers.run(renumber, parent)
    return _Survey(pieces, np.bincount(pieces, graph.volumes, len(firsts)), inward)


def _refined(
    graph: Graph, survey: _Survey, price: float, theta: float, key: np.uint64, workers: Workers
) -> Array:
    network, labels, count = graph.network, survey.labels, len(survey.labels)
    members, starts, costs = workers.run(members_of, labels, len(survey.volumes), network.offsets)
    nodes = np.arange(count, dtype=np.uint32)
    parts = _Parts(nodes, graph.volumes.copy(), survey.inward.copy(), np.ones(count, bool))
    odds = PerThread(lambda: np.empty(int(np.diff(network.offsets).max()) + 1))
    ranges = np.unique(starts[balanced_ranges(costs, 32)])
    space = *tally_space(network), odds
    workers.map(_refine, ranges, network, survey, members, parts, price, theta, key, *space)
    return parts.labels


@kernel
def _move_nodes(
    network: Network,
    state: State,
    price: float,
    sums: Array,
    touched: Array,
    stop: Array,
) -> None:
    """Move stale nodes to their best communities, first in first out, until none is left."""
    labels, volumes, group_volumes, _, _, queued = state
    offsets, targets, _ = network
    room = len(labels) + 1
    queue, head, tail = np.zeros(room, np.uint32), 0, 0
    for first in range(len(labels)):
        queue[tail] = first
        tail += queued[first]
    while head != tail and not stop[0]:
        look_ahead(network, queue, head)
        node = queue[head]
        head = head + 1 if head + 1 < room else 0
        queued[node] = False
        count = tally(network, labels, node, sums, touched, group_volumes)
        own, cost = labels[node], price * volumes[node]
        staying = sums[own] - cost * (group_volumes[own] - volumes[node])
        # Rounding must not make two equal communities each look better than the other.
        best, best_worth = own, staying + 1e-12 * (volumes[node] + abs(staying))
        for slot in range(count):
            label = touched[slot]
            worth = sums[label] - cost * group_volumes[label]
            sums[label] = 0
            if worth >= best_worth and (worth > best_worth or (best != own and label < best)):
                best, best_worth = label, worth
        if best != own:
            labels[node] = best
            group_volumes[own] -= volumes[node]
            group_volumes[best] += volumes[node]
            for edge in edges(offsets, node):
                target = targets[edge]
                wakes = (labels[target] != best) & (not queued[target])
                queue[tail] = target
                queued[target] |= wakes
                tail += wakes
                tail = tail if tail < room else 0


@hot_helper
def _fellows(network: Network, labels: Array, node: int, found: Array) -> int:
    """Count the relationships that stay in a node's community, and list them by their number."""
    offsets, targets, _ = network
    count, first, own = 0, offsets[node], labels[node]
    for edge in edges(offsets, node):
        found[count] = np.int64(edge) - first
        count += labels[targets[edge]] == own
    return count


@kernel
def _join_fellows(
    start: int,
    stop: int,
    network: Network,
    labels: Array,
    members: Array,
    parent: Array,
    inward: Array,
    touched: Array,
) -> None:
    """Union-find inside the communities that a range of `members` holds."""
    offsets, targets, weights = network
    for place in range(start, stop):
        look_ahead(network, members, place)
        node, inside = members[place], 0.0
        root = find_root(parent, node)
        for slot in range(_fellows(network, labels, node, touched)):
            edge = offsets[node] + touched[slot]
            inside += weight_at(weights, edge)
            root = unite(parent, root, targets[edge])
        inward[node] = inside
    for place in range(start, stop):  # a parent is a lower member of the same community
        parent[members[place]] = parent[parent[members[place]]]


@kernel
def _refine(
    start: int,
    stop: int,
    network: Network,
    survey: _Survey,
    members: Array,
    parts: _Parts,
    price: float,
    theta: float,
    key: np.uint64,
    sums: Array,
    touched: Array,
    odds: Array,
) -> None:
    """Grow parts inside the communities that a range of `members` holds. None reads another's."""
    offsets, targets, weights = network
    labels, group_volumes, _ = survey
    part_of, volumes, outward, single = parts
    for place in range(start, stop):
        look_ahead(network, members, place)
        node = members[place]
        volume, whole = volumes[node], group_volumes[labels[node]]
        if not single[node] or outward[node] < price * volume * (whole - volume):
            continue
        count = 0
        for slot in range(_fellows(network, labels, node, touched)):
            edge = offsets[node] + touched[slot]
            part = part_of[targets[edge]]
            touched[count] = part
            count += sums[part] == 0
            sums[part] += weight_at(weights, edge)
        for slot in range(count):
            part = touched[slot]
            well_connected = outward[part] >= price * volumes[part] * (whole - volumes[part])
            odds[slot] = sums[part] - price * volume * volumes[part] if well_connected else -1
        chosen = _draw(odds, count, theta, random_fraction(key, node))
        if chosen >= 0:
            part = touched[chosen]
            part_of[node], single[part] = part, False
            volumes[part] += volume
            outward[part] += outward[node] - 2 * sums[part]
        for slot in range(count):
            sums[touched[slot]] = 0


@hot_helper
def _draw(worths: Array, count: int, theta: float, draw: float) -> int:
    """A slot whose worth is not negative, with odds exp(worth / theta), or -1. Spoils `worths`."""
    highest, total = 0.0, 0.0
    for slot in range(count):
        highest = max(highest, worths[slot])
    for slot in range(count):
        exponent = (worths[slot] - highest) / theta
        if worths[slot] >= 0 and exponent > -40:
            total += math.exp(exponent)
        worths[slot] = total
    for slot in range(count):
        if worths[slot] > draw * total:
            return slot
    return -1
