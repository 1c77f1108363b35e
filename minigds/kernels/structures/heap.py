"""A binary min-heap for kernels, in two arrays with room for every push.

The caller keeps the size, and reads the least entry as `keys[0]` and `items[0]`. Of equal keys
the smaller item leaves first. To lower a key, push the item again and skip the stale entry.
"""

from __future__ import annotations

from typing import Any

from minigds.kernels.runtime.jit import Array, helper


@helper
def _precedes(key: Any, item: Any, other_key: Any, other_item: Any) -> Any:
    return (key < other_key) | ((key == other_key) & (item < other_item))


@helper
def _sift_up(keys: Array, items: Array, index: int, key: Any, item: Any) -> None:
    while index > 0:
        parent = (index - 1) >> 1
        if not _precedes(key, item, keys[parent], items[parent]):
            break
        keys[index], items[index] = keys[parent], items[parent]
        index = parent
    keys[index], items[index] = key, item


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
    index, child = 0, 1
    while child < size:
        child += int(_precedes(keys[child + 1], items[child + 1], keys[child], items[child]))
        keys[index], items[index] = keys[child], items[child]
        index, child = child, 2 * child + 1
    if index < size:
        _sift_up(keys, items, index, keys[size], items[size])
    return size
