"""K-1 colouring."""

from __future__ import annotations

from minigds.catalog.view import GraphView
from minigds.kernels.colouring import greedy_colours
from minigds.procedures.algorithm import algorithm
from minigds.procedures.communities import MinCommunitySize, communities
from minigds.procedures.config import option
from minigds.procedures.outcomes import NodeValues


class ColouringConfig(MinCommunitySize):
    max_iterations: int = option(10, "Has no effect: one pass leaves no conflict.", min=1)
    batch_size: int = option(10_000, "Has no effect: the nodes are coloured in one batch.")


@algorithm(
    "gds.k1coloring",
    ColouringConfig,
    stream="nodeId: Integer, color: Integer",
    summary="pre, compute, millis, nodeCount: Integer, colorCount: Integer, "
    "ranIterations: Integer, didConverge: Boolean, configuration",
    memory=lambda size, config: (
        14 * size.nodes + (0 if size.graph and size.graph.undirected else 32 * size.relationships)
    ),
)
def k1_colouring(graph: GraphView, config: ColouringConfig) -> NodeValues:
    """Colour the nodes so that no two neighbours, in either direction, have the same colour.

    By position, each node takes the lowest colour that no coloured neighbour has. That need not
    give the fewest colours possible.
    """
    csr = graph.csr(direction="out" if graph.undirected else "both")
    colours = graph.workers.run(greedy_colours, csr.offsets, csr.targets)
    summary = {"nodeCount": graph.node_count, "ranIterations": 1, "didConverge": True}
    return communities(graph, config, colours, noun="color", column="color", summary=summary)
