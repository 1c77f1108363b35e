"""Listing, testing for and dropping named graphs."""

from __future__ import annotations

import copy
from collections.abc import Iterator

import numpy as np

from minigds.catalog.catalog import trimmed
from minigds.catalog.projection import NodeProperty, Projection, RelationshipProperty
from minigds.catalog.properties import value_type
from minigds.catalog.sizes import stored_bytes
from minigds.cypher.signatures import VOLATILE
from minigds.engine.context import Context
from minigds.engine.library import function
from minigds.errors import ProcedureError
from minigds.jobs import byte_text
from minigds.procedures.gds.catalog.common import COUNT_COLUMNS, names_in
from minigds.registry.distributions import UPPER, count_distribution
from minigds.registry.procedure import Row, catalog_of, procedure
from minigds.values.temporal import DateTime
from minigds.values.text import literal
from minigds.values.types import Value

_DATABASE = "neo4j"
_MISSING_MARKERS = {"Integer": -(2**63), "Float": np.nan}  # how GDS shows that there is no default
_COLUMNS = (
    "graphName: String, database: String, databaseLocation: String, memoryUsage: String, "
    f"sizeInBytes: Integer, {COUNT_COLUMNS}, configuration: Map, density: Float, "
    "creationTime: DateTime, modificationTime: DateTime, schema: Map, schemaWithOrientation: Map"
)


@procedure("gds.graph.list", "graphName: String = null", f"degreeDistribution: Map, {_COLUMNS}")
def list_graphs(context: Context, name: str | None) -> Iterator[Row]:
    """Describe every named graph, or the one named. An unknown name gives no row."""
    graphs = catalog_of(context).graphs
    names = graphs if name is None else [trimmed(name)]
    return (_description(graphs[own]) for own in names if own in graphs)


@function(
    "gds.graph.exists",
    "graphName: String",
    "Boolean",
    uses_context=True,
    takes_null=True,
    effects=VOLATILE,
)
def exists(context: Context, name: str | None) -> bool:
    """Whether the catalog has a graph of this name."""
    return trimmed(name) in catalog_of(context).graphs


@procedure(
    "gds.graph.exists",
    "graphName: String",
    "graphName: String, exists: Boolean",
    description=exists.__doc__,
)
def exists_row(context: Context, name: str | None) -> Iterator[Row]:
    yield {"graphName": name, "exists": exists(context, name)}


@procedure(
    "gds.graph.drop",
    'graphName: Any, failIfMissing: Boolean = true, dbName: String = "", username: String = ""',
    _COLUMNS,
    access="catalog",
)
def drop(
    context: Context, names: Value, fail_if_missing: bool | None, database: str, username: str
) -> list[Row]:
    """Remove a graph, or a list of them, from the catalog, and describe each one.

    If one is missing none is dropped, unless `failIfMissing` is false.
    """
    catalog, wanted = catalog_of(context), names_in(names, "graphName")
    strict = fail_if_missing is not False
    if database and database.casefold() != _DATABASE:
        if strict and wanted:
            raise ProcedureError(
                f"Graph with name `{wanted[0]}` does not exist on database `{database}`. "
                f"The only database is `{_DATABASE}`."
            )
        return []
    dropped = [catalog.get(name) for name in wanted if strict or name in catalog.graphs]
    for projection in dropped:
        catalog.drop(projection)
    return [_description(projection) for projection in dropped]


def _description(projection: Projection) -> Row:
    nodes, relationships = projection.node_count, projection.relationship_count
    return {
        "degreeDistribution": lambda: _degree_distribution(projection),
        "graphName": projection.name,
        "database": _DATABASE,
        "databaseLocation": "local",
        "memoryUsage": lambda: byte_text(stored_bytes(projection)),
        "sizeInBytes": lambda: stored_bytes(projection),
        "nodeCount": nodes,
        "relationshipCount": relationships,
        "configuration": lambda: copy.deepcopy(dict(projection.configuration)),
        "density": relationships / (nodes * (nodes - 1)) if nodes > 1 else 0.0,
        "creationTime": lambda: DateTime.from_epoch_nanos(projection.created_ns),
        "modificationTime": lambda: DateTime.from_epoch_nanos(projection.modified_ns),
        "schema": lambda: _schema(projection, directions=False) | {"graphProperties": {}},
        "schemaWithOrientation": lambda: _schema(projection, directions=True),
    }


def _degree_distribution(projection: Projection) -> dict[str, Value]:
    degrees = np.zeros(projection.node_count, np.int64)
    for own in projection.relationships.values():
        degrees += own.csr.degrees()
    return count_distribution(degrees, UPPER)


def _schema(projection: Projection, directions: bool) -> dict[str, Value]:
    stored = projection.node_properties.items()
    nodes = {
        label: {key: _node_text(own) for key, own in stored if label in own.labels}
        for label in projection.labels
    }
    relationships: dict[str, Value] = {}
    for name, own in projection.relationships.items():
        texts = {key: _relationship_text(values) for key, values in own.properties.items()}
        direction = "UNDIRECTED" if own.undirected else "DIRECTED"
        relationships[name] = {"direction": direction, "properties": texts} if directions else texts
    return {"nodes": nodes, "relationships": relationships}


def _node_text(own: NodeProperty) -> str:
    state, kind = "PERSISTENT" if own.from_database else "TRANSIENT", value_type(own.values)
    default = _MISSING_MARKERS.get(kind) if own.default is None else own.default
    return f"{kind} (DefaultValue({literal(default)}), {state})"


def _relationship_text(own: RelationshipProperty) -> str:
    state = "PERSISTENT" if own.from_database else "TRANSIENT"
    return f"Float (DefaultValue({literal(own.default)}), {state}, Aggregation.{own.aggregation})"
