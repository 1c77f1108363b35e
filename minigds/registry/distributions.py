"""The distribution maps of stats, mutate and write mode, with GDS's histogram rounding."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from minigds.values.arrays import Array
from minigds.values.types import Value

UPPER = (50, 75, 90, 95, 99, 99.9)
ALL = (1, 5, 10, 25, *UPPER)
SIMILARITY = (*ALL[:-1], 100)
_BUCKET_BITS = 17


def _percentiles(ordered: Array, percents: Sequence[float]) -> dict[str, Value]:
    ranks = [max(math.ceil(round(percent / 100 * len(ordered), 9)), 1) for percent in percents]
    keys = [f"p{percent}".replace(".", "") for percent in percents]
    return {key: ordered.item(rank - 1) for key, rank in zip(keys, ranks, strict=True)}


def count_distribution(counts: Array, percents: Sequence[float] = ALL) -> dict[str, Value]:
    """Of sizes or degrees."""
    counts = counts if len(counts) else np.zeros(1, np.int64)
    extremes = {"min": int(counts.min()), "max": int(counts.max()), "mean": float(counts.mean())}
    return extremes | _percentiles(np.sort(counts), percents)


def score_distribution(
    scores: Array, percents: Sequence[float] = UPPER, deviation: bool = False
) -> dict[str, Value]:
    """Of floats, each rounded to a bucket 2**-17 of its size."""
    ordered = np.sort(scores.astype(np.float64, copy=False)) if len(scores) else np.zeros(1)
    if not (ordered[0] >= 0 and ordered[-1] < math.inf):  # NaN is sorted last
        return {"Error": "Unable to create a histogram: a score is negative or not finite."}
    start = int(ordered.searchsorted(0, "right"))
    unit = _width(ordered[start]) if start < len(ordered) else 0.0

    def bucket(score: float) -> tuple[float, float]:
        width = _width(score) if score else unit
        low = math.floor(score / width) * width if score else 0.0
        return low, low + width

    extremes = {"min": bucket(ordered.item(0))[0], "max": bucket(ordered.item(-1))[1]}
    picks = {key: bucket(at)[1] - unit for key, at in _percentiles(ordered, percents).items()}
    while start < len(ordered):  # each score becomes its bucket's middle, a power of 2 at a time
        width, floor = _width(ordered[start]), math.ldexp(0.5, math.frexp(ordered[start])[1])
        alike = ordered[start : ordered.searchsorted(2 * floor)]
        np.floor(np.divide(alike, width, out=alike), out=alike)
        alike *= width
        alike += 0.0 if width == unit else width / 2
        start += len(alike)
    spread = {"stdDev": float(ordered.std())} if deviation else {}
    return {**extremes, "mean": float(ordered.mean()), **spread, **picks}


def _width(score: float) -> float:
    return math.ldexp(1.0, max(math.frexp(score)[1] - 1 - _BUCKET_BITS, -1074))
