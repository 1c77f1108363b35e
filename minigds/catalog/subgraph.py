"""A new projection from part of another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from minigds.catalog.csr import Csr
from minigds.catalog.projection import ALL, NodeIds, Projection, RelationshipSet
from minigds.kernels.runtime.workers import Workers
from minigds.values.arrays import Mask
from minigds.values.types import Value


def subgraph(
    origin: Projection,
    name: str,
    nodes: Mask,
    types: Mapping[str, Mask | None],
    configuration: Mapping[str, Value],
    workers: Workers,
) -> Projection:
    """The marked nodes, and between them the marked relationships (None: all) of these types.

    A label or type that is left with nothing is dropped.
    """
    rows = np.flatnonzero(nodes)
    masks = {label: nodes[rows] if m is None else m[rows] for label, m in origin.labels.items()}
    labels = {label: None if mask.all() else mask for label, mask in masks.items() if mask.any()}
    properties = {
        key: replace(own, values=own.values.gather(rows), labels=own.labels.intersection(labels))
        for key, own in origin.node_properties.items()
        if not own.labels.isdisjoint(labels)
    }
    kept = {t: _part(origin.relationships[t], nodes, own, workers) for t, own in types.items()}
    return Projection(
        name,
        NodeIds(origin.nodes.ids[rows]),
        labels or {ALL: None},
        properties,
        {t: own for t, own in kept.items() if len(own.csr.targets)},
        {**origin.configuration, **configuration},
        origin.in_database,
    )


def _part(
    whole: RelationshipSet, nodes: Mask, wanted: Mask | None, workers: Workers
) -> RelationshipSet:
    if wanted is None and nodes.all():
        return whole
    properties, csr = {}, None
    for key, own in whole.properties.items():
        csr = replace(whole.csr, weights=own.values).among(nodes, workers, wanted)
        assert csr.weights is not None
        properties[key] = replace(own, values=csr.weights)
    csr = csr or whole.csr.among(nodes, workers, wanted)
    return replace(whole, csr=Csr(csr.offsets, csr.targets), properties=properties)
