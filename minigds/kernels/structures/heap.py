"""A binary min-heap for kernels, in two arrays with room for every push.

The caller keeps the size, and reads the least entry as `keys[0]` and `items[0]`. Of equal keys
the smaller item leaves first. To lower a key, push the item again and skip the stale entry.
"""

from __future__ import annotations

from typing import Any

from minigds.kernels.runtime.workers import Array, helper


@helper
def _precedes(key: Any, item: Any, other_key: Any, other_item: Any) -> Any:
    return (key < other_key) | ((key == other_key) & (item < other_item))


@helper
def _sift_up(keys: Array, items: Array, place: int, key: Any, item: Any) -> None:
    while place > 0:
        parent = (place - 1) >> 1
        if not _precedes(key, item, keys[parent], items[parent]):
            break
        keys[place], items[place] = keys[parent], items[parent]
        place = parent
    keys[place], items[place] = key, item


@helper
def heap_push(keys: Array, items: Array, size: int, key: Any, item: Any) -> int:
    """Add an entry, and give the new size."""
    _sift_up(keys, items, size, key, item)
    return size + 1


@helper
def heap_pop(keys: Array, items: Array, size: int) -> int:
    """Remove the least entry, and give the new size."""
    size -= 1
    # The hole sinks to a leaf with no branch to mispredict; the last entry seldom rises far.
    place, child = 0, 1
    while child < size:
        child += int(_precedes(keys[child + 1], items[child + 1], keys[child], items[child]))
        keys[place], items[place] = keys[child], items[child]
        place, child = child, 2 * child + 1
    if place < size:
        _sift_up(keys, items, place, keys[size], items[size])
    return size
