"""The Leiden method, on a symmetric graph.

Paper: Traag, Waltman and van Eck, "From Louvain to Leiden: Guaranteeing Well-Connected
Communities", 2019. Cost: about O(n + m) for each level.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from minigds.kernels.partitions import (
    Network,
    condense,
    inner_weight,
    look_ahead,
    members_of,
    modularity,
    renumber,
    tally,
    tally_space,
    volumes_of,
    weight_at,
)
from minigds.kernels.randomness import random_fraction, seed_key
from minigds.kernels.runtime import Array, Workers, balanced_ranges, edges, helper, kernel
from minigds.kernels.weak_components import connected_parts


class Settings(NamedTuple):
    gamma: float
    theta: float
    tolerance: float
    max_levels: int
    seed: int | None


class _Parts(NamedTuple):
    """The parts that refinement divides communities into, each under the node that it grew from."""

    labels: Array
    volumes: Array
    outward: Array  # the weight to the rest of the community
    single: Array


def leiden(
    network: Network, first_labels: Array, settings: Settings, workers: Workers
) -> tuple[list[Array], list[float], bool]:
    """Each level's communities and modularity, and whether it stopped before `max_levels`."""
    labels, homes = first_labels.astype(np.uint32), np.arange(network.node_count, dtype=np.uint32)
    volumes = volumes_of(network)
    total = float(volumes.sum())
    price = settings.gamma / total if total else 0.0
    levels: list[Array] = []
    scores: list[float] = []
    while True:
        sums, touched = (space.of(0) for space in tally_space(network))
        group_volumes = np.bincount(labels, volumes, len(labels))
        moves = workers.run(
            _move_nodes, network, labels, volumes, group_volumes, price, sums, touched, workers.stop
        )
        if levels and not moves:
            return levels, scores, True
        # A node that leaves can cut its community in two. Parting the two only gains.
        pieces = workers.run(connected_parts, network.offsets, network.targets, labels)
        labels, firsts = workers.run(renumber, pieces)
        group_volumes = np.bincount(labels, volumes)
        inner = inner_weight(network, labels, workers)
        score = modularity(inner, group_volumes, total, settings.gamma)
        gain = score - scores[-1] if scores else math.inf
        if gain < 0:
            return levels, scores, True
        levels.append(labels[homes])
        scores.append(score)
        if not moves or not gain >= settings.tolerance:
            return levels, scores, True
        if len(levels) == settings.max_levels:
            return levels, scores, False
        workers.progress(1 - 0.5 ** len(levels))
        members, starts, costs = workers.run(members_of, labels, len(firsts), network.offsets)
        count = len(labels)
        parts = _Parts(
            np.arange(count, dtype=np.uint32), volumes.copy(), np.empty(count), np.ones(count, bool)
        )
        workers.map(
            _refine,
            balanced_ranges(costs, 32),
            *(network, labels, group_volumes, members, starts, parts),
            *(price, settings.theta, seed_key(settings.seed, len(levels)), *tally_space(network)),
        )
        founded = parts.labels == np.arange(count)
        groups, old = (founded.cumsum(dtype=np.uint32) - 1)[parts.labels], np.flatnonzero(founded)
        network = condense(network, groups, len(old), workers)
        labels, volumes, homes = labels[old], parts.volumes[old], groups[homes]


@kernel
def _move_nodes(
    network: Network,
    labels: Array,
    volumes: Array,
    group_volumes: Array,
    price: float,
    sums: Array,
    touched: Array,
    stop: Array,
) -> int:
    """Move nodes to their best communities until none wants to, and count the moves."""
    offsets, targets, _ = network
    room = len(labels) + 1
    queue, queued = np.empty(room, np.uint32), np.ones(len(labels), np.bool_)
    for place in range(room):
        queue[place] = place % len(labels)
    head, tail, moves = 0, len(labels), 0
    while head != tail and not stop[0]:
        look_ahead(network, queue, head)
        node = queue[head]
        head = head + 1 if head + 1 < room else 0
        queued[node] = False
        count = tally(network, labels, node, sums, touched)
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
            moves += 1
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
    return moves


@kernel
def _refine(
    start: int,
    stop: int,
    network: Network,
    labels: Array,
    group_volumes: Array,
    members: Array,
    starts: Array,
    parts: _Parts,
    price: float,
    theta: float,
    key: np.uint64,
    sums: Array,
    touched: Array,
) -> None:
    """Grow parts inside each of a range of communities. No community reads another's parts."""
    offsets, targets, weights = network
    part_of, volumes, outward, single = parts
    odds = np.empty(len(touched))
    for group in range(start, stop):
        whole = group_volumes[group]
        for place in range(starts[group], starts[group + 1]):
            look_ahead(network, members, place)
            node, inside = members[place], 0.0
            for edge in edges(offsets, node):
                fellow = (labels[targets[edge]] == group) & (targets[edge] != node)
                inside += weight_at(weights, edge) * fellow
            outward[node] = inside
        for place in range(starts[group], starts[group + 1]):
            node = members[place]
            volume = volumes[node]
            if not single[node] or outward[node] < price * volume * (whole - volume):
                continue
            count = 0
            for edge in edges(offsets, node):
                if labels[targets[edge]] == group and targets[edge] != node:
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


@helper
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
