"""Merging parallel relationships."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from minigds.catalog.projection import RelationshipSet
from minigds.errors import ProcedureError

AGGREGATIONS = ("DEFAULT", "NONE", "SINGLE", "SUM", "MIN", "MAX", "COUNT")
NEUTRAL = {"SUM": 0.0, "COUNT": 0.0, "MIN": np.inf, "MAX": -np.inf}
"""What a missing value counts as, if it has no default."""

_REDUCERS: dict[str, np.ufunc] = {
    "SUM": np.add,
    "COUNT": np.add,
    "MIN": np.minimum,
    "MAX": np.maximum,
}


def merges(name: str, of_type: str, of_properties: Collection[str]) -> bool:
    """Whether these aggregations merge the parallel relationships of a type."""
    if not of_properties and of_type in NEUTRAL:
        raise ProcedureError(
            f"The `{of_type}` aggregation of `{name}` needs a property to work on. "
            "Add one, or use `SINGLE`."
        )
    answers = {aggregation not in ("DEFAULT", "NONE") for aggregation in of_properties or [of_type]}
    if len(answers) > 1:
        raise ProcedureError(
            f"Conflicting relationship property aggregations for `{name}`: it is not possible to "
            "combine `NONE` with aggregations. Give every property one, or none of them."
        )
    return answers.pop()


def merged(relationships: RelationshipSet) -> RelationshipSet:
    """One relationship for each source and target, with each property under its aggregation.

    `COUNT` adds up the values, so they must already be what each relationship counts for.
    """
    csr = relationships.csr
    leading = np.ones(len(csr.targets) + 1, bool)
    np.not_equal(csr.targets[1:], csr.targets[:-1], out=leading[1:-1])
    leading[csr.offsets] = True
    if leading.all():
        return relationships
    starts = np.flatnonzero(leading[:-1])
    properties = {
        key: replace(
            own,
            values=_REDUCERS[own.aggregation].reduceat(own.values, starts)
            if own.aggregation in _REDUCERS
            else own.values[starts],
        )
        for key, own in relationships.properties.items()
    }
    return replace(relationships, csr=csr.keep(leading[:-1]), properties=properties)
