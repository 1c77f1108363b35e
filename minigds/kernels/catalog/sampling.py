"""Sampling nodes by random walks with restarts.

Papers: Leskovec and Faloutsos, "Sampling from Large Graphs", 2006; Li et al., "Walking with
Perception: Efficient Random Walk Sampling via Common Neighbor Awareness", 2019.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, helper, hot_helper, kernel
from minigds.kernels.structures.randomness import (
    new_generator,
    splitmix_below32,
    splitmix_below64,
    splitmix_fraction,
    splitmix_seed,
    splitmix_split,
)

Graph: TypeAlias = tuple[Array, Array, Array, Array]
"""Offsets, targets, weights and running weights. Without weights the last two are empty."""

_MOMENTUM = 0.9
_GOOD_QUALITY = 0.05
_LEAST_QUALITY = 0.01
_WALKS_PER_TURN = 100  # at quality 1
# These two limits stop walks that would never end. Other walks almost never reach them.
_MOST_IDLE_STEPS = 20_000
_MOST_REJECTIONS = 2_000


@helper
def first_above(values: Array, low: Any, count: Any, bound: Any) -> Any:
    """Binary search: the first index from `low` whose value exceeds `bound`, or else the last."""
    while count > 1:
        half = count >> 1
        low += half * (values[np.uint64(low + half - 1)] <= bound)
        count -= half
    return low


@helper
def picked_edge(totals: Array, low: Any, degree: Any, fraction: float) -> Any:
    """The first of a node's relationships whose running weight reaches this share of the total."""
    if not len(totals):
        return low + max(np.int64(np.ceil(fraction * degree)) - 1, 0)
    bound = fraction * totals[low + degree - 1]
    return first_above(totals, low, degree, np.nextafter(bound, -1.0))


@helper
def links_to(offsets: Array, targets: Array, node: Any, other: Any) -> Any:
    """Whether a node, which has relationships, has one to the other."""
    low = offsets[node]
    return targets[first_above(targets, low, offsets[node + 1] - low, np.int64(other) - 1)] == other


@hot_helper
def _overlap(graph: Graph, u: Any, v: Any) -> float:
    """What two nodes' relationships have in common, as a share of the lesser node's."""
    offsets, targets, weights, totals = graph
    if offsets[u + 1] - offsets[u] > offsets[v + 1] - offsets[v]:
        u, v = v, u
    index, end, common = offsets[v], offsets[v + 1], 0.0
    for edge in edges(offsets, u):
        if index < end and targets[index] < targets[edge]:
            index = first_above(targets, index, end - index, np.int64(targets[edge]) - 1)
        if index < end and targets[index] == targets[edge]:
            common += min(weights[edge], weights[index]) if len(weights) else 1.0
            index += 1
    if common == 0:
        return 0.0
    if len(weights):
        return float(common / min(totals[offsets[u + 1] - 1], totals[end - 1]))
    return float(common / (offsets[u + 1] - offsets[u]))


@hot_helper
def _next_node(graph: Graph, node: Any, avoid_common: bool, state: Array) -> Any:
    offsets, targets, _, totals = graph
    low, degree = offsets[node], offsets[node + 1] - offsets[node]
    for _attempt in range(_MOST_REJECTIONS):
        if len(totals):
            bound = splitmix_fraction(state) * totals[low + degree - 1]
            following = np.int64(targets[first_above(totals, low, degree, bound)])
        else:
            following = np.int64(targets[low + splitmix_below32(state, degree)])
        if not avoid_common or splitmix_fraction(state) <= 1 - _overlap(graph, node, following):
            break
    return following


@kernel
def running_weights(offsets: Array, weights: Array) -> Array:
    """Each weight plus those before it at the same node."""
    totals = np.empty(len(weights))
    for node in range(len(offsets) - 1):
        total = 0.0
        for edge in edges(offsets, node):
            total += weights[edge]
            totals[edge] = total
    return totals


@kernel
def sample_by_walks(
    graph: Graph,
    strata: Array,
    quotas: Array,
    starts: Array,
    restart: float,
    avoid_common: bool,
    seed: int,
    stop: Array,
) -> tuple[Array, int]:
    """Mark `quotas[s]` nodes of each stratum, and count the start nodes used. The draws are GDS's.

    A start node's quality is a moving average of the share of new nodes in its walks. It walks
    while that is good, and is dropped once it is poor. When the start nodes as a whole are no
    longer good, a random node joins them.
    """
    offsets, totals, node_count = graph[0], graph[3], len(strata)
    sampled, wanted = np.zeros(node_count, np.bool_), quotas.sum()
    if wanted == 0:
        return sampled, 0
    parent, state = new_generator(), new_generator()
    splitmix_seed(parent, seed)
    count, used = max(len(starts), 1), 0
    active, qualities = np.empty(node_count + count, np.int64), np.ones(node_count + count)
    active[:count] = starts if len(starts) else np.full(1, splitmix_below64(parent, node_count))
    was_start = np.zeros(node_count, np.bool_)
    was_start[active[:count]] = True
    has_walked, unused = np.zeros(node_count, np.bool_), node_count - was_start.sum()
    splitmix_split(parent, state)
    total = squares = float(count)
    while True:
        turn = splitmix_below32(state, count)
        quality = qualities[turn]
        used, has_walked[active[turn]] = used + (not has_walked[active[turn]]), True
        total, squares = total - quality, squares - quality * quality
        for _ in range(int(_WALKS_PER_TURN * quality + 0.5) + 1):
            node, found, visited, idle = active[turn], 0, 1, 0
            while idle < _MOST_IDLE_STEPS:
                if not sampled[node] and quotas[strata[node]] > 0:
                    sampled[node] = True
                    quotas[strata[node]] -= 1
                    wanted, found, idle = wanted - 1, found + 1, 0
                low, end = offsets[node], offsets[node + 1]
                stuck = low == end or (len(totals) > 0 and totals[end - 1] <= 0)
                if stuck or splitmix_fraction(state) < restart or stop[0]:
                    break
                if wanted == 0:
                    return sampled, used
                node = _next_node(graph, node, avoid_common, state)
                visited, idle = visited + 1, idle + 1
            quality = _MOMENTUM * quality + (1 - _MOMENTUM) * (found / visited)
            quality = quality if idle < _MOST_IDLE_STEPS else 0.0
            if quality <= _GOOD_QUALITY:
                break
            if wanted == 0:
                return sampled, used
        qualities[turn] = quality
        if quality < _LEAST_QUALITY:
            count -= 1
            active[turn], qualities[turn] = active[count], qualities[count]
        else:
            total, squares = total + quality, squares + quality * quality
        if (count == 0 or squares / total < _GOOD_QUALITY) and unused:
            node = splitmix_below64(state, node_count)
            while was_start[node]:
                node = splitmix_below64(state, node_count)
            active[count], qualities[count], was_start[node] = node, 1.0, True
            count, unused, total, squares = count + 1, unused - 1, total + 1, squares + 1
        if wanted == 0 or stop[0]:
            return sampled, used
