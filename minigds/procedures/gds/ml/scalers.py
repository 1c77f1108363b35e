"""Scalers, and the `scaler` config key."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from minigds.errors import ProcedureError, did_you_mean, listing
from minigds.values.arrays import Array
from minigds.values.types import Value, is_number, type_name

PROPERTY_SCALERS = ("None", "MinMax", "Max", "Mean", "StdScore", "Center", "Log")
SCALERS = (*PROPERTY_SCALERS, "L1Norm", "L2Norm")
_LEAST_DIVISOR = 1e-15


def parse_scaler(value: Value, names: Collection[str] = SCALERS) -> Value:
    """The `parse` of a `scaler` option: checks it, and gives the form that `scale` takes.

    That is the name in capitals, or a map with `type` and `offset` if there is an offset.
    """
    if not isinstance(value, str | dict):
        raise ProcedureError(
            f"The value of `scaler` must be of type `String or Map` but was `{type_name(value)}`."
        )
    given = {"type": value} if isinstance(value, str) else value
    entries = {key.casefold(): entry for key, entry in given.items() if entry is not None}
    name = entries.pop("type", None)
    if not isinstance(name, str):
        raise ProcedureError(f"A `scaler` map needs a `type`, one of: {listing(names)}.")
    if name.upper() not in map(str.upper, names):
        raise ProcedureError(
            f"Unrecognised scaler type specified: `{name}`.{did_you_mean(name, names)} "
            f"Expected one of: {listing(names)}."
        )
    offset = entries.pop("offset", 0) if name.upper() == "LOG" else 0
    if entries:
        raise ProcedureError(
            f"Unexpected configuration key: {next(iter(entries))}. "
            "A `scaler` map takes `type`, and `offset` if that is Log."
        )
    if not is_number(offset):
        raise ProcedureError(
            f"The scaler's `offset` must be of type `Float` but was `{type_name(offset)}`."
        )
    return {"type": "LOG", "offset": float(offset)} if offset else name.upper()


@dataclass(frozen=True)
class Scaled:
    values: Array  # float64, in the shape that was given
    statistics: dict[str, list[float]]  # with an entry for each column; a vector is one column


def scale(values: Array, scaler: Value) -> Scaled:
    """Scale a vector, or each column of a matrix. NaN counts in no statistic.

    It stays NaN, unless the divisor is near 0: that makes the whole column 0.
    """
    name, offset = (scaler, 0.0) if isinstance(scaler, str) else (scaler["type"], scaler["offset"])
    values = np.asarray(values, np.float64)
    with np.errstate(all="ignore"):
        if name in ("NONE", "LOG"):
            return Scaled(values if name == "NONE" else np.log(values + offset), {})
        columns = values[:, None] if values.ndim == 1 else values
        centre, divisor, statistics = _parameters(name, columns)
        scaled = columns - centre
        scaled /= divisor
    if np.any(flat := divisor < _LEAST_DIVISOR):
        scaled[:, flat] = 0.0
    return Scaled(scaled.reshape(values.shape), {k: v.tolist() for k, v in statistics.items()})


def _extremes(columns: Array) -> tuple[Array, Array]:
    low, high = (extreme.reduce(columns, axis=0, initial=np.nan) for extreme in (np.fmin, np.fmax))
    return low, high


def _parameters(name: str, columns: Array) -> tuple[Array | float, Array | float, dict[str, Array]]:
    """What to subtract from each column, what to divide it by, and its statistics."""
    missing = np.isnan(columns)
    counts = len(columns) - missing.sum(axis=0)

    def total(terms: Array) -> Array:
        sums: Array = (np.where(missing, 0.0, terms) if missing.any() else terms).sum(axis=0)
        return sums

    if name == "L1NORM":
        return 0.0, total(np.abs(columns)), {}
    if name == "L2NORM":
        return 0.0, np.sqrt(total(columns * columns)), {}
    mean = total(columns) / counts
    if name == "CENTER":
        return mean, 1.0, {"avg": mean}
    if name == "STDSCORE":
        deviation = np.sqrt(total((columns - mean) ** 2) / counts)
        # The mean of equal values may be rounded, which must not pass for a deviation.
        slight = np.flatnonzero(~(np.isfinite(deviation) & (deviation > 1e-6 * np.abs(mean))))
        deviation[slight[np.equal(*_extremes(columns[:, slight]))]] = 0.0
        return mean, deviation, {"avg": mean, "std": deviation}
    low, high = _extremes(columns)
    if name == "MAX":
        largest = np.maximum(np.abs(low), np.abs(high))
        return 0.0, largest, {"absMax": largest}
    if name == "MEAN":
        return mean, high - low, {"min": low, "avg": mean, "max": high}
    return low, high - low, {"min": low, "max": high}
