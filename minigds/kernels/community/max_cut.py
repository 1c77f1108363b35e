"""An approximate maximum k-cut: local search from random starts, with optional shaking.

The draws and the order of moves are those of GDS on one thread.
Cost: at most O(m + nk) for each pass of each search.
Paper: Festa, Pardalos, Resende and Ribeiro, "Randomized Heuristics for the Max-Cut Problem", 2002.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.community.partitions import Network, weight_at
from minigds.kernels.runtime.workers import (
    Array,
    Workers,
    edges,
    helper,
    hot_helper,
    kernel,
    widened,
)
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


class Cuttable(NamedTuple):
    stored: Network  # each node's relationships, type by type
    types: Array  # beside them: the number of their type
    both: Network  # every relationship in both directions


class _Search(NamedTuple):
    labels: Array
    wishes: Array  # the side that each node has the least weight to
    stale: Array  # whether a neighbour has moved since that was worked out
    turns: Array  # in this pass: free, moving, or held by a neighbour
    pulls: Array  # by side


def max_cut(
    graph: Cuttable,
    sides: int,
    starts: int,
    max_shake: int,
    seed: int,
    workers: Workers,
) -> tuple[Array, float]:
    """Each node's side and the stored weight that is cut, from the first of the best starts."""
    count = graph.stored.node_count
    workers.expect(5 * starts * (1 + max_shake) * (len(graph.both.targets) + sides * count))
    generator = new_generator()
    splitmix_seed(generator, seed)
    best, most = np.zeros(count, np.uint8), 0.0
    for start in range(starts):
        workers.progress(start / starts)
        labels, cut = workers.run(_start, graph, sides, max_shake, generator, workers.stop)
        if cut > most:
            best, most = labels, cut
    return best, float(most)


@kernel
def _start(
    graph: Cuttable, sides: int, max_shake: int, generator: Array, stop: Array
) -> tuple[Array, float]:
    """The labels of one start, and their cut.

    Each further turn moves `shake` random nodes and settles again. It is kept if it gains, and the
    shaking starts over; otherwise it is undone, and the next turn shakes one more.
    """
    stored, _, both = graph
    labels = _random_sides(len(stored.offsets) - 1, sides, generator)
    stale, turns = np.ones(len(labels), np.bool_), np.zeros(len(labels), np.uint8)
    search = _Search(labels, labels.copy(), stale, turns, np.zeros(sides))
    _settle(graph, search, stop)
    kept, most, shake = labels.copy(), _cut(stored, labels), 1
    while shake < max_shake and not stop[0]:
        for _ in range(shake):
            node = splitmix_below64(generator, len(labels))
            side = (widened(labels[node]) + 1 + splitmix_below32(generator, sides - 1)) % sides
            _put(both, search, node, side)
        _settle(graph, search, stop)
        cut = _cut(stored, labels)
        if cut > most:
            kept, most, shake = labels.copy(), cut, 1
        else:
            for node in np.flatnonzero(labels != kept):
                _put(both, search, widened(node), widened(kept[node]))
            shake += 1
    return kept, most


@helper
def _random_sides(count: int, sides: int, parent: Array) -> Array:
    generator, order, labels = (
        new_generator(),
        np.zeros(count, np.uint32),
        np.empty(count, np.uint8),
    )
    splitmix_split(parent, generator)
    for node in range(count):
        place = splitmix_below64(generator, node + 1)
        order[node], order[place] = order[place], node
    for place in range(count):
        labels[order[place]] = splitmix_below32(generator, sides)
    return labels


@hot_helper
def _put(both: Network, search: _Search, node: int, side: int) -> None:
    search.labels[node], search.stale[node] = side, True
    for edge in edges(both.offsets, node):
        search.stale[both.targets[edge]] = True


@hot_helper
def _settle(graph: Cuttable, search: _Search, stop: Array) -> None:
    """Move nodes in passes, by position. No two neighbours move in the same pass."""
    stored, types, both = graph
    labels, wishes, _, turns, _ = search
    moved, idle_passes = True, 0
    while moved and idle_passes < _IDLE_PASSES and not stop[0]:
        idle_passes += not _update_wishes(both, search)
        moved = False
        for node in range(len(labels)):
            if wishes[node] == labels[node] or turns[node] != _FREE:
                continue
            turns[node], given_up = _MOVING, -1
            for edge in edges(stored.offsets, node):
                target = stored.targets[edge]
                if target == node or types[edge] == given_up:
                    continue
                if turns[target] == _MOVING:  # GDS still holds the neighbours of later types
                    turns[node], given_up = _HELD, widened(types[edge])
                else:
                    turns[target] = _HELD
            if turns[node] == _MOVING:
                _put(both, search, node, widened(wishes[node]))
                moved = True


@hot_helper
def _update_wishes(both: Network, search: _Search) -> bool:
    """Begin a pass. Gives whether a new wish gains more than rounding could."""
    offsets, targets, weights = both
    labels, wishes, stale, turns, pulls = search
    gains = False
    for node in range(len(labels)):
        turns[node] = _FREE
        if not stale[node]:
            continue
        best, total = widened(labels[node]), 0.0
        for side in range(len(pulls)):
            pulls[side] = 0.0
        for edge in edges(offsets, node):
            if targets[edge] != node:
                pulls[labels[targets[edge]]] += weight_at(weights, edge)
                total += abs(weight_at(weights, edge))
        for side in range(len(pulls)):
            best = side if pulls[side] < pulls[best] else best
        gains |= pulls[labels[node]] - pulls[best] > _ROUNDING * total
        wishes[node], stale[node] = best, False
    return gains


@hot_helper
def _cut(stored: Network, labels: Array) -> float:
    offsets, targets, weights = stored
    total = 0.0
    for node in range(len(labels)):
        for edge in edges(offsets, node):
            total += weight_at(weights, edge) * (labels[targets[edge]] != labels[node])
    return total
