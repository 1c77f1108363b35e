"""Numbering the nodes of a list of relationships."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, kernel


@kernel
def number_by_appearance(sources: Array, targets: Array, span: int) -> tuple[Array, Array, Array]:
    """Number ids below `span` as they first appear, source before target. A target may be -1.

    Gives the numbers of the sources and of the targets, and where each number first appears:
    twice the row, plus one if that was as a target.
    """
    numbers = np.full(span, -1, np.int32)
    numbered_sources = np.empty(len(sources), np.int32)
    numbered_targets = np.full(len(sources), -1, np.int32)
    firsts = np.empty(min(span, 2 * len(sources)), np.int64)
    count = 0
    for row in range(len(sources)):
        source, target = sources[row], targets[row]
        if numbers[source] < 0:
            numbers[source], firsts[count] = count, 2 * row
            count += 1
        numbered_sources[row] = numbers[source]
        if target >= 0:
            if numbers[target] < 0:
                numbers[target], firsts[count] = count, 2 * row + 1
                count += 1
            numbered_targets[row] = numbers[target]
    return numbered_sources, numbered_targets, firsts[:count]
