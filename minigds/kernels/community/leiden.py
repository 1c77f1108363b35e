"""The Leiden method on a symmetric graph, with the ties, draws and numbering of GDS on one thread.

Paper: Traag, Waltman and van Eck, "From Louvain to Leiden: Guaranteeing Well-Connected
Communities", 2019. Cost: about O(n + m) for each level.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from minigds.kernels.community.louvain import ROUNDING, Graph
from minigds.kernels.community.neighbour_weights import (
    Tally,
    add_up,
    list_others,
    prefetch_listed,
    tallies,
)
from minigds.kernels.community.partitions import (
    inward_weights,
    look_ahead,
    modularity,
    renumber,
    sorted_rows,
    volumes_of,
)
from minigds.kernels.community.weak_components import find_root, unite
from minigds.kernels.runtime.jit import (
    Array,
    edges,
    hot_helper,
    in_place_kernel,
    kernel,
    prefetch,
    widened,
)
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency, weight_at
from minigds.kernels.structures.randomness import (
    lcg_fraction,
    lcg_seed,
    new_generator,
    stream_order,
)

_ONE = np.uint64(1)
_LARGEST_EXPONENT = 709.782712893384  # of a finite power of e
_MAX_VISITS = 1000  # for each node, on average: rounding could keep equal moves going for ever


class Settings(NamedTuple):
    gamma: float
    theta: float
    tolerance: float
    max_levels: int
    seed: int


class Hierarchy(NamedTuple):
    levels: list[Array]  # for each original node, a position in that level's graph
    modularities: list[float]  # the last is that of the pieces
    converged: bool
    pieces: Array  # the connected pieces of the last level's communities, from 0


class _Level(NamedTuple):
    graph: Graph
    labels: Array
    node_of: Array  # for each original node, the node of this graph that holds it
    inner: float  # the weight inside its communities


class _Parts(NamedTuple):
    """The parts of communities, each under the node that it grew from."""

    labels: Array
    volumes: Array
    outward: Array  # the weight to the rest of the community
    single: Array


def leiden(
    network: Adjacency, first_labels: Array, settings: Settings, workers: Workers
) -> Hierarchy:
    """From labels that are below the number of nodes."""
    # Self-loops stay in the first graph, where they count towards staying put.
    graph = Graph(network, volumes_of(network, workers), 0.0, symmetric=True)
    labels, node_of = first_labels.astype(np.uint32), np.arange(len(first_labels), dtype=np.uint32)
    total = float(graph.volumes.sum())
    resolution = settings.gamma * (1 / total) if total else 0.0
    levels: list[Array] = []
    scores: list[float] = []

    def score_of(graph: Graph, labels: Array, inner: float) -> float:
        return modularity(inner, np.bincount(labels, graph.volumes), total, settings.gamma)

    while True:
        group_volumes = np.bincount(labels, graph.volumes, len(labels))
        state, tally = (labels, graph.volumes, group_volumes), tallies(graph.network).of(0)
        queue = np.arange(len(labels) + 1, dtype=np.uint32), np.ones(len(labels), bool)
        moved = workers.run(
            _move_nodes, graph.network, state, queue, resolution, tally, workers.stop
        )
        if levels and not moved:
            converged = True
            break
        inward = inward_weights(graph.network, labels, workers)
        inner = graph.loops + float(inward.sum())
        score = score_of(graph, labels, inner)
        gain = score - scores[-1] if scores else math.inf
        if gain < 0:
            converged = False
            break
        last = _Level(graph, labels, node_of, inner)
        levels.append(labels.take(node_of))
        scores.append(score)
        converged = not (moved and gain >= settings.tolerance)
        if converged or len(levels) == settings.max_levels:
            break
        workers.progress(1 - 0.5 ** len(levels))
        alone = np.arange(len(labels), dtype=np.uint32)
        parts = _Parts(alone, graph.volumes.copy(), inward, np.ones(len(labels), bool))
        chance = settings.theta, settings.seed, new_generator()
        workers.run(_refine, graph.network, state, parts, resolution, chance, tally)
        groups, labels = _next_nodes(parts.labels, labels, workers)
        graph, node_of = graph.condensed(groups, len(labels), workers), groups.take(node_of)
        graph = graph._replace(network=sorted_rows(graph.network, workers))

    # A move can disconnect a community. Splitting it into components never lowers modularity.
    pieces, _ = workers.run(renumber, workers.run(_piece_roots, last.graph.network, last.labels))
    scores[-1] = score_of(last.graph, pieces, last.inner)
    return Hierarchy(levels, scores, converged, pieces.take(last.node_of))


def _next_nodes(parts: Array, labels: Array, workers: Workers) -> tuple[Array, Array]:
    """Each node's node in the next graph, and the labels there: each community's lowest node."""
    order, groups = stream_order(len(parts)), np.empty_like(parts)
    groups[order], roots = workers.run(renumber, parts.take(order))
    communities, lowest = labels.take(roots), np.full(len(labels), len(roots), np.uint32)
    np.minimum.at(lowest, communities, np.arange(len(roots), dtype=np.uint32))
    return groups, lowest.take(communities)


@in_place_kernel
def _move_nodes(
    network: Adjacency,
    state: tuple[Array, Array, Array],
    waiting: tuple[Array, Array],
    resolution: float,
    tally: Tally,
    stop: Array,
) -> bool:
    """The local moving phase, from a FIFO queue until it is empty. Gives whether any node moved."""
    labels, volumes, group_volumes = state
    queue, queued = waiting
    offsets, targets, _ = network
    first, room = np.uint64(0), np.uint64(len(queue))
    head, tail, moved = first, np.uint64(len(labels)), False
    queue[tail] = 0
    for _visit in range(_MAX_VISITS * len(labels)):
        if head == tail or stop[0]:
            break
        look_ahead(network, queue, widened(head))
        node = queue[head]
        head = head + _ONE if head + _ONE < room else first
        queued[node] = False
        end, inside = list_others(network, labels, node, tally, first)
        own, volume = labels[node], volumes[node]
        group_volumes[own] -= volume
        best, best_gain = own, inside - volume * group_volumes[own] * resolution
        # Skip the node if even all its outside weight, on an empty community, could not win.
        if volume * ROUNDING - inside >= best_gain:
            prefetch_listed(tally, end, group_volumes)
            for item in range(add_up(tally, first, end)):
                label = tally.listed[item]
                gain = tally.sums[label] - volume * group_volumes[label] * resolution
                tally.sums[label] = 0
                if gain >= best_gain and (gain > best_gain or (gain > 0 and label < best)):
                    best, best_gain = label, gain
        group_volumes[best] += volume
        if best != own:
            labels[node], group_volumes[own], moved = best, max(group_volumes[own], 0.0), True
            for edge in edges(offsets, node):
                target = targets[edge]
                wakes = (labels[target] != best) & (not queued[target])
                queue[tail] = target
                queued[target] = queued[target] | wakes
                tail += np.uint64(wakes)
                tail = tail if tail < room else first
    return moved


@in_place_kernel
def _refine(
    network: Adjacency,
    state: tuple[Array, Array, Array],
    parts: _Parts,
    resolution: float,
    chance: tuple[float, int, Array],
    tally: Tally,
) -> None:
    """The refinement phase. All draws share one generator, so nodes go in order, on one thread."""
    labels, _, group_volumes = state
    theta, seed, generator = chance
    offsets, targets, weights = network
    part_of, volumes, outward, single = parts
    listed, gains, sums = tally
    lcg_seed(generator, seed)
    sums[:] = -1.0  # a part that is not listed
    for node in range(len(labels)):
        own, volume = labels[node], volumes[node]
        whole = group_volumes[own]
        if not single[node] or outward[node] < resolution * volume * (whole - volume):
            continue
        inner_count, count = 0, 0
        for edge in edges(offsets, node):
            listed[inner_count], gains[inner_count] = targets[edge], weight_at(weights, edge)
            inner_count += labels[targets[edge]] == own
        for slot in range(inner_count):
            part = listed[slot] = part_of[listed[slot]]
            prefetch(sums, part)
            prefetch(volumes, part)
            prefetch(outward, part)
        for slot in range(inner_count):
            part = listed[slot]
            if outward[part] >= resolution * volumes[part] * (whole - volumes[part]):
                listed[count] = part
                count += sums[part] < 0
                sums[part] = max(sums[part], 0.0) + gains[slot]
        offered = 0.0
        for slot in range(count):
            gains[slot] = sums[listed[slot]] - volume * volumes[listed[slot]] * resolution
            offered += sums[listed[slot]]
        chosen = _draw(gains, count, theta, generator)
        if chosen >= 0 and listed[chosen] != node:
            part = listed[chosen]
            part_of[node], single[part] = part, False
            volumes[part] += volume
            outward[part] += offered - sums[part]
        for slot in range(count):
            # As in GDS, a part that was once offered with the weight 0 is never listed again.
            sums[listed[slot]] = -sums[listed[slot]]


@hot_helper
def _draw(gains: Array, count: int, theta: float, generator: Array) -> int:
    """A slot whose gain is not negative, with odds exp(gain / theta), or -1. Overwrites `gains`.

    Where the odds overflow, it is the first slot of the largest gain, and nothing is drawn.
    """
    best, highest, total = -1, 0.0, 0.0
    for slot in range(count):
        if gains[slot] > highest:
            best, highest = slot, gains[slot]
    if highest / theta > _LARGEST_EXPONENT:
        return best
    for slot in range(count):
        if gains[slot] >= 0:
            total += math.exp(gains[slot] / theta)
        gains[slot] = total
    if not 0 < total < math.inf:
        return best
    drawn = lcg_fraction(generator) * total
    for slot in range(count):
        if gains[slot] >= drawn:
            return slot
    return best


@kernel
def _piece_roots(network: Adjacency, labels: Array) -> Array:
    """For each node, the lowest that it reaches inside its community."""
    offsets, targets, _ = network
    parent = np.arange(len(labels), dtype=np.uint32)
    for node in range(len(labels)):
        root = find_root(parent, np.uint32(node))
        for edge in edges(offsets, node):
            if targets[edge] < node and labels[targets[edge]] == labels[node]:
                root = unite(parent, root, targets[edge])
    for node in range(len(labels)):
        parent[node] = parent[parent[node]]
    return parent
