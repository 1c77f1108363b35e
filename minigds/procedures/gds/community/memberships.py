"""Reading a node property as communities, which overlap where its values are lists."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.community.inner_weights import inner_weights
from minigds.procedures.gds.community.results import dense
from minigds.values.arrays import Array, offsets_of, owners
from minigds.values.vectors import Lists, Primitives, Vector


@dataclass(frozen=True)
class Memberships:
    """Pairs of a node and a community, in ascending order. A community is an index in `labels`."""

    node_count: int
    nodes: Array
    communities: Array
    labels: Array  # ascending

    @classmethod
    def of(cls, values: Vector, key: str) -> Memberships:
        """A node whose value is missing is in no community."""
        values, node_count = values.typed(), len(values)
        nodes = np.flatnonzero(values.present())
        if len(nodes) < node_count:
            values = values.gather(nodes).typed()
        lists = values if isinstance(values, Lists) else None
        if lists is not None:
            nodes, values = nodes[owners(lists.lengths())], lists.items.typed()
        labels, communities = _numbered(_integers(values, key))
        if lists is not None and len(labels):
            nodes, communities = np.divmod(
                np.unique(nodes * len(labels) + communities), len(labels)
            )
        return cls(node_count, nodes, communities, labels)

    @cached_property
    def counts(self) -> Array:
        """How many communities each node is in."""
        return np.bincount(self.nodes, minlength=self.node_count)

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.communities, minlength=len(self.labels))

    def weigh(self, csr: Csr, graph: GraphView) -> Weights:
        inner, leaving, covered = inner_weights(
            csr.adjacency, offsets_of(self.counts), self.communities, graph.workers
        )
        total = len(csr.targets) if csr.weights is None else csr.weights.sum()
        inner, leaving = (
            np.bincount(self.communities, part, len(self.labels)) for part in (inner, leaving)
        )
        return Weights(inner, leaving, covered, float(total))


@dataclass(frozen=True)
class Weights:
    """Sums over stored relationships, so an undirected one counts from both its ends."""

    inner: Array  # by community
    leaving: Array
    covered: float  # inside any community
    total: float

    @property
    def volumes(self) -> Array:
        return np.asarray(self.inner + self.leaving)

    def modularities(self) -> Array:
        """0 where there is no weight at all."""
        total = self.total or np.inf
        return np.asarray(self.inner / total - (self.volumes / total) ** 2)


def partition_of(graph: GraphView, key: str, complete: bool) -> Memberships:
    values = graph.node_property(key, "Community property", complete).typed()
    if isinstance(values, Lists):
        raise ProcedureError(
            f"The community property `{key}` must hold one integer per node, but holds lists. "
            "Score overlapping communities with minigds.communityQuality."
        )
    return Memberships.of(values, key)


def _integers(values: Vector, key: str) -> Array:
    if not len(values):
        return np.empty(0, np.int64)
    if isinstance(values, Primitives) and values.present().all():
        with np.errstate(invalid="ignore"):
            integers = values.raw.astype(np.int64, copy=False)
        if values.kind == "i" or (integers == values.raw).all():
            return integers
    raise ProcedureError(
        f"The community property `{key}` must hold integers. Convert it with toInteger(), and "
        "project it again."
    )


def _numbered(labels: Array) -> tuple[Array, Array]:
    """`np.unique` with its inverse, without a sort where the labels are small."""
    slots = dense(labels)
    used = np.bincount(slots) > 0
    numbers = (used.cumsum() - 1)[slots]
    distinct = np.empty(np.count_nonzero(used), np.int64)
    distinct[numbers] = labels
    return distinct, numbers
