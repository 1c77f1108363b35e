"""Clique counting."""

from __future__ import annotations

from minigds.catalog.view import GraphView
from minigds.errors import LimitError
from minigds.kernels.community.cliques import LARGEST, count_cliques
from minigds.procedures.gds.community.results import thread_count
from minigds.registry.algorithm import algorithm
from minigds.registry.config import StoresProperty
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues
from minigds.values.vectors import Lists, Primitives


def _memory(size: Size, config: StoresProperty) -> int:
    threads, slots = thread_count(config), min(size.relationships // 2, LARGEST * size.nodes)
    return (48 + 4 * threads) * size.nodes + 2 * size.relationships + 8 * (threads + 1) * slots


@algorithm(
    "gds.cliqueCounting",
    StoresProperty,
    stream="nodeId: Integer, counts: List of Integer",
    summary="pre, compute, millis, nodePropertiesWritten, globalCount: List of Integer, "
    "configuration",
    requires_undirected=True,
    memory=_memory,
)
def clique_counting(graph: GraphView, config: StoresProperty) -> NodeValues:
    """Count the cliques of each size that each node is in: sets of nodes that are all neighbours.

    The lists start with size 3, and end with the largest size that occurs. Cliques inside larger
    ones count too. Parallel relationships and self-loops add none. A count that does not fit an
    integer, as with any clique of 67 nodes, is an error.
    """
    csr = graph.csr()
    try:
        offsets, counts, totals = count_cliques(csr.offsets, csr.targets, graph.workers)
    except OverflowError:
        raise LimitError(
            "The graph has more cliques of one size than a 64-bit integer can count. Leave out "
            "its densest part, which gds.kcore finds, or use gds.triangleCount."
        ) from None
    return NodeValues(
        {"counts": Lists(offsets, Primitives(counts))}, summary={"globalCount": totals}
    )
