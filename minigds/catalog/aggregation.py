"""Merging parallel relationships."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from minigds.catalog.projection import RelationshipSet
from minigds.errors import ProcedureError

AGGREGATIONS = ("DEFAULT", "NONE", "SINGLE", "SUM", "MIN", "MAX", "COUNT")
NEUTRAL = {"SUM": 0.0, "MIN": np.inf, "MAX": -np.inf}
"""What a missing value counts as, if it has no default."""

_REDUCERS: dict[str, np.ufunc] = {
    "SUM": np.add,
    "COUNT": np.add,
    "MIN": np.minimum,
    "MAX": np.maximum,
}


def merges(name: str, of_type: str, of_properties: Collection[str]) -> bool:
    """Whether these aggregations merge the parallel relationships of a type."""
    merging = not set(of_properties or [of_type]) <= {"DEFAULT", "NONE"}
    if merging and "NONE" in of_properties:
        raise ProcedureError(
            f"Conflicting relationship property aggregations for `{name}`: it is not possible to "
            "mix `NONE` with aggregations. Give every property one, or none of them."
        )
    return merging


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
    if unset := [k for k, own in relationships.properties.items() if own.aggregation == "NONE"]:
        raise ProcedureError(
            "Multiple relationships between the same pair of nodes are not expected, as the "
            f"property `{unset[0]}` has no aggregation. Give it one, such as `SINGLE`."
        )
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
