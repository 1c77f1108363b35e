"""Cheapest paths from one node, with nodes waiting in buckets of width `delta`.

Paper: Meyer and Sanders, "Delta-stepping: a Parallelizable Shortest Path Algorithm", 2003. The
lowest bucket goes first, and each is first in, first out, as in GDS on one thread.
Cost: near O(m) if `delta` is about a typical weight, and that of Bellman-Ford if it is far more.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.dijkstra import Lists, prefetch_edges
from minigds.kernels.heap import heap_pop, heap_push
from minigds.kernels.runtime import Array, edges, helper, kernel, prefetch

_SLOTS = 4096
_ENTRY_BITS = 32
_LAST_BUCKET = 2.0**62


@helper
def _doubled(array: Array) -> Array:
    return np.concatenate((array, array))


@kernel
def delta_stepping(lists: Lists, source: int, delta: float, stop: Array) -> tuple[Array, Array]:
    """Each node's cost and parent.

    A bucket is one or more linked lists of entries, which a heap orders by bucket and then by age.
    A small table remembers the tails of recent lists, so most entries never touch the heap.
    """
    offsets, targets, weights = lists
    count = len(offsets) - 1
    costs, parents = np.full(count, np.inf), np.full(count, -1, np.int32)
    changed, widest = np.zeros(count, np.bool_), np.diff(offsets).max()
    room = 2 * (count + widest)
    nodes, links = np.empty(room, np.uint32), np.empty(room, np.int32)
    buckets, heads = np.empty(room, np.int64), np.empty(room, np.int64)
    tail_buckets, tails = np.full(_SLOTS, -1, np.int64), np.zeros(_SLOTS, np.int64)
    costs[source], changed[source], nodes[0], links[0] = 0.0, True, source, -1
    size, used, free, age = heap_push(buckets, heads, 0, 0, 0), 1, -1, 0
    while size and not stop[0]:
        lowest, entry = buckets[0], heads[0] & ((1 << _ENTRY_BITS) - 1)
        current = lowest % _SLOTS
        size = heap_pop(buckets, heads, size)
        while entry >= 0 and used + widest <= len(nodes) and not stop[0]:
            node, ahead = nodes[entry], links[entry]
            if ahead >= 0:
                prefetch_edges(lists, nodes[ahead])
                if links[ahead] >= 0:
                    prefetch(offsets, nodes[links[ahead]])
            if changed[node]:
                changed[node], reached = False, costs[node]
                for edge in edges(offsets, node):
                    target, cost = targets[edge], reached + weights[edge]
                    if cost < costs[target]:
                        costs[target], parents[target], changed[target] = cost, node, True
                        if free >= 0:
                            new, free = free, np.int64(links[free])
                        else:
                            new, used = used, used + 1
                        nodes[new], links[new] = target, -1
                        bucket = np.int64(min(cost / delta, _LAST_BUCKET))
                        slot = bucket % _SLOTS
                        if tail_buckets[slot] == bucket:
                            links[tails[slot]] = new
                        else:
                            age += 1
                            size = heap_push(buckets, heads, size, bucket, age << _ENTRY_BITS | new)
                        tail_buckets[slot], tails[slot] = bucket, new
            if tails[current] == entry:
                tail_buckets[current] = -1
            following = np.int64(links[entry])
            links[entry], free = free, entry
            entry = following
        if entry >= 0:  # out of room: the rest of this list goes back in front
            size = heap_push(buckets, heads, size, lowest, entry)
            nodes, links = _doubled(nodes), _doubled(links)
            buckets, heads = _doubled(buckets), _doubled(heads)
    return costs, parents
