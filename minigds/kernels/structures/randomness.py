"""Random numbers that are the same compiled or not, on whichever thread draws them.

The `random_*` functions are pure functions of a key and a counter. For a stream of its own, give
each node or round the key `random_bits(key, node)`. Outside kernels the counter may be an array.

Where a seed must give GDS's answer, there are the three generators that GDS draws from: `ran_*`,
`lcg_*` (`java.util.Random`) and `splitmix_*` (`java.util.SplittableRandom`). Each keeps its state
in an array from `new_generator`, which its `*_seed` fills. They are for kernels: elsewhere NumPy
warns of the overflow that they rely on.

Papers: Steele, Lea and Flood, "Fast Splittable Pseudorandom Number Generators", 2014 (SplitMix64);
Press et al., "Numerical Recipes", 3rd edition, section 7.1 (Ran).
"""

from __future__ import annotations

import secrets
from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import Array, helper, hot_helper

_FIXED_SEED = 42
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)
_LCG_FACTOR = np.uint64(0x5DEECE66D)
_LCG_MASK = np.uint64(2**48 - 1)


def seed_or_default(seed: int | None, varies: bool = False) -> int:
    """A `randomSeed`. Without one it is fixed, or new each time if `varies`."""
    if seed is None:
        return secrets.randbits(63) if varies else _FIXED_SEED
    return seed


def seed_key(seed: int | None, purpose: int = 0, varies: bool = False) -> np.uint64:
    """The key for a `randomSeed`, as `seed_or_default` reads it."""
    seed = seed_or_default(seed, varies)
    with np.errstate(over="ignore"):
        return np.uint64(random_bits(np.uint64(seed % 2**64), purpose))


@helper
def random_bits(key: Any, counter: Any) -> Any:
    """64 bits, unsigned. The counter is any integer from 0 up."""
    return _mixed(np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * _STEP)


@helper
def _folded(bits: Any, shift: int) -> Any:
    return bits ^ (bits >> np.uint64(shift))


@helper
def _mixed(bits: Any) -> Any:
    return _folded(_folded(_folded(bits, 30) * _FIRST_MIX, 27) * _SECOND_MIX, 31)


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


@helper
def new_generator() -> Array:
    """Room for the state of any of the three generators."""
    return np.zeros(3, np.uint64)


@hot_helper
def _unsigned(seed: Any) -> Any:
    return np.uint64(np.int64(seed))


@hot_helper
def _fraction_of(high_26_bits: Any, low_27_bits: Any) -> float:
    return float(np.int64(high_26_bits) * 2**27 + np.int64(low_27_bits)) * 2.0**-53


@hot_helper
def ran_seed(state: Array, seed: Any) -> None:
    """Seeds here and below are signed 64-bit integers."""
    state[1], state[2] = np.uint64(4101842887655102017), np.uint64(1)
    state[0] = _unsigned(seed) ^ state[1]
    ran_bits(state)
    state[1] = state[0]
    ran_bits(state)
    state[2] = state[1]
    ran_bits(state)


@hot_helper
def ran_step(u: Any, v: Any, w: Any) -> tuple[Any, Any, Any, Any]:
    """The next three words and the output. Unlike the book's, `w` is not masked to 32 bits."""
    u = u * np.uint64(2862933555777941757) + np.uint64(7046029254386353087)
    v = _folded(v, 17)
    v = _folded(v ^ (v << np.uint64(31)), 8)
    w = np.uint64(4294957665) * w + (w >> np.uint64(32))
    x = _folded(u ^ (u << np.uint64(21)), 35)
    return u, v, w, ((x ^ (x << np.uint64(4))) + v) ^ w


@hot_helper
def ran_bits(state: Array) -> Any:
    """64 bits, unsigned."""
    state[0], state[1], state[2], bits = ran_step(state[0], state[1], state[2])
    return bits


@hot_helper
def lcg_seed(state: Array, seed: Any) -> None:
    state[0] = (_unsigned(seed) ^ _LCG_FACTOR) & _LCG_MASK


