"""The items that pairs of sorted lists share."""

from __future__ import annotations

import numpy as np

from minigds.kernels.random_walks import first_above
from minigds.kernels.runtime import Array, edges, kernel


@kernel
def shared_items(
    offsets: Array, items: Array, shorter: Array, longer: Array, room: int
) -> tuple[Array, Array]:
    """The pair and the item of each match. `room` is the total length of the shorter lists.

    Cost: O(shorter x log longer) for each pair, so a hub costs little.
    """
    pairs, shared, count = np.empty(room, np.int64), np.empty(room, np.int64), 0
    for pair in range(len(shorter)):
        low, high = offsets[longer[pair]], offsets[longer[pair] + 1]
        for edge in edges(offsets, shorter[pair]):
            item = items[edge]
            pairs[count], shared[count] = pair, item
            count += items[first_above(items, low, high - low, item - 1)] == item
    return pairs[:count], shared[:count]
