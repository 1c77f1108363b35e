"""Results that are paths: their columns, and how they are streamed, mutated and written."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from minigds.catalog.view import GraphView
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.kernels.paths.path_trees import path_lengths, trace_paths
from minigds.registry.config import (
    REQUIRED,
    AlgorithmConfig,
    NodeId,
    Option,
    StoresRelationships,
    option,
)
from minigds.registry.outcomes import (
    Lazy,
    Outcome,
    add_relationships,
    batch_of,
    write_relationships,
)
from minigds.registry.procedure import Wanted
from minigds.values.arrays import NO_ROWS, Array, chunks_by_weight, offsets_of
from minigds.values.types import NodeRef, PathRef, Value, VirtualRelationship
from minigds.values.vectors import Constant, Lists, Plain, Primitives, Vector

PATH_COLUMNS = (
    "index: Integer, sourceNode: Integer, targetNode: Integer, totalCost: Float, "
    "nodeIds: List of Integer, costs: List of Float, path: Path"
)
PATH_SUMMARY = {
    "stats": "pre, compute, post, configuration",
    "mutate": "pre, compute, millis, post, relationshipsWritten, configuration",
    "write": "pre, compute, post, millis, relationshipsWritten, configuration",
}
"""The `summary_of` of most path algorithms."""

_LIST_STEPS = 1 << 20  # the steps in one batch, if they are array items
_OBJECT_STEPS = 1 << 14  # and if each is a Python object
_BYTES_PER_OBJECT_STEP = 450


class FromSource(AlgorithmConfig):
    source_node: NodeId = option(REQUIRED, "The node to start from.")

    def source(self, graph: GraphView) -> int:
        return int(graph.positions([self.source_node], "sourceNode")[0])


def target_nodes_option(description: str) -> Any:
    """`targetNodes`, which takes one node or a list of them, and gives a list of ids."""
    as_list = Option(default=[], description="", key="targetNodes", type="List of Node or Integer")
    return option([], description, type="Node or Integer or List", parse=as_list.read)


class StoresPaths(StoresRelationships):
    write_node_ids: bool = option(False, "Also write each path's `nodeIds`.", modes=["write"])
    write_costs: bool = option(False, "Also write each path's `costs`.", modes=["write"])


def virtual_paths(
    context: Context,
    graph: GraphView,
    node_ids: Lists,
    types: Iterable[str],
    costs: Lists | None = None,
) -> Vector:
    """Each list of nodes joined by made-up relationships of its type, with a `cost` if given."""
    if not graph.projection.in_database:
        return Constant(None, len(node_ids))
    context.reserve(_BYTES_PER_OBJECT_STEP * len(node_ids.items), "A column of paths")
    paths: list[Value] = []
    for row, (ids, name) in enumerate(zip(node_ids.to_list(), types, strict=False)):
        nodes = tuple(map(NodeRef, ids))
        properties: Iterator[dict[str, Value]] = (
            ({} for _ in ids)
            if costs is None
            else ({"cost": after - before} for before, after in itertools.pairwise(costs.get(row)))
        )
        steps = (
            VirtualRelationship(next(context.virtual_ids), name, start, end, own)
            for (start, end), own in zip(itertools.pairwise(nodes), properties, strict=False)
        )
        paths.append(PathRef(nodes, tuple(steps)))
    return Plain(paths)


@dataclass(kw_only=True)
class Paths(Outcome):
    """Paths as a forest of steps, so that those with a common start share it.

    In a shortest-path tree the steps are the nodes themselves, and `nodes` is None.
    """

    parents: Array  # for each step the one before it, or -1; only steps on a path are read
    costs: Array  # for each step, the cost from the start of its path
    ends: Array  # for each path, its last step
    sources: Array | int  # for each path or for all, the position that it starts at
    nodes: Array | None = None  # for each step, its position
    path_column: str = "path"
    constants: Mapping[str, Value] = field(default_factory=dict)  # further columns of the stream

    @classmethod
    def of(cls, paths: Sequence[tuple[Array, Array]], **fields: Any) -> Self:
        """From the positions and the cumulative costs of each path, which is not empty."""
        nodes = np.concatenate([NO_ROWS, *(positions for positions, _ in paths)])
        costs = np.concatenate([np.empty(0), *(own for _, own in paths)])
        offsets = offsets_of([len(positions) for positions, _ in paths])
        parents = np.arange(-1, len(nodes) - 1, dtype=np.int32)
        parents[offsets[:-1]] = -1
        ends, sources = offsets[1:] - 1, nodes[offsets[:-1]]
        return cls(parents=parents, costs=costs, ends=ends, sources=sources, nodes=nodes, **fields)

    def _positions(self, steps: Array) -> Array:
        return steps if self.nodes is None else self.nodes[steps]

    def _source_ids(self, graph: GraphView) -> Array:
        return np.broadcast_to(graph.node_ids[self.sources], len(self.ends))

    def _lists(self, graph: GraphView, ends: Array, lengths: Array) -> tuple[Lists, Lists]:
        """The `nodeIds` and the `costs` of some paths."""
        offsets = offsets_of(lengths)
        graph.workers.expect(offsets[-1])
        steps = graph.workers.run(trace_paths, self.parents, ends, offsets)
        node_ids = Primitives(graph.node_ids[self._positions(steps)])
        return Lists(offsets, node_ids), Lists(offsets, Primitives(self.costs[steps]))

    def stream(self, context: Context, graph: GraphView, wanted: Wanted) -> Iterator[Batch]:
        if not {"nodeIds", "costs", self.path_column} & set(wanted):
            yield batch_of(len(self.ends), self._columns(graph, 0, len(self.ends)), wanted)
            return
        lengths = graph.workers.run(path_lengths, self.parents, self.ends)
        limit = _OBJECT_STEPS if self.path_column in wanted else _LIST_STEPS
        for start, stop in chunks_by_weight(lengths, limit):
            node_ids, costs = self._lists(graph, self.ends[start:stop], lengths[start:stop])
            types = (f"PATH_{index}" for index in range(start, stop))
            paths = functools.partial(virtual_paths, context, graph, node_ids, types, costs)
            lists: dict[str, Lazy] = {"nodeIds": node_ids, "costs": costs, self.path_column: paths}
            yield batch_of(stop - start, self._columns(graph, start, stop) | lists, wanted)

    def _columns(self, graph: GraphView, start: int, stop: int) -> dict[str, Lazy]:
        ends = self.ends[start:stop]
        sources = self.sources[start:stop] if isinstance(self.sources, np.ndarray) else self.sources
        return {
            "index": lambda: np.arange(start, stop),
            "sourceNode": lambda: np.broadcast_to(graph.node_ids[sources], len(ends)),
            "targetNode": lambda: graph.node_ids.take(self._positions(ends)),
            "totalCost": lambda: self.costs.take(ends),
            **{name: Constant(value, len(ends)) for name, value in self.constants.items()},
        }

    def mutate(self, context: Context, graph: GraphView, config: Any) -> int:
        ends = np.broadcast_to(self.sources, len(self.ends)), self._positions(self.ends)
        properties = {"totalCost": self.costs[self.ends]}
        add_relationships(context, graph, config.mutate_relationship_type, *ends, properties)
        return len(self.ends)

    def write(self, context: Context, graph: GraphView, config: Any) -> int:
        properties: dict[str, Vector] = {"totalCost": Primitives(self.costs[self.ends])}
        if config.write_node_ids or config.write_costs:
            lengths = graph.workers.run(path_lengths, self.parents, self.ends)
            if not config.sudo:
                context.reserve(40 * float(lengths.sum()), "Writing `nodeIds` or `costs`")
            node_ids, costs = self._lists(graph, self.ends, lengths)
            properties |= {"nodeIds": node_ids} if config.write_node_ids else {}
            properties |= {"costs": costs} if config.write_costs else {}
        ends = self._source_ids(graph), graph.node_ids[self._positions(self.ends)]
        return write_relationships(context, config.write_relationship_type, *ends, properties)
