"""The lightest tree that spans a node's component.

Paper: Prim, "Shortest Connection Networks and Some Generalizations", 1957.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.boruvka import only_spanning_tree
from minigds.kernels.bucket_queue import Queue, bucket_scale, new_queue, pop, push
from minigds.kernels.runtime import Array, Workers, edges, in_place_kernel


def spanning_tree(
    offsets: Array, targets: Array, weights: Array, root: int, heaviest: bool, workers: Workers
) -> tuple[Array, Array]:
    """Each node's parent, or -1 outside the tree, and the weight to it. Cost: O(m log m)."""
    sign = -1.0 if heaviest else 1.0
    sample = sign * weights[:: len(weights) // 256 + 1]
    # Without ties every method finds the same tree. With them, GDS's is the one that Prim's grows.
    if len(np.unique(sample)) > 0.9 * len(sample) and (
        tree := only_spanning_tree(offsets, targets, weights, root, sign, workers)
    ):
        return tree
    sample = sample[np.isfinite(sample)]
    floor = float(sample.min()) if len(sample) else 0.0
    scale = bucket_scale(sample / 2 - floor / 2) / 2
    queue = new_queue(len(targets) + 1, floor * scale)
    count = len(offsets) - 1
    parents, joined = np.full(count, -1, np.int32), np.zeros(count, np.bool_)
    to_beat, best = np.full(count, np.nan), np.zeros(count)  # any weight beats NaN, even Infinity
    by_node = parents, joined, to_beat, best
    workers.run(_grow, offsets, targets, weights, int(root), sign, queue, scale, by_node)
    return parents, sign * best + 0.0


@in_place_kernel
def _grow(
    offsets: Array,
    targets: Array,
    weights: Array,
    root: int,
    sign: float,
    queue: Queue,
    scale: float,
    by_node: tuple[Array, Array, Array, Array],
) -> None:
    parents, joined, to_beat, best = by_node
    lists = offsets, targets, weights
    parents[root], to_beat[root], popped = root, 0.0, np.int64(root)
    while popped >= 0:
        node = np.uint32(popped)
        if not joined[node]:
            joined[node], best[node], to_beat[node] = True, to_beat[node], -np.inf
            for edge in edges(offsets, node):
                target, weight = targets[edge], sign * weights[edge]
                if not weight >= to_beat[target]:
                    to_beat[target], parents[target] = weight, node
                    push(queue, scale, weight, target, lists)
        popped = pop(queue, scale, joined, lists, to_beat)
