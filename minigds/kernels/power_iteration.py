"""Scores that flow along relationships, round by round. Each round costs O(n + m).

Each node pulls from those that point at it, so threads share no sum.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.runtime import (
    Array,
    Workers,
    balanced_ranges,
    edges,
    helper,
    in_place_kernel,
    nodes,
    prefetch,
    widened,
)

_BLOCK = 1024  # nodes, whose relationships stay in the cache
_LONG = 64  # relationships, beside which one mispredicted branch costs little


class Ranking(NamedTuple):
    scores: Array
    rounds: int
    converged: bool


class Inflow:
    """Multiplies by a graph, which is given as each node's incoming relationships."""

    def __init__(
        self, offsets: Array, sources: Array, weights: Array | None, workers: Workers
    ) -> None:
        self.workers = workers
        order = np.empty(len(offsets) - 1, np.uint32)
        workers.run(_order_by_degree, offsets, order, np.empty(_LONG + 2, np.int64))
        self._graph = order, offsets, sources, np.empty(0) if weights is None else weights
        # Few and large, as each range makes its thread wait for the interpreter's lock.
        shares = min(workers.threads, len(sources) // 100_000 + 1)
        self._ranges = balanced_ranges(offsets, shares * (len(sources) // 4_000_000 + 1))

    def __call__(self, sent: Array, received: Array) -> Array:
        self.workers.map(_pull, self._ranges, *self._graph, sent, received)
        return received

    def pass_on(
        self, sent: Array, scores: Array, shares: Array, tolerance: float, resent: Array
    ) -> bool:
        """One round of PageRank in one pass. Says whether any node still sends."""
        state = sent, scores, shares, tolerance, resent
        return any(self.workers.map(_pass_on, self._ranges, *self._graph, *state))


@in_place_kernel
def _order_by_degree(offsets: Array, order: Array, starts: Array) -> None:
    """Sort each block of nodes, so that the processor can foresee where each one's loop ends."""
    for first in range(0, len(order), _BLOCK):
        last = min(first + _BLOCK, len(order))
        for degree in range(len(starts)):
            starts[degree] = 0
        for node in nodes(first, last):
            starts[min(widened(len(edges(offsets, node))), _LONG) + 1] += 1
        for degree in range(_LONG):
            starts[degree + 1] += starts[degree]
        for node in nodes(first, last):
            degree = min(widened(len(edges(offsets, node))), _LONG)
            order[first + starts[degree]] = node
            starts[degree] += 1


@helper
def _inflow(
    order: Array, offsets: Array, sources: Array, weights: Array, sent: Array, place: Any
) -> float:
    node, soon = order[place], offsets[order[np.uint64(min(widened(place) + 8, len(order) - 1))]]
    prefetch(sources, soon)
    prefetch(sources, soon + 16)
    if len(weights):
        prefetch(weights, soon)
        prefetch(weights, soon + 8)
    total = 0.0
    if len(weights):
        for edge in edges(offsets, node):
            total += sent[sources[edge]] * weights[edge]
    else:
        for edge in edges(offsets, node):
            total += sent[sources[edge]]
    return total


@in_place_kernel
def _pull(
    start: int,
    stop: int,
    order: Array,
    offsets: Array,
    sources: Array,
    weights: Array,
    sent: Array,
    received: Array,
) -> None:
    for place in nodes(start, stop):
        received[order[place]] = _inflow(order, offsets, sources, weights, sent, place)


@in_place_kernel
def _pass_on(
    start: int,
    stop: int,
    order: Array,
    offsets: Array,
    sources: Array,
    weights: Array,
    sent: Array,
    scores: Array,
    shares: Array,
    tolerance: float,
    resent: Array,
) -> bool:
    sending = False
    for place in nodes(start, stop):
        node, increment = order[place], _inflow(order, offsets, sources, weights, sent, place)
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
