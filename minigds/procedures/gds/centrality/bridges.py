"""The relationships and nodes that hold a component together."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.kernels.centrality import biconnectivity
from minigds.registry.algorithm import algorithm
from minigds.registry.config import AlgorithmConfig, StoresProperty
from minigds.registry.outcomes import NodeValues, Table
from minigds.values.vectors import Maps, Primitives, Vector


@algorithm(
    "gds.bridges",
    AlgorithmConfig,
    stream="from: Integer, to: Integer, remainingSizes: List of Integer",
    modes=("stream",),
    requires_undirected=True,
    memory=lambda size, config: 44 * size.nodes,
)
def bridges(graph: GraphView, config: AlgorithmConfig) -> Table:
    """Find the relationships whose removal splits a component, and the size of each end's side."""
    csr = graph.csr(by_type=True)
    starts, ends, sides = biconnectivity.bridges(csr.offsets, csr.targets, graph.workers)
    columns = {"from": graph.node_ids[starts], "to": graph.node_ids[ends], "remainingSizes": sides}
    return Table([(len(starts), columns)])


@algorithm(
    "gds.articulationPoints",
    StoresProperty,
    stream="nodeId: Integer, resultingComponents: Map",
    summary="articulationPointCount: Integer, nodePropertiesWritten, millis, compute, "
    "configuration",
    requires_undirected=True,
    memory=lambda size, config: 56 * size.nodes,
)
def articulation_points(graph: GraphView, config: StoresProperty) -> NodeValues:
    """Find the nodes whose removal splits a component, and the number and sizes of the pieces.

    The stream has only those nodes. Mutate and write store 1 for them, and 0 for the others.
    """
    csr = graph.csr(by_type=True)
    counts, least, most = biconnectivity.pieces(csr.offsets, csr.targets, graph.workers)
    splits = counts > 1
    fields: dict[str, Vector] = {
        "count": Primitives(counts),
        "max": Primitives(most),
        "min": Primitives(least),
    }
    return NodeValues(
        {"resultingComponents": Maps(fields, graph.node_count)},
        stored=splits.astype(np.int64),
        shown=splits if config.mode == "stream" else None,
        summary={"articulationPointCount": int(splits.sum())},
    )
