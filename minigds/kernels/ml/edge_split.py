"""Drawing relationships to hold out, and pairs that have none, as GDS draws them.

Paper: Fan, Muller and Rezucha, "Development of Sampling Plans by Using Sequential (Item by Item)
Selection Techniques and Digital Computers", 1962.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.catalog.sampling import links_to
from minigds.kernels.runtime.jit import Array, kernel
from minigds.kernels.structures.randomness import (
    lcg_fraction,
    lcg_seed,
    new_generator,
    splitmix_bits,
    splitmix_fraction,
    splitmix_seed,
)

_RETRIES = 20  # for each source


@kernel
def hold_out(count: int, fraction: float, copies: int, seed: int) -> Array:
    """A mask of `count` relationships. The fraction is of their stored copies, rounded down."""
    held, state = np.zeros(count, np.bool_), new_generator()
    lcg_seed(state, seed)
    wanted = int(count * copies * fraction)
    for index in range(count):
        if wanted > 0 and lcg_fraction(state) < wanted / ((count - index) * copies):
            held[index], wanted = True, wanted - copies
    return held


@kernel
def unlinked_pairs(
    offsets: Array, targets: Array, sources: Array, is_target: Array, wanted: int, seed: int
) -> tuple[Array, Array]:
    """Up to `wanted` pairs, spread evenly over the sources. They may repeat."""
    count, state, found = len(is_target), new_generator(), 0
    splitmix_seed(state, seed)
    starts = np.empty(min(wanted, len(sources) * count), np.uint32)
    ends = np.empty_like(starts)
    for index, node in enumerate(sources):
        share, degree = (wanted - found) / (len(sources) - index), offsets[node + 1] - offsets[node]
        due = int(share) + int(splitmix_fraction(state) < share - int(share))
        due, retries = min(due, count - 1 - degree), _RETRIES
        while due > 0:
            other = abs(np.int64(splitmix_bits(state))) % count
            linked = degree > 0 and links_to(offsets, targets, node, other)
            if is_target[other] and other != node and not linked:
                splitmix_fraction(state)  # GDS draws one that decides nothing here
                starts[found], ends[found] = node, other
                found, due = found + 1, due - 1
            elif retries:
                retries -= 1
            else:
                due -= 1
    return starts[:found], ends[:found]
