"""Reading vectors as conditions."""

from __future__ import annotations

import numpy as np

from minigds.engine.batch import all_rows, compact
from minigds.values.arrays import Rows
from minigds.values.types import type_mismatch
from minigds.values.vectors import Constant, Primitives, Vector


def rows_that_are(condition: Vector, wanted: bool, invert: bool = False) -> Rows:
    """The rows whose value is `wanted`; with `invert`, all the others, nulls included."""
    if isinstance(condition, Primitives) and condition.kind == "b":
        matches = condition.raw if wanted else ~condition.raw
        if condition.missing is not None:
            matches = matches & ~condition.missing
        return compact(np.flatnonzero(~matches if invert else matches))
    values = [condition.value] if isinstance(condition, Constant) else condition.to_list()
    for value in values:
        if value is not None and type(value) is not bool:
            raise type_mismatch("a condition", "Boolean", value)
    rows = [row for row, value in enumerate(values) if (value is wanted) is not invert]
    return all_rows(len(condition)) if rows and isinstance(condition, Constant) else compact(rows)
