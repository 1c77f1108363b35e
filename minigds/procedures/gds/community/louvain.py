"""The methods that raise modularity: Louvain, its single level, and Leiden."""

from __future__ import annotations

import math

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.community import leiden as leiden_kernels
from minigds.kernels.community import louvain as louvain_kernels
from minigds.kernels.community.partitions import renumber
from minigds.kernels.structures.adjacency import Adjacency
from minigds.procedures.gds.community.results import (
    COMMUNITY_COLUMNS,
    LEVELS_STREAM,
    Consecutive,
    Levels,
    MinCommunitySize,
    Seeded,
    communities,
    first_members,
    labels_above,
    seeds_of,
    thread_count,
)
from minigds.procedures.gds.weights import rescaled
from minigds.registry.algorithm import USUAL_TAIL, algorithm
from minigds.registry.config import Weighted, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import Array

_SWEEPS = 5  # about how often each relationship is read


class ModularityConfig(Weighted, Seeded, Consecutive, MinCommunitySize):
    pass


class OptimizationConfig(ModularityConfig):
    max_iterations: int = option(10, "The most sweeps over the nodes.")
    tolerance: float = option(0.0001, "Stop when a sweep gains no more modularity than this.")
    batch_size: int = option(10_000, "Has no effect: work is divided by its amount.")

    def check(self) -> None:
        super().check()
        if self.max_iterations < 1:
            raise ProcedureError("Need to run at least one iteration: raise `maxIterations`.")


class LevelsConfig(ModularityConfig, Levels):
    max_levels: int = option(10, "The most times to merge communities into nodes.", min=1)
    tolerance: float = option(0.0001, "The least gain in modularity to go on for.", min=0.0)


class LouvainConfig(LevelsConfig):
    max_iterations: int = option(10, "The most sweeps over the nodes of one level.", min=1)


class LeidenConfig(LevelsConfig):
    gamma: float = option(1.0, "The resolution: a higher one gives smaller communities.")
    theta: float = option(0.01, "The randomness of the refinement phase.")
    random_seed: int | None = option(None, "Seeds the refinement. Without it, the seed is 0.")

    def check(self) -> None:
        super().check()
        if not 0 <= self.gamma < math.inf:
            raise ProcedureError("`gamma` must be finite and not negative. The default is 1.0.")
        if self.theta <= 0:
            raise ProcedureError("`theta` must be positive. The default is 0.01.")


def _network(graph: GraphView, config: ModularityConfig) -> Adjacency:
    key = config.relationship_weight_property
    csr = rescaled(graph, graph.csr(key, negative_weights=False, by_type=True), key)
    graph.workers.expect(_SWEEPS * len(csr.targets))
    return csr.adjacency


def _graph(graph: GraphView, config: ModularityConfig) -> louvain_kernels.Graph:
    return louvain_kernels.Graph.of(_network(graph, config), graph.undirected, graph.workers)


def _first_communities(graph: GraphView, config: ModularityConfig) -> tuple[Array, Array]:
    """The ids of the communities at the start, by first appearance, and each node's among them."""
    seeds = seeds_of(graph, config, negative=False)
    if seeds is None:
        return np.arange(graph.node_count), np.arange(graph.node_count)
    ids = seeds.filled(graph.node_ids - 1 if seeds.present.any() else graph.node_ids)
    start, firsts = graph.workers.run(renumber, first_members(ids).astype(np.uint32))
    return ids[firsts], start


def _memory(size: Size, config: ModularityConfig, per_node: int, per_relationship: int) -> int:
    per_node += 8 * thread_count(config)
    return per_node * size.nodes + per_relationship * size.relationships


@algorithm(
    "gds.louvain",
    LouvainConfig,
    stream=LEVELS_STREAM,
    summary="modularity: Float, modularities: List of Float, ranLevels: Integer, "
    f"{COMMUNITY_COLUMNS}, {USUAL_TAIL}",
    memory=lambda size, config: _memory(size, config, 70, 4),
)
def louvain(graph: GraphView, config: LouvainConfig) -> NodeValues:
    """Find communities of high modularity, level by level.

    A level moves nodes as `gds.modularityOptimization` does; its communities are the nodes of the
    next. A level after the first that merges nothing, leaves one community, or gains no more than
    `tolerance` ends the run, and is not reported. A community's id is the position of the node
    that it began as, or its seed.
    """
    names, start = _first_communities(graph, config)
    limits = config.max_levels, config.max_iterations, config.tolerance
    found = louvain_kernels.louvain(_graph(graph, config), start, *limits, graph.workers)
    scores = found.modularities
    wanted = range(len(scores)) if config.include_intermediate_communities else [-1]
    levels = [found.labels(level, names) for level in wanted]
    summary = {"modularity": scores[-1], "modularities": scores, "ranLevels": len(scores)}
    return communities(graph, config, levels[-1], levels=levels, summary=summary)


