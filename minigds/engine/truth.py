"""Selection vectors: the rows that a condition keeps, under Cypher's three-valued logic."""

from __future__ import annotations

import numpy as np

from minigds.engine.batch import all_rows, compact
from minigds.values.arrays import Rows
from minigds.values.types import type_mismatch
from minigds.values.vectors import Constant, Primitives, Vector

_TRUTHS = {bool, type(None)}


def rows_that_are(condition: Vector, wanted: bool, invert: bool = False) -> Rows:
    """The rows whose value is `wanted`; with `invert`, all the others, nulls included."""
    if isinstance(condition, Primitives) and condition.kind == "b":
        matches = condition.raw if wanted else ~condition.raw
        if condition.missing is not None:
            matches = matches & ~condition.missing
        return compact(np.flatnonzero(~matches if invert else matches))
    values = [condition.value] if isinstance(condition, Constant) else condition.to_list()
    if not _TRUTHS.issuperset(map(type, values)):
        raise type_mismatch(
            "a condition", "Boolean", next(v for v in values if type(v) not in _TRUTHS)
        )
    rows = [row for row, value in enumerate(values) if (value is wanted) is not invert]
    return all_rows(len(condition)) if rows and isinstance(condition, Constant) else compact(rows)
