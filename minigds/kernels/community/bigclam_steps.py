"""The steps that fit affiliation models, several side by side: one row of each array per model.

Nodes u and v are joined with probability 1 - exp(-rate), where the rate is the dot product of
their strengths plus a background. Strengths are sparse: node u has `counts[u]` of them, from
index `slots[u]` of `groups` and `strengths`. A model does not see the edges of its own fold.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, helper, kernel

_LEAST_EDGES = 0.1  # a falling strength that explains fewer edges than this becomes 0
_ENTRY_EDGES = 0.5  # the most edges that a new strength is sized to explain
_TINY = 1e-9
_SMOOTHING = 0.05  # the share of held-out edges that no model is expected to foresee


class Fits(NamedTuple):
    offsets: Array
    targets: Array
    folds: Array  # by edge
    slots: Array
    counts: Array  # this and the rest by model
    groups: Array
    strengths: Array
    backgrounds: Array


@kernel
def seed(start: int, stop: int, fits: Fits, orders: Array, group_counts: Array) -> None:
    """Make a group of each of the first nodes in order, with its neighbours.

    Nodes that are in no group yet go first, which spreads the groups over the graph.
    """
    offsets, targets, folds, slots = fits.offsets, fits.targets, fits.folds, fits.slots
    for model in range(start, stop):
        counts, groups, strengths = fits.counts[model], fits.groups[model], fits.strengths[model]
        used, group = np.zeros(len(counts), np.bool_), 0
        for sweep in range(2):
            for node in orders[model]:
                if group == group_counts[model] or used[node] or (sweep == 0 and counts[node] > 0):
                    continue
                used[node] = True
                _join(node, group, slots, counts, groups, strengths)
                for edge in edges(offsets, node):
                    if folds[edge] != model:
                        _join(targets[edge], group, slots, counts, groups, strengths)
                group += 1


@helper
def _join(
    node: int, group: int, slots: Array, counts: Array, groups: Array, strengths: Array
) -> None:
    index = slots[node] + counts[node]
    if index < slots[np.int64(node) + 1]:
        groups[index], strengths[index] = group, 0.5
        counts[node] += 1


@helper
def _entries(slots: Array, counts: Array, node: int) -> range:
    return range(np.uint64(slots[node]), np.uint64(slots[node] + counts[node]))


@helper
def _totals(slots: Array, counts: Array, groups: Array, strengths: Array, size: int) -> Array:
    totals = np.zeros(size)
    for node in range(len(counts)):
        for index in _entries(slots, counts, node):
            totals[groups[index]] += strengths[index]
    return totals


@kernel
def improve(start: int, stop: int, fits: Fits, alive: Array, cancelled: Array) -> None:
    """A round of expectation-maximisation, node by node.

    The likelihood's slope in a strength is `pull - cost`, so multiplying by their ratio climbs
    it. The cost covers all absent edges through the group's total, so no round is O(n^2).
    """
    offsets, targets, folds, slots = fits.offsets, fits.targets, fits.folds, fits.slots
    node_count, size = len(offsets) - 1, alive.shape[1]
    pairs = node_count * (node_count - 1.0)
    own, pulls, touched = np.zeros(size), np.zeros(size), np.empty(size + 1, np.uint32)
    for model in range(start, stop):
        counts, groups, strengths = fits.counts[model], fits.groups[model], fits.strengths[model]
        living = alive[model]
        totals = _totals(slots, counts, groups, strengths, size)
        background, background_pull = fits.backgrounds[model], 0.0
        for node in range(node_count):
            if cancelled[0]:
                return
            for at in _entries(slots, counts, node):
                own[groups[at]] = strengths[at]
                totals[groups[at]] -= strengths[at]
            found = 0
            for edge in edges(offsets, node):
                if folds[edge] == model:
                    continue
                rate = background
                for at in _entries(slots, counts, targets[edge]):
                    rate += own[groups[at]] * strengths[at]
                inverse = 1.0 / _probability(rate)
                background_pull += inverse
                for at in _entries(slots, counts, targets[edge]):
                    group = groups[at]
                    touched[found] = group
                    found += int(pulls[group] == 0.0)
                    pulls[group] += strengths[at] * inverse
            entrant, best_ratio, entry = 0, 1.0, 0.0
            for index in range(found):
                group = touched[index]
                cost = max(totals[group], _TINY)
                if pulls[group] > best_ratio * cost and own[group] == 0 and living[group]:
                    entrant, best_ratio = int(group), pulls[group] / cost
                    entry = min(_ENTRY_EDGES * (1 - 1 / best_ratio) / cost, 1.0)
            free = slots[node]
            for at in _entries(slots, counts, node):
                group = groups[at]
                cost, explained = max(totals[group], _TINY), own[group] * pulls[group]
                own[group] = 0.0
                if living[group] and (explained > _LEAST_EDGES or pulls[group] > cost):
                    groups[free], strengths[free] = group, explained / cost
                    free += 1
            if entry > _TINY and free < slots[node + 1]:
                groups[free], strengths[free] = entrant, entry
                free += 1
            counts[node] = free - slots[node]
            for index in range(found):
                pulls[touched[index]] = 0.0
            for at in _entries(slots, counts, node):
                totals[groups[at]] += strengths[at]
        fits.backgrounds[model] = max(background * background_pull, 1.0) / pairs


@helper
def _probability(rate: float) -> float:
    return -math.expm1(-rate) if rate < 1e-6 else 1.0 - math.exp(-rate)


@kernel
def assess(start: int, stop: int, fits: Fits, all_worths: Array, scores: Array) -> None:
    """Each model's log-likelihood and that of its held-out edges, and what each group adds."""
    offsets, targets, folds, slots = fits.offsets, fits.targets, fits.folds, fits.slots
    node_count, size = len(offsets) - 1, all_worths.shape[1]
    pairs = node_count * (node_count - 1) / 2
    guess = _SMOOTHING * len(targets) / 2 / pairs
    own = np.zeros(size)
    for model in range(start, stop):
        counts, groups, strengths = fits.counts[model], fits.groups[model], fits.strengths[model]
        worths, background = all_worths[model], fits.backgrounds[model]
        totals = _totals(slots, counts, groups, strengths, size)
        likelihood, held_out = -background * pairs, 0.0
        worths[:] = 0.0
        for node in range(node_count):
            for index in _entries(slots, counts, node):
                own[groups[index]] = strengths[index]
                expected = strengths[index] * (totals[groups[index]] - strengths[index]) / 2
                worths[groups[index]] -= expected
                likelihood -= expected
            for edge in edges(offsets, node):
                if targets[edge] > node:
                    break
                rate = background
                for index in _entries(slots, counts, targets[edge]):
                    rate += own[groups[index]] * strengths[index]
                probability = _probability(rate)
                if folds[edge] == model:
                    held_out += math.log(probability + guess)
                    continue
                likelihood += math.log(probability) + rate
                for index in _entries(slots, counts, targets[edge]):
                    share = own[groups[index]] * strengths[index]
                    if share > 0:
                        without = _probability(max(rate - share, 0.0)) + guess
                        worths[groups[index]] += math.log((probability + guess) / without) + share
            for index in _entries(slots, counts, node):
                own[groups[index]] = 0.0
        scores[model, 0], scores[model, 1] = likelihood, held_out
