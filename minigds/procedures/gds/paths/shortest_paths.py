"""Cheapest paths: from one node, between two, and between all."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.paths.all_pairs import all_distances
from minigds.kernels.paths.bellman_ford import bellman_ford as relax_all
from minigds.kernels.paths.delta_stepping import delta_stepping as relax_by_buckets
from minigds.kernels.paths.dijkstra import NO_ESTIMATES, NO_NODES, dijkstra
from minigds.kernels.paths.great_circle import distances_to, safe_scale
from minigds.kernels.paths.yens import cheapest_paths
from minigds.kernels.structures.adjacency import Adjacency
from minigds.procedures.gds.features import node_numbers
from minigds.procedures.gds.paths.results import (
    PATH_COLUMNS,
    PATH_SUMMARY,
    FromSource,
    Paths,
    StoresPaths,
    target_nodes_option,
)
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, NodeId, Weighted, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import Lazy, Table
from minigds.values.arrays import Array

_ROUNDING = 1e-12


class PathConfig(Weighted, FromSource, StoresPaths):
    pass


class ToTarget(PathConfig):
    target_node: NodeId = option(REQUIRED, "The node to reach.")

    def target(self, graph: GraphView) -> int:
        return int(graph.positions([self.target_node], "targetNode")[0])


def _memory(size: Size, config: Weighted) -> float:
    return 64 * size.nodes + 8 * size.relationships * (config.relationship_weight_property is None)


def _details(*more_modes: str, **changed: Any) -> dict[str, Any]:
    modes = ("stream", *more_modes, "mutate", "write")
    usual = {"stream": PATH_COLUMNS, "summary_of": PATH_SUMMARY, "memory": _memory, "modes": modes}
    return usual | changed


def weighted(graph: GraphView, config: Weighted, negative: bool = False) -> Adjacency:
    """Offsets, targets and weights, which are 1 if the config names none."""
    csr = graph.csr(config.relationship_weight_property, negative_weights=negative, by_type=True)
    weights = np.ones(len(csr.targets)) if csr.weights is None else csr.weights
    return Adjacency(csr.offsets, csr.targets, weights)


def _tree(
    graph: GraphView,
    config: PathConfig,
    adjacency: Adjacency,
    goals: Array = NO_NODES,
    estimates: Array = NO_ESTIMATES,
) -> Paths:
    source = config.source(graph)
    search = dijkstra(adjacency, source, graph.workers, goals, estimates)
    ends = search.order[search.goals[search.order]] if len(goals) else search.order
    return Paths(parents=search.parents, costs=search.costs, ends=ends, sources=source)


@algorithm("gds.allShortestPaths.dijkstra", PathConfig, **_details())
def single_source(graph: GraphView, config: PathConfig) -> Paths:
    """Find the cheapest path to each node that the source reaches, nearest first.

    Of equally cheap paths it gives the one that GDS does. No weight may be negative.
    """
    return _tree(graph, config, weighted(graph, config))


class DeltaConfig(PathConfig):
    delta: float = option(2.0, "The width of a bucket. About a typical weight is fastest.", above=0)


@algorithm(
    "gds.allShortestPaths.delta",
    DeltaConfig,
    **_details("stats", memory=lambda size, config: _memory(size, config) + 56 * size.nodes),
)
def delta_stepping(graph: GraphView, config: DeltaConfig) -> Paths:
    """Find the cheapest path to each node that the source reaches, in the projection's order.

    The search handles nodes in buckets of width `delta`, which can change the choice between
    equally cheap paths.
    """
    adjacency, source, workers = weighted(graph, config), config.source(graph), graph.workers
    costs, parents, *_ = relax_by_buckets(adjacency, source, config.delta, workers)
    return Paths(parents=parents, costs=costs, ends=np.flatnonzero(costs < np.inf), sources=source)


class DijkstraConfig(PathConfig):
    target_node: NodeId | None = option(None, "The node to reach.")
    target_nodes: list[NodeId] = target_nodes_option(
        "The nodes to reach, in place of `targetNode`."
    )

    def check(self) -> None:
        super().check()
        if (self.target_node is None) == (not self.target_nodes):
            raise ProcedureError("Specify one of `targetNode` and `targetNodes`, and not both.")


@algorithm("gds.shortestPath.dijkstra", DijkstraConfig, **_details())
def source_target(graph: GraphView, config: DijkstraConfig) -> Paths:
    """Find the cheapest path to each target, nearest first. One out of reach gives no row."""
    if config.target_node is None:
        goals = np.unique(graph.positions(config.target_nodes, "targetNodes"))
    else:
        goals = graph.positions([config.target_node], "targetNode")
    return _tree(graph, config, weighted(graph, config), goals)


class AStarConfig(ToTarget):
    latitude_property: str = option(REQUIRED, "The node property with the latitude in degrees.")
    longitude_property: str = option(REQUIRED, "The node property with the longitude in degrees.")


@algorithm("gds.shortestPath.astar", AStarConfig, **_details())
def a_star(graph: GraphView, config: AStarConfig) -> Paths:
    """Find the cheapest path to the target, guided by great-circle distance in nautical miles.

    If weights are in a larger unit, that heuristic can overestimate and miss the cheapest path. A
    second search with a scaled-down heuristic then finds it, so any unit will do.
    """
    adjacency, goal = weighted(graph, config), config.target(graph)
    north, east = (
        node_numbers(graph, key, "Coordinate").astype(np.float64)
        for key in (config.latitude_property, config.longitude_property)
    )
    distances, goals = graph.workers.run(distances_to, north, east, goal), np.array([goal])
    found = _tree(graph, config, adjacency, goals, distances)
    if len(found.ends) and (scale := graph.workers.run(safe_scale, adjacency, distances)) < 1:
        checked = _tree(graph, config, adjacency, goals, scale * distances)
        if checked.costs[goal] < found.costs[goal] * (1 - _ROUNDING):
            return checked
    return found


class YensConfig(ToTarget):
    k: int = option(REQUIRED, "The most paths to find.", min=1)


@algorithm(
    "gds.shortestPath.yens",
    YensConfig,
    **_details(memory=lambda size, config: _memory(size, config) + 12 * size.relationships),
)
def yens(graph: GraphView, config: YensConfig) -> Paths:
    """Find the `k` cheapest paths that repeat no node. Parallel relationships count apart.

    Of equally cheap paths it gives those that GDS does, in its order.
    """
    adjacency, source, goal = weighted(graph, config), config.source(graph), config.target(graph)
    back = Csr(*adjacency) if graph.undirected else Csr(*adjacency).reversed(graph.workers)
    remaining = dijkstra(back.adjacency, goal, graph.workers).costs
    found = cheapest_paths(adjacency, remaining, source, goal, config.k, graph.workers)
    return Paths.of([(nodes, costs) for nodes, costs, _ in found])


@algorithm(
    "gds.allShortestPaths",
    Weighted,
    stream="sourceNodeId: Integer, targetNodeId: Integer, distance: Float",
    modes=("stream",),
    memory=lambda size, config: 80 * size.nodes + 32 * min(size.nodes**2, 1 << 18),
)
def all_pairs(graph: GraphView, config: Weighted) -> Table:
    """Give the distance from each node to each that it reaches; with weights, to itself too."""
    csr = graph.csr(config.relationship_weight_property, negative_weights=False)
    ids, has_weights = graph.node_ids, csr.weights is not None

    def batches() -> Iterator[tuple[int, dict[str, Lazy]]]:
        for starts, ends, costs in all_distances(csr.adjacency, has_weights, graph.workers):
            pairs = {"sourceNodeId": ids.take(starts), "targetNodeId": ids.take(ends)}
            yield len(costs), {**pairs, "distance": costs}

    return Table(batches())


class BellmanFordConfig(PathConfig):
    mutate_negative_cycles: bool = option(False, "Store negative cycles.", modes=["mutate"])
    write_negative_cycles: bool = option(False, "Store negative cycles.", modes=["write"])


def _cycle(start: int, parents: Array, steps: Array) -> tuple[Array, Array]:
    backwards = [start]
    while (node := parents.item(backwards[-1])) != start:
        backwards.append(node)
    nodes = np.array([start, *backwards[::-1]])
    return nodes, np.append(0.0, steps[nodes[1:]]).cumsum()


_CYCLE = "containsNegativeCycle: Boolean"


@algorithm(
    "gds.bellmanFord",
    BellmanFordConfig,
    **_details(
        "stats",
        memory=lambda size, config: _memory(size, config) - 12 * size.nodes,
        stream=PATH_COLUMNS.replace("path: Path", "route: Path, isNegativeCycle: Boolean"),
        summary_of={
            "stats": f"pre, compute, post, configuration, {_CYCLE}",
            "mutate": f"pre, compute, millis, post, configuration, {_CYCLE}, relationshipsWritten",
            "write": f"pre, compute, millis, post, relationshipsWritten, {_CYCLE}, configuration",
        },
    ),
)
def bellman_ford(graph: GraphView, config: BellmanFordConfig) -> Paths:
    """Find the cheapest path to each node that the source reaches, with weights of any sign.

    If it reaches a negative cycle, the result is one or more such cycles instead. Mutate and write
    mode store them only if asked to. A cycle whose weights cancel but for rounding is not negative.
    """
    adjacency, source = weighted(graph, config, True), config.source(graph)
    costs, parents, steps, cycles = relax_all(adjacency, source, graph.workers)
    shown: dict[str, Any] = {
        "path_column": "route",
        "constants": {"isNegativeCycle": len(cycles) > 0},
        "summary": {"containsNegativeCycle": len(cycles) > 0},
    }
    if not len(cycles):
        ends = np.flatnonzero(costs < np.inf)
        return Paths(parents=parents, costs=costs, ends=ends, sources=source, **shown)
    wanted = (
        config.mode == "stream" or config.mutate_negative_cycles or config.write_negative_cycles
    )
    return Paths.of([_cycle(node, parents, steps) for node in cycles.tolist() if wanted], **shown)
