"""Adjacency lists in compressed sparse rows, the form that kernels read."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from minigds.kernels.catalog.subgraph import induce
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency, sort_relationships, sources_of
from minigds.values.arrays import Array, Mask, offsets_of


@dataclass(frozen=True, slots=True, eq=False)
class Csr:
    """Node `u` points to `targets[offsets[u]:offsets[u + 1]]`. Never changed.

    The targets ascend, except in a `chain` of several graphs.
    """

    offsets: Array  # int64
    targets: Array  # uint32
    weights: Array | None = None  # float64

    @classmethod
    def of(
        cls,
        node_count: int,
        sources: Array,
        targets: Array,
        weights: Array | None,
        workers: Workers,
    ) -> Csr:
        offsets, targets, values = sort_relationships(
            node_count, sources, targets, weights, workers
        )
        return cls(offsets, targets, None if weights is None else values)

    @property
    def node_count(self) -> int:
        return len(self.offsets) - 1

    @property
    def adjacency(self) -> Adjacency:
        return Adjacency(
            self.offsets, self.targets, np.empty(0) if self.weights is None else self.weights
        )

    def degrees(self) -> Array:
        return np.diff(self.offsets)

    def sources(self) -> Array:
        return sources_of(self.offsets)

    def keep(self, kept: Mask) -> Csr:
        weights = None if self.weights is None else self.weights[kept]
        return Csr(offsets_of(kept)[self.offsets], self.targets[kept], weights)

    def among(self, nodes: Mask, workers: Workers, wanted: Mask | None = None) -> Csr:
        """Only the marked nodes, numbered from 0 again, and the wanted relationships."""
        wanted = np.empty(0, bool) if wanted is None else wanted
        offsets, targets, weights = induce(self.adjacency, nodes, wanted, workers)
        return Csr(offsets, targets, None if self.weights is None else weights)

    def reversed(self, workers: Workers) -> Csr:
        return Csr.of(self.node_count, self.targets, self.sources(), self.weights, workers)


def chain(parts: list[Csr], node_count: int, workers: Workers) -> Csr:
    """Like `union`, but each node has its relationships of the first part first, and so on."""
    if len(parts) < 2:
        return union(parts, node_count, workers)
    offsets = sum((part.offsets for part in parts[1:]), parts[0].offsets)
    targets = np.empty(offsets[-1], np.uint32)
    weights = None if parts[0].weights is None else np.empty(len(targets))
    starts = offsets[:-1].copy()
    for part in parts:
        degrees = part.degrees()
        indexes = (starts - part.offsets[:-1]).repeat(degrees) + np.arange(len(part.targets))
        targets[indexes] = part.targets
        if weights is not None:
            weights[indexes] = part.weights
        starts += degrees
    return Csr(offsets, targets, weights)


def union(parts: list[Csr], node_count: int, workers: Workers) -> Csr:
    """All the relationships of several graphs on the same nodes."""
    if len(parts) == 1:
        return parts[0]
    if not parts:
        return Csr(np.zeros(node_count + 1, np.int64), np.empty(0, np.uint32))
    sources = np.concatenate([part.sources() for part in parts])
    targets = np.concatenate([part.targets for part in parts])
    weights = [part.weights for part in parts if part.weights is not None]
    return Csr.of(
        node_count, sources, targets, np.concatenate(weights) if weights else None, workers
    )
