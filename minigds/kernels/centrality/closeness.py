"""Sums over the hop distances to each node, by 64 breadth-first searches at once.

Paper: Then et al., "The More the Merrier: Efficient Multi-Source Graph Traversal", 2014.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel
from minigds.kernels.runtime.reduction import STEPS_PER_TURN, Lanes, sum_over_lanes
from minigds.kernels.runtime.workers import PerThread, Workers
from minigds.kernels.structures.bits import bit, bit_count


def distance_sums(
    offsets: Array, targets: Array, inverse: bool, workers: Workers
) -> tuple[Array, Array]:
    """For each node, how many others reach it, and the sum of their distances or the inverses.

    Cost: O(nm) at worst, and up to 64 times less where distances are short.
    """
    nodes = len(offsets) - 1
    batches, steps = (nodes + 63) // 64, min(nodes, 16) * (nodes + len(targets))
    workers.expect(batches * steps)
    sources = workers.run(_in_clusters, offsets, targets)
    words = PerThread(lambda: np.zeros((3, nodes), np.uint64))
    lists = PerThread(lambda: np.empty((3, nodes + 1), np.uint32))
    graph = offsets, targets, sources, inverse
    sums = sum_over_lanes(workers, _search, batches, steps, 2 * nodes, graph, words, lists)
    return sums[::2], sums[1::2]


@kernel
def _in_clusters(offsets: Array, targets: Array) -> Array:
    """The nodes, so ordered that each 64 lie close together, and their searches overlap."""
    taken = np.zeros(len(offsets) - 1, np.bool_)
    order, count = np.empty(len(taken), np.uint32), 0
    for seed in range(len(taken)):
        if not taken[seed]:
            taken[seed], order[count] = True, seed
            done, count = count, count + 1
            while done < count and count & 63:
                for edge in edges(offsets, order[done]):
                    if count & 63 and not taken[targets[edge]]:
                        taken[targets[edge]], order[count] = True, targets[edge]
                        count += 1
                done += 1
    return order


@kernel
def _search(
    lane: int,
    _: int,
    lanes: Lanes,
    job: tuple[Array, Array, Array, bool],
    words: Array,
    lists: Array,
) -> None:
    offsets, targets, sources, inverse = job
    seen, leaving, arriving = words[0], words[1], words[2]
    frontier, touched, visited = lists[0], lists[1], lists[2]
    task, steps, totals = lanes.cursors[lane], 0, lanes.sums[lane]
    while 64 * task < len(sources) and steps < STEPS_PER_TURN:
        width = visits = min(64, len(sources) - 64 * task)
        for at in range(width):
            node = frontier[at] = visited[at] = sources[64 * task + at]
            seen[node] = leaving[at] = bit(at)
        distance = 0
        while width:
            distance += 1
            term, touches = 1 / distance if inverse else float(distance), np.uint64(0)
            for at in range(width):
                node, searches = frontier[at], leaving[at]
                steps += 4 + offsets[np.int64(node) + 1] - offsets[node]
                for edge in edges(offsets, node):
                    target = targets[edge]
                    before = arriving[target]
                    arriving[target], touched[touches] = before | searches, target
                    touches += np.uint64(before == 0)
            width = 0
            for index in range(touches):
                node = touched[index]
                before = seen[node]
                new = arriving[node] & ~before
                arriving[node], seen[node] = 0, before | new
                visited[np.uint64(visits)] = node
                visits += int(before == 0)
                if new:
                    frontier[np.uint64(width)], leaving[np.uint64(width)] = node, new
                    width += 1
                    totals[2 * np.int64(node)] += bit_count(new)
                    totals[2 * np.int64(node) + 1] += bit_count(new) * term
        for at in range(visits):
            seen[visited[at]] = 0
        task += lanes.stride
    lanes.cursors[lane] = task
