"""The lightest tree that spans a node's component, where no tie leaves a choice.

Paper: Boruvka, "On a Certain Minimal Problem", 1926. It reads relationships in their stored order,
where Prim's method would jump about in memory.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime import Array, Workers, edges, in_place_kernel, kernel
from minigds.kernels.weak_components import find_root

_TIED = -1
_Edges = tuple[Array, Array, Array]  # lower ends, higher ends and weights


def only_spanning_tree(
    offsets: Array, targets: Array, weights: Array, root: int, sign: float, workers: Workers
) -> tuple[Array, Array] | None:
    """As `spanning_tree`, for weights times `sign`; None at the first tie. Cost: O(m log n)."""
    count = len(offsets) - 1
    candidates, forest = _room(len(targets) + 1), _room(count)
    left = workers.run(_list_once, offsets, targets, weights, sign, candidates)
    labels, trees, size = np.arange(count, dtype=np.uint32), count, 0
    while left:
        left, trees, size = workers.run(_join_trees, candidates, left, labels, trees, forest, size)
        if left == _TIED:
            return None
    parents, lengths = np.full(count, -1, np.int32), np.zeros(count)
    workers.run(_hang, forest, size, int(root), parents, lengths)
    return parents, sign * lengths + 0.0


def _room(count: int) -> _Edges:
    return np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count)


@in_place_kernel
def _list_once(offsets: Array, targets: Array, weights: Array, sign: float, listed: _Edges) -> int:
    lows, highs, lengths = listed
    size = np.uint64(0)
    for node in range(len(offsets) - 1):
        for edge in edges(offsets, node):
            lows[size], highs[size], lengths[size] = node, targets[edge], sign * weights[edge]
            size += np.uint64(targets[edge] > node)
    return int(np.int64(size))


@kernel
def _join_trees(
    candidates: _Edges, left: int, labels: Array, trees: int, forest: _Edges, size: int
) -> tuple[int, int, int]:
    """Each tree takes its lightest way out. Candidates inside a tree are dropped."""
    lows, highs, lengths = candidates
    least, choices = np.full(trees, np.nan), np.full(trees, -1)  # even Infinity beats NaN
    kept = np.uint64(0)
    for edge in range(left):
        low, high, length = lows[edge], highs[edge], lengths[edge]
        one, other = labels[low], labels[high]
        if one != other:
            lows[kept], highs[kept], lengths[kept] = low, high, length
            if (length == least[one]) | (length == least[other]):
                return _TIED, trees, size
            if not length >= least[one]:
                least[one], choices[one] = length, kept
            if not length >= least[other]:
                least[other], choices[other] = length, kept
            kept += np.uint64(1)
    parent = np.empty(trees, np.uint32)
    for tree in range(trees):
        parent[tree] = tree
        if choices[tree] >= 0:
            chosen = np.uint64(choices[tree])
            other = labels[lows[chosen]] ^ labels[highs[chosen]] ^ np.uint32(tree)
            if choices[other] != choices[tree] or other < tree:  # two may choose each other
                parent[tree] = other
                forest[0][size], forest[1][size] = lows[chosen], highs[chosen]
                forest[2][size] = lengths[chosen]
                size += 1
    numbers, joined = np.empty(trees, np.uint32), 0
    for tree in range(trees):
        numbers[tree] = joined
        joined += int(parent[tree] == tree)
    for tree in range(trees):
        numbers[tree] = numbers[find_root(parent, np.uint32(tree))]
    for node in range(len(labels)):
        labels[node] = numbers[labels[node]]
    return int(np.int64(kept)), joined, size


@kernel
def _hang(forest: _Edges, size: int, root: int, parents: Array, lengths: Array) -> None:
    """Peel off leaves. A node keeps the XOR of its edges' numbers, which at a leaf is its edge."""
    lows, highs, weights = forest
    degrees, mixed = np.zeros(len(parents), np.int32), np.zeros(len(parents), np.uint32)
    for place in range(size):
        for end in (lows[place], highs[place]):
            degrees[end] += 1
            mixed[end] ^= np.uint32(place)
    degrees[root] += 2
    peeled, count = np.empty(len(parents), np.uint32), 0
    for start in range(len(parents)):
        node = np.uint32(start)
        while node <= start and degrees[node] == 1:
            edge = mixed[node]
            peeled[count], degrees[node] = node, 0
            count += 1
            node = np.uint32(lows[edge] ^ highs[edge] ^ node)
            degrees[node] -= 1
            mixed[node] ^= edge
    parents[root] = root
    for place in range(count - 1, -1, -1):
        node = peeled[place]
        above = lows[mixed[node]] ^ highs[mixed[node]] ^ node
        if parents[above] >= 0:
            parents[node], lengths[node] = above, weights[mixed[node]]
