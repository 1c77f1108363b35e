"""Memory estimates: the size of a graph, and the row that an `.estimate` procedure gives."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from minigds.catalog.view import GraphView
from minigds.engine.context import Context, byte_text
from minigds.errors import UnsupportedError
from minigds.procedures.registry import Row
from minigds.values.types import MAX_INTEGER

ESTIMATE_COLUMNS = (
    "requiredMemory: String, treeView: String, mapView: Map, bytesMin: Integer, bytesMax: Integer, "
    "nodeCount: Integer, relationshipCount: Integer, heapPercentageMin: Float, "
    "heapPercentageMax: Float"
)


class Size(NamedTuple):
    nodes: int
    relationships: int
    graph: GraphView | None = None  # None for a graph that is not projected yet

    @classmethod
    def of(cls, graph: GraphView) -> Size:
        return cls(graph.node_count, graph.relationship_count, graph)


def size_of_unprojected(context: Context, description: Row) -> tuple[Size, float]:
    """The size of the graph that a map of projections or counts describes, and its bytes."""
    raise UnsupportedError("An estimate needs the name of a projected graph.")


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
