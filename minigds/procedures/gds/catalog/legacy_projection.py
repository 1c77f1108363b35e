"""The older Cypher projection, from one query for nodes and one for relationships."""

from __future__ import annotations

import time
from collections.abc import Iterator

from minigds.catalog.from_rows import RelationshipRows, label_masks, node_ids, node_property
from minigds.catalog.projection import ALL, NodeIds, Projection, RelationshipSet
from minigds.catalog.sizes import relationship_bytes
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import (
    AccessModeError,
    Error,
    LimitError,
    ProcedureError,
    UnsupportedError,
    listing,
)
from minigds.procedures.gds.catalog.common import COUNT_COLUMNS, ProjectConfig, publish
from minigds.procedures.gds.catalog.native_projection import dangling
from minigds.registry.config import Details, option
from minigds.registry.estimates import ESTIMATE_COLUMNS, Size, estimate_row
from minigds.registry.procedure import Row, catalog_of, procedure, workers_for
from minigds.values.arrays import NO_ROWS
from minigds.values.grouping import group_rows
from minigds.values.types import Value
from minigds.values.vectors import Constant, Maps, Primitives

_NAME = "gds.graph.project.cypher"


class QueriesConfig(ProjectConfig):
    parameters: dict[str, Value] = option({}, "The parameters of both queries.")
    sudo: bool = option(True, "Run even if the estimated memory is over the limit.")
    validate_relationships: bool = option(
        True, "Fail on a relationship with an end that is not projected, instead of dropping it."
    )


def _rows(context: Context, query: Value, config: QueriesConfig, kind: str, *needed: str) -> Batch:
    if not isinstance(query, str) or not query:
        raise ProcedureError(f"The {kind} query must be given, as a String.")
    try:
        rows = context.host.execute(query, config.parameters, context, read_only=True)
    except AccessModeError:
        raise ProcedureError(f"The {kind} query must be read only: {query}") from None
    except Error as error:
        error.point_into(query)
        if ".Statement." in error.code and not isinstance(error, LimitError | UnsupportedError):
            raise ProcedureError(f"The {kind} query failed: {error.message}") from None
        error.position = None  # it is not a place in the statement that called
        raise
    if lacking := [column for column in needed if column not in rows.columns]:
        raise ProcedureError(
            f"Invalid {kind} query, required column(s) not found: {listing(lacking)}. "
            f"Did you specify `AS {lacking[0]}` in its RETURN clause?"
        )
    return rows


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
    """The memory that `gds.graph.project.cypher` needs. Runs the queries, unless given counts."""
    config = QueriesConfig.parse(entries)
    nodes, relationships, node_keys, keys = config.node_count, config.relationship_count, 0, 0
    if nodes < 0:
        rows = _rows(context, node_query, config, "node", "id")
        nodes, node_keys = rows.size, len(rows.columns.keys() - {"id", "labels"})
    if relationships < 0:
        rows = _rows(context, relationship_query, config, "relationship", "source", "target")
        relationships, keys = rows.size, len(rows.columns.keys() - {"source", "target", "type"})
    held = 8 * (nodes * (1 + node_keys) + relationships * (2 + keys))
    needed = held + relationship_bytes(nodes, relationships, keys)
    yield estimate_row(context, Size(nodes, relationships), {"graph": needed})


@procedure(
    _NAME,
    "graphName: String, nodeQuery: String, relationshipQuery: String, configuration: Map = {}",
    f"nodeQuery: String, relationshipQuery: String, graphName: String, {COUNT_COLUMNS}, "
    "projectMillis: Integer",
    access="catalog",
    deprecated_by="gds.graph.project",
    details=Details(QueriesConfig),
)
def project_queries(
    context: Context, name: str, node_query: str, relationship_query: str, entries: Row | None
) -> Iterator[Row]:
    """Make a directed graph from two queries.

    One returns `id` and perhaps `labels`; the other `source`, `target` and perhaps `type`. Any
    other column is a property. Of a node that comes twice, the first row counts.
    """
    started = time.perf_counter()
    catalog_of(context).require_free(name)
    config = QueriesConfig.parse(entries)
    rows = _rows(context, node_query, config, "node", "id")
    if not rows.size:
        raise ProcedureError("Node-Query returned no nodes. Check its labels and conditions.")
    ids = node_ids(rows.columns.pop("id"), "`id` column")[0]
    firsts = group_rows([Primitives(ids)], rows.size).firsts
    nodes = NodeIds(ids[firsts])
    columns = {key: values.gather(firsts) for key, values in rows.columns.items()}
    labels = label_masks(columns.pop("labels", Constant(None, len(nodes))), "labels")

    rows = _rows(context, relationship_query, config, "relationship", "source", "target")
    ends = [node_ids(rows.columns.pop(end), f"`{end}` column")[0] for end in ("source", "target")]
    sources, targets = map(nodes.narrow_positions, ends)
    if config.validate_relationships and ((sources < 0) | (targets < 0)).any():
        raise dangling(ends, (sources, targets))
    types = rows.columns.pop("type", Constant(None, rows.size))
    workers = workers_for(context, _NAME, config.job_id, config.read_concurrency, 0)
    relationships = RelationshipRows(sources, targets, types, Maps(rows.columns, rows.size)).build(
        len(nodes), workers, None if config.sudo else context
    ) or {ALL: RelationshipSet.of(len(nodes), NO_ROWS, NO_ROWS, {}, workers)}
    queries = {"nodeQuery": node_query, "relationshipQuery": relationship_query}
    echoed = config.echo() | queries | {"parameters": list(config.parameters)}
    properties = {
        key: node_property(key, values, labels, present)
        for key, values in columns.items()
        if (present := values.present()).any()
    }
    projection = Projection(name, nodes, labels, properties, relationships, echoed)
    yield publish(context, projection, started) | queries
