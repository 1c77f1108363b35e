"""Counting the bits of a 64-bit word, in the form that the compiler turns into one instruction."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.kernels.runtime.jit import helper


@helper
def bit(index: Any) -> Any:
    return np.uint64(1) << np.uint64(index)


@helper
def bit_count(word: Any) -> Any:
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@helper
def lowest_bit(word: Any) -> Any:
    return bit_count(~word & (word - np.uint64(1)))
