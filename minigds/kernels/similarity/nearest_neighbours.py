"""K nearest neighbours: picks the quickest search that the properties allow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array
from minigds.kernels.runtime.workers import COMPILE_ABOVE, Workers
from minigds.kernels.similarity.feature_similarity import (
    COSINE,
    EUCLIDEAN,
    JACCARD,
    Features,
    rank,
    steps_per_pair,
)
from minigds.kernels.similarity.inverted_file import (
    EXACT_NODES,
    EXACT_SOURCES,
    RECALL,
    SAMPLE,
    VectorSearch,
)
from minigds.kernels.similarity.kd_tree import TREE_WIDTH, KdTree
from minigds.kernels.similarity.neighbour_descent import descend, list_size
from minigds.kernels.similarity.set_similarity import similar_sets
from minigds.kernels.structures.adjacency import Adjacency
from minigds.kernels.structures.randomness import sample_of
from minigds.kernels.structures.top_k import new_top_k

FEW_STEPS = 20_000_000  # comparing every pair takes less time than loading the vector search
_LEAF_PAIRS_PER_PAIR = 1.5  # a k-d tree scores so many pairs in the time that descent scores one
_DESCENT_PAIRS = 20  # a node compares about this many times the square of its list's size
_SCANS_PER_TREE = 200  # about what building a k-d tree costs, in comparisons with every target
_HOLDERS_PER_PAIR = 8  # so many steps through an inverted index cost as much as one comparison


class Neighbours(NamedTuple):
    """A row for each source, best first."""

    scores: Array
    nodes: Array
    pairs: int  # how many were compared
    rounds: int = 1


@dataclass
class NeighbourSearch:
    features: Features
    sources: Array
    targets: Array
    count: int
    max_rounds: int
    random_joins: int
    key: np.uint64
    workers: Workers

    def run(self) -> Neighbours:
        features, pairs = self.features, len(self.sources) * len(self.targets)
        steps = pairs * steps_per_pair(features)
        if steps <= min(FEW_STEPS, COMPILE_ABOVE) or 4 * self.count >= len(self.targets):
            return self._ranked(None, pairs)
        self.workers.expect(steps)
        if (features.metrics == EUCLIDEAN).all() and features.numbers.shape[1] <= TREE_WIDTH:
            return self._by_tree()
        if len(features.metrics) > 1:
            return self._by_descent()
        if features.metrics[0] >= JACCARD:
            return self._by_shared_items()
        if steps <= FEW_STEPS:
            return self._ranked(None, pairs)
        return self._by_products()

    def _rank(self, sources: Array, candidates: Array | None) -> tuple[Array, Array]:
        return rank(self.features, sources, self.targets, self.count, self.workers, candidates)

    def _ranked(self, candidates: Array | None, pairs: int, rounds: int = 1) -> Neighbours:
        return Neighbours(*self._rank(self.sources, candidates), pairs, rounds)

    def _by_products(self) -> Neighbours:
        """Sources that rounding may have misled are searched again, exactly.

        Among many nodes that is left undone for cosines, which it moves by a millionth at most.
        """
        features, unit = self.features, bool(self.features.metrics[0] == COSINE)
        search = VectorSearch(features.numbers, unit, self.key, self.workers)
        candidates = search.candidates(self.sources, self.targets, self.count)
        scores, nodes = self._rank(self.sources, candidates)
        rows = search.imprecise(self.sources, scores[:, -1])
        if not unit and len(rows) > _SCANS_PER_TREE:  # it opens little beyond a source's cluster
            tree = KdTree(features.numbers, features.columns, self.targets, self.workers)
            scores[rows], nodes[rows], _ = tree.nearest(self.sources[rows], self.count)
        elif len(rows) and (not unit or len(self.targets) <= EXACT_NODES):
            scores[rows], nodes[rows] = self._rank(self.sources[rows], None)
        return Neighbours(scores, nodes, search.pairs)

    def _by_tree(self) -> Neighbours:
        """Exact, unless a sample shows that several properties leave too many boxes to open."""
        tree = KdTree(self.features.numbers, self.features.columns, self.targets, self.workers)
        if len(self.features.metrics) > 1 and self._descent_pays():
            sample = sample_of(self.sources, SAMPLE // 8, self.key)
            pairs = tree.nearest(sample, self.count)[2] * len(self.sources) / len(sample)
            if pairs > _LEAF_PAIRS_PER_PAIR * self._descent_pairs():
                return self._by_descent()
        return Neighbours(*tree.nearest(self.sources, self.count))

    def _by_shared_items(self) -> Neighbours:
        """Exact, for one list of integers, unless its items are too common."""
        offsets, items = self.features.item_offsets[0], self.features.items
        node_count, indexes = len(offsets) - 1, np.arange(len(items))
        first = np.ones(len(items) + 1, bool)
        first[1:-1], first[offsets] = items[1:] != items[:-1], True
        repeats = indexes - np.maximum.accumulate(np.where(first[:-1], indexes, 0))
        # The second 7 of a list is an item of its own, which only other second 7s match.
        codes = np.unique(items, return_inverse=True)[1] + repeats * len(items)
        _, codes, holders = np.unique(codes, return_inverse=True, return_counts=True)
        steps = np.square(holders, dtype=float).sum() * len(self.sources) / node_count
        if self._descent_pairs() * _HOLDERS_PER_PAIR < steps and self._descent_pays():
            return self._by_descent()
        offsets = np.pad(offsets, (0, max(len(holders) - node_count, 0)), "edge")
        is_target = np.zeros(len(offsets) - 1, bool)
        is_target[self.targets] = True
        metric = "JACCARD" if self.features.metrics[0] == JACCARD else "OVERLAP"
        sets = Adjacency(offsets, codes.astype(np.uint32), np.empty(0))
        scores, nodes = new_top_k(len(self.sources), self.count)
        for sources, targets, found in similar_sets(
            sets, self.sources, is_target, metric, self.count, 0.0, self.workers, stable=True
        ):
            where = self.sources.searchsorted(sources), np.arange(len(sources)) % self.count
            scores[where], nodes[where] = found, targets
        return Neighbours(scores, nodes, int(min(steps, len(self.sources) * len(self.targets))))

    def _descent_pairs(self) -> int:
        nodes = max(len(self.sources), len(self.targets))
        return nodes * _DESCENT_PAIRS * list_size(self.count) ** 2

    def _descent_pays(self) -> bool:
        pairs = len(self.sources) * len(self.targets)
        return len(self.sources) > EXACT_SOURCES and self._descent_pairs() < pairs

    def _by_descent(self) -> Neighbours:
        """Rounds until a sample shows enough recall. If they stall first, the exact search."""
        pairs, number = 0, 0
        if self._descent_pays():
            sample = sample_of(self.sources, SAMPLE * max(10 // self.count, 1), self.key)
            thresholds = self._rank(sample, None)[0][:, -1:]
            joins = min(self.random_joins, len(self.targets))
            rounds = descend(
                self.features, self.sources, self.targets, self.count, joins, self.key, self.workers
            )
            for number, (candidates, changes, compared) in enumerate(rounds, 1):
                pairs += compared
                recall = float((self._rank(sample, candidates[sample])[0] >= thresholds).mean())
                self.workers.progress(recall)
                if recall >= RECALL:
                    return self._ranked(candidates[self.sources], pairs, number)
                if number == self.max_rounds or changes * 2000 < len(self.sources) * self.count:
                    break
        return self._ranked(None, pairs + len(self.sources) * len(self.targets), max(number, 1))
