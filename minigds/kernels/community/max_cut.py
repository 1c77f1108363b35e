"""An approximate maximum k-cut: local search from random starts, with optional shaking.

The draws and the order of moves are those of GDS on one thread.
Cost: at most O(m + nk) for each pass of each search.
Paper: Festa, Pardalos, Resende and Ribeiro, "Randomized Heuristics for the Max-Cut Problem", 2002.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, helper, hot_helper, kernel, widened
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency, weight_at
from minigds.kernels.structures.randomness import (
    new_generator,
    splitmix_below32,
    splitmix_below64,
    splitmix_seed,
    splitmix_split,
)

_ROUNDING = 1e-12  # a gain below this share of a node's weights may be none
_IDLE_PASSES = 100  # a search ends after so many passes with only such gains
_FREE, _MOVING, _HELD = 0, 1, 2


class CutGraph(NamedTuple):
    stored: Adjacency  # each node's relationships, type by type
    types: Array  # beside them: the number of their type
    both: Adjacency  # every relationship in both directions


class _Search(NamedTuple):
    labels: Array
    preferred: Array  # the side that each node has the least weight to
    stale: Array  # whether a neighbour has moved since that was worked out
    states: Array  # in this pass: free, moving, or held by a neighbour
    weight_to: Array  # by side


def max_cut(
    graph: CutGraph, sides: int, starts: int, max_shake: int, seed: int, workers: Workers
) -> tuple[Array, float]:
    """Each node's side and the stored weight that is cut, from the first of the best starts."""
    count = graph.stored.node_count
    workers.expect(5 * starts * (1 + max_shake) * (len(graph.both.targets) + sides * count))
    generator = new_generator()
    splitmix_seed(generator, seed)
    best, most = np.zeros(count, np.uint8), 0.0
    for start in range(starts):
        workers.progress(start / starts)
        labels, cut = workers.run(
            _solve_from_random, graph, sides, max_shake, generator, workers.stop
        )
        if cut > most:
            best, most = labels, cut
    return best, float(most)


@kernel
def _solve_from_random(
    graph: CutGraph, sides: int, max_shake: int, generator: Array, stop: Array
) -> tuple[Array, float]:
    """The labels of one start, and their cut.

    Each further turn moves `shake` random nodes and settles again. It is kept if it gains, and the
    shaking starts over; otherwise it is undone, and the next turn shakes one more.
    """
    stored, _, both = graph
    labels = _random_sides(len(stored.offsets) - 1, sides, generator)
    stale, states = np.ones(len(labels), np.bool_), np.zeros(len(labels), np.uint8)
    search = _Search(labels, labels.copy(), stale, states, np.zeros(sides))
    _local_search(graph, search, stop)
    kept, most, shake = labels.copy(), _cut(stored, labels), 1
    while shake < max_shake and not stop[0]:
        for _ in range(shake):
            node = splitmix_below64(generator, len(labels))
            side = (widened(labels[node]) + 1 + splitmix_below32(generator, sides - 1)) % sides
            _move(both, search, node, side)
        _local_search(graph, search, stop)
        cut = _cut(stored, labels)
        if cut > most:
            kept, most, shake = labels.copy(), cut, 1
        else:
            for node in np.flatnonzero(labels != kept):
                _move(both, search, widened(node), widened(kept[node]))
            shake += 1
    return kept, most


@helper
def _random_sides(count: int, sides: int, parent: Array) -> Array:
    generator = new_generator()
    order, labels = np.zeros(count, np.uint32), np.empty(count, np.uint8)
    splitmix_split(parent, generator)
    for node in range(count):
        index = splitmix_below64(generator, node + 1)
        order[node], order[index] = order[index], node
    for index in range(count):
        labels[order[index]] = splitmix_below32(generator, sides)
    return labels


@hot_helper
def _move(both: Adjacency, search: _Search, node: int, side: int) -> None:
    search.labels[node], search.stale[node] = side, True
    for edge in edges(both.offsets, node):
        search.stale[both.targets[edge]] = True


@hot_helper
def _local_search(graph: CutGraph, search: _Search, stop: Array) -> None:
    """Move nodes in passes, by position. No two neighbours move in the same pass."""
    stored, types, both = graph
    labels, preferred, _, states, _ = search
    moved, idle_passes = True, 0
    while moved and idle_passes < _IDLE_PASSES and not stop[0]:
        idle_passes += not _update_preferred(both, search)
        moved = False
        for node in range(len(labels)):
            if preferred[node] == labels[node] or states[node] != _FREE:
                continue
            states[node], given_up = _MOVING, -1
            for edge in edges(stored.offsets, node):
                target = stored.targets[edge]
                if target == node or types[edge] == given_up:
                    continue
                if states[target] == _MOVING:  # GDS still holds the neighbours of later types
                    states[node], given_up = _HELD, widened(types[edge])
                else:
                    states[target] = _HELD
            if states[node] == _MOVING:
                _move(both, search, node, widened(preferred[node]))
                moved = True


@hot_helper
def _update_preferred(both: Adjacency, search: _Search) -> bool:
    """Begin a pass. Gives whether a node can gain more by moving than rounding could explain."""
    offsets, targets, weights = both
    labels, preferred, stale, states, weight_to = search
    gains = False
    for node in range(len(labels)):
        states[node] = _FREE
        if not stale[node]:
            continue
        best, total = widened(labels[node]), 0.0
        for side in range(len(weight_to)):
            weight_to[side] = 0.0
        for edge in edges(offsets, node):
            if targets[edge] != node:
                weight_to[labels[targets[edge]]] += weight_at(weights, edge)
                total += abs(weight_at(weights, edge))
        for side in range(len(weight_to)):
            best = side if weight_to[side] < weight_to[best] else best
        gains |= weight_to[labels[node]] - weight_to[best] > _ROUNDING * total
        preferred[node], stale[node] = best, False
    return gains


@hot_helper
def _cut(stored: Adjacency, labels: Array) -> float:
    offsets, targets, weights = stored
    total = 0.0
    for node in range(len(labels)):
        for edge in edges(offsets, node):
            total += weight_at(weights, edge) * (labels[targets[edge]] != labels[node])
    return total
