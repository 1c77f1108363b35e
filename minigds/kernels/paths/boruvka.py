"""The minimum spanning tree of a node's component by Boruvka's method, if it is unique.

Paper: Boruvka, "On a Certain Minimal Problem", 1926. It reads relationships in their stored order,
where Prim's method would jump about in memory.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.community.weak_components import find_root
from minigds.kernels.runtime.jit import Array, edges, in_place_kernel, kernel, nodes
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency, EdgeList, new_edge_list

_TIED = -1
_NONE, _ONE = 0xFFFFFFFF, np.uint64(1)
_FIRST_PER_NODE = 3  # stored relationships


def unique_spanning_tree(
    graph: Adjacency, root: int, sign: float, workers: Workers
) -> tuple[Array, Array] | None:
    """As `spanning_tree`, for weights times `sign`; None at the first tie. Cost: O(m log n)."""
    offsets, targets, weights = graph
    count = len(offsets) - 1
    candidates, forest = new_edge_list(len(targets) + 1), new_edge_list(count)
    labels, trees, size = np.arange(count, dtype=np.uint32), count, 0
    # In a dense graph the lightest few join nearly all, and then most others lie inside a tree.
    sample, limits = np.sort(sign * weights[:: len(weights) // 256 + 1]), [np.inf]
    if len(targets) > 2 * _FIRST_PER_NODE * count:
        limits.insert(0, sample[len(sample) * _FIRST_PER_NODE * count // len(targets)])
    by_tree = np.empty(count), np.empty(count + 1, np.uint32), np.empty(count, np.uint32)
    for limit in limits:
        left = workers.run(_list_crossing, graph, sign, limit, labels, candidates)
        while left:
            state = candidates, left, labels, trees, forest, size, by_tree
            left, trees, size = workers.run(_join_trees, *state)
            if left == _TIED:
                return None
    parents, lengths = np.full(count, -1, np.int32), np.zeros(count)
    workers.run(_root_forest, forest, size, int(root), parents, lengths)
    return parents, lengths if sign > 0 else 0.0 - lengths


@in_place_kernel
def _list_crossing(
    graph: Adjacency, sign: float, limit: float, labels: Array, listed: EdgeList
) -> int:
    """List the edges up to a weight that join two trees."""
    offsets, targets, weights = graph
    lows, highs, lengths = listed
    size = np.uint64(0)
    for node in range(len(offsets) - 1):
        own = labels[node]
        for edge in edges(offsets, node):
            target, length = targets[edge], sign * weights[edge]
            lows[size], highs[size], lengths[size] = node, target, length
            size += np.uint64((labels[target] > own) & (length <= limit))
    return int(np.int64(size))


@in_place_kernel
def _join_trees(
    candidates: EdgeList,
    left: int,
    labels: Array,
    trees: int,
    forest: EdgeList,
    size: int,
    by_tree: tuple[Array, Array, Array],
) -> tuple[int, int, int]:
    """One round: each tree takes its lightest outgoing edge, and inner edges are dropped.

    Unpredictable choices are made by arithmetic, to avoid branch mispredictions.
    """
    lows, highs, lengths = candidates
    least, choices, parent = by_tree
    for tree in nodes(0, trees):
        least[tree], choices[tree] = np.inf, _NONE
    kept, lightest, spare = np.uint64(0), 0, np.uint64(trees)
    for edge in nodes(0, left):
        low, high, length = lows[edge], highs[edge], lengths[edge]
        lows[kept], highs[kept], lengths[kept] = low, high, length
        kept += np.uint64(labels[low] != labels[high])
    for edge in nodes(0, kept):
        one, other = labels[lows[edge]], labels[highs[edge]]
        least[one], least[other] = min(least[one], lengths[edge]), min(least[other], lengths[edge])
    for edge in nodes(0, kept):  # an edge that is not the lightest goes to a spare index
        one, other = labels[lows[edge]], labels[highs[edge]]
        for_one, for_other = lengths[edge] == least[one], lengths[edge] == least[other]
        choices[min(np.uint64(one) | np.uint64(for_one) - _ONE, spare)] = edge
        choices[min(np.uint64(other) | np.uint64(for_other) - _ONE, spare)] = edge
        lightest += int(for_one) + int(for_other)
    for tree in nodes(0, trees):
        lightest -= int(choices[tree] != _NONE)
    if lightest:  # some tree has two lightest edges
        return _TIED, trees, size
    for tree in nodes(0, trees):
        chosen, own = choices[tree], np.uint32(tree)
        parent[tree] = own
        if chosen != _NONE:
            other = np.uint32(labels[lows[chosen]] ^ labels[highs[chosen]] ^ own)
            joins = (choices[other] != chosen) | (other < own)  # two may choose each other
            parent[tree] ^= (own ^ other) * joins
            forest[0][size], forest[1][size] = lows[chosen], highs[chosen]
            forest[2][size] = lengths[chosen]
            size += int(joins)
    numbers, joined = choices, 0
    for tree in nodes(0, trees):
        numbers[tree] = joined
        joined += int(parent[tree] == tree)
        parent[tree] = parent[parent[parent[parent[tree]]]]
    for tree in nodes(0, trees):
        numbers[tree] = numbers[find_root(parent, parent[parent[tree]])]
    for node in range(len(labels)):
        labels[node] = numbers[labels[node]]
    return int(np.int64(kept)), joined, size


@kernel
def _root_forest(forest: EdgeList, size: int, root: int, parents: Array, lengths: Array) -> None:
    """Give each node of the root's tree its parent, by peeling leaves.

    A node keeps the XOR of its edges' numbers, which at a leaf is the number of its only edge.
    """
    lows, highs, weights = forest
    degrees, xors = np.zeros(len(parents), np.int32), np.zeros(len(parents), np.uint32)
    for index in range(size):
        for end in (lows[index], highs[index]):
            degrees[end] += 1
            xors[end] ^= np.uint32(index)
    degrees[root] += 2
    peeled, count = np.empty(len(parents), np.uint32), 0
    for start in range(len(parents)):
        node = np.uint32(start)
        while node <= start and degrees[node] == 1:
            edge = xors[node]
            peeled[count], degrees[node] = node, 0
            count += 1
            node = np.uint32(lows[edge] ^ highs[edge] ^ node)
            degrees[node] -= 1
            xors[node] ^= edge
    parents[root] = root
    for index in range(count - 1, -1, -1):
        node = peeled[index]
        above = lows[xors[node]] ^ highs[xors[node]] ^ node
        if parents[above] >= 0:
            parents[node], lengths[node] = above, weights[xors[node]] + 0.0