@algorithm(
    "gds.modularityOptimization",
    OptimizationConfig,
    stream="nodeId: Integer, communityId: Integer",
    summary="pre, compute, post, millis, nodes: Integer, didConverge: Boolean, "
    f"ranIterations: Integer, modularity: Float, {COMMUNITY_COLUMNS}, configuration",
    memory=lambda size, config: _memory(size, config, 56, 0),
)
def modularity_optimization(graph: GraphView, config: OptimizationConfig) -> NodeValues:
    """Move each node to the neighbouring community that raises modularity most, in sweeps.

    Each node starts in a community of its own, or in that of its seed. Where others have a seed and
    it has none, its id is the largest seed plus its node id. A sweep colours the graph with five
    rounds of `gds.k1coloring`, then moves the nodes of each colour together. Ties go to the
    community whose first node came first. In a directed graph only outgoing relationships count.
    """
    names, start = _first_communities(graph, config)
    limits = config.max_iterations, config.tolerance
    level = louvain_kernels.optimise_modularity(
        _graph(graph, config), start, *limits, graph.workers
    )
    summary = {
        "nodes": graph.node_count,
        "didConverge": level.converged,
        "ranIterations": level.sweeps,
        "modularity": level.modularity,
    }
    return communities(graph, config, names.take(level.labels), summary=summary)


_LEIDEN_HEAD = "ranLevels: Integer, didConverge: Boolean, nodeCount: Integer"


@algorithm(
    "gds.leiden",
    LeidenConfig,
    stream=LEVELS_STREAM,
    summary=f"{_LEIDEN_HEAD}, communityCount: Integer, pre, compute, post, millis, "
    "nodePropertiesWritten, communityDistribution: Map, modularities: List of Float, "
    "modularity: Float, configuration",
    summary_of={
        "stats": f"{_LEIDEN_HEAD}, {COMMUNITY_COLUMNS}, modularity: Float, "
        f"modularities: List of Float, {USUAL_TAIL}"
    },
    requires_undirected=True,
    memory=lambda size, config: _memory(size, config, 100, 14),
)
def leiden(graph: GraphView, config: LeidenConfig) -> NodeValues:
    """Find connected communities of high modularity, level by level.

    A level moves nodes to their best communities, then divides each community into well-connected
    parts, which are the nodes of the next level. A community's id is a position in its level's
    graph or, with `seedProperty`, the seed that first occurs at that position: after the first
    level it need not be a seed of its members.

    If a community of the last level is not connected, its largest piece keeps the id, and the
    others get ids above the rest. `modularity` is that of the pieces.
    """
    seeds = seeds_of(graph, config, negative=False)
    start = names = np.arange(graph.node_count)
    if seeds is not None:
        ids = seeds.filled(np.cumsum(~seeds.present) - 1)
        start = first_members(ids)
        names = np.where(start == names, ids, 0)
    settings = leiden_kernels.Settings(
        config.gamma, config.theta, config.tolerance, config.max_levels, config.random_seed or 0
    )
    found = leiden_kernels.leiden(_network(graph, config), start, settings, graph.workers)
    earlier = found.levels[:-1] if config.include_intermediate_communities else []
    levels = [
        *(_distinct_ids(names[labels], labels) for labels in earlier),
        _distinct_ids(names[found.levels[-1]], found.pieces),
    ]
    summary = {
        "ranLevels": len(found.levels),
        "didConverge": found.converged,
        "nodeCount": graph.node_count,
        "modularity": found.modularities[-1],
        "modularities": found.modularities,
    }
    return communities(graph, config, levels[-1], levels=levels, summary=summary)


def _distinct_ids(ids: Array, groups: Array) -> Array:
    """Where several groups have one id, the largest keeps it and the others get new ones."""
    sizes = np.bincount(groups)
    names, used = np.zeros(len(sizes), np.int64), np.flatnonzero(sizes)
    names[groups] = ids
    ranked = used[np.lexsort((-sizes[used], names[used]))]
    renamed = np.sort(ranked[1:][names[ranked[1:]] == names[ranked[:-1]]])
    names[renamed] = labels_above(int(ids.max()), np.arange(len(renamed)))
    return names.take(groups)
