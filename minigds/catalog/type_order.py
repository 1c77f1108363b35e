"""The order in which algorithms visit the relationship types of a graph, which breaks ties.

GDS keeps the types in a `java.util.HashMap`, so the order follows from the hashes of their names.
"""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

_LOAD_FACTOR = 0.75
_USUAL_BUCKETS = 16


def visit_order(types: Collection[str]) -> list[str]:
    """By bucket in a table just large enough, then in one of the usual size, then as given."""
    buckets = 1 << (math.ceil(len(types) / _LOAD_FACTOR) - 1).bit_length()
    hashes = {name: _hash(name) for name in types}
    return sorted(types, key=lambda name: (hashes[name] % buckets, hashes[name] % _USUAL_BUCKETS))


def _hash(name: str) -> int:
    """Java's `Objects.hash(name)`, with its halves mixed as `HashMap` does."""
    code = 0
    for unit in np.frombuffer(name.encode("utf-16-le", "surrogatepass"), "<u2").tolist():
        code = (31 * code + unit) & 0xFFFFFFFF
    code = (code + 31) & 0xFFFFFFFF
    return code ^ code >> 16
