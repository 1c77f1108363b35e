"""The methods that raise modularity: Louvain, its single level, and Leiden."""

from __future__ import annotations

import math

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels import leiden as leiden_kernels
from minigds.kernels import louvain as louvain_kernels
from minigds.kernels.partitions import Network
from minigds.procedures.algorithm import USUAL_TAIL, algorithm
from minigds.procedures.communities import (
    COMMUNITY_COLUMNS,
    LEVELS_STREAM,
    Consecutive,
    Levels,
    MinCommunitySize,
    Seeded,
    Seeds,
    communities,
    first_labels,
    first_members,
    seeds_of,
    thread_count,
)
from minigds.procedures.config import Weighted, option
from minigds.procedures.estimates import Size
from minigds.procedures.outcomes import NodeValues
from minigds.procedures.weights import ratio_csr
from minigds.values.arrays import Array

_SWEEPS = 5  # about how often each relationship is read


class ModularityConfig(Weighted, Seeded, Consecutive, MinCommunitySize):
    pass


class OptimizationConfig(ModularityConfig):
    max_iterations: int = option(10, "The most sweeps over the nodes.")
    tolerance: float = option(0.0001, "Stop when a sweep gains no more modularity than this.")
    batch_size: int = option(10_000, "Has no effect: work is divided by its amount.")


class LevelsConfig(ModularityConfig, Levels):
    max_levels: int = option(10, "The most times to merge communities into nodes.", min=1)
    tolerance: float = option(0.0001, "The least gain in modularity to go on for.", min=0.0)


class LouvainConfig(LevelsConfig):
    max_iterations: int = option(10, "The most sweeps over the nodes of one level.", min=1)


class LeidenConfig(LevelsConfig):
    gamma: float = option(1.0, "The resolution: a higher one gives smaller communities.")
    theta: float = option(0.01, "How much chance there is in dividing communities into parts.")
    random_seed: int | None = option(None, "Seeds that chance. Without it, a fixed seed is used.")

    def check(self) -> None:
        super().check()
        if not 0 <= self.gamma < math.inf:
            raise ProcedureError("`gamma` must be finite and not negative. The default is 1.0.")
        if self.theta <= 0:
            raise ProcedureError("`theta` must be positive. The default is 0.01.")


def _graph(graph: GraphView, config: ModularityConfig) -> louvain_kernels.Graph:
    csr = ratio_csr(graph, config.relationship_weight_property)
    graph.workers.expect(_SWEEPS * len(csr.targets))
    network = Network.of(csr.offsets, csr.targets, csr.weights)
    return louvain_kernels.Graph.of(network, graph.undirected, graph.workers)


def _memory(size: Size, config: ModularityConfig, per_node: int, per_relationship: int) -> int:
    return (
        per_node + 8 * thread_count(config)
    ) * size.nodes + per_relationship * size.relationships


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
    names, start = first_labels(graph, config, np.arange(graph.node_count), negative=False)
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

    Nodes start alone, or with those of the same seed. A sweep takes the colours of a greedy
    colouring in turn, and the nodes of one colour choose at once. Ties go to the lower id. In a
    directed graph, neighbours and volumes are the outgoing ones.
    """
    names, start = first_labels(graph, config, np.arange(graph.node_count), negative=False)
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
    parts, which are the nodes of the next level. A community's id is its lowest position. With
    `seedProperty`, a seed stays with the community that has most of its nodes.
    """
    _, start = first_labels(graph, config, np.arange(graph.node_count), negative=False)
    settings = leiden_kernels.Settings(
        config.gamma, config.theta, config.tolerance, config.max_levels, config.random_seed
    )
    found, scores, converged = leiden_kernels.leiden(
        _graph(graph, config), start, settings, graph.workers
    )
    seeds = seeds_of(graph, config)
    wanted = found if config.include_intermediate_communities else found[-1:]
    levels = [_named(first_members(labels), seeds) for labels in wanted]
    summary = {
        "ranLevels": len(found),
        "didConverge": converged,
        "nodeCount": graph.node_count,
        "modularity": scores[-1],
        "modularities": scores,
    }
    return communities(graph, config, levels[-1], levels=levels, summary=summary)


def _named(labels: Array, seeds: Seeds | None) -> Array:
    """Name each community by the seed that has most nodes in it, of the seeds that it keeps."""
    if seeds is None or not seeds.present.any():
        return labels
    values, ranks = np.unique(seeds.values[seeds.present], return_inverse=True)
    pairs, sizes = np.unique(ranks * len(labels) + labels[seeds.present], return_counts=True)
    ranks, homes = np.divmod(pairs[np.argsort(-sizes, kind="stable")], len(labels))
    kept = np.sort(np.unique(ranks, return_index=True)[1])
    named, best = np.unique(homes[kept], return_index=True)
    names, has_name = np.zeros(len(labels), np.int64), np.zeros(len(labels), bool)
    names[named], has_name[named] = values[ranks[kept[best]]], True
    return Seeds(names[labels], has_name[labels]).filled(labels, above=int(values[-1]))
