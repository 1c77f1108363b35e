"""Memory estimates: the size of a graph, and the row that an `.estimate` procedure gives."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from minigds.catalog.view import GraphView
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.jobs import byte_text
from minigds.registry.procedure import Row
from minigds.values.types import MAX_INTEGER, Value, type_name

ESTIMATE_PARAMETERS = "graphNameOrConfiguration: Any, algoConfiguration: Map"
ESTIMATE_COLUMNS = (
    "requiredMemory: String, treeView: String, mapView: Map, bytesMin: Integer, bytesMax: Integer, "
    "nodeCount: Integer, relationshipCount: Integer, heapPercentageMin: Float, "
    "heapPercentageMax: Float"
)
_SOURCES = ("nodeprojection", "relationshipprojection", "nodequery", "relationshipquery")


class Size(NamedTuple):
    nodes: int
    relationships: int
    graph: GraphView | None = None  # None for a graph that is not projected yet

    @classmethod
    def of(cls, graph: GraphView) -> Size:
        return cls(graph.node_count, graph.relationship_count, graph)


def is_description(graph: Value) -> bool:
    """Whether an estimate is for a graph that a map describes, and not for a named one."""
    if not isinstance(graph, str | dict):
        raise ProcedureError(
            "Expected `graphNameOrConfiguration` to be of type String or Map, "
            f"but got `{type_name(graph)}`."
        )
    return isinstance(graph, dict)


def size_of_unprojected(context: Context, description: Row) -> tuple[Size, float]:
    """The size of the graph that a map of projections or counts describes, and its bytes."""
    entries = {key.casefold(): value for key, value in description.items() if value is not None}
    spelled = {key: value for key, value in description.items() if key.casefold() not in _SOURCES}
    labels, types, node_query, relationship_query = map(entries.get, _SOURCES)
    if node_query is not None or relationship_query is not None:
        name, sources = "gds.graph.project.cypher.estimate", (node_query, relationship_query)
    elif "nodecount" in entries or (labels is not None and types is not None):
        name, sources = "gds.graph.project.estimate", (labels or "*", types or "*")
    else:
        raise ProcedureError(
            "Missing information for the estimate. Give a graph name, or a map with "
            "`nodeProjection` and `relationshipProjection`, or with `nodeCount` and "
            "`relationshipCount`."
        )
    (row,) = context.library.procedure(name).definition(context, *sources, spelled)
    return Size(row["nodeCount"], row["relationshipCount"]), row["bytesMax"]


def estimate_row(context: Context, size: Size, parts: Mapping[str, float]) -> Row:
    total = min(int(sum(parts.values())), MAX_INTEGER)
    share = math.ceil(total / context.settings.memory_limit * 1000) / 10
    lines = [f"Memory Estimation: {byte_text(total)}"]
    lines += [f"|-- {name}: {byte_text(part)}" for name, part in parts.items()]
    components = [{"name": name, "memoryUsage": byte_text(part)} for name, part in parts.items()]
    return {
        "requiredMemory": byte_text(total),
        "treeView": "\n".join(lines) + "\n",
        "mapView": {
            "name": "Memory Estimation",
            "memoryUsage": byte_text(total),
            "components": components,
        },
        "bytesMin": total,
        "bytesMax": total,
        "nodeCount": size.nodes,
        "relationshipCount": size.relationships,
        "heapPercentageMin": share,
        "heapPercentageMax": share,
    }
