"""Other directions of a projected type: an undirected copy, and the inverse index."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from minigds.catalog.aggregation import AGGREGATIONS, merged, merges
from minigds.catalog.projection import ALL, Projection, RelationshipSet
from minigds.catalog.sizes import relationship_bytes
from minigds.catalog.view import selected
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.gds.catalog.common import (
    CatalogJobConfig,
    job_workers,
    millis_since,
    names_in,
    require_name,
)
from minigds.procedures.gds.catalog.relationships import require_type
from minigds.registry.config import REQUIRED, Config, Details, Option, option, require_known
from minigds.registry.estimates import (
    ESTIMATE_COLUMNS,
    ESTIMATE_PARAMETERS,
    Size,
    estimate_row,
    is_description,
    size_of_unprojected,
)
from minigds.registry.procedure import Row, catalog_of, procedure
from minigds.values.types import Value

PARAMETERS = "graphName: String, configuration: Map = {}"
MILLIS = "preProcessingMillis: Integer, computeMillis: Integer, mutateMillis: Integer"
_INPUT = f"{MILLIS}, postProcessingMillis: Integer, inputRelationships: Integer"
NEW_TYPE = "The type to add to the projection."
_AGGREGATION = Option(
    default=None, description="", key="aggregation", type="String", values=AGGREGATIONS
)


def read_aggregation(value: Value) -> str | dict[str, str]:
    """One aggregation, or one for each property."""
    if isinstance(value, dict):
        return {key: _AGGREGATION.read(own) for key, own in value.items()}
    return str(_AGGREGATION.read(value))


class UndirectedConfig(CatalogJobConfig):
    relationship_type: str = option(REQUIRED, "The directed type to copy.")
    mutate_relationship_type: str = option(REQUIRED, NEW_TYPE)
    aggregation: Value = option(
        None,
        "How parallel relationships merge, for all properties or by property. "
        "By default, as they were projected.",
        type="String or Map",
        parse=read_aggregation,
    )

    @property
    def directed_type(self) -> str:
        return ALL if self.relationship_type == "*" else self.relationship_type


class IndexConfig(CatalogJobConfig):
    relationship_types: list[str] = option(
        REQUIRED, "The directed types to mark.", parse=lambda v: names_in(v, "relationshipTypes")
    )


def report(started: float, config: Config, **counts: int) -> Row:
    return counts | {
        "preProcessingMillis": 0,
        "computeMillis": millis_since(started),
        "mutateMillis": 0,
        "postProcessingMillis": 0,
        "configuration": config.echo,
    }


def _undirected_bytes(projection: Projection, name: str) -> float:
    require_type(projection, name)
    own = projection.relationships[name]
    return relationship_bytes(projection.node_count, 2 * len(own.csr.targets), len(own.properties))


@procedure(
    "gds.graph.relationships.toUndirected",
    PARAMETERS,
    f"{_INPUT}, relationshipsWritten: Integer, configuration: Map",
    access="catalog",
    details=Details(UndirectedConfig),
)
def to_undirected(context: Context, name: str, entries: Row | None) -> Iterator[Row]:
    """Add an undirected copy of a directed type, with its properties, to a projection."""
    started, config = time.perf_counter(), UndirectedConfig.parse(entries)
    projection, new_type = catalog_of(context).get(name), config.mutate_relationship_type
    needed = _undirected_bytes(projection, config.directed_type)
    require_name(new_type, "mutateRelationshipType")
    projection.require_new_type(new_type)
    directed = projection.relationships[config.directed_type]
    if directed.undirected:
        raise ProcedureError(f"The type `{config.relationship_type}` is already undirected.")
    if not config.sudo:
        context.reserve(needed, "gds.graph.relationships.toUndirected")
    overall = config.aggregation if isinstance(config.aggregation, str) else "DEFAULT"
    asked = config.aggregation if isinstance(config.aggregation, dict) else {}
    require_known(asked, directed.properties, "`aggregation` names properties that the type lacks")
    properties = {}
    for key, own in directed.properties.items():
        way = asked.get(key, overall)
        values = (~np.isnan(own.values)).astype(float) if way == "COUNT" else own.values
        way = own.aggregation if way == "DEFAULT" else way
        properties[key] = replace(own, values=values, aggregation=way)
    merging = merges(new_type, overall, [own.aggregation for own in properties.values()])
    added = RelationshipSet.described(
        projection.node_count,
        directed.csr.sources(),
        directed.csr.targets,
        properties,
        job_workers(context, "gds.graph.relationships.toUndirected", config, projection),
        undirected=True,
    )
    added = merged(added) if merging else added
    catalog_of(context).update(projection, lambda p: p.with_relationships(new_type, added))
    yield report(
        started,
        config,
        inputRelationships=len(directed.csr.targets),
        relationshipsWritten=len(added.csr.targets),
    )


@procedure(
    "gds.graph.relationships.toUndirected.estimate",
    ESTIMATE_PARAMETERS,
    ESTIMATE_COLUMNS,
    details=Details(UndirectedConfig),
)
def estimate_undirected(context: Context, graph: Value, entries: Row | None) -> Iterator[Row]:
    """The memory that `gds.graph.relationships.toUndirected` needs."""
    config, (size, parts) = UndirectedConfig.parse(entries), _size_of(context, graph)
    if isinstance(graph, dict):
        needed = relationship_bytes(size.nodes, 2 * size.relationships, 0)
    else:
        needed = _undirected_bytes(catalog_of(context).get(graph), config.directed_type)
    yield estimate_row(context, size, parts | {"relationships": needed})


def _size_of(context: Context, graph: Value) -> tuple[Size, dict[str, float]]:
    if is_description(graph):
        size, projecting = size_of_unprojected(context, graph)
        return size, {"graph": projecting}
    projection = catalog_of(context).get(graph)
    return Size(projection.node_count, projection.relationship_count), {}


@procedure(
    "gds.graph.relationships.indexInverse",
    PARAMETERS,
    f"{_INPUT}, configuration: Map",
    access="catalog",
    details=Details(IndexConfig),
)
def index_inverse(context: Context, name: str, entries: Row | None) -> Iterator[Row]:
    """Mark directed types as indexed. No algorithm here needs that: each reverses what it must."""
    started, config = time.perf_counter(), IndexConfig.parse(entries)
    projection = catalog_of(context).get(name)
    stored = projection.relationships
    types = selected(config.relationship_types, stored, "relationshipTypes")
    if undirected := [own for own in types if stored[own].undirected]:
        raise ProcedureError(f"Undirected types cannot be inverse indexed. Leave out {undirected}.")
    if indexed := [own for own in types if stored[own].inverse_indexed]:
        raise ProcedureError(f"Inverse index already exists for {indexed}. Leave them out.")

    def marked(current: Projection) -> Projection:
        return current.changed(
            relationships={
                key: replace(own, inverse_indexed=True) if key in types else own
                for key, own in current.relationships.items()
            }
        )

    catalog_of(context).update(projection, marked)
    count = sum(len(stored[own].csr.targets) for own in types)
    yield report(started, config, inputRelationships=count)


@procedure(
    "gds.graph.relationships.indexInverse.estimate",
    ESTIMATE_PARAMETERS,
    ESTIMATE_COLUMNS,
    details=Details(IndexConfig),
)
def estimate_index(context: Context, graph: Value, entries: Row | None) -> Iterator[Row]:
    """The memory that `gds.graph.relationships.indexInverse` needs, which is none."""
    IndexConfig.parse(entries)
    yield estimate_row(context, *_size_of(context, graph))
