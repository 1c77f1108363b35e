"""An approximate maximum k-cut: local search from random starts, with optional shaking.

Cost: about O(m + nk) for each pass of each start.
Paper: Festa, Pardalos, Resende and Ribeiro, "Randomized Heuristics for the Max-Cut Problem", 2002.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.randomness import random_below, random_bits
from minigds.kernels.runtime import Array, Workers, edges, hot_helper, kernel, widened

_ROUNDING = 1e-12  # a smaller share of the weights is no gain, so that the search ends


def max_cut(
    offsets: Array,
    targets: Array,
    weights: Array | None,
    sides: int,
    starts: int,
    max_shake: int,
    key: np.uint64,
    workers: Workers,
) -> Array:
    """The side of each node of a symmetric graph, from the first of the best starts."""
    node_count = len(offsets) - 1
    max_shake = min(max_shake, node_count)
    workers.expect(3 * starts * (len(targets) + sides * (node_count + max_shake**2)))
    graph = offsets, targets, np.empty(0) if weights is None else weights
    best, least = np.zeros(node_count, np.uint8), np.inf
    for first in range(0, starts, workers.threads):
        workers.progress(first / starts)
        numbers = np.arange(first, min(first + workers.threads, starts) + 1)
        for labels, uncut in workers.map(
            _search, numbers, *graph, sides, max_shake, key, workers.stop
        ):
            if uncut < least:
                best, least = labels, uncut
    return best


@hot_helper
def _enqueue(queue: Array, queued: Array, place: int, node: Any) -> int:
    """Put a node in the ring unless it is there, and give how many that adds."""
    if queued[node]:
        return 0
    queue[place if place < len(queue) else place - len(queue)], queued[node] = node, 1
    return 1


@kernel
def _search(
    number: int,
    _: int,
    offsets: Array,
    targets: Array,
    weights: Array,
    sides: int,
    max_shake: int,
    seed: Any,
    stop: Array,
) -> tuple[Array, float]:
    """One start: its labels, and the weight that they leave uncut.

    Each turn moves `shake` random nodes and settles those affected. It is kept if it gains, and
    the shaking starts again from 1; otherwise it is undone, and the next turn shakes one more.
    """
    count, key, weighted = len(offsets) - 1, random_bits(seed, number), len(weights) > 0
    labels, kept = np.empty(count, np.uint8), np.empty(count, np.uint8)
    queue, queued = np.empty(count, np.uint32), np.empty(count, np.uint8)
    moved, has_moved = np.empty(count, np.uint32), np.zeros(count, np.uint8)
    for node in range(count):
        labels[node] = kept[node] = random_below(key, node, sides)
        queue[node], queued[node] = node, 1
    pulls, head, waiting, draws, shake = np.zeros(sides), 0, count, count, 0
    level_moves = count  # moves that gain nothing often open the way to ones that do
    while shake <= max_shake and not stop[0]:
        forced, changes, gain, scale = shake, 0, 0.0, 0.0
        while (forced or waiting) and not stop[0]:
            if forced:
                node = random_below(key, draws, count)
            else:
                node = widened(queue[head])
                head, waiting, queued[node] = head + 1 if head + 1 < count else 0, waiting - 1, 0
            total, own = 0.0, widened(labels[node])
            for side in range(sides):
                pulls[side] = 0.0
            for edge in edges(offsets, node):
                if targets[edge] != node:
                    weight = weights[edge] if weighted else 1.0
                    pulls[labels[targets[edge]]] += weight
                    total += abs(weight)
            best, shaken = own, forced > 0
            if shaken:
                best = (own + 1 + random_below(key, draws + 1, sides - 1)) % sides
                forced, draws = forced - 1, draws + 2
            else:
                for side in range(sides):
                    if pulls[side] < pulls[best] - _ROUNDING * total:
                        best = side
                other = own + 1 if own + 1 < sides else 0
                if best == own and level_moves and not shake and pulls[other] == pulls[own]:
                    best, level_moves = other, level_moves - 1
            if best == own:
                continue
            labels[node], gain, scale = best, gain + pulls[own] - pulls[best], scale + total
            if not has_moved[node]:
                moved[changes], has_moved[node] = node, 1
                changes += 1
            for edge in edges(offsets, node):
                waiting += _enqueue(queue, queued, head + waiting, targets[edge])
            if shaken:
                waiting += _enqueue(queue, queued, head + waiting, node)
        improved = shake == 0 or gain > _ROUNDING * scale
        for place in range(changes):
            changed = moved[place]
            labels[changed] = kept[changed] = labels[changed] if improved else kept[changed]
            has_moved[changed] = 0
        shake = 1 if improved else shake + 1
    uncut = 0.0
    for node in range(count):
        for edge in edges(offsets, node):
            uncut += (labels[targets[edge]] == labels[node]) * (weights[edge] if weighted else 1.0)
    return labels, uncut
