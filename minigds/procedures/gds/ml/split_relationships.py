"""Splitting relationships into a holdout set, with negative samples, and the rest."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from minigds.catalog.projection import Projection, RelationshipSet
from minigds.catalog.view import GraphView, selected
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.ml.edge_split import hold_out, unlinked_pairs
from minigds.kernels.structures.randomness import seed_or_default
from minigds.procedures.gds.similarity.results import node_mask
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, Weighted, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import Outcome
from minigds.registry.procedure import catalog_of
from minigds.values.arrays import Array, Mask


class SplitConfig(Weighted):
    holdout_fraction: float = option(REQUIRED, "The share of pairs to hold out.", above=0.0)
    negative_sampling_ratio: float = option(
        REQUIRED, "The negative samples for each pair that is held out.", min=0.0
    )
    holdout_relationship_type: str = option(REQUIRED, "The type to add for the holdout set.")
    remaining_relationship_type: str = option(REQUIRED, "The type to add for the rest.")
    node_labels: list[str] = option(["*"], "Replaced by the next two keys.", modes=[])
    source_node_labels: list[str] = option(["*"], "Use only the pairs that start at these.")
    target_node_labels: list[str] = option(["*"], "Use only the pairs that end at these.")
    non_negative_relationship_types: list[str] = option(
        [], "Further types whose pairs are never negative samples."
    )
    random_seed: int | None = option(None, "Seeds the split. Unset, it is fixed.")

    def check(self) -> None:
        super().check()
        self.node_labels = ["*"]  # a key that the mode lacks is otherwise None
        if self.holdout_fraction > 1:
            raise ProcedureError("`holdoutFraction` is a share, so it cannot be above 1.")
        if self.holdout_relationship_type == self.remaining_relationship_type:
            raise ProcedureError(
                "`holdoutRelationshipType` and `remainingRelationshipType` must differ."
            )


@dataclass
class _NewTypes(Outcome):
    added: dict[str, RelationshipSet]

    def mutate(self, context: Context, graph: GraphView, config: SplitConfig) -> int:
        for name, added in self.added.items():
            change = functools.partial(Projection.with_relationships, name=name, added=added)
            catalog_of(context).update(graph.projection, change)
        return sum(len(added.csr.targets) for added in self.added.values())


def _memory(size: Size, config: SplitConfig) -> float:
    wanted = size.relationships * config.holdout_fraction * config.negative_sampling_ratio
    return 20 * size.nodes + 50 * size.relationships + 80 * min(size.nodes**2, wanted)


@algorithm(
    "gds.splitRelationships",
    SplitConfig,
    summary="pre, compute, millis, relationshipsWritten, configuration",
    modes=("mutate",),
    memory=_memory,
)
def split_relationships(graph: GraphView, config: SplitConfig) -> Outcome:
    """Split the relationships at random, to test a link predictor on those that it has not seen.

    The holdout type is directed. It has the pairs held out, with `label` 1.0, and pairs without a
    relationship, with `label` 0.0: as many as are asked for, or fewer where draws repeat or keep
    missing. The remaining type keeps the orientation and the weight. Each type has a pair once, but
    parallel relationships are drawn one by one, so aggregate them first to keep a pair out of both.
    Undirected self-loops, and relationships outside the source and target labels, go into neither.
    A `randomSeed` gives GDS's split.
    """
    names = config.holdout_relationship_type, config.remaining_relationship_type
    for name in names:
        graph.projection.require_new_type(name)
    labels = config.source_node_labels + config.target_node_labels
    is_source = _labelled(graph, config.source_node_labels, "sourceNodeLabels")
    is_target = _labelled(graph, config.target_node_labels, "targetNodeLabels")
    if "*" not in labels:
        kept = is_source | is_target
        graph = GraphView(graph.projection, graph.workers, sorted(set(labels)), graph.types)
        is_source, is_target = is_source[kept], is_target[kept]
    weight, seed = config.relationship_weight_property, seed_or_default(config.random_seed)
    csr = graph.csr(weight, by_type=True)
    sources, targets = csr.sources(), csr.targets
    valid = forwards = is_source[sources] & is_target[targets]
    if graph.undirected:
        valid = (sources < targets) & (forwards | is_source[targets] & is_target[sources])
    indexes = np.flatnonzero(valid)
    ends = np.where(forwards, (sources, targets), (targets, sources))[:, indexes]
    copies = 1 + graph.undirected
    held = graph.workers.run(hold_out, len(indexes), config.holdout_fraction, copies, seed)
    negatives = _negatives(graph, config, is_source, is_target, int(held.sum()), seed)
    marks = {"label": np.repeat([1.0, 0.0], [held.sum(), len(negatives[0])])}
    weights = {weight: csr.weights[indexes[~held]]} if weight and csr.weights is not None else {}
    holdout = _distinct(graph, np.hstack((ends[:, held], negatives)), marks, False)
    remaining = _distinct(graph, ends[:, ~held], weights, graph.undirected)
    return _NewTypes({names[0]: holdout, names[1]: remaining})


def _distinct(
    graph: GraphView, ends: Array, values: dict[str, Array], undirected: bool
) -> RelationshipSet:
    """The first relationship of each pair."""
    first = np.unique(ends[0].astype(np.int64) * graph.node_count + ends[1], return_index=True)[1]
    sources, targets = map(graph.to_projection, ends[:, first])
    values = {key: column[first] for key, column in values.items()}
    count = graph.projection.node_count
    return RelationshipSet.of(count, sources, targets, values, graph.workers, undirected)


def _labelled(graph: GraphView, labels: list[str], key: str) -> Mask:
    masks = [node_mask(graph, label, key) for label in labels]
    return np.asarray(np.logical_or.reduce([np.zeros(graph.node_count, bool), *masks]))


def _negatives(
    graph: GraphView, config: SplitConfig, is_source: Mask, is_target: Mask, held: int, seed: int
) -> tuple[Array, Array]:
    projection, key = graph.projection, "nonNegativeRelationshipTypes"
    further = selected(config.non_negative_relationship_types, projection.relationships, key)
    types = sorted({*graph.types, *further})
    csr = GraphView(projection, graph.workers, graph.labels, types).csr()
    wanted = int(min(held * config.negative_sampling_ratio, 2**62)) if held else 0
    graph.workers.expect(10 * min(wanted, graph.node_count**2))
    sources = np.flatnonzero(is_source)
    return graph.workers.run(
        unlinked_pairs, csr.offsets, csr.targets, sources, is_target, wanted, seed
    )