@hot_helper
def lcg_bits(state: Array, count: int) -> Any:
    """Java's `next(count)`, but never negative."""
    state[0] = (state[0] * _LCG_FACTOR + np.uint64(11)) & _LCG_MASK
    return np.int64(state[0] >> np.uint64(48 - count))


@hot_helper
def lcg_fraction(state: Array) -> float:
    return _fraction_of(lcg_bits(state, 26), lcg_bits(state, 27))


@hot_helper
def lcg_below(state: Array, limit: Any) -> Any:
    """Java's `nextInt(limit)`."""
    limit = np.int64(limit)
    if limit & (limit - 1) == 0:
        return (limit * lcg_bits(state, 31)) >> 31
    while True:
        drawn = lcg_bits(state, 31)
        if drawn - drawn % limit + limit <= 2**31:
            return drawn % limit


@hot_helper
def splitmix_seed(state: Array, seed: Any) -> None:
    state[0], state[1] = _unsigned(seed), _STEP


@hot_helper
def _advanced(state: Array) -> Any:
    state[0] += state[1]
    return state[0]


@hot_helper
def splitmix_bits(state: Array) -> Any:
    """64 bits, unsigned."""
    return _mixed(_advanced(state))


@hot_helper
def splitmix_bits32(state: Array) -> Any:
    """32 bits, as an int64 that is never negative."""
    bits = _folded(_advanced(state), 33) * np.uint64(0x62A9D9ED799705F5)
    return np.int64((_folded(bits, 28) * np.uint64(0xCB24D0A5C88C35B3)) >> np.uint64(32))


@hot_helper
def splitmix_fraction(state: Array) -> float:
    return float(np.int64(splitmix_bits(state) >> np.uint64(11))) * 2.0**-53


@hot_helper
def splitmix_below32(state: Array, limit: Any) -> Any:
    """Java's `nextInt(limit)`."""
    limit = np.int64(limit)
    if limit & (limit - 1) == 0:
        return splitmix_bits32(state) & (limit - 1)
    while True:
        drawn = splitmix_bits32(state) >> 1
        if drawn - drawn % limit + limit <= 2**31:
            return drawn % limit


@hot_helper
def splitmix_below64(state: Array, limit: Any) -> Any:
    """Java's `nextLong(limit)`."""
    limit = np.int64(limit)
    if limit & (limit - 1) == 0:
        return np.int64(splitmix_bits(state) & np.uint64(limit - 1))
    while True:
        drawn = np.int64(splitmix_bits(state) >> np.uint64(1))
        if drawn - drawn % limit <= 0x7FFFFFFFFFFFFFFF - (limit - 1):
            return drawn % limit


@hot_helper
def splitmix_split(parent: Array, child: Array) -> None:
    """Java's `split()`: make `child` the parent's next child."""
    child[0] = splitmix_bits(parent)
    step = _folded(_advanced(parent), 33) * np.uint64(0xFF51AFD7ED558CCD)
    step = _folded(_folded(step, 33) * np.uint64(0xC4CEB9FE1A85EC53), 33) | np.uint64(1)
    changes, count = _folded(step, 1), 0
    while changes:
        changes &= changes - np.uint64(1)
        count += 1
    child[1] = step ^ np.uint64(0xAAAAAAAAAAAAAAAA) if count < 24 else step


def stream_order(count: int) -> Array:
    """The order in which a parallel stream of Java goes through a range on one thread."""
    limit, waiting, visited = max(count // 4, 1), [(0, count)], []
    while waiting:
        (low, high), keeps_upper = waiting.pop(), True
        while high - low > limit:
            middle = (low + high) // 2
            waiting.append((low, middle) if keeps_upper else (middle, high))
            low, high = (middle, high) if keeps_upper else (low, middle)
            keeps_upper = not keeps_upper
        visited.append(np.arange(low, high, dtype=np.uint32))
    return np.concatenate(visited)
