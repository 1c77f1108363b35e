"""Scores that flow along relationships, round by round. Each round costs O(n + m).

Each node pulls from those that point at it, so threads share no sum.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, helper, in_place_kernel, nodes, prefetch
from minigds.kernels.runtime.workers import Workers, balanced_ranges
from minigds.kernels.structures.adjacency import Adjacency

_CACHED = 1 << 17  # nodes, whose scores stay in the nearest large cache
_AHEAD = 48  # relationships


class Ranking(NamedTuple):
    scores: Array
    rounds: int
    converged: bool


class Inflow:
    """A sparse matrix-vector product: each node sums what its incoming relationships send."""

    def __init__(self, incoming: Adjacency, workers: Workers) -> None:
        offsets, sources, _ = incoming
        self.workers, self._graph = workers, incoming
        # Few and large, as each range makes its thread wait for the interpreter's lock.
        shares = min(workers.threads, len(sources) // 100_000 + 1)
        self._ranges = balanced_ranges(offsets, shares * (len(sources) // 4_000_000 + 1))

    def __call__(self, sent: Array, received: Array) -> Array:
        self.workers.map(_pull, self._ranges, self._graph, sent, received)
        return received

    def pass_on(
        self, sent: Array, scores: Array, shares: Array, tolerance: float, resent: Array
    ) -> bool:
        """One round of PageRank in one pass. Says whether any node still sends."""
        state = sent, scores, shares, tolerance, resent
        return any(self.workers.map(_pass_on, self._ranges, self._graph, state))


@helper
def _inflow(graph: Adjacency, sent: Array, node: Any) -> float:
    offsets, sources, weights = graph
    total, last = 0.0, np.uint64(max(len(sources) - 1, 0))
    for edge in edges(offsets, node):
        if len(sent) > _CACHED:
            prefetch(sent, sources[min(np.uint64(edge) + np.uint64(_AHEAD), last)])
        total += sent[sources[edge]] * weights[edge] if len(weights) else sent[sources[edge]]
    return total


@in_place_kernel
def _pull(start: int, stop: int, graph: Adjacency, sent: Array, received: Array) -> None:
    for node in nodes(start, stop):
        received[node] = _inflow(graph, sent, node)


@in_place_kernel
def _pass_on(
    start: int, stop: int, graph: Adjacency, state: tuple[Array, Array, Array, float, Array]
) -> bool:
    sent, scores, shares, tolerance, resent = state
    sending = False
    for node in nodes(start, stop):
        increment = _inflow(graph, sent, node)
        scores[node] += increment
        resent[node] = increment * shares[node] if increment > tolerance else 0.0
        sending |= increment > tolerance
    return sending


def page_rank(
    inflow: Inflow, shares: Array, start: Array, max_rounds: int, tolerance: float
) -> Ranking:
    """A node passes on `shares` of its last increment for each unit of weight.

    Paper: Brin and Page, "The Anatomy of a Large-Scale Hypertextual Web Search Engine", 1998.
    """
    scores, sent, resent = start.copy(), start * shares, np.empty(len(start))
    for round_ in range(1, max_rounds):
        inflow.workers.progress(round_ / max_rounds)
        if not inflow.pass_on(sent, scores, shares, tolerance, resent):
            return Ranking(scores, round_, True)
        sent, resent = resent, sent
    return Ranking(scores, max_rounds, False)


def _unit(vector: Array) -> Array:
    return vector / (math.sqrt(np.square(vector).sum()) or 1.0)


def eigenvector(
    inflow: Inflow, shares: Array, start: Array, max_rounds: int, tolerance: float
) -> Ranking:
    grown, scores = start, _unit(start)
    for round_ in range(1, max_rounds):
        inflow.workers.progress(round_ / max_rounds)
        grown = inflow(grown * shares, np.empty(len(start)))
        grown += scores
        before, scores = scores, _unit(grown)
        # What is sent is not normalised, so it can grow without end; its direction is what counts.
        if np.abs(grown).max() > 1e100:
            grown *= 2.0**-200
        if np.abs(scores - before).max() <= tolerance:
            return Ranking(scores, round_, True)
    return Ranking(scores, max_rounds, False)


def hits(inflow: Inflow, outflow: Inflow, node_count: int, rounds: int) -> tuple[Array, Array]:
    """Authorities and hubs, as Kleinberg defined them in 1999."""
    authorities, hubs = np.ones(node_count), np.ones(node_count)
    for round_ in range(rounds):
        inflow.workers.progress(round_ / rounds)
        authorities = _unit(inflow(hubs, authorities))
        hubs = _unit(outflow(authorities, hubs))
    return authorities, hubs
