"""A view's relationships as edges without direction, for methods that are defined on those."""

from __future__ import annotations

import numpy as np

from minigds.catalog.csr import Csr, union
from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.registry.estimates import Size


def undirected_csr(graph: GraphView, weight: str | None = None) -> Csr:
    """Each relationship once in each direction, however it was projected. No weight is negative."""
    parts = []
    for name in graph.types:
        view = GraphView(graph.projection, graph.workers, graph.labels, [name])
        csr = view.csr(weight, "out" if view.undirected else "both", negative_weights=False)
        parts.append(csr)
        # An undirected self-loop is stored twice, unless it was aggregated.
        loops = csr.sources() == csr.targets
        if (lone := np.bincount(csr.targets[loops], minlength=graph.node_count) == 1).any():
            parts.append(csr.keep(loops & lone[csr.targets]))
    return union(parts, graph.node_count, graph.workers)


def undirected_bytes(size: Size) -> int:
    """What `undirected_csr` needs, which is little where one undirected type is selected."""
    ready = size.graph is not None and size.graph.undirected and len(size.graph.types) == 1
    return (5 if ready else 56) * size.relationships


def distinct_neighbours(csr: Csr) -> Csr:
    """Without self-loops, and with only the first of parallel relationships."""
    sources = csr.sources()
    kept = sources != csr.targets
    kept[1:] &= (csr.targets[1:] != csr.targets[:-1]) | (sources[1:] != sources[:-1])
    return csr if kept.all() else csr.keep(kept)


def require_one_orientation(graph: GraphView) -> None:
    if len({graph.projection.relationships[name].undirected for name in graph.types}) > 1:
        raise ProcedureError(
            "Combining UNDIRECTED orientation with NATURAL or REVERSE is not supported. "
            "Select types of one kind with `relationshipTypes`."
        )
