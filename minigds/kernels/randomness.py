"""Random numbers as pure functions of a key and a counter.

There is no state, so a draw is the same compiled or not, on whichever thread makes it. For a
stream of its own, give each node or round the key `random_bits(key, node)`. Outside kernels the
counter may be an array.

Paper: Steele, Lea and Flood, "Fast Splittable Pseudorandom Number Generators", 2014 (SplitMix64).
"""

from __future__ import annotations

import secrets
from typing import Any

import numpy as np

from minigds.kernels.runtime import Array, helper

_FIXED_SEED = 42
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


def seed_key(seed: int | None, purpose: int = 0, varies: bool = False) -> np.uint64:
    """The key for a `randomSeed`. Without one it is fixed, or new each time if `varies`."""
    if seed is None:
        seed = secrets.randbits(64) if varies else _FIXED_SEED
    with np.errstate(over="ignore"):
        return np.uint64(random_bits(np.uint64(seed % 2**64), purpose))


@helper
def random_bits(key: Any, counter: Any) -> Any:
    """64 bits, unsigned. The counter is any integer from 0 up."""
    bits = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    return bits ^ (bits >> np.uint64(31))


@helper
def random_fraction(key: Any, counter: Any) -> Any:
    """A float in [0, 1)."""
    return np.int64(random_bits(key, counter) >> np.uint64(11)) * 2.0**-53


@helper
def random_below(key: Any, counter: Any, limit: Any) -> Any:
    """An int64 in [0, limit), for a limit from 1 to 2**53."""
    return np.int64(random_fraction(key, counter) * np.float64(limit))


def sample_of(items: Array, count: int, key: np.uint64) -> Array:
    """So many of these distinct integers, or all, in random order. Not for use in kernels."""
    draws = random_bits(key, items)
    chosen = np.argpartition(draws, count)[:count] if count < len(items) else np.arange(len(items))
    return items[chosen[np.argsort(draws[chosen])]]
