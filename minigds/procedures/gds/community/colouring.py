"""K-1 colouring."""

from __future__ import annotations

from minigds.catalog.view import GraphView
from minigds.kernels.community.colouring import greedy_colours
from minigds.procedures.gds.community.results import MinCommunitySize, communities
from minigds.registry.algorithm import algorithm
from minigds.registry.config import option
from minigds.registry.outcomes import NodeValues


class ColouringConfig(MinCommunitySize):
    max_iterations: int = option(10, "The most rounds of colouring and repair.", min=1)
    batch_size: int = option(10_000, "Has no effect: the nodes are coloured in one batch.")


@algorithm(
    "gds.k1coloring",
    ColouringConfig,
    stream="nodeId: Integer, color: Integer",
    summary="pre, compute, millis, nodeCount: Integer, colorCount: Integer, "
    "ranIterations: Integer, didConverge: Boolean, configuration",
    memory=lambda size, config: 18 * size.nodes,
)
def k1_colouring(graph: GraphView, config: ColouringConfig) -> NodeValues:
    """Colour the nodes so that none has the colour of a node that it points to.

    In a round each node, by position, takes the lowest colour that none of its targets has. The
    nodes that still share a colour with a target go again in the next. An undirected graph needs
    one round; a directed one may keep conflicts, even if `didConverge`, which only says that
    fewer than `maxIterations` rounds ran. The colours need not be the fewest possible.
    """
    csr, limit = graph.csr(by_type=True), config.max_iterations
    colours, rounds = greedy_colours(
        csr.offsets, csr.targets, graph.undirected, limit, graph.workers
    )
    summary = {
        "nodeCount": graph.node_count,
        "ranIterations": rounds,
        "didConverge": rounds < limit,
    }
    return communities(graph, config, colours, noun="color", column="color", summary=summary)
