"""Min-heaps for kernels that can be joined, and shifted by adding to the key of the top.

A heap is its top item, or -1 if empty. Every other key is kept relative to the item's parent.
Paper: Fredman, Sedgewick, Sleator and Tarjan, "The Pairing Heap", 1986.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper, widened

_CHILD, _NEXT, _BEFORE = 0, 1, 2  # before a first child comes its parent


def new_heaps(item_count: int) -> tuple[Array, Array]:
    """The keys and links of that many heaps of one item."""
    return np.zeros(item_count), np.full((item_count, 3), -1, np.int32)


@hot_helper
def meld(keys: Array, links: Array, first: Any, second: Any) -> int:
    top, other = widened(first), widened(second)
    if top < 0 or other < 0:
        return max(top, other)
    if keys[other] < keys[top]:
        top, other = other, top
    keys[other] -= keys[top]
    child = links[top, _CHILD]
    links[other, _NEXT], links[other, _BEFORE], links[top, _CHILD] = child, top, other
    if child >= 0:
        links[child, _BEFORE] = other
    return top


@hot_helper
def without_top(keys: Array, links: Array, top: Any) -> int:
    item, pairs = widened(links[top, _CHILD]), -1
    links[top, _CHILD] = -1
    while item >= 0:
        second, following = widened(links[item, _NEXT]), -1
        keys[item] += keys[top]
        if second >= 0:
            keys[second] += keys[top]
            following = widened(links[second, _NEXT])
        pair = meld(keys, links, item, second)
        links[pair, _NEXT] = pairs
        item, pairs = following, pair
    rest = -1
    while pairs >= 0:
        following = widened(links[pairs, _NEXT])
        rest, pairs = meld(keys, links, rest, pairs), following
    return rest


@hot_helper
def lower(keys: Array, links: Array, top: Any, item: Any, old: float, new: float) -> int:
    """Change an item's key from `old`, which the caller knows, to one that is no greater."""
    child = links[item, _CHILD]
    while child >= 0:
        keys[child] += old - new
        child = links[child, _NEXT]
    keys[item] = new
    if item == top:
        return widened(top)
    before, after = links[item, _BEFORE], links[item, _NEXT]
    links[before, _CHILD if links[before, _CHILD] == item else _NEXT] = after
    if after >= 0:
        links[after, _BEFORE] = before
    return meld(keys, links, top, item)
