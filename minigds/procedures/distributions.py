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


def _percentiles(values: Array, percents: Sequence[float]) -> dict[str, Value]:
    ordered = np.sort(values)
    ranks = [max(math.ceil(round(percent / 100 * len(values), 9)), 1) for percent in percents]
    keys = [f"p{percent}".replace(".", "") for percent in percents]
    return {key: ordered.item(rank - 1) for key, rank in zip(keys, ranks, strict=True)}


def count_distribution(counts: Array, percents: Sequence[float] = ALL) -> dict[str, Value]:
    """Of sizes or degrees."""
    counts = counts if len(counts) else np.zeros(1, np.int64)
    extremes = {"min": int(counts.min()), "max": int(counts.max()), "mean": float(counts.mean())}
    return extremes | _percentiles(counts, percents)


def score_distribution(
    scores: Array, percents: Sequence[float] = UPPER, deviation: bool = False
) -> dict[str, Value]:
    """Of floats, each rounded to a bucket 2**-17 of its size."""
    scores = scores.astype(np.float64, copy=False) if len(scores) else np.zeros(1)
    if not (scores.min() >= 0 and scores.max() < math.inf):
        return {"Error": "Unable to create a histogram: a score is negative or not finite."}
    smallest = np.min(scores, where=scores > 0, initial=math.inf)
    unit = _width(np.array([smallest])).item() if smallest < math.inf else 0.0
    widths = np.where(scores > 0, _width(scores), unit)
    lows = np.floor(scores / widths) * widths if unit else scores
    middles = lows + np.where(widths == unit, 0, widths / 2)
    return {
        "min": float(lows.min()),
        "max": float((lows + widths).max()),
        "mean": float(middles.mean()),
        **({"stdDev": float(middles.std())} if deviation else {}),
        **_percentiles(lows + widths - unit, percents),
    }


def _width(scores: Array) -> Array:
    return np.ldexp(1.0, np.maximum(np.frexp(scores)[1] - 1 - _BUCKET_BITS, -1074))  # type: ignore[no-any-return]
