"""The `gds.linkprediction.*` functions, which score pairs of nodes in the database."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator

import numpy as np

from minigds.cypher.signatures import READS_ARGUMENTS, READS_GRAPH
from minigds.engine.context import Context
from minigds.engine.entities import has_type, ids_of, property_of, property_value, require_readable
from minigds.engine.library import LIBRARY
from minigds.engine.library import pure_function as function
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.similarity.common_neighbours import shared_items
from minigds.registry.config import Config, option
from minigds.registry.procedure import blamed_on
from minigds.store.state import SOURCES, TARGETS
from minigds.values.arrays import (
    Array,
    as_array,
    chunks_by_weight,
    either,
    offsets_of,
    sorted_unique,
    stable_order,
)
from minigds.values.compare import equals, group_key
from minigds.values.types import NodeRef, Value
from minigds.values.vectors import Constant, Nodes, Primitives, Vector, arrays_of

_ENDS = {
    "OUTGOING": [(SOURCES, TARGETS)],
    "INCOMING": [(TARGETS, SOURCES)],
    "BOTH": [(SOURCES, TARGETS), (TARGETS, SOURCES)],
}
_LOOKUPS_AT_ONCE = 1 << 20


class NeighbourConfig(Config):
    relationship_query: str | None = option(None, "Follow only this relationship type.")
    direction: str = option("BOTH", "Which way to follow relationships.", values=list(_ENDS))


class Pairs:
    """Pairs of node ids, and their neighbourhoods as a config sees them."""

    def __init__(
        self, context: Context, config: NeighbourConfig, left: Array, right: Array
    ) -> None:
        self._graph, self._job, self._config = context.graph, context.job, config
        nodes, indexes = np.unique(np.concatenate((left, right)), return_inverse=True)
        self.left, self.right = indexes[: len(left)], indexes[len(left) :]
        self.nodes = nodes

    def _incident(self, nodes: Array) -> tuple[Array, Array]:
        """For each relationship of these nodes, the node's index and the other end."""
        graph, name = self._graph, self._config.relationship_query
        indexes, others = [], []
        for number, (near, far) in enumerate(_ENDS[self._config.direction]):
            rows, ids = graph.column(near).find(Primitives(nodes))
            ends = as_array(graph.ends(far, ids))
            kept = (ends != nodes[rows]) | (number == 0)  # a self-loop counts once
            if name is not None:
                codes = [code for code, known in enumerate(graph.type_names()) if known == name]
                kept &= has_type(graph, ids, codes)
            indexes.append(rows[kept].astype(np.int64))
            others.append(ends[kept])
        return np.concatenate(indexes), np.concatenate(others)

    @functools.cached_property
    def _own_incident(self) -> tuple[Array, Array]:
        return self._incident(self.nodes)

    def degrees(self, nodes: Array) -> Array:
        return np.bincount(self._incident(nodes)[0], minlength=len(nodes))

    def common_sums(self, worth: Callable[[Array], Array] | None = None) -> Array:
        """As in GDS, a self-loop makes the second node, but not the first, its own neighbour."""
        sums = self.neighbour_sums(worth)[0]
        indexes, others = self._own_incident
        looped = np.isin(self.right, indexes[others == self.nodes[indexes]])
        if len(rows := np.flatnonzero(looped & (self.left != self.right))):
            span, second = int(others.max()) + 1, self.nodes[self.right[rows]]
            joined = np.isin(self.left[rows] * span + second, indexes * span + others)
            degrees = self.degrees(second[joined]).astype(np.float64)
            sums[rows[joined]] += 1 if worth is None else worth(degrees)
        return sums

    def neighbour_sums(self, worth: Callable[[Array], Array] | None = None) -> tuple[Array, Array]:
        """For each pair the sum of `worth(degree)`, or of 1, over the neighbours of both; and for
        each node its number of neighbours."""
        indexes, others = self._own_incident
        span = int(others.max(initial=0)) + 1
        keys = sorted_unique((indexes * span + others)[others != self.nodes[indexes]])
        sizes = np.bincount(keys // span, minlength=len(self.nodes))
        starts, neighbours = offsets_of(sizes), keys % span
        swapped = sizes[self.left] > sizes[self.right]
        fewer, more = np.where(swapped, (self.right, self.left), (self.left, self.right))
        order = stable_order(more)
        fewer, more = fewer[order], more[order]
        sums, holders, worths = np.zeros(len(fewer)), np.zeros(span, np.int64), np.zeros(span)
        for start, stop in self._job.watch(chunks_by_weight(sizes[fewer], _LOOKUPS_AT_ONCE)):
            room = int(sizes[fewer[start:stop]].sum())
            arguments = starts, neighbours, fewer[start:stop], more[start:stop], room, holders
            rows, shared = Workers(work=room).run(shared_items, *arguments)
            values = None
            if worth is not None:
                new = sorted_unique(shared[worths[shared] == 0])
                worths[new] = worth(self.degrees(new).astype(np.float64))
                values = worths[shared]
            sums[order[start:stop]] = np.bincount(rows, values, stop - start)
        return np.where(self.left == self.right, 0.0, sums), sizes


def _by_config(configs: Vector) -> Iterator[tuple[Value, Array]]:
    if isinstance(configs, Constant):
        yield configs.value, np.arange(len(configs))
        return
    groups: dict[Hashable, list[int]] = {}
    for row, entries in enumerate(configs.to_list()):
        groups.setdefault(group_key(entries), []).append(row)
    yield from ((configs.get(rows[0]), as_array(rows)) for rows in groups.values())


def _link_function(name: str) -> Callable[[Callable[[Pairs], Array]], Callable[[Pairs], Array]]:
    def declare(score: Callable[[Pairs], Array]) -> Callable[[Pairs], Array]:
        @function(
            name,
            "node1: Node, node2: Node, config: Map = {}",
            "Float",
            uses_context=True,
            effects=READS_GRAPH,
            on_vectors=True,
            description=f"{score.__doc__} The config takes `relationshipQuery`, a type, and "
            "`direction`: OUTGOING, INCOMING or BOTH, the default.",
        )
        def on_vectors(context: Context, *arguments: Vector) -> Vector:
            left, right = (as_array(ids_of(side, Nodes, f"`{name}`")) for side in arguments[:2])
            require_readable(context.graph, NodeRef, np.concatenate((left, right)))
            scores, missing = np.zeros(len(left)), (left < 0) | (right < 0)
            configs = arguments[2] if len(arguments) > 2 else Constant({}, len(left))
            for entries, rows in context.job.watch(_by_config(configs)):
                LIBRARY.function(name).check_types([[], [], [entries]])
                rows = rows[~missing[rows]]
                with blamed_on("function", name), np.errstate(divide="ignore"):
                    config = NeighbourConfig.parse(entries)
                    scores[rows] = score(Pairs(context, config, left[rows], right[rows]))
            return Primitives(scores, missing if missing.any() else None)

        return score

    return declare


@_link_function("gds.linkprediction.adamicAdar")
def adamic_adar(pairs: Pairs) -> Array:
    """The sum of 1 / ln(degree) over the common neighbours of two nodes."""
    return pairs.common_sums(lambda degrees: 1 / np.log(degrees))


@_link_function("gds.linkprediction.resourceAllocation")
def resource_allocation(pairs: Pairs) -> Array:
    """The sum of 1 / degree over the common neighbours of two nodes."""
    return pairs.common_sums(lambda degrees: 1 / degrees)


@_link_function("gds.linkprediction.commonNeighbors")
def common_neighbours(pairs: Pairs) -> Array:
    """How many nodes are neighbours of both nodes. A node has none in common with itself."""
    return pairs.common_sums()


@_link_function("gds.linkprediction.totalNeighbors")
def total_neighbours(pairs: Pairs) -> Array:
    """How many nodes are neighbours of either node."""
    common, sizes = pairs.neighbour_sums()
    return np.asarray(sizes[pairs.left] + sizes[pairs.right] * (pairs.left != pairs.right) - common)


@_link_function("gds.linkprediction.preferentialAttachment")
def preferential_attachment(pairs: Pairs) -> Array:
    """The product of the degrees of two nodes."""
    degrees = pairs.degrees(pairs.nodes)
    return np.asarray(degrees[pairs.left] * degrees[pairs.right])


def _same_communities(context: Context, *arguments: Vector) -> Vector | None:
    left, right, key = (*arguments, Constant("community", 1))[:3]
    if not (isinstance(left, Nodes) and isinstance(right, Nodes) and isinstance(key, Constant)):
        return None
    if not isinstance(key.value, str):
        return None
    values = [property_of(context.graph, side, key.value) for side in (left, right)]
    same = arrays_of(LIBRARY.operator("=").apply(context, values, len(left)))
    if not isinstance(same, Primitives):
        return None
    scores = same.raw if same.missing is None else same.raw & ~same.missing
    return Primitives(scores.astype(np.float64), either(left.nulls(), right.nulls()))


@function(
    "gds.linkprediction.sameCommunity",
    'node1: Node, node2: Node, communityProperty: String = "community"',
    "Float",
    uses_context=True,
    effects=READS_ARGUMENTS,
    shortcut=_same_communities,
)
def same_community(
    context: Context, left: NodeRef, right: NodeRef, key: str = "community"
) -> float:
    """1.0 if two nodes have the same value of a property, and otherwise 0.0."""
    return float(bool(equals(*(property_value(context.graph, n, key) for n in (left, right)))))
