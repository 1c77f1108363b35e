"""K nearest neighbours by node properties."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError, listing
from minigds.kernels.similarity.feature_similarity import (
    COSINE,
    EUCLIDEAN,
    JACCARD,
    OVERLAP,
    Features,
)
from minigds.kernels.similarity.inverted_file import EXACT_NODES, SAMPLE
from minigds.kernels.similarity.kd_tree import TREE_WIDTH
from minigds.kernels.similarity.nearest_neighbours import NeighbourSearch
from minigds.kernels.similarity.neighbour_descent import list_size
from minigds.kernels.structures.randomness import seed_key
from minigds.kernels.structures.top_k import VACANT
from minigds.procedures.gds.features import feature_width, property_matrix
from minigds.procedures.gds.similarity.results import (
    STREAM,
    FiltersPairs,
    StoresPairs,
    pair_ends,
    similar_pairs,
)
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import NewRelationships
from minigds.values.arrays import Array, offsets_of, owners
from minigds.values.text import literal
from minigds.values.types import Value
from minigds.values.vectors import Lists, Primitives, Vector, arrays_of

_METRICS = {  # the first of each is the default
    "numbers": {"LONG_PROPERTY_METRIC": EUCLIDEAN, "DOUBLE_PROPERTY_METRIC": EUCLIDEAN},
    "lists of integers": {"JACCARD": JACCARD, "OVERLAP": OVERLAP},
    "lists of floats": {"COSINE": COSINE, "EUCLIDEAN": EUCLIDEAN, "PEARSON": COSINE},
}
_SELF_TUNED = "Has no effect: the search tunes itself to the recall that it measures."


def _read_properties(value: Value) -> dict[str, str]:
    metrics: dict[str, str] = {}
    for item in value if isinstance(value, list) else [value]:
        entries = {item: "DEFAULT"} if isinstance(item, str) else item
        if not isinstance(entries, dict) or not all(type(m) is str for m in entries.values()):
            raise ProcedureError(
                "`nodeProperties` takes property names, or maps from a name to its metric such "
                f"as {{embedding: 'COSINE'}}, but got {literal(item)}."
            )
        metrics |= {key: metric.upper() for key, metric in entries.items()}
    if not metrics:
        raise ProcedureError("`nodeProperties` must not be empty: name a property to compare.")
    return metrics


class KnnConfig(StoresPairs):
    node_properties: dict[str, str] = option(
        REQUIRED,
        "The properties to compare: names, or maps from a name to its metric.",
        type="String or List or Map",
        parse=_read_properties,
    )
    top_k: int = option(10, "The number of neighbours to find for each node.", min=1)
    similarity_cutoff: float = option(0.0, "Drop the pairs that score less.", min=0, max=1)
    random_seed: int | None = option(None, "Seeds the approximate search. Unset, it is fixed.")
    max_iterations: int = option(
        100, "The most rounds of neighbour descent, after which the search is exact.", min=1
    )
    random_joins: int = option(10, "The random nodes that each tries in such a round.", min=0)
    sample_rate: float = option(0.5, _SELF_TUNED, above=0, max=1)
    delta_threshold: float = option(0.001, _SELF_TUNED, min=0, max=1)
    perturbation_rate: float = option(
        0.0, "Has no effect: ties fall the same way each time.", min=0, max=1
    )
    initial_sampler: str = option(
        "UNIFORM", _SELF_TUNED, values=["UNIFORM", "RANDOMWALK", "KMEANSPP"]
    )


class FilteredKnnConfig(KnnConfig, FiltersPairs):
    seed_target_nodes: bool = option(False, "Fill `topK` even with pairs below the cutoff.")


def _memory(size: Size, config: KnnConfig) -> float:
    sources = targets = size.nodes
    if size.graph is not None:
        sources, targets = (int(mask.sum()) for mask in pair_ends(size.graph, config))
    count, width = min(config.top_k, targets), feature_width(size, list(config.node_properties))
    per_node = 100 + sum(_property_bytes(size, *entry) for entry in config.node_properties.items())
    calibrating = 0.0
    if len(config.node_properties) > 1:  # a copy side by side, and the lists of descent
        per_node += 8 * width + 24 * list_size(count)
    elif width > TREE_WIDTH and max(sources, targets) > EXACT_NODES and count:
        calibrating = 32 * min(SAMPLE * max(10 // count, 1), sources) * targets**0.5
    return size.nodes * per_node + 40 * sources * count + calibrating


def _property_bytes(size: Size, key: str, metric: str) -> float:
    """For each node."""
    known = None if size.graph is None else size.graph.projection.node_properties.get(key)
    items = known.values.items if known and isinstance(known.values, Lists) else None
    width = feature_width(size, [key])
    if isinstance(items, Primitives) and items.kind != "f":
        return 90 * width
    doubled = metric in ("EUCLIDEAN", "PEARSON") or width <= 16
    return width * (36 if width <= TREE_WIDTH else 8 + 8 * doubled + 8 * (metric == "PEARSON"))


def _declaration() -> dict[str, Any]:
    head = "pre, compute, millis, post, nodesCompared: Integer"
    search = "didConverge: Boolean, ranIterations: Integer, nodePairsConsidered: Integer"
    spread = "similarityDistribution: Map"
    return {
        "stream": STREAM,
        "summary_of": {
            "stats": f"{head}, similarityPairs: Integer, {spread}, {search}, configuration",
            "mutate": f"{head}, relationshipsWritten, {spread}, {search}, configuration",
            "write": f"{head}, relationshipsWritten, {search}, {spread}, configuration",
        },
        "memory": _memory,
    }


@algorithm("gds.knn", KnnConfig, **_declaration())
def knn(graph: GraphView, config: KnnConfig) -> NewRelationships:
    """Pair each node with the `topK` others whose properties are most like its own.

    Numbers score 1 / (1 + |a - b|). Lists of integers use JACCARD (the default) or OVERLAP. Lists
    of floats use COSINE (the default) as (1 + cos) / 2, PEARSON as (1 + r) / 2, or EUCLIDEAN as
    1 / (1 + distance). Several properties are averaged, and a score that is not finite counts as
    0. Relationships play no part.

    The search is exact up to 5,000 nodes, and beyond that while it is the quicker. Otherwise it
    checks itself against exact answers for a sample of nodes, so as to find at least 95% of the
    true neighbours; there, cosines within 1e-6 may count as tied. The scores are always exact.
    """
    sources, targets = map(np.flatnonzero, pair_ends(graph, config))
    found = NeighbourSearch(
        _features(graph, config.node_properties),
        sources,
        targets,
        max(min(config.top_k, len(targets)), 1),
        config.max_iterations,
        config.random_joins,
        seed_key(config.random_seed),
        graph.workers,
    ).run()
    kept = found.nodes != VACANT
    if not (isinstance(config, FilteredKnnConfig) and config.seed_target_nodes):
        kept &= found.scores >= config.similarity_cutoff
    return similar_pairs(
        np.repeat(sources.astype(np.int32), kept.sum(1)),
        found.nodes[kept],
        found.scores[kept],
        nodesCompared=graph.node_count,
        didConverge=True,
        ranIterations=found.rounds,
        nodePairsConsidered=found.pairs,
    )


@algorithm("gds.knn.filtered", FilteredKnnConfig, **_declaration())
def filtered_knn(graph: GraphView, config: FilteredKnnConfig) -> NewRelationships:
    """KNN from chosen sources to chosen targets: each source gets its `topK` best targets."""
    return knn(graph, config)


def _features(graph: GraphView, wanted: dict[str, str]) -> Features:
    metrics, matrices, items = [], [], [np.empty(0, np.int64)]
    item_offsets = np.zeros((len(wanted), graph.node_count + 1), np.int64)
    for row, (key, name) in enumerate(wanted.items()):
        values = arrays_of(graph.node_property(key, complete=True))
        metrics.append(_metric(key, name, values))
        matrix = np.empty((graph.node_count, 0))
        if isinstance(values, Lists) and metrics[-1] >= JACCARD:
            item_offsets[row] = values.offsets + sum(map(len, items))
            items.append(_sorted_items(values))
        else:
            matrix = property_matrix(graph, key, values)
        if name == "PEARSON":  # the cosine of centred rows; a constant row must become exactly 0
            with np.errstate(all="ignore"):
                matrix = matrix - matrix[:, :1].astype(np.float64)
                matrix -= matrix.mean(1, keepdims=True)
        matrices.append(matrix)
    numbers = matrices[0] if len(matrices) == 1 else np.hstack(matrices)
    columns = offsets_of([matrix.shape[1] for matrix in matrices])
    return Features(np.array(metrics), numbers, columns, np.concatenate(items), item_offsets)


def _metric(key: str, name: str, values: Vector) -> int:
    kind = "numbers"
    if isinstance(values, Lists):
        floats = isinstance(values.items, Primitives) and values.items.kind == "f"
        kind = "lists of floats" if floats else "lists of integers"
    known = _METRICS[kind]
    if name != "DEFAULT" and name not in known:
        raise ProcedureError(
            f"Similarity metric `{name}` is not supported for `{key}`, which holds {kind}. "
            f"Must be one of: {listing(['DEFAULT', *known])}."
        )
    return known.get(name, next(iter(known.values())))


def _sorted_items(values: Lists) -> Array:
    items = values.items.values if isinstance(values.items, Primitives) else np.empty(0, np.int64)
    return items[np.lexsort((items, owners(values.lengths())))]
