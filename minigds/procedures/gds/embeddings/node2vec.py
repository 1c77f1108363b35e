"""Node2Vec embeddings."""

from __future__ import annotations

import itertools

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.embeddings.skip_gram import new_model, train
from minigds.kernels.structures.randomness import random_bits, seed_key, seed_or_default
from minigds.procedures.gds.embeddings.results import (
    STREAM,
    SUMMARY,
    EmbeddingConfig,
    require_sane_dimension,
)
from minigds.procedures.gds.paths.walks import WalkConfig, Walks, walk_memory
from minigds.registry.algorithm import algorithm
from minigds.registry.config import option
from minigds.registry.outcomes import NodeValues

# Over this share of the last pass the rate falls to its minimum. At a constant rate, the last few
# walks would leave their noise in the vectors.
_COOLING = 0.5


class Node2VecConfig(WalkConfig, EmbeddingConfig):
    embedding_dimension: int = option(128, "The length of each embedding.", min=1)
    embedding_initializer: str = option(
        "NORMALIZED",
        "Numbers start within 1 of zero, or within 0.5 / `embeddingDimension`.",
        values=["UNIFORM", "NORMALIZED"],
    )
    window_size: int = option(10, "The size of the context window along a walk.", min=2)
    iterations: int = option(1, "The passes over the walks.")
    initial_learning_rate: float = option(0.025, "The step size in the first pass.", above=0.0)
    min_learning_rate: float = option(
        0.0001, "The step size at the end of the last pass.", above=0.0
    )
    negative_sampling_rate: int = option(5, "The negative samples for each near pair.", min=1)
    negative_sampling_exponent: float = option(
        0.75, "Negative samples are drawn by visit count to this power.", above=1e-05, max=1.0
    )
    positive_sampling_factor: float = option(
        0.001, "The lower, the more visits to frequent nodes are skipped.", above=1e-05, max=1.0
    )

    def check(self) -> None:
        super().check()
        require_sane_dimension("embeddingDimension", self.embedding_dimension)
        if self.iterations < 1:
            raise ProcedureError("`iterations` must be at least 1, or nothing would be learnt.")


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
        walk_memory(size, config)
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
    walks = Walks(graph, config, shuffled, seed_or_default(seed), True)
    window = min(config.window_size, 2 * config.walk_length)
    negatives = config.negative_sampling_rate
    workers.expect(10 * walks.count * config.walk_length * window * negatives * config.iterations)
    model = new_model(
        walks.visits(),
        width,
        0.5 / width if config.embedding_initializer == "NORMALIZED" else 1.0,
        config.positive_sampling_factor,
        config.negative_sampling_exponent,
        seed_key(seed, 2),
    )
    fall = max(config.initial_learning_rate - config.min_learning_rate, 0) / config.iterations
    losses, keys = [], (seed_key(seed, purpose) for purpose in itertools.count(3))
    for iteration in range(config.iterations):
        rate = max(config.initial_learning_rate - iteration * fall, config.min_learning_rate)
        last = config.min_learning_rate if iteration == config.iterations - 1 else rate
        losses.append(0.0)
        for done, batch in walks.batches():
            workers.progress((iteration + done) / config.iterations)
            shares = done + np.arange(len(batch)) / walks.count
            rates = np.interp(shares, (1 - _COOLING, 1), (rate, last))
            arguments = model, batch, window, negatives, rates, next(keys), workers.stop
            losses[-1] += float(workers.run(train, *arguments))
    # A node's two vectors learn the same neighbourhood, and their mean has less noise than either.
    with np.errstate(invalid="ignore", over="ignore"):
        model.vectors[:] += model.contexts
    embedding = model.vectors[:, :width] / 2
    if not np.isfinite(embedding).all():
        raise ProcedureError("The training diverged. Lower `initialLearningRate`.")
    summary = {"nodeCount": graph.node_count, "lossPerIteration": losses}
    return NodeValues({"embedding": embedding}, summary=summary)
