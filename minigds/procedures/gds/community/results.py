"""What community algorithms share: config keys, seeds, and the way from labels to a result."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.runtime.workers import core_count
from minigds.registry.config import AlgorithmConfig, StoresProperty, option
from minigds.registry.distributions import count_distribution
from minigds.registry.outcomes import Lazy, NodeValues
from minigds.registry.procedure import Row
from minigds.values.arrays import Array, Mask
from minigds.values.types import MAX_INTEGER
from minigds.values.vectors import Constant, Primitives

COMMUNITY_COLUMNS = "communityCount: Integer, communityDistribution: Map"
COMPONENT_COLUMNS = "componentCount: Integer, componentDistribution: Map"
LEVELS_STREAM = "nodeId: Integer, intermediateCommunityIds: List of Integer, communityId: Integer"


class Consecutive(StoresProperty):
    consecutive_ids: bool = option(False, "Number the communities from 0, by first appearance.")

    def check(self) -> None:
        super().check()
        for name in ("seed_property", "include_intermediate_communities"):
            if self.consecutive_ids and getattr(self, name, None):
                raise ProcedureError(
                    f"`{self.options[name].key}` and the `consecutiveIds` option cannot be used at "
                    "the same time. Remove one of them."
                )


class MinCommunitySize(StoresProperty):
    min_size: int | None = option(
        None,
        "Leave out the nodes of smaller communities.",
        key="minCommunitySize",
        modes=["stream", "write"],
        min=1,
    )


class MinComponentSize(StoresProperty):
    min_size: int | None = option(
        None,
        "Leave out the nodes of smaller components.",
        key="minComponentSize",
        modes=["stream", "write"],
    )


class Seeded(StoresProperty):
    seed_property: str | None = option(None, "An integer node property with the first labels.")


class Levels(StoresProperty):
    include_intermediate_communities: bool = option(
        False, "Give each node's community at every level, and store that list for every node."
    )


class Seeds(NamedTuple):
    values: Array  # int64; meaningless where a node has none
    present: Mask

    def filled(self, fresh: Array) -> Array:
        """The seeds, and for a node without one, its `fresh` number counted past the largest."""
        largest = int(self.values[self.present].max()) if self.present.any() else -1
        labels = self.values.copy()
        labels[~self.present] = labels_above(largest, fresh[~self.present])
        return labels


def labels_above(largest: int, numbers: Array) -> Array:
    """New labels, of which number 0 comes next after the largest."""
    if len(numbers) and largest + 1 + int(numbers.max()) > MAX_INTEGER:
        raise ProcedureError(
            f"The largest seed, {largest}, leaves no labels above it for the communities without "
            "a seed. Use smaller seeds."
        )
    return numbers.astype(np.int64) + 1 + largest


def seeds_of(graph: GraphView, config: Seeded, negative: bool = True) -> Seeds | None:
    """The values of `seedProperty`, if it is set. A negative one is an error unless `negative`."""
    if (key := config.seed_property) is None:
        return None
    column = graph.node_property(key, "Seed property").typed()
    present = column.present()
    if not present.any():
        return Seeds(np.zeros(graph.node_count, np.int64), present)
    if not isinstance(column, Primitives) or column.kind != "i":
        raise ProcedureError(
            f"The seed property `{key}` must hold integers. Convert it with toInteger(), and "
            "project it again."
        )
    values = column.raw.astype(np.int64)
    if not negative and (wrong := present & (values < 0)).any():
        raise ProcedureError(
            f"Seeded values should be non-negative, but node {graph.node_ids[wrong.argmax()]} has "
            f"`{key}` = {values[wrong.argmax()]}. Leave the value out for a node without a seed."
        )
    return Seeds(values, present)


def thread_count(config: AlgorithmConfig) -> int:
    return min(config.concurrency, core_count())


def dense(labels: Array) -> Array:
    """Labels as numbers from 0 to less than their count, with the same order and equalities."""
    if not len(labels) or (labels.min() >= 0 and labels.max() < len(labels)):
        return labels
    return np.unique(labels, return_inverse=True)[1]


def first_members(labels: Array) -> Array:
    """For each node, the lowest position that has its label."""
    slots, firsts = dense(labels), np.full(len(labels), len(labels))
    np.minimum.at(firsts, slots, np.arange(len(labels)))
    return firsts[slots]


def consecutive(labels: Array) -> Array:
    """Labels numbered from 0 in order of first appearance."""
    firsts = first_members(labels)
    ranks: Array = np.cumsum(firsts == np.arange(len(labels))) - 1
    return ranks[firsts]


def communities(
    graph: GraphView,
    config: AlgorithmConfig,
    labels: Array,
    *,
    noun: str = "community",
    column: str | None = None,
    levels: Sequence[Array] = (),
    columns: Mapping[str, Lazy] | None = None,
    summary: Row | None = None,
) -> NodeValues:
    """The result for one integer label per node, under those of the keys above that `config` has.

    The noun names the columns `<noun>Id` (or else `column`), `<noun>Count` and
    `<noun>Distribution`. `levels` holds the labels at each level, for a config with `Levels`.
    `columns` and `summary` are the algorithm's further ones.
    """
    slots = functools.cache(lambda: dense(labels))
    slot_sizes = functools.cache(lambda: np.bincount(slots()))
    intermediate = getattr(config, "include_intermediate_communities", False)
    min_size = (
        None if intermediate and config.mode == "write" else getattr(config, "min_size", None)
    )
    shown = None if min_size is None else slot_sizes()[slots()] >= min_size

    def ids() -> Array:
        if not getattr(config, "consecutive_ids", False):
            return labels.astype(np.int64, copy=False)
        kept = slice(None) if shown is None else shown
        renumbered = np.zeros(len(labels), np.int64)
        renumbered[kept] = consecutive(labels[kept])
        return renumbered

    def by_level() -> Array:
        return np.stack(levels, axis=1, dtype=np.int64)

    return NodeValues(
        {
            column or f"{noun}Id": ids,
            "intermediateCommunityIds": by_level if intermediate else Constant(None, len(labels)),
            **(columns or {}),
        },
        stored=by_level if intermediate else ids,
        shown=shown,
        only_changes=isinstance(config, Seeded) and config.seed_property == config.write_property,
        summary={
            f"{noun}Count": lambda: int(np.count_nonzero(slot_sizes())),
            f"{noun}Distribution": lambda: count_distribution(slot_sizes()[slot_sizes() > 0]),
            **(summary or {}),
        },
    )
