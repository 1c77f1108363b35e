"""What node similarity and KNN share: their node filters, and the shape of their result."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView, selected
from minigds.errors import ProcedureError
from minigds.registry.config import StoresProperty, StoresRelationships, option
from minigds.registry.distributions import SIMILARITY, score_distribution
from minigds.registry.outcomes import NewRelationships
from minigds.values.arrays import Array, Mask
from minigds.values.text import literal
from minigds.values.types import NodeRef, Value

STREAM = "node1: Integer, node2: Integer, similarity: Float"
_FILTER = "String or Node or Integer or List"


def _read_filter(value: Value) -> str | list[int]:
    if isinstance(value, str):
        return value
    items = value if isinstance(value, list) else [value]
    ids = [item.id if isinstance(item, NodeRef) else item for item in items]
    if wrong := [item for item in ids if type(item) is not int]:
        raise ProcedureError(
            "`sourceNodeFilter` and `targetNodeFilter` take a label, a node, a node id, or a "
            f"list of nodes or ids, but got {literal(wrong[0])}."
        )
    return ids


class StoresPairs(StoresProperty, StoresRelationships):
    pass


class FiltersPairs(StoresPairs):
    source_node_filter: Value = option(
        None, "A label, nodes or ids: the only `node1`s.", type=_FILTER, parse=_read_filter
    )
    target_node_filter: Value = option(
        None, "A label, nodes or ids: the only `node2`s.", type=_FILTER, parse=_read_filter
    )


def pair_ends(graph: GraphView, config: StoresPairs) -> tuple[Mask, Mask]:
    """Which nodes may be the source of a pair, and which the target."""
    if not isinstance(config, FiltersPairs):
        return np.ones(graph.node_count, bool), np.ones(graph.node_count, bool)
    return (
        node_mask(graph, config.source_node_filter, "sourceNodeFilter"),
        node_mask(graph, config.target_node_filter, "targetNodeFilter"),
    )


def node_mask(graph: GraphView, wanted: str | list[int] | None, key: str) -> Mask:
    """The nodes that have a label, or one of some ids; all of them for None or no ids."""
    mask = np.full(graph.node_count, wanted in (None, []))
    if isinstance(wanted, str):
        for label in selected([wanted], graph.projection.labels, key):
            members = graph.projection.labels[label]
            mask |= (
                True if members is None else members if graph.kept is None else members[graph.kept]
            )
    elif wanted:
        mask[graph.positions(wanted, key)] = True
    return mask


def similar_pairs(
    sources: Array, targets: Array, scores: Array, **summary: Value
) -> NewRelationships:
    summary["similarityPairs"] = len(scores)
    summary["similarityDistribution"] = lambda: score_distribution(scores, SIMILARITY, True)
    names = "node1", "node2", "similarity"
    return NewRelationships(sources, targets, scores, names, summary=summary)
