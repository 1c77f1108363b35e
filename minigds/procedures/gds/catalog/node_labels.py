"""Labelling the nodes that pass a filter, in a projection or in the database."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

from minigds.catalog.projection import Projection
from minigds.engine.context import Context
from minigds.procedures.gds.catalog.common import (
    CatalogJobConfig,
    WriteBackConfig,
    millis_since,
    require_name,
)
from minigds.procedures.gds.catalog.filters import Filter
from minigds.registry.config import REQUIRED, Details, option
from minigds.registry.outcomes import require_database_nodes
from minigds.registry.procedure import Row, catalog_of, procedure
from minigds.store.state import NODES
from minigds.values.arrays import Mask

_LABEL_PARAMETERS = "graphName: String, nodeLabel: String, configuration: Map"
_LABEL_COLUMNS = (
    "graphName: String, nodeLabel: String, nodeLabelsWritten: Integer, nodeCount: Integer, "
    "configuration: Map"
)
_CONDITION = "The nodes that get the label, such as `n.score > 0.5`."


class MutateLabelConfig(CatalogJobConfig):
    # GDS has no such key here, but its Python client sends one.
    job_id: str = option(None, "Has no effect: the work is too short to be a job.", echoed=False)
    node_filter: str = option(REQUIRED, _CONDITION)


class WriteLabelConfig(WriteBackConfig):
    node_filter: str = option(REQUIRED, _CONDITION)


def _with_label(projection: Projection, label: str, mask: Mask) -> Projection:
    stored = projection.node_properties.items()
    properties = {key: replace(own, labels=own.labels | {label}) for key, own in stored}
    earlier = projection.labels.get(label, mask)
    labels = {**projection.labels, label: None if earlier is None else earlier | mask}
    return projection.changed(labels=labels, node_properties=properties)


def _add_label(
    context: Context, name: str, label: str, config: MutateLabelConfig | WriteLabelConfig
) -> Iterator[Row]:
    started = time.perf_counter()
    require_name(label, "nodeLabel")
    projection = catalog_of(context).get(name)
    mask = Filter(context, projection, config.node_filter, "n", {}).nodes()
    ids = projection.nodes.ids[mask]
    if isinstance(config, WriteLabelConfig):
        require_database_nodes(projection)
        ids = ids[context.graph.column(NODES).contains(ids)]
        context.graph.set_label(label, ids)
    else:
        catalog_of(context).update(projection, lambda current: _with_label(current, label, mask))
    yield dict.fromkeys(("mutateMillis", "writeMillis"), millis_since(started)) | {
        "graphName": projection.name,
        "nodeLabel": label,
        "nodeLabelsWritten": len(ids),
        "nodeCount": projection.node_count,
        "configuration": config.echo,
    }


@procedure(
    "gds.graph.nodeLabel.mutate",
    _LABEL_PARAMETERS,
    f"mutateMillis: Integer, {_LABEL_COLUMNS}",
    access="catalog",
    details=Details(MutateLabelConfig),
)
def mutate_label(context: Context, name: str, label: str, entries: Row | None) -> Iterator[Row]:
    """Add a label, in the projection, to the nodes that pass `nodeFilter`."""
    return _add_label(context, name, label, MutateLabelConfig.parse(entries))


@procedure(
    "gds.graph.nodeLabel.write",
    _LABEL_PARAMETERS,
    f"writeMillis: Integer, {_LABEL_COLUMNS}",
    access="write",
    details=Details(WriteLabelConfig),
)
def write_label(context: Context, name: str, label: str, entries: Row | None) -> Iterator[Row]:
    """Add a label, in the database, to the projection's nodes that pass `nodeFilter`."""
    return _add_label(context, name, label, WriteLabelConfig.parse(entries))
