"""Label propagation."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.kernels.community.label_propagation import propagate_labels
from minigds.procedures.gds.community.results import (
    COMMUNITY_COLUMNS,
    Consecutive,
    MinCommunitySize,
    Seeded,
    communities,
    seeds_of,
)
from minigds.procedures.gds.features import node_numbers
from minigds.registry.algorithm import USUAL_TAIL, algorithm
from minigds.registry.config import Weighted, option
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import Array


class LabelPropagationConfig(Weighted, Seeded, Consecutive, MinCommunitySize):
    max_iterations: int = option(10, "The most passes over the nodes.", min=1)
    node_weight_property: str | None = option(None, "Multiplies the votes for a node's label.")


def _first_labels(graph: GraphView, config: Seeded) -> tuple[Array, Array]:
    """The labels that nodes start with, ascending, and the index of each node's among them."""
    seeds = seeds_of(graph, config)
    labels = graph.node_ids if seeds is None else seeds.filled(graph.node_ids)
    if (labels[1:] > labels[:-1]).all():
        return labels, np.arange(len(labels), dtype=np.uint32)
    return np.unique(labels, return_inverse=True)


@algorithm(
    "gds.labelPropagation",
    LabelPropagationConfig,
    stream="nodeId: Integer, communityId: Integer",
    summary=f"ranIterations: Integer, didConverge: Boolean, {COMMUNITY_COLUMNS}, {USUAL_TAIL}",
    memory=lambda size, config: (
        (40 if config.seed_property else 24) * size.nodes
        + (12 * size.relationships if config.node_weight_property else 0)
    ),
)
def label_propagation(graph: GraphView, config: LabelPropagationConfig) -> NodeValues:
    """Let each node take the label that is heaviest among its neighbours, until none changes.

    A node starts with its seed, or else its id, counted past the largest seed. Each outgoing
    relationship votes for its target's label, with its weight times the target's node weight.
    Ties go to the smallest label. Nodes are visited by position, on one thread.
    """
    csr = graph.csr(config.relationship_weight_property, by_type=True)
    key = config.node_weight_property
    node_weights = None if key is None else node_numbers(graph, key, "Node weight property")
    names, start = _first_labels(graph, config)
    graph.workers.expect(3 * len(csr.targets))
    labels, passes, converged = propagate_labels(
        csr.adjacency,
        graph.undirected,
        start,
        None if node_weights is None else node_weights.astype(np.float64),
        config.max_iterations,
        graph.workers,
    )
    summary = {"ranIterations": passes, "didConverge": converged}
    return communities(graph, config, names[labels], summary=summary)
