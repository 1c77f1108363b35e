"""GDS's sample of sources for betweenness, which favours nodes of high degree.

Paper: Brandes and Pich, "Centrality Estimation in Large Networks", 2007.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, kernel
from minigds.kernels.structures.randomness import (
    new_generator,
    splitmix_below32,
    splitmix_fraction,
    splitmix_seed,
    splitmix_split,
)


@kernel
def sample_sources(degrees: Array, size: int, seed: int) -> Array:
    """So many nodes, ascending; `size` is at most their number.

    One pass takes each node with a chance of its degree over the largest, until it has enough.
    While it has too few, further passes take each other node with a chance of a half.
    """
    parent, child = new_generator(), new_generator()
    splitmix_seed(parent, seed)
    splitmix_split(parent, child)
    taken, largest = np.zeros(len(degrees), np.bool_), max(degrees.max(), 1)
    for node in range(len(degrees)):
        if size and splitmix_below32(child, largest) < degrees[node]:
            taken[node], size = True, size - 1
    while size:
        for node in range(len(degrees)):
            if size and not taken[node] and splitmix_fraction(parent) >= 0.5:
                taken[node], size = True, size - 1
    return np.flatnonzero(taken)
