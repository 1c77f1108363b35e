"""The Leiden method, on a symmetric graph.

Paper: Traag, Waltman and van Eck, "From Louvain to Leiden: Guaranteeing Well-Connected
Communities", 2019. Cost: about O(n + m) for each level.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from minigds.kernels.louvain import Graph
from minigds.kernels.partitions import (
    Network,
    look_ahead,
    members_of,
    modularity,
    renumber,
    weight_at,
)
from minigds.kernels.randomness import random_fraction, seed_key
from minigds.kernels.runtime import (
    Array,
    PerThread,
    Workers,
    balanced_ranges,
    edges,
    hot_helper,
    in_place_kernel,
    kernel,
    prefetch,
    widened,
)
from minigds.kernels.tallies import Tally, add_up, list_others, prefetch_listed, tallies
from minigds.kernels.weak_components import find_root, unite

_ONE = np.uint64(1)


class Settings(NamedTuple):
    gamma: float
    theta: float
    tolerance: float
    max_levels: int
    seed: int | None


class _Roster(NamedTuple):
    """Nodes by community. State kept by place is close together, and apart from other threads'."""

    members: Array  # by place
    places: Array  # by node
    starts: Array  # by community


class _Survey(NamedTuple):
    labels: Array  # of connected communities, from 0
    volumes: Array  # by community
    inward: Array  # by node: its weight into its own community


class _Parts(NamedTuple):
    """By place: the parts of communities, each under the place that it grew from."""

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
        moved = _moved(graph, labels, price, workers)
        unmoved = np.array_equal(moved, labels)
        if levels and unmoved:
            return levels, scores, True
        # A node that leaves can cut its community in two. Parting the two only gains.
        survey = _survey(graph, moved, workers)
        score = modularity(graph.loops + survey.inward.sum(), survey.volumes, total, settings.gamma)
        gain = score - scores[-1] if scores else math.inf
        if gain < 0:
            return levels, scores, True
        levels.append(survey.labels.take(homes))
        scores.append(float(score))
        if unmoved or not gain >= settings.tolerance:
            return levels, scores, True
        if len(levels) == settings.max_levels:
            return levels, scores, False
        workers.progress(1 - 0.5 ** len(levels))
        key = seed_key(settings.seed, len(levels))
        parts = _refined(graph, survey, price, settings.theta, key, workers)
        founded = parts == np.arange(len(parts))
        groups = (founded.cumsum(dtype=np.uint32) - 1).take(parts)
        labels, homes = survey.labels[founded], groups.take(homes)
        graph = graph.condensed(groups, len(labels), workers)


def _moved(graph: Graph, labels: Array, price: float, workers: Workers) -> Array:
    network, labels, volumes = graph.network, labels.astype(np.uint32), graph.volumes
    group_volumes = np.bincount(labels, volumes, len(labels))
    waiting = np.arange(len(labels) + 1, dtype=np.uint32), np.ones(len(labels), bool)
    state = labels, volumes, group_volumes, *waiting
    workers.run(_move_nodes, network, *state, price, tallies(network).of(0), workers.stop)
    return labels


def _roster(network: Network, labels: Array, count: int, workers: Workers) -> tuple[_Roster, Array]:
    """The roster, and ranges of communities for threads."""
    members, starts, costs = workers.run(members_of, labels, count, network.offsets)
    places = np.empty_like(members)
    places[members] = np.arange(len(members), dtype=np.uint32)
    return _Roster(members, places, starts), balanced_ranges(costs, 16)


def _survey(graph: Graph, labels: Array, workers: Workers) -> _Survey:
    """Divide each community into its connected pieces."""
    count, network = len(labels), graph.network
    groups, old = workers.run(renumber, labels)
    roster, ranges = _roster(network, groups, len(old), workers)
    parent, inward = np.arange(count, dtype=np.uint32), np.empty(count)
    room = network.longest() + 1
    touched = PerThread(lambda: np.empty(room, np.uint32))
    workers.map(_join_fellows, ranges, network, roster, parent, inward, touched)
    pieces, _ = workers.run(renumber, parent.take(roster.places))
    return _Survey(pieces, np.bincount(pieces, graph.volumes), inward.take(roster.places))


def _refined(
    graph: Graph, survey: _Survey, price: float, theta: float, key: np.uint64, workers: Workers
) -> Array:
    """For each node, the node that its part grew from."""
    network, count = graph.network, len(survey.labels)
    roster, ranges = _roster(network, survey.labels, len(survey.volumes), workers)
    volumes, outward = graph.volumes.take(roster.members), survey.inward.take(roster.members)
    parts = _Parts(np.arange(count, dtype=np.uint32), volumes, outward, np.ones(count, bool))
    room, sums = network.longest() + 1, PerThread(lambda: np.zeros(count))
    touched, odds = PerThread(lambda: np.empty(room, np.uint32)), PerThread(lambda: np.empty(room))
    arguments = network, roster, survey.volumes, parts, price, theta, key, sums, touched, odds
    workers.map(_refine, ranges, *arguments)
    return roster.members.take(parts.labels).take(roster.places)


