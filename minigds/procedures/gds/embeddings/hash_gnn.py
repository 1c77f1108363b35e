"""HashGNN node embeddings."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.embeddings.hash_gnn import (
    HASHES_AT_ONCE,
    hash_round,
    normal_matrix,
    random_features,
    sparse_signs,
)
from minigds.kernels.structures.randomness import seed_key
from minigds.procedures.gds.embeddings.results import (
    STREAM,
    SUMMARY,
    EmbeddingConfig,
    require_sane_dimension,
)
from minigds.procedures.gds.features import feature_matrix, feature_width
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, Config, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import Array
from minigds.values.types import Value


class _Dimensioned(Config):
    dimension: int = option(REQUIRED, "The number of binary features.", min=1)

    def check(self) -> None:
        require_sane_dimension("dimension", self.dimension)


class _Binarizing(_Dimensioned):
    threshold: float = option(0.0, "A feature is set where its projection is above this.")


class _Generating(_Dimensioned):
    density_level: int = option(REQUIRED, "How many features each node gets.", min=1)

    def check(self) -> None:
        super().check()
        if self.density_level > self.dimension:
            raise ProcedureError(
                "In `generateFeatures`, `densityLevel` may not exceed `dimension`."
            )


class HashGnnConfig(EmbeddingConfig):
    iterations: int = option(REQUIRED, "The rounds of message passing.", min=1)
    embedding_density: int = option(REQUIRED, "The features that a node draws in a round.", min=1)
    feature_properties: list[str] = option([], "The input: of 0 and 1, unless binarized.")
    binarize_features: dict[str, Value] | None = option(
        None, "`{dimension, threshold}`: round the input by random hyperplanes."
    )
    generate_features: dict[str, Value] | None = option(
        None, "`{dimension, densityLevel}`: use random features as the input."
    )
    heterogeneous: bool = option(False, "Use other hashes for each relationship type.")
    neighbor_influence: float = option(
        1.0, "How much likelier a feature is to come from a neighbour than from the node.", min=0
    )
    output_dimension: int | None = option(None, "Project the bits to this many floats.", min=1)

    binarizing: _Binarizing | None = None
    generating: _Generating | None = None

    def check(self) -> None:
        super().check()
        require_sane_dimension("outputDimension", self.output_dimension or 0)
        require_sane_dimension("embeddingDensity", self.embedding_density)
        if self.binarize_features is not None:
            self.binarizing = _Binarizing.parse(self.binarize_features)
        if self.generate_features is not None:
            self.generating = _Generating.parse(self.generate_features)
        if bool(self.generating) == bool(self.feature_properties):
            raise ProcedureError("Give either `featureProperties` or `generateFeatures`, not both.")
        if self.generating and self.binarizing:
            raise ProcedureError("Generated features are binary already: drop `binarizeFeatures`.")


def _memory(size: Size, config: HashGnnConfig) -> float:
    inputs = feature_width(size, config.feature_properties)
    made, density = config.generating or config.binarizing, config.embedding_density
    width, outputs = made.dimension if made else inputs, config.output_dimension or 0
    hashes, set_bits = min(density, HASHES_AT_ONCE), min(density, width)
    per_node = 16 * inputs + (14 if config.binarizing else 6) * width + 12 * outputs
    tables = width * (120 * hashes + 30 * outputs + (40 * inputs if config.binarizing else 0))
    return size.nodes * (per_node + 8 * hashes + 16 * set_bits) + tables


@algorithm(
    "gds.hashgnn",
    HashGnnConfig,
    stream=STREAM,
    summary=SUMMARY,
    modes=("stream", "mutate", "write"),
    memory=_memory,
)
def hash_gnn(graph: GraphView, config: HashGnnConfig) -> NodeValues:
    """Embed nodes as sets of binary features, drawn from their own and their neighbours'.

    In each iteration a node draws `embeddingDensity` features by min-hashing. All nodes use the
    same hashes, so those with similar features and neighbourhoods draw alike. The embedding has
    1.0 for each feature drawn last, or is a sparse random projection of that to `outputDimension`.
    A `randomSeed` gives GDS's embeddings.
    """
    key, workers, projection = seed_key(config.random_seed), graph.workers, graph.projection
    views = [graph]
    if config.heterogeneous:
        views = [GraphView(projection, workers, graph.labels, [name]) for name in graph.types]
    graphs = [(csr.offsets, csr.targets) for csr in map(GraphView.csr, views)]
    bits, draws = _first_features(graph, config, key)
    for done in range(config.iterations):
        workers.progress(done / config.iterations)
        density = config.embedding_density
        seed = int(key) + done * density
        bits = hash_round(bits, graphs, density, config.neighbor_influence, seed, workers)
    embedding: Array = bits.astype(np.float32)
    if width := config.output_dimension:
        size = np.float32(3**0.5) / np.float32(width**0.5)
        embedding = embedding @ sparse_signs(bits.shape[1], width, key, draws) * np.float64(size)
    return NodeValues({"embedding": embedding}, summary={"nodeCount": graph.node_count})


def _first_features(graph: GraphView, config: HashGnnConfig, key: np.uint64) -> tuple[Array, int]:
    """The bits, and how many of the key's draws they used."""
    if made := config.generating:
        graph.workers.expect(10 * graph.node_count * made.density_level)
        arguments = graph.node_ids, made.dimension, made.density_level, int(key.astype(np.int64))
        return graph.workers.run(random_features, *arguments), 0
    features = feature_matrix(graph, config.feature_properties)
    if rounding := config.binarizing:
        planes = normal_matrix(features.shape[1], rounding.dimension, key)
        return np.asarray(features @ planes > rounding.threshold), 2 * planes.size
    if (wrong := ((features != 0) & (features != 1)).any(1)).any():
        raise ProcedureError(
            "Feature properties may only contain values 0 and 1 unless `binarizeFeatures` is "
            f"used, but node {graph.node_ids[wrong.argmax()]} has another."
        )
    return np.asarray(features == 1), 0
