"""BigCLAM: overlapping communities from the affiliation model that best explains the edges.

Paper: Yang and Leskovec, "Overlapping Community Detection at Scale: A Nonnegative Matrix
Factorization Approach", 2013. The model and the start from neighbourhoods of low conductance are
theirs. That start often leaves two groups in one community and another community in none, so
every other search here starts with too many groups, and drops the least useful by steps.

The graph is simple and symmetric, and has an edge.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from minigds.kernels.community.bigclam_steps import Fits, assess, improve, seed
from minigds.kernels.runtime.jit import Array
from minigds.kernels.runtime.workers import Workers

_SURPLUS = 2  # how many times too many groups a search starts with
_KEPT_SHARE = 0.88  # of the groups, at each step
_FIRST_ROUNDS = 20
_STEP_ROUNDS = 6
_STRAY_EDGES = 5
_FOLDS = 10
_NO_FOLD = -1
_STEPS_PER_EDGE = 100


class Affiliations(NamedTuple):
    """A fitted model: its strengths that are not 0, by node."""

    nodes: Array
    groups: Array
    strengths: Array
    background: float  # the rate that every pair has
    log_likelihood: float
    iterations: int
    converged: bool

    def memberships(self, node_count: int, edge_count: int) -> Array:
        """Which of the strengths are more than noise.

        The paper asks that two such members be likelier to be joined than two random nodes. That
        alone loses the quiet members of a dense graph, so a strength also counts if it explains
        most of its node's edges, or more of them than a few stray ones.
        """
        density = edge_count / (node_count * (node_count - 1) / 2)
        threshold = math.sqrt(-math.log1p(-min(density, 0.5)))
        totals = np.bincount(self.groups, self.strengths)[self.groups]
        explained = self.strengths * (totals - self.strengths)
        enough = np.minimum(np.bincount(self.nodes, explained) / 2, _STRAY_EDGES)[self.nodes]
        return np.asarray((self.strengths >= threshold) | (explained > enough))


class _Models:
    """Searches that advance together, each from its own order of seeds and number of groups."""

    def __init__(
        self,
        offsets: Array,
        targets: Array,
        folds: Array,
        orders: list[Array],
        group_counts: Array,
        workers: Workers,
    ) -> None:
        node_count, model_count = len(offsets) - 1, len(orders)
        self.group_count = int(group_counts.max())
        # At its best a node has no more strengths than edges, so space is O(m) for any count.
        rooms = np.minimum(np.diff(offsets) + 1, self.group_count)
        slots = np.concatenate(([0], rooms.cumsum()))
        self.fits = Fits(
            offsets,
            targets,
            folds,
            slots,
            counts=np.zeros((model_count, node_count), np.int32),
            groups=np.zeros((model_count, slots[-1]), np.uint32),
            strengths=np.zeros((model_count, slots[-1])),
            backgrounds=np.full(model_count, len(targets) / node_count**2),
        )
        self._alive = np.arange(self.group_count) < group_counts[:, None]
        self._worths = np.zeros(self._alive.shape)
        self._scores = np.zeros((model_count, 2))
        self.likelihoods, self.held_out = self._scores.T
        self._workers, self._each = workers, np.arange(model_count + 1)
        workers.map(seed, self._each, self.fits, np.array(orders), group_counts)

    def improve(self, rounds: int) -> None:
        workers = self._workers
        for _ in range(rounds):  # one at a time, as Ctrl-C is heard only between calls
            workers.map(improve, self._each, self.fits, self._alive, workers.stop)
        workers.map(assess, self._each, self.fits, self._worths, self._scores)

    def shrink(self, least: int) -> Iterator[None]:
        """Fit, and drop groups until `least` are left. It pauses after each fit."""
        self.improve(_FIRST_ROUNDS)
        yield
        while self.group_count > least:
            self.group_count = max(int(self.group_count * _KEPT_SHARE), least)
            ranked = np.argsort(np.where(self._alive, -self._worths, np.inf), kind="stable")
            np.put_along_axis(self._alive, ranked[:, self.group_count :], False, axis=1)
            self.improve(_STEP_ROUNDS)
            yield

    def best(self) -> int:
        """By the extended Bayesian information criterion: a strength has a value and a group.

        Likelihood alone prefers slicing one large community many ways to finding the small ones.
        """
        price = math.log(self.fits.counts.shape[1] / math.sqrt(2)) + math.log(self.group_count)
        return int((self.likelihoods - price * self.fits.counts.sum(axis=1)).argmax())


def bigclam(
    offsets: Array,
    targets: Array,
    triangles: Array,
    group_count: int,
    searches: int,
    max_iterations: int,
    tolerance: float,
    random: np.random.Generator,
    workers: Workers,
    progress: Callable[[float], None],
) -> Affiliations:
    """The best of several fits. `triangles` has each node's number of them.

    Cost of a round: O(n + m * the strengths of a node), which is at most O(n + m * groups).
    """
    workers.expect(_STEPS_PER_EDGE * searches * len(targets))
    degrees = np.diff(offsets)
    linked = np.flatnonzero(degrees)
    conductances = _neighbourhood_conductances(offsets, targets, triangles)[linked]
    orders = [
        _random_order(degrees, random)
        if search % 4 == 1
        else linked[
            np.argsort(conductances + random.random(len(linked)) * search / 20, stable=True)
        ]
        for search in range(searches)
    ]
    group_count = min(group_count, len(linked))
    counts = np.where(np.arange(searches) % 2, _SURPLUS * group_count + 2, group_count)
    models = _Models(
        offsets, targets, np.full(len(targets), _NO_FOLD, np.int8), orders, counts, workers
    )
    for step, _ in enumerate(models.shrink(group_count)):
        progress(min(0.25 + step * 0.06, 0.7))
    iterations, converged, best = 0, False, models.best()
    while iterations < max_iterations and not converged:
        rounds, before = min(10, max_iterations - iterations), models.likelihoods.copy()
        models.improve(rounds)
        iterations, best = iterations + rounds, models.best()
        gain = (models.likelihoods[best] - before[best]) / rounds
        converged = bool(gain / max(-before[best], 1) <= tolerance)
        progress(0.7 + 0.3 * iterations / max_iterations)
    nodes = np.repeat(np.arange(len(degrees)), models.fits.counts[best])
    indexes = models.fits.slots[nodes] + np.arange(len(nodes)) - nodes.searchsorted(nodes)
    return Affiliations(
        nodes,
        models.fits.groups[best][indexes].astype(np.int64),
        models.fits.strengths[best][indexes],
        float(models.fits.backgrounds[best]),
        float(models.likelihoods[best]),
        iterations,
        converged,
    )


def _neighbourhood_conductances(offsets: Array, targets: Array, triangles: Array) -> Array:
    """Of each node together with its neighbours."""
    degrees = np.diff(offsets)
    volumes = degrees + np.diff(np.concatenate(([0], degrees[targets].cumsum()))[offsets])
    cuts = volumes - 2 * (degrees + triangles)
    return np.asarray(cuts / np.maximum(np.minimum(volumes, len(targets) - volumes), 1))


def _random_order(degrees: Array, random: np.random.Generator) -> Array:
    """The nodes that have edges, drawn in proportion to their degree."""
    linked = np.flatnonzero(degrees)
    return linked[np.argsort(random.exponential(size=len(linked)) / degrees[linked], stable=True)]


def fold_count(edge_count: int) -> int:
    """How many tenths are held out in turn: a small graph needs more for a steady score."""
    return _FOLDS if edge_count < 5_000 else 4 if edge_count < 50_000 else 2


def choose_group_count(
    offsets: Array, targets: Array, random: np.random.Generator, workers: Workers
) -> int:
    """The number of groups that best predicts held-out edges.

    It scores the counts on the way down from a ceiling, which rises while the best is near it.
    """
    degrees, model_count = np.diff(offsets), fold_count(len(targets) // 2)
    workers.expect(_STEPS_PER_EDGE * model_count * len(targets))
    sources = np.repeat(np.arange(len(degrees)), degrees)
    upward = np.flatnonzero(sources < targets)
    folds = np.empty(len(targets), np.int8)
    folds[upward] = random.permutation(len(upward)) % _FOLDS
    folds[sources > targets] = folds[upward[np.argsort(targets[upward], stable=True)]]
    ceiling, floor, best_score, best = 16, 1, -math.inf, 1
    while True:
        orders = [_random_order(degrees, random) for _ in range(model_count)]
        models = _Models(offsets, targets, folds, orders, np.full(model_count, ceiling), workers)
        for _ in models.shrink(floor):
            if (score := float(models.held_out.sum())) >= best_score:
                best_score, best = score, models.group_count
        if best * _SURPLUS <= ceiling or ceiling >= len(orders[0]):
            return best
        ceiling, floor = 4 * ceiling, ceiling // _SURPLUS
