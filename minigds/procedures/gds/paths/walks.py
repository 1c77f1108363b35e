"""Random walks, and the Node2Vec embeddings that are trained on them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from minigds.catalog.view import GraphView
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.embeddings.skip_gram import new_model, train
from minigds.kernels.paths.random_walks import ENDED, Walker
from minigds.kernels.structures.randomness import random_bits, seed_key, settled_seed
from minigds.procedures.gds.embeddings.results import (
    STREAM,
    SUMMARY,
    EmbeddingConfig,
    require_sane_dimension,
)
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


class Node2VecConfig(WalkConfig, EmbeddingConfig):
    embedding_dimension: int = option(128, "The length of each embedding.", min=1)
    embedding_initializer: str = option(
        "NORMALIZED", "Start at unit length, or near zero.", values=["UNIFORM", "NORMALIZED"]
    )
    window_size: int = option(10, "The nodes in a stretch of walk that count as near.", min=2)
    iterations: int = option(1, "The passes over the walks.")
    initial_learning_rate: float = option(0.025, "The step size in the first pass.", above=0.0)
    min_learning_rate: float = option(0.0001, "What it falls towards, pass by pass.", above=0.0)
    negative_sampling_rate: int = option(5, "The negative samples for each near pair.", min=1)
    negative_sampling_exponent: float = option(
        0.75, "A node is a negative sample as often as its visits to this.", above=1e-05, max=1.0
    )
    positive_sampling_factor: float = option(
        0.001, "The lower, the more visits to frequent nodes are skipped.", above=1e-05, max=1.0
    )

    def check(self) -> None:
        super().check()
        require_sane_dimension("embeddingDimension", self.embedding_dimension)
        if self.iterations < 1:
            raise ProcedureError("`iterations` must be at least 1, or nothing would be learnt.")


class _Walks:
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
        self._walker = Walker(csr.offsets, csr.targets, csr.weights, *factors, graph.workers)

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
            np.add.at(counts, walks.ravel(), 1)  # ENDED lands on the spare last place
        return counts[:-1]


@dataclass
class _StreamedWalks(Outcome):
    walks: _Walks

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


def _walk_memory(size: Size, config: WalkConfig) -> float:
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
    memory=_walk_memory,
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
    walks = _Walks(graph, config, starts, settled_seed(config.random_seed, varies=True), False)
    if config.mode == "stream":
        return _StreamedWalks(walks)
    return NodeValues({"visits": walks.visits()})


@algorithm(
    "gds.node2vec",
    Node2VecConfig,
    stream=STREAM,
    summary=f"{SUMMARY}, lossPerIteration: List of Float",
    summary_of={
        "mutate": f"{SUMMARY.replace('millis', 'millis, post')}, lossPerIteration: List of Float"
    },
    modes=("stream", "mutate", "write"),
    memory=lambda size, config: (
        _walk_memory(size, config)
        + size.nodes * (8 * config.embedding_dimension + 300)
        + 12 * config.negative_sampling_rate
    ),
)
def node2vec(graph: GraphView, config: Node2VecConfig) -> NodeValues:
    """Embed nodes so that those that random walks visit together get similar vectors.

    The walks are those of `gds.randomWalk`, and the training is skip-gram with negative sampling.
    A node that no walk visits keeps its random first vector. Embeddings are 32-bit floats.
    """
    workers, seed, width = graph.workers, config.random_seed, config.embedding_dimension
    shuffled = np.argsort(random_bits(seed_key(seed, 1), np.arange(graph.node_count)))
    walks = _Walks(graph, config, shuffled, settled_seed(seed), True)
    window, negatives = (
        min(config.window_size, 2 * config.walk_length),
        config.negative_sampling_rate,
    )
    workers.expect(10 * walks.count * config.walk_length * window * negatives * config.iterations)
    model = new_model(
        walks.visits(),
        width,
        config.embedding_initializer == "NORMALIZED",
        config.positive_sampling_factor,
        config.negative_sampling_exponent,
        seed_key(seed, 2),
    )
    fall = max(config.initial_learning_rate - config.min_learning_rate, 0) / config.iterations
    losses, keys = [], (seed_key(seed, purpose) for purpose in itertools.count(3))
    for iteration in range(config.iterations):
        rate = max(config.initial_learning_rate - iteration * fall, config.min_learning_rate)
        losses.append(0.0)
        for done, batch in walks.batches():
            workers.progress((iteration + done) / config.iterations)
            arguments = model, batch, window, negatives, rate, next(keys), workers.stop
            losses[-1] += float(workers.run(train, *arguments))
    embedding = np.ascontiguousarray(model.vectors[:, :width])
    if not np.isfinite(embedding).all():
        raise ProcedureError("The training diverged. Lower `initialLearningRate`.")
    summary = {"nodeCount": graph.node_count, "lossPerIteration": losses}
    return NodeValues({"embedding": embedding}, summary=summary)
