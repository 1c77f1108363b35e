"""Arithmetic on rows of float32 matrices, which compiles to vector instructions.

The matrices are contiguous, and their width is a multiple of LANES. A compiler may not reorder a
sum of floats, so the order that suits vectors is fixed here, and is the same uncompiled.
"""

from __future__ import annotations

from typing import Any

from minigds.kernels.runtime.jit import Array

LANES = 16


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def dot_rows(left: Array, row: Any, right: Array, other_row: Any) -> Any:
    sums = (left[row] * right[other_row]).reshape(-1, LANES).sum(axis=0)
    while len(sums) > 1:
        sums = sums[: len(sums) // 2] + sums[len(sums) // 2 :]
    return sums[0]


def add_row(changed: Array, row: Any, added: Array, other_row: Any, factor: Any) -> None:
    """The factor is a float32. The added matrix may also be of int8."""
    changed[row] += factor * added[other_row]
