"""Top-k selection of scored nodes, in a bounded heap with the worst on top.

A higher score is better, and then a lower node. So what is kept does not depend on the order in
which it is offered. Each heap is one row of a matrix of scores and of a matrix of nodes. A short
one is kept fully sorted, which mispredicts fewer branches.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper

VACANT = -1
_SORTED_SIZE = 32


def new_top_k(count: int, size: int, dtype: Any = np.float64) -> tuple[Array, Array]:
    return np.full((count, size), -np.inf, dtype), np.full((count, size), VACANT, np.int32)


@hot_helper
def is_worse(score: Any, node: Any, other_score: Any, other_node: Any) -> Any:
    return (score < other_score) | ((score == other_score) & (node > other_node))


@hot_helper
def _replace_top(scores: Array, nodes: Array, row: Any, size: Any, score: Any, node: Any) -> None:
    index, child, one = np.uint64(0), np.uint64(1), np.uint64(1)
    while child < np.uint64(size):
        right = min(child + one, np.uint64(size - 1))
        if is_worse(scores[row, right], nodes[row, right], scores[row, child], nodes[row, child]):
            child = right
        if not is_worse(scores[row, child], nodes[row, child], score, node):
            break
        scores[row, index], nodes[row, index] = scores[row, child], nodes[row, child]
        index, child = child, child + child + one
    scores[row, index], nodes[row, index] = score, node


@hot_helper
def offer(scores: Array, nodes: Array, row: Any, size: Any, score: Any, node: Any) -> None:
    """Put a node in the heap of the row's first `size` entries, if it beats the worst there."""
    if not is_worse(scores[row, 0], nodes[row, 0], score, node):
        return
    if size > _SORTED_SIZE:
        _replace_top(scores, nodes, row, size, score, node)
        return
    line, index = np.uint64(row), np.uint64(0)
    for after in range(np.uint64(1), np.uint64(size)):
        if not is_worse(scores[line, after], nodes[line, after], score, node):
            break
        scores[line, index], nodes[line, index] = scores[line, after], nodes[line, after]
        index = np.uint64(after)
    scores[line, index], nodes[line, index] = score, node


@hot_helper
def sort_best_first(scores: Array, nodes: Array, row: Any, size: Any) -> None:
    """Vacant entries come last. The row is no heap afterwards."""
    for last in range(size - 1, 0 if size > _SORTED_SIZE else (size - 1) // 2, -1):
        score, node = scores[row, last], nodes[row, last]
        worst = 0 if size > _SORTED_SIZE else size - 1 - last
        scores[row, last], nodes[row, last] = scores[row, worst], nodes[row, worst]
        if size > _SORTED_SIZE:
            _replace_top(scores, nodes, row, last, score, node)
        else:
            scores[row, worst], nodes[row, worst] = score, node
