import numba
import numpy as np
import pytest

from minigds.kernels.runtime.compiling import compile_kernel
from minigds.kernels.runtime.jit import kernel
from minigds.kernels.structures import randomness
from minigds.kernels.structures.randomness import (
    random_below,
    random_bits,
    random_fraction,
    seed_key,
)


def test_the_bits_are_those_of_splitmix64():
    bits = random_bits(np.uint64(0), np.arange(3)).tolist()
    assert bits == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]


def test_a_kernel_draws_what_numpy_draws():
    @numba.njit
    def draw(key, fractions, dice):
        for place in range(len(dice)):
            fractions[place] = random_fraction(key, place)
            dice[place] = random_below(random_bits(key, place), 0, 6)

    key, places = seed_key(-5), np.arange(6000)
    fractions, dice = np.empty(6000), np.empty(6000, int)
    compile_kernel(random_bits)  # registers the helpers
    draw(key, fractions, dice)
    assert (fractions == random_fraction(key, places)).all()
    assert (dice == random_below(random_bits(key, places), np.zeros(1, int), 6)).all()
    assert abs(fractions.mean() - 0.5) < 0.02
    assert (abs(np.bincount(dice) - 1000) < 120).all()


def test_no_seed_is_a_fixed_one_unless_it_varies():
    assert seed_key(None) == seed_key(None) != seed_key(None, purpose=1)
    assert seed_key(None, varies=True) != seed_key(None, varies=True)
    assert seed_key(3, varies=True) == seed_key(3)


@kernel
def draw_from_each_generator():
    state, child = randomness.new_generator(), randomness.new_generator()
    randomness.ran_seed(state, 42)
    key = np.int64(randomness.ran_bits(state))
    randomness.ran_seed(state, key ^ 1)
    randomness.lcg_seed(child, 42)
    high = np.int64(randomness.ran_bits(state) >> np.uint64(38))
    low = np.int64(randomness.ran_bits(state) >> np.uint64(37))
    fractions = [(high * 2**27 + low) / 2**53, randomness.lcg_fraction(child)]
    randomness.splitmix_seed(state, 42)
    fractions.append(randomness.splitmix_fraction(state))

    total = mixed = 0
    randomness.lcg_seed(state, -7)
    for _ in range(200):
        total += randomness.lcg_below(state, 1_500_000_000) + randomness.lcg_below(state, 64)
    randomness.splitmix_seed(state, -7)
    for _ in range(200):
        randomness.splitmix_split(state, child)
        mixed ^= randomness.splitmix_below32(child, 1_500_000_000)
        mixed ^= randomness.splitmix_below64(child, 6 * 10**18)
        mixed ^= randomness.splitmix_below64(child, 16)
    return fractions, [key, total, mixed]


@pytest.mark.parametrize("compiled", [False, True])
def test_the_generators_draw_what_gds_and_the_jdk_draw(compiled):
    draw = draw_from_each_generator
    fractions, integers = (compile_kernel(draw.function) if compiled else draw.uncompiled)()
    assert fractions == [0.013903756858298144, 0.7275636800328681, 0.7415648787718233]
    assert integers == [8801944329589731566, 150242239680, 3645708299259311952]
