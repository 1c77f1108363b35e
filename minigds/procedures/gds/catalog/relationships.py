"""Streaming, writing and dropping a projection's relationships."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from minigds.catalog.projection import Projection
from minigds.catalog.type_order import visit_order
from minigds.catalog.view import GraphView, selected
from minigds.engine.batch import Batch, join_batches
from minigds.engine.context import Context
from minigds.errors import ProcedureError, listing
from minigds.kernels.runtime.workers import balanced_ranges
from minigds.procedures.gds.catalog.common import (
    BasicConfig,
    WriteBackConfig,
    job_workers,
    millis_since,
    names_in,
)
from minigds.registry.config import Details, option, require_known
from minigds.registry.outcomes import Lazy, batch_of, require_database_nodes, write_relationships
from minigds.registry.procedure import Row, Wanted, catalog_of, procedure
from minigds.store.state import NODES
from minigds.values.arrays import Array
from minigds.values.types import Value
from minigds.values.vectors import Constant, Primitives

_SELECTION = 'relationshipTypes: Any = ["*"], configuration: Map = {}'
_ENDS = "sourceNodeId: Integer, targetNodeId: Integer, relationshipType: String"
_WRITTEN = "relationshipsWritten: Integer, propertiesWritten: Integer, configuration: Map"


class WriteOneConfig(WriteBackConfig):
    node_labels: list[str] = option(["*"], "Write only between nodes with one of these labels.")


def require_type(projection: Projection, name: str, keys: Sequence[str] = ()) -> None:
    require_known([name], projection.relationships, "Relationship type not found in the graph")
    known = projection.relationships[name].properties
    require_known(keys, known, f"Relationship properties not found for the type `{name}`")


def _types(projection: Projection, keys: Sequence[str], types: Value) -> list[str]:
    """The types named, which must have all the properties; for `*`, every type, if one has them."""
    wanted = names_in(["*"] if types is None else types, "relationshipTypes")
    stored = projection.relationships
    chosen = selected(wanted, visit_order(stored), "relationshipTypes")
    if "*" not in wanted:
        for name in wanted:
            require_type(projection, name, keys)
        return wanted
    known = {key: None for own in stored.values() for key in own.properties}
    require_known(keys, known, "Relationship properties not found in the graph")
    if keys and not any(own.properties.keys() >= set(keys) for own in stored.values()):
        raise ProcedureError(
            f"Expecting at least one relationship projection to contain property key(s) "
            f"{listing(keys)}. Ask for each type's properties separately."
        )
    return chosen


def _part(
    projection: Projection, name: str, key: str, start: int, stop: int, wanted: Wanted
) -> Batch:
    own, ids = projection.relationships[name], projection.nodes.ids
    offsets = own.csr.offsets[start : stop + 1]
    first, last = int(offsets[0]), int(offsets[-1])
    columns: dict[str, Lazy] = {
        "sourceNodeId": lambda: ids[start:stop].repeat(np.diff(offsets)),
        "targetNodeId": lambda: ids[own.csr.targets[first:last]],
        "relationshipType": Constant(name, last - first),
        "relationshipProperty": Constant(key, last - first),
        "propertyValue": lambda: own.properties[key].values[first:last],
    }
    return batch_of(last - first, columns, wanted)


def _stream(
    context: Context, name: str, keys: list[str], types: Value, entries: Row | None, wanted: Wanted
) -> Iterator[Batch]:
    """By source, then type, then property, then target."""
    BasicConfig.parse(entries)
    projection = catalog_of(context).get(name)
    parts = [
        (own, key)
        for own in _types(projection, keys, types)
        for key in keys or [""]
        if not keys or key in projection.relationships[own].properties
    ]
    if not parts:
        return
    offsets = [projection.relationships[own].csr.offsets for own, _ in parts]
    total: Array = sum(offsets[1:], offsets[0])
    bounds = balanced_ranges(total, int(total[-1]) // (16 * context.settings.batch_size) + 1)
    for start, stop in itertools.pairwise(bounds.tolist()):
        batch = join_batches([_part(projection, *part, start, stop, wanted) for part in parts])
        if len(parts) > 1 and batch.size:
            nodes = np.arange(stop - start)
            sources = np.concatenate([nodes.repeat(np.diff(o[start : stop + 1])) for o in offsets])
            batch = batch.take(sources.argsort(kind="stable"))
        yield batch


@procedure(
    "gds.graph.relationships.stream",
    f"graphName: String, {_SELECTION}",
    _ENDS,
    lazy=True,
    details=Details(BasicConfig),
)
def stream(
    context: Context, name: str, types: Value, entries: Row | None, wanted: Wanted
) -> Iterator[Batch]:
    """A row for each relationship of a projection; an undirected one comes in both directions."""
    return _stream(context, name, [], types, entries, wanted)


@procedure(
    "gds.graph.relationshipProperties.stream",
    f"graphName: String, relationshipProperties: List of String, {_SELECTION}",
    f"{_ENDS}, relationshipProperty: String, propertyValue: Number",
    lazy=True,
    details=Details(BasicConfig),
)
@procedure(
    "gds.graph.relationshipProperty.stream",
    f"graphName: String, relationshipProperty: String, {_SELECTION}",
    f"{_ENDS}, propertyValue: Number",
    lazy=True,
    details=Details(BasicConfig),
)
def stream_properties(
    context: Context, name: str, keys: Value, types: Value, entries: Row | None, wanted: Wanted
) -> Iterator[Batch]:
    """A row for each relationship and property of a projection. A missing value is NaN.

    With `relationshipTypes` left at `*`, each type gives the properties that it has.
    """
    keys = names_in(keys, "relationshipProperties")
    return _stream(context, name, keys, types if keys else [], entries, wanted)


def _write(
    context: Context,
    name: str,
    own_type: str,
    keys: list[str],
    labels: list[str],
    config: WriteBackConfig,
) -> dict[str, Value]:
    started, projection = time.perf_counter(), catalog_of(context).get(name)
    require_database_nodes(projection)
    require_type(projection, own_type, keys)
    workers = job_workers(context, "gds.graph.relationship.write", config, projection)
    graph, stored = GraphView(projection, workers, labels), projection.relationships[own_type]
    alive = context.graph.column(NODES).contains(projection.nodes.ids)
    kept = alive if graph.kept is None else alive & graph.kept
    csr, ids, properties = stored.csr, projection.nodes.ids[kept], {}
    for key in keys:
        weighted = replace(csr, weights=stored.properties[key].values)
        values = (weighted if kept.all() else weighted.among(kept, workers)).weights
        assert values is not None
        properties[key] = Primitives(
            values, missing if (missing := np.isnan(values)).any() else None
        )
    csr = csr if kept.all() else csr.among(kept, workers)
    count = write_relationships(context, own_type, ids[csr.sources()], ids[csr.targets], properties)
    return {
        "writeMillis": millis_since(started),
        "graphName": name,
        "relationshipType": own_type,
        "relationshipsWritten": count,
        "propertiesWritten": sum(int(values.present().sum()) for values in properties.values()),
        "configuration": config.echo,
    }


@procedure(
    "gds.graph.relationship.write",
    'graphName: String, relationshipType: String, relationshipProperty: String = "", '
    "configuration: Map = {}",
    "writeMillis: Integer, graphName: String, relationshipType: String, "
    f"relationshipProperty: String, {_WRITTEN}",
    access="write",
    details=Details(WriteOneConfig),
)
def write(
    context: Context, name: str, own_type: str, key: str | None, entries: Row | None
) -> Iterator[Row]:
    """Create a projection's relationships of one type in the database, with one property or none.

    An undirected type is written in both directions. A NaN value is left unset.
    """
    config = WriteOneConfig.parse(entries)
    row = _write(context, name, own_type, [key] if key else [], config.node_labels, config)
    yield row | {"relationshipProperty": key or None}


@procedure(
    "gds.graph.relationshipProperties.write",
    "graphName: String, relationshipType: String, relationshipProperties: List of String = [], "
    "configuration: Map = {}",
    "writeMillis: Integer, graphName: String, relationshipType: String, "
    f"relationshipProperties: List of String, {_WRITTEN}",
    access="write",
    details=Details(WriteBackConfig),
)
def write_properties(
    context: Context, name: str, own_type: str, keys: Value, entries: Row | None
) -> Iterator[Row]:
    """Like `gds.graph.relationship.write`, with any number of properties."""
    keys = names_in(keys or [], "relationshipProperties")
    row = _write(context, name, own_type, keys, ["*"], WriteBackConfig.parse(entries))
    yield row | {"relationshipProperties": keys}


@procedure(
    "gds.graph.relationships.drop",
    "graphName: String, relationshipType: String",
    "graphName: String, relationshipType: String, deletedRelationships: Integer, "
    "deletedProperties: Map",
    access="catalog",
)
def drop(context: Context, name: str, own_type: str) -> Iterator[Row]:
    """Remove a relationship type, with its properties, from a projection."""
    projection = catalog_of(context).get(name)
    require_type(projection, own_type)

    def without(current: Projection) -> Projection:
        kept = {key: own for key, own in current.relationships.items() if key != own_type}
        return current.changed(relationships=kept)

    catalog_of(context).update(projection, without)
    dropped = projection.relationships[own_type]
    yield {
        "graphName": name,
        "relationshipType": own_type,
        "deletedRelationships": len(dropped.csr.targets),
        "deletedProperties": dict.fromkeys(dropped.properties, len(dropped.csr.targets)),
    }
