"""Maximum flow, and the cheapest maximum flow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.paths.max_flow import max_flow
from minigds.kernels.paths.min_cost_flow import minimise_cost
from minigds.kernels.paths.residual import Residual, residual_network
from minigds.procedures.gds.features import node_amounts
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, Option, StoresProperty, StoresRelationships, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NewRelationships
from minigds.values.arrays import Array
from minigds.values.types import Value

_STREAM = "source: Integer, target: Integer, flow: Float"
_STORED = "pre, compute, millis, relationshipsWritten, totalFlow: Float"


def _terminals(key: str, description: str) -> list[Value]:
    node = Option(default=None, description="", key=key, type="Node or Integer")
    amount = Option(default=None, description="", key=key, type="Float", min=0)

    def read(value: Value) -> list[Value]:
        items = value if isinstance(value, list) else [value]
        if not items or any(isinstance(item, list) and len(item) != 2 for item in items):
            raise ProcedureError(
                f"`{key}` must be a node, or a list of one or more nodes or [node, amount] pairs."
            )
        return [
            [node.read(item[0]), amount.read(item[1])]
            if isinstance(item, list)
            else node.read(item)
            for item in items
        ]

    declared: list[Value] = option(
        REQUIRED, description, type="Node or Integer or List", parse=read
    )
    return declared


class MaxFlowConfig(StoresProperty, StoresRelationships):
    source_nodes: list[Value] = _terminals(
        "sourceNodes", "Where flow starts: nodes, or `[node, supply]` pairs."
    )
    target_nodes: list[Value] = _terminals(
        "targetNodes", "Where flow ends: nodes, or `[node, demand]` pairs."
    )
    capacity_property: str | None = option(
        None, "The most that a relationship carries. Without it, all carry 1."
    )
    node_capacity_property: str | None = option(
        None,
        "The most that a source supplies, a target takes, or another node passes on. "
        "A node without a value has no limit.",
    )


class MinCostConfig(MaxFlowConfig):
    cost_property: str | None = option(
        None, "The cost of a unit of flow on a relationship. Without it, all cost 1."
    )
    alpha: int = option(6, "Has no effect: the method picks its own scaling.", min=2)


def _amounts(graph: GraphView, items: list[Value], key: str, limits: Array) -> tuple[Array, Array]:
    """The distinct terminals, and how much each may give or take."""
    pairs: list[list[Any]] = [item if isinstance(item, list) else [item, np.inf] for item in items]
    nodes, indexes = np.unique(graph.positions([p[0] for p in pairs], key), return_inverse=True)
    return nodes, np.minimum(np.bincount(indexes, [p[1] for p in pairs]), limits[nodes])


@dataclass
class _Flow:
    """A greatest flow. The network's first arcs are the relationships, and its last the demands."""

    sources: Array
    targets: Array
    capacities: Array
    demand_count: int
    network: Residual

    @classmethod
    def greatest(cls, graph: GraphView, config: MaxFlowConfig) -> _Flow:
        count, key = graph.node_count, config.node_capacity_property
        limits = np.full(count, np.inf) if key is None else node_amounts(graph, key, np.inf)
        starts, supplies = _amounts(graph, config.source_nodes, "sourceNodes", limits)
        ends, demands = _amounts(graph, config.target_nodes, "targetNodes", limits)
        if len(both := np.intersect1d(starts, ends, assume_unique=True)):
            raise ProcedureError(
                f"Node {graph.node_ids[both[0]]} is in both `sourceNodes` and `targetNodes`. "
                "Remove it from one of them."
            )
        csr = graph.csr(config.capacity_property, negative_weights=False)
        sources = csr.sources()
        # Node splitting: a node with a capacity becomes two, joined by an arc of that capacity.
        limits[starts] = limits[ends] = np.inf
        limited = np.flatnonzero(limits < np.inf)
        exits, source = np.arange(count, dtype=np.uint32), count + len(limited)
        exits[limited] = np.arange(count, source)
        leaving = exits[sources] if len(limited) else sources
        tails: list[Array] = [leaving, limited, np.full(len(starts), source), ends]
        heads: list[Array] = [csr.targets, exits[limited], starts, np.full(len(ends), source + 1)]
        given = np.ones(len(sources)) if csr.weights is None else csr.weights
        capacities = np.concatenate([given, limits[limited], supplies, demands])
        capacities[np.flatnonzero(sources == csr.targets)] = 0
        graph.workers.expect(20 * len(sources))
        network = residual_network(
            source + 2,
            np.concatenate(tails, dtype=np.uint32, casting="unsafe"),
            np.concatenate(heads, dtype=np.uint32, casting="unsafe"),
            capacities,
            graph.workers,
        )
        # With rounded capacities, the min-cost search would spend its time on rounding residues.
        if not max_flow(network, not isinstance(config, MinCostConfig), graph.workers):
            raise ProcedureError(
                "The flow has no limit: a path from a source to a target has infinite "
                f"`{config.capacity_property}` throughout. Give it a finite capacity."
            )
        return cls(sources, csr.targets, given, len(ends), network)

    def outcome(self, costs: Array | None = None) -> NewRelationships:
        flows = self.network.room.take(self.network.reverses)
        used = np.flatnonzero(flows[: len(self.sources)] > 0)
        carried = np.minimum(flows[used], self.capacities[used])  # a sum may round upwards
        with np.errstate(all="ignore"):
            summary = {"totalFlow": float(flows[-self.demand_count :].sum())}
            if costs is not None:
                summary["totalCost"] = float((carried * costs[used]).sum())
        names = ("source", "target", "flow")
        return NewRelationships(
            self.sources[used], self.targets[used], carried, names, summary=summary
        )


