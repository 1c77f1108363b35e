"""Betweenness of nodes or of relationships.

Paper: Brandes, "A Faster Algorithm for Betweenness Centrality", 2001. A search from each source
lists the relationships on shortest paths; two flat passes over that list then share out the paths.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from minigds.kernels.paths.dijkstra import Search, forget, new_search, settle
from minigds.kernels.runtime.jit import Array, edges, helper, in_place_kernel
from minigds.kernels.runtime.reduction import STEPS_PER_TURN, Lanes, sum_over_lanes
from minigds.kernels.runtime.workers import PerThread, Workers
from minigds.kernels.structures.adjacency import Adjacency

Scratch: TypeAlias = tuple[Array, Array, Array, Array, Array]
_Job: TypeAlias = tuple[Array, bool, Scratch]  # the sources, `of_relationships`, and scratch
_UNSEEN = 0xFFFFFFFF
_MANY_PATHS = 1e290


def betweenness(
    graph: Adjacency, sources: Array, workers: Workers, of_relationships: bool = False
) -> Array:
    """For each node or stored relationship, its share of the shortest paths from the sources.

    Cost: O(m) for each source, and O(m log n) with weights.
    """
    nodes, count, starts = graph.node_count, len(graph.targets), sources.astype(np.int64)
    width = count if of_relationships else nodes
    shared = graph, PerThread(lambda: (starts, of_relationships, _new_scratch(nodes, count)))
    if not len(graph.weights):
        order = PerThread(lambda: np.empty(nodes + 1, np.uint32))
        return sum_over_lanes(workers, _by_hops, len(sources), nodes + count, width, *shared, order)
    own, steps = (PerThread(lambda: new_search(nodes)), workers.stop), 10 * nodes + 2 * count
    return sum_over_lanes(workers, _by_weight, len(sources), steps, width, *shared, *own)


def _new_scratch(nodes: int, count: int) -> Scratch:
    """Levels, path counts and dependencies by node; the tails and indexes of listed edges."""
    listed = np.empty(count + 1, np.uint32), np.empty(count + 1, np.uint32)
    return np.full(nodes, _UNSEEN, np.uint32), np.zeros(nodes), np.zeros(nodes), *listed


@helper
def _accumulate(
    targets: Array, order: Array, reached: Any, listed: Any, job: _Job, scores: Array
) -> None:
    """Count the shortest paths forwards along the listed edges, then the dependencies backwards."""
    _, of_relationships, (levels, paths, dependencies, tails, indexes) = job
    paths[order[0]], most = 1.0, 1.0
    for index in range(np.uint64(listed)):
        head = targets[indexes[index]]
        paths[head] += paths[tails[index]]
        most = max(most, paths[head])
    logarithms = most > _MANY_PATHS  # a large grid has more shortest paths than a float can count
    if logarithms:
        for at in range(reached):
            paths[order[at]] = -np.inf if at else 0.0
        for index in range(np.uint64(listed)):
            head = targets[indexes[index]]
            high, low = max(paths[head], paths[tails[index]]), min(paths[head], paths[tails[index]])
            paths[head] = high + math.log1p(math.exp(low - high))
    for back in range(np.int64(listed) - 1, -1, -1):
        tail, edge = tails[np.uint64(back)], indexes[np.uint64(back)]
        head = targets[edge]
        share = math.exp(paths[tail] - paths[head]) if logarithms else paths[tail] / paths[head]
        share *= 1.0 + dependencies[head]
        dependencies[tail] += share
        if of_relationships:
            scores[edge] += share
    dependencies[order[0]] = 0.0
    for at in range(reached):
        node = order[at]
        if not of_relationships:
            scores[node] += dependencies[node]
        levels[node], paths[node], dependencies[node] = _UNSEEN, 0.0, 0.0


@in_place_kernel
def _by_hops(lane: int, _end: int, lanes: Lanes, graph: Adjacency, job: _Job, order: Array) -> None:
    offsets, targets, _ = graph
    sources, scratch = job[0], job[2]
    levels, tails, indexes = scratch[0], scratch[3], scratch[4]
    task, steps, scores = lanes.cursors[lane], 0, lanes.sums[lane]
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
            for edge in edges(offsets, node):  # branch-free: always write, then count or not
                target = targets[edge]
                level = levels[target]
                levels[target] = min(level, below)
                order[reached], tails[listed], indexes[listed] = target, node, edge
                reached += np.uint64(level > below)
                listed += np.uint64(level >= below)
        _accumulate(targets, order, np.int64(reached), listed, job, scores)
        task += lanes.stride
    lanes.cursors[lane] = task


@in_place_kernel
def _by_weight(
    lane: int, _end: int, lanes: Lanes, graph: Adjacency, job: _Job, search: Search, stop: Array
) -> None:
    offsets, targets, weights = graph
    sources, scratch = job[0], job[2]
    tails, indexes = scratch[3], scratch[4]
    costs, unlisted, order, no_estimates = search.costs, search.settled, search.order, weights[:0]
    task, steps, scores = lanes.cursors[lane], 0, lanes.sums[lane]
    while task < len(sources) and steps < STEPS_PER_TURN:
        reached = settle(graph, no_estimates, search, sources[task], 0, stop)[0]
        listed = 0
        for index in range(reached):
            node = order[index]
            unlisted[node] = False  # so that weights of zero close no cycle
            steps += 30 + offsets[np.int64(node) + 1] - offsets[node]
            for edge in edges(offsets, node):
                target = targets[edge]
                tails[listed], indexes[listed] = node, edge
                listed += int((costs[node] + weights[edge] == costs[target]) & unlisted[target])
        _accumulate(targets, order, reached, listed, job, scores)
        forget(search, reached)
        task += lanes.stride
    lanes.cursors[lane] = task
