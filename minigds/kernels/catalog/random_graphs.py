"""Random relationships, drawn as GDS draws them.

Paper: Marsaglia and Bray, "A Convenient Method for Generating Normal Variables", 1964.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, helper, kernel
from minigds.kernels.structures.randomness import lcg_bits, lcg_fraction, lcg_seed, new_generator


@helper
def _two_normals(state: Array) -> tuple[float, float]:
    while True:
        x, y = 2 * lcg_fraction(state) - 1, 2 * lcg_fraction(state) - 1
        square = x * x + y * y
        if 0 < square < 1:
            factor = np.sqrt(-2 * np.log(square) / square)
            return x * factor, y * factor


@helper
def _any_node(state: Array, count: int, exponent: float) -> int:
    """Evenly if the exponent is 0, and else from node 1 on, with a density of k^(exponent - 1)."""
    if exponent:
        power = ((count - 1.0) ** exponent - 1) * lcg_fraction(state) + 1
        return int(np.floor(power ** (1 / exponent) + 0.5))
    high, low = lcg_bits(state, 32), lcg_bits(state, 32)
    return int(((high - (low >> 31) & 0x7FFFFFFF) << 32 | low) % count)


@kernel
def draw_partners(
    count: int, degree: int, deviation: int, exponent: float, loops: bool, seed: int, varies: bool
) -> tuple[Array, Array]:
    """How many partners each node draws, `degree` unless that `varies`, and all those partners."""
    state, degrees = new_generator(), np.full(count, degree)
    lcg_seed(state, seed)
    partners, drawn, spare = np.empty(count * degree, np.int64), 0, 0.0
    for node in range(count):
        if varies:
            normal, spare = (spare, 0.0) if node % 2 else _two_normals(state)
            degrees[node] = max(np.floor(degree + deviation * normal + 0.5), 0)
        if drawn + degrees[node] > len(partners):
            partners = np.concatenate((partners, np.empty(drawn // 8 + degrees[node], np.int64)))
        for _ in range(degrees[node]):
            partners[drawn] = _any_node(state, count, exponent)
            while partners[drawn] == node and not loops:
                partners[drawn] = _any_node(state, count, exponent)
            drawn += 1
    return degrees, partners[:drawn]


@kernel
def draw_fractions(count: int, seed: int) -> Array:
    state, fractions = new_generator(), np.empty(count)
    lcg_seed(state, seed)
    for index in range(count):
        fractions[index] = lcg_fraction(state)
    return fractions