def _memory(size: Size, config: MaxFlowConfig) -> float:
    return (240 if config.node_capacity_property else 80) * size.nodes + 78 * size.relationships


@algorithm(
    "gds.maxFlow",
    MaxFlowConfig,
    stream=_STREAM,
    summary=f"{_STORED}, configuration",
    summary_of={"stats": "pre, compute, post, totalFlow: Float, configuration"},
    memory=_memory,
)
def maximum_flow(graph: GraphView, config: MaxFlowConfig) -> NewRelationships:
    """Send as much as the capacities allow from the sources to the targets.

    The result has a row for each relationship that carries flow, so parallel ones have one each.
    Self-loops carry none. `totalFlow` is what the targets take.
    """
    return _Flow.greatest(graph, config).outcome()


@algorithm(
    "gds.maxFlow.minCost",
    MinCostConfig,
    stream=_STREAM,
    summary=f"{_STORED}, totalCost: Float, configuration",
    memory=lambda size, config: _memory(size, config) + 20 * size.nodes + 35 * size.relationships,
)
def cheapest_maximum_flow(graph: GraphView, config: MinCostConfig) -> NewRelationships:
    """Of all maximum flows, find one with the least sum of flow times cost.

    Whole costs and capacities are solved by cost scaling, and others by network simplex.
    Rows are as in `gds.maxFlow`. Costs may be negative; a cycle of negative cost is then filled,
    even if no source reaches it.
    """
    key = config.cost_property
    costs = graph.csr(key).weights
    costs = np.ones(graph.relationship_count) if costs is None else costs
    with np.errstate(over="ignore"):
        if not np.isfinite(4 * np.abs(costs).sum()):
            raise ProcedureError(
                f"The costs in `{key}` must have a finite sum. "
                "To close a relationship, give it the capacity 0."
            )
    flow = _Flow.greatest(graph, config)
    graph.workers.expect(200 * len(costs))
    padded = np.pad(costs, (0, len(flow.network.reverses) - len(costs)))
    if not minimise_cost(flow.network, padded, graph.workers):
        raise ProcedureError(
            f"The cost has no lower limit: a cycle of negative `{key}` has infinite "
            f"`{config.capacity_property}` throughout. Give it a finite capacity."
        )
    return flow.outcome(costs)
