"""Random walks."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from minigds.catalog.view import GraphView
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.kernels.paths.random_walks import ENDED, Walker
from minigds.kernels.structures.randomness import seed_or_default
from minigds.procedures.gds.paths.results import virtual_paths
from minigds.procedures.gds.weights import ratio_csr
from minigds.registry.algorithm import USUAL_TAIL, algorithm
from minigds.registry.config import NodeId, StoresProperty, Weighted, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues, Outcome
from minigds.registry.procedure import Wanted
from minigds.values.arrays import Array, offsets_of
from minigds.values.vectors import Lists, Primitives, Vector

_STEPS_PER_BATCH = 1 << 20
_PATH_STEPS_PER_BATCH = 1 << 14  # each is a Python object


class WalkConfig(Weighted):
    walk_length: int = option(80, "The most nodes in a walk.", min=2)
    walks_per_node: int = option(10, "The walks that start at each node.", min=1)
    return_factor: float = option(1.0, "Below 1, a walk tends to step back.", min=0.0)
    in_out_factor: float = option(1.0, "Above 1, a walk tends to stay near.", min=0.0)
    walk_buffer_size: int = option(1000, "Has no effect: walks are made as needed.", min=1)


class RandomWalkConfig(WalkConfig, StoresProperty):
    source_nodes: list[NodeId] = option([], "Start only at these nodes.")
    random_seed: int | None = option(None, "Makes the walks repeat. Unset, they vary.")


class Walks:
    """Made again on each pass, in batches, so they are never all in memory."""

    def __init__(
        self, graph: GraphView, config: WalkConfig, starts: Array, seed: int, in_rounds: bool
    ) -> None:
        csr = ratio_csr(graph, config.relationship_weight_property)
        factors = config.return_factor, config.in_out_factor
        self._starts = starts[csr.degrees()[starts] > 0]
        self._graph, self._config, self._seed, self._in_rounds = graph, config, seed, in_rounds
        self.count = len(self._starts) * config.walks_per_node
        graph.workers.expect(10 * self.count * config.walk_length)
        self._walker = Walker(csr.adjacency, *factors, graph.workers)

    def _parts(self, size: int) -> Iterator[tuple[slice, int]]:
        """Some of the starts, and how many walks to take from each: `size` walks at most."""
        each, starts = self._config.walks_per_node, len(self._starts)
        if self._in_rounds:
            for _ in range(each if starts else 0):
                yield from ((slice(first, first + size), 1) for first in range(0, starts, size))
            return
        together = max(size // each, 1)
        for first in range(0, starts, together):
            for taken in range(0, each, size):
                yield slice(first, first + together), min(size, each - taken)

    def batches(self, steps: int = _STEPS_PER_BATCH) -> Iterator[tuple[float, Array]]:
        """Each with the share of the walks that came before it."""
        length, done = self._config.walk_length, 0
        generators = self._walker.generators(self._starts, self._seed)
        for part, count in self._parts(max(steps // length, 1)):
            walks = self._walker.walks(self._starts[part], generators[part], count, length)
            yield done / self.count, walks
            done += len(walks)

    def visits(self) -> Array:
        counts = np.zeros(self._graph.node_count + 1, np.int64)
        for _, walks in self.batches():
            np.add.at(counts, walks.ravel(), 1)  # ENDED lands on the spare last index
        return counts[:-1]


@dataclass
class _StreamedWalks(Outcome):
    walks: Walks

    def stream(self, context: Context, graph: GraphView, wanted: Wanted) -> Iterable[Batch]:
        steps = _PATH_STEPS_PER_BATCH if "path" in wanted else _STEPS_PER_BATCH
        for done, walks in self.walks.batches(steps):
            graph.workers.progress(done)
            if (walks[:, -1] == ENDED).any():
                taken = walks != ENDED
                ids = Lists(offsets_of(taken.sum(1)), Primitives(graph.node_ids[walks[taken]]))
            else:
                ids = Lists.of_matrix(graph.node_ids.take(walks))
            columns: dict[str, Vector] = {"nodeIds": ids}
            if "path" in wanted:
                columns["path"] = virtual_paths(context, graph, ids, itertools.repeat("NEXT"))
            yield Batch(len(walks), columns)


def walk_memory(size: Size, config: WalkConfig) -> float:
    totals = 8 * size.relationships if config.relationship_weight_property else 0
    steps = min(size.nodes * config.walks_per_node * config.walk_length, _STEPS_PER_BATCH)
    return 48 * size.nodes + totals + 20 * max(steps, config.walk_length)


@algorithm(
    "gds.randomWalk",
    RandomWalkConfig,
    stream="nodeIds: List of Integer, path: Path",
    summary=USUAL_TAIL.replace("post, millis", "millis, post"),
    summary_of={"stats": "pre, compute, configuration"},
    modes=("stream", "stats", "mutate"),
    memory=walk_memory,
)
def random_walk(graph: GraphView, config: RandomWalkConfig) -> Outcome:
    """Walk at random along outgoing relationships, from each node that has one.

    A step is taken in proportion to its weight, divided by `returnFactor` if it leads back to the
    node before, or by `inOutFactor` if that node has no relationship to where it leads. After
    100 rejected draws, as with a factor near 0, only the weights count. A walk ends early at a dead
    end. A `randomSeed` gives GDS's walks. The mutate mode stores how often each node was visited.
    """
    starts = np.arange(graph.node_count)
    if config.source_nodes:
        starts = graph.positions(config.source_nodes, "sourceNodes")
    walks = Walks(graph, config, starts, seed_or_default(config.random_seed, varies=True), False)
    if config.mode == "stream":
        return _StreamedWalks(walks)
    return NodeValues({"visits": walks.visits()})
