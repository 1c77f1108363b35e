"""Splitting relationships into a holdout set, with negative samples, and the rest."""

from __future__ import annotations

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from minigds.catalog.projection import Projection, RelationshipSet
from minigds.catalog.view import GraphView, selected
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.randomness import random_below, sample_of, seed_key
from minigds.procedures.algorithm import algorithm
from minigds.procedures.config import REQUIRED, Weighted, option
from minigds.procedures.estimates import Size
from minigds.procedures.outcomes import Outcome
from minigds.procedures.registry import catalog_of
from minigds.procedures.similar_pairs import node_mask
from minigds.values.arrays import Array, Mask, sorted_unique


class SplitConfig(Weighted):
    holdout_fraction: float = option(REQUIRED, "The share of pairs to hold out.", above=0.0)
    negative_sampling_ratio: float = option(
        REQUIRED, "The negative samples for each pair that is held out.", min=0.0
    )
    holdout_relationship_type: str = option(REQUIRED, "The type to add for the holdout set.")
    remaining_relationship_type: str = option(REQUIRED, "The type to add for the rest.")
    node_labels: list[str] = option(["*"], "The next two keys take its place.", modes=[])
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


@dataclass
class _Pairing:
    """Codes the pairs from sources to targets as numbers; an undirected pair has one code."""

    is_source: Mask
    is_target: Mask
    undirected: bool

    def allows(self, sources: Array, targets: Array) -> Mask:
        """Whether each pair is one, and is the way round in which it is coded."""
        allowed: Mask = self.is_source[sources] & self.is_target[targets] & (sources != targets)
        if self.undirected:
            allowed &= (sources < targets) | ~(self.is_source[targets] & self.is_target[sources])
        return allowed

    def codes(self, sources: Array, targets: Array) -> Array:
        kept = self.allows(sources, targets)
        return np.asarray(sources[kept].astype(np.int64) * len(self.is_source) + targets[kept])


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

    The holdout type is directed. It has the pairs held out, with `label` 1.0, and as many pairs
    without a relationship as are asked for and exist, with `label` 0.0. The remaining type keeps
    the orientation and the weight. Parallel relationships stay together, and self-loops and
    relationships outside the source and target labels go into neither.
    """
    names = config.holdout_relationship_type, config.remaining_relationship_type
    for name in names:
        graph.projection.require_new_type(name)
    pairing = _Pairing(
        _labelled(graph, config.source_node_labels, "sourceNodeLabels"),
        _labelled(graph, config.target_node_labels, "targetNodeLabels"),
        graph.undirected,
    )
    weight = config.relationship_weight_property
    csr = graph.csr(weight)
    sources = csr.sources()
    codes = pairing.codes(sources, csr.targets)  # ascending
    pairs = sorted_unique(codes)
    held = sample_of(pairs, int(len(pairs) * config.holdout_fraction), seed_key(config.random_seed))
    held.sort()
    stays = ~_among(codes, held)
    weights = {}
    if weight is not None and csr.weights is not None:
        weights[weight] = csr.weights[pairing.allows(sources, csr.targets)][stays]
    negatives = _negatives(graph, config, pairing, pairs, len(held))
    labels = np.repeat([1.0, 0.0], [len(held), len(negatives)])

    def relationships(own: Array, values: dict[str, Array], undirected: bool) -> RelationshipSet:
        starts, ends = map(graph.to_projection, np.divmod(own, graph.node_count))
        count = graph.projection.node_count
        return RelationshipSet.of(count, starts, ends, values, graph.workers, undirected)

    holdout = relationships(np.concatenate((held, negatives)), {"label": labels}, False)
    remaining = relationships(codes[stays], weights, graph.undirected)
    return _NewTypes({names[0]: holdout, names[1]: remaining})


def _labelled(graph: GraphView, labels: list[str], key: str) -> Mask:
    masks = [node_mask(graph, label, key) for label in labels]
    return np.asarray(np.logical_or.reduce([np.zeros(graph.node_count, bool), *masks]))


def _among(codes: Array, ascending: Array) -> Mask:
    return np.asarray(np.append(ascending, -1)[ascending.searchsorted(codes)] == codes)


def _negatives(
    graph: GraphView, config: SplitConfig, pairing: _Pairing, taken: Array, held: int
) -> Array:
    projection, seed = graph.projection, config.random_seed
    key = "nonNegativeRelationshipTypes"
    if types := selected(config.non_negative_relationship_types, projection.relationships, key):
        view = GraphView(projection, graph.workers, graph.labels, types)
        csr = view.csr(direction="both" if pairing.undirected else "out")
        taken = sorted_unique(np.concatenate((taken, pairing.codes(csr.sources(), csr.targets))))
    sources, targets = np.flatnonzero(pairing.is_source), np.flatnonzero(pairing.is_target)
    space = len(sources) * len(targets)
    wanted = int(min(held * config.negative_sampling_ratio, space)) if held else 0
    found = np.empty(0, np.int64)
    crowded = space <= 4 * (wanted + len(taken)) + 4 * len(sources)  # then every pair is tried
    for attempt in itertools.count(2):
        draws = np.arange(space if crowded else int(2.2 * (wanted - len(found))) + 16)
        if not crowded:
            draws = random_below(seed_key(seed, attempt), draws, space)
        rows, columns = np.divmod(draws, max(len(targets), 1))
        codes = np.sort(pairing.codes(sources[rows], targets[columns]))
        found = sorted_unique(np.concatenate((found, codes[~_among(codes, taken)])))
        if crowded or len(found) >= wanted:
            break
    return sample_of(found, wanted, seed_key(seed, 1))
