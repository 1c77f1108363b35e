"""k-core decomposition."""

from __future__ import annotations

from minigds.catalog.view import GraphView
from minigds.kernels.community.core_numbers import core_numbers
from minigds.registry.algorithm import algorithm
from minigds.registry.config import StoresProperty
from minigds.registry.outcomes import NodeValues


@algorithm(
    "gds.kcore",
    StoresProperty,
    stream="nodeId: Integer, coreValue: Integer",
    summary="nodePropertiesWritten, degeneracy: Integer, pre, compute, post, millis, configuration",
    memory=lambda size, config: 20 * size.nodes,
    requires_undirected=True,
)
def kcore(graph: GraphView, config: StoresProperty) -> NodeValues:
    """Give each node the largest k for which it is in a subgraph whose degrees are all k or more.

    Parallel relationships and self-loops count towards the degree. `degeneracy` is the largest k.
    """
    csr = graph.csr()
    cores = graph.workers.run(core_numbers, csr.offsets, csr.targets)
    return NodeValues({"coreValue": cores}, summary={"degeneracy": lambda: int(cores.max())})
