"""FastRP node embeddings."""

from __future__ import annotations

import math

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.kernels.embeddings.fast_rp import node_signs, project_features, propagate
from minigds.kernels.runtime.simd import padded
from minigds.kernels.structures.randomness import seed_or_default
from minigds.procedures.gds.embeddings.results import (
    STREAM,
    SUMMARY,
    EmbeddingConfig,
    require_sane_dimension,
)
from minigds.procedures.gds.features import feature_matrix, feature_width
from minigds.procedures.gds.weights import require_finite
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, Weighted, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NodeValues
from minigds.values.arrays import Array


class FastRpConfig(Weighted, EmbeddingConfig):
    embedding_dimension: int = option(REQUIRED, "The length of each embedding.", min=1)
    iteration_weights: list[float] = option(
        [0.0, 1.0, 1.0], "How much each step counts.", type="List of Number"
    )
    node_self_influence: float = option(
        0, "How much a node's own vector counts.", type="Number", min=0.0
    )
    normalization_strength: float = option(
        0.0, "Scales a node's first vector by its degree to this power."
    )
    feature_properties: list[str] = option([], "The node properties to mix in.")
    property_ratio: float = option(
        0.0, "The share of the dimensions that come from the properties.", min=0.0, max=1.0
    )

    def check(self) -> None:
        super().check()
        require_sane_dimension("embeddingDimension", self.embedding_dimension)
        if not all(map(math.isfinite, [*self.iteration_weights, self.node_self_influence])):
            raise ProcedureError("`iterationWeights` and `nodeSelfInfluence` must be finite.")
        if not self.iteration_weights and not self.node_self_influence:
            raise ProcedureError(
                "With empty `iterationWeights`, `nodeSelfInfluence` must not be 0: nothing would "
                "go into the embedding."
            )
        if self.property_ratio > 0 and not self.feature_properties:
            raise ProcedureError(
                "When `propertyRatio` is non-zero, `featureProperties` may not be empty."
            )


def _memory(size: Size, config: FastRpConfig) -> float:
    width = padded(config.embedding_dimension)
    features = feature_width(size, config.feature_properties)
    matrices = min(max(len(config.iteration_weights), 1), 3)
    per_node = width * (4 * matrices + (5 if features or config.normalization_strength else 1))
    shares = 8 * size.relationships if config.relationship_weight_property else 0
    return size.nodes * (per_node + 16 * features + 16) + 5 * features * width + shares


@algorithm("gds.fastRP", FastRpConfig, stream=STREAM, summary=SUMMARY, memory=_memory)
def fast_rp(graph: GraphView, config: FastRpConfig) -> NodeValues:
    """Embed nodes so that those with similar neighbourhoods get similar vectors.

    Each node starts with a sparse random vector, which depends only on `randomSeed` and its id.
    The last `propertyRatio` of it is instead a random projection of its `featureProperties`. In
    each step, a node's vector becomes the weighted mean of its out-neighbours'. The embedding
    adds up those vectors, each at unit length times its entry of `iterationWeights`, and the
    first one times `nodeSelfInfluence`. So by default a node without neighbours is all zeros.
    Embeddings are 32-bit floats, and equal GDS's for the same `randomSeed` and node ids.
    """
    csr = graph.csr(config.relationship_weight_property, by_type=True)
    heaviest = require_finite(graph, csr, config.relationship_weight_property)
    first = _first_vectors(graph, csr.degrees(), config)
    steps = config.iteration_weights, config.node_self_influence
    embedding = propagate(csr.adjacency, *first, *steps, graph.workers)
    if csr.weights is not None and heaviest > 1 and not _is_finite(embedding):
        # Only directions count, so a common factor changes nothing.
        scaled = csr.adjacency._replace(weights=csr.weights / heaviest)
        embedding = propagate(scaled, *first, *steps, graph.workers)
    if not _is_finite(embedding):
        raise ProcedureError(
            "The embedding overflowed 32-bit floats. Scale down the `featureProperties`, the "
            "`normalizationStrength` or the `iterationWeights`."
        )
    return NodeValues({"embedding": embedding}, summary={"nodeCount": graph.node_count})


def _is_finite(embedding: Array) -> bool:
    return bool(np.isfinite([embedding.min(initial=0), embedding.max(initial=0)]).all())


def _first_vectors(
    graph: GraphView, degrees: Array, config: FastRpConfig
) -> tuple[Array, np.float32]:
    """The vectors and their common factor, which lets plain ones fit in a byte."""
    width, seed = config.embedding_dimension, seed_or_default(config.random_seed)
    features = feature_matrix(graph, config.feature_properties)
    mixed = int(config.property_ratio * width)
    signs = node_signs(graph.node_ids, width - mixed, seed, graph.workers)
    root_3, root_width = np.sqrt([3, width]).astype(np.float32)
    size = root_3 / root_width
    if not mixed and not config.normalization_strength:
        return signs, size
    with np.errstate(all="ignore"):  # the result is checked
        strength = float(np.float32(config.normalization_strength))
        scales = (np.maximum(degrees, 1)[:, None] ** strength).astype(np.float32)
        vectors: Array = signs * (scales * root_3 / root_width)
        if mixed:
            features = features.astype(np.float32, copy=False) * scales
            projected = project_features(features, mixed, seed, size, graph.workers)
            vectors = np.hstack((vectors, projected))
    return vectors, np.float32(1)
