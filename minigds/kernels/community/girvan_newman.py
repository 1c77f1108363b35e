"""Girvan and Newman's method: split a graph by removing the edges that most shortest paths use.

Papers: Girvan and Newman, "Community Structure in Social and Biological Networks", 2002; for
weights, Newman, "Analysis of Weighted Networks", 2004.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minigds.kernels.centrality.betweenness import betweenness
from minigds.kernels.community.partitions import modularity, volumes_of
from minigds.kernels.community.weak_components import weak_components
from minigds.kernels.runtime.jit import Array
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency, build_adjacency, sources_of

_TIED = 1 - 1e-9
_NEVER = np.iinfo(np.int64).max


class Splits(NamedTuple):
    """Level 0 is the graph's components. A community is named by its lowest node."""

    parents: Array  # the community that each node was in until it came to name its own
    births: Array  # the level at which it did
    modularities: list[float]

    def labels(self, level: int) -> Array:
        labels: Array = np.where(self.births > level, self.parents, np.arange(len(self.parents)))
        while ((above := labels[labels]) != labels).any():
            labels = above
        return labels


class _Part:
    """Some nodes, with all the edges between them, removed or not, and numbered from 0 again."""

    def __init__(
        self, nodes: Array, ends: Array, weights: Array, present: Array, workers: Workers
    ) -> None:
        self.nodes, self.ends, self.weights, self.present = nodes, ends, weights, present
        self._workers = workers
        self._offsets, self._targets, order = build_adjacency(
            len(nodes), ends.ravel(), ends[::-1].ravel(), workers
        )
        self._edges = order.astype(np.int64) % max(len(weights), 1)
        self.scores: Array = np.empty(0)

    def _remaining(self) -> tuple[Array, Array, Array]:
        indexes = np.flatnonzero(self.present[self._edges])
        return indexes.searchsorted(self._offsets), self._targets[indexes], self._edges[indexes]

    def rescore(self) -> float:
        """Gives the highest score."""
        offsets, targets, edges = self._remaining()
        sources = np.arange(len(self.nodes))
        both_ways = betweenness(
            Adjacency(offsets, targets), sources, self._workers, of_relationships=True
        )
        self.scores = np.bincount(edges, both_ways, len(self.weights))
        with np.errstate(divide="ignore", over="ignore"):
            np.divide(self.scores, self.weights, out=self.scores, where=self.present)
        return float(self.scores.max())

    def components(self) -> Array:
        offsets, targets, _ = self._remaining()
        return weak_components(offsets, targets, self._workers)

    def pieces(self, labels: Array) -> Iterator[_Part]:
        """One for each label that several nodes have."""
        members = np.argsort(labels, kind="stable")
        inner = np.flatnonzero(labels[self.ends[0]] == labels[self.ends[1]])
        inner = inner[np.argsort(labels[self.ends[0, inner]], kind="stable")]
        names = np.flatnonzero(np.bincount(labels) > 1)
        node_spans = labels[members].searchsorted([names, names + 1]).T
        edge_spans = labels[self.ends[0, inner]].searchsorted([names, names + 1]).T
        for node_span, edge_span in zip(node_spans, edge_spans, strict=True):
            nodes, edges = members[slice(*node_span)], inner[slice(*edge_span)]
            ends = nodes.searchsorted(self.ends[:, edges])
            yield _Part(
                self.nodes[nodes], ends, self.weights[edges], self.present[edges], self._workers
            )


class _Search:
    def __init__(self, network: Adjacency, workers: Workers) -> None:
        count, targets = network.node_count, network.targets
        sources = sources_of(network.offsets).astype(np.int64)
        weights = network.weights if len(network.weights) else np.ones(len(targets))
        upward = sources < targets
        ends = np.array([sources[upward], targets[upward]])
        self.edge_count, self.removed, self.community_count = ends.shape[1], 0, 0
        self.splits = Splits(np.zeros(count, np.int64), np.full(count, _NEVER), [])
        self._volumes, self._community_volumes = volumes_of(network, workers), np.zeros(count)
        self._inner = self._total = float(weights.sum())
        self._queue: list[tuple[float, int, _Part]] = []
        self._tie_breakers = itertools.count()
        whole = _Part(
            np.arange(count), ends, weights[upward], np.ones(ends.shape[1], bool), workers
        )
        self._unscored = self._split(whole, whole.components())
        self._end_level()

    def step(self) -> None:
        """Remove the edges of highest score. Only the parts that last changed are scored again."""
        for part in self._unscored:
            heapq.heappush(self._queue, (-part.rescore(), next(self._tie_breakers), part))
        self._unscored, before = [], self.community_count
        bar = -self._queue[0][0] * _TIED
        while self._queue and -self._queue[0][0] >= bar:
            part = heapq.heappop(self._queue)[2]
            removed = part.present & (part.scores >= bar)
            part.present &= ~removed
            self.removed += int(np.count_nonzero(removed))
            labels = part.components()
            self._unscored += self._split(part, labels) if labels.any() else [part]
        if self.community_count > before:
            self._end_level()

    def _split(self, part: _Part, labels: Array) -> list[_Part]:
        parents, births, modularities = self.splits
        firsts = np.flatnonzero(labels == np.arange(len(labels)))
        names = part.nodes[firsts]
        born = names[births[names] == _NEVER]
        births[born] = len(modularities)
        followers = births[part.nodes] == _NEVER
        parents[part.nodes[followers]] = part.nodes[labels[followers]]
        self.community_count += len(born)
        self._community_volumes[names] = np.bincount(labels, self._volumes[part.nodes])[firsts]
        self._inner -= 2 * float(part.weights[labels[part.ends[0]] != labels[part.ends[1]]].sum())
        return list(part.pieces(labels))

    def _end_level(self) -> None:
        score = modularity(self._inner, self._community_volumes, self._total)
        self.splits.modularities.append(score)


def girvan_newman(network: Adjacency, enough: int, workers: Workers) -> Splits:
    """Split a symmetric graph until it has enough communities, or no edge is left.

    An edge's score is its betweenness by hops over its weight. Cost: O(n m^2) at worst.
    """
    edge_count = len(network.targets)
    workers.expect(network.node_count * edge_count**2 / 16)
    search = _Search(network, workers)
    while search.removed < search.edge_count and search.community_count < enough:
        workers.progress(search.removed / search.edge_count)
        search.step()
    return search.splits
