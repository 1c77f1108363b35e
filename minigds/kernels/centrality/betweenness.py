"""Betweenness of nodes or of relationships.

Paper: Brandes, "A Faster Algorithm for Betweenness Centrality", 2001. A search from each source
lists the relationships on shortest paths; two flat passes over that list then share out the paths.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from minigds.kernels.paths.dijkstra import Lists, Search, forget, new_search, settle
from minigds.kernels.runtime.workers import (
    Array,
    PerThread,
    Workers,
    edges,
    helper,
    in_place_kernel,
)
from minigds.kernels.structures.lanes import STEPS_PER_TURN, sum_over_lanes

Scratch: TypeAlias = tuple[Array, Array, Array, Array, Array]
_UNSEEN = 0xFFFFFFFF
_MANY_PATHS = 1e290


def betweenness(
    offsets: Array,
    targets: Array,
    weights: Array | None,
    sources: Array,
    workers: Workers,
    of_relationships: bool = False,
) -> Array:
    """For each node or stored relationship, its share of the shortest paths from the sources.

    Cost: O(m) for each source, and O(m log n) with weights.
    """
    nodes, count = len(offsets) - 1, len(targets)
    width = count if of_relationships else nodes
    scratch = PerThread(lambda: _new_scratch(nodes, count))
    shared = offsets, targets, sources.astype(np.int64), of_relationships, scratch
    if weights is None:
        order = PerThread(lambda: np.empty(nodes + 1, np.uint32))
        return sum_over_lanes(workers, _by_hops, len(sources), nodes + count, width, *shared, order)
    own = weights, PerThread(lambda: new_search(nodes)), workers.stop
    steps = 10 * nodes + 2 * count
    return sum_over_lanes(workers, _by_weight, len(sources), steps, width, *shared, *own)


def _new_scratch(nodes: int, count: int) -> Scratch:
    """Levels, path counts and dependencies by node; the tails and places of listed edges."""
    listed = np.empty(count + 1, np.uint32), np.empty(count + 1, np.uint32)
    return np.full(nodes, _UNSEEN, np.uint32), np.zeros(nodes), np.zeros(nodes), *listed


@helper
def _share_out(
    targets: Array,
    order: Array,
    reached: Any,
    listed: Any,
    scratch: Scratch,
    of_relationships: bool,
    scores: Array,
) -> None:
    levels, paths, dependencies, tails, places = scratch
    paths[order[0]], most = 1.0, 1.0
    for index in range(np.uint64(listed)):
        head = targets[places[index]]
        paths[head] += paths[tails[index]]
        most = max(most, paths[head])
    logarithms = most > _MANY_PATHS  # a large grid has more shortest paths than a float can count
    if logarithms:
        for place in range(reached):
            paths[order[place]] = -np.inf if place else 0.0
        for index in range(np.uint64(listed)):
            head = targets[places[index]]
            high, low = max(paths[head], paths[tails[index]]), min(paths[head], paths[tails[index]])
            paths[head] = high + math.log1p(math.exp(low - high))
    for back in range(np.int64(listed) - 1, -1, -1):
        tail, edge = tails[np.uint64(back)], places[np.uint64(back)]
        head = targets[edge]
        share = math.exp(paths[tail] - paths[head]) if logarithms else paths[tail] / paths[head]
        share *= 1.0 + dependencies[head]
        dependencies[tail] += share
        if of_relationships:
            scores[edge] += share
    dependencies[order[0]] = 0.0
    for place in range(reached):
        node = order[place]
        if not of_relationships:
            scores[node] += dependencies[node]
        levels[node], paths[node], dependencies[node] = _UNSEEN, 0.0, 0.0


@in_place_kernel
def _by_hops(
    row: int,
    _: int,
    cursors: Array,
    stride: int,
    sums: Array,
    offsets: Array,
    targets: Array,
    sources: Array,
    of_relationships: bool,
    scratch: Scratch,
    order: Array,
) -> None:
    levels, tails, places = scratch[0], scratch[3], scratch[4]
    task, steps, scores = cursors[row], 0, sums[row]
    while task < len(sources) and steps < STEPS_PER_TURN:
        order[0], levels[sources[task]] = sources[task], 0
        done, reached, listed = 0, np.uint64(1), np.uint64(0)
        while done < np.int64(reached):
            node = order[done]
            if reached == len(levels) and levels[node] == levels[order[len(levels) - 1]]:
                break  # the last level leads nowhere
            done += 1
            below = np.uint32(levels[node] + 1)
            steps += 4 + offsets[np.int64(node) + 1] - offsets[node]
            for edge in edges(offsets, node):  # appends always, and keeps some: no branches
                target = targets[edge]
                level = levels[target]
                levels[target] = min(level, below)
                order[reached], tails[listed], places[listed] = target, node, edge
                reached += np.uint64(level > below)
                listed += np.uint64(level >= below)
        _share_out(targets, order, np.int64(reached), listed, scratch, of_relationships, scores)
        task += stride
    cursors[row] = task


@in_place_kernel
def _by_weight(
    row: int,
    _: int,
    cursors: Array,
    stride: int,
    sums: Array,
    offsets: Array,
    targets: Array,
    sources: Array,
    of_relationships: bool,
    scratch: Scratch,
    weights: Array,
    search: Search,
    stop: Array,
) -> None:
    tails, places, lists = scratch[3], scratch[4], Lists(offsets, targets, weights)
    costs, unlisted, order, no_estimates = search.costs, search.settled, search.order, weights[:0]
    task, steps, scores = cursors[row], 0, sums[row]
    while task < len(sources) and steps < STEPS_PER_TURN:
        reached, _ = settle(lists, no_estimates, search, sources[task], 0, stop)
        listed = 0
        for place in range(reached):
            node = order[place]
            unlisted[node] = False  # so that weights of zero close no cycle
            steps += 30 + offsets[np.int64(node) + 1] - offsets[node]
            for edge in edges(offsets, node):
                target = targets[edge]
                tails[listed], places[listed] = node, edge
                listed += int((costs[node] + weights[edge] == costs[target]) & unlisted[target])
        _share_out(targets, order, reached, listed, scratch, of_relationships, scores)
        forget(search, reached)
        task += stride
    cursors[row] = task
