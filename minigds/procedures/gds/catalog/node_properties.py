"""Streaming, writing and dropping a projection's node properties."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

import numpy as np

from minigds.catalog.projection import Projection
from minigds.catalog.view import GraphView, selected
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import ProcedureError, listing
from minigds.kernels.runtime.workers import Workers
from minigds.procedures.gds.catalog.common import (
    BasicConfig,
    WriteBackConfig,
    millis_since,
    names_in,
    require_name,
)
from minigds.registry.config import Details, option, require_known
from minigds.registry.outcomes import batch_of, require_database_nodes, write_node_property
from minigds.registry.procedure import Row, Wanted, catalog_of, procedure
from minigds.values.arrays import Array, offsets_of
from minigds.values.concat import concat
from minigds.values.types import Value
from minigds.values.vectors import Constant, Lists, Plain, Vector

_SELECTION = 'nodeLabels: Any = ["*"], configuration: Map = {}'
_MISSING = "Could not find the node property key(s) in the graph"


class StreamConfig(BasicConfig):
    list_node_labels: bool = option(False, "Fill the `nodeLabels` column.")


class DropConfig(BasicConfig):
    fail_if_missing: bool = option(True, "Fail, and drop nothing, if a property is not there.")


def _having(projection: Projection, keys: Sequence[str], labels: Value) -> GraphView:
    """The nodes of the labels named or, for `*`, of those that have all the properties."""
    require_known(keys, projection.node_properties, _MISSING)
    wanted = names_in(["*"] if labels is None else labels, "nodeLabels")
    chosen = selected(wanted, projection.labels, "nodeLabels")
    if "*" in wanted:
        properties = [projection.node_properties[key] for key in keys]
        chosen = [label for label in chosen if all(label in own.labels for own in properties)]
        if not chosen:
            raise ProcedureError(
                f"Expecting at least one node projection to contain property key(s) "
                f"{listing(keys)}. Ask for each label's properties separately."
            )
    return GraphView(projection, Workers(), chosen)


def _labels_at(projection: Projection, positions: Array) -> Vector:
    everywhere = np.ones(len(positions), bool)
    masks = [everywhere if m is None else m[positions] for m in projection.labels.values()]
    table = np.column_stack(masks)
    names = Plain(list(projection.labels)).typed()
    return Lists(offsets_of(table.sum(axis=1)), names.gather(table.nonzero()[1]))


@procedure(
    "gds.graph.nodeProperties.stream",
    f"graphName: String, nodeProperties: Any, {_SELECTION}",
    "nodeId: Integer, nodeProperty: String, propertyValue: Any, nodeLabels: List of String",
    lazy=True,
    details=Details(StreamConfig),
)
@procedure(
    "gds.graph.nodeProperty.stream",
    f"graphName: String, nodeProperties: String, {_SELECTION}",
    "nodeId: Integer, propertyValue: Any, nodeLabels: List of String",
    lazy=True,
    details=Details(StreamConfig),
)
def stream(
    context: Context, name: str, keys: Value, labels: Value, entries: Row | None, wanted: Wanted
) -> Iterator[Batch]:
    """A row for each node and property of a projection. A missing value is null.

    With `nodeLabels` left at `*`, it covers the labels that have all the properties.
    """
    config, keys = StreamConfig.parse(entries), names_in(keys, "nodeProperties")
    graph = _having(catalog_of(context).get(name), keys, labels)
    if not keys or labels == []:
        return
    columns = [graph.node_property(key) for key in keys]
    positions = graph.to_projection(np.arange(graph.node_count))

    def rows_between(start: int, stop: int) -> Batch:
        nodes, which = np.divmod(np.arange((stop - start) * len(keys)), len(keys))

        def values() -> Vector:
            joined = concat([column.slice(start, stop) for column in columns])
            return joined if len(keys) == 1 else joined.gather(which * (stop - start) + nodes)

        lazy = {
            "nodeId": lambda: graph.node_ids[start + nodes],
            "nodeProperty": lambda: Plain(keys).typed().gather(which),
            "propertyValue": values,
            "nodeLabels": lambda: (
                _labels_at(graph.projection, positions[start + nodes])
                if config.list_node_labels
                else Constant([], len(nodes))
            ),
        }
        return batch_of(len(nodes), lazy, wanted)

    step = max(16 * context.settings.batch_size // len(keys), 1)
    for start in range(0, graph.node_count, step):
        yield rows_between(start, min(start + step, graph.node_count))


def _renamings(properties: Value) -> dict[str, str]:
    """The key in the projection, by the key to write."""
    pairs: list[tuple[str, Value]] = []
    for item in properties if isinstance(properties, list) else [properties]:
        pairs += item.items() if isinstance(item, dict) else [(item, item)]
    renamings: dict[str, str] = {}
    for key, written in pairs:
        names_in([written], "nodeProperties")
        require_name(written, "nodeProperties")
        if renamings.setdefault(written, key) != key:
            raise ProcedureError(f"Two properties would be written as `{written}`. Rename one.")
    return renamings


@procedure(
    "gds.graph.nodeProperties.write",
    f"graphName: String, nodeProperties: Any, {_SELECTION}",
    "writeMillis: Integer, graphName: String, nodeProperties: List of String, "
    "propertiesWritten: Integer, configuration: Map",
    access="write",
    details=Details(WriteBackConfig),
)
def write(
    context: Context, name: str, properties: Value, labels: Value, entries: Row | None
) -> Iterator[Row]:
    """Write node properties of a projection to the database. `{old: 'new'}` renames one.

    With `nodeLabels` left at `*`, it covers the labels that have all the properties.
    """
    started, config = time.perf_counter(), WriteBackConfig.parse(entries)
    renamings = _renamings(properties)
    graph = _having(catalog_of(context).get(name), list(renamings.values()), labels)
    require_database_nodes(graph.projection)
    written = sum(
        write_node_property(context, graph.node_ids, new, graph.node_property(key))
        for new, key in renamings.items()
    )
    yield {
        "writeMillis": millis_since(started),
        "graphName": name,
        "nodeProperties": sorted(renamings),
        "propertiesWritten": written,
        "configuration": config.echo,
    }


@procedure(
    "gds.graph.nodeProperties.drop",
    "graphName: String, nodeProperties: Any, configuration: Map = {}",
    "graphName: String, nodeProperties: List of String, propertiesRemoved: Integer",
    access="catalog",
    details=Details(DropConfig),
)
def drop(context: Context, name: str, keys: Value, entries: Row | None) -> Iterator[Row]:
    """Remove node properties from a projection. Each counts once for every node."""
    projection, keys = catalog_of(context).get(name), names_in(keys, "nodeProperties")
    stored = projection.node_properties
    if DropConfig.parse(entries).fail_if_missing:
        require_known(keys, stored, _MISSING)
    dropped = sorted(stored.keys() & keys)

    def without(current: Projection) -> Projection:
        kept = {key: own for key, own in current.node_properties.items() if key not in dropped}
        return current.changed(node_properties=kept)

    catalog_of(context).update(projection, without)
    count = projection.node_count * len(dropped)
    yield {"graphName": name, "nodeProperties": dropped, "propertiesRemoved": count}
