"""Searching a column of strings for one substring, as CONTAINS does."""

from __future__ import annotations

import numpy as np

from minigds.values.arrays import Mask, string_bytes
from minigds.values.vectors import Strings

_LONGEST_PART = 64


def containing(texts: Strings, part: str) -> Mask | None:
    """Which strings hold the part. None if it seems common, as Arrow's search is quicker then.

    All bytes are compared with the part's first and last at once, which leaves few places to check.
    """
    wanted, (offsets, data) = part.encode(), string_bytes(texts.array)
    data = data[offsets[0] : offsets[-1]]
    if not 0 < len(wanted) <= min(_LONGEST_PART, len(data)):
        return None
    last = len(wanted) - 1
    is_start = data[: len(data) - last] == wanted[0]
    is_start &= data[last:] == wanted[last]
    if np.count_nonzero(is_start) > len(texts) // 2:
        return None
    starts = np.flatnonzero(is_start)
    for shift in range(1, last):
        starts = starts[data[shift:].take(starts) == wanted[shift]]
    starts += offsets[0]
    rows = offsets.searchsorted(starts, "right") - 1
    found = np.zeros(len(texts), bool)
    found[rows[starts + last < offsets[rows + 1]]] = True  # not if it runs into the next string
    return found
