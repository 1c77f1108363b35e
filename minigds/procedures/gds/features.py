"""Node properties as the matrices that embeddings and similarities start from."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.registry.estimates import Size
from minigds.values.arrays import Array
from minigds.values.vectors import Lists, Primitives, Vector, arrays_of


def property_matrix(graph: GraphView, key: str, values: Vector) -> Array:
    """A row of floats for each node, with NaN for what is missing. Float32 lists stay so."""
    values, present = arrays_of(values), values.present()
    if not present.all():
        rows = np.flatnonzero(present)
        known = _filled_matrix(graph, key, values.gather(rows), rows) if len(rows) else None
        matrix = np.full((len(present), 1 if known is None else known.shape[1]), np.nan)
        matrix[rows] = known
        return matrix
    return _filled_matrix(graph, key, values, np.arange(len(present)))


def _filled_matrix(graph: GraphView, key: str, values: Vector, rows: Array) -> Array:
    if isinstance(values, Primitives):
        return values.values.astype(np.float64, copy=False).reshape(-1, 1)
    assert isinstance(values, Lists)
    if (matrix := values.matrix()) is not None:
        return np.ascontiguousarray(matrix, np.float32 if matrix.dtype == np.float32 else float)
    lengths = values.lengths()
    other = int((lengths != lengths[0]).argmax())
    ids = graph.node_ids[rows[[0, other]]]
    raise ProcedureError(
        f"The lists in `{key}` must all have one length, but node {ids[0]} has {lengths[0]} "
        f"values and node {ids[1]} has {lengths[other]}."
        if other
        else f"The lists in `{key}` must hold numbers, and at least one."
    )


def feature_matrix(graph: GraphView, keys: Sequence[str]) -> Array:
    """The `featureProperties` side by side. Every value must be there, and finite."""
    parts = [np.empty((graph.node_count, 0), np.float32)]
    for key in keys:
        values = graph.node_property(key, "Feature property", complete=True)
        parts.append(property_matrix(graph, key, values))
        if not (finite := np.isfinite(parts[-1]).all(1)).all():
            raise ProcedureError(
                f"Node {graph.node_ids[finite.argmin()]} has a value of `{key}` that is not "
                "finite. Replace it before projecting."
            )
    return np.hstack(parts)


def feature_width(size: Size, keys: Sequence[str]) -> float:
    """How many numbers a node has under these keys, for an estimate."""
    known = {} if size.graph is None else size.graph.projection.node_properties
    columns = [known[key].values for key in keys if key in known]
    lists = [len(c.items) / max(len(c), 1) for c in columns if isinstance(c, Lists)]
    return sum(lists) + len(keys) - len(lists)


def node_amounts(graph: GraphView, key: str, missing: float | None = None) -> Array:
    """A number for each node, none negative. Unless `missing` fills the gaps, all are finite."""
    values = graph.node_property(key, complete=missing is None)
    if isinstance(arrays_of(values), Lists):
        raise ProcedureError(f"Node property `{key}` must hold numbers, but holds lists.")
    amounts = property_matrix(graph, key, values)[:, 0].copy()
    if missing is not None:
        amounts[np.isnan(amounts)] = missing
    if (wrong := (amounts < 0) | ((missing is None) & ~np.isfinite(amounts))).any():
        raise ProcedureError(
            f"Node {graph.node_ids[wrong.argmax()]} has `{key}` = {amounts[wrong.argmax()]}, but "
            f"it must be {'finite and ' * (missing is None)}at least 0. Project another value."
        )
    return amounts


def node_numbers(graph: GraphView, key: str, what: str) -> Array:
    """A node property that has a finite number for every node."""
    column = graph.node_property(key, what, complete=True).typed()
    if not isinstance(column, Primitives):
        raise ProcedureError(f"{what} `{key}` must hold one number for each node, not a list.")
    if not (finite := np.isfinite(column.values)).all():
        raise ProcedureError(
            f"Node {graph.node_ids[finite.argmin()]} has no finite value for `{key}`. Correct it, "
            "and project the property again."
        )
    return column.values