@in_place_kernel
def _move_nodes(
    network: Network,
    labels: Array,
    volumes: Array,
    group_volumes: Array,
    queue: Array,
    queued: Array,
    price: float,
    tally: Tally,
    stop: Array,
) -> None:
    """Move nodes to their best communities, first in first out, until none wants to."""
    offsets, targets, _ = network
    first, room = np.uint64(0), np.uint64(len(queue))
    head, tail = first, np.uint64(len(labels))
    queue[tail] = 0
    while head != tail and not stop[0]:
        look_ahead(network, queue, widened(head))
        node = queue[head]
        head = head + _ONE if head + _ONE < room else first
        queued[node] = False
        end, inside = list_others(network, labels, node, tally, first)
        own, volume, cost = labels[node], volumes[node], price * volumes[node]
        staying = inside - cost * (group_volumes[own] - volume)
        if volume - inside < staying:
            continue  # no community, however small, could draw it with all its other weight
        prefetch_listed(tally, end, group_volumes)
        # Rounding must not make two equal communities each look better than the other.
        best, best_worth = own, staying + 1e-12 * (volume + abs(staying))
        for item in range(add_up(tally, first, end)):
            label = tally.listed[item]
            worth = tally.sums[label] - cost * group_volumes[label]
            tally.sums[label] = 0
            if worth >= best_worth and (worth > best_worth or (best != own and label < best)):
                best, best_worth = label, worth
        if best != own:
            labels[node] = best
            group_volumes[own] -= volume
            group_volumes[best] += volume
            for edge in edges(offsets, node):
                target = targets[edge]
                wakes = (labels[target] != best) & (not queued[target])
                queue[tail] = target
                queued[target] = queued[target] | wakes
                tail += np.uint64(wakes)
                tail = tail if tail < room else first


@hot_helper
def _fellows(network: Network, roster: _Roster, group: int, place: int, found: Array) -> int:
    """Count a member's relationships that stay in its community, and list them by their number."""
    offsets, targets, _ = network
    members, places, starts = roster
    look_ahead(network, members, place)
    count, first, low, high = 0, offsets[members[place]], starts[group], starts[group + 1]
    for edge in edges(offsets, members[min(place + 1, len(members) - 1)]):
        prefetch(places, targets[edge])
    for edge in edges(offsets, members[place]):
        found[count] = np.int64(edge) - first
        count += (places[targets[edge]] >= low) & (places[targets[edge]] < high)
    return count


@kernel
def _join_fellows(
    start: int,
    stop: int,
    network: Network,
    roster: _Roster,
    parent: Array,
    inward: Array,
    touched: Array,
) -> None:
    """Union-find over the places of a range of communities."""
    offsets, targets, weights = network
    members, places, starts = roster
    for group in range(start, stop):
        for place in range(starts[group], starts[group + 1]):
            root, inside = find_root(parent, np.uint32(place)), 0.0
            for slot in range(_fellows(network, roster, group, place, touched)):
                edge = offsets[members[place]] + touched[slot]
                inside += weight_at(weights, edge)
                root = unite(parent, root, places[targets[edge]])
            inward[place] = inside
        for place in range(starts[group], starts[group + 1]):
            parent[place] = parent[parent[place]]


@kernel
def _refine(
    start: int,
    stop: int,
    network: Network,
    roster: _Roster,
    group_volumes: Array,
    parts: _Parts,
    price: float,
    theta: float,
    key: np.uint64,
    sums: Array,
    touched: Array,
    odds: Array,
) -> None:
    """Grow parts inside each of a range of communities. None reads another's parts."""
    offsets, targets, weights = network
    members, places, starts = roster
    part_of, volumes, outward, single = parts
    for group in range(start, stop):
        whole = group_volumes[group]
        for place in range(starts[group], starts[group + 1]):
            volume = volumes[place]
            if not single[place] or outward[place] < price * volume * (whole - volume):
                look_ahead(network, members, place)
                continue
            count = 0
            for slot in range(_fellows(network, roster, group, place, touched)):
                edge = offsets[members[place]] + touched[slot]
                part = part_of[places[targets[edge]]]
                touched[count] = part
                count += sums[part] == 0
                sums[part] += weight_at(weights, edge)
            for slot in range(count):
                part = touched[slot]
                well_connected = outward[part] >= price * volumes[part] * (whole - volumes[part])
                odds[slot] = sums[part] - price * volume * volumes[part] if well_connected else -1
            chosen = _draw(odds, count, theta, random_fraction(key, members[place]))
            if chosen >= 0:
                part = touched[chosen]
                part_of[place], single[part] = part, False
                volumes[part] += volume
                outward[part] += outward[place] - 2 * sums[part]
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
