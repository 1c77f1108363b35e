"""Random graphs from the affiliation model."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array
from minigds.kernels.runtime.workers import Workers


def planted_groups(
    node_count: int,
    group_count: int,
    group_size: int,
    inside: float,
    background: float,
    random: np.random.Generator,
    workers: Workers,
) -> tuple[Array, Array, Array]:
    """The members of each group as a row, and the lower and higher ends of a simple graph's edges.

    Each group joins each pair of its members with probability `inside`, and any pair is joined
    with probability `background`. Cost: O(m log m + the members).
    """
    members = np.empty((group_count, group_size), np.int64)
    lows, highs = _random_pairs(node_count, background, random)
    keys = [lows * node_count + highs]
    for group in range(group_count):
        workers.progress(group / group_count)
        members[group] = np.sort(random.choice(node_count, group_size, replace=False))
        lows, highs = _random_pairs(group_size, inside, random)
        keys.append(members[group][lows] * node_count + members[group][highs])
    return members, *np.divmod(np.unique(np.concatenate(keys)), node_count)


def _random_pairs(
    count: int, probability: float, random: np.random.Generator
) -> tuple[Array, Array]:
    pairs = count * (count - 1) // 2
    drawn = random.choice(pairs, random.binomial(pairs, probability), replace=False, shuffle=False)
    # Pair k joins a node to the one that lies 1 + k // count further round a circle.
    steps, starts = np.divmod(drawn, count)
    ends = (starts + steps + 1) % count
    return np.minimum(starts, ends), np.maximum(starts, ends)
