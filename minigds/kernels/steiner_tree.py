"""A light tree from a root to some terminals, which joins the nearest one again and again.

Paper: Takahashi and Matsuyama, "An Approximate Solution for the Steiner Problem in Graphs", 1980.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.heap import heap_pop, heap_push
from minigds.kernels.runtime import Array, edges, kernel, widened

_REROUTING_PASSES = 16
_CLEARLY_LESS = 1 - 2.0**-40


@kernel
def join_terminals(
    offsets: Array, targets: Array, weights: Array, root: int, terminals: Array, stop: Array
) -> tuple[Array, Array]:
    """Each node's parent, or -1 outside the tree, and the weight from it.

    One search serves all terminals: a path that joins the tree is queued again at distance 0.
    Cost: O(t m log m) at worst, and O(m log m log t) as a rule.
    """
    count = len(terminals)
    distances, parents, own = np.full(count, np.inf), np.full(count, -1, np.int32), np.zeros(count)
    joined, queued = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    keys, items = np.empty(4 * count), np.empty(4 * count, np.int64)
    distances[root], parents[root], joined[root], queued[root] = 0.0, root, True, True
    missing = 0
    for node in range(count):
        missing += 1 if terminals[node] and node != root else 0
    size = heap_push(keys, items, 0, 0.0, root)
    while size and missing and not stop[0]:
        if size > 3 * count:  # drop the stale entries, as a step may add one for each node
            size = 0
            for node in range(count):
                if queued[node]:
                    size = heap_push(keys, items, size, distances[node], node)
        node = items[0]
        size = heap_pop(keys, items, size)
        if not queued[node]:
            continue
        if terminals[node] and not joined[node]:
            missing -= 1
            while not joined[node]:
                distances[node], joined[node], queued[node] = 0.0, True, True
                size = heap_push(keys, items, size, 0.0, node)
                node = widened(parents[node])
            continue
        queued[node] = False
        for edge in edges(offsets, node):
            if distances[node] + weights[edge] < distances[targets[edge]]:
                target = widened(targets[edge])
                distances[target] = distances[node] + weights[edge]
                parents[target], own[target] = node, weights[edge]
                if size < len(keys):
                    size = heap_push(keys, items, size, distances[target], target)
                queued[target] = True
    for node in range(count):
        if not joined[node]:
            parents[node], own[node] = -1, 0.0
    return parents, own


@kernel
def reroute(
    offsets: Array,
    targets: Array,
    weights: Array,
    terminals: Array,
    parents: Array,
    own: Array,
    whole_paths: bool,
    stop: Array,
) -> None:
    """Give nodes other parents in the tree where that is lighter, and drop what then leads nowhere.

    With `whole_paths`, the new relationship need only beat all that would be dropped.
    """
    count = len(parents)
    children = np.zeros(count, np.int32)  # the root is one of its own, so it is never dropped
    for node in range(count):
        if parents[node] >= 0:
            children[parents[node]] += 1
    for _ in range(_REROUTING_PASSES):
        changed = False
        for node in range(count):
            if parents[node] < 0 or stop[0]:
                continue
            for edge in edges(offsets, node):
                target = widened(targets[edge])
                old, saved = widened(parents[target]), own[target]
                if old < 0 or old == target:
                    continue
                if whole_paths and (terminals[target] or children[target] > 1):
                    above = old
                    while above != node and children[above] == 1 and not terminals[above]:
                        saved += own[above]
                        above = widened(parents[above])
                if not weights[edge] < saved * _CLEARLY_LESS:
                    continue
                above = node
                while above != target and above != parents[above]:
                    above = widened(parents[above])
                if above == target:
                    continue
                parents[target], own[target], changed = node, weights[edge], True
                children[node] += 1
                children[old] -= 1
                while children[old] == 0 and not terminals[old]:
                    above = widened(parents[old])
                    parents[old], own[old] = -1, 0.0
                    children[above] -= 1
                    old = above
        if not changed:
            break
