"""Speaker-listener label propagation."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.kernels.community.speaker_listener import frequent_labels, speaker_listener
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, Weighted, option
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import offsets_of
from minigds.values.vectors import Lists, Maps, Primitives

_KEY = "communityIds"


class SllpaConfig(Weighted):
    max_iterations: int = option(REQUIRED, "How many labels each node collects.", min=0)
    min_association_strength: float = option(
        0.2, "A node keeps the labels that fill more than this share of its memory."
    )
    partitioning: str = option(
        "RANGE", "Has no effect: work is split by degree.", values=["RANGE", "DEGREE", "AUTO"]
    )
    mutate_prefix: str = option(
        "", f"Mutate mode adds the property of this name plus `{_KEY}`.", key="mutateProperty"
    )
    write_prefix: str = option(
        "", f"Write mode writes the property of this name plus `{_KEY}`.", key="writeProperty"
    )
    write_concurrency: int = option(
        None, "Has no effect: a write is one transaction.", default_from="concurrency", min=1
    )

    @property
    def mutate_property(self) -> str:
        return self.mutate_prefix + _KEY

    @property
    def write_property(self) -> str:
        return self.write_prefix + _KEY


@algorithm(
    "gds.sllpa",
    SllpaConfig,
    stream="nodeId: Integer, values: Map",
    summary="ranIterations: Integer, didConverge: Boolean, pre, compute, millis, "
    "nodePropertiesWritten, configuration",
    memory=lambda size, config: (10 * config.max_iterations + 48) * size.nodes,
)
def sllpa(graph: GraphView, config: SllpaConfig) -> NodeValues:
    """Find overlapping communities by passing labels along the relationships.

    Each node remembers its own position first. In every further iteration it says one label from
    its memory at random, and remembers the one that it hears most, by weight, over its incoming
    relationships; if it hears none, the one that it said. `values.communityIds` lists the labels
    that fill more than `minAssociationStrength` of its memory. The random seed is fixed, and all
    iterations run, so `didConverge` is false.
    """
    csr = graph.csr(config.relationship_weight_property, "in", negative_weights=False)
    rounds = config.max_iterations
    memory = speaker_listener(csr.adjacency, rounds, graph.workers)
    counts, labels = frequent_labels(memory, config.min_association_strength)
    lists = Lists(offsets_of(counts), Primitives(labels.astype(np.int64)))
    return NodeValues(
        {"values": Maps({_KEY: lists}, graph.node_count)},
        stored=lists,
        summary={"ranIterations": rounds, "didConverge": False},
    )
