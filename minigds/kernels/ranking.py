"""Keeping the best few of many scored nodes, in a heap that has the worst of them on top.

A higher score is better, and then a lower node. So what is kept does not depend on the order in
which it is offered. Each heap is one row of a matrix of scores and of a matrix of nodes.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime import Array, helper

VACANT = -1


def empty_rankings(count: int, size: int, dtype: Any = np.float64) -> tuple[Array, Array]:
    return np.full((count, size), -np.inf, dtype), np.full((count, size), VACANT, np.int32)


@helper
def _is_worse(score: Any, node: Any, other_score: Any, other_node: Any) -> Any:
    return (score < other_score) | ((score == other_score) & (node > other_node))


@helper
def _replace_top(scores: Array, nodes: Array, row: Any, size: Any, score: Any, node: Any) -> None:
    place, child = np.uint64(0), np.uint64(1)
    while child < np.uint64(size):
        right = min(child + np.uint64(1), np.uint64(size - 1))
        if _is_worse(scores[row, right], nodes[row, right], scores[row, child], nodes[row, child]):
            child = right
        if not _is_worse(scores[row, child], nodes[row, child], score, node):
            break
        scores[row, place], nodes[row, place] = scores[row, child], nodes[row, child]
        place, child = child, child + child + np.uint64(1)
    scores[row, place], nodes[row, place] = score, node


@helper
def offer(scores: Array, nodes: Array, row: Any, size: Any, score: Any, node: Any) -> None:
    """Put a node in the heap of the row's first `size` places, if it beats the worst there."""
    if _is_worse(scores[row, 0], nodes[row, 0], score, node):
        _replace_top(scores, nodes, row, size, score, node)


@helper
def sort_best_first(scores: Array, nodes: Array, row: Any, size: Any) -> None:
    """Vacant places come last. The row is no heap afterwards."""
    for last in range(size - 1, 0, -1):
        score, node = scores[row, last], nodes[row, last]
        scores[row, last], nodes[row, last] = scores[row, 0], nodes[row, 0]
        _replace_top(scores, nodes, row, last, score, node)
