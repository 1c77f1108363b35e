import numba
import numpy as np

from minigds.kernels.compiling import compile_kernel
from minigds.kernels.randomness import random_below, random_bits, random_fraction, seed_key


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
