"""A light subtree of a given size, in a tree that is given by each node's parent."""

from __future__ import annotations

import numpy as np

from minigds.kernels.heap import heap_pop, heap_push
from minigds.kernels.runtime import Array, Workers, kernel, widened


def light_subtree(parents: Array, weights: Array, root: int, size: int, workers: Workers) -> Array:
    """The nodes of the lightest of three parts of a tree that has more than `size` nodes.

    They are grown from the root, grown from the lightest edge, and left when the heaviest leaf is
    cut off again and again. Cost: O(n) and the growing, which is O(n log n) at worst.
    """
    if size == 1:
        return np.array([root])
    parents, weights = parents.copy(), weights.copy()
    order, floors, children, siblings = workers.run(_hang_from_lightest, parents, weights, root)
    tree = parents, weights, children, siblings
    choices = [workers.run(_grow, *tree, start, size) for start in (root, int(order[0]))]
    # Leaves go in the order of the lightest edge at or below them, and children before parents.
    bar = np.partition(floors, size - 1)[size - 1]
    below = order[floors < bar]
    choices.append(np.concatenate((below, order[floors == bar][: size - len(below)])))

    def weight(nodes: Array) -> float:
        kept = np.zeros(len(parents), bool)
        kept[nodes] = True
        inner = nodes[kept[parents[nodes]] & (nodes != order[0])]
        return float(np.sort(weights[inner]).sum())  # sorted, so equal parts tie exactly

    with np.errstate(all="ignore"):
        return min(choices, key=weight)


@kernel
def _hang_from_lightest(
    parents: Array, weights: Array, root: int
) -> tuple[Array, Array, Array, Array]:
    """Make the upper end of the lightest edge the root.

    Gives the nodes with parents first; for each of those the least weight at or below it; and by
    node the first child and the next sibling.
    """
    count, lightest = len(parents), -1
    for node in range(count):
        if parents[node] >= 0 and node != root:
            lightest = node if lightest < 0 or weights[node] < weights[lightest] else lightest
    top = widened(parents[lightest])
    near, above, weight = top, top, -np.inf
    while True:
        old, old_weight = widened(parents[near]), weights[near]
        parents[near], weights[near] = above, weight
        if near == root:
            break
        near, above, weight = old, near, old_weight
    children, siblings = np.empty(count, np.int32), np.empty(count, np.int32)
    waiting, least, members = np.zeros(count, np.int32), np.empty(count), 0
    for node in range(count):
        children[node], least[node] = -1, weights[node]
    for node in range(count):
        if parents[node] >= 0 and node != top:
            siblings[node], children[parents[node]] = children[parents[node]], node
            waiting[parents[node]] += 1
            members += 1
    order, floors = np.empty(members + 2, np.uint32), np.empty(members + 1)
    leaves, place = np.empty(members + 2, np.uint32), 0
    for node in range(count):
        leaves[place] = node
        place += int((waiting[node] == 0) & (parents[node] >= 0))
    for step in range(members + 1):
        leaf = leaves[step]
        parent = np.uint32(parents[leaf])
        order[members - step], floors[members - step] = leaf, least[leaf]
        least[parent], leaves[place] = min(least[parent], least[leaf]), parent
        waiting[parent] -= 1
        place += int(waiting[parent] == 0)
    return order[: members + 1], floors, children, siblings


@kernel
def _grow(
    parents: Array, weights: Array, children: Array, siblings: Array, start: int, wanted: int
) -> Array:
    """Add the lightest neighbour until there are enough nodes."""
    count = len(parents)
    kept, keys, items = np.zeros(count, np.bool_), np.empty(count), np.empty(count, np.int64)
    nodes, size = np.empty(wanted, np.int64), heap_push(keys, items, 0, 0.0, widened(start))
    for place in range(wanted):
        node = items[0]
        size = heap_pop(keys, items, size)
        nodes[place], kept[node] = node, True
        if not kept[parents[node]]:
            size = heap_push(keys, items, size, weights[node], widened(parents[node]))
        child = widened(children[node])
        while child >= 0:
            if not kept[child]:
                size = heap_push(keys, items, size, weights[child], child)
            child = widened(siblings[child])
    return nodes
