"""Overlapping communities by the affiliation model."""

from __future__ import annotations

import math

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.kernels.community.bigclam import Affiliations, bigclam, choose_group_count, fold_count
from minigds.kernels.community.triangles import count_triangles
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.randomness import seed_key
from minigds.procedures.gds.community.results import COMMUNITY_COLUMNS, consecutive
from minigds.procedures.gds.community.undirected import (
    distinct_neighbours,
    undirected_bytes,
    undirected_csr,
)
from minigds.registry.algorithm import USUAL_TAIL, algorithm
from minigds.registry.config import StoresProperty, option
from minigds.registry.distributions import count_distribution
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import NO_ROWS, offsets_of
from minigds.values.vectors import Lists, Primitives


class BigClamConfig(StoresProperty):
    community_count: int | None = option(
        None, "The most communities to find. Without it, held-out edges decide.", min=1
    )
    restarts: int = option(
        4, "How many searches to run, of which the best is kept.", min=1, max=100
    )
    max_iterations: int = option(
        200, "The most rounds that refine the fit, once the search has settled its groups.", min=1
    )
    tolerance: float = option(
        1e-4, "Stop when a round raises the log-likelihood by less than this share.", min=0
    )
    random_seed: int | None = option(None, "Varies the searches. Without it, a fixed one is used.")


def _memory(size: Size, config: BigClamConfig) -> float:
    models, strengths = config.restarts, size.relationships + size.nodes
    if config.community_count is None:
        models = max(models, fold_count(size.relationships // 2))
    else:
        strengths = min(strengths, size.nodes * (2 * config.community_count + 2))
    own = models * (12 * strengths + 20 * size.nodes) + 16 * size.relationships + 64 * size.nodes
    return own + undirected_bytes(size)


@algorithm(
    "minigds.bigClam",
    BigClamConfig,
    stream="nodeId: Integer, communityIds: List of Integer, affiliations: List of Float",
    summary=f"{COMMUNITY_COLUMNS}, logLikelihood: Float, backgroundProbability: Float, "
    f"ranIterations: Integer, didConverge: Boolean, {USUAL_TAIL}",
    memory=_memory,
)
def big_clam(graph: GraphView, config: BigClamConfig) -> NodeValues:
    """Find overlapping communities with Yang and Leskovec's affiliation model, BigCLAM.

    Each node has a strength for each community. A community joins two nodes with probability
    1 - exp(-the product of their strengths), and any pair may also be joined by chance, with
    `backgroundProbability`. All of these are fitted to the edges, which gives `logLikelihood`. Of
    several searches, the best by likelihood less a price for each strength is kept.

    `communityIds` lists the communities in which a node's strength is more than noise, perhaps
    none; `affiliations` has those strengths in the same order. Mutate and write mode store the
    ids. Communities are numbered from 0 by their first member. Direction, parallel relationships
    and self-loops are ignored, and the graph need not be connected.
    """
    csr, count = distinct_neighbours(undirected_csr(graph)), graph.node_count
    nodes, ids, strengths = NO_ROWS, NO_ROWS, np.empty(0)
    fit = Affiliations(nodes, ids, strengths, 0.0, 0.0, 0, True)
    if len(csr.targets):
        fit = _fit(csr, config, graph.workers)
        kept = fit.memberships(count, len(csr.targets) // 2)
        nodes, ids, strengths = fit.nodes[kept], consecutive(fit.groups[kept]), fit.strengths[kept]
    order, offsets = np.lexsort((ids, nodes)), offsets_of(np.bincount(nodes, minlength=count))
    sizes = np.bincount(ids)
    return NodeValues(
        {
            "communityIds": Lists(offsets, Primitives(ids[order])),
            "affiliations": Lists(offsets, Primitives(strengths[order])),
        },
        summary={
            "communityCount": len(sizes),
            "communityDistribution": lambda: count_distribution(sizes),
            "logLikelihood": fit.log_likelihood,
            "backgroundProbability": -math.expm1(-fit.background),
            "ranIterations": fit.iterations,
            "didConverge": fit.converged,
        },
    )


def _fit(csr: Csr, config: BigClamConfig, workers: Workers) -> Affiliations:
    key, count = int(seed_key(config.random_seed)), config.community_count
    done = 0.0 if count else 0.7  # the share of the time that choosing a count takes
    triangles = count_triangles(csr.offsets, csr.targets, np.zeros(csr.node_count, bool), workers)
    workers.progress(0.0)
    count = count or choose_group_count(
        csr.offsets, csr.targets, np.random.default_rng([key, 1]), workers
    )
    return bigclam(
        csr.offsets,
        csr.targets,
        triangles,
        count,
        config.restarts,
        config.max_iterations,
        config.tolerance,
        np.random.default_rng(key),
        workers,
        lambda share: workers.progress(done + (1 - done) * share),
    )
