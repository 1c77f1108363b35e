"""Relationship weights for the methods that add them up, or multiply their sums."""

from __future__ import annotations

import math

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError

_SAFE_RANGE = 1e-50, 1e50


def require_finite(graph: GraphView, csr: Csr, key: str | None) -> float:
    """Refuse an infinite weight. Gives the largest absolute one."""
    if csr.weights is None:
        return 1.0
    heaviest = float(max(csr.weights.max(initial=0), -csr.weights.min(initial=0)))
    if heaviest == math.inf:
        index = np.isinf(csr.weights).argmax()
        source, target = graph.node_ids[[csr.sources()[index], csr.targets[index]]]
        raise ProcedureError(
            f"The relationship from node {source} to node {target} has an infinite `{key}`, which "
            "this algorithm cannot take. Project finite weights."
        )
    return heaviest


def require_summable(graph: GraphView, csr: Csr, key: str | None) -> None:
    """Refuse weights whose sum, with room to spare, may not be finite."""
    if 4 * require_finite(graph, csr, key) * len(csr.targets) == math.inf:
        raise ProcedureError(f"The weights in `{key}` are too large to add up. Scale them down.")


def rescaled(graph: GraphView, csr: Csr, key: str | None) -> Csr:
    """For a method that needs only ratios: weights that stay finite, and not 0, to the power 4."""
    heaviest = require_finite(graph, csr, key)
    if csr.weights is None or not heaviest or _SAFE_RANGE[0] < heaviest < _SAFE_RANGE[1]:
        return csr
    return Csr(csr.offsets, csr.targets, csr.weights / heaviest)


def ratio_csr(graph: GraphView, key: str | None, signed: bool = False) -> Csr:
    """The stored relationships, `rescaled`."""
    return rescaled(graph, graph.csr(key, negative_weights=signed), key)
