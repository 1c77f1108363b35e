"""New graphs from part of an existing one: by filter, and by sampling."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

import numpy as np

from minigds.catalog.sizes import stored_bytes
from minigds.catalog.subgraph import subgraph
from minigds.catalog.view import GraphView
from minigds.engine.context import Context
from minigds.kernels.catalog.sampling import running_weights, sample_by_walks
from minigds.kernels.structures.randomness import seed_or_default
from minigds.procedures.gds.catalog.common import (
    COUNT_COLUMNS,
    CatalogJobConfig,
    job_workers,
    publish,
)
from minigds.procedures.gds.catalog.filters import Filter
from minigds.procedures.gds.weights import rescaled
from minigds.registry.config import Details, NodeId, Weighted, option
from minigds.registry.estimates import ESTIMATE_COLUMNS, Size, estimate_row
from minigds.registry.procedure import Row, catalog_of, job_view, procedure
from minigds.values.arrays import Array
from minigds.values.grouping import group_rows
from minigds.values.types import Value
from minigds.values.vectors import Primitives

_NAMES = "graphName: String, fromGraphName: String"
_FILTERS = f"{_NAMES}, nodeFilter: String, relationshipFilter: String"
_SAMPLE_COLUMNS = f"{_NAMES}, {COUNT_COLUMNS}, startNodeCount: Integer, projectMillis: Integer"
_STEPS_PER_NODE = 500  # about what a walk takes to find one


class FilterConfig(CatalogJobConfig):
    parameters: dict[str, Value] = option({}, "The values of `$name` in the filters.")


class SampleConfig(Weighted):
    sampling_ratio: float = option(0.15, "The share of the nodes to keep.", above=0.0, max=1.0)
    restart_probability: float = option(
        0.1, "The chance, at each step, of going back to a start node.", above=0.0, below=1.0
    )
    start_nodes: list[NodeId] = option([], "Where the first walks begin. By default, anywhere.")
    node_label_stratification: bool = option(
        False, "Keep the same share of each combination of labels."
    )
    random_seed: int | None = option(None, "Makes the sample repeatable.")


@procedure(
    "gds.graph.filter",
    f"{_FILTERS}, configuration: Map = {{}}",
    f"{_FILTERS}, {COUNT_COLUMNS}, projectMillis: Integer",
    access="catalog",
    details=Details(FilterConfig),
)
def filter_graph(
    context: Context, name: str, from_name: str, nodes: str, types: str, entries: Row | None
) -> Iterator[Row]:
    """Make a graph of the nodes `n` and relationships `r` that pass two conditions; `*` is all."""
    started, config = time.perf_counter(), FilterConfig.parse(entries)
    catalog_of(context).require_free(name)
    origin = catalog_of(context).get(from_name)
    kept = Filter(context, origin, nodes, "n", config.parameters).nodes()
    wanted = Filter(context, origin, types, "r", config.parameters).relationships()
    if not config.sudo:
        context.reserve(stored_bytes(origin) * kept.sum() / max(len(kept), 1), "gds.graph.filter")
    echoed = {"nodeFilter": nodes, "relationshipFilter": types}
    workers = job_workers(context, "gds.graph.filter", config, origin)
    projection = subgraph(origin, name, kept, wanted, config.echo() | echoed, workers)
    yield publish(context, projection, started) | echoed | {"fromGraphName": from_name}


def _sample_bytes(graph: GraphView, config: SampleConfig) -> float:
    weights = 8 * graph.relationship_count if config.relationship_weight_property else 0
    return 40 * graph.node_count + weights + config.sampling_ratio * stored_bytes(graph.projection)


def _strata(graph: GraphView, config: SampleConfig) -> tuple[Array, Array]:
    """The stratum of each node, and how many nodes to take from each."""
    masks = graph.projection.labels.values() if config.node_label_stratification else ()
    positions = graph.to_projection(np.arange(graph.node_count))
    columns = [Primitives(mask[positions]) for mask in masks if mask is not None]
    groups = group_rows(columns, graph.node_count)
    quotas = [max(math.floor(n * config.sampling_ratio + 0.5), min(n, 1)) for n in groups.sizes()]
    return np.array(groups.codes), np.array(quotas, np.int64)


def _sample(
    context: Context, task: str, name: str, from_name: str, entries: Row | None, avoid_common: bool
) -> Iterator[Row]:
    started, config = time.perf_counter(), SampleConfig.parse(entries)
    catalog_of(context).require_free(name)
    graph = job_view(context, task, from_name, config)
    if not config.sudo:
        context.reserve(_sample_bytes(graph, config), task)
    workers, origin = graph.workers, graph.projection
    starts = graph.positions(config.start_nodes, "startNodes")
    key = config.relationship_weight_property
    csr = rescaled(graph, graph.csr(key, negative_weights=False, by_type=not avoid_common), key)
    strata, quotas = _strata(graph, config)
    workers.expect(_STEPS_PER_NODE * quotas.sum())
    weights = totals = np.empty(0)
    if csr.weights is not None:
        weights, totals = csr.weights, workers.run(running_weights, csr.offsets, csr.weights)
    sampled, start_count = workers.run(
        sample_by_walks,
        (csr.offsets, csr.targets, weights, totals),
        strata,
        quotas,
        starts,
        config.restart_probability,
        avoid_common,
        seed_or_default(config.random_seed, varies=True),
        workers.stop,
    )
    nodes = np.zeros(origin.node_count, bool)
    nodes[graph.to_projection(np.flatnonzero(sampled))] = True
    projection = subgraph(origin, name, nodes, dict.fromkeys(graph.types), config.echo(), workers)
    yield publish(context, projection, started) | {
        "fromGraphName": from_name,
        "startNodeCount": int(start_count),
    }


@procedure(
    "gds.graph.sample.rwr",
    f"{_NAMES}, configuration: Map = {{}}",
    _SAMPLE_COLUMNS,
    access="catalog",
    details=Details(SampleConfig),
)
def sample_rwr(context: Context, name: str, from_name: str, entries: Row | None) -> Iterator[Row]:
    """Make a graph of the nodes that random walks with restarts visit, and all between them.

    A step picks an outgoing relationship in proportion to its weight. When the start nodes stop
    finding new nodes, a random node joins them, until the sample has `samplingRatio` of them all.
    A `randomSeed` gives GDS's sample.
    """
    return _sample(context, "gds.graph.sample.rwr", name, from_name, entries, avoid_common=False)


@procedure(
    "gds.graph.sample.cnarw",
    f"{_NAMES}, configuration: Map = {{}}",
    _SAMPLE_COLUMNS,
    access="catalog",
    details=Details(SampleConfig),
)
def sample_cnarw(context: Context, name: str, from_name: str, entries: Row | None) -> Iterator[Row]:
    """Like `gds.graph.sample.rwr`, with walks that leave dense neighbourhoods sooner.

    A step is turned down with probability (common neighbours of its ends) / (the smaller degree).
    """
    return _sample(context, "gds.graph.sample.cnarw", name, from_name, entries, avoid_common=True)


@procedure(
    "gds.graph.sample.cnarw.estimate",
    "fromGraphName: String, configuration: Map = {}",
    ESTIMATE_COLUMNS,
    details=Details(SampleConfig),
)
def estimate_cnarw(context: Context, from_name: str, entries: Row | None) -> Iterator[Row]:
    """The memory that `gds.graph.sample.cnarw` needs."""
    config = SampleConfig.parse(entries)
    graph = job_view(context, "gds.graph.sample.cnarw", from_name, config)
    yield estimate_row(context, Size.of(graph), {"sample": _sample_bytes(graph, config)})
