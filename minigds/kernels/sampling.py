"""Sampling nodes by random walks with restarts.

Papers: Leskovec and Faloutsos, "Sampling from Large Graphs", 2006; Li et al., "Walking with
Perception: Efficient Random Walk Sampling via Common Neighbor Awareness", 2019.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.randomness import random_below, random_fraction
from minigds.kernels.runtime import Array, edges, helper, kernel

_PATIENCE = 200  # the most steps that a start node has in hand
_REWARD = 50  # the steps that it earns by each node that it finds


@helper
def first_above(values: Array, low: Any, count: Any, bar: Any) -> Any:
    """Among `count` ascending values from `low`; the last of them if none is above."""
    while count > 1:
        half = count >> 1
        low += half * (values[np.uint64(low + half - 1)] <= bar)
        count -= half
    return low


@helper
def links_to(offsets: Array, targets: Array, node: Any, other: Any) -> Any:
    """Whether a node, which has relationships, has one to the other."""
    low = offsets[node]
    return targets[first_above(targets, low, offsets[node + 1] - low, np.int64(other) - 1)] == other


@helper
def _shares_drawn_neighbour(offsets: Array, targets: Array, u: Any, v: Any, draw: Any) -> Any:
    """True with probability (common neighbours) / (the smaller degree), without counting them."""
    if offsets[u + 1] - offsets[u] > offsets[v + 1] - offsets[v]:
        u, v = v, u
    degree = offsets[u + 1] - offsets[u]
    if degree == 0:
        return False
    return links_to(offsets, targets, v, targets[offsets[u] + np.int64(draw * degree)])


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
    offsets: Array,
    targets: Array,
    totals: Array,
    strata: Array,
    quotas: Array,
    starts: Array,
    reserves: Array,
    restart: float,
    avoid_common: bool,
    key: Any,
    stop: Array,
) -> tuple[Array, int]:
    """Mark `quotas[s]` nodes of each stratum, and count the start nodes used.

    The start nodes take turns at one walk each. One that stops finding nodes is retired, and when
    none is left the next of `reserves` takes over, so the cost is linear in the sample. `totals`
    are running weights, or empty.
    """
    sampled, wanted = np.zeros(len(strata), np.bool_), quotas.sum()
    active, credits = np.empty(len(starts) + 1, np.int64), np.full(len(starts) + 1, _PATIENCE)
    count, used, turn, reserve, draws = 0, 0, 0, 0, 0
    while wanted > 0 and not stop[0]:
        if used < len(starts) or count == 0:
            if used < len(starts):
                node = np.int64(starts[used])
            else:
                while sampled[reserves[reserve]] or quotas[strata[reserves[reserve]]] == 0:
                    reserve += 1
                node = np.int64(reserves[reserve])
            active[count], credits[count] = node, _PATIENCE
            turn, count, used = count, count + 1, used + 1
        turn %= count
        node = active[turn]
        while wanted > 0 and credits[turn] > 0:
            credits[turn] -= 1
            if not sampled[node] and quotas[strata[node]] > 0:
                sampled[node] = True
                quotas[strata[node]] -= 1
                wanted -= 1
                credits[turn] = min(credits[turn] + _REWARD, _PATIENCE)
            first, last = offsets[node], offsets[node + 1]
            if first == last or (len(totals) and totals[last - 1] <= 0):
                if node == active[turn]:
                    credits[turn] = 0
                break
            draws += 3
            if used < len(starts) or random_fraction(key, draws) < restart:
                break  # every given start is in the sample before any of them walks
            edge = first + random_below(key, draws + 1, last - first)
            if len(totals):
                share = random_fraction(key, draws + 1) * totals[last - 1]
                edge = first_above(totals, first, last - first, share)
            following, draw = np.int64(targets[edge]), random_fraction(key, draws + 2)
            if not (
                avoid_common and _shares_drawn_neighbour(offsets, targets, node, following, draw)
            ):
                node = following
        if credits[turn] == 0:
            count -= 1
            active[turn], credits[turn] = active[count], credits[count]
        else:
            turn += 1
    return sampled, used
