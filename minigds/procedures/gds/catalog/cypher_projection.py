"""The Cypher projection: `gds.graph.project` as an aggregating function."""

from __future__ import annotations

import itertools
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from minigds.catalog.from_rows import (
    RelationshipRows,
    fields_of,
    having_key,
    label_masks,
    node_ids,
    node_property,
    numbered,
)
from minigds.catalog.projection import NodeIds, Projection
from minigds.engine.context import Context
from minigds.engine.library import LIBRARY, aggregator
from minigds.errors import ProcedureError, did_you_mean, listing
from minigds.procedures.gds.catalog.common import ProjectConfig, publish
from minigds.registry.config import option
from minigds.registry.procedure import blamed_on, catalog_of, workers_for
from minigds.values.arrays import Array, Mask
from minigds.values.concat import scatter
from minigds.values.grouping import Groups
from minigds.values.types import Value
from minigds.values.vectors import Constant, Plain, Vector

_NAME = "gds.graph.project"
_OLDER_NAME = "gds.alpha.graph.project"
_ENDS = "graphName: String, sourceNode: Any, targetNode: Any = null"
_DATA_KEYS = (
    "sourceNodeLabels",
    "targetNodeLabels",
    "sourceNodeProperties",
    "targetNodeProperties",
    "relationshipType",
    "relationshipProperties",
)


class AggregationConfig(ProjectConfig):
    undirected_relationship_types: list[str] = option([], "The types to store both ways, or `*`.")
    inverse_indexed_relationship_types: list[str] = option(
        [], "Has no effect: any type can be followed backwards."
    )

    def echo(self) -> dict[str, Value]:
        return {
            k: v for k, v in super().echo().items() if k not in ("sudo", "validateRelationships")
        }


@aggregator(
    _NAME, f"{_ENDS}, dataConfig: Map = null, configuration: Map = null", "Map", on_vectors=True
)
def project(context: Context, groups: Groups, *arguments: Vector) -> Vector:
    """Make a named graph with one relationship for each row; a null target adds only the source.

    `dataConfig` takes `sourceNodeLabels`, `targetNodeLabels`, `sourceNodeProperties`,
    `targetNodeProperties`, `relationshipType` and `relationshipProperties`. `configuration`
    takes `undirectedRelationshipTypes`.
    """
    return _project_groups(context, groups, _NAME, arguments)


@aggregator(
    _OLDER_NAME,
    f"{_ENDS}, nodesConfig: Map = null, relationshipConfig: Map = null, configuration: Map = null",
    "Map",
    on_vectors=True,
)
def older_project(context: Context, groups: Groups, *arguments: Vector) -> Vector:
    """The older name of `gds.graph.project`, which takes `dataConfig` as two maps."""
    return _project_groups(context, groups, _OLDER_NAME, arguments)


def _project_groups(
    context: Context, groups: Groups, function: str, arguments: Sequence[Vector]
) -> Vector:
    size = len(groups.codes)
    if not size:
        return Constant(None, groups.count)
    absent = len(LIBRARY.function(function).parameters) - len(arguments)
    vectors = [*arguments, *[Constant(None, size)] * absent]
    with blamed_on("function", function):
        if groups.count == 1:
            return Plain([_project(context, vectors)])
        grouped = [groups.collect(vector) for vector in vectors]
        bounds = itertools.pairwise(grouped[0].offsets.tolist())
        return Plain([_project(context, [g.items.slice(*own) for g in grouped]) for own in bounds])


def _project(context: Context, arguments: Sequence[Vector]) -> dict[str, Value]:
    names, sources, targets, *data, entries = arguments
    started, size = time.perf_counter(), len(names)
    name, first_entries = names.get(0), entries.get(0)
    LIBRARY.function(_NAME).check_types([[name], [], [], [], [first_entries]])
    catalog_of(context).require_free(name)
    config = AggregationConfig.parse(first_entries)
    fields = _data_fields(data)
    workers = workers_for(context, _NAME, config.job_id, config.read_concurrency, size)
    source_ids, sources_stored = node_ids(sources, "source node")
    target_ids, targets_stored = node_ids(targets, "target node", optional=True)
    source_positions, target_positions, firsts = numbered(source_ids, target_ids, workers)
    first_rows, as_target = firsts >> 1, (firsts & 1).astype(bool)
    ids = np.where(as_target, target_ids[first_rows], source_ids[first_rows])
    sides = {"source": np.flatnonzero(~as_target), "target": np.flatnonzero(as_target)}

    def at_first_rows(suffix: str) -> dict[str, Vector]:
        return {
            side: fields[side + suffix].gather(first_rows[own])
            for side, own in sides.items()
            if len(own)
        }

    masks: dict[str, Mask] = {}
    for side, values in at_first_rows("NodeLabels").items():
        for label, mask in label_masks(values, f"{side}NodeLabels").items():
            marked = masks.setdefault(label, np.zeros(len(ids), bool))
            marked[sides[side]] = True if mask is None else mask
    labels = {label: None if mask.all() else mask for label, mask in masks.items()}
    pieces: dict[str, list[tuple[Array, Vector]]] = {}
    given: dict[str, Mask] = {}
    for side, maps in at_first_rows("NodeProperties").items():
        for key, values in fields_of(maps, f"{side}NodeProperties").items():
            pieces.setdefault(key, []).append((sides[side], values))
            given.setdefault(key, np.zeros(len(ids), bool))[sides[side]] = having_key(maps, key)
    properties = {
        key: node_property(key, scatter(len(ids), own), labels, given[key])
        for key, own in pieces.items()
    }
    rows = RelationshipRows(
        source_positions,
        target_positions,
        fields["relationshipType"],
        fields["relationshipProperties"],
    )
    relationships = rows.build(
        len(ids),
        workers,
        None if config.sudo else context,
        config.undirected_relationship_types,
        config.inverse_indexed_relationship_types,
    )
    echoed = config.echo() | {"query": context.query}
    projection = Projection(
        name,
        NodeIds(ids),
        labels,
        {key: replace(own, from_database=True) for key, own in properties.items()},
        relationships,
        echoed,
        in_database=sources_stored and targets_stored,
    )
    return publish(context, projection, started) | {"configuration": echoed, "query": context.query}


def _data_fields(data: Sequence[Vector]) -> dict[str, Vector]:
    """From `dataConfig`, or from the two maps of the older name."""
    is_older = len(data) > 1
    spelled = {key.casefold(): key for key in _DATA_KEYS}
    if is_older:
        spelled["properties"] = "relationshipProperties"
    fields = {}
    for key, values in (entry for maps in data for entry in fields_of(maps, "dataConfig").items()):
        if key.casefold() not in spelled:
            hint = did_you_mean(key, _DATA_KEYS) or f" The keys are {listing(_DATA_KEYS)}."
            if key == "properties":
                hint = " It is now called `relationshipProperties`."
            elif key in (own.key for own in AggregationConfig.options.values()):
                hint = " It belongs in the last argument, `configuration`."
            raise ProcedureError(f"Unexpected configuration key: {key}.{hint}")
        fields[spelled[key.casefold()]] = values
    for pair in (_DATA_KEYS[:2], _DATA_KEYS[2:4]):
        if (pair[0] in fields) != (pair[1] in fields) and not is_older:
            raise ProcedureError(
                f"`{pair[0]}` and `{pair[1]}` must be given together. Set the other one to NULL "
                "if those nodes have none."
            )
    return dict.fromkeys(_DATA_KEYS, Constant(None, len(data[0]))) | fields
