"""The items that pairs of lists share."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel


@kernel
def shared_items(
    offsets: Array, items: Array, shorter: Array, longer: Array, room: int, holders: Array
) -> tuple[Array, Array]:
    """The pair and the item of each match. `room` is the total length of the shorter lists.

    `holders` starts as zeros, with an index for each item, and notes 1 + a list that holds it.
    Pairs come grouped by their longer list, which is read once, so a hub costs little.
    """
    pairs, shared, count = np.empty(room, np.int64), np.empty(room, np.int64), 0
    for pair in range(len(shorter)):
        mark = longer[pair] + 1
        if pair == 0 or longer[pair] != longer[pair - 1]:
            for edge in edges(offsets, longer[pair]):
                holders[items[edge]] = mark
        for edge in edges(offsets, shorter[pair]):
            item = items[edge]
            pairs[count], shared[count] = pair, item
            count += holders[item] == mark
    return pairs[:count], shared[:count]
