"""The memory that a projection would need."""

from __future__ import annotations

from collections.abc import Iterator

from minigds.engine.context import Context
from minigds.procedures.gds.catalog.legacy_projection import QueriesConfig, measure_queries
from minigds.procedures.gds.catalog.native_projection import NativeConfig, NativeSource
from minigds.registry.config import Details
from minigds.registry.estimates import ESTIMATE_COLUMNS, Size, estimate_row
from minigds.registry.procedure import Row, procedure
from minigds.values.types import Value


@procedure(
    "gds.graph.project.estimate",
    "nodeProjection: Any, relationshipProjection: Any, configuration: Map = {}",
    ESTIMATE_COLUMNS,
    details=Details(NativeConfig),
)
def estimate(context: Context, labels: Value, types: Value, entries: Row | None) -> Iterator[Row]:
    """The memory that `gds.graph.project` needs, for this database or for the counts given."""
    source = NativeSource(context.graph, labels, types, NativeConfig.parse(entries))
    nodes, relationships, needed = source.measure()
    yield estimate_row(context, Size(nodes, relationships), {"graph": needed})


@procedure(
    "gds.graph.project.cypher.estimate",
    "nodeQuery: String, relationshipQuery: String, configuration: Map = {}",
    ESTIMATE_COLUMNS,
    deprecated_by="gds.graph.project",
    details=Details(QueriesConfig),
)
def estimate_queries(
    context: Context, node_query: str, relationship_query: str, entries: Row | None
) -> Iterator[Row]:
    """The memory that `gds.graph.project.cypher` needs. It runs both queries to count the rows."""
    nodes, relationships, needed = measure_queries(context, node_query, relationship_query, entries)
    yield estimate_row(context, Size(nodes, relationships), {"graph": needed})
